"""An FPGA shape recogniser. docs/python.md describes this interface."""

from importlib import import_module

# Importing `typing` would lengthen the time in which the command line cannot yet handle Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each name is imported on first use, so that `import gspped.hdl` does not load SciPy and Pillow.
_HOMES = {
    "Answer": "host.answers",
    "Recogniser": "host.recogniser",
    "Detection": "host.detection",
    "detect": "host.detection",
    "Inspection": "host.inspection.inspect",
    "inspect": "host.inspection.inspect",
    "Search": "host.pictures.shapes",
    "Tracker": "host.tracking.tracker",
    "AreaLimit": "model.trained",
    "read_mask": "host.pictures.reading",
    "read_examples": "host.pictures.folders",
    "Examples": "model.trained",
    "Model": "model.trained",
    "Options": "model.trained",
    "GsppedError": "model.errors",
    "extend": "model.training.extend",
    "load": "model.training.store",
    "save": "model.training.store",
    "update": "model.training.store",
    "train": "model.training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gspped' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
