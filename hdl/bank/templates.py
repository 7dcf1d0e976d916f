"""The template memories: a wide word a cycle from each, and narrow ways in and out."""

from collections.abc import Sequence

from amaranth import Array as Choice
from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data, memory
from amaranth.lib.wiring import In, Member, Out

from gspped.model.descriptor.method import INDEX, Method

from ..config import Config
from ..parts.pipeline import Pipeline, delayed
from ..parts.streams import Stage, fire, shape, sink, source

BLOCK_DEPTH, BLOCK_WIDTH = 512, 36
"""The shallowest and widest form of a block memory."""
NEAR_CAPACITY = 1024
"""The blocks of a deeper memory lie so far from their lanes that the way takes a cycle."""


def access_ports(method: Method) -> dict[str, Member]:
    """`store` writes a template. `fetch` is an index, which is answered on `fetched`."""
    entry = data.StructLayout({"index": shape(INDEX), "template": shape(method.template)})
    return {"store": sink(entry), "fetch": sink(INDEX), "fetched": source(method.template)}


def memory_contents(config: Config, words: Sequence[int]) -> list[list[int]]:
    """The whole of each memory. Template k is in memory k % `config.memories`."""
    depth = -(-config.capacity // config.memories // BLOCK_DEPTH) * BLOCK_DEPTH
    padded = [*words, *[0] * (depth * config.memories - len(words))]
    return [padded[index :: config.memories] for index in range(config.memories)]


def template_blocks(config: Config) -> int:
    rows = sum(map(len, memory_contents(config, ()))) // BLOCK_DEPTH
    return rows * -(-config.method.template.bits // BLOCK_WIDTH)


class Templates(Stage):
    """While `searching`, `words` has each memory's template of `row`, `latency` cycles later.
    The `access_ports` work only in between, and take some tens of cycles.

    Whole words to and from every lane would be thousands of long wires, and more than the router
    can lay. So all blocks share one narrow bus for writing, and each is read out over one wire.
    """

    def __init__(self, config: Config, words: Sequence[int] = ()) -> None:
        method = config.method
        super().__init__(
            searching=In(1),
            row=In(range(max(2, config.capacity // config.memories))),
            words=Out(data.ArrayLayout(shape(method.template), config.memories)),
            **access_ports(method),
        )
        m = self.m
        low_bits = config.memories.bit_length() - 1
        blocks = -(-method.template.bits // BLOCK_WIDTH)

        entry, block = self.store.payload, Signal(blocks)  # one-hot
        m.d.sync += block.eq(Cat(self.store.valid & ~block.any(), block))
        m.d.comb += self.store.ready.eq(block[-1])
        bus = 0
        for index, chosen in enumerate(block):
            bus |= Mux(chosen, entry.template.as_value().word_select(index, BLOCK_WIDTH), 0)
        writing = Pipeline(m, self.store.valid)
        enables = [Mux(entry.index[:low_bits] == k, block, 0) for k in range(config.memories)]
        bus, place, enables = writing.stage(writing.stage(bus, entry.index[low_bits:], enables))

        pipe = Pipeline(m, self.searching)
        address = pipe.stage(Mux(self.searching, self.row, self.fetch.payload[low_bits:]))
        reads = []
        for index, contents in enumerate(memory_contents(config, words)):
            slices = []
            # Not every vendor's tool finds a block memory in one whose words are written in parts.
            for part, enable in enumerate(enables[index]):
                init = [word >> part * BLOCK_WIDTH & (1 << BLOCK_WIDTH) - 1 for word in contents]
                ram = memory.Memory(shape=BLOCK_WIDTH, depth=len(contents), init=init)
                m.submodules[f"memory{index}_{part}"] = ram
                write, read = ram.write_port(), ram.read_port()
                m.d.comb += [write.addr.eq(place), write.data.eq(bus), write.en.eq(enable)]
                m.d.comb += read.addr.eq(address)
                slices.append(read.data)
            reads.append(Cat(slices)[: method.template.bits])
        pipe.stage()
        reads = pipe.stage(reads)
        if config.capacity > max(NEAR_CAPACITY, config.memories * BLOCK_DEPTH):
            reads = pipe.stage(reads)
        m.d.comb += self.words.eq(Cat(reads))
        self.latency = pipe.depth

        # The index stays on `fetch` until the answer is taken, so the words hold still.
        asked, shifting, bit = Signal(), Signal(), Signal(range(BLOCK_WIDTH), reset_less=True)
        begin = Pipeline(m, self.fetch.valid & ~asked).valid_after(self.latency)
        m.d.comb += self.fetch.ready.eq(fire(self.fetched))
        m.d.sync += [
            asked.eq(self.fetch.valid & ~fire(self.fetched)),
            shifting.eq(begin | shifting & (bit != BLOCK_WIDTH - 1)),
            bit.eq(Mux(shifting, bit + 1, 0)),
        ]
        # The bit's number passes from block to block, a cycle each, as they may lie far apart.
        chain, which = Pipeline(m, shifting), delayed(m, self.fetch.payload[:low_bits])
        parts = [Signal(BLOCK_WIDTH, reset_less=True) for _ in range(blocks)]
        for index, part in enumerate(parts):
            bit, out = chain.stage(bit), chain.branch()
            slices = [word.word_select(index, BLOCK_WIDTH) for word in reads]
            columns, byte = out.stage([_of_each_byte(each, bit[:3]) for each in slices], bit[3:])
            wires = out.stage([column.bit_select(byte, 1) for column in columns])
            wire = out.stage(Choice(wires)[which])
            with m.If(out.valid):
                m.d.sync += part.eq(Cat(part[1:], wire))
        m.d.comb += self.fetched.payload.eq(Cat(parts))
        complete = out.valid_after(1) & ~out.valid
        m.d.sync += self.fetched.valid.eq(complete | self.fetched.valid & ~self.fetched.ready)


def _of_each_byte(word: Value, bit: Value) -> Value:
    return Cat(word[start : start + 8].bit_select(bit, 1) for start in range(0, len(word), 8))
