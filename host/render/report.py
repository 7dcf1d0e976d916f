"""An evaluation as one HTML page that needs no other file."""

import base64
import io
from collections import Counter
from dataclasses import replace
from html import escape

import numpy as np
from PIL import Image

from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import Array
from gspped.model.trained import Model
from gspped.model.training.metrics import Score

from ..console import printable
from ..detection import in_words
from ..recogniser import Answer

THUMBNAILS = 300
"""Of wrong labels, and as many of rejections."""
LARGEST_MATRIX = 100
"""With more classes than this, only those with a wrong label get a row and a column."""
SCALES = np.geomspace(0.05, 4, 120)
MARK = '<meta name="generator" content="gspped">'
STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; color: #1e2228; margin: 2em; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; }
th, td { border: 1px solid #d8dce2; padding: .25em .6em; text-align: right; }
thead th { writing-mode: vertical-rl; text-align: right; padding: .6em .25em; }
.right { background: #cdebd9; } .wrong { background: #f6c4c4; } .missed { background: #fbe9c0; }
figure { display: inline-block; vertical-align: top; width: 11.5em; margin: 0 1em 1em 0; }
figcaption { font-size: 13px; overflow-wrap: anywhere; }
img { image-rendering: pixelated; width: 102px; }
svg text { font-size: 13px; }
"""


def _text(value: object) -> str:
    return escape(printable(value))


class Report:
    """Gathers the shapes batch by batch, and keeps only a few of their masks."""

    def __init__(self, model: Model) -> None:
        self.model = model
        bank = model.bank
        boundless = bank.templates.copy()
        boundless["radius"] = bank.method.radius.high
        self.boundless = replace(bank, templates=boundless)
        self.offers: list[Array] = []
        self.figures: dict[bool, list[str]] = {True: [], False: []}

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
        results = self.boundless.search(describe(bank.method, masks))
        radii = bank.templates["radius"][results["template"]]
        factors = (results["distance"] / np.maximum(radii, 0.5)) ** (
            0.5 if bank.method.euclidean else 1
        )
        self.offers.append(np.column_stack([results["label"], factors]))
        for source, mask, right, label, answer in zip(
            sources, masks, truth, given, answers, strict=True
        ):
            figures = self.figures[label != UNKNOWN]
            if label != right and len(figures) < THUMBNAILS:
                figures.append(_figure(source, mask, self.model.examples.name(right), answer))

    def page(self, title: str, truth: Array, given: Array) -> str:
        score = Score.of(truth, given)
        return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">{MARK}<title>{_text(title)}</title>
<style>{STYLE}</style></head><body>
<h1>{_text(title)}</h1>
<p>{_text(summary(len(truth), score))}.</p>
<h2>Confusion matrix</h2>
<p>A row for each true class, and a column for each answer.</p>
<div class="wide">{self._matrix(truth, given)}</div>
<h2>Precision and recall</h2>
<p>As every radius is scaled from {SCALES[0]:g} to {SCALES[-1]:g} times.
The dot is the model as it is.</p>
{self._curve(truth, score)}
{self._gallery("Wrong labels", True, score.confused + score.intruders)}
{self._gallery("Known shapes that were rejected", False, score.missed)}
</body></html>
"""

    def _gallery(self, heading: str, labelled: bool, count: int) -> str:
        more = f"<p>The first {THUMBNAILS} are shown.</p>" * (count > THUMBNAILS)
        return f"<h2>{heading}: {count}</h2>{more}\n" + "\n".join(self.figures[labelled])

    def _matrix(self, truth: Array, given: Array) -> str:
        names = self.model.examples.names
        counts = Counter(zip(truth.tolist(), given.tolist(), strict=True))
        labels, note = list(range(len(names))), ""
        if len(labels) > LARGEST_MATRIX:
            wrong = {k for pair in counts if pair[1] not in (pair[0], UNKNOWN) for k in pair}
            labels, note = sorted(wrong - {UNKNOWN}), "<p>Only classes with a wrong label.</p>"

        def cell(row: int, column: int) -> str:
            kind = "right" if row == column else "missed" if column == UNKNOWN else "wrong"
            count = counts[row, column]
            return f'<td class="{kind}">{count}</td>' if count else "<td></td>"

        head = "".join(f"<th>{_text(names[label])}</th>" for label in labels)
        rows = "\n".join(
            f"<tr><th>{'<i>unknown</i>' if row == UNKNOWN else _text(names[row])}</th>"
            f"{''.join(cell(row, column) for column in [*labels, UNKNOWN])}</tr>"
            for row in [*labels, UNKNOWN]
        )
        return (
            f"{note}<table><thead><tr><td></td>{head}<th><i>rejected</i></th></tr></thead>\n"
            f"{rows}</table>"
        )

    def _curve(self, truth: Array, score: Score) -> str:
        labels, factors = np.concatenate(self.offers).T
        scores = [Score.of(truth, np.where(factors <= k, labels, UNKNOWN)) for k in SCALES]
        # Precision matters in its last few percent, so the axis starts just below the curve.
        span = np.ceil(max(0.01, 1 - min(s.precision for s in [*scores, score])) * 20) / 20

        def place(point: Score) -> tuple[str, str]:
            return (
                f"{70 + 500 * point.recall:.1f}",
                f"{15 + 300 * (1 - point.precision) / span:.1f}",
            )

        grid = "".join(
            f'<path d="M{70 + 100 * k} 15v300M70 {15 + 60 * k}h500" stroke="#d8dce2"/>'
            f'<text x="{70 + 100 * k}" y="334" text-anchor="middle">{k / 5:.0%}</text>'
            f'<text x="62" y="{20 + 60 * k}" text-anchor="end">{1 - span * k / 5:.0%}</text>'
            for k in range(6)
        )
        points = " ".join(",".join(place(point)) for point in scores)
        x, y = place(score)
        return (
            f'<svg width="600" height="360" role="img" aria-label="Precision against recall">{grid}'
            f'<polyline points="{points}" fill="none" stroke="#2864c8" stroke-width="2"/>'
            f'<circle cx="{x}" cy="{y}" r="5" fill="#1e2228"/>'
            '<text x="320" y="355" text-anchor="middle">recall</text>'
            '<text transform="translate(14 165) rotate(-90)" text-anchor="middle">precision</text>'
            "</svg>"
        )


def summary(count: int, score: Score) -> str:
    return (
        f"{count} shapes: precision {score.precision:.2%}, recall {score.recall:.2%}, "
        f"F-beta {score.f_beta:.2%}"
    )


def _figure(source: str, mask: Array, truth: str, answer: Answer) -> str:
    file = io.BytesIO()
    Image.fromarray(np.pad(mask, 2)).save(file, "PNG")
    near = f"<br>distance {answer.distance}, radius {answer.radius}" * (answer.radius is not None)
    data = base64.b64encode(file.getvalue()).decode()
    return (
        f'<figure><img alt="" src="data:image/png;base64,{data}">'
        f"<figcaption><b>{_text(truth)} &rarr; {_text(in_words(answer)[0])}</b>{near}"
        f"<br>{_text(source)}</figcaption></figure>"
    )
