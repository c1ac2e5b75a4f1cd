"""Settle."""

import bpy
import numpy as np
import pytest
from mathutils import Euler

from velora_addon._channels.placing import place

from ..support import jointed, kit
from ..support.scattering import drawn, lattice, prop, scatter


def select(objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)


def test_a_hundred_props_settle_in_a_bin_as_one_undo_step(scene):
    kit.add("Bin", kit.without_top(kit.box_mesh((1.2, 1.2, 2), (0, 0, 1))), type="NONE")
    rng, props = np.random.default_rng(5), []
    for x, y, z in np.ndindex(4, 5, 5):
        spot = (0.25 * x - 0.375, 0.23 * y - 0.46, 0.3 + 0.25 * z)
        make = kit.ball if len(props) % 4 == 0 else kit.box
        props.append(make("Prop", spot, 0.07 if make is kit.ball else (0.15, 0.1, 0.08), "NONE"))
        props[-1].rotation_euler = rng.uniform(0, 3, 3)
    select(props)
    names = [obj.name for obj in props]
    before = kit.matrices([1], names)
    bpy.ops.ed.undo_push(message="Before")
    assert bpy.ops.velora.settle("EXEC_DEFAULT", True) == {"FINISHED"}

    points = np.concatenate([kit.world_points(obj) for obj in props])
    assert points[:, 2].min() == pytest.approx(0, abs=0.001)
    tops = [kit.world_points(obj)[:, 2].max() for obj in props]
    assert np.mean(tops) < 0.2
    # The highest is a matter of chance, as props lean in corners. Five fell on each spot.
    assert max(tops) < 5 * 0.15
    assert np.abs(points[:, :2]).max() < 0.601
    assert not any(
        obj.animation_data or obj.is_property_set("velora", ghost=False) for obj in props
    )
    assert not any(any(obj.delta_location) for obj in props)

    # It stopped because they were at rest: a simulation from there moves nothing.
    settled = kit.matrices([1], names)
    bpy.ops.velora.set_type(type="DYNAMIC")
    scene.objects["Bin"].velora.type = "STATIC"
    assert np.median(np.abs(kit.matrices([24], names) - settled)[..., :3, 3].max(axis=-1)) < 0.001
    kit.go(1)
    bpy.ops.ed.undo_push(message="After")
    bpy.ops.ed.undo()
    bpy.ops.ed.undo()
    assert np.array_equal(kit.matrices([1], names), before)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("type", ["NONE", "DYNAMIC", "STATIC"])
def test_a_mirrored_child_lands_flat_and_keeps_its_scale(mode, type):
    kit.floor("NONE")
    cube = kit.box(
        "Cube", (0, 0, 2), type=type, **({"start_asleep": True} if type != "NONE" else {})
    )
    cube.parent = kit.empty("Parent", (1, 0, 0))
    cube.parent.rotation_euler, cube.parent.scale = (0.2, 0, 1), (2, 2, 2)
    cube.rotation_euler, cube.scale = (0.3, 0.2, 0), (0.5, -0.4, 0.3)
    cube.delta_rotation_euler, cube.delta_location = (0.1, 0, 0.4), (0, 0, 0.1)
    cube.rotation_mode = mode
    select([cube])
    bpy.ops.velora.settle()
    assert kit.world_points(cube)[:, 2].min() == pytest.approx(0, abs=0.001)
    assert kit.tilt(cube) < 0.1
    assert cube.scale[:] == pytest.approx((0.5, -0.4, 0.3))
    assert cube.velora.type == type


@pytest.mark.parametrize("off", [0, 1e-5, 1e-4, 1e-3])
def test_a_place_near_gimbal_lock_is_taken_exactly(off):
    cube = kit.box(type="NONE")
    for x, z in np.random.default_rng(1).uniform(-3, 3, (100, 2)):
        target = Euler((x, np.pi / 2 - off, z)).to_matrix().to_4x4()
        cube.rotation_euler = (0.3, 0.2, 0.1)
        bpy.context.view_layer.update()
        place(cube, target)
        assert np.array(cube.matrix_basis) == pytest.approx(np.array(target), abs=1e-6)


def test_an_empty_settles_with_its_children_on_a_body_that_is_not_selected(scene):
    table = kit.box("Table", (0, 0, 1), (4, 4, 1))
    root = kit.empty("Root", (0, 0, 4))
    parts = [kit.box("Part", (x, 0, 0), 0.5, "NONE") for x in (-0.5, 0.5)]
    for part in parts:
        part.parent = root
    select([root, parts[0]])
    kit.go(30)
    bpy.ops.velora.settle()
    assert scene.frame_current == 1
    assert kit.position(root) == pytest.approx((0, 0, 1.75), abs=0.002)
    assert parts[0].location[:] == (-0.5, 0, 0)
    assert kit.position(table) == pytest.approx((0, 0, 1))


def test_what_misses_everything_stays_and_is_reported(capfd):
    kit.floor("NONE")
    cubes = [kit.box("Safe", (0, 0, 2), type="NONE"), kit.box("Lost", (30, 0, 2), type="NONE")]
    select(cubes)
    bpy.ops.velora.settle()
    assert [cube.location.z for cube in cubes] == pytest.approx([0.5, 2], abs=0.002)
    in_status_bar = capfd.readouterr().out.rpartition("Warning: ")[2]
    assert 'Settled 1 object, with 1 problem. "Lost": It found nothing to land on' in in_status_bar


def test_it_refuses_what_it_cannot_do(scene):
    cube = kit.box(type="NONE")
    with pytest.raises(RuntimeError, match="nothing to settle"):
        bpy.ops.velora.settle()
    select([cube])
    kit.key(cube, "location", {1: (0, 0, 1)})
    with pytest.raises(RuntimeError, match='place "Box"'):
        bpy.ops.velora.settle()
    scene.use_gravity = False
    with pytest.raises(RuntimeError, match="no gravity"):
        bpy.ops.velora.settle()


@pytest.mark.parametrize("type", ["NONE", "DYNAMIC", "STATIC"])
def test_instances_settle_one_by_one_and_stay_instances(tmp_path, type):
    ground = kit.floor("NONE")
    rocks = scatter(lattice((3, 3, 1), 1, (0, 0, 2)), prop(), type=type, scale=(0.5, 2))
    rocks.rotation_euler, rocks.scale = (0.2, 0, 1), (1.5, 1.5, 1.5)
    select([rocks])

    def clearances():
        found = drawn(frame=1)
        return found[:, 2, 3] - 0.1 * np.linalg.norm(found[:, :3, 0], axis=1)

    for height in (0, -1):
        ground.location.z = height
        bpy.ops.velora.settle()
        assert clearances() == pytest.approx([height] * 9, abs=0.002)
    assert (rocks.location[:], rocks.modifiers.keys()[:2]) == (
        (0, 0, 0),
        ["Scatter", "Velora Settled"],
    )
    rocks.data.vertices[0].co.z = 5
    assert (clearances() > 3).sum() == 1
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        assert clearances()[1:] == pytest.approx([-1] * 8, abs=0.002)


def test_a_chain_settles_hanging_from_its_joints(scene):
    kit.floor().location.z = -9
    links = [kit.box("Link", (x + 0.5, 0, 0), (0.9, 0.1, 0.1), angular_drag=3) for x in range(3)]
    joints = [
        jointed.joint("BALL", link, [None, *links][x], (x, 0, 0)) for x, link in enumerate(links)
    ]
    select(links)
    bpy.ops.velora.settle()
    hanging = np.array([(0, 0, -0.5 - x) for x in range(3)])
    assert np.array([each.location for each in links]) == pytest.approx(hanging, abs=0.03)
    assert np.array([each.location for each in joints]) == pytest.approx(
        np.add(hanging, (0, 0, 0.5)), abs=0.03
    )
    assert kit.position(links[2], 40) == pytest.approx(hanging[2], abs=0.03)


def test_a_settled_spring_keeps_its_rest_length():
    load = jointed.weight(location=(0, 0, -1), drag=2)
    jointed.joint("SPRING", load, stiffness=100)
    select([load])
    bpy.ops.velora.settle()
    assert load.location.z == pytest.approx(-1 - 2 * 9.81 / 100, abs=0.005)
    assert kit.position(load, 40)[2] == pytest.approx(load.location.z, abs=0.005)
