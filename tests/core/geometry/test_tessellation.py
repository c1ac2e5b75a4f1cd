"""The primitive shapes as triangles."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, MassProperties, analyze_topology, for_each_triangle
from velora_core._geometry.tessellation import (
    TriangleMesh,
    box_triangles,
    capsule_triangles,
    cone_triangles,
    cylinder_triangles,
    plane_triangles,
    sphere_triangles,
)

ROUND = [
    (sphere_triangles, MassProperties.sphere, (1,)),
    (capsule_triangles, MassProperties.capsule, (0.4, 2)),
    (capsule_triangles, MassProperties.capsule, (1, 2)),
    (cylinder_triangles, MassProperties.cylinder, (0.4, 2)),
    (cone_triangles, MassProperties.cone, (0.4, 2)),
]


@pytest.mark.parametrize("segments", [3, 4, 5, 32])
@pytest.mark.parametrize(("make", "sizes"), [(make, sizes) for make, _, sizes in ROUND])
def test_round_shapes_are_closed_welded_and_wound_outwards(make, sizes, segments):
    positions, indices = make(*sizes, segments)
    assert (positions.dtype, indices.dtype) == (np.float64, np.int32)
    assert analyze_topology(positions, indices, 1e-9) == (len(indices), 0, 0, True)
    assert len(positions) == len(indices) / 2 + 2  # Euler's formula
    a, b, c = positions[indices.T]
    assert ((np.cross(b - a, c - a) * a).sum(axis=1) > 0).all()
    assert (positions[:, 1].min(), positions[:, 1].max()) == pytest.approx((-1, 1))
    assert np.hypot(positions[:, 0], positions[:, 2]).max() == pytest.approx(sizes[0])


@pytest.mark.parametrize(("make", "solid", "sizes"), ROUND)
def test_fine_meshes_weigh_what_the_shapes_do(make, solid, sizes):
    found, expected = MassProperties.from_mesh(*make(*sizes, 200)), solid(*sizes)
    assert found.mass == pytest.approx(expected.mass, rel=1e-3)
    assert found.center == pytest.approx(expected.center, abs=1e-9)
    assert np.diag(found.inertia) == pytest.approx(np.diag(expected.inertia), rel=1e-3)


def test_segments_is_the_count_round_the_axis():
    prism = MassProperties.from_mesh(*cylinder_triangles(1, 2, 6), density=1)
    assert prism.mass == pytest.approx(3 * math.sqrt(3))


def test_a_box():
    mesh = box_triangles(2, 4, 6)
    found = MassProperties.from_mesh(*mesh, density=1)
    assert np.array(found.inertia) == pytest.approx(np.diag([208, 160, 80]))
    assert (abs(mesh.positions) == (1, 2, 3)).all()
    assert mesh.vertex_normals() == pytest.approx(np.sign(mesh.positions) / math.sqrt(3))


def test_a_plane_faces_up():
    mesh = plane_triangles(10)
    assert (abs(mesh.positions) == (5, 0, 5)).all()
    assert analyze_topology(*mesh) == (2, 4, 0, False)
    assert (mesh.vertex_normals() == (0, 1, 0)).all()


def test_the_normals_of_a_sphere_point_away_from_its_centre():
    mesh = sphere_triangles(2, 64)
    assert mesh.vertex_normals() == pytest.approx(mesh.positions / 2, abs=0.005)


def test_vertices_with_no_surface_have_zero_normals():
    mesh = TriangleMesh(np.eye(3), np.array([(0, 1, 1)], dtype=np.int32))
    assert np.array_equal(mesh.vertex_normals(), np.zeros((3, 3)))


def test_each_triangle_is_visited_with_or_without_indices():
    mesh, visits = BoxCollider().to_geometry(), []
    corners = mesh.positions[mesh.indices]
    for_each_triangle(*mesh, lambda *triangle: visits.append(triangle))
    for_each_triangle(corners.reshape(-1, 3), None, lambda *triangle: visits.append(triangle))
    assert np.array_equal(visits, [*corners, *corners])
