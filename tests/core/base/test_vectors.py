"""Vectors and quaternions, against matrices and known turns."""

import itertools
import math
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from velora_core import InvalidValueError, Quat, Vec3

X, Y, Z = Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1)
ORDERS = ["".join(order) for order in itertools.permutations("XYZ")]
TURNS = [Quat(*row).normalized() for row in np.random.default_rng(0).normal(size=(50, 4)).tolist()]
TURNS += [Quat(), Quat(0, 0, 0, -1), Quat(1, 0, 0, 0), Quat(0, 1, 0, 0), Quat(0, 0, 1, 0)]


def near(value):
    return pytest.approx(value, abs=1e-11)


def assert_same_turn(a, b):
    for axis in (X, Y, Z):
        assert a.rotate(axis) == near(b.rotate(axis))


def test_lengths_and_blends():
    v = Vec3(1, 2, 2)
    assert v.length_squared() == 9
    assert v.distance_to((4, 6, 2)) == 5
    assert v.lerp((3, 2, 0), 0.25) == (1.5, 2, 1.5)
    assert Vec3(1e9, 0, 0).lerp((0.1, 0, 0), 1) == (0.1, 0, 0)


def test_projections_take_directions_of_any_length():
    v = Vec3(3, -4, 5)
    assert v.project_on((0, 2, 0)) == (0, -4, 0)
    assert v.reject((0, 2, 0)) == v.reject((0, -1, 0)) == (3, 0, 5)
    assert v.reflect((0, 2, 0)) == (3, 4, 5)
    assert v.reject(Vec3()) == v


def test_angles_between_vectors():
    assert X.angle_to((2, 2, 0)) == near(math.pi / 4)
    assert X.angle_to(-X) == math.pi
    assert X.angle_to((1, 1e-12, 0)) == pytest.approx(1e-12, rel=1e-9, abs=0)
    assert Vec3(-1, -1, -1).angle_to(Vec3()) == 0


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_multiply_as_their_order_reads(order):
    angles = (0.3, -0.7, 1.1)
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
    about = {
        "X": np.array([(1, 0, 0), (0, cx, -sx), (0, sx, cx)]),
        "Y": np.array([(cy, 0, sy), (0, 1, 0), (-sy, 0, cy)]),
        "Z": np.array([(cz, -sz, 0), (sz, cz, 0), (0, 0, 1)]),
    }
    turn = Quat.from_euler(*angles, order)
    assert np.array(turn.to_matrix()) == near(about[order[0]] @ about[order[1]] @ about[order[2]])
    assert turn.to_euler(order) == near(angles)


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_round_trip_even_at_gimbal_lock(order):
    locked = []
    for sign, gap in itertools.product((1, -1), (0, 1e-13, 1e-10, 1e-7)):
        angles = [0.4, -0.9, 2.0]
        angles["XYZ".index(order[1])] = sign * (math.pi / 2 - gap)
        locked.append(Quat.from_euler(*angles, order))
    for turn in TURNS + locked:
        assert_same_turn(Quat.from_euler(*turn.to_euler(order), order), turn)


def test_matrices_and_axis_angles_round_trip():
    for turn in TURNS:
        matrix = np.array(turn.to_matrix())
        assert matrix @ (1, 2, 3) == near(turn.rotate((1, 2, 3)))
        assert_same_turn(Quat.from_matrix(matrix), turn)
        assert_same_turn(Quat.from_matrix(matrix * (2, 0.1, 30)), turn)
        axis, angle = turn.to_axis_angle()
        assert 0 <= angle <= math.pi
        assert axis.length() == near(1)
        assert_same_turn(Quat.from_axis_angle(axis, angle), turn)


@pytest.mark.parametrize("angle", [0, 1e-9, 1, math.pi - 1e-7, math.pi - 1e-14, math.pi])
def test_from_to_takes_the_shortest_arc(angle):
    for frame in TURNS:
        start, end = frame.rotate(X), frame.rotate((math.cos(angle), math.sin(angle), 0))
        turn = Quat.from_to(start * 3, end * 0.1)
        assert turn.rotate(start) == near(end)
        assert turn.angle_to(Quat()) == near(angle)


def test_slerp_turns_steadily_the_short_way():
    for a, b in itertools.pairwise(TURNS):
        between, whole = a.slerp(b, 0.3), a.angle_to(b)
        assert math.cos(whole / 2) == near(abs(a.dot(b)))
        assert (a.angle_to(between), between.angle_to(b)) == near((0.3 * whole, 0.7 * whole))
        assert_same_turn(a.slerp(b, 1), b)


def test_normalized():
    assert Quat(0, 3, 0, 4).normalized() == (0, 0.6, 0, 0.8)
    assert Quat(0, 0, 0, 0).normalized() == Quat()


def test_axis_rotation_keeps_the_yaw_of_a_camera():
    yaw = Quat.from_axis_angle(Y, 2.5)
    camera = yaw * Quat.from_axis_angle(X, -0.8)
    assert camera.axis_rotation("y") == near(yaw)
    assert camera.axis_rotation((0, -3, 0)) == near(yaw)
    assert Quat.from_axis_angle(X, math.pi).axis_rotation("y") == Quat()


def test_attributes_come_before_iteration():
    a, b = TURNS[:2]
    w_first = namedtuple("Quaternion", "w x y z")(b.w, b.x, b.y, b.z)
    for method in (a.__mul__, a.dot, a.angle_to, lambda other: a.slerp(other, 0.5)):
        assert method(w_first) == method(b)
    v, point = Vec3(3, -1, 2), SimpleNamespace(x=1, y=2, z=3)
    for method in (
        *(v.__add__, v.__sub__, v.__rsub__, v.dot, v.cross, v.distance_to, v.reflect, v.angle_to),
        *(a.rotate, a.axis_rotation, lambda axis: Quat.from_axis_angle(axis, 1)),
    ):
        assert method(point) == method((1, 2, 3)) == method(np.array([1.0, 2.0, 3.0]))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: X.distance_to((1, 2)), r"\(x, y, z\)"),
        (lambda: X.reflect("abc"), "normal"),
        (lambda: X.lerp(Y, math.nan), "share"),
        (lambda: Quat.from_euler(0, None, 0), "y must be"),
        (lambda: Quat.from_euler(0, 0, 0, "XYX"), "order"),
        (lambda: Quat().to_euler("xyz"), "order"),
        (lambda: Quat.from_to(X, Vec3()), "end is a zero vector"),
        (lambda: Quat.from_matrix(np.eye(4)), "three rows"),
        (lambda: Quat.from_matrix(-np.eye(3)), "mirrors"),
        (lambda: Quat.from_matrix([(1, 0.5, 0), Y, Z]), "shears"),
        (lambda: Quat().slerp((0, 0, 0, 0), 0.5), "zero quaternion"),
        (lambda: Quat().axis_rotation("xy"), "axis"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InvalidValueError, match=cause):
        call()


def test_two_vectors_cannot_be_multiplied():
    with pytest.raises(TypeError, match="dot or cross"):
        X * Y
