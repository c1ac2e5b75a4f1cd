"""Gives instances the Follow springs and the changing surfaces that their attributes ask for."""

import velora_core as core

from .base import Context, LevelSystem


class AttributeSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        for body, rigid in context.pairs:
            for name, (steps, values) in body.overrides.items():
                if name == "follow" and values.any():
                    follow = rigid.add_behavior(core.Follow(float(values[0])))
                    context.keys.add_track(follow, "strength", values, steps)
                elif len(values) > 1:
                    context.keys.add_track(rigid, name, values, steps)
