"""Shows the exporter the pieces of fractured objects, as temporary objects."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from mathutils import Matrix

from .._bpy_helpers.meshes import new_mesh
from .._channels import stored_pieces
from .._model import spatial
from .._model.description import Body, Instance


@contextmanager
def piece_models(scene: Any, owners: set[Any], bodies: Iterable[Body]) -> Iterator[dict[Any, Body]]:
    """Put an object into the scene for each body that is a piece of one of `owners`.

    Yield the bodies by those objects, which have their names and their poses.
    """
    by_owner: dict[int, list[tuple[Body, Instance]]] = {}
    for body in bodies:
        if body.piece and body.instance:
            by_owner.setdefault(body.owner, []).append((body, body.instance))
    models: dict[Any, Body] = {}
    try:
        for owner in sorted(owners, key=lambda obj: obj.name_full):
            if not (pieces := by_owner.get(owner.session_uid)):
                continue
            holder = stored_pieces.holder_of(owner)
            meshes = stored_pieces.closed_meshes(holder, pieces[0][1].stretch[:, :3])
            for body, instance in pieces:
                mesh = new_mesh(body.name, meshes[instance.index].moved(instance.stretch[:, 3]))
                for material in holder.data.materials:
                    mesh.materials.append(material)
                model = bpy.data.objects.new(body.name, mesh)
                models[model] = body
                model.matrix_world = Matrix(spatial.matrix_of(body.path[0]).tolist())
        for model in models:
            scene.collection.objects.link(model)
        yield models
    finally:
        if models:
            bpy.data.batch_remove([*models, *(model.data for model in models)])
