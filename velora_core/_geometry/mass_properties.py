"""Mass, centre of mass and inertia. Plain floats throughout, so every platform rounds alike."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from reprlib import repr as brief

from .._base import checks as check
from .._base.vectors import Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidMassError, InvalidMeshError
from ..kernel.bindings import shapes
from . import solids
from .inertia import Tensor, checked_inertia, diagonal, principal, scaled_tensor
from .mesh_data import as_points, as_triangles
from .solids import Solid, shape_solid
from .welding import weld_nearby

DEFAULT_DENSITY = 1000.0


@dataclass(frozen=True, init=False)
class MassProperties:
    """A mass, its centre, and its inertia tensor about that centre, in one frame.

    >>> from velora_core import BoxCollider, MassProperties, RigidBody
    >>> hull = MassProperties.box(2, 1, 6, mass=900)
    >>> ballast = MassProperties.point(300, position=(0, -2, 0))
    >>> boat = RigidBody(
    ...     collider=BoxCollider(2, 1, 6), mass_properties=MassProperties.combine([hull, ballast])
    ... )
    >>> boat.mass == 1200 and boat.center_of_mass == (0, -0.5, 0)
    True

    Constructors:

    - `box(width, height, depth)`, `sphere(radius)`: A solid centred on the origin.
    - `capsule`, `cylinder`, `cone`, each `(radius, height, axis="y")`: A solid placed as its
      collider is. A capsule's height is from tip to tip.
    - `from_cells(centers, cell_size)`: Equal cubes.
    - `from_mesh(positions, indices)`: The solid inside a mesh.
    - `point(mass, position)`: A mass with no inertia. Alone, it is refused by a dynamic body.
    - `combine(parts)`: Parts in one frame, as one body.
    - `MassProperties(mass, center, inertia)`: Your own figures.

    The solids take `mass=` or `density=`; the default is a density of 1000.
    `with_mass(mass)` and `placed(position, rotation)` give changed copies. `principal_moments` are
    least first, and `principal_axes` go with them.

    An inertia tensor must be symmetric, with no negative principal moment and none greater than the
    sum of the other two (1% is allowed there for rounding). Otherwise it raises `InvalidMassError`.

    `from_mesh` is exact for a closed mesh wound anticlockwise as seen from outside. One that is
    open, inside out or unevenly wound raises `InvalidMeshError`. With `allow_open_mesh=True` it is
    estimated instead, from 48 voxels along each side of its bounds.

    >>> from velora_core import MassProperties, analyze_topology
    >>> corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    >>> faces = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    >>> analyze_topology(corners, faces).is_closed
    True
    >>> abs(MassProperties.from_mesh(corners, faces, density=6).mass - 1) < 1e-12
    True
    >>> holed = faces[1:]
    >>> analyze_topology(corners, holed).boundary_edge_count == 3
    True
    >>> estimate = MassProperties.from_mesh(corners, holed, density=6, allow_open_mesh=True)
    >>> abs(estimate.mass - 1) < 0.01
    True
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
    def box(
        cls,
        width: float,
        height: float,
        depth: float,
        *,
        mass: float | None = None,
        density: float | None = None,
    ) -> MassProperties:
        """The mass properties of a solid box with these full sizes along x, y and z."""
        sizes = check.size(width, "width"), check.size(height, "height"), check.size(depth, "depth")
        return at_mass_or_density(unchecked(*shape_solid(shapes.box(*sizes))), mass, density)

    @classmethod
    def sphere(
        cls, radius: float, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties:
        """The mass properties of a solid ball."""
        radius = check.size(radius, "radius")
        solid = shape_solid(shapes.capsule(radius, 2 * radius))
        return at_mass_or_density(unchecked(*solid), mass, density)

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
        """The mass properties of a solid capsule. `height` is from tip to tip."""
        sizes = check.size(radius, "radius"), check.size(height, "height")
        solids.require_capsule_height(*sizes)
        solid = shape_solid(shapes.capsule(*sizes))
        return at_mass_or_density(_along_axis(solid, axis), mass, density)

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
        """The mass properties of a solid cylinder."""
        sizes = check.size(radius, "radius"), check.size(height, "height")
        solid = shape_solid(shapes.cylinder(*sizes))
        return at_mass_or_density(_along_axis(solid, axis), mass, density)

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
        """The mass properties of a solid cone. Its tip is along +`axis`, its origin halfway up."""
        sizes = check.size(radius, "radius"), check.size(height, "height")
        solid = shape_solid(shapes.cone(*sizes))
        return at_mass_or_density(_along_axis(solid, axis), mass, density)

    @classmethod
    def point(cls, mass: float, position: VecLike = (0, 0, 0)) -> MassProperties:
        """A mass with no size and no inertia, such as ballast to `combine` with a hull."""
        return unchecked(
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
        """The mass properties of equal solid cubes with these centres."""
        side = check.size(cell_size, "cell_size")
        solid = solids.cells_solid(as_points(centers, "centers"), Vec3(side, side, side))
        return at_mass_or_density(unchecked(*solid), mass, density)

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
        """The mass properties of the inside of a closed mesh, wound anticlockwise from outside.

        `weld_tolerance` is as for `analyze_topology`. With `allow_open_mesh`, a mesh that is open
        or badly wound is not refused, but estimated from voxels.
        """
        allow_open_mesh = check.flag(allow_open_mesh, "allow_open_mesh")
        points = as_points(positions, "positions")
        points, triangles = weld_nearby(points, as_triangles(indices, len(points)), weld_tolerance)
        if not len(triangles):
            raise InvalidMeshError("The mesh encloses no volume: welding leaves it no triangles")
        try:
            solid = solids.enclosed_solid(points, triangles)
        except InvalidMeshError:
            if not allow_open_mesh:
                raise
            solid = solids.estimated_solid(points, triangles)
        return at_mass_or_density(unchecked(*solid), mass, density)

    @classmethod
    def combine(cls, parts: Iterable[MassProperties]) -> MassProperties:
        """The mass properties of several parts, given in the same frame, as one body."""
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
        return unchecked(*solids.as_solid(*shapes.combined(parts)))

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
        return unchecked(mass, self.center, scaled_tensor(self.inertia, mass / self.mass))

    def placed(
        self, position: VecLike = (0, 0, 0), rotation: QuatLike = (0, 0, 0, 1)
    ) -> MassProperties:
        """These mass properties after a rotation and then a translation."""
        turn = check.rotation(rotation, "rotation")
        return transformed(self, check.vector(position, "position"), turn)


def unchecked(mass: float, center: Vec3, inertia: Tensor) -> MassProperties:
    """Skips the constructor's checks, for values that the engine has computed itself."""
    properties = MassProperties.__new__(MassProperties)
    values = vars(properties)
    values["mass"], values["center"], values["inertia"] = mass, center, inertia
    return properties


def transformed(
    properties: MassProperties, position: Vec3, rotation: Quat, axis: int = 1
) -> MassProperties:
    """Turned from y to `axis`, rotated by a unit quaternion, and then translated."""
    return unchecked(*solids.as_solid(*shapes.placed(properties, position, rotation, axis)))


def at_density(solid: MassProperties, density: float) -> MassProperties:
    """`solid` is at a density of 1."""
    return unchecked(solid.mass * density, solid.center, scaled_tensor(solid.inertia, density))


def at_mass_or_density(
    solid: MassProperties, mass: float | None, density: float | None
) -> MassProperties:
    """`solid` is at a density of 1. With neither argument, the density is `DEFAULT_DENSITY`."""
    if mass is not None and density is not None:
        raise InvalidMassError("Give a mass or a density, not both")
    if mass is not None:
        return solid.with_mass(mass)
    return at_density(solid, check.mass(DEFAULT_DENSITY if density is None else density, "density"))


def _along_axis(solid: Solid, axis: str) -> MassProperties:
    """Turns a solid of revolution from y to `axis` by swapping components, which is exact."""
    index = "xyz".index(check.choice(axis, "axis", "xyz"))
    center, moments = [0.0] * 3, [solid.inertia[0].x] * 3
    center[index], moments[index] = solid.center.y, solid.inertia[1].y
    return unchecked(solid.volume, Vec3(*center), diagonal(*moments))
