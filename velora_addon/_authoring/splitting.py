"""Split into Bodies: makes an object of each loose piece of a mesh, a curve or a text.

Pieces become Dynamic if the object had no Type. Each gets its origin in its middle, unless keys or
constraints move it, and exact copies share one mesh. A letter is named after its character. No
vertices are merged, so UVs, materials and normals stay as they were.
"""

from collections import Counter
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector, kdtree

from .._bpy_helpers.curves import animated_channels
from .._bpy_helpers.meshes import edges_of, rows_of
from .._channels import deltas, rest
from .._channels.constraints import users_constraints
from .._channels.placing import at_first_frame
from .._model.graphs import components
from .._model.problems import RefusedError, listed
from .._model.spatial import Array
from .._reading.geometry.meshes import read_mesh
from .._settings.body import body_settings, body_type
from .._settings.members import ragdoll_of
from .._settings.scene import first_frame
from .letters import has_letters, letter_links, marking_letters, name_letter
from .loose_parts import Topology, find_pieces
from .tools import require_object_mode

# A higher count most likely means unmerged faces, and splitting would block Blender for minutes.
MAX_PIECES = 10_000
# Tolerance for comparing copies: float32 rounding moves their vertices by this fraction of the size
# of the mesh that they were split from.
_ROUNDING = 1e-6
_SPLITTABLE = ("MESH", "FONT", "CURVE", "SURFACE")
# Temporary attributes that exist only during the split.
_LINK, _NORMAL = "velora_link", "velora_normal"


def has_array(obj: Any) -> bool:
    """Whether the object has an Array modifier. From Blender 5.0 on, Array is a node group."""
    return any(
        each.type == "ARRAY"
        or (each.type == "NODES" and each.node_group and each.node_group.name.startswith("Array"))
        for each in obj.modifiers
        if each.show_viewport
    )


def split_into_bodies(context: Any) -> int:
    """Split the selection, select the pieces and return their count.

    Checks run before any change.
    """
    require_object_mode(context, "Split into Bodies")
    scene = context.scene
    with at_first_frame(scene):
        sources = _splittable(context)
    scene.frame_set(first_frame(scene))
    rest.release(scene.objects)
    arrayed = set(filter(has_array, sources))
    _apply_modifiers({obj for obj in sources if obj.type == "MESH"}, context)
    letter_names = _convert_to_meshes({obj for obj in sources if obj.type != "MESH"}, context)

    _select(sources, context)
    for obj in sources:
        _add_links(obj.data, _links(obj.data, obj in arrayed))
        _store_normals(obj.data)
    bpy.ops.mesh.separate(type="LOOSE")
    for obj in context.selected_objects:
        _remove_links(obj.data)
        _restore_normals(obj.data)
        name_letter(obj, letter_names)
    # The piece that stays in the original object has its vertices in a different order, which is
    # slow to compare, so it goes last.
    pieces = sorted(context.selected_objects, key=lambda obj: (obj in sources, obj.session_uid))
    _share_meshes(
        [(obj, _center_origin(obj)) for obj in pieces if not _has_animated_transform(obj)]
    )
    for obj in pieces:
        if body_type(obj) == "NONE":
            body_settings(obj).type = "DYNAMIC"
    return len(pieces)


def _splittable(context: Any) -> set[Any]:
    graph = context.evaluated_depsgraph_get()
    solids = [obj for obj in context.selected_editable_objects if obj.type in _SPLITTABLE]
    counts = {obj: _piece_count(obj, graph) for obj in solids}
    sources = {obj for obj in solids if counts[obj] > 1}
    shown = Counter(each.parent.original for each in graph.object_instances if each.is_instance)
    # Blender lists the mesh of a text or a curve as one instance.
    instancers = {obj for obj in solids if shown[obj] > (obj.type != "MESH")}
    for found, cause in (
        (instancers, "has instances, which need no splitting: set it to Dynamic"),
        (filter(deltas.is_baked, sources), "is baked. Use Clear Bake first"),
        (filter(ragdoll_of, sources), "is a part of a ragdoll"),
        (filter(lambda obj: obj.override_library, sources), "is an override. Make it local first"),
    ):
        if names := sorted(obj.name_full for obj in found):
            raise RefusedError(f"Nothing was split: {listed(names)} {cause}.")
    if not sources:
        raise RefusedError(
            "Select a mesh, a curve or a text that has loose pieces, as from an Array."
        )
    if (total := sum(counts[obj] for obj in sources)) > MAX_PIECES:
        raise RefusedError(
            f"That would make {total:,} objects, and the limit is {MAX_PIECES:,}. Use instances "
            "for so many, or Merge by Distance if faces are loose by mistake."
        )
    return sources


def _piece_count(obj: Any, graph: Any) -> int:
    evaluated = obj.evaluated_get(graph)
    try:
        mesh = evaluated.to_mesh()
        return find_pieces(_topology(mesh), has_array(obj))[0] if mesh else 0
    finally:
        evaluated.to_mesh_clear()


def _topology(mesh: Any) -> Topology:
    found = read_mesh(mesh)
    return Topology(found.points, edges_of(mesh), found.triangles)


def _links(mesh: Any, splits_sheets: bool) -> Array:
    """Return the pairs of vertices that must stay in one piece, and that share no edge."""
    topology = _topology(mesh)
    shells = components(len(topology.points), topology.edges)
    links = np.vstack([find_pieces(topology, splits_sheets)[1], shells[letter_links(mesh)]])
    links = np.unique(np.sort(links), axis=0)
    return np.asarray(links[links[:, 0] != links[:, 1]])


def _add_links(mesh: Any, links: Array) -> None:
    """Add temporary edges, so that Separate by Loose Parts keeps the shells of a piece together.

    Welding the shells instead would change their normals.
    """
    if not len(links):
        return
    edges = np.concatenate([edges_of(mesh), links]).astype(np.int32)
    is_link = (np.arange(len(edges)) >= len(mesh.edges)).astype(np.int32)
    mesh.edges.add(len(links))
    mesh.edges.foreach_set("vertices", edges.ravel())
    mesh.attributes.new(_LINK, "INT", "EDGE").data.foreach_set("value", is_link)
    mesh.update()


def _remove_links(mesh: Any) -> None:
    if _LINK not in mesh.attributes:
        return
    edited: Any = bmesh.new()
    edited.from_mesh(mesh)
    layer = edited.edges.layers.int[_LINK]
    for edge in [each for each in edited.edges if each[layer]]:
        edited.edges.remove(edge)
    edited.edges.layers.int.remove(layer)
    edited.to_mesh(mesh)
    edited.free()


def _store_normals(mesh: Any) -> None:
    """Copy custom normals into a temporary attribute.

    Blender may encode them relative to the order of the edges, which Separate changes.
    """
    if mesh.has_custom_normals:
        normals = _vectors(mesh.corner_normals).ravel()
        mesh.attributes.new(_NORMAL, "FLOAT_VECTOR", "CORNER").data.foreach_set("vector", normals)


def _restore_normals(mesh: Any) -> None:
    if _NORMAL not in mesh.attributes:
        return
    normals = _vectors(mesh.attributes[_NORMAL].data)
    mesh.attributes.remove(mesh.attributes[_NORMAL])
    if not np.allclose(normals, _vectors(mesh.corner_normals), atol=1e-3):
        mesh.normals_split_custom_set(normals.tolist())


def _vectors(items: Any, name: str = "vector") -> Array:
    return rows_of(items, name, 3, np.float32)


def _select(objects: set[Any], context: Any) -> None:
    for obj in {*context.selected_objects, *objects}:
        obj.select_set(obj in objects)
    if context.view_layer.objects.active not in objects:
        context.view_layer.objects.active = min(objects, key=lambda obj: obj.name_full)


def _convert_to_meshes(objects: set[Any], context: Any) -> list[str]:
    """Return the name for each letter of the texts, as `marking_letters` numbers them."""
    if not objects:
        return []
    # Converting would also change the other objects that share a curve.
    for obj in objects:
        if obj.data.users > 1 or obj.data.library:
            obj.data = obj.data.copy()
    _select(objects, context)
    with marking_letters(list(filter(has_letters, objects))) as names:
        bpy.ops.object.convert(target="MESH")
        _apply_modifiers(objects, context)
    return names


def _apply_modifiers(objects: set[Any], context: Any) -> None:
    """Apply all modifiers.

    Every mesh is evaluated first, since a modifier may use another object.
    """
    graph = context.evaluated_depsgraph_get()
    options = {"preserve_all_data_layers": True, "depsgraph": graph}
    meshes = [bpy.data.meshes.new_from_object(o.evaluated_get(graph), **options) for o in objects]
    for obj, mesh in zip(objects, meshes, strict=True):
        own = {i: slot.material for i, slot in enumerate(obj.material_slots) if slot.link != "DATA"}
        obj.data = mesh
        obj.modifiers.clear()
        # Separate copies only the mesh's materials, so move object-linked materials to the mesh.
        for index, slot in enumerate(obj.material_slots):
            if index in own:
                slot.link = "DATA"
                slot.material = own[index]


def _has_animated_transform(obj: Any) -> bool:
    """Whether keys or constraints set the transform, in which case the origin must not move."""
    paths = (path.removeprefix("delta_") for path, _ in animated_channels(obj))
    return bool(users_constraints(obj)) or any(
        p.startswith(("location", "rot", "scale")) for p in paths
    )


def _center_origin(obj: Any) -> float:
    """Move the origin to the AABB's centre.

    Return the largest absolute coordinate before the move.
    """
    points = _vectors(obj.data.vertices, "co")
    center = Vector((points.min(axis=0) + points.max(axis=0)) / 2)
    back = Matrix.Translation(-center)
    obj.data.transform(back)
    obj.location += obj.matrix_basis.to_3x3() @ center
    for child in obj.children:
        if child.parent_type == "OBJECT":
            child.matrix_parent_inverse = back @ child.matrix_parent_inverse
    return float(np.abs(points).max())


def _share_meshes(pieces: list[tuple[Any, float]]) -> None:
    """Give identical pieces one shared mesh, so that it is read and decomposed only once."""
    latest: dict[tuple[object, ...], tuple[Any, float]] = {}
    spare = []
    for obj, reach in pieces:
        mesh = obj.data
        kind = (len(mesh.vertices), len(mesh.loops), *mesh.materials)
        original, original_reach = latest.get(kind, (None, 0.0))
        if original and _is_copy(mesh, original, _ROUNDING * max(reach, original_reach)):
            obj.data = original
            spare.append(mesh)
        else:
            latest[kind] = mesh, reach
    bpy.data.batch_remove(spare)


def _is_copy(mesh: Any, original: Any, tolerance: float) -> bool:
    own, points = _vectors(mesh.vertices, "co"), _vectors(original.vertices, "co")
    if np.abs(np.sort(own, axis=0) - np.sort(points, axis=0)).max() > tolerance:
        return False
    if np.abs(own - points).max() > tolerance:
        points = _nearest(own, points)
        if np.abs(own - points).max() > tolerance:
            return False
    # Blender's comparison covers faces, UVs and all other attributes, but has no tolerance for
    # rounding. Snap the vertices to those of the other mesh first.
    mesh.vertices.foreach_set("co", points.ravel())
    comparison = mesh.unit_test_compare(mesh=original)
    return comparison == "Same" or "change of indices" in comparison


def _nearest(places: Any, points: Any) -> Any:
    tree = kdtree.KDTree(len(points))
    for index, point in enumerate(points):
        tree.insert(point, index)
    tree.balance()
    return points[[tree.find(place)[1] for place in places]]
