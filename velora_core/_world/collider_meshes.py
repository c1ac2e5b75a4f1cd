"""The colliders that are made of triangles: meshes and heightfields."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from .._base.keywords import advises_on_keywords
from .._base.vectors import Vec3
from .._errors import InvalidMeshError
from .._geometry.aabb import Box3
from .._geometry.linear_maps import Original, as_matrix, is_mirror, mapped
from .._geometry.mesh_data import Points, Triangles, as_points, as_triangles
from .._geometry.tessellation import TriangleMesh
from ..kernel.bindings import shape_queries, shapes
from .collider import ColliderOptions, Owner, placed_shape
from .collider_shapes import BuiltInCollider, make_shape

MAX_HEIGHTS = 8193 * 8193


class TriangleCollider(BuiltInCollider[Owner]):
    @property
    def triangle_count(self) -> int:
        raise NotImplementedError

    def triangles_near(self, box: Box3, visit: Callable[[int], object] | None = None) -> list[int]:
        """The indices of the triangles that overlap an AABB in the world.

        Some whose own bounds overlap it may be included too.

        `visit` is called with each.
        """
        box = check.instance(box, "box", Box3).intersection(self.bounds.expanded(1.0))
        near = (
            []
            if box.is_empty
            else shape_queries.triangles_near(placed_shape(self, self.pose), (box.min, box.max))
        )
        found = sorted(map(self._triangle_index, near))
        if visit is not None:
            check.function(visit, "visit")
            for index in found:
                visit(index)
        return found

    def world_triangle(self, index: int) -> tuple[Vec3, Vec3, Vec3]:
        """The corners of a triangle, in the world."""
        corners = self._corners(check.integer(index, "index", 0, self.triangle_count - 1))
        a, b, c = map(self.pose.to_world, corners)
        return a, b, c

    def _corners(self, index: int) -> list[Any]:
        raise NotImplementedError

    def _triangle_index(self, kernel_index: int) -> int:
        return kernel_index


@advises_on_keywords(ColliderOptions)
class MeshCollider(TriangleCollider[Owner]):
    """Triangles, solid on both sides and with no inside. Not for dynamic bodies.

    Both arrays may be flat or in rows of three. One with a `name` is saved as that name alone.
    """

    shape = "mesh"
    _original: Original | None

    def __init__(
        self, positions: object, indices: object = None, **options: Unpack[ColliderOptions[Owner]]
    ) -> None:
        self._positions = as_points(positions, "positions")
        self._indices = as_triangles(indices, len(self._positions))
        self._rows = np.empty(len(self._indices), np.int32)  # by the kernel's triangle
        geometry, count = shapes.mesh(self._positions, self._indices, self._rows)
        if not count:
            raise InvalidMeshError("The mesh has no triangle with any area")
        self._positions.flags.writeable = self._indices.flags.writeable = False
        self._build(make_shape(geometry), "y", options)

    def transformed(
        self, matrix: object, **options: Unpack[ColliderOptions[Owner]]
    ) -> "MeshCollider[Owner]":
        """A new mesh, of these positions times a 3 x 3 matrix. A file holds them only once.

        Under a mirror each triangle's corners are reversed, so that it still faces outwards.
        """
        original = Original(self._positions, self._indices, as_matrix(matrix))
        indices = self._indices[:, ::-1] if is_mirror(original.matrix) else self._indices
        mesh = MeshCollider(mapped(original.points, original.matrix), indices, **options)
        mesh._original = original
        return mesh

    @property
    def positions(self) -> Points:
        return self._positions

    @property
    def indices(self) -> Triangles:
        return self._indices

    @property
    def triangle_count(self) -> int:
        """Triangles are numbered as the rows of `indices`. Those with no area are never hit."""
        return len(self._indices)

    @cached_property
    def bounding_radius(self) -> float:
        return float(np.linalg.norm(self._positions, axis=1)[self._indices].max())

    def _corners(self, index: int) -> list[Any]:
        return list(self._positions[self._indices[index]].tolist())

    def _triangle_index(self, kernel_index: int) -> int:
        return int(self._rows[kernel_index])

    def _surface(self, segments: int) -> TriangleMesh:
        return TriangleMesh(self._positions, self._indices.copy())


def _as_heights(values: object) -> NDArray[np.float64]:
    try:
        heights = np.array(values)
    except (TypeError, ValueError):
        raise InvalidMeshError("heights must be rows of numbers, all of one length") from None
    if heights.dtype.kind not in "fiu" or heights.ndim != 2:
        raise InvalidMeshError("heights must be rows of numbers, all of one length")
    if min(heights.shape) < 2 or heights.size > MAX_HEIGHTS:
        raise InvalidMeshError(
            f"heights needs at least 2 rows and 2 columns, and at most {MAX_HEIGHTS:,} numbers; "
            f"it is {heights.shape[0]} by {heights.shape[1]}"
        )
    heights = np.ascontiguousarray(heights, np.float64)
    if not (usable := np.abs(heights) <= check.LARGEST).all():
        row, column = np.argwhere(~usable)[0]
        raise InvalidMeshError(
            f"heights[{row}][{column}] is {heights[row, column]}; "
            f"it must be finite and within {check.LARGEST:g}"
        )
    return heights


@advises_on_keywords(ColliderOptions)
class HeightfieldCollider(TriangleCollider[Owner]):
    """Terrain from `heights[row][column]`, centred on its origin. Not for dynamic bodies.

    Columns run along x, `cell_size` apart, and rows along z, `cell_depth` apart. With another
    `axis` the whole grid is turned: for "z", rows run along -y. It is solid down to `thickness`
    below its lowest point, and pushes whatever is in there back out of the top.

    `height_scale` multiplies the heights. A file holds those of all such copies only once.
    """

    shape = "heightfield"

    def __init__(
        self,
        heights: object,
        cell_size: float = 1.0,
        *,
        cell_depth: float | None = None,
        height_scale: float = 1.0,
        thickness: float = 1.0,
        axis: str = "y",
        **options: Unpack[ColliderOptions[Owner]],
    ) -> None:
        self._heights = self._unscaled_heights = _as_heights(heights)
        self._height_scale = check.number(height_scale, "height_scale")
        if self._height_scale != 1:
            self._heights = _as_heights(self._heights * self._height_scale)
        self._cell_size = check.size(cell_size, "cell_size")
        self._cell_depth = check.size(cell_size if cell_depth is None else cell_depth, "cell_depth")
        self._thickness = check.number(thickness, "thickness", 0, check.SIZES[1])
        check.number(max(self.width, self.depth), "The size of the heightfield", 0)
        sizes = self._cell_size, self._cell_depth, self._thickness
        geometry = shapes.heightfield(self._heights, *sizes)
        self._heights.flags.writeable = False
        self._build(make_shape(geometry), axis, options)

    @property
    def heights(self) -> NDArray[np.float64]:
        """The grid of heights, with `height_scale` applied."""
        return self._heights

    @property
    def height_scale(self) -> float:
        return self._height_scale

    @property
    def rows(self) -> int:
        return int(self._heights.shape[0])

    @property
    def columns(self) -> int:
        return int(self._heights.shape[1])

    @property
    def cell_size(self) -> float:
        return self._cell_size

    @property
    def cell_depth(self) -> float:
        return self._cell_depth

    @property
    def thickness(self) -> float:
        return self._thickness

    @property
    def axis(self) -> str:
        return self._axis

    @property
    def width(self) -> float:
        """The distance from the first column to the last."""
        return (self.columns - 1) * self._cell_size

    @property
    def depth(self) -> float:
        """The distance from the first row to the last."""
        return (self.rows - 1) * self._cell_depth

    @property
    def triangle_count(self) -> int:
        """Two for each cell, row by row."""
        return 2 * (self.rows - 1) * (self.columns - 1)

    def height_at(self, row: int, column: int) -> float:
        row = check.integer(row, "row", 0, self.rows - 1)
        return float(self._heights[row, check.integer(column, "column", 0, self.columns - 1)])

    def point_at(self, row: int, column: int) -> Vec3:
        """A point of the grid, in the collider's frame."""
        self.height_at(row, column)
        points = self._points(np.array([int(row) * self.columns + int(column)]))
        return Vec3(*self._from_upright(points)[0].tolist())

    def surface_height(self, a: float, b: float) -> float | None:
        """The height at two horizontal coordinates of its own frame, or None off the grid.

        They are x and z; or x and y if its axis is "z"; or y and z if it is "x".
        """
        a, b = check.number(a, "a"), check.number(b, "b")
        x, z = {"x": (-a, b), "y": (a, b), "z": (a, -b)}[self._axis]
        height: float | None = shapes.surface_height(self._geometry, x, z)
        return height

    def _points(self, vertices: NDArray[Any]) -> Points:
        row, column = np.divmod(vertices, self.columns)
        x, z = column * self._cell_size - self.width / 2, row * self._cell_depth - self.depth / 2
        return np.stack([x, self._heights[row, column], z], 1)

    def _triangles(self, cells: NDArray[Any]) -> Triangles:
        first, below = cells + cells // (self.columns - 1), self.columns
        corners = first[:, None] + (0, below, 1, 1, below, below + 1)
        triangles: Triangles = corners.astype(np.int32).reshape(-1, 3)
        return triangles

    def _corners(self, index: int) -> list[Any]:
        vertices = self._triangles(np.array([index // 2]))[index % 2]
        return list(self._from_upright(self._points(vertices)).tolist())

    def _surface(self, segments: int) -> TriangleMesh:
        points = self._points(np.arange(self._heights.size))
        return TriangleMesh(points, self._triangles(np.arange(self.triangle_count // 2)))


def unscaled_heights(collider: HeightfieldCollider) -> NDArray[np.float64]:
    """The heights as they were given, without `height_scale`."""
    return collider._unscaled_heights
