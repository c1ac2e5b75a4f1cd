"""Gives triggers their actions. On the timeline they only launch bodies and weaken glue."""

from dataclasses import asdict

import velora_core as core

from .base import Context, LevelSystem


class TriggerSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        description = context.description
        rigids = {body.key: rigid for body, rigid in context.pairs}
        # By key, the first action of each trigger, which does all but play its other targets.
        self.actions: dict[int, core.TriggerAction] = {}
        for key, own in description.direction.bodies.items():
            if not own.action or key not in rigids:
                continue
            settings = asdict(own.action)
            targets = [rigids.get(each) for each in settings.pop("targets")]
            settings["requires"] = rigids.get(settings["requires"])
            if not description.is_game:
                targets, settings = [], settings | {"requires": None, "is_collectible": False}
            for target in targets or [None]:
                action = rigids[key].add_behavior(core.TriggerAction(target=target, **settings))
                self.actions.setdefault(key, action)
                shared = ("playback", "requires", "reacts_to_bodies")
                settings = {name: settings[name] for name in shared}
