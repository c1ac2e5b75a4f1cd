"""The convex colliders and the plane. A shape's sizes are fixed when it is made."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from operator import sub
from typing import Any, ClassVar, NamedTuple, Self, Unpack

import numpy as np

from .._base import checks as check
from .._base.keywords import advises_on_keywords
from .._base.vectors import AXES, ZERO, Vec3
from .._errors import InvalidMeshError
from .._geometry import solids
from .._geometry import tessellation as surfaces
from .._geometry.aabb import Box3
from .._geometry.linear_maps import Original, as_matrix, mapped
from .._geometry.mass_properties import MassProperties, at_mass_or_density, unchecked
from .._geometry.mesh_data import Points, as_points, as_triangles, used_points
from .._geometry.results import ColliderPose
from .._geometry.tessellation import TriangleMesh
from ..kernel.bindings import shape_queries, shapes
from .collider import FROM_Y, Collider, ColliderOptions, Owner, placed_shape

# The default for round shapes. With no rolling resistance, a ball on a level floor never stops.
ROUND_ROLLING_RESISTANCE = 0.02


class Shape(NamedTuple):
    """What all colliders of the same shape and size can share."""

    geometry: shapes.Geometry
    solid: MassProperties | None  # at a density of 1
    mass_cache: dict[object, Any]


def make_shape(geometry: shapes.Geometry, solid: solids.Solid | None = None) -> Shape:
    return Shape(geometry, None if solid is None else unchecked(*solid), {})


@lru_cache(maxsize=256)
def _primitive(make_geometry: Callable[..., shapes.Geometry], *sizes: float) -> Shape:
    geometry = make_geometry(*sizes)
    return make_shape(geometry, solids.shape_solid(geometry))


class BuiltInCollider(Collider[Owner]):
    """A shape that the kernel implements. There it stands along y, whatever its `axis`."""

    _original: Original | None = None  # set on the result of `transformed`

    def _build(self, shape: Shape, axis: str, options: ColliderOptions[Owner]) -> None:
        self._geometry, self._solid, self._mass_cache = shape
        self._axis = check.choice(axis, "axis", FROM_Y)
        Collider.__init__(self, **options)

    def bounds_at(self, pose: ColliderPose) -> Box3:
        position = check.vector(pose.position, "position", check.FAR)
        rotation = check.rotation(pose.rotation, "rotation")
        return Box3(*shape_queries.bounds(placed_shape(self, ColliderPose(position, rotation))))

    def mass_properties(
        self, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties | None:
        if self._solid is None:
            return None
        return at_mass_or_density(self._solid.placed(ZERO, FROM_Y[self._axis]), mass, density)

    def shape_changed(self) -> None:
        """A built-in shape never changes."""

    def to_geometry(self, segments: int = 32) -> TriangleMesh:
        positions, indices = self._surface(check.integer(segments, "segments", 3, 4096))
        return TriangleMesh(self._from_upright(positions), indices)

    def _from_upright(self, points: Points) -> Points:
        x, y, z = points.T
        columns = {"x": (y, -x, z), "y": (x, y, z), "z": (x, -z, y)}[self._axis]
        turned: Points = np.stack(columns, 1) + 0.0  # adding 0.0 turns -0.0 into 0.0
        return turned

    def _surface(self, segments: int) -> TriangleMesh:
        raise NotImplementedError


@advises_on_keywords(ColliderOptions)
class BoxCollider(BuiltInCollider[Owner]):
    """A box with these full sizes along x, y and z."""

    shape = "box"
    _is_convex = True

    def __init__(
        self,
        width: float = 1,
        height: float = 1,
        depth: float = 1,
        **options: Unpack[ColliderOptions[Owner]],
    ) -> None:
        self._size = size = Vec3(
            check.size(width, "width"), check.size(height, "height"), check.size(depth, "depth")
        )
        self._build(_primitive(shapes.box, *size), "y", options)

    @property
    def width(self) -> float:
        return self._size.x

    @property
    def height(self) -> float:
        return self._size.y

    @property
    def depth(self) -> float:
        return self._size.z

    @property
    def size(self) -> Vec3:
        return self._size

    @property
    def half_extents(self) -> Vec3:
        return self._size / 2

    def _surface(self, segments: int) -> TriangleMesh:
        return surfaces.box_triangles(*self._size)


class _Round(BuiltInCollider[Owner]):
    _default_rolling_resistance = ROUND_ROLLING_RESISTANCE
    _is_convex = True
    _radius: float

    @property
    def radius(self) -> float:
        return self._radius


@advises_on_keywords(ColliderOptions)
class SphereCollider(_Round[Owner]):
    """A ball around its origin."""

    shape = "sphere"

    def __init__(self, radius: float = 0.5, **options: Unpack[ColliderOptions[Owner]]) -> None:
        self._radius = self.bounding_radius = r = check.size(radius, "radius")
        self._build(_primitive(shapes.capsule, r, 2 * r), "y", options)

    def _surface(self, segments: int) -> TriangleMesh:
        return surfaces.sphere_triangles(self._radius, segments)


@advises_on_keywords(ColliderOptions)
class _Upright(_Round[Owner]):
    # The functions that make its kernel shape and its triangles.
    _makers: ClassVar[tuple[Callable[..., Any], Callable[..., TriangleMesh]]]

    def __init__(
        self,
        radius: float = 0.5,
        height: float = 1,
        *,
        axis: str = "y",
        **options: Unpack[ColliderOptions[Owner]],
    ) -> None:
        self._radius, self._height = r, h = (
            check.size(radius, "radius"),
            check.size(height, "height"),
        )
        self.bounding_radius = math.hypot(r, h / 2)
        if self.shape == "capsule":
            solids.require_capsule_height(r, h)
            self.bounding_radius = max(r, h / 2)
        self._build(_primitive(self._makers[0], r, h), axis, options)

    @property
    def height(self) -> float:
        return self._height

    @property
    def axis(self) -> str:
        """The axis of its own frame that it stands along: "x", "y" or "z"."""
        return self._axis

    def _surface(self, segments: int) -> TriangleMesh:
        return self._makers[1](self._radius, self._height, segments)


class CapsuleCollider(_Upright[Owner]):
    """A cylinder with round ends. `height` is from tip to tip."""

    shape = "capsule"
    _makers = shapes.capsule, surfaces.capsule_triangles

    def _reshape(self, radius: float, height: float, axis: str) -> None:
        resized = vars(CapsuleCollider[None](radius, height, axis=axis))
        shape = "_geometry", "_solid", "_mass_cache"
        for name in (*shape, "_radius", "_height", "_axis", "bounding_radius"):
            vars(self)[name] = resized[name]

    @property
    def length(self) -> float:
        """The distance between the centres of its two caps."""
        return max(0.0, self._height - 2 * self._radius)


class CylinderCollider(_Upright[Owner]):
    """A cylinder along `axis`, centred on its origin."""

    shape = "cylinder"
    _makers = shapes.cylinder, surfaces.cylinder_triangles


class ConeCollider(_Upright[Owner]):
    """A cone with its tip along +`axis`. Its origin is halfway up, above its centre of mass."""

    shape = "cone"
    _makers = shapes.cone, surfaces.cone_triangles


class ConvexFace(NamedTuple):
    """A flat face of a hull, in the plane where `normal.dot(point) == offset`."""

    normal: Vec3
    offset: float
    corners: tuple[int, ...]  # rows of `vertices`, anticlockwise from outside


@advises_on_keywords(ColliderOptions)
class ConvexCollider(BuiltInCollider[Owner]):
    """The convex hull of some points.

    Points in one plane or on one line have no volume, and collide as a sheet or a wire 1/2000 as
    thick as it is long.
    """

    shape = "convex"
    _is_convex = True

    def __init__(self, points: object, **options: Unpack[ColliderOptions[Owner]]) -> None:
        cloud = as_points(points, "points")
        low, high = cloud.min(axis=0).tolist(), cloud.max(axis=0).tolist()
        if max(map(sub, high, low)) < max(check.SIZES[0], 1e-9 * max(map(abs, low + high))):
            raise InvalidMeshError("The points of a hull all lie in one spot, so it has no size")
        geometry, corners, self._has_volume = shapes.hull(cloud)
        self._vertices: Points = np.array(corners)
        self._vertices.flags.writeable = False
        self._build(make_shape(geometry, solids.shape_solid(geometry)), "y", options)

    @classmethod
    def from_geometry(
        cls, positions: object, indices: object = None, **options: Unpack[ColliderOptions[Owner]]
    ) -> Self:
        """The hull of a mesh: of its positions, or with `indices` of those that it uses."""
        points = as_points(positions, "positions")
        if indices is not None:
            points, _ = used_points(points, as_triangles(indices, len(points)))
        return cls(points, **options)

    def transformed(
        self, matrix: object, **options: Unpack[ColliderOptions[Owner]]
    ) -> "ConvexCollider[Owner]":
        """A new hull, of these corners times a 3 x 3 matrix. A file holds the corners only once."""
        original = Original(self._vertices, None, as_matrix(matrix))
        hull = ConvexCollider(mapped(original.points, original.matrix), **options)
        hull._original = original
        return hull

    @property
    def vertices(self) -> Points:
        """The given points that are corners of the hull."""
        return self._vertices

    @cached_property
    def faces(self) -> tuple[ConvexFace, ...]:
        """The hull's faces, with coplanar triangles merged. A flat hull has two, a line none."""
        _, _, sources, faces = shapes.hull_surface(self._geometry)
        found = []
        for normal, offset, corners in faces:
            rows = tuple(dict.fromkeys(sources[corner] % len(self._vertices) for corner in corners))
            if len(rows) > 2:
                found.append(ConvexFace(Vec3(*normal), offset, rows))
        return tuple(found)

    @cached_property
    def edges(self) -> tuple[tuple[int, int], ...]:
        """The hull's edges, as pairs of indices into `vertices`."""
        sides = (zip(at, at[1:] + at[:1], strict=True) for _, _, at in self.faces)
        return tuple(sorted({(min(edge), max(edge)) for side in sides for edge in side}))

    @cached_property
    def bounding_radius(self) -> float:
        return float(np.linalg.norm(self._surface(3).positions, axis=1).max())

    @property
    def volume(self) -> float:
        return super().volume if self._has_volume else 0.0

    def _surface(self, segments: int) -> TriangleMesh:
        vertices, triangles, _, _ = shapes.hull_surface(self._geometry)
        return TriangleMesh(np.array(vertices), np.array(triangles, np.int32).reshape(-1, 3))


@advises_on_keywords(ColliderOptions)
class PlaneCollider(BuiltInCollider[Owner]):
    """Endless flat ground that faces +`axis` and is solid behind. Not for dynamic bodies."""

    shape = "plane"

    def __init__(self, *, axis: str = "y", **options: Unpack[ColliderOptions[Owner]]) -> None:
        self.bounding_radius = math.inf
        self._build(make_shape(shapes.plane()), axis, options)

    @property
    def axis(self) -> str:
        return self._axis

    def bounds_at(self, pose: ColliderPose) -> Box3:
        """Infinite, except on the side that it faces if its normal is along an axis."""
        normal = check.rotation(pose.rotation, "rotation").rotate(AXES["xyz".index(self._axis)])
        sides = list(zip(normal, check.vector(pose.position, "position", check.FAR), strict=True))
        level = sum(abs(part) > 1e-15 for part in normal) == 1
        return Box3(
            [at if level and part < -0.5 else -math.inf for part, at in sides],
            [at if level and part > 0.5 else math.inf for part, at in sides],
        )

    def to_geometry(self, segments: int = 32, *, size: float = 100.0) -> TriangleMesh:
        """A square part of the plane, `size` across."""
        positions, indices = surfaces.plane_triangles(check.size(size, "size"))
        return TriangleMesh(self._from_upright(positions), indices)

    def _local_bounds(self) -> Box3:
        largest = Box3.from_center_and_size(Vec3(), [check.SIZES[1]] * 3)
        return super()._local_bounds().intersection(largest)


def original_of(collider: BuiltInCollider) -> Original | None:
    """What a hull or a mesh was made from, if `transformed` made it."""
    return collider._original


def reshape_capsule(capsule: CapsuleCollider, radius: float, height: float, axis: str) -> None:
    """For a character, whose collider stays the same object. The kernel is not told."""
    capsule._reshape(radius, height, axis)
