"""One-click fixes for problems. `Problem.remedy` is a key of `REMEDIES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
from mathutils import Matrix

from .._bpy_helpers.curves import assign, slot_of
from .._bpy_helpers.nodes import NodeTreeBuilder
from .._channels import rest
from .._channels.constraints import users_constraints
from .._convert.rigid_bodies import convert_rigid_bodies
from .._model.gravity import EARTH_GRAVITY
from .._model.problems import Problem, RefusedError
from .._reading.animation.motion import ancestors
from .._reading.environment import read_environment
from .._settings.body import body_settings, body_type
from .._settings.scene import is_baked


@dataclass(frozen=True)
class Remedy:
    label: str
    description: str
    apply: Callable[[Any, list[Any]], object]  # takes the scene and the objects
    edits_objects: bool = True
    needs_no_bake: bool = False


def apply_remedy(scene: Any, problem: Problem) -> int:
    """Apply a problem's fix and return the number of objects. All checks run before any change."""
    if (remedy := REMEDIES.get(problem.remedy)) is None:
        raise RefusedError(f"This problem has no one-click fix. {problem}")
    by_name = {obj.name_full: obj for obj in bpy.data.objects}
    for name in problem.objects:
        if name not in by_name:
            raise RefusedError(f'"{name}" has been renamed or deleted. Bake again.')
        if remedy.edits_objects and by_name[name].library:
            raise RefusedError(f'"{name}" is linked from another file. Override it first.')
    if remedy.needs_no_bake and is_baked(scene):
        raise RefusedError("This fix changes what the bake's keys rest on. Use Clear Bake first.")
    rest.release(scene.objects)
    remedy.apply(scene, [by_name[name] for name in problem.objects])
    return len(problem.objects)


def _setting(name: str, value: object) -> Callable[[Any, list[Any]], None]:
    def apply(_scene: Any, objects: list[Any]) -> None:
        for obj in objects:
            setattr(body_settings(obj), name, value)

    return apply


def _make_part(_scene: Any, objects: list[Any]) -> None:
    for obj in objects:
        owner = next((each for each in ancestors(obj) if body_type(each) == "DYNAMIC"), None)
        if owner:
            body_settings(obj).type, body_settings(owner).shape = "STATIC", "COMPOUND"


def _link(scene: Any, objects: list[Any]) -> None:
    for obj in set(objects).difference(scene.objects):
        scene.collection.objects.link(obj)


def _use_earth_gravity(scene: Any, _objects: list[Any]) -> None:
    scene.gravity = (0, 0, -EARTH_GRAVITY / read_environment(scene).meters_per_unit)


def _override(scene: Any, objects: list[Any]) -> None:
    """An object of a linked collection can be overridden only with that collection."""
    wanted = set(objects)
    collections = [scene.collection, *scene.collection.children_recursive]
    local = [each for each in collections if not each.library and not each.override_library]
    for collection in local:
        linked = [(collection.objects, obj) for obj in collection.objects if obj in wanted]
        linked += [
            (collection.children, child)
            for child in collection.children
            if child.library and not wanted.isdisjoint(child.all_objects)
        ]
        for members, block in linked:
            before = set(bpy.data.collections)
            made = block.override_hierarchy_create(
                scene, scene.view_layers[0], do_fully_editable=True
            )
            if made is None:
                raise RefusedError(f'Blender cannot override "{block.name_full}". Make it local.')
            # Blender keeps the linked original in the collection next to its override. Unlink it.
            if block in members.values():
                members.unlink(block)
            # Blender also overrides the library collection that holds the object. That override is
            # in no scene and is not saved, but Blender 5 would make it the hierarchy root and
            # report it missing on load. Remove it.
            bpy.data.batch_remove([c for c in set(bpy.data.collections) - before if not c.users])


def _simulate_collection(_scene: Any, objects: list[Any]) -> None:
    """Replace each collection instance by a mesh object that instances it with Geometry Nodes.

    An empty cannot have a modifier.
    """
    for empty in objects:
        if empty.override_library or (empty.animation_data and empty.animation_data.nla_tracks):
            raise RefusedError(
                f'"{empty.name}" is an override or has NLA tracks, which would be lost. '
                "Use Object > Apply > Make Instances Real."
            )
    groups: dict[Any, Any] = {}
    for empty in objects:
        name, collection = empty.name, empty.instance_collection
        if collection not in groups:
            tree = NodeTreeBuilder(f"{collection.name} Instances")
            inputs = {"Collection": collection, "Separate Children": True}
            groups[collection] = tree.finish(tree.add("GeometryNodeCollectionInfo", inputs))
        obj: Any = bpy.data.objects.new(name, bpy.data.meshes.new(name))
        _take_place(obj, empty)
        obj.modifiers.new("Collection", "NODES").node_group = groups[collection]
        body_settings(obj).type, body_settings(obj).instances = "DYNAMIC", "SOURCES"
        empty.user_remap(obj)
        bpy.data.objects.remove(empty)
        obj.name = name


def _take_place(obj: Any, empty: Any) -> None:
    rotations = ("rotation_euler", "rotation_quaternion")
    channels = [
        f"{start}{name}" for start in ("", "delta_") for name in ("location", *rotations, "scale")
    ]
    names = ("parent", "parent_type", "parent_bone", "rotation_mode", "rotation_axis_angle")
    for name in (*names, *channels, "hide_viewport", "hide_render", "velora_id"):
        setattr(obj, name, getattr(empty, name))
    obj.matrix_parent_inverse = Matrix(empty.matrix_parent_inverse)
    for name, value in empty.items():
        if name != "velora":
            obj[name] = value
    for constraint in users_constraints(empty):
        obj.constraints.copy(constraint)
    if data := empty.animation_data:
        assign(obj.animation_data_create(), data.action, slot_of(data))
        for driver in data.drivers:
            obj.animation_data.drivers.from_existing(src_driver=driver)


REMEDIES = {
    "AUTO_SHAPE": Remedy("Use Auto Shape", "Set Shape to Auto", _setting("shape", "AUTO")),
    "NO_TYPE": Remedy("Leave It Out", "Set Type to None", _setting("type", "NONE")),
    "CLEAR_PROXY": Remedy("Clear Proxy", "Collide with its own mesh", _setting("proxy", None)),
    "SEPARATE_INSTANCES": Remedy(
        "Separate Instances", "Make each instance a body", _setting("instances", "SEPARATE")
    ),
    "MAKE_PART": Remedy(
        "Make a Compound",
        "Give its dynamic parent the Compound shape, with it as a part",
        _make_part,
    ),
    "LINK": Remedy("Link to Scene", "Link it into this scene as well", _link, edits_objects=False),
    "EARTH_GRAVITY": Remedy(
        "Use Earth's Gravity", "Set the scene's Gravity to 9.81 m/s²", _use_earth_gravity
    ),
    "CONVERT": Remedy(
        "Convert Rigid Bodies",
        "Take over all of Blender's rigid bodies, and switch its simulation off",
        lambda scene, _objects: convert_rigid_bodies(scene),
        edits_objects=False,
    ),
    "OVERRIDE": Remedy(
        "Make Override",
        "Give it a library override, in which settings and bakes are saved",
        _override,
        edits_objects=False,
        needs_no_bake=True,
    ),
    "SIMULATE_COLLECTION": Remedy(
        "Simulate Its Bodies",
        "Replace the empty by an object that instances the collection with Geometry Nodes",
        _simulate_collection,
    ),
}
