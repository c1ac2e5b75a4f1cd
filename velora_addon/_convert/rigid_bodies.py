"""Convert Rigid Bodies: copies Blender's settings to Velora's, and keeps the originals.

The rules are in the docstrings of the modules beside this one: `bodies`, `shapes`, `materials`,
`constraints`, `springs` and `world`. The conversion reports:

- a constraint that lacks one of its bodies, which Blender ignored and which is not converted;
- keys on a constraint's limits, which Blender ignored and Velora follows;
- keys on a body's type, shape or Deactivation, or on Disable Collisions: the first frame's values
  are taken;
- a spring of the 2.7 type with a Damping of 1, which stayed where it was pushed and now creeps
  back;
- keys on the Rigid Body World checkbox, which are muted;
- a collider that is keyed to move with Animated off: Velora follows its keys;
- a passive body under an active parent, which moves with it and collides only in a compound;
- linked objects, whose new settings are not saved, and linked actions, which take no new keys;
- a rigid body that has an active parent or carries a field. It is taken out of the world's
  collection, where it makes a dependency cycle even with the simulation off.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy

from .._bpy_helpers.rigid_bodies import leave_world
from .._channels.placing import at_first_frame
from .._model.problems import Problem, RefusedError, merged
from .._reading.animation.motion import ancestors, is_carried
from .._settings.body import body_settings, body_type
from .._settings.ground import ground_of
from .._settings.members import fields_of, joints_of
from .._settings.scene import scene_settings
from .bodies import BodyConverter
from .constraints import convert_constraints
from .notices import Membership, linked_problems, outsider_notice
from .shapes import choose_centers, copy_shape
from .world import EffectorWeights, take_over_world


@dataclass(frozen=True)
class Conversion:
    count: int
    joints: int
    problems: list[Problem]


def convert_rigid_bodies(scene: bpy.types.Scene) -> Conversion:
    """Convert the scene.

    Objects that have a Velora type are skipped, so a second run keeps edits.
    """
    members = Membership.of(scene)
    if not any(obj.rigid_body for obj in (*scene.objects, *members.bodies)):
        raise RefusedError("The scene has no rigid bodies to convert.")
    problems = take_over_world(scene) if scene.rigidbody_world else []
    found: list[Any] = [obj for obj in scene.objects if obj.rigid_body and obj.type == "MESH"]
    # Disabling the world does not return its bodies to their start poses until they are
    # re-evaluated.
    for obj in found:
        obj.update_tag(refresh={"OBJECT"})
    # Convert at the first frame: an animated setting whose keys are not converted keeps its value
    # from there.
    with at_first_frame(scene):
        bodies = _convert_bodies(scene, found, members, problems)
        joints, faults = convert_constraints(scene, members)
        problems += (*faults, *_center(scene, bodies))
        if scene.rigidbody_world:
            problems += _break_cycles(scene, found)
    if bodies and ground_of(scene) and scene_settings(scene).untyped_meshes == "AUTO":
        scene_settings(scene).untyped_meshes = "IGNORED"  # as Blender's rigid bodies do
    return Conversion(len(bodies), joints, merged(problems))


def _convert_bodies(
    scene: Any, found: list[Any], members: Membership, problems: list[Problem]
) -> list[Any]:
    """Convert the bodies, and return those that are neither compound parts nor left out."""
    objects, is_strict = [], members.is_in_use
    for obj in (each for each in found if body_type(each) == "NONE"):
        if obj not in members.bodies:
            fix = "Give it a Type to include it." if is_strict else "Type None leaves it out."
            problems.append(outsider_notice(obj, is_strict, fix))
            if is_strict:
                continue
        problems += linked_problems(obj)
        copy_shape(obj)
        if _is_compound_part(obj):
            body_settings(obj).type = "STATIC"
        else:
            objects.append(obj)
    weights = EffectorWeights(scene) if scene.rigidbody_world and objects else None
    if weights:
        problems += weights.give_to_fields()
    converter = BodyConverter(scene, objects, weights.of("gravity") if weights else None)
    for obj in objects:
        problems += converter.convert(obj)
    problems += _leave_out_carried(objects)
    return [obj for obj in objects if body_type(obj) != "NONE"]


def _leave_out_carried(objects: list[Any]) -> Iterator[Problem]:
    """Set Type to None on non-dynamic children of dynamic bodies, since they cannot collide."""
    for obj in objects:
        if body_type(obj) != "DYNAMIC" and is_carried(obj):
            body_settings(obj).type = "NONE"
            cause = "It is passive under an active parent, which it follows without colliding."
            fix = "To make it solid, set its Type to Static and the parent's Shape to Compound."
            yield Problem("WARNING", (obj.name_full,), cause, fix)


def _center(scene: Any, bodies: list[Any]) -> Iterator[Problem]:
    joints = [body_settings(obj).joint for obj in joints_of(scene)]
    jointed = {end for joint in joints for end in (joint.body, joint.base)}
    movers = [obj for obj in bodies if body_type(obj) == "DYNAMIC"]
    if moved := movers and choose_centers(scene, movers, jointed):
        cause = (
            "Its origin is away from its shape, so Blender's collider or center of mass was "
            "not where the mesh is. It now balances on the middle of its volume."
        )
        fix = "If the origin was meant as its center of mass, set Center of Mass to Origin."
        yield Problem("NOTICE", tuple(obj.name_full for obj in moved), cause, fix)


def _break_cycles(scene: Any, objects: list[Any]) -> Iterator[Problem]:
    """Unlink children of active bodies, and bodies that move a force field, from Blender's world.

    Even when disabled, the world puts these objects into a depsgraph cycle, and they may then be
    drawn with the previous frame's pose.
    """
    root = scene.rigidbody_world.collection
    carriers = {each for field in fields_of(scene) for each in (field, *ancestors(field))}
    for obj in objects:
        is_child = any(map(_is_active, ancestors(obj))) and not _is_compound_part(obj)
        if (is_child or (obj in carriers and _is_active(obj))) and leave_world(scene, obj):
            cause = (
                f'It was taken out of the collection "{root.name}", where its parent or a field '
                "made a dependency cycle. Its rigid body settings are kept."
            )
            fix = "Add it again if you go back to Blender's simulation."
            yield Problem("NOTICE", (obj.name_full,), cause, fix)


def _is_active(obj: Any) -> bool:
    return bool(obj.rigid_body and obj.rigid_body.type == "ACTIVE")


def _is_compound_part(obj: Any) -> bool:
    above = obj.parent and obj.parent.rigid_body
    return bool(above and above.collision_shape == "COMPOUND")
