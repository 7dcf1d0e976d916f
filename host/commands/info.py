from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from gspped.model.descriptor.method import PAPER, UNKNOWN
from gspped.model.trained import DEPTH_STEP, Model
from gspped.model.training import store
from gspped.model.training.review import review

from ..advice import conflicts, expectations
from ..console import Console
from . import model_argument


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)


def run(args: Namespace, console: Console) -> None:
    describe_model(store.load(args.model), args.model, console)


def describe_model(model: Model, path: Path, console: Console) -> None:
    examples, options, templates = model.examples, model.options, model.bank.templates
    found, taught = review(model), examples.taught
    unknown = np.count_nonzero(examples.labels == UNKNOWN)
    console.line(
        f"{path}: {options.method} method, {len(templates)} of {options.capacity} templates, "
        f"{f'{len(model.guides)} references, ' * model.bank.method.checked}"
        f"vigilance {options.vigilance:g}, "
        f"{f'upright within {options.upright:g} degrees, ' if options.upright else ''}"
        f"{'with' if options.mirror else 'without'} mirror images, "
        f"{unknown} shapes to reject, checksum {model.bank.checksum:08x}"
    )
    console.table(
        ["class", "label", "shapes", "templates", "tolerance", "simulated views recognised"],
        (
            [
                name,
                label,
                sum(examples.labels[taught] == label),
                sum(model.classes == label),
                _tolerance(model, label),
                f"{share:.0%}",
            ]
            for label, (name, share) in enumerate(
                zip(examples.names, found.recognised, strict=True)
            )
        ),
    )
    if learnt := np.count_nonzero(~taught):
        used = np.count_nonzero(~taught[np.unique(model.origins)])
        console.line(f"Shapes learnt online: {learnt}, of which {used} are in use")
    if options.reading:
        reading = (f"{name.replace('_', ' ')} {value}" for name, value in options.reading.items())
        console.line(f"Pictures were read with: {', '.join(reading)}")
    for limit in options.areas:
        upper = "up" if limit.greatest is None else f"to below {limit.greatest:.0f}"
        console.line(f"Area of {limit.label}: from {limit.least:.0f} {upper}, in pixels")
    told = {frozenset((each.label, examples.labels[each.example])) for each in model.conflicts}
    for first, second in (pair for pair in found.confusable if frozenset(pair) not in told):
        console.line(
            f"Hard to tell apart, so often rejected: "
            f"{examples.name(first)} and {examples.name(second)}"
        )
    for line in (*conflicts(model), *expectations(model)):
        console.line(line)
    for index, like in found.suspects:
        console.line(
            f"May be mislabelled: {examples.sources[index]} looks like {examples.name(like)}"
        )
    if options.method == PAPER.name:
        console.line("The paper method is safe only with many pictures of shapes to reject.")


def _tolerance(model: Model, label: int) -> str:
    tolerances = model.guides["tolerance"][model.bank.check.references["label"] == label]
    return f"{tolerances.max() * DEPTH_STEP:.1f}%" if len(tolerances) else "none"
