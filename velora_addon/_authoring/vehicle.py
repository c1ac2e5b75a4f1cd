"""Make Vehicle: the active object becomes a chassis, and the rest of the selection its wheels."""

from typing import Any

import numpy as np

from .._channels import deltas
from .._channels.placing import at_first_frame
from .._model.problems import RefusedError, listed
from .._playback.session import require_not_playing
from .._reading.animation.motion import ancestors
from .._settings.behaviors import FORWARDS
from .._settings.body import body_settings, body_type, is_solid
from .._settings.members import is_vehicle

# In kg/m³: about the mean density of a vehicle's body, which is mostly air.
_DENSITY = 250.0


def make_vehicle(context: Any) -> int:
    """Set up the selection as a vehicle, and return the number of wheels."""
    require_not_playing()
    scene, chassis = context.scene, context.view_layer.objects.active
    wheels = [obj for obj in context.selected_objects if obj != chassis and is_solid(obj)]
    # A child of a selected wheel, such as a hub cap, is not a wheel itself.
    wheels = [obj for obj in wheels if not set(wheels).intersection(ancestors(obj))]
    if chassis is None or not wheels:
        raise RefusedError("Select the wheels, and last the chassis.")
    every = [chassis, *wheels]
    for objects, cause in (
        ([obj for obj in every if not obj.is_editable], "is linked from another file"),
        ([obj for obj in every if deltas.is_baked(obj)], "is baked. Use Clear Bake first"),
        ([obj for obj in wheels if obj in ancestors(chassis)], "is a parent of the chassis"),
    ):
        if objects:
            raise RefusedError(f"{listed(sorted(obj.name_full for obj in objects))} {cause}.")

    settings = body_settings(chassis)
    with at_first_frame(scene):
        if not is_vehicle(chassis):
            settings.vehicle.forward = _front(chassis, wheels, settings.vehicle.forward)
        if body_type(chassis) != "DYNAMIC" and not settings.is_property_set("density"):
            settings.density = _DENSITY
        settings.type, settings.vehicle.enabled = "DYNAMIC", True
        for wheel in wheels:
            if chassis not in ancestors(wheel):
                space = wheel.matrix_world @ wheel.matrix_basis.inverted_safe()
                wheel.parent, wheel.parent_type = chassis, "OBJECT"
                wheel.matrix_parent_inverse = chassis.matrix_world.inverted_safe() @ space
            body_settings(wheel).type, body_settings(wheel).role = "NONE", "WHEEL"
            wheel.select_set(False)  # a Material or a Type chosen next is meant for the chassis
    return len(wheels)


def _front(chassis: Any, wheels: list[Any], usual: str) -> str:
    """Return the chassis's forward axis, preferring `usual` in a near tie.

    It is the horizontal axis along which the wheels are widest, since they are thin along their
    axles.
    """
    axes = np.array(chassis.matrix_world.to_3x3().normalized())
    lengths = {}
    for name in (usual, "NEG_Y", "POS_X", "POS_Z"):
        if abs((way := axes @ FORWARDS[name])[2]) < 0.7:
            boxes = (np.array(w.bound_box) @ np.array(w.matrix_world.to_3x3()).T for w in wheels)
            lengths[name] = sum(np.ptp(box @ way) for box in boxes)
    longest = max(lengths.values(), default=0)
    return next((name for name, length in lengths.items() if length > 0.95 * longest), usual)
