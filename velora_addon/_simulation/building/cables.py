"""Joins the segments of cables to each other, and their ends to what holds them."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

import numpy as np

import velora_core as core

from ..._model.cables import Cable, Holder
from ..._model.description import Body
from ..._model.gravity import EARTH_GRAVITY
from ..._model.problems import Problem

# In metres: the minimum of a segment's mass x length / the load's mass. Below it, a joint would
# stretch by over 0.6% even at the most substeps, so the cable is made heavier. Its mass is raised
# to at most _MAX_ADDED of the load's, which hardly shows.
_MIN_MOMENT, _MAX_ADDED = 1e-5, 0.05
# A segment's moment of inertia over mass times length squared. A rod's is 1/12, with which it
# would vibrate twice as fast under tension.
_INERTIA = 1 / 3
# A joint's damping = _DAMPING_TIME (s) x its stiffness + _MIN_DAMPING (1/s) x segment inertia.
_DAMPING_TIME, _MIN_DAMPING = 0.03, 20.0
# In segment lengths: how far a joint may open. A taut cable sags by many times its stretch.
_MAX_GAP = 2e-4
# In cable radii: an end this close to a moving body was probably meant to touch it.
_NEAR_MISS = 8


class CableBuilder:
    def __init__(self, world: core.World, pairs: list[tuple[Body, core.RigidBody]]) -> None:
        self._world, self._pairs = world, pairs
        self._rigids = {body.key: rigid for body, rigid in pairs}
        self._bodies = {rigid: body for body, rigid in pairs}
        self.problems: list[Problem] = []

    def add(self, cable: Cable) -> None:
        if not self._rigids.keys() >= set(cable.keys):
            return  # the engine refused a segment, and that has been reported
        segments = [self._rigids[key] for key in cable.keys]
        up = core.Vec3(*(float(axis == self._world.up) for axis in "xyz"))
        halves = [up * (length / 2) for length in cable.lengths.tolist()]
        nodes = [each.point_to_world(-half) for each, half in zip(segments, halves, strict=True)]
        nodes.append(segments[-1].point_to_world(halves[-1]))
        first, end, held = 0, len(segments), []
        for side, holder in enumerate(() if cable.is_closed else cable.holders):
            if holder != "FREE":
                order = -1 if side else 1
                body, buried = self._attach(cable, holder, segments[::order], nodes[::order])
                inner = max(buried - 1, 0)
                first, end = (first, end - inner) if side else (inner, end)
                held.append(body)
        is_held = any(body is None or body.type != "dynamic" for body in held)
        density = self._set_masses(cable, segments, nodes, held)
        for segment in segments if is_held else ():
            segment.drag = (segment.drag or 0) + cable.damping
        rows = [*range(first, end), *[0] * cable.is_closed]
        for one, other in pairwise(rows):
            length, a, b = float(cable.lengths.mean()), segments[one], segments[other]
            weight = density * EARTH_GRAVITY / self._world.meters_per_unit
            stiffness = weight * cable.bending_length**3 / length
            damping = stiffness * _DAMPING_TIME + _MIN_DAMPING * density * length**3 * _INERTIA
            # The rest pose is the drawn one, or the straight one that is nearest to it.
            bend = a.rotation.inverse() * b.rotation
            if not cable.keeps_shape:
                bend = core.Quat.from_to(bend.rotate(up), up) * bend
            self._world.add(
                core.ConeTwistJoint(
                    a,
                    b,
                    frame_a=core.JointFrame(halves[one], bend),
                    frame_b=core.JointFrame(-halves[other], core.Quat(0, 0, 0, 1)),
                    orientation_drive=core.OrientationDrive(stiffness=stiffness, damping=damping),
                    max_gap=_MAX_GAP * length,
                    collide_connected=False,
                )
            )

    def _attach(
        self, cable: Cable, holder: Holder, segments: list[core.RigidBody], nodes: list[core.Vec3]
    ) -> tuple[core.RigidBody | None, int]:
        """Hold the first of the segments. Returns the holder, and how many lie inside it.

        Those are welded to it and collide with nothing, so the cable bends where it comes out.
        """
        own = set(segments)
        touched = [b for b in self._near(nodes[0], 2 * cable.radius) if b not in own]
        body = self._holder(cable, holder, touched, nodes[0])
        around = body or next((each for each in touched if each.type == "static"), None)
        if holder == "AUTO" and not touched:
            self._report_near_miss(cable, nodes[0])
        inside = takewhile(lambda each: around in self._near(each.position, 1e-6), segments)
        count = sum(1 for _ in inside)
        count = count if 2 * count + 1 < len(segments) else 0
        for segment in segments[:count]:
            segment.colliders[0].layers = ()
            self._world.add(core.FixedJoint(segment, body or around))
        # A joint with all axes free only turns collisions off, in a way that glTF can hold.
        free: Any = {"linear": ("free",) * 3, "angular": ("free",) * 3}
        kind: Any = partial(core.SixDofJoint, **free) if count else core.ConeTwistJoint
        ends = segments[count], body or around
        self._world.add(kind(*ends, anchor=nodes[count], collide_connected=False))
        return body, count

    def _report_near_miss(self, cable: Cable, end: core.Vec3) -> None:
        near = (self._bodies[each] for each in self._near(end, _NEAR_MISS * cable.radius))
        if missed := next((it for it in near if it.type != "static" and not it.segment), None):
            cause = f'An end just misses "{missed.subject}", and so stays where it is.'
            fix = "Move that end into it, or choose what the end holds."
            self.problems.append(Problem("NOTICE", (cable.name,), cause, fix))

    def _near(self, point: core.Vec3, radius: float) -> list[core.RigidBody]:
        return [each.body for each in self._world.overlap_sphere(point, radius) if each.body]

    def _holder(
        self, cable: Cable, holder: Holder, touched: list[core.RigidBody], point: core.Vec3
    ) -> core.RigidBody | None:
        if holder == "WORLD":
            return None
        if holder == "AUTO":
            # Another cable counts only if nothing else is there, and static bodies are the world.
            ranked = sorted(touched, key=lambda each: self._bodies[each].segment is not None)
            return ranked[0] if ranked and ranked[0].type != "static" else None
        # Of an object that is several bodies, take the nearest.
        found = [rigid for body, rigid in self._pairs if body.owner == holder]
        if not found:
            cause = "The object that holds one of its ends is missing, or cannot be simulated."
            fix = "Choose another. The world holds that end meanwhile."
            self.problems.append(Problem("WARNING", (cable.name,), cause, fix))
        return min(found, key=lambda each: each.position.distance_to(point), default=None)

    def _set_masses(
        self,
        cable: Cable,
        segments: list[core.RigidBody],
        nodes: list[core.Vec3],
        held: list[core.RigidBody | None],
    ) -> float:
        """Give the segments enough mass and inertia for their load. Returns the mass per length."""
        length, total = float(cable.lengths.mean()), float(cable.lengths.sum())
        load = max((each.mass for each in self._loads(nodes, held)), default=0.0)
        needed = load * _MIN_MOMENT / self._world.meters_per_unit / length**2
        density = max(segments[0].mass / cable.lengths[0], min(needed, _MAX_ADDED * load / total))
        for segment, own in zip(segments, cable.lengths.tolist(), strict=True):
            inertia = np.eye(3) * (_INERTIA * density * own * max(own, length) ** 2)
            segment.mass_properties = core.MassProperties(
                density * own, (0, 0, 0), inertia.tolist()
            )
        return float(density)

    def _loads(
        self, nodes: list[core.Vec3], held: list[core.RigidBody | None]
    ) -> Iterator[core.RigidBody]:
        """Yield the dynamic bodies that are tied to the cable, or start beside it or above it."""
        low, high = np.min(nodes, axis=0), np.max(nodes, axis=0)
        high["xyz".index(self._world.up)] = np.inf
        tied = {body for body in held if body}
        tied |= {end for body in tied for j in body.joints for end in (j.body_a, j.body_b) if end}
        for body, rigid in self._pairs:
            if body.type == "dynamic" and not body.segment:
                place, reach = body.path[0, :3], body.shape.reach
                if rigid in tied or ((place > low - reach) & (place < high + reach)).all():
                    yield rigid
