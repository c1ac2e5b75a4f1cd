"""A world's kernel state, as a Python object. Bodies and colliders are addressed by slot."""

import os
from typing import Any

import cython
from cython.cimports.velora_core.kernel.activity import wake
from cython.cimports.velora_core.kernel.algebra import Pose, Quat, Vec3
from cython.cimports.velora_core.kernel.boundary.shapes import Geometry
from cython.cimports.velora_core.kernel.boundary.values import (
    from_pose,
    from_vector,
    to_pose,
    to_symmetric,
    to_vector,
)
from cython.cimports.velora_core.kernel.dynamics.motion import cap_speeds
from cython.cimports.velora_core.kernel.dynamics.types import SolverRun
from cython.cimports.velora_core.kernel.editing import (
    change_kind,
    create_body,
    create_collider,
    destroy_body,
    destroy_collider,
    refresh_body,
    send_to_sleep,
    set_moving,
    settle_edits,
    teleport,
)
from cython.cimports.velora_core.kernel.geometry.elementary import rotation_by, turn_of
from cython.cimports.velora_core.kernel.lanes import has_avx2
from cython.cimports.velora_core.kernel.state import (
    AIMING,
    COASTING,
    DYNAMIC,
    STATIC,
    BodyRef,
    ColliderRef,
    StoreRef,
)
from cython.cimports.velora_core.kernel.step import take_step

from velora_core._errors import InvalidWorldError

SIMD = "avx2" if has_avx2() and os.environ.get("VELORA_SIMD") != "baseline" else "baseline"
_LANES = "velora_core.kernel.dynamics.contact_lanes" + ("_avx2" if SIMD == "avx2" else "")
_RUN_SUBSTEPS = __import__(_LANES, fromlist=["entry_point"]).entry_point()


class Simulation:
    if not cython.compiled:
        state: Any
        stepping: bool

    def __init__(self) -> None:
        self.state.solver.run = cython.cast(SolverRun, cython.cast(cython.size_t, _RUN_SUBSTEPS))

    def store(self) -> StoreRef:
        # The step runs without the GIL, so another thread could pull its arrays from under it.
        if self.stepping:
            raise InvalidWorldError("The world is in the middle of a step on another thread")
        return cython.address(self.state)

    def body(self, slot: cython.int) -> BodyRef:
        return self.store().bodies.ref(slot)

    def require_idle(self) -> None:
        self.store()

    def configure(self, gravity: Any, substeps: int, bounce_threshold: float) -> None:
        store: StoreRef = self.store()
        slot: cython.int
        if (to_vector(gravity) - store.gravity).squared() > 0:
            for slot in store.order:
                wake(store, store.bodies.ref(slot))
        store.gravity = to_vector(gravity)
        store.substeps = substeps
        store.bounce_threshold = bounce_threshold

    def settle_edits(self) -> None:
        settle_edits(self.store())

    def step(self, dt: float, steps_to_target: int) -> None:
        store: StoreRef = self.store()
        store.dt = dt
        store.steps_to_target = steps_to_target
        self.stepping = True
        with cython.nogil:
            take_step(store)
        self.stepping = False

    def add_body(self) -> int:
        return int(create_body(self.store()))

    def remove_body(self, slot: cython.int) -> None:
        destroy_body(self.store(), slot)

    def add_collider(self, body: cython.int, geometry: Geometry) -> int:
        return int(create_collider(self.store(), body, cython.address(geometry.shape)))

    def remove_collider(self, slot: cython.int) -> None:
        destroy_collider(self.store(), slot)

    def place_collider(
        self, slot: cython.int, geometry: Geometry, position: Any, rotation: Any
    ) -> None:
        local: Pose = to_pose(position, rotation)
        local.position = local.apply(geometry.center)
        self.store().colliders[slot].local = local

    def set_surface(
        self, slot: cython.int, friction: float, restitution: float, rolling_resistance: float
    ) -> None:
        collider: ColliderRef = self.store().colliders.ref(slot)
        collider.friction = friction
        collider.restitution = restitution
        collider.rolling_resistance = rolling_resistance

    def set_filter(self, slot: cython.int, layers: int, accepts: int, trigger: bool) -> None:
        collider: ColliderRef = self.store().colliders.ref(slot)
        collider.layers, collider.accepts, collider.trigger = layers, accepts, trigger

    def set_mass(
        self, slot: cython.int, mass: float, center: Any, inertia: Any, inverse: Any
    ) -> None:
        body: BodyRef = self.body(slot)
        body.mass = mass
        body.local_center = to_vector(center)
        body.inertia = to_symmetric(inertia)
        body.inverse_inertia = to_symmetric(inverse)

    def set_kind(self, slot: cython.int, kind: cython.int) -> None:
        """Also to be called, with the same kind, after a change to the mass or the colliders."""
        body: BodyRef = self.body(slot)
        if kind != body.kind:
            change_kind(self.store(), body, kind)
        else:
            wake(self.store(), body)
            refresh_body(self.store(), body)

    def set_response(
        self,
        slot: cython.int,
        drag: float,
        angular_drag: float,
        gravity_scale: float,
        can_sleep: bool,
    ) -> None:
        body: BodyRef = self.body(slot)
        if gravity_scale != body.gravity_scale or not can_sleep:
            wake(self.store(), body)
        body.drag, body.angular_drag = drag, angular_drag
        body.gravity_scale, body.can_sleep = gravity_scale, can_sleep

    def pose(self, slot: cython.int) -> Any:
        return from_pose(self.body(slot).pose)

    def pose_between(self, slot: cython.int, share: float) -> Any:
        """Blends about the centre of mass, so that an origin far from it follows its true arc."""
        body: BodyRef = self.body(slot)
        start: Vec3 = body.previous.apply(body.local_center)
        turn: Vec3 = turn_of(body.pose.rotation * body.previous.rotation.inverse())
        pose: Pose
        pose.rotation = rotation_by(turn * share) * body.previous.rotation
        pose.position = start + (body.center - start) * share
        pose.position -= pose.rotation.apply(body.local_center)
        return from_pose(pose)

    def center(self, slot: cython.int) -> Any:
        return from_vector(self.body(slot).center)

    def set_pose(self, slot: cython.int, position: Any, rotation: Any) -> None:
        teleport(self.store(), self.body(slot), to_pose(position, rotation))

    def aim(self, slot: cython.int, position: Any, rotation: Any) -> None:
        body: BodyRef = self.body(slot)
        body.target = to_pose(position, rotation)
        body.steering = AIMING
        set_moving(self.store(), body)

    def velocities(self, slot: cython.int) -> Any:
        body: BodyRef = self.body(slot)
        return from_vector(body.velocity), from_vector(body.spin)

    def set_velocities(self, slot: cython.int, velocity: Any, spin: Any) -> None:
        body: BodyRef = self.body(slot)
        if body.kind != STATIC:
            body.velocity, body.spin = to_vector(velocity), to_vector(spin)
            body.steering = COASTING
            set_moving(self.store(), body)

    def push(self, slot: cython.int, force: Any, torque: Any, at_once: bool) -> None:
        """Add a force and a torque for the next step, or with `at_once` apply them as impulses."""
        body: BodyRef = self.body(slot)
        linear: Vec3 = to_vector(force)
        angular: Vec3 = to_vector(torque)
        if body.kind != DYNAMIC or linear.squared() + angular.squared() == 0:
            return
        wake(self.store(), body)
        if at_once:
            rotation: Quat = body.pose.rotation
            body.velocity += linear * (1 / body.mass)
            body.spin += rotation.apply(body.inverse_inertia.apply(rotation.unapply(angular)))
            cap_speeds(body)
        else:
            body.force += linear
            body.torque += angular

    def is_sleeping(self, slot: cython.int) -> bool:
        body: BodyRef = self.body(slot)
        return bool(body.kind == DYNAMIC and not body.awake)

    def set_sleeping(self, slot: cython.int, sleeping: bool) -> None:
        body: BodyRef = self.body(slot)
        if not sleeping:
            wake(self.store(), body)
        elif body.kind == DYNAMIC:
            send_to_sleep(self.store(), body)

    def read_motion(self, slots: cython.int[::1], out: cython.double[:, ::1]) -> None:
        """A row for each slot: position, rotation, velocity and spin."""
        store: StoreRef = self.store()
        index: cython.int
        axis: cython.int
        for index in range(slots.shape[0]):
            body: BodyRef = store.bodies.ref(slots[index])
            out[index, 6] = body.pose.rotation.w
            for axis in range(3):
                out[index, axis] = body.pose.position.at(axis)
                out[index, 3 + axis] = body.pose.rotation.v.at(axis)
                out[index, 7 + axis] = body.velocity.at(axis)
                out[index, 10 + axis] = body.spin.at(axis)
