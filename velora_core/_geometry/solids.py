"""The volume, centre and inertia of shapes and meshes. Sizes are not checked here."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._base.vectors import Vec3
from .._errors import InvalidMeshError, InvalidValueError
from ..kernel.bindings import shapes
from .inertia import Tensor, as_tensor, why_impossible
from .mesh_data import Points, Triangles, edge_uses
from .voxel_grid import solid_centers

# An open mesh is voxelised with this many cells along each side, however long that side is, so that
# a plank is as accurate as a cube.
_OPEN_MESH_CELLS = 48


class Solid(NamedTuple):
    """The fields of a `MassProperties`, at a density of 1."""

    volume: float
    center: Vec3
    inertia: Tensor


def as_solid(volume: float, center: Sequence[float], inertia: Iterable[Sequence[float]]) -> Solid:
    return Solid(volume, Vec3(*center), as_tensor(inertia))


def require_capsule_height(r: float, h: float) -> None:
    if h < 2 * r * (1 - 1e-6):
        raise InvalidValueError(
            f"A capsule's height is from tip to tip, so it must be at least twice its radius "
            f"({2 * r:g}), not {h:g}"
        )


def shape_solid(geometry: shapes.Geometry) -> Solid:
    """Of a convex shape. The round ones stand along y."""
    return as_solid(*shapes.solid_of(geometry))


def point_inertia(offsets: Sequence[Points], masses: Points | float = 1.0) -> Tensor:
    """The inertia of point masses. `offsets` are their x, y and z from the centre, as columns."""
    x, y, z = offsets
    # fsum rounds once, so the answer depends on neither the order nor NumPy's way of summing.
    xx, yy, zz, xy, xz, yz = (
        math.fsum((masses * a * b).data)
        for a, b in ((x, x), (y, y), (z, z), (x, y), (x, z), (y, z))
    )
    return as_tensor([(yy + zz, -xy, -xz), (-xy, xx + zz, -yz), (-xz, -yz, xx + yy)])


def cells_solid(centers: Points, size: Vec3) -> Solid:
    """Of equal boxes with these centres."""
    count = len(centers)
    center = Vec3(*(math.fsum(column.data) / count for column in centers.T))
    spread = point_inertia([centers[:, axis] - center[axis] for axis in range(3)])
    cell = shape_solid(shapes.box(*size))
    inertia = as_tensor(cell.inertia[i] * count + spread[i] * cell.volume for i in range(3))
    return Solid(cell.volume * count, center, inertia)


def enclosed_solid(points: Points, triangles: Triangles) -> Solid:
    """Exact, for a closed mesh with outward winding. Raises for any other."""
    remedy = "Mend it, or pass allow_open_mesh=True for an estimate"
    up, down = edge_uses(triangles)
    if boundary := int((up + down == 1).sum()):
        raise InvalidMeshError(
            f"The mesh is not closed: it has {boundary} boundary edges. {remedy}"
        )
    if uneven := int((up != down).sum()):
        raise InvalidMeshError(
            f"The mesh has flipped or inner faces: winding disagrees at {uneven} edges. {remedy}"
        )
    solid = as_solid(*shapes.solid(points, triangles))
    least = 1e-12 * float((points.max(axis=0) - points.min(axis=0)).max()) ** 3
    if solid.volume < -least:
        raise InvalidMeshError(f"The mesh is inside out. {remedy}")
    if solid.volume <= least:
        raise InvalidMeshError("The mesh encloses no volume")
    if why_impossible(solid.inertia):
        raise InvalidMeshError(f"Part of the mesh is inside out. {remedy}")
    return solid


def estimated_solid(points: Points, triangles: Triangles) -> Solid:
    """From voxels, for a mesh that is open or badly wound."""
    low, high = points.min(axis=0), points.max(axis=0)
    size = (high - low) / _OPEN_MESH_CELLS
    if size.min() > 1e-9 * size.max():
        centers = solid_centers(points, triangles, (low + high) / 2, size, [_OPEN_MESH_CELLS] * 3)
        if len(centers):
            return cells_solid(centers, Vec3(*size.tolist()))
    raise InvalidMeshError("The mesh encloses no volume")
