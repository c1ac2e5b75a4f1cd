"""Set-ups that the simulation cannot follow as the user would expect."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.rigid_bodies import is_moved_by_blender
from .._channels import deltas
from .._model.description import Body, Clock, at_step
from .._model.problems import Problem, Severity
from .._settings.body import bodies_of, body_settings, body_type, is_instance
from .._settings.common import SETTINGS_VERSION
from .._settings.members import is_directed, is_ragdoll, joint_type, ragdoll_of
from .._settings.scene import is_baked, scene_settings
from .animation.motion import Motion, ancestors, may_move
from .bodies.parent_space import follows_bodies

# A severity, a cause, a fix, and perhaps the remedy that applies it.
_Finding = tuple[Severity, str, str] | tuple[Severity, str, str, str]

# A relative change of scale smaller than this is treated as rounding error.
_SCALE_TOLERANCE = 1e-3
_NEWER: tuple[Severity, str, str] = (
    "WARNING",
    "Its settings come from a newer Velora, and some may be ignored.",
    "Update the add-on.",
)


def newer_settings(*names: str) -> Problem:
    return Problem(_NEWER[0], names, *_NEWER[1:])


def check_body(
    scene: bpy.types.Scene, obj: bpy.types.Object, body: Body, clock: Clock
) -> list[Problem]:
    findings = list(_any_body(scene, obj))
    if body.type == "dynamic":
        findings += _linked(obj)
        start = list(_start(body, clock))
        findings += start if start and not (ragdoll_of(obj) or is_directed(obj)) else ()
    return _named(body, findings)


def check_posed(obj: bpy.types.Object, body: Body) -> list[Problem]:
    """Check the player or a wheel, which Velora poses although it is not a Dynamic object."""
    return _named(body, _linked(obj))


def _named(body: Body, findings: Iterable[_Finding]) -> list[Problem]:
    return [Problem(each[0], (body.name,), *each[1:]) for each in findings]


def check_scene(scene: bpy.types.Scene, scenery: set[bpy.types.Object]) -> Iterator[Problem]:
    if scene_settings(scene).stored.version > SETTINGS_VERSION:
        yield newer_settings()
    backdrop = scene.background_set
    if backdrop and (absent := set(bodies_of(backdrop)) - set(scene.objects)):
        cause = "It is in the Background Scene, whose bodies take no part in this one."
        yield Problem(
            "WARNING",
            tuple(obj.name_full for obj in absent),
            cause,
            "Link it into this scene.",
            "LINK",
        )
    has_bake = is_baked(scene)
    for obj in scene.objects:
        if not has_bake and deltas.is_baked(obj):
            cause = "It carries a bake from another scene."
            yield Problem("WARNING", (obj.name_full,), cause, "Use Clear Bake.")
        held = _types_in(obj) if is_instance(obj) and body_type(obj) == "NONE" else set()
        if held - {"STATIC"} if obj in scenery else held:
            fate = "are only fixed scenery" if obj in scenery else "take no part"
            cause = f"It is an instance with no Type, so the bodies in its collection {fate}."
            fix = "Give it a Type to make it one body, or let each of them be simulated."
            yield Problem("WARNING", (obj.name_full,), cause, fix, "SIMULATE_COLLECTION")
        for cause in _unconverted(scene, obj, obj in scenery):
            fix = "Use Convert Rigid Bodies."
            yield Problem("WARNING", (obj.name_full,), cause, fix, "CONVERT")


def _unconverted(scene: bpy.types.Scene, obj: Any, is_scenery: bool) -> Iterator[str]:
    if is_moved_by_blender(scene, obj) and body_type(obj) == "NONE":
        fate = "collides as fixed scenery" if is_scenery else "Velora's pass through it"
        yield f"It is one of Blender's own rigid bodies, and {fate}."
    joint = obj.rigid_body_constraint
    if joint and joint.enabled and joint_type(obj) == "NONE" and _joins_dynamic_body(joint):
        yield "It is one of Blender's own constraints, so its bodies move freely."


def _joins_dynamic_body(constraint: Any) -> bool:
    ends = (constraint.object1, constraint.object2)
    return all(ends) and any(body_type(end) == "DYNAMIC" for end in ends)


def changes_scale(motion: Motion) -> bool:
    if len(motion.stretch) <= 1:
        return False
    first = motion.stretch[0]
    return bool(np.abs(motion.stretch - first).max() > _SCALE_TOLERANCE * np.abs(first).max())


def follows_simulated_armature(obj: Any) -> bool:
    """Return whether an armature that simulated bodies move deforms or parents the object."""
    armatures = [each.object for each in obj.modifiers if each.type == "ARMATURE" and each.object]
    armatures += [each for each in ancestors(obj) if each.type == "ARMATURE"]
    constraints = (
        each
        for armature in armatures
        if armature.pose
        for b in armature.pose.bones
        for each in b.constraints
    )
    targets = (getattr(each, "target", None) for each in constraints)
    return any(map(is_ragdoll, armatures)) or any(t and body_type(t) == "DYNAMIC" for t in targets)


def _types_in(obj: Any) -> set[str]:
    """Return the body types in the collection that an object instances, recursively."""
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    parts = collection.all_objects if collection else ()
    return {kind for part in parts for kind in (body_type(part), *_types_in(part))} - {"NONE"}


def _any_body(scene: bpy.types.Scene, obj: Any) -> Iterator[_Finding]:
    settings = body_settings(obj)
    if settings.stored.version > SETTINGS_VERSION:
        yield _NEWER
    if is_moved_by_blender(scene, obj):
        cause = "Blender's own rigid body simulation moves it too, and hides Velora's result."
        yield "WARNING", cause, "Use Convert Rigid Bodies, or remove its Rigid Body.", "CONVERT"

    emitters = (each.settings for each in obj.particle_systems if each.settings.type != "HAIR")
    if any(each.render_type in ("OBJECT", "COLLECTION") for each in emitters):
        cause = "The particles that it emits do not collide."
        yield "NOTICE", cause, "Scatter them with hair particles or Geometry Nodes instead."

    if settings.type != "DYNAMIC" and may_move(obj) and follows_bodies(obj):
        cause = "It follows a dynamic body, but collides as if that body stayed at rest."
        yield "WARNING", cause, "Make it Dynamic and connect the two, or set its Type to None."


def _linked(obj: Any) -> Iterator[_Finding]:
    if obj.library:
        cause = "It is linked from another file, so a bake of it is not saved."
        yield "WARNING", cause, "Make it local, or give it a library override.", "OVERRIDE"


def _start(body: Body, clock: Clock) -> Iterator[_Finding]:
    # Keys on the scale alone give a path many rows, which differ only by rounding.
    physics, moves = body.physics, bool(np.ptp(body.path, axis=0).max() > 1e-5)
    is_launched = any(physics.velocity) or any(physics.spin)
    if physics.start_asleep and is_launched:
        cause = "It starts asleep, so its starting velocity and spin are not used."
        yield "NOTICE", cause, "Turn Start Asleep off."
    if body.release_step and body.release_step >= clock.frame_count * clock.steps_per_frame:
        cause = "Its release frame is not before the scene's end, so it is never let go."
        yield "NOTICE", cause, "Release it earlier, or lengthen the scene."
    elif moves and not body.release_step:
        cause = "It is dynamic from the first frame, so its animation is not followed."
        yield "NOTICE", cause, "To follow it for a while, set Release At to a later frame."
    elif moves and not is_launched:
        steps = (max(body.release_step - clock.steps_per_frame, 0), body.release_step)
        before, now = (at_step(body.path, step) for step in steps)
        if np.array_equal(before, now):
            cause = "Its animation has stopped by the release frame, so it leaves with no speed."
            yield "NOTICE", cause, "To throw it, release it while it moves."
