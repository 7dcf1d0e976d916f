"""Writes what the camera has seen and has to say: on the screen, and a line for each part."""

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model.camera.roster import CLASSES
from gspped.model.camera.states import FAULTS, Condition, Notice, Storage
from gspped.model.camera.teaching import VIEWS
from gspped.model.camera.view import HEIGHT, WIDTH
from gspped.model.descriptor.method import LABEL, TURN, UNKNOWN
from gspped.model.frames.formats import FAULT, LIMITS

from ..frames.formats import pulses
from ..parts.memories import block
from ..parts.routine import Routine
from ..parts.streams import Stage, assign, shape, sink
from ..screen import font
from ..screen.layers import BOX, CURSOR, LETTER, Ink
from . import roster
from .printer import LARGEST, Paper, Printer
from .watcher import SIGHTING

COLUMNS, ROWS = WIDTH // font.WIDTH, HEIGHT // font.HEIGHT
FOOTER = ROWS - 4
"""The first of the rows at the bottom."""
LONGEST_LINE = 64
STATUS = data.StructLayout(
    {"condition": 3, "fault": shape(FAULT), "notice": 4, "storage": 4}
    | {"chosen": range(CLASSES), "other": shape(LABEL), "views": range(VIEWS + 1)}
    | dict.fromkeys(("named", "thronged"), 1)
)
_TALLY = data.StructLayout({"now": range(LIMITS.objects + 1), "total": range(LARGEST + 1)})
HELP = "LEFT/RIGHT class  FIRE2 teach  DOWN forget"


class Painter(Stage):
    """`i`: sightings. `letters`, `boxes`, `turn`: to the screen. `serial`: the lines of text, each
    of which is left out unless there is `room`. `clear`: a pulse that sets the totals to zero.

    Without frames it draws the `status` again and again.
    """

    def __init__(self) -> None:
        super().__init__(
            i=sink(SIGHTING),
            status=In(STATUS),
            clear=In(1),
            room=In(1),
            letters=pulses(LETTER),
            boxes=pulses(BOX),
            turn=Out(1),
            serial=pulses(8),
            roster=Out(roster.PORT),
        )
        m = self.m
        self._r = r = Routine(m)
        self._printer = Printer(r, self.letters, self.serial, self.roster, self.status.named)
        self._seen, self._byte = Signal(SIGHTING), Signal(8)
        self._degrees, self._angled = Signal(range(360)), Signal()
        # One for each class, and then one for the rejections.
        self._write, read = block(m, _TALLY, 2 * CLASSES, [])
        self._label, self._tally = Signal(range(CLASSES + 2)), read.data
        m.d.comb += [read.addr.eq(self._label), self._write.addr.eq(self._label)]
        self._clearing, self._parts, self._lost = Signal(), Signal(range(LARGEST + 1)), Signal()
        r.run(self._page)
        self._printer.finish()
        with m.If(self.clear):
            m.d.sync += self._clearing.eq(1)

    def _page(self) -> None:
        r, seen, cell = self._r, self._seen, Signal(CURSOR.size + 1)
        with r.count(cell, ROWS << CURSOR["row"].offset):
            r.do(comb=[self.letters.valid.eq(1), self.letters.payload.at.eq(cell)])
        with r.block() as end, r.loop():
            r.until(self.i.valid | (self.status.condition != Condition.WATCHING))
            r.jump(end, ~self.i.valid)
            r.take(self.i, seen.eq(self.i.payload))
            r.jump(end, seen.summary)
            self._object()
        r.do(self._printer.paper.eq(Paper.SCREEN))
        self._counts()
        self._footer()
        r.do(comb=[self.turn.eq(1)])

    def _object(self) -> None:
        r, printer, seen, box = self._r, self._printer, self._seen, self._seen.box
        rejected, cursor = seen.label == UNKNOWN, printer.cursor
        self._measure_angle()
        with r.when(seen.crossed):
            self._line()
        with r.when(rejected | (seen.label < CLASSES)):
            r.do(self._label.eq(Mux(rejected, CLASSES, seen.label)))
            r.pause(1)
            self._count(self._tally.now + 1, _after(self._tally.total, seen.crossed))
        r.do(printer.ink.eq(Ink(Cat(rejected, 1))), printer.paper.eq(Paper.NONE), cursor.eq(0))
        sides = {"right": box.left + box.width - 1, "bottom": box.top + box.height - 1}
        drawn = assign(self.boxes.payload, left=box.left, top=box.top, **sides, ink=printer.ink)
        r.do(comb=[self.boxes.valid.eq(1), *drawn])

        # A name that ran off the screen could be read as another.
        r.call(self._caption)
        left, above = box.left // font.WIDTH, box.top // font.HEIGHT
        below = (box.top + box.height + font.HEIGHT - 1) // font.HEIGHT
        r.call(
            self._caption,
            cursor.column.eq(_least(left, COLUMNS - cursor.column)),
            cursor.row.eq(_least(Mux(above > 1, above - 1, below), FOOTER - 1)),
            printer.paper.eq(Paper.SCREEN),
        )

    def _measure_angle(self) -> None:
        """In whole degrees, and the smallest that the class's symmetry allows."""
        r, seen, symmetry, rest = self._r, self._seen, self._byte, Signal.like(self._degrees)
        r.do(symmetry.eq(seen.label != UNKNOWN), self._degrees.eq(0))
        with r.when(self.status.named & (seen.label < CLASSES)):
            roster.read(r, self.roster, roster.place(seen.label, "symmetry"), symmetry)
        r.do(self._angled.eq(symmetry != 0))
        r.do(rest.eq((seen.angle * symmetry)[: TURN.bits] * 360 >> TURN.bits))
        with r.when(symmetry == 1):
            r.do(self._degrees.eq(rest), rest.eq(0))
        with r.loop(self._angled & (rest >= symmetry)):
            r.do(rest.eq(rest - symmetry), self._degrees.eq(self._degrees + 1))

    def _caption(self) -> None:
        r, printer, seen = self._r, self._printer, self._seen
        with r.when(seen.label == UNKNOWN):
            printer.say("?")
            r.leave()
        printer.name(seen.label)
        with r.when(self._angled):
            printer.say(" ")
            printer.number(self._degrees)
            printer.say(" deg")
        with r.when(seen.mirrored):
            printer.say(" mirrored")

    def _line(self) -> None:
        """The name comes last, so that nothing in it can be taken for another field."""
        r, printer, seen = self._r, self._printer, self._seen
        labelled = seen.label != UNKNOWN
        r.do(self._parts.eq(_after(self._parts, 1)), self._lost.eq(self._lost | ~self.room))
        with r.when(self.room):
            r.do(printer.paper.eq(Paper.SERIAL))
            for value, known in (
                (self._parts, 1),
                (seen.label, labelled),
                (self._degrees, self._angled),
                (seen.x, 1),
                (seen.y, 1),
            ):
                with r.block() as printed:
                    with r.when(known):
                        printer.number(value)
                        r.jump(printed)
                    printer.say("-1")
                printer.say(",")
            with r.when(labelled):
                printer.name(seen.label)
            printer.say("\r\n")

    def _counts(self) -> None:
        """For each class, the parts in view and those that have crossed the line."""
        r, printer, label, cursor = self._r, self._printer, self._label, self._printer.cursor
        start, clearing = Signal(CURSOR), Signal()
        r.do(cursor.eq(0), clearing.eq(self._clearing), self._clearing.eq(0))
        with r.count(label, CLASSES + 1):
            r.do(self._byte.eq((label == CLASSES) | self._tally.as_value().any()))
            with r.when(~self._byte[0] & self.status.named):
                roster.read(r, self.roster, roster.place(label, "live"), self._byte)
            with r.when(self._byte):
                r.do(printer.ink.eq(Ink(Cat(label == CLASSES, 1))), start.eq(cursor))
                r.call(self._entry, printer.paper.eq(Paper.NONE))
                wrapped = (start.row + 1) << CURSOR["row"].offset
                place = cursor.eq(Mux(cursor.column > COLUMNS, wrapped, start))
                r.call(self._entry, place, printer.paper.eq(Paper.SCREEN))
            self._count(0, Mux(clearing, 0, self._tally.total))
        r.do(self._lost.eq(self._lost & ~clearing))

    def _entry(self) -> None:
        r, printer = self._r, self._printer
        with r.when(self._label == CLASSES):
            printer.say("rejected")
        with r.when(self._label != CLASSES):
            printer.name(self._label)
        printer.say(": ")
        printer.number(self._tally.now)
        printer.say("/")
        printer.number(self._tally.total)
        printer.say("  ")

    def _footer(self) -> None:
        r, printer, status = self._r, self._printer, self.status

        def row(number: int, ink: Value | Ink = Ink.PLAIN) -> None:
            r.do(*assign(printer.cursor, column=0, row=FOOTER + number), printer.ink.eq(ink))

        def warning(trouble: Value) -> Value:
            return Ink(Cat(1, trouble))

        row(0)
        printer.choose({each: each.words for each in Notice}, status.notice)
        with r.when(status.notice == Notice.TURN):
            printer.say(" ")
            printer.number(status.views)
            printer.say(f" of {VIEWS}")
        with r.when(status.notice == Notice.ALIKE):
            printer.say(" ")
            printer.name(status.other)

        row(1)
        printer.say(f"{HELP}  [")
        printer.number(status.chosen)
        printer.say("] ")
        roster.read(r, self.roster, roster.place(status.chosen, "live"), self._byte)
        with r.when(status.named & (self._byte == 0)):
            printer.say("free")
        with r.when(status.named & (self._byte != 0)):
            printer.name(status.chosen)

        row(2, warning(status.storage > Storage.SAVING))
        printer.choose({each: each.words for each in Storage}, status.storage)
        with r.when(self._lost & (status.storage <= Storage.SAVING)):
            r.do(printer.ink.eq(Ink.REJECTED))
            printer.say(" Parts came too fast for the text pin.")

        watching = status.condition == Condition.WATCHING
        lacking = status.condition.matches(
            Condition.NO_CAMERA, Condition.OTHER_CAMERA, Condition.NO_PICTURE
        )
        row(3, warning(lacking | watching & ((status.fault != 0) | status.thronged)))
        with r.when(~watching):
            printer.choose({each: each.words for each in Condition}, status.condition)
        with r.when(watching):
            printer.choose(FAULTS, status.fault)
            with r.when(status.thronged & (status.fault == 0)):
                printer.say(" There are too many parts to signal them all.")

    def _count(self, now: Value | int, total: Value) -> None:
        self._r.do(comb=[self._write.en.eq(1), *assign(self._write.data, now=now, total=total)])


def _after(count: Value, step: Value | int) -> Value:
    """A count goes round to zero when it has run out of digits."""
    return Mux(count + step > LARGEST, 0, count + step)


def _least(first: Value, second: Value | int) -> Value:
    return Mux(first < second, first, second)
