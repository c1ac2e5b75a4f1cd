// Points stored four to a block, and the search for the one that lies farthest in a direction.
#pragma once
#include "algebra.h"

namespace velora {

struct alignas(32) PointBlock {
    double x[4], y[4], z[4];
    void set(int lane, const Vec3& p) { x[lane] = p.x, y[lane] = p.y, z[lane] = p.z; }
    Vec3 get(int lane) const { return {x[lane], y[lane], z[lane]}; }
};

// The index of the point with the greatest dot product, or the lowest of those that tie. It has no
// branch that depends on the data, and gives the same answer at any SIMD width.
inline int farthest_point(const PointBlock* blocks, int count, const Vec3& direction) {
#if defined(__AVX2__)
    constexpr int WIDTH = 4;
#else
    constexpr int WIDTH = 2;
#endif
    typedef double Doubles __attribute__((vector_size(8 * WIDTH)));
    const auto at = [](const double* first) { return *reinterpret_cast<const Doubles*>(first); };
    static constexpr PointBlock LANE_NUMBERS{{0, 1, 2, 3}, {}, {}};
    Doubles index = at(LANE_NUMBERS.x), best = index, most = Doubles{} - 1e300;
    for (const PointBlock* block = blocks; block < blocks + count; ++block) {
        for (int lane = 0; lane < 4; lane += WIDTH, index += WIDTH) {
            const Doubles reach = at(block->x + lane) * direction.x +
                                  at(block->y + lane) * direction.y +
                                  at(block->z + lane) * direction.z;
            best = reach > most ? index : best;
            most = reach > most ? reach : most;
        }
    }
    const auto pairs_swapped = [](Doubles v) {
#if defined(__AVX2__)
        return __builtin_shufflevector(v, v, 1, 0, 3, 2);
#else
        return __builtin_shufflevector(v, v, 1, 0);
#endif
    };
    const auto greatest = [&](Doubles v) {
#if defined(__AVX2__)
        const Doubles halves_swapped = __builtin_shufflevector(v, v, 2, 3, 0, 1);
        v = halves_swapped > v ? halves_swapped : v;
#endif
        return pairs_swapped(v) > v ? pairs_swapped(v) : v;
    };
    return int(-greatest(most == greatest(most) ? -best : Doubles{} - 1e9)[0]);
}

}  // namespace velora
