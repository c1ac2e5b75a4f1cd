"""What stays the same about the simulated instances of one object."""

from dataclasses import dataclass

import numpy as np

from .cables import Segment
from .description import Body, Clock
from .emitters import Emitter
from .spatial import Array


@dataclass(frozen=True, eq=False)
class InstanceGroup:
    """The dynamic instances of one object. Each array has a row for each, by its *number*."""

    key: int  # the instancer's session_uid
    name: str
    rows: Array  # indices into the list of bodies that it was built from; none for an emitter
    indices: Array  # indices among the object's instances
    stretches: Array
    first_frames: Array
    births: Array  # in frames; an emitter's are known only as it is simulated
    has_results: bool = True  # whether its states have more than a pose
    ids: Array | None = None  # see `Instance.id`
    sources: tuple[int, ...] = ()  # the session_uids of the objects that an emitter shows
    source_numbers: Array | None = None
    segments: tuple[Segment, ...] = ()  # only of a cable
    scaling: Array | None = None  # the `Body.scaling` that all the pieces of an object share

    def stays(self) -> tuple[Array, Array]:
        """Return the frames from and until which each body is the one that has its id."""
        assert self.ids is not None
        order = np.lexsort((self.births, *self.ids.T))
        repeats = (self.ids[order[1:]] == self.ids[order[:-1]]).all(axis=1)
        earlier, later = order[:-1][repeats], order[1:][repeats]
        starts, ends = np.full(len(order), -np.inf), np.full(len(order), np.inf)
        starts[later] = ends[earlier] = self.births[later] - 0.5
        return starts, ends


def instance_groups_of(bodies: list[Body], clock: Clock) -> list[InstanceGroup]:
    found: dict[int, list[int]] = {}
    for row, body in enumerate(bodies):
        if body.instance and body.type == "dynamic":
            found.setdefault(body.instance.owner, []).append(row)
    groups = []
    for key, rows in found.items():
        members = [each for row in rows if (each := bodies[row].instance)]
        groups.append(
            InstanceGroup(
                key,
                members[0].name,
                np.array(rows),
                np.array([each.index for each in members]),
                np.array([each.stretch for each in members]),
                np.array([each.first_frame for each in members]),
                np.array([clock.frame_at(bodies[row].appear_step) for row in rows]),
                has_results=not (bodies[rows[0]].piece or bodies[rows[0]].segment),
                segments=tuple(filter(None, (bodies[row].segment for row in rows))),
                scaling=bodies[rows[0]].scaling if bodies[rows[0]].piece else None,
                ids=np.array([each.id for each in members]) if members[0].id else None,
            )
        )
    return groups


def emitted_group(emitter: Emitter) -> InstanceGroup:
    stretches = np.array([source.stretch for source in emitter.sources], dtype=np.float32)
    return InstanceGroup(
        emitter.key,
        emitter.name,
        np.empty(0, dtype=np.intp),
        np.arange(emitter.count),
        stretches[emitter.source_numbers] * emitter.sizes[:, None, None].astype(np.float32),
        np.full(emitter.count, -np.inf),
        np.zeros(emitter.count),
        sources=tuple(source.key for source in emitter.sources),
        source_numbers=emitter.source_numbers,
    )
