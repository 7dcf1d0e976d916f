// The verilated top level of a camera, and all that is wired to its pins, behind a C interface.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "Vtop.h"
#include "flash.h"
#include "sensor.h"

namespace {

constexpr double PIXEL_HZ = 25e6;
constexpr int SHIFTS = 5, SHIFT_MHZ = 125, STROBE = 1 << 11;
enum Log { HOST, TEXT, GATE, DVI, LOGS };
enum Until { TIME, FRAME, PACKET };

// The same as `_Bench` in Python, which may change it between two runs.
struct Bench {
    const uint8_t *picture;
    uint8_t *consulted;
    int32_t buttons, plugged, stuck, locked, core_mhz, shifting, recording;
    // These are only read there.
    int32_t leds, exposing, ignored, frames, amid;
    int64_t cycles;
};

struct Listener {
    double cycles_a_bit;
    int waited = -1, bit = 0, byte = 0;

    void listen(bool level, std::vector<uint8_t> &bytes) {
        if (waited < 0) {
            if (!level) waited = bit = 0;
        } else if (++waited >= (bit + 1.5) * cycles_a_bit) {
            if (bit++ < 8) return void(byte = byte >> 1 | level << 7);
            if (level) bytes.push_back(byte);
            waited = -1;
        }
    }
};

struct Rig {
    Bench &bench;
    Flash flash;
    VerilatedContext context;
    Vtop top{&context};
    Sensor sensor;
    Listener host{PIXEL_HZ / 3e6}, text{PIXEL_HZ / 115200};
    std::deque<bool> unsent;
    std::vector<uint8_t> logs[LOGS];
    double baud_phase = 0;
    int core_phase = 0, gate = 0;

    Rig(Bench &bench, uint8_t *cells, int size_code) : bench(bench) {
        flash.cells = cells, flash.size_code = size_code;
        top.rx = top.rst = top.pixel_rst = top.shift_rst = 1;
        for (int k = 0; k < 64; k++) cycle();
        top.rst = top.pixel_rst = top.shift_rst = 0;
    }

    // One cycle of the pixel clock, which is also the sensor's.
    void cycle() {
        bool sioc = top.sensor & 1, siod = top.sensor & 2, running = top.sensor & 4;
        int pins = 0;
        sensor.now++;
        if (!bench.plugged) sensor.power_up();
        else if (!running) sensor.reset();
        else {
            sensor.listen(sioc, siod && !sensor.pulls);
            pins = sensor.next(bench.picture) | 1 << 8;
        }
        top.sensor_data = siod && !sensor.pulls;
        flash.step(top.flash & 1, top.flash & 2, top.flash & 4, bench.locked);
        top.flash_data = flash.output;
        top.buttons = bench.buttons;
        if ((baud_phase += 1 / host.cycles_a_bit) >= 1) {
            baud_phase--;
            top.rx = unsent.empty() || unsent.front();
            if (!unsent.empty()) unsent.pop_front();
        }

        for (int phase = 0; phase < SHIFTS; phase++) {
            bool core = (core_phase += bench.core_mhz) >= SHIFT_MHZ;
            core_phase -= core * SHIFT_MHZ;
            if (!core && phase && !bench.shifting) continue;
            // PCLK is high in the last two phases, and the data are not valid in the first.
            top.pixels = (pins & ~((phase < 3) << 8) ^ (phase ? 0 : 0xFF)) & ~bench.stuck;
            top.clk = top.pixel_clk = top.shift_clk = 0;
            top.eval();
            top.clk = core, top.pixel_clk = !phase, top.shift_clk = bench.shifting;
            top.eval();
            if (bench.recording) logs[DVI].push_back(top.dvi);
        }

        host.listen(top.tx, logs[HOST]);
        text.listen(top.text, logs[TEXT]);
        if (top.gate & ~gate & STROBE) {
            int32_t event[] = {gate, sensor.row * Sensor::COLUMNS + sensor.column};
            auto bytes = reinterpret_cast<uint8_t *>(event);
            logs[GATE].insert(logs[GATE].end(), bytes, bytes + sizeof event);
        }
        gate = top.gate;
        bench.cycles++;
    }
};

}  // namespace

extern "C" {

Rig *rig_open(Bench *bench, uint8_t *cells, int size_code) { return new Rig(*bench, cells, size_code); }

void rig_close(Rig *rig) { delete rig; }

void rig_run(Rig *rig, int64_t cycles, int until) {
    Sensor &sensor = rig->sensor;
    std::vector<uint8_t> &heard = rig->logs[HOST];
    rig->flash.consulted = rig->bench.consulted;
    while (cycles-- > 0) {
        int row = sensor.row;
        rig->cycle();
        rig->bench.amid = row != Sensor::ROWS - 1 || sensor.row;
        rig->bench.frames += !rig->bench.amid;
        if (until == FRAME && !rig->bench.amid) break;
        if (until == PACKET && !heard.empty() && !heard.back()) break;
    }
    rig->bench.leds = rig->top.leds;
    rig->bench.exposing = sensor.registers[Sensor::COM8] & 1;
    rig->bench.ignored = sensor.ignored;
}

void rig_send(Rig *rig, const uint8_t *bytes, size_t size) {
    for (size_t k = 0; k < size; k++)
        for (int bit = 0; bit < 10; bit++) rig->unsent.push_back((bytes[k] << 1 | 1 << 9) >> bit & 1);
}

// Without `out`, it gives the size of a log. With it, it moves the log there.
size_t rig_drain(Rig *rig, int log, uint8_t *out) {
    std::vector<uint8_t> &bytes = rig->logs[log];
    size_t size = bytes.size();
    if (out) std::copy(bytes.begin(), bytes.end(), out), bytes.clear();
    return size;
}

void rig_interrupt(Rig *rig, uint8_t *copy, uint32_t seed) { rig->flash.interrupt(copy, seed); }
}
