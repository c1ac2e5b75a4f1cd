// SIMD types of eight float lanes: one AVX register, or two SSE2, NEON or WebAssembly registers. All
// have the same layout and round alike, so they give the same bits.
#pragma once
#include "algebra.h"
#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__wasm__)
#include <wasm_simd128.h>
#else
#include <arm_neon.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

namespace velora {

#if defined(__AVX2__)
constexpr int REGISTERS = 1;
#else
constexpr int REGISTERS = 2;
#endif
typedef float Register __attribute__((vector_size(32 / REGISTERS)));
typedef int Bits __attribute__((vector_size(32 / REGISTERS)));

#if defined(__AVX2__)
inline Register register_sqrt(Register a) { return _mm256_sqrt_ps(a); }
inline Register register_min(Register a, Register b) { return _mm256_min_ps(a, b); }
inline Register register_max(Register a, Register b) { return _mm256_max_ps(a, b); }
#elif defined(__SSE2__)
inline Register register_sqrt(Register a) { return _mm_sqrt_ps(a); }
inline Register register_min(Register a, Register b) { return _mm_min_ps(a, b); }
inline Register register_max(Register a, Register b) { return _mm_max_ps(a, b); }
#elif defined(__wasm__)
// The pseudo-minimum and pseudo-maximum are x86's with their operands swapped.
inline Register register_sqrt(Register a) { return (Register)wasm_f32x4_sqrt((v128_t)a); }
inline Register register_min(Register a, Register b) { return (Register)wasm_f32x4_pmin((v128_t)b, (v128_t)a); }
inline Register register_max(Register a, Register b) { return (Register)wasm_f32x4_pmax((v128_t)b, (v128_t)a); }
#else
// NEON's own minimum and maximum treat signed zeros differently from x86's.
inline Register register_sqrt(Register a) { return vsqrtq_f32(a); }
inline Register register_min(Register a, Register b) { return vbslq_f32(vcltq_f32(a, b), a, b); }
inline Register register_max(Register a, Register b) { return vbslq_f32(vcgtq_f32(a, b), a, b); }
#endif

#define EACH_REGISTER(value) \
    Wide out; \
    for (int i = 0; i < REGISTERS; ++i) out.reg[i] = (Register)(value); \
    return out

struct alignas(32) Wide {
    Register reg[REGISTERS];
    // GCC's default copy moves halves, and loading a whole register that was stored in halves
    // stalls.
    Wide() = default;
    Wide(const Wide& o) { *this = o; }
    void operator=(const Wide& o) {
        for (int i = 0; i < REGISTERS; ++i) reg[i] = o.reg[i];
    }
    float get(int lane) const { return reinterpret_cast<const float*>(reg)[lane]; }
    void set(int lane, float value) { reinterpret_cast<float*>(reg)[lane] = value; }
    Wide operator+(const Wide& o) const { EACH_REGISTER(reg[i] + o.reg[i]); }
    Wide operator-(const Wide& o) const { EACH_REGISTER(reg[i] - o.reg[i]); }
    Wide operator*(const Wide& o) const { EACH_REGISTER(reg[i] * o.reg[i]); }
    Wide operator/(const Wide& o) const { EACH_REGISTER(reg[i] / o.reg[i]); }
    Wide operator-() const { EACH_REGISTER(-reg[i]); }
    void operator+=(const Wide& o) { *this = *this + o; }
    void operator-=(const Wide& o) { *this = *this - o; }
    Wide min(const Wide& o) const { EACH_REGISTER(register_min(reg[i], o.reg[i])); }
    Wide max(const Wide& o) const { EACH_REGISTER(register_max(reg[i], o.reg[i])); }
    Wide sqrt() const { EACH_REGISTER(register_sqrt(reg[i])); }
    Wide abs() const { return max(-*this); }
    // A mask is a Wide whose lanes are all ones or all zeros.
    Wide greater(const Wide& o) const { EACH_REGISTER(reg[i] > o.reg[i]); }
    Wide mask_or(const Wide& o) const { EACH_REGISTER((Bits)reg[i] | (Bits)o.reg[i]); }
    // Zeroes the lanes whose magnitude is no more than `least`.
    Wide flushed(const Wide& least) const { return where(abs().greater(least)); }
    // `where` zeroes the lanes outside the mask, and `unless` those inside it.
    Wide where(const Wide& mask) const { EACH_REGISTER((Bits)reg[i] & (Bits)mask.reg[i]); }
    Wide unless(const Wide& mask) const { EACH_REGISTER((Bits)reg[i] & ~(Bits)mask.reg[i]); }
    Wide select(const Wide& yes, const Wide& no) const {
#if defined(__AVX2__)
        EACH_REGISTER(_mm256_blendv_ps(no.reg[i], yes.reg[i], reg[i]));
#else
        return yes.where(*this).mask_or(no.unless(*this));
#endif
    }
    bool any() const {
        Bits found = (Bits)reg[0] | (Bits)reg[REGISTERS - 1];
#if defined(__AVX2__)
        return !_mm256_testz_si256((__m256i)found, (__m256i)found);
#elif defined(__wasm__)
        return wasm_v128_any_true((v128_t)found);
#else
        return found[0] | found[1] | found[2] | found[3];
#endif
    }
    // A mask as an integer, with bit i for lane i.
    int bits() const {
#if defined(__AVX2__)
        return _mm256_movemask_ps(reg[0]);
#else
        int found = 0;
        for (int lane = 0; lane < 8; ++lane) found |= (((Bits)reg[lane / 4])[lane % 4] & 1) << lane;
        return found;
#endif
    }
    // As a row, a Wide holds one body: a linear vector in lanes 0 to 2, an angular one in 4 to 6.
    Vec3 linear() const { return {get(0), get(1), get(2)}; }
    Vec3 angular() const { return {get(4), get(5), get(6)}; }
};
inline Wide wide(float value) { EACH_REGISTER(value - Register{}); }
#undef EACH_REGISTER

// A body's row. `scalar` goes in lane 3: an inverse mass, or the w of a quaternion.
inline Wide row(const Vec3& linear, double scalar, const Vec3& angular) {
    const Packed3 a = pack(linear), b = pack(angular);
    Wide out;
#if defined(__AVX2__)
    out.reg[0] = Register{a.x, a.y, a.z, float(scalar), b.x, b.y, b.z, 0};
#else
    out.reg[0] = Register{a.x, a.y, a.z, float(scalar)}, out.reg[1] = Register{b.x, b.y, b.z, 0};
#endif
    return out;
}

using WideVec = Vector<Wide>;
using WideSym = Symmetric<Wide>;
using WideQuat = Quaternion<Wide>;
inline WideQuat wide_quat(const WideVec& v, const Wide& w) { return {v, w}; }
inline WideVec wide_vec(const Wide& x, const Wide& y, const Wide& z) { return {x, y, z}; }
inline WideVec wide_zeros() { return {wide(0), wide(0), wide(0)}; }
inline WideSym wide_sym(const WideVec& diagonal, const WideVec& rest) {
    return {diagonal.x, diagonal.y, diagonal.z, rest.x, rest.y, rest.z};
}
// 1 / value, or 0 for a value that is not clearly positive.
inline Wide reciprocal(const Wide& value) {
    return (wide(1) / value).where(value.greater(wide(1e-37f)));
}
// `scale` times the inverse of the symmetric matrix with these columns, or 0 if it has none.
ALWAYS_INLINE WideSym scaled_inverse(const WideVec& u, const WideVec& v, const WideVec& w,
                                     const Wide& scale) {
    const WideVec first = v.cross(w), second = w.cross(u);
    const Wide factor = scale * reciprocal(u.dot(first));
    return wide_sym(WideVec{first.x, second.y, u.cross(v).z} * factor,
                    WideVec{first.y, first.z, second.z} * factor);
}
inline WideVec clamp_length(const WideVec& v, const Wide& limit) {
    Wide length = v.length_squared().sqrt();
    return v * length.greater(limit).select(limit / length, wide(1));
}
inline WideVec select_vec(const Wide& mask, const WideVec& yes, const WideVec& no) {
    return {mask.select(yes.x, no.x), mask.select(yes.y, no.y), mask.select(yes.z, no.z)};
}
// The place of row i, column j in a symmetric matrix kept as its lower triangle.
constexpr int packed_index(int i, int j) { return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }
inline void set_mask(Wide* target, int lane) { reinterpret_cast<int*>(target->reg)[lane] = -1; }
inline void set_lane(WideVec* target, int lane, const Vec3& v) {
    target->x.set(lane, v.x), target->y.set(lane, v.y), target->z.set(lane, v.z);
}
inline Vec3 get_lane(const WideVec* source, int lane) {
    return {source->x.get(lane), source->y.get(lane), source->z.get(lane)};
}

// Eight bodies' rows, transposed so that each body is a lane.
struct Rows {
    WideVec linear;
    Wide scalar;
    WideVec angular;
};

// Transposes each 4 x 4 block of four parts.
inline void transpose(Register& a, Register& b, Register& c, Register& d) {
#if defined(__AVX2__)
#define PICK(p, q, i, j, k, l) \
    __builtin_shufflevector(p, q, i, j + (j > 3) * 4, k + (k > 3) * 4, l + 4, \
                            i + 4, j + (j > 3) * 4 + 4, k + (k > 3) * 4 + 4, l + 8)
#else
#define PICK(p, q, i, j, k, l) __builtin_shufflevector(p, q, i, j, k, l)
#endif
    Register e = PICK(a, b, 0, 4, 1, 5), f = PICK(a, b, 2, 6, 3, 7);
    Register g = PICK(c, d, 0, 4, 1, 5), h = PICK(c, d, 2, 6, 3, 7);
    a = PICK(e, g, 0, 1, 4, 5), b = PICK(e, g, 2, 3, 6, 7);
    c = PICK(f, h, 0, 1, 4, 5), d = PICK(f, h, 2, 3, 6, 7);
#undef PICK
}

template <class Place> ALWAYS_INLINE Register load_four(Place place, int lane, int half) {
#if defined(__AVX2__)
    return _mm256_loadu2_m128(place(lane + 4), place(lane));
#else
    Register value;
    __builtin_memcpy(&value, place(lane + 4 * half), sizeof value);
    return value;
#endif
}

// Four floats from each of eight places, transposed.
template <class Place> ALWAYS_INLINE WideQuat load_fours(Place place) {
    WideQuat out;
    for (int i = 0; i < REGISTERS; ++i) {
        auto load = [&](int lane) { return load_four(place, lane, i); };
        Register a = load(0), b = load(1), c = load(2), d = load(3);
        transpose(a, b, c, d);
        out.v.x.reg[i] = a, out.v.y.reg[i] = b, out.v.z.reg[i] = c, out.w.reg[i] = d;
    }
    return out;
}

template <bool ADDING = false, class Place>
ALWAYS_INLINE void store_fours(Place place, const WideQuat& values) {
    for (int i = 0; i < REGISTERS; ++i) {
        auto store = [&](int lane, Register value) {
            if (ADDING) value += load_four(place, lane, i);
#if defined(__AVX2__)
            _mm256_storeu2_m128(place(lane + 4), place(lane), value);
#else
            __builtin_memcpy(place(lane + 4 * i), &value, sizeof value);
#endif
        };
        Register a = values.v.x.reg[i], b = values.v.y.reg[i], c = values.v.z.reg[i];
        Register d = values.w.reg[i];
        transpose(a, b, c, d);
        store(0, a), store(1, b), store(2, c), store(3, d);
    }
}

// A row's offset as `gather` and `scatter` take it: in units of 8 bytes, the largest scale that an
// x86 address can apply.
constexpr int row_offset(int row) { return 4 * row; }

ALWAYS_INLINE Rows gather(const Wide* rows, const int* at) {
    const float* floats = reinterpret_cast<const float*>(rows);
    const WideQuat first = load_fours([=](int lane) { return floats + 2LL * at[lane]; });
    return {first.v, first.w, load_fours([=](int lane) { return floats + 2LL * at[lane] + 4; }).v};
}

// Row 0 stands for every immovable body. Writes to it go to `discarded`: even writing the same
// value would be a data race.
ALWAYS_INLINE float* writable(Wide* rows, int at, float* discarded) {
    float* place = at ? reinterpret_cast<float*>(rows) + 2LL * at : discarded;
    __asm__("" : "+r"(place));  // or GCC computes the addresses in the busy vector units
    return place;
}

template <bool ADDING = false>
ALWAYS_INLINE void scatter(Wide* rows, const int* at, const Rows& values) {
    float discarded[8], *places[8];
    if (ADDING) __builtin_memset(discarded, 0, sizeof discarded);
    for (int lane = 0; lane < 8; ++lane) places[lane] = writable(rows, at[lane], discarded);
    store_fours<ADDING>([&](int lane) { return places[lane]; }, {values.linear, wide(0)});
    store_fours<ADDING>([&](int lane) { return places[lane] + 4; }, {values.angular, wide(0)});
}

// Adds in place, which saves gathering the rows first.
ALWAYS_INLINE void add_to_rows(Wide* rows, const int* at, const Rows& values) {
    scatter<true>(rows, at, values);
}

// Only the linear half of each row, if `half` is 0, or else the angular one.
ALWAYS_INLINE void scatter_half(Wide* rows, const int* at, int half, const WideQuat& values) {
    float discarded[8];
    store_fours([&](int lane) { return writable(rows, at[lane], discarded) + 4 * half; }, values);
}

// A pointer to a struct for each lane. `read` and `write` transpose a field of four floats, which
// is named by its address in the first lane's struct.
struct LanePointers {
    char* at[8];
    void* first() const { return at[0]; }
    void set(int lane, void* record) { at[lane] = static_cast<char*>(record); }
    ALWAYS_INLINE WideQuat read(const void* field) const {
        const auto offset = static_cast<const char*>(field) - at[0];
        return load_fours([&](int lane) { return reinterpret_cast<float*>(at[lane] + offset); });
    }
    ALWAYS_INLINE void write(const void* field, const WideQuat& values) const {
        const auto offset = static_cast<const char*>(field) - at[0];
        store_fours([&](int lane) { return reinterpret_cast<float*>(at[lane] + offset); }, values);
    }
};

}  // namespace velora
