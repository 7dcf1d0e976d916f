"""The exported video module behind a simulated camera, cycle by cycle on both clocks."""

import ctypes
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gspped.hdl.config import Config
from gspped.hdl.frames.axi import AxiVideo
from gspped.hdl.parts import verilog
from gspped.model.bank import Bank
from gspped.model.formats import Array
from gspped.model.frames.formats import LIMITS, PIXEL, Settings, object_record
from gspped.model.frames.raster import Lines
from gspped.model.frames.reports import Reports
from gspped.model.synthetic import patterns

from .board import compile_verilog

WRAPPER = Path(__file__).with_suffix(".cpp")
VALID = 1 << PIXEL.bits


@dataclass(frozen=True)
class Timing:
    """A video mode, with its blanking."""

    pixel_mhz: Fraction
    columns: int
    rows: int

    def beats(self, lines: Lines) -> Array:
        beats = np.zeros((self.rows, self.columns), np.uint16)
        active = np.arange(self.columns) < [[len(line)] for line in lines]
        beats[: len(lines)][active] = patterns.pixels(lines) | VALID
        return beats.ravel()


HD_720P60 = Timing(Fraction("74.25"), 1650, 750)


class Shot(NamedTuple):
    reports: Reports
    times: Array
    """Of each report, in lines from the frame's first pixel."""

    def delays(self, timing: Timing) -> Array:
        """Microseconds from the last corner of each object's box to its report."""
        boxes = self.reports.objects
        right, bottom = boxes["left"] + boxes["width"], boxes["top"] + boxes["height"]
        pixels = (self.times[:-1] - bottom + 1) * timing.columns - right
        return pixels / float(timing.pixel_mhz)


class Camera:
    def __init__(self, config: Config, bank: Bank, folder: Path) -> None:
        self.method = config.method
        library = folder / "camera.so"
        compile_verilog(verilog.convert(AxiVideo(config, bank)), library, wrapper=WRAPPER)
        self._code = code = ctypes.CDLL(str(library))
        handle, size, array = ctypes.c_void_p, ctypes.c_size_t, np.ctypeslib.ndpointer()
        code.camera_open.restype, code.camera_run.restype = handle, size
        code.camera_open.argtypes = [ctypes.c_uint64] * 2
        code.camera_close.argtypes = [handle]
        code.camera_set.argtypes = [handle, array]
        code.camera_run.argtypes = [handle, array, size, array, size, array]

    def film(
        self, frames: Sequence[tuple[Lines, Settings]], timing: Timing, clock_mhz: Fraction
    ) -> list[Shot]:
        """From power-up, the frames one after another and then one frame's time without a signal.
        Gives each frame that has been reported in full by then."""
        code, size = self._code, object_record(self.method).size
        # No more than the two stored frames and a new one can be reported in one frame's time.
        room = 3 * (LIMITS.objects + 1)
        data, when = np.empty((room, size), np.uint8), np.empty(room, np.int64)
        period, now = timing.columns * timing.rows, 0
        shots: list[Shot] = []
        rows: list[bytes] = []
        times: list[int] = []

        def play(beats: Array) -> None:
            nonlocal now
            count = code.camera_run(camera, beats, len(beats), data, size, when)
            for row, time in zip(data[:count], when[:count], strict=True):
                rows.append(row.tobytes())
                times.append(now + time)
                if row[0] & 1:
                    reports = Reports.unpack(self.method, b"".join(rows))
                    start = reports.summary["frame"] * period
                    shots.append(Shot(reports, (times - start) / timing.columns))
                    rows.clear()
                    times.clear()
            now += len(beats)

        camera = code.camera_open(*(timing.pixel_mhz / clock_mhz).as_integer_ratio())
        try:
            for lines, settings in frames:
                code.camera_set(camera, np.array(astuple(settings), np.uint32))
                play(timing.beats(lines))
            for _ in range(timing.rows):
                if len(shots) < len(frames):
                    play(np.zeros(timing.columns, np.uint16))
        finally:
            code.camera_close(camera)
        return shots
