"""A scene with most features in it, random edits of it, and what must hold after any of them.

Each object carries the transform that the user gave it in a custom property, which follows it
through duplication, undo and files.
"""

import math
import random

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from velora_addon._bpy_helpers.curves import animated_channels
from velora_addon._playback.session import session_of
from velora_addon._reading.reader import read_timeline
from velora_addon._simulation.cache import SimulationCache

from . import jointed, kit, scattering

LAST_FRAME = 10
_NOTE = "users_channels"
_TYPES = ("NONE", "DYNAMIC", "DYNAMIC", "STATIC", "KINEMATIC", "TRIGGER", "CHARACTER")
_SHAPES = ("AUTO", "BOX", "SPHERE", "CONVEX", "MESH", "PLANE", "HEIGHTFIELD", "COMPOUND")
_LIMBS = [
    ("Hips", None, (0, 0, 1), (0, 0, 1.3)),
    ("Spine", "Hips", (0, 0, 1.3), (0, 0, 1.6)),
    ("Head", "Spine", (0, 0, 1.6), (0, 0.1, 1.9)),
]


def build():
    scene = bpy.context.scene
    scene.frame_end = LAST_FRAME
    kit.floor()
    kit.tumbler(location=(2, 0, 0.6)).delta_location = (0, 0.1, 0.2)
    crate = kit.box("Crate", (2, 0.2, 1.6), 0.5, use_release=True, release_frame=3)
    pusher = kit.box("Pusher", type="KINEMATIC")
    kit.key(pusher, "location", {1: (4, 0, 0.5), LAST_FRAME: (2.5, 0, 0.5)})
    kit.key(crate, "delta_location", {1: (0, 0, 0), 3: (0.1, 0, 0.1)})
    jointed.joint("HINGE", jointed.weight(location=(3, 2, 2)), crate, (2.5, 1, 2))
    jointed.brick_wall(1, 2)[0].location.y = 0.05
    scattering.scatter(scattering.lattice((2, 2, 1), 0.5, (-2, 2, 0.4)), scattering.prop())
    kit.box("Tank", (-4, -3, 0.5), (3, 3, 1), "NONE").velora.role = "WATER"
    kit.box("Raft", (-4, -3, 1.1), (1, 1, 0.2), density=250)
    bpy.ops.object.effector_add(type="WIND", rotation=(1, 0, 0))
    bpy.context.object.field.strength = 30

    rig = jointed.armature(_LIMBS)
    rig.location, rig.rotation_euler = (-2, 0, -0.7), (0.4, 0, 0)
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

    other = bpy.data.scenes.new("Other")
    other.frame_end = LAST_FRAME
    for name in ("Floor", "Tumbler", "Scatter"):
        other.collection.objects.link(scene.objects[name])
    scene.velora.use_preview = False
    kit.go(1)
    for obj in scene.objects:
        obj[_NOTE] = _channels(obj)
    scene.velora.use_preview = True
    assert not [each for each in scene.velora.problems if each.severity == "ERROR"]


def _channels(obj):
    """A channel with keys counts only as having them: a disabled object does not play its keys."""
    keyed = animated_channels(obj)
    return [
        math.inf if (path, index) in keyed else value
        for path, values in kit.channels(obj).items()
        for index, value in enumerate(values)
    ]


def picture(depsgraph=None):
    """Where everything is drawn."""
    depsgraph, found = depsgraph or bpy.context.evaluated_depsgraph_get(), {}
    for each in depsgraph.object_instances:
        owner = each.parent if each.is_instance else each.object
        rows = found.setdefault(owner.name, [])
        rows.append(each.matrix_world.copy())
        if each.object.pose:
            rows += [bone.matrix.copy() for bone in each.object.pose.bones]
    return {name: np.array(rows) for name, rows in found.items()}


def assert_same(first, second, tolerance, claim):
    assert first.keys() == second.keys(), claim
    for name, matrices in first.items():
        assert np.isfinite(matrices).all(), f"{name} is nowhere"
        np.testing.assert_allclose(matrices, second[name], 0, tolerance, err_msg=f"{claim}: {name}")


class Editor:
    """Each of `EDITS` is a method. `log` says what was done, for the report of a failure."""

    EDITS = (
        *("delete", "duplicate", "rename", "reparent", "move", "retype", "reshape", "hide"),
        *("undo", "undo", "edit_mode", "switch_scene", "copy_scene", "load", "bake", "clear_bake"),
        *("exclude", "rescale", "change_gravity", "toggle_preview"),
    )

    def __init__(self, seed, folder):
        self.random, self.log = random.Random(seed), [f"seed {seed}"]
        self._file = folder / "edited.blend"
        self._undo_steps = 0
        bpy.ops.ed.undo_push()

    def edit(self):
        name = self.random.choice(self.EDITS)
        self.log.append(f"{name} at {bpy.context.scene.frame_current}")
        if name not in ("undo", "load"):
            self._undo_steps += 1
        getattr(self, name)()
        if name not in ("undo", "load"):
            bpy.ops.ed.undo_push()

    def play(self):
        scene = bpy.context.scene
        is_jump = self.random.random() < 0.3
        kit.go(
            self.random.randint(1, LAST_FRAME) if is_jump else scene.frame_current % LAST_FRAME + 1
        )

    def _pick(self, most=1, type=None):
        objects = [o for o in bpy.context.visible_objects if type in (None, o.type)]
        objects.sort(key=lambda obj: obj.name)
        picked = self.random.sample(objects, min(self.random.randint(1, most), len(objects)))
        if picked and most > 1 and self.random.random() < 0.5:
            picked += [obj for obj in picked[0].children_recursive if obj in objects]
        self.log[-1] += f" {[obj.name for obj in picked]}"
        if picked:
            jointed.select(*picked)
        return picked

    def delete(self):
        if self._pick(2):
            bpy.ops.object.delete(use_global=self.random.random() < 0.5)

    def duplicate(self):
        if self._pick(3):
            bpy.ops.object.duplicate(linked=self.random.random() < 0.5)
            copies = bpy.context.selected_objects
            for obj in copies:
                if obj.parent not in copies:
                    self._shift(obj, 1, 2.0)

    def rename(self):
        for obj in self._pick():
            obj.name = self.random.choice(["Crate", "A", 'Z "é"', "Floor", obj.name + "x"])
            if obj.type == "ARMATURE":
                self.random.choice(obj.data.bones).name += "x"

    def reparent(self):
        picked = self._pick(2)
        if len(picked) == 2 and picked[1] not in picked[0].children_recursive:
            picked[0].parent = picked[1]
            picked[0].matrix_parent_inverse = picked[1].matrix_world.inverted_safe()
        elif picked:
            picked[0].parent = None

    def move(self):
        for obj in self._pick():
            self._shift(obj, 2, 0.25)

    def _shift(self, obj, axis, distance):
        if ("location", axis) not in animated_channels(obj):
            obj.location[axis] += distance
            obj[_NOTE][axis] = obj.location[axis]

    def retype(self):
        for obj in self._pick():
            obj.velora.type = self.random.choice(_TYPES)
            self.log[-1] += f" {obj.velora.type}"

    def reshape(self):
        for obj in self._pick(type="MESH"):
            obj.velora.shape = self.random.choice(_SHAPES)
            self.log[-1] += f" {obj.velora.shape}"

    def hide(self):
        for obj in self._pick():
            obj.hide_viewport = True

    def exclude(self):
        scene, layer = bpy.context.scene, bpy.context.view_layer
        for obj in self._pick():
            shelf = bpy.data.collections.new("Shelf")
            scene.collection.children.link(shelf)
            shelf.objects.link(obj)
            if obj.name in scene.collection.objects:
                scene.collection.objects.unlink(obj)
            layer.layer_collection.children[shelf.name].exclude = True

    def rescale(self):
        for obj in self._pick():
            factor = self.random.choice([-1, 0, 0.5, 2])
            self.log[-1] += f" {factor}"
            obj.scale *= factor
            obj[_NOTE][20:23] = obj.scale[:]

    def change_gravity(self):
        bpy.context.scene.gravity.x += 1

    def toggle_preview(self):
        bpy.context.scene.velora.use_preview = False
        self.play()
        bpy.context.scene.velora.use_preview = True

    def undo(self):
        if self._undo_steps:
            bpy.ops.ed.undo()
            self._undo_steps -= 1
            if self.random.random() < 0.3:
                self.play()
                bpy.ops.ed.redo()
                self._undo_steps += 1

    def edit_mode(self):
        for obj in self._pick(type=self.random.choice(["MESH", "MESH", "ARMATURE"])):
            bpy.ops.object.mode_set(mode="EDIT")
            self.play()
            if obj.type == "ARMATURE":
                if len(obj.data.edit_bones) > 1:
                    obj.data.edit_bones.remove(self.random.choice(obj.data.edit_bones))
            else:
                shape = bmesh.from_edit_mesh(obj.data)
                for vertex in list(shape.verts)[:1]:
                    vertex.co.z += 0.1
                    if self.random.random() < 0.3:
                        shape.verts.remove(vertex)
                bmesh.update_edit_mesh(obj.data)
            self.play()
            bpy.ops.object.mode_set(mode="OBJECT")

    def switch_scene(self):
        bpy.context.window.scene = self.random.choice(bpy.data.scenes)
        self.log[-1] += f" {bpy.context.window.scene.name}"

    def copy_scene(self):
        if len(bpy.data.scenes) < 4:
            kind = self.random.choice(["LINK_COPY", "FULL_COPY"])
            self.log[-1] += f" {kind}"
            bpy.ops.scene.new(type=kind)

    def load(self):
        if not self._file.exists() or self.random.random() < 0.7:
            kit.save(self._file)
        kit.reopen(self._file)
        self._undo_steps = 0
        bpy.ops.ed.undo_push()

    def bake(self):
        scene, frame = bpy.context.scene, bpy.context.scene.frame_current
        bpy.ops.velora.clear_bake()
        kit.go(frame)
        live = picture()
        try:
            bpy.ops.velora.bake()
        except RuntimeError as error:
            if "no dynamic body" not in str(error):
                raise
            return
        kit.go(frame)
        assert_same(picture(), live, 1e-4, "the bake is not the preview")
        assert not scene.velora.is_bake_stale

    def clear_bake(self):
        bpy.ops.velora.clear_bake()

    def check_preview(self):
        scene = bpy.context.scene
        shown, frame = picture(), scene.frame_current
        bpy.ops.velora.refresh()
        kit.go(1)
        kit.go(frame)
        assert_same(shown, picture(), 1e-6, "the preview is not a fresh simulation")
        assert not [each for each in scene.velora.problems if "failed" in each.cause]
        if (preview := session_of(scene).preview) and frame > 1:
            doubted = {name for each in scene.velora.problems for name in each.objects}
            poses = preview.cache.poses(int(preview.cache.clock.step_at(frame)))
            for body, pose in zip(preview.cache.movers, poses, strict=True):
                if body.name in shown.keys() - doubted:
                    off = math.dist(kit.position(scene.objects[body.name]), pose[:3])
                    assert off < 1e-4, f"{body.name} is drawn {off} from where it is simulated"

    def check_nothing_is_lost(self):
        for scene in list(bpy.data.scenes):
            with bpy.context.temp_override(scene=scene):
                bpy.ops.velora.clear_bake()
        for scene in bpy.data.scenes:
            scene.velora.use_preview = False
            scene.frame_set(1)
        for obj in (obj for scene in bpy.data.scenes for obj in scene.objects):
            assert _channels(obj) == list(obj[_NOTE]), f"{obj.name} has lost its transform"
            for bone in obj.pose.bones if obj.pose else ():
                assert bone.matrix_basis == Matrix(), f"{bone.name} has lost its pose"
                assert not any(each.influence for each in bone.constraints)


def assert_as_fresh(scene):
    cache, fresh = session_of(scene).preview.cache, SimulationCache(read_timeline(scene))
    fresh.extend(cache.reached)
    assert cache.world.state_hash() == fresh.world.state_hash()
    assert cache.problems == fresh.problems
    assert [body.name for body in cache.movers] == [body.name for body in fresh.movers]
