"""The driver and scoreboard that all benches share, and the tests that each one gets."""

import os
import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from numpy.random import Generator

from .runner import PLAN_VARIABLE, Plan
from .stimuli import Stimuli, Traffic

PATIENCE = 40_000
"""Cycles without any transfer after which the design counts as hung."""
AFTERMATH = 100
"""Cycles after the last output in which no further one may come."""
HALTING = 0, 0.3, 0.7, 0.95, 1, 1
"""Densities for gaps and back-pressure."""
PERIOD_NS = 10


@dataclass
class Pace:
    """Decides cycle by cycle whether a port is willing, in spells of different density."""

    densities: tuple[float, ...] = (1,)
    spell: int = 0
    density: float = 1

    def __call__(self) -> bool:
        if not self.spell:
            self.density = random.choice(self.densities)
            self.spell = random.choice((3, 30, 300, 1500))
        self.spell -= 1
        return self.density == 1 or random.random() < self.density


@dataclass
class Port:
    dut: Any
    name: str
    items: list[int]
    pace: Pace
    done: int = 0
    willing: bool = False
    offered: bool = False
    cycles: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.valid, self.ready, self.payload = (
            self.dut[f"{self.name}__{signal}"] for signal in ("valid", "ready", "payload")
        )

    def feed(self, cycle: int) -> None:
        if self.willing and self.ready.value:
            self.done += 1
            self.cycles.append(cycle)
        elif self.willing:
            return
        self.willing = self.done < len(self.items) and self.pace()
        self.valid.value = self.willing
        # Rubbish between items shows up a design that looks at a payload that is not valid.
        rubbish = random.getrandbits(len(self.payload))
        self.payload.value = self.items[self.done] if self.willing else rubbish

    def check(self, cycle: int) -> None:
        if self.valid.value:
            assert self.done < len(self.items), f"{self.name}: an item too many"
            got, wanted = int(self.payload.value), self.items[self.done]
            assert got == wanted, (
                f"{self.name}[{self.done}]: {got:#x}, but the model has {wanted:#x}"
            )
            self.offered = not self.willing
            if self.willing:
                self.done += 1
                self.cycles.append(cycle)
        else:
            assert not self.offered, f"{self.name}: an item was withdrawn"
        self.ready.value = self.willing = self.pace()


async def exchange(
    dut: Any,
    inputs: dict[str, list[int]],
    outputs: dict[str, list[int]],
    densities: tuple[float, ...] = (1,),
    stop_after: int | None = None,
) -> dict[str, list[int]]:
    """Play the items, or only `stop_after` of the first input. Returns each transfer's cycle."""
    feeds = [Port(dut, name, items, Pace(densities)) for name, items in inputs.items()]
    checks = [Port(dut, name, items, Pace(densities)) for name, items in outputs.items()]
    ports, edge = feeds + checks, RisingEdge(dut.clk)
    total = sum(len(port.items) for port in ports)
    cycle = quiet = done = 0
    while done < total or quiet < AFTERMATH:
        await edge
        for port in feeds:
            port.feed(cycle)
        for port in checks:
            port.check(cycle)
        before, done = done, sum(port.done for port in ports)
        cycle, quiet = cycle + 1, quiet + 1 if done == before else 0
        assert quiet < PATIENCE, f"hung after {[(port.name, port.done) for port in ports]}"
        if stop_after is not None and feeds[0].done == stop_after:
            break
    for port in feeds:
        port.valid.value = 0
    for port in checks:
        port.ready.value = 0
    return defaultdict(list, {port.name: port.cycles for port in ports})


async def reset(dut: Any) -> None:
    dut.rst.value = 1
    await ClockCycles(dut.clk, 1)
    dut.rst.value = 0
    await ClockCycles(dut.clk, 1)


def planned() -> Plan:
    return Plan.loads(os.environ[PLAN_VARIABLE])


async def start(dut: Any) -> Generator:
    """Start the clock and reset. Returns the source of this run's random stimuli."""
    seed = planned().seed
    cocotb.log.info("seed %d", seed)
    Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start()
    await reset(dut)
    return np.random.default_rng(seed)


async def begin(dut: Any) -> tuple[Plan, list[Traffic]]:
    plan = planned()
    return plan, list(plan.module.traffic(Stimuli(plan.config, await start(dut))))


async def prepare(dut: Any, traffic: Traffic) -> None:
    for name, value in traffic.levels.items():
        dut[name].value = value
    await exchange(dut, traffic.setup, {})


@cocotb.test
async def back_to_back(dut: Any) -> None:
    """No gaps and no back-pressure. Also measures the interval that the component states."""
    plan, traffics = await begin(dut)
    for traffic in traffics:
        await prepare(dut, traffic)
        cycles = await exchange(dut, traffic.inputs, traffic.outputs)
        assert {name: int(dut[name].value) for name in traffic.afterwards} == traffic.afterwards
        if traffic.timed:
            each = len(cycles["o"]) // traffic.shapes
            ends = cycles["o"][each - 1 :: each]
            # An input with more items than the stated interval sets the pace itself.
            pace = max(
                plan.interval, *(len(items) // traffic.shapes for items in traffic.inputs.values())
            )
            assert -(-(ends[-1] - ends[-5]) // 4) == pace
            if plan.latency_cycles is not None:
                assert ends[0] - cycles["i"][0] == plan.latency_cycles


@cocotb.test
async def latency_of_one_shape(dut: Any) -> None:
    """From the offer of the last item on `i` to the last on `o`, with other inputs already in."""
    plan, (traffic, *_) = await begin(dut)
    await prepare(dut, traffic)
    inputs, outputs = traffic.first(1)
    others = {name: items for name, items in inputs.items() if name != "i"}
    await exchange(dut, others, {})
    cycles = await exchange(dut, {"i": inputs["i"]}, outputs)
    offered = [0, *cycles["i"]][-2] + 1
    assert cycles["o"][-1] - offered == plan.latency


@cocotb.test
async def gaps_and_back_pressure(dut: Any) -> None:
    _, traffics = await begin(dut)
    for traffic in traffics:
        await prepare(dut, traffic)
        await exchange(dut, traffic.inputs, traffic.outputs, densities=HALTING)


@cocotb.test
async def reset_in_mid_shape(dut: Any) -> None:
    """A one-cycle reset drops all work in progress, and the next shapes are exact."""
    _, (traffic, *_) = await begin(dut)
    await prepare(dut, traffic)

    each = len(traffic.inputs["i"]) // traffic.shapes
    for shapes in 0, 1, 4:
        stop = shapes * each + random.randint(1, max(1, each - 1))
        await exchange(dut, traffic.inputs, traffic.outputs, stop_after=stop)
        await ClockCycles(dut.clk, random.randint(1, 30))
        await reset(dut)
        await exchange(dut, *traffic.first(3))
