"""Colliders fitted to points."""

import math

import numpy as np
import pytest

from velora_core import SHORTHANDS, InvalidMeshError, InvalidValueError, RigidBody, fit_collider

from ..support.scenes import box_mesh, floor, run, world_with

CORNERS, TRIANGLES = box_mesh(1, 4, 2)
PLACE = np.array((5, -3, 1))
SOLIDS = [shape for shape in SHORTHANDS if shape != "mesh"]


@pytest.mark.parametrize(
    ("shape", "axis", "expected"),
    [
        ("box", "y", {"width": 1, "height": 4, "depth": 2}),
        ("sphere", "y", {"radius": math.sqrt(21) / 2}),
        ("cylinder", "y", {"radius": 1, "height": 4, "axis": "y"}),
        ("cylinder", "x", {"radius": 2, "height": 1, "axis": "x"}),
        ("cone", "z", {"radius": 2, "height": 2, "axis": "z"}),
        ("capsule", "y", {"radius": 1, "height": 4}),
        ("capsule", "x", {"radius": 2, "height": 4, "axis": "x"}),
    ],
)
def test_sizes_and_place(shape, axis, expected):
    collider = fit_collider(shape, CORNERS + PLACE, axis=axis)
    assert {key: getattr(collider, key) for key in expected} == expected
    assert collider.position == tuple(PLACE)


def test_hulls_and_meshes_keep_the_frame_of_their_points():
    hull = fit_collider("convex", np.vstack([CORNERS, CORNERS / 2]) + PLACE)
    assert hull.volume == pytest.approx(8)
    assert RigidBody(collider=hull).center_of_mass == pytest.approx(PLACE)
    mesh = fit_collider("mesh", CORNERS + PLACE, indices=TRIANGLES)
    assert np.array_equal(mesh.positions + mesh.position, CORNERS + PLACE)


@pytest.mark.parametrize("shape", SHORTHANDS)
def test_options_are_passed_on_and_unused_points_ignored(shape):
    stray = np.vstack([CORNERS, (50, 50, 50)])
    collider = fit_collider(shape, stray, indices=TRIANGLES, friction=0.9, name="crate")
    assert (collider.shape, collider.friction, collider.name) == (shape, 0.9, "crate")
    assert collider.volume == fit_collider(shape, CORNERS, indices=TRIANGLES).volume


@pytest.mark.parametrize("shape", SOLIDS)
@pytest.mark.parametrize("scale", [(1, 0, 1), (0, 1, 0), (1, 0, 0), (0, 1e-6, 0)])
def test_sheets_and_lines_are_fitted(shape, scale):
    body = RigidBody(collider=fit_collider(shape, CORNERS * scale), static=True, mass=1)
    assert min(body.mass_properties.principal_moments) > 0


@pytest.mark.parametrize("shape", ["box", "cylinder"])
def test_a_fitted_sheet_rests_on_the_floor(shape):
    sheet = RigidBody(collider=fit_collider(shape, CORNERS * (1, 0, 1)), position=(0, 0.1, 0))
    assert sheet.collider.height == 2 / 2000
    run(world_with(floor(), sheet), 1)
    assert sheet.position.y == pytest.approx(0.0005, abs=1e-4)


@pytest.mark.parametrize("shape", SOLIDS)
def test_one_spot_is_refused(shape):
    with pytest.raises(InvalidMeshError, match="one spot"):
        fit_collider(shape, [(1, 2, 3)] * 4)


@pytest.mark.parametrize(
    ("shape", "points", "options", "cause"),
    [
        ("ball", CORNERS, {}, "shape must be 'box' or"),
        ("box", [], {}, "empty"),
        ("box", CORNERS * np.nan, {}, "finite"),
        ("box", CORNERS, {"axis": "up"}, "axis"),
        ("box", CORNERS, {"position": (0, 0, 0)}, "no position"),
        ("convex", CORNERS, {"rotation": (0, 0, 0, 1)}, "no rotation"),
        ("box", CORNERS, {"friction": -1}, "friction"),
        ("mesh", CORNERS, {}, "needs indices"),
    ],
)
def test_bad_input(shape, points, options, cause):
    with pytest.raises(InvalidValueError, match=cause):
        fit_collider(shape, points, **options)
