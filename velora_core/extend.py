"""New shapes, written in plain Python. They slow only the pairs and queries that involve them.

Derive from `Collider`, give the class a `shape` name and a `bounding_radius` or `bounds_at(pose)`,
and register it with `velora_core.extend`.

>>> from velora_core import Collider, RigidBody, SphereCollider, World
>>> from velora_core.extend import register_triangle_shape
>>> class Sail(Collider):
...     shape = "sail"
...     bounding_radius = 3
>>> def triangles(sail, pose, region, visit):
...     visit(*map(pose.to_world, [(-2, 0, -2), (0, 0, 2), (2, 0, -2)]))
>>> register_triangle_shape(Sail, triangles)
>>> world = World()
>>> _ = world.add(Sail(position=(0, 1, 0)))
>>> ball = world.add(RigidBody(position=(0, 2, 0), collider=SphereCollider(0.25)))
>>> for _ in range(240):
...     world.step_once()
>>> abs(ball.position.y - 1.25) < 0.001
True

- `register_triangle_shape(shape, for_each_triangle, one_sided=False)`: Gives collisions with convex
  shapes and planes, and every query. `for_each_triangle(collider, pose, region, visit)` visits at
  least the triangles that reach into `region`, a `Box3`.
- `register_ray_test(shape, test)`: Gives ray casts. `test(collider, pose, origin, direction,
  max_distance)` returns a `SweepHit(distance, point, normal)` or None.
- `register_collision_test(shape_a, shape_b, test)`: Gives collisions of that pair, in either order.
  `test(a, pose_a, b, pose_b, contacts, margin)` appends a `ContactPoint(point_a, point_b, normal,
  depth)` wherever they are within `margin`. The normal runs from b to a.

Poses, regions and points are in the world. A test can be built from `collide`, `triangle_test_for`,
`ray_triangle` and `is_active_edge`, which call the engine's own routines. To put the shape on a
dynamic body, define `mass_properties(*, mass=None, density=None)`. Call `shape_changed()` after
changing its form.

- These functions run in the middle of a step, and must not use the world.
- Casts and overlaps do not see a shape that has no triangles.
- Custom shapes and behaviours are saved only if they are registered.
"""

from collections.abc import Callable as _Callable

from ._base import checks as _check
from ._base.checks import number as check_number
from ._base.checks import vector as check_vector
from ._base.setting import Setting
from ._base.vectors import VecLike as _VecLike
from ._errors import InvalidValueError as _InvalidValueError
from ._geometry.closest_points import placed_triangle as _placed_triangle
from ._geometry.ray import ray_triangle
from ._geometry.results import ColliderPose, ContactPoint, SweepHit
from ._geometry.results import Placed as _Placed
from ._geometry.results import to_contact_point as _to_contact_point
from ._world.collider import Collider
from ._world.collider import is_convex as _is_convex
from ._world.collider import placed_shape as _placed_shape
from ._world.custom_shapes import (
    ALL_EDGES,
    TriangleVisitor,
    register_collision_test,
    register_ray_test,
    register_triangle_shape,
)
from ._world_json.registry import register_saved_behavior, register_saved_shape
from .kernel.bindings import shape_queries as _shape_queries

__all__ = [
    "ALL_EDGES",
    "Collider",
    "ColliderPose",
    "ContactPoint",
    "Setting",
    "SweepHit",
    "TriangleVisitor",
    "check_number",
    "check_vector",
    "collide",
    "is_active_edge",
    "ray_triangle",
    "register_collision_test",
    "register_ray_test",
    "register_saved_behavior",
    "register_saved_shape",
    "register_triangle_shape",
    "triangle_test_for",
]

_FLAT_COSINE = 0.9961946980917455  # 5 degrees


def is_active_edge(
    normal: _VecLike, start: _VecLike, end: _VecLike, neighbour_corner: _VecLike | None
) -> bool:
    """Whether a mesh edge can give a contact normal: if it is a border, or folds by over 5 degrees.

    It runs from `start` to `end` in the triangle with this normal. `neighbour_corner` is the far
    corner of the triangle across it, or None.
    """
    normal, start = _check.direction(normal, "normal"), _check.vector(start, "start")
    edge = _check.vector(end, "end") - start
    if neighbour_corner is None:
        return True
    across = _check.vector(neighbour_corner, "neighbour_corner") - start
    return across.cross(edge).normalized().dot(normal) < _FLAT_COSINE


def collide(
    a: Collider,
    pose_a: ColliderPose,
    b: Collider,
    pose_b: ColliderPose,
    contacts: list[ContactPoint] | None = None,
    margin: float = 0.0,
) -> list[ContactPoint]:
    """The contact points that a step would find between two colliders.

    They are appended to `contacts`, if that is given.
    """
    first = _placed_shape(_check.instance(a, "a", Collider), _checked(pose_a))
    second = _placed_shape(_check.instance(b, "b", Collider), _checked(pose_b))
    return _add_points(first, second, contacts, margin)


def triangle_test_for(collider: Collider, pose: ColliderPose) -> _Callable[..., list[ContactPoint]]:
    """A function that collides a convex collider, as a, with one two-sided triangle.

    It is called as `test(first, second, third, contacts=None, margin=0)`, like `collide`.
    """
    if not _is_convex(_check.instance(collider, "collider", Collider)):
        raise _InvalidValueError(f"{collider!r} is not convex")
    placed = _placed_shape(collider, _checked(pose))

    def test(
        first: _VecLike,
        second: _VecLike,
        third: _VecLike,
        contacts: list[ContactPoint] | None = None,
        margin: float = 0.0,
    ) -> list[ContactPoint]:
        corners = [_check.vector(corner, "Each corner") for corner in (first, second, third)]
        return _add_points(placed, _placed_triangle(corners), contacts, margin)

    return test


def _add_points(
    a: _Placed, b: _Placed, contacts: list[ContactPoint] | None, margin: float
) -> list[ContactPoint]:
    rows = _shape_queries.contact_points(a, b, _check.not_negative(margin, "margin"))
    contacts = [] if contacts is None else contacts
    contacts += map(_to_contact_point, rows)
    return contacts


def _checked(pose: ColliderPose) -> ColliderPose:
    position, rotation = _check.instance(pose, "pose", ColliderPose)
    return ColliderPose(_check.vector(position, "position"), _check.rotation(rotation, "rotation"))
