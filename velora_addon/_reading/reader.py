"""Reads a scene into a description, with preview poses and bakes disabled."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import bpy

from velora_core._base.garbage import gc_paused

from .._channels import deltas, rest
from .._model.description import Body, Clock, Description, Shape
from .._model.gravity import player_gravity, unscaled_gravity
from .._model.physics import Physics
from .._model.problems import Problem, RefusedError
from .._model.tasks import Progress, Task, complete
from .._settings.body import bodies_of, body_settings, body_type, emitters_of
from .._settings.character import read_tuning
from .._settings.ground import ground_of
from .animation.motion import sample, sample_moving
from .animation.temporary_scene import temporary_scene
from .bodies.characters import model_of, read_placement
from .bodies.parent_space import parent_space_of, with_carriers
from .change_detection.kept import Kept
from .directing.scene_direction import with_direction
from .directing.trigger_actions import collectible_of, triggered_objects, untyped_targets
from .fracture.pieces import as_unbroken
from .instancing.emitter_reader import with_emitters
from .objects import Options, read_objects
from .scenery import only_scenery, scenery_of


@gc_paused()
def read_timeline(scene: bpy.types.Scene) -> Description:
    """Read the bodies and their ground, with their animation over the whole frame range."""
    return complete(read_timeline_task(scene))


def read_timeline_task(scene: bpy.types.Scene, kept: Kept | None = None) -> Task[Description]:
    """The objects that are `kept` are not read again, and those that are read are added to it."""
    yield Progress("reading")
    ground = only_scenery(scene, ground_of(scene))
    description = yield from read_objects(scene, bodies_of(scene), ground, Options(kept=kept))
    yield None
    description = yield from with_emitters(scene, description)
    yield None
    notices = unscaled_gravity(description.environment, "Bodies do not fall as on Earth.")
    return with_direction(scene, replace(description, problems=[*description.problems, *notices]))


@gc_paused()
def read_first_frame(scene: bpy.types.Scene) -> Description:
    """Read the bodies and the scenery, with no animation. Fractured objects stay whole."""
    members = bodies_of(scene)
    uncut = {obj.session_uid for obj in members}
    options = Options(with_animation=False, is_level=True, uncut=uncut)
    return complete(read_objects(scene, members, scenery_of(scene), options))


@gc_paused()
def read_level(
    scene: bpy.types.Scene,
    with_scenery: bool = True,
    only: Collection[int] | None = None,
    unbroken: Collection[Body] = (),
) -> Description:
    """Read the bodies and the scenery, with all the animation that a level can hold.

    `only` restricts that to some session_uids. Such a partial level has no joints, no ragdolls, no
    fields and no keyed settings. An object whose pieces are in `unbroken` is one glued body.
    """
    members, scenery = (
        [obj for obj in objects if only is None or obj.session_uid in only]
        for objects in (
            bodies_of(scene),
            _with_targets(scene, scenery_of(scene) if with_scenery else []),
        )
    )
    uncut = {piece.owner for piece in unbroken}

    def read(with_animation: bool) -> Description:
        options = Options(with_animation, is_level=True, is_part=only is not None, uncut=uncut)
        return complete(read_objects(scene, members, scenery, options))

    try:
        level = replace(read(with_animation=True), is_game=True)
        level = level if only is not None else with_direction(scene, level)
    except RefusedError as error:
        level = read(with_animation=False)
        problem = Problem("WARNING", (), "The level has only the first frame.", str(error))
        level = replace(level, problems=[*level.problems, problem])
    meters, (gravity, _) = level.environment.meters_per_unit, player_gravity(level.environment)
    kinematic = {body.key for body in level.bodies if body.type == "kinematic"}
    characters = {
        obj.session_uid: read_tuning(body_settings(obj).character).for_engine(meters, gravity)
        | {"yaw": read_placement(scene, obj, level.environment.clock.first_frame).yaw}
        for obj in members
        if obj.session_uid in kinematic and body_type(obj) == "CHARACTER"
    }
    return replace(level, bodies=as_unbroken(level.bodies, unbroken), characters=characters)


@gc_paused()
def read_play(
    scene: bpy.types.Scene, player: bpy.types.Object | None, is_level: bool = False
) -> Description:
    """Read the bodies and the scenery for play mode, with their animation.

    Every body that play mode must pose gets a parent space. `is_level` leaves out what a level
    cannot hold.
    """
    # Skip other characters that have no mesh. They only mark alternative start positions, and would
    # be invisible obstacles.
    members = [
        obj
        for obj in bodies_of(scene)
        if obj == player or body_type(obj) != "CHARACTER" or model_of(scene, obj)
    ]
    scenery = _with_targets(scene, scenery_of(scene))
    triggered = {obj for group in triggered_objects(scene).values() for obj in group}
    # Baked objects are posed too. Otherwise the keys of a recorded run would show a platform in a
    # different place from its collider.
    posed = {
        obj
        for obj in (*members, *scenery)
        if obj in (player, collectible_of(obj)) or obj in triggered or deltas.is_baked(obj)
    }
    options = Options(player=player, posed=posed, is_level=is_level)
    description = complete(read_objects(scene, members, scenery, options))
    if emitters := tuple(obj.name_full for obj in emitters_of(scene)):
        problem = Problem("NOTICE", emitters, "It emits nothing in play mode.", "Use the timeline.")
        description = replace(description, problems=[*description.problems, problem])
    return with_direction(scene, replace(description, is_game=True))


def _with_targets(scene: bpy.types.Scene, scenery: list[Any]) -> list[Any]:
    """Add the untyped objects that triggers animate. Their children follow their bodies."""
    return list(dict.fromkeys([*scenery, *untyped_targets(scene)]))


def read_posed_objects(
    scene: bpy.types.Scene, shapes: dict[bpy.types.Object, Shape], clock: Clock
) -> list[Body]:
    """Return a kinematic body with a parent space for each object, sampled over a clock's range.

    Objects whose transform is not finite are omitted.
    """
    objects = list(shapes)
    with rest.at_rest(scene.objects):
        motions = sample_moving(scene, objects, clock)
        with temporary_scene(scene, objects) as temporary:
            motions = sample(temporary, objects, [clock.first_frame]) | motions
    bodies = []
    for obj, shape in shapes.items():
        if motion := motions.get(key := obj.session_uid):
            space, path = parent_space_of(obj, motion, clock), motion.path
            bodies.append(Body(key, obj.name_full, "kinematic", shape, Physics(), path, 0, space))
    return with_carriers(scene, bodies)
