// A serial NOR flash. It is asleep at first, and an address beyond its size wraps round.

#include <cstdint>
#include <cstring>
#include <random>

struct Flash {
    static constexpr int PAGE = 256, SECTOR = 4096;
    // Cycles. A real chip takes longer, which the camera spends polling its status.
    static constexpr int PROGRAM_CYCLES = 1000, ERASE_CYCLES = 10000;

    uint8_t *cells;
    int size_code;
    bool output = true;
    // If given, it gets a one for each cell that is read.
    uint8_t *consulted = nullptr;

    void step(bool select, bool clock, bool data, bool locked) {
        if (busy && !--busy && !locked) apply(cells, [] { return 0xFF; });
        if (!select && selected) finish();
        if (select && clock && !clocked) {
            byte = byte << 1 | data;
            if (++bits % 8 == 0) take(bits / 8 - 1);
        }
        if (select && !clock && clocked) output = answer << bits % 8 & 0x80;
        selected = select, clocked = clock;
    }

    // Makes a copy of the cells into what a power cut would leave: some of the changing bits have
    // changed, and the more the later it comes.
    void interrupt(uint8_t *copy, uint32_t seed) const {
        if (!busy) return;
        std::mt19937 random(seed);
        std::bernoulli_distribution done(1 - double(busy) / (erasing ? ERASE_CYCLES : PROGRAM_CYCLES));
        apply(copy, [&] {
            int changed = 0;
            for (int bit = 0; bit < 8; bit++) changed = changed << 1 | done(random);
            return changed;
        });
    }

  private:
    bool selected = false, clocked = false, awake = false, enabled = false, erasing = false;
    int bits = 0, busy = 0;
    uint8_t byte = 0, command = 0, answer = 0xFF, page[PAGE] = {};
    uint32_t address = 0, target = 0;

    template <typename Changed> void apply(uint8_t *memory, Changed changed) const {
        for (int k = 0; k < (erasing ? SECTOR : PAGE); k++) {
            uint8_t &cell = memory[target + k];
            cell = erasing ? cell | changed() : cell & (page[k] | ~changed());
        }
    }

    uint32_t wrapped(uint32_t place) const { return place & ((1 << size_code) - 1); }

    void take(int index) {
        if (index == 0) {
            command = (awake || byte == 0xAB) && (!busy || byte == 0x05) ? byte : 0;
            if (command == 0x02) memset(page, 0xFF, PAGE);
        } else if (index < 4) {
            address = (address << 8 | byte) & 0xFFFFFF;
        } else if (command == 0x02) {
            page[(address + index - 4) % PAGE] = byte;
        }
        const uint8_t identity[] = {0xEF, 0x40, uint8_t(size_code)};
        if (command == 0x9F && index < 3) answer = identity[index];
        else if (command == 0x05) answer = (busy != 0) | enabled << 1;
        else if (command == 0x03 && index >= 3) answer = cells[wrapped(address + index - 3)];
        else answer = 0xFF;
        if (consulted && command == 0x03 && index >= 3) consulted[wrapped(address + index - 3)] = 1;
    }

    void finish() {
        bool program = command == 0x02 && bits > 32, erase = command == 0x20 && bits == 32;
        if (bits % 8 == 0) {
            awake |= command == 0xAB;
            enabled |= command == 0x06 && bits == 8;
            if (enabled && (program || erase)) {
                erasing = erase, enabled = false;
                target = wrapped(address) & -(erase ? SECTOR : PAGE);
                busy = erase ? ERASE_CYCLES : PROGRAM_CYCLES;
            }
        }
        bits = command = 0, answer = 0xFF, output = true;
    }
};
