"""Exports the page's models as a .glb whose nodes name the bodies that move them."""

import tempfile
from pathlib import Path
from typing import Any

from .._bpy_helpers.meshes import attribute_rows
from .._channels.stored_pieces import INSIDE
from .._gltf.export import write_glb
from .._gltf.nodes import GltfNodeTree
from .._gltf.object_nodes import ObjectNodeHooks
from .game import PageGame
from .materials import apply_object_colors, approximate, uses_object_color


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


class _Hooks(ObjectNodeHooks):
    def __init__(self, scene: Any, game: PageGame, played: Any) -> None:
        super().__init__(scene, game.description.ragdolls, [body for body, _ in game.ids])
        self._ids = {body.key: id for body, id in game.ids}
        if game.rules["player"]["type"] == "walk" and played:
            self._ids[played.session_uid] = game.rules["player"]["body"]
        self._bodies = game.ids
        self._object_colored: set[str] = set()  # materials' names

    def gather_material_hook(self, exported: Any, material: Any, _settings: Any) -> None:
        approximate(exported, material)
        if uses_object_color(material):
            self._object_colored.add(exported.name)

    def gather_node_hook(self, node: Any, obj: Any, settings: Any) -> None:
        """Mark a piece's inner faces. They have its last material, and so its last primitive."""
        super().gather_node_hook(node, obj, settings)
        model: Any = getattr(obj, "original", None)
        if (
            model in self._piece_models
            and node.mesh
            and INSIDE in model.data.attributes
            and attribute_rows(model.data.attributes[INSIDE]).any()
        ):
            node.mesh.primitives[-1].extras = {INSIDE: True}

    def gather_gltf_extensions_hook(self, gltf: Any, _settings: Any) -> None:
        nodes = self.object_nodes(GltfNodeTree(gltf, lambda _name: None))
        for node, carrier in self.bone_nodes:
            if carrier in self._ids:
                _tag(node, self._ids[carrier])
        for key, id in self._ids.items():
            if (index := nodes.of_object(key)) is not None:
                _tag(gltf.nodes[index], id)
        for id, indices in nodes.of_instances(self._bodies).items():
            for index in indices:
                _tag(gltf.nodes[index], id)
        for piece, index in self.piece_nodes(nodes):
            _tag(gltf.nodes[index], self._ids[piece.key])
        apply_object_colors(gltf, nodes.objects, self._object_colored)
        self.is_done = True


def _tag(node: Any, id: str) -> None:
    node.extras = {"velora_id": id}
