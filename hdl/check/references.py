"""The memories of the check: its directory and its references, and a way in and out."""

from collections.abc import Sequence

from amaranth import Array as Choice
from amaranth import Cat, Mux, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Member, Out

from gspped.model.check.records import ADDRESS, ENTRY, LABELS, SPOKES, WORD
from gspped.model.descriptor.method import LABEL

from ..config import Config
from ..parts.memories import SLICES, block, deep, deep_size
from ..parts.pipeline import Job, Pipeline, delayed
from ..parts.streams import Stage, shape, sink, source

PLACED_WORD = data.StructLayout({"address": shape(ADDRESS), "word": shape(WORD)})


def word_ports() -> dict[str, Member]:
    """`poke` writes a word, and is always ready. `peek` is an address, answered on `peeked`."""
    return {"poke": sink(PLACED_WORD), "peek": sink(ADDRESS), "peeked": source(WORD)}


def word_contents(config: Config, words: Sequence[int]) -> tuple[list[int], list[list[int]]]:
    """The whole of the directory, and of each memory of references. The word at address k, from 0
    on, is in memory k % `config.check.spokes`."""
    count = config.check.spokes
    size = LABELS + deep_size(config.references * SPOKES // count) * count
    padded = [*words, *[0] * (size - len(words))]
    directory = [word & (1 << ENTRY.bits) - 1 for word in padded[:LABELS]]
    return directory, [padded[LABELS + index :: count] for index in range(count)]


def reference_blocks(config: Config) -> int:
    """Apart from the directory."""
    return sum(map(len, word_contents(config, ())[1])) // min(SLICES.values())


class References(Stage):
    """`entry` is the directory's for `label`, `entry_latency` cycles later. `words` are those of
    `row`, `latency` cycles later. Neither holds while one of the `word_ports` is in use.
    """

    def __init__(self, config: Config, words: Sequence[int] = ()) -> None:
        count = config.check.spokes
        directory, memories = word_contents(config, words)
        super().__init__(
            label=In(shape(LABEL)),
            entry=Out(shape(ENTRY)),
            row=In(range(len(memories[0]))),
            words=Out(data.ArrayLayout(shape(WORD), count)),
            **word_ports(),
        )
        m, low = self.m, count.bit_length() - 1
        job = Job(m, self.peek)
        asked, peeking = job.input, delayed(m, ~self.peek.ready)
        address, word = self.poke.payload.address, self.poke.payload.word.as_value()
        m.d.comb += self.poke.ready.eq(1)

        def writing(chosen: Value) -> Value:
            return Pipeline(m, self.poke.valid & chosen).valid_after(1)

        at, word = delayed(m, address, word)
        write, read = block(m, ENTRY.bits, LABELS, directory)
        m.d.comb += [write.addr.eq(at), write.data.eq(word), write.en.eq(writing(address[-1]))]
        lookup = Pipeline(m, peeking)
        m.d.comb += read.addr.eq(lookup.stage(Mux(peeking, asked[: LABEL.bits], self.label)))
        lookup.stage()
        m.d.comb += self.entry.eq(lookup.stage(read.data))
        self.entry_latency = lookup.depth

        start, bits = Pipeline(m, peeking), len(self.row)
        row = start.stage(Mux(peeking, asked[low : low + bits], self.row))
        for index, contents in enumerate(memories):
            pipe, enable = start.branch(), writing(~address[-1] & (address[:low] == index))
            found = deep(
                pipe, row, write=enable, at=at[low : low + bits], word=word, contents=contents
            )
            m.d.comb += self.words[index].eq(found)
        self.latency = pipe.depth

        job.reach(job.depth + 1 + self.latency)
        spoke = job.stage(Choice(each.as_value() for each in self.words)[asked[:low]])
        found = Mux(asked[-1], Cat(self.entry), spoke)
        job.finish(self.peeked, {"word": self.peeked.payload}, word=found)
