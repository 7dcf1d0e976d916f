"""Starts the sensor, holds its exposure, and starts it again whenever it is lost."""

from amaranth import Cat, Const, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model.camera.sensor import Registers, Sensor
from gspped.model.camera.states import Condition
from gspped.model.camera.view import HEIGHT, WIDTH

from ..frames.formats import pulses
from ..link.arbiter import PAIR
from ..parts.pipeline import lookup, resized
from ..parts.routine import Routine
from ..parts.streams import Stage, assign
from .sccb import Sccb

CONTROLS = data.StructLayout({"sioc": 1, "siod": 1, "running": 1})
"""`running` is the sensor's RESET pin, which is active low."""
RESET_MS = 2
SILENCE_MS = 250
"""Without the start of a frame."""
FEWEST_FRAMES, STEADY_FRAMES, MOST_FRAMES = 10, 4, 90
STEADY = 6
"""The exposure has settled once the picture's brightness has changed by less than a 64th for
STEADY_FRAMES in a row. It is held after MOST_FRAMES in any case."""


class Supervisor(Stage):
    """`pairs`: the sensor's pixels. `heard`: its SIOD. `restart`: a pulse to measure the exposure
    afresh. `condition` names a fault until a later attempt gets past it.
    """

    def __init__(self, sensor: Sensor, millisecond: int) -> None:
        super().__init__(
            pairs=pulses(PAIR).flip(),
            heard=In(1),
            restart=In(1),
            controls=Out(CONTROLS),
            condition=Out(8, init=Condition.STARTING),
        )
        m, self._sensor = self.m, sensor
        m.submodules.bus = self._bus = bus = Sccb(sensor.address, millisecond)
        m.d.comb += [bus.heard.eq(self.heard), *assign(self.controls, sioc=bus.sioc, siod=bus.siod)]
        self._r, self._millisecond = Routine(m), millisecond
        self._timer = Signal(range(max(SILENCE_MS, sensor.start_ms) * millisecond + 1))
        with m.If(self._timer != 0):
            m.d.sync += self._timer.eq(self._timer - 1)

        pair, self._restarting = self.pairs.payload, Signal()
        self._begins = self.pairs.valid & pair.first
        total, self._brightness = (Signal(range(256 * WIDTH // 2 * HEIGHT)) for _ in range(2))
        with m.If(self._begins):
            m.d.sync += [self._brightness.eq(total), total.eq(0)]
        with m.Elif(self.pairs.valid):
            m.d.sync += total.eq(total + pair.y0)
        with m.If(self.restart):
            m.d.sync += self._restarting.eq(1)
        self._r.run(lambda: self._r.call(self._attempt))

    def _attempt(self) -> None:
        r, sensor, found = self._r, self._sensor, self._bus.found
        r.do(self.controls.running.eq(0), self._restarting.eq(0))
        self._wait(RESET_MS)
        r.do(self.controls.running.eq(1))
        self._wait(sensor.start_ms)
        for register, value in sensor.identity:
            self._transfer(register, read=1)
            r.leave(found.matches(0, 0xFF), self.condition.eq(Condition.NO_CAMERA))
            r.leave(found != value, self.condition.eq(Condition.OTHER_CAMERA))
        self._write(sensor.setup)

        frames, steady = Signal(range(MOST_FRAMES + 1)), Signal(range(MOST_FRAMES + 1))
        before = Signal.like(self._brightness)
        settled = (frames >= FEWEST_FRAMES) & (steady >= STEADY_FRAMES) | (frames == MOST_FRAMES)
        r.do(frames.eq(0), steady.eq(0))
        with r.loop(~settled):
            self._await_frame()
            same = abs(self._brightness - before) <= before >> STEADY
            r.do(self.condition.eq(Condition.SETTLING), frames.eq(frames + 1))
            r.do(steady.eq((steady + 1) * same), before.eq(self._brightness))
        self._write(sensor.hold)

        # A sensor that has lost its power for a moment goes on sending, but with its chroma first.
        with r.loop(~self._restarting):
            self._await_frame()
            r.do(self.condition.eq(Condition.WATCHING))
            self._transfer(sensor.witness, read=1)
            lost = found != dict(sensor.setup)[sensor.witness]
            r.leave(lost, self.condition.eq(Condition.NO_CAMERA))
        r.do(self.condition.eq(Condition.STARTING))

    def _await_frame(self) -> None:
        r = self._r
        r.do(self._timer.eq(SILENCE_MS * self._millisecond))
        r.until(self._begins | (self._timer == 0))
        r.leave(self._timer == 0, self.condition.eq(Condition.NO_PICTURE))

    def _write(self, registers: Registers) -> None:
        index = Signal(range(len(registers) + 1))
        with self._r.count(index, len(registers)):
            self._transfer(lookup((value << 8 | name for name, value in registers), index), read=0)

    def _transfer(self, word: Value | int, read: int) -> None:
        self._r.give(self._bus.i, Cat(resized(word, 16), Const(read, 1)))
        self._wait(self._sensor.pause_ms)

    def _wait(self, milliseconds: int) -> None:
        self._r.do(self._timer.eq(milliseconds * self._millisecond))
        self._r.until(self._timer == 0)
