// What the processor and the operating system allow.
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

}  // namespace velora
