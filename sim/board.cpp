// The verilated endpoint behind a C interface. Bytes move at up to one a cycle: there is no UART.

#include <cstddef>
#include <cstdint>

#include "Vtop.h"

namespace {

// Longer than any stretch in which the endpoint has work in hand without saying so.
constexpr int QUIET_CYCLES = 32;

struct Board {
    VerilatedContext context;
    Vtop top{&context};
    uint64_t cycles = 0;

    void tick() {
        top.clk = 0;
        top.eval();
        top.clk = 1;
        top.eval();
        cycles++;
    }
};

}  // namespace

extern "C" {

void board_reset(Board *board) {
    board->top.rst = 1;
    board->top.o___05Fready = 1;
    board->tick();
    board->top.rst = 0;
}

Board *board_open() {
    Board *board = new Board;
    board_reset(board);
    return board;
}

void board_close(Board *board) { delete board; }

uint64_t board_cycles(Board *board) { return board->cycles; }

// Sends all of `in`, and runs until `wanted` bytes have come back or there is no more to do.
// `out` must have room for `wanted` and for `size` bytes. Returns the number that came.
size_t board_run(Board *board, const uint8_t *in, size_t size, uint8_t *out, size_t wanted) {
    Vtop &top = board->top;
    size_t sent = 0, received = 0;
    for (int quiet = 0; sent < size || (received < wanted && quiet < QUIET_CYCLES);) {
        top.i___05Fvalid = sent < size;
        if (sent < size) top.i___05Fpayload = in[sent++];
        if (top.o___05Fvalid) out[received++] = top.o___05Fpayload;
        quiet = top.busy || top.i___05Fvalid ? 0 : quiet + 1;
        board->tick();
    }
    top.i___05Fvalid = 0;
    return received;
}
}
