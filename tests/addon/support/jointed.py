"""Builds joints, walls and figures, and measures them."""

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from . import kit

G = 9.81


def joint(type, body, base=None, location=(0, 0, 0), name="Joint", **settings):
    """Settings of an axis are given as `angular_z={"use_limit": True}`."""
    obj = kit.empty(name, location)
    group = obj.velora.joint
    group.type, group.body, group.base = type, body, base
    for setting, value in settings.items():
        for field, each in value.items() if isinstance(value, dict) else [(setting, value)]:
            setattr(getattr(group, setting) if isinstance(value, dict) else group, field, each)
    return obj


def weight(name="Weight", location=(0, 0, 0), mass=2, size=0.2, **settings):
    return kit.box(name, location, size, use_mass=True, mass=mass, **settings)


def turn(obj, frame=None):
    """Its rotation in the world as an axis times an angle."""
    if frame is not None:
        kit.go(frame)
    return np.array(Matrix(kit.matrix(obj).tolist()).to_quaternion().to_exponential_map())


def select(*objects):
    """The last is the active one."""
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def gaps(frames):
    """By frame and by joint, how far apart its two bodies have its place."""
    joints = [o for o in bpy.context.scene.objects if o.velora.joint.type != "NONE"]
    pairs = [(o.velora.joint.body.name, o.velora.joint.base.name) for o in joints]
    names = [name for pair in pairs for name in pair]
    first = kit.matrices([bpy.context.scene.frame_start], names)[0]
    places = np.repeat([kit.matrix(obj)[:, 3:] for obj in joints], 2, axis=0)
    ends = (kit.matrices(frames, names) @ np.linalg.inv(first) @ places)[..., :3, 0]
    return np.linalg.norm(ends[:, ::2] - ends[:, 1::2], axis=2)


def brick_wall(columns, rows, size=(0.4, 0.2, 0.2), gap=0.0):
    """In running bond along x, on z = 0."""
    mesh = kit.box_mesh(np.subtract(size, (gap, 0, gap)))
    places = [
        ((column - columns / 2 + row % 2 / 2) * size[0], 0, (row + 0.5) * size[2])
        for row in range(rows)
        for column in range(columns)
    ]
    return [kit.add("Brick", mesh, place, use_glue=True) for place in places]


def voronoi_block(seeds, size, center, margin=0.0):
    """A box cut into the cells of some points, as Cell Fracture cuts it."""
    pieces = []
    for seed in seeds:
        shape = bmesh.new()
        shape.from_mesh(kit.box_mesh(size, np.subtract(center, seed)))
        for other in sorted(seeds - seed, key=np.linalg.norm)[1:40]:
            normal = other / np.linalg.norm(other)
            cut = bmesh.ops.bisect_plane(
                shape,
                geom=[*shape.verts, *shape.edges, *shape.faces],
                plane_co=other / 2 - normal * margin / 2,
                plane_no=normal,
                clear_outer=True,
            )
            edges = [each for each in cut["geom_cut"] if isinstance(each, bmesh.types.BMEdge)]
            bmesh.ops.holes_fill(shape, edges=edges, sides=0)
        mesh = bpy.data.meshes.new("Cell")
        shape.to_mesh(mesh)
        pieces.append(kit.add("Cell", mesh, seed, use_glue=True))
    return pieces


_TRUNK = [
    ("Hips", None, (0, 0, 0.95), (0, 0, 1.05), 0.14),
    ("Spine", "Hips", (0, 0, 1.05), (0, 0, 1.15), 0.12),
    ("Spine1", "Spine", (0, 0, 1.15), (0, 0, 1.27), 0.12),
    ("Spine2", "Spine1", (0, 0, 1.27), (0, 0, 1.48), 0.13),
    ("Neck", "Spine2", (0, 0, 1.48), (0, 0, 1.56), 0.04),
    ("Head", "Neck", (0, 0, 1.56), (0, 0, 1.78), 0.09),
]
_LEFT = [
    ("Shoulder", "Spine2", (0.04, 0, 1.43), (0.18, 0, 1.43), 0.04),
    ("Arm", "Shoulder", (0.18, 0, 1.43), (0.45, 0, 1.43), 0.045),
    ("ForeArm", "Arm", (0.45, 0, 1.43), (0.72, 0, 1.43), 0.04),
    ("Hand", "ForeArm", (0.72, 0, 1.43), (0.82, 0, 1.43), 0.03),
    ("HandIndex1", "Hand", (0.82, 0, 1.43), (0.9, 0, 1.43), 0.015),
    ("UpLeg", "Hips", (0.1, 0, 0.92), (0.1, 0, 0.52), 0.07),
    ("Leg", "UpLeg", (0.1, 0, 0.52), (0.1, 0, 0.1), 0.05),
    ("Foot", "Leg", (0.1, 0, 0.1), (0.1, -0.16, 0.05), 0.035),
]


def armature(bones, name="Rig", scale=1.0):
    """Bones are a name, a parent's name, a head and a tail in the world."""
    obj = kit.add(name, bpy.data.armatures.new(name), type="NONE")
    obj.scale = (scale,) * 3
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    for label, parent, head, tail, *_ in bones:
        bone = obj.data.edit_bones.new(label)
        bone.head, bone.tail = np.divide(head, scale), np.divide(tail, scale)
        bone.parent = obj.data.edit_bones.get(parent or "")
        bone.use_connect = bool(bone.parent) and bone.parent.tail == bone.head
    bpy.ops.object.mode_set(mode="OBJECT")
    return obj


def figure(scale=1.0, with_skin=False):
    """A person in a T pose, facing -Y, with Mixamo's names. The skin is a box on each bone."""
    bones, trunk = list(_TRUNK), {bone[0] for bone in _TRUNK}
    for side, sign in (("Left", (1, 1, 1)), ("Right", (-1, 1, 1))):
        for name, parent, head, tail, radius in _LEFT:
            parent = parent if parent in trunk else side + parent
            bones.append(
                (side + name, parent, np.multiply(head, sign), np.multiply(tail, sign), radius)
            )
    rig = armature(bones, scale=scale)
    if with_skin:
        points = []
        for _, _, head, tail, radius in bones:
            half = np.maximum(np.abs(np.subtract(tail, head)) / 2, 1e-9)
            half = np.where(half == half.max(), half, radius)
            corners = np.array([vertex.co for vertex in kit.box_mesh(2 * half).vertices])
            points += (corners + np.add(head, tail) / 2).tolist()
        mesh, faces = bpy.data.meshes.new("Skin"), kit.box_mesh().polygons
        every = [[8 * row + v for v in f.vertices] for row in range(len(bones)) for f in faces]
        mesh.from_pydata(points, [], every)
        skin = kit.add("Skin", mesh, type="NONE")
        for row, (name, *_) in enumerate(bones):
            skin.vertex_groups.new(name=name).add(range(8 * row, 8 * row + 8), 1, "REPLACE")
        skin.modifiers.new("Armature", "ARMATURE").object = skin.parent = rig
        skin.scale = (1 / scale,) * 3
    return rig


def bone_matrices(rig, frames):
    """In the world, by frame and by bone."""
    rows = []
    for frame in frames:
        kit.go(frame)
        evaluated = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        rows.append([evaluated.matrix_world @ bone.matrix for bone in evaluated.pose.bones])
    return np.array(rows)
