"""Fractured objects whose scale is keyed after their release."""

import bpy
import numpy as np
import pytest

from ..support import fracturing as fr
from ..support import kit


@pytest.mark.parametrize("scale", [(2, 2, 2), (0.4, 0.4, 0.4), (3, 1, 0.5)])
@pytest.mark.parametrize("release", [1, 4])
def test_it_changes_size_as_one_object(scene, scale, release):
    scene.use_gravity, scene.frame_end = False, 12
    block = fr.fracture(fr.block())
    block.velora.use_release, block.velora.release_frame = True, release
    kit.key(block, "scale", {1: (1, 1, 1), 11: scale})
    for action in (bpy.ops.velora.refresh, bpy.ops.velora.bake):
        action()
        for frame in (6, 8.3, 12):
            mesh = fr.shown(block, frame)
            assert mesh.points.max(axis=0) == pytest.approx(np.array(block.scale) / 2, abs=0.005)
            assert fr.inner_area(mesh) == 0
        assert not scene.velora.breaks
        assert not scene.velora.problems


def test_a_pillar_grows_from_its_foot_with_its_mass_and_its_bonds(scene):
    pillar = fr.pillar(20)
    kit.key(pillar, "scale", {3: (1, 1, 1), 13: (2, 2, 2)})
    area, mass = sum(each.area for each in fr.cache().world.joints), fr.cache().world.masses().sum()
    points = fr.shown(pillar, 20).points
    assert (points[:, 2].min(), points[:, 2].max()) == pytest.approx((0, 4), abs=0.005)
    assert sum(each.area for each in fr.cache().world.joints) == pytest.approx(4 * area)
    assert fr.cache().world.masses().sum() == pytest.approx(mass + 7 * 2300 * 0.5)
    assert not scene.velora.breaks


def test_a_loose_block_that_grows_rests_on_the_floor_and_lifts_its_load(scene):
    kit.floor()
    block = fr.fracture(fr.block(location=(0, 0, 0.5)))
    block.velora.glue_to_static = False
    kit.key(block, "scale", {3: (1, 1, 1), 27: (2, 2, 2)})
    ball = kit.box("Load", (0, 0, 1.25), 0.5)
    points = fr.shown(block, 48).points
    assert (points[:, 2].min(), points[:, 2].max()) == pytest.approx((0, 2), abs=0.01)
    assert kit.world_points(ball)[:, 2].min() == pytest.approx(2, abs=0.01)
    assert not scene.velora.breaks


def test_it_survives_the_same_fall_as_if_it_had_been_made_small(scene):
    kit.floor()
    block = fr.fracture(fr.block((2, 1, 1), (0, 0, 2)), pieces=20)
    block.velora.glue_strength, block.velora.initial_spin = 1e5, (0, 0, 3)
    kit.key(block, "scale", {1: (1, 1, 1), 8: (0.1, 0.1, 0.1)})
    assert fr.shown(block, 30).points[:, 2].max() == pytest.approx(0.1, abs=0.002)
    assert not scene.velora.breaks


def test_debris_shrinks_where_it_lies_and_is_then_gone(scene):
    pillar = fr.struck_pillar(pieces=30)
    scene.frame_end = 80
    kit.key(pillar, "scale", {60: (1, 1, 1), 70: (0, 0, 0)})
    before, during = (fr.shown(pillar, frame) for frame in (60, 65))
    outer = [fr.areas(each) @ (1 - fr.values(each, "velora_inside")) for each in (before, during)]
    assert outer[1] == pytest.approx(outer[0] / 4, rel=0.01)
    assert np.ptp(during.points, axis=0).max() > 0.7 * np.ptp(before.points, axis=0).max()
    kit.go(75)
    assert not any(rigid.collider.enabled for body, rigid in fr.cache().pairs if body.piece)


def bounds(obj, frame):
    points = fr.shown(obj, frame).points
    return np.array([points.min(axis=0), points.max(axis=0)])


@pytest.mark.parametrize("direction", ["held", "let go", "returned", "appears"])
def test_it_has_its_size_however_it_is_directed(scene, direction):
    scene.use_gravity, block = False, fr.fracture(fr.block())
    kit.key(block, "scale", {1: (1, 1, 1), 11: (2, 2, 2)})
    if direction == "appears":
        block.velora.use_appear, block.velora.appear_frame = True, 6
    elif direction == "returned":
        own = block.velora.direction
        own.use_return, own.return_frame, own.return_duration = True, 15, 5
    else:
        kit.key(block, "velora.direction.is_animated", {1: True, 14: direction == "held"})
    assert bounds(block, 25) == pytest.approx(np.array([[-1] * 3, [1] * 3]), abs=0.005)
    assert fr.inner_area(fr.shown(block)) == 0
    assert not scene.velora.breaks


@pytest.mark.parametrize("is_stuck", [True, False])
def test_it_comes_back_whole_from_nothing(scene, is_stuck):
    kit.floor()
    block = fr.fracture(fr.block(location=(0, 0, 0.5)))
    block.velora.glue_to_static = is_stuck
    kit.key(block, "scale", {2: (1, 1, 1), 20: (0, 0, 0), 24: (0, 0, 0), 36: (1, 1, 1)})
    assert bounds(block, 48)[:, 2] == pytest.approx((0, 1), abs=0.01)
    assert not scene.velora.breaks


@pytest.mark.parametrize("is_stuck", [True, False])
@pytest.mark.parametrize("size", [2, 0.5])
def test_it_carries_what_is_glued_to_it(scene, size, is_stuck):
    kit.floor()
    block = fr.fracture(fr.block(location=(0, 0, 0.5)))
    block.velora.glue_to_static = is_stuck
    cap = kit.box("Cap", (0, 0, 1.1), 0.2, use_glue=True)
    kit.key(block, "scale", {2: (1, 1, 1), 26: (size,) * 3})
    assert bounds(block, 40)[:, 2] == pytest.approx((0, size), abs=0.01)
    assert kit.world_points(cap)[:, 2].min() == pytest.approx(size, abs=0.01)
    assert not scene.velora.breaks


def test_it_grows_out_of_a_corner(scene):
    kit.floor()
    kit.box("Wall", (-1, 0, 2), (1, 9, 4), "STATIC")
    block = fr.fracture(fr.block(location=(0, 0, 0.5)))
    kit.key(block, "scale", {2: (1, 1, 1), 12: (2, 2, 2)})
    assert bounds(block, 20)[0, ::2] == pytest.approx((-0.5, 0), abs=0.005)
    assert not scene.velora.breaks
