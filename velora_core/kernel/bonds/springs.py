"""The algebra of `PointSpring`. Motions and loads are about the origin, so that they simply add."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Sym3, Vec3, Vec6, splat3, sym3, vec6
from cython.cimports.velora_core.kernel.geometry.solids import inverted_inertia, scaled_inertia
from cython.cimports.velora_core.kernel.state.bonds import (
    ClusterPieceRef,
    PointSpring,
    PointSpringRef,
)

from velora_core.kernel.base import inline


@inline
def add_spring(total: PointSpringRef, part: PointSpringRef, scale: float) -> cython.void:
    """Put a spring in parallel with `total`, by the parallel axis theorem."""
    stiffness: float = part.stiffness * scale
    if stiffness <= 0:
        return
    share: float = stiffness / (total.stiffness + stiffness)
    offset: Vec3 = part.point - total.point
    moment: Vec3 = offset * (total.stiffness * share)
    square: Vec3 = moment.mul_elements(offset)
    total.stiffness += stiffness
    total.point += offset * share
    total.angular.xx += scale * part.angular.xx + (square.y + square.z)
    total.angular.yy += scale * part.angular.yy + (square.x + square.z)
    total.angular.zz += scale * part.angular.zz + (square.x + square.y)
    total.angular.xy += scale * part.angular.xy - moment.x * offset.y
    total.angular.xz += scale * part.angular.xz - moment.x * offset.z
    total.angular.yz += scale * part.angular.yz - moment.y * offset.z


def no_spring() -> PointSpring:
    spring: PointSpring
    spring.stiffness, spring.point, spring.angular = 0, splat3(0), sym3(0, 0, 0, 0, 0, 0)
    return spring


def inverted_spring(spring: PointSpring) -> PointSpring:
    """For `motion_for_load`. A zero spring inverts to zero, so a free body does not move."""
    trace: float = spring.angular.xx + spring.angular.yy + spring.angular.zz
    if not (spring.stiffness > 0 and trace > 0):
        return no_spring()
    unit: Sym3 = scaled_inertia(spring.angular, 1 / trace)
    # Two tiny bonds make a hinge, which would be singular within rounding.
    unit.xx, unit.yy, unit.zz = unit.xx + 1e-12, unit.yy + 1e-12, unit.zz + 1e-12
    spring.stiffness = 1 / spring.stiffness
    spring.angular = scaled_inertia(inverted_inertia(unit), 1 / trace)
    return spring


@inline
def load_for_motion(spring: PointSpringRef, motion: Vec6) -> Vec6:
    force: Vec3 = (motion.linear + motion.angular.cross(spring.point)) * spring.stiffness
    return vec6(force, spring.angular.apply(motion.angular) + spring.point.cross(force))


@inline
def motion_for_load(inverse: PointSpringRef, load: Vec6) -> Vec6:
    """`inverse` is from `inverted_spring`."""
    turn: Vec3 = inverse.angular.apply(load.angular - inverse.point.cross(load.linear))
    return vec6(load.linear * inverse.stiffness - turn.cross(inverse.point), turn)


def no_load() -> Vec6:
    return vec6(splat3(0), splat3(0))


@inline
def load_size(piece: ClusterPieceRef, load: Vec6) -> float:
    """A load on a piece as one force, with the piece's size as the torque's lever."""
    torque: Vec3 = load.angular - piece.mass.point.cross(load.linear)
    return load.linear.length() + torque.length() / piece.size
