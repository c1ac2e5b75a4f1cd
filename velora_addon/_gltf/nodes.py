"""Edits the exporter's node tree, after its references have been replaced by indices."""

from typing import Any

import numpy as np

from .._model import spatial
from .._model.spatial import Array


def _local(node: Any) -> Array:
    if node.matrix:
        return np.array(node.matrix).reshape(4, 4).T
    pose = np.array([*(node.translation or (0, 0, 0)), *(node.rotation or spatial.IDENTITY)])
    return np.asarray(spatial.matrix_of(pose) * (*(node.scale or (1, 1, 1)), 1))


def _set_local(node: Any, matrix: Array) -> None:
    rotation, stretch = spatial.split_linear(matrix[None, :3, :3])
    scale = np.diag(stretch[0])
    node.matrix = None
    node.translation, node.rotation = matrix[:3, 3].tolist(), rotation[0].tolist()
    node.scale = None if np.allclose(scale, 1, 0, 1e-6) else scale.tolist()


class GltfNodeTree:
    def __init__(self, gltf: Any, make_node: Any) -> None:
        self.nodes, self._make_node = gltf.nodes, make_node
        self._roots = gltf.scenes[gltf.scene or 0].nodes
        self._parents = {
            child: at for at, node in enumerate(self.nodes) for child in node.children or ()
        }
        self._animations = gltf.animations or []
        self._channels: dict[int, list[Any]] = {}
        for animation in self._animations:
            for channel in animation.channels:
                self._channels.setdefault(channel.target.node, []).append(channel)

    def world(self, index: int | None) -> Array:
        if index is None:
            return np.eye(4)
        return np.asarray(self.world(self._parents.get(index)) @ _local(self.nodes[index]))

    def add(self, name: str, parent: int | None, matrix: Array) -> int:
        """Add a node with the given world matrix, and return its index."""
        self.nodes.append(self._make_node(name))
        self._attach(index := len(self.nodes) - 1, parent)
        _set_local(self.nodes[index], np.linalg.pinv(self.world(parent)) @ matrix)
        return index

    def _attach(self, index: int, parent: int | None) -> None:
        if parent is None:
            self._roots.append(index)
        else:
            self._parents[index] = parent
            self.nodes[parent].children = [*(self.nodes[parent].children or ()), index]

    def _detach(self, index: int) -> None:
        parent = self._parents.pop(index, None)
        (self._roots if parent is None else self.nodes[parent].children).remove(index)

    def move_scale_to_child(self, index: int) -> None:
        """Move a node's scale, mesh and children to a new child.

        Game engines need unscaled bodies.
        """
        node = self.nodes[index]
        if node.scale is None or node.matrix:
            return
        inner, children = len(self.nodes), node.children or []
        self.nodes.append(model := self._make_node(f"{node.name} Model"))
        for name in ("scale", "mesh", "skin", "weights", "children"):
            setattr(model, name, getattr(node, name))
            setattr(node, name, None)
        self._parents |= dict.fromkeys(children, inner)
        self._attach(inner, index)
        for channel in self._channels.get(index, ()):
            if channel.target.path in ("scale", "weights"):
                channel.target.node = inner

    def make_unanimated_root(self, index: int) -> None:
        """Make a node a root and remove its animation, which would override its physics."""
        channels = self._channels.pop(index, [])
        for animation in list(self._animations) if channels else ():
            animation.channels[:] = [each for each in animation.channels if each not in channels]
            if not animation.channels:
                self._animations.remove(animation)
        if index in self._parents:
            matrix = self.world(index)
            self._detach(index)
            self._attach(index, None)
            _set_local(self.nodes[index], matrix)
