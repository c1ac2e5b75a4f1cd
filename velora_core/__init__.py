"""Velora's rigid-body engine. It needs NumPy, and knows nothing of Blender."""

from ._body import RigidBody
from ._collider import Collider, ColliderOptions
from ._errors import (
    InvalidMassError,
    InvalidMeshError,
    InvalidValueError,
    InvalidWorldError,
    RemovedError,
    VeloraError,
)
from ._mass import DEFAULT_DENSITY, MassProperties
from ._saving.files import load_world, save_world
from ._saving.reader import world_from_json
from ._shapes import (
    ROUND_ROLLING_RESISTANCE,
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    MeshCollider,
    PlaneCollider,
    SphereCollider,
)
from ._vectors import Quat, Vec3
from ._version import __version__
from ._world import Contact, World

__all__ = [
    "DEFAULT_DENSITY",
    "ROUND_ROLLING_RESISTANCE",
    "BoxCollider",
    "CapsuleCollider",
    "Collider",
    "ColliderOptions",
    "ConeCollider",
    "Contact",
    "ConvexCollider",
    "CylinderCollider",
    "InvalidMassError",
    "InvalidMeshError",
    "InvalidValueError",
    "InvalidWorldError",
    "MassProperties",
    "MeshCollider",
    "PlaneCollider",
    "Quat",
    "RemovedError",
    "RigidBody",
    "SphereCollider",
    "Vec3",
    "VeloraError",
    "World",
    "__version__",
    "load_world",
    "save_world",
    "world_from_json",
]
