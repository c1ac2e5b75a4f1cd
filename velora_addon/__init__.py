"""Velora's Blender add-on. Importing it needs neither bpy nor the engine; registering does."""

import sys as _sys

from . import _engine

__all__ = ["__version__", "register", "unregister"]
__version__ = "0.3.0"


def register() -> None:
    """Add Velora's settings, operators, panels and handlers. A second call does nothing."""
    if not _engine.require_engine(__version__):
        _engine.ask_for_restart()
        return
    from . import _registration

    _registration.register()


def unregister() -> None:
    """Put every previewed object back at rest and remove all that `register` added."""
    _engine.withdraw_request()
    # While a restart is pending, the rest of the add-on must not be imported against the old
    # engine.
    if registration := _sys.modules.get(f"{__name__}._registration"):
        registration.unregister()
