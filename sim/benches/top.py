"""The board's top level through its pins, with a host whose baud rate is 2% off either way.

The design under test has `model.gspped`, in the working folder, built in.
"""

import json
import logging
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, with_timeout
from cocotbext.uart import UartSink, UartSource

from gspped.boards.top import GATE, LEDS
from gspped.model import protocol
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.mask import fit
from gspped.model.protocol import REPLY, REQUEST, CameraCommand, Command, Status
from gspped.model.synthetic.shapes import STRANGERS, draw
from gspped.model.training import store

from .driver import reset


@cocotb.test
@cocotb.parametrize(rate=[0.98, 1.02])
async def pins(dut: Any, rate: float) -> None:
    model = store.load("model.gspped")
    bank, method = model.bank, model.bank.method
    clock_mhz = json.loads(Path("clock.json").read_text())
    Clock(dut.clk, 2 * round(5e5 / clock_mhz), "ps", impl="gpi").start()
    source = UartSource(dut.rx, baud=round(protocol.BAUD * rate))
    sink = UartSink(dut.tx, baud=round(protocol.BAUD * rate))
    for end in source, sink:
        end.log.setLevel(logging.WARNING)
    reader = protocol.PacketReader()

    async def reply(command: int, sequence: int, status: Status = Status.OK) -> bytes:
        while not (messages := reader.feed(await with_timeout(sink.read(1), 3, "ms"))):
            pass
        assert messages[0][: REQUEST.size] == protocol.request(command, sequence)
        assert messages[0][REQUEST.size] == status
        return messages[0][REPLY.size :]

    async def watch_gate() -> None:
        while True:
            await dut.gate.value_change
            gate = GATE.from_bits(int(dut.gate.value))
            if gate.strobe:
                strobed.append((gate.label, gate.accepted))

    await reset(dut)
    await reply(Command.COMMIT, protocol.BOOT_SEQUENCE)
    leds = LEDS.from_bits(int(dut.leds.value))
    assert (leds.loaded, leds.accepted, leds.rejected, leds.error) == (1, 0, 0, 0)

    strobed: list[tuple[int, int]] = []
    cocotb.start_soon(watch_gate())
    masks = np.array([fit(draw(STRANGERS["triangle"], 24)), np.rot90(model.examples.masks[1])])
    wanted = bank.classify(masks)
    assert wanted["label"].tolist() == [UNKNOWN, model.examples.labels[1]]
    for sequence, mask in enumerate(masks, 1):
        request = protocol.request(Command.CLASSIFY, sequence, protocol.mask_payload(mask))
        await source.write(protocol.packet(request))
    for sequence, result in enumerate(method.result.pack(wanted), 1):
        answer = await reply(Command.CLASSIFY, sequence)
        assert answer == bank.checksum.to_bytes(4, "little") + bytes(result)
    await source.write(protocol.packet(protocol.request(CameraCommand.STATE, 3)))
    await reply(CameraCommand.STATE, 3, Status.UNKNOWN_COMMAND)
    assert strobed == [(label, label != UNKNOWN) for label in wanted["label"]]
    leds = LEDS.from_bits(int(dut.leds.value))
    assert (leds.accepted, leds.rejected, leds.error, leds.label) == (
        1,
        0,
        0,
        wanted["label"][1] % 8,
    )

    if rate > 1:
        await source.write(b"\x05damaged\0")
        await source.wait()
        await ClockCycles(dut.clk, 20)
    else:
        await source.write(protocol.packet(protocol.request(Command.FETCH, 4)))
        await reply(Command.FETCH, 4, Status.BAD_LENGTH)
    assert LEDS.from_bits(int(dut.leds.value)).error
    assert reader.dropped == 0
