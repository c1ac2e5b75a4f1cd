"""What must hold for every pair of shapes, checked against geometry done apart from the engine."""

import itertools

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    PlaneCollider,
    Quat,
    SphereCollider,
    World,
    contact,
    time_of_impact_between,
)
from velora_core.extend import collide

from ..support import oracle
from ..support.oracle import (
    CONVEX,
    KINDS,
    any_collider,
    apart,
    generator,
    off_surface,
    seeded,
    unit,
)

# Shapes are about 1 across, and the engine counts 1e-7 of that as touching.
CLOSE = 1e-6
FACETED = ("mesh", "heightfield")
PAIRS = [pair for pair in itertools.combinations_with_replacement(KINDS, 2) if pair[0] != "plane"]
PAIRS += [("plane", kind) for kind in FACETED]
CONVEX_PAIRS = [pair for pair in PAIRS if pair[1] in CONVEX]


def pairs(which):
    return pytest.mark.parametrize("kinds", which, ids="-".join)


def draw(seed, kinds, square=None):
    rng = generator(seed, *kinds)
    square = rng.random() < 0.3 if square is None else square
    return rng, *(any_collider(kind, rng, square=square) for kind in kinds)


def moved(collider, offset):
    return collider.copy(position=collider.position + offset)


@pairs(PAIRS)
@seeded(8)
def test_contact_is_symmetric_and_the_same_after_a_rigid_motion(kinds, seed):
    rng, a, b = draw(seed, kinds, square=False)
    found, back = contact(a, b, margin=9), contact(b, a, margin=9)
    assert back.depth == pytest.approx(found.depth, abs=1e-12)
    assert apart(back.normal, -found.normal) < 1e-12
    assert apart(back.point_a, found.point_b) < 1e-12
    assert apart(found.point_a + found.normal * found.depth, found.point_b) < 1e-12
    assert found.normal.length() == pytest.approx(1, abs=1e-12)
    assert (contact(a, b) is None) == (found.depth < 0)

    turn, shift = Quat(*unit(rng.normal(size=4))), unit(rng.normal(size=3)) * 1000
    far = [
        part.copy(position=turn.rotate(part.position) + shift, rotation=turn * part.rotation)
        for part in (a, b)
    ]
    there = contact(*far, margin=9)
    assert there.depth == pytest.approx(found.depth, abs=CLOSE)
    assert apart(there.normal, turn.rotate(found.normal)) < 0.01


@pairs(CONVEX_PAIRS)
@seeded(14)
def test_convex_contacts_give_the_true_gap_or_the_shortest_way_out(kinds, seed):
    rng, a, b = draw(seed, kinds)
    found = contact(a, b, margin=9)
    normal = np.array(found.normal)
    assert oracle.overlap_along(a, b, normal) == pytest.approx(found.depth, abs=1e-9)
    # A separating plane bounds the gap from below, and two points bound it from above.
    assert off_surface(a, found.point_a) < CLOSE
    assert off_surface(b, found.point_b) < 10 * CLOSE
    assert contact(a, b, normal * (found.depth + CLOSE)) is None
    assert contact(a, b, normal * (found.depth - 20 * CLOSE)) is not None
    if found.depth > 0 and set(kinds) <= {"box", "convex"}:
        exact = oracle.polytope_depth(oracle.corners(a), oracle.corners(b))
        assert found.depth == pytest.approx(exact, abs=1e-7)
    else:
        assert found.depth < oracle.searched_depth(a, b, rng) + CLOSE


@pytest.mark.parametrize("kind", [*CONVEX, *FACETED])
@seeded(8)
def test_the_depth_in_a_plane_is_that_of_the_lowest_point(kind, seed):
    _, a, plane = draw(seed, (kind, "plane"))
    origin, axes = oracle.frame(plane)
    shape = a if kind in CONVEX else oracle.triangles(a).reshape(-1, 3)
    found = contact(a, plane, margin=9)
    assert found.depth == pytest.approx(oracle.reach(shape, -axes[:, 1]) + origin @ axes[:, 1])
    assert apart(found.normal, axes[:, 1]) < 1e-12
    assert off_surface(a, found.point_a) + off_surface(plane, found.point_b) < 1e-9


@pairs([(kind, ground) for kind in CONVEX for ground in FACETED])
@seeded(6)
def test_contact_with_triangles_is_that_of_the_deepest_one(kinds, seed):
    rng, a, b = draw(seed, kinds, square=False)
    found, faces = contact(a, b, margin=9), oracle.triangles(b)
    middle = a.pose.to_world(a.mass_properties().center) if a.shape == "convex" else a.position
    if b.shape == "heightfield" and oracle.is_buried(np.array(middle), b):
        assert found.depth > 0
        assert found.normal.dot(oracle.frame(b)[1][:, 1]) > 0
        return
    assert off_surface(a, found.point_a) < CLOSE
    assert off_surface(b, found.point_b) < 10 * CLOSE
    along = [oracle.overlap_along(a, face, np.array(found.normal)) for face in faces]
    nearest = np.abs(np.subtract(along, found.depth)) < 1e-9
    assert nearest.any()
    if a.shape in ("box", "convex") and found.depth > 0:
        exact = max(oracle.polytope_depth(oracle.corners(a), face) for face in faces)
        assert found.depth == pytest.approx(exact, abs=1e-7)
    else:
        assert found.depth < max(oracle.searched_depth(a, f, rng) for f in faces[nearest]) + CLOSE


@seeded(10)
def test_two_meshes_meet_where_any_two_of_their_triangles_do(seed):
    _, a, b = draw(seed, ("mesh", "mesh"), square=False)
    both = itertools.product(oracle.triangles(a), oracle.triangles(b))
    deepest = max(oracle.polytope_depth(*faces) for faces in both)
    found = contact(a, b, margin=9)
    if deepest > 0:
        assert found.depth == pytest.approx(deepest, abs=1e-7)
    else:
        assert found.depth <= deepest + 1e-7
    assert off_surface(a, found.point_a) + off_surface(b, found.point_b) < CLOSE


@pairs(CONVEX_PAIRS)
@seeded(8)
def test_a_hair_of_a_gap_is_told_from_a_touch(kinds, seed):
    rng, a, b = draw(seed, kinds)
    a = moved(a, unit(rng.normal(size=3)) * 6)
    found = contact(a, b, margin=9)
    for gap in (1e-4, 1e-5, CLOSE):
        offset = found.normal * (found.depth + gap)
        assert contact(a, b, offset) is None
        assert contact(a, b, offset, margin=1).depth == pytest.approx(-gap, abs=CLOSE)
    assert contact(a, b, found.normal * (found.depth - CLOSE), margin=CLOSE) is not None


def approach(seed, kinds):
    """The first shape some way off, and a unit direction in which it may meet the second."""
    rng = generator(seed, *kinds)
    square = rng.random() < 0.3 and not set(kinds) <= {"plane", *FACETED}
    a, b = (any_collider(kind, rng, square=square) for kind in kinds)
    heading = np.eye(3)[rng.integers(3)] if square else unit(rng.normal(size=3))
    for part, sign in ((a, -1), (b, 1)):
        if part.shape in ("plane", "heightfield"):
            # These are solid behind, so they are met from the front.
            heading = unit(-sign * oracle.frame(part)[1][:, 1] + heading * 0.2 * (not square))
    return moved(a, heading * -5), heading, b


@pairs(PAIRS)
@seeded(8)
def test_shapes_are_clear_until_the_time_of_impact_and_touch_then(kinds, seed):
    a, heading, b = approach(seed, kinds)
    share = time_of_impact_between(a, heading * 10, b)
    back = time_of_impact_between(b, heading * -10, a)
    assert back == (share and pytest.approx(share, abs=CLOSE))
    end = 10 if share is None else share * 10
    if share == 0:
        assert contact(a, b) is not None
        return
    if "heightfield" not in kinds or (kinds[0] in CONVEX and share is not None):
        for distance in np.linspace(0, end - 1e-5, 12):
            found = contact(a, b, heading * distance)
            assert found is None or found.depth < CLOSE
    if share is not None:
        # One heightfield can be buried in the side of another before their surfaces meet.
        if kinds != ("heightfield", "heightfield"):
            assert contact(a, b, heading * end, margin=1).depth == pytest.approx(0, abs=CLOSE)
        assert contact(a, b, heading * (end + 1e-5), margin=CLOSE) is not None
        assert time_of_impact_between(a, heading * (end - 1e-3), b) is None


@pairs(list(itertools.product(CONVEX, KINDS)))
@seeded(6)
def test_a_cast_ends_on_a_point_of_both_with_a_plane_between_them(kinds, seed):
    a, heading, b = approach(seed, kinds)
    world = World()
    world.add(b)
    hit, share = world.shape_cast(a, heading, 10), time_of_impact_between(a, heading * 10, b)
    if hit is None:
        assert share is None
        return
    assert hit.fraction == pytest.approx(share, abs=CLOSE)
    there, normal = moved(a, heading * hit.distance), np.array(hit.normal)
    assert normal @ heading < 0
    assert off_surface(there, hit.point) < 10 * CLOSE
    assert off_surface(b, hit.point) < 10 * CLOSE
    assert world.overlap_shape(moved(there, heading * 1e-5)) == [b]
    assert world.overlap_shape(moved(there, normal * CLOSE)) == [] or b.shape in FACETED
    if b.shape == "plane":
        assert apart(normal, oracle.frame(b)[1][:, 1]) < 1e-12
    else:
        part = oracle.triangles(b)[hit.triangle] if b.shape in FACETED else b
        assert oracle.overlap_along(there, part, normal) == pytest.approx(0, abs=CLOSE)
    assert (hit.triangle is not None) == (b.shape in FACETED)


@pairs([pair for pair in PAIRS if pair[0] in CONVEX])
@seeded(6)
def test_the_points_of_a_step_agree_with_contact(kinds, seed):
    rng, a, b = draw(seed, kinds, square=False)
    up = oracle.frame(b)[1][:, 1]
    share = time_of_impact_between(moved(a, up * 5), up * -10, b)
    if share is None:
        return
    a = moved(a, up * (5 - 10 * share + rng.uniform(-1e-4, 1e-3)))
    found, points = contact(a, b, margin=0.01), collide(a, a.pose, b, b.pose, margin=0.01)
    deepest = max(points, key=lambda point: point.depth)
    assert deepest.depth == pytest.approx(found.depth, abs=1e-4)
    assert any(apart(point.normal, found.normal) < 0.05 for point in points)
    back = collide(b, b.pose, a, a.pose, margin=0.01)
    assert np.allclose([p.point_b for p in back], [p.point_a for p in points], rtol=0, atol=1e-9)
    assert collide(a, moved(a, up * 5).pose, b, b.pose) == []


@pytest.mark.parametrize("size", [1e-4, 1e4])
@pairs([("box", "cone"), ("cylinder", "convex"), ("capsule", "mesh"), ("box", "heightfield")])
@seeded(6)
def test_answers_scale_with_the_shapes(kinds, size, seed):
    def measure(scale):
        rng = generator(seed)
        a, b = (any_collider(kind, rng, scale) for kind in kinds)
        heading = unit(rng.normal(size=3)) * scale
        share = time_of_impact_between(moved(a, heading * -5), heading * 10, b)
        return contact(a, b, margin=9 * scale).depth / scale, share

    assert measure(size) == pytest.approx(measure(1), abs=CLOSE)


@pytest.mark.parametrize("kind", CONVEX)
@seeded(8)
def test_a_speck_meets_a_vast_slab_where_it_would_meet_a_plane(kind, seed):
    rng = generator(seed, kind)
    speck = any_collider(kind, rng, 1e-3)
    speck.position += (rng.uniform(-400, 400), 0, rng.uniform(-400, 400))
    slab, plane = BoxCollider(1000, 2, 1000, position=(0, -1, 0)), PlaneCollider()
    depths = [contact(speck, ground, margin=1).depth for ground in (slab, plane)]
    assert depths[0] == pytest.approx(depths[1], abs=1e-9)
    above, down = moved(speck, (0, 5, 0)), (rng.normal(), -10, rng.normal())
    shares = [time_of_impact_between(above, down, ground) for ground in (slab, plane)]
    assert shares[0] == pytest.approx(shares[1], abs=1e-9)


def test_shapes_in_the_same_place_still_have_a_way_out():
    for kind in CONVEX:
        a = any_collider(kind, generator(1))
        found = contact(a, a.copy())
        assert found.depth < oracle.searched_depth(a, a, generator(1)) + CLOSE
        assert contact(a, a.copy(), found.normal * (found.depth + CLOSE)) is None


def test_two_planes_never_meet():
    assert contact(PlaneCollider(), PlaneCollider(axis="x")) is None
    assert time_of_impact_between(PlaneCollider(), (0, 1, 0), PlaneCollider(axis="x")) is None


def test_standing_still_meets_only_what_is_touched_already():
    ball = SphereCollider(0.5)
    assert time_of_impact_between(ball, (0, 0, 0), BoxCollider(position=(1, 0, 0))) == 0
    assert time_of_impact_between(ball, (0, 0, 0), BoxCollider(position=(1.1, 0, 0))) is None
