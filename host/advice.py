"""What training has found out about a model, in plain words."""

from collections.abc import Iterator

from gspped.model.trained import Clash, Model

SENTENCES = {
    Clash.TURNED: "{0} and {1} are turned copies of each other, so neither gets a label. "
    "If your shapes always stand upright, train with --upright.",
    Clash.ALIKE: "{0} and {1} differ too little at 64x64 pixels, so a shape like both gets "
    "no label.",
    Clash.PROPORTIONS: "{0} and {1} differ only in their proportions, so a tilted camera can turn "
    "one into the other.",
    Clash.UNWANTED: "{2} is to be rejected, but looks like {0}, so a {0} like it gets no label.",
}


def conflicts(model: Model) -> Iterator[str]:
    """One sentence for each pair of classes, and for each picture to reject."""
    examples, told = model.examples, set()
    for clash, label, example in model.conflicts:
        other = int(examples.labels[example])
        names = examples.name(label), examples.name(other), examples.sources[example]
        if (
            subject := (clash, frozenset([label, other]), example * (clash == Clash.UNWANTED))
        ) not in told:
            told.add(subject)
            yield "Warning: " + SENTENCES[clash].format(*names)


def expectations(model: Model) -> Iterator[str]:
    trial = model.trial
    if trial is None or not trial.known:
        return
    if trial.tightened:
        yield "The classes are crowded, so the model was tightened: it rejects more and errs less."
    yield (
        f"Tried on pictures that it had not seen, it named {trial.right / trial.known:.0%} rightly "
        f"and {_rate(trial.mistaken, trial.known)} wrongly, and rejected the rest."
    )
    if trial.strangers:
        yield (
            f"Tried on classes that it had not seen, it gave a label to "
            f"{_rate(trial.admitted, trial.strangers)}. Expect the same of similar strangers."
        )


def _rate(count: int, total: int) -> str:
    return f"about one in {total / count:,.0f}" if count else "none"
