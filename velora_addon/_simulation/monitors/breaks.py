"""Notes which joints and bonds break, and when."""

import math

import velora_core as core

from ..._model.description import Clock
from ..._model.joints import Break
from ..._model.problems import Problem

_NAMED = 5


class BreakMonitor:
    def __init__(self, world: core.World, clock: Clock, bond_count: int) -> None:
        self._world, self._clock, self._bond_count = world, clock, bond_count
        self.breaks: list[Break] = []
        self._bond_frames: list[float] = []
        self._pieces: set[str] = set()
        if world.joints:
            world.on("joint_break", self._note)

    def problems(self) -> list[Problem]:
        found = []
        if self.breaks:
            first = [
                f'"{each.joint}" at frame {first_whole_frame(each.frame)}'
                for each in self.breaks[:_NAMED]
            ]
            others = len(self.breaks) - _NAMED
            if others > 0:
                first.append(
                    f"and {others} more up to frame {first_whole_frame(self.breaks[-1].frame)}"
                )
            names = tuple(each.joint for each in self.breaks)
            fix = "If that is not intended, raise the Force and Torque under Breakable."
            found.append(Problem("NOTICE", names, f"A load broke {', '.join(first)}.", fix))
        if frames := self._bond_frames:
            start, end = first_whole_frame(frames[0]), first_whole_frame(frames[-1])
            when = f"at frame {start}" if start == end else f"from frame {start} to {end}"
            cause = f"{len(frames):,} of {self._bond_count:,} glue bonds broke {when}."
            fix = "For less damage, raise the glue's Strength."
            found.append(Problem("NOTICE", tuple(self._pieces), cause, fix))
        return found

    def _note(self, event: core.JointBreakEvent) -> None:
        joint, frame = event.joint, self._clock.frame_at(self._world.step_count)
        if isinstance(joint, core.GlueJoint):
            self._bond_frames.append(frame)
            pair = (joint.body_a, joint.body_b)
            self._pieces.update(str(b.name) for b in pair if b and b.type == "dynamic")
            return
        meters = self._world.meters_per_unit
        force, torque = math.hypot(*event.force) * meters, math.hypot(*event.torque) * meters**2
        self.breaks.append(Break(str(joint.name), frame, force, torque))


def first_whole_frame(frame: float) -> int:
    return math.ceil(frame - 1e-6)
