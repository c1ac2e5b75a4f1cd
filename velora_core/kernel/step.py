"""One step of a world, stage by stage. docs/architecture.md has a diagram."""

import cython
from cython.cimports.velora_core.kernel.base.simd import StandardFloatMode
from cython.cimports.velora_core.kernel.base.threads import clock_seconds
from cython.cimports.velora_core.kernel.bodies.activation import propagate_waking
from cython.cimports.velora_core.kernel.bodies.integration import (
    integrate_kinematic,
    update_kinematic_velocity,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import wake_connected
from cython.cimports.velora_core.kernel.bodies.work_order import order_bodies_by_island
from cython.cimports.velora_core.kernel.bodies.workers import end_stage
from cython.cimports.velora_core.kernel.bonds.breaking import break_bonds, sort_broken_joints
from cython.cimports.velora_core.kernel.bonds.clusters import find_clusters
from cython.cimports.velora_core.kernel.bonds.fitted_pieces import open_cracks
from cython.cimports.velora_core.kernel.bonds.merging import merge_clusters, separate_clusters
from cython.cimports.velora_core.kernel.bonds.momentum import record_starts
from cython.cimports.velora_core.kernel.character.character_step import (
    move_characters,
    prepare_characters,
)
from cython.cimports.velora_core.kernel.collision.aabbs import update_awake_aabbs
from cython.cimports.velora_core.kernel.collision.broad_phase import (
    drop_changed_pairs,
    update_pairs,
)
from cython.cimports.velora_core.kernel.collision.ccd import solve_ccd
from cython.cimports.velora_core.kernel.collision.contact_update import update_contacts
from cython.cimports.velora_core.kernel.events.collisions import (
    record_closing_speeds,
    report_collisions,
    seed_collisions,
)
from cython.cimports.velora_core.kernel.events.triggers import report_overlaps, seed_overlaps
from cython.cimports.velora_core.kernel.islands.islands import find_islands
from cython.cimports.velora_core.kernel.islands.sleep import put_to_sleep, update_sleep
from cython.cimports.velora_core.kernel.solver.collision_steps import solve_step
from cython.cimports.velora_core.kernel.solver.ground import clamp_to_floor, update_ground_contacts
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.world import (
    BROAD_PHASE,
    CCD,
    CHARACTERS,
    EVENTS,
    ISLANDS,
    NARROW_PHASE,
    SOLVER,
    STAGES,
    WorldRef,
)


def entry_point() -> object:
    """The address of `take_step`, in whichever build of this unit was imported."""
    return cython.cast(cython.size_t, cython.cast(cython.p_void, take_step))


def take_step(world: WorldRef) -> cython.void:
    """Advance by `world.dt`, and leave the step's events in `world.events`."""
    mode: StandardFloatMode
    mode.start()
    stage: cython.int
    for stage in range(STAGES):
        world.seconds[stage] = 0
    world.stage_start = clock_seconds()
    world.events.clear()
    world.too_many_pairs = False
    if world.collisions.outdated:
        seed_collisions(world)
    if world.overlaps.outdated:
        seed_overlaps(world)
    world.broken_joints.clear()
    drop_changed_pairs(world)
    find_clusters(world)
    propagate_waking(world)
    end_stage(world, ISLANDS)
    prepare_characters(world)
    end_stage(world, CHARACTERS)
    wake_connected(world)
    propagate_waking(world)
    if world.awake.size() > 0 or world.new_colliders.size() > 0:
        if world.bonds.cluster_count > 0:
            _simulate_clusters(world)
        else:
            _simulate(world)
        world.trees_refitted = world.pairs_listed = False
    end_stage(world, ISLANDS)
    if world.character_slots.size() > 0:
        move_characters(world)
        propagate_waking(world)
        end_stage(world, CHARACTERS)
    if world.collisions.active:
        report_collisions(world)
    if world.overlaps.active:
        report_overlaps(world)
    end_stage(world, EVENTS)
    world.tick += 1


def _simulate_clusters(world: WorldRef) -> cython.void:
    """Simulate with each cluster of glued bodies as one, and break the overloaded bonds."""
    while True:
        record_starts(world)
        merge_clusters(world)
        end_stage(world, SOLVER)
        _simulate(world)
        end_stage(world, ISLANDS)
        separate_clusters(world)
        if world.too_many_pairs or not break_bonds(world):
            break
        world.bonds.repeats += 1
    world.bonds.repeats = 0
    propagate_waking(world)
    sort_broken_joints(world)
    end_stage(world, SOLVER)


def _simulate(world: WorldRef) -> cython.void:
    """Collision detection, islands, the solver, CCD and sleep: all that moves dynamic bodies."""
    _update_kinematic_velocities(world)
    update_awake_aabbs(world)
    update_pairs(world)
    end_stage(world, BROAD_PHASE)
    if world.too_many_pairs:
        return
    update_contacts(world)
    while open_cracks(world):
        update_contacts(world)
    end_stage(world, NARROW_PHASE)
    find_islands(world)
    if world.needs_ground:
        update_ground_contacts(world)
    end_stage(world, ISLANDS)
    if world.collisions.active:
        record_closing_speeds(world)
        end_stage(world, EVENTS)
    solve_step(world)
    order_bodies_by_island(world)
    slot: cython.int
    for slot in world.kinematic:
        if not world.bodies[slot].is_character:
            integrate_kinematic(world, world.bodies.ref(slot))
    end_stage(world, SOLVER)
    solve_ccd(world)
    end_stage(world, CCD)
    if world.needs_ground:
        update_ground_contacts(world)
        for slot in world.island_bodies:
            clamp_to_floor(world, world.bodies.ref(slot))
    update_sleep(world)


def _update_kinematic_velocities(world: WorldRef) -> cython.void:
    """Point each kinematic body at its target, and deactivate those that are not moving."""
    slot: cython.int
    for slot in world.kinematic:
        body: BodyRef = world.bodies.ref(slot)
        if not body.is_character:
            update_kinematic_velocity(world, body)
            if body.velocity.length_squared() == 0 and body.angular_velocity.length_squared() == 0:
                put_to_sleep(world, body)
    propagate_waking(world)
