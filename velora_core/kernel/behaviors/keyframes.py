"""Keyframed poses, and the times of keyed settings. Both follow the world's clock."""

import cython
from cython.cimports.libc.math import floor
from cython.cimports.velora_core.kernel.base.algebra import Pose, Quat, Vec6, splat3, vec6
from cython.cimports.velora_core.kernel.behaviors.registry import behaviors_of_kind
from cython.cimports.velora_core.kernel.behaviors.spatial import spatial_size
from cython.cimports.velora_core.kernel.geometry.series import quat_exp, quat_log
from cython.cimports.velora_core.kernel.properties import (
    aim_body,
    is_asleep,
    place_body,
    set_sleeping,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    TRACK,
    BehaviorRef,
    KeyedPathRef,
    PlayheadRef,
    PoseKey,
    TrackTimesRef,
)
from cython.cimports.velora_core.kernel.state.bodies import KINEMATIC, BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import SAME_ROTATION


def lap_start(first: float, last: float, loop: cython.bint, time: float) -> float:
    """What to subtract from a time to bring it between the first and the last key of a loop."""
    if not (loop and time > last > first):
        return 0
    return floor((time - first) / (last - first)) * (last - first)


def path_lap_start(path: KeyedPathRef, time: float) -> float:
    loops: cython.bint = path.loop and not path.is_paused
    return lap_start(path.keys[0].time, path.keys[path.keys.size() - 1].time, loops, time)


def pose_difference(start: Pose, end: Pose) -> Vec6:
    """The translation and the rotation vector from one pose to another."""
    if _is_same_rotation(start.rotation, end.rotation):
        return vec6(end.position - start.position, splat3(0))
    return vec6(end.position - start.position, quat_log(end.rotation * start.rotation.inverse()))


def _is_same_rotation(a: Quat, b: Quat) -> cython.bint:
    return a.w == b.w and (a.v - b.v).length_squared() == 0


def shifted_pose(pose: Pose, by: Vec6, share: float) -> Pose:
    pose.position += by.linear * share
    if by.angular.length_squared() * share != 0:
        pose.rotation = (quat_exp(by.angular * share) * pose.rotation).normalized()
    return pose


def pose_on_lap(path: KeyedPathRef, time: float) -> Pose:
    """By lerp and slerp. The first pose holds before its time, and the last after its time."""
    before: cython.int = 0
    end: cython.int = path.keys.size()
    while end - before > 1:
        middle: cython.int = (before + end) // 2
        if path.keys[middle].time <= time:
            before = middle
        else:
            end = middle
    start: PoseKey = path.keys[before]
    if end == path.keys.size() or time <= start.time:
        return start.pose
    share: float = (time - start.time) / (path.keys[end].time - start.time)
    return shifted_pose(start.pose, pose_difference(start.pose, path.keys[end].pose), share)


def pose_at_time(path: KeyedPathRef, time: float) -> Pose:
    return pose_on_lap(path, time - path_lap_start(path, time))


def lap_time(world: WorldRef, path: KeyedPathRef) -> float:
    """The step's start time within a loop. Its midpoint picks the lap, so rounding cannot."""
    return world.clock.time - path_lap_start(path, world.clock.time + 0.5 * world.dt)


def keyed_pose(body: BodyRef, path: KeyedPathRef, time: float) -> Pose:
    """With no rotations among its keys, a body keeps its own."""
    pose: Pose = pose_at_time(path, time) if _is_closed(path) else pose_on_lap(path, time)
    if not path.has_rotations:
        pose.rotation = body.pose.rotation
    return pose


def _is_closed(path: KeyedPathRef) -> cython.bint:
    gap: Vec6 = pose_difference(path.keys[0].pose, path.keys[path.keys.size() - 1].pose)
    return gap.linear.length_squared() == 0 and gap.angular.length() <= SAME_ROTATION


def playhead_of(behavior: BehaviorRef) -> PlayheadRef:
    return cython.cast(PlayheadRef, cython.address(behavior.state[0]))


def _duration(path: KeyedPathRef) -> float:
    return path.keys[path.keys.size() - 1].time - path.keys[0].time


def rewind_closed_path(behavior: BehaviorRef) -> cython.void:
    """Paused keyframes that have ended where they began can be played again."""
    path: KeyedPathRef = cython.address(behavior.path)
    if playhead_of(behavior).time >= _duration(path) and _is_closed(path):
        playhead_of(behavior).time = 0


def follow_keyframes(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Lead a kinematic body to its pose at the end of the step."""
    body: BodyRef = world.bodies.ref(behavior.body)
    if body.kind != KINEMATIC or body.is_character:
        return
    path: KeyedPathRef = cython.address(behavior.path)
    now: float = lap_time(world, path)
    end: float = now + world.dt
    middle: float = world.clock.time + 0.5 * world.dt
    has_looped: cython.bint = path_lap_start(path, middle) > path_lap_start(path, middle - world.dt)
    if path.is_paused:
        playhead: PlayheadRef = playhead_of(behavior)
        playhead.time = max(
            0.0, min(playhead.time + playhead.direction * world.dt, _duration(path))
        )
        end = path.keys[0].time + playhead.time
    elif has_looped and not _is_closed(path):
        # A jump is a teleport. Moving there would push aside everything on the way.
        place_body(world, behavior.body, keyed_pose(body, path, now))
    target: Pose = keyed_pose(body, path, end)
    travel: Vec6 = pose_difference(body.pose, target)
    if travel.linear.length() > path.teleport_speed * world.dt:
        place_body(world, behavior.body, target)
    elif body.awake or spatial_size(travel, 1) > 0:
        aim_body(world, body, target, True)


def find_due_tracks(world: WorldRef) -> cython.void:
    """List the tracks whose value at the middle of the step may differ from their last."""
    world.due_tracks.clear()
    slot: cython.int
    for slot in behaviors_of_kind(world, TRACK)[0]:
        track: TrackTimesRef = cython.address(world.behaviors.ref(slot).track)
        last: cython.int = track.times.size() - 1
        time: float = world.clock.time + 0.5 * world.dt
        time -= lap_start(track.times[0], track.times[last], track.loop, time)
        key: cython.int = track.key if track.key >= 0 and track.times[track.key] <= time else 0
        while key < last and track.times[key + 1] <= time:
            key += 1
        share: float = 0
        if track.is_linear and key < last and time > track.times[key]:
            share = (time - track.times[key]) / (track.times[key + 1] - track.times[key])
        if key != track.key or share != track.share:
            track.key, track.share = key, share
            world.due_tracks.append(slot)


def list_dormant_bodies(world: WorldRef) -> cython.void:
    """List those that were put to sleep, and did not come to rest. Tracks do not wake them."""
    world.dormant_bodies.clear()
    slot: cython.int
    for slot in world.body_order:
        body: BodyRef = world.bodies.ref(slot)
        if is_asleep(body) and body.rest_timer.time + body.jitter_timer.time == 0:
            world.dormant_bodies.append(slot)


def keep_dormant_bodies(world: WorldRef) -> cython.void:
    """Put those of `list_dormant_bodies` that have been woken back to sleep."""
    slot: cython.int
    for slot in world.dormant_bodies:
        if world.bodies[slot].awake:
            set_sleeping(world, world.bodies.ref(slot), True)
