"""Reads the objects that are the same at every frame, with as little evaluation as possible.

After any use of a temporary scene, Blender rebuilds the depsgraph of the user's scene. Plain
objects need none for their transforms, and one only for each new result of their modifiers.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import animated_channels
from .._bpy_helpers.modifiers import pointed_to
from .._bpy_helpers.nodes import nodes_of
from .._channels import deltas, rest
from .animation.motion import Motion, ancestors, follows_parent_alone, motions_at_rest
from .animation.temporary_scene import temporary_scene
from .change_detection.kept import MeshKey
from .change_detection.properties import PropertyReader
from .geometry.meshes import Mesh, mesh_of_object

# Unless they refer to another data-block, these depend only on the mesh and on their own settings.
_SELF_CONTAINED = {"ARRAY", "BEVEL", "CAST", "DECIMATE", "EDGE_SPLIT", "MIRROR", "REMESH", "SCREW"}
_SELF_CONTAINED |= {"SIMPLE_DEFORM", "SMOOTH", "SOLIDIFY", "SUBSURF", "TRIANGULATE", "WELD"}
_SELF_CONTAINED |= {"WEIGHTED_NORMAL", "WIREFRAME"}
# The starts of the names of the nodes in Smooth by Angle. None of them changes a shape.
_SHADING_NODES = (
    *("NodeGroupInput", "NodeGroupOutput", "NodeFrame", "NodeReroute", "FunctionNode"),
    *("GeometryNodeInputEdgeSmooth", "GeometryNodeInputShadeSmooth"),
    *("GeometryNodeInputMeshEdgeAngle", "GeometryNodeSetShadeSmooth"),
)
# The starts of the paths whose keys and drivers change neither an object's transform nor its mesh.
_OTHER_PATHS = ("color", "hide_", "visible_", "pass_index", "velora.", '["')


def is_plain(obj: Any) -> bool:
    """Whether it is a mesh or an empty whose transform and shape follow from its original data."""
    mesh = obj.data if obj.type == "MESH" else None
    if obj.type not in ("MESH", "EMPTY") or obj.instance_type != "NONE":
        return False
    if mesh and (mesh.shape_keys or mesh.is_editmode or mesh.animation_data):
        return False
    links = (obj, *ancestors(obj))
    return all(map(_is_self_contained, obj.modifiers)) and all(map(_is_fixed_to_parent, links))


def _is_self_contained(modifier: Any) -> bool:
    if modifier.type == "NODES":
        is_keyed = modifier.node_group and modifier.node_group.animation_data
        names = (node.bl_idname for node in nodes_of(modifier))
        return not is_keyed and all(name.startswith(_SHADING_NODES) for name in names)
    return modifier.type in _SELF_CONTAINED and not pointed_to(modifier)


def _is_fixed_to_parent(obj: Any) -> bool:
    paths = animated_channels(obj) if obj.animation_data else ()
    return follows_parent_alone(obj) and all(path.startswith(_OTHER_PATHS) for path, _ in paths)


def plain_motions(objects: Sequence[Any]) -> dict[int, Motion]:
    """Return the motions of plain objects by session_uid, if they are finite."""
    worlds: dict[Any, Any] = {}

    def parent_matrix(obj: Any) -> Any:
        return worlds[obj.parent] @ obj.matrix_parent_inverse

    links = dict.fromkeys(link for obj in objects for link in reversed([obj, *ancestors(obj)]))
    with rest.at_rest(filter(deltas.is_baked, links)):
        for obj in links:  # each comes after its parent
            worlds[obj] = parent_matrix(obj) @ obj.matrix_basis if obj.parent else obj.matrix_basis
        parents = np.tile(np.eye(3, dtype=np.float32), (len(objects), 1, 1))
        for row, obj in enumerate(objects):
            if obj.parent:
                parents[row] = parent_matrix(obj).to_3x3()
        matrices = np.array([row[:] for obj in objects for row in worlds[obj]], dtype=np.float32)
        return motions_at_rest(objects, matrices.reshape(-1, 4, 4), parents)


def mesh_key_of(obj: Any) -> MeshKey:
    """Return all that the evaluated mesh of a plain object depends on."""
    blocks = [obj.data]
    reader = PropertyReader(obj, blocks.append)
    settings = [(each.type, reader.read(each), reader.node_inputs(each)) for each in obj.modifiers]
    # A modifier finds its vertex group by name, and renaming a group changes no weight.
    groups = obj.vertex_groups.keys()
    return MeshKey(tuple(each.session_uid for each in blocks), repr((settings, groups)))


def evaluated_meshes(scene: bpy.types.Scene, objects: Sequence[Any]) -> list[Mesh]:
    """Return the meshes of plain objects, after their modifiers. No pose can change them."""
    with temporary_scene(scene, list(objects)) as temporary:
        temporary.go_to(scene.frame_start)
        return [mesh_of_object(obj.evaluated_get(temporary.depsgraph)) for obj in objects]
