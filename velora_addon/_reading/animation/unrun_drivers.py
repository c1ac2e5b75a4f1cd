"""Finds the Python drivers that a simulation depends on, and that did not run.

With a file's scripts off, Blender runs only the expressions that it knows to be harmless. It marks
any other as invalid, as it does one that fails, and leaves its property at the saved value.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ..._bpy_helpers.curves import drivers_of, every_driver, value_at
from ..._bpy_helpers.modifiers import pointed_to
from ..._bpy_helpers.nodes import input_blocks
from ..._model.problems import Problem
from ..._settings.assemblies import parts_by_compound, proxy_of
from ..._settings.body import body_type, role_of
from ..._settings.members import joint_type, members_of
from ..._settings.scene import first_frame
from ..joints.joint import markers_of
from .expressions import needs_python
from .motion import TRANSFORM_PATHS
from .temporary_scene import temporary_scene

# A dependency is a data-block and what is needed of it: one of these three aspects, or the data
# path that a driver variable reads.
_PLACE, _SHAPE, _SETTINGS = "<place>", "<shape>", "<settings>"
_OBJECT_PATHS = {
    _PLACE: (*TRANSFORM_PATHS, "constraints[", "pose.", "matrix_"),
    _SHAPE: ("modifiers[", "particle_systems[", "instance_", "dimensions"),
    _SETTINGS: ("velora.", "field."),
}
_GEOMETRY = ("MESH", "CURVE", "META", "LATTICE", "ARMATURE", "KEY", "CURVES", "POINTCLOUD")
_SHAPE_CONSTRAINTS = ("SHRINKWRAP", "FOLLOW_PATH", "CLAMP_TO", "SPLINE_IK", "GEOMETRY_ATTRIBUTE")

_Need = tuple[Any, str]


def unrun_drivers(scene: bpy.types.Scene, scenery: Iterable[Any] = ()) -> list[Problem]:
    """Return a warning for each such driver, naming the objects that depend on it."""
    if not any(map(needs_python, every_driver())):
        return []
    users: dict[tuple[Any, int], list[Any]] = {}
    seen: set[_Need] = set()
    for obj, needs in _roots(scene, scenery):
        for driver in _python_drivers(needs, seen):
            users.setdefault(driver, []).append(obj)
    if not users:
        return []
    # Blender runs a driver only when it evaluates its owner, and it skips hidden owners. So
    # evaluate the owners in a temporary scene before checking `is_valid`.
    owners = {block for block, _ in users if block.id_type == "OBJECT"}
    with temporary_scene(scene, list(owners.union(*users.values()))) as temporary:
        temporary.go_to(first_frame(scene))
        return [
            _problem(block, drivers_of(block)[index], objects)
            for (block, index), objects in users.items()
            if not all(
                drivers_of(each)[index].driver.is_valid
                for each in (block, block.evaluated_get(temporary.depsgraph))
            )
        ]


def _problem(block: Any, curve: Any, objects: list[Any]) -> Problem:
    path = curve.data_path
    is_array = hasattr(value_at(block, path), "__len__")
    driver = f'{path}{f"[{curve.array_index}]" * is_array} of "{block.name_full}"'
    if bpy.app.autoexec_fail:
        cause = f"The file's scripts are off, so the Python driver on {driver} did not run."
        fix = "If you trust the file, open it again with scripts allowed."
    else:
        cause = f"The Python driver on {driver} failed, so that value does not change."
        fix = "Correct its expression, or enable the add-on that it needs."
    return Problem("WARNING", tuple(obj.name_full for obj in objects), cause, fix)


def _roots(scene: bpy.types.Scene, scenery: Iterable[Any]) -> Iterator[tuple[Any, list[_Need]]]:
    members = members_of(scene)
    parts = parts_by_compound(scene, members)
    scenery = dict.fromkeys(scenery)
    for obj in (*members, *scenery):
        has_shape = body_type(obj) != "NONE" or role_of(obj) != "NONE" or obj in scenery
        shaped = [obj] * has_shape + parts.get(obj, [])
        if proxy := proxy_of(obj):
            shaped = [proxy]
        placed = [obj, *shaped, *markers_of([obj] * (joint_type(obj) != "NONE"))]
        needs = [(each, _PLACE) for each in placed] + [(each, _SHAPE) for each in shaped]
        yield obj, [(obj, _SETTINGS), *needs]


def _python_drivers(needs: list[_Need], seen: set[_Need]) -> Iterator[tuple[Any, int]]:
    """Walk the dependencies not yet `seen`, and yield each Python driver's owner and index."""
    while needs:
        block, need = needs.pop()
        if block is None or (block, need) in seen:
            continue
        seen.add((block, need))
        for index, curve in enumerate(drivers_of(block)):
            if not curve.mute and _serves(block, curve.data_path, need):
                needs += _inputs_of_driver(curve.driver)
                if needs_python(curve):
                    yield block, index
        needs += _inputs_of(block, need)


def _serves(block: Any, path: str, need: str) -> bool:
    if need not in _OBJECT_PATHS:
        return path.startswith(need) or need.startswith(path)
    if block.id_type != "OBJECT":
        return not path.startswith('["')
    # A custom property, also one of a bone, counts only if a driver reads it.
    is_custom = path.endswith('"]') and not path.startswith("modifiers[")
    return path.startswith(_OBJECT_PATHS[need]) and not is_custom


def _inputs_of_driver(driver: Any) -> Iterator[_Need]:
    for variable in driver.variables:
        for target in variable.targets:
            if variable.type != "SINGLE_PROP":
                yield target.id, _PLACE
            elif target.data_path.startswith(("matrix_", "dimensions")):
                yield from _whole(target.id)
            else:
                yield target.id, target.data_path


def _whole(block: Any) -> list[_Need]:
    return [(block, _PLACE), (block, _SHAPE)]


def _inputs_of(block: Any, need: str) -> Iterator[_Need]:
    if block.id_type == "OBJECT" and need == _PLACE:
        follows_shape = block.parent and (
            block.parent_type.startswith("VERTEX") or block.parent.type == "CURVE"
        )
        yield from _whole(block.parent) if follows_shape else [(block.parent, _PLACE)]
        bones = block.pose.bones if block.pose else ()
        for constraint in (each for owner in (block, *bones) for each in owner.constraints):
            reads_shape = constraint.type in _SHAPE_CONSTRAINTS
            for each in _pointed_to(constraint, *getattr(constraint, "targets", ())):
                is_mesh = each.id_type == "OBJECT" and each.type == "MESH"
                is_group = is_mesh and getattr(constraint, "subtarget", "")
                yield from _whole(each) if reads_shape or is_group else [(each, _PLACE)]
    elif need == _SHAPE:
        yield from (need for each in _shaped_by(block) for need in _whole(each))


def _shaped_by(block: Any) -> list[Any]:
    if block.id_type == "OBJECT":
        modifiers = [each for each in block.modifiers if each.show_viewport]
        inputs = [value for each in modifiers for value in input_blocks(each)]
        settings = [system.settings for system in block.particle_systems]
        shown = [block.instance_collection] if block.instance_type == "COLLECTION" else []
        shown += block.children if block.instance_type in ("VERTS", "FACES") else ()
        return [block.data, *_pointed_to(*modifiers), *inputs, *settings, *shown]
    if block.id_type == "COLLECTION":
        return list(block.all_objects)
    if block.id_type == "NODETREE":
        return _pointed_to(*block.nodes, *(each for node in block.nodes for each in node.inputs))
    return _pointed_to(block) if block.id_type in (*_GEOMETRY, "PARTICLE") else []


def _pointed_to(*structs: Any) -> list[Any]:
    return [each for each in pointed_to(*structs) if each.id_type != "MATERIAL"]
