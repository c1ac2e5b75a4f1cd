"""Reads a scene into a description, with preview poses and bakes disabled."""

import math
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import bpy

from velora_core._base.garbage import gc_paused

from .._channels import deltas, rest
from .._model.description import Body, Clock, Description, Shape
from .._model.gravity import player_gravity
from .._model.limits import MAX_INSTANCES, require_length
from .._model.physics import Physics
from .._model.problems import Problem, RefusedError, UnusableError
from .._settings.assemblies import compound_of, parts_by_compound, proxy_of
from .._settings.body import bodies_of, body_settings, body_type, emitters_of, is_passable, role_of
from .._settings.character import read_tuning
from .._settings.ground import ground_of, objects_in_render_layers
from .._settings.members import cable_of, is_impact_cloud, joints_of, ragdoll_of, ragdolls_of
from .._settings.scene import scene_settings
from . import checks
from .animation.motion import (
    ancestors,
    is_carried,
    is_plain,
    sample,
    sample_moving,
    sample_plain,
)
from .animation.temporary_scene import temporary_scene
from .animation.unrun_drivers import unrun_drivers
from .behaviors.behavior_reader import behavior_objects, read_behaviors
from .behaviors.roles import RoleReader
from .bodies.body import BodyReader
from .bodies.characters import character_of, model_of, read_placement
from .bodies.lifespans import with_lifespans
from .bodies.parent_space import parent_space_of
from .bodies.scatters import ScatterReader
from .cables.cable_reader import CableReader, untyped_holders
from .directing.body_direction import with_first_values
from .directing.scene_direction import with_direction
from .directing.trigger_actions import collectible_of, triggered_objects, untyped_targets
from .environment import read_environment
from .fracture.pieces import FractureReader, as_unbroken
from .geometry.instances import MAX_SCENERY_INSTANCES, Instances, read_instances
from .geometry.models import ModelReader, instancers_in, renders_a_mesh
from .instancing.emitter_reader import with_emitters
from .joints.joint import JointReader, markers_of
from .joints.linking import link
from .joints.ragdolls import read_ragdoll


@gc_paused()
def read_timeline(scene: bpy.types.Scene) -> Description:
    """Read the bodies and their ground, with their animation over the whole frame range."""
    ground = _only_scenery(scene, ground_of(scene))
    description = _read(scene, bodies_of(scene), ground, with_animation=True)
    return with_direction(scene, with_emitters(scene, description))


@gc_paused()
def read_first_frame(scene: bpy.types.Scene) -> Description:
    """Read the bodies and the scenery, with no animation. Fractured objects stay whole."""
    members = bodies_of(scene)
    uncut = {obj.session_uid for obj in members}
    return _read(scene, members, scenery_of(scene), False, is_level=True, uncut=uncut)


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
    read = partial(
        _read, scene, members, scenery, is_level=True, is_part=only is not None, uncut=uncut
    )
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
    description = _read(scene, members, scenery, True, player, posed, is_level)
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
    return _with_carriers(scene, bodies)


def _read(
    scene: bpy.types.Scene,
    members: list[bpy.types.Object],
    scenery: list[bpy.types.Object],
    with_animation: bool,
    player: bpy.types.Object | None = None,
    posed: Collection[bpy.types.Object] = (),
    is_level: bool = False,
    is_part: bool = False,
    uncut: Collection[int] = (),
) -> Description:
    environment = read_environment(scene)
    if not all(map(math.isfinite, environment.gravity)):
        raise RefusedError("The scene's gravity is not a finite number.")
    if with_animation:
        require_length(environment.clock)
    parts = parts_by_compound(scene, members)
    helpers = {*(part for each in parts.values() for part in each)}
    members = [obj for obj in members if obj not in helpers] if helpers else members
    helpers.update(filter(None, map(proxy_of, members)))
    anchors = untyped_holders(members).intersection(scene.objects).difference(scenery)
    clock, objects = environment.clock, [*members, *scenery, *anchors]
    targets = set(untyped_targets(scene))
    bodies: list[Body] = []
    problems = [*checks.check_scene(scene, set(scenery)), *unrun_drivers(scene, scenery)]
    shapeless = {
        *anchors,
        *filter(is_passable, members),
        *targets.difference(scenery_of(scene) if targets else ()),
    }
    characters = (obj for obj in members if body_type(obj) == "CHARACTER")
    placements = {obj: read_placement(scene, obj, clock.first_frame) for obj in characters}

    # Plain objects depend on no others, so the other objects' poses and bakes can stay enabled.
    stands_alone = is_part and not helpers and all(map(is_plain, objects))
    with rest.at_rest(objects if stands_alone else scene.objects):
        loose = [obj for obj in objects if not ragdoll_of(obj)]
        cutter = FractureReader(
            scene, environment, [obj for obj in loose if obj.session_uid not in uncut]
        )
        cables = CableReader(scene, environment, loose)
        plain = set(filter(is_plain, loose))
        others = [obj for obj in loose if obj not in plain]
        motions = sample_moving(scene, others, clock) if with_animation else {}
        motions |= sample_plain(list(plain))
        joint_objects, armatures = ([], []) if is_part else (joints_of(scene), ragdolls_of(scene))
        placed = [*objects, *{*markers_of(joint_objects), *armatures, *helpers}.difference(objects)]
        instances = _instances_of(scene, [*members, *helpers], scenery, clock.first_frame)
        placed, ragdolls_data = [obj for obj in placed if obj not in plain], []
        # Avoid creating a temporary scene if possible: even an empty one makes Blender rebuild the
        # depsgraph of the user's scene.
        with temporary_scene(scene, placed) if placed else nullcontext() as temporary:
            motions = (
                sample(temporary, placed, [clock.first_frame]) if temporary else {}
            ) | motions
            models = ModelReader(temporary and temporary.depsgraph, instances, parts)
            reader = BodyReader(
                scene, environment, models, placements, with_animation, player, is_level
            )
            scatters = ScatterReader(scene, environment, reader, models, with_animation)
            for obj in armatures:
                try:
                    ragdolls_data.append(
                        read_ragdoll(scene, obj, motions, reader.read, clock, with_animation)
                    )
                except UnusableError as error:
                    problems.append(error.problem(obj.name_full))
            for obj in loose:
                motion, is_scenery = motions.get(obj.session_uid), body_type(obj) == "NONE"
                try:
                    if cutter.has_pieces(obj):
                        bodies += cutter.read(obj, motion, reader)
                    elif cable_of(obj):
                        bodies += cables.read(obj, motion, reader)
                    elif obj in shapeless:
                        bodies.append(reader.read_shapeless(obj, motion, obj in posed))
                    elif scatters.are_separate(obj):
                        bodies += scatters.read(obj, motion)
                    elif not is_scenery or reader.is_solid_scenery(obj):
                        bodies.append(reader.read(obj, motion, obj in posed))
                except UnusableError as error:
                    problem = error.problem(obj.name_full)
                    # Scenery is included automatically, so an unusable one is a notice and not an
                    # error.
                    problems.append(replace(problem, severity="NOTICE") if is_scenery else problem)
            problems += [*reader.problems, *cutter.problems]
        joint_reader = JointReader(scene, joint_objects, motions, clock, with_animation)

    joints, faults = link(joint_reader, joint_objects, bodies, ragdolls_data)
    bodies += [body for data in ragdolls_data for body in data.bodies.values()]
    problems += [*faults, *(problem for data in ragdolls_data for problem in data.problems)]
    bodies = bodies if is_level else with_lifespans(members, bodies, clock)
    # The order of the bodies affects the result of a chaotic scene. Sorting by pose keeps renaming
    # an object, or moving it to another collection, from changing an approved shot.
    bodies.sort(key=lambda body: (body.path[0].tolist(), body.name))
    rows = {body.key: row for row, body in enumerate(bodies)}
    joints.sort(key=lambda j: (rows[j.body], rows.get(j.base or 0, -1), j.kind, j.on_body.tolist()))
    ragdolls = [data.ragdoll for data in ragdolls_data if data.ragdoll]
    ragdolls.sort(key=lambda ragdoll: min(rows[key] for key in ragdoll.carriers))
    description = Description(
        environment,
        bodies,
        problems,
        joints,
        ragdolls,
        fractures=cutter.fractures,
        cables=cables.cables,
    )
    description = with_first_values(scene, description)
    description = _with_behaviors(scene, description, with_animation, is_level)
    return replace(description, bodies=_with_carriers(scene, description.bodies))


def _with_behaviors(
    scene: bpy.types.Scene, description: Description, with_animation: bool, is_level: bool
) -> Description:
    if not (objects := behavior_objects(scene)):
        return description
    environment, bodies = description.environment, {body.key: body for body in description.bodies}
    with rest.at_rest(scene.objects):
        motions = sample_moving(scene, objects, environment.clock) if with_animation else {}
        instances = _instances_of(scene, objects, [], environment.clock.first_frame)
        with temporary_scene(scene, objects) as temporary:
            motions = sample(temporary, objects, [environment.clock.first_frame]) | motions
            models = ModelReader(temporary.depsgraph, instances, {})
            reader = RoleReader(
                scene, environment, models, motions, bodies, with_animation, is_level
            )
            behaviors, wheels = read_behaviors(reader, objects)
    problems = [*description.problems, *reader.problems]
    return replace(
        description, bodies=[*description.bodies, *wheels], problems=problems, behaviors=behaviors
    )


def _instances_of(
    scene: bpy.types.Scene,
    objects: list[Any],
    scenery: list[Any],
    frame: float,
) -> dict[int, Instances]:
    """Read the instances of bodies and of scenery.

    Scenery is included automatically and may be a field of grass, so its instance count is limited.
    """
    wanted = instancers_in(objects)
    found = read_instances(scene, instancers_in(scenery) - wanted, frame, MAX_SCENERY_INSTANCES)
    dynamic = {obj for obj in wanted if body_type(obj) == "DYNAMIC"}
    found |= read_instances(scene, dynamic, frame, MAX_INSTANCES)
    return found | read_instances(scene, wanted - dynamic, frame)


def _with_carriers(scene: bpy.types.Scene, bodies: list[Body]) -> list[Body]:
    """Set `ParentSpace.carrier` of each posed body to its nearest ancestor that is also posed."""
    movers = {body.key for body in bodies if body.parent_space}
    carriers = {
        obj.session_uid: next(
            (a.session_uid for a in ancestors(obj) if a.session_uid in movers), None
        )
        for obj in scene.objects
        if obj.parent and obj.session_uid in movers
    }
    return [
        replace(body, parent_space=replace(body.parent_space, carrier=carriers[body.key]))
        if body.parent_space and carriers.get(body.key)
        else body
        for body in bodies
    ]


def scenery_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Return the scenery: objects that render as a mesh, have no type, and belong to no body."""
    if not scene_settings(scene).use_scenery:
        return []
    return _only_scenery(scene, objects_in_render_layers(scene))


def _only_scenery(scene: bpy.types.Scene, objects: list[Any]) -> list[bpy.types.Object]:
    untyped = [obj for obj in objects if body_type(obj) == "NONE" and renders_a_mesh(obj)]
    proxies = set(map(proxy_of, bodies_of(scene))) if untyped else set()
    return [
        obj
        for obj in untyped
        if role_of(obj) == "NONE"
        and obj not in proxies
        and not is_impact_cloud(obj)
        and not is_passable(obj)
        and not collectible_of(obj)
        and not compound_of(obj)
        and not is_carried(obj)
        and not character_of(obj)
        and not checks.follows_simulated_armature(obj)
    ]
