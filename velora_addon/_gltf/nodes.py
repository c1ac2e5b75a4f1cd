"""Edits the exporter's node tree, after its references have been replaced by indices."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._model import spatial
from .._model.spatial import Array

# Matrices that differ by less than this differ only by the exporter's single precision.
_ROUNDING = 1e-5


def matrix_of(placed: dict[str, Any]) -> Array:
    """The matrix of a part of world JSON that has a position, and perhaps a rotation."""
    return spatial.matrix_of(np.array([*placed["position"], *placed.get("rotation", (0, 0, 0, 1))]))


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


def _without_shear(matrix: Array) -> list[Array]:
    """Factor a matrix into one or two that a node's translation, rotation and scale can hold."""
    products = matrix[:3, :3].T @ matrix[:3, :3]
    if np.abs(np.triu(products, 1)).max() <= _ROUNDING * products.trace():
        return [matrix]
    inner = np.eye(4)
    axes = np.linalg.eigh(products)[1]
    inner[:3, :3] = axes.T * np.linalg.det(axes)
    return [matrix @ inner.T, inner]


class GltfNodeTree:
    def __init__(self, gltf: Any, make_node: Any) -> None:
        self.nodes, self._make_node = gltf.nodes, make_node
        self._roots = gltf.scenes[gltf.scene or 0].nodes
        self._parents = {
            child: at for at, node in enumerate(self.nodes) for child in node.children or ()
        }
        self._channels: dict[int, list[Any]] = {}
        for animation in gltf.animations or ():
            for channel in animation.channels:
                self._channels.setdefault(channel.target.node, []).append(channel)

    def world(self, index: int | None) -> Array:
        if index is None:
            return np.eye(4)
        return np.asarray(self.world(self._parents.get(index)) @ _local(self.nodes[index]))

    def ancestors(self, index: int) -> Iterator[int]:
        while (parent := self._parents.get(index)) is not None:
            yield (index := parent)

    def is_animated(self, index: int) -> bool:
        return any(each.target.node == index for each in self._channels.get(index, ()))

    def is_plain(self, index: int) -> bool:
        """Whether a node has no scale, mesh or animation of its own."""
        node = self.nodes[index]
        is_unscaled = not node.matrix and np.allclose(node.scale or 1, 1, 0, _ROUNDING)
        return is_unscaled and node.mesh is None and not self.is_animated(index)

    def add(self, name: str, parent: int | None, matrix: Array) -> int:
        """Add a node with the given world matrix, and return its index."""
        self.nodes.append(self._make_node(name))
        self._attach(index := len(self.nodes) - 1, parent)
        _set_local(self.nodes[index], np.linalg.pinv(self.world(parent)) @ matrix)
        return index

    def extend(self, index: int, extension: str, value: dict[str, Any]) -> None:
        node = self.nodes[index]
        node.extensions = (node.extensions or {}) | {extension: value}

    def reparent(self, index: int, parent: int) -> None:
        """Give a node another parent, and keep its place in the world."""
        matrix = self.world(index)
        self._detach(index)
        self._place(index, parent, np.linalg.pinv(self.world(parent)) @ matrix)

    def make_body_node(self, index: int, pose: Array, is_root: bool) -> None:
        """Give a node exactly a body's pose, and move what it shows to a child named "… Model".

        Game engines need unscaled bodies, and Godot drops a mesh that is on a body's own node. The
        node's animation is removed, except that of its scale and its shape keys.
        """
        node, rest = self.nodes[index], np.linalg.pinv(pose) @ self.world(index)
        own_scale = node.scale or (1, 1, 1)
        if is_root and index in self._parents:
            self._detach(index)
            self._attach(index, None)
        _set_local(node, np.linalg.pinv(self.world(self._parents.get(index))) @ pose)
        is_moved = not np.allclose(rest, np.eye(4), 0, _ROUNDING)
        model = None
        if node.mesh is not None or (is_moved and node.children):
            model = self._split_off_model(index, rest, takes_children=is_moved)
        # Keys on the scale are relative to the old parent, so they fit only if the rest is too.
        fits_scale = np.allclose(rest[:3, :3], np.diag(own_scale), _ROUNDING, _ROUNDING)
        for channel in self._channels.pop(index, ()):
            path = channel.target.path
            is_kept = path == "weights" or (path == "scale" and fits_scale)
            channel.target.node = model if is_kept else None
            if model is not None and is_kept:
                self._channels.setdefault(model, []).append(channel)

    def _split_off_model(self, index: int, local: Array, takes_children: bool) -> int:
        node, inner = self.nodes[index], len(self.nodes)
        self.nodes.append(model := self._make_node(f"{node.name} Model"))
        for name in ("mesh", "skin", "weights", *["children"] * takes_children):
            setattr(model, name, getattr(node, name))
            setattr(node, name, None)
        self._parents |= dict.fromkeys(model.children or (), inner)
        self._place(inner, index, local)
        return inner

    def _place(self, index: int, parent: int, local: Array) -> None:
        *outer, own = _without_shear(local)
        for matrix in outer:
            self.nodes.append(self._make_node(f"{self.nodes[index].name} Shear"))
            _set_local(self.nodes[-1], matrix)
            self._attach(len(self.nodes) - 1, parent)
            parent = len(self.nodes) - 1
        self._attach(index, parent)
        _set_local(self.nodes[index], own)

    def _attach(self, index: int, parent: int | None) -> None:
        if parent is None:
            self._roots.append(index)
        else:
            self._parents[index] = parent
            self.nodes[parent].children = [*(self.nodes[parent].children or ()), index]

    def _detach(self, index: int) -> None:
        parent = self._parents.pop(index, None)
        (self._roots if parent is None else self.nodes[parent].children).remove(index)
