"""Plays a scene without a window."""

import bpy
import numpy as np

from velora_addon._play.controls import PlayerInput
from velora_addon._play.play_session import PlaySession
from velora_addon._reading.bodies.characters import choose_player

from . import kit


def start(at=None, **options):
    """From the scene's character, or from the 3D cursor facing +Y."""
    if at is not None:
        bpy.context.scene.cursor.location = at
    bpy.context.view_layer.update()
    return PlaySession(bpy.context.scene, choose_player(bpy.context.view_layer), **options)


def hold(run, seconds, rate=60, **intent):
    """Returns where the feet were after each tick."""
    way = []
    for _ in range(round(seconds * rate)):
        run.tick(1 / rate, PlayerInput(**intent))
        way.append(feet(run))
    return np.array(way)


def tap(run, **intent):
    run.tick(1 / 60, PlayerInput(**intent))


def feet(run):
    return np.array(run.game.player.feet)


def hero(location=(0, 0, 0), **tuning):
    """A character with its origin at its feet, facing +Y."""
    obj = kit.add("Hero", kit.box_mesh((0.5, 0.4, 1.8), (0, 0, 0.9)), location, "CHARACTER")
    for name, value in ({"forward": "POS_Y"} | tuning).items():
        setattr(obj.velora.character, name, value)
    return obj


def crate(name="Crate", location=(0, 2, 0.5)):
    return kit.box(name, location, use_mass=True, mass=10)


def platform(keys, type="NONE", path="location"):
    """Its top is at z = 0 to begin with."""
    obj = kit.add("Platform", kit.box_mesh((4, 4, 0.2), (0, 0, -0.1)), type=type)
    kit.key(obj, path, keys)
    kit.go(1)
    return obj


def snapshot():
    """All of the scene that play touches."""
    scene = bpy.context.scene
    objects = {
        obj.name: (kit.channels(obj), kit.matrix(obj).tolist(), obj.visible_get(), obj.select_get())
        for obj in scene.objects
    }
    kinds = (bpy.data.objects, bpy.data.actions, bpy.data.scenes)
    # Stopping lets the preview start, which has a target for its constraints.
    blocks = [sorted(set(each.keys()) - {".Velora Origin"}) for each in kinds]
    return objects, blocks, scene.frame_current_final, scene.frame_end, scene.cursor.location[:]
