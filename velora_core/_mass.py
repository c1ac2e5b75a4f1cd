"""Mass, centre of mass and inertia. Plain floats throughout, so every platform rounds alike."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from reprlib import repr as brief

from . import _checks as check
from ._errors import InvalidMassError, InvalidMeshError, InvalidValueError
from ._inertia import Tensor as Tensor
from ._inertia import as_tensor, checked_inertia, impossibility, principal
from ._inertia import diagonal as diagonal
from ._inertia import inverted as inverted
from ._mesh_data import Points, Triangles, as_points, as_triangles, edge_uses
from ._seams import close_seams
from ._vectors import AXES, Quat, QuatLike, Vec3, VecLike
from ._voxel_grid import solid_centers
from .kernel.boundary import shapes

DEFAULT_DENSITY = 1000.0
# An open mesh is weighed on this many cells along each side, so a plank does as well as a cube.
_OPEN_MESH_CELLS = 48


@dataclass(frozen=True, init=False)
class MassProperties:
    """A mass, its centre, and its inertia tensor about that centre, in one frame.

    The solids take a `mass` or a `density`, which is 1000 if neither is given. They are sized and
    centred as the colliders of the same names are.
    """

    mass: float
    center: Vec3
    inertia: Tensor

    def __init__(self, mass: float, center: VecLike, inertia: Iterable[VecLike]) -> None:
        vars(self).update(
            mass=check.number(mass, "mass", 1e-40, 1e40, InvalidMassError),
            center=check.vector(center, "center"),
            inertia=checked_inertia(inertia),
        )

    @classmethod
    def _trusted(cls, mass: float, center: Vec3, inertia: Tensor) -> MassProperties:
        properties = cls.__new__(cls)
        vars(properties).update(mass=mass, center=center, inertia=inertia)
        return properties

    @classmethod
    def _of_solid(
        cls, volume: float, center: Sequence[float], inertia: Iterable[Sequence[float]]
    ) -> MassProperties:
        return cls._trusted(volume, Vec3(*center), as_tensor(inertia))

    @classmethod
    def box(
        cls,
        width: float,
        height: float,
        depth: float,
        *,
        mass: float | None = None,
        density: float | None = None,
    ) -> MassProperties:
        """Those of a solid box with these full sizes along x, y and z."""
        sizes = check.size(width, "width"), check.size(height, "height"), check.size(depth, "depth")
        return box_solid(*sizes)._weighed(mass, density)

    @classmethod
    def sphere(
        cls, radius: float, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties:
        """Those of a solid ball."""
        return sphere_solid(check.size(radius, "radius"))._weighed(mass, density)

    @classmethod
    def capsule(
        cls,
        radius: float,
        height: float,
        *,
        axis: str = "y",
        mass: float | None = None,
        density: float | None = None,
    ) -> MassProperties:
        """Those of a solid capsule. `height` is from tip to tip."""
        r, h = check.size(radius, "radius"), check.size(height, "height")
        require_capsule_height(r, h)
        return capsule_solid(r, h)._along(axis)._weighed(mass, density)

    @classmethod
    def cylinder(
        cls,
        radius: float,
        height: float,
        *,
        axis: str = "y",
        mass: float | None = None,
        density: float | None = None,
    ) -> MassProperties:
        """Those of a solid cylinder."""
        r, h = check.size(radius, "radius"), check.size(height, "height")
        return cylinder_solid(r, h)._along(axis)._weighed(mass, density)

    @classmethod
    def cone(
        cls,
        radius: float,
        height: float,
        *,
        axis: str = "y",
        mass: float | None = None,
        density: float | None = None,
    ) -> MassProperties:
        """Those of a solid cone with its tip along +`axis` and its origin halfway up."""
        r, h = check.size(radius, "radius"), check.size(height, "height")
        return cone_solid(r, h)._along(axis)._weighed(mass, density)

    @classmethod
    def point(cls, mass: float, position: VecLike = (0, 0, 0)) -> MassProperties:
        """A mass with no size and no inertia, such as ballast to `combine` with a hull."""
        return cls._trusted(
            check.mass(mass, "mass"), check.vector(position, "position"), diagonal(0.0, 0.0, 0.0)
        )

    @classmethod
    def from_cells(
        cls,
        centers: object,
        cell_size: float,
        *,
        mass: float | None = None,
        density: float | None = None,
    ) -> MassProperties:
        """Those of equal solid cubes with these centres."""
        side = check.size(cell_size, "cell_size")
        return cells_solid(as_points(centers, "centers"), Vec3(side, side, side))._weighed(
            mass, density
        )

    @classmethod
    def from_mesh(
        cls,
        positions: object,
        indices: object = None,
        *,
        mass: float | None = None,
        density: float | None = None,
        weld_tolerance: float | None = None,
        allow_open_mesh: bool = False,
    ) -> MassProperties:
        """Those of the solid inside a closed mesh, wound anticlockwise as seen from outside.

        `weld_tolerance` is as for `analyze_topology`. With `allow_open_mesh`, a mesh that is open
        or badly wound is not refused, but estimated from voxels.
        """
        allow_open_mesh = check.flag(allow_open_mesh, "allow_open_mesh")
        points = as_points(positions, "positions")
        points, triangles = close_seams(points, as_triangles(indices, len(points)), weld_tolerance)
        if not len(triangles):
            raise InvalidMeshError("The mesh encloses no volume: welding leaves it no triangles")
        try:
            solid = _enclosed_solid(points, triangles)
        except InvalidMeshError:
            if not allow_open_mesh:
                raise
            solid = _estimated_solid(points, triangles)
        return solid._weighed(mass, density)

    @classmethod
    def combine(cls, parts: Iterable[MassProperties]) -> MassProperties:
        """Those of several parts, given in the same frame, as one body."""
        if not isinstance(parts, Iterable):
            raise InvalidMassError(f"parts must be a list of MassProperties, not {brief(parts)}")
        parts = list(parts)
        for part in parts:
            if not isinstance(part, MassProperties):
                raise InvalidMassError(f"Each part must be a MassProperties, not {brief(part)}")
        if not parts:
            raise InvalidMassError("There are no parts to combine")
        if len(parts) == 1:
            return parts[0]
        mass, moment = 0.0, Vec3()
        for part in parts:
            mass += part.mass
            moment += part.center * part.mass
        center = moment / mass
        inertia = diagonal(0.0, 0.0, 0.0)
        for part in parts:
            arm = part.center - center
            inertia = as_tensor(
                inertia[i] + part.inertia[i] + (AXES[i] * arm.dot(arm) - arm * arm[i]) * part.mass
                for i in range(3)
            )
        return cls._trusted(mass, center, inertia)

    @property
    def principal_moments(self) -> Vec3:
        """The moments of inertia about `principal_axes`, least first."""
        return Vec3(*(max(0.0, moment) for moment in principal(self.inertia)[0]))

    @property
    def principal_axes(self) -> tuple[Vec3, Vec3, Vec3]:
        """The three unit axes about which it spins without wobbling, as a right-handed set."""
        return principal(self.inertia)[1]

    def with_mass(self, mass: float) -> MassProperties:
        """The same shape at another mass."""
        mass = check.mass(mass, "mass")
        return self._trusted(mass, self.center, self._scaled(mass / self.mass).inertia)

    def _weighed(self, mass: float | None, density: float | None) -> MassProperties:
        """These, which are at a density of 1, at the mass or density that a caller asked for."""
        if mass is not None and density is not None:
            raise InvalidMassError("Give a mass or a density, not both")
        if mass is not None:
            return self.with_mass(mass)
        return self._scaled(check.mass(DEFAULT_DENSITY if density is None else density, "density"))

    def _along(self, axis: str) -> MassProperties:
        """These, of a solid of revolution about y, stood along `axis` with no rounding."""
        index = "xyz".index(check.choice(axis, "axis", "xyz"))
        center, moments = [0.0] * 3, [self.inertia[0].x] * 3
        center[index], moments[index] = self.center.y, self.inertia[1].y
        return self._trusted(self.mass, Vec3(*center), diagonal(*moments))

    def _scaled(self, factor: float) -> MassProperties:
        inertia = as_tensor(row * factor for row in self.inertia)
        return self._trusted(self.mass * factor, self.center, inertia)

    def placed(
        self, position: VecLike = (0, 0, 0), rotation: QuatLike = (0, 0, 0, 1)
    ) -> MassProperties:
        """The same, turned and then moved."""
        turn = check.rotation(rotation, "rotation")
        center, inertia = self.center, self.inertia
        if turn != Quat():
            center = turn.rotate(center)
            for _ in range(2):
                inertia = as_tensor(zip(*map(turn.rotate, inertia), strict=True))
        return self._trusted(self.mass, center + check.vector(position, "position"), inertia)


def require_capsule_height(r: float, h: float) -> None:
    if h < 2 * r * (1 - 1e-6):
        raise InvalidValueError(
            f"A capsule's height is from tip to tip, so it must be at least twice its radius "
            f"({2 * r:g}), not {h:g}"
        )


# The solids below are unchecked and at a density of 1. The round ones stand along y.


def _upright_solid(volume: float, across: float, along: float, y: float = 0.0) -> MassProperties:
    """A solid of revolution about y, from its inertia for each unit of mass."""
    inertia = diagonal(volume * across, volume * along, volume * across)
    return MassProperties._trusted(volume, Vec3(0.0, y, 0.0), inertia)


def _ball_volume(radius: float) -> float:
    return 4 / 3 * math.pi * radius * radius * radius


def box_solid(x: float, y: float, z: float) -> MassProperties:
    scale = x * y * z / 12
    inertia = diagonal(scale * (y * y + z * z), scale * (x * x + z * z), scale * (x * x + y * y))
    return MassProperties._trusted(x * y * z, Vec3(), inertia)


def sphere_solid(r: float) -> MassProperties:
    return _upright_solid(_ball_volume(r), 0.4 * r * r, 0.4 * r * r)


def capsule_solid(r: float, h: float) -> MassProperties:
    length = max(0.0, h - 2 * r)
    tube, caps = math.pi * r * r * length, _ball_volume(r)
    across = tube * (r * r / 4 + length * length / 12)
    across += caps * (0.4 * r * r + length * length / 4 + 3 / 8 * length * r)
    along = (tube / 2 + caps * 0.4) * r * r
    volume = tube + caps
    return _upright_solid(volume, across / volume, along / volume)


def cylinder_solid(r: float, h: float) -> MassProperties:
    return _upright_solid(math.pi * r * r * h, r * r / 4 + h * h / 12, r * r / 2)


def cone_solid(r: float, h: float) -> MassProperties:
    across = 3 / 20 * r * r + 3 / 80 * h * h
    return _upright_solid(math.pi * r * r * h / 3, across, 0.3 * r * r, -h / 4)


def cells_solid(centers: Points, size: Vec3) -> MassProperties:
    # fsum rounds once, so the answer depends on neither the order nor NumPy's way of summing.
    count = len(centers)
    center = Vec3(*(math.fsum(column.data) / count for column in centers.T))
    x, y, z = (centers[:, axis] - center[axis] for axis in range(3))
    xx, yy, zz, xy, xz, yz = (
        math.fsum((a * b).data) for a, b in ((x, x), (y, y), (z, z), (x, y), (x, z), (y, z))
    )
    spread = as_tensor([(yy + zz, -xy, -xz), (-xy, xx + zz, -yz), (-xz, -yz, xx + yy)])
    cell = box_solid(*size)
    inertia = as_tensor(cell.inertia[i] * count + spread[i] * cell.mass for i in range(3))
    return MassProperties._trusted(cell.mass * count, center, inertia)


def _enclosed_solid(points: Points, triangles: Triangles) -> MassProperties:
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
    solid = MassProperties._of_solid(*shapes.solid(points, triangles))
    least = 1e-12 * float((points.max(axis=0) - points.min(axis=0)).max()) ** 3
    if solid.mass < -least:
        raise InvalidMeshError(f"The mesh is inside out. {remedy}")
    if solid.mass <= least:
        raise InvalidMeshError("The mesh encloses no volume")
    if impossibility(solid.inertia):
        raise InvalidMeshError(f"Part of the mesh is inside out. {remedy}")
    return solid


def _estimated_solid(points: Points, triangles: Triangles) -> MassProperties:
    low, high = points.min(axis=0), points.max(axis=0)
    size = (high - low) / _OPEN_MESH_CELLS
    if size.min() > 1e-9 * size.max():
        centers = solid_centers(points, triangles, (low + high) / 2, size, [_OPEN_MESH_CELLS] * 3)
        if len(centers):
            return cells_solid(centers, Vec3(*size.tolist()))
    raise InvalidMeshError("The mesh encloses no volume")
