"""Glued bodies can be edited, saved and resumed at any step, on any number of threads."""

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    GlueJoint,
    HingeJoint,
    RigidBody,
    world_from_json,
)

from ..support.linkages import X, Y, Z, add_block, add_cantilever, add_wall
from ..support.scenes import G, ball, floor, run, world_with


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


def test_removing_a_bond_or_a_piece_or_moving_one_away_frees_what_it_held():
    for edit in (
        lambda world, piece: world.remove(piece),
        lambda world, piece: world.remove(piece.joints[0]),
        lambda world, piece: setattr(piece.joints[0], "enabled", False),
        lambda world, piece: setattr(piece, "position", (0, 5, 5)),
    ):
        world = world_with()
        root, middle, tip = add_cantilever(world, (3, 1, 1), 1e7).values()
        run(world, 0.2)
        edit(world, middle)
        run(world, 0.5)
        assert root.position == (0.05, 0.05, 0.05)
        assert tip.position.y == pytest.approx(0.05 - G / 8, abs=0.01)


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
