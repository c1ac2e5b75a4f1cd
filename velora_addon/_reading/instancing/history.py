"""Follows an object's instances from frame to frame, and keeps only what changes.

An instance is the same one for as long as its id is there in every frame. Each such stay is a
*member*, and members are numbered as they arrive.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..._model import spatial
from ..._model.limits import MAX_INSTANCES, require_memory
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..geometry.instances import InstanceGeometry, Snapshot, too_many_instances

_CHANGING = ("friction", "restitution", "follow")  # the settings that are read at every frame
_AT_RELEASE = ("velocity", "spin")
# The change in M^T M, relative to its largest entry, that float32 rounding can explain.
_SIZE_ROUNDING = 2e-6
# The memory for a stored transform: here, in the description and in the engine's keyframes.
_ROW_BYTES = 600


@dataclass(frozen=True, eq=False)
class Member:
    """Times are in frames since the first."""

    geometry: InstanceGeometry
    index: int  # among the instances of the frame at which it arrives
    id: tuple[int, int]
    end: int | None  # the first frame without it
    release: float
    frames: Array  # of the rows of `path` and `stretches`
    path: Array
    stretches: Array
    start: dict[str, Array]  # the attributes that are read once, by setting
    changing: dict[str, tuple[Array, Array]]  # the frames and the values of the others


class _Log:
    """Rows of values, each for one member at one frame."""

    def __init__(self) -> None:
        self._chunks: list[tuple[Array, Array, Array]] = []
        self.size = 0

    def add(self, members: Array, frame: int, values: Array) -> None:
        self._chunks.append((members, np.full(len(members), frame), values))
        self.size += len(members)

    def by_member(self, count: int) -> tuple[Array, Array, list[slice]]:
        """Return the frames and the values in order, and each member's range of them."""
        members, frames, values = map(np.concatenate, zip(*self._chunks, strict=True))
        order = np.lexsort((frames, members))
        ends = np.searchsorted(members[order], np.arange(count + 1)).tolist()
        return frames[order], values[order], list(map(slice, ends, ends[1:]))


class History:
    def __init__(
        self, name: str, release_of: Callable[[InstanceGeometry], float], needs_path: bool
    ) -> None:
        """`release_of` gives the frame of release without an attribute: infinite if not dynamic.

        `needs_path` says that released instances still use the poses that their nodes give them.
        """
        self._name, self._release_of, self._needs_path = name, release_of, needs_path
        self._frame, self._geometries = -1, list[InstanceGeometry]()
        self._keys, self._present = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.intp)
        self._transforms, self._settings = _Log(), dict[str, _Log]()
        self._columns: dict[str, Array] = {}  # each has a row for every member, and spare rows
        self.most_not_finite = 0

    def add(self, snapshot: Snapshot, outer: Array, values: dict[str, Array]) -> None:
        """Take the next frame, with the object's world matrix and the checked attributes."""
        self._frame += 1
        with np.errstate(invalid="ignore"):
            matrices = outer[:3] @ snapshot.matrices
        rows = np.flatnonzero(np.isfinite(matrices).all(axis=(1, 2)))
        self.most_not_finite = max(self.most_not_finite, len(matrices) - len(rows))
        matrices, values = matrices[rows], {name: each[rows] for name, each in values.items()}
        members, is_new = self._match(snapshot, rows)
        is_held = np.isinf(self._column("release", np.inf)[members])
        self._release(members, is_new, is_held & matrices[..., :3].any(axis=(1, 2)), values)
        self._needs_path |= "follow" in values
        self._note_transforms(members, is_new, is_held | self._needs_path, matrices)
        for name in values.keys() & ("mass", "density"):
            self._column(name, np.nan)[members[is_new]] = values[name][is_new]
        for name in values.keys() & _CHANGING:
            last, now = self._column(name, np.nan), values[name]
            changed = (last[members] != now) & ~(np.isnan(last[members]) & np.isnan(now))
            self._settings.setdefault(name, _Log()).add(members[changed], self._frame, now[changed])
            last[members] = now

    def changes_geometry(self, snapshot: Snapshot) -> bool:
        """Whether any instance of the last frame has another mesh than it arrived with."""
        rows = self._column("row", 0)[self._present]
        pairs = zip(snapshot.geometries(rows), self._present.tolist(), strict=True)
        return any(now.model.digest != self._geometries[at].model.digest for now, at in pairs)

    def members(self) -> Iterator[Member]:
        count = len(self._geometries)
        frames, matrices, ranges = self._transforms.by_member(count)
        rotations, stretches = spatial.split_linear(matrices[:, :, :3])
        paths = np.concatenate([matrices[:, :, 3], rotations], axis=1)
        changing = {name: log.by_member(count) for name, log in sorted(self._settings.items())}
        once = {
            n: self._columns[n] for n in ("mass", "density", *_AT_RELEASE) if n in self._columns
        }
        is_given = {
            n: np.isfinite(each.reshape(len(each), -1)[:, 0]).tolist() for n, each in once.items()
        }
        columns = (self._columns[n][:count].tolist() for n in ("index", "key", "end", "release"))
        for number, (index, key, end, release) in enumerate(zip(*columns, strict=True)):
            own = ranges[number]
            yield Member(
                self._geometries[number],
                index,
                divmod(key, MAX_INSTANCES),
                end or None,
                release,
                frames[own],
                paths[own],
                stretches[own],
                {name: column[number] for name, column in once.items() if is_given[name][number]},
                {
                    name: (times[at[number]], found[at[number]])
                    for name, (times, found, at) in changing.items()
                    if at[number].stop > at[number].start
                },
            )

    def _column(self, name: str, blank: float, *shape: int) -> Array:
        count, column = len(self._geometries), self._columns.get(name)
        if column is None or len(column) < count:
            self._columns[name] = np.full((count + count // 2 + 1, *shape), blank)
            if column is not None:
                self._columns[name][: len(column)] = column
        return self._columns[name]

    def _match(self, snapshot: Snapshot, rows: Array) -> tuple[Array, Array]:
        """Return the member that each of these instances is, and which of them are new."""
        keys = _unique_keys(snapshot.ids)[rows]
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        is_new = self._keys[places] != keys if len(self._keys) else np.ones(len(keys), dtype=bool)
        members = np.empty(len(keys), dtype=np.intp)
        members[~is_new] = self._present[places[~is_new]]
        members[is_new] = new = len(self._geometries) + np.arange(is_new.sum())
        if len(self._geometries) + len(new) > MAX_INSTANCES:
            error = too_many_instances()
            raise UnusableError(error.cause, f"{error.fix} Each new id counts as one more.")
        geometries = snapshot.geometries(rows[is_new])
        self._geometries += geometries
        releases = {each: self._release_of(each) for each in set(geometries)}
        self._column("own_release", 0.0)[new] = [releases[each] for each in geometries]
        self._column("index", 0)[new], self._column("key", 0)[new] = rows[is_new], keys[is_new]
        self._column("row", 0)[members] = rows
        ends = self._column("end", 0)
        ends[self._present], ends[members] = self._frame, 0
        order = keys.argsort()
        self._keys, self._present = keys[order], members[order]
        return members, is_new

    def _release(
        self, members: Array, is_new: Array, may_go: Array, values: dict[str, Array]
    ) -> None:
        """Release the members that are due.

        The release attribute is read at every frame until then, so nodes may still change it.
        """
        frame, wanted = self._frame, self._column("own_release", 0.0)[members]
        if "release" in values:
            wanted = np.where(
                np.isnan(values["release"]) | np.isinf(wanted), wanted, values["release"]
            )
        self._column("planned", 0.0)[members] = wanted
        goes = may_go & (wanted <= frame)
        was_hidden = ~self._column("matrix", 0.0, 3, 4)[members, :, :3].any(axis=(1, 2))
        late = np.where(was_hidden & ~is_new, frame - 1, frame)
        self._column("release", np.inf)[members[goes]] = np.where(
            (wanted > frame - 1) & ~is_new, wanted, late
        )[goes]
        for name in values.keys() & _AT_RELEASE:
            self._column(name, np.nan, 3)[members[may_go]] = values[name][may_go]

    def release_as_planned(self) -> None:
        """Give each member that is still held the release frame that it last asked for."""
        releases = self._column("release", np.inf)
        np.copyto(releases, self._column("planned", 0.0), where=np.isinf(releases))

    def _note_transforms(
        self, members: Array, is_new: Array, needs_path: Array, now: Array
    ) -> None:
        latest, noted_at = self._column("matrix", 0.0, 3, 4), self._column("noted_at", 0)
        before = latest[members]
        differs = (before != now).any(axis=(1, 2))
        changed = is_new | (differs & needs_path)
        if len(rows := np.flatnonzero(differs & ~changed)):
            old, new = (
                each[rows, :, :3].swapaxes(1, 2) @ each[rows, :, :3] for each in (before, now)
            )
            changed[rows] = np.abs(new - old).max(axis=(1, 2)) > _SIZE_ROUNDING * new.max(
                axis=(1, 2)
            )
        # One that has been still needs a row at the previous frame too, where its change begins.
        resumes = changed & ~is_new & (noted_at[members] < self._frame - 1)
        self._transforms.add(members[resumes], self._frame - 1, before[resumes])
        self._transforms.add(members[changed], self._frame, now[changed])
        latest[members[changed]], noted_at[members[changed]] = now[changed], self._frame
        require_memory(self._transforms.size * _ROW_BYTES, f'The animation of "{self._name}"')


def _unique_keys(ids: Array) -> Array:
    """Combine each id with the number of earlier instances that have the same."""
    order = ids.argsort(kind="stable")
    ranks = np.empty(len(ids), dtype=np.int64)
    ranks[order] = np.arange(len(ids)) - np.searchsorted(ids[order], ids[order])
    return np.asarray(ids.astype(np.int64) * MAX_INSTANCES + ranks)
