"""Teaching a class and forgetting it: the twins of the model's `teach` and `forget`."""

from typing import Any

from amaranth import Cat, Const, Signal, Value
from amaranth.lib import data

from gspped.model.camera.roster import CLASSES, offset
from gspped.model.camera.states import Notice
from gspped.model.camera.teaching import RADIUS, TEMPLATES, VIEWS
from gspped.model.check.records import ENTRY, LABELS, SPOKES, WORD
from gspped.model.descriptor.method import HALF_TURN, INDEX, LABEL, ROBUST, UNKNOWN
from gspped.model.descriptor.projections import BINS, ELEMENTS
from gspped.model.mask import MASK_BYTES
from gspped.model.protocol import Coding, ProbeCommand

from ..config import Config
from ..parts.pipeline import resized
from ..parts.routine import Routine
from ..parts.streams import assign, shape
from . import roster
from .client import Client
from .lesson import Lesson

OFFER = data.StructLayout({"due": 1, "present": 1, "crowded": 1, "label": shape(LABEL)})
"""`due` pulses after each frame. If just one part is `present`, its mask is there to be read."""


class Teacher:
    """`teach` and `forget` are subroutines. They need the client to know the model, and leave
    their outcome in `notice`. `other` is the class that a part is ALIKE."""

    def __init__(self, config: Config, r: Routine, client: Client, desk: Any) -> None:
        self._config, self._r, self._client, self._desk = config, r, client, desk
        self.lesson = Lesson(r)
        self._index, self._byte = Signal(range(MASK_BYTES + 1)), Signal(8)
        self._slot, self._descriptor = Signal(8), Signal(shape(ROBUST.descriptor))
        self._label = Signal(range(CLASSES + 1))

    def teach(self) -> None:
        r, client, desk, lesson = self._r, self._client, self._desk, self.lesson
        notice, offer, slot = desk.notice, desk.offer, self._slot
        self._read(desk.chosen, "live")
        r.leave(self._byte, notice.eq(Notice.TAKEN))
        self._read(desk.chosen, "slot")
        r.do(slot.eq(self._byte - 1))
        with r.when(self._byte == 0):
            r.do(slot.eq(client.settings.references))
        full = (client.count + TEMPLATES > self._config.capacity) | (
            slot >= self._config.references
        )
        r.leave(full, notice.eq(Notice.FULL))

        r.do(lesson.views.eq(0), lesson.header.label.eq(desk.chosen), notice.eq(Notice.NO_PART))
        with r.loop(lesson.views != VIEWS) as again:
            r.until(offer.due | ~desk.teaching)
            r.leave(~desk.teaching, notice.eq(Notice.ABANDONED))
            r.jump(again, offer.crowded, notice.eq(Notice.CROWDED))
            r.jump(again, ~offer.present, notice.eq(Notice.NO_PART))
            r.leave(offer.label != UNKNOWN, notice.eq(Notice.ALIKE), desk.other.eq(offer.label))
            with r.count(desk.offered_index, MASK_BYTES):
                lesson.put(desk.offered_index, desk.offered_byte)
                with r.when(lesson.views == 0):
                    place = roster.place(desk.chosen, "picture") + desk.offered_index
                    roster.write(r, desk.roster, place, desk.offered_byte)
            r.call(self._measure)
            with r.when(lesson.views == 0):
                r.call(lesson.begin)
            with r.when(lesson.views != 0):
                r.call(lesson.fit)
                r.jump(again, ~lesson.passes, notice.eq(Notice.OTHER_PART))
                r.jump(again, ~lesson.is_new, notice.eq(Notice.TURN))
                lesson.vote()
            self._add_templates()
            r.call(lesson.add, notice.eq(Notice.TURN))

        with r.count(self._label, CLASSES):
            self._read(self._label, "live")
            with r.when(self._byte):
                with r.count(self._index, MASK_BYTES):
                    self._read(self._label, "picture", self._index)
                    lesson.put(self._index, self._byte)
                r.call(self._measure)
                r.call(lesson.fit)
                r.leave(lesson.passes, notice.eq(Notice.ALIKE), desk.other.eq(self._label))
        self._commit()

    def forget(self) -> None:
        r, client, chosen = self._r, self._client, self._desk.chosen
        head, shared, taught = Signal(8), Signal(), Signal()
        self._read(chosen, "head")
        r.do(head.eq(self._byte), shared.eq(0), taught.eq(0))
        with r.count(self._label, CLASSES):
            self._read(self._label, "live")
            with r.when(self._byte.any() & (self._label != chosen)):
                self._read(self._label, "head")
                r.do(shared.eq(shared | (self._byte == head)))
                r.do(taught.eq(taught | (self._byte >= CLASSES)))
        with r.when(shared):
            self._disown_references()
        index, template = Signal(shape(INDEX)), client.reply(ROBUST.template)
        r.do(index.eq(0))
        with r.loop(~shared & (index != client.count)) as again:
            client.fetch(index)
            r.jump(again, template.label != head, index.eq(index + 1))
            r.do(client.count.eq(client.count - 1))
            client.fetch(client.count)
            client.store(index, template)
        client.commit(ProbeCommand.SEAL)
        self._write("live", 0)
        r.do(
            self._desk.notice.eq(Notice.FORGOTTEN), self._desk.taught.eq(self._desk.taught & taught)
        )

    def _disown_references(self) -> None:
        """A reference's label is the header bits of its first words."""
        r, client, slot, bit = self._r, self._client, self._slot, self._index
        label, word = Signal(shape(LABEL)), client.reply(WORD)
        with r.count(slot, client.settings.references):
            with r.count(bit, LABEL.bits):
                client.peek(self._word(bit))
                r.do(label.eq(Cat(label[1:], word.header)))
            with r.when(label == self._desk.chosen), r.count(bit, LABEL.bits):
                client.peek(self._word(bit))
                client.poke(self._word(bit), Cat(word.inside, word.firm, Const(1, 1)))

    def _measure(self) -> None:
        r, client, lesson = self._r, self._client, self.lesson
        client.begin(ProbeCommand.MEASURE)
        client.send(Coding.BITS)
        with r.count(self._index, MASK_BYTES):
            r.do(comb=[lesson.mask_bytes.addr.eq(self._index)])
            r.do(self._byte.eq(lesson.mask_bytes.data))
            client.send(self._byte, self._index == MASK_BYTES - 1)
        client.hear()
        r.do(Cat(self._descriptor, lesson.stance).eq(client.message))

    def _add_templates(self) -> None:
        """They go behind those in use, where they do nothing until the lesson is committed."""
        client, found, lesson = self._client, self._descriptor, self.lesson
        for turned in range(2):
            template = Signal(shape(ROBUST.template))
            self._r.m.d.comb += assign(
                template,
                elements=[found.elements[k ^ turned * (BINS - 1)] for k in range(ELEMENTS)],
                features=found.features,
                angle=found.angle + lesson.turn + turned * HALF_TURN,
                radius=RADIUS,
                label=CLASSES + self._desk.chosen,
            )
            client.store(client.count + 2 * lesson.views + turned, template)

    def _commit(self) -> None:
        r, client, lesson, slot = self._r, self._client, self.lesson, self._slot
        tag, header = CLASSES + self._desk.chosen, lesson.header.as_value()
        with r.count(lesson.spoke, SPOKES):
            bit = header.bit_select(lesson.spoke, 1)
            client.poke(self._word(lesson.spoke), Cat(lesson.planes.data, bit))
        client.poke(tag, Cat(resized(slot, ENTRY.fields["first"].bits), lesson.scale))
        references = client.settings.references
        r.do(
            client.count.eq(client.count + TEMPLATES),
            references.eq(references + (slot == references)),
        )
        with r.count(self._index, offset("picture")):
            self._write("live", 0, self._index)
        fields = {"symmetry": lesson.symmetry, "head": tag, "slot": slot + 1, "live": 1}
        for field, byte in fields.items():
            self._write(field, byte)
        client.commit(ProbeCommand.SEAL)
        r.do(self._desk.notice.eq(Notice.ENOUGH))

    def _word(self, spoke: Value) -> Value:
        return LABELS + self._slot * SPOKES + spoke

    def _read(self, label: Value, field: str, index: Any = 0) -> None:
        roster.read(self._r, self._desk.roster, roster.place(label, field) + index, self._byte)

    def _write(self, field: str, byte: Any, index: Any = 0) -> None:
        place = roster.place(self._desk.chosen, field) + index
        roster.write(self._r, self._desk.roster, place, byte)
