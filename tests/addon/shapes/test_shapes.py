"""What AUTO makes of a mesh."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from velora_addon._model import spatial
from velora_addon._reading.reader import read_timeline

from ..support import kit


def cone(sides=32, top=0.0, depth=2.0, cap=True):
    options = {"segments": sides, "radius1": 0.5, "radius2": top, "depth": depth, "cap_ends": cap}
    return kit.made(bmesh.ops.create_cone, **options)


def sphere(around=32, rings=16):
    return kit.made(bmesh.ops.create_uvsphere, u_segments=around, v_segments=rings, radius=0.5)


def capsule():
    mesh = sphere(rings=15)
    for vertex in mesh.vertices:
        vertex.co.z += 0.5 if vertex.co.z > 0 else -0.5
    return mesh


def squashed(mesh):
    mesh.transform(Matrix.Diagonal((1, 0.8, 1, 1)))
    return mesh


def shape_of(obj):
    return next(b for b in read_timeline(bpy.context.scene).bodies if b.name == obj.name).shape


PRIMITIVES = {
    "box": (lambda: kit.box_mesh((1, 2, 3)), "BOX", (1, 2, 3)),
    "sphere": (sphere, "SPHERE", (1, 1, 1)),
    "icosphere": (
        lambda: kit.made(bmesh.ops.create_icosphere, subdivisions=3, radius=0.5),
        "SPHERE",
        (1, 1, 1),
    ),
    "cylinder": (lambda: cone(top=0.5), "CYLINDER", (1, 1, 2)),
    "odd cylinder": (lambda: cone(15, top=0.5), "CYLINDER", (1, 1, 2)),
    "coin": (lambda: cone(top=0.5, depth=0.05), "CYLINDER", (0.05, 1, 1)),
    "cone": (cone, "CONE", (1, 1, 2)),
    "capsule": (capsule, "CAPSULE", (0.9945, 0.9945, 2)),
}
LOOKALIKES = {
    "open box": lambda: kit.without_top(kit.box_mesh()),
    "tube": lambda: cone(top=0.5, cap=False),
    "cup": lambda: kit.without_top(cone(top=0.5, depth=20)),
    "hexagonal prism": lambda: cone(6, top=0.5),
    "pyramid": lambda: cone(4),
    "bucket": lambda: cone(top=0.4),
    "ball with a hole": lambda: kit.without_top(sphere()),
    "egg": lambda: squashed(sphere()),
    "oval cylinder": lambda: squashed(cone(top=0.5)),
    "twenty-sided die": lambda: kit.made(bmesh.ops.create_icosphere, subdivisions=1, radius=1),
    "monkey": lambda: kit.made(bmesh.ops.create_monkey),
}


@pytest.mark.parametrize("is_moved", [False, True], ids=["centred", "transform applied"])
@pytest.mark.parametrize("type", ["DYNAMIC", "STATIC"])
@pytest.mark.parametrize("name", PRIMITIVES)
def test_a_primitive_is_recognised(name, type, is_moved):
    make, kind, size = PRIMITIVES[name]
    mesh, turn = make(), Euler((0.4, 2.2, -0.7) if is_moved else (0, 0, 0)).to_matrix()
    center = (3, -2, 1) if is_moved else (0, 0, 0)
    mesh.transform(Matrix.Translation(center) @ turn.to_4x4())
    shape = shape_of(kit.add("Thing", mesh, type=type))
    assert shape.kind == kind
    assert sorted(shape.size) == pytest.approx(size, abs=0.004)
    assert shape.center == pytest.approx(center, abs=1e-4)
    if kind == "CONE":
        tip = spatial.to_matrix(shape.rotation)[:, 2]
        assert tip == pytest.approx(np.array(turn)[:, 2], abs=1e-4)


@pytest.mark.parametrize("name", LOOKALIKES)
def test_anything_else_is_hulls_when_dynamic_and_triangles_when_not(name):
    thing = kit.add("Thing", LOOKALIKES[name]())
    is_hollow = name in ("open box", "tube", "monkey")
    assert shape_of(thing).kind == ("DECOMPOSED" if is_hollow else "CONVEX")
    for type in ("STATIC", "KINEMATIC"):
        thing.velora.type = type
        assert shape_of(thing).kind == "MESH"


def test_scale_is_part_of_the_shape():
    ball, cube = kit.ball(), kit.box(type="STATIC")
    ball.scale, cube.scale = (1, 1, 2), (2, -3, 4)
    assert shape_of(ball).kind == "CONVEX"
    assert shape_of(cube).kind == "BOX"
    assert shape_of(cube).size == pytest.approx((2, 3, 4))


def test_turned_copies_share_one_shape():
    mesh = kit.made(bmesh.ops.create_monkey)
    for index in range(20):
        copy = kit.add("Monkey", mesh, (3 * index, 0, 0))
        copy.rotation_euler = (index, 2 * index, 3 * index)
    assert len({body.shape for body in read_timeline(bpy.context.scene).bodies}) == 1


def test_an_axis_scaled_to_nothing_makes_a_sheet():
    slab = kit.box("Slab", size=10, type="STATIC")
    slab.scale.x, slab.rotation_euler.y = 0, np.pi / 2
    assert kit.position(kit.box("Cube", (1, 1, 2)), 72)[2] == pytest.approx(0.5, abs=1e-3)


def test_text_collides_as_its_mesh():
    text = bpy.data.curves.new("Text", "FONT")
    text.body, text.extrude = "V", 0.1
    kit.floor()
    assert kit.position(kit.add("Text", text, (0, 0, 1)), 72)[2] == pytest.approx(0.1, abs=1e-3)
    assert not kit.problems_of("Text")
