"""Keeps a body's slot in the kernel in step with its settings, and moves it between worlds.

A body outside a world holds its motion as a plain `Motion`, which is cheap to make. If it is read
or changed there, it first gets a simulation to itself, and so behaves just as it would in a world.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._base import checks as check
from .._base.vectors import AXES, ZERO, QuatLike, Vec3, VecLike
from .._errors import RemovedError
from ..kernel.bindings import snapshot
from ..kernel.bindings.simulation import Simulation
from .body_mass import body_mass
from .collider import Collider, geometry_of, write_collider, write_surface
from .handle import Handle, handle_of

if TYPE_CHECKING:
    from .._geometry.mass_properties import MassProperties
    from .body import RigidBody
    from .character import CharacterController
    from .context import WorldContext
    from .event_signals import BodySignals
    from .world import World

BODY_TYPES = {"dynamic": 0, "kinematic": 1, "static": 2}  # with the kernel's numbers


@dataclass(slots=True)
class Motion:
    """The state of a body that is in no simulation."""

    position: VecLike
    rotation: QuatLike
    velocity: VecLike
    angular_velocity: VecLike
    is_sleeping: bool = False
    snapshot: list[float] | None = None  # pending forces, timers and so on; None for a new body


class BodyHandle(Handle):
    __slots__ = (
        "body",
        "character",
        "colliders",
        "context",
        "given_mass",
        "is_hidden",
        "mass",
        "mesh_solid",
        "order",
        "signals",
        "state",
    )

    id_prefix = "body"
    colliders: tuple[Collider, ...]
    mass: MassProperties
    state: Simulation | Motion

    def __init__(
        self,
        body: RigidBody,
        id: str | None,
        given_mass: float | MassProperties | None,
        mesh_solid: MassProperties | None,
    ) -> None:
        self.id, self.id_is_given, self.slot, self.removed_from = id, id is not None, 0, None
        self.body, self.given_mass = body, given_mass
        self.mesh_solid = mesh_solid  # of the mesh that it was made from, at a density of 1
        self.context: WorldContext | None = None
        self.character: CharacterController | None = None
        self.signals: BodySignals | None = None
        self.is_hidden = False  # True for the static body that carries a loose collider
        self.order = 0  # rises with each body that a world adds

    @property
    def stands(self) -> bool:
        """Whether the kernel's character controller moves it."""
        return self.body.stands and self.body.type == "dynamic"

    def simulation(self) -> Simulation:
        """Its world's simulation, or else one of its own, which is made on first use."""
        if isinstance(self.state, Motion):
            return self._create(Simulation(), self.state)
        return self.state

    def live_simulation(self) -> Simulation:
        """As `simulation`, but raises if the body has been removed from its world."""
        # A listener may still be told of a body that an earlier listener removed.
        if self.removed_from is not None and not self.removed_from.active:
            raise RemovedError(
                f"{self.body!r} was removed from its world; add it to one to use it again"
            )
        return self.simulation()

    def sleep(self) -> None:
        if isinstance(self.state, Motion) and self.state.snapshot is None:
            self.state.is_sleeping = True  # so loading makes no simulation for each body
        else:
            self.live_simulation().set_sleeping(self.slot, True)

    def enter(self, context: WorldContext) -> None:
        motion = self.state if isinstance(self.state, Motion) else self._read_motion(self.state)
        self.context, self.removed_from = context, None
        self._create(context.simulation, motion)

    def leave(self, context: WorldContext) -> None:
        self.state = self._read_motion(context.simulation)
        context.simulation.remove_body(self.slot)
        self.context, self.slot, self.removed_from = None, 0, context.events.state
        for collider in self.colliders:
            handle_of(collider).slot = -1

    def _read_motion(self, simulation: Simulation) -> Motion:
        slot = self.slot
        if self.character:
            handle_of(self.character).leave()
        position, rotation = simulation.pose(slot)
        velocity, angular_velocity = simulation.velocities(slot)
        is_sleeping, rest = simulation.is_sleeping(slot), snapshot.save_body(simulation, slot)
        return Motion(position, rotation, velocity, angular_velocity, is_sleeping, rest)

    def _create(self, simulation: Simulation, motion: Motion) -> Simulation:
        """Gives the body a slot. Colliders get theirs only in a world."""
        self.slot = slot = simulation.add_body()
        self.state = simulation
        simulation.set_pose(slot, motion.position, motion.rotation)
        if self.context:
            for part in self.colliders:
                handle_of(part).slot = simulation.add_collider(slot, geometry_of(part), part)
        self._write_shape(simulation, self.colliders)
        self._write_settings(simulation, is_new=True)
        simulation.set_velocities(slot, motion.velocity, motion.angular_velocity)
        if motion.is_sleeping:
            simulation.set_sleeping(slot, True)
        if motion.snapshot is not None:
            snapshot.restore_body(simulation, slot, motion.snapshot)
        if self.character:
            handle_of(self.character).enter(simulation)
        return simulation

    def compute_mass(self, colliders: tuple[Collider, ...]) -> MassProperties:
        body = self.body
        is_dynamic = body.type == "dynamic"
        return body_mass(
            colliders, self.given_mass, self.mesh_solid, body.density, is_dynamic, body.stands
        )

    def _set_colliders(self, colliders: tuple[Collider, ...]) -> Simulation:
        """Takes these colliders and the mass that follows, or raises and changes nothing."""
        simulation = self.simulation()
        simulation.require_idle()
        mass = self.compute_mass(colliders)
        if self.context:
            self.context.body_changed(self.body, colliders)
        self.colliders, self.mass = colliders, mass
        return simulation

    def rebuild(self) -> None:
        """Writes the type, the mass and the colliders, or raises and changes nothing."""
        self._write_shape(self._set_colliders(self.colliders), self.colliders)

    def capsule_changed(self) -> None:
        """Updates a character's inertia, which the kernel uses only while it does not stand."""
        self.mass = self.compute_mass(self.colliders)
        if not self.stands:
            self._write_shape(self.simulation(), [])

    def set_given_mass(self, value: float | MassProperties | None) -> None:
        if value != (before := self.given_mass):
            self.given_mass = value
            try:
                self.rebuild()
            except Exception:
                self.given_mass = before
                raise

    def add_collider(self, collider: Collider) -> None:
        context, handle = self.context, handle_of(collider)
        if context:
            context.ids.require_unused([collider])
        simulation = self._set_colliders((*self.colliders, collider))
        handle.parent = self
        if context:
            context.ids.register([collider])
            handle.slot = simulation.add_collider(self.slot, geometry_of(collider), collider)
        self._write_shape(simulation, [collider])
        self.listeners_changed()

    def remove_collider(self, collider: Collider) -> None:
        context, handle = self.context, handle_of(collider)
        simulation = self._set_colliders(tuple(c for c in self.colliders if c is not collider))
        if context:
            context.events.unsubscribe(collider)
            context.behaviors.remove_tracks_of(collider)
            context.ids.release([collider])
            simulation.remove_collider(handle.slot)
        handle.parent, handle.slot = None, -1
        self._write_shape(simulation, [])

    def listeners_changed(self) -> None:
        if self.context:
            self.context.validate_listeners(self.body)
            self.context.events.subscribe(self.body)

    def write_filter(self, collider: Collider) -> None:
        if self.context:
            self.context.body_changed(self.body, self.colliders)
            self._write_shape(self.context.simulation, [collider])

    def write_materials(self, colliders: Iterable[Collider]) -> None:
        if context := self.context:
            for part in colliders:
                context.body_changed(self.body, self.colliders)
                write_surface(part, self.body, context.simulation)

    def _write_shape(self, simulation: Simulation, changed: Iterable[Collider]) -> None:
        body, slot, mass = self.body, self.slot, self.mass
        simulation.set_mass(slot, mass.mass, mass.center, mass.inertia)
        if self.context:
            for collider in changed:
                write_collider(collider, body, simulation)
            if body.behaviors:
                self.context.behaviors.shape_changed(body)
        simulation.set_kind(slot, BODY_TYPES[body.type], body.stands)
        if body.stands:
            self.write_standing()

    def write_standing(self) -> None:
        """Writes the settings that matter only for a body that stands."""
        body = self.body
        strength = check.LARGEST_LOAD if body.push_strength is None else body.push_strength
        self.simulation().set_standing(self.slot, body.step_height, body.snap_distance, strength)

    def write_settings(self) -> None:
        """Writes drag, gravity, the floor, sleep and the locks."""
        self._write_settings(self.simulation(), is_new=False)

    def _write_settings(self, simulation: Simulation, is_new: bool) -> None:
        body, slot, world = self.body, self.slot, None
        if self.context:
            self.context.body_changed(body, self.colliders)
            world = self.context.world
        simulation.set_response(slot, self.drag_in(world), body.angular_drag, body.can_sleep)
        gravity_scale, own_gravity = self.gravity_in(world)
        simulation.set_gravity(slot, gravity_scale, own_gravity, body.field_weight)
        if not is_new or body.glue_scale != 1:
            simulation.set_glue_scale(slot, body.glue_scale)
        floor = world.floor if world and body.floor is None else body.floor
        simulation.set_ground(slot, floor, body.rolls, body.slope_limit)
        if not is_new or body.lock_position or body.lock_rotation:  # a new slot has no locks
            simulation.set_locks(slot, body.lock_position, body.lock_rotation)

    def drag_in(self, world: World | None) -> float:
        drag = self.body.drag
        return drag if drag is not None else world.drag if world else 0.0

    def gravity_in(self, world: World | None) -> tuple[float, Vec3]:
        """The factor on the world's gravity, and the acceleration that the body adds to that."""
        body = self.body
        own, scale = body.gravity, body.gravity_scale * body.use_gravity
        if own is None:
            return scale, ZERO
        if isinstance(own, float):
            own = AXES["xyz".index(world.up if world else "y")] * -own
        return 0.0, own * scale
