"""Glued bodies move as one, and their bonds break by stress."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CharacterController,
    GlueJoint,
    HingeJoint,
    Quat,
    RigidBody,
    SixDofJoint,
    TriggerAction,
    Vec3,
    world_from_json,
)

from ..support.linkages import X, Y, Z, add_block, add_wall
from ..support.scenes import G, ball, crate, energy, floor, run, steps, world_with


def momenta(bodies):
    linear = sum(np.array(body.velocity) * body.mass for body in bodies)
    angular = sum(
        np.cross(body.position, body.velocity) * body.mass
        + body.rotation.rotate(
            body.mass_properties.inertia
            @ np.array(body.rotation.inverse().rotate(body.angular_velocity))
        )
        for body in bodies
    )
    return linear, angular


def cantilever(world, counts, strength, size=0.1):
    pieces = add_block(world, counts, strength, size)
    for (column, *_), piece in pieces.items():
        if column == 0:
            at = piece.position - X * (size / 2)
            world.add(GlueJoint(piece, anchor=at, axis=-X, area=size * size, strength=strength))
    return pieces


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


def test_a_shot_makes_a_hole_and_leaves_the_rest_of_a_wall_still():
    world = world_with(floor("plane"))
    bricks = add_wall(world, 25, 16, 1e6)
    start = world.poses()[:, :3]
    shot = world.add(ball(0, 1.7, 2, radius=0.1, mass=30, velocity=(0, 0, -100)))
    run(world, 2)
    assert shot.position.z < -5
    moved = np.linalg.norm(world.poses()[: len(bricks), :3] - start, axis=1) > 0.02
    assert moved.any()
    assert np.linalg.norm(start[moved] - (0, 1.7, 0), axis=1).max() < 0.8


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
    cantilever(world, (30, depth, 2), 3 * 2400 * G * (length / share) ** 2 / (0.1 * depth))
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
    cantilever(world, counts, 3 * 2400 * G * (length / share) ** 2 / height, size)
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


def struck_block(strength, **options):
    world = world_with(gravity=0, **options)
    add_block(world, (3, 6, 6), strength, 0.1)
    world.add(ball(-0.3, 0.33, 0.27, radius=0.1, mass=30, velocity=(20, 0, 0)))
    return world


@pytest.mark.parametrize("strength", [1e4, 1e6, 1e7])
def test_a_break_keeps_momentum_and_adds_no_energy(strength):
    world = struck_block(strength)
    bonds, (linear, angular), before = len(world.joints), momenta(world.bodies), energy(world)
    run(world, 0.3)
    assert len(world.joints) < bonds
    assert momenta(world.bodies)[0] == pytest.approx(linear, abs=0.001 * 600)
    assert momenta(world.bodies)[1] == pytest.approx(angular, abs=0.02 * np.linalg.norm(angular))
    assert energy(world) < before


def test_weaker_material_never_gives_less_damage():
    left = []
    for strength in (1e9, 3e7, 1e7, 3e6, 1e6, 1e5, 1e3):
        run(world := struck_block(strength), 0.3)
        left.append(len(world.joints))
    assert left == sorted(left, reverse=True)
    assert (left[0], left[-1]) == (252, 0)


def test_a_pane_that_bears_little_hardly_slows_a_stone():
    world = world_with(gravity=0)
    pane = world.add(RigidBody(collider=BoxCollider(0.005, 0.1, 0.1), density=2500))
    world.add(GlueJoint(pane, anchor=(0, -0.05, 0), axis=-Y, area=5e-4, strength=1e5))
    stone = world.add(ball(-1, 0, 0, radius=0.05, mass=10, velocity=(20, 0, 0)))
    run(world, 0.1)
    assert stone.velocity.x == pytest.approx(20 * 10 / (10 + pane.mass), rel=0.005)
    assert stone.position.x == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("hz", "bystanders"), [(120, 0), (240, 0), (960, 0), (120, 2100)])
@pytest.mark.parametrize("speed", [18, 30])
def test_a_broad_hit_through_a_wall_keeps_its_momentum(speed, hz, bystanders):
    """The bonds around the hole can take 0.6 MN for a millisecond or two: under 5% of it.

    With many bodies awake, no step is taken again.
    """
    world = world_with(floor(), hz=hz)
    bricks = add_wall(world, 20, 12, 3e5)
    box = BoxCollider(1.7, 1.3, 4)
    car = RigidBody(position=(0, 0.9, 2.2), collider=box, mass=1500, velocity=(0, 0, -speed))
    world.add(car)
    for index in range(bystanders):
        world.add(ball(10 + index % 50, 50, index // 50, radius=0.1))
    run(world, 0.05)
    assert 0.8 < -momenta([car, *bricks])[0][2] / (1500 * speed) < 1.001


def blasted_wall(is_anchored=True):
    """A wall, and the bricks within 0.6 m of its middle."""
    world = world_with(floor())
    bricks = add_wall(world, 21, 14, 1e6)
    for bond in () if is_anchored else [each for each in world.joints if each.body_b is None]:
        world.remove(bond)
    run(world, 0.05)
    return world, bricks, [each for each in bricks if each.position.distance_to((0, 1.4, 0)) < 0.6]


@pytest.mark.parametrize("is_anchored", [True, False])
@pytest.mark.parametrize("speed", [30, 100])
def test_an_impulse_blows_a_hole_and_the_bricks_keep_what_the_breaks_leave(speed, is_anchored):
    world, bricks, hit = blasted_wall(is_anchored)
    for brick in hit:
        brick.apply_impulse(Z * (brick.mass * speed))
    run(world, 0.05)
    assert np.median([brick.velocity.z for brick in hit]) > 0.8 * speed
    assert sum(brick.kinetic_energy for brick in bricks) < len(hit) * hit[0].mass * speed**2 / 2


def test_a_force_of_one_step_blows_a_hole_too():
    world, _, hit = blasted_wall()
    for brick in hit:
        brick.apply_force(Z * (brick.mass * 100 / world.fixed_step))
    run(world, 0.05)
    assert 80 < np.median([brick.velocity.z for brick in hit]) < 100


@pytest.mark.parametrize("force", [5e3, 1e4, 2e4, 4e4, 8e4, 16e4])
def test_a_force_that_lasts_is_not_used_up_by_the_first_cracks(force):
    """The ground takes only what acts before the wall has given way."""
    world, bricks, hit = blasted_wall()
    for _ in range(10):
        for brick in hit:
            brick.apply_force(Z * force)
        world.step_once()
    assert 0.5 < momenta(bricks)[0][2] / (len(hit) * force * 10 * world.fixed_step) < 1.05


def test_each_break_has_an_energy_and_they_sum_to_less_than_the_blows():
    world, heard = struck_block(3e6), []
    world.on("joint_break", lambda event: heard.append(event.energy))
    run(world, 0.3)
    assert min(heard) > 0
    assert sum(heard) < 0.5 * 30 * 20**2


def test_a_world_resumes_exactly_in_the_middle_of_breaking_on_any_number_of_threads():
    world = world_with(floor(), threads=1)
    add_wall(world, 8, 6, 3e5)
    add_block(world, (3, 3, 3), 2e5, 0.2, (2, 0.5, 0))
    world.add(ball(0, 0.8, 1, radius=0.2, mass=100, velocity=(0, 0, -8)))
    for _ in range(12):
        copy = world_from_json(world.to_json())
        copy.threads = 2
        run(world, 0.05)
        run(copy, 0.05)
        assert copy.state_hash() == world.state_hash()
    assert 0 < len(world.joints) < 140


def test_a_cluster_that_the_threads_share_breaks_alike_on_any_number_of_them():
    world = world_with(floor(), threads=1)
    add_block(world, (40, 40, 2), 3e5, 0.1, (-2, 0, 0))
    world.add(ball(0, 2, 0.6, radius=0.2, mass=100, velocity=(0, 0, -15)))
    bonds = len(world.joints)
    run(world, 0.04)
    copy = world_from_json(world.to_json())
    copy.threads, broken = 3, bonds - len(world.joints)
    run(world, 0.1)
    run(copy, 0.1)
    assert copy.state_hash() == world.state_hash()
    assert 0 < broken < bonds - len(world.joints)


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


@pytest.mark.parametrize("speed", [0.3, 10])
def test_a_kinematic_body_breaks_through_an_anchored_wall(speed):
    ram = RigidBody(position=(0, 0.7, 0.4), collider=BoxCollider(0.3, 0.3, 0.3), kinematic=True)
    world = world_with(floor(), ram)
    bricks = add_wall(world, 9, 7, 1e6)
    ram.velocity = Z * -speed
    for _ in steps(world, 0.8 / speed):
        assert min(brick.position.distance_to(ram.position) for brick in bricks) > 0.2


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
    root, tip = cantilever(world, (2, 1, 1), 1e6).values()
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
    pieces = list(cantilever(world, (10, 1, 1), 1e7).values())
    run(world, 0.5)
    zone.velocity = -X
    run(world, 0.62)
    assert [bool(piece.joints) for piece in pieces] == [True] * 5 + [False] * 5


def test_removing_a_bond_or_a_piece_or_moving_one_away_frees_what_it_held():
    for edit in (
        lambda world, piece: world.remove(piece),
        lambda world, piece: world.remove(piece.joints[0]),
        lambda world, piece: setattr(piece.joints[0], "enabled", False),
        lambda world, piece: setattr(piece, "position", (0, 5, 5)),
    ):
        world = world_with()
        root, middle, tip = cantilever(world, (3, 1, 1), 1e7).values()
        run(world, 0.2)
        edit(world, middle)
        run(world, 0.5)
        assert root.position == (0.05, 0.05, 0.05)
        assert tip.position.y == pytest.approx(0.05 - G / 8, abs=0.01)


def test_what_sleeps_on_a_glued_shelf_loads_it_and_falls_with_it():
    world = world_with()
    pieces = cantilever(world, (4, 1, 4), 1e6, 0.25)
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


@pytest.mark.parametrize("seed", [*range(10), 113, 129, 161, 172])
def test_random_glued_scenes_with_edits_resume_exactly(seed):
    rng = np.random.default_rng(seed)
    world = world_with(floor(), solver=("soft", "xpbd")[seed % 4 == 3])
    mover = RigidBody(position=(-1, 0.4, 0.2), collider=BoxCollider(0.3, 0.3, 0.3), kinematic=True)
    world.add(mover).velocity = X * rng.uniform(0, 4)
    pieces = []
    for corner in ((0, 0, 0), (0.1, 1.5, 0.1), (1.5, 0, 0)):
        counts, strength = rng.integers(1, 4, 3), 10 ** rng.uniform(3, 7)
        pieces += add_block(world, counts, strength, rng.uniform(0.1, 0.35), corner).values()
    world.add(GlueJoint(pieces[0], anchor=(0.05, 0, 0.05), axis=-Y, area=0.01, strength=1e7))
    world.add(HingeJoint(pieces[-1], axis=Z))
    edits = (
        lambda piece: piece.apply_impulse(rng.normal(size=3) * piece.mass * 3),
        lambda piece: [world.remove(joint) for joint in piece.joints[:2]],
        lambda piece: setattr(piece, "type", "kinematic" if piece.type == "dynamic" else "dynamic"),
        lambda piece: setattr(piece, "mass", piece.mass * 2),
        lambda piece: setattr(piece, "glue_scale", 0.01),
        lambda piece: piece.sleep(),
        lambda piece: None,
    )
    for _ in range(15):
        edits[rng.integers(len(edits))](pieces[rng.integers(len(pieces))])
        copy = world_from_json(world.to_json())
        run(world, 0.1)
        run(copy, 0.1)
        assert copy.state_hash() == world.state_hash()


@pytest.mark.parametrize("seed", range(4))
def test_a_block_that_shatters_gains_no_energy(seed):
    rng, world = np.random.default_rng(seed), world_with(floor())
    for piece in add_block(world, (4, 5, 3), 10 ** rng.uniform(4, 6), 0.2, (0, 1, 0)).values():
        piece.angular_velocity = rng.normal(size=3) * 5
    bonds, before = len(world.joints), energy(world)
    assert max(energy(world) for _ in steps(world, 2)) <= before
    assert len(world.joints) < bonds


@pytest.mark.parametrize(("share", "breaks"), [(0.85, False), (1.15, True)])
def test_a_chipped_cantilever_still_breaks_as_beam_theory_says(share, breaks):
    world, length = world_with(), 3
    pieces = cantilever(world, (30, 3, 2), 3 * 2400 * G * (length / share) ** 2 / 0.3)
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


@pytest.mark.parametrize("seed", range(3))
def test_rubble_comes_to_rest_on_the_floor_and_hardly_overlaps(seed):
    rng, world = np.random.default_rng(seed), world_with(floor())
    pieces = add_block(world, (5, 8, 5), 1e3, 0.2, (0, 2, 0)).values()
    for piece in pieces:
        piece.angular_velocity = rng.normal(size=3) * 3
    run(world, 8)
    assert all(piece.is_sleeping for piece in pieces)
    centers = np.array([piece.position for piece in pieces])
    assert centers[:, 1].min() > 0.098
    distances = np.linalg.norm(centers - centers[:, None], axis=2) + np.eye(len(centers))
    assert distances.min() > 0.85 * 0.2


def test_a_blow_does_the_same_damage_in_centimetres():
    left = []
    for unit in (1, 100):
        world = world_with(gravity=0, meters_per_unit=1 / unit)
        for piece in add_block(world, (2, 5, 5), 3e6 / unit, 0.03 * unit).values():
            piece.density = 2400 / unit**3
        at = Vec3(-0.1, 0.08, 0.07) * unit
        world.add(ball(*at, radius=0.03 * unit, mass=0.5, velocity=X * (8 * unit)))
        run(world, 0.1)
        left.append(len(world.joints))
    assert left[0] < 100
    assert left[1] == pytest.approx(left[0], abs=5)


@pytest.mark.parametrize("strength", [1, 300, 3000])
@pytest.mark.parametrize("drop", [0, 0.002])
def test_a_wall_whose_glue_cannot_bear_its_weight_does_not_sink_into_itself(strength, drop):
    world = world_with(floor())
    pieces = add_block(world, (6, 10, 1), strength, 0.2, (0, drop, 0))
    bonds = len(world.joints)
    run(world, 2)
    assert len(world.joints) < bonds
    tops = [pieces[column, 9, 0].position.y for column in range(6)]
    assert tops == pytest.approx([1.9] * 6, abs=0.005)


@pytest.mark.parametrize("aim", [1.93, 2, 2.05])
@pytest.mark.parametrize("strength", [1e4, 1e5, 3e5])
def test_what_stands_beside_a_hole_in_a_wall_does_not_sink_into_itself(strength, aim):
    """Ten courses that each crumbled in full would lose 0.18 m."""
    world = world_with(floor())
    pieces = add_block(world, (20, 10, 1), strength, 0.2)
    world.add(ball(aim, 1.9, 2, radius=0.2, mass=260, velocity=(0, 0, -20)))
    run(world, 2)
    tops = [pieces[column, 9, 0].position.y for column in range(20)]
    standing = [top for top in tops if top > 1.5]
    assert 10 <= len(standing) < 20
    assert min(standing) > 1.86


def test_the_force_between_shards_that_have_crossed_does_not_grow_with_their_overlap():
    """One lies between two parts of the other, and enters both. In a heap it would throw them."""

    def greatest_impulse(overlap):
        def plates(x, y):
            places = (x, y, 0), (-x, -y, 0)
            return [BoxCollider(0.06, 0.012, 0.06, position=place) for place in places]

        outer = RigidBody(collider=plates(0, 0.012 - overlap), density=2500)
        inner = RigidBody(collider=plates(0.025, 0), density=2500)
        world = world_with(outer, inner, gravity=0)
        world.add(GlueJoint(outer, inner, area=1e-4, strength=1))
        inner.apply_impulse((0.01, 0, 0))
        return max(sum(each.normal_impulse for each in world.contacts) for _ in steps(world, 0.5))

    assert 0 < greatest_impulse(0.008) < 1.2 * greatest_impulse(0.002)
