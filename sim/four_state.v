// Plays the vectors of `gspped export` to the exported module, before and after loading the model
// through its port, and prints each beat that comes out. Define VIDEO for gspped_video.
module bench;
    parameter IN_BITS = 8, OUT_BITS = 80, BEATS = 1, PACKET_BEATS = 1, ANSWERS = 1, MODEL_BYTES = 1;
    parameter PATIENCE = 20000;  // cycles without any transfer

    reg clock = 0, running = 0;
    always #5 clock = ~clock;
    initial #42 running = 1;

    reg [IN_BITS - 1:0] beats[0:BEATS - 1];
    reg [7:0] model[0:MODEL_BYTES - 1];
    initial begin
        $readmemh(`BEATS_FILE, beats, 0, BEATS - 1);
        $readmemh("model.hex", model);
    end

    integer sent = 0, loaded = 0, answered = 0, quiet = 0;
    wire ready, model_ready, answer;
    wire [OUT_BITS - 1:0] data;
    wire valid = running && sent < (loaded == MODEL_BYTES ? 2 : 1) * BEATS;
    wire loading = answered == ANSWERS && loaded < MODEL_BYTES;
    wire [IN_BITS - 1:0] beat = valid ? beats[sent % BEATS] : 0;

`ifdef VIDEO
    gspped_video core (
        .video_clk(clock), .s_axis_video_tvalid(valid), .s_axis_video_tready(ready),
        .s_axis_video_tdata(beat[7:0]), .s_axis_video_tuser(beat[8]), .s_axis_video_tlast(beat[9]),
        `SETTINGS,
        .m_axis_report_tvalid(answer), .m_axis_report_tready(1'b1), .m_axis_report_tdata(data),
`else
    gspped_core core (
        .s_axis_mask_tvalid(valid), .s_axis_mask_tready(ready), .s_axis_mask_tdata(beat),
        .s_axis_mask_tlast(sent % PACKET_BEATS == PACKET_BEATS - 1),
        .m_axis_result_tvalid(answer), .m_axis_result_tready(1'b1), .m_axis_result_tdata(data),
`endif
        .s_axis_model_tvalid(loading), .s_axis_model_tready(model_ready),
        .s_axis_model_tdata(loading ? model[loaded] : 8'd0),
        .s_axis_model_tlast(loaded == MODEL_BYTES - 1),
        .aclk(clock), .aresetn(running)
    );

    always @(posedge clock) if (running) begin
        quiet <= quiet + 1;
        if (valid && ready) {sent, quiet} <= {sent + 32'd1, 32'd0};
        if (loading && model_ready) {loaded, quiet} <= {loaded + 32'd1, 32'd0};
        if (answer !== 1'b0) begin
            $display("%h", data);
            answered <= answered + 1;
        end
        if (answered == 2 * ANSWERS || quiet == PATIENCE) $finish(0);
    end
endmodule
