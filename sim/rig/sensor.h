// An OV7670 as its drivers describe it. Its time is counted in cycles of XCLK.

#include <cstdint>

struct Sensor {
    static constexpr int COLUMNS = 2 * 784, ROWS = 510, BYTES = 2 * 640, TOP = 20, HEIGHT = 480;
    static constexpr uint64_t MILLISECOND = 25000;
    static constexpr int ADDRESS = 0x21, COM7 = 0x12, COM8 = 0x13, COM10 = 0x15, TSLB = 0x3A,
                         COM13 = 0x3D;

    uint8_t registers[256];
    int column = 0, row = 0;
    // The exposure begins at half of the right one, and each automatic frame halves what it lacks.
    int lacking = 128;
    uint64_t now = 0, deaf_until = 0, ignored = 0;
    bool pulls = false;

    Sensor() { power_up(); }

    void power_up() {
        reset();
        deaf_until = now + 300 * MILLISECOND;
    }

    void reset() {
        for (uint8_t &each : registers) each = 0;
        registers[0x0A] = 0x76, registers[0x0B] = 0x73;
        registers[TSLB] = 0x0D, registers[COM13] = 0x88, registers[COM8] = 0x8F;
        column = row = 0, lacking = 128, bit = -1, pulls = false;
        if (deaf_until < now + MILLISECOND) deaf_until = now + MILLISECOND;
    }

    // The next byte, with HREF in bit 9 and VSYNC in bit 10. `picture` is in the order Y Cb Y Cr.
    int next(const uint8_t *picture) {
        bool href = row >= TOP && row < TOP + HEIGHT && column < BYTES, vsync = row < 3;
        int byte = 0;
        if (href) {
            int place = column ^ (registers[TSLB] >> 3 & 1);
            if (place & 1 && registers[COM13] & 1) place ^= 2;
            byte = picture[(row - TOP) * BYTES + place];
            if (!(place & 1)) byte = byte * (256 - lacking) >> 8;
        }
        if (++column == COLUMNS && (column = 0, ++row == ROWS)) {
            row = 0;
            if (registers[COM8] & 1) lacking /= 2;
        }
        return byte | (href ^ (registers[COM10] >> 3 & 1)) << 9 |
               (vsync ^ (registers[COM10] >> 1 & 1)) << 10;
    }

    void listen(bool sioc, bool siod) {
        if (sioc && clock && siod != data) {
            // A repeated start is not understood.
            bit = siod || bit >= 0 ? -1 : 0;
            count = 0, reading = false;
        } else if (bit >= 0 && sioc && !clock) {
            if (bit++ < 8) byte = byte << 1 | siod;
        } else if (bit >= 0 && !sioc && clock) {
            if (bit == 9) bit = 0, count++;
            pulls = bit == 8 ? take() : reading && count == 1 && !(registers[at] << bit & 0x80);
        }
        clock = sioc, data = siod;
    }

  private:
    bool clock = true, data = true, reading = false;
    int bit = -1, count = 0;
    uint8_t byte = 0, at = 0;

    // Whether the byte is acknowledged.
    bool take() {
        if (count == 0) {
            reading = byte & 1;
            ignored += now < deaf_until;
            if (byte >> 1 != ADDRESS || now < deaf_until) bit = -1;
            return bit >= 0;
        }
        if (reading) return false;
        if (count == 1) at = byte;
        if (count == 2) {
            registers[at] = byte;
            deaf_until = now + MILLISECOND;
            if (at == COM7 && byte & 0x80) reset();
        }
        return true;
    }
};
