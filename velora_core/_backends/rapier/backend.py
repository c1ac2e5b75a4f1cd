"""Velora's bodies, stepped by Rapier."""

import math
from typing import Any

import numpy as np
import rapier3d as rp
from numpy.typing import NDArray

from ..._world.backend_protocol import BodySpec, ColliderSpec, Keys, Rows, StepSettings
from ..._world.joint import Joint
from .bodies import Body
from .joint_handle import JointHandle
from .shapes import to_collider, to_mass, to_pose, write_surface
from .surfaces import BounceThreshold, resist_rolling

_TYPES = {
    "dynamic": rp.RigidBodyType.DYNAMIC,
    "kinematic": rp.RigidBodyType.KINEMATIC_VELOCITY_BASED,
    "static": rp.RigidBodyType.FIXED,
}
_MAX_SPEED = 1e7  # as the built-in engine; Rapier's own is 400 m/s
# The sleep thresholds, in m/s and rad/s. Rapier's defaults, 0.05 and 0.5, would freeze a drifting
# boat or a slow wheel.
_SLEEP_SPEED, _SLEEP_SPIN = 0.002, 0.01
_KINEMATIC_SLEEP_SPEED = 1e-9  # so that it moves, however slowly it is told to


class RapierBackend:
    name = "rapier"
    # "limit_loads" is left out: Rapier's limits act only once they are exceeded, so the load on one
    # flickers.
    features = frozenset(
        {"box", "sphere", "capsule", "cylinder", "cone", "convex", "plane", "mesh", "heightfield"}
        | {"kinematic", "drag", "locks", "own_gravity", "layers"}
        | {"restitution", "bounce_threshold", "rolling_resistance"}
        | {"fixed", "hinge", "slider", "cone_twist", "six_dof", "target", "rod", "rope", "spring"}
        | {"limits", "drives", "swing_limit", "joint_loads"}
    )

    def __init__(self) -> None:
        self._world = rp.PhysicsWorld()
        self._world.physics_hooks = self._threshold = BounceThreshold()
        parameters = self._world.integration_parameters
        parameters.normalized_max_linear_velocity = _MAX_SPEED
        # With one iteration, a crate that lands flat skids by over 1% of its width.
        parameters.num_internal_pgs_iterations = 4
        # Substeps are taken in `step`, not by Rapier. It reports only its last substep's impulses,
        # by when an impact is over.
        parameters.num_solver_iterations = 1
        self._ground = self._world.add_body(rp.RigidBody.fixed())
        self._bodies: dict[int, Body] = {}
        self._parts: dict[Any, tuple[Body, ColliderSpec]] = {}
        self._rolling: dict[Any, None] = {}
        self._joints: dict[int, JointHandle] = {}
        self._exclusions: dict[tuple[int, int], Any] = {}
        self._settings: StepSettings | None = None

    def set_body(self, key: int, body: BodySpec) -> None:
        if key not in self._bodies:
            handle = self._world.add_body(rp.RigidBody.new_body(_TYPES[body.type]))
            self._bodies[key] = Body(handle, self._world.rigid_bodies[handle], body)
        own = self._bodies[key]
        own.spec, view = body, own.view
        view.body_type, view.gravity_scale = _TYPES[body.type], body.gravity_scale
        dynamic = body.type == "dynamic"
        view.enabled_translations = tuple(
            not (dynamic and axis in body.lock_position) for axis in "xyz"
        )
        view.enabled_rotations = tuple(
            not (dynamic and axis in body.lock_rotation) for axis in "xyz"
        )
        view.ccd_enabled, view.allow_fast_rotation = dynamic, True
        activation = rp.RigidBodyActivation.cannot_sleep()
        if body.can_sleep and dynamic:
            activation.linear_threshold, activation.angular_threshold = _SLEEP_SPEED, _SLEEP_SPIN
        elif not dynamic:
            activation.linear_threshold = activation.angular_threshold = _KINEMATIC_SLEEP_SPEED
        view.activation = activation
        self._set_colliders(own, body.colliders)
        self._write_mass(own)
        self._write_drag(own)
        self._write_load(own)

    def _set_colliders(self, body: Body, wanted: tuple[ColliderSpec, ...]) -> None:
        """Colliders that have not moved are kept, with their contacts, so a mesh is not rebuilt."""
        places = {part.collider: part[:3] for part in wanted}
        for collider, handle in list(body.parts.items()):
            self._rolling.pop(handle, None)
            if places.get(collider) != self._parts[handle][1][:3]:
                self._world.remove_collider(handle)
                del body.parts[collider], self._parts[handle]
        for part in wanted:
            if (handle := body.parts.get(part.collider)) is None:
                handle = self._world.add_collider(to_collider(part), body.handle)
            else:
                write_surface(self._world.colliders[handle], part)
            body.parts[part.collider], self._parts[handle] = handle, (body, part)
            if part.rolling_resistance:
                self._rolling[handle] = None

    def _write_mass(self, body: Body) -> None:
        body.view.set_additional_mass_properties(to_mass(body.mass_properties()))
        body.view.recompute_mass_properties_from_colliders(self._world.colliders)

    def _write_drag(self, body: Body) -> None:
        # Rapier divides by 1 + damping * dt, where we multiply by exp(-drag * dt).
        if self._settings:
            spec, dt = body.spec, self._settings.dt / self._settings.substeps
            rates = (spec.drag, spec.angular_drag) if spec.type == "dynamic" else (0.0, 0.0)
            linear, angular = (math.expm1(min(rate * dt, 40.0)) / dt for rate in rates)
            body.view.linear_damping, body.view.angular_damping = linear, angular

    def _write_load(self, body: Body) -> None:
        """Resets the body's forces to its own gravity alone. Rapier keeps forces between steps."""
        body.view.reset_forces(False)
        body.view.reset_torques(False)
        if any(body.spec.own_gravity):
            body.view.add_force(body.spec.own_gravity * body.spec.mass_properties.mass, False)

    def remove_body(self, key: int) -> None:
        body = self._bodies.pop(key)
        self._set_colliders(body, ())
        self._world.remove_body(body.handle)

    def set_joint(self, key: int, joint: Joint, a: int, b: int | None) -> None:
        if key not in self._joints:
            first = self._bodies[a]
            base, moving = (None, first) if b is None else (first, self._bodies[b])
            self._joints[key] = JointHandle(self._world, self._ground, base, moving)
        self._joints[key].write(joint)

    def remove_joint(self, key: int) -> None:
        self._joints.pop(key).remove()

    def set_collisions(self, a: int, b: int, enabled: bool) -> None:
        """Uses an empty joint, which is Rapier's only way to exclude a pair without a callback."""
        joints = self._world.impulse_joints
        if enabled:
            joints.remove(self._exclusions.pop((a, b)))
        else:
            exclusion = rp.GenericJoint()
            exclusion.contacts_enabled = False
            ends = self._bodies[a].handle, self._bodies[b].handle
            self._exclusions[a, b] = joints.insert(*ends, exclusion)
        # Rapier looks for such a joint only when a pair is new, so recreate the colliders.
        for body in (self._bodies[a], self._bodies[b]):
            if body.spec.type == "dynamic":
                self._set_colliders(body, ())
                self._set_colliders(body, body.spec.colliders)
                break

    def write_motion(self, keys: Keys, motion: Rows, asleep: NDArray[np.bool_]) -> None:
        for key, row, sleeps in zip(keys.tolist(), motion.tolist(), asleep.tolist(), strict=True):
            view = (body := self._bodies[key]).view
            view.position = to_pose(row[:3], row[3:7])
            if len(body.spec.lock_rotation) == 2:
                self._write_mass(body)
            view.linvel, view.angvel = tuple(row[7:10]), tuple(row[10:])
            if sleeps:
                view.sleep()
            else:
                view.wake_up()

    def step(self, settings: StepSettings, keys: Keys, loads: Rows) -> None:
        if settings != self._settings:
            self._configure(settings)
        loaded = [self._bodies[key] for key in keys.tolist()]
        for body, load in zip(loaded, loads.tolist(), strict=True):
            body.view.add_force(tuple(load[:3]))
            body.view.add_torque(tuple(load[3:]))
        for handle in self._joints.values():
            handle.start_step()
        for _ in range(settings.substeps):
            self._world.step()
            if not self._world.quarantine.is_empty():
                raise OverflowError("Rapier set a body aside, as its motion was no longer finite")
            for handle in self._joints.values():
                handle.record_substep()
        for body in loaded:
            self._write_load(body)
        self._resist_rolling(settings.substeps)

    def _configure(self, settings: StepSettings) -> None:
        before, self._settings = self._settings, settings
        self._world.gravity = rp.Vec3(*settings.gravity)
        self._threshold.speed = settings.bounce_threshold
        self._world.integration_parameters.dt = settings.dt / settings.substeps
        if before is None or before.threads != settings.threads:
            self._world.set_num_threads(settings.threads)
        for body in self._bodies.values():
            self._write_drag(body)

    def _resist_rolling(self, substeps: int) -> None:
        seen = set()
        for handle in self._rolling:
            seen.add(handle)
            for pair in self._world.narrow_phase.contact_pairs_with(handle):
                other = pair.collider2 if pair.collider1 == handle else pair.collider1
                if other not in seen and pair.has_any_active_contact:
                    (a, first), (b, second) = self._parts[handle], self._parts[other]
                    impulse = pair.total_impulse_magnitude() * substeps
                    resist_rolling(impulse, a, b, (first, second))

    def read_motion(self, keys: Keys) -> tuple[list[tuple[float, ...]], list[bool]]:
        views = [self._bodies[key].view for key in keys.tolist()]
        motion = [
            view.translation.to_tuple()
            + view.rotation.to_tuple()
            + view.linvel.to_tuple()
            + view.angvel.to_tuple()
            for view in views
        ]
        return motion, [view.is_sleeping and view.is_dynamic for view in views]

    def read_joint_loads(self, keys: Keys) -> Rows:
        dt = self._settings.dt if self._settings else 1.0
        return np.array([self._joints[key].impulse() / dt for key in keys.tolist()])
