"""The paper's experiments (figures 6, 9, 10, 13 and 16, and table 2) on the `views` suite."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gspped.model.bank import Bank
from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import METHODS, PAPER
from gspped.model.formats import BYTE, Array
from gspped.model.mask import fit
from gspped.model.synthetic.views import blob_noise
from gspped.model.trained import Model, Options
from gspped.model.training import radii
from gspped.model.training.extend import extend
from gspped.model.training.prune import prune

from .. import outputs
from .accuracy import score, trained
from .suites import VIEWS, Row, percent

AXES = {
    "filter": ("thresholds", ["precision", "recall"]),
    "cutoff": ("cutoff ratio", ["recall", "templates"]),
    "candidates": ("candidate ratio", ["templates added", "shapes gained"]),
    "vigilance": ("vigilance", ["precision", "recall"]),
    "noise": ("added blob noise", ["precision", "recall"]),
}
"""For each experiment, what is varied and what is drawn."""


def experiments(data: Path) -> Iterator[Row]:
    examples, (masks, truth) = VIEWS.training(data), VIEWS.testing(data)

    def row(experiment: str, series: str, x: object, model: Model, shown: Array = masks) -> Row:
        found = score(model, shown, truth)
        figures = {"precision": percent(found.precision), "recall": percent(found.recall)}
        return {
            "experiment": experiment,
            "series": series,
            "x": x,
            "templates": len(model.bank.templates),
            **figures,
        }

    paper = trained(examples, Options(PAPER.name, False))
    yield row("filter", "paper", "none", _unfiltered(paper))
    yield row("filter", "paper", "deviations", paper)
    yield row(
        "filter", "paper", "searched", trained(examples, Options(PAPER.name, search_filter=True))
    )

    for name, method in METHODS.items():
        model = trained(examples, Options(name, False))
        for cutoff in 0, 0.2, 0.4, 0.5, 0.6, 0.8, 1:
            for order, crowded in ("crowded first", True), ("lonely first", False):
                kept = model.bank.templates[prune(method, model.bank.templates, cutoff, crowded)]
                yield row(
                    "cutoff",
                    f"{name}, {order}",
                    cutoff,
                    replace(model, bank=replace(model.bank, templates=kept)),
                )
        for vigilance in 0.8, 0.9, 1, 1.1, 1.25:
            yield row(
                "vigilance", name, vigilance, trained(examples, Options(name, vigilance=vigilance))
            )
        random = np.random.default_rng(0)
        for ratio in 0, 0.05, 0.1, 0.2, 0.3:
            noisy = np.array([fit(blob_noise(mask, ratio, random)) for mask in masks])
            yield row("noise", name, ratio, model, noisy)

        # One half of the test folder is the film, class after class, and the other the judge.
        roomy = replace(model, options=replace(model.options, capacity=4096))
        before = score(model, masks[1::2], truth[1::2])
        for ratio in 0.5, 0.6, 0.75, 0.9, 0.95:
            grown = extend(roomy, masks[::2], ratio)
            after = score(grown, masks[1::2], truth[1::2])
            yield {
                "experiment": "candidates",
                "series": name,
                "x": ratio,
                "templates added": len(grown.bank.templates) - len(model.bank.templates),
                "shapes gained": after.correct - before.correct,
                "precision before": percent(before.precision),
                "precision": percent(after.precision),
            }


def _unfiltered(model: Model) -> Model:
    examples, templates = model.examples, model.bank.templates.copy()
    settings = radii.filter_settings(PAPER, np.full(PAPER.feature_count, BYTE.high))
    samples = describe(PAPER, examples.masks)
    templates["radius"] = radii.paper_radii(
        PAPER, templates, templates["label"], samples, examples.labels, settings
    )
    return replace(model, bank=Bank(PAPER, templates, settings))


def draw(rows: list[Row], path: Path) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(16, 6), dpi=80, layout="constrained")
    for column, (name, (varied, shown)) in zip(
        figure.subplots(2, len(AXES)).T, AXES.items(), strict=True
    ):
        own = [row for row in rows if row["experiment"] == name]
        for plot, quantity in zip(column, shown, strict=True):
            for series in dict.fromkeys(row["series"] for row in own):
                points = [(row["x"], row[quantity]) for row in own if row["series"] == series]
                colour = "C0" if series.startswith("robust") else "C1"
                style = "o" if name == "filter" else "o--" if "lonely" in series else "o-"
                plot.plot(
                    *zip(*points, strict=True), style, color=colour, label=series, markersize=4
                )
            unit = ", %" if quantity in ("precision", "recall") else ""
            plot.set(xlabel=varied, ylabel=quantity + unit)
            plot.grid(alpha=0.3)
        column[0].legend(fontsize="small")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    outputs.save_picture(np.asarray(canvas.buffer_rgba())[..., :3], path)
