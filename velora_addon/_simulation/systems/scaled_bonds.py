"""Keeps the bonded pieces of a fractured object together while its keyed scale resizes them."""

import math
from typing import Any

import numpy as np

import velora_core as core
from velora_core._joints.frame_joints import FrameJoint
from velora_core._world.joint import set_checked

from ..._model import spatial
from ..._model.graphs import components, members, numbered
from ..._model.spatial import Array

_LEAST_AREA = 1e-12  # the engine's limit


class ScaledBonds:
    """Each intact part scales about its anchors, or about its centre of mass if it has none."""

    def __init__(self, pieces: list[core.RigidBody]) -> None:
        self._pieces, self._applied = pieces, np.eye(3)
        self._rows: dict[core.RigidBody | None, int] = {each: n for n, each in enumerate(pieces)}

    def scale_to(self, matrix: Array) -> None:
        """`matrix` is in the pieces' axes, and relative to the size at which they were cut."""
        change, self._applied = matrix @ np.linalg.inv(self._applied), matrix
        every = dict.fromkeys(joint for piece in self._pieces for joint in piece.joints)
        joints = [each for each in every if isinstance(each, FrameJoint)]
        self._move_pieces(joints, change)
        # Nanson's formula: this maps a face's area vector.
        areas = np.linalg.det(change) * np.linalg.inv(change).T
        for joint in joints:
            self._move_frames(joint, change, areas)

    def _move_pieces(self, joints: list[FrameJoint], change: Array) -> None:
        bonds, anchors = [], []
        for joint in joints:
            ends = [self._rows[each] for each in (joint.body_a, joint.body_b) if each in self._rows]
            if len(ends) == 1:
                anchors.append((ends[0], joint.body_a.point_to_world(joint.frame_a.position)))
            elif isinstance(joint, core.GlueJoint):
                bonds.append(ends)
        parts = numbered(components(len(self._pieces), np.reshape(bonds, (-1, 2)).astype(np.intp)))
        held: dict[int, list[core.Vec3]] = {}
        for row, place in anchors:
            held.setdefault(parts[row], []).append(place)
        for part, rows in enumerate(members(parts, parts.max() + 1)):
            if len(rows) == 1 and part not in held:
                continue
            pieces = [self._pieces[row] for row in rows]
            places = np.array([each.position for each in pieces])
            masses = [each.mass for each in pieces]
            pivot = np.mean(held[part], axis=0) if part in held else np.average(places, 0, masses)
            turn = spatial.to_matrix(np.array(pieces[0].rotation))
            shifts = (places - pivot) @ (turn @ change @ turn.T).T + pivot - places
            # The velocities stay those of one rigid body.
            gains = np.cross(pieces[0].angular_velocity, shifts).tolist()
            for piece, place, gain in zip(pieces, (places + shifts).tolist(), gains, strict=True):
                piece.position, piece.velocity = place, piece.velocity + gain

    def _move_frames(self, joint: FrameJoint, change: Array, areas: Array) -> None:
        values: dict[str, Any] = {}
        own = [side for side in "ab" if getattr(joint, f"body_{side}") in self._rows]
        for side in own:
            place, rotation = getattr(joint, f"frame_{side}")
            place = core.Vec3(*change.dot(place).tolist())
            values[f"frame_{side}"] = core.JointFrame(place, rotation)
        if isinstance(joint, core.GlueJoint):
            growth = math.hypot(*areas.dot(rotation.rotate((1, 0, 0))).tolist())
            values["area"] = max(joint.area * growth, _LEAST_AREA)
            if len(own) == 1:  # the bond slides over the other object
                piece, side = getattr(joint, f"body_{own[0]}"), "b" if own == ["a"] else "a"
                place = getattr(joint, f"body_{side}").point_to_local(piece.point_to_world(place))
                values[f"frame_{side}"] = getattr(joint, f"frame_{side}")._replace(position=place)
        set_checked(joint, values)
