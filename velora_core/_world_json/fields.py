"""The keys of the format. Each is also the name of a constructor's argument and of an attribute."""

from .._world.collider import Collider
from .._world.collider_shapes import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    CylinderCollider,
    PlaneCollider,
    SphereCollider,
)

FORMAT = "velora-world"
VERSION = 3

SETTINGS = (
    "gravity",
    "drag",
    "floor",
    "fixed_step",
    "max_sub_steps",
    "solver",
    "solver_substeps",
    "bounce_threshold",
)
BODY = (
    "id",
    "name",
    "position",
    "rotation",
    "velocity",
    "angular_velocity",
    "density",
    "drag",
    "angular_drag",
    "gravity",
    "use_gravity",
    "gravity_scale",
    "floor",
    "slope_limit",
    "stands",
    "step_height",
    "snap_distance",
    "push_strength",
    "rolls",
    "lock_position",
    "lock_rotation",
    "can_sleep",
    "friction",
    "restitution",
    "rolling_resistance",
)
COLLIDER = (
    "id",
    "name",
    "position",
    "rotation",
    "friction",
    "restitution",
    "rolling_resistance",
    "surface_velocity",
    "layers",
    "collides_with",
    "trigger",
    "enabled",
)
CHARACTER = (
    "radius",
    "height",
    "crouch_height",
    "speed",
    "sprint_speed",
    "crouch_speed",
    "acceleration",
    "deceleration",
    "air_control",
    "jump_speed",
    "jump_buffer",
    "coyote_time",
    "reach",
    "throw_speed",
)
HEIGHTFIELD = ("cell_size", "cell_depth", "thickness", "axis")
MASS_PROPERTIES = ("mass", "center", "inertia")
PRIMITIVES: dict[str, tuple[type[Collider], tuple[str, ...]]] = {
    "box": (BoxCollider, ("width", "height", "depth")),
    "sphere": (SphereCollider, ("radius",)),
    "capsule": (CapsuleCollider, ("radius", "height", "axis")),
    "cylinder": (CylinderCollider, ("radius", "height", "axis")),
    "cone": (ConeCollider, ("radius", "height", "axis")),
    "plane": (PlaneCollider, ("axis",)),
}
# The keys that each type of shape and of medium has, besides "type".
SHAPES = {kind: names for kind, (_, names) in PRIMITIVES.items()} | {
    "convex": ("geometry", "matrix"),
    "mesh": ("geometry", "mesh", "matrix"),
    "heightfield": ("geometry", "height_scale", *HEIGHTFIELD),
}
MEDIA = {
    "water": ("density", "current", "height", "bounds"),
    "wind": ("density", "velocity", "gustiness"),
}
