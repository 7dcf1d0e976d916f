"""Replacing a file: whole or not at all, by one writer at a time, and with its permissions."""

import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from .errors import GsppedError


def check_writable(path: Path | str) -> None:
    """Refuse, before any long work, a place where the file could not be written."""
    with _reported(f"write {path}"), _scratch(path) as partial:
        partial.write_bytes(b"A full disk still takes an empty file.")


@contextmanager
def locked(path: Path | str) -> Iterator[None]:
    """Wait for all other writers of the file. The thread that has the lock may go on."""
    # Most commands only read, and start sooner without this.
    from filelock import FileLock

    check_writable(path)
    target = _target(path)
    # Some file systems ignore case. Two files that happen to share a lock merely take turns.
    file = target.with_name(f".gspped-{zlib.crc32(os.fsencode(target.name.casefold())):08x}.lock")
    with _reported(f"lock {path}"):
        lock = FileLock(file, is_singleton=True)
        lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # A writer that waits sees that the file has gone, and makes another.
            with suppress(OSError):
                file.unlink()
        lock.release()


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """A new file, which takes the place of the old one if the block ends well."""
    with _reported(f"write {path}"), _scratch(path) as partial:
        target = _target(path)
        with partial.open("wb") as file:
            if target.exists():
                _copy_permissions(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


def check_own(path: Path, *keys: str) -> None:
    """Refuse a file that exists, unless it is a JSON object of gspped's, which has these keys."""
    with suppress(ValueError, TypeError, IsADirectoryError):
        if not path.exists() or set(keys) <= dict(json.loads(path.read_bytes())).keys():
            return
    raise foreign(path)


def foreign(path: Path) -> GsppedError:
    return GsppedError(f"{path} exists and gspped did not write it, so it is left alone")


def _target(path: Path | str) -> Path:
    # Path.resolve would raise a RuntimeError at a loop of links.
    return Path(os.path.realpath(path))


@contextmanager
def _scratch(path: Path | str) -> Iterator[Path]:
    """A name for the new file, from which it can be moved into place in one step."""
    target = _target(path)
    if os.path.lexists(target):
        if not target.is_file():
            raise GsppedError(f"cannot write {path}: it is not an ordinary file")
        if not os.access(target, os.W_OK):
            raise GsppedError(f"cannot write {path}: it is read-only")
    with TemporaryDirectory(dir=target.parent, prefix=".gspped") as folder:
        yield Path(folder, target.name)


def _copy_permissions(old: Path, new: Path) -> None:
    if sys.platform != "win32":
        # Only a member may give a file to a group, and only root to another owner.
        with suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)
    # Unlike copymode, this brings Linux's access lists. Writing then sets the date again.
    shutil.copystat(old, new)


@contextmanager
def _reported(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GsppedError(f"cannot {action}: {error.strerror or error}") from error
