"""Whether a model fits an FPGA's block memories, and which build to advise if it does not."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from gspped.hdl.bank.templates import template_blocks
from gspped.hdl.check.references import reference_blocks
from gspped.hdl.config import Config
from gspped.hdl.frames.backlog import MARK, WORD, room_for_items, room_for_words
from gspped.hdl.frames.formats import KEPT
from gspped.hdl.frames.sieve import ENTRY
from gspped.hdl.parts.memories import DEEPEST, slice_width
from gspped.model.errors import GsppedError
from gspped.model.trained import Model

from .catalogue import BOARDS
from .presets import FPGAS, PRESETS, on_board
from .spec import BoardSpec

FRAME_BLOCKS = 23
"""Those block memories of the front end that are the same in every build."""
CAMERA_BLOCKS = 95


def blocks(preset: str, config: Config) -> int:
    """Of a `robust` design, without synthesising it."""
    fixed = PRESETS[preset].blocks + (_frame_blocks(config) if config.frames else 0)
    fixed += CAMERA_BLOCKS * config.camera
    return fixed + template_blocks(config) + reference_blocks(config)


def _frame_blocks(config: Config) -> int:
    """Each memory of the front end is cut into slices of whole blocks."""

    def sliced(bits: int, depth: int) -> int:
        rows = min(depth, DEEPEST)
        return -(-bits // slice_width(rows)) * depth // rows

    items = room_for_items(config)
    return (
        FRAME_BLOCKS
        + 2 * (config.frame_pixels > 2)
        + sliced(KEPT.size, 2048) * config.runs // 2048
        + sliced(config.runs.bit_length() - 1, config.runs)
        + sliced(WORD.size, room_for_words(config))
        + sliced(MARK.size, max(items, 1024))
        + sliced(ENTRY.size, items)
    )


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


def check_camera_room(preset: str, config: Config) -> None:
    if (needed := blocks(preset, config)) > FPGAS["85F"].ebr:
        raise GsppedError(
            f"a camera with this much room needs {needed} block memories, and the 85F has "
            f"{FPGAS['85F'].ebr}. Choose a smaller --capacity, --references or --runs"
        )


def _ways(
    board: BoardSpec, fpga: str, preset: str, frames: bool, model: Model, file: str
) -> Iterator[str]:
    """The most similar build that holds the model, and a smaller model that this one holds."""

    def fits(size: str, name: str, model: Model) -> bool:
        return blocks(name, on_board(PRESETS[name].config_for(model, frames))) <= FPGAS[size].ebr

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
