"""What the flow does to Yosys's netlist. Sums are judged by Yosys's own model of a carry cell."""

import itertools
import json
import shutil

import pytest

from gspped.boards.ecp5 import blocks, carries, tools
from gspped.model.errors import GsppedError
from gspped.sim import netlist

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
read_json after.json; rename top after; setattr -mod -unset top; read_verilog top.v
read_verilog -DNO_INCLUDES +/lattice/common_sim.vh +/lattice/ccu2c_sim.vh
read_verilog -sv -defer blocks.v; hierarchy; proc
miter -equiv -make_assert top after miter; hierarchy -top miter; flatten -wb; opt -fast
sat -verify -prove-asserts -seq {cycles} -set-init-zero miter
"""


def synthesise(design, folder):
    (folder / "top.v").write_text(design)
    script = "synth_ecp5 -nowidelut -top top -json top.json"
    tools.run("yosys", "-p", script, "top.v", folder=folder)
    return json.loads((folder / "top.json").read_text())["modules"]["top"]


@pytest.fixture(scope="module")
def synthesised(tmp_path_factory):
    return json.dumps(synthesise(DESIGN, tmp_path_factory.mktemp("carries")))


def prove_unchanged(module, folder, design=DESIGN, cycles=1):
    (folder / "top.v").write_text(design)
    shutil.copy(netlist.BLOCKS, folder / "blocks.v")
    (folder / "after.json").write_text(json.dumps({"modules": {"top": module}}))
    tools.run("yosys", "-p", PROOF.format(cycles=cycles), folder=folder)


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


@pytest.mark.parametrize("width, depth", [(36, 512), (9, 2048)])
@pytest.mark.parametrize(
    "reading, moves",
    [
        ("word <= ram[at]; o <= word;", True),
        ("if (go) word <= ram[at]; o <= word;", False),
        ("word <= ram[at]; if (go) o <= word;", False),
        ("word <= ram[at]; o <= go ? 0 : word;", False),
        ("word <= ram[at]; o <= {word[TOP:1], word[0] ^ word[1]};", False),
    ],
)
def test_only_a_plain_register_moves_into_a_block_memory(tmp_path, width, depth, reading, moves):
    design = f"""
        module top #(parameter TOP = {width - 1}, LAST = {depth - 1}) (
            input clock, go, input [$clog2(LAST) - 1:0] at, to, input [TOP:0] i,
            output reg [TOP:0] o
        );
            (* no_rw_check *) reg [TOP:0] ram[0:LAST];
            reg [TOP:0] word;
            always @(posedge clock) begin ram[to] <= i; {reading} end
        endmodule
    """
    module = synthesise(design, tmp_path)
    blocks.absorb(module)
    (block,) = (cell for cell in module["cells"].values() if cell["type"] == "DP16KD")
    registered = [port for port in "AB" if block["parameters"][f"REGMODE_{port}"] == "OUTREG"]
    outputs = [
        block["connections"][f"DO{port}{bit}"][0] for port in registered for bit in range(18)
    ]
    registers = sum(cell["type"] == "TRELLIS_FF" for cell in module["cells"].values())
    assert registers == (0 if moves else width)
    assert outputs[:width] == (module["ports"]["o"]["bits"] if moves else [])


@pytest.mark.parametrize(
    "logic, inside, outside",
    [
        ("a <= i; b <= j; o <= a * b;", "INPUTA INPUTB OUTPUT", 0),
        ("a <= i; b <= j; o <= $signed(a) * $signed(b);", "INPUTA INPUTB OUTPUT", 0),
        ("a <= i; o <= a * 3'd5;", "INPUTA INPUTB OUTPUT", 0),
        ("a <= i; b <= a; o <= a * b;", "INPUTA INPUTB OUTPUT", 3),
        ("a <= i; o <= a * j;", "OUTPUT", 3),
        ("a <= i; if (go) b <= j; o <= a * b;", "OUTPUT", 6),
        ("a <= i; b <= j; if (go) o <= a * b;", "INPUTA INPUTB", 6),
        ("a <= i; b <= j; o <= go ? 0 : a * b;", "INPUTA INPUTB", 6),
    ],
)
def test_plain_registers_move_into_a_multiplier_and_no_product_changes(
    tmp_path, logic, inside, outside
):
    design = f"""
        module top (input clock, go, input [2:0] i, j, output reg [5:0] o);
            reg [2:0] a, b;
            always @(posedge clock) begin {logic} end
        endmodule
    """
    module = synthesise(design, tmp_path)
    blocks.absorb(module)
    assert sum(cell["type"] == "TRELLIS_FF" for cell in module["cells"].values()) == outside
    (block,) = (cell for cell in module["cells"].values() if cell["type"] == "MULT18X18D")
    netlist.multiplier(block)
    assert [name for name, on in block["parameters"].items() if on] == inside.split()
    prove_unchanged(module, tmp_path, design, cycles=5)

    block["parameters"]["OUTPUT"] ^= 1
    with pytest.raises(GsppedError, match="proof did fail"):
        prove_unchanged(module, tmp_path, design, cycles=5)
