"""Concave dynamic bodies, and the nearly convex ones that must stay cheap."""

import itertools

import bmesh
import bpy
import numpy as np
import pytest

import velora_core
from benchmarks import props
from velora_addon._export.axes import to_y_up
from velora_addon._reading.reader import read_timeline
from velora_addon._shapes import parts
from velora_addon._simulation.building.world import build_world

from ..support import kit


def mesh_of(prop):
    mesh = bpy.data.meshes.new("Mesh")
    mesh.from_pydata(prop[0].tolist(), [], prop[1].tolist())
    return mesh


def shapes():
    return {body.name: body.shape for body in read_timeline(bpy.context.scene).bodies}


@pytest.fixture
def calls(monkeypatch):
    """The names of the core's slow functions, as they are called, from an empty cache."""
    made = []
    monkeypatch.setattr(parts, "_cache", parts._Cache())
    for name in ("decompose", "concavity"):

        def counted(*mesh, name=name, real=getattr(velora_core, name), **options):  # noqa: B008
            made.append(name)
            return real(*mesh, **options)

        monkeypatch.setattr(velora_core, name, counted)
    return made


@pytest.mark.parametrize("shape", ["AUTO", "DECOMPOSED"])
@pytest.mark.parametrize("bevel", [0, 0.012])
def test_a_cube_rests_inside_a_dynamic_bin(scene, shape, bevel):  # S8
    kit.floor()
    bin = kit.add("Bin", mesh_of(props.thick_bin()), shape=shape)
    if bevel:
        bin.modifiers.new("Weld", "WELD")
        rounding = bin.modifiers.new("Bevel", "BEVEL")
        rounding.width, rounding.segments = bevel, 3
    cube = kit.box("Cube", (0.2, 0.1, 2), size=0.2)
    assert kit.position(cube, 96)[2] == pytest.approx(0.15, abs=1e-3)
    assert np.abs(kit.world_points(cube)[:, :2]).max() < 0.45
    assert kit.position(bin) == pytest.approx((0, 0, 0), abs=1e-3)
    assert not scene.velora.problems


def test_five_dense_props_stand_on_the_floor_and_keep_their_hollows(scene):  # S9
    kit.floor()
    objects, balls = [], {}
    for row, (name, prop) in enumerate(props.dense_props().items()):
        assert len(prop[1]) >= 50_000
        objects.append(kit.add(name, mesh_of(prop), (2 * row, 0, 0.02 - prop[0][:, 2].min())))
        balls[name] = kit.ball("Ball", (2 * row, 0, 1.05), radius=0.05)
    kit.go(25)
    assert {shapes()[obj.name].kind for obj in objects} == {"DECOMPOSED"}
    for obj in objects:
        assert kit.world_points(obj)[:, 2].min() == pytest.approx(0, abs=1e-3)
    heights = {name: kit.position(ball)[2] - 0.05 for name, ball in balls.items()}
    assert heights["ring"] == pytest.approx(0, abs=1e-3)
    assert heights["cup"] == pytest.approx(0.08, abs=1e-3)
    assert heights["vase"] == pytest.approx(4 / 78, abs=1e-3)
    assert heights["bowl"] == pytest.approx(0.04, abs=0.02)
    assert not scene.velora.problems


def pile(spacing, shape, mesh):
    kit.floor()
    cells = itertools.product(range(3), repeat=3)
    for cell in cells:
        kit.add("Block", mesh(), np.multiply(cell, spacing) + np.array([0, 0, 0.125]), shape=shape)
    return kit.matrices(range(1, 50))[:, :27, :3, 3]


def block():
    return kit.box_mesh(0.25)


def chipped_block():
    """With a dent 1 cm deep in each face, so that it is neither a box nor convex."""
    shape = bmesh.new()
    shape.from_mesh(block())
    bmesh.ops.poke(shape, faces=shape.faces, offset=-0.01)
    shape.to_mesh(mesh := bpy.data.meshes.new("Mesh"))
    return mesh


PILES = [("AUTO", block), ("MESH", block), ("DECOMPOSED", block), ("AUTO", chipped_block)]


@pytest.mark.parametrize(("shape", "mesh"), PILES)
def test_touching_blocks_stay_still(shape, mesh):  # S10
    places = pile(0.25, shape, mesh)
    assert np.linalg.norm(places - places[0], axis=2).max() < 1e-3


@pytest.mark.parametrize(("shape", "mesh"), PILES)
def test_overlapping_blocks_do_not_explode(shape, mesh):  # S10
    places = pile(0.23, shape, mesh)
    assert np.linalg.norm(np.diff(places, axis=0), axis=2).max() * 24 < 0.5


def test_what_is_nearly_convex_is_never_cut_and_what_is_convex_is_not_even_measured(calls):
    kit.add("Gem", kit.made(bmesh.ops.create_icosphere, subdivisions=1, radius=1))
    assert shapes()["Gem"].kind == "CONVEX"
    assert not calls
    kit.add("Chipped", chipped_block())
    assert shapes()["Chipped"].kind == "CONVEX"
    assert "decompose" not in calls


@pytest.mark.parametrize(("bumps", "counts"), [(0.012, [0]), (0.03, range(2, 25))])
def test_rough_rubble_has_few_parts_or_none(bumps, counts):
    points, triangles = props.blocks(list(itertools.product(range(4), repeat=3)))
    points = points / 16
    points += bumps * np.sin(points[:, [1, 2, 0]] * 31 + 1) * np.sin(points[:, [2, 0, 1]] * 23 + 2)
    kit.add("Stone", mesh_of((points, triangles)))
    assert len(shapes()["Stone"].parts) in counts


def test_a_bowl_with_no_thickness_is_cut_finely_and_holds_a_ball():
    kit.floor()
    kit.add("Bowl", mesh_of(props.sheet_bowl()))
    ball = kit.ball("Ball", (0, 0, 0.8), radius=0.05)
    assert kit.position(ball, 24)[2] == pytest.approx(0.05, abs=0.02)
    shape = shapes()["Bowl"]
    sags = [0.5 - np.linalg.norm(part.mean(axis=0) - (0, 0, 0.5)) for part in shape.parts]
    assert max(sags) < 0.02


def test_a_shallow_tray_has_parts_when_dynamic_and_triangles_when_not():
    tray = kit.add("Tray", mesh_of(props.thick_bin(wall=0.01, height=0.04)))
    assert len(shapes()["Tray"].parts) == 5
    tray.velora.type, tray.velora.shape = "STATIC", "DECOMPOSED"
    assert shapes()["Tray"].kind == "MESH"


def test_a_mesh_is_cut_once_for_all_copies_scales_and_reads(calls):
    for row, scale in enumerate([(1, 1, 1), (3, 3, 3), (-1, 1.5, 0.8)]):
        kit.add("Bin", mesh_of(props.thick_bin()), (5 * row, 0, 0)).scale = scale
    assert {shape.kind for shape in shapes().values()} == {"DECOMPOSED"}
    bpy.data.objects["Bin"].scale = (0.1, 0.1, 0.1)
    assert np.ptp(shapes()["Bin"].points, axis=0) == pytest.approx((0.1, 0.1, 0.1))
    assert calls == ["concavity", "decompose"]
    bpy.data.objects["Bin"].data.vertices[0].co.z -= 0.1
    shapes()
    assert calls.count("decompose") == 2


def test_the_cache_forgets_the_oldest_mesh(calls, monkeypatch):
    monkeypatch.setattr(parts, "_CACHE_SIZE", 130)
    for height in (1, 2, 1, 3, 1, 2):
        source = parts.Source(*props.thick_bin(height=height), bytes([height]), np.eye(3))
        parts.decomposed(source, is_forced=True)
    assert len(calls) == 4


def test_a_slight_hollow_that_is_scaled_into_a_deep_one_counts():
    plate = kit.add("Plate", mesh_of(props.thick_bin(height=0.055)))
    assert shapes()["Plate"].kind != "DECOMPOSED"
    plate.scale.z = 40
    assert shapes()["Plate"].kind == "DECOMPOSED"


@pytest.mark.parametrize("up", ["z", "y"])
def test_mass_centre_and_inertia_are_those_of_the_scaled_mesh(scene, up):
    points, triangles = props.cup()
    kit.add("Cup", mesh_of((points, triangles)), density=700).scale = (-2, 1.5, 1.2)
    points = points * (-2, 1.5, 1.2)
    description = read_timeline(scene)
    if up == "y":
        description, points = to_y_up(description), points[:, [0, 2, 1]] * (1, 1, -1)
    world = velora_core.world_from_json(build_world(description, up).world.to_json())
    right = velora_core.MassProperties.from_mesh(points, triangles[:, ::-1], density=700)
    body = world.bodies[0]
    # A mirror may be read as a turn and another mirror.
    found = body.mass_properties.placed(rotation=body.rotation)
    assert found.mass == pytest.approx(right.mass, rel=1e-5)
    assert found.center == pytest.approx(right.center, abs=1e-5)
    assert np.array(found.inertia) == pytest.approx(np.array(right.inertia), abs=0.01)
    hulls = [part for part in body.colliders if isinstance(part, velora_core.ConvexCollider)]
    corners = np.array([body.rotation.rotate(v) for part in hulls for v in part.vertices])
    assert corners.min(axis=0) == pytest.approx(points.min(axis=0), abs=1e-4)


def test_a_given_mass_is_kept(scene):
    kit.add("Bin", mesh_of(props.thick_bin()), use_mass=True, mass=3)
    assert build_world(read_timeline(scene)).world.bodies[0].mass == 3


def test_suzanne_is_a_solid_that_comes_to_rest_on_her_own_vertices():
    kit.floor()
    monkey = kit.add("Suzanne", kit.made(bmesh.ops.create_monkey), (0, 0, 1.2))
    kit.go(120)
    assert kit.world_points(monkey)[:, 2].min() == pytest.approx(0, abs=1e-3)
    shape = shapes()["Suzanne"]
    assert shape.solid.mass > 0.5 * velora_core.ConvexCollider(shape.points).volume


def test_a_bead_falls_through_a_letter():
    text = bpy.data.curves.new("Text", "FONT")
    text.body, text.extrude = "O", 0.1
    kit.floor()
    middle = np.mean(
        kit.add("Text", text, (0, 0, 0.1))
        .evaluated_get(bpy.context.evaluated_depsgraph_get())
        .bound_box,
        axis=0,
    )
    bead = kit.ball("Bead", (middle[0], middle[1], 1), radius=0.1)
    assert kit.position(bead, 48)[2] == pytest.approx(0.1, abs=1e-3)


def test_convex_parts_of_a_mesh_with_no_faces_are_its_hull():
    points, triangles = props.chair()
    kit.add("Cloud", mesh_of((points, triangles[:0])), shape="DECOMPOSED")
    assert shapes()["Cloud"].kind == "CONVEX"
