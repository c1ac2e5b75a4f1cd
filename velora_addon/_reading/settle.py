"""Reads the objects that Settle drops, and all that they can land on. None needs a Velora type."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from velora_core import TriangleMesh

from .._model import spatial
from .._model.description import Body, Clock, Description
from .._model.joints import AXES_OF, Joint
from .._model.physics import Physics
from .._model.problems import RefusedError, UnusableError
from .._settings.body import body_type, role_of
from .._settings.scene import scene_settings
from .._shapes.choice import choose_shape
from .._shapes.parts import Source
from .animation.motion import ancestors
from .geometry.meshes import hashed_mesh, joined, transformed
from .geometry.visible import visible_meshes
from .instancing.loose_instances import loose_instances
from .reader import read_first_frame

_STILL = (0.0, 0.0, 0.0)
# The least linear and angular drag while settling: just enough to stop a ball on a level floor.
_DRAG = 0.3


def read_settle(scene: bpy.types.Scene, depsgraph: Any, dropped: list[Any]) -> Description:
    """Describe the dropped objects as dynamic bodies, and everything else as static.

    A dropped object's untyped children are part of its body. A scatter's instances are dropped one
    by one.
    """
    level = read_first_frame(scene)
    objects = {obj.session_uid: obj for obj in scene.objects}
    plain = Physics(density=1000 * level.environment.meters_per_unit**3)
    names = {obj.name_full for obj in objects.values() if body_type(obj) != "NONE"}
    problems = [p for p in level.problems if p.severity == "ERROR" and names & set(p.objects)]
    bodies = _instances(scene, depsgraph, level, dropped, plain)
    scatters = {objects[body.owner] for body in bodies}
    chosen = set(dropped) - scatters
    owners = {
        obj: next((each for each in (obj, *ancestors(obj)) if each in chosen), obj)
        for obj in objects.values()
        if body_type(obj) != "EMITTER"
    }
    known: dict[Any, Body] = {}
    landed_on, wheels = set[Any](scatters), level.behaviors.wheel_keys
    for body in (each for each in level.bodies if each.key not in wheels):
        obj = objects.get(body.owner)
        if obj in scatters and (body.instance or body_type(obj) != "DYNAMIC"):
            continue
        if obj is not None and owners[obj] in chosen and obj not in scatters:
            known |= {} if body.instance else {obj: body}
        elif not body.physics.is_trigger and (obj is None or _can_be_landed_on(obj)):
            fixed = replace(body, type="static", release_step=0, parent_space=None, overrides={})
            bodies.append(replace(fixed, physics=_for_settling(body.physics)))
            landed_on.add(obj)

    ready = {obj for obj in chosen if obj in known and known[obj].type == "dynamic"}
    # A vehicle is dropped as one body made of its visible meshes, including its wheels.
    ready -= {objects[vehicle.body] for vehicle in level.behaviors.vehicles}
    unread = [
        obj
        for obj, owner in owners.items()
        if owner not in ready and obj not in landed_on
        if owner in chosen or (body_type(obj) == "NONE" and role_of(obj) != "WATER")
    ]
    meshes: dict[Any, list[TriangleMesh]] = {}
    for obj, shown in visible_meshes(depsgraph, unread).items():
        meshes.setdefault(owners[obj], []).extend(shown)

    bodies += [
        replace(known[obj], physics=_for_settling(known[obj].physics), release_step=0)
        for obj in ready
    ]
    for obj, parts in meshes.items():
        is_typed = obj in known and body_type(obj) in ("STATIC", "KINEMATIC")
        if obj in chosen and body_type(obj) == "DYNAMIC" and obj not in known:
            continue  # `read_first_frame` has already reported why it is left out
        try:
            physics = _for_settling(known[obj].physics if is_typed else plain)
            bodies.append(_body(obj, joined(parts), physics, obj in chosen))
        except UnusableError as error:
            problems.append(error.problem(obj.name_full))
    bodies.sort(key=lambda body: (body.path[0].tolist(), body.name))
    clock = Clock(0.0, 0, 1, 1 / max(scene_settings(scene).step_rate, 60))
    joints = _joints(level.joints, bodies)
    return Description(replace(level.environment, clock=clock), bodies, problems, joints)


def _instances(
    scene: Any, depsgraph: Any, level: Description, dropped: list[Any], plain: Physics
) -> list[Body]:
    """Return a dynamic body for each separate instance of the dropped objects."""
    keys, frame = {obj.session_uid for obj in dropped}, level.environment.clock.first_frame
    found = [b for b in level.bodies if b.instance and b.type == "dynamic" and b.owner in keys]
    read = {body.owner for body in found}
    for obj in (each for each in dropped if each.session_uid not in read):
        try:
            found += loose_instances(scene, depsgraph, obj, plain, frame)
        except UnusableError as error:
            raise RefusedError(str(error.problem(obj.name_full))) from error
    return [
        replace(b, physics=_for_settling(b.physics), release_step=0, overrides={}) for b in found
    ]


def _joints(joints: list[Joint], bodies: list[Body]) -> list[Joint]:
    """Return the joints that hold a dropped body. They cannot break, and their motors stand."""
    types = {None: "static"} | {body.key: body.type for body in bodies}
    found = []
    for joint in joints:
        ends, first = {types.get(joint.body), types.get(joint.base)}, joint.settings[0]
        if "dynamic" in ends and None not in ends:
            axes: Any = {
                n: replace(first.axis(n), target_velocity=0.0) for n in AXES_OF.get(joint.kind, ())
            }
            found.append(replace(joint, settings=(replace(first, use_break=False, **axes),)))
    return found


def _can_be_landed_on(obj: Any) -> bool:
    """Return whether objects can land on this one: bodies always, and scenery only if visible."""
    return body_type(obj) != "NONE" or bool(obj.visible_get())


def _for_settling(physics: Physics) -> Physics:
    """Return the settings for settling: no initial velocity, sleep or glue, and a minimum drag."""
    drags: Any = {
        "drag": max(physics.drag, _DRAG),
        "angular_drag": max(physics.angular_drag, _DRAG),
    }
    rest: Any = {"velocity": _STILL, "spin": _STILL, "start_asleep": False, "glue": None}
    return replace(physics, **drags, **rest)


def _body(obj: Any, in_world: TriangleMesh, physics: Physics, is_dynamic: bool) -> Body:
    matrix = np.array(obj.matrix_world)
    if not np.isfinite(matrix).all():
        raise UnusableError("Its transform is not a finite number.", "Reset its transform.")
    pose = spatial.pose_of(matrix)
    points, triangles = transformed(in_world, np.linalg.inv(spatial.matrix_of(pose)))
    # Quantise the points before hashing, to remove the rounding error of the transform to world
    # space and back. Duplicates then share one convex decomposition.
    unit = 2.0 ** np.ceil(np.log2(np.abs(points).max() or 1.0)) / 2**14
    digest = hashed_mesh(np.round(points / unit) * unit + 0.0, triangles).digest
    source = Source(points, triangles, digest, np.eye(3))
    shape = choose_shape(points, triangles, "AUTO", is_dynamic, source).shape
    kind: Any = "dynamic" if is_dynamic else "static"
    return Body(obj.session_uid, obj.name_full, kind, shape, physics, pose[None])
