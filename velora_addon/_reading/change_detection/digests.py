"""A digest of everything in one data-block that can change a simulation.

It is taken from the original data, and is the same at every frame, posed or not, and after the
file is saved and opened again. Every property counts unless `ignored` lists it.
"""

import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..._bpy_helpers.curves import (
    bake_curves,
    curves_of,
    drivers_of,
    holders_of,
    is_bake,
    is_baked_curve,
    live_curves,
)
from ..._bpy_helpers.names import natural_key
from ..._channels import bones, deltas, points
from ..._channels.constraints import BAKE, named, users_constraints
from ..._settings.body import body_settings, body_type, has_host, has_settings
from ..._settings.members import group_of, is_field, is_ragdoll
from ..animation.expressions import has_unknown_inputs
from .driver_targets import driver_targets
from .mesh_layers import attributes_of, geometry_of, layers_read
from .properties import PropertyReader, counted_names, plain, resolve
from .scene_inputs import reads_its_scene, scene_inputs

# The kinds of data-block that can shape or move an object, and where `bpy.data` keeps them.
KINDS = {
    "OBJECT": "objects",
    "MESH": "meshes",
    "ACTION": "actions",
    "KEY": "shape_keys",
    "CURVE": "curves",
    "CURVES": "hair_curves",
    "POINTCLOUD": "pointclouds",
    "VOLUME": "volumes",
    "META": "metaballs",
    "FONT": "fonts",
    "LATTICE": "lattices",
    "ARMATURE": "armatures",
    "NODETREE": "node_groups",
    "TEXTURE": "textures",
    "IMAGE": "images",
    "PARTICLE": "particles",
    "CACHEFILE": "cache_files",
    "COLLECTION": "collections",
    "CAMERA": "cameras",
}
# The digest aspect for the values that a block's drivers read.
_DRIVER_INPUTS = "driver inputs"
# The digest aspect for what an object's geometry takes from the scene, such as the active camera.
_SCENE_INPUTS = "scene inputs"
# The digest aspect for an object or a collection that is an input of Geometry Nodes. It includes
# all the attributes of its meshes.
_AS_INPUT = "as input"
# A driver may read these, but they are derived from the frame and from data that is already hashed.
_EVALUATED = ("frame_current", "frame_float", "frame_subframe", "matrix", "dimensions")


# The settings that reach nothing but a body's `Physics`, each with the field that it sets there.
PLAIN_SETTINGS = {
    **{name: name for name in ("friction", "restitution", "rolling_resistance", "gravity_scale")},
    **{name: name for name in ("drag", "angular_drag", "density", "layers", "collides_with")},
    **{name: name for name in ("lock_location", "lock_rotation")},
    **dict.fromkeys(("mass", "use_mass"), "mass"),
    **{f"glue_{name}": "glue" for name in ("strength", "shear", "compression", "toughness")},
    "initial_velocity": "velocity",
    "initial_spin": "spin",
}


class Reference(NamedTuple):
    kind: str  # a collection in `bpy.data`
    session_uid: int
    # Names a part of the block that matters only to some of its users, and so is hashed separately.
    aspect: str = ""

    @property
    def is_polled(self) -> bool:
        """Whether it can change with no depsgraph update of its block.

        A script's edit of a driver's input has none, nor has the renaming of a collection's child.
        """
        is_input_collection = self.kind == "collections" and self.aspect == _AS_INPUT
        return is_input_collection or self.aspect in (_DRIVER_INPUTS, _SCENE_INPUTS)


@dataclass(frozen=True)
class Digest:
    own: bytes
    references: tuple[Reference, ...]
    # The session_uids of the actions whose curves were hashed. When keys are edited, Blender may
    # report an update of the action only.
    actions: tuple[int, ...] = ()
    # Of a body: its `PLAIN_SETTINGS` that are not at their defaults, and the hash of all else.
    settings: tuple[tuple[str, object], ...] = ()
    without_settings: bytes = b""
    has_unknown_inputs: bool = False  # a driver calls a script, which may read anything


def digest_of(block: Any, aspect: str, scene: bpy.types.Scene) -> Digest:
    reader = _Reader(block, scene)
    if aspect == _DRIVER_INPUTS:
        content: object = reader.driver_inputs(drivers_of(block), set())
    elif aspect == _SCENE_INPUTS:
        content = list(scene_inputs(block, scene, reader.refer))
    elif aspect == _AS_INPUT:
        content = reader.as_input()
    elif aspect:
        content = geometry_of(block, aspect)
    else:
        content = reader.everything()
    actions = () if aspect else (each.action for each in holders_of(block) if each.action)
    found = _hashed(content), tuple(reader.references), tuple(each.session_uid for each in actions)
    if not isinstance(values := reader.velora_values, list):
        return Digest(*found, has_unknown_inputs=reader.has_unknown_inputs)
    settings = tuple(pair for pair in values if pair[0] in PLAIN_SETTINGS)
    values[:] = [pair for pair in values if pair[0] not in PLAIN_SETTINGS]
    return Digest(*found, settings, _hashed(content))


def _hashed(content: object) -> bytes:
    return hashlib.blake2b(repr(content).encode(), digest_size=16).digest()


class _Reader:
    def __init__(self, block: Any, scene: bpy.types.Scene) -> None:
        self.references: list[Reference] = []
        self.has_unknown_inputs, self._scene = False, scene
        self._block, self._properties = block, PropertyReader(block, self._refer_from_property)
        self._reads_geometry = block.id_type == "NODETREE"
        self.velora_values: object = None  # the part of an object's content that is `obj.velora`

    def everything(self) -> list[object]:
        block = self._block
        for curve in live_curves(block):
            if found := resolve(block, curve.data_path):
                self._properties.leave_out(*found, curve.array_index)
        if drivers_of(block):
            self.refer(block, _DRIVER_INPUTS)
        content: list[object] = [block.id_type, self._animation(block)]
        if block.id_type == "OBJECT":
            return [*content, *self._object(block)]
        if block.id_type == "MESH":
            content.append(geometry_of(block, "shape"))
        elif block.id_type in ("CURVES", "POINTCLOUD"):
            content.append(attributes_of(block))
        elif block.id_type == "IMAGE":
            content.append(_pixels(block))
        elif block.id_type == "FONT":
            content.append(bpy.path.basename(block.filepath))
        elif block.id_type == "COLLECTION":
            content.append([(obj.hide_render, obj.hide_viewport) for obj in block.objects])
        return [*content, self._properties.read(block)]

    def as_input(self) -> list[object]:
        block = self._block
        self.refer(block)
        if block.id_type == "COLLECTION":
            # Nodes that separate a collection's children get them in the order of their names.
            children = (*block.children, *block.objects)
            for child in sorted(children, key=lambda each: natural_key(each.name)):
                self.refer(child, _AS_INPUT)
            return []
        if block.type == "MESH":
            self.refer(block.data, "attributes")
        if block.type == "MESH" and block.vertex_groups:
            self.refer(block.data, "weights")
        return [block.vertex_groups.keys()]

    def refer(self, block: Any, aspect: str = "") -> None:
        if block is not None and block.id_type in KINDS and not block.is_embedded_data:
            self.references.append(Reference(KINDS[block.id_type], block.session_uid, aspect))

    def _refer_from_property(self, block: Any) -> None:
        # Of an action only the curves that play on this block count, and a lens only for nodes.
        if block.id_type not in ("ACTION", "CAMERA"):
            is_input = self._reads_geometry and block.id_type in ("OBJECT", "COLLECTION")
            self.refer(block, _AS_INPUT if is_input else "")

    def _object(self, obj: Any) -> Iterator[object]:
        properties = self._properties
        if deltas.is_baked(obj):
            for path, values in deltas.stored(obj).items():
                properties.replace(obj, path, values)
        if has_host(obj):
            properties.replace(obj, "instance_type", "NONE")
            properties.replace(obj, "instance_collection", None)
        if is_ragdoll(obj):
            self._restore_bones(obj)
        own: Any = properties.read(obj)
        self.velora_values = dict(own).get("velora") if isinstance(own, list) else None
        yield obj.type, own, is_field(obj) and properties.read(obj.field)
        yield obj.show_only_shape_key and obj.active_shape_key_index
        yield self._constraints(users_constraints(obj))
        if obj.pose:
            yield [self._constraints(bone.constraints) for bone in obj.pose.bones]
        if has_settings(obj):
            yield from self._records(obj)
        if obj.instance_type in ("VERTS", "FACES"):
            for child in obj.children:
                self.refer(child)
        for modifier in (each for each in obj.modifiers if not points.is_velora_modifier(each)):
            self._reads_geometry = modifier.type in ("NODES", "DATA_TRANSFER")
            yield modifier.type, properties.read(modifier), properties.node_inputs(modifier)
        if reads_its_scene(obj):
            self.refer(obj, _SCENE_INPUTS)
        for layers in layers_read(obj):
            self.refer(obj.data, layers)
            yield obj.vertex_groups.keys() if layers == "weights" else layers

    def _constraints(self, constraints: Any) -> list[object]:
        """Return the constraints' properties, but only the names of those that pose a ragdoll."""
        for each in constraints:
            target = getattr(each, "target", None)
            reads_layers = getattr(each, "subtarget", "") or each.type == "GEOMETRY_ATTRIBUTE"
            if target and target.type == "MESH" and reads_layers:
                self.refer(target, _AS_INPUT)
        return [
            each.name if each.name in bones.HOLDS else (each.type, self._properties.read(each))
            for each in constraints
        ]

    def _restore_bones(self, obj: Any) -> None:
        for name, channels in bones.users_channels(obj).items():
            for channel, values in channels.items() if name in obj.pose.bones else ():
                self._properties.replace(obj.pose.bones[name], channel, values)
        for name, label in bones.muted(obj):
            if name in obj.pose.bones and (muted := obj.pose.bones[name].constraints.get(label)):
                self._properties.replace(muted, "mute", False)
                self._properties.replace(muted, "enabled", True)

    def _records(self, obj: Any) -> Iterator[object]:
        """Yield the values that do matter from the settings groups that `ignored` excludes."""
        settings = body_settings(obj)
        if body_type(obj) == "CHARACTER":
            # On the timeline a character is only a capsule, placed at the bottom of its child
            # meshes.
            parts = obj.children_recursive
            yield settings.character.radius, settings.character.height
            yield [part.hide_render for part in parts]
            for part in parts:
                self.refer(part)
        if body_type(obj) == "EMITTER" and obj.type == "EMPTY":
            yield obj.empty_display_type, obj.empty_display_size
        if (joint := group_of(obj, "joint")) and joint.base_name:
            yield "had a base"
        if is_ragdoll(obj):
            yield settings.ragdoll.stored.carriers
            self.refer(settings.ragdoll.stored.root)
        if deltas.is_baked(obj):
            # A bake whose keys were deleted or replaced is no longer the bake of this scene.
            yield settings.stored.keys_checksum, bool(bake_curves(obj)) or points.is_baked(obj)
            yield [each.target == settings.stored.pose_target for each in named(obj, BAKE)]

    def _animation(self, block: Any) -> list[object]:
        content: list[object] = []
        for holder in holders_of(block):
            curves = list(curves_of(holder))
            if is_bake(holder.action):
                # Keys inserted on a baked object land in the bake's action.
                curves = [curve for curve in curves if not is_baked_curve(curve)]
            content += self._curves(each for each in curves if _may_count(block, each.data_path))
            if isinstance(holder, bpy.types.NlaStrip):
                is_fixed = holder.use_animated_influence and not any(
                    curve.data_path == "influence" and not curve.is_empty
                    for curve in holder.fcurves
                )
                content += self._curves(holder.fcurves), is_fixed and holder.influence
            if content or isinstance(holder, bpy.types.NlaStrip) or holder.nla_tracks:
                action = holder.action
                content += self._properties.read(holder), action and self._properties.read(action)
        drivers = (each for each in drivers_of(block) if _may_count(block, each.data_path))
        return [*content, *self._curves(drivers)]

    def _curves(self, curves: Any) -> list[object]:
        return [
            (self._properties.read(each), bool(each.group and each.group.mute)) for each in curves
        ]

    def driver_inputs(self, drivers: Any, seen: set[tuple[int, str]]) -> list[object]:
        """Return the values or F-curves of the driver inputs that no other digest covers."""
        content: list[object] = []
        animated: dict[Any, dict[Any, list[Any]]] = {}
        self.has_unknown_inputs |= any(has_unknown_inputs(each, self._scene) for each in drivers)
        for owner, name, value in driver_targets(drivers, self._scene):
            block = owner.id_data
            self.refer(block)
            is_covered = block.id_type in KINDS and name in counted_names(owner.__class__)
            if is_covered or name.startswith(_EVALUATED) or (owner.as_pointer(), name) in seen:
                continue
            seen.add((owner.as_pointer(), name))
            if block not in animated:
                animated[block] = {}
                for curve in live_curves(block):
                    animated[block].setdefault(resolve(block, curve.data_path), []).append(curve)
            curves = animated[block].get((owner, name), [])
            if not curves:
                content.append(plain(value))
                continue
            properties = PropertyReader(block, self.refer)
            content += [properties.read(curve) for curve in curves]
            content += self.driver_inputs([c for c in curves if c.driver], seen)
        return content


def _may_count(block: Any, path: str) -> bool:
    """Return False if the path leads to a property that is known not to affect a simulation."""
    if (found := resolve(block, path)) is None:
        return True
    owner, name = found
    return name not in owner.bl_rna.properties or name in counted_names(owner.__class__)


def _pixels(image: Any) -> object:
    if image.source in ("MOVIE", "SEQUENCE", "VIEWER"):  # their pixels change with the frame
        return bpy.path.basename(image.filepath)
    values = np.empty(len(image.pixels), dtype=np.float32)
    image.pixels.foreach_get(values)
    return image.size[:], zlib.crc32(values.data)
