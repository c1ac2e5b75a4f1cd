"""After an edit, only the changed bodies and bonds are worked out again."""

from collections import Counter

import pytest

from velora_addon._simulation.building import bodies, connections, glue

from ..support import fracturing, kit
from ..support.jointed import brick_wall
from .test_resuming import assert_as_fresh, cache_at


@pytest.fixture
def made(monkeypatch):
    """Counts the calls that make the parts of a world."""
    counts = Counter()

    def count(module, name):
        def counted(*arguments):
            counts[name] += 1
            return original(*arguments)

        original = getattr(module, name)
        monkeypatch.setattr(module, name, counted)

    count(bodies, "model_of")
    count(glue, "_patches")
    count(connections, "frames_at")
    return counts


def test_a_setting_of_one_brick_makes_one_body_and_no_bond(made):
    kit.floor()
    bricks = brick_wall(6, 5)
    fracturing.fracture(fracturing.block(location=(0, 4, 0.5)))
    cache_at(2)
    assert made["model_of"] == 1 + 1 + 12  # the bricks are alike
    made.clear()
    bricks[7].velora.friction = 0.9
    cache_at(3)
    assert made == {"model_of": 1}
    assert_as_fresh(8)


def test_moving_a_brick_measures_only_its_own_bonds(made):
    kit.floor()
    bricks = brick_wall(6, 5)
    cache_at(2)
    made.clear()
    bricks[14].location.y += 0.05
    cache_at(3)
    assert made == {"_patches": 6, "frames_at": 6}
    assert_as_fresh(8)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("glue_strength", 0.5),
        ("glue_gap", 0),
        ("density", 20),
        ("initial_velocity", (0, 9, 0)),
        ("start_asleep", True),
        ("center_of_mass", "ORIGIN"),
        ("shape", "SPHERE"),
        ("type", "STATIC"),
    ],
)
def test_reused_parts_give_the_result_of_a_fresh_run(name, value):
    kit.floor()
    bricks = brick_wall(5, 4, gap=0.005)
    kit.ball("Ball", (0, -0.6, 0.5), 0.15, density=7800, initial_velocity=(0, 25, 0))
    cache_at(4)
    for brick in bricks[5:9]:
        setattr(brick.velora, name, value)
    assert_as_fresh(10)


def test_the_cache_keeps_nothing_of_earlier_edits():
    box = kit.box("Box")
    for step in range(5):
        box.velora.friction = step / 10
        cache = cache_at(2 + step).simulation.built.cache
    assert (len(cache._parts), len(cache._earlier)) == (1, 0)
