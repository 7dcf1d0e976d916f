"""The front end and the core with an AXI4-Stream video input. docs/frames.md describes it."""

from amaranth import ClockDomain, Module, Signal
from amaranth.lib import fifo, stream
from amaranth.lib.wiring import In, Out

from gspped.model.bank import Bank
from gspped.model.frames.formats import PIXEL, SETTINGS, object_record

from ..axi import AxiWrapper, axis
from ..config import Config
from ..parts.streams import Stream, assign, connect, shape
from .reports import Reports

CROSSING = 16
"""Pixels on their way between the clocks."""


class AxiVideo(AxiWrapper):
    """`s_axis_video`, on `video_clk`: one pixel a beat, `tuser` on a frame's first and `tlast` on
    a line's last. It is always ready, so `aclk` must be at least as fast.
    `frame_*`, on `aclk`: the SETTINGS. `m_axis_report`: one packet a frame, one beat a report.
    """

    def __init__(self, config: Config, bank: Bank) -> None:
        super().__init__(
            config,
            bank,
            video_clk=In(1),
            **axis("s_axis_video", 8, In),
            s_axis_video_tuser=In(1),
            **{f"frame_{name}": In(shape(field)) for name, field in SETTINGS.fields.items()},
            **axis("m_axis_report", 8 * object_record(config.method).size, Out),
        )
        m = self.m
        m.domains.video = video = ClockDomain(local=True, reset_less=True)
        m.submodules.reports = reports = Reports(config)
        self.blanking = reports.blanking
        pixels = stream.Signature(shape(PIXEL), always_ready=True).create()
        m.d.comb += [video.clk.eq(self.video_clk), self.s_axis_video_tready.eq(1)]
        m.d.video += pixels.valid.eq(self.s_axis_video_tvalid)
        m.d.video += assign(
            pixels.payload,
            level=self.s_axis_video_tdata,
            first=self.s_axis_video_tuser,
            last=self.s_axis_video_tlast,
        )
        connect(m, crossing(m, pixels), reports.i)
        m.d.comb += assign(
            reports.settings, **{name: getattr(self, f"frame_{name}") for name in SETTINGS.fields}
        )

        connect(m, reports.masks, self.core.i)
        connect(m, self.core.o, reports.results)
        m.d.sync += reports.hold.eq(self.loading)
        m.d.comb += [
            self.drained.eq(reports.hold & reports.held),
            self.m_axis_report_tdata.eq(reports.o.payload),
            self.m_axis_report_tlast.eq(reports.o.payload.summary),
            self.m_axis_report_tvalid.eq(reports.o.valid),
            reports.o.ready.eq(self.m_axis_report_tready),
        ]


def crossing(m: Module, pixels: Stream) -> Stream:
    """From the `video` clock to `sync`. If a pixel is lost, so is the rest of its frame: two lines
    with gaps could otherwise pass for a whole one."""
    m.submodules.crossing = buffer = fifo.AsyncFIFO(
        width=PIXEL.bits, depth=CROSSING, w_domain="video", r_domain="sync"
    )
    lost = Signal()
    m.d.comb += buffer.w_data.eq(pixels.payload)
    m.d.comb += buffer.w_en.eq(pixels.valid & (pixels.payload.first | ~lost))
    with m.If(buffer.w_en):
        m.d.video += lost.eq(~buffer.w_rdy)
    return buffer.r_stream
