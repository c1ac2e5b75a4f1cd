"""A level holds a mesh once whatever the scales of its copies, and each is where it is seen."""

import json

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._importing.importer import import_level
from velora_addon._reading.geometry.visible import visible_meshes
from velora_core import load_world

from ..support import kit

SCALES = [(1.2, 1.2, 1.2), (0.7, 0.7, 0.7), (1, 1.3, 0.8), (-1, 1.1, 1), (-0.9, -0.9, -0.9)]
DIRECTIONS = np.random.default_rng(0).normal(size=(3, 60))


def monkey():
    return kit.made(bmesh.ops.create_monkey)


def copies(mesh, type, **settings):
    """Even, uneven and mirrored scales, and last a shear."""
    objects = []
    for index, scale in enumerate([*SCALES, (1, 1, 1)]):
        obj = kit.add(f"Copy {index}", mesh, (5 * index, 0, 2), type, **settings)
        obj.scale, obj.rotation_euler = scale, (0.2 * index, 0.1, index)
        objects.append(obj)
    objects[-1].parent = kit.empty("Parent")
    objects[-1].parent.scale = (1, 1.3, 1)
    return objects


def export(path):
    bpy.ops.velora.export_world(filepath=str(path))
    return json.loads(path.read_text())


def surfaces(path):
    """By body, the corners of each of its triangles, in Blender's axes."""
    found = {}
    for body in load_world(path).bodies:
        parts = []
        for collider in body.colliders:
            (points, triangles), pose = collider.to_geometry(), collider.pose
            points = points @ np.array(pose.rotation.to_matrix()).T + pose.position
            parts.append((points[:, [0, 2, 1]] * (1, -1, 1))[triangles])
        found[body.id] = np.concatenate(parts)
    return found


def shown(obj):
    meshes = visible_meshes(bpy.context.evaluated_depsgraph_get(), [obj])[obj]
    return np.concatenate([points[triangles] for points, triangles in meshes])


def reach(corners):
    return (corners.reshape(-1, 3) @ DIRECTIONS).max(axis=0)


def volume(corners):
    return np.linalg.det(corners - corners.mean(axis=(0, 1))).sum() / 6


@pytest.mark.parametrize("with_unscaled", [False, True])
@pytest.mark.parametrize(
    ("type", "shape"),
    [("NONE", None), ("STATIC", "MESH"), ("STATIC", "CONVEX"), ("DYNAMIC", "CONVEX")],
)
def test_triangles_and_hulls_are_written_once(tmp_path, type, shape, with_unscaled):
    settings = {"shape": shape} if shape else {}
    objects = copies(mesh := monkey(), type, **settings)
    if with_unscaled:
        objects.append(kit.add("Unscaled", mesh.copy(), (0, 9, 0), type, **settings))
    assert len(export(tmp_path / "level.json")["geometries"]) == 1
    found = surfaces(tmp_path / "level.json")
    for obj in objects:
        assert reach(found[obj.name]) == pytest.approx(reach(shown(obj)), abs=1e-4)
        if shape != "CONVEX":
            assert volume(found[obj.name]) == pytest.approx(volume(shown(obj)), rel=1e-4)


def test_convex_parts_are_written_once_and_each_copy_has_its_own_mass(tmp_path):
    objects = copies(kit.without_top(kit.box_mesh(1)), "DYNAMIC")
    record = export(tmp_path / "level.json")
    assert len(record["geometries"]) == len(record["bodies"][0]["colliders"]) > 1
    found, bodies = surfaces(tmp_path / "level.json"), load_world(tmp_path / "level.json").bodies
    densities = []
    for obj, body in zip(objects, bodies, strict=True):
        assert reach(found[obj.name]) == pytest.approx(reach(shown(obj)), abs=0.06)
        densities.append(body.mass / abs(obj.matrix_world.determinant()))
    assert densities == pytest.approx([densities[0]] * len(objects), rel=1e-4)


def test_heights_are_written_once(tmp_path):
    mesh = kit.made(bmesh.ops.create_grid, x_segments=6, y_segments=6, size=1)
    for vertex in mesh.vertices:
        vertex.co.z = 0.3 * vertex.co.x**2 + 0.2 * vertex.co.y
    objects = [
        kit.add(f"Hill {n}", mesh, (5 * n, 0, 0), "STATIC", shape="HEIGHTFIELD") for n in range(3)
    ]
    for obj, scale in zip(objects, SCALES, strict=False):
        obj.scale = scale
    assert len(export(tmp_path / "level.json")["geometries"]) == 1
    found = surfaces(tmp_path / "level.json")
    for obj in objects:
        assert reach(found[obj.name]) == pytest.approx(reach(shown(obj)), abs=1e-4)


def scatter(type, **settings):
    """Monkeys on the faces of a row of squares, each scaled by its face."""
    shape, mesh = bmesh.new(), bpy.data.meshes.new("Row")
    for index in range(12):
        place = Matrix.Translation((4 * index, 0, 0)) @ Matrix.Rotation(index, 4, "Z")
        bmesh.ops.create_grid(
            shape, x_segments=1, y_segments=1, size=0.3 + index / 30, matrix=place
        )
    shape.to_mesh(mesh)
    row = kit.add("Row", mesh, (0, 0, 1), type, **settings)
    row.instance_type, row.use_instance_faces_scale, row.scale = "FACES", True, (1, -1.5, 1)
    kit.add("Monkey", monkey(), type="NONE").parent = row
    return row


@pytest.mark.parametrize("type", ["NONE", "STATIC"])
def test_instances_that_are_one_body_share_their_mesh(tmp_path, type):
    row = scatter(type)
    record = export(tmp_path / "level.json")
    assert sorted(len(each["positions"]) // 3 for each in record["geometries"].values()) == [
        48,
        507,
    ]
    corners = surfaces(tmp_path / "level.json")["Row"]
    assert reach(corners) == pytest.approx(reach(shown(row)), abs=1e-4)
    assert volume(corners) == pytest.approx(volume(shown(row)), rel=1e-4)


def test_300_scaled_copies_cost_under_two_kilobytes_each(tmp_path):
    mesh, sizes = monkey(), []
    for count in (1, 300):
        for index in range(len(bpy.data.objects), count):
            kit.add(f"Copy {index}", mesh, (6 * index, 0, 0), "STATIC").scale = [
                1 + index / 300
            ] * 3
        assert len(export(tmp_path / "level.json")["bodies"]) == count
        sizes.append((tmp_path / "level.json").stat().st_size)
    assert sizes[1] < 3 * sizes[0] + 300 * 2048


@pytest.mark.parametrize(("type", "shape"), [("STATIC", "MESH"), ("DYNAMIC", "CONVEX")])
def test_imported_copies_share_a_mesh_and_look_the_same(tmp_path, type, shape):
    copies(monkey(), type, shape=shape)
    export(path := tmp_path / "level.json")
    assert import_level(bpy.context, path).problems == []
    bpy.ops.wm.read_homefile(use_empty=True)
    assert import_level(bpy.context, path).problems == []
    assert len(bpy.data.meshes) == 2  # an object cannot hold a shear
    for name, corners in surfaces(path).items():
        assert reach(shown(bpy.data.objects[name])) == pytest.approx(reach(corners), abs=1e-4)
        assert volume(shown(bpy.data.objects[name])) == pytest.approx(volume(corners), rel=1e-4)


def test_a_version_2_level_of_the_same_copies_has_the_same_shapes(tmp_path):
    copies(monkey(), "STATIC", shape="CONVEX")
    record = export(path := tmp_path / "level.json") | {"version": 2}
    (points,) = (np.reshape(each["points"], (-1, 3)) for each in record["geometries"].values())
    for body in record["bodies"]:
        shape = body["colliders"][0]["shape"]
        shape["geometry"], scaled = body["id"], points[::-1] @ np.transpose(shape.pop("matrix"))
        record["geometries"][body["id"]] = {"points": scaled.ravel().tolist()}
    path.write_text(json.dumps(record))
    assert import_level(bpy.context, path).problems == []
    bpy.data.objects["Copy 0"].scale.x = 2
    (problem,) = import_level(bpy.context, path).problems
    assert (problem.objects, "shape in the file differs" in problem.cause) == (("Copy 0",), True)


def test_a_gltf_has_the_scale_in_the_vertices_and_a_scatter_as_one_shape(tmp_path):
    copies(monkey(), "STATIC")
    scatter("STATIC")
    bpy.ops.velora.export_gltf(filepath=str(tmp_path / "level.glb"))
    data = (tmp_path / "level.glb").read_bytes()
    gltf = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    shapes = {node["name"]: node for node in gltf["nodes"] if node["name"].endswith(" Shape")}
    assert len(shapes) == len(gltf["extensions"]["OMI_physics_shape"]["shapes"]) == 7
    geometry = shapes["Copy 0 Shape"]["extensions"]["KHR_physics_rigid_bodies"]["collider"]
    (primitive,) = gltf["meshes"][geometry["geometry"]["mesh"]]["primitives"]
    width = 2 * gltf["accessors"][primitive["attributes"]["POSITION"]]["max"][0]
    assert width == pytest.approx(bpy.data.objects["Copy 0"].dimensions.x, rel=1e-5)
