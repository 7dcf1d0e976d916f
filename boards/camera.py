"""The top level of a camera, on three clocks. All that passes between them is joined here.

`sync` has the front end and the core. `pixel` is the screen's clock, and has all that is slow.
`shift` is five times as fast: it sends the screen's bits, and samples the sensor's pins.
"""

from amaranth import DomainRenamer, Signal
from amaranth.lib import cdc, data
from amaranth.lib.wiring import In, Out

from gspped.hdl.camera import capture
from gspped.hdl.camera.station import PIXEL_MHZ, Station
from gspped.hdl.config import Config
from gspped.hdl.link.endpoint import Contents, Endpoint
from gspped.hdl.parts.crossing import cross, synchronised
from gspped.hdl.parts.streams import Stage, assign, forward
from gspped.hdl.screen.tmds import LINES, Serialiser
from gspped.model.camera.sensor import Sensor
from gspped.model.mask import MASK_BYTES

SHIFT_MHZ = 5 * PIXEL_MHZ
LEDS = data.StructLayout(
    {"alive": 1, "loaded": 1, "accepted": 1, "screen": 1, "error": 1, "condition": 3}
)
_PINS = "rx", "tx", "text", "gate", "buttons", "sensor", "sensor_data", "flash", "flash_data"


class CameraTop(Stage):
    """`alive` blinks on the core's clock and `screen` on the monitor's. The other ports are those
    of `Station`, `Capture` and `Serialiser`."""

    def __init__(self, config: Config, sensor: Sensor, contents: Contents) -> None:
        station = Station(config, sensor, contents.roster)
        pins = {name: station.signature.members[name] for name in _PINS}
        super().__init__(**pins, pixels=In(capture.PINS), dvi=Out(LINES), leds=Out(LEDS))
        m, endpoint, sampler, serialiser = (
            self.m,
            Endpoint(config, contents),
            capture.Capture(),
            Serialiser(),
        )
        m.submodules.endpoint, self.core = endpoint, endpoint.core
        m.submodules.station = DomainRenamer("pixel")(station)
        m.submodules.capture = DomainRenamer("shift")(sampler)
        m.submodules.serialiser = DomainRenamer("shift")(serialiser)
        forward(m, pins, self, station)
        m.d.comb += [sampler.pins.eq(self.pixels), self.dvi.eq(serialiser.o)]

        for name, (producer, origin), (consumer, domain), depth in (
            ("requests", (station.requests, "pixel"), (endpoint.i, "sync"), 16),
            ("replies", (endpoint.o, "sync"), (station.replies, "pixel"), 16),
            ("sightings", (endpoint.sightings, "sync"), (station.sightings, "pixel"), 256),
            ("seen", (endpoint.seen, "sync"), (station.seen, "pixel"), 16),
            ("samples", (endpoint.samples, "sync"), (station.samples, "pixel"), MASK_BYTES),
            # The pointers of a deeper FIFO would be too slow for the fast clock.
            ("pairs", (sampler.o, "shift"), (endpoint.pairs, "sync"), 4),
            ("picture", (sampler.o, "shift"), (station.pairs, "pixel"), 4),
            ("symbols", (station.symbols, "pixel"), (serialiser.i, "shift"), 8),
        ):
            cross(m, name, producer, origin, consumer, domain, depth)
        m.d.comb += endpoint.watching.eq(synchronised(m, station.watching))
        m.submodules.dropped = dropped = cdc.PulseSynchronizer("pixel", "sync")
        m.d.comb += [dropped.i.eq(station.dropped), endpoint.dropped.eq(dropped.o)]

        blinks = {domain: Signal(26, name=f"{domain}_blink") for domain in ("sync", "shift")}
        for domain, blink in blinks.items():
            m.d[domain] += blink.eq(blink + 1)
        m.d.comb += assign(
            self.leds,
            alive=blinks["sync"][-1],
            screen=blinks["shift"][-1],
            loaded=endpoint.loaded,
            accepted=station.gate.accepted,
            error=station.troubled,
            condition=station.condition,
        )
