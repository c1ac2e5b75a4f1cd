"""Functions of spatial vectors (`Vec6`), and of the 6 x 6 matrices between them."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Vec3, Vec6, Vec6Ref, splat3, vec6
from cython.cimports.velora_core.kernel.state.behaviors import (
    SpatialMatrix,
    SpatialMatrixRef,
)


def spatial_zero() -> Vec6:
    return vec6(splat3(0), splat3(0))


def spatial_sum(a: Vec6, b: Vec6, factor: float) -> Vec6:
    """a + b * factor"""
    return vec6(a.linear + b.linear * factor, a.angular + b.angular * factor)


def spatial_size(vector: Vec6, arm: float) -> float:
    """Its length, with the angular part multiplied by `arm`."""
    return sqrt(vector.linear.length_squared() + vector.angular.length_squared() * arm * arm)


def parts_of(vector: Vec6Ref) -> cython.p_double:
    return cython.cast(cython.p_double, vector)


def load_at(arm: Vec3, force: Vec3) -> Vec6:
    """The load of a force at an arm. For a unit force, that is the Jacobian of its speed there."""
    return vec6(force, arm.cross(force))


def clear_matrix(matrix: SpatialMatrixRef) -> cython.void:
    memset(matrix, 0, cython.sizeof(SpatialMatrix))


def add_damper(matrix: SpatialMatrixRef, jacobian: Vec6, rate: float) -> cython.void:
    """Add rate * J^T J."""
    parts: cython.p_double = parts_of(cython.address(jacobian))
    i: cython.int
    j: cython.int
    for i in range(6):
        for j in range(6):
            matrix.at[i][j] += rate * parts[i] * parts[j]


def matrix_times(matrix: SpatialMatrixRef, vector: Vec6) -> Vec6:
    out: Vec6 = spatial_zero()
    i: cython.int
    for i in range(6):
        row_i: Vec6Ref = cython.cast(Vec6Ref, cython.address(matrix.at[i][0]))
        parts_of(cython.address(out))[i] = row_i[0].dot(vector)
    return out


def solve_matrix(matrix: SpatialMatrix, right: Vec6) -> Vec6:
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
