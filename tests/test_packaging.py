"""What the wheel holds, and which way the imports run."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = "model", "hdl", "boards", "sim", "host"


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*.*") if "__pycache__" not in path.parts]


@pytest.mark.parametrize(
    ("file", "planted", "broken"),
    [
        ("model/mask.py", "", None),
        ("model/mask.py", "from ..host import cli", "Imports run one way"),
        ("sim/wire.py", "import gspped.host.console", "Imports run one way"),
        ("host/pictures/images.py", "def lazy():\n    from . import reading", "No cycles"),
        ("model/descriptor/axes.py", "from .. import bank", "No cycles"),
        ("model/mask.py", "import cv2", "The model knows no hardware"),
        ("hdl/config.py", "from model import mask", "The package is imported under one name"),
        ("hdl/config.py", "import amaranth_boards", "The components know no board"),
    ],
)
def test_lint_notices_a_planted_import(tmp_path, file, planted, broken):
    package = tmp_path / "gspped"
    shutil.copytree(ROOT / "api", package)
    for folder in PACKAGES:
        shutil.copytree(ROOT / folder, package / folder)
    (package / file).write_text(f"{(package / file).read_text()}{planted}\n")
    linter = Path(sys.executable).with_name("lint-imports")
    command = [linter, "--config", ROOT / "pyproject.toml", "--no-cache"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == bool(broken), done.stdout
    assert not broken or re.search(f"^{broken}.* BROKEN", done.stdout, re.MULTILINE)


def test_wheel_holds_every_source_under_one_name(tmp_path):
    tree = tmp_path / "tree"
    shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "out", "build", "*.egg-info"))
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, tree]
    subprocess.run(command, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    wanted = {
        f"gspped/{path.relative_to(ROOT).as_posix()}" for p in PACKAGES for path in sources(p)
    }
    assert names == wanted | {"gspped/__init__.py"}
