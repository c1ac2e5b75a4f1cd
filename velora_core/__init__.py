"""Velora's rigid-body engine. It needs NumPy, and knows nothing of Blender."""

from ._body import RigidBody
from ._bounds import Box3
from ._character import CharacterController
from ._collider import Collider, ColliderOptions
from ._decomposing.decomposition import Decomposition, concavity, decompose
from ._errors import (
    BackendError,
    InvalidMassError,
    InvalidMeshError,
    InvalidValueError,
    InvalidWorldError,
    RemovedError,
    UnknownKeyWarning,
    UnsavedWarning,
    UnsupportedError,
    VeloraError,
)
from ._events.kinds import CollisionEvent, ContactEvent, JointBreakEvent, TriggerEvent
from ._events.signals import BodySignals, CharacterSignals, ColliderSignals, Signal
from ._fitting import SHORTHANDS, fit_collider
from ._hooks import Behavior, Plugin
from ._joints.base import Joint, JointOptions
from ._joints.frames import (
    ConeTwistJoint,
    FixedJoint,
    FrameJoint,
    FrameOptions,
    GlueJoint,
    HingeJoint,
    SixDofJoint,
    SliderJoint,
)
from ._joints.tethers import DistanceJoint, TargetJoint
from ._joints.values import (
    AxisMotion,
    JointDrive,
    JointFrame,
    JointLimits,
    JointMeasurement,
    OrientationDrive,
)
from ._keyframes import Keyframes
from ._mass import DEFAULT_DENSITY, MassProperties
from ._maths.bvh import BVH, TriangleHit
from ._maths.closest import (
    box_intersects_triangle,
    closest_point_on_box,
    closest_point_on_segment,
    closest_point_on_triangle,
    closest_points_between_segments,
    closest_points_segment_box,
    closest_points_segment_triangle,
)
from ._maths.obb import OBB
from ._maths.pairs import contact, time_of_impact_between
from ._maths.ray import Ray
from ._queries import QueryFilter
from ._ray_batch import RayHits
from ._records import ColliderPose, Contact, ContactNormal, ContactPoint, Hit, Profile
from ._saving.files import dump_record, load_record, load_world, save_world
from ._saving.parts import (
    body_from_json,
    character_from_json,
    collider_from_json,
    joint_from_json,
    part_to_json,
)
from ._saving.reader import world_from_json
from ._saving.unknown_keys import UnknownKey, unknown_keys
from ._shapes import (
    ROUND_ROLLING_RESISTANCE,
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    ConvexFace,
    CylinderCollider,
    PlaneCollider,
    SphereCollider,
)
from ._tessellation import TriangleMesh, for_each_triangle
from ._topology import MeshTopology, analyze_topology
from ._triangle_shapes import HeightfieldCollider, MeshCollider
from ._vectors import Quat, Vec3
from ._version import __version__
from ._voxels import DEFAULT_CELLS_ALONG_LONGEST_SIDE, Voxels
from ._world import World

# isort: split
# Last, since they are written on the names above.
from ._behaviors import Buoyancy, Foil, Medium, Polar, Vehicle, Water, Wave, Waves, Wheel, Wind

__all__ = [
    "BVH",
    "DEFAULT_CELLS_ALONG_LONGEST_SIDE",
    "DEFAULT_DENSITY",
    "OBB",
    "ROUND_ROLLING_RESISTANCE",
    "SHORTHANDS",
    "AxisMotion",
    "BackendError",
    "Behavior",
    "BodySignals",
    "Box3",
    "BoxCollider",
    "Buoyancy",
    "CapsuleCollider",
    "CharacterController",
    "CharacterSignals",
    "Collider",
    "ColliderOptions",
    "ColliderPose",
    "ColliderSignals",
    "CollisionEvent",
    "ConeCollider",
    "ConeTwistJoint",
    "Contact",
    "ContactEvent",
    "ContactNormal",
    "ContactPoint",
    "ConvexCollider",
    "ConvexFace",
    "CylinderCollider",
    "Decomposition",
    "DistanceJoint",
    "FixedJoint",
    "Foil",
    "FrameJoint",
    "FrameOptions",
    "GlueJoint",
    "HeightfieldCollider",
    "HingeJoint",
    "Hit",
    "InvalidMassError",
    "InvalidMeshError",
    "InvalidValueError",
    "InvalidWorldError",
    "Joint",
    "JointBreakEvent",
    "JointDrive",
    "JointFrame",
    "JointLimits",
    "JointMeasurement",
    "JointOptions",
    "Keyframes",
    "MassProperties",
    "Medium",
    "MeshCollider",
    "MeshTopology",
    "OrientationDrive",
    "PlaneCollider",
    "Plugin",
    "Polar",
    "Profile",
    "Quat",
    "QueryFilter",
    "Ray",
    "RayHits",
    "RemovedError",
    "RigidBody",
    "Signal",
    "SixDofJoint",
    "SliderJoint",
    "SphereCollider",
    "TargetJoint",
    "TriangleHit",
    "TriangleMesh",
    "TriggerEvent",
    "UnknownKey",
    "UnknownKeyWarning",
    "UnsavedWarning",
    "UnsupportedError",
    "Vec3",
    "Vehicle",
    "VeloraError",
    "Voxels",
    "Water",
    "Wave",
    "Waves",
    "Wheel",
    "Wind",
    "World",
    "__version__",
    "analyze_topology",
    "body_from_json",
    "box_intersects_triangle",
    "character_from_json",
    "closest_point_on_box",
    "closest_point_on_segment",
    "closest_point_on_triangle",
    "closest_points_between_segments",
    "closest_points_segment_box",
    "closest_points_segment_triangle",
    "collider_from_json",
    "concavity",
    "contact",
    "decompose",
    "dump_record",
    "fit_collider",
    "for_each_triangle",
    "joint_from_json",
    "load_record",
    "load_world",
    "part_to_json",
    "save_world",
    "time_of_impact_between",
    "unknown_keys",
    "world_from_json",
]
