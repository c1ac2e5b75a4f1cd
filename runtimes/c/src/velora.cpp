// The C API over the kernel. It is one translation unit, as the kernel's functions are static.
#if defined(__wasm__)
#include "allocation.h"
#endif
#include "bodies.h"
#include "characters.h"
#include "members.h"
#include "queries.h"
#include "worlds.h"
