"""The exported video module under cocotbext-axi, with its vectors in the working folder."""

import json
import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from gspped.hdl.loader import model_packet
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import Array
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Fault, Settings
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
        self.settings = Settings(**json.loads(Path("core.json").read_text())["frame"])
        beats = np.frombuffer(vectors("frame.hex"), np.uint8)
        self.levels = beats[::2].reshape(self.settings.height, self.settings.width)

    async def reset(self) -> None:
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1

    async def send(self, levels: Array) -> None:
        for name, value in asdict(replace(self.settings, height=len(levels))).items():
            self.dut[f"frame_{name}"].value = int(value)
        for row, line in enumerate(levels):
            await self.video.send(AxiStreamFrame(line.tobytes(), tuser=[int(row == 0), 0]))
        await self.video.wait()

    async def receive(self) -> bytes:
        return bytes((await with_timeout(self.reports.recv(), 1, "ms")).tdata)


@cocotb.test
async def built_in_model_gives_the_vectors(dut: Any) -> None:
    ports = Ports(dut)
    await ports.reset()
    ports.reports.set_pause_generator(pauses())
    await ports.send(ports.levels)
    packet = await ports.receive()
    assert packet == vectors("reports.hex")
    objects, _ = Reports.unpack(ports.bank.method, packet)
    assert objects["cut"].any() and (objects["label"] != UNKNOWN).any()


@cocotb.test
async def lost_pixels_spoil_only_their_frame_and_a_new_model_is_used(dut: Any) -> None:
    ports = Ports(dut, pixel_ps=CORE_PS // 2)
    await ports.reset()
    await ports.send(ports.levels)
    other = replace(ports.bank, templates=ports.bank.templates[::-40])
    await ports.model.send(model_packet(other))
    await ports.model.wait()
    ports.pixel_clock.stop()
    Clock(dut.video_clk, CORE_PS, "ps", impl="gpi").start()
    await ports.send(ports.levels)

    objects, summary = Reports.unpack(other.method, await ports.receive())
    assert summary["fault"] == Fault.CUT_OFF and not len(objects)
    model = Finder()
    model(ports.levels[:0], ports.settings)
    expected = Reports.of(other, model(ports.levels, ports.settings))
    assert await ports.receive() == expected.pack(other.method).tobytes()
