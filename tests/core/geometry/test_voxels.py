"""Voxels, against shapes whose insides are known."""

import itertools
import math

import numpy as np
import pytest

from velora_core import DEFAULT_CELLS_ALONG_LONGEST_SIDE, InvalidValueError, Quat, Voxels
from velora_core._geometry.tessellation import sphere_triangles

from ..support.scenes import box_mesh

CORNERS, TRIANGLES = box_mesh(1, 1, 1)


@pytest.mark.parametrize("offset", [0, 1000.3])
def test_a_unit_cube_is_a_thousand_cells(offset):
    voxels = Voxels.from_mesh(CORNERS + offset, TRIANGLES, 0.1)
    assert voxels.count == len(voxels) == 1000
    assert (voxels.cell_size, voxels.cell_volume, voxels.volume) == pytest.approx((0.1, 0.001, 1))
    expected = np.array(list(itertools.product(np.linspace(-0.45, 0.45, 10), repeat=3)))
    assert voxels.centers - offset == pytest.approx(expected, abs=1e-9)
    with pytest.raises(ValueError, match="read-only"):
        voxels.centers[0] = 0


def test_the_default_cell_is_a_sixteenth_of_the_longest_side():
    corners, triangles = box_mesh(2, 4, 1)
    voxels = Voxels.from_mesh(np.vstack([corners, (99, 99, 99)]), triangles)
    assert voxels.cell_size == 4 / DEFAULT_CELLS_ALONG_LONGEST_SIDE == 0.25
    assert len(voxels) == 8 * 16 * 4
    assert len(Voxels.from_mesh(corners, triangles, cells_along_longest_side=4)) == 8


@pytest.mark.parametrize("segments", [64, 320])
def test_a_sphere_has_its_volume(segments):
    voxels = Voxels.from_mesh(*sphere_triangles(1, segments), cell_size=0.05)
    assert voxels.volume == pytest.approx(4 / 3 * math.pi, rel=0.015)
    assert np.linalg.norm(voxels.centers, axis=1).max() < 1


@pytest.mark.parametrize("seed", range(5))
def test_a_turned_box_holds_exactly_the_cells_inside_it(seed):
    turn = np.array(Quat(*np.random.default_rng(seed).normal(size=4)).to_matrix())
    corners, triangles = box_mesh(1, 2, 3)
    centers = Voxels.from_mesh(corners @ turn.T, triangles, 0.13).centers
    lattice = centers[0] + (np.indices((61,) * 3).reshape(3, -1).T - 30) * 0.13
    inside = (abs(lattice @ turn) < (0.5, 1, 1.5)).all(axis=1)
    assert centers == pytest.approx(lattice[inside], abs=1e-9)


def test_winding_and_one_missing_face_do_not_matter():
    assert len(Voxels.from_mesh(CORNERS, TRIANGLES[:, ::-1], 0.1)) == 1000
    for face in range(6):
        rest = np.delete(TRIANGLES, [2 * face, 2 * face + 1], axis=0)
        assert len(Voxels.from_mesh(CORNERS[rest.ravel()], cell_size=0.1)) == 1000


@pytest.mark.parametrize(("inner", "cells"), [(0.6, 6), (0.5, 5)])
def test_a_cavity_is_empty_even_with_walls_through_cell_centres(inner, cells):
    corners, triangles = np.vstack([CORNERS, CORNERS * inner]), [TRIANGLES, TRIANGLES + 8]
    assert len(Voxels.from_mesh(corners, np.vstack(triangles), 0.1)) == 1000 - cells**3


def test_mass_properties_are_those_of_the_box_that_is_filled():
    corners, triangles = box_mesh(2, 4, 6)
    voxels = Voxels.from_mesh(corners + np.array((5, -3, 1)), triangles, 0.5)
    found = voxels.mass_properties(mass=48)
    assert found.center == pytest.approx((5, -3, 1))
    assert np.array(found.inertia) == pytest.approx(np.diag([208, 160, 80]))
    assert voxels.mass_properties().mass == pytest.approx(48_000)
    assert Voxels(voxels.centers, 0.5).mass_properties(density=2).mass == pytest.approx(96)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Voxels.from_mesh([]), "empty"),
        (lambda: Voxels.from_mesh(CORNERS, TRIANGLES[:2]), "flat"),
        (lambda: Voxels.from_mesh(CORNERS, TRIANGLES[2:6]), "encloses no cell"),
        (lambda: Voxels.from_mesh(CORNERS, TRIANGLES, 0), "cell_size"),
        (lambda: Voxels.from_mesh(CORNERS, TRIANGLES, 1e-6), "limit is 10,000,000"),
        (lambda: Voxels.from_mesh(CORNERS, TRIANGLES, None, 2.5), "cells_along_longest_side"),
        (lambda: Voxels([(0, 0, math.nan)], 1), "finite"),
        (lambda: Voxels([(0, 0, 0)], 1).mass_properties(mass=1, density=1), "not both"),
    ],
)
def test_bad_input(make, cause):
    with pytest.raises(InvalidValueError, match=cause):
        make()
