"""What every collider offers: its place, filter, description and triangles."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    MassProperties,
    MeshCollider,
    PlaneCollider,
    Quat,
    RigidBody,
    SphereCollider,
    Vec3,
)

from ..support.scenes import ball, box_mesh, floor, run, shape, world_with

SOLIDS = [BoxCollider(1, 2, 3), SphereCollider(), shape("hull")] + [
    kind(0.5, 2, axis=axis)
    for kind in (CapsuleCollider, CylinderCollider, ConeCollider)
    for axis in "xyz"
]


@pytest.mark.parametrize("collider", SOLIDS, ids=repr)
def test_a_shapes_triangles_enclose_its_mass(collider):
    surface = collider.to_geometry(256)
    drawn, exact = (
        MassProperties.from_mesh(*surface, density=2),
        collider.mass_properties(density=2),
    )
    assert drawn.mass == pytest.approx(exact.mass, rel=1e-3)
    assert drawn.center == pytest.approx(exact.center, abs=1e-4)
    assert np.array(drawn.inertia) == pytest.approx(np.array(exact.inertia), rel=1e-3, abs=1e-9)
    reach = np.linalg.norm(surface.positions, axis=1).max()
    assert reach == pytest.approx(collider.bounding_radius)


def test_shapes_with_no_inside_have_triangles_but_no_mass():
    plane, mesh = PlaneCollider(axis="z"), MeshCollider(*box_mesh(1, 2, 3))
    square = plane.to_geometry(size=4)
    assert np.abs(square.positions).tolist() == [[2, 2, 0]] * 4
    assert square.vertex_normals().tolist() == [[0, 0, 1]] * 4
    assert np.array_equal(mesh.to_geometry().indices, mesh.indices)
    assert plane.mass_properties() is mesh.mass_properties() is None


def test_a_hull_has_whole_faces_and_their_edges():
    corners = box_mesh(2, 4, 6)[0] + 1
    hull = ConvexCollider.from_geometry([*corners, (1, 1, 1), (50, 0, 0)], box_mesh(1, 1, 1)[1])
    assert (len(hull.vertices), len(hull.edges), len(hull.faces)) == (8, 12, 6)
    for normal, offset, rows in hull.faces:
        a, b, c, _ = points = hull.vertices[list(rows)]
        assert points @ normal == pytest.approx([offset] * 4)
        assert (corners @ normal).max() == pytest.approx(offset)
        assert np.cross(b - a, c - b) @ normal > 0
    sheet = ConvexCollider([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    assert (len(sheet.faces), sheet.edges) == (2, ((0, 1), (0, 2), (1, 2)))


def test_a_colliders_pose_follows_its_body():
    part = BoxCollider(position=(1, 0, 0))
    part.set_rotation((0, 0, 0.5))
    RigidBody(
        position=(0, 5, 0), rotation=Quat.from_axis_angle((0, 0, 1), math.pi / 2), collider=part
    )
    assert part.pose.position == pytest.approx((0, 6, 0))
    assert part.pose.rotation.to_euler() == pytest.approx((0, 0, math.pi / 2 + 0.5))
    part.set_rotation(Quat())
    assert part.pose.to_local(part.pose.to_world(Vec3(1, 2, 3))) == pytest.approx((1, 2, 3))
    assert part.rotation == Quat()


def test_filters_say_who_can_collide():
    debris, player = BoxCollider(layers=2, collides_with=(0, 2)), BoxCollider(layers=1)
    assert debris.can_collide_with(BoxCollider())
    assert not debris.can_collide_with(player)
    assert not player.can_collide_with(debris)
    assert not player.can_collide_with(BoxCollider(enabled=False))


def test_a_disabled_collider_keeps_its_mass_and_collides_again_once_enabled():
    ground, body = floor(enabled=False), RigidBody(position=(0, 1, 0), collider=BoxCollider())
    world = world_with(ground, body)
    run(world, 0.5)
    assert body.position.y < 0
    body.collider.enabled = False
    assert body.mass == 1000
    ground.enabled = body.collider.enabled = True
    body.position = (0, 1, 0)
    run(world, 1)
    assert body.position.y == pytest.approx(0.5, abs=1e-3)


def test_a_copy_has_the_owner_but_not_the_listeners():
    original, calls = SphereCollider[str](owner="goblin"), []
    original.signals.on_collision_enter.connect(calls.append)
    clone = original.copy()
    run(world_with(clone, ball(y=1)), 0.1)
    assert (clone.owner, calls) == ("goblin", [])
