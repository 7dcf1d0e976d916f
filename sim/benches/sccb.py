"""The SCCB master beside an I2C memory that was written elsewhere."""

from typing import Any

import cocotb
from amaranth.lib.wiring import In, Out
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge
from cocotbext.i2c import I2cMemory

from gspped.hdl.camera.sccb import TRANSFER, Sccb
from gspped.hdl.parts.streams import Stage
from gspped.model.camera.ov7670 import OV7670


class Bus(Stage):
    """`sda` is pulled up, and down by the master or by the `device`. No sensor may `stretch`
    the clock, so that leads nowhere."""

    def __init__(self) -> None:
        ports = dict.fromkeys(("ready", "scl", "sda"), Out(1))
        ports |= dict.fromkeys(("valid", "device", "stretch"), In(1))
        super().__init__(job=In(TRANSFER), found=Out(8), **ports)
        self.m.submodules.master = master = Sccb(OV7670.address, millisecond=500)
        self.m.d.comb += [
            master.i.payload.eq(self.job),
            master.i.valid.eq(self.valid),
            master.heard.eq(self.sda),
            self.ready.eq(master.i.ready),
            self.found.eq(master.found),
            self.scl.eq(master.sioc),
            self.sda.eq(master.siod & self.device),
        ]


@cocotb.test
async def registers(dut: Any) -> None:
    dut.valid.value, dut.rst.value, dut.device.value = 0, 0, 1
    Clock(dut.clk, 2, "us", impl="gpi").start()

    async def transfer(**job: int) -> int:
        await FallingEdge(dut.clk)
        dut.job.value, dut.valid.value = TRANSFER.const(job).as_bits(), 1
        await RisingEdge(dut.ready)
        await RisingEdge(dut.clk)
        dut.valid.value = 0
        return int(dut.found.value)

    assert await transfer(register=0, read=1) == 0xFF, "nothing is there yet"
    memory = I2cMemory(
        sda=dut.sda, sda_o=dut.device, scl=dut.scl, scl_o=dut.stretch, addr=OV7670.address
    )
    for register, value in OV7670.setup:
        await transfer(register=register, value=value)
    for register, value in OV7670.setup:
        assert memory.read_mem(register, 1)[0] == value == await transfer(register=register, read=1)
