"""Precision, recall and F-beta for an open set of classes: equations 10 and 11."""

from dataclasses import dataclass

from ..descriptor.method import UNKNOWN
from ..formats import Array

BETA = 0.05
"""The paper's weight: a wrong label costs far more than a rejection."""


def f_beta(precision: float, recall: float, beta: float = BETA) -> float:
    if not precision or not recall:
        return 0.0
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


@dataclass(frozen=True)
class Score:
    correct: int
    confused: int
    """Known shapes given another class's label."""
    missed: int
    """Known shapes that were rejected."""
    intruders: int
    """Unknown shapes that were given a label."""
    rejected: int
    """Unknown shapes that were rejected."""

    @classmethod
    def of(cls, truth: Array, answers: Array) -> Score:
        known, labelled, same = truth != UNKNOWN, answers != UNKNOWN, truth == answers
        cases = (
            known & same,
            known & labelled & ~same,
            known & ~labelled,
            ~known & labelled,
            ~known & same,
        )
        return cls(*(int(case.sum()) for case in cases))

    @property
    def precision(self) -> float:
        """One if nothing was labelled, since then no label was wrong."""
        labelled = self.correct + self.confused + self.intruders
        return self.correct / labelled if labelled else 1.0

    @property
    def recall(self) -> float:
        return self.correct / max(1, self.correct + self.confused + self.missed)

    @property
    def f_beta(self) -> float:
        return f_beta(self.precision, self.recall)
