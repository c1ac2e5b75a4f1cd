// What WebAssembly needs in place of libc++, and the allocator that JavaScript calls.
#pragma once
#include <cstdlib>
#include <new>

#include "velora.h"

// Without exceptions, running out of memory is a trap, which JavaScript catches.
static void* allocated(void* memory) {
    if (!memory) __builtin_trap();
    return memory;
}

void* operator new(size_t size, const std::nothrow_t&) noexcept { return malloc(size ? size : 1); }
void* operator new(size_t size) { return allocated(malloc(size ? size : 1)); }
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
    const size_t unit = size_t(alignment);
    return aligned_alloc(unit, (size / unit + 1) * unit);
}
void* operator new(size_t size, std::align_val_t alignment) {
    return allocated(operator new(size, alignment, std::nothrow));
}
void operator delete(void* memory) noexcept { free(memory); }
void operator delete(void* memory, size_t) noexcept { free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { free(memory); }

namespace std {
const nothrow_t nothrow{};
inline namespace __1 {
void __libcpp_verbose_abort(const char*, ...) noexcept { __builtin_trap(); }
}  // namespace __1
}  // namespace std

extern "C" VELORA_API void* velora_reallocate(void* memory, size_t size) {
    free(memory);
    return malloc(size);
}
