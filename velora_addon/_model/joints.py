"""Joints as plain data. Axes are those of the joint's empty.

Positions, angles and velocities are those of the body relative to its base.
"""

from dataclasses import dataclass

from .spatial import Array, Triple

LINEAR_AXES = ("linear_x", "linear_y", "linear_z")
ANGULAR_AXES = ("angular_x", "angular_y", "angular_z")
# The axes whose settings apply, for each joint type that has per-axis settings.
AXES_OF: dict[str, tuple[str, ...]] = {
    "HINGE": ("angular_z",),
    "SLIDER": ("linear_x",),
    "CONE_TWIST": ("angular_z",),
    "SIX_DOF": (*LINEAR_AXES, *ANGULAR_AXES),
}
DISTANCE_KINDS = ("ROD", "ROPE", "SPRING")


@dataclass(frozen=True)
class Axis:
    """The settings of one degree of freedom, named like their Blender properties.

    Forces are in SI units.
    """

    lock: bool = False
    use_limit: bool = False
    lower: float = 0.0
    upper: float = 0.0
    use_drive: bool = False
    drive: str = "MOTOR"
    target_velocity: float = 0.0
    target_position: float = 0.0
    use_max_force: bool = False
    max_force: float = 0.0
    frequency: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0

    @property
    def limits(self) -> tuple[float, float] | None:
        if self.lock:
            return 0.0, 0.0
        return (self.lower, self.upper) if self.use_limit else None


@dataclass(frozen=True)
class JointSettings:
    """A joint's settings at one step, named like their Blender properties.

    Forces are in SI units.
    """

    enabled: bool = True
    collide: str = "NEVER"
    collide_when_off: bool = True
    use_break: bool = False
    break_force: float = 0.0
    break_torque: float = 0.0
    friction: float = 0.0
    linear_friction: float = 0.0
    use_swing_limit: bool = False
    swing_x: float = 0.0
    swing_y: float = 0.0
    use_spring: bool = False
    spring_frequency: float = 0.0
    spring_damping: float = 0.0
    use_length: bool = False
    length: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0
    linear_x: Axis = Axis()
    linear_y: Axis = Axis()
    linear_z: Axis = Axis()
    angular_x: Axis = Axis()
    angular_y: Axis = Axis()
    angular_z: Axis = Axis()

    def axis(self, name: str) -> Axis:
        found: Axis = getattr(self, name)
        return found


@dataclass(frozen=True, eq=False)
class Joint:
    name: str
    kind: str
    body: int  # a `Body.key`, like `base`
    base: int | None  # None attaches the body to the world
    on_body: Array  # the joint's pose in the body's frame; `on_base` is that in the base's frame
    on_base: Array
    settings: tuple[JointSettings, ...]  # one per step; the last applies to all later steps


@dataclass(frozen=True)
class Break:
    """A joint or a bond that broke, with the load that broke it in newtons and newton metres."""

    joint: str  # a bond is named by its two bodies, as in "Wall[3]+Wall[7]"
    frame: float
    force: float
    torque: float
    # The rest is only for bonds. Vectors are in the world, in Blender units.
    position: Triple | None = None
    area: float = 0.0  # in square metres
    energy: float = 0.0  # in joules
    normal: Triple | None = None
    velocity: Triple | None = None  # the mean of its two bodies'
    objects: tuple[str, ...] = ()

    @property
    def is_bond(self) -> bool:
        return self.position is not None
