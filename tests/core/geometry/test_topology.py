"""Welding, and counting how triangles meet."""

import numpy as np
import pytest

from velora_core import InvalidValueError, MeshTopology, analyze_topology
from velora_core._geometry.mesh_data import with_area
from velora_core._geometry.tessellation import sphere_triangles
from velora_core._geometry.welding import weld

from ..support.scenes import box_mesh

CORNERS, TRIANGLES = box_mesh(1, 1, 1)
CLOSED = MeshTopology(
    triangle_count=12, boundary_edge_count=0, non_manifold_edge_count=0, is_closed=True
)


def test_a_box_is_closed_however_it_is_given():
    assert analyze_topology(CORNERS, TRIANGLES) == CLOSED
    assert analyze_topology(CORNERS[TRIANGLES].ravel()) == CLOSED
    assert analyze_topology(CORNERS, np.vstack([TRIANGLES[:1, ::-1], TRIANGLES[1:]])) == CLOSED


def test_holes_and_shared_edges_are_counted():
    assert analyze_topology(CORNERS, TRIANGLES[2:]) == (10, 4, 0, False)
    pair = np.vstack([CORNERS, CORNERS + np.array((1, 1, 0))])
    assert analyze_topology(pair, np.vstack([TRIANGLES, TRIANGLES + 8])) == (24, 0, 1, False)


def test_collapsed_triangles_are_skipped():
    assert analyze_topology(CORNERS, np.vstack([TRIANGLES, (0, 0, 1), (2, 2, 2)])) == CLOSED


@pytest.mark.parametrize(
    "mesh", [([],), ([], []), (np.empty((0, 3)),), (CORNERS, []), (np.ones((3, 3)),)]
)
def test_an_empty_mesh_is_not_closed(mesh):
    assert analyze_topology(*mesh) == (0, 0, 0, False)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_the_default_tolerance_follows_the_size(scale):
    positions, indices = sphere_triangles(scale, 100)
    soup = positions[indices.ravel()]
    noise = np.random.default_rng(0).uniform(-scale, scale, soup.shape)
    assert analyze_topology(soup + noise * 3e-7) == (len(indices), 0, 0, True)
    assert not analyze_topology(soup + noise * 1e-4).is_closed


def test_the_tolerance_is_a_distance_wherever_the_vertices_lie():
    rng = np.random.default_rng(1)
    starts = rng.uniform(0, 100, (2000, 3))
    steps = rng.normal(size=starts.shape)
    steps *= 0.01 / np.linalg.norm(steps, axis=1, keepdims=True)
    slivers = np.stack([starts, starts + steps, starts + 200], axis=1).reshape(-1, 3)
    assert analyze_topology(slivers, weld_tolerance=0.01001).triangle_count == 0
    assert analyze_topology(slivers, weld_tolerance=0.00999).triangle_count == 2000


@pytest.mark.parametrize("values", [3, 40, 100_000])
def test_welding_equals_sorting_and_comparing(values):
    rng = np.random.default_rng(values)
    points = (rng.integers(0, values, (9000, 3)) / 7)[rng.integers(0, 9000, 30_000)]
    triangles = rng.integers(0, len(points), (20_000, 3), dtype=np.int32)
    expected, renumbered = np.unique(points[:, ::-1], axis=0, return_inverse=True)
    vertices, welded = weld(points, triangles)
    assert np.array_equal(vertices, expected[:, ::-1])
    assert welded.tolist() == [
        t for t in renumbered.ravel()[triangles].tolist() if len(set(t)) == 3
    ]

    a, b, c = np.rint(points * 7)[triangles.T]
    kept, has_area = with_area(vertices, welded), np.cross(b - a, c - a).any(axis=1)
    assert np.array_equal(vertices[kept], points[triangles[has_area]])
    assert kept.dtype == np.int32


def test_zeros_of_either_sign_are_welded():
    soup = (CORNERS + 0.5)[TRIANGLES.ravel()]
    soup[:18][soup[:18] == 0] = -0.0
    assert analyze_topology(soup, weld_tolerance=0) == CLOSED


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None,), "positions"),
        ((CORNERS,), "whole triangles"),
        ((CORNERS * np.nan, TRIANGLES), "finite"),
        ((CORNERS, TRIANGLES + 1), "out of range"),
        (([], TRIANGLES), "out of range"),
        ((CORNERS, TRIANGLES, -1), "weld_tolerance"),
        (([], None, np.nan), "weld_tolerance"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(InvalidValueError, match=cause):
        analyze_topology(*arguments)
