"""The model file's format: a ZIP archive of a JSON header and NumPy arrays, without pickle."""

import io
import json
import zipfile
from dataclasses import asdict
from typing import BinaryIO

import numpy as np

from .. import mask
from ..bank import Bank
from ..descriptor.chain import fingerprint
from ..descriptor.method import METHODS
from ..errors import GsppedError
from ..formats import Array, Record
from ..trained import Examples, Model, Options

FORMAT = "gspped model"
VERSION = 2
"""It rises with every new option, since a release takes one that it does not know for damage."""
LARGEST = 1 << 27
"""Bytes of one member after unpacking: about 260,000 pictures, which take 1 GiB in memory."""
ARRAY_HEADER = 1 << 10
"""More bytes than NumPy writes in front of an array."""


class NewerFormat(GsppedError):
    """The file is of a later release, and may well be sound."""


def write(model: Model, file: BinaryIO) -> None:
    bank, examples = model.bank, model.examples
    header = {
        "format": FORMAT,
        "version": VERSION,
        "fingerprint": fingerprint(bank.method),
        "options": asdict(model.options),
        "names": examples.names,
        "sources": examples.sources,
    }
    arrays = {
        "masks": mask.pack(examples.masks),
        "labels": examples.labels,
        "templates": bank.method.template.pack(bank.templates),
        "settings": bank.method.settings.pack(bank.settings),
        "origins": model.origins,
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        # Members opened this way carry no date, so equal models give equal files.
        with archive.open("header.json", "w") as member:
            member.write(json.dumps(header, indent=1).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def read(file: BinaryIO) -> Model | tuple[Examples, Options]:
    """Of a model whose templates belong to another descriptor, what it takes to train it again."""
    try:
        with zipfile.ZipFile(file) as archive:
            return _read(archive)
    except GsppedError:
        raise
    except Exception as error:
        # Given damage, the parsers of ZIP, JSON and NumPy raise errors of almost any class.
        raise GsppedError("its contents cannot be decoded") from error


def _read(archive: zipfile.ZipFile) -> Model | tuple[Examples, Options]:
    header = json.loads(_member(archive, "header.json"))
    version = header["version"]
    if header["format"] != FORMAT or type(version) is not int or version < 1:
        raise GsppedError("its header names another format")
    if version > VERSION:
        raise NewerFormat(f"its format version {version} needs a newer gspped")
    options, count = Options(**header["options"]), len(header["sources"])
    masks = mask.unpack(_array(archive, "masks", count, mask.MASK_BYTES))
    labels = _array(archive, "labels", count)
    examples = Examples(header["names"], masks, labels, header["sources"])

    method = METHODS[options.method]
    if header["fingerprint"] != fingerprint(method):
        return examples, options
    templates = _records(archive, "templates", options.capacity, method.template)
    settings = _records(archive, "settings", 1, method.settings)
    origins = _array(archive, "origins", options.capacity)
    stand_for_examples = np.isin(origins, range(count)).all()
    if not stand_for_examples or not np.array_equal(labels[origins], templates["label"]):
        raise GsppedError("its templates do not agree with its pictures")
    return Model(examples, options, Bank(method, templates, settings), origins)


def _records(archive: zipfile.ZipFile, name: str, most: int, record: Record) -> Array:
    return record.unpack(_array(archive, name, most, record.size))


def _array(archive: zipfile.ZipFile, name: str, most: int, width: int | None = None) -> Array:
    """From 1 to `most` integers or, with a `width`, rows of that many bytes."""
    largest = ARRAY_HEADER + most * (width or np.dtype(np.int64).itemsize)
    data = io.BytesIO(_member(archive, f"{name}.npy", largest))
    # np.load would first allocate whatever size the array claims to have.
    np.lib.format.read_magic(data)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(data)
    array = np.frombuffer(data.read(), dtype).reshape(shape, order="F" if by_column else "C")
    row, suits = ((width,), dtype == np.uint8) if width else ((), dtype.kind == "i")
    if not suits or array.shape[1:] != row:
        raise GsppedError(f"its {name} have the wrong form")
    if not 1 <= len(array) <= most:
        raise GsppedError(f"it has {len(array)} {name}, where 1 to {most} are possible")
    return array.astype(np.uint8 if width else np.int64, order="C")


def _member(archive: zipfile.ZipFile, name: str, largest: int = LARGEST) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > min(largest, LARGEST):
        raise GsppedError(f"its {name} is too large")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise GsppedError(f"its {name} has another kind of compression")
    with archive.open(entry) as member:
        # Only with a size, and only for these two kinds, does unpacking stop at that size.
        return member.read(entry.file_size)
