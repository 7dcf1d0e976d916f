// Behavioural models of the ECP5's hard blocks, in the modes that synthesis uses for this design.
// Yosys ships models of the fabric cells only. sim/netlist.py puts these in the blocks' place.

// Yosys's models follow this file. The netlist needs none of the vendor aliases that they include.
`define NO_INCLUDES

module ecp5_memory #(
    parameter WIDTH_A = 18, WIDTH_B = 18, REGISTERED_A = 0, REGISTERED_B = 0,
    parameter [18431:0] INIT = 0
) (
    input clock,
    input enable_a, pass_a, write_a, input [13:0] address_a, input [17:0] in_a, output [17:0] out_a,
    input enable_b, pass_b, write_b, input [13:0] address_b, input [17:0] in_b, output [17:0] out_b
);
    reg [8:0] bytes[0:2047];
    reg [35:0] word_a = 0, word_b = 0;
    initial for (int k = 0; k < 2048; k++) bytes[k] = INIT[9*k+:9];

    function automatic [35:0] read(input [13:0] address, input int width);
        // The low address bits below a port's width do not select anything.
        read = 0;
        for (int k = 0; k < width / 9; k++) read[9*k+:9] = bytes[(address >> 3) / (width / 9) * (width / 9) + k];
    endfunction

    task automatic write(input [13:0] address, input int width, input [35:0] data);
        // On a port of several bytes, those address bits are the byte enables.
        for (int k = 0; k < width / 9; k++)
            if (width == 9 || address[k]) bytes[(address >> 3) / (width / 9) * (width / 9) + k] = data[9*k+:9];
    endtask

    initial if (WIDTH_A < 9 || WIDTH_B < 9) $fatal(1, "ports narrower than 9 bits are not modelled");

    // At 36 bits the two ports' data pins are joined: A writes and B reads.
    always @(posedge clock) begin
        if (enable_a) word_a <= read(address_a, WIDTH_A);
        if (enable_b) word_b <= read(address_b, WIDTH_B);
        if (enable_a && write_a) write(address_a, WIDTH_A, {in_b, in_a});
        if (enable_b && write_b) write(address_b, WIDTH_B, {18'b0, in_b});
    end
    wire [35:0] words = WIDTH_B == 36 ? word_b : {word_b[17:0], word_a[17:0]};

    reg [17:0] held_a = 0, held_b = 0;
    always @(posedge clock) begin
        if (pass_a) held_a <= words[17:0];
        if (pass_b) held_b <= words[35:18];
    end
    assign out_a = REGISTERED_A ? held_a : words[17:0];
    assign out_b = REGISTERED_B ? held_b : words[35:18];
endmodule

module ecp5_multiplier #(parameter INPUTA = 0, INPUTB = 0, OUTPUT = 0) (
    input clock, enable, reset, signed_a, signed_b, input [17:0] a, b, output [35:0] product
);
    reg [17:0] held_a = 0, held_b = 0;
    reg [35:0] held = 0;
    wire [17:0] x = INPUTA ? held_a : a, y = INPUTB ? held_b : b;
    wire [35:0] raw = {{18{signed_a & x[17]}}, x} * {{18{signed_b & y[17]}}, y};
    always @(posedge clock)
        if (reset) {held_a, held_b, held} <= 0;
        else if (enable) {held_a, held_b, held} <= {a, b, raw};
    assign product = OUTPUT ? held : raw;
endmodule

// Yosys's model of a pad is tri-state, which Verilator refuses here. No pin of the board is.
module ecp5_pad (input in, output out);
    assign out = in;
endmodule

// The bench drives the oscillator's pin at the PLL's output frequency.
module ecp5_pll (input in, output out, locked);
    assign out = in;
    assign locked = 1;
endmodule
