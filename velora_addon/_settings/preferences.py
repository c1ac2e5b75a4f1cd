"""The add-on's preferences: the key bindings and mouse settings of play mode."""

from typing import Any

import bpy

from .common import SETTINGS_VERSION

_props: Any = bpy.props
_ADDON = __name__.rsplit(".", 2)[0]
# If two actions have the same key, the later one gets it.
_KEYS = {
    "take": ("Pick Up", "E"),
    "throw": ("Throw", "LEFTMOUSE"),
    "forward": ("Forward", "W"),
    "back": ("Back", "S"),
    "left": ("Left", "A"),
    "right": ("Right", "D"),
    "sprint": ("Sprint", "LEFT_SHIFT"),
    "jump": ("Jump", "SPACE"),
    "crouch": ("Crouch", "C"),
    "view": ("Switch View", "V"),
    "respawn": ("Respawn", "R"),
    "mouse": ("Free Mouse", "TAB"),
}
_EVENT: Any = bpy.types.Event.bl_rna.properties["type"]
# The items keep Blender's own event numbers, which its key button writes and its keymaps store.
_EVENTS = [(item.identifier, item.name, "", item.value) for item in _EVENT.enum_items]
KEY_NAMES = {identifier: name for identifier, name, _, _ in _EVENTS}


def _assigned(preferences: Any, _context: object) -> None:
    preferences.version = max(preferences.version, SETTINGS_VERSION)


class VeloraPreferences(bpy.types.AddonPreferences):
    bl_idname = _ADDON

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.label(text="Play Mode")
        keys, column = bound_keys(), layout.column(align=True)
        for action, key in keys.items():
            row = column.row()
            row.alert = key == "ESC" or list(keys.values()).count(key) > 1
            row.prop(self, f"key_{action}", event=True)
        for name in ("mouse_sensitivity", "invert_mouse", "show_header_button"):
            layout.prop(self, name)


VeloraPreferences.__annotations__ = {
    f"key_{action}": _props.EnumProperty(
        name=label,
        description=f"The key for {label} in play mode",
        items=_EVENTS,
        default=key,
        update=_assigned,
    )
    for action, (label, key) in _KEYS.items()
} | {
    "mouse_sensitivity": _props.FloatProperty(
        name="Mouse Sensitivity",
        description="Multiplies how far the view turns as the mouse moves",
        default=1.0,
        min=0.01,
        max=20.0,
        update=_assigned,
    ),
    "invert_mouse": _props.BoolProperty(
        name="Invert Mouse", description="Push the mouse away to look down", update=_assigned
    ),
    "show_header_button": _props.BoolProperty(
        name="Walk Button in the Viewport's Header",
        description="When off, play mode starts from the sidebar or the Scene tab",
        default=True,
        update=_assigned,
    ),
    "version": _props.IntProperty(options={"HIDDEN"}),
}


def preference(name: str) -> Any:
    """Return a preference, or its default if the add-on was imported as a plain package."""
    addons: Any = bpy.context.preferences.addons  # type: ignore[union-attr]
    stored = getattr(addons.get(_ADDON), "preferences", None)
    if stored is None:
        return VeloraPreferences.__annotations__[name].keywords.get("default", False)
    return getattr(stored, name)


def bound_keys() -> dict[str, str]:
    """Return the event type that is bound to each action."""
    return {action: preference(f"key_{action}") for action in _KEYS}
