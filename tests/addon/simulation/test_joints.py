"""Each kind of joint and each of its settings, against the answer on paper."""

import math

import bpy
import numpy as np
import pytest

from velora_addon._overlays.joint_overlay import lines_of
from velora_core import load_world

from ..support import kit, playing
from ..support.jointed import G, joint, select, turn, weight

LIMITED = {"use_limit": True, "lower": -0.2, "upper": 0.6}


def test_enum_numbers_never_change():
    group = joint("FIXED", None).velora.joint
    found = [group.bl_rna.properties[name] for name in ("type", "collide")]
    found.append(group.angular_z.bl_rna.properties["drive"])
    assert [[i.identifier for i in sorted(p.enum_items, key=lambda i: i.value)] for p in found] == [
        [
            "NONE",
            "FIXED",
            "BALL",
            "HINGE",
            "SLIDER",
            "CONE_TWIST",
            "SIX_DOF",
            "ROD",
            "ROPE",
            "SPRING",
        ],
        ["NEVER", "ALWAYS", "UNLESS_OVERLAPPING"],
        ["MOTOR", "SERVO", "SPRING"],
    ]


def test_a_fixed_joint_holds_a_body_out_at_arms_length():
    held = weight(location=(1, 0, 0))
    joint("FIXED", held)
    assert kit.position(held, 25) == pytest.approx((1, 0, 0), abs=1e-3)


@pytest.mark.parametrize("kind", ["BALL", "ROD", "ROPE"])
def test_a_pendulum_keeps_its_period(kind):
    length = G / math.pi**2  # two seconds
    start = np.array([math.sin(0.05), 0, -math.cos(0.05)]) * length
    bob = weight(location=start, size=0.02)
    joint(kind, bob)
    assert kit.position(bob, 13)[0] == pytest.approx(0, abs=1e-3)
    assert kit.position(bob, 25) == pytest.approx(start * (-1, 1, 1), abs=1e-3)


@pytest.mark.parametrize("has_base", [False, True])
@pytest.mark.parametrize(("push", "end"), [(5, 0.6), (-5, -0.2)])
def test_a_hinge_turns_about_z_and_a_slider_runs_along_x_to_their_limits(
    scene, push, end, has_base
):
    scene.gravity = (push, push, -5)
    base = kit.box("Base", (0, 0, 9), type="STATIC") if has_base else None
    door, drawer = weight("Door", (1, 0, 0)), weight("Drawer", (0, 0, 3))
    joint("HINGE", door, base, angular_z=LIMITED)
    joint("SLIDER", drawer, base, (0, 0, 3), linear_x=LIMITED)
    assert turn(door, 60) == pytest.approx((0, 0, end), abs=2e-3)
    assert kit.position(drawer) == pytest.approx((end, 0, 3), abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "start"), [("HINGE", (1.5, 0, 0)), ("SLIDER", (0, 0, 0)), ("CONE_TWIST", (0, 0, 2))]
)
def test_a_limit_is_drawn_where_the_body_stops(scene, kind, start):
    scene.gravity = (9, 0, 0) if kind == "SLIDER" else (0, 9, 0)
    held = weight(location=start, drag=2)
    empty = joint(kind, held, angular_z=LIMITED, linear_x=LIMITED, swing_x=0.3)
    stop = kit.position(held, 48)
    assert np.linalg.norm(stop - start) > 0.5
    assert np.linalg.norm(lines_of(scene, [empty])[0] - stop, axis=1).min() < 0.005


def test_a_joint_goes_by_the_axes_of_its_empty_whatever_its_scale():
    held = weight()
    slider = joint("SLIDER", held, linear_x=LIMITED)
    slider.rotation_euler.y, slider.scale = math.pi / 2, (3, 3, 3)
    assert kit.position(held, 25) == pytest.approx((0, 0, -0.6), abs=1e-3)


@pytest.mark.parametrize(("push", "swing"), [((0, -20, 0), (0.3, 0, 0)), ((20, 0, 0), (0, 0.7, 0))])
def test_a_cone_has_its_own_angle_about_each_axis(scene, push, swing):
    scene.gravity = push
    held = weight(location=(0, 0, 1), drag=2)
    joint("CONE_TWIST", held, swing_x=0.3, swing_y=0.7)
    assert turn(held, 30) == pytest.approx(swing, abs=5e-3)


def test_six_axes_are_locked_until_they_are_freed(scene):
    scene.gravity = (3, 3, -3)
    held = weight()
    joint("SIX_DOF", held, linear_y={"lock": False}, linear_z={"lock": False, **LIMITED})
    assert kit.position(held, 25) == pytest.approx((0, 1.5, -0.2), abs=5e-3)


def test_a_rope_is_slack_until_its_length_and_holds_the_marked_end():
    held = weight(location=(0, 0, -1))
    joint("ROPE", held, end=kit.empty("End", (0, 0, -0.9)), use_length=True, length=2.9)
    assert kit.position(held, 13)[2] == pytest.approx(-1 - G / 8, abs=0.01)
    assert kit.position(held, 72)[2] == pytest.approx(-3, abs=2e-3)


@pytest.mark.parametrize("meters", [1, 0.5])
def test_springs_sag_by_weight_over_stiffness_at_any_unit_scale(scene, meters):
    scene.unit_settings.scale_length, scene.gravity = meters, (0, 0, -G / meters)
    hung, lever = weight("Hung", (0, 0, -1)), weight("Lever", (1, 5, 0))
    joint("SPRING", hung, stiffness=200, damping=15)
    spring = {"use_drive": True, "drive": "SPRING", "stiffness": 400, "damping": 30}
    joint("HINGE", lever, None, (0, 5, 0), angular_z=spring).rotation_euler.x = math.pi / 2
    assert (-1 - kit.position(hung, 72)[2]) * meters == pytest.approx(2 * G / 200, rel=0.01)
    assert turn(lever)[1] == pytest.approx(2 * G * meters / 400, rel=0.01)


def test_friction_holds_a_slider_back_by_its_force(scene):
    scene.gravity = (5, 0, 0)
    held = weight()
    joint("SLIDER", held, linear_friction=6)
    assert kit.position(held, 25)[0] == pytest.approx((5 - 6 / 2) / 2, rel=0.01)


def test_a_ball_joint_springs_back_at_its_frequency(scene):
    scene.use_gravity = False
    held = weight(initial_spin=(1, 0, 0))
    joint("BALL", held, use_spring=True, spring_frequency=1, spring_damping=0)
    assert turn(held, 7)[0] == pytest.approx(1 / math.tau, rel=0.02)


def test_a_motor_keeps_its_speed_or_gives_its_most():
    wheel, sled = weight("Wheel"), weight("Sled", (0, 3, 0))
    joint("HINGE", wheel, angular_z={"use_drive": True, "target_velocity": 2})
    weak = {"use_drive": True, "target_velocity": 50, "use_max_force": True, "max_force": 4}
    joint("SLIDER", sled, None, (0, 3, 0), linear_x=weak)
    assert turn(wheel, 25)[2] == pytest.approx(2, rel=0.01)
    assert kit.position(sled)[0] == pytest.approx(4 / 2 / 2, rel=0.01)


@pytest.mark.parametrize("source", ["keys", "driver"])
def test_a_servo_follows_its_animated_target(source):
    arm = weight()
    hinge = joint("HINGE", arm, angular_z={"use_drive": True, "drive": "SERVO"})
    path = "velora.joint.angular_z.target_position"
    if source == "keys":
        kit.key(hinge, path, {1: 0, 49: 2})
    else:
        hinge.driver_add(path).driver.expression = "(frame - 1) / 24"
    assert turn(arm, 25)[2] == pytest.approx(1, abs=0.01)


def test_a_keyed_joint_lets_go_at_its_frame_in_any_order_of_frames(scene):
    held = weight()
    kit.key(joint("FIXED", held), "velora.joint.enabled", {1: True, 13: False})
    assert kit.position(held, 37)[2] == pytest.approx(-G / 2, rel=0.005)
    assert kit.position(held, 13)[2] == pytest.approx(0, abs=1e-4)
    bpy.ops.velora.bake()
    for frame in (1, 30):
        kit.go(frame)
        assert not scene.velora.is_bake_stale


@pytest.mark.parametrize(("collide", "height"), [("NEVER", -2), ("ALWAYS", 0.6)])
def test_joined_bodies_collide_only_if_asked(collide, height):
    base, held = kit.box("Base", type="STATIC"), weight(location=(0, 0, 1))
    joint("ROPE", held, base, use_length=True, length=2, collide=collide)
    assert kit.position(held, 60)[2] == pytest.approx(height, abs=2e-3)


def test_a_jointed_body_can_start_asleep():
    held = weight(location=(1, 0, 0), start_asleep=True)
    joint("BALL", held)
    assert kit.position(held, 20) == pytest.approx((1, 0, 0))


def test_the_user_is_told_which_joint_broke_and_when(scene):
    strong, weak = weight("Strong"), weight("Weak", (3, 0, 0))
    joint("FIXED", strong, use_break=True, break_force=2.1 * G)
    failing = joint("FIXED", weak, None, (3, 0, 0), "Failing", use_break=True)
    kit.key(failing, "velora.joint.break_force", {1: 4 * G, 21: 0})
    assert kit.position(strong, 30)[2] == pytest.approx(0, abs=1e-4)
    assert kit.position(weak)[2] < -1
    for _ in ("the preview", "the bake"):
        (broken,) = scene.velora.breaks
        assert (broken.joint, broken.frame) == ("Failing", pytest.approx(11.25, abs=0.25))
        assert broken.force == pytest.approx(2 * G, rel=0.05)
        assert '"Failing" at frame 12' in kit.problems_of("Failing")[0].cause
        bpy.ops.velora.bake()


def test_every_edit_of_a_joint_outdates_the_bake(scene):
    scene.frame_end = 3
    held, other = weight(), weight("Other", (2, 0, 0))
    hinge = joint("HINGE", held)
    group = hinge.velora.joint
    edits = [
        lambda: setattr(hinge, "location", (0, 1, 0)),
        lambda: setattr(group, "base", other),
        lambda: setattr(group, "friction", 1),
        lambda: setattr(group.angular_z, "use_limit", True),
        lambda: kit.key(hinge, "velora.joint.enabled", {1: True, 2: False}),
        lambda: bpy.data.objects.remove(hinge),
    ]
    for edit in edits:
        bpy.ops.velora.bake()
        assert not scene.velora.is_bake_stale
        edit()
        assert scene.velora.is_bake_stale


def test_the_preview_follows_an_edit_of_a_joint():
    held = weight()
    slider = joint("SLIDER", held, linear_x=LIMITED)
    assert kit.position(held, 25)[2] == pytest.approx(0, abs=1e-4)
    slider.rotation_euler.y = math.pi / 2
    assert kit.position(held, 25)[2] == pytest.approx(-0.6, abs=1e-3)
    slider.velora.joint.linear_x.upper = 0.3
    assert kit.position(held, 25)[2] == pytest.approx(-0.3, abs=1e-3)


def delete(obj):
    select(obj)
    bpy.ops.object.delete()


FAULTS = {
    "has no Body": lambda group: setattr(group, "body", None),
    '"Base" is missing': lambda group: bpy.data.objects.remove(group.base),
    '"Loose" is missing': lambda group: delete(group.body),
    "same body twice": lambda group: setattr(group, "base", group.body),
    "is not a body": lambda group: setattr(group.base.velora, "type", "NONE"),
    "cannot be simulated": lambda group: setattr(group.base.velora, "friction", math.nan),
    "about Z are inverted": lambda group: setattr(group.angular_z, "lower", 1),
    "inverted at frame 9": lambda group: kit.key(
        group.id_data, "velora.joint.angular_z.lower", {1: 0, 13: 0.9}
    ),
    "not a finite number": lambda group: setattr(group, "friction", math.nan),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_joint_is_named_and_the_rest_simulates(cause):
    held, free = weight(), weight("Free", (9, 0, 0))
    joint("FIXED", held)
    loose, base = weight("Loose", (3, 0, 0)), kit.box("Base", (5, 0, 0), type="STATIC")
    FAULTS[cause](joint("HINGE", loose, base, name="Faulty", angular_z=LIMITED).velora.joint)
    (problem,) = kit.problems_of("Faulty")
    assert problem.severity == "ERROR"
    assert cause in problem.cause
    assert kit.position(free, 25)[2] == pytest.approx(-G / 2, rel=0.005)
    assert kit.position(held)[2] == pytest.approx(0, abs=1e-4)


def test_a_joint_whose_base_was_deleted_can_be_given_to_the_world():
    held = weight()
    fixed = joint("FIXED", held, kit.box("Base", (5, 0, 0), type="STATIC"))
    bpy.data.objects.remove(fixed.velora.joint.base)
    assert kit.position(held, 25)[2] < -4
    select(fixed)
    bpy.ops.velora.attach_to_world()
    assert kit.position(held, 25)[2] == pytest.approx(0, abs=1e-4)


def test_joints_that_do_not_do_what_they_seem_to_are_reported():
    joint("BALL", kit.box(type="STATIC"), name="Idle")
    kit.key(joint("BALL", weight(location=(3, 0, 0))), "location", {1: (3, 0, 1), 9: (3, 0, 2)})
    assert "no dynamic body" in kit.problems_of("Idle")[0].cause
    assert "empty is animated" in kit.problems_of("Joint")[0].cause


def test_an_exported_level_moves_as_the_timeline_does(tmp_path):
    post = kit.box("Post", (1, 2, 3), 0.1, type="STATIC")
    arm, bob = weight("Arm", (2, 2, 3)), weight("Bob", (2, 2.5, 2))
    post.rotation_euler, arm.rotation_euler = (0.3, 0.2, 0.1), (1, 0.5, 2)
    joint("HINGE", arm, post, (1, 2, 3), angular_z=LIMITED).rotation_euler = (1.2, 0.3, 0)
    joint("ROD", bob, arm, (2, 2, 3), "Rod")
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    world = load_world(tmp_path / "level.json")
    assert {each.id for each in world.joints} == {"Joint", "Rod"}
    for _ in range(60):
        world.step_once()
    kit.go(13)
    for body in world.bodies:
        x, y, z = body.position
        assert kit.position(bpy.data.objects[body.name]) == pytest.approx((x, -z, y), abs=1e-3)


def test_joints_and_their_keys_work_in_play_mode():
    kit.floor()
    held = weight(location=(5, 0, 3))
    kit.key(joint("FIXED", held, None, (5, 0, 3)), "velora.joint.enabled", {1: True, 13: False})
    run = playing.start(at=(0, 0, 0))
    playing.hold(run, 0.5)
    assert kit.position(held)[2] == pytest.approx(3, abs=1e-3)
    playing.hold(run, 0.5)
    assert kit.position(held)[2] == pytest.approx(3 - G / 8, abs=0.05)
    run.stop()
