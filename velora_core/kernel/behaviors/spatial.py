"""Spatial vectors of six numbers, and the 6 x 6 matrices between them."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.state.behaviors import (
    Spatial,
    SpatialMatrix,
    SpatialMatrixRef,
    SpatialRef,
)


def spatial(linear: Vec3, angular: Vec3) -> Spatial:
    out: Spatial
    out.linear, out.angular = linear, angular
    return out


def spatial_zero() -> Spatial:
    return spatial(splat3(0), splat3(0))


def spatial_sum(a: Spatial, b: Spatial, factor: float) -> Spatial:
    """a + b * factor"""
    return spatial(a.linear + b.linear * factor, a.angular + b.angular * factor)


def spatial_dot(a: Spatial, b: Spatial) -> float:
    return a.linear.dot(b.linear) + a.angular.dot(b.angular)


def spatial_size(vector: Spatial, arm: float) -> float:
    """Its length, with the angular part multiplied by `arm`."""
    return sqrt(vector.linear.length_squared() + vector.angular.length_squared() * arm * arm)


def parts_of(vector: SpatialRef) -> cython.p_double:
    return cython.cast(cython.p_double, vector)


def load_at(arm: Vec3, force: Vec3) -> Spatial:
    """The load of a force at an arm. For a unit force, that is the Jacobian of its speed there."""
    return spatial(force, arm.cross(force))


def clear_matrix(matrix: SpatialMatrixRef) -> cython.void:
    memset(matrix, 0, cython.sizeof(SpatialMatrix))


def add_damper(matrix: SpatialMatrixRef, jacobian: Spatial, rate: float) -> cython.void:
    """Add rate * J^T J."""
    parts: cython.p_double = parts_of(cython.address(jacobian))
    i: cython.int
    j: cython.int
    for i in range(6):
        for j in range(6):
            matrix.at[i][j] += rate * parts[i] * parts[j]


def matrix_times(matrix: SpatialMatrixRef, vector: Spatial) -> Spatial:
    out: Spatial = spatial_zero()
    i: cython.int
    for i in range(6):
        row_i: SpatialRef = cython.cast(SpatialRef, cython.address(matrix.at[i][0]))
        parts_of(cython.address(out))[i] = spatial_dot(row_i[0], vector)
    return out


def solve_matrix(matrix: SpatialMatrix, right: Spatial) -> Spatial:
    """By Gaussian elimination. The matrix is positive definite, so it needs no pivoting."""
    x: cython.p_double = parts_of(cython.address(right))
    pivot: cython.int
    i: cython.int
    j: cython.int
    for pivot in range(5):
        for i in range(pivot + 1, 6):
            ratio: float = matrix.at[i][pivot] / matrix.at[pivot][pivot]
            for j in range(pivot + 1, 6):
                matrix.at[i][j] -= ratio * matrix.at[pivot][j]
            x[i] -= ratio * x[pivot]
    for i in range(5, -1, -1):
        for j in range(i + 1, 6):
            x[i] -= matrix.at[i][j] * x[j]
        x[i] /= matrix.at[i][i]
    return right
