"""Fractured objects in a simulation: their bonds, and how they start."""

import json

import bpy
import numpy as np
import pytest

import velora_core as core
from velora_addon._export.record import omissions_of
from velora_addon._reading.reader import read_timeline
from velora_addon._simulation.driver import Simulation

from ..support import fracturing as fr
from ..support import kit, playing


def bonds():
    """Each bond at the first frame: its bodies' names, place, normal, area and strength in kPa."""

    rows = []
    for joint in Simulation(read_timeline(bpy.context.scene)).world.joints:
        a, frame = joint.body_a, joint.frame_a
        place = a.position + a.rotation.rotate(frame.position)
        normal = (a.rotation * frame.rotation).rotate((1, 0, 0))
        rows.append(
            (f"{a.name}+{joint.body_b.name}", place, normal, joint.area, joint.strength / 1000)
        )
    return map(np.array, zip(*rows, strict=True))


@pytest.mark.parametrize(
    ("pattern", "roughness"), [("CONCRETE", 0.5), ("WOOD", 0.5), ("BRICKS", 0)]
)
def test_an_untouched_pillar_does_not_move(scene, pattern, roughness):
    pillar = fr.pillar(30, pattern=pattern, roughness=roughness)
    mesh = fr.shown(pillar, 36)
    is_outer = mesh.triangles[fr.values(mesh, "velora_inside") == 0]
    moved = mesh.points[is_outer] - (0, 0, 1) - fr.values(mesh, "velora_rest")[is_outer]
    assert np.abs(moved).max() < 1e-3
    assert fr.inner_area(mesh) == 0
    assert not scene.velora.breaks
    assert not scene.velora.problems


def test_a_pillar_bonds_to_the_floor_over_its_whole_foot():
    pillar = fr.pillar(30, roughness=0.5)
    names, _, _, areas, strengths = bonds()
    assert areas[np.char.find(names, "Floor") >= 0].sum() == pytest.approx(0.25, rel=0.01)
    assert strengths == pytest.approx(3000)
    pillar.velora.glue_to_static = False
    assert not any("Floor" in name for name in next(bonds()))


@pytest.mark.parametrize("sunk", [0, 0.015])
def test_a_pane_stays_in_its_frame(sunk):
    for side in (-1, 1):
        kit.box("Jamb", (side * (0.55 - sunk), 0, 2), (0.1, 0.1, 1), "STATIC")
    pane = fr.fracture(fr.block((1, 0.008, 1), (0, 0, 2)), "GLASS", 20)
    assert fr.shown(pane, 15).points[:, 2].min() == pytest.approx(1.5, abs=0.002)


def test_fractured_objects_that_touch_hold_each_other():
    fr.pillar()
    beam = fr.fracture(fr.block((1, 0.5, 0.4), (0.75, 0, 1.7), "Beam"), pieces=6)
    names, _, _, areas, _ = bonds()
    between = [("Beam" in name) and ("Pillar" in name) for name in names]
    assert areas[between].sum() == pytest.approx(0.5 * 0.4, rel=0.01)
    assert fr.shown(beam, 15).points[:, 2].min() == pytest.approx(1.5, abs=0.005)


@pytest.mark.parametrize("kind", ["vertex group", "attribute", "inverted"])
def test_strength_can_be_painted(kind):
    beam = fr.block((4, 0.3, 0.3))
    weights = [float(vertex.co.x > 0) for vertex in beam.data.vertices]
    if kind == "attribute":
        beam.data.attributes.new("Strong", "FLOAT", "POINT").data.foreach_set("value", weights)
    else:
        beam.vertex_groups.new(name="Strong").add(np.flatnonzero(weights).tolist(), 1, "REPLACE")
    fr.fracture(beam, pieces=20, strength_attribute="Strong", invert_strength=kind == "inverted")
    _, places, _, _, strengths = bonds()
    along = places[:, 0] * (-1 if kind == "inverted" else 1)
    inner = np.abs(along) < 1.8
    assert strengths[inner] == pytest.approx(3000 * (along[inner] / 4 + 0.5), rel=1e-3)


def test_painting_restarts_the_preview_and_a_missing_group_is_named():
    block = fr.fracture(fr.block(), strength_attribute="Strong")
    assert '"Strong"' in kit.problems_of("Block")[0].cause
    block.vertex_groups.new(name="Strong").add(range(8), 1, "REPLACE")
    assert not kit.problems_of("Block")
    block.vertex_groups[0].add(range(8), 0.5, "REPLACE")
    assert fr.cache().world.joints[0].strength == pytest.approx(1.5e6)


def test_wood_is_stronger_along_its_grain():
    fr.fracture(fr.block((6, 0.3, 0.3)), "WOOD", 40)
    _, _, normals, _, strengths = bonds()
    assert strengths == pytest.approx(2500 * (1 + 9 * normals[:, 0] ** 2))
    assert strengths.max() > 2 * strengths.min()


def test_mortar_is_weaker_than_a_brick():
    kit.floor()
    fr.fracture(fr.block((2, 0.1, 1), (0, 0, 0.5)), "BRICKS", 60, split_bricks=0.5)
    _, _, normals, _, strengths = bonds()
    is_level = np.abs(normals[:, 2]) > 0.9
    assert strengths[is_level] == pytest.approx(300)
    assert set(strengths[~is_level].round()) == {300, 3000}


@pytest.mark.parametrize("seed", range(4))
def test_chunks_come_apart_whole_and_break_as_they_land(scene, seed):
    kit.floor()
    block = fr.fracture(
        fr.block(location=(0, 0, 3)), pieces=30, chips=0, chunks=3, chunk_strength=500, seed=seed
    )
    block.velora.glue_strength, block.velora.initial_spin = 1, (0, 0, 4)
    names, *_, strengths = bonds()
    assert set(strengths.round()) == {1, 500}
    weak = set(names[strengths < 2])
    kit.go(20)
    # They have parted by frame 2. After that they can strike each other as they spin.
    in_the_air = {each.joint for each in scene.velora.breaks if each.frame <= 2}
    assert len(in_the_air) > len(weak) / 2
    assert in_the_air <= weak
    assert {each.joint for each in scene.velora.breaks if each.frame > 15} - weak


def test_the_pieces_weigh_what_the_object_does():
    block = fr.fracture(fr.block((1, 2, 0.5)), roughness=0.5)

    def mass():
        return sum(rigid.mass_properties.mass for _, rigid in fr.cache().pairs)

    kit.key(block, "velora.mass", {1: 40})
    assert mass() == pytest.approx(2300, rel=0.005)
    block.velora.use_mass = True
    assert mass() == pytest.approx(40)


def test_it_starts_with_the_velocity_and_the_spin_of_the_whole(scene):
    block = kit.add("Block", kit.box_mesh((2, 0.5, 0.5), (3, 0, 0)), (0, 0, 9))
    block.velora.initial_velocity, block.velora.initial_spin = (1, 2, 3), (0, 1, 4)
    block.rotation_euler.z = np.pi / 2
    fr.fracture(block)
    for body in Simulation(read_timeline(scene)).world.bodies:
        wanted = np.cross((0, 1, 4), np.subtract(body.center_of_mass, (0, 3, 9))) + np.array(
            [1, 2, 3]
        )
        assert body.velocity == pytest.approx(wanted, abs=1e-3)
        assert body.angular_velocity == pytest.approx((0, 1, 4))


def test_it_follows_its_animation_until_its_release_and_leaves_with_that_speed(scene):
    scene.use_gravity, block = False, fr.fracture(fr.block())
    kit.key(block, "location", {1: (0, 0, 0), 7: (3, 0, 0), 8: (3, 0, 0)})
    kit.key(block, "scale", {1: (0.5, 0.5, 0.5), 4: (1, 1, 1)})
    block.velora.use_release, block.velora.release_frame = True, 5
    assert fr.shown(block, 2.5).points.min(axis=0) == pytest.approx(
        (0.375, -0.375, -0.375), abs=1e-3
    )
    assert fr.shown(block, 13).points.min(axis=0) == pytest.approx((5.5, -0.5, -0.5), abs=1e-3)
    assert not scene.velora.breaks


def test_a_joint_holds_the_nearest_piece(scene):
    block = fr.fracture(fr.block(), pieces=6, chips=0)
    joint = kit.empty("Joint", (0, 0, 0.5)).velora.joint
    joint.type, joint.body = "BALL", block
    assert fr.shown(block, 15).points[:, 2].max() == pytest.approx(0.5, abs=0.01)
    assert not scene.velora.problems


def test_children_are_named_as_they_cannot_follow():
    kit.box("Sign", (0, 0, 2), type="NONE").parent = fr.fracture(fr.block())
    assert '"Sign"' in kit.problems_of("Block")[0].cause


def test_a_conveyor_carries_it_and_does_not_hold_it():
    kit.floor(surface_velocity=(1, 0, 0))
    fr.fracture(fr.block(0.5, (0, 0, 0.25)))
    kit.go(24)
    speeds = [rigid.velocity.x for body, rigid in fr.cache().pairs if body.piece]
    assert speeds == pytest.approx([1] * 12, abs=0.01)


def test_settle_drops_it_whole():
    kit.floor()
    block = fr.fracture(fr.block(location=(0, 0, 2)))
    bpy.ops.velora.settle()
    assert block.location.z == pytest.approx(0.5, abs=0.01)


def test_pieces_are_smaller_where_the_simulation_finds_the_first_hit():
    pillar = fr.struck_pillar(pieces=40, chips=0)
    pillar.rotation_euler.z = np.pi / 2
    fr.select(pillar)
    bpy.ops.velora.find_first_hit()
    assert pillar.velora.fracture.hit[:] == pytest.approx((0, 0.25, 0.35), abs=0.06)
    pieces = fr.pieces(pillar)
    is_near = np.linalg.norm(pieces.centers - (0, 0.25, 0.35), axis=1) < 0.25
    assert pieces.volumes[is_near].mean() < 0.3 * pieces.volumes[~is_near].mean()


def test_with_no_hit_the_search_is_refused():
    fr.pillar(4)
    bpy.context.scene.frame_end = 3
    with pytest.raises(RuntimeError, match='Nothing hits "Pillar"'):
        bpy.ops.velora.find_first_hit()


def test_it_breaks_in_play_mode_and_is_whole_afterwards():
    pillar = fr.struck_pillar()
    run = playing.start(at=(0, -8, 0))
    playing.hold(run, 0.4)
    assert fr.inner_area(fr.shown(pillar)) > 0.1
    run.stop()
    assert fr.inner_area(fr.shown(pillar, 1)) == 0


def test_a_level_has_the_pieces_and_the_same_bonds(scene, tmp_path):
    pillar = fr.struck_pillar()
    pillar.rotation_euler.z = 0.4
    names, places, normals, areas, _ = bonds()
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    record = json.loads((tmp_path / "level.json").read_text())
    count = len(fr.pieces(pillar).volumes)
    assert {f"Pillar[{index}]" for index in range(count)} < {
        body["id"] for body in record["bodies"]
    }
    world = core.load_world(tmp_path / "level.json")
    joints = {joint.id: joint for joint in world.joints}
    assert set(joints) == set(names)
    for name, (x, y, z), normal, area in zip(names, places, normals, areas, strict=True):
        b, frame = joints[name].body_b, joints[name].frame_b
        assert b.position + b.rotation.rotate(frame.position) == pytest.approx((x, z, -y), abs=1e-5)
        assert (b.rotation * frame.rotation).rotate((1, 0, 0)).y == pytest.approx(
            normal[2], abs=1e-5
        )
        assert joints[name].area == pytest.approx(area, rel=1e-4)
    for _ in range(60):
        world.step_once(1 / 120)
    assert len(world.joints) < len(joints)
    assert omissions_of(scene) == []


def test_an_untouched_pillar_does_not_move_at_all(scene):
    fr.pillar(200, roughness=0.5)
    start = Simulation(read_timeline(scene)).world.poses()
    kit.go(24)
    assert ([rigid.position for _, rigid in fr.cache().pairs] == start[:, :3]).all()
    assert not scene.velora.breaks


def test_strengths_come_from_the_material_unless_the_user_has_typed_one():
    def strengths(obj):
        return obj.velora.glue_strength, obj.velora.glue_shear, obj.velora.glue_compression

    pane = fr.fracture(fr.block((1, 0.01, 1)), "GLASS")
    assert strengths(pane) == (15_000, 1, 50)
    assert strengths(fr.fracture(pane, "CONCRETE")) == (3000, 1.5, 10)
    bpy.ops.velora.apply_preset(kind="MATERIAL", name="Ice")
    assert strengths(pane) == (1000, 1, 8)
    pane.velora.glue_strength = 7
    assert strengths(fr.fracture(pane, "WOOD"))[0] == 7
    fr.select(plain := kit.box("Plain", (5, 0, 0)))
    bpy.ops.velora.apply_preset(kind="MATERIAL", name="Ice")
    assert strengths(plain) == (3000, 1, 0)


@pytest.mark.parametrize("origin", [0, 3, -1])
def test_parts_that_touch_exactly_stand_as_one(scene, origin):
    kit.floor()
    parts = []
    for level in (0, 3, 6, 9):
        parts.append(fr.block((4, 3, 0.25), (0, 0, level + 2.875)))
        for x, y in ((-1.7, -1), (-1.7, 1), (1.7, -1), (1.7, 1)):
            parts.append(fr.block((0.4, 0.4, 2.75), (x, y, level + 1.375)))
    for part in parts:
        part.location *= 1.1
        part.scale *= 1.1
    fr.select(parts[origin], *parts)
    bpy.ops.object.join()
    fr.fracture(parts[origin], pieces=200)
    kit.go(6)
    assert all(rigid.is_sleeping for _, rigid in fr.cache().pairs if rigid.type == "dynamic")
    assert not scene.velora.breaks
