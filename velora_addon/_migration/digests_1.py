"""The digests of data-blocks as versions 0.1 and 0.2.0 took them.

They tell whether a bake of those versions is still current. What they compute must never change.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import bmesh
import bpy
import numpy as np

from .._bpy_helpers.curves import (
    DELTA_PATHS,
    HAS_SLOTS,
    bake_curves,
    curves_of,
    drivers_of,
    holders_of,
    is_bake,
    is_baked_curve,
    user_curves,
)
from .._channels import bones, deltas, points
from .._channels.constraints import users_constraints
from .._model.joints import AXES_OF
from .._settings.behaviors import GROUPS
from .._settings.body import VeloraBody, body_settings, has_settings
from .._settings.members import direction_of, group_of, is_field, is_ragdoll, joint_type
from .mesh_layers_1 import layers_digest, layers_read

# The kinds of data-block that can shape or move an object, and where `bpy.data` keeps them.
_KINDS = {
    "OBJECT": "objects",
    "MESH": "meshes",
    "ACTION": "actions",
    "KEY": "shape_keys",
    "CURVE": "curves",
    "META": "metaballs",
    "LATTICE": "lattices",
    "ARMATURE": "armatures",
    "NODETREE": "node_groups",
    "TEXTURE": "textures",
    "COLLECTION": "collections",
}
# Properties that belong to the interface, or that Blender fills in by itself.
_IGNORED = frozenset(
    {"rna_type", "name", "label", "active", "is_active", "stored", "point_cache", "particle_system"}
    | {"show_render", "show_in_editmode", "show_on_cage", "show_options", "show_preview"}
    | {"texspace_location", "texspace_size", "edit_format", "animation_data", "node", "hide"}
)
# Modifiers show one stored number under two names, and key it under the one that was clicked.
_TWINS = {"angle": "factor", "factor": "angle", "width": "width_pct", "width_pct": "width"}
_HAVE_TWINS = ("SIMPLE_DEFORM", "BEVEL")
_LOOKS = ("color", "hide_render", "hide_viewport")
_MAX_DEPTH = 3
_FIELD_NAMES = (
    *("type", "shape", "falloff_type", "z_direction", "seed", "use_absorption"),
    *("strength", "flow", "noise", "size", "linear_drag", "quadratic_drag", "apply_to_location"),
    *("falloff_power", "use_min_distance", "distance_min", "use_max_distance", "distance_max"),
    *("radial_falloff", "use_radial_min", "radial_min", "use_radial_max", "radial_max"),
    *("use_gravity_falloff", "use_global_coords"),
)
_FIELD_ALIASES = (
    ("strength", "linear_drag"),
    ("flow", "inflow"),
    ("quadratic_drag", "harmonic_damping"),
    ("size", "rest_length"),
)


class Reference(NamedTuple):
    kind: str  # a collection in `bpy.data`
    session_uid: int
    # Layers of a mesh count only where a modifier reads them, so they have digests of their own.
    layers: str = ""


@dataclass(frozen=True)
class Digest:
    own: bytes
    references: tuple[Reference, ...]


def digest_of(block: Any, layers: str = "") -> Digest:
    if layers:
        return Digest(layers_digest(block, layers), ())
    digester = _Digester(block)
    {
        "OBJECT": digester.add_object,
        "MESH": digester.add_mesh,
        "ACTION": digester.add_action,
        "KEY": digester.add_shape_keys,
        "ARMATURE": digester.add_armature,
        "NODETREE": digester.add_nodes,
        "COLLECTION": digester.add_collection,
    }.get(block.id_type, digester.add_struct)(block)
    digester.add_animation(block)
    return Digest(digester.hasher.digest(), tuple(digester.references))


class _Digester:
    def __init__(self, block: Any) -> None:
        self.hasher = hashlib.blake2b(digest_size=16)
        self.references: list[Reference] = []
        self._animated = _animated_channels(block)

    def add(self, *values: object) -> None:
        self.hasher.update(repr(values).encode())

    def refer(self, block: Any) -> None:
        if block is not None and block.id_type in _KINDS:
            self.references.append(Reference(_KINDS[block.id_type], block.session_uid))

    def add_object(self, obj: Any) -> None:
        self.add(obj.type, obj.rotation_mode, obj.parent_type, obj.parent_bone, obj.instance_type)
        self.add(_plain(obj.matrix_parent_inverse), obj.parent_vertices[:])
        for name in (*bones.CHANNELS, "delta_scale"):
            self._add_value(name, getattr(obj, name)[:])
        for path in DELTA_PATHS:
            is_baked = deltas.is_baked(obj)
            self._add_value(path, deltas.stored(obj)[path] if is_baked else getattr(obj, path)[:])
        self.refer(obj.parent)
        self.refer(obj.data)
        if obj.instance_type != "NONE":
            self.refer(obj.instance_collection)
            for child in obj.children if obj.instance_type != "COLLECTION" else ():
                self.refer(child)
        if has_settings(obj):
            settings: Any = body_settings(obj)
            # Only what differs from the default, or a release that adds a setting would put
            # every earlier bake out of date.
            for name, default in _defaults(VeloraBody):
                is_keyed = (f"velora.{name}", 0) in self._animated
                if (value := _plain(getattr(settings, name))) != default and not is_keyed:
                    self.add(name, value)
            self.refer(settings.proxy)
            if direction := direction_of(obj):
                self._add_direction(direction)
            for name in GROUPS:
                if group := group_of(obj, name):
                    self._add_group(name, group)
            if settings.type == "CHARACTER":
                # The timeline sees only its capsule, which stands at the bottom of its parts.
                self.add(settings.character.radius, settings.character.height)
                for part in obj.children_recursive:
                    self.refer(part)
            if joint_type(obj) != "NONE":
                self._add_joint(settings.joint)
            if is_ragdoll(obj):
                self.add(settings.ragdoll.start_frame, settings.ragdoll.stored.carriers)
                self.refer(settings.ragdoll.stored.root)
            # A bake whose keys were deleted or replaced is no longer the bake of this scene.
            self.add(settings.stored.is_baked and (bool(bake_curves(obj)) or points.is_baked(obj)))
            self.add(settings.stored.keys_checksum)
        if is_field(obj):
            self._add_field(obj.field)
        for part in (*users_constraints(obj), *obj.modifiers):
            if points.is_velora_modifier(part):
                continue
            self.add(part.type)
            self.add_struct(part, without=self._keyed_twins(part))
            if part.type == "NODES":
                self._add_node_inputs(part)
        for system in obj.particle_systems:
            if system.settings.type == "HAIR" and system.settings.render_type != "PATH":
                self.add(system.seed)
                # Blender changes this one as it loads a file.
                self.add_struct(system.settings, without=("trail_count",))
        for layers in layers_read(obj):
            self.references.append(Reference("meshes", obj.data.session_uid, layers))
            self.add(obj.vertex_groups.keys() if layers == "weights" else layers)
        if obj.pose:
            self._add_pose(obj)

    def _keyed_twins(self, part: Any) -> tuple[str, ...]:
        names = _TWINS if part.type in _HAVE_TWINS else ()
        start = part.path_from_id() if names else ""
        return tuple(_TWINS[name] for name in names if (f"{start}.{name}", 0) in self._animated)

    def _add_pose(self, obj: Any) -> None:
        has_ragdoll = is_ragdoll(obj)
        own, muted = (bones.users_channels(obj), set(bones.muted(obj))) if has_ragdoll else ({}, ())
        for bone in obj.pose.bones:
            for name in bones.CHANNELS:
                values = own[bone.name][name] if bone.name in own else getattr(bone, name)
                self._add_value(bone.path_from_id(name), tuple(values))
            for constraint in bone.constraints:
                if not has_ragdoll:
                    self.add_struct(constraint)
                elif constraint.name in bones.HOLDS:
                    self.add(bone.name, constraint.name)
                else:
                    is_on = not constraint.mute or (bone.name, constraint.name) in muted
                    self._add_value(constraint.path_from_id("enabled"), is_on)
                    self.add_struct(constraint, without=("mute", "enabled"))

    def _add_direction(self, direction: Any) -> None:
        self.refer(direction.wake_trigger)
        self._add_group("direction", direction)

    def _add_group(self, prefix: str, group: Any) -> None:
        for name, default in _defaults(group.__class__):
            path, value = f"velora.{prefix}.{name}", _plain(getattr(group, name))
            if value != default and (path, 0) not in self._animated:
                self.add(path, value)

    def _add_field(self, field: Any) -> None:
        keyed = {path.removeprefix("field.") for path, _ in self._animated}
        keyed.update(*(names for names in _FIELD_ALIASES if keyed.intersection(names)))
        self.add([getattr(field, n) for n in _FIELD_NAMES if n not in keyed])

    def _add_joint(self, joint: Any) -> None:
        ends = (joint.body, joint.base, joint.end)
        self.add([end is None for end in ends], bool(joint.base_name))
        for end in ends:
            self.refer(end)
        for group in (joint, *(getattr(joint, name) for name in AXES_OF.get(joint.type, ()))):
            prefix = group.path_from_id()
            for name, default in _defaults(group.__class__):
                path, value = f"{prefix}.{name}", getattr(group, name)
                if value != default and name != "base_name" and (path, 0) not in self._animated:
                    self.add(path, value)

    def add_mesh(self, mesh: Any) -> None:
        self.refer(mesh.shape_keys)
        if mesh.is_editmode:
            # Edits reach the mesh itself only when the user leaves Edit Mode.
            edited = bmesh.from_edit_mesh(mesh)
            corners = [vertex.index for face in edited.faces for vertex in face.verts]
            self.hasher.update(np.array([v.co[:] for v in edited.verts], np.float32).tobytes())
            self.hasher.update(np.array(corners, np.int32).tobytes())
        elif mesh.vertices:
            self._add_array(mesh.attributes["position"].data, "vector", 3)
            self._add_array(mesh.loops, "vertex_index", 1, np.int32)

    def add_action(self, action: Any) -> None:
        if not HAS_SLOTS:
            self._add_curves(action.fcurves)
            return
        for strip in (strip for layer in action.layers for strip in layer.strips):
            for bag in strip.channelbags:
                self._add_curves(bag.fcurves)

    def add_shape_keys(self, key: Any) -> None:
        for block in key.key_blocks:
            self._add_value(block.path_from_id("value"), block.value)
            self.add(block.mute, block.vertex_group)
            self._add_array(block.data, "co", 3)

    def add_armature(self, armature: Any) -> None:
        self.add(armature.pose_position)
        self._add_array(armature.bones, "matrix_local", 16)
        self._add_array(armature.bones, "tail_local", 3)

    def add_nodes(self, tree: Any) -> None:
        for node in tree.nodes:
            self.add(node.bl_idname, node.mute)
            self.add_struct(node)
            for socket in (*node.inputs, *node.outputs):
                self.add_struct(socket)
        for link in tree.links:
            self.add(link.from_node.name, link.from_socket.identifier, link.is_muted)
            self.add(link.to_node.name, link.to_socket.identifier)

    def add_collection(self, collection: Any) -> None:
        for obj in collection.all_objects:
            self.refer(obj)
        if any(collection.instance_offset):
            self.add(collection.instance_offset[:])
        if hidden := [row for row, obj in enumerate(collection.all_objects) if obj.hide_render]:
            self.add(hidden)

    def add_animation(self, block: Any) -> None:
        for holder in holders_of(block):
            if is_bake(holder.action):
                # Keys inserted on a baked object land in the bake's action.
                self._add_curves([c for c in curves_of(holder) if not is_baked_curve(c)])
                continue
            self.refer(holder.action)
            if isinstance(holder, bpy.types.NlaStrip):
                self.add(holder.frame_start, holder.frame_end, holder.mute, holder.blend_type)
                self.add(holder.action_frame_start, holder.scale, holder.repeat, holder.use_reverse)
                self.add(holder.blend_in, holder.blend_out, holder.extrapolation)
                self._add_curves(holder.fcurves)
            elif holder.action or holder.nla_tracks:
                self.add(holder.use_nla, holder.action_influence, holder.action_blend_type)
                self.add([(track.mute, track.is_solo) for track in holder.nla_tracks])
                if HAS_SLOTS and holder.action and len(holder.action.slots) > 1:
                    self.add(holder.action_slot_handle)
        self._add_curves(drivers_of(block))
        for curve in drivers_of(block):
            self.add(curve.driver.type, curve.driver.expression)
            for variable in curve.driver.variables:
                self.add(variable.name, variable.type)
                for target in variable.targets:
                    self._add_driver_target(variable, target)

    def add_struct(self, struct: Any, depth: int = 0, without: tuple[str, ...] = ()) -> None:
        """Every editable value of a struct whose properties vary with its type."""
        bases: tuple[Any, ...] = (bpy.types.ID, bpy.types.Node, bpy.types.NodeSocket)
        inherited = next((base for base in bases if isinstance(struct, base)), None)
        for prop in struct.bl_rna.properties:
            name = prop.identifier
            if name in without or (inherited and name in inherited.bl_rna.properties):
                continue
            if name in _IGNORED or name.startswith(("select", "show_expanded", "open_", "use_pin")):
                continue
            value = getattr(struct, name)
            if prop.type in ("POINTER", "COLLECTION"):
                for item in value if prop.type == "COLLECTION" else (value,):
                    if isinstance(item, bpy.types.ID):
                        self.refer(item)
                    elif item is not None and depth < _MAX_DEPTH:
                        self.add_struct(item, depth + 1)
            elif not prop.is_readonly:
                self._add_value(self._path(struct, name), _plain(value))

    def _add_node_inputs(self, modifier: Any) -> None:
        # Up to Blender 5.1 a Geometry Nodes modifier keeps its inputs as custom properties.
        try:
            inputs = modifier.items()
        except TypeError:
            return
        for name, value in inputs:
            if isinstance(value, bpy.types.ID):
                self.refer(value)
            else:
                self._add_value(f'{modifier.path_from_id()}["{name}"]', _plain(value))

    def _add_driver_target(self, variable: Any, target: Any) -> None:
        self.add(target.data_path, target.bone_target, target.transform_type)
        self.refer(target.id)
        # A rig's controls are custom properties, which no other digest covers.
        is_control = variable.type == "SINGLE_PROP" and target.data_path.endswith('"]')
        if is_control and target.id and (target.data_path, 0) not in _animated_channels(target.id):
            try:
                self.add(_plain(target.id.path_resolve(target.data_path)))
            except ValueError:
                self.add("broken")

    def _add_curves(self, curves: Any) -> None:
        for curve in curves:
            if curve.data_path in _LOOKS:
                continue
            self.add(curve.data_path, curve.array_index, curve.mute, curve.extrapolation)
            for name in ("co", "handle_left", "handle_right"):
                self._add_array(curve.keyframe_points, name, 2)
            for name in ("interpolation", "easing"):
                self._add_array(curve.keyframe_points, name, 1, np.int32)
            for modifier in curve.modifiers:
                self.add_struct(modifier)

    def _add_array(self, items: Any, name: str, width: int, dtype: Any = np.float32) -> None:
        values = np.empty(len(items) * width, dtype=dtype)
        items.foreach_get(name, values)
        self.hasher.update(values.tobytes())

    def _add_value(self, path: str, value: object) -> None:
        if not self._animated:
            self.add(value)
        elif isinstance(value, tuple):
            self.add(tuple(v for i, v in enumerate(value) if (path, i) not in self._animated))
        elif (path, 0) not in self._animated:
            self.add(value)

    def _path(self, struct: Any, name: str) -> str:
        try:
            return str(struct.path_from_id(name)) if self._animated else ""
        except ValueError:  # no path leads to this struct, so it cannot be animated
            return ""


def _animated_channels(block: Any) -> set[tuple[str, int]]:
    curves = (*user_curves(block), *drivers_of(block))
    return {(curve.data_path, curve.array_index) for curve in curves if not curve.mute}


@cache
def _defaults(group: Any) -> list[tuple[str, object]]:
    found = (group.bl_rna.properties[name] for name in group.__annotations__)
    return [
        (each.identifier, each.default_array[:] if getattr(each, "is_array", 0) else each.default)
        for each in sorted(found, key=lambda each: each.identifier)
        if each.type != "POINTER"
    ]


def _plain(value: Any) -> object:
    """A value whose `repr` holds all of it, and no address."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, set):
        return sorted(value)
    try:
        parts = tuple(value[:])
    except (TypeError, KeyError):
        return None
    return parts if not parts or isinstance(parts[0], int | float) else tuple(map(_plain, parts))
