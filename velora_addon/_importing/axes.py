"""Converts from a world file's axes to Blender's."""

from typing import Any

from mathutils import Matrix, Quaternion, Vector

_FROM_Y_UP = Matrix(((1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)))


def matrix_of(placed: dict[str, Any]) -> Matrix:
    x, y, z, w = placed.get("rotation", (0, 0, 0, 1))
    return Matrix.LocRotScale(placed["position"], Quaternion((w, x, y, z)), None)


class Axes:
    def __init__(self, up: str) -> None:
        self.relabel = _FROM_Y_UP if up == "y" else Matrix.Identity(4)

    def pose(self, body: dict[str, Any]) -> Any:
        """Return a body's world matrix. Its local axes are permuted like the world's."""
        return self.relabel @ matrix_of(body) @ self.relabel.transposed()

    def vector(self, values: Any) -> Any:
        return self.relabel @ Vector(values)


LEVEL_AXES = Axes("y")
