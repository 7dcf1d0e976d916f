"""What a camera knows of its classes, beside the bank."""

import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np

from .. import mask
from ..bank import Bank
from ..check.check import Check
from ..descriptor.method import HALF_TURN, ROBUST
from ..errors import GsppedError
from ..formats import Array
from ..trained import Model

CLASSES = 64
"""The templates of a class that was taught by button carry its label plus this."""
MOST_REFERENCES = 255
PAGE = 128
"""Bytes that travel together. The first page of an entry has all but its picture."""
ENTRY = np.dtype(
    [
        ("live", np.uint8),
        ("symmetry", np.uint8),
        ("head", np.uint8),
        ("slot", np.uint8),
        ("shown", "S28"),
        ("name", "S96"),
        ("picture", np.uint8, mask.MASK_BYTES),
    ]
)
"""`head`: the label that the class's templates carry. `slot`: one more than the number of the
reference that the buttons write, if they have had one. `shown`: the name in plain ASCII, ended by a
zero. `name`: the whole of it in UTF-8. A class from the buttons has neither."""
CARD = 32
"""Bytes of an entry that count even if it is not `live`."""
SIZE = CLASSES * ENTRY.itemsize
NAMELESS = "class "
"""Goes before the label of a class without a name."""


def offset(field: str) -> int:
    assert ENTRY.fields
    return ENTRY.fields[field][1]


class Holding(NamedTuple):
    """All that a camera holds of a model."""

    bank: Bank
    roster: Array
    """An ENTRY for each label."""

    @classmethod
    def empty(cls) -> Holding:
        """The check judges every class from the buttons, so the search needs no margin."""
        settings = ROBUST.settings(
            thresholds=[[10]], misses=0, margin=0, references=0, upright=HALF_TURN, least=16
        )
        bank = Bank(ROBUST, np.zeros(0, ROBUST.template.dtype), settings, Check())
        return cls(bank, np.zeros(CLASSES, ENTRY))

    @classmethod
    def of(cls, model: Model, bank: Bank) -> Holding:
        """With the `bank` that the front end is to use."""
        examples, roster = model.examples, np.zeros(CLASSES, ENTRY)
        _check_suits(model)
        assert model.symmetries is not None
        for label, shown in enumerate(_shown(examples.names)):
            own = model.classes == label
            origins = model.guides["origin"][examples.labels[model.guides["origin"]] == label]
            origins = origins if len(origins) else np.flatnonzero(examples.labels == label)
            symmetries = set(model.symmetries[origins].tolist())
            roster[label] = (
                1,
                symmetries.pop() if len(symmetries) == 1 else 1,
                model.bank.templates["label"][own].min(initial=label),
                0,
                shown,
                examples.names[label].encode(errors="surrogatepass"),
                mask.pack(examples.masks[origins[0]])[0],
            )
        return cls(bank, roster)

    @property
    def labels(self) -> list[int]:
        return np.flatnonzero(self.roster["live"]).tolist()

    def name(self, label: int) -> str:
        return self.roster["name"][label].decode(errors="surrogatepass") or f"{NAMELESS}{label}"

    def picture(self, label: int) -> Array:
        return mask.unpack(self.roster["picture"][label][None])[0]


def _check_suits(model: Model) -> None:
    names, longest = model.examples.names, ENTRY["name"].itemsize
    if model.bank.method is not ROBUST:
        raise GsppedError("a camera needs a model of the robust method")
    if len(names) > CLASSES:
        raise GsppedError(f"a camera holds {CLASSES} classes, and the model has {len(names)}")
    if model.options.areas:
        raise GsppedError("a camera cannot apply area limits: train the model without them")
    for name in names:
        if len(name.encode(errors="surrogatepass")) > longest:
            raise GsppedError(f"a camera holds names of {longest} bytes, and {name} is longer")


def _shown(names: tuple[str, ...]) -> list[str]:
    """No two classes may look the same on the screen, so one that would gets its label too."""
    room = ENTRY["shown"].itemsize - 1

    def plain(name: str) -> str:
        letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        return "".join(c if " " <= c <= "~" else "?" for c in letters)[:room].strip()

    texts = [plain(name) for name in names]
    uses = Counter([*texts, "", "?", "rejected"])

    def distinct(label: int, text: str) -> bool:
        borrowed = text.startswith(NAMELESS) and text != f"{NAMELESS}{label}"
        return uses[text] == 1 and "#" not in text and not borrowed

    return [
        text if distinct(label, text) else f"{text[: room - 4]} #{label}"
        for label, text in enumerate(texts)
    ]
