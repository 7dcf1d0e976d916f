"""Whether a model fits an FPGA's block memories, and which build to advise if it does not."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from gspped.hdl.bank.templates import template_blocks
from gspped.hdl.check.references import reference_blocks
from gspped.hdl.config import Config
from gspped.model.errors import GsppedError
from gspped.model.trained import Model

from .catalogue import BOARDS
from .presets import FPGAS, FRAME_BLOCKS, PRESETS
from .spec import BoardSpec


def blocks(preset: str, config: Config) -> int:
    """Of a `robust` design, without synthesising it."""
    fixed = PRESETS[preset].blocks + FRAME_BLOCKS * config.frames
    return fixed + template_blocks(config) + reference_blocks(config)


def check_room(
    board: BoardSpec, fpga: str, preset: str, config: Config, model: Model, file: str
) -> None:
    """`file` is what to call the model in the advice."""
    if not config.method.checked or blocks(preset, config) <= FPGAS[fpga].ebr:
        return
    advice = ", or ".join(_ways(board, fpga, preset, config.frames, model, shlex.quote(file)))
    raise GsppedError(
        f"with room for {config.capacity:,} templates and {config.references:,} references, the "
        f"{preset} design needs {blocks(preset, config)} block memories, and the {fpga} has "
        f"{FPGAS[fpga].ebr}. {f'Run {advice}' if advice else 'Teach the model fewer classes'}"
    )


def _ways(
    board: BoardSpec, fpga: str, preset: str, frames: bool, model: Model, file: str
) -> Iterator[str]:
    """The most similar build that holds the model, and a smaller model that this one holds."""

    def fits(size: str, name: str, model: Model) -> bool:
        return blocks(name, PRESETS[name].config_for(model, frames)) <= FPGAS[size].ebr

    def command(size: str, name: str) -> str:
        sold = next(each for each in (board, *BOARDS.values()) if size in each.platforms)
        options = f"--fpga {size} --preset {name}{' --frames' * frames}"
        return f"`gspped build --board {sold.name} {options} --model {file}`"

    sizes = [size for size in FPGAS if FPGAS[size].ebr >= FPGAS[fpga].ebr]
    names = [name for name in reversed(PRESETS) if PRESETS[name].pixels <= PRESETS[preset].pixels]
    builds = ((s, n) for s in sizes for n in names if PRESETS[n].pixels <= FPGAS[s].most_pixels)
    if suited := next((build for build in builds if fits(*build, model)), None):
        yield command(*suited)
    capacity = PRESETS[preset].capacity
    fewer = replace(model, options=replace(model.options, capacity=capacity))
    if len(model.examples.names) <= capacity < model.options.capacity and fits(fpga, preset, fewer):
        yield f"`gspped train {file} -o {file} --capacity {capacity}` and then build again"
