"""Keeps pieces or glued bodies together while one keyed scale resizes them all."""

import math
from typing import Any, NamedTuple

import numpy as np

import velora_core as core
from velora_core._joints.frame_joints import FrameJoint
from velora_core._world.joint import set_unchecked

from ..._model import spatial
from ..._model.graphs import components, members, numbered
from ..._model.spatial import Array
from ..building.resizing import at_least

_LEAST_AREA = 1e-12  # the engine's limit
# A bond's face shrinks to no less than this fraction of its width. Its load is found by iterating
# from the last step's, and lags behind a weight that falls by a large part in each step.
_LEAST_FACE = 0.2
_X = core.Vec3(1.0, 0.0, 0.0)
# Bonds whose normals spread by less than about this many radians count as one plane.
_COPLANAR = 0.1

_Bodies = tuple[core.RigidBody, ...]


class _Attachment(NamedTuple):
    """A joint between a piece and something else."""

    place: core.Vec3
    normal: core.Vec3  # of a bond's face; zero for another joint
    carried: _Bodies  # the dynamic bodies that it holds; none if it is an anchor


class ScaledBonds:
    """Each intact part grows from its anchors, or else from the ground that it rests on.

    It carries the dynamic bodies that are glued to it. Its bonds to other objects slide over their
    faces, and break if they are pulled off or pushed in.
    """

    def __init__(self, pieces: list[core.RigidBody]) -> None:
        self._pieces, self._applied = pieces, np.eye(3)
        self._rows: dict[core.RigidBody | None, int] = {each: n for n, each in enumerate(pieces)}

    def scale_to(self, matrix: Array) -> None:
        """`matrix` is in the pieces' axes, and relative to the size at which they were built."""
        before, self._applied = self._applied, matrix
        change = matrix @ np.linalg.inv(before)
        every = dict.fromkeys(joint for piece in self._pieces for joint in piece.joints)
        joints = [each for each in every if isinstance(each, FrameJoint)]
        for pieces, attachments in self._parts(joints):
            if len(pieces) > 1 or attachments:
                _scale_part(pieces, attachments, change)
        faces = at_least(matrix, _LEAST_FACE) @ np.linalg.inv(at_least(before, _LEAST_FACE))
        # Nanson's formula: this maps a face's area vector.
        areas = np.linalg.det(faces) * np.linalg.inv(faces).T
        for joint in joints:
            self._move_frames(joint, change, areas)

    def _parts(self, joints: list[FrameJoint]) -> list[tuple[_Bodies, list[_Attachment]]]:
        bonds, outer, groups = [], [], dict[core.RigidBody, _Bodies]()
        for joint in joints:
            a, b, is_bond = joint.body_a, joint.body_b, isinstance(joint, core.GlueJoint)
            piece, other = (a, b) if a in self._rows else (b, a)
            is_dynamic = other is not None and other.type == "dynamic"
            if other in self._rows:
                if is_bond:
                    bonds.append((self._rows[a], self._rows[b]))
            elif is_bond or not is_dynamic:
                carried = self._glued_to(other, groups) if other and is_dynamic else ()
                normal = a.vector_to_world(joint.frame_a.rotation.rotate(_X)) * is_bond
                place = a.point_to_world(joint.frame_a.position)
                outer.append((self._rows[piece], _Attachment(place, normal, carried)))
        parts = numbered(components(len(self._pieces), np.array(bonds, np.intp).reshape(-1, 2)))
        found: list[tuple[_Bodies, list[_Attachment]]] = [
            (tuple(self._pieces[row] for row in rows), [])
            for rows in members(parts, parts.max() + 1)
        ]
        for row, attachment in outer:
            found[parts[row]][1].append(attachment)
        return found

    def _glued_to(self, first: core.RigidBody, known: dict[core.RigidBody, _Bodies]) -> _Bodies:
        """Return a body and the others that glue joins it to, or none if that anchors them."""
        if first not in known:
            group, seen, is_anchored = [first], {first}, False
            for body in group:
                bonds = (each for each in body.joints if isinstance(each, core.GlueJoint))
                for end in (end for bond in bonds for end in (bond.body_a, bond.body_b)):
                    if end in self._rows or end in seen:
                        continue
                    if end is None or end.type != "dynamic":
                        is_anchored = True
                    else:
                        group.append(end)
                        seen.add(end)
            known.update(dict.fromkeys(group, () if is_anchored else tuple(group)))
        return known[first]

    def _move_frames(self, joint: FrameJoint, change: Array, areas: Array) -> None:
        values: dict[str, Any] = {}
        own = [side for side in "ab" if getattr(joint, f"body_{side}") in self._rows]
        for side in own:
            place, rotation = getattr(joint, f"frame_{side}")
            place = core.Vec3(*change.dot(place).tolist())
            values[f"frame_{side}"] = core.JointFrame(place, rotation)
        if isinstance(joint, core.GlueJoint):
            growth = math.hypot(*areas.dot(rotation.rotate(_X)).tolist())
            values["area"] = max(joint.area * growth, _LEAST_AREA)
            if len(own) == 1:
                piece, side = getattr(joint, f"body_{own[0]}"), "b" if own == ["a"] else "a"
                place = getattr(joint, f"body_{side}").point_to_local(piece.point_to_world(place))
                values[f"frame_{side}"] = _slid(getattr(joint, f"frame_{side}"), place)
        set_unchecked(joint, values)


def _scale_part(pieces: _Bodies, attachments: list[_Attachment], change: Array) -> None:
    places = np.array([each.position for each in pieces])
    center = np.average(places, 0, [each.mass for each in pieces])
    turn = spatial.to_matrix(np.array(pieces[0].rotation))
    strain = (turn @ change @ turn.T - np.eye(3)).T
    by_group: dict[_Bodies, list[_Attachment]] = {}  # by the first of the carried bodies
    for each in attachments:
        by_group.setdefault(each.carried[:1], []).append(each)
    moves = [(own[0].carried, _common_shift(own, center, strain)) for own in by_group.values()]
    anchored = [shift for carried, shift in moves if not carried]
    at_anchors = anchored[0] if anchored else _shift_at_ground(pieces, center, strain)
    spin = pieces[0].angular_velocity
    _shift(pieces, (places - center) @ strain - at_anchors, spin)
    for carried, shift in moves:
        _shift(carried, np.tile(shift - at_anchors, (len(carried), 1)), spin)


def _common_shift(attachments: list[_Attachment], center: Array, strain: Array) -> Array:
    """Return the attachments' mean displacement, adjusted to open their faces least."""
    shifts = (np.array([each.place for each in attachments]) - center) @ strain
    normals, mean = np.array([each.normal for each in attachments]), shifts.mean(axis=0)
    gaps = ((shifts - mean) * normals).sum(axis=1)
    return np.asarray(mean + np.linalg.lstsq(normals, gaps, _COPLANAR)[0])


def _shift_at_ground(pieces: _Bodies, center: Array, strain: Array) -> Array:
    """Return the displacement along the normals of the contacts with what forces cannot move."""
    points = [
        (point.point, normal)
        for piece in pieces
        for other, normal in piece.contacts.items()
        if other.body is None or other.body.type != "dynamic"
        for point in normal.points
    ]
    places, normals = np.array(points).reshape(-1, 2, 3).swapaxes(0, 1)
    gaps = ((places - center) @ strain * normals).sum(axis=1)
    return np.asarray(np.linalg.lstsq(normals, gaps, _COPLANAR)[0] if points else np.zeros(3))


def _shift(bodies: _Bodies, shifts: Array, spin: core.Vec3) -> None:
    """Their velocities stay those of one rigid body."""
    for body, shift in zip(bodies, shifts.tolist(), strict=True):
        body.position, body.velocity = body.position + shift, body.velocity + spin.cross(shift)


def _slid(frame: core.JointFrame, place: core.Vec3) -> core.JointFrame:
    """Move a bond's frame as near to a place as its plane allows."""
    normal = frame.rotation.rotate(_X)
    return frame._replace(position=place - normal * normal.dot(place - frame.position))
