# amaranth: UnusedElaboratable=no
"""The helpers that components are built with refuse to guess."""

import gc
from dataclasses import replace

import pytest
from amaranth import Module, Signal, signed
from amaranth.hdl import Elaboratable
from amaranth.lib import stream
from amaranth.sim import Simulator

from gspped.hdl.config import Config
from gspped.hdl.descriptor.features import Features
from gspped.hdl.descriptor.pose import Pose
from gspped.hdl.parts import packed
from gspped.hdl.parts.pipeline import Pipeline
from gspped.hdl.parts.streams import Counter, connect, regroup
from gspped.model.descriptor.method import ROBUST


@pytest.fixture
def m():
    return Module()


def simulated(m, inputs, output):
    """The output in each of a few cycles, with the inputs given for the first alone."""
    seen = []

    async def bench(ctx):
        for signal, value in inputs:
            ctx.set(signal, value)
        for _ in range(6):
            seen.append(ctx.get(output))
            await ctx.tick()
            for signal, _ in inputs:
                ctx.set(signal, 0)

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


def test_keep_delays_a_value_from_its_own_stage(m):
    pipe, a = Pipeline(m, Signal()), Signal(8)
    b = pipe.stage(a)
    low = pipe.mark(b[:4])
    pipe.stage()
    total = pipe.keep_input(a) + pipe.keep(b) + pipe.keep(low)
    assert simulated(m, [(a, 0x21)], total) == [0, 0, 0x43, 0, 0, 0]


def test_keep_refuses_a_value_whose_stage_it_does_not_know(m):
    pipe, a = Pipeline(m, Signal()), Signal(8)
    early = pipe.branch()
    b = pipe.stage(a)
    for unmarked in a, b[:4], b + 1:
        with pytest.raises(ValueError, match="is not known"):
            pipe.keep(unmarked)
    for staged in b, b[:4], a + b:
        with pytest.raises(ValueError, match="is no input"):
            pipe.keep_input(staged)
    with pytest.raises(ValueError, match="not ready"):
        early.keep(b)


@pytest.mark.parametrize("use", ["stage", "keep", "keep_input"])
def test_no_register_is_made_inside_a_condition(m, use):
    pipe, a = Pipeline(m, Signal()), Signal(8)
    pipe.mark(a)
    pipe.stage()
    with m.If(Signal()), pytest.raises(ValueError, match="inside a condition"):
        getattr(pipe, use)(a)
    with m.FSM(), m.State("only"), pytest.raises(ValueError, match="inside a condition"):
        getattr(pipe, use)(a)


def test_sums_of_uneven_groups_come_together(m):
    pipe, terms = Pipeline(m, Signal()), [Signal(signed(4)) for _ in range(5)]
    five, one = pipe.sums(terms, terms[:1])
    inputs = list(zip(terms, [-8, 7, -8, 3, -8], strict=True))
    assert pipe.depth == 3 and simulated(m, inputs, 100 * one + five) == [0, 0, 0, -814, 0, 0]


def test_packed_sums_take_each_carry_once(m):
    pipe, rows, carries = Pipeline(m, Signal()), [Signal(3) for _ in range(3)], Signal(2)
    ((total,),) = packed.sums(pipe, [[row] for row in rows], [[bit] for bit in carries])
    assert simulated(m, [*((row, 7) for row in rows), (carries, 3)], total) == [0, 0, 23, 0, 0, 0]


@pytest.mark.parametrize("width", [7, 9])
def test_streams_of_other_widths_are_refused(m, width):
    producer, consumer = stream.Signature(8).create(), stream.Signature(width).create()
    with pytest.raises(ValueError, match=f"8 bits cannot go to one of {width}"):
        connect(m, producer, stream.Signature(8).create(), consumer)
    with pytest.raises(ValueError, match="cannot be regrouped"):
        regroup(m, producer, width)
    with pytest.raises(ValueError, match="power of two"):
        Counter(m, width, Signal())


@pytest.mark.parametrize(("stage", "step"), [(Pose, "pose"), (Features, "window_features")])
def test_an_unknown_method_gets_no_hardware(monkeypatch, stage, step):
    def novel(*values):
        return values

    # Amaranth would warn that the refused component is never used.
    monkeypatch.setattr(Elaboratable, "_MustUse__silence", True)
    with pytest.raises(ValueError, match="novel has no twin"):
        stage(Config(replace(ROBUST, **{step: novel})))
    gc.collect()
