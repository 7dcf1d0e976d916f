"""An evaluation as one HTML page that needs no other file."""

import base64
import io
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
import numpy as np
from markupsafe import Markup
from PIL import Image

from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import Array
from gspped.model.trained import Model
from gspped.model.training.metrics import Score

from ..answers import Answer
from ..console import printable
from ..detection import in_words
from .differences import differences

THUMBNAILS = 300
"""Of wrong labels, and as many of rejections."""
ZOOM = 2
LARGEST_MATRIX = 100
"""With more classes than this, only those with a wrong label get a row and a column."""
SCALES = np.geomspace(0.05, 4, 120)
MARK = '<meta name="generator" content="gspped">'


@dataclass(frozen=True)
class Figure:
    """A shape that did not get its own label."""

    source: str
    picture: Array
    truth: str
    answer: Answer

    @property
    def given(self) -> str:
        return in_words(self.answer)[0]

    @property
    def png(self) -> str:
        file = io.BytesIO()
        Image.fromarray(self.picture).save(file, "PNG")
        return base64.b64encode(file.getvalue()).decode()


class Report:
    """Gathers the shapes batch by batch, and keeps pictures of only a few."""

    def __init__(self, model: Model) -> None:
        self.model = model
        bank = model.bank
        boundless = bank.templates.copy()
        boundless["radius"] = bank.method.radius.high
        self.boundless = replace(bank, templates=boundless)
        self.offers: list[Array] = []
        self.figures: dict[bool, list[Figure]] = {True: [], False: []}
        """By whether the shape got a label."""

    def add(
        self,
        sources: list[str],
        masks: Array,
        truth: list[int],
        given: list[int],
        answers: list[Answer],
    ) -> None:
        # What each shape would be called if the radii reached it, and by what factor they would.
        bank = self.model.bank
        results = self.boundless.classify(masks)
        radii = bank.templates["radius"][results["template"]]
        factors = bank.method.length(results["distance"] / np.maximum(radii, 0.5))
        self.offers.append(np.column_stack([results["label"], factors]))
        for source, mask, right, label, answer in zip(
            sources, masks, truth, given, answers, strict=True
        ):
            figures = self.figures[label != UNKNOWN]
            if label != right and len(figures) < THUMBNAILS:
                (result,), (overlay,) = bank.examine(mask[None])
                picture = differences(self.model, mask, result, overlay, ZOOM)
                figures.append(Figure(source, picture, self.model.examples.name(right), answer))

    def page(self, title: str, truth: Array, given: Array) -> str:
        score, names = Score.of(truth, given), self.model.examples.names
        counts = Counter(zip(truth.tolist(), given.tolist(), strict=True))
        labels = list(range(len(names)))
        if len(labels) > LARGEST_MATRIX:
            wrong = {k for pair in counts if pair[1] not in (pair[0], UNKNOWN) for k in pair}
            labels = sorted(wrong - {UNKNOWN})
        offered, factors = np.concatenate(self.offers).T
        curve = [Score.of(truth, np.where(factors <= k, offered, UNKNOWN)) for k in SCALES]
        # Precision matters in its last few percent, so the axis starts just below the curve.
        span = np.ceil(max(0.01, 1 - min(s.precision for s in [*curve, score])) * 20) / 20
        return _template().render(
            mark=Markup(MARK),
            title=title,
            summary=summary(len(truth), score),
            score=score,
            names=names,
            labels=labels,
            unknown=UNKNOWN,
            counts=counts,
            scales=SCALES,
            curve=curve,
            span=span,
            wrong=self.figures[True],
            missed=self.figures[False],
        )


def _template() -> jinja2.Template:
    """Whatever it shows is escaped, and has its control characters spelled out."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    ).get_template("report.html")


def summary(count: int, score: Score) -> str:
    return (
        f"{count} shapes: precision {score.precision:.2%}, recall {score.recall:.2%}, "
        f"F-beta {score.f_beta:.2%}"
    )
