"""The command line as a process: interrupted, with odd standard streams, or run twice at once."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gspped
from gspped.model.synthetic.shapes import DEMO, demo_examples, draw

PROGRAM = "import sys; from gspped.host.cli import main; sys.exit(main())"
BUILD = f"import runpy; runpy.run_path({str(Path(__file__).parents[2] / 'build.py')!r})"
NAME = "clé 鍵"
INTERRUPT = """
import signal, sys
signal.signal(signal.SIGINT, signal.{handler})

class Finder:
    def find_spec(self, name, *rest):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("as compiled libraries do") from None

sys.meta_path.insert(0, Finder())
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    examples = gspped.Examples.of(demo_examples().masks[[1, 3]], ["bolt", NAME])
    gspped.save(gspped.train(examples, gspped.Options("paper")), "m")
    for name, mask in {"key": examples.masks[1], "star": draw(DEMO["star"])}.items():
        Image.fromarray(np.pad(mask, 9)).save(f"{name}.png")


def run(line, program=PROGRAM, **options):
    """The line goes through a shell, for its redirections."""
    command = ["sh", "-c", f'exec "$0" -c "$1" {line}', sys.executable, program]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run(command, encoding="latin-1", **streams | options)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("program", "line", "module"),
    [
        (PROGRAM, "info m", "argparse"),
        (PROGRAM, "info m", "numpy"),
        (PROGRAM, "add m star star.png", "filelock"),
        (BUILD, "--help", "amaranth"),
    ],
    ids=["first", "libraries", "at work", "build.py"],
)
def test_ctrl_c_during_an_import(program, line, module):
    prelude = INTERRUPT.format(handler="default_int_handler", module=module)
    assert run(line, prelude + program) == (130, "", "")


def test_ignored_ctrl_c_stays_ignored():
    prelude = INTERRUPT.format(handler="SIG_IGN", module="numpy")
    assert run("classify m key.png", prelude + PROGRAM)[0] == 0


def test_closed_streams():
    assert run("classify m key.png --csv >&-") == (0, "", "")
    assert run("classify m gone.png 2>&-") == (1, "", "")
    assert run("add m star star.png <&- >&- 2>&-") == (0, "", "")
    assert "star" in gspped.load("m").examples.names


def test_reader_that_has_left():
    reader, writer = os.pipe()
    os.close(reader)
    assert run("classify m key.png", stdout=writer) == (141, None, "")
    assert run("--help", stdout=writer) == (0, None, "")
    status, out, _ = run("classify m gone.png key.png", stderr=writer)
    assert status == 1 and out.startswith("key.png")
    os.close(writer)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_full_disk():
    status, _, err = run("classify m key.png >/dev/full")
    assert status == 1 and err.count("\n") == 1 and "No space left" in err


def test_name_that_the_console_cannot_encode(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    for line in "info m", "classify m key.png", "classify m key.png --csv":
        status, out, _ = run(line)
        assert status == 0 and r"clé \u9375" in out
    assert json.loads(run("classify m key.png --json")[1])["label"] == NAME


def test_adds_at_once_keep_every_class():
    # All three load the model before any of them may save it.
    meet = """
import pathlib, sys, time
from gspped.host.pictures import images

def find(*arguments, find=images.find):
    pathlib.Path(sys.argv[3] + ".ready").touch()
    for _ in range(6000):
        if len(list(pathlib.Path().glob("*.ready"))) < 3:
            time.sleep(0.01)
    return find(*arguments)

images.find = find
"""
    adds = [
        subprocess.Popen([sys.executable, "-c", meet + PROGRAM, "add", "m", name, "star.png"])
        for name in "abc"
    ]
    assert [add.wait() for add in adds] == [0, 0, 0]
    assert set(gspped.load("m").examples.names) == {"bolt", NAME, *"abc"}
