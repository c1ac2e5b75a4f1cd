"""Water and air, sampled where a hull or a foil needs them."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, aabb_around, splat3
from cython.cimports.velora_core.kernel.geometry.series import sine_of
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    MediumRef,
    MediumSampleRef,
    WaveTermRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef


def vertical_axis(world: WorldRef) -> cython.int:
    return 1 if world.up.y > 0 else 2


def water_height(medium: MediumRef, a: float, b: float, time: float) -> float:
    """`a` and `b` are the two horizontal coordinates."""
    height: float = medium.level
    index: cython.int
    for index in range(medium.waves.size()):
        wave: WaveTermRef = medium.waves.ref(index)
        phase: float = wave.along_a * a + wave.along_b * b + (wave.phase - wave.rate * time)
        height += wave.amplitude * sine_of(phase)
    return height


def medium_velocity(medium: MediumRef, time: float) -> Vec3:
    if medium.gustiness == 0:
        return medium.velocity
    # These frequencies, in rad/s, have no small common multiple, so gusts do not seem to repeat.
    gust: float = sine_of(0.37 * time) + sine_of(0.91 * time) + sine_of(2.03 * time)
    return medium.velocity * (1 + medium.gustiness * gust / 3)


def sample_medium(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Fill in the samples, whose points and spreads are set."""
    medium: MediumRef = cython.address(behavior.medium)
    velocity: Vec3 = medium_velocity(medium, world.clock.time)
    index: cython.int
    side: cython.int
    for index in range(behavior.samples.size()):
        sample: MediumSampleRef = behavior.samples.ref(index)
        is_inside: cython.bint = medium.bounds.contains(aabb_around(sample.point, splat3(0)))
        sample.velocity, sample.density = velocity, medium.density * is_inside
        for side in range(8):
            a: float = sample.point.x
            b: float = sample.point.at(3 - vertical_axis(world))
            shift: float = -sample.spread if side & 1 else sample.spread
            time: float = world.clock.time + world.dt * (side >> 2)
            sample.heights[side] = medium.level
            if is_inside and medium.waves.size() > 0:
                a, b = a + (0 if side & 2 else shift), b + (shift if side & 2 else 0)
                sample.heights[side] = water_height(medium, a, b, time)
    behavior.has_samples = True


def mean_height(sample: MediumSampleRef, first: cython.int) -> float:
    """Of four heights: from 0 for the start of the step, or from 4 for its end."""
    heights: cython.p_double = cython.address(sample.heights[first])
    return ((heights[0] + heights[1]) + (heights[2] + heights[3])) / 4
