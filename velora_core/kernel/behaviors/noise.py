"""Smooth noise from integer arithmetic, so that it is the same on every machine."""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.velora_core.kernel.base.algebra import Vec3, hash_multiplier, splat3, vec3
from cython.cimports.velora_core.kernel.tolerances.inputs import FAR


def vector_noise(point: Vec3, seed: cython.int) -> Vec3:
    """Value noise: three numbers from -1 to 1, with a feature size of 1."""
    point = point.max(splat3(-FAR)).min(splat3(FAR))
    cell: Vec3 = vec3(floor(point.x), floor(point.y), floor(point.z))
    total: Vec3 = splat3(0)
    corner: cython.int
    axis: cython.int
    for corner in range(8):
        weight: float = 1
        bits: uint64_t = cython.cast(uint64_t, seed) + 1
        for axis in range(3):
            side: cython.int = corner >> 2 - axis & 1
            inside: float = point.at(axis) - cell.at(axis)
            eased: float = inside * inside * (3 - 2 * inside)
            weight *= eased if side else 1 - eased
            index: int64_t = cython.cast(int64_t, cell.at(axis)) + side
            bits += cython.cast(uint64_t, index) * hash_multiplier(axis)
        for axis in range(3):
            bits = (bits ^ bits >> 31) * hash_multiplier(axis)
        bits ^= bits >> 29
        total += vec3(_signed(bits), _signed(bits >> 21), _signed(bits >> 42)) * weight
    return total


def _signed(bits: uint64_t) -> float:
    """A number from -1 to 1, from the lowest 21 bits."""
    return (bits & 0x1FFFFF) * (2.0 / 0x1FFFFF) - 1
