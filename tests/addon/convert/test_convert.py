"""Convert Rigid Bodies, measured against what Blender's own simulation does with the scene."""

from collections import Counter

import bpy
import numpy as np
import pytest

from velora_addon._convert.materials import RestitutionMap
from velora_addon._convert.rigid_bodies import convert_rigid_bodies

from ..support import kit
from ..support.bullet import both_paths, ground, rigid


@pytest.mark.parametrize(
    ("type", "flags", "expected"),
    [
        ("ACTIVE", {}, "DYNAMIC"),
        ("ACTIVE", {"enabled": False}, "STATIC"),
        ("ACTIVE", {"kinematic": True}, "KINEMATIC"),
        ("PASSIVE", {}, "STATIC"),
        ("PASSIVE", {"kinematic": True}, "KINEMATIC"),
    ],
)
def test_types(type, flags, expected):
    cube = rigid(kit.box(), type, **flags)
    bpy.ops.velora.convert_rigid_bodies()
    assert cube.velora.type == expected


def test_shapes_and_mass_carry_over_and_blenders_settings_stay(scene):
    shapes = ["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "CONVEX_HULL", "MESH", "COMPOUND"]
    cubes = [rigid(kit.box(), collision_shape=shape, mass=7, friction=0.3) for shape in shapes]
    bpy.ops.velora.convert_rigid_bodies()
    assert [cube.velora.shape for cube in cubes] == [s.removesuffix("_HULL") for s in shapes]
    assert {(cube.velora.use_mass, cube.velora.mass) for cube in cubes} == {(True, 7)}
    assert not scene.rigidbody_world.enabled
    assert cubes[0].rigid_body.friction == pytest.approx(0.3)


def test_friction_slides_as_far(scene):
    scene.gravity = (4, 0, -9)
    ground(friction=0.8)
    theirs, ours = both_paths(
        rigid(kit.box("Box", (0, 0, 0.5)), collision_shape="BOX", friction=0.3)
    )
    assert ours[-1, 0] == pytest.approx((4 - 0.24 * 9) / 2 * (47 / 24) ** 2, rel=0.01)
    assert ours[-1, 0] == pytest.approx(theirs[-1, 0], rel=0.01)


def test_bounces_are_multiplied_as_blender_does():
    ground(restitution=0.6)
    heights = np.array([2, 2.5, 3, 4, 5])
    for index, height in enumerate(heights):
        ball = kit.ball(f"Ball {index}", (3 * index, 0, height + 0.5))
        rigid(ball, collision_shape="SPHERE", restitution=0.5)

    def bounces():
        """The square root of the share of its height that each ball regains."""
        paths = kit.matrices(range(1, 49))[:, : len(heights), 2, 3] - 0.5
        has_landed = np.arange(48)[:, None] / 24 > np.sqrt(2 * heights / 9.81)
        return np.sqrt((paths * has_landed).max(axis=0) / heights)

    # Blender loses most of a bounce at some heights, and adds a little at the others.
    assert 0.3 <= bounces().max() < 0.36
    bpy.ops.velora.convert_rigid_bodies()
    assert bounces() == pytest.approx(0.3, abs=0.005)


def test_a_bouncy_ball_on_a_dead_floor_still_does_not_bounce():
    ground(restitution=0)
    ball = rigid(kit.ball("Ball", (0, 0, 3)), collision_shape="SPHERE", restitution=1)
    assert both_paths(ball)[1][20:, 2].max() < 0.501


@pytest.mark.parametrize(("movers", "scenery"), [([0.8], [0, 0.5, 1]), ([0, 0.5, 1], [0.8])])
def test_bounces_off_the_scenery_are_exact_when_one_side_is_uniform(movers, scenery):
    bounces = RestitutionMap(Counter(movers), set(scenery))
    for mover in movers:
        for other in scenery:
            assert max(bounces.of_mover(mover), bounces.of_scenery(other)) == mover * other


def test_damping_speed_and_gravity_weight_fall_as_far(scene):
    cube = rigid(kit.box(), linear_damping=0.6)
    scene.rigidbody_world.time_scale = 1.5
    scene.rigidbody_world.effector_weights.gravity = 0.5
    theirs, ours = both_paths(cube)
    assert ours[-1, 2] < -5
    assert ours[-1, 2] == pytest.approx(theirs[-1, 2], rel=0.005)


def test_a_keyed_animated_flag_becomes_a_release():
    cube = rigid(kit.box())
    kit.key(cube, "location", {1: (0, 0, 0), 11: (2, 0, 1)})
    kit.key(cube, "rigid_body.kinematic", {1: True, 9: False})
    theirs, ours = both_paths(cube, last=30)
    assert (cube.velora.type, cube.velora.use_release) == ("DYNAMIC", True)
    assert np.abs(ours - theirs).max() < 0.03


def test_collision_collections_become_layers():
    def groups(*numbers):
        return [number in numbers for number in range(20)]

    ground(collision_collections=groups(1, 19))
    held = rigid(kit.box("Held", (0, 0, 1)), collision_collections=groups(19))
    missed = rigid(kit.box("Missed", (3, 0, 1)), collision_collections=groups(0))
    bpy.ops.velora.convert_rigid_bodies()
    assert kit.position(held, 48)[2] == pytest.approx(0.5, abs=1e-3)
    assert kit.position(missed)[2] < -5


@pytest.mark.parametrize("use_deactivation", [False, True])
def test_start_deactivated_counts_only_with_deactivation(use_deactivation):
    cube = rigid(kit.box(), use_deactivation=use_deactivation, use_start_deactivated=True)
    theirs, ours = both_paths(cube, last=10)
    assert (theirs[-1, 2] == 0) == (ours[-1, 2] == 0) == use_deactivation


def test_a_file_saved_in_mid_simulation_starts_from_rest(tmp_path):
    cube = rigid(kit.box("Box", (0, 0, 5)))
    for frame in range(1, 20):
        kit.go(frame)
    kit.save(tmp_path / "shot.blend")
    cube = kit.reopen(tmp_path / "shot.blend").objects["Box"]
    bpy.ops.velora.convert_rigid_bodies()
    bpy.ops.velora.bake()
    assert kit.position(cube, 1)[2] == 5
    assert kit.position(cube, 25)[2] == pytest.approx(5 - 4.905, abs=0.012)


@pytest.mark.parametrize("is_only_home", [False, True])
def test_a_child_of_an_active_body_leaves_no_dependency_cycle(scene, capfd, is_only_home):
    parent, child = rigid(kit.box("Parent")), rigid(kit.box("Child", (3, 0, 0)))
    child.parent = parent
    if is_only_home:
        scene.collection.children.link(scene.rigidbody_world.collection)
        scene.collection.objects.unlink(child)
    bpy.ops.velora.convert_rigid_bodies()
    capfd.readouterr()
    bpy.ops.velora.bake()
    assert kit.position(child, 25) == pytest.approx((3, 0, -4.905), abs=0.012)
    assert child.rigid_body.type == "ACTIVE"
    assert "cycle" not in "".join(capfd.readouterr())


def test_converting_again_keeps_later_tuning():
    cube = rigid(kit.box())
    bpy.ops.velora.convert_rigid_bodies()
    cube.velora.friction = 2
    bpy.ops.velora.convert_rigid_bodies()
    assert cube.velora.friction == 2


def test_what_is_not_carried_over_is_reported(scene):
    parent, part, caught = (rigid(kit.box(name)) for name in ("Parent", "Part", "Caught"))
    parent.rigid_body.collision_shape, part.parent = "COMPOUND", parent
    kit.key(caught, "rigid_body.use_deactivation", {1: True, 9: False})
    bpy.context.view_layer.objects.active = kit.empty("Joint")
    bpy.ops.rigidbody.constraint_add()
    bpy.context.object.rigid_body_constraint.object1 = caught
    reported = [*convert_rigid_bodies(scene).problems, *scene.velora.problems]
    names = {name for problem in reported for name in problem.objects}
    assert names >= {"Caught", "Joint"}
    assert "Part" not in names


def test_a_compound_rests_on_its_children_as_in_blender():
    ground()
    parent = rigid(kit.box("Parent", (0, 0, 3), 5), collision_shape="COMPOUND")
    for x in (-1, 1):
        rigid(kit.box("Part", (x, 0, -0.5)), collision_shape="BOX").parent = parent
    kit.box("Trim", (0, 0, -2), type="NONE").parent = parent
    bpy.ops.velora.convert_rigid_bodies()
    assert kit.position(parent, 48) == pytest.approx((0, 0, 1), abs=0.002)


def test_a_scene_without_rigid_bodies_is_refused():
    with pytest.raises(RuntimeError, match="no rigid bodies"):
        bpy.ops.velora.convert_rigid_bodies()


@pytest.mark.parametrize("setting", ["gravity", "wind", "all"])
def test_animated_weights_of_the_world_carry_over(scene, setting):
    cube = rigid(kit.box())
    blow("WIND", strength=200, flow=0)
    kit.key(scene, f"rigidbody_world.effector_weights.{setting}", {1: 1, 20: 0.1})
    theirs, ours = both_paths(cube)
    # Blender may read a key on the scene a frame late.
    assert ours[-1] == pytest.approx(theirs[-1], rel=0.08, abs=1e-4)


def test_keyed_slow_motion_carries_over(scene):
    cube = rigid(kit.box())
    kit.key(scene, "rigidbody_world.time_scale", {1: 1, 40: 0.2})
    theirs, ours = both_paths(cube)
    # Blender holds each frame's speed through the step that leads up to it.
    assert ours[-1, 2] == pytest.approx(-9.81 / 2 * ((39 * 0.6 + 8 * 0.2) / 24) ** 2, rel=0.005)
    assert ours[-1, 2] == pytest.approx(theirs[-1, 2], rel=0.04)


def test_a_driven_speed_carries_over(scene):
    cube = rigid(kit.box())
    scene.frame_end = 24
    scene.driver_add("rigidbody_world.time_scale").driver.expression = "0.5 + frame / 20"
    theirs, ours = both_paths(cube, 24)
    seconds = sum(0.5 + frame / 20 for frame in range(2, 25)) / 24
    assert ours[-1, 2] == pytest.approx(-9.81 / 2 * seconds**2, rel=0.005)
    # Blender may read a driver on the scene a frame late.
    assert ours[-1, 2] == pytest.approx(theirs[-1, 2], rel=0.1)


def test_a_body_that_is_animated_again_returns():
    cube = rigid(kit.box())
    kit.key(cube, "location", {1: (0, 0, 0), 41: (4, 0, 0)})
    kit.key(cube, "rigid_body.kinematic", {1: True, 9: False, 25: True})
    theirs, ours = both_paths(cube)
    assert theirs[:, 2].min() < -1
    assert np.abs(ours - theirs).max() < 0.03


def blow(type, **settings):
    bpy.ops.object.effector_add(type=type, rotation=(0, np.pi / 2, 0))
    for name, value in settings.items():
        setattr(bpy.context.object.field, name, value)
    return bpy.context.object


@pytest.mark.parametrize("weight", ["all", "wind"])
def test_the_weight_of_a_field_carries_over(scene, weight):
    scene.use_gravity, cube = False, rigid(kit.box("Box", (1, 0, 0)))
    blow("WIND", strength=50, flow=1)
    setattr(scene.rigidbody_world.effector_weights, weight, 0.2)
    theirs, ours = both_paths(cube)
    assert ours[-1, 0] - 1 == pytest.approx(theirs[-1, 0] - 1, rel=0.03)


def test_fields_that_were_weighted_less_or_left_out_stay_so(scene):
    cube = rigid(kit.box("Box", (1, 1, 1)))
    weights = scene.rigidbody_world.effector_weights
    weights.vortex, weights.collection = 0.25, bpy.data.collections.new("Felt")
    for type in ("WIND", "VORTEX"):
        weights.collection.objects.link(blow(type, strength=10))
    blow("FORCE", strength=500)
    theirs, ours = both_paths(cube, 24)
    assert np.abs(ours - theirs).max() < 0.02


def test_keys_cannot_switch_blenders_simulation_on_again(scene):
    cube = rigid(kit.box())
    scene.rigidbody_world.time_scale = 0.5
    kit.key(scene, "rigidbody_world.enabled", {20: True, 1: False})
    (warning,) = convert_rigid_bodies(scene).problems
    assert "now muted" in warning.cause
    assert kit.position(cube, 49)[2] == pytest.approx(-4.905, abs=0.012)
    assert not scene.rigidbody_world.enabled
    assert len(kit.curves(scene)[0].keyframe_points) == 2


def test_a_linked_object_is_reported_because_its_settings_are_not_saved(tmp_path):
    ground()
    kit.save(tmp_path / "set.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, linked):
        linked.objects = ["Ground"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    problems = convert_rigid_bodies(bpy.context.scene).problems
    (warning,) = [each for each in problems if "not saved" in each.cause]
    assert warning.objects == (linked.objects[0].name_full,)


@pytest.mark.parametrize(
    ("type", "flags", "count"),
    [("PASSIVE", {}, 1), ("ACTIVE", {"enabled": False}, 1), ("PASSIVE", {"kinematic": True}, 0)],
)
def test_animation_that_only_velora_follows_is_reported(scene, type, flags, count):
    kit.key(rigid(kit.box(), type, **flags), "location", {1: (0, 0, 0), 9: (0, 0, 1)})
    causes = [problem.cause for problem in convert_rigid_bodies(scene).problems]
    assert ["With Animated off" in cause for cause in causes] == [True] * count
