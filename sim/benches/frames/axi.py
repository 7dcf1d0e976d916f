"""The exported video module under cocotbext-axi, with its vectors in the working folder."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Timer, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from gspped.hdl.loader import model_packet
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import Array
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Fault, Settings, object_record
from gspped.model.frames.reports import Reports
from gspped.model.training import store

from ..axi import pauses, vectors

CORE_PS, PIXEL_PS = 10000, 13468


class Ports:
    def __init__(self, dut: Any, pixel_ps: int = PIXEL_PS) -> None:
        self.dut = dut
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        Clock(dut.aclk, CORE_PS, "ps", impl="gpi").start()
        self.pixel_clock = Clock(dut.video_clk, pixel_ps, "ps", impl="gpi")
        self.pixel_clock.start()
        self.video = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_video"), dut.video_clk)
        self.model, self.reports = (
            kind(
                AxiStreamBus.from_prefix(dut, name), dut.aclk, dut.aresetn, reset_active_level=False
            )
            for kind, name in ((AxiStreamSource, "s_axis_model"), (AxiStreamSink, "m_axis_report"))
        )
        self.bank = store.load("model.gspped").bank
        self.about = about = json.loads(Path("core.json").read_text())
        self.settings = Settings(
            **about["frame"], colour=about["colour"], endless=about["line_scan"]
        )
        size = len(dut.s_axis_video_tdata) // 8
        beats = np.frombuffer(vectors("frame.hex"), np.uint8).reshape(-1, size + 1)
        self.lines = beats[:, :size].reshape(self.settings.height, -1)

    async def reset(self) -> None:
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1

    async def send(self, lines: Array) -> None:
        """With the blanking that a background needs, if it has one."""
        for name, value in self.about["frame"].items():
            self.dut[f"frame_{name}"].value = value
        for row, line in enumerate(lines):
            first = [int(row == 0)] * self.video.byte_lanes
            await self.video.send(AxiStreamFrame(line.tobytes(), tuser=[*first, 0]))
        await self.video.wait()
        if self.settings.colour:
            await Timer(self.about["blanking_cycles"] * CORE_PS, "ps")

    async def receive(self) -> tuple[bytes, bytes]:
        """The reports of a frame, and their details."""
        packet = await with_timeout(self.reports.recv(compact=False), 1, "ms")
        size = len(self.dut.m_axis_report_tuser) // 8
        details = packet.tuser[:: self.reports.byte_lanes]
        return bytes(packet.tdata), b"".join(each.to_bytes(size, "little") for each in details)

    async def reported(self) -> Reports:
        reports, details = (np.frombuffer(each, np.uint8) for each in await self.receive())
        count = len(reports) // self.reports.byte_lanes
        rows = np.hstack([each.reshape(count, -1) for each in (reports, details)])
        return Reports.unpack(self.bank.method, rows.tobytes())


@cocotb.test
async def built_in_model_gives_the_vectors(dut: Any) -> None:
    ports = Ports(dut)
    await ports.reset()
    ports.reports.set_pause_generator(pauses())
    packets = []
    for _ in range(ports.about["showings"]):
        await ports.send(ports.lines)
        packets.append(await ports.receive())
    reports, details = map(b"".join, zip(*packets, strict=True))
    assert (reports, details) == (vectors("reports.hex"), vectors("details.hex"))
    record = object_record(ports.bank.method)
    objects = record.unpack(packets[-1][0][: -record.size])
    assert objects["cut"].any() and (objects["label"] != UNKNOWN).any()


@cocotb.test
async def lost_pixels_spoil_only_their_frame_and_a_new_model_is_used(dut: Any) -> None:
    ports = Ports(dut, pixel_ps=CORE_PS // 2)
    await ports.reset()
    if ports.settings.colour or ports.settings.endless:
        await ports.send(ports.lines)
        objects, summary = await ports.reported()
        assert summary["fault"] and objects["cut"].all()
        return
    await ports.send(ports.lines)
    other = replace(ports.bank, templates=ports.bank.templates[::-40])
    await ports.model.send(model_packet(other))
    await ports.model.wait()
    ports.pixel_clock.stop()
    Clock(dut.video_clk, CORE_PS, "ps", impl="gpi").start()
    await ports.send(ports.lines)

    objects, summary = await ports.reported()
    assert summary["fault"] == Fault.CUT_OFF and not len(objects)
    model, levels = Finder(), ports.lines[:, : ports.settings.width]
    model(levels[:0], ports.settings)
    expected = Reports.of(other, model(levels, ports.settings))
    assert all(map(np.array_equal, await ports.reported(), expected, strict=True))
