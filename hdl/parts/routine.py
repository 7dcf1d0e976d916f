"""Long state machines, written as steps that follow each other."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from amaranth import Module, Signal

from .streams import Stream


@dataclass
class Label:
    """A place among the steps."""

    step: int | None = None


@dataclass
class _Subroutine:
    back: Signal
    start: Label = field(default_factory=Label)
    end: Label = field(default_factory=Label)


@dataclass
class _Step:
    condition: Any
    sync: Iterable[Any] = ()
    comb: Iterable[Any] = ()
    then: Label | Signal | None = None
    otherwise: Label | None = None
    """Where to go if the condition holds, and if it does not. None is the next step."""


class Routine:
    """`Routine(m).run(main)` builds one state machine from what `main` does with it.

    Each step takes a cycle or more, and its statements take effect as it ends. The logic is not
    pipelined, so this is for a slow clock.
    """

    def __init__(self, m: Module) -> None:
        self.m = m
        self._steps: list[_Step] = []
        self._subroutines: dict[Callable[[], None], _Subroutine] = {}
        self._end: Label | None = None

    def do(self, *sync: Any, comb: Iterable[Any] = ()) -> None:
        self._steps.append(_Step(1, sync, comb))

    def until(self, condition: Any, *sync: Any, comb: Iterable[Any] = ()) -> None:
        """`comb` holds throughout the wait."""
        self._steps.append(_Step(condition, sync, comb, otherwise=self._place(Label())))

    def pause(self, cycles: int) -> None:
        for _ in range(cycles):
            self.do()

    def give(self, port: Stream, payload: Any, *sync: Any) -> None:
        self.until(port.ready, *sync, comb=[port.valid.eq(1), port.payload.eq(payload)])

    def take(self, port: Stream, *sync: Any) -> None:
        self.until(port.valid, *sync, comb=[port.ready.eq(1)])

    def jump(self, label: Label, condition: Any = 1, *sync: Any) -> None:
        """The statements take effect only with the jump."""
        self._steps.append(_Step(condition, sync, then=label))

    @contextmanager
    def block(self) -> Iterator[Label]:
        """Gives the place behind it, to `jump` to."""
        yield (end := Label())
        self._place(end)

    @contextmanager
    def when(self, condition: Any) -> Iterator[None]:
        with self.block() as end:
            self._steps.append(_Step(condition, otherwise=end))
            yield

    @contextmanager
    def loop(self, condition: Any = 1) -> Iterator[Label]:
        """For as long as the condition holds. Gives the place of its test."""
        start = self._place(Label())
        with self.when(condition):
            yield start
            self.jump(start)

    @contextmanager
    def count(self, counter: Signal, stop: Any, start: Any = 0) -> Iterator[None]:
        """The counter is steady from a cycle before the body, in time for a memory to answer."""
        if isinstance(stop, int) and stop >> len(counter):
            raise ValueError(f"{counter!r} cannot reach {stop}")
        self.do(counter.eq(start))
        test = self._place(Label())
        with self.when(counter != stop):
            yield
            self.jump(test, 1, counter.eq(counter + 1))

    def call(self, body: Callable[[], None], *sync: Any) -> None:
        """The `body` is built once, however many call it. It must not call itself."""
        called = self._subroutines.setdefault(body, _Subroutine(Signal(12, name="back")))
        back = called.back.eq(len(self._steps) + 1)
        self._steps.append(_Step(1, [*sync, back], then=called.start))

    def leave(self, condition: Any = 1, *sync: Any) -> None:
        """Return from the subroutine that this step is in."""
        if self._end is None:
            raise ValueError("only a subroutine can be left")
        self.jump(self._end, condition, *sync)

    def run(self, main: Callable[[], None]) -> None:
        """`main` begins again whenever it ends."""
        start = self._place(Label())
        main()
        self.jump(start)
        while due := [item for item in self._subroutines.items() if item[1].start.step is None]:
            body, called = due[0]
            self._place(called.start)
            self._end = called.end
            body()
            self._place(called.end)
            self._steps.append(_Step(1, then=called.back))

        m, at = self.m, Signal(range(len(self._steps) + 1), name="step")
        m.d.sync += at.eq(at + 1)
        with m.Switch(at):
            for number, step in enumerate(self._steps):
                with m.Case(number):
                    m.d.comb += step.comb
                    with m.If(step.condition):
                        m.d.sync += step.sync
                        if step.then is not None:
                            m.d.sync += at.eq(getattr(step.then, "step", step.then))
                    if step.otherwise:
                        with m.Else():
                            m.d.sync += at.eq(step.otherwise.step)

    def _place(self, label: Label) -> Label:
        label.step = len(self._steps)
        return label
