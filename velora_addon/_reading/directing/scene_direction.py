"""Reads force fields and the scene's animated settings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import animated_channels, drivers_of
from ..._channels import rest
from ..._model import spatial
from ..._model.description import Description
from ..._model.direction import Absorber, Direction, Field
from ..._model.problems import Problem, RefusedError, UnusableError
from ..._model.spatial import Array
from ..._settings.members import absorbers_of, fields_of, group_of
from ..animation import scene_keys
from ..animation.keyed_settings import Columns, sample_settings
from ..animation.motion import Motion, effective_ancestors, may_move, sample
from ..animation.temporary_scene import temporary_scene
from ..behaviors.roles import padded_to_longest
from ..geometry.meshes import mesh_of_object
from .body_direction import read_body_directions
from .field_sites import SITE_SHAPES, read_sites
from .trigger_actions import with_trigger_actions

FIELD_KINDS = (
    *("FORCE", "WIND", "VORTEX", "TURBULENCE", "DRAG"),
    *("HARMONIC", "MAGNET", "CHARGE", "LENNARDJ"),
)
FIELD_VALUES = (
    *("strength", "flow", "noise", "size", "linear_drag", "quadratic_drag", "apply_to_location"),
    *("falloff_power", "use_min_distance", "distance_min", "use_max_distance", "distance_max"),
    *("radial_falloff", "use_radial_min", "radial_min", "use_radial_max", "radial_max"),
    *("use_gravity_falloff", "use_global_coords"),
)
# Each group names one stored value. Blender keys it under whichever name the user clicked.
FIELD_ALIASES = (
    ("strength", "linear_drag"),
    ("flow", "inflow"),
    ("quadratic_drag", "harmonic_damping"),
    ("size", "rest_length"),
)
_MAX_DRAG = 2.0  # Blender's limit on both coefficients of a Drag field
_TURBULENCE_RATIO = 0.5  # the standard deviation of Blender's noise over that of Velora's
_SHORTEST_STEP = 1e-6  # in seconds; the shortest step that the engine accepts
# The largest ratio between the lengths of consecutive steps. A sudden ratio of 1000 makes a stack
# of bodies hop by 3 cm.
_MAX_STEP_RATIO = 1.25


def with_direction(scene: bpy.types.Scene, description: Description) -> Description:
    """Return the description with its force fields, keyed settings and activation added."""
    clock = description.environment.clock
    middles = [frame + 0.5 / clock.steps_per_frame for frame in clock.step_frames()]
    problems = [*description.problems, *_unsupported_animation(scene)]

    gravity = seconds = None
    if scene_keys.is_keyed(scene, "gravity", "use_gravity"):
        gravity = scene_keys.gravity_over(scene, middles)
        if not (np.abs(gravity) <= 1e6).all():
            raise RefusedError("The keys of the scene's gravity go beyond a million.")
    if scene_keys.is_keyed(scene, scene_keys.SPEED):
        speeds = scene_keys.setting_over(scene, scene_keys.SPEED, [clock.first_frame, *middles])
        seconds = _eased(np.maximum(clock.step_seconds * speeds[1:] / speeds[0], _SHORTEST_STEP))
    scale = scene_keys.setting_over(scene, scene_keys.FIELD_SCALE, middles)
    fields = tuple(_fields(scene, description, middles, problems))
    directions = dict(read_body_directions(scene, description.bodies, clock, middles, problems))
    direction = Direction(fields, scale, directions, gravity, seconds)
    return with_trigger_actions(scene, replace(description, direction=direction, problems=problems))


def _eased(seconds: Array) -> Array:
    """Lengthen short steps until no two neighbours differ by more than `_MAX_STEP_RATIO`."""
    lengths = seconds.tolist()
    for _ in ("forwards", "backwards"):
        lengths = [*accumulate(lengths, lambda last, now: max(now, last / _MAX_STEP_RATIO))][::-1]
    return np.array(lengths)


def _unsupported_animation(scene: Any) -> Iterator[Problem]:
    driven = {curve.data_path for curve in drivers_of(scene) if not curve.mute}
    for path, _ in animated_channels(scene):
        if path in scene_keys.PATHS and (path in driven or not scene_keys.is_keyed(scene, path)):
            label = {scene_keys.SPEED: "Speed", scene_keys.FIELD_SCALE: "Fields"}.get(path)
            cause = f"{label or 'Gravity'} has a driver or an NLA strip, which is not followed."
            yield Problem("WARNING", (), cause, "Give it ordinary keyframes instead.")


def _fields(
    scene: bpy.types.Scene, description: Description, middles: list[float], problems: list[Problem]
) -> list[Field]:
    objects, obstacles = fields_of(scene), absorbers_of(scene)
    if not objects:
        return []
    frames = description.environment.clock.step_frames()
    motions: dict[int, Motion] = {}
    with rest.at_rest(scene.objects):
        for moves, times in ((True, frames), (False, frames[:1])):
            if chosen := [obj for obj in {*objects, *obstacles} if may_move(obj) == moves]:
                with temporary_scene(scene, chosen) as temporary:
                    motions |= sample(temporary, chosen, times)
        absorbers = _absorbers(scene, obstacles, motions, frames[0])
    keyed = sample_settings(scene, objects, "field.", middles)
    own = sample_settings(scene, objects, "velora.field.", middles)
    movers = {body.key: body for body in description.bodies if body.is_mover}
    fields = []
    for obj in objects:
        key = obj.session_uid
        try:
            field = _field(obj, motions.get(key), keyed.get(key, {}) | own.get(key, {}))
            if field.shape in SITE_SHAPES:
                field = _with_sites(scene, obj, field, motions[key], frames[0])
        except UnusableError as error:
            problems.append(replace(error.problem(obj.name_full), severity="WARNING"))
            continue
        if obj.field and obj.field.use_absorption:
            field = replace(field, absorbers=tuple(a for k, a in absorbers.items() if k != key))
        carriers = (movers.get(each.session_uid) for each in (obj, *effective_ancestors(obj)))
        if carrier := next(filter(None, carriers), None):
            path = spatial.relative(*padded_to_longest(carrier.path, field.path))
            field = replace(field, path=path, carrier=carrier.key)
        if (settings := group_of(obj, "field")) and settings.match_rigid_bodies:
            field = _as_on_rigid_bodies(field, scene.render.fps)
        fields.append(field)
        problems += _field_problems(obj, field)
    # Sort by value: floating-point sums depend on their order, and results must not depend on
    # names.
    return sorted(fields, key=lambda each: (each.kind, each.path[0].tolist(), each.seed))


def _with_sites(
    scene: bpy.types.Scene, obj: Any, field: Field, motion: Motion, frame: float
) -> Field:
    turn = spatial.matrix_of(spatial.relative(field.path[0], motion.path[0]))[:3, :3]
    with rest.at_rest(scene.objects), temporary_scene(scene, [obj]) as temporary:
        temporary.go_to(frame)
        sites = read_sites(obj.evaluated_get(temporary.depsgraph), turn @ motion.stretch[0])
    return replace(field, sites=sites)


def _absorbers(
    scene: bpy.types.Scene, objects: list[Any], motions: dict[int, Motion], frame: float
) -> dict[int, Absorber]:
    found: dict[int, Absorber] = {}
    for obj in (each for each in objects if each.session_uid in motions):
        with temporary_scene(scene, [obj]) as temporary:
            temporary.go_to(frame)
            mesh = mesh_of_object(obj.evaluated_get(temporary.depsgraph))
        motion = motions[obj.session_uid]
        points, transmission = mesh.points @ motion.scale.T, 1 - obj.collision.absorption
        found[obj.session_uid] = Absorber(points, mesh.triangles, motion.path, transmission)
    return found


def _field(obj: Any, motion: Motion | None, keyed: Columns) -> Field:
    settings, own = obj.field, group_of(obj, "field")
    if settings.type not in FIELD_KINDS:
        label = settings.bl_rna.properties["type"].enum_items[settings.type].name
        raise UnusableError(
            f"Velora has no {label} field.", "Use another type, such as Force or Turbulence."
        )
    for names in FIELD_ALIASES:
        keyed = {name: keyed[other] for other in names if other in keyed for name in names} | keyed
    values = {name: keyed.get(name, np.array([getattr(settings, name)])) for name in FIELD_VALUES}
    values["weight"] = keyed.get("weight", np.array([own.weight if own else 1.0]))
    if motion is None or not all(np.isfinite(each).all() for each in values.values()):
        raise UnusableError(
            "The field's transform or one of its settings is not a finite number.",
            "Type in a new value.",
        )
    forms = settings.type, settings.shape, settings.falloff_type, settings.z_direction
    return Field(
        *forms, settings.seed, _along_own_z(motion), values, obj.session_uid, obj.name_full
    )


def _along_own_z(motion: Motion) -> Array:
    """Return a field's poses, rotated so that z is the object's Z axis.

    The two differ if the object is mirrored or sheared.
    """
    axes = motion.stretch[:, :, 2]
    normals = np.cross((0.0, 0.0, 1.0), axes)
    sines = np.linalg.norm(normals, axis=1, keepdims=True)
    # An exactly mirrored z needs a half turn about any axis in the XY plane, so use x.
    is_tilted = sines > 1e-5 * np.abs(axes[:, 2:])
    normals = np.where(is_tilted, normals / np.maximum(sines, 1e-300), (1.0, 0.0, 0.0))
    turns = spatial.from_rotation_vector(normals * np.arctan2(sines * is_tilted, axes[:, 2:] + 0.0))
    return np.hstack([motion.path[:, :3], spatial.multiply(motion.path[:, 3:], turns)])


def _as_on_rigid_bodies(field: Field, fps: int) -> Field:
    values = dict(field.values)
    if field.kind == "DRAG":
        values["linear_drag"] = np.minimum(field.values["quadratic_drag"], _MAX_DRAG)
        values["quadratic_drag"] = fps * np.minimum(field.values["linear_drag"], _MAX_DRAG)
    elif field.kind == "TURBULENCE":
        values["strength"] = _TURBULENCE_RATIO * values["strength"]
    return replace(field, values=values, always_wakes=True)


def _field_problems(obj: Any, field: Field) -> Iterator[Problem]:
    names = (obj.name_full,)
    if field.shape in SITE_SHAPES and not field.sites:
        cause = "It has no vertices, so its field acts from its origin."
        yield Problem("WARNING", names, cause, "Set the field's Shape to Point, Line or Plane.")
    if obj.field.use_absorption and not field.absorbers:
        cause = "Its Absorption is on, but no object absorbs fields."
        yield Problem("NOTICE", names, cause, "Give an obstacle Collision and a Field Absorption.")
    if field.kind in ("CHARGE", "LENNARDJ") and field.values["strength"].any():
        cause = "This type of field pushes only particles. Bodies feel just its Flow."
        yield Problem("NOTICE", names, cause, "Use a Force field to attract or repel bodies.")
