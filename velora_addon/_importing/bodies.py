"""Creates objects and their settings from the bodies of a world record."""

import math
from typing import Any

import bpy
import numpy as np

from velora_core import Collider, Quat

from .._model.physics import SETTING_MAPS, Target
from .._settings.character import TUNING_NAMES
from .axes import Axes

Record = dict[str, Any]
_ACTION_FLAGS = ("is_checkpoint", "respawns", "is_collectible", "reacts_to_bodies", "weakening")
_UNITLESS = ("air_control", "jump_buffer", "coyote_time", "slope_limit", "mass")


def make_object(name: str, colliders: tuple[Collider, ...], axes: Axes) -> Any:
    """Create an object whose mesh is the colliders' surfaces, or an empty if there are none."""
    points, triangles = [np.empty((0, 3))], [np.empty((0, 3), dtype=np.int64)]
    for collider in colliders:
        surface = collider.to_geometry()
        rotation = np.array(collider.rotation.to_matrix())
        triangles.append(surface.indices + sum(map(len, points)))
        points.append(surface.positions @ rotation.T + collider.position)
    mesh: Any = bpy.data.meshes.new(name)
    vertices = np.concatenate(points) @ np.array(axes.relabel)[:3, :3].T
    mesh.from_pydata(vertices.tolist(), [], np.concatenate(triangles).tolist())
    mesh.validate()
    return bpy.data.objects.new(name, mesh if colliders else None)


def shape_for(body: Record) -> str:
    kinds = [collider["shape"]["type"] for collider in body["colliders"]]
    if len(kinds) == 1:
        return {"plane": "PLANE", "convex": "CONVEX", "mesh": "MESH"}.get(kinds[0], "AUTO")
    return "DECOMPOSED" if body["type"] == "dynamic" else "MESH"


def settings_of(body: Record, character: Record | None, axes: Axes, meters: float) -> Record:
    """Return a body's settings, keyed by their paths under `obj.velora`."""
    first = body["colliders"][0] if body["colliders"] else {}
    kind = "CHARACTER" if character else "TRIGGER" if first.get("trigger") else body["type"].upper()
    settings: Record = {"type": kind}
    if first:
        # A surface setting on the body overrides its colliders'.
        own = {option: value for option, value in body.items() if value is not None}
        belt = first.get("surface_velocity", (0, 0, 0))
        own["surface_velocity"] = Quat(*first["rotation"]).rotate(belt)
        settings |= _mapped_settings(first | own, "collider", axes)
        settings["layers"] = [layer in first["layers"] for layer in range(32)]
        accepted = first["collides_with"] or range(32)
        settings["collides_with"] = [layer in accepted for layer in range(32)]
    else:
        settings["layers"] = [False] * 32  # a body on no layer needs no mesh
    if character:
        tuning = body | character | {"mass": body["computed"]["mass"]}
        for name in TUNING_NAMES:
            if tuning.get(name) is not None and name != "gravity_scale":
                settings[f"character.{name}"] = tuning[name] * (1 if name in _UNITLESS else meters)
        settings["character.use_push_limit"] = body["push_strength"] is not None
    elif kind == "DYNAMIC":
        effective = {
            "drag": body["drag"] or 0.0,
            "gravity_scale": body["gravity_scale"] * body["use_gravity"],
        }
        settings |= _mapped_settings(body | effective, "body", axes)
        settings |= {
            "use_mass": body["mass"] is not None,
            "start_asleep": body["sleeping"],
            "center_of_mass": "ORIGIN" if _has_center_at_origin(body) else "VOLUME",
        }
        if body["mass"] is None:
            settings["density"] = (body["density"] or 1000) / meters**3
        else:
            settings["mass"] = body["computed"]["mass"]
    return settings


def actions_in(body: Record) -> list[Record]:
    return [
        each["settings"] for each in body.get("behaviors", ()) if each["type"] == "trigger_action"
    ]


def action_settings(body: Record, axes: Axes, meters: float, objects: Record) -> Record:
    """Return the settings of a body's first trigger action, like `settings_of`."""
    settings: Record = {}
    for action in actions_in(body)[:1]:
        settings = {name: action[name] for name in _ACTION_FLAGS}
        settings |= {name: objects.get(action[name]) for name in ("target", "requires")}
        settings["playback"] = action["playback"].upper()
        settings["launch_speed"] = abs(axes.vector(action["launch_velocity"]).z) * meters
    return {f"trigger.{name}": value for name, value in settings.items()}


def _mapped_settings(record: Record, target: Target, axes: Axes) -> Record:
    settings = {}
    for each in (each for each in SETTING_MAPS.values() if each.target == target):
        value = record[each.option]
        if each.kind != "scalar":
            value = axes.vector(value)[:] if each.kind == "vector" else _locks(value, axes)
        settings[each.setting] = value
    return settings


def _has_center_at_origin(body: Record) -> bool:
    return isinstance(body["mass"], dict) and not any(body["mass"]["center"])


def _locks(letters: str, axes: Axes) -> list[bool]:
    return [bool(each) for each in axes.vector([letter in letters for letter in "xyz"])]


def is_close(one: Any, other: Any) -> bool:
    """Compare nested values with a tolerance, since Blender stores numbers as float32."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_close(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(is_close, one, other))
    if isinstance(one, float | int) and isinstance(other, float | int):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-6)
    return bool(one == other)


def assign(group: Any, settings: Record, present: Record) -> bool:
    """Assign the settings that differ from `present`, and return whether there were any."""
    changed = {path: v for path, v in settings.items() if not is_close(v, present.get(path, ...))}
    for path, value in changed.items():
        owner, _, name = path.rpartition(".")
        setattr(group.path_resolve(owner) if owner else group, name, value)
    return bool(changed)
