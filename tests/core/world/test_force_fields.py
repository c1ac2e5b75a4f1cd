"""Force fields against closed forms."""

import math

import numpy as np
import pytest

from velora_core import (
    Absorber,
    BoxCollider,
    FieldSites,
    ForceField,
    InvalidValueError,
    InvalidWorldError,
    Keyframes,
    PlaneCollider,
    Quat,
    RigidBody,
    World,
    world_from_json,
)

from ..support.car_and_boat import run
from ..support.scenes import box_mesh

ALONG_X = Quat.from_axis_angle((0, 1, 0), math.pi / 2)


def adrift(*fields, **options):
    world = World(gravity=0)
    body = world.add(RigidBody(mass=2, can_sleep=False, **options))
    for field in fields:
        world.add(field)
    return world, body


def force_of(*fields, at=(3, 0, 4), **options):
    world, body = adrift(*fields, position=at, **options)
    world.step_once()
    return body.velocity * (body.mass / world.fixed_step)


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("wind", {}, (0, 0, 10)),
        ("wind", {"rotation": ALONG_X, "scale": 3, "weight": 0.5}, (15, 0, 0)),
        ("wind", {"enabled": False}, (0, 0, 0)),
        ("wind", {"side": "negative"}, (0, 0, 0)),
        ("wind", {"max_distance": 4.9}, (0, 0, 0)),
        ("wind", {"falloff_power": 2, "min_distance": 1}, (0, 0, 10 / 25)),
        ("wind", {"falloff": "tube", "falloff_power": 1, "radial_power": 1}, (0, 0, 10 / 20)),
        ("wind", {"falloff": "cone", "max_radius": 36}, (0, 0, 0)),
        ("wind", {"falloff": "cone", "max_radius": 37}, (0, 0, 10)),
        ("force", {}, (6, 0, 8)),
        ("force", {"inverse_square": True}, (6 / 25, 0, 8 / 25)),
        ("force", {"shape": "line"}, (10, 0, 0)),
        ("force", {"shape": "plane"}, (0, 0, 10)),
        ("harmonic", {"size": 3}, (-12, 0, -16)),
        ("vortex", {}, (0, 50, 0)),
    ],
)
def test_the_force_at_a_point(kind, settings, expected):
    field = ForceField(kind, strength=10, **settings)
    assert force_of(field) == pytest.approx(expected, abs=1e-9)


def test_fields_add_up_and_a_body_scales_them():
    fields = ForceField("wind", strength=2), ForceField("force", strength=5)
    assert force_of(*fields, field_weight=0.5) == pytest.approx((1.5, 0, 3))


def test_flow_brings_a_body_to_the_winds_speed():
    world, body = adrift(ForceField("wind", strength=12, flow=4))
    run(world, 1)
    assert body.velocity.z == pytest.approx(3 * (1 - math.exp(-2)))


def test_drag_decays_the_speed_exponentially():
    world, body = adrift(ForceField("drag", linear_drag=3), velocity=(5, 0, 0))
    run(world, 1)
    assert body.velocity.x == pytest.approx(5 * math.exp(-1.5))


def test_a_magnetic_field_turns_the_velocity_and_keeps_the_speed():
    field = ForceField("magnetic", shape="plane", strength=math.pi)
    world, body = adrift(field, velocity=(5, 0, 0))
    run(world, 1)
    assert body.velocity == pytest.approx((0, -5, 0), abs=1e-6)


def test_an_absorber_shelters_only_what_is_behind_it():
    def force(at):
        corners, triangles = box_mesh(2, 2, 0.2)
        wall = Absorber(np.add(corners, (0, 0, 2)), triangles, transmission=0.25)
        return force_of(ForceField("wind", shape="plane", absorbers=[wall]), at=at).z

    assert [force(at) for at in ((0, 0, 4), (0, 0, 1), (3, 0, 4))] == pytest.approx([0.25, 1, 1])


def test_keyframes_move_a_field():
    world, body = adrift(
        ForceField("wind", max_distance=1, keyframes=Keyframes([0, 1], [(0, 0, 0), (2, 0, 0)])),
        lock_position="xy",
    )
    body.mass = 1e6
    run(world, 1)
    assert body.velocity.z * 1e6 == pytest.approx(0.5)


def test_a_field_moves_with_its_body_and_leaves_the_world_with_it():
    world, other = adrift(position=(10, 0, 0))
    magnet = world.add(RigidBody(position=(12, 0, 0)))
    field = world.add(ForceField("force", position=(1, 0, 0), body=magnet, affects_body=False))
    world.step_once()
    assert other.velocity.x == pytest.approx(-world.fixed_step / 2)
    assert magnet.velocity == (0, 0, 0)
    world.remove(magnet)
    assert (world.fields, field.world) == ((), None)


def test_a_sleeper_ignores_a_light_wind_unless_it_always_wakes():
    world = World()
    world.add(PlaneCollider())
    crate = world.add(RigidBody(collider=BoxCollider(1, 1, 1), position=(0, 0.5, 0)))
    run(world, 2)
    wind = world.add(ForceField("wind"))
    run(world, 1)
    assert crate.is_sleeping
    wind.always_wakes = True
    world.step_once()
    assert not crate.is_sleeping


def test_a_snapshot_resumes_bit_for_bit():
    world, body = adrift(position=(1, 2, 3))
    path = Keyframes([0, 1], [(0, 0, 0), (2, 0, 0)], loop=True)
    wall = Absorber(*box_mesh(2, 2, 0.2), transmission=0.5, keyframes=path)
    world.add(ForceField("turbulence", size=2, seed=7, keyframes=path, absorbers=[wall]))
    world.add(ForceField("wind", noise=3, body=body, id="fan", extras={"hum": 50}))
    run(world, 0.5)
    loaded = world_from_json(world.to_json())
    assert loaded.to_json() == world.to_json()
    assert (loaded.fields[1].body, loaded.fields[1].extras) == (loaded.bodies[0], {"hum": 50})
    run(world, 1)
    run(loaded, 1)
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize(
    ("name", "value"),
    [("type", "gale"), ("shape", 3), ("strength", math.nan), ("size", -1), ("max_distance", -1)],
)
def test_a_bad_setting_is_named_and_changes_nothing(name, value):
    with pytest.raises(InvalidValueError, match=name):
        ForceField(**{"type": "wind", name: value})
    world, _ = adrift(field := ForceField("wind"))
    record = world.to_json()
    with pytest.raises(InvalidValueError, match=name):
        setattr(field, name, value)
    assert world.to_json() == record
    record["fields"][0][name] = value
    with pytest.raises(InvalidWorldError, match=rf"fields\[0\].*{name}"):
        world_from_json(record)


def test_a_field_is_in_one_world_with_its_body():
    world, _ = adrift(field := ForceField("wind"))
    with pytest.raises(InvalidWorldError, match="already in a world"):
        World().add(field)
    with pytest.raises(InvalidWorldError, match="must be added first"):
        world.add(ForceField("wind", body=RigidBody()))
    assert world.fields == (field,)


@pytest.mark.parametrize("seed", range(5))
def test_a_surface_pulls_to_its_nearest_point(seed):
    rng, turn = np.random.default_rng(seed), Quat.from_axis_angle((1, 2, 3), 0.7)
    sites, local = FieldSites(*box_mesh(1, 2, 3)), rng.choice([-1, 1], 3) * rng.uniform(0, 3, 3)
    local[seed % 3] = 2.5
    field = ForceField("harmonic", shape="surface", sites=sites, position=(1, 0, 0), rotation=turn)
    offset = local.clip((-0.5, -1, -1.5), (0.5, 1, 1.5)) - local
    at = turn.rotate(local) + field.position
    assert force_of(field, at=at) == pytest.approx(turn.rotate(offset), abs=1e-9)


def test_wind_from_a_surface_blows_along_its_normal_and_fades_with_distance():
    sites = FieldSites(*box_mesh(2, 2, 2))
    field = ForceField("wind", shape="surface", sites=sites, strength=8, falloff_power=1)
    assert force_of(field, at=(-4, 0.3, 0.2)) == pytest.approx((-2, 0, 0), abs=1e-9)


def test_a_vortex_goes_around_a_curve():
    sites = FieldSites([(0, 0, 5), (9, 0, 5), (9, 9, 5)], [(0, 1, 1), (1, 2, 2)])
    field = ForceField("vortex", shape="surface", sites=sites, strength=1e-3)
    assert force_of(field, at=(3, 0, 7)).normalized() == pytest.approx((0, -1, 0), abs=0.002)


def test_every_point_pushes_but_each_body_has_one_spring():
    points = [(3, 0, 0), (0, 0, 4)]
    field = ForceField("force", shape="points", sites=FieldSites(points), strength=2)
    assert force_of(field) == pytest.approx((2, 0, 2))
    world, first = adrift(ForceField("harmonic", shape="points", sites=FieldSites(points), flow=0))
    second = world.add(RigidBody(mass=2))
    world.fields[0].quadratic_drag = 1.4
    world = world_from_json(world.to_json())
    run(world, 20)
    assert world.find(first.id).position == pytest.approx(points[0], abs=0.01)
    assert world.find(second.id).position == pytest.approx(points[1], abs=0.01)


def test_a_shape_that_needs_sites_is_refused_without_them():
    with pytest.raises(InvalidValueError, match="need sites"):
        ForceField("force", shape="surface")
    with pytest.raises(InvalidValueError, match="one axis for each"):
        ForceField("force", sites=FieldSites([(0, 0, 0)], axes=[(1, 0, 0), (0, 1, 0)]))
