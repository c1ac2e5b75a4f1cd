"""64-bit keys that name a pair whichever way round it is given, for sorted arrays."""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef


def collider_pair_key(a: ColliderRef, b: ColliderRef) -> uint64_t:
    return cython.cast(uint64_t, min(a.serial, b.serial)) << 32 | max(a.serial, b.serial)


def body_pair_key(a: cython.int, b: cython.int) -> uint64_t:
    return cython.cast(uint64_t, min(a, b)) << 32 | cython.cast(uint64_t, max(a, b))
