"""Pieces to Objects: makes a glued object of each piece of a fractured object."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import velora_core as core

from .._bpy_helpers.meshes import MeshData, new_mesh
from .._channels import deltas, points, rest, stored_pieces
from .._model import spatial
from .._model.problems import RefusedError, UnusableError, listed
from .._model.spatial import Array
from .._model.tasks import complete
from .._reading.animation.motion import may_move
from .._reading.bodies.physics import read_physics
from .._reading.fracture.cuts import StoredCut, stored_cut
from .._reading.fracture.pieces import piece_velocities
from .._reading.fracture.sources import Source, read_sources
from .._reading.geometry.meshes import joined
from .._settings.body import body_settings
from .._settings.members import fracture_of, joints_of
from .._settings.scene import first_frame
from .piece_settings import animated_settings, give_bonds, give_settings
from .tools import collection_for, require_object_mode, select_only


def pieces_to_objects(context: Any) -> int:
    """Replace the selected fractured objects, select their pieces, and return their number."""
    require_object_mode(context, "Pieces to Objects")
    scene = context.scene
    objects = [obj for obj in context.selected_editable_objects if fracture_of(obj)]
    if not objects:
        raise RefusedError("Select an object that is fractured.")
    for found, cause in (
        (filter(deltas.is_baked, objects), "is baked. Use Clear Bake first"),
        (filter(lambda obj: obj.override_library, objects), "is an override. Make it local first"),
    ):
        if names := sorted(obj.name_full for obj in found):
            raise RefusedError(f"No objects were made: {listed(names)} {cause}.")
    with rest.at_rest(scene.objects):
        sources = read_sources(scene, {obj: fracture_of(obj) for obj in objects})
    cuts = {}
    for obj, source in sources.items():
        try:
            if isinstance(source, UnusableError):
                raise source
            read_physics(obj, 1.0)
            cuts[obj] = source, complete(stored_cut(obj, source))
        except UnusableError as error:
            raise RefusedError(
                f'No objects were made. "{obj.name}": {error.cause} {error.fix}'
            ) from error
    for obj, (_, cut) in cuts.items():
        stored_pieces.assign(obj, cut.holder)
    stored_pieces.sync_materials(bpy.data.objects)
    scene.frame_set(first_frame(scene))
    made = [
        piece for obj, (source, cut) in cuts.items() for piece in _replace(scene, obj, source, cut)
    ]
    points.discard_unused()
    context.view_layer.update()
    select_only(context, made)
    return len(made)


def _replace(scene: Any, obj: Any, source: Source, cut: StoredCut) -> list[Any]:
    collection = bpy.data.collections.new(f"{obj.name} Pieces")
    collection_for(scene, obj).children.link(collection)
    pieces, holder = cut.pieces, stored_pieces.holder_of(obj)
    frame = spatial.matrix_of(spatial.pose_of(source.matrix))
    velocities = piece_velocities(read_physics(obj, 1.0), pieces, spatial.pose_of(source.matrix))
    # An animated object stays as the hidden parent of its pieces. It carries them until the
    # release, and drives their animated settings.
    animated = animated_settings(obj)
    stays = may_move(obj) or bool(animated)
    made, field_weights = [], pieces.field_weights().tolist()
    for index, (data, hulls) in enumerate(
        zip(stored_pieces.closed_meshes(holder, source.stretch), pieces.hulls(), strict=True)
    ):
        name = f"{obj.name}.{index:0{max(3, len(str(len(pieces.volumes))))}}"
        piece: Any = bpy.data.objects.new(name, new_mesh(name, data.moved(-pieces.centers[index])))
        for material in holder.data.materials:
            piece.data.materials.append(material)
        collection.objects.link(piece)
        if stays:
            piece.parent, piece.matrix_parent_inverse = (
                obj,
                Matrix(source.matrix.tolist()).inverted(),
            )
        piece.matrix_basis = Matrix(frame.tolist()) @ Matrix.Translation(
            pieces.centers[index].tolist()
        )
        share = float(pieces.volumes[index] / pieces.volumes.sum())
        give_settings(obj, piece, animated, share, field_weights[index])
        body_settings(piece).initial_velocity = velocities[index]
        if source.options.roughness or len(hulls) > 1:
            _give_proxy(piece, hulls)
        made.append(piece)
    give_bonds(fracture_of(obj), source, pieces, made)
    places = pieces.centers @ frame[:3, :3].T + frame[:3, 3]
    _hand_over(scene, obj, made, places, stays)
    if stays:
        rest.release([obj])
        points.detach([obj])
        body_settings(obj).type, body_settings(obj).fracture.enabled = "NONE", False
        obj.hide_render, obj.display_type = True, "BOUNDS"
    else:
        bpy.data.objects.remove(obj)
    return made


def _give_proxy(piece: Any, hulls: list[Array]) -> None:
    """Collide with the flat cell. The hull of a rough or hollow piece overlaps its neighbours."""
    try:
        shape = joined(core.ConvexCollider(corners).to_geometry() for corners in hulls)
    except core.VeloraError:
        return
    name, settings = f".{piece.name} Shape", body_settings(piece)
    settings.proxy = bpy.data.objects.new(name, new_mesh(name, MeshData(*shape)))
    settings.shape = "CONVEX" if len(hulls) == 1 else "DECOMPOSED"


def _hand_over(scene: Any, obj: Any, made: list[Any], places: Array, stays: bool) -> None:
    """Give the object's joints and children to the pieces that are nearest to them."""

    def nearest(other: Any) -> Any:
        return made[np.linalg.norm(places - other.matrix_world.translation[:], axis=1).argmin()]

    for empty in joints_of(scene):
        joint = body_settings(empty).joint
        if joint.body == obj:
            joint.body = nearest(joint.end or empty)
        if joint.base == obj:
            joint.base = nearest(empty)
    for child in () if stays else obj.children:
        before, piece = obj.matrix_world @ child.matrix_parent_inverse, nearest(child)
        child.parent, child.parent_type = piece, "OBJECT"
        child.matrix_parent_inverse = piece.matrix_basis.inverted() @ before
