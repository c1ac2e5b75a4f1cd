"""Connect Selected and Chain by Distance.

A collection instance counts as a mesh, and any part of a compound stands for the whole. A joint's
empty is parented to what it is attached to. A new spring gets the stiffness at which the body's
weight stretches it by a fifth, or by less if the body does not fill its bounds.
"""

import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from .._model.gravity import EARTH_GRAVITY
from .._model.joints import DISTANCE_KINDS
from .._model.problems import RefusedError
from .._model.spatial import Array
from .._reading.environment import read_environment
from .._settings.body import body_settings, body_type
from .._settings.joint import JOINT_TYPES
from .._settings.mass_defaults import SPRING_SAG, start_break_limits
from .._settings.members import ragdoll_of
from .bounds import OrientedBox, bounds_along, boxes_of
from .tools import add_joint, collection_for

_LABELS = {item[0]: item[1] for item in JOINT_TYPES}
_WORLD_AXES = {"X": (1.0, 0.0, 0.0), "Y": (0.0, 1.0, 0.0), "Z": (0.0, 0.0, 1.0)}


@dataclass(frozen=True)
class JointOptions:
    kind: str
    pivot: str  # CONTACT, BODY, BASE or CURSOR
    axis: str  # AUTO, X, Y or Z


def connect(
    scene: bpy.types.Scene, objects: list[Any], active: Any, options: JointOptions
) -> list[Any]:
    """Attach each object to the active one, or a single object to the world."""
    if not objects:
        raise RefusedError("Select the meshes to connect.")
    if len(objects) > 1 and active not in objects:
        raise RefusedError("Make the mesh that the others attach to the active one.")
    boxes = boxes_of(scene, objects)
    base = boxes.pop(objects.index(active)) if len(objects) > 1 else None
    return [_join(scene, box, base, options, in_chain=False) for box in boxes]


def chain(
    scene: bpy.types.Scene, objects: list[Any], active: Any, options: JointOptions
) -> list[Any]:
    """Join the objects into a minimum spanning tree (Prim's algorithm), from the active one."""
    if len(objects) < 2:
        raise RefusedError("Select at least two meshes to chain.")
    boxes = boxes_of(scene, objects)
    centers = np.array([box.center for box in boxes])
    latest = objects.index(active) if active in objects else 0
    is_loose = np.ones(len(boxes), dtype=bool)
    distances, nearest = np.full(len(boxes), np.inf), np.zeros(len(boxes), dtype=int)
    made = []
    for _ in boxes[1:]:
        is_loose[latest] = False
        away = np.linalg.norm(centers - centers[latest], axis=1)
        nearest[away < distances], distances = latest, np.minimum(away, distances)
        latest = int(np.where(is_loose, distances, np.inf).argmin())
        made.append(_join(scene, boxes[latest], boxes[nearest[latest]], options, in_chain=True))
    return made


def _join(
    scene: Any, body: OrientedBox, base: OrientedBox | None, options: JointOptions, in_chain: bool
) -> Any:
    for box in filter(None, (body, base)):
        if body_type(box.obj) == "NONE":
            body_settings(box.obj).type = "DYNAMIC"
    size = min(body.size, base.size) if base else body.size
    name, collection = f"{_LABELS[options.kind]} {body.obj.name}", collection_for(scene, body.obj)
    empty = add_joint(name, options.kind, body.obj, base and base.obj, collection, size / 2)
    position = _pivot(scene, body, base, options)
    line = body.center - (base.center if base else position)
    empty.location, empty.rotation_euler = position, _orientation(line, options, in_chain)
    if options.kind in DISTANCE_KINDS:
        body_settings(empty).joint.collide = "UNLESS_OVERLAPPING"
    start_break_limits(body_settings(empty).joint, bpy.context)
    if options.kind == "SPRING":
        length = max(float(np.linalg.norm(body.matrix[:3, 3] - position)), size)
        _fit_spring(scene, body_settings(empty).joint, [body, base], length)
    if base and not ragdoll_of(base.obj):
        # Parent the empty to the base, so that it is drawn at the joint and follows when the user
        # moves the base.
        empty.parent = base.obj
        empty.matrix_parent_inverse = Matrix(base.matrix.tolist()).inverted_safe()
    return empty


def _fit_spring(scene: Any, joint: Any, ends: list[OrientedBox | None], length: float) -> None:
    """Set the spring's stiffness from the weight that it holds: k = m * g / (SPRING_SAG * length).

    No fixed default suits both a die and the default cube, which weighs 8 tonnes.
    """
    meters = read_environment(scene).meters_per_unit
    # The bounding box overestimates the mass, which only makes the spring stiffer. A body with no
    # volume counts as 1 kg.
    masses = [
        settings.mass if settings.use_mass else settings.density * box.volume * meters**3 or 1.0
        for box in filter(None, ends)
        if (settings := body_settings(box.obj)).type == "DYNAMIC"
    ]
    if masses and length:
        joint.stiffness = float(f"{masses[0] * EARTH_GRAVITY / (SPRING_SAG * length * meters):.2g}")


def _pivot(scene: Any, body: OrientedBox, base: OrientedBox | None, options: JointOptions) -> Array:
    is_distance = options.kind in DISTANCE_KINDS
    if options.pivot == "CURSOR" or (is_distance and base is None):
        return np.array(scene.cursor.location)
    if base is None or (options.pivot == "BODY" and not is_distance):
        return body.matrix[:3, 3]
    if options.pivot != "CONTACT":
        return base.matrix[:3, 3]
    if is_distance:
        # On a much larger base, such as a ceiling, anchor at the nearest point, so that the body
        # hangs straight down. On a base of similar size, anchor at its centre.
        low, high = bounds_along(base.corners, base.matrix)
        near = np.clip(np.linalg.pinv(base.matrix[:3, :3]) @ body.center, low, high)
        return base.matrix[:3, :3] @ near if base.size > 2 * body.size else base.center
    # Use the centre of the overlap of the two bounding boxes, or of the gap between them.
    frame = min(body, base, key=lambda box: box.size).matrix
    lows, highs = zip(*(bounds_along(box.corners, frame) for box in (body, base)), strict=True)
    if not np.linalg.det(frame):
        return np.asarray((body.center + base.center) / 2)
    return np.asarray(frame[:3, :3] @ (np.max(lows, axis=0) + np.min(highs, axis=0)) / 2)


def _orientation(line: Array, options: JointOptions, in_chain: bool) -> Any:
    """Return the Euler rotation of the joint's empty. `line` points from the base to the body."""
    direction: Any = _WORLD_AXES.get(options.axis)
    if direction is None and options.kind in ("SLIDER", "CONE_TWIST") and line.any():
        direction = line
    elif direction is None and options.kind == "HINGE" and in_chain:
        # The hinge axis is horizontal and perpendicular to the chain, so that the chain can sag.
        across = np.array([-line[1], line[0], 0.0])
        direction = across if np.abs(across).max() > 1e-4 * abs(line[2]) else _WORLD_AXES["Y"]
    own = Vector(_WORLD_AXES["X" if options.kind == "SLIDER" else "Z"])
    rotation = own.rotation_difference(own if direction is None else Vector(direction))
    if options.kind == "HINGE":
        # The overlay draws limits from the X axis. Point X at the body, so that the arc shows the
        # body's range of motion.
        x, y, _ = (rotation.inverted() @ Vector(line.tolist()))[:]
        rotation = rotation @ Quaternion(_WORLD_AXES["Z"], math.atan2(y, x))
    return rotation.to_euler()
