"""Contacts of a character in the air: it lands, or its velocity is clipped."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import acceleration_of
from cython.cimports.velora_core.kernel.character.contacts import (
    ground_belt_velocity,
    ground_velocity_at,
)
from cython.cimports.velora_core.kernel.character.ground_state import (
    find_ground_state,
    is_small_body,
    is_walkable,
    update_ground_body,
)
from cython.cimports.velora_core.kernel.character.move_and_slide import init_planes, is_steep
from cython.cimports.velora_core.kernel.character.plane_solver import add_plane, solve_planes
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.characters import (
    GROUNDED,
    UNSUPPORTED,
    CharacterRef,
    MoveContextRef,
    NearbyShapeRef,
    PlaneSet,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import SIDE_CONTACT_SINE


def try_landing(world: WorldRef, context: MoveContextRef, start: Vec3, risen: float) -> cython.bint:
    """Whether it lands where it is now. It does not while it rises faster than the ground.

    `start` is its velocity at the start of the step, and `risen` the height gained since.
    """
    body: BodyRef = context.body
    character: CharacterRef = context.character
    character.ground_state = find_ground_state(world)
    if character.ground_state != GROUNDED:
        return False
    ground: Vec3 = ground_velocity_at(world, character.ground, character.point)
    ground += ground_belt_velocity(world, character)
    if character.ground >= 0 and is_small_body(
        world, world.bodies.ref(world.colliders[character.ground].body)
    ):
        ground = splat3(0)
    rise: float = start.dot(world.up)
    if risen == 0:
        rise = max(rise, body.velocity.dot(world.up))
    else:
        squared: float = rise * rise + 2 * acceleration_of(world, body).dot(world.up) * risen
        rise = sqrt(max(0.0, squared)) * (1 if body.velocity.dot(world.up) > 0 else -1)
    if rise > ground.dot(world.up):
        character.ground_state = UNSUPPORTED
        return False
    character.landing_speed, character.sink_speed = ground.dot(world.up) - rise, -rise
    character.ground_velocity = ground
    body.velocity = (body.velocity - ground).reject(world.up)
    update_ground_body(world)
    return True


def clip_velocity(world: WorldRef, context: MoveContextRef) -> cython.void:
    """Remove its velocity into what it touches, so that the velocity does not build up."""
    body: BodyRef = context.body
    planes: PlaneSet
    init_planes(world, cython.address(planes))
    rise: float = body.velocity.dot(world.up)
    index: cython.int
    for index in range(context.touching.size()):
        nearby: NearbyShapeRef = context.touching.ref(index)
        upright: float = nearby.normal.dot(world.up)
        if (
            (nearby.is_dynamic and abs(upright) < SIDE_CONTACT_SINE)
            or (rise > 0 and is_walkable(world, nearby.normal))
            or _is_ghost_contact(context, index)
        ):
            continue
        other_speed: float = ground_velocity_at(world, nearby.other, nearby.point).dot(
            nearby.normal
        )
        add_plane(cython.address(planes), nearby.normal, min(0.0, other_speed))
        if is_steep(world, nearby.normal):
            wall: Vec3 = nearby.normal.reject(world.up).normalized_or(nearby.normal)
            add_plane(cython.address(planes), wall, min(0.0, other_speed))
    if not solve_planes(cython.address(planes), body.velocity, cython.address(body.velocity)):
        body.velocity = splat3(0)
    # Clipping against an edge must not add upward speed.
    body.velocity -= world.up * max(0.0, body.velocity.dot(world.up) - max(0.0, rise))


def _is_ghost_contact(context: MoveContextRef, index: cython.int) -> cython.bint:
    """Whether the shape lies behind the plane of a nearer one, as the next tile of a wall does."""
    nearby: NearbyShapeRef = context.touching.ref(index)
    earlier: cython.int
    for earlier in range(index):
        nearer: NearbyShapeRef = context.touching.ref(earlier)
        if (nearby.point - nearer.point).dot(nearer.normal) < 1e-3 * context.skin:
            return True
    return False
