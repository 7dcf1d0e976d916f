"""Simulators from conda-forge, installed into the user's cache on first use."""

import asyncio
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gspped.model.errors import GsppedError


def installed(package: str, version: str, *companions: str) -> Path:
    """The folder that holds the package's `bin`."""
    cache = user_cache_path("gspped", ensure_exists=True)
    prefix = cache / f"{package}-{version}"
    complete = prefix / "complete"
    with FileLock(cache / f"{package}.lock"):
        if not complete.exists():
            print(f"Installing {package} {version} into {prefix}", file=sys.stderr)
            try:
                asyncio.run(_install([f"{package} ={version}", *companions], prefix))
            except Exception as error:  # rattler's exceptions share no narrower base
                raise GsppedError(f"cannot install {package} from conda-forge: {error}") from error
            complete.touch()
    return prefix


async def _install(wanted: list[str], prefix: Path) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
    await rattler.install(packages, prefix, show_progress=False)
