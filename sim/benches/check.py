"""Masks, stances and the search's results in, final results out, for every kind of group."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gspped.hdl.check import check as hdl
from gspped.hdl.config import Config
from gspped.model.check.check import Check
from gspped.model.check.fan import fan, spokes
from gspped.model.check.records import (
    ADDRESS,
    ENTRY,
    GROUP_SIZE,
    HEADER,
    LABELS,
    RAYS,
    REFERENCE,
    RINGS,
    SCALE,
    SPOKES,
    WORD,
)
from gspped.model.descriptor.method import HALF_TURN, UNKNOWN
from gspped.model.descriptor.stance import STANCE
from gspped.model.formats import Array
from gspped.model.verdict import Verdict

from .stimuli import Stimuli, Traffic, Traffics


def component(config: Config) -> hdl.Check:
    return hdl.Check(config)


def traffic(stimuli: Stimuli) -> Traffics:
    method, random, count = stimuli.method, stimuli.random, len(stimuli.masks)
    verdicts = set()
    for check, upright in zip(checks(stimuli), (HALF_TURN, HALF_TURN, 200), strict=True):
        drawn = {
            name: random.integers(f.high + 1, size=count)
            for name, f in method.result.fields.items()
        }
        verdict = np.where(
            random.random(count) < 0.85, 0, random.integers(Verdict.DIFFERS, size=count)
        )
        searched = method.result(**drawn | {"label": np.arange(count), "verdict": verdict})
        settings = np.zeros(1, method.settings.dtype)
        settings["upright"], settings["least"] = upright, 9
        results = check(stimuli.masks, stimuli.stances, searched, settings).results
        verdicts |= set(results["verdict"][verdict == Verdict.ACCEPTED].tolist())
        plain = stimuli.traffic(
            i=method.result.integers(searched),
            mask=stimuli.words(stimuli.masks),
            stance=STANCE.integers(stimuli.stances),
            o=method.result.integers(results),
        )
        levels = {"settings": method.settings.integers(settings)[0]}
        yield replace(plain, setup=pokes(check), levels=levels, timed=check.group_sizes.max() == 1)
    wanted = {Verdict.ACCEPTED, Verdict.AMBIGUOUS, Verdict.DIFFERS, Verdict.TOO_SMALL}
    assert verdicts == wanted, "the checks must lead to every verdict"

    places = np.r_[0, LABELS - 1, LABELS, random.integers(len(check.words), size=60)]
    addresses = (places - LABELS) % (1 << ADDRESS.bits)
    asked, answers = {"peek": addresses.tolist()}, {"peeked": WORD.integers(check.words[places])}
    yield Traffic(asked, answers, len(places), pokes(check), timed=False)


def checks(stimuli: Stimuli) -> Iterator[Check]:
    """In each, label k leads to references that resemble mask k. The first has one for each."""
    random, count, room = stimuli.random, len(stimuli.masks), stimuli.config.references
    for sizes in (0, 1, 1, 1), (1, 2, 3), (0, 1, 2):
        directory, groups = np.zeros(LABELS, ENTRY.dtype), [np.zeros(0, REFERENCE.dtype)]
        for label in range(count)[::-1]:
            full = label == count - 5 and max(sizes) == 3
            first = sum(map(len, groups))
            size = min(GROUP_SIZE if full else random.choice(sizes), room - first)
            if size:
                scale = random.choice([1, SCALE.high, *random.integers(40, 100, 6)])
                directory[label] = first, scale
                groups.append(_group(stimuli, label, scale, int(size)))
                # A group that is never closed ends at the largest size.
                groups[-1]["last"][-1] = size < GROUP_SIZE
        yield Check(directory, np.concatenate(groups))


def _group(stimuli: Stimuli, shape: int, scale: int, size: int) -> Array:
    random, stance = stimuli.random, stimuli.stances[shape : shape + 1]
    seen = fan(stimuli.masks[shape : shape + 1], stance, np.array([scale]))
    # The shifts at which the stream begins and ends are the likeliest to go wrong.
    shifts = random.choice([0, 1, 2, RAYS - 1, RAYS // 2, *random.integers(RAYS, size=3)], size)
    noise, firm = (random.random((size, SPOKES, RINGS)) < share for share in (0.02, 0.2))
    firm &= ~noise | (random.random((size, 1, 1)) < 0.2)
    inside, weights = (
        np.vstack([spokes(seen, shift) for shift in shifts]) ^ noise,
        1 << np.arange(RINGS),
    )
    drawn = {name: random.integers(f.high + 1, size=size) for name, f in HEADER.fields.items()}
    near = {
        "label": random.choice([0, 0, 1, UNKNOWN - 1, UNKNOWN], size),
        "shortest": np.maximum(
            stance["elongation"] - random.choice([-1, 0, 0, 0, 9, 9, 9], size), 0
        ),
        "longest": np.maximum(
            stance["elongation"] + random.choice([-1, 0, 0, 0, 9, 9, 9], size), 0
        ),
        "sway": random.choice([0, 1, 2, 9, RAYS // 4, RAYS // 4], size),
        "axial": random.random(size) < 0.2,
        "last": 0,
    }
    return REFERENCE(inside=inside @ weights, firm=firm @ weights, **drawn | near)


def pokes(check: Check) -> dict[str, list[int]]:
    words = enumerate(WORD.integers(check.words), -LABELS)
    return {
        "poke": [address % (1 << ADDRESS.bits) | word << ADDRESS.bits for address, word in words]
    }
