"""The kinds of collider. A shape's sizes are fixed when it is made."""

import math
from typing import Unpack

import numpy as np

from . import _checks as check
from ._collider import Collider, ColliderOptions
from ._errors import InvalidMeshError, InvalidValueError
from ._mass import MassProperties, diagonal
from ._mesh_data import Points, Triangles, as_points, as_triangles, weld, with_area
from ._vectors import Vec3
from .kernel.boundary import shapes

# Without any, a ball on a level floor would never stop.
ROUND_ROLLING_RESISTANCE = 0.02


def _upright_solid(volume: float, across: float, along: float, y: float = 0.0) -> MassProperties:
    """A solid of revolution about y, from its inertia for each unit of mass."""
    inertia = diagonal(volume * across, volume * along, volume * across)
    return MassProperties._trusted(volume, Vec3(0.0, y, 0.0), inertia)


def _ball_volume(radius: float) -> float:
    return 4 / 3 * math.pi * radius * radius * radius


class BoxCollider(Collider):
    """A box with these full sizes along x, y and z."""

    shape = "box"

    def __init__(
        self,
        width: float = 1,
        height: float = 1,
        depth: float = 1,
        **options: Unpack[ColliderOptions],
    ) -> None:
        self._size = x, y, z = Vec3(
            check.size(width, "width"), check.size(height, "height"), check.size(depth, "depth")
        )
        scale = x * y * z / 12
        inertia = diagonal(
            scale * (y * y + z * z), scale * (x * x + z * z), scale * (x * x + y * y)
        )
        solid = MassProperties._trusted(x * y * z, Vec3(), inertia)
        super().__init__(shapes.box(x, y, z), solid, "y", options)

    @property
    def width(self) -> float:
        return self._size.x

    @property
    def height(self) -> float:
        return self._size.y

    @property
    def depth(self) -> float:
        return self._size.z


class _Round(Collider):
    _rolling_resistance = ROUND_ROLLING_RESISTANCE
    _radius: float

    @property
    def radius(self) -> float:
        return self._radius


class SphereCollider(_Round):
    shape = "sphere"

    def __init__(self, radius: float = 0.5, **options: Unpack[ColliderOptions]) -> None:
        self._radius = r = check.size(radius, "radius")
        solid = _upright_solid(_ball_volume(r), 0.4 * r * r, 0.4 * r * r)
        super().__init__(shapes.capsule(r, 2 * r), solid, "y", options)


class _Upright(_Round):
    def __init__(
        self,
        radius: float = 0.5,
        height: float = 1,
        *,
        axis: str = "y",
        **options: Unpack[ColliderOptions],
    ) -> None:
        self._radius, self._height = check.size(radius, "radius"), check.size(height, "height")
        super().__init__(*self._build(self._radius, self._height), axis, options)

    @staticmethod
    def _build(r: float, h: float) -> tuple[shapes.Geometry, MassProperties]:
        raise NotImplementedError

    @property
    def height(self) -> float:
        return self._height

    @property
    def axis(self) -> str:
        """The axis of its own frame that it stands along: "x", "y" or "z"."""
        return self._axis


class CapsuleCollider(_Upright):
    """A cylinder with round ends. `height` is from tip to tip."""

    shape = "capsule"

    @staticmethod
    def _build(r: float, h: float) -> tuple[shapes.Geometry, MassProperties]:
        if h < 2 * r * (1 - 1e-6):
            raise InvalidValueError(
                f"A capsule's height is from tip to tip, so it must be at least twice its radius "
                f"({2 * r:g}), not {h:g}"
            )
        length = max(0.0, h - 2 * r)
        tube, caps = math.pi * r * r * length, _ball_volume(r)
        across = tube * (r * r / 4 + length * length / 12)
        across += caps * (0.4 * r * r + length * length / 4 + 3 / 8 * length * r)
        along = (tube / 2 + caps * 0.4) * r * r
        volume = tube + caps
        return shapes.capsule(r, h), _upright_solid(volume, across / volume, along / volume)


class CylinderCollider(_Upright):
    shape = "cylinder"

    @staticmethod
    def _build(r: float, h: float) -> tuple[shapes.Geometry, MassProperties]:
        solid = _upright_solid(math.pi * r * r * h, r * r / 4 + h * h / 12, r * r / 2)
        return shapes.cylinder(r, h), solid


class ConeCollider(_Upright):
    """A cone with its tip along +`axis`. Its origin is halfway up, above its centre of mass."""

    shape = "cone"

    @staticmethod
    def _build(r: float, h: float) -> tuple[shapes.Geometry, MassProperties]:
        across = 3 / 20 * r * r + 3 / 80 * h * h
        return shapes.cone(r, h), _upright_solid(
            math.pi * r * r * h / 3, across, 0.3 * r * r, -h / 4
        )


class ConvexCollider(Collider):
    """The convex hull of some points.

    Points in one plane or on one line have no volume, and collide as a sheet or a wire 1/2000 as
    thick as it is long.
    """

    shape = "convex"

    def __init__(self, points: object, **options: Unpack[ColliderOptions]) -> None:
        cloud = as_points(points, "points")
        extent = float((cloud.max(axis=0) - cloud.min(axis=0)).max())
        if extent < max(check.SIZES[0], 1e-9 * float(np.abs(cloud).max())):
            raise InvalidMeshError("The points of a hull all lie in one spot, so it has no size")
        geometry, corners, self._has_volume, solid = shapes.hull(cloud)
        self._vertices: Points = np.array(corners)
        self._vertices.flags.writeable = False
        super().__init__(geometry, MassProperties._of_solid(*solid), "y", options)

    @property
    def vertices(self) -> Points:
        """The given points that are corners of the hull."""
        return self._vertices

    @property
    def volume(self) -> float:
        return super().volume if self._has_volume else 0.0


class PlaneCollider(Collider):
    """Endless flat ground that faces +`axis` and is solid behind. Not for dynamic bodies."""

    shape = "plane"

    def __init__(self, *, axis: str = "y", **options: Unpack[ColliderOptions]) -> None:
        super().__init__(shapes.plane(), None, axis, options)

    @property
    def axis(self) -> str:
        return self._axis


class MeshCollider(Collider):
    """Triangles, solid on both sides and with no inside. Not for dynamic bodies.

    Both arrays may be flat or in rows of three. One with a `name` is saved as that name alone.
    """

    shape = "mesh"

    def __init__(
        self, positions: object, indices: object = None, **options: Unpack[ColliderOptions]
    ) -> None:
        self._positions = as_points(positions, "positions")
        self._indices = as_triangles(indices, len(self._positions))
        vertices, triangles = weld(self._positions, self._indices)
        triangles = with_area(vertices, triangles)
        if not len(triangles):
            raise InvalidMeshError("The mesh has no triangle with any area")
        self._positions.flags.writeable = self._indices.flags.writeable = False
        super().__init__(shapes.mesh(vertices, triangles), None, "y", options)

    @property
    def positions(self) -> Points:
        return self._positions

    @property
    def indices(self) -> Triangles:
        return self._indices
