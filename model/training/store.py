"""Opening, saving and changing a model's file."""

import io
import stat
from collections.abc import Callable
from pathlib import Path

from .. import files
from ..errors import GsppedError
from ..trained import Model
from . import archive


def load(path: Path | str) -> Model:
    try:
        # A pipe or a device might never end.
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise GsppedError("it is not an ordinary file")
        with Path(path).open("rb") as file:
            found = archive.read(file)
        if isinstance(found, Model):
            return found
        # This loads SciPy, which most commands do without.
        from .train import train

        return train(*found)
    except OSError as error:
        raise GsppedError(f"cannot read {path}: {error.strerror or error}") from error
    except archive.NewerFormat as error:
        raise GsppedError(f"cannot use {path}: {error}") from error
    except GsppedError as error:
        raise GsppedError(f"{path} is not a gspped model, or it is damaged: {error}") from error


def save(model: Model, path: Path | str) -> None:
    """Write the file whole or not at all, once any `update` of it has ended."""
    data = io.BytesIO()
    archive.write(model, data)
    try:
        if not isinstance(archive.read(data), Model):
            raise GsppedError("its templates are of another method than its options")
    except GsppedError as error:
        raise GsppedError(f"cannot write {path}, as the model would not open: {error}") from error
    with files.locked(path), files.replacing(path) as file:
        file.write(data.getvalue())


def update(path: Path | str, change: Callable[[Model], Model]) -> Model:
    """Apply a change to the model that the file holds now. Other writers wait meanwhile."""
    with files.locked(path):
        current = load(path)
        model = change(current)
        if model is not current:
            save(model, path)
    return model
