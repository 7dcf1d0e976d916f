"""The model file: a ZIP archive of one JSON header and plain NumPy arrays, without pickle."""

import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .. import mask
from ..bank import Bank
from ..descriptor.chain import fingerprint
from ..descriptor.method import METHODS, UNKNOWN
from ..errors import GsppedError
from ..trained import Examples, Model, Options
from . import files

FORMAT = "gspped model"
VERSION = 2
"""It rises with every new option, since a release takes one that it does not know for damage."""
LARGEST = 1 << 30
"""Bytes after unpacking: about two million pictures."""


def check_writable(path: Path | str) -> None:
    """Refuse, before any long work, a place where a model could not be saved."""
    files.check_writable(path)


def save(model: Model, path: Path | str) -> None:
    """Write the file whole or not at all, once any `update` of it has ended."""
    with files.locked(path), files.replacing(path) as file:
        _write(model, file)


def update(path: Path | str, change: Callable[[Model], Model]) -> Model:
    """Apply a change to the model that the file holds now. Other writers wait meanwhile."""
    with files.locked(path):
        current = load(path)
        check_writable(path)
        model = change(current)
        if model is not current:
            save(model, path)
    return model


def _write(model: Model, file: BinaryIO) -> None:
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


def load(path: Path | str) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST:
                raise GsppedError(f"it unpacks to more than {LARGEST >> 30} GiB")
            return _read(archive)
    except GsppedError as error:
        raise GsppedError(f"cannot use {path}: {error}") from error
    except OSError as error:
        raise GsppedError(f"cannot read {path}: {error.strerror or error}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise GsppedError(f"{path} is not a gspped model, or it is damaged") from error


def _read(archive: zipfile.ZipFile) -> Model:
    header = json.loads(archive.read("header.json"))
    if header["format"] != FORMAT:
        raise ValueError("another format")
    if header["version"] > VERSION:
        raise GsppedError(f"its format version {header['version']} needs a newer gspped")
    masks, labels, templates, settings, origins = (
        np.load(archive.open(f"{name}.npy"), allow_pickle=False)
        for name in ("masks", "labels", "templates", "settings", "origins")
    )
    options = Options(**header["options"])
    names, sources = tuple(header["names"]), tuple(header["sources"])
    examples = Examples(names, mask.unpack(masks), labels, sources)
    allowed = [*range(len(names)), UNKNOWN]
    if not len(examples.masks) == len(labels) == len(sources) or not np.isin(labels, allowed).all():
        raise ValueError("the examples do not agree")

    method = METHODS[options.method]
    if header["fingerprint"] != fingerprint(method):
        # The templates belong to another descriptor, but the pictures are all that it takes.
        from .train import train

        return train(examples, options)
    bank = Bank(method, method.template.unpack(templates), method.settings.unpack(settings))
    if len(bank.settings) != 1 or not np.array_equal(labels[origins], bank.templates["label"]):
        raise ValueError("the templates do not agree with the examples")
    return Model(examples, options, bank, origins)
