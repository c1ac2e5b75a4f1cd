// The C API over the kernel. It is one translation unit, as the kernel's functions are static.
#if defined(__wasm__)
// Each sort is otherwise several kilobytes of unrolled code.
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#include <algorithm>
#include <map>
#pragma clang attribute pop
#include "allocation.h"
#endif
#include "kernel.h"

// Nothing below is in the inner loops of a step, and a browser has to download it.
#if defined(__clang__)
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#endif
#include "bodies.h"
#include "characters.h"
#include "members.h"
#include "queries.h"
#include "worlds.h"
#if defined(__clang__)
#pragma clang attribute pop
#endif
