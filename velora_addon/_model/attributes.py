"""The attributes by which nodes direct instances, and those in which they get results back."""

from typing import NamedTuple


class NamedAttribute(NamedTuple):
    name: str
    label: str
    description: str
    default: float = 0.0  # of its socket in the node group that sets it
    is_vector: bool = False


# By the setting that each overrides.
SETTINGS = {
    "mass": NamedAttribute("velora_mass", "Mass", "In kilograms. 0 leaves it to the object", 1.0),
    "density": NamedAttribute(
        "velora_density", "Density", "In kg/m³. 0 leaves it to the object", 1000.0
    ),
    "friction": NamedAttribute("velora_friction", "Friction", "0 is ice and 1 rubber", 0.5),
    "restitution": NamedAttribute("velora_bounce", "Bounce", "The share of speed kept, 0 to 1"),
    "velocity": NamedAttribute(
        "velora_velocity", "Velocity", "In world axes, given at the release", is_vector=True
    ),
    "spin": NamedAttribute(
        "velora_spin", "Spin", "In radians a second about the world's axes", is_vector=True
    ),
    "release": NamedAttribute(
        "velora_release_frame", "Frame", "The last frame at which it follows its nodes", 1.0
    ),
    "follow": NamedAttribute(
        "velora_follow", "Follow", "Pulls it to where its nodes put it: 0 is free, and 1 tight", 0.1
    ),
}

NEVER_HIT = 1e6  # the frames since the last hit of a body that has had none
RESULTS = (
    NamedAttribute("velora_speed", "Speed", "In units a second"),
    NamedAttribute("velora_age", "Age", "Frames since it appeared"),
    NamedAttribute("velora_hit_frame", "Hit Frame", "The frame of its last hit, or 0"),
    NamedAttribute("velora_hit_age", "Since Hit", "Frames since its last hit, or a million"),
    NamedAttribute("velora_hit_speed", "Hit Strength", "How much that hit changed its velocity"),
)
