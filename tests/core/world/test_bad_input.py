"""A refused call names its cause and changes nothing."""

import copy
import math

import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    InvalidMassError,
    InvalidMeshError,
    InvalidValueError,
    InvalidWorldError,
    MassProperties,
    MeshCollider,
    PlaneCollider,
    RigidBody,
    SphereCollider,
    VeloraError,
    World,
)

from ..support.scenes import box_mesh, crate, floor, run, world_with

NAN, INF = math.nan, math.inf
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 0, 1)]
CORNERS, TRIANGLES = box_mesh(1, 1, 1)


@pytest.mark.parametrize("size", [0, -1, NAN, INF, "1", None, True, 10**400])
@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda size: BoxCollider(1, size, 1), "height"),
        (SphereCollider, "radius"),
        (lambda size: CapsuleCollider(size, 2), "radius"),
        (lambda size: CylinderCollider(1, size), "height"),
        (lambda size: ConeCollider(size, 1), "radius"),
    ],
)
def test_sizes(make, name, size):
    with pytest.raises(InvalidValueError, match=name):
        make(size)


@pytest.mark.parametrize("value", [0, -1, NAN, INF, "heavy"])
@pytest.mark.parametrize("name", ["mass", "density"])
def test_masses(name, value):
    with pytest.raises(InvalidMassError, match=name):
        RigidBody(**{name: value})


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: MeshCollider([], []), InvalidMeshError, "empty"),
        (lambda: MeshCollider(TRIANGLE, []), InvalidMeshError, "empty"),
        (lambda: MeshCollider(TRIANGLE, [0, 1, 3]), InvalidMeshError, "index 3"),
        (lambda: MeshCollider(TRIANGLE, [0, 1, -1]), InvalidMeshError, "index -1"),
        (lambda: MeshCollider(TRIANGLE, [0, 1, 1.5]), InvalidMeshError, "index 1.5"),
        (lambda: MeshCollider(TRIANGLE, [0, 1, 2**32]), InvalidMeshError, "out of range"),
        (lambda: MeshCollider(TRIANGLE, [0, 1]), InvalidMeshError, "rows of three"),
        (lambda: MeshCollider(TRIANGLE, [0, 1, 1]), InvalidMeshError, "no triangle"),
        (lambda: MeshCollider([(0, 0, 0), (1, 1, 1), (2, 2, 2)]), InvalidMeshError, "no triangle"),
        (
            lambda: MeshCollider([(0, 0, 0), (1, NAN, 0), (0, 0, 1)]),
            InvalidMeshError,
            r"positions\[1\]",
        ),
        (lambda: ConvexCollider([]), InvalidMeshError, "empty"),
        (lambda: ConvexCollider([(1, 2, 3)] * 9), InvalidMeshError, "one spot"),
        (lambda: ConvexCollider([(1, 2, 3), (1, 2)]), InvalidMeshError, "rows of three"),
        (lambda: ConvexCollider([*TRIANGLE, (INF, 0, 0)]), InvalidMeshError, "finite"),
        (lambda: CapsuleCollider(1, 1), InvalidValueError, "tip to tip"),
        (lambda: PlaneCollider(axis="up"), InvalidValueError, "axis"),
        (lambda: RigidBody(collider=PlaneCollider()), InvalidValueError, "dynamic"),
        (lambda: RigidBody(collider=MeshCollider(TRIANGLE), mass=1), InvalidValueError, "dynamic"),
        (lambda: RigidBody(collider="box"), InvalidValueError, "collider"),
        (lambda: RigidBody(kinematic=True, static=True), InvalidValueError, "both"),
        (
            lambda: MassProperties.from_mesh(CORNERS, TRIANGLES[2:]),
            InvalidMeshError,
            "4 boundary edges",
        ),
        (
            lambda: MassProperties.from_mesh(CORNERS, TRIANGLES[:, ::-1]),
            InvalidMeshError,
            "inside out",
        ),
        (
            lambda: MassProperties(1, (0, 0, 0), [(1, 1, 0), (0, 1, 0), (0, 0, 1)]),
            InvalidMassError,
            "symmetric",
        ),
        (
            lambda: MassProperties(1, (0, 0, 0), [(1, 0, 0), (0, -1, 0), (0, 0, 1)]),
            InvalidMassError,
            "positive",
        ),
        (lambda: World(gravity=NAN), InvalidWorldError, "gravity"),
        (lambda: World(up="x"), InvalidWorldError, "up"),
        (lambda: World(fixed_step=-1), InvalidWorldError, "fixed_step"),
        (lambda: World(solver_substeps=0), InvalidWorldError, "solver_substeps"),
    ],
)
def test_construction(make, error, cause):
    with pytest.raises(error, match=cause):
        make()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda world, body: setattr(body, "position", (0, NAN, 0)), "position.y"),
        (lambda world, body: setattr(body, "velocity", (1, 2)), "velocity"),
        (lambda world, body: setattr(body, "angular_velocity", "abc"), "angular_velocity"),
        (lambda world, body: body.set_pose((5, 5, 5), (0, 0, 0, 0)), "zero quaternion"),
        (lambda world, body: setattr(body, "mass", 0), "mass"),
        (lambda world, body: setattr(body, "position", {0: 5, 1: 6, 2: 7}), "position"),
        (lambda world, body: copy.copy(body), "copied"),
        (lambda world, body: setattr(body, "drag", -1), "drag"),
        (lambda world, body: setattr(body, "type", "floating"), "type"),
        (lambda world, body: body.apply_force((1, 0, 0), (INF, 0, 0)), "point"),
        (lambda world, body: body.apply_impulse((NAN, 0, 0)), "impulse"),
        (lambda world, body: body.move_to((1, 1, 1)), "kinematic"),
        (lambda world, body: setattr(body.collider, "restitution", 2), "restitution"),
        (lambda world, body: setattr(body.collider, "layers", [1, 32]), "layers"),
        (lambda world, body: setattr(world.bodies[1], "static", False), "dynamic"),
        (lambda world, body: setattr(world, "gravity", (0, INF, 0)), "gravity"),
        (lambda world, body: world.step(NAN), "dt"),
        (lambda world, body: world.step(-1), "dt"),
        (lambda world, body: world.step_once(0), "dt"),
        (lambda world, body: world.add(body), "already"),
        (lambda world, body: world.add(body.collider), "already"),
        (lambda world, body: world.add(crate(id=body.id)), "id"),
        (lambda world, body: world.add(None), "joints, colliders, fields and tracks"),
        (lambda world, body: world.remove(crate()), "not a body"),
        (lambda world, body: RigidBody(collider=body.collider), "already"),
    ],
)
def test_a_refused_call_changes_nothing(call, cause):
    body = crate(y=0.6)
    world = world_with(body, RigidBody(collider=floor("plane"), static=True))
    run(world, 0.2)
    before = world.to_json()
    with pytest.raises(VeloraError, match=cause):
        call(world, body)
    assert world.to_json() == before


def test_a_collider_is_still_free_after_a_refusal():
    collider = BoxCollider(id="taken")
    with pytest.raises(VeloraError):
        RigidBody(collider=collider, velocity=(NAN, 0, 0))
    with pytest.raises(VeloraError):
        world_with(crate(id="taken")).add(collider)
    assert World().add(collider) is collider
