"""The exported video module behind a simulated camera, cycle by cycle on both clocks."""

import ctypes
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gspped.hdl.config import Config
from gspped.hdl.frames.axi import AxiVideo
from gspped.hdl.parts import verilog
from gspped.model.bank import Bank
from gspped.model.formats import Array
from gspped.model.frames.formats import Settings, detail_record, object_record
from gspped.model.frames.raster import Lines
from gspped.model.frames.reports import Reports
from gspped.model.synthetic import patterns

from .board import compile_verilog

WRAPPER = Path(__file__).with_suffix(".cpp")
VALID = 4
"""Beside the marks of a beat."""


@dataclass(frozen=True)
class Timing:
    """A video mode, with its blanking. A column is one beat, of so many `lanes`."""

    pixel_mhz: Fraction
    columns: int
    rows: int
    lanes: int = 1

    def beats(self, lines: Lines) -> Array:
        given = patterns.beats(lines, self.lanes)
        given[:, -1] |= VALID
        beats = np.zeros((self.rows, self.columns, given.shape[1]), np.uint8)
        active = np.arange(self.columns) * self.lanes < [[len(line)] for line in lines]
        beats[: len(lines)][active] = given
        return beats.reshape(-1, given.shape[1])

    @property
    def rate(self) -> float:
        """Frames a second."""
        return float(self.pixel_mhz * 10**6 / (self.columns * self.rows))


HD_720P60 = Timing(Fraction("74.25"), 1650, 750)


class Shot(NamedTuple):
    reports: Reports
    times: Array
    """Of each report, in lines from the frame's first pixel."""

    def delays(self, timing: Timing) -> Array:
        """Microseconds from the last corner of each object's box to its report."""
        boxes = self.reports.objects
        right, bottom = boxes["left"] + boxes["width"], boxes["top"] + boxes["height"]
        beats = (self.times[:-1] - bottom + 1) * timing.columns - right / timing.lanes
        return beats / float(timing.pixel_mhz)


class Camera:
    def __init__(self, config: Config, bank: Bank, folder: Path) -> None:
        self.method = config.method
        library = folder / "camera.so"
        top = AxiVideo(config, bank)
        self._blanking = top.blanking
        compile_verilog(verilog.convert(top), library, wrapper=[WRAPPER])
        self._code = code = ctypes.CDLL(str(library))
        handle, size, array = ctypes.c_void_p, ctypes.c_size_t, np.ctypeslib.ndpointer()
        code.camera_open.restype, code.camera_run.restype = handle, size
        code.camera_open.argtypes = [ctypes.c_uint64] * 2
        code.camera_close.argtypes = [handle]
        code.camera_set.argtypes = [handle, array]
        code.camera_run.argtypes = [handle, array, size, size, array, size, size, array]

    def film(
        self,
        frames: Sequence[tuple[Lines, Settings]],
        timing: Timing,
        clock_mhz: Fraction,
        first: Sequence[tuple[Lines, Settings]] = (),
    ) -> list[Shot]:
        """From power-up, the frames one after another and then one frame's time without a signal.
        Gives each frame that has been reported in full by then.

        The `first` frames are small ones that come before, with blanking, to show the background.
        """
        code, sizes = self._code, [r(self.method).size for r in (object_record, detail_record)]
        period, now = timing.columns * timing.rows, 0
        # A report takes more than one cycle.
        room = int(period * clock_mhz / timing.pixel_mhz)
        data, when = np.empty((room, sum(sizes)), np.uint8), np.empty(room, np.int64)
        shots: list[Shot] = []
        rows: list[bytes] = []
        times: list[int] = []

        def play(beats: Array) -> None:
            nonlocal now
            count = code.camera_run(camera, beats, *beats.shape, data, *sizes, when)
            for row, time in zip(data[:count], when[:count], strict=True):
                rows.append(row.tobytes())
                times.append(now + time)
                if row[0] & 1:
                    reports = Reports.unpack(self.method, b"".join(rows))
                    start = (reports.summary["frame"] - len(first)) * period
                    shots.append(Shot(reports, (times - start) / timing.columns))
                    rows.clear()
                    times.clear()
            now += len(beats)

        camera = code.camera_open(*(timing.pixel_mhz / clock_mhz).as_integer_ratio())
        try:
            for lines, settings in first:
                code.camera_set(camera, np.array(astuple(settings), np.uint32))
                pause = -(-self._blanking // timing.columns)
                play(replace(timing, rows=len(lines) + pause).beats(lines))
            shots.clear()
            now = 0
            for lines, settings in frames:
                code.camera_set(camera, np.array(astuple(settings), np.uint32))
                play(beats := timing.beats(lines))
            for _ in range(timing.rows):
                if len(shots) < len(frames):
                    play(np.zeros_like(beats[: timing.columns]))
        finally:
            code.camera_close(camera)
        return shots
