"""Checks that the engine is installed and has the add-on's version."""

import platform
from importlib.metadata import distributions
from typing import Any

_RESTART = "Restart Blender to finish updating Velora"


def require_engine(version: str) -> bool:
    """Return True if the engine is usable, or False if its update needs a restart.

    Otherwise raise.
    """
    try:
        import velora_core
    except ImportError as error:
        raise RuntimeError(
            f"Velora's engine could not be loaded. Install the Velora zip for {_platform_name()}, "
            f"then restart Blender. ({error})"
        ) from error
    if velora_core.__version__ == version:
        return True
    # Extensions share one site-packages, and Python keeps a loaded module until Blender closes.
    if any(each.version == version for each in distributions(name="velora-core")):
        return False
    raise RuntimeError(
        f"The Velora add-on is version {version}, but the loaded engine is version "
        f"{velora_core.__version__}. Restart Blender; if this remains, remove every other "
        "copy of Velora and install this one again."
    )


def ask_for_restart() -> None:
    """Show a restart notice in the 3D viewport's header.

    Raising an error instead would make Blender disable the add-on and discard its preferences.
    """
    withdraw_request()
    print(f"{_RESTART}.")
    _header().append(_draw_request)
    _redraw_areas()


def withdraw_request() -> None:
    _header().remove(_draw_request)


def _header() -> Any:
    import bpy

    return bpy.types.VIEW3D_MT_editor_menus


def _redraw_areas() -> None:
    """Blender does not redraw a header when a function is appended to it."""
    import bpy

    manager: Any = bpy.context.window_manager
    for window in manager.windows if manager else ():
        for area in window.screen.areas:
            area.tag_redraw()


def _draw_request(menu: Any, _context: object) -> None:
    row = menu.layout.row()
    row.alert = True
    row.label(text=_RESTART, icon="ERROR")


def _platform_name() -> str:
    """Return the platform as it is spelled in the names of the release zips."""
    system, machine = platform.system().lower(), platform.machine().lower()
    system = {"darwin": "macos"}.get(system, system)
    machine = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(machine, machine)
    return f"{system}_{machine}"
