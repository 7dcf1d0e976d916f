"""What the wheel holds, and which way the imports run."""

import ast
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = "model", "hdl", "boards", "sim", "host"
FORBIDDEN = {
    "model": {"amaranth", "PIL", "cv2", "gspped.hdl", "gspped.boards", "gspped.sim", "gspped.host"},
    "hdl": {"amaranth_boards", "gspped.boards", "gspped.sim", "gspped.host"},
    "boards": {"gspped.sim", "gspped.host"},
}


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*.*") if "__pycache__" not in path.parts]


@pytest.mark.parametrize("folder", [*PACKAGES, "tests"])
def test_imports_run_one_way(folder):
    # From the root of a checkout, `import model` would load a second copy of the package.
    forbidden = FORBIDDEN.get(folder, set()) | set(PACKAGES)
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom) and not node.level:
                names = [node.module]
            assert not [n for n in names for f in forbidden if f"{n}.".startswith(f"{f}.")], path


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
