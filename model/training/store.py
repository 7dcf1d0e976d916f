"""Opening, saving and changing a model's file."""

import io
import logging
import shlex
import stat
from collections.abc import Callable
from pathlib import Path

from .. import files
from ..errors import GsppedError
from ..trained import Examples, Model, Options
from . import archive


def load(path: Path | str) -> Model:
    """A model whose bank is out of date is trained again, and a warning is logged."""
    found = _read(path)
    if isinstance(found, Model):
        return found
    # This loads SciPy, which most commands do without.
    from .train import train

    try:
        model = train(*found)
    except GsppedError as error:
        raise GsppedError(f"cannot bring {path} up to date: {error}") from error
    name = shlex.quote(str(path))
    logging.getLogger("gspped").warning(
        f"{name} is from an earlier release, so it was trained again from its stored pictures"
        f"{' and now has the check' * model.bank.method.checked}. "
        f"To save that, run: gspped train {name} -o {name}"
    )
    return model


def lesson(path: Path | str) -> tuple[Examples, Options]:
    """What a model was trained from."""
    found = _read(path)
    return (found.examples, found.options) if isinstance(found, Model) else found


def _read(path: Path | str) -> Model | tuple[Examples, Options]:
    try:
        # A pipe or a device might never end.
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise GsppedError("it is not an ordinary file")
        with Path(path).open("rb") as file:
            return archive.read(file)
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
