"""Adds, edits, runs and reads behaviours, fields and tracks. They are addressed by slot."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.velora_core.kernel.advance import (
    apply_behaviors,
    begin_step,
    move_bodies,
    place_samples,
    place_samples_of,
    run_behavior,
)
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.behaviors.fields import field_response
from cython.cimports.velora_core.kernel.behaviors.foils import make_stalling_polar, polar_at
from cython.cimports.velora_core.kernel.behaviors.keyframes import (
    keep_dormant_bodies,
    list_dormant_bodies,
    pose_at_time,
)
from cython.cimports.velora_core.kernel.behaviors.media import medium_velocity, water_height
from cython.cimports.velora_core.kernel.behaviors.registry import (
    add_behavior,
    remove_behavior,
    state_size,
)
from cython.cimports.velora_core.kernel.behaviors.vehicles import wheel_pose
from cython.cimports.velora_core.kernel.bindings.records import Record
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import (
    from_pose,
    from_vector,
    to_pose,
    to_vector,
)
from cython.cimports.velora_core.kernel.records.behaviors import edit_behavior
from cython.cimports.velora_core.kernel.records.fluids import read_medium, read_polar
from cython.cimports.velora_core.kernel.records.vehicles import edit_wheel
from cython.cimports.velora_core.kernel.state.behaviors import (
    BUOYANCY,
    FOIL,
    WHEEL_STATE_SIZE,
    BehaviorRef,
    FieldResponseRef,
    Medium,
    MediumSample,
    Polar,
    WheelRef,
    WheelSettings,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef


def behavior_at(simulation: Simulation, slot: cython.int) -> BehaviorRef:
    return simulation.world().behaviors.ref(slot)


def add(
    simulation: Simulation, kind: cython.int, body: cython.int, settings: Any, is_manual: bool
) -> int:
    """`body` is -1 for a field or a track."""
    record: Record = Record(settings)
    world: WorldRef = simulation.world()
    slot: cython.int = add_behavior(world, kind, body)
    world.behaviors[slot].is_manual = is_manual
    edit_behavior(world, record.root(), world.behaviors.ref(slot), True)
    if record.document.failed:
        remove_behavior(world, slot)
    record.require_valid()
    return int(slot)


def edit(simulation: Simulation, slot: cython.int, settings: Any) -> None:
    record: Record = Record(settings)
    behavior: BehaviorRef = behavior_at(simulation, slot)
    simulation.busy = True
    edit_behavior(cython.address(simulation.state), record.root(), behavior, False)
    simulation.finish_work()
    record.require_valid()


def remove(simulation: Simulation, slot: cython.int) -> None:
    remove_behavior(simulation.world(), slot)


def link(
    simulation: Simulation, slot: cython.int, other: cython.int, required: cython.int = -1
) -> None:
    behavior_at(simulation, slot).link = other
    behavior_at(simulation, slot).required = required


def fired_actions(simulation: Simulation) -> list[Any]:
    """For each action that fired in the last step: its slot, its body's, and the visitor."""
    world: WorldRef = simulation.world()
    found = []
    index: cython.int
    for index in range(0, world.fired_actions.size(), 2):
        slot: cython.int = world.fired_actions[index]
        visitor = simulation.handles[world.fired_actions[index + 1]]
        found.append((slot, world.behaviors[slot].body, visitor))
    world.fired_actions.clear()
    return found


def state(simulation: Simulation, slot: cython.int) -> list[float]:
    behavior: BehaviorRef = behavior_at(simulation, slot)
    index: cython.int
    return [behavior.state[index] for index in range(state_size(behavior.kind))]


def set_state(simulation: Simulation, slot: cython.int, values: list[float]) -> None:
    """`values` must come from `state`, as they are not checked."""
    behavior: BehaviorRef = behavior_at(simulation, slot)
    index: cython.int
    for index in range(state_size(behavior.kind)):
        behavior.state[index] = values[index]


def readings(simulation: Simulation, slot: cython.int) -> Any:
    behavior: BehaviorRef = behavior_at(simulation, slot)
    return behavior.reading, from_vector(behavior.last_force)


def begin(simulation: Simulation, dt: float, steps_left: cython.int) -> list[Any]:
    """Start a step. Returns the slot, the key and the share of each track that is due."""
    world: WorldRef = simulation.world()
    begin_step(world, dt, steps_left)
    slot: cython.int
    return [
        (slot, world.behaviors[slot].track.key, world.behaviors[slot].track.share)
        for slot in world.due_tracks
    ]


def list_dormant(simulation: Simulation) -> None:
    list_dormant_bodies(simulation.world())


def keep_dormant(simulation: Simulation) -> None:
    keep_dormant_bodies(simulation.world())


def move(simulation: Simulation) -> None:
    move_bodies(simulation.world())


def take_switched(simulation: Simulation) -> list[Any]:
    """The slot and the new kind of each body that has been held or released."""
    world: WorldRef = simulation.world()
    slot: cython.int
    found = [(slot, world.bodies[slot].kind) for slot in world.switched_bodies]
    world.switched_bodies.clear()
    return found


def place_all_samples(simulation: Simulation) -> None:
    place_samples(simulation.world())


def place_own_samples(simulation: Simulation, slot: cython.int, dt: float) -> None:
    simulation.world().dt = dt
    if behavior_at(simulation, slot).kind in (BUOYANCY, FOIL):
        place_samples_of(simulation.world(), behavior_at(simulation, slot))


def apply_all(simulation: Simulation) -> None:
    world: WorldRef = simulation.world()
    simulation.busy = True
    with cython.nogil:
        apply_behaviors(world)
    simulation.finish_work()


def run(simulation: Simulation, slot: cython.int) -> None:
    behavior: BehaviorRef = behavior_at(simulation, slot)
    simulation.busy = True
    run_behavior(cython.address(simulation.state), behavior)
    simulation.finish_work()


def host_medium(simulation: Simulation, slot: cython.int, is_hosted: bool) -> None:
    behavior_at(simulation, slot).medium.is_hosted = is_hosted


def sample_count(simulation: Simulation, slots: list[int]) -> int:
    total: cython.int = 0
    for slot in slots:
        total += behavior_at(simulation, slot).samples.size()
    return int(total)


def copy_samples(
    simulation: Simulation, slots: list[int], rows: cython.double[:, ::1], inwards: cython.bint
) -> None:
    """A row is a `MediumSample`: a point, a spread, eight heights, a velocity and a density."""
    first: cython.int = 0
    for slot in slots:
        behavior: BehaviorRef = behavior_at(simulation, slot)
        size: cython.int = behavior.samples.size() * cython.sizeof(MediumSample)
        if size > 0 and inwards:
            memcpy(behavior.samples.ref(0), cython.address(rows[first, 0]), size)
        elif size > 0:
            memcpy(cython.address(rows[first, 0]), behavior.samples.ref(0), size)
        behavior.has_samples = inwards
        first += behavior.samples.size()


def edit_vehicle_wheel(
    simulation: Simulation, slot: cython.int, index: cython.int, settings: Any
) -> None:
    record: Record = Record(settings)
    edit_wheel(simulation.world(), record.root(), behavior_at(simulation, slot), index)
    record.require_valid()


def wheel_state(simulation: Simulation, slot: cython.int, index: cython.int) -> list[float]:
    wheel: WheelRef = behavior_at(simulation, slot).wheels.ref(index)
    numbers: cython.p_double = cython.cast(cython.p_double, cython.address(wheel.state))
    place: cython.int
    return [numbers[place] for place in range(WHEEL_STATE_SIZE)]


def wheel_controls(simulation: Simulation, slot: cython.int, index: cython.int) -> dict[str, float]:
    it: WheelSettings = behavior_at(simulation, slot).wheels[index].settings
    return {
        "steer_angle": it.steer_angle,
        "drive_force": it.drive_force,
        "brake_force": it.brake_force,
    }


def wheel_ground(simulation: Simulation, slot: cython.int, index: cython.int) -> Any:
    """The collider that it stood on, if that is still in the world."""
    wheel: WheelRef = behavior_at(simulation, slot).wheels.ref(index)
    is_there: cython.bint = (
        wheel.ground >= 0 and simulation.state.colliders[wheel.ground].serial == wheel.ground_serial
    )
    return simulation.handles[wheel.ground] if is_there else None


def place_wheel(
    simulation: Simulation, slot: cython.int, index: cython.int, position: Any, rotation: Any
) -> Any:
    behavior: BehaviorRef = behavior_at(simulation, slot)
    return from_pose(wheel_pose(to_pose(position, rotation), behavior, behavior.wheels.ref(index)))


def keyed_pose_at(simulation: Simulation, slot: cython.int, time: float) -> Any:
    return from_pose(pose_at_time(cython.address(behavior_at(simulation, slot).path), time))


def water_heights(
    water: Any, a: cython.double[::1], b: cython.double[::1], time: float, out: cython.double[::1]
) -> None:
    record: Record = Record(water)
    medium: Medium
    read_medium(record.root(), cython.address(medium))
    record.require_valid()
    index: cython.int
    for index in range(out.shape[0]):
        out[index] = water_height(cython.address(medium), a[index], b[index], time)


def wind_velocity(wind: Any, time: float) -> Any:
    record: Record = Record(wind)
    medium: Medium
    read_medium(record.root(), cython.address(medium))
    record.require_valid()
    return from_vector(medium_velocity(cython.address(medium), time))


def polar_coefficients(table: Any, angles: cython.double[::1], out: cython.double[:, ::1]) -> None:
    """`table` is a polar's record or name. `out` has a row for the lift and one for the drag."""
    record: Record = Record(table)
    polar: Polar
    read_polar(record.root(), cython.address(polar))
    record.require_valid()
    index: cython.int
    for index in range(angles.shape[0]):
        found: Vec3 = polar_at(cython.address(polar), angles[index])
        out[0, index], out[1, index] = found.x, found.y


def stalling_polar(is_sail: bool) -> Any:
    polar: Polar
    make_stalling_polar(cython.address(polar), is_sail)
    index: cython.int
    return [(polar.lift[index], polar.drag[index]) for index in range(polar.lift.size())]


def save_field_response(simulation: Simulation, body: cython.int) -> list[float]:
    response: FieldResponseRef = field_response(simulation.world(), body)
    return [*from_vector(response.push_at_sleep), float(response.has_push)]


def restore_field_response(simulation: Simulation, body: cython.int, saved: list[float]) -> None:
    response: FieldResponseRef = field_response(simulation.world(), body)
    response.push_at_sleep, response.has_push = to_vector(saved), saved[3] != 0
