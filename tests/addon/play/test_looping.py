"""When play mode loops the animation, directed bodies start over without throwing anything."""

import pytest

from velora_addon import scripting

from ..support import kit
from ..support.playing import hold, start


def test_a_body_that_has_returned_to_its_animation_jumps_back_to_the_start(scene):
    scene.frame_end = 24
    kit.floor()
    cart = kit.box("Cart", (0, 5, 0.6))
    kit.key(cart, "location", {1: (0, 5, 0.6), 24: (4, 5, 0.6)})
    direction = cart.velora.direction
    direction.use_return, direction.return_frame, direction.return_duration = True, 3, 2
    run = start((0, 0, 0))
    body, speeds = scripting.body_of(run.game.world, cart), []
    hold(run, 0.5)
    for _ in range(240):
        hold(run, 1 / 120, rate=120)
        speeds.append(body.velocity.length())
    run.stop()
    assert max(speeds) == pytest.approx(4 / 23 * 24, rel=1e-3)


def test_a_body_released_as_the_animation_loops_has_its_speed_every_time(scene):
    scene.frame_end = 24
    kit.floor()
    ball = kit.ball("Ball", (0, 5, 5), gravity_scale=0)
    kit.key(ball, "location", {1: (0, 5, 5), 49: (4, 5, 5)})
    kit.key(ball, "velora.direction.is_animated", {1: False, 12: True})
    run = start((0, 0, 0))
    body = scripting.body_of(run.game.world, ball)
    hold(run, 0.25)
    for _ in range(3):
        hold(run, 1)
        assert body.type == "dynamic"
        assert body.velocity.x == pytest.approx(2, rel=1e-3)
    run.stop()
