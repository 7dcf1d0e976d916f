"""How large a feature must be for the check to see it, on plates that are drawn here."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from gspped.model.mask import fit
from gspped.model.synthetic.shapes import Outline, box, cut, disc, draw, union
from gspped.model.synthetic.views import view
from gspped.model.trained import Examples
from gspped.model.training.train import train

from ..recogniser import Recogniser
from .suites import Row, percent

SIZES = 4, 6, 8, 10, 12, 14
"""Of a feature, in percent of the plate's length."""
HALF_WIDTH, HALF_HEIGHT = 0.85, 0.55
HOLES = (-0.6, -0.3), (-0.35, 0.3), (0.1, 0.27), (0.6, 0.2)
VIEWS, TILT = 200, 10


def features() -> Iterator[Row]:
    """The share of views that get the plate's label. Each has its feature in another place."""
    random = np.random.default_rng(0)
    for size in SIZES:
        side = size / 100 * 2 * np.hypot(HALF_WIDTH, HALF_HEIGHT)
        plates = [_plates(side, random) for _ in range(VIEWS)]
        taught = Examples.of(fit(draw(plates[0]["as taught"]))[None], ["plate"])
        recogniser = Recogniser(train(taught))
        row: Row = {"size, %": size}
        for name in plates[0]:
            views = [view(draw(each[name]), random, TILT, damage=0)[0] for each in plates]
            labels = [answer.label for answer in recogniser.answers(np.array(views))]
            row[f"{name}, %"] = percent(labels.count("plate") / VIEWS)
        yield row


def _plates(side: float, random: Generator) -> dict[str, Outline]:
    blank = box(-HALF_WIDTH, -HALF_HEIGHT, HALF_WIDTH, HALF_HEIGHT)
    holes = [disc(side / 2, *centre) for centre in random.permutation(HOLES)]
    plate, x = cut(blank, *holes), random.uniform(-0.2, 0.6)
    square = box(x - side / 2, -HALF_HEIGHT - side, x + side / 2, -HALF_HEIGHT + side)
    return {
        "as taught": plate,
        "notch": cut(plate, square),
        "tab": union(plate, square),
        "extra hole": cut(plate, disc(side / 2, x, random.uniform(-0.35, -0.1))),
        "missing hole": cut(blank, *holes[1:]),
    }
