"""The user-extension hooks that Blender's glTF exporter calls during a Velora export."""

from typing import Any

from .._export.record import Level
from .._model.description import Body
from . import clips, level_extension
from .body_nodes import make_body_nodes
from .exporter_types import make, mesh_of
from .nodes import GltfNodeTree
from .object_nodes import ObjectNodeHooks
from .physics import PhysicsWriter
from .shapes import Shapes

_TEMPORARY_EXTENSION = "velora_buffers"


class ExportHooks(ObjectNodeHooks):
    """The hooks of one export of a level."""

    current: ObjectNodeHooks | None = None

    def __init__(self, scene: Any, level: Level, pieces: list[Body]) -> None:
        super().__init__(scene, level.description.ragdolls, pieces)
        self._level, self._shapes = (
            level,
            Shapes(level.record, level_extension.bottom_of(level, "static")),
        )
        self._pieces = [
            [self._shapes.pieces(body, collider) for collider in body["colliders"]]
            for body in level.record["bodies"]
        ]

    def gather_gltf_hook(self, _active: int, scenes: list[Any], *_: Any) -> None:
        """Attach the colliders' meshes and the platforms' keys to a temporary scene extension.

        The exporter writes data to the buffer only if something refers to it at this point.
        """
        meshes = [mesh_of(mesh, f"Collider {n}") for n, mesh in enumerate(self._shapes.meshes)]
        held = {"meshes": meshes, "keys": clips.key_accessors(self._level.record)}
        scenes[0].extensions = (scenes[0].extensions or {}) | {_TEMPORARY_EXTENSION: held}

    def gather_gltf_extensions_hook(self, gltf: Any, _settings: Any) -> None:
        level, held = self._level, gltf.scenes[0].extensions.pop(_TEMPORARY_EXTENSION)
        tree = GltfNodeTree(gltf, lambda name: make("Node", name=name))
        found = self.object_nodes(tree)
        level_extension.tag_objects(tree, found, self._scene, level, self.bone_nodes)
        indices = make_body_nodes(tree, found, level)
        # The pieces have the ids of their bodies in world JSON, for a game that loads both files.
        for piece, index in list(self.piece_nodes(found)):
            if piece.piece:
                tree.nodes[index].extras = {"velora_id": piece.name}
            if (key := piece.owner if piece.piece else piece.key) in level.ids:
                tree.reparent(index, indices[level.ids[key]])
        physics = PhysicsWriter(tree, held["meshes"])
        uneven = {
            level.ids.get(body.key)
            for body in level.description.bodies
            if body.physics.has_center_at_origin or body.physics.moments
        }
        for body, pieces in zip(level.record["bodies"], self._pieces, strict=True):
            physics.add_body(body, pieces, indices[body["id"]], body["id"] not in uneven)
        for joint in level.record["joints"]:
            physics.add_joint(joint)
        clips.rewrite(gltf, level.record, held["keys"], indices, found.objects)
        gltf.extensions = (gltf.extensions or {}) | physics.root
        gltf.extensions_used += sorted({*physics.used, level_extension.NAME})
        self.is_done = True


def glTF2ExportUserExtension() -> ObjectNodeHooks | None:
    """Return the running export's hooks. The exporter looks this function up by name."""
    return ExportHooks.current
