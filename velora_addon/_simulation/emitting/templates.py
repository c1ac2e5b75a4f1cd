"""The body that an emitter copies for one source at one size."""

from dataclasses import replace

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import Body
from ..._model.physics import engine_options
from ..building.resizing import convex_parts, resized
from ..building.world import rigid_body_of


class Template:
    def __init__(self, source: Body, size: float, field_weight: float) -> None:
        self.body = body = replace(source, shape=resized(source.shape, size * np.eye(3)))
        model = rigid_body_of(body, "z")
        self._colliders, solid = model.colliders, model.mass_properties
        self._options = engine_options(body.physics, "body")
        self._options |= {"name": body.name, "mass_properties": solid, "field_weight": field_weight}
        del self._options["velocity"], self._options["angular_velocity"]
        for name in ("lock_position", "lock_rotation"):  # these are slow to check
            if not any(self._options[name]):
                del self._options[name]
        self.center = np.array(solid.center)

        # The convex shape that needs room at a birth, and its pose in the body.
        self.probe = probe = self._colliders[0].copy()
        if len(self._colliders) > 1:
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
        return core.RigidBody(
            position=motion[:3],
            rotation=motion[3:7],
            velocity=motion[7:10],
            angular_velocity=motion[10:],
            collider=[each.copy() for each in self._colliders],
            **self._options,
        )


def origins_of(templates: list[Template], centers: spatial.Array) -> spatial.Array:
    """Return the bodies' poses, given the poses of their centres of mass."""
    offsets = spatial.rotate(centers[:, 3:7], np.array([each.center for each in templates]))
    return np.hstack([centers[:, :3] - offsets, centers[:, 3:7]])
