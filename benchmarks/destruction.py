"""Time glued objects: unbroken, collapsing beside Blender's own engine, and as they grow.

    python -m benchmarks.destruction [unbroken] [collapse] [growth]

Each figure is wall time, with Velora on all its threads. Blender's solver has one.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import Any

import bpy

import velora_addon
import velora_core as core

from .artist import floor, new_scene, run_named
from .fracture import megabytes

# The collapse itself, and a scene of the default length, in which the rubble comes to rest.
_LENGTHS = (96, 250)
_PIECES = 3000
_SEEDS = (0, 1, 2)
_COUNTS = (1250, 2500, 5000, 10_000, 20_000)
_BRICK = core.Vec3(0.4, 0.2, 0.2)
_SOLVER_STEPS = 240  # a second, at Blender's defaults

ops: Any = bpy.ops
context: Any = bpy.context


def _wall(is_glued: bool, state: str) -> core.World:
    """40 by 25 bricks. Without glue they have breakable fixed joints."""
    world = core.World()
    world.add(core.PlaneCollider())
    bricks: dict[tuple[int, int], core.RigidBody] = {}
    for column, row in product(range(40), range(25)):
        at = core.Vec3(column * _BRICK.x, (row + 0.5) * _BRICK.y + 100 * (state == "falling"), 0)
        brick = core.RigidBody(position=at, collider=core.BoxCollider(*_BRICK), density=2000)
        brick.can_sleep, bricks[column, row] = False, world.add(brick)
        for axis, other in ((0, bricks.get((column - 1, row))), (1, bricks.get((column, row - 1)))):
            if other or (axis and state == "anchored"):
                normal = core.Vec3(axis - 1, -axis, 0)
                place: Any = {"anchor": at + normal * (_BRICK[axis] / 2), "axis": normal}
                area = _BRICK[1 - axis] * _BRICK.z
                world.add(
                    core.GlueJoint(brick, other, area=area, strength=3e6, **place)
                    if is_glued
                    else core.FixedJoint(
                        brick, other, break_force=3e6 * area, collide_connected=False, **place
                    )
                )
    return world


def _step_seconds(world: core.World) -> float:
    times = []
    for _ in range(150):
        start = time.perf_counter()
        world.step(world.fixed_step)
        times.append(time.perf_counter() - start)
    return sum(times[30:]) / 120


def unbroken() -> None:
    for state in ("anchored", "standing", "falling"):
        ours, joints = (_step_seconds(_wall(is_glued, state)) for is_glued in (True, False))
        print(f"A wall {state}: {ours * 1e3:.2f} ms a step, {ours / joints:.3f} of one of joints")


def building(pieces: int, seed: int = 0, frames: int = _LENGTHS[0]) -> Any:
    """Fill an empty scene with four storeys of slabs on columns. The lowest has only one row."""
    context.scene.frame_end = frames
    floor()
    for storey, x, y in product(range(4), (-3, 0, 3), (-3, 0, 3)):
        if storey or x > 0:
            ops.mesh.primitive_cube_add(location=(x, y, 3 * storey + 1.39), scale=(0.2, 0.2, 1.4))
        if x == y == 0:
            ops.mesh.primitive_cube_add(
                location=(0, 0, 3 * storey + 2.875), scale=(3.5, 3.5, 0.125)
            )
    for obj in context.scene.objects:
        obj.select_set(obj.velora.type == "NONE")
    ops.object.join()
    context.object.velora.fracture.roughness = 0
    ops.velora.fracture(pieces=pieces, seed=seed)
    return context.object


def _bake_seconds() -> float:
    start = time.perf_counter()
    ops.velora.bake()
    return time.perf_counter() - start


def _to_blender(level: core.World, frames: int) -> None:
    """Make a scene of the same hulls, with a breakable fixed constraint for each bond."""
    scene = new_scene()
    scene.gravity = (0, -9.81, 0)
    ops.rigidbody.world_add()
    scene.frame_end = scene.rigidbody_world.point_cache.frame_end = frames
    objects: dict[Any, Any] = {}
    for body in level.bodies:
        mesh = bpy.data.meshes.new("Piece")
        shapes = [(each, each.to_geometry().positions) for each in body.colliders]
        corners = [
            each.position + each.rotation.rotate(p) for each, points in shapes for p in points
        ]
        mesh.from_pydata([body.rotation.rotate(corner) for corner in corners], [], [])
        objects[body] = bpy.data.objects.new("Piece", mesh)
        objects[body].location = body.position
    pivots = [bpy.data.objects.new(f"Bond {index}", None) for index in range(len(level.joints))]
    for name, members in (("collection", objects.values()), ("constraints", pivots)):
        collection = bpy.data.collections.new(name)
        for member in members:
            collection.objects.link(member)
        scene.collection.children.link(collection)
        setattr(scene.rigidbody_world, name, collection)
    for body, obj in objects.items():
        is_dynamic = body.type == "dynamic"
        obj.rigid_body.type = "ACTIVE" if is_dynamic else "PASSIVE"
        obj.rigid_body.mass = body.mass if is_dynamic else 1
        obj.rigid_body.use_margin, obj.rigid_body.collision_margin = True, 0.001
    for bond, pivot in zip(level.joints, pivots, strict=True):
        assert isinstance(bond, core.GlueJoint)
        pivot.location = bond.body_a.point_to_world(bond.frame_a.position)
        link: Any = pivot.rigid_body_constraint
        link.type, link.use_breaking = "FIXED", True
        link.breaking_threshold = bond.strength * bond.area / _SOLVER_STEPS
        link.object1, link.object2 = objects[bond.body_a], objects[bond.body_b]
    scene.frame_set(1)


def collapse() -> None:
    """How much breaks is partly chance, so it takes several patterns of cracks."""
    for frames, seed in product(_LENGTHS, _SEEDS):
        new_scene()
        building(_PIECES, seed, frames)
        ours, broken = _bake_seconds(), len(context.scene.velora.breaks)
        with tempfile.TemporaryDirectory() as folder:
            ops.velora.export_world(filepath=f"{folder}/level.json")
            level = core.load_world(Path(folder, "level.json"))
        velora_addon.unregister()
        _to_blender(level, frames)
        start = time.perf_counter()
        ops.ptcache.bake_all(bake=True)
        theirs = time.perf_counter() - start
        velora_addon.register()
        print(f"{frames} frames: {ours:.1f} s, and {broken:,} of {len(level.joints):,} bonds broke")
        print(f"Blender: {theirs:.1f} s, which is {theirs / ours:.1f} times as long", flush=True)


def bake_alone(count: int) -> None:
    """For a process of its own, as the peak of memory never falls."""
    velora_addon.register()
    before = megabytes("VmRSS")
    new_scene()
    building(count)
    seconds = _bake_seconds()
    print(f"Pieces: {count:,}, {seconds:.1f} s, {megabytes('VmHWM') - before:.0f} MB", flush=True)
    os._exit(0)  # as a module, Blender can hang at a normal exit


def growth() -> None:
    for count in _COUNTS:
        program = f"from {__spec__.name} import bake_alone; bake_alone({count})"
        output = subprocess.check_output([sys.executable, "-c", program], text=True)
        print(next(line for line in output.splitlines() if line.startswith("Pieces")), flush=True)


if __name__ == "__main__":
    run_named(__doc__, unbroken, collapse, growth)
