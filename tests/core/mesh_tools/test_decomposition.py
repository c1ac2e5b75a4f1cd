"""Convex parts: where they are, what they weigh, and what rests in them."""

import math

import numpy as np
import pytest

from benchmarks import props
from velora_core import (
    BoxCollider,
    InvalidMeshError,
    InvalidValueError,
    MassProperties,
    Quat,
    RigidBody,
    SphereCollider,
    World,
    concavity,
    decompose,
)

L_SHAPE = props.blocks([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
LEGS = [(x, y, z) for x in (1, 12) for y in (1, 7) for z in range(9)]
BOX_LIKE = {
    "box": (props.box((0, 0, 0), (1, 2, 3)), 1, 6),
    "L": (L_SHAPE, 2, 3),
    "bin": (props.thick_bin(), 5, 1 - 0.9**2 * 0.95),
    "tray with a 5 mm rim": (props.thick_bin(height=0.055), 5, 0.055 - 0.9**2 * 0.005),
    "stairs": (props.blocks([(x, 0, z) for x in range(5) for z in range(x + 1)]), 6, 15),
    "table": (props.blocks([(x, y, 9) for x in range(14) for y in range(9)] + LEGS), 5, 162),
}
TURN = Quat(0.3, -0.5, 0.1, 0.8).normalized()
MATRIX = np.array([TURN.rotate(axis) for axis in np.eye(3)])


def depths(found, points):
    """How far inside some part each point is. Outside them all, it is negative."""
    each = []
    for part in found.parts:
        normals = np.array([face.normal for face in part.faces])
        offsets = np.array([face[1] for face in part.faces])
        each.append((offsets - np.asarray(points) @ normals.T).min(axis=1))
    return np.max(each, axis=0)


def on_surface(mesh, count=2000):
    random = np.random.default_rng(1)
    corners = mesh[0][random.choice(mesh[1], count)]
    return (corners * random.dirichlet((1, 1, 1), count)[..., None]).sum(axis=1)


def scattered(low, high, count=20_000):
    return np.random.default_rng(2).uniform(low, high, (count, 3))


def volume(found):
    return sum(part.volume for part in found.parts)


def flipped(mesh, share):
    turned = np.random.default_rng(3).random((len(mesh[1]), 1)) < share
    return mesh[0], np.where(turned, mesh[1][:, ::-1], mesh[1])


def body_of(mesh, **options):
    found = decompose(*mesh)
    return RigidBody(collider=found.colliders(), mass_properties=found.mass_properties(), **options)


def on_a_floor(*bodies, seconds):
    world = World(up="z")
    world.add(BoxCollider(40, 40, 1, position=(0, 0, -0.5)))
    for body in bodies:
        world.add(body)
    for _ in range(120 * seconds):
        world.step_once()


@pytest.mark.parametrize("flips", [0, 0.4, 1])
@pytest.mark.parametrize("name", BOX_LIKE)
def test_box_like_shapes_are_exact_however_they_are_wound(name, flips):
    mesh, most, expected = BOX_LIKE[name]
    found = decompose(*flipped(mesh, flips))
    assert len(found.parts) <= most
    assert found.gap < 1e-9
    assert volume(found) == pytest.approx(expected, rel=1e-9)
    assert found.mass_properties(density=1).mass == pytest.approx(expected, rel=1e-9)
    assert depths(found, on_surface(mesh)).min() > -1e-9


@pytest.mark.parametrize(("scale", "offset"), [(1e-3, 0), (1, 0), (1, 100), (1e3, 1e4)])
def test_a_bin_stays_exact_when_turned_moved_and_rounded_to_single_precision(scale, offset):
    points, triangles = props.thick_bin()
    found = decompose((points @ MATRIX * scale + offset).astype(np.float32), triangles)
    assert len(found.parts) == 5
    assert volume(found) / scale**3 == pytest.approx(0.2305, rel=1e-3)


def test_a_convex_mesh_is_one_part():
    angle = np.linspace(0, np.pi, 41)
    ball = props.lathe(np.stack([np.sin(angle), -np.cos(angle)], axis=1), 80)
    assert len(decompose(*ball).parts) == 1
    assert concavity(*ball) == 0


def test_concavity_is_the_gap_over_the_size():
    # The middle of the lid is 0.45 from the walls, and the hull has an area of 6.
    assert concavity(*props.thick_bin()) == pytest.approx(0.45 / math.sqrt(6 / math.pi), rel=0.1)


@pytest.mark.parametrize("tolerance", [0.03, 0.01, 0.004])
def test_a_ring_is_filled_and_keeps_to_the_tolerance(tolerance):
    mesh = props.torus(segments=128, rings=48)
    found = decompose(*mesh, tolerance=tolerance)
    points = scattered((-0.63, -0.63, -0.13), (0.63, 0.63, 0.13))
    out = np.hypot(np.hypot(points[:, 0], points[:, 1]) - 0.5, points[:, 2]) - 0.125
    inside = depths(found, points) > 0
    hull_area = 2 * math.pi * (0.5**2 + math.pi * 0.5 * 0.125 + 2 * 0.125**2)
    assert inside[out < -0.001].all()
    assert out[inside].max() <= found.gap <= tolerance * math.sqrt(hull_area / math.pi)


@pytest.mark.parametrize("mesh", [props.bowl(), props.sheet_bowl(), flipped(props.bowl(), 0.5)])
def test_a_bowl_is_covered_and_hollow(mesh):
    found = decompose(*mesh)
    points = scattered((-0.5, -0.5, 0), (0.5, 0.5, 0.5))
    hollow = points[np.linalg.norm(points - (0, 0, 0.5), axis=1) < 0.44]
    assert depths(found, on_surface(mesh)).min() > -2e-5
    assert depths(found, hollow).max() < 0


def test_a_lumpy_solid_has_no_voids():
    mesh = props.knobbly(48)
    points = on_surface(mesh) * np.random.default_rng(4).random((2000, 1))
    assert depths(decompose(*mesh), points).min() > -2e-5


def test_a_cup_keeps_its_floor_and_the_hole_in_its_handle():
    found = decompose(*props.cup())
    assert (depths(found, [(0, 0, 0.0801), (0.3, 0, 0.0801), (0.62, 0, 0.5)]) < 0).all()
    assert (depths(found, [(0, 0, 0.0799), (0.84, 0, 0.5), (0, 0.38, 0.9)]) > 0).all()


def test_loose_parts_are_kept_as_they_are_even_if_one_is_inside_out():
    points, triangles = props.chair()
    right = MassProperties.from_mesh(points, triangles).mass
    triangles[:12] = triangles[:12, ::-1]
    found = decompose(points, triangles)
    assert [len(part.vertices) for part in found.parts] == [8] * 6
    assert found.mass_properties().mass == pytest.approx(right)


@pytest.mark.parametrize("flips", [0, 1])
def test_a_sealed_cavity_stays_hollow(flips):
    inner = flipped(props.box((0.1,) * 3, (0.9,) * 3), 1)
    found = decompose(*flipped(props.join(props.box((0, 0, 0), (1, 1, 1)), inner), flips))
    assert len(found.parts) == 6
    assert volume(found) == pytest.approx(1 - 0.8**3)
    assert found.mass_properties(density=1).mass == pytest.approx(1 - 0.8**3)


def test_a_solid_that_lacks_a_small_face_is_still_solid():
    points, triangles = BOX_LIKE["table"][0]
    found = decompose(points, triangles[2:])
    assert volume(found) == pytest.approx(162)
    assert found.mass_properties(density=1).mass == pytest.approx(162)


def test_inner_faces_and_shared_edges_do_no_harm():
    cells = [(0, 0, 0), (1, 0, 0), (2, 1, 0)]
    found = decompose(*props.join(*(props.box(cell, np.add(cell, 1)) for cell in cells)))
    assert len(found.parts) == 2
    assert volume(found) == pytest.approx(3)


def test_a_fin_on_a_solid_is_kept():
    fin = np.array([(1, 0, 0), (1, 0, 1), (1, -0.3, 0.5)]), np.array([(0, 1, 2)])
    found = decompose(*props.join(L_SHAPE, fin))
    assert list(depths(found, [(1, -0.2, 0.5), (0.5, 0.5, 0.5), (1.1, -0.1, 0.5)]) > 0) == [1, 1, 0]


@pytest.mark.parametrize("sides", [1, 2])
def test_an_open_bin_is_five_sheets(sides):
    mesh = props.join(*[props.open_bin(), flipped(props.open_bin(), 1)][:sides])
    found = decompose(*mesh)
    assert len(found.parts) == 5
    assert found.mass_properties().center == pytest.approx((0, 0, 0.4))


def test_a_flat_shape_keeps_its_notch_and_turns_like_a_plate():
    points, triangles = L_SHAPE
    found = decompose(points, triangles[(points[triangles][..., 2] == 0).all(axis=1)])
    assert list(depths(found, [(1.5, 0.5, 0), (0.5, 1.5, 0), (1.2, 1.2, 0)]) > 0) == [1, 1, 0]
    assert found.mass_properties(mass=3).inertia[2].z == pytest.approx(3 / 6 + 4 / 3)


@pytest.mark.parametrize("most", [1, 2, 7, 40])
def test_any_heap_of_triangles_is_covered_by_no_more_parts_than_asked(most):
    points = np.random.default_rng(most).normal(size=(90, 3))
    tangle = np.random.default_rng(5).random((200, 90)).argsort(axis=1)[:, :3]
    for triangles in (np.arange(90), tangle):
        found = decompose(points, triangles, max_parts=most)
        assert len(found.parts) <= most
        assert depths(found, on_surface((points, triangles.reshape(-1, 3)))).min() > -1e-4


def test_the_same_mesh_gives_the_same_bits():
    first, second = (decompose(*props.cup()) for _ in range(2))
    assert [p.vertices.tobytes() for p in first.parts] == [
        p.vertices.tobytes() for p in second.parts
    ]


@pytest.mark.parametrize("function", [decompose, concavity])
@pytest.mark.parametrize(
    ("positions", "indices", "words"),
    [
        ([], None, "empty"),
        ([(0, 0, 0), (1, 0, 0), (0, math.nan, 0)], None, "finite"),
        (np.eye(3), [(0, 1, 3)], "out of range"),
        ([(0, 0, 0), (1, 0, 0), (2, 0, 0)], None, "no triangle with an area"),
        (np.zeros((3, 3)), None, "no triangle with an area"),
        (np.eye(3) * 1e-12, None, "no size"),
    ],
)
def test_a_bad_mesh_is_refused(function, positions, indices, words):
    with pytest.raises(InvalidMeshError, match=words):
        function(positions, indices)


@pytest.mark.parametrize(
    ("name", "value"),
    [("tolerance", 0), ("tolerance", math.nan), ("max_parts", 0), ("max_parts", 2.5)],
)
def test_a_bad_option_is_refused(name, value):
    with pytest.raises(InvalidValueError, match=name):
        decompose(*L_SHAPE, **{name: value})


@pytest.mark.parametrize(
    ("mesh", "floor"), [(props.thick_bin(), 0.05), (props.open_bin(), 0), (props.cup(), 0.08)]
)
def test_a_cube_rests_on_the_floor_of_a_vessel(mesh, floor):
    cube = RigidBody(collider=BoxCollider(0.2, 0.2, 0.2), position=(0.1, 0.05, 2))
    on_a_floor(body_of(mesh), cube, seconds=3)
    assert cube.position.z == pytest.approx(floor + 0.1, abs=1e-3)
    assert math.hypot(cube.position.x, cube.position.y) < 0.2


def test_a_ball_rolls_to_the_bottom_of_a_bowl():
    ball = RigidBody(collider=SphereCollider(0.05), position=(0.3, 0.1, 0.6))
    on_a_floor(body_of(props.bowl(), static=True), ball, seconds=10)
    assert math.hypot(ball.position.x, ball.position.y) < 0.1
    assert math.dist(ball.position, (0, 0, 0.5)) == pytest.approx(0.41, abs=0.02)


def test_a_ring_rolls_straight_over_the_seams_of_its_parts():
    motion = {"velocity": (1, 0, 0), "angular_velocity": (0, 1.6, 0)}
    upright = {"position": (0, 0, 0.625), "rotation": (0.5**0.5, 0, 0, 0.5**0.5)}
    ring = body_of(props.torus(segments=200), **motion, **upright)
    on_a_floor(ring, seconds=1)
    assert ring.position.x == pytest.approx(1, abs=0.05)
    assert ring.position[1:] == pytest.approx((0, 0.625), abs=1e-3)


def test_a_chain_hangs_by_its_links():
    turns = [(0.5**0.5, 0, 0, 0.5**0.5), (0, 0.5**0.5, 0, 0.5**0.5)]
    links = [
        body_of(props.torus(), position=(0, 0, 9 - 0.72 * i), rotation=turns[i % 2], static=i == 0)
        for i in range(6)
    ]
    on_a_floor(*links, seconds=4)
    # Each of the two links at a joint may be too thick by the tolerance.
    assert -np.diff([link.position.z for link in links]) == pytest.approx([0.75] * 5, abs=0.02)
