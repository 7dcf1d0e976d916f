"""An exported module under Icarus Verilog, where unknown bits stay unknown."""

import json
import re
import subprocess
from pathlib import Path

from gspped.model.formats import SIDE

from .conda import installed

VERSION = "13.0"
BENCH = Path(__file__).with_suffix(".v")
MASKS = 3
"""Of the vectors. This simulator is slow."""
_WRITE = re.compile(r"if \((.+)\)\n +(\S+?) ?\[(.+)\] <= .+;")


def with_collisions(source: str) -> str:
    """With unknown bits for a word that is read while it is written, as an FPGA may give."""
    modules = source.split("endmodule")
    for index, module in enumerate(modules):
        for enable, memory, address in _WRITE.findall(module):
            module = re.sub(
                rf"<= ({re.escape(memory)} ?\[(.+)\]);",
                lambda read, en=enable, at=address: (  # type: ignore[misc]
                    f"<= {en} && {at} == {read[2]} ? 'bx : {read[1]};"
                ),
                module,
            )
        modules[index] = module
    return "endmodule".join(modules)


def answers(folder: Path, source: str, language: str) -> tuple[list[str], list[str]]:
    """The beats that `source` gives for the vectors in `folder`, and those that it should give.

    The vectors are played twice, and the model is loaded through its port in between.
    """
    about = json.loads((folder / "core.json").read_text())
    if video := "frame" in about:
        settings = ", ".join(f".frame_{name}({value})" for name, value in about["frame"].items())
        defines = {"VIDEO": "1", "SETTINGS": settings, "BEATS_FILE": '"frame.hex"'}
        beats, wanted = (_lines(folder / name) for name in ("frame.hex", "reports.hex"))
    else:
        defines = {"BEATS_FILE": '"masks.hex"'}
        beats, wanted = _lines(folder / "masks.hex"), _lines(folder / "results.hex")[:MASKS]
        beats = beats[: MASKS * SIDE * SIDE // (4 * len(beats[0]))]
    parameters = {
        "IN_BITS": 4 * len(beats[0]),
        "OUT_BITS": 4 * len(wanted[0]),
        "BEATS": len(beats),
        "PACKET_BEATS": len(beats) // MASKS,
        "ANSWERS": len(wanted),
        "MODEL_BYTES": len(_lines(folder / "model.hex")),
    }
    (folder / "four_state.v").write_text(source)
    options = [f"-g{language}", *(f"-D{name}={value}" for name, value in defines.items())]
    options += [f"-Pbench.{name}={value}" for name, value in parameters.items()]
    programs = installed("iverilog", VERSION) / "bin"
    subprocess.run([programs / "iverilog", *options, BENCH, "four_state.v"], cwd=folder, check=True)
    printed = subprocess.check_output([programs / "vvp", "-n", "a.out"], cwd=folder, text=True)
    # The second frame's reports have the next number, which begins at their second bit.
    again = [f"{int(beat, 16) + 2 * video:0{len(beat)}x}" for beat in wanted]
    return re.findall(r"^[0-9a-fxzXZ]+$", printed, re.MULTILINE), wanted + again


def _lines(path: Path) -> list[str]:
    return path.read_text().split()
