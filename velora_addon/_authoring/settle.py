"""Settle: drops the selection on the rest of the scene, and leaves it where it comes to rest.

It writes location and rotation. A joint's empty moves with its bodies, and a rope or a spring keeps
its length.
"""

import math
from typing import Any

import numpy as np
from mathutils import Matrix

from .._bpy_helpers.curves import animated_channels
from .._channels import rest, settled
from .._channels.constraints import users_constraints
from .._channels.placing import at_first_frame, place
from .._model import spatial
from .._model.description import Body
from .._model.joints import DISTANCE_KINDS
from .._model.problems import Problem, RefusedError, listed, merged
from .._model.spatial import Array
from .._reading.animation.motion import ancestors
from .._reading.environment import read_environment
from .._reading.settle import read_settle
from .._settings.body import body_settings, body_type
from .._settings.members import cable_of, joint_type
from .._settings.scene import first_frame
from .._simulation.settling import Settling
from .tools import require_object_mode


class Settle:
    """A running Settle.

    The scene changes only in `finish`, so discarding this object cancels it.
    """

    def __init__(self, context: Any, longest: float) -> None:
        require_object_mode(context, "Settle")
        scene, selected = context.scene, set(context.selected_editable_objects)
        if not any(read_environment(scene).gravity):
            raise RefusedError("The scene has no gravity, so nothing would fall.")
        if not math.isfinite(longest):
            raise RefusedError("The time limit is not a finite number.")
        # A child of a selected object moves with its parent, unless it is a dynamic body itself.
        to_settle = [
            obj
            for obj in selected
            if body_type(obj) == "DYNAMIC" or not selected.intersection(ancestors(obj))
            if body_type(obj) != "EMITTER" and not cable_of(obj)
        ]
        if keyed := sorted(obj.name_full for obj in to_settle if _has_animated_transform(obj)):
            raise RefusedError(
                f"Keys, drivers or constraints place {listed(keyed)}, and would undo the result. "
                "Remove them, or leave those objects out of the selection."
            )
        with at_first_frame(scene):
            description = read_settle(scene, context.evaluated_depsgraph_get(), to_settle)
        self._description = description
        self._settling = Settling(description, longest)
        if not self._settling.movers:
            reasons = "".join(f" {problem}" for problem in self._settling.problems())
            raise RefusedError(f"There is nothing to settle.{reasons or ' Select some meshes.'}")

    @property
    def status(self) -> str:
        return f"{self._settling.moving_count} of {len(self._settling.movers)} still moving"

    def advance(self, seconds: float = math.inf) -> bool:
        return self._settling.advance(seconds)

    def finish(self, context: Any) -> tuple[int, list[Problem]]:
        """Move the objects and the instances. Returns how many moved, and the problems."""
        self.advance()
        scene = context.scene
        scene.frame_set(first_frame(scene))
        rest.release(scene.objects)
        objects = {obj.session_uid: obj for obj in scene.objects}
        landed = self._settling.landed()
        moves = {
            body.key: spatial.matrix_of(pose) @ np.linalg.inv(spatial.matrix_of(body.path[0]))
            for body, pose in landed
        }
        scatters: dict[Any, list[Body]] = {}
        for body, _ in landed:
            if body.instance and body.owner in objects:
                scatters.setdefault(objects[body.owner], []).append(body)
        by_object = {objects[key]: move for key, move in moves.items() if key in objects}
        count = len(by_object) + sum(map(len, scatters.values()))

        by_depth: dict[int, list[tuple[Any, Matrix]]] = {}
        for obj, move in (self._keep_joints(scene, moves) | by_object).items():
            target = Matrix(move.tolist()) @ obj.matrix_world
            by_depth.setdefault(len([*ancestors(obj)]), []).append((obj, target))
        for obj, bodies in scatters.items():
            _move_instances(obj, bodies, np.array([moves[body.key] for body in bodies]))
        for depth in sorted(by_depth):
            for obj, target in by_depth[depth]:
                place(obj, target)
            context.view_layer.update()
        return count, merged(self._settling.problems())

    def _keep_joints(self, scene: Any, moves: dict[int, Array]) -> dict[Any, Array]:
        """Return the moves that keep the joints' empties on their bodies.

        A rope or a spring that took its length from the layout is given that length to keep.
        """
        objects = {obj.name_full: obj for obj in scene.objects if joint_type(obj) != "NONE"}
        starts = {body.key: body.path[0] for body in self._description.bodies}
        found = {}
        for joint in (each for each in self._description.joints if each.name in objects):
            obj = objects[joint.name]
            settings: Any = body_settings(obj).joint
            found[obj] = moves.get(joint.base or 0, np.eye(4))
            if joint.kind not in DISTANCE_KINDS:
                continue
            if settings.end:
                found[settings.end] = moves.get(joint.body, np.eye(4))
            if joint.kind != "ROD" and not settings.use_length and obj.is_editable:
                end = spatial.compose(starts[joint.body], joint.on_body)[:3]
                settings.use_length, settings.length = (
                    True,
                    math.dist(end, obj.matrix_world.translation),
                )
        return {
            obj: move
            for obj, move in found.items()
            if obj.is_editable and body_type(obj) == "NONE"
            if obj.parent or (move != np.eye(4)).any()
        }


def _move_instances(obj: Any, bodies: list[Body], moves: Array) -> None:
    to_world = np.array(obj.matrix_world)
    to_own = np.linalg.pinv(to_world)
    places = np.array([body.path[0, :3] for body in bodies]) @ to_own[:3, :3].T + to_own[:3, 3]
    indices = np.array([body.instance.index for body in bodies if body.instance])
    settled.move_instances(obj, indices, places, to_own @ moves @ to_world)


def _has_animated_transform(obj: Any) -> bool:
    is_keyed = any(path.startswith(("location", "rotation_")) for path, _ in animated_channels(obj))
    return is_keyed or any(
        each.enabled and each.type != "CHILD_OF" for each in users_constraints(obj)
    )
