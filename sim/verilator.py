"""Verilator and its C++ compiler, installed from conda-forge into the user's cache on first use."""

import asyncio
import os
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gspped.model.errors import GsppedError

VERSION = "5.052"
"""cocotb 2 needs a newer Verilator than most distributions ship."""

OPTIONS = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--output-split", "0", "--quiet-stats"]
"""The Verilog is generated, so its style is of no interest."""


def environment() -> dict[str, str]:
    """The variables under which `verilator`, `make` and the compiler are the cached ones."""
    cache = user_cache_path("gspped", ensure_exists=True)
    prefix = cache / f"verilator-{VERSION}"
    complete = prefix / "complete"
    with FileLock(cache / "verilator.lock"):
        if not complete.exists():
            print(f"Installing Verilator {VERSION} into {prefix}", file=sys.stderr)
            asyncio.run(_install(prefix))
            complete.touch()
    return {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}",
        "VERILATOR_ROOT": str(prefix / "share" / "verilator"),
        # Verilator's own run-time library is then compiled once, not for each design.
        "OBJCACHE": "ccache",
        "CCACHE_DIR": str(cache / "ccache"),
        "CCACHE_MAXSIZE": "200M",
    }


async def _install(prefix: Path) -> None:
    import rattler

    try:
        packages = await rattler.solve(
            ["conda-forge"],
            [f"verilator ={VERSION}", "ccache", "zlib"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, prefix, show_progress=False)
    except Exception as error:  # rattler's exceptions share no narrower base
        raise GsppedError(f"cannot install Verilator from conda-forge: {error}") from error
