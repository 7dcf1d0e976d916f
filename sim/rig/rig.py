"""A simulated camera, driven and watched through its pins alone."""

import ctypes
import enum
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from gspped.boards.camera import LEDS, CameraTop
from gspped.hdl.camera.buttons import BUTTONS
from gspped.hdl.camera.gate import GATE
from gspped.hdl.camera.station import MILLISECOND
from gspped.hdl.config import Config
from gspped.hdl.link.endpoint import Contents
from gspped.model.camera import view
from gspped.model.camera.ov7670 import OV7670
from gspped.model.camera.roster import Holding
from gspped.model.camera.states import Condition
from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.frames.background import SETTLING

from ..board import cached_library
from . import monitor

SOURCES = [Path(__file__).with_name(name) for name in ("rig.cpp", "sensor.h", "flash.h")]
LINE_CYCLES, BLANK_LINES = 2 * 784, 20
FRAME_CYCLES = 510 * LINE_CYCLES
QUICK_MHZ = 13
"""A clock for the core that is just fast enough for the sensor."""
_Log = enum.IntEnum("_Log", "HOST TEXT GATE DVI", start=0)
_Until = enum.IntEnum("_Until", "TIME FRAME PACKET", start=0)


class _Bench(ctypes.Structure):
    """`stuck`: the sensor's PINS that stay low. `locked`: the flash ignores writes. `shifting`: the
    fast clock runs. `exposing`: the exposure is automatic. `ignored`: transfers that came early.
    `consulted`: the address of an array that gets a one for each cell of the flash that is read."""

    _numbers = (
        "buttons plugged stuck locked core_mhz shifting recording leds exposing ignored frames amid"
    )
    _fields_ = (
        ("picture", ctypes.c_void_p),
        ("consulted", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in _numbers.split()),
        ("cycles", ctypes.c_int64),
    )


class Strobe(NamedTuple):
    label: int
    accepted: bool
    line: float
    """Of the sensor's picture, at which it came."""


def compiled(config: Config) -> Path:
    """With an empty model built in."""
    empty = Holding.empty()
    contents = Contents.of(empty.bank, empty.roster.tobytes())
    return cached_library(config, lambda: CameraTop(config, OV7670, contents), SOURCES)


def blank_flash(megabytes: int = 16) -> Array:
    return np.full(megabytes << 20, 0xFF, np.uint8)


class Rig:
    """From power-up. It writes to the `flash` in place. It is also a transport, for a host on its
    USB link, and time stands still between calls. `bench` has what a test may do to it."""

    name = "the simulated camera"
    patience = 20 * MILLISECOND
    """Cycles for which a read waits."""

    def __init__(self, library: Path, flash: Array, core_mhz: int = QUICK_MHZ) -> None:
        self._code, self.flash = _loaded(library), flash
        self.bench = _Bench(plugged=1, core_mhz=core_mhz, shifting=1)
        self.show(np.full((view.HEIGHT, view.WIDTH, 3), 128, np.uint8))
        self._rig = self._code.rig_open(self.bench, flash.ctypes.data, len(flash).bit_length() - 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cut_power()

    def cut_power(self) -> None:
        self.flash[:] = self.flash_after_cut()
        self._code.rig_close(self._rig)
        self._rig = None

    def flash_after_cut(self, seed: int = 0) -> Array:
        """What a power cut would leave, if it came now."""
        copy = self.flash.copy()
        self._call(self._code.rig_interrupt, copy.ctypes.data, seed)
        return copy

    def show(self, frame: Array) -> None:
        """A YCbCr frame, from now on."""
        self._picture = np.ascontiguousarray(view.as_sent(frame))
        self.bench.picture = self._picture.ctypes.data

    def hold(self, buttons: Iterable[str] = ()) -> None:
        self.bench.buttons = BUTTONS.const(dict.fromkeys(buttons, 1)).as_bits()

    def run(self, cycles: int) -> None:
        """Of 25 MHz."""
        self._call(self._code.rig_run, cycles, _Until.TIME)

    def frame(self) -> None:
        """Run to the end of the sensor's frame."""
        self._call(self._code.rig_run, FRAME_CYCLES, _Until.FRAME)

    def finish_frame(self) -> None:
        """The same, unless that is where it stands."""
        if self.bench.amid:
            self.frame()

    def screen(self) -> Array:
        """Run for a `frame`, and give the monitor's picture at its end."""
        self.bench.recording, start = 1, self.bench.cycles
        while self.bench.cycles - start <= monitor.PIXELS + 2:
            self.frame()
        self.bench.recording = 0
        return monitor.picture(self._drain(_Log.DVI)[-5 * (monitor.PIXELS + 2) :])

    def start(self) -> None:
        """Run until the camera has settled on what it is shown, and knows the background."""
        core_mhz = self.bench.core_mhz
        self.run(MILLISECOND)
        while self.condition == Condition.WATCHING:
            self.hold(["fire1"])
            self.frame()
        self.hold()
        while self.condition in (Condition.STARTING, Condition.SETTLING):
            # The core has little to do yet, and takes most of the simulator's time.
            self.bench.core_mhz = 1 if self.bench.exposing else core_mhz
            self.frame()
        self.bench.core_mhz = core_mhz
        for _ in range(SETTLING):
            self.frame()

    @property
    def leds(self) -> Any:
        return LEDS.from_bits(self.bench.leds)

    @property
    def condition(self) -> Condition:
        return Condition(self.leds.condition)

    def strobes(self) -> list[Strobe]:
        """Since this was last asked, and with the levels from just before each."""
        events = self._drain(_Log.GATE).view(np.int32).reshape(-1, 2).tolist()
        pins = [(GATE.from_bits(gate), cycle / LINE_CYCLES - BLANK_LINES) for gate, cycle in events]
        return [Strobe(gate.label, bool(gate.accepted), line) for gate, line in pins]

    def text(self) -> str:
        """From the text pin, since this was last asked."""
        return self._drain(_Log.TEXT).tobytes().decode("ascii")

    def write(self, data: bytes) -> None:
        self._call(self._code.rig_send, data, len(data))

    def read(self) -> bytes:
        self._call(self._code.rig_run, self.patience, _Until.PACKET)
        return self._drain(_Log.HOST).tobytes()

    def close(self) -> None:
        """The host lets go, and the camera carries on."""

    def _drain(self, log: int) -> Array:
        found = np.empty(self._call(self._code.rig_drain, log, None), np.uint8)
        self._call(self._code.rig_drain, log, found.ctypes.data)
        return found

    def _call(self, function: Any, *arguments: object) -> Any:
        if self._rig is None:
            raise GsppedError(f"{self.name} has no power")
        return function(self._rig, *arguments)


@cache
def _loaded(library: Path) -> ctypes.CDLL:
    code = ctypes.CDLL(str(library))
    pointer, number, size = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
    signatures: tuple[tuple[Any, Any, list[Any]], ...] = (
        (code.rig_open, pointer, [ctypes.POINTER(_Bench), pointer, number]),
        (code.rig_close, None, [pointer]),
        (code.rig_run, None, [pointer, ctypes.c_int64, number]),
        (code.rig_send, None, [pointer, ctypes.c_char_p, size]),
        (code.rig_drain, size, [pointer, number, pointer]),
        (code.rig_interrupt, None, [pointer, pointer, ctypes.c_uint32]),
    )
    for function, result, arguments in signatures:
        function.restype, function.argtypes = result, arguments
    return code
