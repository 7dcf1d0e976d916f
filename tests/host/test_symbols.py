"""Symbols in several pieces: on a plain background, in whole frames, and in a busy picture."""

from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

import gspped
from gspped.host.benchmarks import trays
from gspped.host.commands import export
from gspped.host.symbols import symbols_of
from gspped.model.synthetic import shapes
from gspped.model.synthetic.shapes import box, cut, disc, union


def ring(radius, x=0, y=0):
    return cut(disc(radius, x, y), disc(0.55 * radius, x, y))


def written(text):
    page = np.zeros((260, 200 * len(text)), np.uint8)
    return cv2.putText(page, text, (30, 200), 255, cv2.FontFace("sans"), 200, 700)[1] > 127


SLASH = shapes.polygon(np.array([0.5 - 0.9j, 0.68 - 0.9j, -0.5 + 0.9j, -0.68 + 0.9j]))
SIGNS = {
    "i": union(box(-0.13, -0.4, 0.13, 0.9), disc(0.16, 0, -0.72)),
    "l": box(-0.18, -0.9, 0.18, 0.9),
    "o": ring(0.9),
    "percent": union(ring(0.33, -0.55, -0.5), SLASH, ring(0.33, 0.55, 0.5)),
    "star": shapes.DEMO["star"],
}
DRAWN = {name: shapes.draw(outline, 384) for name, outline in SIGNS.items()}
PATTERNS = gspped.Search(patterns=True)


@pytest.fixture(scope="module")
def signs():
    return gspped.train(trays.examples_of(DRAWN))


@pytest.fixture(scope="module")
def values():
    numerals = {text: written(text) for text in ("5", "50", "500", "20")}
    return gspped.Recogniser(gspped.train(trays.examples_of(numerals)))


def sheet(names, degrees=0):
    size = 260 * len(names), 300
    poses = (trays.posed(DRAWN[name], 110, degrees) for name in names)
    return [trays.laid(part, 130 + 260 * place, 150, size) for place, part in enumerate(poses)]


def answers(model, layers, **search):
    recogniser, pixels = gspped.Recogniser(model), trays.photographed(layers)
    found = gspped.detect(recogniser, pixels, gspped.Search(**search))
    return [e.answer.label or e.answer.verdict for e in sorted(found, key=lambda e: e.shape.centre)]


@pytest.mark.parametrize("degrees", [0, 50, 170])
def test_pieces_are_read_together_and_lone_ones_keep_their_labels(signs, degrees):
    assert answers(signs, sheet(list(SIGNS), degrees)) == list(SIGNS)


def test_a_piece_of_a_damaged_symbol_gets_no_label(signs):
    (layer,) = sheet(["percent"])
    count, pieces = cv2.connectedComponents(layer.view(np.uint8))
    assert count == 4
    for ring in np.argsort(np.bincount(pieces.ravel()))[:2]:
        found = answers(signs, [layer & (pieces != ring)])
        assert found and not set(found) & set(SIGNS)


def test_a_piece_at_the_edge_may_have_its_neighbour_beyond(signs):
    stem = trays.posed(DRAWN["l"], 110)
    assert answers(signs, [trays.laid(stem, 130, 62, (260, 300))]) == ["piece"]


def test_the_front_end_rejects_what_may_be_a_piece(signs):
    assert set(symbols_of(signs).pieces) == {"l", "o"}
    found = answers(signs, sheet(list(SIGNS)), whole_frames=True)
    assert set(found) & set(SIGNS) == {"star"}


def test_the_board_turns_from_whole_frames_to_masks_and_back(signs):
    pixels = trays.photographed(sheet(["star", "o", "star"]))
    with gspped.Recogniser(signs, "sim", frames=True) as board:
        for whole_frames, first in (True, None), (False, "o"), (True, None):
            found = gspped.detect(board, pixels, gspped.Search(whole_frames=whole_frames))
            assert {each.answer.label for each in found} == {first, "star"}


def test_a_model_of_whole_parts_has_no_symbols(demo_model):
    symbols = symbols_of(demo_model)
    assert not symbols.own and not symbols.pieces


def note(text, degrees=0, seed=0):
    """Print on a blotchy ground, among other print."""
    random, size = np.random.default_rng(seed), (640, 400)
    others = zip(shapes.background(8, random), range(50, 640, 77), strict=True)
    layers = [trays.laid(trays.posed(mask, 55), x, 45 + x % 2 * 310, size) for mask, x in others]
    if text:
        layers.append(
            trays.laid(
                trays.posed(written(text), 55 * max(len(text), 1.4), degrees), 320, 200, size
            )
        )
    light = cv2.resize(random.uniform(0.55, 1.1, (7, 10)), size, interpolation=cv2.INTER_CUBIC)
    return trays.photographed(layers, light=light, noise=4, seed=seed)


def read(recogniser, pixels):
    return [each.answer.label for each in gspped.detect(recogniser, pixels, PATTERNS)]


@pytest.mark.parametrize("text", ["5", "50", "500", "20"])
@pytest.mark.parametrize("negative", [False, True])
def test_a_value_is_read_whole_in_either_polarity(values, text, negative):
    pixels = note(text, 30 * len(text), seed=len(text))
    (found,) = gspped.detect(values, ~pixels if negative else pixels, PATTERNS)
    assert found.answer.label == text
    assert found.shape.centre == pytest.approx((320, 200), abs=10)


@pytest.mark.parametrize("text", ["", "5000", "200", "57", "75", "150"])
def test_an_untaught_value_is_not_read_as_a_part_of_itself(values, text):
    assert read(values, note(text)) == []


@pytest.mark.parametrize("right", [300, 345, 370])
def test_a_value_that_leaves_the_picture_is_not_read_as_a_smaller_one(values, right):
    assert read(values, note("500")[:, :right]) == []


def test_from_a_scan_to_an_answer(cli):
    Image.fromarray(note("50", seed=1)).save("scan.png")
    Image.fromarray(note("50", 75, seed=2)).save("photo.png")
    cli("extract scan.png --region 250,140,140,120 --patterns -o teach/50")
    cli("train teach -o m.gspped")
    (found,) = cli("detect m.gspped photo.png --patterns --json").records
    assert found["label"] == "50" and found["angle"] == pytest.approx(75, abs=3)


def test_an_export_names_the_classes_that_the_front_end_loses(signs, cli, monkeypatch):
    monkeypatch.setattr(export, "export", lambda *_, **__: [])
    gspped.save(signs, "m.gspped")
    said = cli("export --frames --model m.gspped -o video").err
    assert "whole: i, percent." in said and "pieces of those: l, o." in said


def test_patterns_need_the_check(cli):
    paper = gspped.train(shapes.demo_examples(), gspped.Options(method="paper"))
    with pytest.raises(gspped.GsppedError, match="needs the check"):
        read(gspped.Recogniser(paper), note(""))
    gspped.save(paper, "m.gspped")
    assert "needs the check" in cli("detect m.gspped unopened.mp4 --patterns", 1).err


def test_patterns_are_followed_through_a_video(values, cli):
    gspped.save(values.model, "m.gspped")
    frames = [Image.fromarray(np.roll(note("50"), 4 * step, axis=1)) for step in range(6)]
    frames[0].save("notes.gif", save_all=True, append_images=frames[1:], duration=40)
    records = cli("detect m.gspped notes.gif --patterns --json").records
    seen = Counter((record["label"], record["track"]) for record in records if record["label"])
    assert len(seen) == 1 and next(iter(seen))[0] == "50"
