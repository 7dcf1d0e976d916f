"""What the flow does to Yosys's netlist. Sums are judged by Yosys's own model of a carry cell."""

import itertools
import json

import pytest

from gspped.boards import blocks, carries, tools
from gspped.model.errors import GsppedError

GATES = ["{0}", "~{0}", "{0} ^ {1}", "{0} ~^ {1}", "{0} & ~{1}", "{0} | ~{1}", "6'b101100"]
SUMS = [
    f"({x.format('a', 'b')}) {operator} ({y.format('c', 'd')})"
    for x, y in itertools.product(GATES, repeat=2)
    for operator in "+-"
]
# Each sum has inputs of its own, or its gates would have several readers and stay.
DESIGN = "\n".join(
    [
        f"module top (input [{24 * len(SUMS) - 1}:0] i, output [{6 * len(SUMS) - 1}:0] o);",
        *(
            f"if (1) begin wire [5:0] a, b, c, d; assign {{a, b, c, d}} = i[{24 * k} +: 24];"
            f" assign o[{6 * k} +: 6] = {text}; end"
            for k, text in enumerate(SUMS)
        ),
        "endmodule",
    ]
)
PROOF = """
read_json after.json; rename top after; read_verilog top.v
read_verilog -DNO_INCLUDES +/lattice/common_sim.vh +/lattice/ccu2c_sim.vh
miter -equiv -make_assert top after miter; hierarchy -top miter; proc; flatten -wb; opt -fast
sat -verify -prove-asserts miter
"""


def synthesise(design, folder):
    (folder / "top.v").write_text(design)
    script = "synth_ecp5 -nowidelut -top top -json top.json"
    tools.run("yosys", "-p", script, "top.v", folder=folder)
    return json.loads((folder / "top.json").read_text())["modules"]["top"]


@pytest.fixture(scope="module")
def synthesised(tmp_path_factory):
    return json.dumps(synthesise(DESIGN, tmp_path_factory.mktemp("carries")))


def prove_unchanged(module, folder):
    (folder / "top.v").write_text(DESIGN)
    (folder / "after.json").write_text(json.dumps({"modules": {"top": module}}))
    tools.run("yosys", "-p", PROOF, folder=folder)


def luts(module):
    return sum(cell["type"] == "LUT4" for cell in module["cells"].values())


def test_most_gates_move_and_every_sum_stays_the_same(synthesised, tmp_path):
    module = json.loads(synthesised)
    before = luts(module)
    carries.absorb(module)
    assert luts(module) < before / 4
    prove_unchanged(module, tmp_path)


def test_the_proof_notices_a_wrong_table(synthesised, tmp_path):
    module = json.loads(synthesised)
    carries.absorb(module)
    tables = [cell["parameters"] for cell in module["cells"].values() if cell["type"] == "CCU2C"]
    for table in tables:
        table["INIT0"] = table["INIT0"][:-4] + "0000"  # the entries that give the carry
    with pytest.raises(GsppedError, match="proof did fail"):
        prove_unchanged(module, tmp_path)


@pytest.mark.parametrize(
    "reading, moves",
    [
        ("word <= ram[at]; o <= word;", True),
        ("if (go) word <= ram[at]; o <= word;", False),
        ("word <= ram[at]; if (go) o <= word;", False),
        ("word <= ram[at]; o <= go ? 0 : word;", False),
        ("word <= ram[at]; o <= {word[35:1], word[0] ^ word[1]};", False),
    ],
)
def test_only_a_plain_register_moves_into_a_block_memory(tmp_path, reading, moves):
    design = f"""
        module top (input clock, go, input [8:0] at, to, input [35:0] i, output reg [35:0] o);
            (* no_rw_check *) reg [35:0] ram[0:511];
            reg [35:0] word;
            always @(posedge clock) begin ram[to] <= i; {reading} end
        endmodule
    """
    module = synthesise(design, tmp_path)
    blocks.absorb(module)
    (block,) = (cell for cell in module["cells"].values() if cell["type"] == "DP16KD")
    outputs = [block["connections"][f"DO{port}{bit}"][0] for port in "AB" for bit in range(18)]
    registers = sum(cell["type"] == "TRELLIS_FF" for cell in module["cells"].values())
    assert registers == (0 if moves else 36)
    assert (outputs == module["ports"]["o"]["bits"]) == moves
    assert block["parameters"]["REGMODE_B"] == ("OUTREG" if moves else "NOREG")
