"""Tuples to kernel values and back."""

from typing import Any

from cython.cimports.velora_core.kernel.algebra import Box, Pose, Sym3, Vec3, quat, sym3, vec3


def to_vector(values: Any) -> Vec3:
    return vec3(values[0], values[1], values[2])


def to_pose(position: Any, rotation: Any) -> Pose:
    pose: Pose
    pose.position = to_vector(position)
    pose.rotation = quat(to_vector(rotation), rotation[3])
    return pose


def to_symmetric(rows: Any) -> Sym3:
    return sym3(rows[0][0], rows[1][1], rows[2][2], rows[0][1], rows[0][2], rows[1][2])


def to_box(corners: Any) -> Box:
    box: Box
    box.low, box.high = to_vector(corners[0]), to_vector(corners[1])
    return box


def from_box(box: Box) -> tuple[Any, Any]:
    return from_vector(box.low), from_vector(box.high)


def from_vector(vector: Vec3) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def from_pose(pose: Pose) -> tuple[Any, Any]:
    return from_vector(pose.position), (*from_vector(pose.rotation.v), pose.rotation.w)
