"""The conformance suite passes on each engine, and fails on one that is wrong."""

import math

import pytest

from velora_core import InvalidValueError, RigidBody, World
from velora_core.conformance import CHECKS, run_conformance

from ..support.falling_backend import FallingBackend

RAPIER_REFUSES = {
    "bungee",
    "glue",
    "joint_friction",
    "limit_after_a_turn",
    "limit_load",
    "orientation_drive",
    "oval_swing_limit",
    "two_limited_angles",
}


@pytest.mark.parametrize("solver", ["soft", "xpbd"])
@pytest.mark.parametrize("name", CHECKS)
def test_both_solvers_conform(name, solver):
    (result,) = run_conformance(lambda: World(solver=solver), name)
    assert result.status == "passed", str(result)


@pytest.mark.parametrize("name", CHECKS)
def test_rapier_conforms(name):
    pytest.importorskip("rapier3d")
    (result,) = run_conformance(lambda: World(backend="rapier"), name)
    assert result.status == ("refused" if name in RAPIER_REFUSES else "passed"), str(result)


def test_a_backend_without_collisions_is_found_out():
    names = ["projectile", "box_rests", "hinge_pendulum"]
    flight, rest, swing = run_conformance(lambda: World(backend=FallingBackend()), names)
    assert (flight.status, rest.status, swing.status) == ("passed", "failed", "refused")
    assert rest.error == pytest.approx(4700)  # a second's fall, from 0.2 m above its place
    assert "hinge joints" in str(swing)


def test_a_backend_that_raises_fails_the_check_and_not_the_run():
    class Broken(FallingBackend):
        def step(self, *arguments):
            raise KeyError("no such body")

    (result,) = run_conformance(lambda: World(backend=Broken()), "projectile")
    assert result.status == "failed"
    assert math.isnan(result.error)
    assert "no such body" in result.detail


def test_bad_arguments_are_named():
    used = World()
    used.add(RigidBody())
    for make, cause in [
        (World(), "make_world"),
        (dict, "must return a World"),
        (lambda: used, "new, empty"),
        (lambda: World(up="z"), "Y-up"),
    ]:
        with pytest.raises(InvalidValueError, match=cause):
            run_conformance(make)
    with pytest.raises(InvalidValueError, match="not 'juggling'"):
        run_conformance(World, ["juggling"])
