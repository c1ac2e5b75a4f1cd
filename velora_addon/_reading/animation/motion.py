"""Samples the poses that the user's own transforms and animation give objects at each step."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, takewhile
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import changing_paths
from ..._channels.constraints import users_constraints
from ..._channels.deltas import rotation_path
from ..._model import spatial
from ..._model.description import Clock, OwnerTransform, at_step
from ..._model.limits import require_memory
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..._settings.body import body_type
from .temporary_scene import TemporaryScene, temporary_scene

TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_")
# The memory per object and step: the raw float32 samples, plus the resulting `Motion`.
_SAMPLE_BYTES = 156 + 330
# The channels that a bake may key, and their columns in one array of samples.
_BAKED_COLUMNS = {
    "delta_location": slice(0, 3),
    "delta_rotation_euler": slice(3, 6),
    "delta_rotation_quaternion": slice(6, 10),
    "rotation_axis_angle": slice(10, 14),
}


@dataclass(frozen=True)
class Motion:
    """An object's sampled transform, with a row for each step up to the last change."""

    path: Array
    stretch: Array
    parent: Array
    deltas: Array
    scale: Array  # the first row of `stretch`, passed through `rounded`

    @property
    def matrix(self) -> Array:
        """The first world matrix."""
        return self.matrix_at(0)

    def matrix_at(self, step: int) -> Array:
        matrix = spatial.matrix_of(at_step(self.path, step))
        matrix[:3, :3] = matrix[:3, :3] @ at_step(self.stretch, step)
        return matrix


def require_finite(motion: Motion | None) -> Motion:
    """Return the motion. Raise `UnusableError` for None, which means a non-finite transform."""
    if motion is None:
        fix = "Reset its location, rotation and scale, and those of its parents."
        raise UnusableError("Its transform is not a finite number.", fix)
    return motion


def owner_transforms(
    keys: Iterable[int], motions: Mapping[int, Motion | None]
) -> dict[int, OwnerTransform]:
    found = {key: require_finite(motions[key]) for key in keys}
    return {key: OwnerTransform(each.path, each.stretch) for key, each in found.items()}


def ancestors(obj: bpy.types.Object) -> Iterator[bpy.types.Object]:
    while obj.parent:
        obj = obj.parent
        yield obj


def effective_ancestors(obj: Any) -> Iterator[bpy.types.Object]:
    """Yield the ancestors, counting the target of a Child Of constraint as a parent."""
    seen = {obj.session_uid}
    while True:
        held = (c.target for c in users_constraints(obj) if c.type == "CHILD_OF" and c.enabled)
        obj = obj.parent or next(held, None)
        if obj is None or obj.session_uid in seen:
            return
        seen.add(obj.session_uid)
        yield obj


def is_carried(obj: bpy.types.Object) -> bool:
    return any(body_type(parent) == "DYNAMIC" for parent in ancestors(obj))


def rounded(stretches: Array) -> Array:
    """Round scale matrices to 6 significant digits per column.

    That removes the float32 error of a rotation, so rotated duplicates have equal scales.
    """
    lengths = np.abs(stretches).max(axis=-2, keepdims=True)
    shift = 10.0 ** (6 - np.ceil(np.log10(np.where(lengths > 0, lengths, 1.0) * 0.99)))
    # Dividing by a whole power of ten gives round numbers exactly.
    shift = np.where(shift >= 1, np.round(shift), shift)
    return np.asarray(np.round(stretches * shift) / shift + 0.0)


def follows_parent_alone(obj: Any) -> bool:
    """Whether its world matrix is its parent's, times its parent inverse and its own channels."""
    follows_a_part = obj.parent and (obj.parent_type != "OBJECT" or obj.parent.type == "CURVE")
    return not (follows_a_part or users_constraints(obj))


def may_move(obj: bpy.types.Object) -> bool:
    """Return False only if the object's world transform is certain to be constant."""
    for link in (obj, *ancestors(obj)):
        if not follows_parent_alone(link):
            return True
        if any(path.startswith(TRANSFORM_PATHS) for path in changing_paths(link)):
            return True
    return False


def moves_within(part: Any, body: Any) -> bool:
    """Return whether a descendant of a body may move relative to it."""
    links = takewhile(lambda link: link != body, (part, *ancestors(part)))
    return any(
        users_constraints(link)
        or link.parent_type != "OBJECT"
        or any(path.startswith(TRANSFORM_PATHS) for path in changing_paths(link))
        for link in links
    )


def sample(
    temporary: TemporaryScene, objects: list[bpy.types.Object], frames: Sequence[float]
) -> dict[int, Motion]:
    """Sample objects of a temporary scene at the frames, and return their motions by session_uid.

    Objects whose transform is not finite are omitted.
    """
    shape = (len(frames), len(objects))
    require_memory(len(frames) * len(objects) * _SAMPLE_BYTES, "The animation of the objects")
    matrices = np.empty((*shape, 4, 4), dtype=np.float32)
    parents = np.tile(np.eye(3, dtype=np.float32), (*shape, 1, 1))
    own = np.empty((*shape, 14), dtype=np.float32)
    children = [(column, obj) for column, obj in enumerate(objects) if obj.parent]
    for row, frame in enumerate(frames):
        temporary.go_to(frame)
        depsgraph = temporary.depsgraph
        matrices[row] = temporary.read("matrix_world", 16).reshape(-1, 4, 4).swapaxes(1, 2)
        for path, columns in _BAKED_COLUMNS.items():
            own[row, :, columns] = temporary.read(path, columns.stop - columns.start)
        for column, obj in children:
            parents[row, column] = _parent_matrix(obj, depsgraph).to_3x3()

    return _by_object(objects, matrices, parents, own)


def sample_moving(
    scene: bpy.types.Scene, objects: list[bpy.types.Object], clock: Clock
) -> dict[int, Motion | None]:
    """Sample the objects that may move. A motion is None if it is not finite at every step."""
    animated = [obj for obj in objects if may_move(obj)]
    if not animated:
        return {}
    # Sample every step now, so that a render thread never has to evaluate the animation.
    with temporary_scene(scene, animated) as temporary:
        found = sample(temporary, animated, clock.step_frames())
    return {obj.session_uid: found.get(obj.session_uid) for obj in animated}


def motions_at_rest(objects: Sequence[Any], matrices: Array, parents: Array) -> dict[int, Motion]:
    """Return what `sample` would for objects with constant world matrices and 3 x 3 parents."""
    rows = [[v for path in _BAKED_COLUMNS for v in getattr(obj, path)[:]] for obj in objects]
    own = np.array(rows, dtype=np.float32).reshape(1, -1, 14)
    return _by_object(objects, matrices[None], parents[None], own)


def _by_object(objects: Sequence[bpy.types.Object], *by_frame: Array) -> dict[int, Motion]:
    tables = [np.swapaxes(table, 0, 1) for table in by_frame]
    checks = [np.isfinite(table).all(axis=tuple(range(1, table.ndim))) for table in tables]
    every = zip(objects, *map(_trimmed, tables), strict=True)
    columns_of = {
        obj.session_uid: (obj.rotation_mode, *columns)
        for obj, *columns in compress(every, np.all(checks, axis=0).tolist())
    }
    return dict(zip(columns_of, _motions(list(columns_of.values())), strict=True))


def _parent_matrix(obj: Any, depsgraph: Any) -> Any:
    if obj.parent_type == "OBJECT" and obj.parent.type != "CURVE":
        return obj.parent.evaluated_get(depsgraph).matrix_world @ obj.matrix_parent_inverse
    # For a bone, vertex or curve parent, recover the parent matrix as world x inverse(basis).
    evaluated = obj.evaluated_get(depsgraph)
    return evaluated.matrix_world @ evaluated.matrix_basis.inverted_safe()


def _motions(samples: list[tuple[Any, ...]]) -> Iterator[Motion]:
    """Yield a `Motion` for each tuple of rotation mode, world matrices, parents and deltas."""
    if not samples:
        return
    # Decompose all matrices in one call: NumPy's per-call overhead would dominate the read.
    every = np.concatenate([matrices for _, matrices, _, _ in samples])
    rotations, stretches = spatial.split_linear(every[:, :3, :3])
    poses = np.concatenate([every[:, :3, 3], rotations], axis=1)
    start, scales = 0, rounded(stretches)
    for mode, matrices, parents, own in samples:
        rows, start = slice(start, start + len(matrices)), start + len(matrices)
        yield Motion(
            poses[rows], stretches[rows], parents, _delta_poses(own, mode), scales[rows.start]
        )


def _delta_poses(own: Array, mode: str) -> Array:
    channels = own[:, _BAKED_COLUMNS[rotation_path(mode)]]
    poses = np.empty((len(own), 7))
    poses[:, :3] = own[:, :3]
    poses[:, 3:] = (
        spatial.from_channels(channels, mode) if np.count_nonzero(channels) else spatial.IDENTITY
    )
    return poses


def _trimmed(table: Array) -> Iterator[Array]:
    """Yield each object's rows, without trailing rows that repeat the previous one."""
    if table.shape[1] == 1:
        yield from table.astype(np.float64)
        return
    for rows in table:
        changes = np.flatnonzero((rows[1:] != rows[:-1]).reshape(len(rows) - 1, -1).any(axis=1))
        yield rows[: changes[-1] + 2 if len(changes) else 1].astype(np.float64)
