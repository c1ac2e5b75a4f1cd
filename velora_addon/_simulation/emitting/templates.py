"""The body that an emitter copies for one source at one size."""

from dataclasses import replace

import numpy as np

import velora_core as core
from velora_core._world.copies import body_like

from ..._model import spatial
from ..._model.description import Body
from ..._model.physics import engine_options
from ..building.bodies import model_of
from ..building.resizing import convex_parts, resized


class Template:
    def __init__(self, source: Body, size: float, field_weight: float) -> None:
        self.body = body = replace(source, shape=resized(source.shape, size * np.eye(3)))
        shaped = model_of(body, "z")
        colliders, solid = shaped.colliders, shaped.mass_properties
        self._model = core.RigidBody(
            collider=[each.copy() for each in colliders],
            name=body.name,
            mass_properties=solid,
            field_weight=field_weight,
            **engine_options(body.physics, "body"),
        )
        self.center = np.array(solid.center)

        # The convex shape that needs room at a birth, and its pose in the body.
        self.probe = probe = colliders[0].copy()
        if len(colliders) > 1:
            self.probe = probe = core.ConvexCollider(
                np.concatenate(convex_parts(source.shape)) * size,
                layers=probe.layers,
                collides_with=probe.collides_with,
            )
        self.probe_pose = np.array([*probe.position, *probe.rotation])
        box = probe.obb
        middle, corner = np.array(box.center), np.array(box.half_extents)
        # The radius of its bounding sphere about the centre of mass.
        self.radius = float(np.linalg.norm(middle - self.center) + np.linalg.norm(corner))

    def make(self, motion: list[float]) -> core.RigidBody:
        """`motion` is a pose, a velocity and an angular velocity."""
        return body_like(self._model, None, motion[:3], motion[3:7], motion[7:10], motion[10:])


def origins_of(templates: list[Template], centers: spatial.Array) -> spatial.Array:
    """Return the bodies' poses, given the poses of their centres of mass."""
    offsets = spatial.rotate(centers[:, 3:7], np.array([each.center for each in templates]))
    return np.hstack([centers[:, :3] - offsets, centers[:, 3:7]])
