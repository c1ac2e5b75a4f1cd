"""Borrows a 3D viewport's view, and gives it back exactly."""

import math
from typing import Any

import bpy

from .._model import spatial
from .._model.character import yaw_towards
from .._model.spatial import Array

# A viewport shows what a camera with a sensor of this many millimetres would.
_SENSOR = 72.0
# In the order in which they are put back: a side view snaps to the rotation that it finds.
_SETTINGS = (
    *("lens", "clip_start", "clip_end", "lock_cursor", "show_gizmo", "overlay.show_overlays"),
    *("region_3d.view_location", "region_3d.view_distance", "region_3d.view_rotation"),
    *(
        "region_3d.is_orthographic_side_view",
        "region_3d.view_rotation",
        "region_3d.view_perspective",
    ),
)


def find_viewport(context: Any) -> Any:
    """The area that was asked from, or else the window's largest 3D viewport."""
    if context.area and context.area.type == "VIEW_3D":
        return context.area
    areas = [area for area in context.window.screen.areas if area.type == "VIEW_3D"]
    return max(areas, key=lambda area: area.width * area.height, default=None)


def view_yaw(space: Any) -> float:
    """Which way the view faces. Seen from above, that is up the screen."""
    right = space.region_3d.view_matrix[0]
    return yaw_towards(-right[1], right[0])


class Viewport:
    """Holds addresses only: Python is not told when an area is closed, and would crash on it."""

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
        """None once it is closed, shows another editor, or is on a screen that is not shown."""
        window = self.window
        areas = window.screen.areas if window else ()
        return next((area for area in areas if self.is_shown_in(area.spaces.active)), None)

    @property
    def region(self) -> Any:
        """Of a quad view, the one that can be turned."""
        area = self.area
        drawn = [region for region in area.regions if region.type == "WINDOW"] if area else [None]
        return drawn[-1]

    def is_shown_in(self, space: Any) -> bool:
        return space is not None and space.as_pointer() == self._space

    def is_under(self, x: int, y: int) -> bool:
        """Whether a point of the window is on the picture, and not on a panel over it."""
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
            # Assigning one of these redraws more than the picture.
            if not math.isclose(getattr(space, name), value, rel_tol=1e-5):
                setattr(space, name, value)
        if view.view_perspective != "PERSP":
            view.view_perspective = "PERSP"
        view.view_location, view.view_distance = pose[:3], 0.0
        view.view_rotation = spatial.to_channels(pose[3:], "QUATERNION")
        area.tag_redraw()

    def restore(self) -> None:
        """Also if its area now shows another editor, or its window another screen."""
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
