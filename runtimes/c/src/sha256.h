// SHA-256, as FIPS 180-4 defines it.
#pragma once
#include <cmath>
#include <cstdint>

class Sha256 {
public:
    // The standard's constants are the first 32 bits of the fractions of the square and cube roots
    // of primes. A double holds about 50, so the error of its last bit cannot reach them.
    Sha256() {
        for (int number = 2, found = 0; found < 64; number++) {
            int divisor = 2;
            while (number % divisor) divisor++;
            if (divisor < number) continue;
            if (found < 8) state[found] = fraction(std::sqrt(double(number)));
            constants[found++] = fraction(std::cbrt(double(number)));
        }
    }

    void add(uint8_t byte) {
        uint32_t& word = words[length % 64 / 4];
        word = word << 8 | byte;
        if (++length % 64 == 0) compress();
    }

    // The digest, as eight words.
    const uint32_t* finish() {
        const uint64_t bits = length * 8;
        add(0x80);
        while (length % 64 != 56) add(0);
        for (int shift = 56; shift >= 0; shift -= 8) add(uint8_t(bits >> shift));
        return state;
    }

private:
    uint32_t state[8] = {}, constants[64] = {}, words[64] = {};
    uint64_t length = 0;

    static uint32_t fraction(double root) { return uint32_t((root - std::floor(root)) * 0x1p32); }
    static uint32_t rotated(uint32_t word, int by) { return word >> by | word << (32 - by); }

    void compress() {
        for (int t = 16; t < 64; t++) {
            const uint32_t early = words[t - 15], late = words[t - 2];
            words[t] = words[t - 16] + (rotated(early, 7) ^ rotated(early, 18) ^ early >> 3) +
                       words[t - 7] + (rotated(late, 17) ^ rotated(late, 19) ^ late >> 10);
        }
        uint32_t v[8];
        for (int i = 0; i < 8; i++) v[i] = state[i];
        for (int t = 0; t < 64; t++) {
            const uint32_t a = v[0], e = v[4];
            const uint32_t first = v[7] + (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25)) +
                                   ((e & v[5]) ^ (~e & v[6])) + constants[t] + words[t];
            const uint32_t second = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) +
                                    ((a & v[1]) ^ (a & v[2]) ^ (v[1] & v[2]));
            for (int i = 7; i > 0; i--) v[i] = v[i - 1];
            v[4] += first;
            v[0] = first + second;
        }
        for (int i = 0; i < 8; i++) state[i] += v[i];
    }
};
