import json
import shlex
from types import SimpleNamespace

import pytest

from gspped.host.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        capsys.readouterr()
        assert main(shlex.split(line)) == status
        out, err = capsys.readouterr()
        records = [json.loads(row) for row in out.splitlines()] if "--json" in line else None
        return SimpleNamespace(out=out, err=err, records=records)

    return run
