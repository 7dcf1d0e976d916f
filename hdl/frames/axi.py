"""The front end and the core with an AXI4-Stream video input. docs/frames.md describes it."""

from amaranth import ClockDomain, Module, Signal
from amaranth.lib import fifo, stream
from amaranth.lib.wiring import In, Out

from gspped.model.bank import Bank
from gspped.model.frames.formats import SETTINGS

from ..axi import AxiWrapper, axis
from ..config import Config
from ..parts.streams import Stream, assign, connect, shape
from .formats import beat
from .reports import Reports, report

CROSSING = 16
"""Beats on their way between the clocks."""
SETTING_PORTS = [name for name in SETTINGS.fields if name not in ("colour", "endless")]
"""The other two are chosen once, with the module."""


class AxiVideo(AxiWrapper):
    """`s_axis_video`, on `video_clk`: `config.frame_pixels` pixels a beat, `tuser` on a frame's
    first and `tlast` on a line's last. It is always ready, so `aclk` must be at least as fast.
    A `line_scan` module takes one endless picture, and ignores `tuser`.

    `frame_*`, on `aclk`: the SETTINGS. `m_axis_report`: one packet a frame, one beat a report, with
    its details in `tuser`.
    """

    def __init__(self, config: Config, bank: Bank, line_scan: bool = False) -> None:
        given, answer = beat(config), report(config.method)
        super().__init__(
            config,
            bank,
            video_clk=In(1),
            **axis("s_axis_video", given["pixels"].width, In),
            s_axis_video_tuser=In(1),
            **{f"frame_{name}": In(shape(SETTINGS.fields[name])) for name in SETTING_PORTS},
            **axis("m_axis_report", answer["record"].width, Out),
            m_axis_report_tuser=Out(answer["details"].width),
        )
        m = self.m
        m.domains.video = video = ClockDomain(local=True, reset_less=True)
        m.submodules.reports = reports = Reports(config)
        self.blanking = reports.blanking
        pixels = stream.Signature(given, always_ready=True).create()
        m.d.comb += [video.clk.eq(self.video_clk), self.s_axis_video_tready.eq(1)]
        m.d.video += pixels.valid.eq(self.s_axis_video_tvalid)
        m.d.video += assign(
            pixels.payload,
            pixels=self.s_axis_video_tdata,
            first=self.s_axis_video_tuser,
            last=self.s_axis_video_tlast,
        )
        connect(m, crossing(m, pixels, line_scan), reports.i)
        settings = {name: getattr(self, f"frame_{name}") for name in SETTING_PORTS}
        m.d.comb += assign(reports.settings, **settings, colour=config.colour, endless=line_scan)

        connect(m, reports.masks, self.core.i)
        connect(m, self.core.o, reports.results)
        m.d.sync += reports.hold.eq(self.loading)
        m.d.comb += [
            self.drained.eq(reports.hold & reports.held),
            self.m_axis_report_tdata.eq(reports.o.payload.record),
            self.m_axis_report_tuser.eq(reports.o.payload.details),
            self.m_axis_report_tlast.eq(reports.o.payload.record[0]),
            self.m_axis_report_tvalid.eq(reports.o.valid),
            reports.o.ready.eq(self.m_axis_report_tready),
        ]


def crossing(m: Module, pixels: Stream, line_scan: bool) -> Stream:
    """From the `video` clock to `sync`. If a beat is lost, so is the rest of its frame: two lines
    with gaps could otherwise pass for a whole one. With `line_scan` the next beat begins a frame,
    which cuts off the one in hand."""
    given, lost = Signal.like(pixels.payload), Signal()
    m.submodules.crossing = buffer = fifo.AsyncFIFO(
        width=given.shape().size, depth=CROSSING, w_domain="video", r_domain="sync"
    )
    m.d.comb += given.eq(pixels.payload)
    if line_scan:
        m.d.comb += given.first.eq(lost)
    m.d.comb += [buffer.w_data.eq(given), buffer.w_en.eq(pixels.valid & (given.first | ~lost))]
    with m.If(buffer.w_en):
        m.d.video += lost.eq(~buffer.w_rdy)
    return buffer.r_stream
