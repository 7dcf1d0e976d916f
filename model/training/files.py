"""Replacing a file: whole or not at all, by one writer at a time, and with its permissions."""

import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO

from ..errors import GsppedError

if TYPE_CHECKING:
    from filelock import BaseFileLock


def check_writable(path: Path | str) -> None:
    """Refuse, before any long work, a place where the file could not be written."""
    with _reported(f"write {path}"), _scratch(path) as partial:
        partial.write_bytes(b"A full disk still takes an empty file.")
    # If another writer has the lock, it can be had.
    with _lock(path) as lock, suppress(TimeoutError), lock.acquire(blocking=False):
        pass


@contextmanager
def locked(path: Path | str) -> Iterator[None]:
    """Wait for this user's other writers of the file. The thread that has the lock may go on."""
    with ExitStack() as stack:
        with _lock(path) as lock:
            stack.enter_context(lock)
        yield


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


def _target(path: Path | str) -> Path:
    # Path.resolve would raise a RuntimeError at a loop of links.
    return Path(os.path.realpath(path))


@contextmanager
def _lock(path: Path | str) -> Iterator["BaseFileLock"]:
    """The file's lock, for the block to acquire."""
    # Most commands only read, and start sooner without these.
    from filelock import FileLock
    from platformdirs import user_cache_path

    # Some file systems ignore case. Two files that happen to share a lock merely take turns.
    name = zlib.crc32(os.fsencode(str(_target(path)).casefold()))
    folder = user_cache_path("gspped") / "locks"
    with _reported(f"lock {path} in the cache folder {folder}"):
        yield FileLock(folder / f"{name:08x}.lock", is_singleton=True)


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
