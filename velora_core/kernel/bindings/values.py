"""Tuples to kernel values and back."""

from typing import Any

from cython.cimports.velora_core.kernel.base.algebra import AABB, Pose, Sym3, Vec3, quat, sym3, vec3


def to_vector(values: Any) -> Vec3:
    return vec3(values[0], values[1], values[2])


def to_pose(position: Any, rotation: Any) -> Pose:
    pose: Pose
    pose.position = to_vector(position)
    pose.rotation = quat(to_vector(rotation), rotation[3])
    return pose


def to_symmetric(rows: Any) -> Sym3:
    return sym3(rows[0][0], rows[1][1], rows[2][2], rows[0][1], rows[0][2], rows[1][2])


def to_aabb(corners: Any) -> AABB:
    aabb: AABB
    aabb.low, aabb.high = to_vector(corners[0]), to_vector(corners[1])
    return aabb


def from_aabb(aabb: AABB) -> tuple[Any, Any]:
    return from_vector(aabb.low), from_vector(aabb.high)


def from_vector(vector: Vec3) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def from_pose(pose: Pose) -> tuple[Any, Any]:
    return from_vector(pose.position), (*from_vector(pose.rotation.v), pose.rotation.w)
