"""The "geometries" table of a record, which holds each hull, mesh and height grid only once."""

import hashlib
from typing import Any

from numpy.typing import NDArray

from .._world.collider_meshes import HeightfieldCollider, MeshCollider, unscaled_heights
from .._world.collider_shapes import ConvexCollider, original_of
from .records import Record

_Arrays = dict[str, NDArray[Any]]


def matrix_field(collider: ConvexCollider | MeshCollider) -> Record:
    original = original_of(collider)
    return {"matrix": [list(row) for row in original.matrix]} if original else {}


class Geometries:
    def __init__(self) -> None:
        self.records: Record = {}
        self._keys_by_content: dict[bytes, str] = {}
        # By the `id` of an array, to hash it only once. The entry keeps the array alive, so that
        # its `id` cannot be reused.
        self._keys_by_array: dict[int, tuple[str, NDArray[Any]]] = {}

    def reference(self, collider: ConvexCollider | MeshCollider | HeightfieldCollider) -> Record:
        """The fields of a collider's "shape" that name its geometry and give its scale."""
        if isinstance(collider, HeightfieldCollider):
            scale = {} if collider.height_scale == 1 else {"height_scale": collider.height_scale}
            key = self._key(collider.shape, {"heights": unscaled_heights(collider)})
            return {"geometry": key, **scale}
        original, arrays = original_of(collider), dict[str, Any]()
        if isinstance(collider, ConvexCollider):
            arrays["points"] = original.points if original else collider.vertices
        else:
            arrays["positions"] = original.points if original else collider.positions
            arrays["indices"] = original.indices if original else collider.indices
        return {"geometry": self._key(collider.shape, arrays), **matrix_field(collider)}

    def _key(self, kind: str, arrays: _Arrays) -> str:
        first = next(iter(arrays.values()))
        if id(first) not in self._keys_by_array:
            digest = hashlib.sha256()
            for name, array in arrays.items():
                digest.update(f"{name}{array.shape}".encode() + array.tobytes())
            key = self._keys_by_content.setdefault(
                digest.digest(), f"{kind}-{len(self.records) + 1}"
            )
            if key not in self.records:
                self.records[key] = {
                    name: (array if name == "heights" else array.ravel()).tolist()
                    for name, array in arrays.items()
                }
            self._keys_by_array[id(first)] = key, first
        return self._keys_by_array[id(first)][0]
