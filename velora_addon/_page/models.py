"""Exports the page's models as a .glb whose nodes name the bodies that move them."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from mathutils.kdtree import KDTree

from .._gltf.export import write_glb
from .._gltf.nodes import GltfNodeTree
from .._model.description import Body
from .game import PageGame
from .materials import approximate


def models_of(scene: Any, game: PageGame, played: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "models.glb")
        write_glb(
            scene,
            path,
            _Hooks(scene, game, played),
            export_animations=False,
            export_gn_mesh=True,
            export_rest_position_armature=False,
        )
        return path.read_bytes()


class _Hooks:
    """The exporter's hooks. It only logs their errors, so `is_done` records success."""

    def __init__(self, scene: Any, game: PageGame, played: Any) -> None:
        layers = (layer.layer_collection for layer in scene.view_layers if layer.use)
        self._shown = {obj for layer in layers for obj in _shown_objects(layer)}
        self._ids = {body.key: id for body, id in game.ids}
        if game.rules["player"]["type"] == "walk" and played:
            self._ids[played.session_uid] = game.rules["player"]["body"]
        self._carriers = {
            (ragdoll.key, bone): carrier
            for ragdoll in game.description.ragdolls
            for bone, carrier in zip(ragdoll.bones, ragdoll.carriers, strict=True)
        }
        self._instances: dict[int, list[tuple[Body, str]]] = {}
        for body, id in game.ids:
            if body.instance:
                self._instances.setdefault(body.owner, []).append((body, id))
        self._nodes: list[tuple[Any, Any]] = []
        self.is_done = False

    def gather_tree_filter_tag_hook(self, tree: Any, _settings: Any) -> None:
        """The exporter would also write excluded collections. Keep only their instances."""
        self._leave_out_excluded(tree.nodes, tree.roots, True)

    def gather_node_hook(self, node: Any, obj: Any, _settings: Any) -> None:
        if isinstance(obj, bpy.types.Object):
            self._nodes.append((node, obj.original))

    def gather_joint_hook(self, node: Any, bone: Any, _settings: Any) -> None:
        carrier = self._carriers.get((bone.id_data.original.session_uid, bone.name))
        if carrier in self._ids:
            _tag(node, self._ids[carrier])

    def gather_material_hook(self, exported: Any, material: Any, _settings: Any) -> None:
        approximate(exported, material)

    def gather_gltf_extensions_hook(self, gltf: Any, _settings: Any) -> None:
        tree = GltfNodeTree(gltf, lambda _name: None)
        indices = {id(node): index for index, node in enumerate(gltf.nodes)}
        objects = {indices[id(node)]: obj for node, obj in self._nodes if id(node) in indices}
        candidates: dict[int, list[int]] = {}
        for index, obj in objects.items():
            candidates.setdefault(obj.session_uid, []).append(index)

        def distance(index: int) -> float:
            return math.dist(_origin(tree, index), objects[index].matrix_world.translation)

        for key, found in candidates.items():
            if key in self._ids:
                # An object that is also instanced has several nodes. Use the one in its place.
                _tag(gltf.nodes[min(found, key=distance)], self._ids[key])
            if key in self._instances:
                for index in found:
                    children = _instance_nodes(gltf.nodes[index], objects, key)
                    _tag_instances(tree, list(children), self._instances[key])
        self.is_done = True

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


def _shown_objects(layer: Any) -> Iterator[Any]:
    if not layer.exclude and not layer.collection.hide_render:
        yield from layer.collection.objects
        for child in layer.children:
            yield from _shown_objects(child)


def _tag(node: Any, id: str) -> None:
    node.extras = {"velora_id": id}


def _origin(tree: GltfNodeTree, index: int) -> tuple[float, float, float]:
    """A node's origin in Blender's axes."""
    x, y, z = tree.world(index)[:3, 3]
    return x, -z, y


def _instance_nodes(instancer: Any, objects: dict[int, Any], key: int) -> Iterator[int]:
    """Yield an instancer's child nodes, except those of objects that are only parented to it."""
    for index in instancer.children or ():
        parent = objects[index].parent if index in objects else None
        if not parent or parent.session_uid != key or parent.instance_type in ("VERTS", "FACES"):
            yield index


def _tag_instances(tree: GltfNodeTree, nodes: list[int], bodies: list[tuple[Body, str]]) -> None:
    """Give each node to the nearest body, as the exporter does not tell an instance's index."""
    origins = KDTree(len(bodies))
    for row, (body, _) in enumerate(bodies):
        origins.insert(body.path[0, :3].tolist(), row)
    origins.balance()
    for index in nodes:
        nearest: Any = origins.find(_origin(tree, index))
        _tag(tree.nodes[index], bodies[nearest[1]][1])
