"""Shows the exporter the pieces of fractured objects and cables, as temporary objects."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from velora_core import CapsuleCollider

from .._bpy_helpers.meshes import MeshData, new_mesh
from .._channels import stored_pieces
from .._model import spatial
from .._model.description import Body, Instance
from .._settings.members import cable_of


@contextmanager
def piece_models(scene: Any, owners: set[Any], bodies: Iterable[Body]) -> Iterator[dict[Any, Body]]:
    """Put an object into the scene for each body that is a part of one of `owners`.

    Yield the bodies by those objects, which have their names and their poses.
    """
    by_owner: dict[int, list[tuple[Body, Instance]]] = {}
    for body in bodies:
        if (body.piece or body.segment) and body.instance:
            by_owner.setdefault(body.owner, []).append((body, body.instance))
    models: dict[Any, Body] = {}
    try:
        for owner in sorted(owners, key=lambda obj: obj.name_full):
            if not (pieces := by_owner.get(owner.session_uid)):
                continue
            for body, mesh in (_segments if cable_of(owner) else _pieces)(owner, pieces):
                model = bpy.data.objects.new(body.name, mesh)
                models[model], model.color = body, owner.color
                model.matrix_world = Matrix(spatial.matrix_of(body.path[0]).tolist())
        for model in models:
            scene.collection.objects.link(model)
        yield models
    finally:
        if models:
            bpy.data.batch_remove([*models, *{model.data for model in models}])


def _pieces(owner: Any, pieces: list[tuple[Body, Instance]]) -> Iterator[tuple[Body, Any]]:
    holder = stored_pieces.holder_of(owner)
    meshes = stored_pieces.closed_meshes(holder, pieces[0][1].stretch[:, :3])
    for body, instance in pieces:
        mesh = new_mesh(body.name, meshes[instance.index].moved(instance.stretch[:, 3]))
        for material in holder.data.materials:
            mesh.materials.append(material)
        yield body, mesh


def _segments(owner: Any, segments: list[tuple[Body, Instance]]) -> Iterator[tuple[Body, Any]]:
    """Each is a link or a capsule. Those that look alike share a mesh."""
    link, meshes = cable_of(owner).link_object, dict[bytes, Any]()
    for body, instance in segments:
        stretch = instance.stretch
        if (key := (stretch / np.abs(stretch).max()).round(2).tobytes()) not in meshes:
            if link:
                meshes[key] = link.data.copy()
                meshes[key].transform(Matrix([*stretch.tolist(), (0, 0, 0, 1)]))
            else:
                radius, _, half = stretch.diagonal()
                shape = CapsuleCollider(radius, 2 * (half + radius), axis="z").to_geometry(12)
                meshes[key] = new_mesh(owner.name, MeshData(shape.positions, shape.indices))
                meshes[key].shade_smooth()
                meshes[key].materials.append(owner.active_material)
        yield body, meshes[key]
