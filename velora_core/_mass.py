"""Mass, centre of mass and inertia. Plain floats throughout, so every platform rounds alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from . import _checks as check
from ._errors import InvalidMassError, InvalidMeshError, InvalidValueError
from ._mesh_data import as_points, as_triangles, unmatched_edges, weld
from ._vectors import Quat, QuatLike, Vec3, VecLike
from .kernel.boundary import shapes

Tensor: TypeAlias = tuple[Vec3, Vec3, Vec3]

DEFAULT_DENSITY = 1000.0
_AXES = (Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0))


def _tensor(rows: Iterable[Sequence[float]]) -> Tensor:
    a, b, c = (Vec3(*row) for row in rows)
    return a, b, c


def diagonal(x: float, y: float, z: float) -> Tensor:
    return Vec3(x, 0.0, 0.0), Vec3(0.0, y, 0.0), Vec3(0.0, 0.0, z)


def inverted(tensor: Tensor) -> Tensor:
    a, b, c = tensor
    determinant = a.dot(b.cross(c))
    return b.cross(c) / determinant, c.cross(a) / determinant, a.cross(b) / determinant


def _checked_inertia(value: object) -> Tensor:
    try:
        a, b, c = (check.vector(row, "inertia", 1e30) for row in value)  # type: ignore[attr-defined]
    except (TypeError, ValueError) as error:
        detail = f": {error}" if isinstance(error, InvalidValueError) else ""
        raise InvalidMassError(f"inertia must be three rows of three numbers{detail}") from None
    trace = a.x + b.y + c.z
    if max(abs(a.y - b.x), abs(a.z - c.x), abs(b.z - c.y)) > 1e-6 * abs(trace):
        raise InvalidMassError("inertia must be symmetric")
    if not (a.x > 0 and a.x * b.y > a.y * b.x and a.dot(b.cross(c)) > 1e-200):
        raise InvalidMassError("inertia must be positive about every axis")
    return a, b, c


@dataclass(frozen=True, init=False)
class MassProperties:
    """A mass, its centre, and its inertia tensor about that centre, in one frame."""

    mass: float
    center: Vec3
    inertia: Tensor

    def __init__(self, mass: float, center: VecLike, inertia: Iterable[VecLike]) -> None:
        vars(self).update(
            mass=check.number(mass, "mass", 1e-40, 1e40, InvalidMassError),
            center=check.vector(center, "center"),
            inertia=_checked_inertia(inertia),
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
        return cls._trusted(volume, Vec3(*center), _tensor(inertia))

    @classmethod
    def from_mesh(
        cls,
        positions: object,
        indices: object = None,
        *,
        mass: float | None = None,
        density: float | None = None,
    ) -> MassProperties:
        """Those of the solid inside a closed mesh, wound anticlockwise as seen from outside."""
        if mass is not None and density is not None:
            raise InvalidMassError("Give a mass or a density, not both")
        points = as_points(positions, "positions")
        points, triangles = weld(points, as_triangles(indices, len(points)))
        if open_edges := unmatched_edges(triangles):
            raise InvalidMeshError(f"The mesh is not closed: it has {open_edges} boundary edges")
        solid = cls._of_solid(*shapes.solid(points, triangles))
        if solid.mass <= 1e-12 * float((points.max(axis=0) - points.min(axis=0)).max()) ** 3:
            fault = "is inside out" if solid.mass < 0 else "encloses no volume"
            raise InvalidMeshError(f"The mesh {fault}")
        if mass is not None:
            return solid.with_mass(mass)
        return solid._scaled(check.mass(DEFAULT_DENSITY if density is None else density, "density"))

    @classmethod
    def combine(cls, parts: Iterable[MassProperties]) -> MassProperties:
        """Those of several parts, given in the same frame, as one body."""
        parts = list(parts)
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
            inertia = _tensor(
                inertia[i] + part.inertia[i] + (_AXES[i] * arm.dot(arm) - arm * arm[i]) * part.mass
                for i in range(3)
            )
        return cls._trusted(mass, center, inertia)

    def with_mass(self, mass: float) -> MassProperties:
        """The same shape at another mass."""
        mass = check.mass(mass, "mass")
        return self._trusted(mass, self.center, self._scaled(mass / self.mass).inertia)

    def _scaled(self, factor: float) -> MassProperties:
        inertia = _tensor(row * factor for row in self.inertia)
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
                inertia = _tensor(zip(*map(turn.rotate, inertia), strict=True))
        return self._trusted(self.mass, center + check.vector(position, "position"), inertia)
