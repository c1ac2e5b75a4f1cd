"""The fixed-step loop. Every host runs these in order, and may run its own code between them:

count_steps, once for a frame; and for each of its steps
begin_step       then the host sets the values of `world.due_tracks`
move_bodies      then the host's own behaviours
place_samples    then the host fills in those of its own media
apply_behaviors  then the host's own forces
finish_step      then the host reads the events
"""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.velora_core.kernel.base.algebra import Doubles
from cython.cimports.velora_core.kernel.base.simd import StandardFloatMode
from cython.cimports.velora_core.kernel.behaviors.activation import (
    is_led_by_keyframes,
    update_activation,
    watch_triggers,
)
from cython.cimports.velora_core.kernel.behaviors.buoyancy import apply_buoyancy, place_hull_samples
from cython.cimports.velora_core.kernel.behaviors.carrying import carry_held
from cython.cimports.velora_core.kernel.behaviors.controller import run_controller
from cython.cimports.velora_core.kernel.behaviors.driver import apply_driver
from cython.cimports.velora_core.kernel.behaviors.fields import apply_fields
from cython.cimports.velora_core.kernel.behaviors.foils import apply_foils, place_foil_sample
from cython.cimports.velora_core.kernel.behaviors.follow import apply_follow
from cython.cimports.velora_core.kernel.behaviors.keyframes import find_due_tracks, follow_keyframes
from cython.cimports.velora_core.kernel.behaviors.media import sample_medium
from cython.cimports.velora_core.kernel.behaviors.registry import behaviors_of_kind
from cython.cimports.velora_core.kernel.behaviors.trigger_actions import (
    run_trigger_actions,
    weaken_glue,
)
from cython.cimports.velora_core.kernel.behaviors.vehicles import apply_vehicle
from cython.cimports.velora_core.kernel.behaviors.wheel_rays import cast_wheel_rays
from cython.cimports.velora_core.kernel.bonds.clusters import sum_glued_masses
from cython.cimports.velora_core.kernel.properties import remove_joint
from cython.cimports.velora_core.kernel.state.behaviors import (
    ACTIVATION,
    BUOYANCY,
    CONTROLLER,
    FOIL,
    FOLLOW,
    KEYFRAMES,
    VEHICLE,
    BehaviorRef,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC
from cython.cimports.velora_core.kernel.state.world import WorldRef


def count_steps(world: WorldRef, seconds: float, fixed_step: float, most: cython.int) -> cython.int:
    """Add a frame's time to the accumulator. Returns how many steps to take, and drops the rest."""
    due: float = world.clock.remainder + seconds
    # Frames that add up to a whole step must not fall a rounding error short of it.
    whole: float = floor(due / fixed_step + 1e-9)
    steps: cython.int = cython.cast(cython.int, min(whole, most))
    world.clock.remainder = min(max(0.0, due - whole * fixed_step), fixed_step)
    given: float = world.clock.unstepped + seconds
    world.clock.unstepped = 0 if steps > 0 else given
    world.frame_ratio = steps * fixed_step / given if given > 0 and steps == whole else 1
    return steps


def begin_step(world: WorldRef, dt: float, steps_left: cython.int) -> cython.void:
    """`steps_left` counts this step and the rest of its frame's, or is 0 for a step of no frame."""
    world.dt, world.steps_to_target = dt, max(steps_left, 1)
    if steps_left == 0:
        world.frame_ratio = 1
    find_due_tracks(world)


def move_bodies(world: WorldRef) -> cython.void:
    """Hold and release bodies, and lead the kinematic ones along their keyframes."""
    mode: StandardFloatMode
    mode.start()
    world.switched_bodies.clear()
    slot: cython.int
    for slot in behaviors_of_kind(world, ACTIVATION)[0]:
        update_activation(world, world.behaviors.ref(slot))
    for slot in behaviors_of_kind(world, KEYFRAMES)[0]:
        if is_led_by_keyframes(world, world.behaviors[slot].body):
            follow_keyframes(world, world.behaviors.ref(slot))


def place_samples(world: WorldRef) -> cython.void:
    mode: StandardFloatMode
    mode.start()
    kind: cython.int
    slot: cython.int
    for kind in range(BUOYANCY, FOIL + 1):
        for slot in behaviors_of_kind(world, kind)[0]:
            place_samples_of(world, world.behaviors.ref(slot))


def place_samples_of(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    if behavior.kind == BUOYANCY:
        place_hull_samples(world, behavior)
    else:
        place_foil_sample(world, behavior)
    behavior.has_samples = False
    if not behavior.medium.is_hosted:
        sample_medium(world, behavior)


def apply_behaviors(world: WorldRef) -> cython.void:
    """Apply the forces of fields, springs, water, air and wheels."""
    mode: StandardFloatMode
    mode.start()
    apply_fields(world)
    weaken_glue(world)
    kind: cython.int
    slot: cython.int
    world.bodies_under_wheels.clear()
    for slot in behaviors_of_kind(world, VEHICLE)[0]:
        cast_wheel_rays(world, world.behaviors.ref(slot))
    glued_masses: Doubles
    if world.bonds.entries.size() > 0 and behaviors_of_kind(world, BUOYANCY).size() > 0:
        sum_glued_masses(world, cython.address(glued_masses))
    for kind in range(FOLLOW, VEHICLE + 1):
        for slot in behaviors_of_kind(world, kind)[0]:
            behavior: BehaviorRef = world.behaviors.ref(slot)
            whole: float = 1
            if glued_masses.size() > 0 and world.bodies[behavior.body].kind == DYNAMIC:
                whole = glued_masses[behavior.body] / world.bodies[behavior.body].mass
            _apply_behavior(world, behavior, whole)


def run_behavior(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Run one that `is_manual`. If it has a medium, its samples must be ready."""
    if behavior.kind == KEYFRAMES:
        follow_keyframes(world, behavior)
    elif behavior.kind == ACTIVATION:
        world.switched_bodies.clear()
        update_activation(world, behavior)
    elif behavior.kind == VEHICLE:
        world.bodies_under_wheels.clear()
        cast_wheel_rays(world, behavior)
    _apply_behavior(world, behavior, 1)


def _apply_behavior(world: WorldRef, behavior: BehaviorRef, whole: float) -> cython.void:
    """`whole` is as for `apply_buoyancy`."""
    if behavior.kind == FOLLOW:
        apply_follow(world, behavior)
    elif behavior.kind == VEHICLE:
        apply_driver(world, behavior)
        apply_vehicle(world, behavior)
    elif behavior.kind == BUOYANCY and behavior.has_samples:
        apply_buoyancy(world, behavior, whole)
    elif behavior.kind == FOIL and behavior.has_samples:
        apply_foils(world, behavior)


def finish_step(world: WorldRef) -> cython.void:
    """Steer the characters, take the step, and remove the joints that it broke."""
    mode: StandardFloatMode
    mode.start()
    slot: cython.int
    for slot in behaviors_of_kind(world, CONTROLLER)[0]:
        run_controller(world, world.behaviors.ref(slot))
        body: cython.int = world.behaviors[slot].body
        if world.bodies[body].is_character and world.characters[body].held:
            carry_held(world, world.behaviors.ref(slot))
    world.take_step(world)
    for slot in world.broken_joints:
        remove_joint(world, slot)
    end_step(world)


def end_step(world: WorldRef) -> cython.void:
    """The part of `finish_step` that also follows a step of a backend."""
    world.clock.time += world.dt
    world.clock.step_count += 1
    watch_triggers(world)
    run_trigger_actions(world)
