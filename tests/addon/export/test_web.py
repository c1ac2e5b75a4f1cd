"""The web example, in headless Chromium. It needs Node.js, and `.ci/run` turns it on."""

import json
import math
import os
import shutil
import subprocess

import bpy
import numpy as np
import pytest

import velora_core as core

from ..support import kit
from ..support.levels import furnished

WEB = kit.ROOT / "examples" / "web"
MARKUP = "<img src=x>"
pytestmark = pytest.mark.skipif(
    not os.environ.get("VELORA_WEB_TEST"), reason="VELORA_WEB_TEST is not set"
)


@pytest.fixture(scope="module")
def visit():
    for command in (["install", "--no-audit", "--no-fund"], ["run", "build"]):
        subprocess.run([shutil.which("npm"), *command], cwd=WEB, check=True)

    def run(*visits):
        command = ["node", "test/drive.mjs", shutil.which("chromium"), json.dumps(visits)]
        done = subprocess.run(command, cwd=WEB, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        seen = json.loads(done.stdout)
        assert seen["errors"] == []
        return seen["results"]

    return run


def settled(path, seconds):
    world = core.load_world(path)
    for _ in range(round(seconds / world.fixed_step)):
        world.step_once()
    return {body.id: body.position for body in world.bodies}


def test_a_crate_lands_where_velora_puts_it_and_a_stair_can_be_walked(visit, tmp_path):
    kit.floor()
    crate = kit.add("Crate", kit.box_mesh(1, center=(0.3, 0, 0.2)), (3, 4, 2))
    crate.scale, crate.rotation_euler.z = (1, 0.5, 0.8), 0.5
    for step in range(4):
        kit.box(f"Step {step}", (0, 2.2 + 0.4 * step, 0.2 * step - 0.3), type="NONE")
    kit.box(MARKUP, (0, 8.9, 0.3), type="NONE").scale.y = 10
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    (seen,) = visit(
        {"folder": str(tmp_path), "file": "level.json", "seconds": 2, "walkUntilZ": -4.5}
    )
    there = settled(tmp_path / "level.json", 2)["Crate"]
    assert there.y < 0.3
    assert math.dist(seen["places"]["Crate"], there) < 0.01
    assert seen["player"][1] == pytest.approx(0.8 + 0.9, abs=0.03)
    assert (seen["ground"], seen["images"]) == (f"Standing on {MARKUP}", 0)


def every_shape_and_joint():
    world = core.World()
    world.add(core.PlaneCollider())
    heights = [[1, 1, 1], [1, 1, 1], [1, 1, 1.5]]
    world.add(core.HeightfieldCollider(heights, 2, cell_depth=3, position=(0, 0, -10)))
    lying = core.Quat.from_axis_angle((0, 0, 1), math.pi / 2)
    parts = {
        "sphere": core.SphereCollider(0.3),
        "capsule": core.CapsuleCollider(0.2, 1, axis="z"),
        "cylinder": core.CylinderCollider(0.4, 0.3, axis="x", rotation=lying),
        "cone": core.ConeCollider(0.5, 0.6, axis="x", rotation=lying),
        "hull": core.ConvexCollider(
            np.vstack([np.eye(3), np.zeros(3)]) * 0.6, position=(0, -0.45, 0)
        ),
    }
    for index, (name, part) in enumerate(parts.items()):
        world.add(core.RigidBody(position=(2 * index + 2, 0.5, -4), collider=part, id=name))

    def block(name, *position, **options):
        shape, drags = core.BoxCollider(0.4, 0.4, 0.4), {"drag": 5, "angular_drag": 5}
        body = core.RigidBody(
            position=position, collider=shape, mass=1, id=name, **drags, **options
        )
        return world.add(body)

    block("on the hill", 0.4, 1.3, -10.7)
    world.add(core.HeightfieldCollider(heights, 2, height_scale=0.6, position=(-9, 0, -12)))
    block("on the lower hill", -9.5, 1, -12.5)
    shear = [[-2, 0.5, 0], [0, 1.5, 0], [0.3, 0, 2]]
    slab = core.MeshCollider(*core.BoxCollider().to_geometry())
    world.add(slab.transformed(shear, position=(12, 0, -12)))
    block("on the slab", 12.3, 1.1, -12)
    crate = core.ConvexCollider(core.BoxCollider(0.4, 0.4, 0.4).to_geometry().positions)
    world.add(core.RigidBody(position=(16, 0.4, -12), collider=crate.transformed(shear), id="skew"))
    world.add(
        core.HingeJoint(
            block("flap", -3, 2, -4), anchor=(-4, 2, -4), axis=(0, 0, 1), limits=(-0.5, 0)
        )
    )
    servo = core.JointDrive(0.7, frequency=3)
    world.add(core.SliderJoint(block("drawer", -6, 2, -4), axis=(0, 0, 1), motor=servo))
    world.add(
        core.DistanceJoint(block("lamp", -8, 3, -4), anchor_b=(-8, 4, -4), length=2, slack=True)
    )
    lift = block("lift", 6, 1, -8, kinematic=True)
    lift.add_behavior(core.Keyframes([0, 1], [(6, 1, -8), (7, 2, -8)]))
    world.add(core.FixedJoint(lift, block("load", 6, 1, -7), break_force=1e6, name="bolt"))
    return world


def test_every_shape_and_joint_comes_to_rest_in_the_same_place(visit, tmp_path):
    core.save_world(every_shape_and_joint(), tmp_path / "all.json", solver_state=False)
    text = (tmp_path / "all.json").read_text()
    (tmp_path / "all.json").write_text(text, "utf-16")
    (tmp_path / "bad.json").write_text(text.replace('"sphere",', '"blob",'))
    folder = {"folder": str(tmp_path)}
    picture = kit.ROOT / "build" / "web.png"
    sample, seen, refused = visit(
        {"seconds": 0.5, "screenshot": str(picture)},
        folder | {"file": "all.json", "seconds": 3},
        folder | {"file": "bad.json"},
    )
    assert sample["ground"] == "Standing on Ground"
    for name, place in settled(tmp_path / "all.json", 3).items():
        assert math.dist(seen["places"][name], place) < 0.01, name
    assert seen["notes"] == "all.json\nbolt: left out break_force"
    assert 'bodies[0]: colliders[0]: "blob" is not a shape' in refused["notes"]
    assert refused["places"].keys() == seen["places"].keys()


def test_a_glb_passes_the_khronos_validator(visit, tmp_path):
    furnished()
    bpy.ops.velora.export_gltf(filepath=str(tmp_path / "level.glb"))
    command = ["node", "test/validate.mjs", str(tmp_path / "level.glb")]
    assert json.loads(subprocess.check_output(command, cwd=WEB)) == []
