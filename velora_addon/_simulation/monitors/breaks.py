"""Notes which joints and bonds break, and when."""

import math

import velora_core as core

from ..._model.description import Clock
from ..._model.joints import Break
from ..._model.problems import Problem
from ..._model.spatial import Triple
from ..building.connections import BondOwner

_NAMED = 5
_X = core.Vec3(1.0, 0.0, 0.0)


class BreakMonitor:
    def __init__(self, world: core.World, clock: Clock, bond_count: int) -> None:
        self._world, self._clock, self._bond_count = world, clock, bond_count
        self.breaks: list[Break] = []
        self._joints: list[Break] = []
        # For each bond that is not a fracture's: the frame, and the names of its dynamic bodies.
        self._bonds: list[tuple[float, list[str]]] = []
        if world.joints:
            world.on("joint_break", self._note)

    def resume(self, earlier: "BreakMonitor", frame: float) -> None:
        """Take over another's breaks up to a frame."""
        self.breaks = [each for each in earlier.breaks if each.frame <= frame]
        self._joints = [each for each in earlier._joints if each.frame <= frame]
        self._bonds = [each for each in earlier._bonds if each[0] <= frame]

    def problems(self) -> list[Problem]:
        found = []
        if self._joints:
            first = [
                f'"{each.joint}" at frame {first_whole_frame(each.frame)}'
                for each in self._joints[:_NAMED]
            ]
            others = len(self._joints) - _NAMED
            if others > 0:
                first.append(
                    f"and {others} more up to frame {first_whole_frame(self._joints[-1].frame)}"
                )
            names = tuple(each.joint for each in self._joints)
            fix = "If that is not intended, raise the Force and Torque under Breakable."
            found.append(Problem("NOTICE", names, f"A load broke {', '.join(first)}.", fix))
        if frames := [frame for frame, _ in self._bonds]:
            start, end = first_whole_frame(frames[0]), first_whole_frame(frames[-1])
            when = f"at frame {start}" if start == end else f"from frame {start} to {end}"
            cause = f"{len(frames):,} of {self._bond_count:,} glue bonds broke {when}."
            fix = "For less damage, raise the glue's Strength."
            pieces = {name for _, names in self._bonds for name in names}
            found.append(Problem("NOTICE", tuple(pieces), cause, fix))
        return found

    def _note(self, event: core.JointBreakEvent) -> None:
        joint, frame = event.joint, self._clock.frame_at(self._world.step_count)
        meters = self._world.meters_per_unit
        force, torque = math.hypot(*event.force) * meters, math.hypot(*event.torque) * meters**2
        if not isinstance(joint, core.GlueJoint):
            if isinstance(joint.owner, BondOwner):
                return  # reinforcement, whose crack has been noted
            self._joints.append(Break(str(joint.name), frame, force, torque))
            self.breaks.append(self._joints[-1])
            return
        a, frame_a = joint.body_a, joint.frame_a
        pair = (a, joint.body_b) if joint.body_b else (a,)
        names = [str(body.name or body.id) for body in pair]
        (ax, ay, az), (bx, by, bz) = pair[0].velocity, pair[-1].velocity
        self.breaks.append(
            Break(
                "+".join(names),
                frame,
                force,
                torque,
                _triple(a.point_to_world(frame_a.position)),
                joint.area * meters**2,
                event.energy * meters**2,
                _triple(a.vector_to_world(frame_a.rotation.rotate(_X))),
                ((ax + bx) / 2, (ay + by) / 2, (az + bz) / 2),
                joint.owner.objects if isinstance(joint.owner, BondOwner) else tuple(names),
            )
        )
        if not (isinstance(joint.owner, BondOwner) and joint.owner.is_fracture):
            self._bonds.append((frame, [str(each.name) for each in pair if each.type == "dynamic"]))


def _triple(vector: core.Vec3) -> Triple:
    return vector.x, vector.y, vector.z


def first_whole_frame(frame: float) -> int:
    """Return the first whole frame that shows an event."""
    return math.ceil(frame - 1e-6)
