"""Reads the instances of a scatter that is not Dynamic as dynamic bodies, for Settle."""

from typing import Any

import numpy as np

from ..._channels import points
from ..._model import spatial
from ..._model.description import Body, Instance
from ..._model.limits import MAX_INSTANCES
from ..._model.physics import Physics
from ..._settings.body import HAVE_GEOMETRY, body_settings, has_settings
from ..animation.motion import rounded
from ..bodies.scatters import instance_key
from ..geometry.instances import has_plain_instances, read_instances, too_many_instances
from ..geometry.meshes import matrix_of, mesh_of_object
from ..geometry.shapes import ShapeReader


def loose_instances(
    scene: Any, depsgraph: Any, obj: Any, physics: Physics, frame: float
) -> list[Body]:
    """Return none if the object has no instances, or if they make one body with it."""
    choice = body_settings(obj).instances if has_settings(obj) else "AUTO"
    if choice == "JOINED" or has_plain_instances(obj) or not points.has_nodes(obj):
        return []
    has_mesh = choice == "AUTO" and obj.type in HAVE_GEOMETRY
    if has_mesh and len(mesh_of_object(obj.evaluated_get(depsgraph)).triangles):
        return []
    key, name, shapes = obj.session_uid, obj.name_full, ShapeReader()
    instances = read_instances(scene, [obj], frame, MAX_INSTANCES)[key]
    if instances.exceeds_limit:
        raise too_many_instances()
    with np.errstate(invalid="ignore"):
        matrices = matrix_of(obj) @ instances.matrices
    rows = np.flatnonzero(
        np.isfinite(matrices).all(axis=(1, 2)) & matrices[:, :3, :3].any(axis=(1, 2))
    )
    rotations, stretches = spatial.split_linear(matrices[rows, :3, :3])
    poses, bodies = np.hstack([matrices[rows, :3, 3], rotations]), []
    for index, pose, stretch in zip(rows.tolist(), poses, rounded(stretches), strict=True):
        if (model := instances.geometries[index].model).pieces:
            shape, _ = shapes.read(model, stretch, "AUTO", True)
            instance = Instance(key, name, index, stretch)
            bodies.append(
                Body(
                    instance_key(key, index),
                    f"{name}[{index}]",
                    "dynamic",
                    shape,
                    physics,
                    pose[None],
                    instance=instance,
                )
            )
    return bodies
