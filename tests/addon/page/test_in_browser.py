"""An exported page, opened from disk in headless Chromium."""

import json
import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

from velora_addon._play.controls import PlayerInput
from velora_addon._play.play_session import PlaySession

from ..simulation.test_vehicles import NAMES, car
from ..support import example_level, kit, levels, playing, rigs, scattering
from ..support import fracturing as fr
from ..support.browser import needs_browser, visit
from .pages import MARKUP, WALK, course, exported, inputs

pytestmark = needs_browser
LOADED = ("until", "window.velora")
FEET = ("get", "velora.game.feet.toArray()")
# The ids of the pieces whose inner faces are drawn.
OPENED = (
    "get",
    """velora.binding.root.getObjectsByProperty("visible", true)
        .filter((part) => part.geometry?.userData.velora_inside)
        .map((part) => part.userData.velora_id ?? part.parent.userData.velora_id)""",
)


def scripted(page, script, *actions):
    """Give the page one input a step, and then run the actions."""
    steps = json.dumps([vars(intent) for intent in inputs(script)])
    play = f"for (const input of {steps}) velora.advance(velora.world.fixedStep, input)"
    return visit(f"{page.path.as_uri()}#paused", LOADED, ("do", play), *actions)


def model_matrix(name):
    """An action that gets a model's matrix in Blender's axes, as 16 numbers by column."""
    return (
        "get",
        f"""(() => {{
            const [model, frame] = [velora.binding.objectOf("{name}"), velora.stage.worldFrame];
            velora.binding.update(1);
            velora.stage.scene.updateMatrixWorld();
            return frame.matrix.clone().invert().multiply(model.matrixWorld).multiply(frame.matrix)
                .elements;
        }})()""",
    )


def assert_models_match_play_mode(page, run, script, names, *actions):
    for intent in inputs(script):
        run.game.advance(run.game.clock.step_seconds, intent)
    run.tick(run.game.clock.step_seconds * (1 - 1e-6), intent)  # show the end of the last step
    shown = [kit.matrix(bpy.data.objects[name]) for name in names]
    run.stop()
    seen = scripted(page, script, *map(model_matrix, names), *actions)
    for name, matrix, expected in zip(names, seen, shown, strict=False):
        assert matrix == pytest.approx(expected.T.ravel().tolist(), abs=1e-3), name
    return seen[len(names) :]


def test_a_scripted_walk_gives_the_state_hash_of_play_mode(scene, tmp_path):
    course()
    scene.velora.play.view = "THIRD"
    crate = bpy.data.objects["Crate 0"]
    crate.scale, crate.rotation_euler.z = (1.2, -0.8, 1), 0.3
    page, run = exported(tmp_path / "course.html"), playing.start()
    script = [(60, {"right": 1}), (1, {"respawn": True}), *WALK]
    names = ["Hero", "Lift", "Crate 0", "Crate 1"]
    seen = assert_models_match_play_mode(
        page, run, script, names, ("get", "velora.world.stateHash()"), FEET
    )
    assert seen == [run.game.world.state_hash(), pytest.approx(playing.feet(run))]
    assert seen[1][1] > 14


def test_the_example_level_is_completed_as_in_play_mode(tmp_path):
    example_level.build()
    page, run = exported(tmp_path / "level.html"), playing.start()
    script = [(1, {"turn": -0.6}), (1, {"take": True}), (60, {"tilt": 0.005}), (1, {"throw": True})]
    script += [(1, {"turn": 0.6})]
    for intent in inputs(script):
        run.game.advance(run.game.clock.step_seconds, intent)
    for leg in example_level.ROUTE:
        while not example_level.has_passed(playing.feet(run), leg):
            script.append((1, example_level.INPUTS[leg[0]]))
            run.game.advance(run.game.clock.step_seconds, PlayerInput(**script[-1][1]))
    run.stop()
    shown = "['Key', 'Coin', 'Door'].map((id) => velora.binding.objectOf(id).visible)"
    status = "document.querySelector('.status').textContent"
    seen = scripted(
        page,
        script,
        ("until", f"{status}.includes('Collected 6 of 6')"),
        ("get", "velora.world.stateHash()"),
        ("get", shown),
    )
    assert seen == [run.game.world.state_hash(), [False, False, True]]
    assert run.game.world.body("Crate").position.distance_to((1, 1.4, 0.25)) > 2


@pytest.mark.parametrize("steps", [5, 100])
def test_a_characters_bones_are_where_play_mode_has_them(scene, tmp_path, steps):
    kit.floor()
    _, rig = rigs.imported_hero(with_ik=True)
    scene.velora.play.view = "THIRD"
    page, run = exported(tmp_path / "hero.html"), playing.start()
    assert rig.animation_data.nla_tracks.keys() == ["Velora Walk"]
    script = [(60, {"forward": 1}), (steps, {"forward": 1, "jump": True})]
    for intent in inputs(script):
        run.game.advance(run.game.clock.step_seconds, intent)
    run.tick(run.game.clock.step_seconds * (1 - 1e-6), intent)
    tails = {
        bone.name: pytest.approx(
            (rigs.bone_matrix(rig, bone.name) @ Vector((0, 50, 0)))[:], abs=0.005
        )
        for bone in rig.pose.bones
    }
    run.stop()
    find_tails = """(() => {
        const found = {};
        velora.binding.update(1);
        velora.game.animator.show();
        velora.stage.scene.updateMatrixWorld();
        velora.stage.scene.traverse((bone) => {
            if (!bone.isBone) return;
            const tail = bone.localToWorld(bone.position.clone().set(0, 50, 0));
            found[bone.userData.name] = velora.stage.worldFrame.worldToLocal(tail).toArray();
        });
        return found;
    })()"""
    assert scripted(page, script, ("get", find_tails)) == [tails]


def test_a_car_and_its_wheels_are_where_play_mode_has_them(scene, tmp_path):
    chassis = car(turn=math.pi / 2)
    page = exported(tmp_path / "car.html")
    script = [(30, {"forward": 1}), (1, {"respawn": True}), (240, {"forward": 1, "right": 0.5})]
    assert_models_match_play_mode(page, PlaySession(scene, chassis), script, NAMES)


def test_the_keyboard_the_mouse_and_a_gamepad_play_and_a_name_stays_text(tmp_path):
    kit.floor().name = MARKUP
    pad = "{mapping: 'standard', axes: [0, 1, 0, 0], buttons: [{}, {pressed: true}]}"
    status, images = visit(
        exported(tmp_path / "floor.html").path.as_uri(),
        LOADED,
        ("down", "KeyW"),
        ("until", "velora.game.feet.y > 1"),
        ("up", "KeyW"),
        ("get", "document.querySelector('.status').textContent"),
        ("get", "document.images.length"),
        ("down", "KeyV"),
        ("until", "velora.game.camera.distance > 3"),
        ("do", f"navigator.getGamepads = () => [null, {pad}]"),
        ("until", "velora.game.feet.y < 0 && velora.game.player.isCrouching"),
        ("mouse", "click", 200, 200),
        ("until", "document.pointerLockElement"),
        ("mouse", "move", 300, 200),
        ("until", "velora.game.camera.yaw != 0"),
    )
    assert (status, images) == (f"On {MARKUP}", 0)


def test_touch_plays_and_a_fall_ends_at_the_start(tmp_path):
    kit.box("Pillar", (0, 0, -0.5), type="STATIC")
    visit(
        exported(tmp_path / "pillar.html").path.as_uri(),
        LOADED,
        ("touch", "touchStart", [{"x": 100, "y": 200}]),
        ("touch", "touchMove", [{"x": 100, "y": 140}]),
        ("until", "velora.game.feet.y > 0.5 && velora.game.feet.z < -1"),
        ("touch", "touchEnd", []),
        ("until", "velora.game.feet.length() < 0.1"),
        ("touch", "touchStart", [{"x": 280, "y": 100}]),
        ("touch", "touchMove", [{"x": 380, "y": 100}]),
        ("touch", "touchEnd", []),
        ("until", "velora.game.camera.yaw < -0.4"),
        ("tap", "button:text('View')"),
        ("until", "velora.game.isThirdPerson"),
        hasTouch=True,
    )


def world_bounds(id):
    """An action that gets the low and the high corner of a model's meshes, in Blender's axes."""
    return (
        "get",
        f"""(() => {{
            const [points, frame] = [[], velora.stage.worldFrame];
            velora.binding.update(1);
            velora.stage.scene.updateMatrixWorld();
            velora.binding.objectOf("{id}").traverse((part) => {{
                for (let at = 0; at < part.geometry?.attributes.position.count; at++) {{
                    const point = part.getVertexPosition(at, part.position.clone());
                    points.push(frame.worldToLocal(part.localToWorld(point)).toArray());
                }}
            }});
            return [Math.min, Math.max].map((end) =>
                [0, 1, 2].map((axis) => end(...points.map((point) => point[axis]))));
        }})()""",
    )


@pytest.mark.parametrize("reinforcement", [0, 500])
def test_a_struck_wall_breaks_as_in_play_mode(tmp_path, reinforcement):
    wall = fr.struck_wall(reinforcement=reinforcement)
    count = len(fr.pieces(wall).volumes)
    page, run, script = exported(tmp_path / "wall.html"), playing.start(), [(90, {})]
    for intent in inputs(script):
        run.game.advance(run.game.clock.step_seconds, intent)
    run.tick(run.game.clock.step_seconds * (1 - 1e-6), intent)
    shown, world = fr.shown(wall), run.game.world
    run.stop()
    assert fr.inner_area(shown) > 1
    ids = [f"Wall[{index}]" for index in range(count)]
    actions = ("get", "velora.world.stateHash()"), *map(model_matrix, ids), *map(world_bounds, ids)
    state_hash, *seen, opened = scripted(page, script, *actions, OPENED)
    inner = shown.triangles[fr.values(shown, "velora_inside") > 0, 0]
    assert {ids[index] for index in fr.values(shown, "velora_piece")[inner]} <= set(opened)
    assert scripted(page, [(5, {})], OPENED) == [[]]
    assert state_hash == world.state_hash()
    for index, id in enumerate(ids):
        assert seen[index][12:15] == pytest.approx(world.body(id).position, abs=1e-4)
        # The viewport leaves out the cuts that are still closed.
        points = shown.points[fr.values(shown, "velora_piece") == index]
        low, high = np.array(seen[count + index])
        assert ((low - 1e-3 < points) & (points < high + 1e-3)).all()


def test_the_children_of_hidden_bodies_follow_them_and_vanish_with_them(tmp_path):
    levels.hidden_parents()
    visible = """["Gem", "Sign"].map((name) => {
        let object = velora.binding.root.getObjectByName(name);
        while (object?.visible) object = object.parent;
        return !object;
    })"""
    page, script = exported(tmp_path / "hidden.html"), [(240, {"forward": 1})]
    bounds, shown = scripted(page, script, world_bounds("Hull"), ("get", visible))
    assert np.mean(bounds, axis=0) == pytest.approx((4, 0, 0.5), abs=0.01)
    assert np.ptp(bounds, axis=0) == pytest.approx([0.4] * 3, abs=0.01)
    assert shown == [False, True]


def test_with_no_player_the_instances_fall_with_their_models(tmp_path):
    kit.box("Table", (9, 9, -2), size=4, type="STATIC")
    scattering.scatter(scattering.lattice((2, 1, 1), 1, (9, 9, 1)), scattering.prop())
    (matrix,) = scripted(exported(tmp_path / "rocks.html"), [(240, {})], model_matrix("Scatter[1]"))
    assert matrix[12:15] == pytest.approx([10, 9, 0.1], abs=0.01)
