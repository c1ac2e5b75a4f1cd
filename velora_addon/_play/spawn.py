"""Finds a free position for the character near the requested starting point.

A start inside a wall or a solid, or under the terrain, moves to free room beside or above. So does
one at the origin that is inside a hollow pillar.
"""

import math
from collections.abc import Callable, Iterator

from velora_core import Collider, Hit, MeshCollider, Vec3, World

_UP = Vec3(0.0, 0.0, 1.0)
# The character controller resolves a penetration of up to this fraction of its radius by itself.
_SLACK = 0.3
# The upward search takes up to this many steps, each a quarter of the character's height.
_RISES = 400


class Spawner:
    def __init__(
        self, world: World, radius: float, height: float, is_solid: Callable[[Collider], bool]
    ) -> None:
        self._world, self._radius, self._height, self._is_solid = world, radius, height, is_solid

    def place(self, feet: Vec3, yaw: float) -> Vec3 | None:
        """Return the position for the feet, or None if there is no ground below or above."""
        free = self._free_near(feet, yaw)
        # The 3D cursor is often still at the origin, which may be inside a mesh by accident. Start
        # on top of that mesh then.
        if feet == Vec3() and (top := self._top_of_hollow(free + _UP * (self._height / 2))):
            free = self._free_near(top.point, yaw)
        if self._world.sphere_cast(
            free + _UP * self._radius, self._test_radius, -_UP, predicate=self._is_solid
        ):
            return free
        above = self._world.raycast_first(free, _UP, predicate=self._is_solid)
        return self._free_near(above.point, yaw) if above else None

    @property
    def _test_radius(self) -> float:
        return self._radius * (1 - _SLACK)

    def _top_of_hollow(self, center: Vec3) -> Hit | None:
        """If the point is inside a mesh that stands on a floor, return the hit on that mesh's top.

        Inside a pillar, rays hit back faces to the sides and above. In a closed room they do below
        too, and the result is None.
        """
        sides = (Vec3(math.cos(turn), math.sin(turn), 0.0) for turn in range(6))
        if self._back_face(center, -_UP) or not all(self._back_face(center, way) for way in sides):
            return None
        return self._back_face(center, _UP)

    def _back_face(self, start: Vec3, direction: Vec3) -> Hit | None:
        hit = self._world.raycast_first(start, direction, predicate=self._is_solid)
        if hit is None or hit.triangle is None or not isinstance(hit.collider, MeshCollider):
            return None
        a, b, c = hit.collider.world_triangle(hit.triangle)
        return hit if (b - a).cross(c - a).dot(direction) > 0 else None

    def _free_near(self, feet: Vec3, yaw: float) -> Vec3:
        return next((spot for spot in self._spots(feet, yaw) if self._is_free(spot)), feet)

    def _spots(self, feet: Vec3, yaw: float) -> Iterator[Vec3]:
        yield feet
        yield feet + _UP * self._radius
        # Try a ring of positions, starting behind the cursor: a cursor placed on a wall means the
        # side from which the user saw it.
        for eighths in (0, 1, -1, 2, -2, 3, -3, 4):
            angle = yaw + eighths * math.pi / 4
            yield feet + Vec3(math.sin(angle), -math.cos(angle), 0.0) * (1.1 * self._radius)
        for rise in range(1, _RISES):
            yield feet + _UP * (rise * self._height / 4)

    def _is_free(self, feet: Vec3) -> bool:
        low, high = (feet + _UP * rise for rise in (self._radius, self._height - self._radius))
        return not self._world.overlap_capsule(
            low, high, self._test_radius, predicate=self._is_solid
        )
