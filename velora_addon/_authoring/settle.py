"""Settle: drops the selection on the rest of the scene, and leaves it where it comes to rest."""

import math
from typing import Any

import numpy as np
from mathutils import Matrix

from .._bpy_helpers.curves import animated_channels
from .._channels import rest
from .._channels.constraints import users_constraints
from .._channels.placing import at_first_frame, place
from .._model import spatial
from .._model.problems import Problem, RefusedError, listed, merged
from .._reading.animation.motion import ancestors
from .._reading.environment import read_environment
from .._reading.settle import read_settle
from .._settings.body import body_type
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
        ]
        if keyed := sorted(obj.name_full for obj in to_settle if _has_animated_transform(obj)):
            raise RefusedError(
                f"Keys, drivers or constraints place {listed(keyed)}, and would undo the result. "
                "Remove them, or leave those objects out of the selection."
            )
        with at_first_frame(scene):
            description = read_settle(scene, context.evaluated_depsgraph_get(), to_settle)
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
        """Move the objects. Returns how many moved, and the problems."""
        self.advance()
        scene = context.scene
        scene.frame_set(first_frame(scene))
        rest.release(scene.objects)
        objects = {obj.session_uid: obj for obj in scene.objects}
        by_depth: dict[int, list[tuple[Any, Matrix]]] = {}
        for body, pose in self._settling.landed():
            if (obj := objects.get(body.key)) is not None:
                move = spatial.matrix_of(pose) @ np.linalg.inv(spatial.matrix_of(body.path[0]))
                target = Matrix(move.tolist()) @ obj.matrix_world
                by_depth.setdefault(len([*ancestors(obj)]), []).append((obj, target))
        for depth in sorted(by_depth):
            for obj, target in by_depth[depth]:
                place(obj, target)
            context.view_layer.update()
        return sum(map(len, by_depth.values())), merged(self._settling.problems())


def _has_animated_transform(obj: Any) -> bool:
    is_keyed = any(path.startswith(("location", "rotation_")) for path, _ in animated_channels(obj))
    return is_keyed or any(
        each.enabled and each.type != "CHILD_OF" for each in users_constraints(obj)
    )
