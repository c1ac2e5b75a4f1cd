"""Reads sails, wings, keels and the wind."""

from typing import Any

import numpy as np

from ..._model import spatial
from ..._model.behaviors import Foil
from ..._model.heights import areas_along, has_two_sides
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..._settings.body import role_of
from ..animation.motion import moves_within
from .roles import RoleReader, carrier_of, padded_to_longest, trimmed

_UPRIGHT = 0.7  # the cosine of about 45 degrees


def read_wind(reader: RoleReader, obj: Any) -> tuple[Array, float]:
    """Return the wind's velocity at each step, and its gustiness."""
    settings, motion = reader.settings(obj, "wind"), reader.motion(obj)
    own = np.array([0.0, 0.0, -1.0 if motion.stretch[0, 2, 2] < 0 else 1.0])
    directions = spatial.rotate(motion.path[:, 3:], own)
    directions, speeds = padded_to_longest(directions, settings["speed"])
    return trimmed(directions * speeds[:, None]), settings["gustiness"]


def read_foil(reader: RoleReader, obj: Any) -> Foil:
    body, motion, mesh = reader.carrier(obj), reader.motion(obj), reader.mesh(obj)
    settings, points = reader.settings(obj, "foil"), mesh.points @ motion.stretch[0].T
    a, b, c = np.moveaxis(points[mesh.triangles], 1, 0)
    faces = np.cross(b - a, c - a)
    sizes = np.linalg.norm(faces, axis=1)
    if not sizes.sum() > 0:
        raise UnusableError("Its faces have no area.", "Check its mesh and its scale.")
    # The dominant normal is the principal eigenvector of sum(area n n^T), which does not depend on
    # the winding of the faces.
    spread = (faces / np.maximum(sizes, 1e-300)[:, None]).T @ faces
    normal = np.linalg.eigh(spread)[1][:, -1]
    normal *= np.sign(normal[np.abs(normal).argmax()])
    span = _span(settings["span"], normal, points, motion.path[0, 3:])
    chord = np.cross(normal, span)
    areas = areas_along(points @ np.array([span, chord, normal]).T, mesh.triangles, 2)
    center = np.abs(areas) @ (a + b + c) / (3 * np.abs(areas).sum())
    area = np.abs(areas).sum() / (2 if has_two_sides(areas) else 1)

    poses = reader.within(body, obj)
    if not moves_within(obj, carrier_of(obj)):
        poses = poses[:1]
    frames = spatial.rotate(poses[:, None, 3:], np.array([center, span, chord]))
    frames[:, 0] += poses[:, :3]
    return Foil(
        obj.name_full, role_of(obj), body.key, area * trimmed(settings["area_scale"]), frames
    )


def _span(wanted: str, normal: Array, points: Array, rotation: Array) -> Array:
    axes, across = np.eye(3), int(np.abs(normal).argmax())
    if wanted == "AUTO":
        upright = np.abs(spatial.rotate(rotation, axes)[:, 2]) > _UPRIGHT
        sides = [axis for axis in range(3) if axis != across]
        along = max(sides, key=lambda axis: (bool(upright[axis]), np.ptp(points[:, axis])))
    elif (along := "XYZ".index(wanted)) == across:
        raise UnusableError("Its Span goes through its surface.", "Set Span to Auto.")
    return spatial.normalized(axes[along] - normal * normal[along])
