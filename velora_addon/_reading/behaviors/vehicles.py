"""Reads a chassis and its wheels."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._model import spatial
from ..._model.behaviors import Vehicle, Wheel
from ..._model.description import Body, Shape
from ..._model.physics import Physics
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..._settings.behaviors import FORWARDS
from .. import checks
from ..bodies.parent_space import parent_space_of
from .roles import RoleReader, trimmed

_CONTROLS = ("throttle", "steering", "brake")
# Seen along its axle, a wheel's shorter side must be this fraction of its longer one, or the user
# is warned.
_MIN_ROUNDNESS = 0.8


def read_vehicle(
    reader: RoleReader, obj: Any, wheel_objects: list[Any]
) -> tuple[Vehicle | None, list[Body]]:
    """Return the vehicle, or None if it is unusable, and a placeholder body for each wheel.

    A placeholder has no collider. It only carries the wheel's pose to the wheel object.
    """
    chassis, settings = reader.bodies[obj.session_uid], reader.settings(obj, "vehicle")
    forward = reader.motion(obj).stretch[0] @ FORWARDS[settings.pop("forward")]
    world_up = spatial.rotate(spatial.inverse(chassis.path[0, 3:]), np.array([0.0, 0.0, 1.0]))
    axis = int(np.abs(world_up).argmax())
    up = np.eye(3)[axis] * np.sign(world_up[axis]) + 0.0
    found = []
    if abs(forward[axis]) >= 0.9 * np.linalg.norm(forward):
        cause = "Its Front points up or down, so it is not a vehicle."
        reader.report("ERROR", obj, cause, "Choose another axis for its Front.")
        return None, []
    forward = spatial.normalized(forward - up * (forward @ up)) + 0.0
    for wheel in wheel_objects:
        try:
            found.append(_wheel(reader, wheel, chassis, np.array([up, forward])))
        except UnusableError as error:
            reader.problems.append(error.problem(wheel.name_full))
    if not found:
        cause = "It is a vehicle with no wheels, so it moves as an ordinary body."
        fix = "Select the wheels and then the chassis, and use Make Vehicle."
        reader.report("WARNING", obj, cause, fix)
        return None, []
    # Sort by position, so that renaming a wheel does not change the result.
    found.sort(key=lambda pair: pair[0].center.tolist())
    controls = trimmed(np.column_stack(np.broadcast_arrays(*map(settings.pop, _CONTROLS))))
    wheels = tuple(replace(wheel, name=body.name) for wheel, body in found)
    if controls[:, 0].any() and not any(wheel.is_driven for wheel in wheels):
        cause = "None of its wheels is driven, so its Throttle does nothing."
        reader.report("WARNING", obj, cause, "Tick Driven on a wheel.")
    placeholders = [body for _, body in found]
    return Vehicle(chassis.key, up, forward, wheels, settings, controls), placeholders


def _wheel(reader: RoleReader, obj: Any, chassis: Body, axes: Array) -> tuple[Wheel, Body]:
    motion, pose = reader.motion(obj), reader.within(chassis, obj)[0]
    settings = reader.settings(obj, "wheel")
    points = pose[:3] + spatial.rotate(pose[3:], reader.mesh(obj).points @ motion.stretch[0].T)
    axes = np.array([*axes, np.cross(*axes)])
    low, high = (points @ axes.T).min(axis=0), (points @ axes.T).max(axis=0)
    height, length, _ = high - low
    if not height > 1e-6:
        raise UnusableError("It has no height, so it cannot be a wheel.", "Stand it upright.")
    if min(height, length) < _MIN_ROUNDNESS * max(height, length):
        cause = "It is not round as seen from the side of its vehicle."
        reader.report(
            "WARNING", obj, cause, "Check the vehicle's Front, and how the wheel is turned."
        )
    key, shape = obj.session_uid, Shape("CYLINDER", np.full(3, height))
    space = parent_space_of(obj, motion, reader.environment.clock)
    body = Body(key, obj.name_full, "dynamic", shape, Physics(), motion.path, 0, space)
    if reader.with_animation:
        reader.problems += checks.check_posed(obj, body)
    center = (low + high) / 2 @ axes
    return Wheel(key, center, float(height / 2), settings["steering"], settings["is_driven"]), body
