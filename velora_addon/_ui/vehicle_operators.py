"""The operator that sets up a vehicle."""

from typing import Any

import bpy

from .._authoring.vehicle import make_vehicle
from .._model.problems import count
from .actions import Action, Result


class VELORA_OT_make_vehicle(Action, bpy.types.Operator):
    """Make the active object a chassis, and the other selected objects its wheels"""

    bl_idname = "velora.make_vehicle"
    bl_label = "Make Vehicle"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> Result:
        return self.done(f"Added {count(make_vehicle(context), 'wheel')}")


CLASSES = (VELORA_OT_make_vehicle,)
