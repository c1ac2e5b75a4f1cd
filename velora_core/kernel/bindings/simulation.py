"""A world's kernel state, as a Python object. Bodies and colliders are addressed by slot."""

import os
from importlib import import_module
from typing import Any

import cython
from cython.cimports.velora_core.kernel.advance import count_steps, end_step, finish_step
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, splat3
from cython.cimports.velora_core.kernel.base.simd import has_avx2
from cython.cimports.velora_core.kernel.behaviors.fields import (
    forget_field_response,
    set_field_weight,
)
from cython.cimports.velora_core.kernel.bindings.callbacks import install_callbacks, take_failure
from cython.cimports.velora_core.kernel.bindings.shapes import Geometry
from cython.cimports.velora_core.kernel.bindings.values import (
    from_pose,
    from_vector,
    to_pose,
    to_symmetric,
    to_vector,
)
from cython.cimports.velora_core.kernel.bodies.integration import (
    velocity_at,
)
from cython.cimports.velora_core.kernel.bodies.workers import set_thread_count
from cython.cimports.velora_core.kernel.editing import (
    create_body,
    create_collider,
    destroy_body,
    destroy_collider,
    flush_edits,
)
from cython.cimports.velora_core.kernel.properties import (
    add_impulse,
    add_load,
    aim_body,
    exclude_pair,
    interpolated_pose,
    is_asleep,
    place_body,
    place_collider,
    set_body_gravity,
    set_filter,
    set_glue_scale,
    set_ground,
    set_kind,
    set_locks,
    set_mass,
    set_material,
    set_response,
    set_sleeping,
    set_standing,
    set_velocities,
    set_world_gravity,
    shape_pose,
)
from cython.cimports.velora_core.kernel.state.bodies import (
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.solver import SolverFunction
from cython.cimports.velora_core.kernel.state.world import STAGES, StepFunction, WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.collision import MAX_PAIRS

from velora_core._errors import InvalidWorldError

SIMD = "avx2" if has_avx2() and os.environ.get("VELORA_SIMD") != "baseline" else "baseline"

_SUFFIX = "_avx2" if SIMD == "avx2" else ""
_TAKE_STEP = import_module(f"velora_core.kernel.scalar_unit{_SUFFIX}").entry_point()
_RUN_SUBSTEPS, _STORE_FORCES = import_module(
    f"velora_core.kernel.simd_unit{_SUFFIX}"
).entry_points()


class Simulation:
    if not cython.compiled:
        state: Any
        busy: bool
        exhausted: bool  # set by the guards of tools/memory_guards.py
        handles: list[Any]  # by collider slot; it keeps alive what the kernel points to

    def __init__(self) -> None:
        self.handles = []
        install_callbacks(cython.address(self.state.workspace))
        self.state.take_step = cython.cast(StepFunction, cython.cast(cython.size_t, _TAKE_STEP))
        self.state.run_substeps = cython.cast(
            SolverFunction, cython.cast(cython.size_t, _RUN_SUBSTEPS)
        )
        self.state.store_contact_forces = cython.cast(
            SolverFunction, cython.cast(cython.size_t, _STORE_FORCES)
        )

    def world(self) -> WorldRef:
        if self.exhausted:
            raise MemoryError("This world ran out of memory, and cannot be used any more")
        # The step runs without the GIL, so another thread could reallocate the arrays it uses.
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

    def configure(
        self, gravity: Any, up: Any, substeps: int, bounce_threshold: Any, meters_per_unit: float
    ) -> None:
        world: WorldRef = self.world()
        set_world_gravity(world, to_vector(gravity))
        world.up = to_vector(up)
        world.substeps = substeps
        world.bounce_threshold = -1 if bounce_threshold is None else bounce_threshold
        world.meter = 1 / meters_per_unit

    def set_xpbd(self, xpbd: bool) -> None:
        self.world().xpbd = xpbd

    def flush_edits(self) -> None:
        flush_edits(self.world())

    def clock(self) -> Any:
        """The fields of its `Clock`, by name."""
        return self.state.clock

    def set_clock(self, fields: Any) -> None:
        self.world().clock = fields

    def time(self) -> float:
        return self.state.clock.time

    def count_steps(self, seconds: float, fixed_step: float, most: cython.int) -> int:
        return int(count_steps(self.world(), seconds, fixed_step, most))

    def use_backend(self) -> None:
        self.world().has_backend = True

    def end_threads(self) -> None:
        set_thread_count(self.world(), 1)

    def end_step(self) -> None:
        """Call after a backend has moved the bodies."""
        end_step(self.world())

    def step(self, dt: float, steps_left: int, threads: int) -> Any:
        """Finish the step that was begun. Returns any error, such as that of a custom shape."""
        world: WorldRef = self.world()
        set_thread_count(world, threads)
        self.busy = True
        with cython.nogil:
            finish_step(world)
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
        forget_field_response(self.world(), slot)
        destroy_body(self.world(), slot)

    def add_collider(self, body: cython.int, geometry: Geometry, handle: Any) -> int:
        slot: cython.int = create_collider(self.world(), body, cython.address(geometry.data.shape))
        self.handles[slot : slot + 1] = [handle]
        self.state.colliders[slot].handle = cython.cast(cython.p_void, handle)
        return int(slot)

    def remove_collider(self, slot: cython.int) -> None:
        destroy_collider(self.world(), slot)
        self.handles[slot] = None
        self.state.colliders[slot].handle = cython.NULL

    def set_excluded(self, a: cython.int, b: cython.int, excluded: bool) -> None:
        exclude_pair(self.world(), a, b, excluded)

    def place_collider(
        self, slot: cython.int, geometry: Geometry, position: Any, rotation: Any, axis: cython.int
    ) -> None:
        pose: Pose = shape_pose(to_pose(position, rotation), axis)
        collider: ColliderRef = self.world().colliders.ref(slot)
        place_collider(collider, cython.address(geometry.data.shape), geometry.data.center, pose)

    def set_material(
        self, slot: cython.int, material: Any, velocity: Any, axis: cython.int
    ) -> None:
        set_material(self.world(), slot, to_vector(material), to_vector(velocity), axis)

    def set_filter(self, slot: cython.int, layers: int, collides_with: int, trigger: bool) -> None:
        set_filter(self.world(), slot, layers, collides_with, trigger)

    def set_mass(self, slot: cython.int, mass: float, center: Any, inertia: Any) -> None:
        set_mass(self.body(slot), mass, to_vector(center), to_symmetric(inertia))

    def set_kind(self, slot: cython.int, kind: cython.int, stands: bool) -> None:
        set_kind(self.world(), slot, kind, stands)

    def set_standing(
        self, slot: cython.int, step_height: float, snap_distance: float, strength: float
    ) -> None:
        set_standing(self.world(), slot, step_height, snap_distance, strength)

    def set_response(
        self, slot: cython.int, drag: float, angular_drag: float, can_sleep: bool
    ) -> None:
        set_response(self.world(), self.body(slot), drag, angular_drag, can_sleep)

    def set_glue_scale(self, slot: cython.int, scale: float) -> None:
        set_glue_scale(self.world(), self.body(slot), scale)

    def set_gravity(self, slot: cython.int, scale: float, own: Any, field_weight: float) -> None:
        set_body_gravity(self.world(), self.body(slot), scale, to_vector(own))
        set_field_weight(self.world(), slot, field_weight)

    def set_ground(self, slot: cython.int, height: Any, rolls: bool, slope_limit: float) -> None:
        lowest: float = NO_FLOOR if height is None else height
        set_ground(self.world(), self.body(slot), lowest, rolls, slope_limit)

    def set_locks(self, slot: cython.int, position: str, rotation: str) -> None:
        """`position` and `rotation` each hold the letters of the locked axes."""
        linear: Vec3 = to_vector([axis not in position for axis in "xyz"])
        angular: Vec3 = to_vector([axis not in rotation for axis in "xyz"])
        set_locks(self.world(), self.body(slot), linear, angular)

    def pose(self, slot: cython.int) -> Any:
        return from_pose(self.body(slot).pose)

    def pose_between(self, slot: cython.int, fraction: float) -> Any:
        return from_pose(interpolated_pose(self.body(slot), fraction))

    def center(self, slot: cython.int) -> Any:
        return from_vector(self.body(slot).center)

    def set_pose(self, slot: cython.int, position: Any, rotation: Any) -> None:
        place_body(self.world(), slot, to_pose(position, rotation))

    def aim(self, slot: cython.int, position: Any, rotation: Any, in_one_step: bool) -> bool:
        return bool(
            aim_body(self.world(), self.body(slot), to_pose(position, rotation), in_one_step)
        )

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
        set_velocities(
            self.world(), self.body(slot), to_vector(velocity), to_vector(angular_velocity)
        )

    def push(self, slot: cython.int, force: Any, torque: Any, at_once: bool) -> None:
        """Add a force and a torque for the next step, or with `at_once` apply them as impulses."""
        if at_once:
            add_impulse(self.world(), self.body(slot), to_vector(force), to_vector(torque))
        else:
            add_load(self.world(), self.body(slot), to_vector(force), to_vector(torque), True)

    def is_sleeping(self, slot: cython.int) -> bool:
        return bool(is_asleep(self.body(slot)))

    def set_sleeping(self, slot: cython.int, sleeping: bool) -> None:
        set_sleeping(self.world(), self.body(slot), sleeping)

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
