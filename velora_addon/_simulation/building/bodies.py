"""The engine's body for a body of the description."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

import numpy as np

import velora_core as core
from velora_core._world.copies import body_like

from ..._model.description import Body, Shape
from ..._model.physics import Physics, engine_options
from .colliders import Up, colliders_of
from .reuse import BuildCache

# A centre of mass or an inertia within this fraction of the shape's own differs only by rounding.
_ROUNDING = 1e-6
# Bodies that differ only in these settings, their names and their poses share a model.
_NOT_IN_MODEL = ("velocity", "spin", "start_asleep", "glue", "glue_scale", "takes_glue")
_model_settings = attrgetter(*(it.name for it in fields(Physics) if it.name not in _NOT_IN_MODEL))
_STILL = (0.0, 0.0, 0.0)


def rigid_body_of(body: Body, up: Up, cache: BuildCache) -> core.RigidBody:
    physics, pose, is_dynamic = body.physics, body.path[0].tolist(), body.type == "dynamic"
    weight = body.piece and body.piece.field_weight
    key = "model", body.shape, body.type, weight, up, _model_settings(physics)
    model = cache.get(key, model_of, body, up)
    velocities = (physics.velocity, physics.spin) if is_dynamic else (_STILL, _STILL)
    rigid = body_like(model, body.name, pose[:3], pose[3:], *velocities)
    if is_dynamic and physics.start_asleep:
        rigid.sleep()
    return rigid


def wheel_placeholder(body: Body) -> core.RigidBody:
    """Return a kinematic body with no collider, which its vehicle poses."""
    pose = body.path[0].tolist()
    return core.RigidBody(
        id=body.name, name=body.name, position=pose[:3], rotation=pose[3:], kinematic=True
    )


def model_of(body: Body, up: Up) -> core.RigidBody:
    """Return a body for `body_like` to copy: with the shape, mass and settings, and no motion."""
    physics, colliders = body.physics, colliders_of(body.shape, body.physics, up)
    if body.type != "dynamic":
        return core.RigidBody(
            collider=colliders, static=body.type == "static", kinematic=body.type == "kinematic"
        )
    options = engine_options(physics, "body")
    del options["velocity"], options["angular_velocity"]
    if body.piece:
        options["field_weight"] = body.piece.field_weight
    mass: dict[str, Any] = (
        {"density": physics.density} if physics.mass is None else {"mass": physics.mass}
    )
    if solid := _solid(body.shape, up):
        mass = {"mass_properties": solid.with_mass(physics.mass or physics.density * solid.mass)}
    model = core.RigidBody(collider=colliders, **options, **mass)
    if distributed := _distributed_mass(model.mass_properties, body):
        options |= {"mass_properties": distributed, "density": model.density}
        return core.RigidBody(collider=[each.copy() for each in colliders], **options)
    return model


def _distributed_mass(solid: core.MassProperties, body: Body) -> core.MassProperties | None:
    """Move the centre of mass and replace the inertia, if the settings ask for that.

    Moving the centre leaves the inertia tensor unchanged, as in Blender.
    """
    physics = body.physics
    if not (physics.has_center_at_origin or physics.moments):
        return None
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
    if (center == solid.center).all() and (inertia == solid.inertia).all():
        return None
    return core.MassProperties(solid.mass, center.tolist(), inertia.tolist())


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
