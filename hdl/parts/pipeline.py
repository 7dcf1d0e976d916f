"""Pipeline registers and matching delays, counted here so that no stage counts them by hand."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import add
from typing import Any, Self

import amaranth
from amaranth import Cat, Const, Module, Mux, Signal, Value

from .streams import Stream, assign, fire

MULTIPLIER_BITS = 18
type Join = Callable[[Sequence[Any], Sequence[Any]], Iterable[Any]]
"""Makes one item of each two, given the first ones and the second ones."""


def lookup(table: Iterable[int], index: Value) -> Value:
    """`table[index]` as plain logic. Narrow arithmetic is smaller this way than on carry chains."""
    entries = [int(entry) for entry in table]
    result = amaranth.Shape.cast(range(min(0, *entries), max(entries) + 1))
    columns = (
        Const(sum((entry >> bit & 1) << row for row, entry in enumerate(entries)), len(entries))
        for bit in range(result.width)
    )
    value = Cat(column.bit_select(index.as_unsigned(), 1) for column in columns)
    return value.as_signed() if result.signed else value


def ones(bits: Value) -> Value:
    """The number of set bits among a few."""
    return lookup((code.bit_count() for code in range(1 << len(bits))), bits)


def first_that_applies(conditions: Mapping[Any, Value], otherwise: Any) -> Value:
    """The key of the first condition that holds."""
    chosen = Const(otherwise)
    for key, condition in reversed(list(conditions.items())):
        chosen = Mux(condition, key, chosen)
    return chosen


def pair_up(items: Sequence[Any], join: Join) -> list[Any]:
    """One level of a tree: each two neighbours joined, and then one that is left over."""
    even = len(items) // 2 * 2
    return [*join(items[:even:2], items[1:even:2]), *items[even:]]


class Pipeline:
    """Registers that all move when `advance` is high, beside a chain of valid bits.

    Nothing else may hold a register back, so none can be made inside `m.If` or a state.
    """

    def __init__(self, m: Module, valid: Value, advance: Value | None = None) -> None:
        self.m = m
        self.depth = 0
        self._advance = Const(1) if advance is None else advance
        self._valids = [valid]
        self._depths: dict[int, tuple[Value, int]] = {}
        self._registers: set[int] = set()

    @classmethod
    def between(cls, m: Module, i: Stream, o: Stream) -> Pipeline:
        """A pipeline that takes an item from `i` in each cycle that `o` does not stall it."""
        m.d.comb += i.ready.eq(o.ready | ~o.valid)
        return cls(m, i.valid, i.ready)

    @property
    def valid(self) -> Value:
        return self.valid_after(0)

    def valid_after(self, cycles: int) -> Value:
        while len(self._valids) <= self.depth + cycles:
            self._valids.append(self._register(self._valids[-1], reset_less=False))
        return self._valids[self.depth + cycles]

    def branch(self) -> Self:
        """A path that runs beside this one from here on. `keep` brings its results back."""
        return copy.copy(self)

    def stage(self, *values: Any) -> Any:
        """Register values, or nested lists of them, and go one stage deeper."""
        self.depth += 1

        def register(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [register(item) for item in value]
            return self.mark(self._register(value))

        return register(values[0] if len(values) == 1 else values)

    def reach(self, depth: int) -> None:
        """Go on at a later stage, whose registers are those of another component."""
        self.depth = max(self.depth, depth)

    def mark(self, value: Value) -> Value:
        """Note that a value belongs to this stage, so that `keep` can delay it."""
        self._depths[id(value)] = value, self.depth
        return value

    def keep(self, value: Any) -> Any:
        """A value of an earlier stage, delayed to this one. It must come from `stage` or `mark`."""
        if id(value) not in self._depths:
            raise ValueError(f"the stage of {value!r} is not known: use `mark` or `keep_input`")
        return self._delay(value, since=self._depths[id(value)][1])

    def keep_input(self, value: Any) -> Any:
        """A value from before the first register, delayed to this stage."""
        if any(id(signal) in self._registers for signal in Value.cast(value)._rhs_signals()):
            raise ValueError(f"{value!r} is no input, but comes from a stage of this pipeline")
        return self._delay(value, since=0)

    def tree(self, items: Sequence[Any], join: Join, *, until: int = 1) -> Sequence[Any]:
        """Join neighbours, one level a stage, `until` that many are left."""
        while len(items) > until:
            items = self.stage(pair_up(items, join))
        return items

    def sums(self, *groups: Sequence[Value]) -> list[Value]:
        """The sum of each group. All come at the stage that the largest group needs."""
        totals, start = [], self.branch()
        for terms in groups:
            path = start.branch()
            (total,) = path.tree(
                terms, lambda firsts, seconds: map(add, firsts, seconds, strict=True)
            )
            totals.append(path.mark(total))
            self.reach(path.depth)
        return [self.keep(total) for total in totals]

    def products(self, *pairs: tuple[Value | int, Value | int]) -> list[Value]:
        """The product of each pair. Wide factors are split over several multipliers.

        Each multiplier lies between plain registers, which an FPGA's multipliers have built in.
        """
        factors = [(Value.cast(a), Value.cast(b)) for a, b in pairs]
        held = [
            [factor if isinstance(factor, Const) else self._register(factor) for factor in pair]
            for pair in factors
        ]
        self.depth += 1
        partials = [[(x * y, i + j) for x, i in _split(a) for y, j in _split(b)] for a, b in held]
        registers = self.stage([[value for value, _ in group] for group in partials])
        totals = self.sums(
            *(
                [value.shift_left(shift) for value, (_, shift) in zip(values, group, strict=True)]
                for values, group in zip(registers, partials, strict=True)
            )
        )
        return [
            self.mark(narrow(total, (a * b).shape()))
            for total, (a, b) in zip(totals, factors, strict=True)
        ]

    def _delay(self, value: Any, since: int) -> Any:
        if since > self.depth:
            raise ValueError(f"{value!r} is not ready until stage {since}")
        for _ in range(since, self.depth):
            value = self._register(value)
        return self.mark(value)

    def _register(self, value: Any, reset_less: bool = True) -> Any:
        if not len(Value.cast(value)):
            return Const(0, 0)  # Verilog has no signals without bits
        if self.m.d._depth:
            raise ValueError("a pipeline register inside a condition would get it as an enable")
        register = Signal(value.shape(), reset_less=reset_less, name=f"stage{self.depth}")
        self._registers.add(id(Value.cast(register)))
        with self.m.If(self._advance):
            self.m.d.sync += register.eq(value)
        return register


def delayed(m: Module, *values: Any) -> Any:
    """Values as they were a cycle ago, for a state machine that allows for that."""
    return Pipeline(m, Const(1)).stage(*values)


class Job(Pipeline):
    """A computation that works on one item at a time.

    `input` holds still until the output is taken, and so does everything computed from it, so no
    value needs delaying. `valid` pulses once, at the cycle that the job has reached.
    """

    def __init__(self, m: Module, i: Stream, allowed: Value | int = 1) -> None:
        self._idle = Signal(init=1)
        m.d.comb += i.ready.eq(self._idle & allowed)
        super().__init__(m, fire(i))
        self.input = Signal(i.payload.shape(), reset_less=True)
        with m.If(self._idle):
            m.d.sync += [self.input.eq(i.payload), self._idle.eq(~fire(i))]
        self.depth = self._busy_until = 1

    def loop(self, cycles: int, *, after: int = 0, then: int = 0) -> tuple[Value, Value]:
        """Begin a serial operation, beside any others: a pulse to load it, `after` cycles from
        now, and a level for the `cycles` that follow. Its result takes `then` cycles more."""
        load, running = self.valid_after(after), Signal()
        self.m.d.sync += running.eq(load | running & ~self.valid_after(after + cycles))
        self._busy_until = max(self._busy_until, self.depth + after + 1 + cycles + then)
        return load, running

    def settled(self, value: Value) -> Value:
        """A register inside a serial operation, which `loop` has been told of."""
        return self._register(value)

    def wait(self) -> None:
        """Go on when every serial operation has ended."""
        self.reach(self._busy_until)

    def finish(self, o: Stream, view: Any = None, **fields: Any) -> None:
        """Offer the output. The job's latency is then `depth`, and its interval one more."""
        fields = {name: self.branch().stage(value) for name, value in fields.items()}
        self.m.d.comb += assign(o.payload if view is None else view, **fields)
        with self.m.If(self.valid):
            self.m.d.sync += o.valid.eq(1)
        with self.m.If(fire(o)):
            self.m.d.sync += [o.valid.eq(0), self._idle.eq(1)]
        self.depth += 1


def narrow(value: Value, shape: amaranth.Shape) -> Value:
    """A value that is known to fit a smaller shape, as that shape."""
    if len(value) <= shape.width:
        return value
    return value[: shape.width].as_signed() if shape.signed else value[: shape.width]


def resized(value: Any, bits: int) -> Value:
    """Just so many bits of a number, for a `Cat`."""
    return (value | Const(0, bits))[:bits]


def _split(factor: Value) -> list[tuple[Value, int]]:
    """Pieces that fit a signed multiplier input, each with its position."""
    step = MULTIPLIER_BITS - 1
    if len(factor) <= step + factor.shape().signed:
        return [(factor, 0)]
    return [(factor[:step], 0)] + [
        (piece, shift + step) for piece, shift in _split(factor.shift_right(step))
    ]
