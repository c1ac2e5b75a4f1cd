"""Finds the exporter's nodes that show each body, for a level's .glb and for a page's models."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from .._model.description import Body
from .._model.ragdoll import Ragdoll
from .._settings.body import body_type
from .nodes import GltfNodeTree
from .piece_models import piece_models


class ObjectNodeHooks:
    """The exporter's hooks that choose the objects and note their nodes.

    The exporter only logs a hook's errors, so a subclass sets `is_done` when it has succeeded.
    """

    def __init__(self, scene: Any, ragdolls: Iterable[Ragdoll], pieces: list[Body]) -> None:
        """The pieces and the cables' segments among `pieces` replace the whole meshes."""
        self._scene, self._piece_bodies = scene, pieces
        self._piece_models: dict[Any, Body] = {}
        self._divided: set[int] = set()  # the objects that those replace
        layers = (layer.layer_collection for layer in scene.view_layers if layer.use)
        self._shown = {obj for layer in layers for obj in _shown_objects(layer)}
        self._carriers = {
            (ragdoll.key, bone): carrier
            for ragdoll in ragdolls
            for bone, carrier in zip(ragdoll.bones, ragdoll.carriers, strict=True)
        }
        self._nodes: list[tuple[Any, Any]] = []
        # Each bone's node that a ragdoll moves, with the key of the body that carries it.
        self.bone_nodes: list[tuple[Any, int]] = []
        self.is_done = False

    @contextmanager
    def showing_pieces(self) -> Iterator[None]:
        """The exporter must run in this block."""
        rendered = {obj for obj in self._shown if not obj.hide_render}
        with piece_models(self._scene, rendered, self._piece_bodies) as self._piece_models:
            self._shown.update(self._piece_models)
            yield

    def gather_tree_filter_tag_hook(self, tree: Any, _settings: Any) -> None:
        """The exporter would also write excluded collections. Keep only their instances."""
        self._leave_out_excluded(tree.nodes, tree.roots, True)
        for key in tree.roots:
            self._keep_hidden_parents(tree.nodes, key)
        self._divided = {body.owner for body in self._piece_models.values()}
        for node in tree.nodes.values():
            obj: Any = getattr(node.blender_object, "original", None)
            is_divided = obj and obj.session_uid in self._divided
            # An instance of it, which is elsewhere, is not simulated and stays whole.
            if is_divided and np.allclose(node.matrix_world, obj.matrix_world):
                node.force_as_empty = True
                _leave_out_instances(tree.nodes, node, obj)

    def gather_node_hook(self, node: Any, obj: Any, _settings: Any) -> None:
        if isinstance(obj, bpy.types.Object):
            self._nodes.append((node, obj.original))
            if obj.type != "MESH" and self._nodes[-1][1].session_uid in self._divided:
                node.mesh = None  # the exporter heeds `force_as_empty` only for meshes

    def gather_joint_hook(self, node: Any, bone: Any, _settings: Any) -> None:
        carrier = self._carriers.get((bone.id_data.original.session_uid, bone.name))
        if carrier is not None:
            self.bone_nodes.append((node, carrier))

    def object_nodes(self, tree: GltfNodeTree) -> "ObjectNodes":
        indices = {id(node): index for index, node in enumerate(tree.nodes)}
        objects = {indices[id(node)]: obj for node, obj in self._nodes if id(node) in indices}
        return ObjectNodes(tree, objects)

    def piece_nodes(self, found: "ObjectNodes") -> Iterator[tuple[Body, int]]:
        """Yield each piece that is shown, with its node."""
        for model, body in self._piece_models.items():
            if (index := found.of_object(model.session_uid)) is not None:
                yield body, index

    def _leave_out_excluded(self, nodes: dict[str, Any], keys: list[str], is_kept: bool) -> None:
        """`is_kept` is false below an excluded object. An armature may deform a shown mesh."""
        for node in map(nodes.__getitem__, keys):
            obj = node.blender_object
            if not isinstance(obj, bpy.types.Object):
                node.keep_tag = node.keep_tag and is_kept
                self._leave_out_excluded(nodes, node.children, is_kept)
                continue
            is_shown = obj.original in self._shown
            if not is_shown and obj.type != "ARMATURE":
                node.keep_tag = False
            if not (is_shown and obj.is_instancer):
                self._leave_out_excluded(nodes, node.children, is_shown)

    def _keep_hidden_parents(self, nodes: dict[str, Any], key: str) -> bool:
        """Keep a hidden object as an empty if it has shown descendants, so that they follow it.

        Of an excluded collection, only bodies are kept. Return whether anything is, from here down.
        """
        node = nodes[key]
        kept = [child for child in node.children if self._keep_hidden_parents(nodes, child)]
        if kept and not node.keep_tag:
            obj = node.blender_object.original
            if obj in self._shown or body_type(obj) != "NONE":
                node.keep_tag = node.force_as_empty = True
                _keep_bones(nodes, key)
        return bool(node.keep_tag or kept)


class ObjectNodes:
    """Looks up node indices. Use it before the tree is rearranged."""

    def __init__(self, tree: GltfNodeTree, objects: dict[int, Any]) -> None:
        self._tree, self.objects = tree, objects
        self._by_key: dict[int, list[int]] = {}
        for index, obj in objects.items():
            self._by_key.setdefault(obj.session_uid, []).append(index)

    def of_object(self, key: int) -> int | None:
        """An object that is also instanced has several nodes. Return the one in its place."""

        def distance(index: int) -> float:
            return math.dist(self._origin(index), self.objects[index].matrix_world.translation)

        return min(self._by_key.get(key, ()), key=distance, default=None)

    def of_instances(self, bodies: Iterable[tuple[Body, str]]) -> dict[str, list[int]]:
        """Return the nodes of those bodies that are instances, by their ids.

        Each node goes to the nearest body, as the exporter does not tell an instance's index.
        """
        by_owner: dict[int, list[tuple[str, list[float]]]] = {}
        for body, id in bodies:
            if body.instance and not (body.piece or body.segment):
                by_owner.setdefault(body.owner, []).append((id, body.path[0, :3].tolist()))
        found: dict[str, list[int]] = {}
        for key, instances in by_owner.items():
            origins = KDTree(len(instances))
            for row, (_, origin) in enumerate(instances):
                origins.insert(origin, row)
            origins.balance()
            for index in self._instance_nodes(key):
                nearest: Any = origins.find(self._origin(index))
                found.setdefault(instances[nearest[1]][0], []).append(index)
        return found

    def _origin(self, index: int) -> tuple[float, float, float]:
        """A node's origin in Blender's axes."""
        x, y, z = self._tree.world(index)[:3, 3]
        return x, -z, y

    def _instance_nodes(self, key: int) -> Iterator[int]:
        """Yield an instancer's child nodes, except those of objects that are only parented."""
        for instancer in self._by_key.get(key, ()):
            for index in self._tree.nodes[instancer].children or ():
                parent = self.objects[index].parent if index in self.objects else None
                if (
                    not parent
                    or parent.session_uid != key
                    or parent.instance_type in ("VERTS", "FACES")
                ):
                    yield index


def _leave_out_instances(nodes: dict[str, Any], node: Any, obj: Any) -> None:
    """Leave out what an object instances, such as a curve's own mesh, but not its children."""
    for child in map(nodes.__getitem__, node.children):
        if getattr(getattr(child.blender_object, "original", None), "parent", None) != obj:
            child.keep_tag = False


def _keep_bones(nodes: dict[str, Any], key: str) -> None:
    """The exporter needs all the bones of an armature that it writes."""
    for child in nodes[key].children:
        if nodes[child].blender_bone:
            nodes[child].keep_tag = True
            _keep_bones(nodes, child)


def _shown_objects(layer: Any) -> Iterator[Any]:
    if not layer.exclude and not layer.collection.hide_render:
        yield from layer.collection.objects
        for child in layer.children:
            yield from _shown_objects(child)
