"""The simulated board: the real RTL behind the real protocol, compiled once by Verilator."""

import ctypes
import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

import gspped.boards
import gspped.hdl
import gspped.model
from gspped.hdl.config import Config
from gspped.model.errors import GsppedError

from . import verilator

WRAPPER = Path(__file__).with_suffix(".cpp")
READ_BYTES = 64
"""A read returns after this many, so that the host can keep the pipeline full."""


class SimulatedBoard:
    """A transport. It starts without a model, and time stands still between its reads."""

    name = "the simulated board"

    def __init__(self, library: Path) -> None:
        self._code = code = ctypes.CDLL(str(library))
        board, size, text = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p
        signatures: tuple[tuple[Any, Any, list[Any]], ...] = (
            (code.board_open, board, []),
            (code.board_close, None, [board]),
            (code.board_reset, None, [board]),
            (code.board_cycles, ctypes.c_uint64, [board]),
            (code.board_run, size, [board, text, size, text, size]),
        )
        for function, result, arguments in signatures:
            function.restype, function.argtypes = result, arguments
        self._board = code.board_open()
        self._unsent = b""
        self._lock = RLock()

    @property
    def cycles(self) -> int:
        return self._call(self._code.board_cycles)

    def write(self, data: bytes) -> None:
        self._unsent += data

    def read(self) -> bytes:
        data, self._unsent = self._unsent, b""
        received = ctypes.create_string_buffer(max(len(data), READ_BYTES))
        count = self._call(self._code.board_run, data, len(data), received, READ_BYTES)
        return received.raw[:count]

    def reset(self) -> None:
        """Press the reset button, which leaves the memories as they are."""
        self._call(self._code.board_reset)

    def power_cycle(self) -> None:
        self.close()
        self._board = self._code.board_open()

    def close(self) -> None:
        with self._lock:
            board, self._board = self._board, None
            # Deleting a null pointer does nothing, so closing twice is harmless.
            self._code.board_close(board)

    def _call(self, function: Any, *arguments: object) -> Any:
        """The C++ would crash on a board that is closed, or that another thread is running."""
        with self._lock:
            if self._board is None:
                raise GsppedError(f"{self.name} has been closed")
            return function(self._board, *arguments)


def compiled(config: Config) -> Path:
    def endpoint() -> Any:
        from gspped.hdl.link.endpoint import Endpoint

        return Endpoint(config)

    return cached_library(config, endpoint, [WRAPPER])


def cached_library(config: Config, design: Callable[[], Any], wrapper: Sequence[Path]) -> Path:
    """The library for a configuration, kept in the user's cache under a hash of its sources."""
    digest = hashlib.sha256(
        repr((config, verilator.VERSION, metadata.version("amaranth"))).encode()
    )
    folders = (Path(each.__path__[0]) for each in (gspped.hdl, gspped.model, gspped.boards))
    for source in *wrapper, Path(__file__), *(f for d in folders for f in sorted(d.rglob("*.py"))):
        digest.update(source.read_bytes())
    cache = user_cache_path("gspped") / "boards"
    cache.mkdir(parents=True, exist_ok=True)
    library = cache / f"{digest.hexdigest()[:16]}.so"
    with FileLock(library.with_suffix(".lock")):
        if not library.exists():
            from gspped.hdl.parts import verilog

            print("Compiling the simulated board, once ...", file=sys.stderr)
            # Only the camera's long state machines gain by being lazy.
            text = verilog.convert(design(), lazy=config.camera)
            compile_verilog(text, library, wrapper=wrapper)
    return library


def compile_verilog(
    text: str, library: Path, *options: str, wrapper: Sequence[Path] = (WRAPPER,)
) -> None:
    """Compile a module `top` with the C++ that drives its ports: a file, and then its headers."""
    # make cannot work in a folder with a space in its name, which the cache may have.
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "top.v").write_text(text)
        for source in wrapper:
            source.copy_into(folder)
        command = ["verilator", *verilator.OPTIONS, "--cc", "--exe", "--build", "-j", "0", "-O3"]
        # The compiler's C++ library may be newer than the one that Python has loaded.
        private = "-static-libstdc++ -Wl,--exclude-libs,ALL" if sys.platform == "linux" else ""
        command += [
            "-CFLAGS",
            "-fPIC",
            "-LDFLAGS",
            f"-shared {private}",
            "-MAKEFLAGS",
            "OPT_FAST=-O1",
        ]
        command += ["--top-module", "top", "-o", "board.so", "top.v", wrapper[0].name, *options]
        environment = os.environ | verilator.environment()
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise GsppedError(f"Verilator could not compile the board:\n{done.stderr[-2000:]}")
        partial = library.with_suffix(".partial")
        partial.write_bytes((folder / "obj_dir" / "board.so").read_bytes())
        partial.replace(library)
