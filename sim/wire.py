"""Two models of the wire to a simulated board: one that takes time, and one that does damage."""

import math
import random
from collections import deque
from itertools import islice

from gspped.model.protocol import BAUD

from .board import SimulatedBoard

BYTE_SECONDS = 10 / BAUD
USB_INTERVAL = 1e-3
"""The FT231X is a full-speed device: at worst, a transfer waits this long for its turn."""
CHIP_BYTES = 62
"""The FT231X sends its bytes on once it has this many, or when its latency timer runs out."""
DRIVER_BYTES = 8 * CHIP_BYTES
"""Linux's ftdi_sio asks for 512 bytes, with the chip's status bytes, and hands over nothing until
it has them or the timer has run out. FTDI's AN232B-04 describes this."""
USUAL_TIMER, LOW_LATENCY_TIMER = 16e-3, 1e-3
"""Seconds since the chip last sent anything."""


class TimedWire:
    """A transport with a clock: `now` is the host's time, and `busy` the time for which the line
    to the board has carried bytes. The host itself is taken to need no time."""

    name = "the timed wire"

    def __init__(
        self, board: SimulatedBoard, clock_hz: float, timer: float = LOW_LATENCY_TIMER
    ) -> None:
        self.board, self.clock_hz, self.timer = board, clock_hz, timer
        self.now = self.busy = 0.0
        self._down = self._working = self._up = 0.0
        self._held: deque[tuple[float, int]] = deque()

    def write(self, data: bytes) -> None:
        self._down = max(self._down, self.now + USB_INTERVAL)
        for packet in data.split(b"\0")[:-1]:
            self._down += (len(packet) + 1) * BYTE_SECONDS
            self.busy += (len(packet) + 1) * BYTE_SECONDS
            start = self.board.cycles
            self.board.write(packet + b"\0")
            reply = b"".join(iter(self.board.read, b""))
            self._working = (
                max(self._working, self._down) + (self.board.cycles - start) / self.clock_hz
            )
            for byte in reply:
                self._up = max(self._up, self._working) + BYTE_SECONDS
                self._held.append((self._up, byte))

    def read(self) -> bytes:
        if not self._held:
            return b""
        sent, count = max(self.now, self._held[0][0]), 0
        while count < DRIVER_BYTES:
            ahead = islice(self._held, count, count + CHIP_BYTES)
            arrivals = [arrival for arrival, _ in ahead if arrival <= sent + self.timer]
            count += len(arrivals)
            if len(arrivals) < CHIP_BYTES:
                sent += self.timer
                break
            sent = max(sent, arrivals[-1])
        self.now = math.ceil(sent / USB_INTERVAL) * USB_INTERVAL
        return bytes(self._held.popleft()[1] for _ in range(count))

    def close(self) -> None:
        self.board.close()


class FaultyWire:
    """Flips, drops and inserts bytes and cuts packets short, both ways, and resets the board."""

    name = "the faulty wire"

    def __init__(
        self, board: SimulatedBoard, seed: int, per_byte: float, resets_per_read: float
    ) -> None:
        self.board, self.per_byte, self.resets_per_read = board, per_byte, resets_per_read
        self.random = random.Random(seed)
        self.faults = self.resets = 0

    def write(self, data: bytes) -> None:
        self.board.write(self._damage(data))

    def read(self) -> bytes:
        if self.random.random() < self.resets_per_read:
            self.resets += 1
            self.random.choice([self.board.reset, self.board.power_cycle])()
        return self._damage(self.board.read())

    def close(self) -> None:
        self.board.close()

    def _damage(self, data: bytes) -> bytes:
        damaged, draw = bytearray(data), self.random
        place = 0
        while (place := place + int(draw.expovariate(self.per_byte))) < len(damaged):
            self.faults += 1
            match draw.randrange(4):
                case 0:
                    damaged[place] ^= 1 << draw.randrange(8)
                case 1:
                    del damaged[place]
                case 2:
                    damaged.insert(place, draw.choice([0, draw.randrange(256)]))
                case _:
                    del damaged[place : max(place, damaged.find(0, place))]
        return bytes(damaged)
