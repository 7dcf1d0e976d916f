"""A recogniser that is closed, shared by threads, or given a model that does not suit."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from gspped import GsppedError, Options, Recogniser, train
from gspped.model.check.check import Check

DEVICES = ["model", "sim"]


@pytest.mark.parametrize("device", DEVICES)
def test_use_after_close_is_an_error(demo_model, device):
    with Recogniser(demo_model, device) as recogniser:
        recogniser.close()
    calls = [lambda: recogniser.classify(demo_model.examples.masks)]
    calls += [lambda: recogniser.use(demo_model)]
    if board := recogniser.board:
        board.close()
        calls += [board.identify, board.link.transport.reset]
    for call in calls:
        with pytest.raises(GsppedError, match="has been closed"):
            call()


@pytest.mark.parametrize("device", DEVICES)
def test_threads_get_their_own_answers_while_the_model_changes(demo_model, device):
    examples, templates = demo_model.examples, demo_model.bank.templates.copy()
    last = len(examples.names) - 1
    check = Check(demo_model.bank.check.directory.copy(), demo_model.bank.check.references.copy())
    templates["label"] = last - templates["label"]
    check.references["label"] = last - check.references["label"]
    check.directory[: last + 1] = check.directory[last::-1]
    renumbered = replace(
        demo_model,
        examples=replace(examples, names=examples.names[::-1], labels=last - examples.labels),
        bank=replace(demo_model.bank, templates=templates, check=check),
    )

    def work(label):
        recogniser.use([demo_model, renumbered][label % 2])
        assert not recogniser.board or recogniser.board.counters()["dropped"] == 0
        return {answer.label for answer in recogniser.classify([examples.masks[label]] * 20)}

    with Recogniser(demo_model, device) as recogniser, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(last + 1))) == [{name} for name in examples.names]


def test_refused_model_leaves_the_old_one_in_use(demo_model):
    with Recogniser(demo_model, "sim") as recogniser:
        with pytest.raises(GsppedError, match="not built for the paper method"):
            recogniser.use(train(demo_model.examples, Options("paper")))
        answers = recogniser.classify(demo_model.examples.masks)
    assert tuple(answer.label for answer in answers) == demo_model.examples.names


def test_recogniser_can_be_sent_to_another_process(demo_model):
    copy = pickle.loads(pickle.dumps(Recogniser(demo_model)))
    assert copy.classify(demo_model.examples.masks[:1])[0].label == "arrow"
