"""Saves the .blend files of a release: `python -m tests.addon.stored.make FOLDER`.

Run it once with the release's code in Blender 4.2, whose files open in every later Blender, and
once in 4.5, whose bakes use slotted actions. Each file holds its expected contents as a text block.
"""

import json
import math
import os
import sys
from pathlib import Path

import bpy  # the wheel provides bmesh and mathutils only once bpy is imported

# isort: split
import bmesh
from mathutils import Matrix

import velora_addon

from ..support import cables, fracturing, jointed, kit, playing, pouring, scattering

FRAMES = (1, 4, 12)
EXPECTED = "Expected"


def build():
    """One of each kind of simulated thing, with settings away from their defaults."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.velora.solver_substeps, scene.velora.play.view = FRAMES[-1], 5, "THIRD"
    kit.floor(friction=0.8)
    kit.tumbler(location=(2, 0, 0.6), restitution=0.3).delta_location = (0, 0.1, 0.2)
    kit.box("Axis Angle", (8, 8, 3), 0.5, shape="CONVEX").rotation_mode = "AXIS_ANGLE"
    thrown = kit.box("Thrown", (2, 3, 1.6), 0.5, use_release=True, release_frame=3)
    thrown.rotation_mode = "QUATERNION"
    kit.key(thrown, "delta_location", {1: (0, 0, 0), 3: (0.1, 0, 0.1)})
    kit.key(kit.box("Pusher", type="KINEMATIC"), "location", {1: (4, 0, 0.5), 12: (3, 0, 0.5)})
    limit = {"use_limit": True, "lower": -0.5, "upper": 1.0}
    jointed.joint("HINGE", jointed.weight("Bob", (6, 2, 2)), None, (5.5, 2, 2), angular_z=limit)
    for brick in jointed.brick_wall(2, 2):
        brick.location.y, brick.velora.glue_strength = 6, 400
    scattering.scatter(scattering.lattice((2, 2, 1), 0.5, (-2, 2, 0.8)), scattering.prop())
    kit.box("Tank", (-6, -3, 0.5), (3, 3, 1), "NONE").velora.role = "WATER"
    kit.box("Boat", (-6, -3, 1.1), (1, 2, 0.2), density=250)
    playing.hero((-8, 6, 0), height=1.7)
    bpy.ops.object.effector_add(type="WIND", rotation=(1, 0, 0))
    bpy.context.object.field.strength = 30

    fracturing.fracture(fracturing.block((0.4, 0.4, 1), (8, -6, 0.5), "Pillar"), roughness=0.5)
    kit.ball("Shot", (8, -8.5, 0.7), 0.2, density=7800, initial_velocity=(0, 10, 0))
    pouring.emitter(pouring.sheet(1.0), pouring.pellet(), (-8, -8, 2))
    cables.rope((8, 3, 3), (9, 3, 3))

    jointed.figure(with_skin=True).location = (-3, 5, 0.3)
    bpy.ops.velora.make_ragdoll(start_frame=2)

    turned = Matrix.Rotation(math.pi / 2, 4, "Y")
    sizes = {"radius1": 0.35, "radius2": 0.35, "depth": 0.2, "cap_ends": True, "segments": 12}
    tyre = kit.made(bmesh.ops.create_cone, matrix=turned, **sizes)
    places = [(x, y - 6, 0.35) for x in (-0.9, 0.9) for y in (-1.3, 1.3)]
    wheels = [kit.add("Wheel", tyre, place, "NONE") for place in places]
    car = kit.box("Car", (0, -6, 0.7), (1.6, 4, 0.5), "NONE")
    jointed.select(*wheels, car)
    bpy.ops.velora.make_vehicle()
    car.velora.vehicle.throttle = 1
    return scene


def settings_of(group):
    """The values that were set in a property group, without the add-on's own records."""
    found = {}
    for field in group.bl_rna.properties:
        name = field.identifier
        if name in ("rna_type", "stored") or not group.is_property_set(name, ghost=False):
            continue
        value = getattr(group, name)
        if isinstance(value, bpy.types.PropertyGroup):
            value = settings_of(value)
        elif isinstance(value, bpy.types.ID):
            value = value.name
        found[name] = list(value) if getattr(field, "is_array", False) else value
    return found


def every_setting(scene):
    blocks = (scene, *scene.objects)
    used = (block for block in blocks if block.is_property_set("velora", ghost=False))
    return {block.name: settings_of(block.velora) for block in used}


def shown_at(frame):
    """The world matrices of objects and instances, and the pose matrices of bones, by object."""
    kit.go(frame)
    found = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        rows = found.setdefault((each.parent if each.is_instance else each.object).name, [])
        bones = each.object.pose.bones if each.object.pose else ()
        for matrix in (each.matrix_world, *(bone.matrix for bone in bones)):
            rows.append([round(value, 6) for row in matrix[:3] for value in row])
    return found


def _expect(scene, channels):
    expected = {
        "settings": every_setting(scene),
        "channels": channels,
        "shown": [shown_at(frame) for frame in FRAMES],
    }
    bpy.data.texts.new(EXPECTED).from_string(json.dumps(expected, indent=0))
    bpy.data.texts[EXPECTED].use_fake_user = True


def _save(path, prepare, is_autosave=False):
    scene = build()
    scene.velora.use_preview = False
    kit.go(1)
    channels = {obj.name: kit.channels(obj) for obj in scene.objects}
    scene.velora.use_preview = True
    prepare(scene)
    _expect(scene, channels)
    if is_autosave:  # which writes the data as it is, and fires no handler
        bpy.data.libraries.write(str(path), {scene, bpy.data.texts[EXPECTED]}, compress=True)
    else:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
        path.with_suffix(".velora.json").unlink()


def _bake(_scene):
    bpy.ops.velora.bake()


def _bake_and_edit(scene):
    bpy.ops.velora.bake()
    scene.objects["Floor"].velora.friction = 0.1


def _record(_scene):
    jointed.select(bpy.data.objects["Hero"])
    run = playing.start(record=True)
    playing.hold(run, 0.5, forward=1)
    run.stop()


def main(folder):
    velora_addon.register()
    if bpy.app.version >= (4, 4):
        _save(folder / "baked_in_slots.blend", _bake)
        return
    _save(folder / "live.blend", lambda _scene: None)
    _save(folder / "autosave.blend", lambda _scene: None, is_autosave=True)
    _save(folder / "baked.blend", _bake)
    _save(folder / "stale.blend", _bake_and_edit)
    _save(folder / "recorded.blend", _record)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
    os._exit(0)  # the bpy wheel can crash in a normal exit
