"""The camera's parts by themselves, some of them beside checkers that were written elsewhere."""

import subprocess
from importlib import resources

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator
from cocotbext.dvi.tmds import TMDS

from gspped.hdl.camera import flash
from gspped.hdl.camera.capture import Capture
from gspped.hdl.camera.crossings import Crossings
from gspped.hdl.parts import verilog
from gspped.hdl.parts.routine import Routine
from gspped.hdl.parts.streams import Stage
from gspped.hdl.screen import font, tmds
from gspped.model.camera import crossings, slots
from gspped.sim import four_state
from gspped.sim.benches import runner, sccb
from gspped.sim.conda import installed
from gspped.sim.rig import monitor


def simulate(design, bench):
    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


def test_a_routine_loops_branches_and_calls():
    m, number, total, done = Module(), Signal(4), Signal(8), Signal()
    r = Routine(m)

    def add_unless_six():
        r.leave(number == 6)
        r.do(total.eq(total + number))

    def main():
        with r.count(number, 9, start=2), r.when(~number[0]):
            r.call(add_unless_six)
        r.call(add_unless_six)
        r.until(0, comb=[done.eq(1)])

    r.run(main)

    async def bench(ctx):
        await ctx.tick().until(done)
        assert ctx.get(total) == 2 + 4 + 8 + 9

    simulate(m, bench)
    with pytest.raises(ValueError, match="cannot reach"), r.count(number, 16):
        pass


def test_tmds_is_balanced_and_decodes_elsewhere(random):
    m, byte, control, active = Module(), Signal(8), Signal(2), Signal()
    symbol, symbols = tmds.encoded(m, byte, control, active), []
    sent = [*range(256), *[0] * 40, *[0xEF] * 40, *random.integers(256, size=2000).tolist()]

    async def bench(ctx):
        for inputs in [(0, k, 0) for k in range(4)] + [(k, 0, 1) for k in sent] + [(0, 0, 0)]:
            for signal, value in zip((byte, control, active), inputs, strict=True):
                ctx.set(signal, value)
            await ctx.tick()
            symbols.append(ctx.get(symbol))

    simulate(m, bench)
    found = [TMDS().decode(each) for each in symbols[1:]]
    assert found[:4] == [(0, 0, k >> 1, k & 1) for k in range(4)]
    assert found[4:] == [(each, 1, 0, 0) for each in sent]
    assert monitor.decoded(np.array(symbols[5:])).tolist() == sent
    assert abs(np.cumsum([2 * each.bit_count() - 10 for each in symbols[5:]])).max() <= 8


def test_sccb_beside_an_i2c_memory(tmp_path):
    runner.simulate(runner.write_verilog(sccb.Bus(), tmp_path), "sccb", tmp_path)


class Rewriter(Stage):
    """Writes over the end of a sector twice, and says the chip's size and what it reads back."""

    def __init__(self):
        ports = {"select": Out(1), "clock": Out(1), "data": Out(1), "heard": In(1)}
        super().__init__(**ports, byte=Out(8), saying=Out(1), done=Out(1))
        r, index, start = Routine(self.m), Signal(10), slots.SECTOR - 300
        chip = flash.Flash(r, self, self.heard, millisecond=100)

        def say():
            r.do(comb=[self.byte.eq(chip.byte), self.saying.eq(1)])

        def main():
            chip.identify()
            say()
            for factor in 5, 3:
                r.do(chip.address.eq(start))
                chip.erase()
                with r.count(index, 600):
                    chip.write(index * factor)
                chip.flush()
            chip.seek(start)
            with r.count(index, 600):
                chip.read()
                say()
            r.until(0, comb=[self.done.eq(1)])

        r.run(main)


def test_the_flash_commands_work_on_a_chip_that_was_modelled_elsewhere(tmp_path):
    (tmp_path / "bench.v").write_text(
        """`timescale 1ns/1ps
        module bench;
            reg clk = 0;
            wire [3:0] io;
            wire [7:0] found;
            top top(.clk(clk), .rst(1'b0), .select(select), .clock(clock), .data(data),
                .heard(io[1] !== 1'b0), .\\byte (found), .saying(saying), .done(done));
            assign io[0] = io[1] === 1'bz ? data : 1'bz;
            qspi_flash #(.PROGRAM_NS(20000), .ERASE_NS(90000)) chip(clock, !select, io);
            always #20 clk = !clk;
            always @(posedge clk) if (saying) $display("%d", found); else if (done) $finish(0);
        endmodule
        """
        + verilog.convert(Rewriter())
    )
    chip = resources.files("cocotbext.qspi") / "verilog" / "qspi_flash.v"
    programs = installed("iverilog", four_state.VERSION) / "bin"
    subprocess.run(
        [programs / "iverilog", "-s", "bench", "bench.v", chip], cwd=tmp_path, check=True
    )
    said = subprocess.check_output([programs / "vvp", "-n", "a.out"], cwd=tmp_path, timeout=60)
    assert list(map(int, said.split())) == [24, *(3 * k % 256 for k in range(600))]


@pytest.mark.parametrize("period", [4, 5, 11])
def test_only_a_line_of_whole_pairs_is_ended(period):
    capture, pairs = Capture(), []
    lines = [range(1, 9), range(11, 20), range(21, 25)]

    async def bench(ctx):
        async def clock(**pins):
            for phase in range(period):
                ctx.set(capture.pins, pins | {"pclk": phase >= period // 2})
                await ctx.tick()
                if ctx.get(capture.o.valid):
                    pair = ctx.get(capture.o.payload)
                    pairs.append((pair.y0, pair.cb, pair.y1, pair.cr, pair.first, pair.last))

        await clock(vsync=1)
        for line in lines:
            for byte in line:
                await clock(href=1, data=byte)
            for _ in range(3):
                await clock(data=99)

    simulate(capture, bench)
    assert pairs == [
        (1, 2, 3, 4, 1, 0),
        (5, 6, 7, 8, 0, 1),
        (11, 12, 13, 14, 0, 0),
        (15, 16, 17, 18, 0, 0),
        (21, 22, 23, 24, 0, 1),
    ]


def test_crossings_agree_with_the_model(random):
    m, x, y, size = Module(), Signal(10), Signal(9), Signal(10)
    r, ending, done = Routine(m), Signal(), Signal()
    ours, theirs, signalled = Crossings(r), crossings.Crossings(), []

    def main():
        r.pause(1)
        with r.when(ending):
            ours.end_frame()
        with r.when(~ending):
            ours.follow(x, y, size)
        r.do(comb=[done.eq(1)])

    r.run(main)

    async def bench(ctx):
        places, speeds = random.integers(200, 440, (12, 2)), random.integers(-30, 31, (12, 2))
        for _ in range(40):
            places = (places + speeds + random.integers(-6, 7, places.shape)) % 480
            for left, top in places[random.random(len(places)) < 0.8].tolist():
                box = {
                    "left": left,
                    "top": top,
                    "x": 0,
                    "y": 0,
                    "width": 20 + top % 40,
                    "height": 9,
                }
                for signal, value in (x, left), (y, top), (size, box["width"]), (ending, 0):
                    ctx.set(signal, value)
                await ctx.tick().until(done)
                signalled.append(ctx.get(ours.crossed))
                assert signalled[-1] == theirs.crosses(box)
            ctx.set(ending, 1)
            await ctx.tick().until(done)
            theirs.end_frame()

    simulate(m, bench)
    assert sum(signalled) > 5


def test_every_letter_differs_from_the_others():
    letters = font.glyphs()[ord(" ") : ord("~") + 1]
    assert len({each.tobytes() for each in letters}) == len(letters) == 95
