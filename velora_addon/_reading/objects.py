"""Reads a scene's objects as bodies and joints, as a task that can pause.

Whatever needs evaluated data is read in a few batches, with the poses off and in a temporary scene.
All else is read afterwards, one object at a time.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import bpy

from .._channels import rest
from .._model.description import Body, Description
from .._model.joints import Joint
from .._model.limits import require_length
from .._model.problems import Problem, RefusedError, UnusableError
from .._model.ragdoll import Ragdoll
from .._model.tasks import Progress, Task, batches, for_each, later
from .._settings.assemblies import parts_by_compound, proxy_of
from .._settings.body import body_type, is_passable
from .._settings.members import cable_of, joints_of, ragdoll_of, ragdolls_of
from . import checks
from .animation.motion import Motion, owner_transforms, sample, sample_moving
from .animation.temporary_scene import temporary_scene
from .animation.unrun_drivers import unrun_drivers
from .behaviors.behavior_reader import with_behaviors
from .bodies.body import BodyReader
from .bodies.characters import read_placement
from .bodies.lifespans import with_lifespans
from .bodies.parent_space import with_carriers
from .bodies.scatters import ScatterReader
from .cables.cable_reader import CableReader, untyped_holders
from .change_detection.kept import Kept, MeshKey, can_keep
from .directing.body_direction import with_first_values
from .directing.trigger_actions import untyped_targets
from .edit_mode import edit_mode_warnings
from .environment import read_environment
from .fracture.pieces import FractureReader
from .geometry.models import ModelReader, instances_of
from .joints.joint import JointReader, markers_of
from .joints.linking import link
from .joints.ragdolls import RagdollData, read_ragdoll
from .plain_objects import evaluated_meshes, is_plain, mesh_key_of, plain_motions
from .scenery import scenery_of

_BATCH = 250  # plain objects whose transforms are read together
# The objects that are evaluated together. After each batch Blender rebuilds the depsgraph of the
# user's scene, so there are only a few.
_LEAST_EVALUATED, _MAX_BATCHES = 150, 10


@dataclass(frozen=True)
class Options:
    with_animation: bool = True
    player: bpy.types.Object | None = None
    posed: Collection[bpy.types.Object] = ()  # these get a parent space, whatever their Type
    is_level: bool = False
    is_part: bool = False  # only some objects are read, and no joints or ragdolls
    uncut: Collection[int] = ()  # the session_uids of fractured objects that are read whole
    kept: Kept | None = None


def read_objects(
    scene: bpy.types.Scene, members: list[Any], scenery: list[Any], options: Options
) -> Task[Description]:
    description = yield from _ObjectReader(scene, members, scenery, options).read()
    yield None
    description = with_first_values(scene, description)
    description = with_behaviors(scene, description, options.with_animation, options.is_level)
    return replace(description, bodies=with_carriers(scene, description.bodies))


class _ObjectReader:
    _models: ModelReader
    _reader: BodyReader
    _scatters: ScatterReader
    _cables: CableReader

    def __init__(
        self, scene: bpy.types.Scene, members: list[Any], scenery: list[Any], options: Options
    ) -> None:
        self._environment = environment = read_environment(scene)
        if not all(map(math.isfinite, environment.gravity)):
            raise RefusedError("The scene's gravity is not a finite number.")
        if options.with_animation:
            require_length(environment.clock)
        self._scene, self._scenery, self._options = scene, scenery, options
        self._parts = parts_by_compound(scene, members)
        # The objects that give another body its shape: compound parts and proxies.
        self._helpers = {part for each in self._parts.values() for part in each}
        self._members = members = [obj for obj in members if obj not in self._helpers]
        self._helpers.update(filter(None, map(proxy_of, members)))
        anchors = untyped_holders(members).intersection(scene.objects).difference(scenery)
        self._objects = [*members, *scenery, *anchors]
        self._outside_ragdolls = [obj for obj in self._objects if not ragdoll_of(obj)]
        targets = set(untyped_targets(scene))
        # These get a body with no collider, for joints, cables and children to follow.
        self._shapeless = {
            *anchors,
            *filter(is_passable, members),
            *targets.difference(scenery_of(scene) if targets else ()),
        }
        self._cutter = FractureReader(scene, environment)
        self._motions: dict[int, Motion | None] = {}
        self._kept = options.kept or Kept()
        self._keepable: set[Any] = set()
        self._reused: dict[Any, list[Body]] = {}  # `Kept` may drop them while the task pauses
        self._unread: list[Any] = []  # the objects whose bodies are not kept
        self._mesh_keys: dict[Any, MeshKey] = {}  # of the plain objects that have modifiers
        self._ragdolls: list[RagdollData] = []
        self._problems: list[Problem] = []

    def read(self) -> Task[Description]:
        scene, options, clock = self._scene, self._options, self._environment.clock
        yield None
        self._problems += checks.check_scene(scene, set(self._scenery))
        self._problems += unrun_drivers(scene, self._scenery)
        yield None
        yield from self._cutter.cut(
            [o for o in self._outside_ragdolls if o.session_uid not in options.uncut]
        )
        yield from for_each("reading", self._find_kept, batches(self._outside_ragdolls, _BATCH))
        plain = yield from for_each("reading", self._read_plain, batches(self._unread, _BATCH))
        joint_objects = [] if options.is_part else joints_of(scene)
        self._make_readers()
        yield from self._read_modified_meshes()
        begun = yield from self._read_evaluated(set().union(*plain), joint_objects)
        has_keyed_joints = any(obj.animation_data for obj in joint_objects)
        with rest.at_rest(scene.objects if has_keyed_joints else ()):
            joint_reader = JointReader(
                scene, joint_objects, self._motions, clock, options.with_animation
            )
        read: dict[Any, list[Body]] = {obj: [] for obj in self._unread}
        for row, obj in enumerate(self._unread):
            yield Progress("reading", row / len(self._unread))
            with self._reporting(obj):
                read[obj] = yield from begun.pop(obj, None) or self._begin(obj)
        by_object = self._reused | read
        bodies = [body for obj in self._outside_ragdolls for body in by_object[obj]]
        self._keep(read, joint_objects)
        joints, faults = yield from link(joint_reader, joint_objects, bodies, self._ragdolls)
        problems = [*self._problems, *self._reader.problems, *self._cutter.problems, *faults]
        problems += (problem for data in self._ragdolls for problem in data.problems)
        bodies += [body for data in self._ragdolls for body in data.bodies.values()]
        yield None
        bodies = bodies if options.is_level else with_lifespans(self._members, bodies, clock)
        yield None
        ragdolls = [data.ragdoll for data in self._ragdolls if data.ragdoll]
        _sort(bodies, joints, ragdolls)
        owners = {body.instance.owner for body in bodies if body.instance}
        return Description(
            self._environment,
            bodies,
            problems,
            joints,
            ragdolls,
            fractures=self._cutter.fractures,
            cables=self._cables.cables,
            owner_transforms=owner_transforms(owners, self._motions),
        )

    def _find_kept(self, objects: Sequence[Any]) -> None:
        for obj in objects:
            is_shared = obj in self._helpers or obj in self._shapeless
            key, helpers = obj.session_uid, self._helpers_of(obj)
            if self._options.kept and not is_shared and can_keep(obj, helpers):
                self._keepable.add(obj)
            helper_keys = {each.session_uid for each in helpers}
            if obj in self._keepable and self._kept.helpers.get(key) == helper_keys:
                self._reused[obj] = self._kept.bodies[key]
                self._motions[key] = self._kept.motions[key]
            else:
                self._unread.append(obj)

    def _keep(self, read: dict[Any, list[Body]], joint_objects: list[Any]) -> None:
        """Add what was read to `Kept`, except objects with a problem, which must recur."""
        problems = (*self._problems, *self._reader.problems)
        with_problems = {name for problem in problems for name in problem.objects}
        for obj, bodies in read.items():
            # Only a joint lets a body go without a collider.
            has_shape = bodies and bodies[0].shape.kind != "NONE"
            helpers = self._helpers_of(obj)
            is_sound = with_problems.isdisjoint(each.name_full for each in (obj, *helpers))
            if obj in self._keepable and has_shape and is_sound:
                self._kept.helpers[obj.session_uid] = {each.session_uid for each in helpers}
                self._kept.bodies[obj.session_uid] = bodies
                self._kept.motions[obj.session_uid] = self._motions[obj.session_uid]
        for obj in self._joint_empties(joint_objects):
            self._kept.motions[obj.session_uid] = self._motions.get(obj.session_uid)

    def _joint_empties(self, joint_objects: list[Any]) -> set[Any]:
        """Return the joint objects that are empties, and have no other use."""
        return {obj for obj in joint_objects if obj.type == "EMPTY"}.difference(
            self._objects, self._helpers
        )

    def _read_plain(self, objects: Sequence[Any]) -> list[Any]:
        """Read the motions of the objects that need no evaluation, and return those objects."""
        used = {obj: [obj, *self._helpers_of(obj)] for obj in objects if not cable_of(obj)}
        plain = [obj for obj in used if all(map(is_plain, used[obj]))]
        self._motions |= plain_motions(plain)
        self._mesh_keys |= {
            each: mesh_key_of(each) for obj in plain for each in used[obj] if each.modifiers
        }
        return plain

    def _read_modified_meshes(self) -> Task[None]:
        """Evaluate one plain object for each mesh key that is not kept."""
        meshes = dict(self._kept.meshes.values())
        new = list({key: obj for obj, key in self._mesh_keys.items() if key not in meshes}.items())
        for index, batch in enumerate(batches(new, _batch_size(new))):
            yield Progress("reading", index * _batch_size(new) / len(new))
            keys, objects = zip(*batch, strict=True)
            meshes.update(zip(keys, evaluated_meshes(self._scene, objects), strict=True))
        for obj, key in self._mesh_keys.items():
            self._models.add_mesh(obj, meshes[key])
            self._kept.meshes[obj.session_uid] = key, meshes[key]
        yield None

    def _read_evaluated(
        self, plain: set[Any], joint_objects: list[Any]
    ) -> Task[dict[Any, Task[list[Body]]]]:
        """Read all that needs evaluation. Return the rest of the work on each object concerned."""
        scene = self._scene
        armatures = [] if self._options.is_part else ragdolls_of(scene)
        extras = {*markers_of(joint_objects), *armatures}.difference(self._objects)
        for obj in self._joint_empties(joint_objects):
            if (key := obj.session_uid) in self._kept.motions:
                self._motions[key] = self._kept.motions[key]
        evaluated = [obj for obj in self._unread if obj not in plain]
        # The first batch has all the objects that are read together with others.
        alone = [obj for obj in evaluated if not cable_of(obj)]
        size = _batch_size(alone)
        put_off = set(alone[size:])
        first = [obj for obj in evaluated if obj not in put_off]
        placed = [
            obj
            for obj in (*self._objects, *extras)
            if obj not in plain and obj not in put_off and obj.session_uid not in self._motions
        ]
        sources = (each for obj in (*placed, *put_off) for each in (obj, *self._helpers_of(obj)))
        self._problems += edit_mode_warnings(sorted(set(sources), key=lambda obj: obj.name_full))
        yield None
        with rest.at_rest(scene.objects if placed else ()):
            self._cables = CableReader(scene, self._environment, evaluated)
            with self._evaluating(placed, first):
                self._read_ragdolls(armatures)
                begun = self._begin_all(first)
        for batch in batches(alone[size:], size):
            yield Progress("reading", len(begun) / len(evaluated))
            with rest.at_rest(scene.objects), self._evaluating([*batch], [*batch]):
                begun |= self._begin_all(batch)
        return begun

    def _helpers_of(self, obj: Any) -> list[Any]:
        """Return the other objects that give a body its shape: a compound's parts, or a proxy."""
        if not self._helpers:
            return []
        return self._parts.get(obj) or list(filter(None, [proxy_of(obj)]))

    def _make_readers(self) -> None:
        scene, environment, options = self._scene, self._environment, self._options
        characters = [obj for obj in self._members if body_type(obj) == "CHARACTER"]
        places = {o: read_placement(scene, o, environment.clock.first_frame) for o in characters}
        self._models = models = ModelReader(None, {}, self._parts)
        with_animation = options.with_animation
        self._reader = BodyReader(
            scene, environment, models, places, with_animation, options.player, options.is_level
        )
        self._scatters = ScatterReader(scene, environment, self._reader, models, with_animation)

    @contextmanager
    def _evaluating(self, placed: list[Any], moved: list[Any]) -> Iterator[None]:
        """In the block, the models of `placed` can be read. The poses must be off.

        They get their first transforms, and those of `moved` that may move their motions.
        """
        shaped = dict.fromkeys(
            [*placed, *(each for obj in placed for each in self._helpers_of(obj))]
        )
        scene, clock = self._scene, self._environment.clock
        moving = sample_moving(scene, moved, clock) if self._options.with_animation else {}
        instances = instances_of(
            scene,
            [obj for obj in (*self._members, *self._helpers) if obj in shaped],
            [obj for obj in self._scenery if obj in shaped],
            clock.first_frame,
        )
        # Avoid creating a temporary scene if possible: even an empty one makes Blender rebuild the
        # depsgraph of the user's scene.
        with temporary_scene(scene, [*shaped]) if shaped else nullcontext() as temporary:
            still = sample(temporary, [*shaped], [clock.first_frame]) if temporary else {}
            # A proxy can be a body too, whose motion another batch has sampled.
            self._motions = still | self._motions | moving
            with self._models.using(temporary and temporary.depsgraph, instances):
                yield

    def _read_ragdolls(self, armatures: list[Any]) -> None:
        clock, with_animation = self._environment.clock, self._options.with_animation
        for obj in armatures:
            try:
                self._ragdolls.append(
                    read_ragdoll(
                        self._scene, obj, self._motions, self._reader.read, clock, with_animation
                    )
                )
            except UnusableError as error:
                self._problems.append(error.problem(obj.name_full))

    def _begin_all(self, objects: Sequence[Any]) -> dict[Any, Task[list[Body]]]:
        begun = {obj: later(list[Body]) for obj in objects}  # no bodies, if `_begin` fails
        for obj in objects:
            with self._reporting(obj):
                begun[obj] = self._begin(obj)
        return begun

    def _begin(self, obj: Any) -> Task[list[Body]]:
        """Read what needs the depsgraph now, and return a task that does the rest."""
        motion, reader = self._motions.get(obj.session_uid), self._reader
        is_posed = obj in self._options.posed
        if self._cutter.has_pieces(obj):
            return self._cutter.read(obj, motion, reader)
        if cable_of(obj):
            return later(list, self._cables.read(obj, motion, reader))
        if obj in self._shapeless:
            return later(lambda: [reader.read_shapeless(obj, motion, is_posed)])
        if self._scatters.are_separate(obj):
            return self._scatters.begin(obj, motion)
        if body_type(obj) != "NONE" or reader.is_solid_scenery(obj):
            return reader.begin(obj, motion, is_posed)
        return later(list)

    @contextmanager
    def _reporting(self, obj: Any) -> Iterator[None]:
        try:
            yield
        except UnusableError as error:
            problem = error.problem(obj.name_full)
            # Scenery is included automatically, so an unusable one is a notice and not an error.
            is_scenery = body_type(obj) == "NONE"
            self._problems.append(replace(problem, severity="NOTICE") if is_scenery else problem)


def _batch_size(objects: Sequence[Any]) -> int:
    return max(_LEAST_EVALUATED, math.ceil(len(objects) / _MAX_BATCHES))


def _sort(bodies: list[Body], joints: list[Joint], ragdolls: list[Ragdoll]) -> None:
    """The order of the bodies affects the result of a chaotic scene.

    Sorting by pose keeps renaming an object, or moving it to another collection, from changing an
    approved shot.
    """
    bodies.sort(key=lambda body: (body.path[0].tolist(), body.name))
    rows = {body.key: row for row, body in enumerate(bodies)}
    joints.sort(key=lambda j: (rows[j.body], rows.get(j.base or 0, -1), j.kind, j.on_body.tolist()))
    ragdolls.sort(key=lambda ragdoll: min(rows[key] for key in ragdoll.carriers))
