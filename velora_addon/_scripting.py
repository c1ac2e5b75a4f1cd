"""The functions of the public module `scripting`."""

import math
from types import FunctionType
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from velora_core import RigidBody, TriangleMesh, World

from ._authoring.impacts import ImpactSearch
from ._channels.placing import place
from ._model import spatial
from ._model.problems import RefusedError
from ._playback.session import session_of
from ._reading.environment import frame_stretch
from ._reading.geometry import visible
from ._reading.geometry.meshes import joined, transformed
from ._reading.reader import read_timeline
from ._simulation.cache import SimulationCache
from ._simulation.monitors.impacts import Impact
from ._simulation.setups import SETUPS, Setup


def add_setup(setup: Setup) -> Setup:
    """Register a function to call with each new World, of the timeline or of play mode.

    It replaces a function of the same name, so that a script can be edited and run again. Returns
    the function, so this works as a decorator.
    """
    if not callable(setup):
        raise TypeError(f"A set-up is a function that takes a World, not {setup!r}")
    SETUPS[:] = [*(each for each in SETUPS if _label(each) != _label(setup)), setup]
    _restart()
    return setup


def remove_setup(setup: Setup) -> None:
    if setup not in SETUPS:
        raise ValueError(f"{setup!r} was not given to add_setup")
    SETUPS.remove(setup)
    _restart()


def _label(setup: Setup) -> object:
    is_named = isinstance(setup, FunctionType) and "<" not in setup.__qualname__
    return (setup.__module__, setup.__qualname__) if is_named else setup


def _restart() -> None:
    for scene in list(bpy.data.scenes):
        if session_of(scene).has_poses_to_show() or session_of(scene).problems:
            session_of(scene).restart(scene)


def world_at(scene: bpy.types.Scene, frame: float) -> World:
    """Return a new World, simulated from the start to a frame.

    Changing it does not affect the scene.
    """
    if not math.isfinite(frame):
        raise ValueError(f"frame must be a finite number, not {frame!r}")
    cache = SimulationCache(read_timeline(scene), takes_first_step=False)
    cache.extend(round(cache.clock.step_at(frame / frame_stretch(scene))))
    if cache.failure:
        raise RefusedError(str(cache.failure))
    return cache.world


def body_of(world: World, obj: bpy.types.Object | str) -> RigidBody:
    """Return the body of an object, or of an object's name, in a World of the timeline."""
    name = obj if isinstance(obj, str) else obj.name_full
    for body in world.bodies:
        if body.name == name:
            return body
    raise LookupError(f'"{name}" is no body of this world. Does it have a Velora type?')


def impacts_of(scene: bpy.types.Scene, min_speed: float = 0.0) -> list[Impact]:
    """Return every new contact with a closing speed of at least `min_speed`, in time order."""
    return ImpactSearch(scene, min_speed).impacts(scene)


def triangles_of(mesh: bpy.types.Mesh) -> TriangleMesh:
    """Return a mesh's local `positions` and `indices`, in the form that `MeshCollider` takes."""
    if not isinstance(mesh, bpy.types.Mesh):
        raise TypeError(f"triangles_of takes a mesh, not {mesh!r}; see geometry_of_object")
    return visible.triangles_in(mesh)


def geometry_of_object(obj: bpy.types.Object) -> TriangleMesh | None:
    """Return the visible geometry of an object and its children as one mesh, or None.

    The vertices are relative to the object's translation and rotation, with its scale applied.
    """
    depsgraph = bpy.context.evaluated_depsgraph_get()
    found = visible.visible_meshes(depsgraph, [obj, *obj.children_recursive])
    if not found:
        return None
    pose = spatial.pose_of(np.array(obj.evaluated_get(depsgraph).matrix_world))
    whole = joined(mesh for meshes in found.values() for mesh in meshes)
    return transformed(whole, np.linalg.inv(spatial.matrix_of(pose)))


def sync_object(obj: bpy.types.Object, body: RigidBody, alpha: float = 1.0) -> None:
    """Move an object to the pose of a body of your own World, keeping its scale and its parent."""
    view_layer: Any = bpy.context.view_layer
    view_layer.update()
    start = spatial.matrix_of(spatial.pose_of(np.array(obj.matrix_world)))
    end = spatial.matrix_of(
        np.array([*body.interpolated(alpha), *body.interpolated_rotation(alpha)])
    )
    place(obj, Matrix((end @ np.linalg.inv(start)).tolist()) @ obj.matrix_world)
