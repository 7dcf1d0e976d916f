"""The model file's format: a ZIP archive of a JSON header and NumPy arrays, without pickle."""

import io
import json
import zipfile
from dataclasses import asdict, replace
from typing import Any, BinaryIO

import numpy as np

from .. import mask
from ..bank import Bank
from ..check.check import Check
from ..check.records import ENTRY, LABELS, RAYS, REFERENCE
from ..descriptor.chain import fingerprint
from ..descriptor.method import METHODS, UNKNOWN
from ..errors import GsppedError
from ..formats import Array, Record
from ..outline import CORNER
from ..trained import GUIDE, Clash, Conflict, Examples, Model, Options, Trial

FORMAT = "gspped model"
VERSION = 3
"""It rises with every new option, since a release takes one that it does not know for damage."""
LARGEST = 1 << 30
"""Bytes of one member after unpacking: about two million pictures."""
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
        "conflicts": model.conflicts,
        "trial": model.trial,
    }
    arrays = {
        "masks": mask.pack(examples.masks),
        "labels": examples.labels,
        "templates": bank.method.template.pack(bank.templates),
        "settings": bank.method.settings.pack(bank.settings),
        "origins": model.origins,
    }
    if any(map(len, examples.outlines)):
        arrays |= {
            "corners": CORNER.pack(np.concatenate(examples.outlines)),
            "outlines": np.array([len(outline) for outline in examples.outlines]),
        }
    if model.symmetries is not None:
        arrays |= {
            "directory": ENTRY.pack(bank.check.directory),
            "references": REFERENCE.pack(bank.check.references),
            "guides": GUIDE.pack(model.guides),
            "symmetries": model.symmetries,
        }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        # Members opened this way carry no date, so equal models give equal files.
        with archive.open("header.json", "w") as member:
            member.write(json.dumps(header, indent=1).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def read(file: BinaryIO) -> Model | tuple[Examples, Options]:
    """Of a model whose bank suits another release's hardware, what it takes to train it again."""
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
    # Version 1 also took numbers as the names of classes.
    names = tuple(map(str, header["names"])) if version == 1 else header["names"]
    examples = Examples(names, masks, labels, header["sources"], _outlines(archive, count))

    method = METHODS[options.method]
    if header["fingerprint"] != fingerprint(method):
        return examples, options
    templates = _records(archive, "templates", options.capacity, method.template)
    settings = _records(archive, "settings", 1, method.settings)
    origins = _array(archive, "origins", options.capacity)
    if not np.isin(origins, range(count)).all() or len(origins) != len(templates):
        raise GsppedError("its templates do not agree with its pictures")
    model = Model(examples, options, Bank(method, templates, settings), origins)
    if method.checked:
        model = _with_check(model, archive, header)
    _check_labels(model)
    return model


def _outlines(archive: zipfile.ZipFile, count: int) -> tuple[Array, ...]:
    if "outlines.npy" not in archive.namelist():
        return ()
    sizes = _array(archive, "outlines", count, fewest=count)
    total = sum(sizes.tolist())
    corners = _records(archive, "corners", total, CORNER, total)
    starts = np.cumsum(sizes) - sizes
    if sizes.min() < 0 or not corners["first"][starts[sizes > 0]].all():
        raise GsppedError("its outlines do not agree with its pictures")
    return tuple(np.split(corners, starts[1:]))


def _with_check(model: Model, archive: zipfile.ZipFile, header: dict[str, Any]) -> Model:
    examples, count = model.examples, int(model.bank.settings["references"][0])
    directory = _records(archive, "directory", LABELS, ENTRY, LABELS)
    references = _records(archive, "references", count, REFERENCE, count)
    guides = _records(archive, "guides", count, GUIDE, count)
    symmetries = _array(archive, "symmetries", len(examples.masks))
    conflicts = tuple(Conflict(Clash(clash), *others) for clash, *others in header["conflicts"])
    trial = header["trial"] and Trial(*header["trial"])
    classes, taught = range(len(examples.names)), np.flatnonzero(examples.taught)
    sound = (
        (directory["first"][directory["scale"] != 0] < count).all()
        and references["last"][-1:].all()
        and np.isin(guides["origin"], taught).all()
        and np.isin(references["label"], [*classes, UNKNOWN]).all()
        and np.isin(symmetries, range(RAYS)).all()
        and len(symmetries) > taught[-1]
        and all(type(number) is int for each in conflicts for number in each[1:])
        and all(each.label in classes and each.example in taught for each in conflicts)
        and (trial is None or all(type(n) in (int, bool) and n >= 0 for n in trial))
    )
    named = references["label"] != UNKNOWN
    if not sound or (examples.labels[guides["origin"]] != references["label"])[named].any():
        raise GsppedError("its references do not agree with its pictures")
    bank = replace(model.bank, check=Check(directory, references))
    return Model(examples, model.options, bank, model.origins, guides, symmetries, conflicts, trial)


def _check_labels(model: Model) -> None:
    """A template carries its own label, or that of a group in which its class has a reference."""
    check, labels, classes = model.bank.check, model.bank.templates["label"], model.classes
    members = model.examples.labels[model.guides["origin"]]
    for label, own in set(zip(labels.tolist(), classes.tolist(), strict=True)):
        group = members[check.directory["first"][label] :][: check.group_sizes[label]]
        if own == UNKNOWN or (label != UNKNOWN and own not in (group if len(group) else [label])):
            raise GsppedError("its templates do not agree with its pictures")


def _records(
    archive: zipfile.ZipFile, name: str, most: int, record: Record, fewest: int = 1
) -> Array:
    return record.unpack(_array(archive, name, most, record.size, fewest))


def _array(
    archive: zipfile.ZipFile, name: str, most: int, width: int | None = None, fewest: int = 1
) -> Array:
    """From `fewest` to `most` integers or, with a `width`, rows of that many bytes."""
    largest = ARRAY_HEADER + most * (width or np.dtype(np.int64).itemsize)
    data = io.BytesIO(_member(archive, f"{name}.npy", largest))
    # np.load would first allocate whatever size the array claims to have.
    np.lib.format.read_magic(data)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(data)
    array = np.frombuffer(data.read(), dtype).reshape(shape, order="F" if by_column else "C")
    row, suits = ((width,), dtype == np.uint8) if width else ((), dtype.kind == "i")
    if not suits or array.shape[1:] != row:
        raise GsppedError(f"its {name} have the wrong form")
    if not fewest <= len(array) <= most:
        raise GsppedError(f"it has {len(array)} {name}, where {fewest} to {most} are possible")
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
