"""The simulated camera beside the golden model, and the trial of its flash."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gspped.boards.presets import for_camera
from gspped.hdl.config import Config
from gspped.model.camera import slots, view
from gspped.model.camera.roster import Holding
from gspped.model.camera.states import Notice, Storage
from gspped.model.camera.teaching import VIEWS, teach
from gspped.model.formats import Array
from gspped.model.frames.background import SETTLING
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Found
from gspped.model.frames.reports import Reports
from gspped.model.protocol import CameraCommand
from gspped.sim.rig.rig import Rig, blank_flash, compiled

from ..devices.board import Board

CONFIG = for_camera(Config())
IDLE_MHZ = 6
"""For the core, while it gets no frames."""
STEP, LATE = 500, 4000
"""Cycles by which the end of a save is searched for, and those that count as near it."""


class Session:
    """A camera that has started on the `first` frame. The model is shown the same frames and
    buttons, and has this `holding`. `exact`: the two have agreed in everything so far."""

    def __init__(self, flash: Array, first: Array, holding: Holding | None = None) -> None:
        self.rig = Rig(compiled(CONFIG), flash)
        self.holding, self.exact = holding or Holding.empty(), True
        self.board = Board(self.rig, self.holding.bank, loading=False)
        self.camera, self._finder = self.board.needed_camera(), Finder()
        self.rig.show(first)
        self.rig.start()
        self._shown, self._modelled = first, self.rig.bench.frames - SETTLING

    def play(self, frame: Array, held: Iterable[str] = ()) -> Found:
        """Show one frame, and give what the model finds in it."""
        self.rig.finish_frame()
        for _ in range(self.rig.bench.frames - self._modelled):
            self._find()
        self._shown, self._modelled = frame, self.rig.bench.frames + 1
        self.rig.show(frame)
        self.rig.hold(held)
        self.rig.run(1)
        return self._find()

    def film(self, frames: Sequence[Array]) -> list[Reports]:
        """What a host on the link gets for each."""
        self.play(self._shown)
        events, expected, reports = self.camera.watch(), [], []
        next(events)
        for frame in (*frames, frames[-1]):
            expected.append(Reports.of(self.holding.bank, self.play(frame)))
            while isinstance(event := next(events), Reports):
                reports.append(event)
        numbers = [each.summary["frame"] for each in expected]
        reports = [each for each in reports if each.summary["frame"] >= numbers[0]]
        while len(reports) < len(frames):
            reports += [event] if isinstance(event := next(events), Reports) else []
        for ours, theirs in zip(expected[:-1], reports, strict=True):
            self.exact &= all(map(np.array_equal, ours, theirs, strict=True))
        return reports

    def teach(self, label: int, frames: Iterable[Array]) -> Notice:
        """The class must be the chosen one. FIRE2 is held until the model has an outcome."""
        masks, notice = [], Notice.ABANDONED
        for frame in frames:
            places, found, _ = self.play(frame, ["fire2"])
            presented = found[view.is_presented(places)]
            masks += list(presented) * (len(presented) == 1)
            if len(masks) in (1, *range(VIEWS, len(masks) + 1)):
                room = CONFIG.capacity, CONFIG.references
                notice, taught = teach(self.holding, label, masks, *room)
                if notice != Notice.ABANDONED:
                    self.holding = taught
                    break
        self.play(self._shown, ["fire2"])
        self.play(self._shown)
        self.compare()
        return notice

    def press(self, *buttons: str) -> None:
        for button in buttons:
            self.play(self._shown, [button])
            self.play(self._shown)

    def compare(self) -> None:
        """The core works its checksum out from its memories."""
        self.camera.idle()
        self.exact &= self.board.identify()["checksum"] == self.holding.bank.checksum

    def _find(self) -> Found:
        return self._finder(view.as_seen(view.as_sent(self._shown)), view.SETTINGS)


def flashed(holdings: Sequence[Holding], megabytes: int = 4, taught: bool = False) -> Array:
    """A chip to which these have been saved in turn."""
    flash = blank_flash(megabytes)
    for generation, holding in enumerate(holdings, 1):
        image = slots.image(holding, generation, Holding.empty().bank.checksum, taught)
        start = slots.first_slot(len(flash)) + (generation - 1) % 2 * slots.SLOT
        flash[start : start + slots.SLOT] = np.frombuffer(
            image.ljust(slots.SLOT, b"\xff"), np.uint8
        )
    return flash


def unplugged(flash: Array) -> tuple[Rig, Board]:
    """Without its sensor and its screen, a camera is simulated faster."""
    rig = Rig(compiled(CONFIG), flash, IDLE_MHZ)
    rig.bench.plugged = rig.bench.shifting = 0
    return rig, Board(rig, Holding.empty().bank, loading=False)


def load(board: Board, holding: Holding) -> None:
    board.load(holding.bank)
    assert board.needed_camera().name(holding.roster)


class Cuts(NamedTuple):
    outcomes: Counter[str]
    """How many starts had the `old` model, the `new` one or `neither`."""
    starts: int
    """That were simulated."""
    outside: int
    """Bytes beyond the slot that the save changed."""


def power_cuts(older: Holding, old: Holding, new: Holding, count: int, random: Generator) -> Cuts:
    """Cut the power at random cycles of a save, a tenth of them near its end, and start again.

    A start is not simulated a second time for a chip that is the same in every cell that an earlier
    start has read, since it would take the same course.
    """

    def saving() -> tuple[Rig, Board]:
        rig, board = unplugged(flashed([older, old]))
        load(board, new)
        board.link.ask(CameraCommand.KEEP, bytes(4))
        return rig, board

    rig, board = saving()
    with rig:
        before, begun, changed = rig.flash.copy(), rig.bench.cycles, 0
        start = slots.first_slot(len(before))
        header = rig.flash[start : start + slots.PAGE]
        while not changed or (header == 0xFF).all():
            changed |= int((header == 0xFF).all())
            rig.run(STEP)
        length = rig.bench.cycles - begun + STEP
        assert board.needed_camera().idle().storage == Storage.KEPT
    outside = np.delete(rig.flash != before, np.s_[start : start + slots.SLOT]).sum()

    late = length - random.integers(LATE, size=count // 10)
    cycles = np.sort([*late, *random.integers(length, size=count - len(late))])
    outcomes, known = Counter[str](), list[tuple[Array, Array, str]]()
    rig, _ = saving()
    with rig:
        for seed, wait in enumerate(np.diff(cycles, prepend=0).tolist()):
            rig.run(wait)
            flash = rig.flash_after_cut(seed)
            same = (name for cells, read, name in known if (flash[cells] == read).all())
            if not (name := next(same, None)):
                name, cells = _started(flash, {"old": old, "new": new})
                known.append((cells, flash[cells], name))
            outcomes[name] += 1
    return Cuts(outcomes, len(known), int(outside))


def _started(flash: Array, holdings: dict[str, Holding]) -> tuple[str, Array]:
    """Which of them a camera starts with, and the cells that it has read."""
    consulted = np.zeros_like(flash)
    rig, board = unplugged(flash)
    with rig:
        rig.bench.consulted = consulted.ctypes.data
        state, found = board.needed_camera().idle(), board.identify()
        roster = board.needed_camera().roster()
    for name, holding in holdings.items():
        whole = found["loaded"] and found["checksum"] == holding.bank.checksum and state.named
        if whole and (roster == holding.roster).all():
            return name, np.flatnonzero(consulted)
    return "neither", np.flatnonzero(consulted)
