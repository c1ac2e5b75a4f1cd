"""Shows bodies on their own objects: through constraints live, and as keys in a bake."""

import bpy
import numpy as np

from .._channels import constraints
from .._model.description import Body
from .._simulation.posing.preview_solver import Corrections, PreviewSolver
from .base import BakeSamples, Objects, Output, PendingKeys, Poses


class ObjectOutput(Output):
    def __init__(self, movers: list[Body]) -> None:
        self._rows = np.flatnonzero([body.parent_space is not None for body in movers])
        self._solver = PreviewSolver([movers[row] for row in self._rows])
        self.keys = self._solver.keys
        # The values last written to the constraints, or None if they are unknown.
        self._shown: Corrections | None = None

    def attach(self, objects: Objects, is_new: bool) -> bool:
        pairs = zip(self.keys, self._solver.is_absolute.tolist(), strict=True)
        return constraints.attach_preview((objects[k], each) for k, each in pairs if k in objects)

    def write(self, objects: Objects, poses: Poses) -> None:
        first, second = ((each[self._rows], step) for each, step in (poses.first, poses.second))
        self._write(objects, self._solver.between(first, second, poses.weight))

    def write_start(self, objects: Objects, poses: Poses) -> None:
        self._write(objects, self._solver.at_start(poses.first[0][self._rows]))

    def forget(self) -> None:
        self._shown = None

    def bake(self, scene: bpy.types.Scene, samples: BakeSamples) -> PendingKeys:
        count = sum(keys.pose.values.size for _, keys in samples.body_keys)
        return PendingKeys(count, body_keys=samples.body_keys)

    def _write(self, objects: Objects, wanted: Corrections) -> None:
        solver, shown, self._shown = self._solver, self._shown, None
        is_due = np.ones(len(solver.keys), dtype=bool)
        if shown is not None:  # write only what changed, so that sleeping bodies cost nothing
            has_moved = (wanted.matrices != shown.matrices).any(axis=(1, 2))
            is_due = (wanted.is_needed != shown.is_needed) | (wanted.is_needed & has_moved)
        rows = np.flatnonzero(is_due)
        matrices = wanted.matrices[rows]
        relative = constraints.relative_matrices(matrices[:, :3, :3], matrices[:, :3, 3])
        flags = zip(wanted.is_needed[rows].tolist(), solver.is_absolute[rows].tolist(), strict=True)
        for at, (row, (is_needed, is_absolute)) in enumerate(
            zip(rows.tolist(), flags, strict=True)
        ):
            obj = objects.get(solver.keys[row])
            # The user may have just deleted the object, or changed its constraints.
            if obj is None or not constraints.has_preview(obj, is_absolute):
                continue
            if not is_needed:
                constraints.hide(obj)
            elif is_absolute:
                constraints.show_absolute(obj, matrices[at])
            else:
                constraints.show_relative(obj, relative[at])
        self._shown = wanted
