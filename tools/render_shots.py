"""Renders examples/shots into docs/images: `uv run tools/render_shots.py [NAME...]`.

In place of a name it takes the `NAME.blend` that `manual/screenshots.py` has baked.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

import velora_addon

ROOT = Path(__file__).resolve().parent.parent
# The frame, where the camera is, and what it looks at.
VIEWS = {
    "wall": (42, (4.6, 4.8, 2.0), (0, 0.3, 1.0)),
    "sweets": (34, (0.1, -0.5, 0.38), (0, 0, 0.11)),
    "dominoes": (50, (0.35, -0.75, 0.55), (0, -0.03, 0)),
    "pills": (96, (0.2, -0.4, 0.24), (0.09, 0, 0.05)),
    "logo": (50, (0, -0.1, 2.6), (0, 0.33, 0)),
    "crane": (88, (6, -11.5, 5.5), (1.2, -0.8, 2.2)),
    "crates": (100, (-5, -15, 4.5), (-1, 0, 1.4)),
    "driving": (94, (8, -40, 2.5), (0, -33, 1.4)),
}
# In millimetres, where it is not 50.
LENSES = {"crates": 38, "driving": 38}
# The frame, for shots that have their own camera, light and materials.
FRAMES = {"pillar": 12, "window": 12, "beam": 16, "building": 40}
context: Any = bpy.context


def add_camera_and_look(name: str) -> None:
    scene, (_, eye, target) = context.scene, VIEWS[name]
    paint: Any = bpy.data.materials.new("Object Colour")
    paint.use_nodes = True
    nodes = paint.node_tree.nodes
    color = nodes.new("ShaderNodeObjectInfo").outputs["Color"]
    paint.node_tree.links.new(color, nodes["Principled BSDF"].inputs["Base Color"])
    for mesh in (*bpy.data.meshes, *bpy.data.curves):
        mesh.materials.append(paint)
    if glass := scene.objects.get("Glass"):
        glass.data.materials[0] = clear = paint.copy()
        inputs = clear.node_tree.nodes["Principled BSDF"].inputs
        inputs["Transmission Weight"].default_value, inputs["Roughness"].default_value = 1, 0
        glass.visible_shadow = False
    if ground := scene.objects.get("Table") or scene.objects.get("Ground"):
        ground.color = (0.3, 0.3, 0.32, 1)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.45, 0.5, 0.6)
    bpy.ops.object.light_add(type="SUN", rotation=(0.3, 0.7, 0))
    context.object.data.energy, context.object.data.angle = 2.5, 0.2
    turn: Any = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    bpy.ops.object.camera_add(location=eye, rotation=turn)
    scene.camera, context.object.data.clip_start = context.object, 0.01
    scene.camera.data.lens = LENSES.get(name, 50)
    scene.view_settings.view_transform = "Standard"


def load(source: Path) -> None:
    if source.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(source))
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        runpy.run_path(str(ROOT / "examples" / "shots" / f"{source.stem}.py"))
    if source.stem in VIEWS:
        add_camera_and_look(source.stem)


def render(name: str) -> None:
    scene = context.scene
    scene.frame_set(VIEWS[name][0] if name in VIEWS else FRAMES[name])
    scene.render.engine, scene.cycles.samples = "CYCLES", 16
    scene.render.resolution_x, scene.render.resolution_y = 560, 350
    scene.render.image_settings.file_format = "JPEG"
    scene.render.filepath = str(ROOT / "docs" / "images" / f"{name}.jpg")
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    velora_addon.register()
    for source in map(Path, sys.argv[1:] or [*VIEWS, *FRAMES]):
        load(source)
        render(source.stem)
