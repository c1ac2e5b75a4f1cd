"""A world's kernel state, as a Python object. Bodies and colliders are addressed by slot."""

import os
from importlib import import_module
from math import pi
from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.base.simd import has_avx2
from cython.cimports.velora_core.kernel.bindings.callbacks import install_callbacks, take_failure
from cython.cimports.velora_core.kernel.bindings.shapes import Geometry
from cython.cimports.velora_core.kernel.bindings.values import (
    from_pose,
    from_vector,
    to_pose,
    to_symmetric,
    to_vector,
)
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import (
    apply_axis_locks,
    clamp_speeds,
    velocity_at,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bodies.workers import set_thread_count
from cython.cimports.velora_core.kernel.collision.aabbs import update_solver_collider
from cython.cimports.velora_core.kernel.collision.filters import set_excluded
from cython.cimports.velora_core.kernel.editing import (
    change_kind,
    create_body,
    create_collider,
    destroy_body,
    destroy_collider,
    flush_edits,
    force_sleep,
    refresh_body,
    set_moving,
    teleport,
)
from cython.cimports.velora_core.kernel.geometry.series import quat_exp, quat_log
from cython.cimports.velora_core.kernel.state.bodies import (
    DYNAMIC,
    HAS_TARGET,
    KINEMATIC,
    NO_TARGET,
    STATIC,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.characters import AIRBORNE, CharacterRef
from cython.cimports.velora_core.kernel.state.solver import SolverFunction
from cython.cimports.velora_core.kernel.state.world import STAGES, StepFunction, WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.collision import MAX_PAIRS

from velora_core._errors import InvalidWorldError

SIMD = "avx2" if has_avx2() and os.environ.get("VELORA_SIMD") != "baseline" else "baseline"

_SUFFIX = "_avx2" if SIMD == "avx2" else ""
_TAKE_STEP = import_module(f"velora_core.kernel.scalar_unit{_SUFFIX}").entry_point()
_RUN_SUBSTEPS, _KEEP_FORCES = import_module(f"velora_core.kernel.simd_unit{_SUFFIX}").entry_points()


class Simulation:
    if not cython.compiled:
        state: Any
        busy: bool
        exhausted: bool  # set by the guards of tools/memory_guards.py
        handles: list[Any]  # by collider slot; it keeps alive what the kernel points to

    def __init__(self) -> None:
        self.handles = []
        install_callbacks(cython.address(self.state.workspace))
        self.state.run_substeps = cython.cast(
            SolverFunction, cython.cast(cython.size_t, _RUN_SUBSTEPS)
        )
        self.state.store_contact_forces = cython.cast(
            SolverFunction, cython.cast(cython.size_t, _KEEP_FORCES)
        )

    def world(self) -> WorldRef:
        if self.exhausted:
            raise MemoryError("This world ran out of memory, and cannot be used any more")
        # The step runs without the GIL, so another thread could pull its arrays from under it.
        if self.busy:
            raise InvalidWorldError(
                "The world is in the middle of a step or a query, and cannot be used by another "
                "thread or by a custom shape"
            )
        return cython.address(self.state)

    def body(self, slot: cython.int) -> BodyRef:
        return self.world().bodies.ref(slot)

    def finish_work(self) -> cython.int:
        """Free the world after a query, and raise what a custom shape raised during it."""
        self.busy = False
        if self.state.workspace.failure:
            raise take_failure(cython.address(self.state.workspace))
        return 0

    def require_idle(self) -> None:
        self.world()

    def configure(self, gravity: Any, up: Any, substeps: int, bounce_threshold: Any) -> None:
        world: WorldRef = self.world()
        slot: cython.int
        if (to_vector(gravity) - world.gravity).length_squared() > 0:
            for slot in world.body_order:
                wake(world, world.bodies.ref(slot))
        world.gravity, world.up = to_vector(gravity), to_vector(up)
        world.substeps = substeps
        world.bounce_threshold = -1 if bounce_threshold is None else bounce_threshold

    def set_xpbd(self, xpbd: bool) -> None:
        self.world().xpbd = xpbd

    def flush_edits(self) -> None:
        flush_edits(self.world())

    def step(self, dt: float, steps_to_target: int, frame_ratio: float, threads: int) -> Any:
        """Returns what went wrong, if anything, such as an exception from a custom shape."""
        world: WorldRef = self.world()
        world.dt = dt
        world.steps_to_target, world.frame_ratio = steps_to_target, frame_ratio
        set_thread_count(world, threads)
        take_step: StepFunction = cython.cast(StepFunction, cython.cast(cython.size_t, _TAKE_STEP))
        self.busy = True
        with cython.nogil:
            take_step(world)
        self.busy = False
        failure = take_failure(cython.address(world.workspace))
        if world.too_many_pairs:
            limit: cython.int = MAX_PAIRS
            return InvalidWorldError(
                f"Over {limit:,} pairs of colliders overlap or are about to, so nothing moved "
                "in this step. Spread the bodies out, or slow them down"
            )
        return failure

    def profile(self) -> Any:
        """The seconds that each stage of the last step took."""
        world: WorldRef = self.world()
        return [world.seconds[stage] for stage in range(STAGES)]

    def add_body(self) -> int:
        return int(create_body(self.world()))

    def remove_body(self, slot: cython.int) -> None:
        while self.body(slot).first_collider >= 0:
            self.remove_collider(self.body(slot).first_collider)
        destroy_body(self.world(), slot)

    def add_collider(self, body: cython.int, geometry: Geometry, handle: Any) -> int:
        slot: cython.int = create_collider(self.world(), body, cython.address(geometry.shape))
        self.handles[slot : slot + 1] = [handle]
        self.state.colliders[slot].handle = cython.cast(cython.p_void, handle)
        return int(slot)

    def remove_collider(self, slot: cython.int) -> None:
        destroy_collider(self.world(), slot)
        self.handles[slot] = None
        self.state.colliders[slot].handle = cython.NULL

    def set_excluded(self, a: cython.int, b: cython.int, excluded: bool) -> None:
        world: WorldRef = self.world()
        set_excluded(world, a, b, excluded)
        # Dropping one body's contacts is enough. Prefer the dynamic one: a floor's would wake all
        # that is on it.
        body: BodyRef = world.bodies.ref(b if world.bodies[b].kind < world.bodies[a].kind else a)
        wake(world, body)
        refresh_body(world, body)

    def place_collider(
        self, slot: cython.int, geometry: Geometry, position: Any, rotation: Any
    ) -> None:
        local: Pose = to_pose(position, rotation)
        local.position = local.apply(geometry.center)
        self.world().colliders[slot].local = local
        self.state.colliders[slot].shape = geometry.shape

    def set_surface(
        self,
        slot: cython.int,
        friction: float,
        restitution: float,
        rolling_resistance: float,
        velocity: Any,
    ) -> None:
        collider: ColliderRef = self.world().colliders.ref(slot)
        collider.friction = friction
        collider.restitution = restitution
        collider.rolling_resistance = rolling_resistance
        collider.surface_velocity = to_vector(velocity)
        collider.material_changed = self.state.edited = True
        update_solver_collider(self.world(), slot)

    def set_filter(self, slot: cython.int, layers: int, collides_with: int, trigger: bool) -> None:
        collider: ColliderRef = self.world().colliders.ref(slot)
        self.state.triggers_listed &= not (trigger or collider.trigger)
        collider.layers, collider.collides_with, collider.trigger = layers, collides_with, trigger

    def set_mass(
        self, slot: cython.int, mass: float, center: Any, inertia: Any, inverse: Any
    ) -> None:
        body: BodyRef = self.body(slot)
        body.mass = mass
        body.local_center = to_vector(center)
        body.inertia = to_symmetric(inertia)
        body.inverse_inertia = to_symmetric(inverse)

    def set_kind(self, slot: cython.int, kind: cython.int) -> None:
        """Make it dynamic, kinematic or static. Also call this after a change to its mass or
        colliders.
        """
        body: BodyRef = self.body(slot)
        if kind != body.kind:
            change_kind(self.world(), body, kind)
        else:
            wake(self.world(), body)
            refresh_body(self.world(), body)

    def set_response(
        self, slot: cython.int, drag: float, angular_drag: float, can_sleep: bool
    ) -> None:
        body: BodyRef = self.body(slot)
        if not can_sleep:
            wake(self.world(), body)
        body.drag, body.angular_drag, body.can_sleep = drag, angular_drag, can_sleep

    def set_gravity(self, slot: cython.int, scale: float, own: Any) -> None:
        body: BodyRef = self.body(slot)
        if scale != body.gravity_scale or (to_vector(own) - body.own_gravity).length_squared() > 0:
            wake(self.world(), body)
        body.gravity_scale, body.own_gravity = scale, to_vector(own)

    def set_ground(self, slot: cython.int, floor: Any, rolls: bool, slope_limit: float) -> None:
        body: BodyRef = self.body(slot)
        height: float = NO_FLOOR if floor is None else floor
        if height != body.floor:
            wake(self.world(), body)
            body.on_floor = False
        body.floor, body.rolls = height, rolls
        # The w of a rotation by twice the limit is the limit's cosine. The margin lets a ramp built
        # at exactly the limit count, however its normal was rounded.
        body.min_ground_cosine = quat_exp(vec3(slope_limit * (pi / 90), 0, 0)).w - 1e-5
        self.state.needs_ground |= body.rolls or height > NO_FLOOR

    def set_locks(self, slot: cython.int, position: str, rotation: str) -> None:
        """`position` and `rotation` each hold the letters of the locked axes."""
        body: BodyRef = self.body(slot)
        motion: Vec3 = to_vector([axis not in position for axis in "xyz"])
        delta_rotation: Vec3 = to_vector([axis not in rotation for axis in "xyz"])
        if (motion - body.linear_factor).length_squared() + (
            delta_rotation - body.angular_factor
        ).length_squared() > 0:
            wake(self.world(), body)
        body.linear_factor, body.angular_factor = motion, delta_rotation
        body.rotation_locked = body.angular_factor.length_squared() < 3
        body.locked = body.rotation_locked or body.linear_factor.length_squared() < 3
        apply_axis_locks(body)

    def pose(self, slot: cython.int) -> Any:
        return from_pose(self.body(slot).pose)

    def pose_between(self, slot: cython.int, fraction: float) -> Any:
        """Interpolate the last step about the centre of mass, so that a distant origin follows its
        arc.
        """
        body: BodyRef = self.body(slot)
        start: Vec3 = body.previous.apply(body.local_center)
        delta_rotation: Vec3 = quat_log(body.pose.rotation * body.previous.rotation.inverse())
        pose: Pose
        pose.rotation = quat_exp(delta_rotation * fraction) * body.previous.rotation
        pose.position = start + (body.center - start) * fraction
        pose.position -= pose.rotation.apply(body.local_center)
        return from_pose(pose)

    def center(self, slot: cython.int) -> Any:
        return from_vector(self.body(slot).center)

    def set_pose(self, slot: cython.int, position: Any, rotation: Any) -> None:
        body: BodyRef = self.body(slot)
        pose: Pose = to_pose(position, rotation)
        # A character that is only rotated keeps its ground state, and its previous position for
        # interpolation.
        if body.is_character and (pose.position - body.pose.position).length_squared() == 0:
            body.pose, body.previous.rotation = pose, pose.rotation
            refresh_body(self.world(), body)
            return
        if body.is_character:
            character: CharacterRef = self.state.characters.ref(slot)
            character.ground_state, character.ground, character.ground_velocity = (
                AIRBORNE,
                -1,
                splat3(0),
            )
            character.just_placed = True
        teleport(self.world(), body, pose)

    def aim(self, slot: cython.int, position: Any, rotation: Any, in_one_step: bool) -> bool:
        """Give a kinematic body a target pose. Returns False if the body is not kinematic, or is a
        character.
        """
        body: BodyRef = self.body(slot)
        if body.kind != KINEMATIC or body.is_character:
            return False
        body.target = to_pose(position, rotation)
        body.target_mode, body.in_one_step = HAS_TARGET, in_one_step
        set_moving(self.world(), body)
        return True

    def convert(self, slot: cython.int, value: Any, is_point: bool, inwards: bool) -> Any:
        frame: Pose = self.body(slot).pose
        if not is_point:
            frame.position = splat3(0)
        given: Vec3 = to_vector(value)
        return from_vector(frame.apply_inverse(given) if inwards else frame.apply(given))

    def velocity_at(self, slot: cython.int, point: Any) -> Any:
        return from_vector(velocity_at(self.body(slot), to_vector(point)))

    def velocities(self, slot: cython.int) -> Any:
        body: BodyRef = self.body(slot)
        return from_vector(body.velocity), from_vector(body.angular_velocity)

    def set_velocities(self, slot: cython.int, velocity: Any, angular_velocity: Any) -> None:
        body: BodyRef = self.body(slot)
        if body.kind != STATIC:
            body.velocity, body.angular_velocity = to_vector(velocity), to_vector(angular_velocity)
            apply_axis_locks(body)
            body.target_mode = NO_TARGET
            set_moving(self.world(), body)

    def push(self, slot: cython.int, force: Any, torque: Any, at_once: bool) -> None:
        """Add a force and a torque for the next step, or with `at_once` apply them as impulses."""
        body: BodyRef = self.body(slot)
        linear: Vec3 = to_vector(force)
        angular: Vec3 = to_vector(torque)
        if (
            not (body.kind == DYNAMIC or body.is_character)
            or linear.length_squared() + angular.length_squared() == 0
        ):
            return
        wake(self.world(), body)
        if at_once:
            body.velocity += linear * (1 / body.mass)
            if not body.is_character:
                body.angular_velocity += world_inverse_inertia(body).apply(angular)
            apply_axis_locks(body)
            clamp_speeds(body)
        else:
            body.force += linear
            body.torque += angular

    def is_sleeping(self, slot: cython.int) -> bool:
        body: BodyRef = self.body(slot)
        return bool(body.kind == DYNAMIC and not body.awake)

    def set_sleeping(self, slot: cython.int, sleeping: bool) -> None:
        body: BodyRef = self.body(slot)
        if not (sleeping and body.can_sleep):
            wake(self.world(), body)
        elif body.kind == DYNAMIC:
            force_sleep(self.world(), body)

    def read_motion(self, slots: cython.int[::1], out: cython.double[:, ::1]) -> None:
        """Fill a row for each slot: position, rotation, velocity and angular velocity."""
        world: WorldRef = self.world()
        index: cython.int
        axis: cython.int
        for index in range(slots.shape[0]):
            body: BodyRef = world.bodies.ref(slots[index])
            out[index, 6] = body.pose.rotation.w
            for axis in range(3):
                out[index, axis] = body.pose.position.at(axis)
                out[index, 3 + axis] = body.pose.rotation.v.at(axis)
                out[index, 7 + axis] = body.velocity.at(axis)
                out[index, 10 + axis] = body.angular_velocity.at(axis)
