// Processor features: the test for AVX2, prefetching, and the floating-point mode.
#pragma once
#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace velora {

inline bool has_avx2() {
#if defined(__x86_64__)
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    const bool system_saves_registers = (a & 6) == 6;
    return system_saves_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
#else
    return false;
#endif
}

// Starts to bring the byte at `address` into the cache. Without the empty statement, GCC drops the
// calls to a function that only prefetches, as having no effect.
inline __attribute__((always_inline)) void prefetch(const void* address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

// The same for the bytes from `first` up to `end`.
inline __attribute__((always_inline)) void prefetch_range(const void* first, const void* end) {
    const auto bytes = static_cast<const char*>(end) - static_cast<const char*>(first);
#pragma GCC unroll 32
    for (int at = 0; at < bytes; at += 64) prefetch(static_cast<const char*>(first) + at);
}

// The same for bytes that will be written, which also takes them out of other cores' caches.
inline void prefetch_write(const void* first, const void* end) {
    for (auto at = static_cast<const char*>(first); at < end; at += 64) {
#if defined(__x86_64__)
        __asm__ volatile("prefetchw %0" : : "m"(*at));  // a no-op on processors without it
#else
        __builtin_prefetch(at, 1);
#endif
    }
}

// The floating-point settings of the calling thread.
#if defined(__x86_64__)
constexpr unsigned long long STANDARD_MODE = 0x1f80;
inline unsigned long long float_mode() { return __builtin_ia32_stmxcsr() & ~0x3fu; }
inline void set_float_mode(unsigned long long mode) { __builtin_ia32_ldmxcsr(unsigned(mode)); }
#elif defined(__wasm__)
constexpr unsigned long long STANDARD_MODE = 0;  // it has no other
inline unsigned long long float_mode() { return STANDARD_MODE; }
inline void set_float_mode(unsigned long long) {}
#else
constexpr unsigned long long STANDARD_MODE = 0;
inline unsigned long long float_mode() {
    unsigned long long mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
inline void set_float_mode(unsigned long long mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

// From `start` until it goes out of scope, arithmetic rounds to nearest and keeps subnormal
// numbers, as WebAssembly's always does. A library in the host may have set another mode.
struct StandardFloatMode {
    unsigned long long before = float_mode();
    void start() const { set_float_mode(STANDARD_MODE); }
    ~StandardFloatMode() { set_float_mode(before); }
};

}  // namespace velora
