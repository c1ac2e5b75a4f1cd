"""The web example and `velora/three`, in headless Chromium."""

import json
import math
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import bpy
import pytest

import velora_core as core

from ..simulation.test_vehicles import car
from ..support import kit, playing
from ..support.browser import needs_browser, visit
from ..support.levels import furnished

WEB = kit.ROOT / "examples" / "web"
MARKUP = "<img src=x>"
NOTES = "document.getElementById('notes').textContent"
pytestmark = needs_browser


@pytest.fixture(scope="module")
def example():
    """The address of the built example."""
    for command in (["install", "--no-audit", "--no-fund"], ["run", "build"]):
        subprocess.run([shutil.which("npm"), *command], cwd=WEB, check=True)
    handler = partial(SimpleHTTPRequestHandler, directory=WEB / "public")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def opening(*paths):
    return (
        ("until", "window.world?.time"),
        ("files", "#file", paths),
        ("until", f"{NOTES} == '{paths[0].name}'"),
    )


def exported(folder):
    bpy.ops.velora.export_world(filepath=str(folder / "level.json"))
    bpy.ops.velora.export_gltf(filepath=str(folder / "level.glb"))
    return folder / "level.json", folder / "level.glb"


def origin_of(id):
    return "get", f"binding.objectOf('{id}').matrixWorld.elements.slice(12, 15)"


def test_a_model_follows_its_body_and_a_stair_can_be_walked(example, tmp_path):
    kit.floor()
    playing.hero()
    crate = kit.add("Crate", kit.box_mesh(1, center=(0.3, 0, 0.2)), (3, 4, 2))
    crate.scale, crate.rotation_euler.z = (1, 0.5, 0.8), 0.5
    for step in range(4):
        kit.box(f"Step {step}", (0, 2.2 + 0.4 * step, 0.2 * step - 0.3), type="NONE")
    kit.box(MARKUP, (0, 8.9, 0.3), type="NONE").scale.y = 10
    level, models = exported(tmp_path)
    place, images = visit(
        example,
        *opening(level, models),
        ("until", "world.time > 2"),
        origin_of("Crate"),
        ("down", "KeyW"),
        ("until", f"document.getElementById('ground').textContent == 'Standing on {MARKUP}'"),
        ("get", "document.images.length"),
    )
    world = core.load_world(level)
    for _ in range(240):
        world.step_once()
    (there,) = (body.position for body in world.bodies if body.id == "Crate")
    assert there.y < 0.3
    assert math.dist(place, there) < 1e-3
    assert images == 0


def test_a_wheel_stays_where_it_was_modelled_and_rolls_about_its_hub(example, tmp_path):
    car()
    hub = (
        "get",
        """(() => {
            const model = binding.objectOf("Front Left");
            model.geometry.computeBoundingSphere();
            return model.localToWorld(model.geometry.boundingSphere.center.clone())
                .sub(binding.objectOf("Car").position).toArray();
        })()""",
    )
    standing, rolling = visit(
        example,
        *opening(*exported(tmp_path)),
        ("until", "world.time > 0.2"),
        hub,
        ("do", "world.vehicles[0].drive({ throttle: 0.2 })"),
        ("until", "world.body('Car').position.z > 0.8"),
        hub,
    )
    assert standing == pytest.approx([0.9, -0.35, 1.5], abs=2e-3)
    assert rolling == pytest.approx(standing, abs=0.02)


def test_the_sample_plays_and_a_bad_file_leaves_it_open(example, tmp_path):
    text = (WEB / "public" / "yard.velora.json").read_text()
    (tmp_path / "bad.json").write_text(text.replace('"box"', '"blob"', 1))
    (notes,) = visit(
        example,
        ("until", "document.getElementById('ground').textContent == 'Standing on Ground'"),
        ("screenshot", kit.ROOT / "build" / "web.png"),
        ("files", "#file", [tmp_path / "bad.json"]),
        ("until", f"{NOTES} && world.find('Lift')"),
        ("get", NOTES),
    )
    assert "colliders[0] ('Ground'): shape: type must be one of" in notes


def test_a_glb_passes_the_khronos_validator(example, tmp_path):
    furnished()
    bpy.ops.velora.export_gltf(filepath=str(tmp_path / "level.glb"))
    command = ["node", "test/validate.mjs", str(tmp_path / "level.glb")]
    assert json.loads(subprocess.check_output(command, cwd=WEB)) == []
