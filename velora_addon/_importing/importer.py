"""Updates a scene's objects from a world file by id, and creates the missing ones.

The file is compared with the level that the scene would export, and only the differences are
applied. Any difference that remains afterwards is reported as a problem.

- A new object's mesh is its collider's surface. Scaled copies of one geometry share a mesh.
- A body's keyframes become keys, if its object has no animation, parent or constraint.
- In a scene that lacks a fractured object, its pieces become glued objects, and its reinforcement
  becomes joints.
- An empty scene takes the file's unit. In any other, lengths are taken as they are.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from velora_core import Collider, unknown_keys

from .._channels.placing import at_first_frame, place
from .._export.checksum import SUFFIX_KEY
from .._export.extras import extras_of
from .._export.ids import ids_of
from .._export.record import Level, level_of
from .._model.loading import load_level
from .._model.problems import Problem, merged
from .._reading.animation.motion import ancestors
from .._reading.environment import read_environment
from .._settings.body import body_type
from . import bodies, joints, keyframes
from .axes import LEVEL_AXES, Axes
from .shapes import ObjectMaker, has_same_shape

Record = dict[str, Any]
_IMPORTED = ("keyframes", "trigger_action")  # the types of behaviour
_KEEP = "Keep a copy of the file if you need that."


@dataclass
class ImportResult:
    created: set[str] = field(default_factory=set)
    updated: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)


def import_level(context: Any, path: Path) -> ImportResult:
    """Import a world file. The whole file is validated before the scene is changed."""
    given, world = load_level(path)
    misspelt = [each for each in unknown_keys(given) if each.near_miss]
    for character in world.characters:
        # An object cannot store a crouch, so make the character stand, even under a ceiling.
        if character.is_crouching:
            character.body.stands = False
            character.crouch(False)
            character.body.stands = True
    record = world.to_json(solver_state=False)
    colliders: dict[Any, tuple[Collider, ...]] = {body.id: body.colliders for body in world.bodies}
    # Import a collider that has no body as a static body with the collider's pose.
    for loose, part in zip(record["colliders"], world.colliders, strict=False):
        at_origin = {"position": [0.0] * 3, "rotation": [0.0, 0.0, 0.0, 1.0]}
        unset = dict.fromkeys(("friction", "restitution", "rolling_resistance"))
        record["bodies"].append(
            loose | unset | {"type": "static", "colliders": [loose | at_origin]}
        )
        colliders[part.id] = (part.copy(position=(0, 0, 0), rotation=(0, 0, 0, 1)),)
    with at_first_frame(context.scene):
        outcome = _Importer(context, record, colliders, SUFFIX_KEY in given).run()
    fix = "Correct the file, and import it again."
    outcome.problems[:0] = [Problem("WARNING", (path.name,), str(each), fix) for each in misspelt]
    return outcome


def _by_id(parts: list[Record], key: str = "id") -> dict[str, Record]:
    return {part[key]: part for part in parts}


def _other_behaviors(body: Record) -> list[Record]:
    return [each for each in body.get("behaviors", ()) if each["type"] not in _IMPORTED]


def _actions(body: Record, axes: Axes) -> list[Record]:
    return [
        each | {"launch_velocity": axes.vector(each["launch_velocity"])[:], "state": None}
        for each in bodies.actions_in(body)
    ]


def _track_key(track: Record) -> tuple[object, ...]:
    return track["target"], track.get("behavior"), track["setting"]


class _Importer:
    def __init__(
        self, context: Any, record: Record, colliders: dict[Any, Any], is_sidecar: bool
    ) -> None:
        self._context, self._record, self._colliders = context, record, colliders
        self._axes, self._outcome = Axes(record["up"]), ImportResult()
        self._maker, self._is_sidecar = ObjectMaker(record, self._axes), is_sidecar
        self._before = level_of(context.scene, may_be_empty=True).record
        if not self._before["bodies"]:
            self._take_unit()
        environment = read_environment(context.scene)
        self._meters, self._clock = environment.meters_per_unit, environment.clock
        self._objects = {id: obj for obj, id in ids_of(context.scene.objects).items()}
        self._bodies, self._old_bodies = _by_id(record["bodies"]), _by_id(self._before["bodies"])
        self._targets: dict[Any, Any] = {}
        # The pairs of bodies that never collide: first those of the file, then those of the scene.
        self._no_collisions = [
            set(map(frozenset, r["no_collisions"])) for r in (record, self._before)
        ]

    def run(self) -> ImportResult:
        scene = self._context.scene
        characters = [_by_id(each["characters"], "body") for each in (self._record, self._before)]
        for id, body in self._bodies.items():
            self._take_body(body, characters[0].get(id), characters[1].get(id))
        old_joints = _by_id(self._before["joints"])
        for joint in filter(joints.has_empty, self._record["joints"]):
            self._take_joint(joint, old_joints.get(joint["id"]))
        old_markers = _by_id(self._before.get("markers", []))
        for marker in self._record.get("markers", ()):
            self._take_marker(marker, old_markers.get(marker["id"]))
        self._take_glue()
        self._take_trigger_actions()
        self._move()
        self._maker.apply_scales()
        self._take_keyframes()
        gravity = self._axes.vector(self._record["settings"]["gravity"])
        if not bodies.is_close(
            gravity[:], LEVEL_AXES.vector(self._before["settings"]["gravity"])[:]
        ):
            scene.gravity, scene.use_gravity = gravity, True
        self._take_extras(scene, self._record)
        self._report(level_of(scene, may_be_empty=True))
        self._outcome.updated -= self._outcome.created
        return self._outcome

    def _take_unit(self) -> None:
        """Adopt the file's unit scale.

        This is only for a scene with no bodies, where it rescales nothing.
        """
        units, meters = self._context.scene.unit_settings, self._record["meters_per_unit"]
        if not bodies.is_close(meters, self._before["meters_per_unit"]):
            units.system = "METRIC" if units.system == "NONE" else units.system
            units.scale_length = meters

    def _link(self, obj: Any, id: str) -> Any:
        self._context.collection.objects.link(obj)
        obj.velora_id, self._objects[id] = id, obj
        self._outcome.created.add(id)
        return obj

    def _take_body(self, body: Record, character: Record | None, old_character: Any) -> None:
        id, old = body["id"], self._old_bodies.get(body["id"])
        if (obj := self._objects.get(id)) is None:
            if old:
                return  # an instance, which has no object of its own
            obj = self._maker.make(body, self._colliders[id])
            self._link(obj, id).velora.shape = bodies.shape_for(body)
        if not obj.is_editable:
            return
        settings = bodies.settings_of(body, character, self._axes, self._meters)
        present = bodies.settings_of(old, old_character, LEVEL_AXES, self._meters) if old else {}
        is_changed = bodies.assign(obj.velora, settings, present)
        if is_changed and obj.velora.type == "NONE":
            obj.velora.type = settings["type"]  # scenery has no settings of its own
        if self._take_extras(obj, body) or is_changed:
            self._outcome.updated.add(id)
        self._take_pose(obj, id, body, old)
        if character and id in self._outcome.created:
            obj.velora.character.forward = "POS_Y"
            self._targets[obj] @= Matrix.Rotation(character.get("yaw", 0), 4, "Z")

    def _take_marker(self, marker: Record, old: Record | None) -> None:
        id = marker["id"] or marker["name"] or "Marker"
        if id in self._objects and not old:
            return  # the id is that of an object with another use
        obj = self._objects.get(id) or self._link(
            bpy.data.objects.new(marker["name"] or id, None), id
        )
        if obj.is_editable:
            if self._take_extras(obj, marker):
                self._outcome.updated.add(id)
            self._take_pose(obj, id, marker, old)

    def _take_pose(self, obj: Any, id: str, part: Record, old: Record | None) -> None:
        pose = self._axes.pose(part)
        if id in self._outcome.created:
            self._targets[obj] = pose
        elif old and not np.allclose(pose, LEVEL_AXES.pose(old), 1e-6, 1e-6):
            self._targets[obj] = pose @ LEVEL_AXES.pose(old).inverted() @ obj.matrix_world
            self._outcome.updated.add(id)
        else:
            self._targets[obj] = obj.matrix_world.copy()

    def _take_joint(self, joint: Record, old: Record | None) -> None:
        id, (base, held) = joint["id"], joints.sides_of(joint)
        ends = [self._objects.get(joint[f"body_{side}"]) for side in (base, held)]
        if (
            ends[1] is None
            or (joint[f"body_{base}"] and ends[0] is None)
            or (old and id not in self._objects)
        ):
            return
        obj = self._objects.get(id) or self._link(
            bpy.data.objects.new(joint["name"] or id, None), id
        )
        if not obj.is_editable:
            return
        group = obj.velora.joint
        settings = joints.settings_of(joint, self._meters) | {"base": ends[0], "body": ends[1]}
        present = joints.settings_of(old, self._meters) if old else {}
        present |= {"base": group.base, "body": group.body}
        pair = frozenset((joint["body_a"], joint["body_b"]))
        settings["collide_when_off"] = pair not in self._no_collisions[0]
        present["collide_when_off"] = not old or pair not in self._no_collisions[1]
        if settings.get("length") != present.get("length"):
            present["use_length"] = group.use_length
        if bodies.assign(group, settings, present) | self._take_extras(obj, joint):
            self._outcome.updated.add(id)
        now = joints.place_of(joint, base, self._bodies, self._axes)
        was = old and joints.place_of(old, joints.sides_of(old)[0], self._old_bodies, LEVEL_AXES)
        self._targets[obj] = now @ was.inverted() @ obj.matrix_world if was else now
        if joint["type"] == "distance" and any(joint[f"anchor_{held}"]) and not group.end:
            group.end = bpy.data.objects.new(f"{obj.name} End", None)
            self._context.collection.objects.link(group.end)
            self._targets[group.end] = joints.place_of(joint, held, self._bodies, self._axes)

    def _take_glue(self) -> None:
        """A bond has the strength of its weaker body, so a body gets that of its strongest bond."""
        bonds = [joint for joint in self._record["joints"] if joint["type"] == "glue"]
        strengths: dict[str, float] = {}
        for joint in sorted(bonds, key=lambda each: each["strength"] or math.inf):
            for id in (joint["body_a"], joint["body_b"]):
                if id in self._outcome.created and self._bodies[id]["type"] == "dynamic":
                    strengths[id] = joint["strength"] or math.inf
                    settings = self._objects[id].velora
                    settings.use_glue = True
                    settings.glue_strength = (joint["strength"] or 1e12) / 1000 / self._meters
                    settings.glue_toughness = joint["toughness"]
                    if strength := joint["strength"]:
                        settings.glue_shear = (joint["shear_strength"] or strength) / strength
                        settings.glue_compression = (joint["compression_strength"] or 0) / strength
        self._report_raised(bonds, strengths)

    def _report_raised(self, bonds: list[Record], strengths: dict[str, float]) -> None:
        """Name the new bodies that have a bond which is weaker than both its sides."""
        raised = {
            self._objects[id].name_full
            for joint in bonds
            if (ends := [id for id in (joint["body_a"], joint["body_b"]) if id in strengths])
            if min(strengths[id] for id in ends) > 1.01 * (joint["strength"] or math.inf)
            for id in ends
        }
        if raised:
            cause = "Its bonds differ in strength, and all now have that of the strongest."
            self._outcome.problems.append(Problem("WARNING", tuple(raised), cause, _KEEP))

    def _take_trigger_actions(self) -> None:
        """Call once every body has its object, since an action refers to others."""
        for id, body in self._bodies.items():
            obj, old = self._objects.get(id), self._old_bodies.get(id, {})
            wanted = bodies.action_settings(body, self._axes, self._meters, self._objects)
            present = bodies.action_settings(old, LEVEL_AXES, self._meters, self._objects)
            if wanted and obj and obj.is_editable and bodies.assign(obj.velora, wanted, present):
                self._outcome.updated.add(id)

    def _take_keyframes(self) -> None:
        """Key kinematic motion on the objects that have no animation, parent or constraint."""
        for id, body in self._bodies.items():
            obj = self._objects.get(id)
            if not obj or obj.animation_data or obj.parent or obj.constraints or obj.library:
                continue
            if poses := keyframes.poses_of(body, self._axes, self._clock, self._record["time"]):
                keyframes.insert_keys(obj, poses, self._clock)
                self._outcome.updated.add(id)

    def _has_same_motion(self, body: Record, now: Record) -> bool:
        wanted = keyframes.poses_of(body, self._axes, self._clock, self._record["time"])
        found = keyframes.poses_of(now, LEVEL_AXES, self._clock)
        if not wanted and not found:
            return True
        still = [self._axes.pose(body)]
        return bool(np.allclose(wanted or still, found or still, 1e-4, 1e-3))

    def _take_extras(self, block: Any, part: Record) -> bool:
        present, is_changed = extras_of(block), False
        for name, value in part.get("extras", {}).items():
            if name not in block.bl_rna.properties and not bodies.is_close(
                value, present.get(name)
            ):
                try:
                    block[name], is_changed = value, True
                except (KeyError, OverflowError, TypeError, ValueError):
                    cause = f'Its custom property "{name}" is of a kind that Blender cannot hold.'
                    self._outcome.problems.append(Problem("WARNING", (block.name,), cause, _KEEP))
        return is_changed

    def _move(self) -> None:
        """Place the objects, parents first, so a child moved by its parent is then corrected."""
        depths = {obj: len(list(ancestors(obj))) for obj in self._targets}
        for depth in sorted(set(depths.values())):
            for obj, target in self._targets.items():
                if depths[obj] == depth and not np.allclose(obj.matrix_world, target, 1e-6, 1e-6):
                    place(obj, target)
            self._context.view_layer.update()

    def _report(self, level: Level) -> None:
        after = _by_id(level.record["bodies"])
        found = list(self._outcome.problems)

        def note(part: Record, cause: str, fix: str = _KEEP) -> None:
            found.append(Problem("WARNING", (part["name"] or part["id"],), cause, fix))

        for id, body in self._bodies.items():
            if (now := after.get(id)) is None:
                note(body, "It could not become a body.", "See the Problems panel.")
            elif not np.allclose(self._axes.pose(body), LEVEL_AXES.pose(now), 1e-4, 1e-4):
                note(body, "It could not be moved.", "Check its keys, constraints and library.")
            elif id not in self._outcome.created and not has_same_shape(
                body, self._record, now, level.record
            ):
                note(body, "Its shape in the file differs, and its mesh was left as it is.")
            elif not self._has_same_motion(body, now):
                note(body, "Its motion in the file differs, and its animation was left as it is.")
            elif not bodies.is_close(_other_behaviors(body), _other_behaviors(now)):
                note(body, "Its buoyancy, foils, wheels, release and Follow are not imported.")
            elif not bodies.is_close(_actions(body, self._axes), _actions(now, LEVEL_AXES)):
                note(body, "A trigger animates one object, and launches along its own Z axis.")
        for id in after.keys() - self._bodies.keys():
            is_scenery = id in self._objects and body_type(self._objects[id]) == "NONE"
            if is_scenery and self._is_sidecar:  # a sidecar has scenery only for a game level
                continue
            note(after[id], "It is not in the file, and was kept.", "Delete it if it should go.")
        for joint in self._record["joints"]:
            if joint["type"] == "target":
                note(joint, "A target joint has no counterpart in Blender.")
        fields = _by_id(level.record.get("fields", []))
        for each in self._record.get("fields", ()):
            if not bodies.is_close(each, fields.get(each["id"])):
                note(each, "Force fields are not imported.")
        tracks = {_track_key(each): each for each in level.record.get("tracks", ())}
        for each in self._record.get("tracks", ()):
            if not bodies.is_close(each, tracks.get(_track_key(each))):
                names = (each["target"],) if each["target"] else ()
                found.append(Problem("WARNING", names, "Keys on settings are not imported.", _KEEP))
        kept = set(map(frozenset, level.record["no_collisions"]))
        if pairs := [pair for pair in self._record["no_collisions"] if frozenset(pair) not in kept]:
            cause = "The file lets it pass through another body, which Blender does by layers."
            names = tuple(id for pair in pairs for id in pair)
            found.append(Problem("WARNING", names, cause, "Set its Layers and Collides With."))
        if not bodies.is_close(self._record["meters_per_unit"], self._meters):
            cause = "The file's unit is not the scene's, and its lengths were taken as they are."
            found.append(Problem("WARNING", (), cause, "Set the scene's Unit Scale to match."))
        self._outcome.problems = merged(found)
