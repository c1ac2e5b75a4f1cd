"""The character on other people's levels. Blender's importers read them."""

from pathlib import Path

import numpy as np
import pytest

from velora_core import CharacterController, MeshCollider, World

from ..support.obstacle_course import RATES, trail
from ..support.random_walk import wander

bpy = pytest.importorskip("bpy")
SCENES = Path(__file__).parents[4] / "shared" / "scenes"
pytestmark = pytest.mark.skipif(not SCENES.is_dir(), reason="../shared is absent")


def level(name, only=None, hz=120):
    bpy.ops.wm.read_homefile(use_empty=True)
    read = bpy.ops.wm.obj_import if name.endswith(".obj") else bpy.ops.import_scene.gltf
    read(filepath=str(SCENES / name))
    world = World(up="z", fixed_step=1 / hz)
    for obj in bpy.data.objects:
        if obj.type == "MESH" and (only is None or obj.name in only):
            points = [obj.matrix_world @ vertex.co for vertex in obj.data.vertices]
            triangles = [tuple(triangle.vertices) for triangle in obj.data.loop_triangles]
            world.add(MeshCollider(np.array(points), triangles))
    return world


def corners(world):
    """Points to visit: equally many on each mesh, so that a dense one does not get them all."""
    rng = np.random.default_rng(0)
    return np.concatenate([rng.choice(mesh.positions, 500) for mesh in world.colliders])


@pytest.mark.parametrize(
    "name", ["ecctrl_testMap.glb", "avian_character_demo.glb", "recast_nav_test.obj"]
)
def test_ten_minutes_of_wandering_never_pass_through_or_stick(name):
    world = level(name)
    assert wander(world, corners(world), 600, seed=1) > 0.3


@RATES
def test_it_climbs_the_circular_stair(hz):
    world = level("ecctrl_testMap.glb", {"CircleStair", "BaseFloor"}, hz)
    player = world.add(CharacterController(position=(9, 8, 0.9), step_height=0.3, slope_limit=45))
    trail(world, player, 0.2)
    player.set_intent(-9, -8)
    feet, grounded = trail(world, player, 1.7)
    assert grounded
    assert 5 < np.hypot(*feet[-1, :2]) < 6
    assert feet[-1, 2] == pytest.approx(1, abs=0.001)
