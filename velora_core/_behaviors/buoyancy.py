"""`Buoyancy`: the lift and the drag of water."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .._base.setting import Setting
from .._base.vectors import Vec3
from .._errors import InvalidMeshError
from .._geometry.voxels import Voxels
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.collider_shapes import BuiltInCollider
from .._world.kernel_behavior import BUOYANCY, Record, Synced
from .._world_json.parts import part_to_json
from .checks import at_least_zero, one_of, positive
from .media import FluidBehavior, Water

_CUSTOM_CELLS = 24  # along the longest side of a hull that has a custom shape


class Buoyancy(FluidBehavior):
    """Lets a body float. It displaces its `hull`, or else its own colliders.

    >>> from velora_core import BoxCollider, Buoyancy, RigidBody, Water, World
    >>> world = World()
    >>> crate = world.add(RigidBody(collider=BoxCollider(1, 1, 1), density=900))
    >>> _ = crate.add_behavior(Buoyancy(Water(height=0)))
    >>> while not crate.is_sleeping:
    ...     world.step_once()
    >>> abs(crate.position.y + 0.4) < 0.0005
    True

    `Buoyancy(water, ...)` takes these, with their defaults:

    - `hull` (None): What displaces water, in the body's frame: `Voxels`, a collider, or else the
      body's colliders. Fixed once made.
    - `volume` (None): Replaces the hull's volume, as when its parts overlap. Fixed once made.
    - `linear_drag`, `angular_drag` (1, 1): Rates in 1/s, for a body as heavy as the water that it
      displaces. A yacht has about 0.06.
    - `heave_damping` (3): A further rate for vertical motion, against the water's own rise.
    - `slam_coefficient` (1): Vertical drag that grows with the square of the speed.

    It reports `submerged_fraction` and `last_force`. A collider becomes 8 x 8 x 8 cells, each of
    which goes from dry to wet over its own height. The surface counts as a plane across each 4 x 4
    x 4 cells, so give a long hull finer `Voxels` to feel short waves. Bodies make no waves and
    carry no added mass.
    """

    _kind, _medium_name = BUOYANCY, "water"
    water: Setting[Water] = Setting(one_of(Water), "_medium_changed")
    heave_damping = Synced(at_least_zero)
    linear_drag = Synced(at_least_zero)
    angular_drag = Synced(at_least_zero)
    slam_coefficient = Synced(at_least_zero)

    def __init__(
        self,
        water: Water,
        hull: Voxels | Collider | None = None,
        *,
        volume: float | None = None,
        heave_damping: float = 3.0,
        linear_drag: float = 1.0,
        angular_drag: float = 1.0,
        slam_coefficient: float = 1.0,
    ) -> None:
        self.water, self.heave_damping = water, heave_damping
        self.linear_drag, self.angular_drag = linear_drag, angular_drag
        self.slam_coefficient = slam_coefficient
        self._hull: Voxels | Collider | None = one_of(Voxels, Collider, type(None))(hull, "hull")
        self._volume = None if volume is None else positive(volume, "volume")
        super().__init__()
        self._is_voxelised = False  # Python has made the cells of its body's colliders
        if isinstance(hull, Collider):
            self._hull = _solids_among([hull])[0].copy()

    @property
    def hull(self) -> Voxels | Collider | None:
        return self._hull

    @property
    def volume(self) -> float | None:
        return self._volume

    @property
    def submerged_fraction(self) -> float:
        """The fraction of the hull's volume that was under water in the last step."""
        return self._readings()[0]

    @property
    def last_force(self) -> Vec3:
        """The sum of buoyancy and drag in the last step."""
        return self._readings()[1]

    def attach(self, body: RigidBody) -> None:
        if self._hull is None:
            _solids_among(body.colliders)
        super().attach(body)

    def _settings(self) -> Record:
        hull = self._hull
        if isinstance(hull, Collider) and not isinstance(hull, BuiltInCollider):
            return super()._settings() | self._voxelised([hull])
        return super()._settings() | hull_record(hull) | {"volume": self._volume}

    def _shape_changed(self, body: RigidBody) -> None:
        solids = [each for each in body.colliders if each.volume > 0 and not each.trigger]
        is_custom = not all(isinstance(each, BuiltInCollider) for each in solids)
        if self._hull is None and solids and (is_custom or self._is_voxelised):
            self._is_voxelised = True
            for name, value in self._voxelised(solids).items():
                self._send(name, value)

    def _voxelised(self, solids: list[Collider]) -> Record:
        """The kernel cannot look inside a custom shape, so it is given voxels."""
        meshes = [each.to_geometry(24) for each in solids]
        placed = [
            mesh.positions @ np.array(each.rotation.to_matrix()).T + each.position
            for each, mesh in zip(solids, meshes, strict=True)
        ]
        side = float(np.ptp(np.concatenate(placed), axis=0).max()) / _CUSTOM_CELLS
        centers = [
            Voxels.from_mesh(points, mesh.indices, cell_size=side).centers
            for points, mesh in zip(placed, meshes, strict=True)
        ]
        volume = self._volume or sum(each.volume for each in solids)
        return {"voxels": {"centers": np.concatenate(centers), "cell_size": side}, "volume": volume}


def _solids_among(colliders: Iterable[Collider]) -> list[Collider]:
    if solids := [each for each in colliders if each.volume > 0 and not each.trigger]:
        return solids
    raise InvalidMeshError(
        "The hull has no volume, so it cannot float. Give it a solid collider, or Voxels"
    )


def hull_record(hull: Voxels | Collider | None) -> Record:
    if isinstance(hull, Voxels):
        return {"voxels": {"centers": hull.centers.ravel(), "cell_size": hull.cell_size}}
    return {} if hull is None else {"collider": part_to_json(hull)}
