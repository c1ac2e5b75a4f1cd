"""Version 3 of world JSON: each geometry is written once for all its scales."""

import json
from pathlib import Path

import numpy as np
import pytest

from velora_core import (
    ConvexCollider,
    HeightfieldCollider,
    InvalidValueError,
    InvalidWorldError,
    MeshCollider,
    RigidBody,
    collider_from_json,
    load_world,
    part_to_json,
    world_from_json,
)

from ..support.scenes import box_mesh, floor, run, world_with

VERSION_3 = Path(__file__).with_name("version_3.velora.json")
MATRICES = {
    "even": np.eye(3) * 1.3,
    "uneven": np.diag([0.7, 1.1, 1.9]),
    "mirrored": np.diag([-1.0, 0.8, 1.2]),
    "sheared": np.array([[1, 0.4, 0], [0, 0.9, 0.2], [0.1, 0, 1.1]]),
}
ROCK = np.random.default_rng(3).normal(size=(30, 3)).round(2) / 4


def quarry():
    """Each scale of a rock falls on the same scale of a slab."""
    rock, slab = ConvexCollider(ROCK), MeshCollider(*box_mesh(2, 0.4, 2))
    world = world_with(floor())
    for index, matrix in enumerate(MATRICES.values()):
        world.add(slab.transformed(matrix, position=(5 * index, 0.5, 0)))
        world.add(RigidBody(position=(5 * index, 2, 0), collider=rock.transformed(matrix)))
        heights = [[0, 0.1, 0], [0.2, 1, 0.3]]
        place = (5 * index, 0, 9)
        world.add(HeightfieldCollider(heights, height_scale=1 + index / 3, position=place))
    return world


def test_copies_share_their_geometry_and_resume_bit_for_bit():
    world = quarry()
    run(world, 0.6)
    record = json.loads(json.dumps(world.to_json()))
    assert sorted(key.split("-")[0] for key in record["geometries"]) == [
        "convex",
        "heightfield",
        "mesh",
    ]
    loaded = world_from_json(record)
    assert loaded.to_json() == record
    for each in (world, loaded):
        run(each, 1)
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES.keys())
def test_a_copy_has_the_mapped_points_and_faces_outwards(matrix):
    rock, slab = ConvexCollider(ROCK), MeshCollider(*box_mesh(2, 0.4, 2))
    growth = abs(np.linalg.det(matrix))
    hull, mesh = (collider_from_json(part_to_json(c.transformed(matrix))) for c in (rock, slab))
    assert hull.volume == pytest.approx(rock.volume * growth, rel=1e-5)
    assert mesh.positions == pytest.approx(slab.positions @ matrix.T)
    volumes = [np.linalg.det(each.positions[each.indices]).sum() / 6 for each in (slab, mesh)]
    assert volumes[1] == pytest.approx(volumes[0] * growth)


def test_equal_geometry_that_was_built_twice_is_written_once():
    world = world_with(ConvexCollider(ROCK), ConvexCollider(ROCK.copy(), position=(3, 0, 0)))
    assert len(world.to_json()["geometries"]) == 1


def test_a_named_mesh_takes_a_matrix():
    record = {"shape": {"type": "mesh", "mesh": "slab", "matrix": np.diag([2, 1, 3]).tolist()}}
    meshes = {"slab": box_mesh(1, 1, 1)}
    loaded = collider_from_json(record, meshes)
    assert collider_from_json(part_to_json(loaded), meshes).bounds.size == pytest.approx((2, 1, 3))


def test_a_version_3_file_opens_whole():
    world = load_world(VERSION_3)
    assert world.to_json(solver_state=False) == json.loads(VERSION_3.read_text())
    volumes = [body.collider.volume for body in world.bodies]
    growths = np.abs(np.linalg.det(list(MATRICES.values())))
    assert volumes == pytest.approx(ConvexCollider(ROCK).volume * growths, rel=1e-5)


@pytest.mark.parametrize("matrix", [2, [1, 2, 3], [[1, 0, 0]], np.zeros((3, 3)).tolist(), "abc"])
def test_a_bad_matrix_is_refused_with_its_place(matrix):
    with pytest.raises(InvalidValueError):
        ConvexCollider(ROCK).transformed(matrix)
    record = quarry().to_json()
    record["bodies"][1]["colliders"][0]["shape"]["matrix"] = matrix
    with pytest.raises(InvalidWorldError, match=r"bodies\[1\].*colliders\[0\].*(matrix|no size)"):
        world_from_json(record)
