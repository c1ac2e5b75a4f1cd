"""The algebra of a network's `Spring`. A motion or a load is about the centre of its node."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Float3,
    Float6,
    Sym3,
    float3,
    float6,
    float_sym3,
    splat3,
    sym3,
)
from cython.cimports.velora_core.kernel.geometry.solids import inverted_inertia, scaled_inertia
from cython.cimports.velora_core.kernel.state.bonds import PointSpringRef
from cython.cimports.velora_core.kernel.state.networks import NodeRef, Spring, SpringRef
from cython.cimports.velora_core.kernel.tolerances.bonds import MIN_HINGE_STIFFNESS

from velora_core.kernel.base import inline


@inline
def packed_spring(spring: PointSpringRef) -> Spring:
    packed: Spring
    packed.stiffness, packed.point = spring.stiffness, float3(spring.point)
    packed.angular = float_sym3(spring.angular)
    return packed


@inline
def join_spring(total: SpringRef, part: SpringRef, scale: cython.float) -> cython.void:
    """`add_spring`, in single precision."""
    stiffness: cython.float = part.stiffness * scale
    if stiffness <= 0:
        return
    share: cython.float = stiffness / (total.stiffness + stiffness)
    offset: Float3 = part.point - total.point
    moment: Float3 = offset * (total.stiffness * share)
    square: Float3 = moment.mul_elements(offset)
    total.stiffness += stiffness
    total.point += offset * share
    total.angular.diagonal += part.angular.diagonal * scale + (square.yzx() + square.zxy())
    total.angular.others += part.angular.others * scale - moment.mul_elements(offset.yzx())


def invert_spring(spring: SpringRef) -> cython.void:
    """For `motion_under`. A zero spring inverts to zero, so a free body does not move."""
    trace: float = spring.angular.diagonal.sum()
    if not (spring.stiffness > 0 and trace > 0):
        spring.stiffness, spring.angular = 0, float_sym3(sym3(0, 0, 0, 0, 0, 0))
        return
    spring.angular.diagonal += float3(splat3(MIN_HINGE_STIFFNESS * trace))
    unit: Sym3 = scaled_inertia(spring.angular.unpack(), 1 / trace)
    spring.stiffness = 1.0 / spring.stiffness
    spring.angular = float_sym3(scaled_inertia(inverted_inertia(unit), 1 / trace))


@inline
def motion_under(node: NodeRef, load: Float6) -> Float6:
    """A node's motion under a load, with its neighbours held still."""
    return float6(load.linear * node.inverse.stiffness, node.inverse.angular.apply(load.angular))


@inline
def motion_at(spring: SpringRef, node: NodeRef, motion: Float6) -> Float6:
    """A node's motion, at the spring's point."""
    arm: Float3 = spring.point - node.inverse.point
    return float6(motion.linear + motion.angular.cross(arm), motion.angular)


@inline
def tension_of(spring: SpringRef, stretch: Float6) -> Float6:
    """The load for a stretch. Both are about the spring's point."""
    return float6(stretch.linear * spring.stiffness, spring.angular.apply(stretch.angular))


@inline
def load_on(node: NodeRef, spring: SpringRef, load: Float6) -> Float6:
    """A load at the spring's point, about the node's centre."""
    arm: Float3 = spring.point - node.inverse.point
    return float6(load.linear, load.angular + arm.cross(load.linear))


@inline
def pull_of(spring: SpringRef, moved: NodeRef, held: NodeRef) -> Float6:
    """The load that one node's `motion` puts on another, through a spring between them."""
    return load_on(held, spring, tension_of(spring, motion_at(spring, moved, moved.motion)))
