"""Joints and ragdolls where Blender draws them, and renders on a thread of its own."""

import sys
from pathlib import Path

import bpy

from velora_addon._overlays import joint_overlay
from velora_addon._settings.joint import JOINT_TYPES

from .driver import in_area, screenshot, until, viewport, window
from .level import block

OUTPUT = Path(sys.argv[-1])


def every_joint_has_its_panel_and_its_lines():
    scene, layer = window().scene, window().view_layer
    empty = bpy.data.objects.new("Joint", None)
    scene.collection.objects.link(empty)
    block("Held", (0, 0, 9), (1, 1, 1), (1, 1, 1), "DYNAMIC")
    joint = empty.velora.joint
    joint.body, joint.use_break = scene.objects["Held"], True
    for axis in (joint.linear_x, joint.angular_z):
        axis.lock, axis.use_limit, axis.use_drive = False, True, True
    layer.objects.active = empty
    yield from screenshot(OUTPUT / "joint.png")
    for area in window().screen.areas:
        if area.type == "PROPERTIES":
            area.spaces.active.context = "PHYSICS"
    for joint.type, *_ in JOINT_TYPES[1:]:
        joint_overlay._state.batches.clear()
        yield from until(lambda: any(joint_overlay._state.batches.values()))
    yield from screenshot(OUTPUT / "joint.png")
    bpy.data.batch_remove([empty, joint.body])


def a_ragdoll_renders_and_bakes_as_it_previews():
    scene = window().scene
    scene.frame_set(1)
    scene.frame_end = 6
    with in_area(viewport()):
        bpy.ops.object.armature_add(location=(0, 0, 20))
        rig = window().view_layer.objects.active
        bpy.ops.velora.make_ragdoll(start_frame=2)
        bpy.ops.object.camera_add()
    scene.camera = window().view_layer.objects.active

    def height(depsgraph):
        return rig.evaluated_get(depsgraph).pose.bones[0].head.z

    def note(scene, depsgraph):
        if depsgraph.mode == "RENDER":
            depsgraph.update()
            heights[scene.frame_current] = height(depsgraph)

    heights, fall = {}, -9.81 / 2 * (4 / 24) ** 2
    scene.render.engine, scene.render.filepath = "CYCLES", str(OUTPUT / "ragdoll")
    scene.render.resolution_percentage, scene.cycles.samples = 1, 1
    scene.cycles.use_denoising, bpy.context.preferences.view.render_display_type = False, "NONE"
    yield from until(lambda: scene.render.use_lock_interface)
    bpy.app.handlers.frame_change_post.append(note)
    with in_area(viewport()):
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    yield from until(lambda: 6 in heights and not bpy.app.is_job_running("RENDER"))
    bpy.app.handlers.frame_change_post.remove(note)
    assert abs(heights[2]) < 1e-6
    assert abs(heights[6] - fall) < 0.003
    with in_area(viewport()):
        bpy.ops.velora.bake()
        scene.frame_set(6)
        assert abs(height(bpy.context.evaluated_depsgraph_get()) - heights[6]) < 1e-5
        bpy.ops.velora.clear_bake()
    assert rig.animation_data is None
