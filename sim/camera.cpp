// The verilated video module behind a C interface, with its two clocks and a sink that never stalls.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "Vtop.h"

namespace {

struct Camera {
    VerilatedContext context;
    Vtop top{&context};
    // In the caller's unit of time: the periods, and the next rising edges.
    uint64_t core_period, pixel_period, core_edge = 0, pixel_edge = 0;

    void tick(bool core, bool pixel) {
        top.aclk = top.video_clk = 0;
        top.eval();
        top.aclk = core;
        top.video_clk = pixel;
        top.eval();
    }
};

}  // namespace

extern "C" {

Camera *camera_open(uint64_t core_period, uint64_t pixel_period) {
    Camera *camera = new Camera;
    camera->core_period = core_period;
    camera->pixel_period = pixel_period;
    camera->top.m_axis_report_tready = 1;
    camera->tick(true, true);
    camera->top.aresetn = 1;
    return camera;
}

void camera_close(Camera *camera) { delete camera; }

// The fields of SETTINGS that have ports, in order.
void camera_set(Camera *camera, const uint32_t *settings) {
    Vtop &top = camera->top;
    top.frame_width = settings[0];
    top.frame_height = settings[1];
    top.frame_least = settings[2];
    top.frame_greatest = settings[3];
    top.frame_threshold = settings[4];
    top.frame_automatic = settings[5];
    top.frame_dark = settings[6];
}

// Plays one beat a pixel clock. Each has `size` bytes, of which the last holds `tuser`, `tlast` and
// `tvalid`. Keeps `record` bytes of each report and `details` of its `tuser`, and the beat at which
// it came. Returns their number.
size_t camera_run(Camera *camera, const uint8_t *beats, size_t count, size_t size, uint8_t *reports,
                  size_t record, size_t details, uint64_t *times) {
    Vtop &top = camera->top;
    size_t received = 0;
    for (size_t beat = 0; beat < count;) {
        bool core = camera->core_edge <= camera->pixel_edge;
        bool pixel = camera->pixel_edge <= camera->core_edge;
        const uint8_t *given = beats + beat * size, marks = given[size - 1];
        std::memcpy(static_cast<void *>(&top.s_axis_video_tdata), given, size - 1);
        top.s_axis_video_tuser = marks & 1;
        top.s_axis_video_tlast = marks >> 1 & 1;
        top.s_axis_video_tvalid = marks >> 2 & 1;
        if (core && top.m_axis_report_tvalid) {
            uint8_t *report = reports + received * (record + details);
            std::memcpy(report, top.m_axis_report_tdata.data(), record);
            std::memcpy(report + record, &top.m_axis_report_tuser, details);
            times[received++] = beat;
        }
        camera->tick(core, pixel);
        camera->core_edge += core * camera->core_period;
        camera->pixel_edge += pixel * camera->pixel_period;
        beat += pixel;
    }
    return received;
}
}
