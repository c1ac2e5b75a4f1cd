"""Lets another engine take a world's steps: `World(backend=...)`.

Implement `Backend`, check it with `velora_core.conformance`, and register it so that worlds that
use it can be loaded.
"""

from ._backends.features import FEATURES
from ._backends.registry import register_backend
from ._world.backend_protocol import Backend, BodySpec, ColliderSpec, StepSettings

__all__ = ["FEATURES", "Backend", "BodySpec", "ColliderSpec", "StepSettings", "register_backend"]
