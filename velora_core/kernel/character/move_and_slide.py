"""A character's two ways of moving: sliding along what it hits, and walking over the ground."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3, unit_axis
from cython.cimports.velora_core.kernel.character.ground_state import (
    find_ground_state,
    find_step_top,
    is_face,
    is_fixed,
    is_walkable,
)
from cython.cimports.velora_core.kernel.character.nearby_shapes import move_until_hit
from cython.cimports.velora_core.kernel.character.plane_solver import add_plane, solve_planes
from cython.cimports.velora_core.kernel.state.characters import (
    GROUNDED,
    Character,
    MoveContextRef,
    NearbyShape,
    NearbyShapeRef,
    PlaneSet,
    PlaneSetRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.character import (
    MIN_SNAP_SIDEWAYS,
    SLIDE_ITERATIONS,
    WALK_ITERATIONS,
    WALL_COSINE,
)


def init_planes(world: WorldRef, planes: PlaneSetRef) -> cython.void:
    """Start a set of planes. Each locked horizontal axis adds two that face each other."""
    planes.count = 0
    index: cython.int
    for index in range(3):
        axis: Vec3 = unit_axis(index)
        if world.move_context.body.linear_factor.at(index) == 0 and axis.dot(world.up) == 0:
            add_plane(planes, axis, 0)
            add_plane(planes, -axis, 0)


def slide(world: WorldRef, desired: Vec3, falling: cython.bint) -> cython.void:
    """Move as near to the displacement `desired` as obstacles allow. Each hit adds a plane.

    When `falling`, a steep slope also adds a vertical plane, or pushing at it would climb it.
    """
    context: MoveContextRef = cython.address(world.move_context)
    start: Vec3 = context.displacement
    storage: PlaneSet
    planes: PlaneSetRef = cython.address(storage)
    init_planes(world, planes)
    obstacle: NearbyShape
    target: Vec3
    _attempt: cython.int
    for _attempt in range(SLIDE_ITERATIONS):
        if not solve_planes(planes, desired, cython.address(target)):
            return
        move: Vec3 = start + target - context.displacement
        if _is_negligible(context, move) or not move_until_hit(
            world, move, cython.address(obstacle)
        ):
            return
        done: Vec3 = context.displacement - start
        add_plane(planes, obstacle.normal, obstacle.normal.dot(done))
        if falling and is_steep(world, obstacle.normal):
            wall: Vec3 = obstacle.normal.reject(world.up).normalized_or(obstacle.normal)
            add_plane(planes, wall, wall.dot(done))


def is_steep(world: WorldRef, normal: Vec3) -> cython.bint:
    return normal.dot(world.up) > WALL_COSINE and not is_walkable(world, normal)


def _is_negligible(context: MoveContextRef, move: Vec3) -> cython.bint:
    return move.length() <= 1e-7 * context.skin


def walk(world: WorldRef, desired: Vec3, walls: PlaneSetRef) -> cython.int:
    """Make a horizontal move over the ground. Returns the ground state after it.

    `walls` gets the immovable walls that it hit. If a step leads to no ground, it tries again
    without.
    """
    context: MoveContextRef = cython.address(world.move_context)
    start: Vec3 = context.displacement
    before: Character = context.character[0]
    stepped: cython.bint = _move_horizontally(
        world, desired, context.character.step_height > 0, walls
    )
    max_sideways: float = max(desired.length(), MIN_SNAP_SIDEWAYS * context.half_width)
    ground_state: cython.int = _snap_to_ground(world, start, max_sideways)
    if stepped and ground_state != GROUNDED:
        context.displacement, context.character[0] = start, before
        _move_horizontally(world, desired, False, walls)
        ground_state = _snap_to_ground(world, start, max_sideways)
    return ground_state


def _move_horizontally(
    world: WorldRef, desired: Vec3, may_step: cython.bint, walls: PlaneSetRef
) -> cython.bint:
    """Solve the move against the walls in the horizontal plane; its height follows from the slope.

    Returns whether it rose for a step.
    """
    context: MoveContextRef = cython.address(world.move_context)
    up: Vec3 = world.up
    start: Vec3 = context.displacement
    move_normal: Vec3 = context.character.move_normal
    height: float = context.character.point.dot(up)
    storage: PlaneSet
    planes: PlaneSetRef = cython.address(storage)
    init_planes(world, planes)
    init_planes(world, walls)
    stepped: cython.bint = False
    obstacle: NearbyShape
    target: Vec3
    _attempt: cython.int
    for _attempt in range(WALK_ITERATIONS):
        if not solve_planes(planes, desired, cython.address(target)):
            break
        rest: Vec3 = (start + target - context.displacement).reject(up)
        move: Vec3 = rest - up * (rest.dot(move_normal) / move_normal.dot(up))
        if _is_negligible(context, rest) or not move_until_hit(
            world, move, cython.address(obstacle)
        ):
            break
        normal: Vec3 = obstacle.normal
        if is_walkable(world, normal):
            height = max(height, obstacle.point.dot(up))
            # On an edge, rise to its height. Following the tangent of the capsule there would
            # overshoot.
            edge: cython.bint = context.rounding > 0 and not is_face(
                world, cython.address(obstacle)
            )
            move_normal = up if edge and _rise_to(world, obstacle.point.dot(up)) else normal
        elif may_step and _step_up(world, cython.address(obstacle), cython.address(height)):
            move_normal, stepped = up, True
        else:
            # The wall is perpendicular to the line where the obstacle meets the slope.
            wall: Vec3 = (normal - move_normal * (normal.dot(up) / move_normal.dot(up))).reject(up)
            wall = wall.normalized_or(-rest.normalized_or(splat3(0)))
            add_plane(planes, wall, wall.dot(context.displacement - start))
            if not obstacle.is_dynamic:
                add_plane(walls, wall, 0)
    return stepped


def _step_up(world: WorldRef, obstacle: NearbyShapeRef, height: cython.p_double) -> cython.bint:
    """Rise above the obstacle, if it is a step from the `height` last stood on.

    Returns whether it did.
    """
    context: MoveContextRef = cython.address(world.move_context)
    highest: float = height[0] + context.character.step_height
    top: float = -1e300
    if not (
        is_fixed(world, obstacle) and find_step_top(world, obstacle, highest, cython.address(top))
    ):
        return False
    # Rise no higher than needed, or its head would hit the lintel over a doorstep.
    needed: float = top
    if top == -1e300:
        on_edge: cython.bint = obstacle.normal.dot(world.up) > WALL_COSINE and context.rounding > 0
        needed = obstacle.point.dot(world.up) if on_edge else highest + 2 * context.skin
    if not _rise_to(world, needed):
        return False
    height[0] = max(height[0], top)
    return True


def _rise_to(world: WorldRef, height: float) -> cython.bint:
    """Lift its feet above a height, as far as the ceiling allows. Returns whether they rose."""
    context: MoveContextRef = cython.address(world.move_context)
    before: float = context.displacement.dot(world.up)
    ceiling: NearbyShape
    rise: float = height + context.skin - (context.feet + before)
    move_until_hit(world, world.up * max(0.0, rise), cython.address(ceiling))
    return context.displacement.dot(world.up) > before + 0.05 * context.skin


def _snap_to_ground(world: WorldRef, start: Vec3, max_sideways: float) -> cython.int:
    """Move down onto ground within the snap distance, if there is any. Returns the ground state."""
    context: MoveContextRef = cython.address(world.move_context)
    before_drop: Vec3 = context.displacement
    risen: float = max(0.0, (before_drop - start).dot(world.up))
    drop: Vec3 = world.up * -(risen + context.character.snap_distance + 4 * context.skin)
    obstacle: NearbyShape
    if move_until_hit(world, drop, cython.address(obstacle)):
        if find_ground_state(world) == GROUNDED:
            return GROUNDED
        # At the foot of a steep slope, the ground may be a little way down it.
        slide(world, drop - (context.displacement - before_drop), False)
        aside: float = (context.displacement - before_drop).reject(world.up).length()
        if aside <= max_sideways and find_ground_state(world) == GROUNDED:
            return GROUNDED
    context.displacement = before_drop
    return find_ground_state(world)
