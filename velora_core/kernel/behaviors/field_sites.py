"""Fields that act from a mesh, a curve or a set of points, each part of which is a *site*."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Quat, Vec3, quat, unit_axis
from cython.cimports.velora_core.kernel.behaviors.field_load import add_field_load
from cython.cimports.velora_core.kernel.geometry.gjk import closest_on_triangle
from cython.cimports.velora_core.kernel.geometry.types import BVHNodeRef, BVHRef, NodeStack
from cython.cimports.velora_core.kernel.state.behaviors import (
    FROM_SURFACE,
    HARMONIC_FIELD,
    VORTEX_FIELD,
    BehaviorRef,
    FieldLoadRef,
    FieldSiteRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def add_site_loads(
    world: WorldRef,
    behavior: BehaviorRef,
    pose: Pose,
    body: BodyRef,
    number: cython.int,
    weight: float,
    load: FieldLoadRef,
) -> cython.bint:
    """As `add_field_load`: from the nearest site of a surface, or from every one of the points.

    Springs to every point would only pull to their middle, so each body has its own point.
    """
    local: Vec3 = pose.apply_inverse(body.center)
    first: cython.int = 0
    end: cython.int = behavior.sites.size()
    if behavior.field.shape == FROM_SURFACE or behavior.field.kind == HARMONIC_FIELD:
        first = (
            _nearest_site(behavior, local) if behavior.field.shape == FROM_SURFACE else number % end
        )
        end = first + 1
    pushes: cython.bint = False
    index: cython.int
    for index in range(first, end):
        site: FieldSiteRef = behavior.sites.ref(index)
        frame: Pose
        frame.position, frame.rotation = local + _offset_to(site, local), _turn_to(site.axis)
        # A vortex goes around a curve, but around the axis of any other field.
        is_own: cython.bint = behavior.field.kind == VORTEX_FIELD and site.is_segment
        pushes |= add_field_load(
            world,
            behavior,
            pose * frame if is_own else pose,
            pose * frame,
            body,
            number,
            weight,
            load,
        )
    return pushes


def _offset_to(site: FieldSiteRef, point: Vec3) -> Vec3:
    weights: Vec3
    return closest_on_triangle(
        site.corners[0] - point,
        site.corners[1] - point,
        site.corners[2] - point,
        cython.address(weights),
    )


def _turn_to(axis: Vec3) -> Quat:
    """The shortest rotation from z to a unit vector."""
    if axis.z < -1 + 1e-12:
        return quat(unit_axis(0), 0)
    return quat(unit_axis(2).cross(axis), 1 + axis.z).normalized()


def _nearest_site(behavior: BehaviorRef, point: Vec3) -> cython.int:
    """By branch and bound, the nearer child first."""
    tree: BVHRef = cython.address(behavior.site_tree)
    nearest: cython.int = 0
    least: float = 1e300
    stack: NodeStack
    stack.nodes[0] = 0
    height: cython.int = 1
    item: cython.int
    while height > 0:
        height -= 1
        node: BVHNodeRef = tree.nodes.ref(stack.nodes[height])
        if node.aabb.distance_squared(point) >= least:
            continue
        if node.count == 0:
            left: float = tree.nodes[node.first].aabb.distance_squared(point)
            is_swapped: cython.int = tree.nodes[node.first + 1].aabb.distance_squared(point) < left
            stack.nodes[height] = node.first + 1 - is_swapped
            stack.nodes[height + 1] = node.first + is_swapped
            height += 2
        for item in range(node.first, node.first + node.count):
            site: cython.int = tree.items[item].id
            distance: float = _offset_to(behavior.sites.ref(site), point).length_squared()
            if distance < least:
                nearest, least = site, distance
    return nearest
