"""Each type of joint moves its body in Godot as it does in Velora."""

import math

import bpy
import numpy as np
import pytest

from ..support import jointed, kit
from .project import needs_godot

pytestmark = needs_godot

SECONDS = 6
ON_ITS_SIDE = (math.pi / 2, 0, 0)
LIMITED = {"use_limit": True, "lower": -0.3, "upper": 0.9}
MOTOR = {"use_drive": True, "target_velocity": 1}
SERVO = {"use_drive": True, "drive": "SERVO", "target_position": 0.6, "frequency": 2}
SPRING = {"use_drive": True, "drive": "SPRING", "stiffness": 300, "damping": 40}
FREE = {"lock": False}

# Each is a 10 kg arm whose centre is 0.5 m along x from the joint. Its entry has the joint's type,
# its rotation and its settings, and the greatest allowed distance from Velora's result at the end.
CASES = {
    "Weld": ("FIXED", (0, 0, 0), {}, 0.01),
    "Lower stop": ("HINGE", ON_ITS_SIDE, {"angular_z": LIMITED}, 0.02),
    "Upper stop": ("HINGE", (-math.pi / 2, 0, 0), {"angular_z": LIMITED}, 0.02),
    "Motor": ("HINGE", (0, 0, 0), {"angular_z": MOTOR}, 0.03),
    "Lifting motor": ("HINGE", ON_ITS_SIDE, {"angular_z": MOTOR | LIMITED}, 0.02),
    "Weak motor": (
        "HINGE",
        ON_ITS_SIDE,
        {"angular_z": MOTOR | LIMITED | {"use_max_force": True, "max_force": 30}},
        0.02,
    ),
    "Stiff hinge": ("HINGE", ON_ITS_SIDE, {"friction": 80}, 0.05),
    "Servo": ("HINGE", ON_ITS_SIDE, {"angular_z": SERVO}, 0.02),
    "Weak servo": (
        "HINGE",
        ON_ITS_SIDE,
        {"angular_z": SERVO | LIMITED | {"use_max_force": True, "max_force": 30}},
        0.02,
    ),
    "Torsion spring": ("HINGE", ON_ITS_SIDE, {"angular_z": SPRING}, 0.02),
    "Long way round": ("HINGE", (0, 0, 0), {"angular_z": MOTOR | LIMITED | {"upper": 4}}, 0.02),
    "Slider": ("SLIDER", (0, 1, 0), {"linear_x": LIMITED}, 0.02),
    "Winch": (
        "SLIDER",
        (0, -math.pi / 2, 0),
        {"linear_x": MOTOR | {"target_velocity": 0.2}},
        0.03,
    ),
    "Ram": ("SLIDER", (0, -math.pi / 2, 0), {"linear_x": MOTOR | LIMITED}, 0.02),
    "Suspension": ("SLIDER", (0, math.pi / 2, 0), {"linear_x": SPRING}, 0.02),
    "Round cone": (
        "CONE_TWIST",
        (0, math.pi / 2, 0),
        {"use_swing_limit": True, "swing_x": 0.5, "swing_y": 0.5},
        0.03,
    ),
    "Oval cone": (
        "CONE_TWIST",
        (0, math.pi / 2, 0),
        {"use_swing_limit": True, "swing_x": 0.9, "swing_y": 0.3},
        0.03,
    ),
    "Neck": ("CONE_TWIST", (0, math.pi / 2, 0), {"use_spring": True, "spring_damping": 1}, 0.02),
    "Six axes": (
        "SIX_DOF",
        (0, 0, 0),
        {"angular_y": FREE | LIMITED | {"upper": 1.2}, "linear_z": FREE | LIMITED},
        0.03,
    ),
    "Six axes, turning": ("SIX_DOF", (0, 0, 0), {"angular_z": FREE | MOTOR}, 0.05),
    "Six axes, on its side": ("SIX_DOF", (0.5, 0, 0), {"angular_y": FREE | MOTOR}, 0.05),
}


def joints():
    for row, (name, (kind, rotation, settings, _)) in enumerate(CASES.items()):
        arm = jointed.weight(name, (0.5, 4 * row, 5), 10, (0.8, 0.2, 0.2), angular_drag=1)
        joint = jointed.joint(kind, arm, None, (0, 4 * row, 5), f"{name} Joint", **settings)
        joint.rotation_euler = rotation


def ropes():
    for row, kind in enumerate(["ROPE", "ROD", "SPRING"]):
        bob = jointed.weight(kind, (1.2, 4 * row, 3.4), drag=1.5)
        settings = {"use_length": True, "length": 3 if kind == "ROPE" else 2, "stiffness": 50}
        jointed.joint(kind, bob, None, (0, 4 * row, 5), f"{kind} Joint", **settings)
    prop = jointed.weight("Propped", (0, 20, 7))
    jointed.joint("ROD", prop, None, (0, 20, 5), "Prop")
    links = [jointed.weight(f"Link {n}", (0.5 + n, 30, 8), 2, (0.8, 0.1, 0.1)) for n in range(5)]
    for n, link in enumerate(links):
        jointed.joint("BALL", link, links[n - 1] if n else None, (n, 30, 8), f"Pin {n}")


def mounted():
    wall = kit.box("Wall", (-1, 0, 1.5), (2, 0.3, 3), "STATIC")
    door = kit.box("Door", (0.5, 0, 1.5), (1, 0.06, 2), density=200)
    jointed.joint("HINGE", door, wall, (0, 0, 1.5), angular_z=MOTOR | LIMITED)["lock"] = "brass"
    crane = kit.box("Crane", (0, 10, 5), 0.3, "KINEMATIC")
    kit.key(crane, "location", {1: (0, 10, 5), 49: (2, 10, 6), 250: (2, 10, 6)})
    jointed.joint("FIXED", jointed.weight("Load", (0, 10, 4), 500, 0.5), crane, (0, 10, 5), "Weld")
    sign = kit.box("Sign", (0.4, 20, 1.5), (1, 0.06, 1))
    post = kit.box("Post", (0, 20, 1), (0.3, 0.3, 2), "STATIC")
    jointed.joint("HINGE", sign, post, (0, 20, 1.5), "Sunk", collide="ALWAYS")
    bpy.context.scene.frame_end = 250


LEVELS = (joints, ropes, mounted)


@pytest.mark.parametrize("name", CASES)
def test_it_ends_where_it_does_in_velora(project, engine, name):
    wanted = project.in_velora(joints, SECONDS).at(name)
    assert math.dist(project.play(joints, engine, SECONDS).at(name), wanted) < CASES[name][3]


def test_joints_are_godots_own_nodes(project, engine):
    nodes = project.play(joints, engine, SECONDS).nodes
    classes = [nodes[f"{name} Joint"]["class"] for name in ("Motor", "Round cone", "Slider")]
    assert classes == ["HingeJoint3D", "ConeTwistJoint3D", "Generic6DOFJoint3D"]
    assert nodes["Motor Joint"]["name"] == "Motor Joint"


@pytest.mark.parametrize("name", ["ROPE", "ROD", "SPRING", "Propped"])
def test_a_rope_a_rod_and_a_spring_swing_as_in_velora(project, engine, name):
    wanted = project.in_velora(ropes, SECONDS).path(name)
    path = project.play(ropes, engine, SECONDS).path(name)
    assert np.linalg.norm(path - wanted, axis=1).max() < 0.2
    assert math.dist(path[-1], wanted[-1]) < 0.03


def test_a_chain_stays_whole(project, engine):
    run = project.play(ropes, engine, SECONDS)
    reach = np.linalg.norm(run.path("Link 4") - (0, 30, 8), axis=1)
    assert reach.max() < 4.5 * 1.05
    assert run.path("Link 4")[:, 2].min() < 4


@pytest.mark.parametrize("name", ["Door", "Load", "Sign"])
def test_a_joint_holds_on_to_a_static_or_an_animated_body(project, engine, name):
    wanted = project.in_velora(mounted, 3).at(name)
    run = project.play(mounted, engine, 3)
    assert math.dist(run.at(name), wanted) < 0.02
    assert run.nodes["Joint"]["extras"]["lock"] == "brass"


def test_joints_turn_with_the_level(project, engine):
    x, y, z = project.play(mounted, engine, 3, turn=math.pi / 2).at("Door")
    assert math.dist((y, -x, z), project.in_velora(mounted, 3).at("Door")) < 0.02
