"""Cables in the viewport, in bakes, in renders and in levels."""

import bpy
import numpy as np
import pytest

import velora_core as core

from ..export.test_gltf import Glb
from ..page.pages import exported
from ..support import kit
from ..support.cables import middle, rope, surface

KINDS = pytest.mark.parametrize("kind", ["ROPE", "CHAIN"])


def swing(kind="ROPE"):
    bpy.context.scene.frame_end = 20
    box = kit.box("Load", (2, 0, 1), 0.5)
    return rope((0, 0, 3), (1.8, 0, 1.2), kind=kind, thickness=0.15), box


@KINDS
def test_scrubbing_and_a_bake_without_the_addon_show_what_playing_does(tmp_path, kind):
    line, _ = swing(kind)
    live = {frame: surface(line, frame) for frame in (1, 7, 12.5, 20)}
    line.velora.cable.damping = 3
    assert np.abs(surface(line, 20) - live[20]).max() > 1e-3
    line.velora.cable.damping = 1.5
    for frame in (20, 1, 7):
        assert (surface(line, frame) == live[frame]).all()
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    assert not kit.reopen(tmp_path / "shot.blend").velora.is_bake_stale
    with kit.addon_absent():
        line = kit.reopen(tmp_path / "shot.blend").objects["Rope"]
        for frame, points in live.items():
            assert surface(line, frame) == pytest.approx(points, abs=1e-4)


def test_an_edit_of_the_curve_or_of_the_link_is_followed():
    line, _ = swing("CHAIN")
    before = len(surface(line, 5))
    line.data.splines[0].points[0].co.z = 4
    assert len(surface(line, 5)) > before
    before = len(surface(line, 5))
    line.velora.cable.link_object.scale.x = 2
    assert len(surface(line, 5)) < 0.6 * before
    line.velora.cable.link_object = None
    assert middle(line, 5)[0] == pytest.approx((0, 0, 4), abs=0.005)


@KINDS
def test_it_renders_in_its_material_with_motion_blur(scene, tmp_path, kind):
    scene.use_gravity, scene.frame_end = False, 6
    line = rope((-3, 0, -3), (-3, 0, 3), kind=kind, thickness=0.5, start="FREE", end="FREE")
    line.velora.initial_velocity = (48, 0, 0)
    paint = bpy.data.materials.new("Glow")
    paint.use_nodes = True
    inputs = paint.node_tree.nodes["Principled BSDF"].inputs
    inputs["Emission Color"].default_value = 0, 1, 0, 1
    inputs["Emission Strength"].default_value = 1
    (line.velora.cable.link_object or line).active_material = paint
    kit.set_up_render(40)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    scene.cycles.samples, scene.render.filepath = 32, str(tmp_path / "frame.png")
    bpy.ops.velora.bake()
    kit.go(3)
    with kit.addon_absent():
        bpy.ops.render.render(write_still=True)
    pixels = np.array(bpy.data.images.load(scene.render.filepath).pixels[:]).reshape(40, 40, 4)
    covered = pixels[..., 3] > 0.05
    assert covered.any(axis=0).sum() / 4 == pytest.approx(2.5, abs=0.5)
    assert pixels[covered][:, 1].mean() > 0.6 > pixels[covered][:, 0].mean() + 0.1


def test_the_tube_has_a_uv_map_that_keeps_to_the_cable():
    line, _ = swing()

    def uvs(frame):
        kit.go(frame)
        for each in bpy.context.evaluated_depsgraph_get().object_instances:
            if each.is_instance and each.parent.original == line:
                assert not {"order", "side", "spline"} & {
                    a.name for a in each.object.data.attributes
                }
                return np.array([loop.uv for loop in each.object.data.uv_layers[0].data])

    assert np.quantile(uvs(2), 0.99, axis=0) == pytest.approx(
        (1.8 * 2**0.5 / (0.15 * np.pi), 1), rel=0.01
    )
    assert uvs(20) == pytest.approx(uvs(2), abs=0.03)


@KINDS
def test_a_level_swings_as_the_timeline_does(tmp_path, kind):
    _, box = swing(kind)
    x, y, z = kit.position(box, 19)
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    world = core.load_world(tmp_path / "level.json")
    for _ in range(90):
        world.step_once()
    assert x < 0.5
    assert world.find("Load").position == pytest.approx((x, z, -y), abs=0.01)


@KINDS
def test_a_page_and_a_glb_have_a_model_on_each_segment(tmp_path, kind):
    kit.floor(), swing(kind)
    kit.go(1)
    counts = len(bpy.data.objects), len(bpy.data.meshes)
    nodes = [node for node in exported(tmp_path / "page.html").gltf["nodes"] if "mesh" in node]
    ids = [node["extras"]["velora_id"] for node in nodes if node["name"].startswith("Rope")]
    assert sorted(ids) == sorted(f"Rope[{index}]" for index in range(len(ids)))
    assert len(nodes) == len(ids) + 2 > 10
    nodes = Glb(tmp_path / "level.glb").json["nodes"]
    segments = [n for n in nodes if n.get("extras", {}).get("velora_id", "").startswith("Rope[")]
    assert len(segments) == len(ids)
    assert all(any("mesh" in nodes[child] for child in node["children"]) for node in segments)
    assert (len(bpy.data.objects), len(bpy.data.meshes)) == counts
