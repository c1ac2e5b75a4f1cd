"""A critically damped spring that pulls a dynamic body after its keyframes."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, Vec6, splat3, vec6
from cython.cimports.velora_core.kernel.behaviors.keyframes import (
    keyed_pose,
    lap_time,
    pose_difference,
)
from cython.cimports.velora_core.kernel.behaviors.registry import behavior_of
from cython.cimports.velora_core.kernel.behaviors.spatial import spatial_size, spatial_sum
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of
from cython.cimports.velora_core.kernel.properties import add_load
from cython.cimports.velora_core.kernel.state.behaviors import (
    KEYFRAMES,
    BehaviorRef,
    KeyedPathRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import FULL_FOLLOW


def apply_follow(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Implicit Euler keeps any strength stable.

    With frequency w, step h and gravity g, the acceleration is
    (w^2 dx + (2 w + w^2 h) dv + g) / (1 + w h)^2, where dx and dv are the errors in position and
    velocity. The step adds g itself, so it is subtracted.
    """
    keyframes: BehaviorRef = behavior_of(world, behavior.body, KEYFRAMES)
    has_changed: cython.bint = behavior.state[0] != 0 and behavior.state[0] != 1 + behavior.strength
    behavior.state[0] = 1 + behavior.strength  # 0 stands for no step yet
    if not keyframes or behavior.strength == 0:
        return
    body: BodyRef = world.bodies.ref(behavior.body)
    path: KeyedPathRef = cython.address(keyframes.path)
    now: float = lap_time(world, path)
    here: Pose = _center_pose(body, keyed_pose(body, path, now))
    travel: Vec6 = pose_difference(here, _center_pose(body, keyed_pose(body, path, now + world.dt)))
    if has_changed or spatial_size(travel, 1) > 0:
        wake(world, body)
    gap: Vec6 = pose_difference(_center_pose(body, body.pose), here)
    lag: Vec6 = spatial_sum(vec6(-body.velocity, -body.angular_velocity), travel, 1 / world.dt)
    rate: float = FULL_FOLLOW * behavior.strength
    gravity: Vec3 = gravity_of(world, body)
    pull: Vec6 = spatial_sum(vec6(gravity, splat3(0)), gap, rate * rate)
    pull = spatial_sum(pull, lag, 2 * rate + rate * rate * world.dt)
    share: float = 1 / ((1 + rate * world.dt) * (1 + rate * world.dt))
    torque: Vec3 = body.pose.rotation.matrix().transform(body.inertia).apply(pull.angular * share)
    add_load(world, body, (pull.linear * share - gravity) * body.mass, torque, False)


def _center_pose(body: BodyRef, pose: Pose) -> Pose:
    pose.position = pose.apply(body.local_center)
    return pose
