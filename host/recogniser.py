"""One interface to the golden model, the simulated board and a board on a serial port."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gspped.model.arrays import as_silhouette
from gspped.model.bank import Bank
from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.frames.background import settled
from gspped.model.frames.formats import Settings
from gspped.model.frames.reports import Reports
from gspped.model.mask import fit
from gspped.model.trained import Model
from gspped.model.training import store

from .answers import Answer, answers_of
from .devices.board import Board
from .devices.link import Transport

if TYPE_CHECKING:
    from gspped.model.frames.finder import Finder

BATCH = 1024
"""Shapes in hand at once, however many there are."""
FileOrArray = str | os.PathLike[str] | Array
"""An image file, or a two-dimensional array that is zero outside the shape."""


class Recogniser:
    """Classifies shapes with a model on a device: `model`, `sim`, `auto` or a serial port.

    Every device gives the same answers, bit for bit. `frames` gives the simulated board the front
    end for whole frames. `file` is what messages call a model that is already open. Threads may
    share a recogniser: they take turns.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        device: str | Transport = "model",
        *,
        frames: bool = False,
        file: str | os.PathLike[str] = "MODEL",
    ) -> None:
        if not isinstance(model, Model):
            file = model
            model = store.load(Path(file))
        self.model = model
        self.board: Board | None = None
        self._lock, self._closed = RLock(), False
        self._lacks_frames = device == "sim" and not frames
        if device != "model":
            transport = _open(device, self.model, frames) if isinstance(device, str) else device
            try:
                self.board = Board(transport, self.model.bank, os.fspath(file), model)
            except BaseException:
                transport.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        # multiprocessing pickles a recogniser, and a lock cannot be pickled.
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())

    def close(self) -> None:
        with self._lock:
            was_open, self._closed = not self._closed, True
            if self.board and was_open:
                self.board.close()

    def use(self, model: Model) -> None:
        """Change the model. Of one that has only grown, just the new templates are sent."""
        with self._turn():
            if self.board:
                try:
                    self.board.load(model.bank, model)
                except BaseException:
                    # Otherwise the new bank's labels would get the old model's names.
                    self.board.bank, self.board.model = self.model.bank, self.model
                    raise
            self.model = model

    def classify(self, shapes: Iterable[FileOrArray]) -> list[Answer]:
        if isinstance(shapes, str | os.PathLike):
            raise GsppedError("classify takes a list of shapes: put the one file in brackets")
        return [
            answer
            for batch in batches(as_mask(shape, self.model) for shape in shapes)
            for answer in self.answers(np.array(batch))
        ]

    def answers(self, masks: Array) -> list[Answer]:
        """For 64x64 boolean masks as they stand."""
        # The model must not change between finding the labels and naming them.
        with self._turn():
            if not self.board:
                return answers_of(self.model, *self.model.bank.examine(masks))
            results = self.results(masks)
            return answers_of(self.model, results, self.model.bank.overlays(masks, results))

    def explained(self, results: Array) -> list[Answer]:
        """For any records that have the fields of a result."""
        return answers_of(self.model, results)

    def results(self, masks: Array) -> Array:
        """The same as the core's own records."""
        with self._turn():
            if self.board:
                return self._holding(self.board, self.model.bank).classify(masks)
            return self.model.bank.classify(masks)

    def reports(self, pixels: Array, settings: Settings, grid: Array | None = None) -> Reports:
        """The front end's own records for the next frame of bytes. A colour frame is taken for a
        still picture, which shows its own background unless the `grid` of that is given."""
        shape = (settings.height, settings.width) + (3,) * settings.colour
        if pixels.dtype != np.uint8 or pixels.shape != shape:
            raise GsppedError(
                f"a frame must be an array of bytes of the size in its settings, which is {shape}"
            )
        if self._lacks_frames:
            raise GsppedError("the simulated board takes whole frames only with frames=True")
        from .symbols import without_pieces

        if grid is None and settings.colour and pixels.size:
            grid = settled(pixels)
        with self._turn():
            bank = without_pieces(self.model)
            if self.board:
                return self._holding(self.board, bank).reports(pixels, settings, grid)
            self._finder.raster.fixed = grid
            return Reports.of(bank, self._finder(pixels, settings))

    @staticmethod
    def _holding(board: Board, bank: Bank) -> Board:
        """The board loads a bank when it turns out to hold another."""
        board.bank = bank
        return board

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """While one thread has its turn, no other changes the model or closes the device."""
        with self._lock:
            if self._closed:
                raise GsppedError("the recogniser has been closed")
            yield

    @cached_property
    def _finder(self) -> Finder:
        from gspped.model.frames.finder import Finder

        return Finder()


def as_mask(shape: FileOrArray, model: Model) -> Array:
    if isinstance(shape, str | os.PathLike):
        from .pictures.reading import read_mask
        from .pictures.shapes import Search

        return read_mask(Path(shape), Search.for_model(model))
    return fit(as_silhouette(shape))


def batches(items: Iterable[object]) -> Iterator[list]:
    iterator = iter(items)
    while batch := list(islice(iterator, BATCH)):
        yield batch


def _open(device: str, model: Model, frames: bool) -> Transport:
    if device == "sim":
        from gspped.hdl.config import Config
        from gspped.sim.board import SimulatedBoard, compiled

        return SimulatedBoard(compiled(Config(model.bank.method, frames=frames).grown_for(model)))
    from .devices.serial_port import open_port

    return open_port(device)
