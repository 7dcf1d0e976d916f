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

// The fields of SETTINGS, in order.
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

// Plays one beat a pixel clock: a packed PIXEL, with `tvalid` above it. Keeps `size` bytes of each
// report, and the beat at which it came. Returns their number.
size_t camera_run(Camera *camera, const uint16_t *beats, size_t count, uint8_t *reports,
                  size_t size, uint64_t *times) {
    Vtop &top = camera->top;
    size_t received = 0;
    for (size_t beat = 0; beat < count;) {
        bool core = camera->core_edge <= camera->pixel_edge;
        bool pixel = camera->pixel_edge <= camera->core_edge;
        top.s_axis_video_tdata = beats[beat] & 0xff;
        top.s_axis_video_tuser = beats[beat] >> 8 & 1;
        top.s_axis_video_tlast = beats[beat] >> 9 & 1;
        top.s_axis_video_tvalid = beats[beat] >> 10 & 1;
        if (core && top.m_axis_report_tvalid) {
            std::memcpy(reports + received * size, top.m_axis_report_tdata.data(), size);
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
