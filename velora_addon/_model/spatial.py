"""Vectorised operations on rotations and poses.

A quaternion is (x, y, z, w). A pose is 7 numbers: a position followed by a quaternion. Every
function works on the last one or two axes, and broadcasts over the others.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Triple = tuple[float, float, float]

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # the other two axes of each axis


def multiply(a: Array, b: Array) -> Array:
    """Return the quaternion product a b, which is the rotation b followed by a."""
    # On small arrays, `np.moveaxis` and `np.stack` would take as long as the arithmetic.
    ax, ay, az, aw = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bx, by, bz, bw = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    x = aw * bx + ax * bw + ay * bz - az * by
    product = np.empty((*x.shape, 4), x.dtype)
    product[..., 0] = x
    product[..., 1] = aw * by + ay * bw + az * bx - ax * bz
    product[..., 2] = aw * bz + az * bw + ax * by - ay * bx
    product[..., 3] = aw * bw - ax * bx - ay * by - az * bz
    return product


def inverse(rotation: Array) -> Array:
    return np.asarray(rotation * (-1.0, -1.0, -1.0, 1.0))


def normalized(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def rotate(rotation: Array, vector: Array) -> Array:
    twice = 2.0 * _cross(rotation, vector)
    return np.asarray(vector + rotation[..., 3:] * twice + _cross(rotation, twice))


def _cross(a: Array, b: Array) -> Array:
    """Return the cross product of the first three components of each argument.

    `np.cross` is several times slower on small arrays.
    """
    b = np.asarray(b)
    return np.asarray(a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1))


def rotation_vector(rotation: Array) -> Array:
    """Return a quaternion's axis times its angle, with the angle between 0 and pi radians."""
    rotation = np.where(rotation[..., 3:] < 0, -rotation, rotation)
    sine = np.linalg.norm(rotation[..., :3], axis=-1, keepdims=True)
    angle = 2.0 * np.arctan2(sine, rotation[..., 3:])
    return np.asarray(rotation[..., :3] * angle / np.maximum(sine, 1e-300))


def from_rotation_vector(vector: Array) -> Array:
    half = np.linalg.norm(vector, axis=-1, keepdims=True) / 2
    return np.concatenate([vector * np.sinc(half / np.pi) / 2, np.cos(half)], axis=-1)


def to_matrix(rotation: Array) -> Array:
    return np.swapaxes(rotate(rotation[..., None, :], np.eye(3)), -1, -2)


def from_matrix(matrix: Array) -> Array:
    # Build 4 q q^T from the matrix. Each of its rows is a multiple of the quaternion q, and the row
    # with the largest diagonal element loses the least precision.
    trace = np.trace(matrix, axis1=-2, axis2=-1)
    transposed = np.swapaxes(matrix, -1, -2)
    outer = np.empty((*matrix.shape[:-2], 4, 4))
    outer[..., :3, :3] = matrix + transposed + (1.0 - trace)[..., None, None] * np.eye(3)
    outer[..., 3, :3] = outer[..., :3, 3] = (matrix - transposed)[..., (2, 0, 1), (1, 2, 0)]
    outer[..., 3, 3] = 1.0 + trace
    best = np.diagonal(outer, axis1=-2, axis2=-1).argmax(axis=-1)
    return normalized(np.take_along_axis(outer, best[..., None, None], axis=-2)[..., 0, :])


def split_linear(linear: Array) -> tuple[Array, Array]:
    """Decompose a 3 x 3 matrix as M = R S by QR, and return R as a quaternion, and S.

    S is upper triangular and holds the scale, mirroring and shear. The add-on calls it the
    "stretch". A mirrored matrix gets three negative scales, as in Blender and its glTF exporter.
    """
    # An axis with zero scale is replaced by the cross product of the other two.
    full, is_flat = linear, ~linear.any(axis=-2, keepdims=True)
    if is_flat.any():
        normals = np.cross(np.roll(linear, -1, axis=-1), np.roll(linear, -2, axis=-1), axis=-2)
        full = np.where(is_flat, normals, linear)
    axes, upper = np.linalg.qr(full)
    axes = axes * np.where(np.diagonal(upper, axis1=-2, axis2=-1) < 0, -1.0, 1.0)[..., None, :]
    axes = axes * np.sign(np.linalg.det(axes))[..., None, None]
    return from_matrix(axes), np.swapaxes(axes, -1, -2) @ linear


def same_hemisphere(rotation: Array, reference: Array) -> Array:
    """Return q or -q, whichever is in the same hemisphere as the reference quaternion."""
    return np.where((rotation * reference).sum(axis=-1, keepdims=True) < 0, -rotation, rotation)


def blend(first: Array, second: Array, weight: float) -> Array:
    """Interpolate between two poses: linearly for the position, and by nlerp for the rotation.

    Nlerp is accurate enough for poses that are one step apart.
    """
    rotation = same_hemisphere(second[..., 3:], first[..., 3:])
    second = np.concatenate([second[..., :3], rotation], axis=-1)
    mixed: Array = first + weight * (second - first)
    mixed[..., 3:] = normalized(mixed[..., 3:])
    return mixed


def to_euler(rotation: Array, order: str, near: Array) -> Array:
    """The x, y and z angles, in one of Blender's Euler orders, that are closest to `near`."""
    axes = ["XYZ".index(letter) for letter in order]
    # Permuting the axes reduces every order to XYZ. An odd permutation negates the angles.
    sign = 1.0 if order in ("XYZ", "YZX", "ZXY") else -1.0
    m = to_matrix(rotation)[..., axes, :][..., axes]
    near = sign * near[..., axes]

    cosine = np.hypot(m[..., 2, 1], m[..., 2, 2])
    # In gimbal lock the first angle is undetermined, so it is taken from `near`.
    first = np.where(cosine > 1e-7, np.arctan2(m[..., 2, 1], m[..., 2, 2]), near[..., 0])
    second = np.arctan2(-m[..., 2, 0], cosine)
    s, c = np.sin(first), np.cos(first)
    third = np.arctan2(s * m[..., 0, 2] - c * m[..., 0, 1], c * m[..., 1, 1] - s * m[..., 1, 2])

    direct = np.stack([first, second, third], axis=-1)
    options = np.stack([direct, np.pi + direct * (1.0, -1.0, 1.0)])
    options -= 2 * np.pi * np.round((options - near) / (2 * np.pi))
    distance = np.abs(options - near).sum(axis=-1, keepdims=True)
    angles = np.where(distance[0] <= distance[1], options[0], options[1])
    return np.asarray(sign * angles[..., np.argsort(axes)])


def from_euler(angles: Array, order: str) -> Array:
    rotation = IDENTITY
    for axis in ("XYZ".index(letter) for letter in order):
        turn = np.zeros((*angles.shape[:-1], 4))
        turn[..., axis], turn[..., 3] = np.sin(angles[..., axis] / 2), np.cos(angles[..., axis] / 2)
        rotation = multiply(turn, rotation)
    return rotation


def is_euler(mode: str) -> bool:
    """Return whether one of Blender's rotation modes is an order of Euler angles."""
    return mode not in ("QUATERNION", "AXIS_ANGLE")


def rows_by_mode(modes: list[str]) -> dict[str, Array]:
    """Group list indices by rotation mode, so that each mode is converted in one batch."""
    return {mode: np.flatnonzero([each == mode for each in modes]) for mode in sorted(set(modes))}


def to_channels(rotation: Array, mode: str, near: Array | None = None) -> Array:
    """Convert a quaternion to the values of Blender's rotation property for a rotation mode.

    Of the equivalent values, those closest to `near` are returned, so that F-curves are continuous.
    """
    if mode == "AXIS_ANGLE":
        return _to_axis_angle(rotation, np.array([0.0, 0.0, 1.0, 0.0]) if near is None else near)
    if mode == "QUATERNION":
        channels = np.roll(rotation, 1, axis=-1)
        return channels if near is None else same_hemisphere(channels, near)
    return to_euler(rotation, mode, np.zeros(3) if near is None else near)


def _to_axis_angle(rotation: Array, near: Array) -> Array:
    """Return (angle, x, y, z), with the sign and the multiple of 2 pi closest to `near`."""
    sine = np.linalg.norm(rotation[..., :3], axis=-1, keepdims=True)
    # A zero rotation has no defined axis, so it takes the axis of `near`.
    axis = np.where(sine > 1e-9, rotation[..., :3] / np.maximum(sine, 1e-9), near[..., 1:])
    sign = np.where((axis * near[..., 1:]).sum(axis=-1, keepdims=True) < 0, -1.0, 1.0)
    angle = sign * 2 * np.arctan2(sine, rotation[..., 3:])
    angle -= 2 * np.pi * np.round((angle - near[..., :1]) / (2 * np.pi))
    return np.concatenate([angle, sign * axis], axis=-1)


def from_channels(channels: Array, mode: str) -> Array:
    if is_euler(mode):
        return from_euler(channels, mode)
    rotation = np.roll(channels, -1, axis=-1)
    if mode == "AXIS_ANGLE":
        length = np.linalg.norm(rotation[..., :3], axis=-1, keepdims=True)
        half = channels[..., :1] / 2
        rotation = np.concatenate(
            [rotation[..., :3] * np.sin(half), length * np.cos(half)], axis=-1
        )
    return normalized(np.where(rotation.any(axis=-1, keepdims=True), rotation, IDENTITY))


def compose(first: Array, second: Array) -> Array:
    """Return the product first x second, where `second` is a pose in the frame of `first`."""
    position = first[..., :3] + rotate(first[..., 3:], second[..., :3])
    return np.concatenate([position, multiply(first[..., 3:], second[..., 3:])], axis=-1)


def relative(frame: Array, pose: Array) -> Array:
    """Return inverse(frame) x pose, which is the pose in that frame. It undoes `compose`."""
    unturn = inverse(frame[..., 3:])
    position = rotate(unturn, pose[..., :3] - frame[..., :3])
    return np.concatenate([position, multiply(unturn, pose[..., 3:])], axis=-1)


def pose_of(matrix: Array) -> Array:
    """Return the translation and rotation of a 4 x 4 matrix as a pose, without scale or shear."""
    return np.concatenate([matrix[..., :3, 3], split_linear(matrix[..., :3, :3])[0]], axis=-1)


def matrix_of(pose: Array) -> Array:
    matrix = np.zeros((*pose.shape[:-1], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3] = to_matrix(pose[..., 3:]), pose[..., :3]
    matrix[..., 3, 3] = 1.0
    return matrix


def twist_and_swing(rotation: Array) -> Array:
    """Decompose a rotation into a twist about x followed by a swing.

    Returns the twist angle and the y and z components of the swing's rotation vector, in radians.
    """
    rotation = same_hemisphere(rotation, IDENTITY)
    half = np.arctan2(rotation[..., 0], rotation[..., 3])
    untwist = np.stack([-np.sin(half), 0 * half, 0 * half, np.cos(half)], axis=-1)
    angles = rotation_vector(multiply(rotation, untwist))
    angles[..., 0] = 2 * half
    return angles
