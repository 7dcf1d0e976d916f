"""The exported Verilog under cocotbext-axi, with the exported vectors in the working folder."""

import json
import logging
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.simtime import convert
from cocotb.triggers import ClockCycles, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from gspped.hdl.loader import model_packet
from gspped.model import mask
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import Array
from gspped.model.training import store
from gspped.model.verdict import Verdict

from .driver import PERIOD_NS


def vectors(name: str) -> bytes:
    return b"".join(bytes.fromhex(line)[::-1] for line in Path(name).read_text().split())


def pauses() -> Iterator[bool]:
    while True:
        yield random.random() < 0.2


@dataclass
class Ports:
    dut: Any

    def __post_init__(self) -> None:
        dut = self.dut
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        Clock(dut.aclk, PERIOD_NS, "ns", impl="gpi").start()
        self.masks, self.model, self.results = (
            kind(
                AxiStreamBus.from_prefix(dut, name), dut.aclk, dut.aresetn, reset_active_level=False
            )
            for kind, name in (
                (AxiStreamSource, "s_axis_mask"),
                (AxiStreamSource, "s_axis_model"),
                (AxiStreamSink, "m_axis_result"),
            )
        )
        self.bank = store.load("model.gspped").bank
        self.packed = np.frombuffer(vectors("masks.hex"), np.uint8).reshape(-1, mask.MASK_BYTES)

    async def reset(self) -> None:
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1
        await ClockCycles(self.dut.aclk, 2)

    async def classify(self, packets: list[bytes]) -> tuple[Array, list[int]]:
        for packet in packets:
            await self.masks.send(packet)
        frames = [await with_timeout(self.results.recv(), 1, "ms") for _ in packets]
        results = self.bank.method.result.unpack(b"".join(bytes(f.tdata) for f in frames))
        return results, [frame.tuser for frame in frames]

    async def load(self, packet: bytes) -> None:
        await self.model.send(packet)
        await self.model.wait()


@cocotb.test
async def built_in_model_gives_the_vectors(dut: Any) -> None:
    ports = Ports(dut)
    await ports.reset()
    ports.masks.set_pause_generator(pauses())
    ports.results.set_pause_generator(pauses())
    results, faults = await ports.classify(list(map(bytes, ports.packed)))
    assert ports.bank.method.result.pack(results).tobytes() == vectors("results.hex")
    assert (results["label"] != UNKNOWN).any() and not any(faults)
    assert vectors("model.hex") == model_packet(ports.bank)


@cocotb.test
async def ports_keep_up_with_the_core(dut: Any) -> None:
    ports = Ports(dut)
    await ports.reset()
    for packet in ports.packed:
        await ports.masks.send(bytes(packet))
    ends = [(await with_timeout(ports.results.recv(), 1, "ms")).sim_time_end for _ in ports.packed]
    cycles = json.loads(Path("core.json").read_text())["cycles_per_shape"]
    assert ends[-1] - ends[0] <= (len(ends) - 1) * cycles * convert(PERIOD_NS, "ns", to="step")


@cocotb.test
async def packet_of_the_wrong_length_is_rejected_alone(dut: Any) -> None:
    ports = Ports(dut)
    await ports.reset()
    good = bytes(ports.packed[0])
    results, faults = await ports.classify([good[:-8], good, good + good[:8], good])
    assert faults == [1, 0, 1, 0]
    assert results["label"][::2].tolist() == [UNKNOWN, UNKNOWN]
    first = vectors("results.hex")[: ports.bank.method.result.size]
    assert ports.bank.method.result.pack(results[1::2]).tobytes() == first * 2


@cocotb.test
async def another_model_is_used_whole_or_not_at_all(dut: Any) -> None:
    ports = Ports(dut)
    await ports.reset()
    packets = list(map(bytes, ports.packed[:3]))
    masks = mask.unpack(ports.packed[:3])
    other = replace(ports.bank, templates=ports.bank.templates[::-7])

    # A shape that has gone in is answered by the old model.
    await ports.masks.send(packets[0])
    await ports.masks.wait()
    await ports.load(model_packet(other))
    assert bytes((await ports.results.recv()).tdata) == bytes(
        ports.bank.method.result.pack(ports.bank.classify(masks))[0]
    )
    for _ in range(2):
        assert ((await ports.classify(packets))[0] == other.classify(masks)).all()
        await ports.reset()

    capacity = json.loads(Path("core.json").read_text())["capacity"]
    excess = replace(other, templates=np.resize(other.templates, capacity + 2))
    few = replace(other, templates=other.templates[:9])
    for bad in model_packet(few)[:-1], model_packet(few)[:1], model_packet(excess):
        await ports.load(bad)
        assert ((await ports.classify(packets))[0]["verdict"] == Verdict.FILTERED).all()
        await ports.load(model_packet(few))
        assert ((await ports.classify(packets))[0] == few.classify(masks)).all()

    await ports.model.send(model_packet(other))
    await ClockCycles(dut.aclk, 300)
    await ports.reset()
    assert ((await ports.classify(packets))[0]["verdict"] == Verdict.FILTERED).all()
