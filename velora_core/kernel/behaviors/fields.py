"""Sums the force fields on each dynamic body, and wakes those that they disturb."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import IntsRef, Pose, Poses, Vec3, splat3
from cython.cimports.velora_core.kernel.behaviors.field_load import add_field_load
from cython.cimports.velora_core.kernel.behaviors.field_sites import add_site_loads
from cython.cimports.velora_core.kernel.behaviors.keyframes import pose_at_time
from cython.cimports.velora_core.kernel.behaviors.registry import behavior_of, behaviors_of_kind
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of
from cython.cimports.velora_core.kernel.geometry.series import drag_factors, quat_exp
from cython.cimports.velora_core.kernel.properties import add_load, is_asleep
from cython.cimports.velora_core.kernel.state.behaviors import (
    ACTIVATION,
    FORCE_FIELD,
    FROM_SURFACE,
    BehaviorRef,
    FieldLoad,
    FieldLoadRef,
    FieldResponseRef,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    FIELD_WAKING_CHANGE,
    FIELD_WAKING_PUSH,
)
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST_LOAD


def field_response(world: WorldRef, body: cython.int) -> FieldResponseRef:
    while world.field_responses.size() <= body:
        world.field_responses.add().weight = 1
    return world.field_responses.ref(body)


def set_field_weight(world: WorldRef, body: cython.int, weight: float) -> cython.void:
    if weight != 1 or body < world.field_responses.size():
        field_response(world, body).weight = weight


def forget_field_response(world: WorldRef, body: cython.int) -> cython.void:
    if body < world.field_responses.size():
        world.field_responses.reset(body)
        world.field_responses[body].weight = 1


def apply_fields(world: WorldRef) -> cython.void:
    fields: IntsRef = behaviors_of_kind(world, FORCE_FIELD)
    if fields.size() == 0:
        return
    poses: Poses
    slot: cython.int
    index: cython.int
    for slot in fields[0]:
        poses.append(_field_pose(world, world.behaviors.ref(slot)))
    number: cython.int = 0
    load: FieldLoad
    for slot in world.body_order:
        body: BodyRef = world.bodies.ref(slot)
        if body.kind != DYNAMIC and not behavior_of(world, slot, ACTIVATION):
            continue
        response: FieldResponseRef = field_response(world, slot)
        load.push, load.flux, load.resistance = splat3(0), splat3(0), 0
        must_wake: cython.bint = False
        for index in range(fields.size()):
            each: BehaviorRef = world.behaviors.ref(fields[0][index])
            is_on: cython.bint = each.field.enabled and each.field.scale * each.field.weight != 0
            if is_on and (each.link != slot or each.field.affects_body):
                pushes: cython.bint
                pose: Pose = poses[index]
                total: FieldLoadRef = cython.address(load)
                if each.field.shape >= FROM_SURFACE:
                    pushes = add_site_loads(world, each, pose, body, number, response.weight, total)
                else:
                    pushes = add_field_load(
                        world, each, pose, pose, body, number, response.weight, total
                    )
                must_wake |= pushes and each.field.always_wakes
        _apply_load(world, body, response, load, must_wake)
        number += 1


def _field_pose(world: WorldRef, behavior: BehaviorRef) -> Pose:
    """In the world, at the middle of the step."""
    pose: Pose = behavior.field.pose
    if behavior.path.keys.size() > 0:
        keyed: Pose = pose_at_time(cython.address(behavior.path), world.clock.time + 0.5 * world.dt)
        pose.position = keyed.position
        pose.rotation = keyed.rotation if behavior.path.has_rotations else pose.rotation
    return world.bodies[behavior.link].pose * pose if behavior.link >= 0 else pose


def _apply_load(
    world: WorldRef,
    body: BodyRef,
    response: FieldResponseRef,
    load: FieldLoad,
    must_wake: cython.bint,
) -> cython.void:
    weight: Vec3 = gravity_of(world, body) * body.mass
    if not (is_asleep(body) and response.has_push):
        response.push_at_sleep, response.has_push = load.push, True
    if is_asleep(body) and (
        must_wake
        or (load.push - response.push_at_sleep).length() > FIELD_WAKING_CHANGE * weight.length()
        or load.push.length() > FIELD_WAKING_PUSH * weight.length()
    ):
        wake(world, body)
    force: Vec3 = load.push
    if load.resistance > 0:
        # The mean force over the step h, from the exact solution of m dv/dt = push + weight - c v.
        # The net force decays as exp(-c t / m). Its initial value would reverse a light body's
        # velocity. The step adds the weight.
        mean: float = drag_factors(load.resistance * world.dt / body.mass).y
        force = (load.push + weight - body.velocity * load.resistance) * mean - weight
    if load.flux.length_squared() > 0:
        # A magnetic force only rotates the velocity, by -B h / m. Applying v x B would add energy.
        turned: Vec3 = quat_exp(load.flux * (-world.dt / body.mass)).apply(body.velocity)
        force += (turned - body.velocity) * (body.mass / world.dt)
    add_load(
        world, body, force.max(splat3(-LARGEST_LOAD)).min(splat3(LARGEST_LOAD)), splat3(0), False
    )
