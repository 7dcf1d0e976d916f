"""Makes a model of what a camera holds. It gives the camera's own answers."""

from dataclasses import replace

import numpy as np

from ..camera.roster import Holding
from ..camera.teaching import FIRM
from ..check.check import Check
from ..check.records import ENTRY, LABELS, RINGS
from ..descriptor.method import HALF_TURN, UNKNOWN
from ..errors import GsppedError
from ..formats import Array
from ..trained import DEPTH, GUIDE, Examples, Model, Options
from .portraits import Portrait, steps


def as_model(holding: Holding, earlier: Model | None = None) -> tuple[Model, dict[int, int]]:
    """Also gives the model's label for each of the camera's, since a model's have no gaps.

    A camera keeps one picture of each class. All the pictures of an `earlier` model are kept too,
    and so are its names and options.
    """
    if not holding.labels:
        raise GsppedError("the camera has not been taught any class")
    examples, pictures = _examples(holding, earlier)
    labels = {old: int(examples.labels[picture]) for old, picture in pictures.items()}
    bank, heads = holding.bank, holding.roster["head"]

    # A group of classes goes by its first, and keeps only the references that can be reached.
    leaders = {int(heads[old]): old for old in sorted(labels, key=labels.__getitem__, reverse=True)}
    directory, owners = np.zeros(LABELS, ENTRY.dtype), []
    places: list[int] = []
    for head, leader in leaders.items():
        first, scale = bank.check.directory[head].item()
        directory[labels[leader]] = len(places) * (scale != 0), scale
        places += range(first, first + bank.check.group_sizes[head])
        owners += [(leader, scale)] * bank.check.group_sizes[head]
    references = bank.check.references[places]
    known = _by_content(earlier, "references")
    guides = [np.zeros(0, GUIDE.dtype)]
    for reference, (leader, scale) in zip(references, owners, strict=True):
        picture = pictures.get(int(reference["label"]), pictures[leader])
        index = known.get(reference["inside"].tobytes())
        if earlier and index is not None:
            guides.append(earlier.guides[index][None])
        else:
            guides.append(_guide(reference, scale, examples.masks[picture], picture))
        reference["label"] = labels.get(int(reference["label"]), UNKNOWN)

    templates, known = bank.templates.copy(), _by_content(earlier, "templates")
    origins = np.zeros(len(templates), np.int64)
    for place, template in enumerate(templates):
        leader = leaders.get(int(template["label"]), min(labels))
        index = known.get(template["elements"].tobytes())
        origins[place] = (
            earlier.origins[index] if earlier and index is not None else pictures[leader]
        )
        if template["label"] != UNKNOWN:
            template["label"] = labels[leader]

    symmetries = np.ones(len(examples.masks), np.int64)
    symmetries[list(pictures.values())] = holding.roster["symmetry"][list(pictures)]
    if earlier and earlier.symmetries is not None:
        symmetries[: len(earlier.symmetries)] = earlier.symmetries
    settings = bank.settings.copy()
    settings["references"] = len(references)
    turn = int(settings["upright"][0])
    usual = Options(upright=turn * 180 / HALF_TURN if turn < HALF_TURN else None)
    options = earlier.options if earlier else replace(usual, reading={"whole_frames": True})
    options = replace(options, capacity=max(options.capacity, len(templates)))
    bank = replace(bank, templates=templates, settings=settings, check=Check(directory, references))
    return Model(examples, options, bank, origins, np.concatenate(guides), symmetries), labels


def _examples(holding: Holding, earlier: Model | None) -> tuple[Examples, dict[int, int]]:
    """With the place of each class's picture, by the camera's label."""
    examples = earlier.examples if earlier else None
    places: dict[int, int] = {}
    for label in holding.labels:
        picture, name = holding.picture(label), holding.name(label)
        if examples:
            same = (examples.masks == picture).all(axis=(1, 2)) & (examples.labels != UNKNOWN)
            if len(free := np.setdiff1d(np.flatnonzero(same), list(places.values()))):
                places[label] = int(free[0])
                continue
            while name in examples.names:
                name += "'"
        sources = [f"{name}/from the camera"]
        places[label] = len(examples.masks) if examples else 0
        examples = (
            examples.extended(picture[None], name, sources)
            if examples
            else Examples.of(picture[None], [name], sources)
        )
    assert examples
    if lacking := set(range(len(examples.names))) - set(examples.labels[list(places.values())]):
        names = ", ".join(examples.names[label] for label in sorted(lacking))
        raise GsppedError(f"it has classes that the camera lacks, which would be lost: {names}")
    return examples, places


def _by_content(model: Model | None, kind: str) -> dict[bytes, int]:
    if not model:
        return {}
    bank = model.bank
    rows = bank.templates["elements"] if kind == "templates" else bank.check.references["inside"]
    return {row.tobytes(): index for index, row in enumerate(rows)}


def _guide(reference: Array, scale: int, picture: Array, origin: int) -> Array:
    """The depths are the picture's, as far as they agree with which points are firm."""
    portrait = Portrait(picture, mirrored=bool(reference["mirrored"]))
    tolerance = int(DEPTH.saturate(steps(100 * FIRM / 4 / portrait.length) + 1) - 1)
    depths, firm = portrait.depths(scale), reference["firm"][:, None] >> np.arange(RINGS) & 1
    depths = np.where(firm, np.maximum(depths, tolerance + 1), np.minimum(depths, tolerance))
    return GUIDE(origin=[origin], tolerance=tolerance, depths=depths.reshape(1, -1))
