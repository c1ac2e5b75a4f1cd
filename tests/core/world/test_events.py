"""Signals, the world's events, and reading contacts."""

import gc
import math
import sys
import weakref

import pytest

from velora_core import (
    BoxCollider,
    InvalidValueError,
    InvalidWorldError,
    MeshCollider,
    RemovedError,
    RigidBody,
    SphereCollider,
    world_from_json,
)

from ..support.scenes import (
    FLOORS,
    G,
    ball,
    box_mesh,
    busy_world,
    crate,
    floor,
    run,
    steps,
    world_with,
)

PHASES = ("enter", "stay", "exit")


def record(world, source, kind="collision", phases=PHASES):
    """A list that gains (step, phase, event) for each of the source's signals."""
    log = []
    for phase in phases:
        signal = getattr(source.signals, f"on_{kind}_{phase}")
        signal.connect(lambda event, phase=phase: log.append((world.step_count, phase, event)))
    return log


def phases_of(log):
    return [phase for _, phase, _ in log if phase != "stay"]


def heard(world, name):
    log = []
    world.on(name, log.append)
    return log


@pytest.mark.parametrize("kind", FLOORS)
@pytest.mark.parametrize("height", [0.3, 1, 1.013, 20])
@pytest.mark.parametrize("mover", [ball, crate])
def test_both_sides_hear_a_landing_with_its_normal_and_speed(mover, height, kind):
    ground, body = floor(kind, owner="ground"), mover(y=0.5 + height)
    world = world_with(ground, body)
    logs = [record(world, source) for source in (body, body.collider, ground)]
    run(world, 3)
    assert body.is_sleeping
    for log, other, up in zip(logs, (ground, ground, body.collider), (1, 1, -1), strict=True):
        step, phase, event = log[0]
        assert (phase, event.other) == ("enter", other)
        assert step == pytest.approx(math.sqrt(2 * height / G) * 120, abs=1.01)
        assert event.normal == pytest.approx((0, up, 0), abs=1e-5)
        assert event.speed == pytest.approx(math.sqrt(2 * G * height), rel=1e-3)
        assert event.point == pytest.approx((0, 0, 0), abs=0.03)
        assert [entry[:2] for entry in log[1:]] == [(n, "stay") for n in range(step + 1, 361)]
    assert logs[0][0][2].owner == "ground"


def test_each_bounce_is_one_enter_and_one_exit():
    body = ball(y=5.5, restitution=0.7)
    world = world_with(floor(), body)
    log = record(world, body)
    run(world, 3.6)
    assert phases_of(log) == ["enter", "exit"] * 3
    speeds = [event.speed for _, phase, event in log if phase == "enter"]
    assert speeds == pytest.approx([math.sqrt(10 * G) * 0.7**n for n in range(3)], rel=2e-3)


def test_a_near_miss_is_silent():
    body = ball(-3, 1.003, velocity=(20, 0, 0))
    world = world_with(ball(0, 0), body, gravity=0)
    log = heard(world, "contact_begin")
    run(world, 0.5)
    assert not log


@pytest.mark.parametrize("kind", FLOORS)
@pytest.mark.parametrize("mover", [ball, crate])
def test_rolling_or_sliding_is_one_long_contact(mover, kind):
    body = mover(velocity=(8, 0, 1))
    world = world_with(floor(kind), body)
    log = record(world, body)
    run(world, 2)
    assert phases_of(log) == ["enter"]


def test_the_world_hears_each_pair_once_with_its_points():
    a, b = ball(-1, velocity=(2, 0, 0), restitution=1), ball(1, velocity=(-1, 0, 0))
    world = world_with(a, b, gravity=0)
    begins, ends = heard(world, "contact_begin"), heard(world, "contact_end")
    run(world, 1)
    (begin,), (end,) = begins, ends
    assert {begin.body_a, begin.body_b} == {end.body_a, end.body_b} == {a, b}
    assert begin.normal == pytest.approx((1 if begin.body_a is b else -1, 0, 0))
    assert (begin.speed, begin.impulse) == pytest.approx((3, 3), rel=1e-3)
    assert [point.normal_impulse for point in begin.points] == [begin.impulse]


def test_edits_that_leave_a_pair_touching_send_nothing():
    ground, body = floor(), crate()
    world = world_with(ground, body)
    log = record(world, body)
    edits = [("mass", 3), ("friction", 0.1), ("position", (1, 0.5, 0)), ("can_sleep", False)]
    for name, value in edits:
        run(world, 1)
        setattr(body, name, value)
        ground.layers = (0, len(name))
    run(world, 1)
    assert phases_of(log) == ["enter"]


@pytest.mark.parametrize("kind", ["collision", "trigger"])
@pytest.mark.parametrize("reload", [False, True])
def test_a_late_listener_hears_no_old_news(kind, reload):
    world = world_with(floor(), BoxCollider(3, 3, 3, trigger=True), crate())
    run(world, 1)
    world = world_from_json(world.to_json()) if reload else world
    log = record(world, world.bodies[0], kind)
    world.step_once()
    world.bodies[0].position = (0, 9, 0)
    world.step_once()
    assert [phase for _, phase, _ in log] == ["stay", "exit"]


@pytest.mark.parametrize(
    "end",
    [
        lambda world, body: world.remove(body),
        lambda world, body: body.remove_collider(body.collider),
        lambda world, body: setattr(body.collider, "enabled", False),
        lambda world, body: setattr(body.collider, "layers", 5),
        lambda world, body: setattr(body, "static", True),
    ],
)
def test_whatever_ends_a_touch_sends_its_exit_after_the_next_step(end):
    zone, body = BoxCollider(3, 3, 3, trigger=True, collides_with=0), crate()
    world = world_with(floor(collides_with=0), zone, body)
    logs = [record(world, body), record(world, body, "trigger"), record(world, zone, "trigger")]
    ends = heard(world, "contact_end"), heard(world, "trigger_exit")
    run(world, 1)
    end(world, body)
    world.add(ball(9, 9))  # it takes over the freed places in the kernel
    assert not any(ends)
    run(world, 0.1)
    assert all(phases_of(log) == ["enter", "exit"] and log[-1][0] == 121 for log in logs)
    assert ends[0][0].body_a is ends[1][0].body is body


@pytest.mark.parametrize("kinematic", [False, True])
def test_passing_through_a_trigger(kinematic):
    zone = BoxCollider(2, 2, 2, trigger=True)
    body = ball(-2.51, 0, velocity=(2, 0, 0), kinematic=kinematic)
    world = world_with(zone, body, gravity=0)
    logs, entered = (
        [record(world, x, "trigger") for x in (zone, body)],
        heard(world, "trigger_enter"),
    )
    inside = [
        world.step_count for _ in steps(world, 3) if world.in_trigger(zone) == [body.collider]
    ]
    assert inside == list(range(61, 241))
    for log, side in zip(logs, (1, -1), strict=True):
        assert [entry[:2] for entry in log] == [
            (61, "enter"),
            *((n, "stay") for n in inside[1:]),
            (241, "exit"),
        ]
        assert log[0][2].normal == pytest.approx((side, 0, 0), abs=1e-6)
        assert log[0][2].speed == pytest.approx(2)
    assert (entered[0].trigger, entered[0].body) == (zone, body)
    assert body.velocity == (2, 0, 0)


@pytest.mark.parametrize("as_mesh", [False, True])
def test_a_bullet_cannot_skip_a_thin_trigger(as_mesh):
    sheet = MeshCollider(*box_mesh(0.01, 2, 2)) if as_mesh else BoxCollider(0.01, 2, 2)
    line = sheet.copy(trigger=True)
    bullets = [ball(-5 - 0.37 * i, 0.25 * i, radius=0.02, velocity=(300, 0, 0)) for i in range(7)]
    world = world_with(line, *bullets, gravity=0)
    logs = [record(world, bullet, "trigger") for bullet in bullets]
    run(world, 0.1)
    assert [phases_of(log) for log in logs] == [["enter", "exit"]] * 5 + [[]] * 2
    assert logs[0][0][2].speed == pytest.approx(300)


def test_a_moving_trigger_notices_scenery_and_triggers_but_a_static_one_no_scenery():
    ground, zone, aura = floor(), BoxCollider(trigger=True), SphereCollider(2, trigger=True)
    body = RigidBody(position=(0, 0.5, 0), collider=[SphereCollider(0.1), aura], kinematic=True)
    world = world_with(ground, zone, body)
    log = heard(world, "trigger_enter")
    run(world, 0.1)
    assert {frozenset((e.trigger, e.collider)) for e in log} == {
        frozenset(pair) for pair in [(aura, ground), (aura, zone), (zone, body.collider)]
    }
    assert len(log) == 3
    assert world.in_trigger(zone) == [body.collider, aura]


def test_a_trigger_obeys_filters_and_does_not_keep_a_body_awake():
    zone, wanted, other = BoxCollider(9, 3, 3, trigger=True, collides_with=2), crate(), crate(2)
    wanted.collider.layers = 2
    world = world_with(floor(), zone, wanted, other)
    log = record(world, zone, "trigger")
    run(world, 2)
    assert wanted.is_sleeping
    assert len(log) == 240
    assert {event.other_body for _, _, event in log} == {wanted}


def test_leaving_one_room_is_heard_before_entering_the_next():
    rooms = [BoxCollider(position=(x, 0, 0), trigger=True) for x in (5, 0)]
    body = ball(0, 0, kinematic=True)
    world = world_with(*rooms, body)
    log = record(world, body, "trigger", ("enter", "exit"))
    world.step_once()
    body.position = (5, 0, 0)
    world.step_once()
    assert [(phase, e.other) for _, phase, e in log[1:]] == [
        ("exit", rooms[1]),
        ("enter", rooms[0]),
    ]


def test_on_move_gives_each_steps_displacement_until_the_body_sleeps():
    body, moves = ball(y=2, velocity=(0, 1, 0)), []
    body.signals.on_move.connect(moves.append)
    world = world_with(floor(), body)
    run(world, 3)
    assert moves[0] == pytest.approx((0, 1 / 120 - G / 2 / 120**2, 0))
    assert sum(move.y for move in moves) == pytest.approx(body.position.y - 2)
    count = len(moves)
    run(world, 1)
    assert len(moves) == count < 200


def test_listeners_may_add_and_remove():
    bullet = ball(0, 1, velocity=(0, -5, 0))
    targets = [ball(x, -0.5, static=True) for x in (-0.5, 0.5)]
    world, places = world_with(*targets, bullet), []

    def explode(event):
        places.append(event.body.position)
        world.remove(event.body)
        world.remove(event.other_body)
        world.add(ball(10 * len(places), 9))

    bullet.signals.on_collision_enter.connect(explode)
    ends = heard(world, "contact_end")
    run(world, 0.5)
    assert len(places) == len(ends) == len(world.bodies) == 2
    with pytest.raises(RemovedError):
        bullet.apply_impulse((1, 0, 0))


def test_an_exception_in_a_listener_reaches_the_caller_after_the_rest_have_heard():
    bodies = [crate(2 * i) for i in range(3)]
    world = world_with(floor(), *bodies)
    for body in bodies[:2]:
        body.signals.on_collision_enter.connect(lambda event: {}[event.body.id])
    log = heard(world, "contact_begin")
    with pytest.raises(KeyError, match=bodies[0].id) as caught:
        world.step(1 / 60)
    assert bodies[1].id in caught.value.__notes__[0]
    assert (len(log), world.step_count) == (3, 1)
    run(world, 1)
    assert len(log) == 3
    assert bodies[0].is_sleeping


def test_an_interrupt_leaves_the_remaining_events_for_the_next_step():
    first, second = crate(), crate(2)
    world = world_with(floor(), first, second)
    first.signals.on_collision_enter.connect(lambda _: sys.exit())
    log = record(world, second)
    with pytest.raises(SystemExit):
        world.step_once()
    world.step_once()
    assert [phase for _, phase, _ in log] == ["enter", "stay"]


def test_a_listener_cannot_step_its_world():
    world = world_with(floor(), crate())
    world.on("contact_begin", lambda _: world.step(1))
    with pytest.raises(InvalidWorldError, match="middle of a step"):
        world.step_once()
    assert world.step_count == 1


def test_disconnecting():
    body, calls = crate(), []
    world = world_with(floor(), body)
    stay = body.signals.on_collision_stay
    stay.connect(lambda event: len(calls) == 2 and stop())
    stop = stay.connect(calls.append)
    stay.connect(calls.append)
    world.on("contact_begin", calls.append)()
    run(world, 0.1)
    assert len(calls) == 2
    with pytest.raises(InvalidValueError, match="contact_begin"):
        world.on("contactBegin", print)
    with pytest.raises(InvalidValueError, match="function"):
        stay.connect(3)


def python_calls(world):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(event))
    world.step_once()
    sys.setprofile(None)
    return len(calls)


def test_without_listeners_a_step_runs_the_same_python_for_any_world():
    world = busy_world()
    stop = world.on("contact_begin", lambda _: None)
    run(world, 1)
    stop()
    run(world, 0.1)
    assert python_calls(world) == python_calls(world_with())


def test_events_are_balanced_and_repeatable_and_do_not_change_the_motion():
    def story(listen):
        world, log = busy_world(), []
        world.add(SphereCollider(1.5, position=(0, 1, 0), trigger=True))
        for name in ("contact_begin", "contact_end", "trigger_enter", "trigger_exit") * listen:
            world.on(name, lambda event, name=name: log.append((name, *ids(event))))
        run(world, 2)
        state = world.state_hash()
        for body in world.bodies:
            world.remove(body)
        world.step_once()
        return state, log

    def ids(event):
        names = ("trigger", "collider", "collider_a", "collider_b")
        return sorted(getattr(event, name).id for name in names if hasattr(event, name))

    state, log = story(True)
    assert (state, log) == story(True)
    assert state == story(False)[0]
    touching = set()
    for name, *pair in log:
        assert (tuple(pair) in touching) == name.endswith(("end", "exit"))
        touching ^= {tuple(pair)}
    assert len(log) > 500
    assert not touching


def test_a_bodys_contacts_give_normals_and_impulses():
    ground, low, high = floor(), crate(), ball(y=1.5, mass=2)
    world = world_with(ground, low, high)
    run(world, 2)
    below, above = low.contacts[ground], low.contacts[high.collider]
    assert len(low.contacts) == 2
    assert (*below, *above) == pytest.approx((0, 1, 0, 0, -1, 0), abs=1e-5)
    assert (below.impulse * 120, above.impulse * 120) == pytest.approx((12 * G, 2 * G), rel=1e-3)
    assert [point.body_a for point in below.points + above.points] == [low] * 5
    assert above.points[0].point == pytest.approx((0, 1, 0), abs=1e-3)
    world.remove(high)
    assert list(low.contacts) == [ground]


def test_a_world_lets_go_of_a_removed_body_that_once_had_a_listener():
    world = world_with(crate())
    stop = world.bodies[0].signals.on_collision_enter.connect(print)
    world.step_once()
    stop()
    world.step_once()
    body = weakref.ref(world.bodies[0])
    world.remove(body())
    del stop
    gc.collect()
    assert body() is None
