"""Other people's files, converted and baked by the command, then judged from the keys alone."""

from dataclasses import dataclass

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from velora_addon._model import spatial
from velora_addon.cli import main
from velora_core import load_world

from ..support import kit, marks

pytestmark = marks.needs_shared

HOUSE, TRACK, GODOT = "bcb_domino_house", "armory_race_track", "godotexp_physics"
FROM_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass
class Shot:
    """By frame and by dynamic body, as the baked file plays with the add-on absent."""

    names: list
    masses: np.ndarray
    inertias: np.ndarray
    centers: np.ndarray
    rotations: np.ndarray
    matrices: np.ndarray
    fps: float
    scenery: dict
    problems: list


def surface(obj):
    faces = [face.vertices[:] for face in obj.data.polygons]
    return BVHTree.FromPolygons(kit.world_points(obj).tolist(), faces)


def play(path):
    bodies = load_world(path.with_suffix(".velora.json")).bodies
    movers = [body for body in bodies if body.type == "dynamic"]
    names = [body.name for body in movers]
    scene = kit.reopen(path)
    problems = scene.velora.problems
    fixed = [obj.name for obj in scene.objects if obj.velora.type == "STATIC"]
    with kit.addon_absent():
        scene = kit.reopen(path)
        # Out of order, as a render farm would.
        frames = np.random.default_rng(1).permutation(range(scene.frame_start, scene.frame_end + 1))
        matrices = kit.matrices(frames.tolist(), names)[np.argsort(frames)]
        scenery = {name: surface(scene.objects[name]) for name in fixed}
    axes = matrices[..., :3, :3] / np.linalg.norm(matrices[..., :3, :3], axis=-2, keepdims=True)
    offsets = np.array([FROM_Y_UP @ body.mass_properties.center for body in movers])
    return Shot(
        names,
        np.array([body.mass for body in movers]),
        np.array([FROM_Y_UP @ body.mass_properties.inertia @ FROM_Y_UP.T for body in movers]),
        matrices[..., :3, 3] + np.einsum("fnij,nj->fni", axes, offsets),
        spatial.from_matrix(axes),
        matrices,
        scene.render.fps,
        scenery,
        problems,
    )


@pytest.fixture(scope="module")
def shots(tmp_path_factory):
    played = {}

    def shot(name):
        if name not in played:
            output = tmp_path_factory.mktemp(name) / "out.blend"
            source = kit.SHARED_SCENES / f"{name}.blend"
            assert main(["bake", str(source), "--convert", "-o", str(output)]) == 0
            played[name] = play(output)
        return played[name]

    return shot


def energy_height(shot):
    """The total energy in each frame's interval, as the height to which it would lift it all."""
    speeds = np.diff(shot.centers, axis=0) * shot.fps
    turns = spatial.multiply(spatial.inverse(shot.rotations[:-1]), shot.rotations[1:])
    spins = spatial.rotation_vector(turns) * shot.fps
    kinetic = (speeds**2).sum(axis=2) @ shot.masses
    kinetic += np.einsum("fni,nij,fnj->f", spins, shot.inertias, spins)
    heights = (shot.centers[1:, :, 2] + shot.centers[:-1, :, 2]) / 2
    return (kinetic / 2 / 9.81 + heights @ shot.masses) / shot.masses.sum()


def crossings(shot):
    """Each time that a centre of mass passes through a face of the scenery."""
    found = []
    moves = np.diff(shot.centers, axis=0)
    lengths = np.linalg.norm(moves, axis=2)
    for frame, body in np.argwhere((lengths > 1e-4) & (shot.centers[:-1, :, 2] > -10)):
        ray = shot.centers[frame, body], moves[frame, body], lengths[frame, body]
        hits = (name for name, tree in shot.scenery.items() if tree.ray_cast(*ray)[0] is not None)
        found += [(frame, shot.names[body], name) for name in hits]
    return found


@pytest.mark.parametrize("name", [HOUSE, GODOT])
def test_nothing_gains_energy(shots, name):
    shot = shots(name)
    start = shot.centers[0, :, 2] @ shot.masses / shot.masses.sum()
    assert np.diff([start, *energy_height(shot)]).max() < 1e-4


def test_tyres_that_start_inside_the_road_rise_out_of_it_and_no_further(shots):
    shot = shots(TRACK)
    # The road's top is at 0.184 m, and the lowest tyres of some stacks begin at 0.011 m.
    risen = shot.centers[:, :, 2] - shot.centers[0, :, 2]
    assert risen.max() == pytest.approx(0.173, abs=0.003)
    assert np.linalg.norm(np.diff(shot.centers, axis=0), axis=2).max() * shot.fps < 1
    # That lift is the only energy there is to gain, and it is over within three seconds.
    is_out = (risen >= risen[-1] - 1e-3).all(axis=1)
    out = len(is_out) - is_out[::-1].argmin()
    assert out < 3 * shot.fps
    energy = energy_height(shot)[out:]
    assert (energy - np.minimum.accumulate(energy)).max() < 1e-4


def test_tyres_that_start_inside_the_road_get_a_notice(shots):
    shot = shots(TRACK)
    (notice,) = shot.problems
    assert 'Starts inside "Tree", "track-straight-small.013"' in notice.cause
    names, moved = np.array(shot.names), shot.centers[-1] - shot.centers[0]
    is_lowest = shot.centers[0, :, 2] - shot.centers[0, :, 2].min() < 1e-3
    in_road = set(names[is_lowest & (moved[:, 2] > 0.1)])
    # One stack is inside the tree's Cylinder shape instead, and leaves it sideways.
    in_tree = set(names[np.linalg.norm(moved[:, :2], axis=1) > 0.8])
    assert (len(in_road), len(in_tree)) == (7, 4)
    assert set(notice.objects) == in_road | in_tree


def test_a_child_that_starts_inside_its_parent_gets_a_notice(shots):
    (notice,) = [each for each in shots(GODOT).problems if "Starts inside" in each.cause]
    assert notice.objects == ("Sphere", "Sphere.002")


def test_no_part_of_the_house_passes_through_another(shots):
    shot = shots(HOUSE)
    scene = kit.reopen(kit.SHARED_SCENES / f"{HOUSE}.blend")
    for index, name in enumerate(shot.names):
        faces = scene.objects[name].data.polygons
        middles, normals = (np.array([getattr(f, a) for f in faces]) for a in ("center", "normal"))
        normals *= np.sign(((middles - middles.mean(axis=0)) * normals).sum(axis=1))[:, None]
        to_local = np.linalg.inv(shot.matrices[:, index])
        local = shot.centers @ to_local[:, :3, :3].swapaxes(1, 2) + to_local[:, None, :3, 3]
        is_inside = (local @ normals.T < (middles * normals).sum(axis=1)).all(axis=2)
        assert np.flatnonzero(is_inside.any(axis=0)).tolist() == [index]


@pytest.mark.parametrize("name", [HOUSE, TRACK, GODOT])
def test_nothing_passes_through_the_scenery(shots, name):
    assert crossings(shots(name)) == []


@pytest.mark.parametrize("name", [HOUSE, TRACK, GODOT])
def test_the_keys_play_as_the_preview_does(shots, name):
    shot = shots(name)
    scene = kit.reopen(kit.SHARED_SCENES / f"{name}.blend")
    bpy.ops.velora.convert_rigid_bodies()
    rows = [48, 0, 20]
    preview = kit.matrices([scene.frame_start + row for row in rows], shot.names)
    assert np.abs(preview - shot.matrices[rows]).max() < 1e-5


@pytest.mark.parametrize(("name", "least"), [(HOUSE, 100), (GODOT, 3)])
def test_rotations_play_and_the_fallen_get_a_notice(shots, name, least):
    shot = shots(name)
    turns = spatial.multiply(spatial.inverse(shot.rotations[0]), shot.rotations)
    assert (np.linalg.norm(spatial.rotation_vector(turns), axis=2).max(axis=0) > 1).sum() >= least

    *overlaps, notice = shot.problems
    assert len(overlaps) == (name == GODOT)
    assert (notice.severity, notice.cause) == ("NOTICE", "Fell out of the scene.")
    heights = dict(zip(shot.names, shot.centers[-1, :, 2], strict=True))
    assert {name for name, height in heights.items() if height < -15} <= set(notice.objects)
    assert all(heights[name] < 0 for name in notice.objects)


def test_walls_with_no_thickness_stop_thrown_tyres(tmp_path):
    scene = kit.reopen(kit.SHARED_SCENES / f"{TRACK}.blend")
    bpy.ops.velora.convert_rigid_bodies()
    scene.frame_end = 30
    tyres = sorted((o for o in scene.objects if o.velora.type == "DYNAMIC"), key=lambda o: o.name)
    for index, tyre in enumerate(tyres[:8]):
        side = 1 if index % 2 else -1
        tyre.location = (58 * side, 5 * index - 20, 1.5)
        tyre.velora.initial_velocity = (80 * side, 0, 0)
    bpy.ops.velora.bake()
    kit.save(tmp_path / "thrown.blend")
    shot = play(tmp_path / "thrown.blend")
    assert 61 < np.abs(shot.centers[..., 0]).max() < 63.75
    assert crossings(shot) == []
