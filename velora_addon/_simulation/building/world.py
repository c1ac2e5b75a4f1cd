"""Builds the engine's world from a description."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import velora_core as core
from velora_core._base.garbage import gc_paused

from ..._model.description import Body, Clock, Description, Shape, Surface
from ..._model.physics import Physics, engine_options
from ..._model.problems import Problem, UnusableError
from ..threads import thread_limit
from .colliders import Up, collider_mesh, colliders_of
from .connections import Connections, connect
from .deforming_collider import DeformingCollider

# A centre of mass or an inertia within this fraction of the shape's own differs only by rounding.
_ROUNDING = 1e-6


@dataclass
class BuiltWorld:
    world: core.World
    # The bodies that the engine accepted, in the world's order.
    bodies: list[Body] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    connections: Connections = field(default_factory=Connections)
    deforming: list[DeformingCollider] = field(default_factory=list)

    def pairs(self) -> list[tuple[Body, core.RigidBody]]:
        """Pair each described body with its `RigidBody`. Call before adding more to the world."""
        return list(zip(self.bodies, self.world.bodies, strict=True))


@gc_paused()
def build_world(description: Description, up: Up = "z") -> BuiltWorld:
    """The world at the first frame. `up` names the description's vertical; nothing is converted."""
    environment = description.environment
    built = BuiltWorld(
        core.World(
            gravity=environment.gravity,
            up=up,
            fixed_step=environment.clock.step_seconds,
            solver_substeps=environment.solver_substeps,
            meters_per_unit=environment.meters_per_unit,
            threads=thread_limit(),
        )
    )
    wheels = description.behaviors.wheel_keys
    for body in description.bodies:
        try:
            rigid = _wheel_placeholder(body) if body.key in wheels else rigid_body_of(body, up)
            built.world.add(rigid)
        except core.VeloraError as error:
            cause = f"The engine refused it: {str(error).rstrip('.')}."
            refusal = UnusableError(cause, "Check its size, its mesh and its settings.")
            built.problems.append(refusal.problem(body.subject))
        else:
            built.bodies.append(_with_surface(body, rigid, environment.clock))
    built.connections = connect(built.world, description, built.bodies)
    built.problems += built.connections.problems
    for body, rigid in built.pairs():
        if body.surface:
            # The original body stays, with its collider disabled, because joints and glue attach to
            # it.
            built.deforming.append(DeformingCollider(built.world, body))
            built.bodies += built.deforming[-1].bodies
            rigid.colliders[0].enabled = False
    return built


def _with_surface(body: Body, rigid: core.RigidBody, clock: Clock) -> Body:
    """Turn a solid non-dynamic primitive or hull with animated scale into a deforming surface.

    Its growth then has a velocity, and pushes other bodies.
    """
    is_solid = body.type != "dynamic" and not body.physics.is_trigger and not body.instance
    if body.scaling is None or not is_solid or len(rigid.colliders) != 1:
        return body
    mesh = collider_mesh(rigid.colliders[0])
    surface = Surface(mesh.positions[None], mesh.indices, body.scaling, clock.steps_per_frame)
    return replace(body, surface=surface, scaling=None)


def _wheel_placeholder(body: Body) -> core.RigidBody:
    """Create a wheel's placeholder: a kinematic body with no collider, posed by its vehicle."""
    return core.RigidBody(**_name_and_pose(body), kinematic=True)


def _name_and_pose(body: Body) -> dict[str, Any]:
    pose = body.path[0].tolist()
    return {"id": body.name, "name": body.name, "position": pose[:3], "rotation": pose[3:]}


def rigid_body_of(body: Body, up: Up) -> core.RigidBody:
    physics = body.physics
    options: dict[str, Any] = {body.type: True}
    if body.type == "dynamic":
        options = engine_options(physics, "body")
        options |= {"density": physics.density} if physics.mass is None else {"mass": physics.mass}
        if body.piece:
            options["field_weight"] = body.piece.field_weight
        if solid := _solid(body.shape, up):
            mass = options.pop("mass", None) or options.pop("density") * solid.mass
            options["mass_properties"] = solid.with_mass(mass)
    colliders = colliders_of(body.shape, physics, up)
    rigid = core.RigidBody(**_name_and_pose(body), collider=colliders, **options)
    if body.type == "dynamic" and (physics.has_center_at_origin or physics.moments):
        _distribute_mass(rigid, body)
    if body.type == "dynamic" and physics.start_asleep:
        rigid.sleep()
    return rigid


def _distribute_mass(rigid: core.RigidBody, body: Body) -> None:
    """Move the centre of mass and replace the inertia, if the settings ask for that.

    Moving the centre leaves the inertia tensor unchanged, as in Blender.
    """
    physics, solid = body.physics, rigid.mass_properties
    center, inertia = np.array(solid.center), np.array(solid.inertia)
    if physics.has_center_at_origin and np.abs(center).max() > _ROUNDING * body.shape.reach:
        center = np.zeros(3)
    if physics.moments:
        wanted = solid.mass * np.diag(physics.moments)
        # Never reduce the inertia below the shape's own: that makes stacks wobble, and changes how
        # a body falls only a little.
        is_enough = wanted.trace() > (1 - _ROUNDING) * inertia.trace()
        if is_enough and np.abs(wanted - inertia).max() > _ROUNDING * wanted.trace():
            inertia = wanted
    if (center != solid.center).any() or (inertia != solid.inertia).any():
        rigid.mass_properties = core.MassProperties(solid.mass, center.tolist(), inertia.tolist())
        rigid.velocity = physics.velocity


def _solid(shape: Shape, up: Up) -> core.MassProperties | None:
    """Return the mass properties at density 1 of a shape with convex parts, or else None.

    Convex parts overlap, so summing their colliders would overestimate the mass.
    """
    if not any(piece.solid for piece, _ in shape.pieces):
        return shape.solid
    solids = []
    for piece, pose in shape.pieces:
        colliders = colliders_of(piece, Physics(), up)
        if piece.solid or colliders[0].volume:
            solid = piece.solid or core.RigidBody(collider=colliders, density=1).mass_properties
            solids.append(solid.placed(pose[:3], pose[3:]))
    return core.MassProperties.combine(solids)
