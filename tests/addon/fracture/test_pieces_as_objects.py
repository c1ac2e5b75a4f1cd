"""Pieces to Objects keeps what makes some bonds stronger than others."""

import bpy
import numpy as np
import pytest

from velora_addon._export.record import level_of
from velora_addon._importing.importer import import_level

from ..support import fracturing as fr
from ..support import kit


def joints(kind):
    """The joints of the scene's level, by the numbers of their pieces."""
    record = level_of(bpy.context.scene).record
    numbers = {each["id"]: int(each["name"][6:].rstrip("]")) for each in record["bodies"]}
    return {
        frozenset((numbers[each["body_a"]], numbers[each["body_b"]])): each
        for each in record["joints"]
        if each["type"] == kind
    }


@pytest.mark.parametrize(
    ("pattern", "settings"),
    [
        ("WOOD", {}),
        ("CONCRETE", {"chunks": 3}),
        ("BRICKS", {"split_bricks": 0.5}),
        ("BRICKS", {"split_bricks": 0.5, "chunks": 2}),
        ("BRICKS", {"split_bricks": 0.5, "mortar_strength": 0}),
    ],
)
def test_grain_chunks_and_mortar_give_the_same_strengths(pattern, settings):
    block = fr.block((0.5, 2, 1))
    block.rotation_euler = (0.3, 0.2, 1)
    fr.fracture(block, pattern, 30, **settings)
    before = joints("glue")
    fr.to_objects(block)
    after = joints("glue")
    common = [pair for pair in before if pair in after and before[pair]["area"] > 1e-3]
    assert sum(before[pair]["area"] for pair in common) > 0.98 * sum(
        each["area"] for each in before.values()
    )
    old, new = (np.array([each[pair]["strength"] for pair in common]) for each in (before, after))
    assert old.max() > 3 * old.min()
    # A bond's normal is now measured on the hulls, and takes in nearby faces that are within Gap.
    assert new == pytest.approx(old, rel=0.02)


def test_paint_becomes_each_pieces_factor():
    beam = fr.block((4, 0.3, 0.3))
    strong = [each.index for each in beam.data.vertices if each.co.x > 0]
    beam.vertex_groups.new(name="Strong").add(strong, 1, "REPLACE")
    made = fr.to_objects(fr.fracture(beam, pieces=20, strength_attribute="Strong"))
    inner = [each for each in made if abs(each.location.x) < 1.8]
    factors = [each.velora.bonds.factor for each in inner]
    assert factors == pytest.approx([each.location.x / 4 + 0.5 for each in inner], rel=1e-3)
    for pair, joint in joints("glue").items():
        least = min(made[number].velora.bonds.factor for number in pair)
        assert joint["strength"] == pytest.approx(3e6 * least, rel=1e-5)


def test_rebar_crosses_the_same_bonds_and_is_no_object_of_its_own(tmp_path):
    block = fr.fracture(fr.block(), pieces=20, reinforcement=500)
    before = joints("six_dof")
    fr.to_objects(block)
    after = joints("six_dof")
    assert len(before) == 30
    assert {pair: each["break_force"] for pair, each in after.items()} == pytest.approx(
        {pair: each["break_force"] for pair, each in before.items()}, rel=0.01
    )
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    again = import_level(bpy.context, tmp_path / "level.json")
    assert (again.created, again.updated, again.problems) == (set(), set(), [])


@pytest.mark.parametrize("animation", ["keys", "NLA", "driver"])
def test_an_animated_strength_still_brings_it_down(animation):
    kit.box("Wall", (-1.5, 0, 0), (1, 3, 3), "STATIC")
    beam = fr.fracture(fr.block((2, 0.4, 0.4)), pieces=8)
    if animation == "driver":
        beam.driver_add("velora.glue_strength").driver.expression = "3000 if frame < 6 else 0.01"
    else:
        kit.key(beam, "velora.glue_strength", {5: 3000, 6: 0.01})
    if animation == "NLA":
        data = beam.animation_data
        data.nla_tracks.new().strips.new("Weaken", 5, data.action)
        data.action = None
    made = fr.to_objects(beam)
    made[0].keyframe_insert("location")  # which must not reach the others
    lowest = []
    for frame in (5, 20):
        kit.go(frame)
        lowest.append(min(kit.world_points(each)[:, 2].min() for each in made))
    assert lowest[0] == pytest.approx(-0.2, abs=1e-3)
    assert lowest[1] < -1
    assert len({each.location[:] for each in made}) == 8


def test_a_keyed_mass_is_shared_out_and_keyed_layers_are_followed():
    block = fr.fracture(fr.block(), pieces=6)
    block.velora.use_mass = True
    kit.key(block, "velora.mass", {1: 10, 9: 20})
    kit.key(block, "velora.layers", {1: [True] + [False] * 31, 9: [False, True] + [False] * 30})
    made = fr.to_objects(block)
    kit.go(12)
    assert fr.cache().world.masses().sum() == pytest.approx(20)
    assert {each.collider.layers for each in fr.cache().world.bodies} == {(1,)}
    assert len(made) == 6


def test_chunks_and_bars_do_not_reach_into_another_object():
    blocks = [fr.block(location=(x, 0, 0), name=name) for x, name in ((0, "A"), (1, "B"))]
    for block in blocks:
        fr.fracture(block, chunks=1, reinforcement=500)
    for block in blocks:
        fr.to_objects(block)
    between = [it for it in fr.cache().world.joints if it.body_a.name[0] != it.body_b.name[0]]
    assert {(each.type, each.strength) for each in between} == {("glue", 3e6)}


@pytest.mark.parametrize("scale", [(2, 2, 2), (0.4, 0.4, 0.4), (3, 1, 0.5)])
def test_scale_keys_still_resize_it_as_one_object(scene, scale):
    kit.floor()
    scene.frame_end, block = 24, fr.fracture(fr.block(location=(0, 0, 0.5)))
    kit.key(block, "scale", {2: (1, 1, 1), 12: scale})
    made = fr.to_objects(block)
    for action in (bpy.ops.velora.refresh, bpy.ops.velora.bake):
        action()
        kit.go(20)
        points = np.concatenate([kit.world_points(each) for each in made])
        assert np.ptp(points, axis=0) == pytest.approx(scale, abs=0.005)
        assert points[:, 2].min() == pytest.approx(0, abs=0.005)
        assert not scene.velora.breaks


@pytest.mark.parametrize("pattern", ["WOOD", "CONCRETE"])
def test_an_import_keeps_the_strengths_of_bodies_and_names_those_of_single_bonds(tmp_path, pattern):
    made = fr.to_objects(fr.fracture(fr.block((2, 0.3, 0.3)), pattern, 8))
    made[3].velora.glue_strength = 5
    before = {pair: each["strength"] for pair, each in joints("glue").items()}
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    bpy.ops.wm.read_homefile(use_empty=True)
    problems = import_level(bpy.context, tmp_path / "level.json").problems
    after = {pair: each["strength"] for pair, each in joints("glue").items()}
    assert (after == pytest.approx(before)) == (not problems) == (pattern == "CONCRETE")
