"""Glued bodies move as one, and their bonds break at the stress that theory gives."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    Buoyancy,
    CharacterController,
    GlueJoint,
    HingeJoint,
    Quat,
    RigidBody,
    SixDofJoint,
    TriggerAction,
    Vec3,
    Water,
)

from ..support.linkages import X, Y, Z, add_block, add_cantilever, add_wall
from ..support.scenes import G, crate, floor, run, steps, world_with


def test_an_unbroken_object_moves_as_one_body_does():
    turn, spin, velocity = Quat.from_axis_angle(Z, 0), Vec3(1, 4, 0.5), Vec3(2, 3, 0)
    world = world_with()
    pieces = list(add_block(world, (4, 2, 1), math.inf, 0.25).values())
    middle = Vec3(*np.mean([piece.position for piece in pieces], axis=0))
    for piece in pieces:
        piece.velocity, piece.angular_velocity = (
            velocity + spin.cross(piece.position - middle),
            spin,
        )
    whole = RigidBody(
        position=middle,
        rotation=turn,
        collider=BoxCollider(1, 0.5, 0.25),
        velocity=velocity,
        angular_velocity=spin,
    )
    arms = [piece.position - middle for piece in pieces]
    run(world, 2)
    run(world_with(whole), 2)
    for piece, arm in zip(pieces, arms, strict=True):
        assert piece.position.distance_to(whole.point_to_world(arm)) < 1e-8


def test_an_unbroken_object_sinks_in_water_as_fast_as_one_body_does():
    world = world_with()
    pieces = add_block(world, (4, 2, 4), math.inf, 0.25).values()
    whole = RigidBody(position=(5, 0.25, 0), collider=BoxCollider(1, 0.5, 1), density=2400)
    water = Water(100)
    for body in (*pieces, world.add(whole)):
        body.add_behavior(Buoyancy(water))
    run(world, 2)
    assert [piece.velocity.y for piece in pieces] == pytest.approx(
        [whole.velocity.y] * 32, rel=0.01
    )


def test_an_untouched_wall_does_not_move_at_all_and_sleeps():
    world = world_with(floor("plane"))
    bricks = add_wall(world, 25, 16, 1e6)
    start, bonds = world.poses(), world.joints
    run(world, 0.25)
    assert (world.poses() == start).all()
    assert all(brick.is_sleeping for brick in bricks)
    assert world.joints == bonds
    carried = sum(bond.force.y for bond in bonds if bond.body_b is None)
    assert carried == pytest.approx(sum(brick.mass for brick in bricks) * G, rel=0.005)


def test_faces_share_a_load_by_their_areas():
    world = world_with(box := crate(mass=100))
    small, large = (
        world.add(
            GlueJoint(box, anchor=(0, 0.5 + side / 2, 0), axis=Y * side, area=a, strength=1e5)
        )
        for side, a in ((1, 0.1), (-1, 0.9))
    )
    run(world, 0.2)
    assert (small.force.y, large.force.y) == pytest.approx((10 * G, 90 * G), rel=0.001)


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize(("share", "breaks"), [(0.95, False), (1.05, True)])
def test_a_cantilever_breaks_at_the_length_that_beam_theory_gives(depth, share, breaks):
    """The stress at its root is 3 density g length^2 / height."""
    world, length = world_with(), 3
    add_cantilever(world, (30, depth, 2), 3 * 2400 * G * (length / share) ** 2 / (0.1 * depth))
    bonds = len(world.joints)
    run(world, 0.5)
    assert (len(world.joints) < bonds) == breaks
    assert (min(body.position.y for body in world.bodies) < -0.2) == breaks


@pytest.mark.parametrize(
    ("counts", "size"),
    [((1000, 1, 1), 0.1), ((100, 4, 4), 0.1), ((30, 3, 2), 1e-4), ((30, 3, 2), 100)],
)
@pytest.mark.parametrize(("share", "breaks"), [(0.95, False), (1.05, True)])
def test_beam_theory_holds_for_any_slenderness_count_and_size(counts, size, share, breaks):
    world, length, height = world_with(), counts[0] * size, counts[1] * size
    add_cantilever(world, counts, 3 * 2400 * G * (length / share) ** 2 / height, size)
    bonds = len(world.joints)
    run(world, 0.25)
    assert (len(world.joints) < bonds) == breaks


@pytest.mark.parametrize(("share", "breaks"), [(0.95, False), (1.05, True)])
def test_a_thin_plate_bends_by_its_thickness(share, breaks):
    plate = RigidBody(collider=BoxCollider(1, 0.01, 1), density=2500)
    world, stress = world_with(plate), 3 * 2500 * G / 0.01
    bond = GlueJoint(plate, anchor=(-0.5, 0, 0), axis=-X, area=0.01, strength=stress / share)
    world.add(bond)
    run(world, 0.5)
    assert bond.broken == breaks


@pytest.mark.parametrize(
    ("force", "breaks"),
    [
        ((0, 95, 0), False),
        ((0, 105, 0), True),
        ((290, 0, 0), False),
        ((310, 0, 0), True),
        ((0, -950, 0), False),
        ((0, -1050, 0), True),
    ],
)
def test_tension_shear_and_compression_have_their_own_limits(force, breaks):
    world = world_with(box := crate(), gravity=0)
    limits = {"strength": 100, "shear_strength": 300, "compression_strength": 1000}
    bond = world.add(GlueJoint(box, anchor=(0, 0, 0), axis=-Y, area=1, **limits))
    for _ in steps(world, 0.2):
        box.apply_force(force, (0, 0, 0))
    assert bond.broken == breaks


@pytest.mark.parametrize(("share", "breaks"), [(0.9, False), (1.1, True)])
def test_a_spinning_bar_tears_at_its_centrifugal_stress(share, breaks):
    world = world_with(gravity=0)
    pieces = add_block(world, (10, 1, 1), 2400 * 20**2 / 8 / share, 0.1).values()
    for piece in pieces:
        piece.angular_velocity, piece.velocity = Y * 20, Z * (-20 * (piece.position.x - 0.5))
    run(world, 0.2)
    assert (len(world.joints) < 9) == breaks


def test_what_is_glued_to_a_kinematic_body_moves_with_it():
    base = RigidBody(collider=BoxCollider(1, 1, 1), kinematic=True, angular_velocity=Y, velocity=X)
    world = world_with(base, top := crate(0.5, 1))
    world.add(GlueJoint(base, top, anchor=(0.5, 0.5, 0), axis=Y, area=1, strength=1e5))
    run(world, 1)
    assert top.position.distance_to(base.point_to_world((0.5, 1, 0))) < 1e-9
    assert top.velocity.distance_to(base.velocity + Y.cross(top.position - base.position)) < 0.01


def test_anchors_that_draw_apart_tear_what_is_between():
    moving = RigidBody(position=(1, 0.5, 0), kinematic=True, velocity=X * 0.1)
    world = world_with(moving, box := crate())
    held = world.add(GlueJoint(box, anchor=(-0.5, 0.5, 0), axis=-X, area=1, strength=1e6))
    torn = world.add(GlueJoint(box, moving, anchor=(0.5, 0.5, 0), axis=X, area=0.5, strength=1e6))
    run(world, 1)
    assert (held.broken, torn.broken) == (False, True)


def test_a_joint_on_any_piece_holds_the_whole_and_loads_its_bonds():
    world = world_with()
    *_, below, top = add_block(world, (1, 4, 1), 1e6, 0.5).values()
    hinge = world.add(HingeJoint(top, anchor=top.position + Y * 0.25, axis=Z))
    run(world, 0.4)
    (bond,) = set(top.joints) & set(below.joints)
    assert hinge.force.y == pytest.approx(4 * top.mass * G, rel=0.01)
    assert bond.force.length() == pytest.approx(3 * top.mass * G, rel=0.01)


def test_a_joint_within_a_cluster_holds_once_the_glue_has_gone():
    world = world_with()
    root, tip = add_cantilever(world, (2, 1, 1), 1e6).values()
    at = root.position + X * 0.05
    world.add(SixDofJoint(root, tip, anchor=at, linear=((-0.02, 0.02),) * 3))
    run(world, 0.2)
    tip.glue_scale = 0
    run(world, 1)
    assert [joint.type for joint in tip.joints] == ["six_dof"]
    assert tip.position.y == pytest.approx(0.03, abs=0.002)


def test_a_trigger_weakens_what_it_passes_over():
    zone = RigidBody(
        position=(1.2, 0, 0), collider=BoxCollider(0.1, 1, 1, trigger=True), kinematic=True
    )
    zone.add_behavior(TriggerAction(weakening=1))
    world = world_with(zone)
    pieces = list(add_cantilever(world, (10, 1, 1), 1e7).values())
    run(world, 0.5)
    zone.velocity = -X
    run(world, 0.62)
    assert [bool(piece.joints) for piece in pieces] == [True] * 5 + [False] * 5


def test_what_sleeps_on_a_glued_shelf_loads_it_and_falls_with_it():
    world = world_with()
    pieces = add_cantilever(world, (4, 1, 4), 1e6, 0.25)
    box = world.add(
        RigidBody(position=(0.8, 0.35, 0.5), collider=BoxCollider(0.2, 0.2, 0.2), mass=90)
    )
    run(world, 1.5)
    assert box.is_sleeping
    carried = sum(bond.force.y for bond in world.joints if bond.body_b is None)
    assert carried == pytest.approx((600 + 90) * G, rel=0.01)
    for piece in pieces.values():
        piece.glue_scale = 0.01
    run(world, 1)
    assert box.position.y < -1


def test_a_character_walks_over_a_loose_glued_slab_and_leaves_it_still():
    world = world_with(floor())
    pieces = add_block(world, (8, 1, 3), 1e7, 0.5)
    player = world.add(CharacterController(position=(0.3, 1.41, 0.75)))
    start = [piece.position for piece in pieces.values()]
    while player.position.x < 3.5:
        player.set_intent(1, 0)
        run(world, 0.05)
        assert player.is_grounded
    assert (
        max(p.position.distance_to(at) for p, at in zip(pieces.values(), start, strict=True))
        < 0.002
    )


@pytest.mark.parametrize(("share", "breaks"), [(0.85, False), (1.15, True)])
def test_a_chipped_cantilever_still_breaks_as_beam_theory_says(share, breaks):
    world, length = world_with(), 3
    pieces = add_cantilever(world, (30, 3, 2), 3 * 2400 * G * (length / share) ** 2 / 0.3)
    for piece in pieces.values():
        piece.glue_scale = 10
    pieces[29, 0, 0].glue_scale = 0
    run(world, 0.2)
    assert not pieces[29, 0, 0].joints
    for piece in pieces.values():
        piece.gravity_scale = 0
    run(world, 0.2)
    for piece in pieces.values():
        piece.glue_scale = piece.gravity_scale = 1
    run(world, 0.7)
    assert (pieces[29, 2, 1].position.y < -0.2) == breaks
