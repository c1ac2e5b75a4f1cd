"""Velora's rigid-body engine. It needs NumPy, and knows nothing of Blender."""

from ._backends.context import context_for as _context_for
from ._base.vectors import Quat, Vec3
from ._behaviors import saving as _saved_behaviors
from ._behaviors.activation import Activation, Follow
from ._behaviors.buoyancy import Buoyancy
from ._behaviors.driver import Driver
from ._behaviors.foil import Foil
from ._behaviors.media import Medium, Water, Wave, Waves, Wind
from ._behaviors.polar import Polar
from ._behaviors.trigger_action import TriggerAction
from ._behaviors.vehicle import Vehicle
from ._behaviors.wheel import Wheel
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
from ._geometry.aabb import Box3
from ._geometry.closest_points import (
    box_intersects_triangle,
    closest_point_on_box,
    closest_point_on_segment,
    closest_point_on_triangle,
    closest_points_between_segments,
    closest_points_segment_box,
    closest_points_segment_triangle,
)
from ._geometry.mass_properties import DEFAULT_DENSITY, MassProperties
from ._geometry.obb import OBB
from ._geometry.ray import Ray
from ._geometry.results import ColliderPose, ContactPoint
from ._geometry.tessellation import TriangleMesh, for_each_triangle
from ._geometry.topology import MeshTopology, analyze_topology
from ._geometry.voxels import DEFAULT_CELLS_ALONG_LONGEST_SIDE, Voxels
from ._joints.frame_joints import (
    ConeTwistJoint,
    FixedJoint,
    FrameJoint,
    FrameOptions,
    GlueJoint,
    HingeJoint,
    SixDofJoint,
    SliderJoint,
)
from ._joints.point_joints import DistanceJoint, TargetJoint
from ._joints.values import (
    AxisMotion,
    JointDrive,
    JointFrame,
    JointLimits,
    JointMeasurement,
    OrientationDrive,
)
from ._mesh_tools.bvh import BVH, TriangleHit
from ._mesh_tools.decomposition import Decomposition, concavity, decompose, has_mating_features
from ._version import __version__
from ._world import custom_shape_calls as _custom_shape_calls
from ._world.body import RigidBody
from ._world.character import CharacterController
from ._world.collider import Collider, ColliderOptions
from ._world.collider_fitting import SHORTHANDS, fit_collider
from ._world.collider_meshes import HeightfieldCollider, MeshCollider
from ._world.collider_pairs import contact, time_of_impact_between
from ._world.collider_shapes import (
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
from ._world.context import services as _services
from ._world.event_signals import BodySignals, CharacterSignals, ColliderSignals, Signal
from ._world.events import CollisionEvent, ContactEvent, JointBreakEvent, TriggerEvent
from ._world.force_field import Absorber, FieldSites, ForceField
from ._world.hooks import Behavior, Plugin
from ._world.joint import Joint, JointOptions
from ._world.keyframes import Keyframes
from ._world.marker import Marker
from ._world.queries import QueryFilter
from ._world.ray_batch import RayHits
from ._world.results import Contact, ContactNormal, Hit, Profile
from ._world.track import Track
from ._world.world import World
from ._world_json.files import load_record, load_world, save_world
from ._world_json.formatting import dump_record
from ._world_json.parts import (
    body_from_json,
    character_from_json,
    collider_from_json,
    joint_from_json,
    part_to_json,
)
from ._world_json.reader import world_from_json
from ._world_json.unknown_keys import UnknownKey, unknown_keys
from ._world_json.writer import world_record as _world_record

__all__ = [
    "BVH",
    "DEFAULT_CELLS_ALONG_LONGEST_SIDE",
    "DEFAULT_DENSITY",
    "OBB",
    "ROUND_ROLLING_RESISTANCE",
    "SHORTHANDS",
    "Absorber",
    "Activation",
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
    "Driver",
    "FieldSites",
    "FixedJoint",
    "Foil",
    "Follow",
    "ForceField",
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
    "Marker",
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
    "Track",
    "TriangleHit",
    "TriangleMesh",
    "TriggerAction",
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
    "has_mating_features",
    "joint_from_json",
    "load_record",
    "load_world",
    "part_to_json",
    "save_world",
    "time_of_impact_between",
    "unknown_keys",
    "world_from_json",
]

# The lower packages never import the higher ones, so they are connected here.
_services.backend_context = _context_for
_services.world_record = _world_record
_custom_shape_calls.register()
_saved_behaviors.register()
