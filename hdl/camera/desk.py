"""Does what the buttons ask, and looks after the model."""

from amaranth import Mux, Signal
from amaranth.lib.wiring import In, Out

from gspped.model.camera.roster import CLASSES
from gspped.model.camera.states import Notice, Storage
from gspped.model.camera.teaching import VIEWS
from gspped.model.descriptor.method import LABEL
from gspped.model.mask import MASK_BYTES
from gspped.model.protocol import SEQUENCE

from ..config import Config
from ..link.bytes import MESSAGE
from ..parts.routine import Routine
from ..parts.streams import Stage, shape, sink, source
from . import flash, roster
from .buttons import BUTTONS
from .client import Client
from .keeper import Keeper
from .teacher import OFFER, Teacher


class Desk(Stage):
    """`asked`, `told`: to the core and back. `pressed`: pulses. `teaching`: FIRE2 is held.
    `offer`: see OFFER. `offered_byte` is that of its mask at `offered_index`, a cycle later.
    `changing`, `adopted`, `keep`, `released`: see `Porter`.

    While it is `busy` a host may not change the model, nor while that has `taught` classes which
    no host has fetched. `named`: the roster belongs to the model. `changes` counts those of both.
    """

    def __init__(self, config: Config, millisecond: int) -> None:
        super().__init__(
            asked=source(MESSAGE),
            told=sink(MESSAGE),
            roster=Out(roster.PORT),
            flash=Out(flash.PINS),
            flash_data=In(1),
            pressed=In(BUTTONS),
            offer=In(OFFER),
            offered_index=Out(range(MASK_BYTES + 1)),
            offered_byte=In(8),
            **dict.fromkeys(("teaching", "changing", "adopted", "keep", "released"), In(1)),
            busy=Out(1),
            taught=Out(1),
            named=Out(1, init=1),
            changes=Out(shape(SEQUENCE)),
            chosen=Out(range(CLASSES)),
            notice=Out(8),
            other=Out(shape(LABEL)),
            views=Out(range(VIEWS + 1)),
            storage=Out(8),
        )
        m = self.m
        self._r = r = Routine(m)
        self._client = client = Client(r, self.asked, self.told)
        chip = flash.Flash(r, self.flash, self.flash_data, millisecond)
        self._keeper = Keeper(config, r, client, chip, self)
        self._teacher = Teacher(config, r, client, self)
        self._working, self._unsaved = Signal(init=1), Signal()
        m.d.comb += self.busy.eq(self._working | self._unsaved)
        m.d.comb += self.views.eq(self._teacher.lesson.views)
        r.run(self._main)

        with m.If(self.changing):
            m.d.sync += [self.named.eq(0), self.changes.eq(self.changes + 1)]
            m.d.sync += [self.storage.eq(Storage.UNSAVED), self.notice.eq(Notice.NONE)]
        with m.If(self.adopted):
            m.d.sync += self.named.eq(1)
        with m.If(self.released):
            m.d.sync += self.taught.eq(0)
        with m.If(self.keep):
            m.d.sync += self._unsaved.eq(1)

    def _main(self) -> None:
        r, notice, pressed, live = self._r, self.notice, Signal(BUTTONS), Signal(8)
        r.call(self._keeper.restore)
        with r.loop() as again:
            with r.when(self._unsaved):
                r.call(self._keeper.save, self._unsaved.eq(0), self._working.eq(1))
            r.do(self._working.eq(0))
            r.until(self.pressed.as_value().any() | self._unsaved, pressed.eq(self.pressed))
            step = self.chosen.eq(self.chosen + pressed.right - pressed.left)
            r.jump(again, ~pressed.as_value().any())
            r.jump(again, ~(pressed.fire2 | pressed.down), step, notice.eq(Notice.NONE))
            r.do(self._working.eq(1))
            self._client.identify()
            r.jump(again, ~self.named | ~self._client.loaded, notice.eq(Notice.UNNAMED))
            with r.when(pressed.fire2):
                r.call(self._teacher.teach)
            with r.when(~pressed.fire2):
                roster.read(r, self.roster, roster.place(self.chosen, "live"), live)
                asking = notice.eq(Mux(live, Notice.CONFIRM, Notice.NONE))
                r.jump(again, (notice != Notice.CONFIRM) | (live == 0), asking)
                r.call(self._teacher.forget)
            with r.when(notice.matches(Notice.ENOUGH, Notice.FORGOTTEN)):
                r.do(self.taught.eq(self.taught | pressed.fire2), self._unsaved.eq(1))
                r.do(self.changes.eq(self.changes + 1))
