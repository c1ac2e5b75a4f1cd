"""Divides the step of an island that turns fast into shorter *collision steps*.

A manifold describes two shapes only while they turn by a small angle. So a top, a gear or a flipper
takes 2^level collision steps, and each runs the narrow phase and the solver for its island alone.
The broad phase, the islands and CCD are those of the whole step. Other islands pay nothing.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import set_pose
from cython.cimports.velora_core.kernel.bodies.joint_graph import towing_velocity
from cython.cimports.velora_core.kernel.bodies.workers import collision_pool, workspace_of
from cython.cimports.velora_core.kernel.collision.aabbs import predict_travel
from cython.cimports.velora_core.kernel.collision.body_sweep import fit_rotation
from cython.cimports.velora_core.kernel.collision.ccd import finish_body_move
from cython.cimports.velora_core.kernel.collision.manifolds import (
    clear_forces,
    impulse_of,
    pair_impulse,
    sync_pair_manifolds,
)
from cython.cimports.velora_core.kernel.collision.narrow_phase import update_contact
from cython.cimports.velora_core.kernel.collision.support_planes import resolve_ghost_contacts
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.islands.islands import is_awake_kinematic
from cython.cimports.velora_core.kernel.solver.jobs import list_broken_joints, solve_islands
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    EarlierContactRef,
    PairRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.solver import IslandRef
from cython.cimports.velora_core.kernel.state.world import (
    StepStartRef,
    WorldRef,
    parallel_for_world,
)
from cython.cimports.velora_core.kernel.tuning import PAIR_GRAIN


def solve_step(world: WorldRef) -> cython.void:
    """Move every awake dynamic body through the step."""
    world.row_of.resize(world.bodies.size())
    world.flagged.fill(world.bodies.size(), 0)
    first: cython.int = 0
    while first < world.islands.size():
        level: cython.int = world.islands[first].collision_level
        end: cython.int = world.islands.size()
        if level < world.islands[end - 1].collision_level:
            end = world.islands_by_level.start[level + 1]
        if level == 0:
            solve_islands(world, first, end)
        else:
            _take_collision_steps(world, first, end)
        first = end
    list_broken_joints(world)


def _take_collision_steps(world: WorldRef, first: cython.int, end: cython.int) -> cython.void:
    low: IslandRef = world.islands.ref(first)
    high: IslandRef = world.islands.ref(end - 1)
    first_pair: cython.int = low.first_pair
    end_pair: cython.int = high.first_pair + high.pair_count
    _record_starts(world, low, high)
    world.earlier_contacts.clear()
    world.earlier_contacts.resize(end_pair)
    world.joint_loads.clear()
    world.joint_loads.resize(high.first_joint + high.joint_count)
    steps: cython.int = 1 << low.collision_level
    world.collision_level = low.collision_level
    world.dt /= steps
    step: cython.int
    index: cython.int
    for step in range(steps):
        _move_kinematic(world, step * world.dt)
        for index in range(world.step_starts.size()):
            _predict_body(world, world.bodies.ref(world.step_starts[index].slot))
        parallel_for_world(
            collision_pool(world), _update_pairs_task, world, first_pair, end_pair, PAIR_GRAIN
        )
        resolve_ghost_contacts(world)
        _count_manifolds(world, first, end)
        solve_islands(world, first, end)
        _add_up_collision_step(world, low, high)
    world.dt *= steps
    world.collision_level = 0
    _move_kinematic(world, 0)
    _join_collision_steps(world, low, high)


def _record_starts(world: WorldRef, low: IslandRef, high: IslandRef) -> cython.void:
    """Record the poses of the islands' bodies, and of the kinematic bodies that act on them."""
    world.step_starts.clear()
    world.kinematic_starts.clear()
    index: cython.int
    for index in range(low.first_body, high.first_body + high.body_count):
        start: StepStartRef = world.step_starts.add()
        start.slot = world.island_bodies[index]
        start.pose = world.bodies[start.slot].pose
    for index in range(low.first_pair, high.first_pair + high.pair_count):
        _record_kinematic(world, world.pairs[world.island_pairs[index]].body_a)
        _record_kinematic(world, world.pairs[world.island_pairs[index]].body_b)
    for index in range(low.first_joint, high.first_joint + high.joint_count):
        _record_kinematic(world, world.joints[world.island_joints[index]].a)
        _record_kinematic(world, world.joints[world.island_joints[index]].b)
    for index in range(world.kinematic_starts.size()):
        world.flagged[world.kinematic_starts[index].slot] = False


def _record_kinematic(world: WorldRef, slot: cython.int) -> cython.void:
    if slot >= 0 and is_awake_kinematic(world, slot) and not world.flagged[slot]:
        world.flagged[slot] = True
        start: StepStartRef = world.kinematic_starts.add()
        start.slot, start.pose = slot, world.bodies[slot].pose


def _move_kinematic(world: WorldRef, seconds: float) -> cython.void:
    """Put the recorded kinematic bodies where they are at a time within the step."""
    index: cython.int
    for index in range(world.kinematic_starts.size()):
        start: StepStartRef = world.kinematic_starts.ref(index)
        body: BodyRef = world.bodies.ref(start.slot)
        pose: Pose = start.pose
        if seconds > 0:
            velocity: Vec3 = towing_velocity(world, start.slot) if body.joints else body.velocity
            pose.rotation = (quat_exp(body.angular_velocity * seconds) * pose.rotation).normalized()
            pose.position = start.pose.apply(body.local_center) + velocity * seconds
            pose.position -= pose.rotation.apply(body.local_center)
        set_pose(world, body, pose)
        _predict_body(world, body)


def _predict_body(world: WorldRef, body: BodyRef) -> cython.void:
    slot: cython.int = body.first_collider
    while slot >= 0:
        predict_travel(world, body, slot)
        slot = world.colliders[slot].next


def _update_pairs_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    work: WorkspaceRef = workspace_of(world, worker)
    index: cython.int
    for index in range(first, end):
        if update_contact(world, world.island_pairs[index], work):
            work.ghost_pairs.append(world.island_pairs[index])


def _count_manifolds(world: WorldRef, first: cython.int, end: cython.int) -> cython.void:
    index: cython.int
    entry: cython.int
    for index in range(first, end):
        island: IslandRef = world.islands.ref(index)
        island.manifold_count = 0
        for entry in range(island.first_pair, island.first_pair + island.pair_count):
            island.manifold_count += world.pairs[world.island_pairs[entry]].manifold_count


def _add_up_collision_step(world: WorldRef, low: IslandRef, high: IslandRef) -> cython.void:
    index: cython.int
    entry: cython.int
    for index in range(world.step_starts.size()):
        start: StepStartRef = world.step_starts.ref(index)
        start.delta_rotation += world.bodies[start.slot].delta_rotation
        start.fast |= world.bodies[start.slot].fast
    for index in range(low.first_joint, high.first_joint + high.joint_count):
        world.joint_loads[index].force += world.joints[world.island_joints[index]].force
        world.joint_loads[index].torque += world.joints[world.island_joints[index]].torque
    for index in range(low.first_pair, high.first_pair + high.pair_count):
        pair: PairRef = world.pairs.ref(world.island_pairs[index])
        earlier: EarlierContactRef = world.earlier_contacts.ref(index)
        for entry in range(pair.manifold_count):
            impulse: float = impulse_of(pair.manifolds + entry)
            if impulse > 0:
                earlier.impulse += impulse
                earlier.manifold = pair.manifolds[entry]
                earlier.cached_pose = world.contacts[pair.contact].cached_pose


def _join_collision_steps(world: WorldRef, low: IslandRef, high: IslandRef) -> cython.void:
    """Leave bodies, joints and manifolds as one step would have, for CCD, events and scripts."""
    index: cython.int
    for index in range(world.step_starts.size()):
        start: StepStartRef = world.step_starts.ref(index)
        body: BodyRef = world.bodies.ref(start.slot)
        body.previous = start.pose
        # Rotation that was slow in every collision step is no reason for CCD.
        body.delta_rotation = splat3(0)
        finish_body_move(world, start.slot)
        world.flagged[start.slot] = body.fast = body.fast or start.fast
        body.delta_rotation = start.delta_rotation
        fit_rotation(body)
    share: float = 1.0 / (1 << low.collision_level)
    for index in range(low.first_joint, high.first_joint + high.joint_count):
        joint: JointRef = world.joints.ref(world.island_joints[index])
        joint.force = world.joint_loads[index].force * share
        joint.torque = world.joint_loads[index].torque * share
    for index in range(low.first_pair, high.first_pair + high.pair_count):
        if world.earlier_contacts[index].impulse > 0:
            pair: PairRef = world.pairs.ref(world.island_pairs[index])
            _restore_impulse(world, pair, world.earlier_contacts.ref(index))


def _restore_impulse(world: WorldRef, pair: PairRef, earlier: EarlierContactRef) -> cython.void:
    """Give the pair's manifolds the impulse of the whole step.

    A pair that has come apart gets back its last manifold with an impulse, so that the hit is seen.
    """
    present: float = pair_impulse(pair)
    index: cython.int
    point: cython.int
    if present <= 0:
        contact: ContactRef = world.contacts.ref(pair.contact)
        contact.cached_pose, contact.valid_distance = earlier.cached_pose, 0
        contact.manifolds.clear()
        contact.manifolds.append(earlier.manifold)
        sync_pair_manifolds(world, pair)
        clear_forces(pair.manifolds)
        present = pair_impulse(pair)
    for index in range(pair.manifold_count):
        for point in range(pair.manifolds[index].count):
            pair.manifolds[index].impulses[point] *= earlier.impulse / present
