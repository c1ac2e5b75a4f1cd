"""Behaviours and plugins."""

import math

import pytest

from velora_core import InvalidValueError, InvalidWorldError, Plugin, World

from ..support.scenes import G, ball, crate, floor, path, run, world_with


class Diary:
    """A plugin and a behaviour at once, which notes each call."""

    def __init__(self, log, label=""):
        for hook in ("install", "before_step", "apply_forces", "after_step", "dispose"):
            setattr(self, hook, lambda *_, hook=hook: log.append(label + hook))
        for hook in ("attach", "fixed_update", "detach"):
            setattr(self, hook, lambda *_, hook=hook: log.append(label + hook))


class Acting:
    def __init__(self, act):
        self.fixed_update = act


def test_hooks_run_in_the_documented_order():
    log, first, second = [], crate(), crate(2)
    world = world_with(floor(), first, second)
    plugins = [world.use(Diary(log, label)) for label in "pq"]
    world.use(plugins[0])
    later = second.add_behavior(Diary(log, "b"))
    first.add_behavior(Diary(log, "a"))
    first.signals.on_collision_enter.connect(lambda _: log.append("event"))
    world.step_once()
    second.remove_behavior(later)
    assert world.plugins == tuple(plugins)
    world.dispose()
    assert " ".join(log) == (
        "pinstall qinstall battach aattach pbefore_step qbefore_step afixed_update bfixed_update "
        "papply_forces qapply_forces event pafter_step qafter_step bdetach qdispose pdispose"
    )
    assert world.plugins == world.bodies == world.colliders == ()


def test_after_step_sees_the_time_advanced():
    class Clock(Plugin):
        def before_step(self, world, dt):
            times.append((world.time, world.step_count, dt))

        after_step = before_step

    times, world = [], World(fixed_step=0.25)
    assert world.use(Clock()).name == "Clock"
    world.step(0.5)
    assert times == [(0, 0, 0.25), (0.25, 1, 0.25), (0.25, 1, 0.25), (0.5, 2, 0.25)]


def test_a_behaviours_force_acts_on_every_fixed_step():
    body = ball(mass=2)
    body.add_behavior(Acting(lambda body, dt, world: body.apply_force((6, 2 * G, 0))))
    world = world_with(body)
    for _ in range(24):
        world.step(1 / 24)
    assert body.position == pytest.approx((1.5, 0.5, 0))


@pytest.mark.parametrize("hz", [60, 120])
def test_an_undamped_spring_keeps_its_period_and_its_swing(hz):
    body = ball(1, 0)
    body.add_behavior(Acting(lambda body, *_: body.apply_force(body.position * -(math.tau**2))))
    places = path(world_with(body, gravity=0, hz=hz), body, 10)[:, 0]
    assert places[-hz:].max() == pytest.approx(1, abs=0.01)
    assert places[-1] == pytest.approx(1, abs=0.01)


def test_a_behaviour_runs_on_a_sleeper_and_only_a_force_keeps_it_awake():
    idle, pushed, calls = crate(), crate(2), []
    idle.add_behavior(Acting(lambda *_: calls.append(1)))
    pushed.add_behavior(Acting(lambda body, *_: body.apply_force((1, 0, 0))))
    world = world_with(floor(), idle, pushed)
    run(world, 2)
    assert (idle.is_sleeping, pushed.is_sleeping, len(calls)) == (True, False, 240)
    world.remove(idle)
    world.step_once()
    assert len(calls) == 240
    World().add(idle).world.step_once()
    assert len(calls) == 241


def test_what_a_hook_removes_is_not_called_again():
    log, first, second = [], ball(), ball(2)
    world = world_with(first, second)
    plugin = world.use(Diary(log, "p"))

    def clear_up(body, dt, world):
        world.remove(second)
        world.remove_plugin(plugin)
        body.remove_behavior(body.behaviors[1])

    first.add_behavior(Acting(clear_up))
    shared = Diary(log)
    for body in (first, second):
        body.add_behavior(shared)
    log.clear()
    world.step_once()
    assert log == ["pbefore_step", "pdispose", "detach"]


def test_a_failing_hook_is_raised_once_its_step_is_done():
    body = ball()
    body.add_behavior(Acting(lambda body, *_: body.apply_force((120, 0, 0))))
    faulty = body.add_behavior(Acting(lambda *_: 1 / 0))
    world = world_with(body, gravity=0)
    with pytest.raises(ZeroDivisionError):
        world.step_once()
    body.remove_behavior(faulty)
    world.step_once()
    assert body.velocity.x == pytest.approx(2)


def test_a_plugin_that_fails_to_install_is_not_kept():
    class Faulty(Plugin):
        def install(self, world):
            raise OSError

    world = World()
    with pytest.raises(OSError):  # noqa: PT011
        world.use(Faulty())
    assert world.plugins == ()


def test_what_is_no_hook_is_refused():
    world = World()
    for wrong in (object(), Plugin, print):
        with pytest.raises(InvalidValueError, match="before_step"):
            world.use(wrong)
        with pytest.raises(InvalidValueError, match="fixed_update"):
            ball().add_behavior(wrong)
    with pytest.raises(InvalidWorldError, match="not a plugin"):
        world.remove_plugin(Plugin())


def test_the_default_world_is_one_world_until_it_is_disposed():
    first = World.default
    assert World.default is first
    first.dispose()
    assert World.default is not first
