"""Division, root, logarithm and CORDIC.

The serial ones start at the job's present cycle and run beside each other; their results hold
after `job.wait()`.
"""

from amaranth import Cat, Const, Mux, Signal, Value, signed

from gspped.model.descriptor import arithmetic as model
from gspped.model.formats import Format, round_shift

from .pipeline import Job, Pipeline, lookup, narrow
from .streams import shape


def saturate(value: Value, result: Format) -> Value:
    """Limit a value to an unsigned format that fills its bits."""
    negative = value[-1] if value.shape().signed else Const(0)
    return Mux(negative, 0, Mux(value[result.bits :].any(), result.high, value[: result.bits]))


def within(turn: Value, limit: Value) -> Value:
    """Whether a number that wraps round is no further from zero than `limit`, either way."""
    sign = turn[-1]
    return Cat(sign, turn[:-1] ^ sign.replicate(len(turn) - 1)) < Cat(Const(1, 1), limit)


def divide(
    job: Job, numerator: Value, denominator: Value, result: Format, limit: bool = False
) -> Value:
    """One quotient bit a cycle. The denominator is unsigned and comes from a register.

    Ask for the `limit` if the quotient can be too large for the result.
    """
    m, bits = job.m, result.high.bit_length()
    size = job.settled(abs(numerator))
    load, running = job.loop(bits, after=1, then=2)
    remainder = Signal(len(denominator), reset_less=True)
    # The numerator's low bits leave at the top while the quotient's enter at the bottom.
    digits = Signal(bits, reset_less=True)
    shifted = Cat(digits[-1], remainder)
    trial = shifted - denominator
    with m.If(load):
        m.d.sync += Cat(digits, remainder).eq(size)
    with m.Elif(running):
        m.d.sync += remainder.eq(Mux(trial[-1], shifted, trial))
        m.d.sync += digits.eq(Cat(~trial[-1], digits))
    overflow = job.settled(size[bits:] >= denominator) if limit else Const(0)
    defined = job.settled(denominator != 0)
    quotient = job.settled((digits | overflow.replicate(bits)) & defined.replicate(bits))
    if result.low < 0 and numerator.shape().signed:
        quotient = Mux(job.settled(numerator < 0), -quotient, quotient)
    return job.settled(narrow(quotient, shape(result)))


def _root_digit(remainder: Value, root: Value, pair: Value) -> tuple[Value, Value]:
    """Bring down two more bits of the radicand, and find one more bit of the root."""
    shifted = Cat(pair, remainder)
    trial = shifted - Cat(Const(1, 2), root)
    return Mux(trial[-1], shifted, trial)[: len(root) + 2], Cat(~trial[-1], root)


def root(job: Job, value: Value) -> Value:
    """One bit a cycle."""
    m, bits = job.m, (len(value) + 1) // 2
    load, running = job.loop(bits)
    rest, remainder, found = (Signal(size, reset_less=True) for size in (2 * bits, bits + 1, bits))
    with m.If(load):
        m.d.sync += [rest.eq(value), remainder.eq(0), found.eq(0)]
    with m.Elif(running):
        next_remainder, next_found = _root_digit(remainder, found, rest[-2:])
        m.d.sync += [rest.eq(rest << 2), remainder.eq(next_remainder), found.eq(next_found)]
    return found


def pipelined_root(pipe: Pipeline, value: Value) -> Value:
    """One bit a stage, of a value with an even number of bits."""
    remainder, found = Const(0, 1), Const(0, 0)
    while len(value):
        remainder, found, value = pipe.stage(*_root_digit(remainder, found, value[-2:]), value[:-2])
    return found


def log2(job: Job, value: Value) -> Value:
    """Shifts left, one place a cycle, until the leading one is at the top."""
    m, top = job.m, len(value) - 1
    load, running = job.loop(top, then=1)
    mantissa, exponent = Signal.like(value), Signal(range(top + 1), reset_less=True)
    with m.If(load):
        m.d.sync += [mantissa.eq(value), exponent.eq(top)]
    with m.Elif(running & ~mantissa[top]):
        m.d.sync += [mantissa.eq(mantissa << 1), exponent.eq(exponent - 1)]
    fraction = lookup(model.LOG_TABLE, mantissa[top - model.LOG_INDEX_BITS : top])
    return Cat(job.settled(fraction), exponent)


def cordic(
    job: Job, start: tuple[Value, Value, Value], bits: int, *, vectoring: bool
) -> list[Value]:
    """Two cycles a step: shift, then add. x and y have `bits` bits; z wraps at a full turn."""
    m = job.m
    load, running = job.loop(2 * model.CORDIC_STEPS)
    x, y = Signal(signed(bits), reset_less=True), Signal(signed(bits), reset_less=True)
    z = Signal(signed(model.CORDIC_ANGLE_BITS), reset_less=True)
    count = Signal(range(2 * model.CORDIC_STEPS), reset_less=True)
    adding, step = count[0], count[1:]
    forward = y[-1] if vectoring else ~z[-1]
    terms = y >> step, x >> step, lookup(model.CORDIC_ANGLES, step)

    m.d.sync += count.eq(Mux(load, 0, count + 1))
    for value, first, term, subtract in zip(
        (x, y, z), start, terms, (forward, ~forward, forward), strict=True
    ):
        # To subtract is to add the inverse and a carry, which enters through an extra low bit.
        carry = job.settled(subtract)
        addend = Signal(len(value), reset_less=True)
        m.d.sync += addend.eq(Mux(subtract, ~(term | Const(0, signed(len(value)))), term))
        with m.If(load):
            m.d.sync += value.eq(first)
        with m.Elif(running & adding):
            m.d.sync += value.eq((Cat(carry, value) + Cat(carry, addend))[1:])
    return [x, y, z]


def polar(job: Job, x: Value, y: Value, length: Format) -> tuple[Value, Value]:
    """Length and angle. This waits for its result."""
    left = x[-1]
    x, y = job.stage([Mux(left, -part, part).shift_left(model.CORDIC_GUARD) for part in (x, y)])
    half_turn = left.shift_left(model.CORDIC_ANGLE_BITS - 1)
    # One bit for the gain and one for the sign.
    bits = length.bits + model.CORDIC_GUARD + 2
    gained, _, angle = cordic(job, (x, y, half_turn), bits, vectoring=True)
    job.wait()
    (scaled,) = job.products((gained[:-1], model.UNGAIN))
    found = round_shift(scaled, model.UNGAIN_BITS + model.CORDIC_GUARD)
    return job.stage(narrow(found, shape(length))), angle.as_unsigned()


def cos_sin(job: Job, angle: Value) -> list[Value]:
    z = angle.shift_left(model.CORDIC_ANGLE_BITS - model.ANGLE.bits)
    start = Const(model.UNIT_START), Const(0), z
    x, y, _ = cordic(job, start, model.UNIT.bits + model.CORDIC_GUARD, vectoring=False)
    return [x.shift_right(model.CORDIC_GUARD), y.shift_right(model.CORDIC_GUARD)]
