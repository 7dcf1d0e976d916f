"""Frames over the link: a source of pixels for the front end, and a sink for its reports."""

from dataclasses import replace

from amaranth import Cat, ClockDomain, ClockSignal, DomainRenamer, Signal
from amaranth.lib import data, memory
from amaranth.lib.wiring import In, Out

from gspped.model.frames.colour import BACKDROP, GRID
from gspped.model.frames.formats import AREA, COLOUR, COUNT, SETTINGS
from gspped.model.protocol import PAGE_REPORTS, REQUEST, WORD, FrameCommand, FrameStatus, Status

from ..config import Config
from ..frames.reports import Reports
from ..parts.pipeline import Pipeline, delayed, first_that_applies
from ..parts.streams import Stage, assign, connect, fire, shape, sink, source
from .arbiter import Arbiter
from .bytes import MESSAGE, serialise
from .commands import MODEL
from .pixels import Gather

_HEAD = data.StructLayout({"request": shape(REQUEST), "word": shape(WORD)})
"""Each of these requests begins with a checksum, an offset, or the number of a cell or a page."""
_HEAD_BYTES = _HEAD.size // 8


class FrameCommands(Stage):
    """`i`: requests. `o`: the replies to those of FrameCommand.
    `others`: all other requests. `others_busy`: one of those has not been answered in full.

    The two kinds never overlap, so the replies stay in order. `masks` and `results` are for the
    core, except while it is `lent` to the other requests. With a camera, there is an `arbiter`.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(
            i=sink(MESSAGE),
            o=source(MESSAGE),
            others=source(MESSAGE),
            others_busy=In(1),
            model=In(MODEL),
            masks=source(config.pixels),
            results=sink(config.method.result),
            lent=Out(1),
            idle=Out(1),
        )
        m, byte = self.m, self.i.payload.data
        config = replace(config, colour=True)
        # The front end's only reset also follows that of the design. It reaches across the chip,
        # so it has a register of its own.
        reports, abandon, resetting = Reports(config), Signal(init=1), Signal(init=1)
        m.domains.front = front = ClockDomain(local=True)
        m.d.comb += [front.clk.eq(ClockSignal()), front.rst.eq(resetting)]
        m.d.sync += resetting.eq(abandon)
        m.submodules.reports = DomainRenamer("front")(reports)
        connect(m, reports.masks, self.masks)
        m.d.comb += self.masks.valid.eq(reports.masks.valid & ~abandon)
        connect(m, self.results, reports.results)
        self.arbiter = arbiter = Arbiter(config, reports, resetting) if config.camera else None
        if arbiter:
            m.submodules.arbiter = arbiter
        front_end = arbiter or reports
        settings = Signal(8 * SETTINGS.size, reset_less=True)
        m.d.comb += [self.lent.eq(reports.held), front_end.settings.eq(settings)]
        m.d.comb += front_end.settings.endless.eq(0)

        # Since the last FRAME. A frame is `unfinished` from its first pixel to its summary.
        received = Signal(range(COLOUR.size * AREA.high + 1), reset_less=True)
        pages = Signal(shape(COUNT), reset_less=True)
        begun, unfinished, feeding, untouched = Signal(), Signal(), Signal(), Signal()
        pipe = Pipeline(m, feeding & self.i.valid)
        taken = pipe.stage(byte)
        m.submodules.gather = gather = Gather(config)
        m.d.comb += [gather.i.valid.eq(pipe.valid), gather.i.payload.eq(taken)]
        m.d.comb += [front_end.i.valid.eq(gather.o.valid), front_end.i.payload.eq(gather.o.payload)]
        m.d.comb += gather.settings.eq(settings)
        m.d.sync += [abandon.eq(0), gather.restart.eq(0), front_end.cells.valid.eq(0)]
        with m.If(pipe.valid):
            m.d.sync += [received.eq(received + 1), untouched.eq(0)]
        with m.If(gather.o.valid & gather.o.payload.first):
            m.d.sync += unfinished.eq(1)

        head, length, ended = Signal(_HEAD, reset_less=True), Signal(5), Signal()
        with m.If(fire(self.i)):
            m.d.sync += ended.eq(self.i.payload.last)
        is_ = {command: Signal(name=command.name) for command in FrameCommand}
        frame, pixels, plain, cell, detailed = is_.values()
        page, backdrop = delayed(m, plain | detailed), Signal(8 * BACKDROP.size, reset_less=True)
        m.d.comb += assign(front_end.cells.payload, index=head.word, backdrop=backdrop)
        whole_cell = delayed(m, (length == _HEAD_BYTES + BACKDROP.size) & (head.word < GRID * GRID))
        in_head, whole_head, whole_settings, same_model, ahead, due, same_page, next_page = delayed(
            m,
            length < _HEAD_BYTES,
            length == _HEAD_BYTES,
            length == _HEAD_BYTES + SETTINGS.size,
            self.model.loaded & (head.word == self.model.checksum),
            head.word > received,
            head.word == received,
            head.word == pages,
            (head.word == delayed(m, pages + 1)) & unfinished,
        )
        refusals = {
            Status.BAD_LENGTH: frame & ~whole_settings
            | pixels & ended
            | page & ~whole_head
            | cell & ~whole_cell,
            Status.NO_MODEL: frame & ~same_model,
            FrameStatus.NO_FRAME: ~frame & ~begun,
            FrameStatus.OUT_OF_ORDER: pixels & ahead
            | cell & ~untouched
            | page & ~same_page & ~(next_page & ~front_end.receiving),
        }
        status, ok = Signal(8, reset_less=True), Signal()

        # The last page is kept, so that its request can be repeated.
        self.longest = PAGE_REPORTS * front_end.o.payload.shape().size // 8
        m.submodules.page = kept = memory.Memory(shape=8, depth=self.longest, init=[])
        write, read = kept.write_port(), kept.read_port()
        size, start_report, start_header = Signal(range(self.longest + 1)), Signal(), Signal()
        report, header = (
            serialise(m, front_end.o.payload, start_report),
            serialise(m, Cat(head.request, status), start_header),
        )
        m.d.comb += [write.addr.eq(size), write.data.eq(report.payload.data)]
        # The bytes of the record come first, and then those of the details.
        plain_bytes, in_page = len(front_end.o.payload.record) // 8, Signal(range(PAGE_REPORTS + 1))
        copied, wanted = Signal(range(plain_bytes), reset_less=True), Signal()
        m.d.comb += [write.en.eq(report.valid & wanted), report.ready.eq(1)]
        with m.If(write.en):
            m.d.sync += [size.eq(size + 1), copied.eq(copied + 1)]
            m.d.sync += wanted.eq(detailed | (copied != plain_bytes - 1))
        sent, with_page, last_byte = Signal.like(size), Signal(), Signal()
        m.d.comb += read.addr.eq(sent)
        m.d.sync += [start_report.eq(0), start_header.eq(0), last_byte.eq(sent + 1 == size)]
        m.d.sync += with_page.eq(ok & page & (size != 0))
        # No state stands between the header and `o.ready`. The page takes `o` over after it.
        connect(m, header, self.o)
        m.d.comb += self.o.payload.last.eq(header.payload.last & ~with_page)
        page_byte, header_sent = delayed(m, read.data, fire(header) & header.payload.last)

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.sync += [flag.eq(byte == command) for command, flag in is_.items()]
                m.d.sync += [length.eq(0), sent.eq(0)]
                with m.If(self.i.valid):
                    m.next = "sort"
                with m.Elif(~self.others_busy):
                    m.d.sync += reports.hold.eq(0)
                    if arbiter:
                        with m.If(arbiter.wanted):
                            m.next = "hand over"
            if arbiter:
                with m.State("hand over"):
                    m.d.sync += reports.hold.eq(1)
                    with m.If(reports.hold & reports.held):
                        m.d.comb += arbiter.to_camera.eq(1)
                        m.d.sync += [abandon.eq(1), unfinished.eq(0), begun.eq(0)]
                        m.next = "idle"
            with m.State("sort"):
                with m.If(~Cat(is_.values()).any()):
                    m.d.sync += reports.hold.eq(1)
                    with m.If(reports.hold & reports.held):
                        m.next = "pass"
                with m.Elif(~self.others_busy):
                    m.d.sync += reports.hold.eq(0)
                    m.next = "take"
            with m.State("pass"):
                connect(m, self.i, self.others)
                with m.If(fire(self.i) & self.i.payload.last):
                    m.next = "idle"

            with m.State("take"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.next = "shift"
            with m.State("shift"):
                m.d.sync += length.eq(length + ~length.all())
                with m.If(in_head):
                    m.d.sync += head.eq(Cat(head.as_value()[8:], taken))
                with m.Elif(frame):
                    m.d.sync += settings.eq(Cat(settings[8:], taken))
                m.d.sync += backdrop.eq(Cat(backdrop[8:], taken))
                m.next = "compare"
            with m.State("compare"):
                m.next = "more"
            with m.State("more"):
                m.d.sync += status.eq(first_that_applies(refusals, Status.OK))
                m.d.sync += ok.eq(~Cat(refusals.values()).any())
                with m.If(ended | pixels & whole_head):
                    m.next = "execute"
                with m.Else():
                    m.next = "take"
            with m.State("execute"):
                with m.If(frame):
                    m.next = "frame"
                with m.Elif(~ended):
                    m.d.sync += feeding.eq(ok & due)
                    m.next = "pixels"
                with m.Elif(ok & page & next_page):
                    m.d.sync += [pages.eq(pages + 1), size.eq(0), in_page.eq(0)]
                    m.next = "await report"
                with m.Else():
                    m.d.sync += front_end.cells.valid.eq(ok & cell)
                    m.next = "reply"

            with m.State("frame"):
                m.d.sync += [begun.eq(ok), received.eq(0), pages.eq(0), size.eq(0)]
                m.d.sync += [untouched.eq(1), gather.restart.eq(1), reports.hold.eq(1)]
                # The results of an abandoned frame must be out of the core first.
                with m.If(reports.hold & reports.held):
                    m.d.sync += [abandon.eq(unfinished), unfinished.eq(0)]
                    if arbiter:
                        m.d.comb += arbiter.to_link.eq(1)
                        m.d.sync += abandon.eq(unfinished | arbiter.filming)
                    m.next = "reply"
            with m.State("pixels"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid & self.i.payload.last):
                    m.d.sync += feeding.eq(0)
                    m.next = "reply"
            with m.State("await report"), m.If(front_end.o.valid):
                m.d.sync += [start_report.eq(1), unfinished.eq(~front_end.o.payload.record[0])]
                m.d.sync += [copied.eq(0), wanted.eq(1), in_page.eq(in_page + 1)]
                m.next = "copy report"
            with m.State("copy report"), m.If(report.valid & report.payload.last):
                m.next = "next report"
            with m.State("next report"):
                m.d.comb += front_end.o.ready.eq(1)
                with m.If(unfinished & (in_page != PAGE_REPORTS)):
                    m.next = "await report"
                with m.Else():
                    m.next = "reply"

            with m.State("reply"):
                m.d.sync += start_header.eq(1)
                m.next = "header"
            with m.State("header"), m.If(header_sent):
                m.next = "read page"
            with m.State("read page"):
                with m.If(with_page):
                    m.next = "send page"
                with m.Else():
                    m.next = "idle"
            with m.State("send page"):
                m.d.comb += self.o.valid.eq(1)
                m.d.comb += assign(self.o.payload, data=page_byte, last=last_byte)
                with m.If(self.o.ready & last_byte):
                    m.next = "idle"
                with m.Elif(self.o.ready):
                    m.d.sync += sent.eq(sent + 1)
                    m.next = "next byte"
            with m.State("next byte"):
                m.next = "read page"
        # No label may come from another model than the frame's, or from half of one.
        with m.If(~self.model.loaded):
            m.d.sync += begun.eq(0)
        m.d.comb += self.idle.eq(fsm.ongoing("idle"))
