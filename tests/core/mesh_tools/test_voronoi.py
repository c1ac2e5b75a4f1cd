"""Cutting a closed mesh into Voronoi cells gives closed parts that add up to it."""

import numpy as np
import pytest

import velora_core as core
from velora_core._mesh_tools import voronoi


def box(size=2.0):
    mesh = core.BoxCollider(size, size, size).to_geometry()
    return np.array(mesh.positions), np.array(mesh.indices)


def hollow_box():
    (outer, faces), (inner, _) = box(), box(1.0)
    return np.concatenate([outer, inner]), np.concatenate([faces, faces[:, ::-1] + len(outer)])


def cut(mesh, sites, weights=None, **options):
    sites = np.array(sites, dtype=float)
    weights = np.zeros(len(sites)) if weights is None else np.array(weights, dtype=float)
    return voronoi.cut_into_cells(*mesh, sites, weights, epsilon=1e-9, **options)


def volumes(patches):
    return np.bincount(
        patches.cells[patches.owners], np.linalg.det(patches.points[patches.triangles]) / 6
    )


def areas(patches):
    a, b, c = patches.points[patches.triangles.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def is_closed(patches):
    edges = patches.triangles[:, (0, 1, 1, 2, 2, 0)].reshape(-1, 2)
    return sorted(edges.tolist()) == sorted(edges[:, ::-1].tolist())


@pytest.mark.parametrize("spacing", [0, 0.3])
@pytest.mark.parametrize("count", [1, 2, 5, 200])
def test_each_part_is_closed_and_nearest_to_its_own_site(count, spacing):
    sites = np.random.default_rng(count).uniform(-1, 1, (count, 3))
    patches, neighbors = cut(hollow_box(), sites, spacing=spacing)
    assert is_closed(patches)
    assert volumes(patches).sum() == pytest.approx(7)
    assert areas(patches)[patches.sources[patches.owners] >= 0].sum() == pytest.approx(30)
    distances = np.linalg.norm(patches.points[patches.triangles[:, :1]] - sites, axis=2)
    own = distances[np.arange(len(distances)), patches.cells[patches.owners]]
    assert own == pytest.approx(distances.min(axis=1))
    assert all(cell in neighbors[other] for cell in range(count) for other in neighbors[cell])


def test_a_cut_face_has_the_holes_of_the_solid():
    patches, _ = cut(hollow_box(), [(-1, 0.01, 0), (1, 0.01, 0)])
    assert areas(patches)[patches.across[patches.owners] == 1].sum() == pytest.approx(3)


def test_cuts_in_the_planes_of_faces_leave_no_films():
    steps = (-0.75, -0.25, 0.25, 0.75)
    patches, neighbors = cut(hollow_box(), [(x, y, z) for x in steps for y in steps for z in steps])
    assert is_closed(patches)
    assert sorted(volumes(patches)) == pytest.approx([0] * 8 + [0.125] * 56)
    assert areas(patches).sum() == pytest.approx(56 * 1.5)
    assert max(map(len, neighbors)) == 6


def test_a_weight_moves_a_face_and_a_repeated_site_gets_nothing():
    patches, _ = cut(box(), [(-1, 0, 0), (-1, 0, 0), (1, 0, 0)], [0, 0, -2])
    assert volumes(patches) == pytest.approx([6, 0, 2])


@pytest.mark.parametrize("seed", range(5))
def test_a_surface_that_crosses_itself_still_gives_closed_parts(seed):
    random = np.random.default_rng(seed)
    fine = voronoi.subdivided(*box(), 0.5)
    points = fine.points + random.normal(0, 0.5, fine.points.shape)
    patches, _ = cut((points, fine.triangles), random.uniform(-1, 1, (30, 3)), spacing=0.4)
    assert is_closed(patches)
    assert volumes(patches).sum() == pytest.approx(np.linalg.det(points[fine.triangles]).sum() / 6)


def test_nearest_sites_are_in_order():
    sites, points = np.random.default_rng(0).random((2, 300, 3))
    wanted = np.linalg.norm(points[:, None] - sites, axis=2).argsort(axis=1)[:, :3]
    assert np.array_equal(voronoi.nearest_sites(sites, points, 3), wanted)


def test_a_hull_is_clipped_and_reduced_from_the_inside():
    points = np.random.default_rng(0).normal(size=(2000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    corners, volume = voronoi.clipped_hull(points, np.array([[0, 0, 1, 0.0]]), 1e-9)
    assert len(corners) <= 40
    assert corners[:, 2].max() < 1e-9
    assert 0.85 < volume / (2 * np.pi / 3) < 1
    assert voronoi.clipped_hull(points, np.array([[0, 0, 1, -2.0]]), 1e-9)[1] == 0
