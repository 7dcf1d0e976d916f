"""Saves the model in the flash, and loads it again. The model's `slots` gives the layout."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Mux, Signal, Value

from gspped.model.camera import slots
from gspped.model.camera.roster import CARD, CLASSES, ENTRY
from gspped.model.camera.slots import HEADER, PAGE, SIZE_CODES, SLOT
from gspped.model.camera.states import Storage
from gspped.model.check.records import LABELS, SPOKES, WORD
from gspped.model.descriptor.method import INDEX, ROBUST
from gspped.model.formats import Record
from gspped.model.protocol import CRC_BYTES

from ..config import Config
from ..link.bytes import crc32
from ..parts.pipeline import lookup
from ..parts.routine import Routine
from ..parts.streams import assign, shape
from . import roster
from .client import Client
from .flash import Flash


class Keeper:
    """`restore` and `save` are subroutines. They leave their outcome in the desk's `storage`."""

    def __init__(self, config: Config, r: Routine, client: Client, flash: Flash, desk: Any) -> None:
        self._config, self._r, self._desk = config, r, desk
        self._client, self._flash = client, flash
        self._bytes = Signal(8 * HEADER.size)
        self._header = shape(HEADER)(self._bytes[: HEADER.bits])
        self._first, self._slot, self._sound = Signal(24), Signal(), Signal()
        self._start = self._first + self._slot * SLOT
        # Of the newest sound slot. A generation of 0 stands for none.
        self._newest, self._generation = Signal(init=1), Signal.like(self._header.generation)
        self._built_in, self._obstacle = Signal.like(client.checksum), Signal(8)
        self._restart = Signal()
        self._crc = crc32(r.m, self._restart)
        self._index, self._number = Signal(range(SLOT)), Signal(shape(INDEX))
        self._byte, self._live = Signal(8), Signal()

    def restore(self) -> None:
        r, client, flash = self._r, self._client, self._flash
        desk, header = self._desk, self._header
        client.identify()
        r.do(self._built_in.eq(client.checksum))
        r.call(self._find_room)
        r.leave(self._obstacle == Storage.NO_FLASH, desk.storage.eq(self._obstacle))
        for slot in range(2):
            r.call(self._verify, self._slot.eq(slot))
            with r.when(self._sound & (header.generation > self._generation)):
                r.do(self._newest.eq(slot), self._generation.eq(header.generation))
        unused = desk.storage.eq(Mux(self._obstacle, self._obstacle, Storage.BUILT_IN))
        r.leave(self._generation == 0, unused)
        r.call(self._read_header, self._slot.eq(self._newest))
        # A bitstream with another model was built to replace this one, unless that loses classes.
        r.leave((header.built_in != self._built_in) & (header.taught == 0), unused)
        large = (header.count > self._config.capacity) | (
            header.references > self._config.references
        )
        r.do(desk.taught.eq(header.taught))
        r.leave(large, desk.storage.eq(Storage.TOO_LARGE))

        settings = {name: header[name] for name in ROBUST.settings.fields}
        r.do(client.count.eq(header.count), client.checksum.eq(header.checksum))
        r.do(*assign(client.settings, **settings))
        flash.seek(self._start + PAGE)
        self._each_byte_of_roster(self._load_byte)
        with r.count(self._number, self._words):
            self._load(WORD)
            client.poke(self._number, client.newest(WORD))
        with r.count(self._number, client.count):
            self._load(ROBUST.template)
            client.store(self._number, client.newest(ROBUST.template))
        flash.release()
        client.commit()
        r.do(desk.storage.eq(Mux(client.ok, Storage.KEPT, Storage.FAILED)))

    def save(self) -> None:
        r, client, flash = self._r, self._client, self._flash
        desk, header = self._desk, self._header
        r.leave(self._obstacle, desk.storage.eq(self._obstacle))
        client.identify()
        r.leave(~client.loaded | ~desk.named, desk.storage.eq(Storage.UNSAVED))
        r.do(desk.storage.eq(Storage.SAVING), self._slot.eq(~self._newest))
        r.do(flash.address.eq(self._start), comb=[self._restart.eq(1)])
        flash.erase()
        r.do(flash.address.eq(self._start + PAGE))
        self._each_byte_of_roster(self._save_byte)
        with r.count(self._number, self._words):
            client.peek(self._number)
            self._save(WORD)
        with r.count(self._number, client.count):
            client.fetch(self._number)
            self._save(ROBUST.template)
        flash.flush()

        r.do(
            *assign(
                header,
                format=slots.format_code(),
                generation=self._generation + 1,
                built_in=self._built_in,
                length=flash.address - self._start - PAGE,
                taught=desk.taught,
                count=client.count,
                checksum=client.checksum,
                **{name: client.settings[name] for name in ROBUST.settings.fields},
            ),
            self._bytes[HEADER.bits :].eq(0),
            flash.address.eq(self._start),
        )
        with r.count(self._index, HEADER.size):
            r.call(self._put, self._byte.eq(self._bytes.word_select(self._index[:5], 8)))
        with r.count(self._index, CRC_BYTES):
            flash.write(self._crc.crc.word_select(self._index[:2], 8))
        flash.flush()

        # A protected block ignores all this, and may still hold a sound model of old.
        r.call(self._verify)
        failed = ~self._sound | (header.generation != self._generation + 1)
        r.leave(failed, desk.storage.eq(Storage.FAILED))
        r.do(self._newest.eq(self._slot), self._generation.eq(header.generation))
        r.do(desk.storage.eq(Storage.KEPT))

    @property
    def _words(self) -> Value:
        return LABELS + self._client.settings.references * SPOKES

    def _find_room(self) -> None:
        r, flash = self._r, self._flash
        flash.identify()
        r.leave(~flash.byte.matches(*SIZE_CODES), self._obstacle.eq(Storage.NO_FLASH))
        firsts = (slots.first_slot(1 << code) for code in SIZE_CODES)
        r.do(self._first.eq(lookup(firsts, (flash.byte - SIZE_CODES[0])[:2])))
        # Only on the smallest chip can a bitstream reach so far.
        r.leave(flash.byte != SIZE_CODES[0])
        flash.seek(self._first - PAGE)
        with r.count(self._index, PAGE):
            flash.read()
            with r.when(~flash.byte.all()):
                r.do(self._obstacle.eq(Storage.OCCUPIED))
        flash.release()

    def _read_header(self) -> None:
        r, flash = self._r, self._flash
        flash.seek(self._start)
        with r.count(self._index, HEADER.size):
            flash.read()
            r.do(self._bytes.eq(Cat(self._bytes[8:], flash.byte)))
        flash.release()

    def _verify(self) -> None:
        r, flash, header = self._r, self._flash, self._header
        r.call(self._read_header, self._sound.eq(0))
        r.leave((header.format != slots.format_code()) | (header.length > SLOT - PAGE))
        r.do(comb=[self._restart.eq(1)])
        for start, length in (PAGE, header.length), (0, HEADER.size + CRC_BYTES):
            flash.seek(self._start + start)
            with r.count(self._index, length):
                flash.read()
                r.do(comb=self._summed(flash.byte))
        flash.release()
        r.do(self._sound.eq(self._crc.match_detected))

    def _each_byte_of_roster(self, move: Callable[[Value], None]) -> None:
        """`move` leaves the byte in `_byte`."""
        r, index = self._r, self._index
        with r.count(self._number, CLASSES), r.block() as end, r.count(index, ENTRY.itemsize):
            r.jump(end, (index == CARD) & ~self._live)
            move(roster.place(self._number, "live") + index)
            r.do(self._live.eq(Mux(index == 0, self._byte.any(), self._live)))

    def _load_byte(self, place: Value) -> None:
        self._flash.read()
        self._r.do(self._byte.eq(self._flash.byte))
        roster.write(self._r, self._desk.roster, place, self._byte)

    def _save_byte(self, place: Value) -> None:
        roster.read(self._r, self._desk.roster, place, self._byte)
        self._r.call(self._put)

    def _load(self, record: Record) -> None:
        with self._r.count(self._index, record.size):
            self._flash.read()
            self._r.do(comb=self._client.shifted(self._flash.byte))

    def _save(self, record: Record) -> None:
        with self._r.count(self._index, record.size):
            self._r.do(self._byte.eq(self._client.message), comb=self._client.shifted())
            self._r.call(self._put)

    def _put(self) -> None:
        self._r.do(comb=self._summed(self._byte))
        self._flash.write(self._byte)

    def _summed(self, byte: Value) -> list[Any]:
        return [self._crc.data.eq(byte), self._crc.valid.eq(1)]
