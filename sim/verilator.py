"""Verilator and its C++ compiler, installed from conda-forge into the user's cache on first use."""

import os

from .conda import installed

VERSION = "5.052"
"""cocotb 2 needs a newer Verilator than most distributions ship."""

OPTIONS = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--output-split", "0", "--quiet-stats"]
"""The Verilog is generated, so its style is of no interest."""


def environment() -> dict[str, str]:
    """The variables under which `verilator`, `make` and the compiler are the cached ones."""
    prefix = installed("verilator", VERSION, "ccache", "zlib")
    return {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}",
        "VERILATOR_ROOT": str(prefix / "share" / "verilator"),
        # Verilator's own run-time library is then compiled once, not for each design.
        "OBJCACHE": "ccache",
        "CCACHE_DIR": str(prefix.with_name("ccache")),
        "CCACHE_MAXSIZE": "200M",
    }
