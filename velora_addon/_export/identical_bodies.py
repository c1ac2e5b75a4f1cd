"""Groups bodies that differ only in name and pose, so that the engine builds one per group.

The records of the others are copies. Building and serializing every body would take most of the
time of writing a large level.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._model.description import Body, Description
from .._model.problems import Problem
from .axes import poses_to_y_up

Record = dict[str, Any]
# A body with a coordinate beyond this is built individually, so that the engine checks its range.
_MAX_COORDINATE = 1e6


class IdenticalBodies:
    def __init__(self, description: Description) -> None:
        referenced, hulls = _referenced_keys(description), description.behaviors.hulls
        groups: dict[object, list[Body]] = {}
        distinct, positions = [], np.array([body.path[0, :3] for body in description.bodies])
        are_near = (np.abs(positions.reshape(-1, 3)) < _MAX_COORDINATE).all(axis=1).tolist()
        for body, is_near in zip(description.bodies, are_near, strict=True):
            group = []
            if is_near and body.key not in referenced:
                hull = repr(hulls.get(body.owner))
                group = groups.setdefault((body.shape, body.type, body.physics, hull), [])
            if not group:
                distinct.append(body)
            group.append(body)
        self._groups = {group[0].key: group for group in groups.values()}
        self.distinct = replace(description, bodies=distinct)

    def expand(self, bodies: list[Body], records: list[Record]) -> list[tuple[Body, Record]]:
        """Return (body, record) for every body, from the distinct bodies and their Y-up records."""
        found = []
        for built, record in zip(bodies, records, strict=True):
            if (group := self._groups.get(built.key)) is None:
                found.append((built, record))
                continue
            poses = poses_to_y_up(np.array([body.path[0] for body in group])).tolist()
            for body, pose in zip(group, poses, strict=True):
                own = {"id": body.name, "name": body.name, "position": pose[:3]}
                own |= {"rotation": pose[3:], "colliders": list(map(dict, record["colliders"]))}
                found.append((body, record | own))
        return found

    def extended(self, problems: list[Problem]) -> list[Problem]:
        """Extend each problem of a built body to all the bodies that are identical to it."""
        alike: dict[str, set[str]] = {}
        for group in self._groups.values() if problems else ():
            alike.setdefault(group[0].subject, set()).update(body.subject for body in group)
        return [
            replace(
                each, objects=tuple(n for name in each.objects for n in alike.get(name, [name]))
            )
            for each in problems
        ]


def _referenced_keys(description: Description) -> set[int | None]:
    """Return the keys of the bodies that are animated or directed, or that something refers to."""
    behaviors, bodies = description.behaviors, description.bodies
    directions = description.direction.bodies
    has_glue = any(body.physics.glue for body in bodies)
    return {
        *(key for joint in description.joints for key in (joint.body, joint.base)),
        *(key for ragdoll in description.ragdolls for key in ragdoll.carriers),
        *(each.body for each in behaviors.foils),
        *(each.body for each in behaviors.vehicles),
        *behaviors.wheel_keys,
        *(key for key, own in directions.items() if not own.is_plain),
        *(own.trigger for own in directions.values()),
        *(field.carrier for field in description.direction.fields),
        *(body.key for body in bodies if body.overrides),
        *(b.key for b in bodies if b.release_step or (b.type == "kinematic" and len(b.path) > 1)),
        *(
            body.key
            for body in bodies
            if body.physics.glue or (has_glue and body.physics.takes_glue)
        ),
    }
