"""Shapes written in Python, against the built-in shapes that they imitate."""

import math

import numpy as np
import pytest

from velora_core import (
    Box3,
    BoxCollider,
    Collider,
    InvalidValueError,
    InvalidWorldError,
    MassProperties,
    MeshCollider,
    PlaneCollider,
    Quat,
    RigidBody,
    SphereCollider,
    Vec3,
    extend,
)
from velora_core.extend import ColliderPose, ContactPoint, SweepHit

from ..support.scenes import (
    SHAPES,
    G,
    any_rotation,
    ball,
    box_mesh,
    crate,
    floor,
    grid,
    lowest,
    path,
    run,
    shape,
    steps,
    world_with,
)


class Soup(Collider):
    shape = "test-soup"

    def __init__(self, positions, indices, **options):
        super().__init__(**options)
        self.triangles, self.calls, self.edges = positions[indices], 0, extend.ALL_EDGES

    def bounds_at(self, pose):
        corners = self.triangles.reshape(-1, 3)
        return Box3(corners.min(0), corners.max(0)).transformed(*pose)

    def each_triangle(self, pose, region, visit):
        self.calls += 1
        placed = self.triangles @ np.array(pose.rotation.to_matrix()).T + pose.position
        near = (placed.max(1) >= region.min).all(1) & (placed.min(1) <= region.max).all(1)
        for corners in placed[near].tolist():
            visit(*corners, self.edges)


class Terrain(Soup):
    shape = "test-terrain"


class Shell(Soup):
    shape = "test-shell"

    def mass_properties(self, **amount):
        return MassProperties.box(1, 1, 1, **amount)


class Orb(Collider):
    """A ball that the engine knows only by its tests."""

    shape = "test-orb"

    def __init__(self, radius, **options):
        super().__init__(**options)
        self.bounding_radius = radius

    def mass_properties(self, **amount):
        return MassProperties.sphere(self.bounding_radius, **amount)


def as_sphere(collider):
    return SphereCollider(collider.bounding_radius) if isinstance(collider, Orb) else collider


def orb_contacts(a, pose_a, b, pose_b, contacts, margin):
    extend.collide(as_sphere(a), pose_a, as_sphere(b), pose_b, contacts, margin)


def orb_ray(orb, pose, origin, direction, max_distance):
    hit = as_sphere(orb).raycast(origin - pose.position, direction)
    return hit and SweepHit(hit.distance, hit.point + pose.position, hit.normal)


extend.register_triangle_shape(Soup, Soup.each_triangle)
extend.register_triangle_shape(Shell, Soup.each_triangle)
extend.register_triangle_shape("test-terrain", Soup.each_triangle, one_sided=True)
extend.register_ray_test(Orb, orb_ray)
extend.register_collision_test(Orb, Orb, orb_contacts)
extend.register_collision_test("box", Orb, orb_contacts)
for other in ("plane", "mesh", "heightfield", "convex", "cylinder"):
    extend.register_collision_test(Orb, other, orb_contacts)

BOWL = grid(8, 8, lambda x, z: 0.1 * (x * x + z * z))
PLACE = {"position": (0.1, -0.3, 0.2), "rotation": Quat.from_axis_angle((1, 2, 3), 0.1)}


@pytest.mark.parametrize("kind", [Soup, Terrain])
@pytest.mark.parametrize("name", SHAPES)
def test_every_convex_shape_tumbles_on_custom_triangles_as_on_a_mesh(name, kind):
    def places(ground):
        turn = any_rotation(np.random.default_rng(1))
        body = RigidBody(position=(1.3, 1.5, 0.4), rotation=turn, collider=shape(name))
        return path(world_with(ground, body), body, 0.8)

    assert places(kind(*BOWL, **PLACE)) == pytest.approx(
        places(MeshCollider(*BOWL, **PLACE)), abs=0.01
    )


def test_queries_see_custom_triangles_as_they_see_a_mesh():
    custom, mesh = world_with(Soup(*BOWL, **PLACE)), world_with(MeshCollider(*BOWL, **PLACE))
    for origin in np.random.default_rng(0).uniform(-2, 2, (20, 3)):
        heading = (0.2, -origin[1], 0.1)
        for ask in (
            lambda world, at=origin, to=heading: world.raycast_first(at, to),
            lambda world, at=origin, to=heading: world.sphere_cast(at, 0.3, to),
        ):
            found, expected = ask(custom), ask(mesh)
            assert (found and found.distance) == pytest.approx(expected and expected.distance)
        assert len(custom.overlap_sphere(origin, 0.6)) == len(mesh.overlap_sphere(origin, 0.6))
    assert len(Soup(*BOWL).to_geometry().indices) == 128


def test_a_one_sided_shape_pushes_out_of_its_front_and_hides_from_rays_behind():
    body = ball(0.3, -0.2, 0.1)
    world = world_with(Terrain(*grid(4, 8)), body)
    assert world.raycast((2, -1, 0), (0, 1, 0)) == []
    run(world, 6)
    assert body.position.y == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(("edges", "deflected"), [(extend.ALL_EDGES, True), (0, False)])
def test_only_active_edges_push(edges, deflected):
    sheet, body = Soup(*grid(1, 2)), ball(1.3, 1)
    sheet.edges = edges
    run(world_with(sheet, body), 1)
    assert (body.velocity.x > 0.5) == deflected


def test_an_edge_is_active_at_a_border_or_a_fold():
    edge = (0, 1, 0), (0, 0, 0), (0, 0, 1)
    assert extend.is_active_edge(*edge, None)
    for degrees in (0, 4, -4, 6, -6, 90, 180):
        corner = -math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0.5
        assert extend.is_active_edge(*edge, corner) == (abs(degrees) > 5)


def test_a_bullet_does_not_pass_and_a_custom_trigger_reports_it():
    bullet, line = ball(0.2, 9, radius=0.02, velocity=(0, -300, 0)), Soup(*grid(1, 2), trigger=True)
    line.position = (0, 4, 0)
    world, crossings = world_with(Soup(*grid(1, 2)), line, bullet), []
    world.on("trigger_enter", crossings.append)
    run(world, 0.2)
    assert bullet.position.y == pytest.approx(0.02, abs=1e-3)
    assert [event.trigger for event in crossings] == [line]


def test_a_custom_shape_is_called_only_for_what_is_near_it_and_awake():
    sheet, near = Soup(*grid(1, 2), position=(30, 0, 0)), ball(30)
    world = world_with(floor(), sheet, crate(y=3))
    run(world, 1)
    world.raycast((0, 5, 0), (0, -1, 0))
    assert sheet.calls == 0
    run(world.add(near).world, 2)
    assert near.is_sleeping
    assert 0 < sheet.calls < 80


@pytest.mark.parametrize("kind", ["plane", "box"])
def test_a_triangle_shape_with_a_mass_is_a_dynamic_body(kind):
    turn = Quat.from_axis_angle((1, 0, 1), 0.3)
    body = RigidBody(position=(0, 1, 0), rotation=turn, collider=Shell(*box_mesh(1, 1, 1)))
    run(world_with(floor(kind), body), 2.5)
    assert (body.mass, body.is_sleeping) == (1000, True)
    assert body.position.y == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("kind", ["plane", "box", "mesh", "heightfield"])
def test_a_shape_with_its_own_tests_rolls_like_a_ball(kind):
    start = Quat.from_axis_angle((0, 0, 1), -0.2).rotate((0, 0.5, 0))
    body = RigidBody(position=start, collider=Orb(0.5))
    run(world_with(floor(kind, 0.2), body), 1)
    assert body.velocity.length() == pytest.approx(G * math.sin(0.2) / 1.4, rel=2e-3)


@pytest.mark.parametrize("name", ["hull", "cylinder"])
def test_a_test_is_given_the_pose_of_the_colliders_own_frame(name):
    def height(top):
        base = shape("hull", 3).copy(**PLACE)
        if name == "cylinder":
            base = type(shape(name))(2, 1, axis="z", **PLACE)
        body = RigidBody(position=(0, 3, 0), collider=top, lock_position="xz")
        run(world_with(base, body), 1.5)
        return body.position.y

    assert height(Orb(0.3)) == pytest.approx(height(SphereCollider(0.3)), abs=1e-3)


def test_it_collides_only_with_what_it_has_tests_for():
    first = RigidBody(position=(-1, 0, 0), velocity=(3, 0, 0), collider=Orb(0.3, restitution=1))
    second = RigidBody(position=(1, 0, 0), collider=Orb(0.3))
    world = world_with(first, second, SphereCollider(0.2), gravity=0)
    assert world.raycast_first((-5, 0, 0), (1, 0, 0)).distance == pytest.approx(3.7)
    assert world.raycast((-5, 0, 0), (1, 0, 0), 3.6) == []
    run(world, 1)
    assert (first.velocity.x, second.velocity.x) == pytest.approx((0, 3), abs=1e-3)


def test_a_shape_that_changes_says_so():
    orb = Orb(0.5)
    body = RigidBody(position=(0, 0.5, 0), collider=orb)
    world = world_with(floor(), body)
    run(world, 1)
    before, orb.bounding_radius = body.mass, 0.25
    orb.shape_changed()
    run(world, 1)
    assert (body.mass * 8, body.position.y) == pytest.approx((before, 0.25), abs=1e-3)


def test_a_bounding_radius_that_comes_from_the_bounds_follows_them():
    soup = Soup(*box_mesh(2, 4, 4))
    assert soup.bounding_radius == pytest.approx(3)
    soup.triangles *= 2
    soup.shape_changed()
    assert soup.bounding_radius == pytest.approx(6)


def test_collide_and_the_triangle_test_give_whole_patches():
    box, pose = BoxCollider(), ColliderPose(Vec3(0, 0.49, 0))
    on_plane = extend.collide(PlaneCollider(), ColliderPose(), box, pose)
    on_triangle = extend.triangle_test_for(box, pose)((-9, 0, -9), (0, 0, 9), (9, 0, -9))
    for points in ([point.flipped() for point in on_plane], on_triangle):
        corners = [(x, -0.01, z) for x in (-0.5, 0.5) for z in (-0.5, 0.5)]
        assert np.array(sorted(point.point_a for point in points)) == pytest.approx(
            np.array(corners)
        )
        for point in points:
            assert (*point.normal, point.depth, point.point_b.y) == pytest.approx(
                (0, 1, 0, 0.01, 0), abs=1e-7
            )
    hit = extend.ray_triangle((0, 2, 0), (0, -1, 0), (-9, 0, -9), (0, 0, 9), (9, 0, -9), True)
    assert hit == (2, (0, 0, 0), (0, 1, 0))


class Faulty(Collider):
    shape = "test-faulty"
    bounding_radius = 5


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda world, contacts: 1 / 0, ZeroDivisionError, "division"),
        (lambda world, contacts: contacts.append(3), InvalidValueError, "ContactPoints"),
        (
            lambda world, contacts: contacts.append(ContactPoint(Vec3(), Vec3(), Vec3(), 0)),
            InvalidValueError,
            "normal is a zero vector",
        ),
        (lambda world, contacts: world.remove(world.bodies[0]), InvalidWorldError, "custom shape"),
        (lambda world, contacts: world.step_once(), InvalidWorldError, "middle of a step"),
    ],
)
def test_a_faulty_test_raises_after_the_step_and_leaves_the_world_usable(fault, error, message):
    faulty, body = Faulty(), ball()
    world = world_with(floor(), faulty, body)
    extend.register_collision_test(Faulty, "sphere", lambda *given: fault(world, given[4]))
    with pytest.raises(error, match=message):
        world.step_once()
    world.remove(faulty)
    assert all(abs(lowest(body)) < 1e-3 for _ in steps(world, 0.5))


def test_bad_triangles_and_ray_hits_are_refused():
    sheet = Soup(*grid(1, 2))
    world = world_with(sheet, Faulty(position=(20, 0, 0)))
    sheet.edges = 9
    with pytest.raises(InvalidValueError, match="active_edges"):
        world.raycast_many((0, 1, 0), [(0, -1, 0)] * 3)
    extend.register_ray_test(Faulty, lambda *_: SweepHit(math.nan, Vec3(), Vec3(1, 0, 0)))
    with pytest.raises(InvalidValueError, match="ray test's distance"):
        world.raycast((20, 9, 0), (0, -1, 0))
    sheet.edges = 0
    assert len(world.raycast((0, 1, 0), (0, -1, 0))) == 1


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"bounding_radius": 1}, "`shape` name"),
        ({"shape": "box", "bounding_radius": 1}, "built-in"),
        ({"shape": "new"}, "needs a bounding_radius"),
        ({"shape": "new", "bounding_radius": math.nan}, "bounding_radius"),
        ({"shape": "new", "bounds_at": lambda self, pose: Box3()}, "size"),
        ({"shape": "new", "bounding_radius": 1, "__init__": lambda self: None}, "super"),
    ],
)
def test_an_incomplete_shape_is_refused(attributes, message):
    world = world_with()
    with pytest.raises(InvalidValueError, match=message):
        world.add(type("New", (Collider,), attributes)())
    assert world.colliders == ()


def test_built_in_pairs_cannot_be_replaced_and_custom_shapes_are_not_saved():
    with pytest.raises(InvalidValueError, match="built-in"):
        extend.register_collision_test("box", "sphere", orb_contacts)
    with pytest.raises(InvalidWorldError, match="custom shape"):
        world_with(Orb(1)).to_json()
