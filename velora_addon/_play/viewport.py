"""Takes over the view of a 3D viewport for play mode, and restores it exactly afterwards."""

import math
from typing import Any

import bpy

from .._model import spatial
from .._model.character import yaw_towards
from .._model.spatial import Array

# The sensor width, in millimetres, that relates a viewport's lens to its field of view.
_SENSOR = 72.0
# These are restored in this order. view_rotation appears twice because enabling a side view snaps
# the current rotation to an axis.
_SETTINGS = (
    *("lens", "clip_start", "clip_end", "lock_cursor", "show_gizmo", "overlay.show_overlays"),
    *("region_3d.view_location", "region_3d.view_distance", "region_3d.view_rotation"),
    *("region_3d.is_orthographic_side_view", "region_3d.view_rotation"),
    "region_3d.view_perspective",
)


def find_viewport(context: Any) -> Any:
    """Return the context's area if it is a 3D viewport, or else the window's largest one."""
    if context.area and context.area.type == "VIEW_3D":
        return context.area
    areas = [area for area in context.window.screen.areas if area.type == "VIEW_3D"]
    return max(areas, key=lambda area: area.width * area.height, default=None)


def view_yaw(space: Any) -> float:
    """Return the view's yaw. In a top view, forward is up on the screen."""
    right = space.region_3d.view_matrix[0]
    return yaw_towards(-right[1], right[0])


class Viewport:
    """The viewport in use.

    It stores addresses and not Blender objects, because Python is not told when an area is closed,
    and using a freed one would crash.
    """

    def __init__(self, window: Any, space: Any) -> None:
        self._window, self._space = window.as_pointer(), space.as_pointer()
        self._kept = [(path, _copy(getattr(*_owner(space, path)))) for path in _SETTINGS]
        self._followed = space.lock_object.session_uid if space.lock_object else None
        self._clip_end = space.clip_end

    @property
    def window(self) -> Any:
        manager: Any = bpy.context.window_manager
        return next((each for each in manager.windows if each.as_pointer() == self._window), None)

    @property
    def area(self) -> Any:
        """The area, or None if it was closed, shows another editor or is on an inactive screen."""
        window = self.window
        areas = window.screen.areas if window else ()
        return next((area for area in areas if self.is_shown_in(area.spaces.active)), None)

    @property
    def region(self) -> Any:
        """The main region. In a quad view, it is the one that can be rotated."""
        area = self.area
        drawn = [region for region in area.regions if region.type == "WINDOW"] if area else [None]
        return drawn[-1]

    def is_shown_in(self, space: Any) -> bool:
        return space is not None and space.as_pointer() == self._space

    def is_under(self, x: int, y: int) -> bool:
        """Whether a point of the window is over the main region, and not a panel on top of it."""
        regions = [
            each
            for each in self.area.regions
            if 0 <= x - each.x < each.width and 0 <= y - each.y < each.height
        ]
        return regions == [self.region]

    def take_over(self) -> None:
        space = self.area.spaces.active
        space.lock_object, space.lock_cursor = None, False
        space.show_gizmo = space.overlay.show_overlays = False
        space.region_3d.is_orthographic_side_view = False

    def look(self, pose: Array, field_of_view: float, near: float, far: float) -> None:
        area = self.area
        space, view = area.spaces.active, area.spaces.active.region_3d
        lens = _SENSOR / 2 / math.tan(field_of_view / 2)
        for name, value in (
            ("lens", lens),
            ("clip_start", near),
            ("clip_end", max(far, self._clip_end)),
        ):
            # Assign only on a change, since each assignment redraws more than the main region.
            if not math.isclose(getattr(space, name), value, rel_tol=1e-5):
                setattr(space, name, value)
        if view.view_perspective != "PERSP":
            view.view_perspective = "PERSP"
        view.view_location, view.view_distance = pose[:3], 0.0
        view.view_rotation = spatial.to_channels(pose[3:], "QUATERNION")
        area.tag_redraw()

    def restore(self) -> None:
        """Restore the view, even if the area now shows another editor or its screen is inactive."""
        areas = (area for screen in bpy.data.screens for area in screen.areas)
        spaces = (space for area in areas for space in area.spaces)
        space: Any = next((each for each in spaces if self.is_shown_in(each)), None)
        if space is None or space.type != "VIEW_3D":
            return
        for path, value in self._kept:
            setattr(*_owner(space, path), value)
        if self._followed is not None:
            found = (obj for obj in bpy.data.objects if obj.session_uid == self._followed)
            space.lock_object = next(found, None)


def _owner(space: Any, path: str) -> tuple[Any, str]:
    part, _, name = path.rpartition(".")
    return getattr(space, part) if part else space, name


def _copy(value: Any) -> Any:
    return value.copy() if hasattr(value, "copy") else value
