"""All of the camera that runs on the screen's pixel clock. It is wiring."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from amaranth import Mux
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from gspped.model.camera.crossings import TRACKS
from gspped.model.camera.sensor import Sensor
from gspped.model.camera.states import Condition, Storage
from gspped.model.descriptor.method import LABEL, UNKNOWN
from gspped.model.protocol import BAUD, CAMERA, REPLY, SIGHTING_BYTES

from ..config import Config
from ..frames.formats import pulses
from ..link.arbiter import PAIR, SAMPLE, SEEN
from ..link.bytes import MESSAGE
from ..link.packets import Receiver, Transmitter
from ..link.uart import Uart
from ..parts.pipeline import delayed
from ..parts.streams import Stage, assign, connect, feed, fire, queue, sink, source
from ..screen.screen import Screen
from ..screen.tmds import SYMBOLS
from . import flash
from .buttons import BUTTONS, debounced
from .desk import Desk
from .gate import GATE, Gate
from .painter import LONGEST_LINE, Painter
from .porter import Porter
from .roster import Roster
from .supervisor import CONTROLS, Supervisor
from .watcher import Watcher

PIXEL_MHZ = 25
MILLISECOND = 1000 * PIXEL_MHZ
TEXT_BAUD = 115_200
TEXT_BYTES, SIGHTINGS = 2048, 512
"""That may wait for the text pin, and for the screen."""


class Station(Stage):
    """`requests` to `samples`: to the core and back; see `Endpoint`. `pairs`: from the sensor.
    `symbols`: for the monitor. `troubled`: the flash has failed. `dropped`: see `Receiver`.
    The other ports are pins, but for the `condition`."""

    def __init__(self, config: Config, sensor: Sensor, roster: Sequence[int]) -> None:
        super().__init__(
            requests=source(MESSAGE),
            replies=sink(MESSAGE),
            watching=Out(1),
            sightings=sink(8),
            seen=pulses(SEEN).flip(),
            samples=pulses(SAMPLE).flip(),
            pairs=pulses(PAIR).flip(),
            symbols=pulses(SYMBOLS),
            rx=In(1, init=1),
            tx=Out(1, init=1),
            text=Out(1, init=1),
            gate=Out(GATE, init={"label": UNKNOWN}),
            buttons=In(BUTTONS),
            sensor=Out(CONTROLS),
            sensor_data=In(1),
            flash=Out(flash.PINS),
            flash_data=In(1),
            condition=Out(3),
            troubled=Out(1),
            dropped=Out(1),
        )
        m = self.m
        m.submodules.supervisor = supervisor = Supervisor(sensor, MILLISECOND)
        m.submodules.porter = porter = Porter(MILLISECOND)
        m.submodules.desk = desk = Desk(config, MILLISECOND)
        m.submodules.watcher = watcher = Watcher()
        m.submodules.painter = painter = Painter()
        m.submodules.screen = screen = Screen()
        m.submodules.roster = names = Roster(3, roster)
        for user, port in zip((porter, painter, desk), names.ports, strict=True):
            wiring.connect(m, user.roster, port)
        for producer, consumer in (
            (porter.requests, self.requests),
            (self.replies, porter.replies),
            (desk.asked, porter.asked),
            (porter.told, desk.told),
            (self.sightings, watcher.i),
            (queue(m, watcher.o, SIGHTINGS), painter.i),
        ):
            connect(m, producer, consumer)
        for producer, consumer in (
            (self.pairs, supervisor.pairs),
            (self.pairs, screen.pairs),
            (self.seen, screen.seen),
            (self.samples, watcher.samples),
            (painter.letters, screen.letters),
            (painter.boxes, screen.boxes),
            (screen.o, self.symbols),
        ):
            feed(m, producer, consumer)

        held, pressed = debounced(m, self.buttons, MILLISECOND)
        ready = supervisor.condition == Condition.WATCHING
        m.d.sync += [
            self.condition.eq(Mux(ready & porter.lent, Condition.LENT, supervisor.condition)),
            self.watching.eq(ready & ~porter.lent),
            self.troubled.eq(desk.storage > Storage.SAVING),
            screen.two_tone.eq(screen.two_tone ^ pressed.up),
        ]
        events = "changing", "adopted", "keep", "released"
        m.d.comb += [getattr(desk, name).eq(getattr(porter, name)) for name in events]
        m.d.comb += [
            *_copied(porter.state, desk, "changes", "storage", "busy", "taught", "named"),
            *assign(porter.state, sighted=watcher.sighted, condition=self.condition),
            *_copied(
                painter.status, desk, "notice", "storage", "chosen", "other", "views", "named"
            ),
            *_copied(painter.status, watcher, "fault", "thronged"),
            painter.status.condition.eq(self.condition),
            painter.clear.eq(pressed.fire1 | (desk.changes != delayed(m, desk.changes))),
            supervisor.restart.eq(pressed.fire1),
            supervisor.heard.eq(self.sensor_data),
            self.sensor.eq(supervisor.controls),
            self.flash.eq(desk.flash),
            desk.flash_data.eq(self.flash_data),
            desk.pressed.eq(pressed),
            desk.teaching.eq(held.fire2),
            desk.offer.eq(watcher.offer),
            desk.offered_byte.eq(watcher.offered_byte),
            watcher.offered_index.eq(desk.offered_index),
            watcher.watching.eq(self.watching),
            watcher.muted.eq(held.fire2),
            watcher.cursor.eq(porter.cursor),
            porter.sighting.eq(watcher.sighting),
            screen.turn.eq(painter.turn),
            screen.live.eq(ready | (supervisor.condition == Condition.SETTLING)),
        ]
        self._link(porter)
        self._outputs(watcher, painter)

    def _link(self, porter: Porter) -> None:
        m = self.m
        m.submodules.uart = uart = Uart(Fraction(BAUD, PIXEL_MHZ * 10**6))
        m.submodules.receiver = receiver = Receiver()
        m.submodules.transmitter = sender = Transmitter(REPLY.size + CAMERA.size + SIGHTING_BYTES)
        m.d.comb += [uart.rx.eq(self.rx), self.tx.eq(uart.tx), self.dropped.eq(receiver.dropped)]
        connect(m, uart.o, receiver.i)
        connect(m, receiver.o, porter.i)
        connect(m, porter.o, sender.i)
        connect(m, sender.o, uart.i)

    def _outputs(self, watcher: Watcher, painter: Painter) -> None:
        m, labels = self.m, stream.Signature(LABEL.bits).create()
        m.submodules.gate = gate = Gate()
        m.d.comb += labels.valid.eq(fire(watcher.o) & watcher.o.payload.crossed)
        m.d.comb += [labels.payload.eq(watcher.o.payload.label), self.gate.eq(gate.o)]
        connect(m, queue(m, labels, TRACKS + 1), gate.i)

        m.submodules.lines = lines = fifo.SyncFIFOBuffered(width=8, depth=TEXT_BYTES + 1)
        m.submodules.text = uart = Uart(Fraction(TEXT_BAUD, PIXEL_MHZ * 10**6))
        m.d.comb += [lines.w_en.eq(painter.serial.valid), lines.w_data.eq(painter.serial.payload)]
        m.d.comb += [
            painter.room.eq(lines.level < TEXT_BYTES - LONGEST_LINE),
            self.text.eq(uart.tx),
        ]
        connect(m, lines.r_stream, uart.i)


def _copied(view: data.View, component: Stage, *names: str) -> list[Any]:
    return assign(view, **{name: getattr(component, name) for name in names})
