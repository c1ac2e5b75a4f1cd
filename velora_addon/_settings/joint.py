"""`obj.velora.joint`. Files store an enum item's number, so the numbers here never change."""

import math
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, PointerProperty, StringProperty

from .common import KEYABLE, OVERRIDABLE, SETTING
from .mass_defaults import start_break_limits, start_drive, start_spring

_props: Any = bpy.props  # its stubs have no return types

JOINT_TYPES = (
    ("NONE", "None", "Not a joint", "X", 0),
    ("FIXED", "Fixed", "Holds the two together as one", "LOCKED", 1),
    ("BALL", "Ball", "Turns freely about a point", "SPHERE", 2),
    ("HINGE", "Hinge", "Turns about the empty's Z axis", "DRIVER_ROTATIONAL_DIFFERENCE", 3),
    ("SLIDER", "Slider", "Slides along the empty's X axis", "ARROW_LEFTRIGHT", 4),
    ("CONE_TWIST", "Cone Twist", "Swings in a cone about the empty's Z axis", "CONE", 5),
    ("SIX_DOF", "Six Axes", "Each axis is locked, limited, driven or free", "EMPTY_ARROWS", 6),
    ("ROD", "Rod", "Keeps two points at one distance", "IPO_LINEAR", 7),
    ("ROPE", "Rope", "Keeps two points from getting further apart", "IPO_EASE_IN", 8),
    ("SPRING", "Spring", "Pulls and pushes two points towards one distance", "MOD_SCREW", 9),
)
_DRIVES = (
    ("MOTOR", "Motor", "Keeps up a speed", 0),
    ("SERVO", "Servo", "Goes to a target, as fast for a heavy body as for a light one", 1),
    ("SPRING", "Spring", "Pulls towards a target, harder the further away it is", 2),
)
_COLLISIONS = (
    ("NEVER", "Never", "The two bodies pass through each other while the joint holds", 0),
    ("ALWAYS", "Always", "The two bodies collide", 1),
    ("UNLESS_OVERLAPPING", "Unless Overlapping", "They collide unless they start overlapping", 2),
)


def _amount(name: str, description: str, default: float = 0.0, **options: Any) -> Any:
    options = {"min": 0.0, **KEYABLE, **options}
    return _props.FloatProperty(name=name, description=description, default=default, **options)


def _switch(name: str, description: str, default: bool = False, **options: Any) -> Any:
    options = KEYABLE | options
    return _props.BoolProperty(name=name, description=description, default=default, **options)


def _joint_assigned(joint: Any, context: object) -> None:
    SETTING["update"](joint, context)
    if joint.use_break:
        start_break_limits(joint, context)
    start_spring(joint, context)


def _axis_fields(is_angular: bool) -> dict[str, Any]:
    def drive_assigned(axis: Any, context: object) -> None:
        SETTING["update"](axis, context)
        start_drive(axis, context, is_angular)

    starts = {"update": drive_assigned}
    position: dict[str, Any] = {"subtype": "ANGLE" if is_angular else "DISTANCE", **KEYABLE}
    rate: dict[str, Any] = {"unit": "ROTATION", "step": 100} if is_angular else {"unit": "VELOCITY"}
    reach = math.pi / 4 if is_angular else 1.0
    load, unit, each = ("Torque", "N·m", "radian") if is_angular else ("Force", "N", "metre")
    from_start = "Measured on the body from where it starts"
    return {
        "lock": _switch("Lock", "Allow no motion on this axis", default=True),
        "use_limit": _switch("Limit", "Stop the motion at two ends"),
        "lower": _props.FloatProperty(
            name="Lower", description=from_start, default=-reach, **position
        ),
        "upper": _props.FloatProperty(
            name="Upper", description=from_start, default=reach, **position
        ),
        "use_drive": _switch(
            "Drive", "Move the body by a motor, a servo or a spring", update=drive_assigned
        ),
        "drive": _props.EnumProperty(
            name="Type", description="What the drive aims for", items=_DRIVES, **SETTING | starts
        ),
        "target_velocity": _props.FloatProperty(
            name="Speed",
            description="How far the motor moves the body in a second",
            default=2 * reach if is_angular else reach,
            **rate,
            **KEYABLE,
        ),
        "target_position": _props.FloatProperty(name="Target", description=from_start, **position),
        "use_max_force": _switch(
            f"Limit {load}", "Let a load stall the drive", update=drive_assigned
        ),
        "max_force": _amount(f"Max {load}", f"The most that the drive can give, in {unit}", 100.0),
        "frequency": _amount(
            "Response", "In hertz. Higher follows more tightly", 10.0, min=0.01, soft_max=30
        ),
        "stiffness": _amount("Stiffness", f"In {unit} for each {each} from the target", 100.0),
        "damping": _amount("Damping", f"In {unit} for each {each} a second", 1.0),
    }


class VeloraLinearAxis(bpy.types.PropertyGroup):
    __annotations__ = _axis_fields(is_angular=False)


class VeloraAngularAxis(bpy.types.PropertyGroup):
    __annotations__ = _axis_fields(is_angular=True)


def _base_assigned(joint: Any, context: object) -> None:
    joint.base_name = joint.base.name_full if joint.base else ""
    SETTING["update"](joint, context)


class VeloraJoint(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        type: str
        body: bpy.types.Object | None
        base: bpy.types.Object | None
        base_name: str
        end: bpy.types.Object | None
        collide: str
        friction: float
    else:
        type: EnumProperty(
            name="Joint",
            description="How the body may move",
            items=JOINT_TYPES,
            **SETTING | {"update": _joint_assigned},
        )
        body: PointerProperty(
            name="Body",
            description="The body that the joint holds",
            type=bpy.types.Object,
            **SETTING | {"update": _joint_assigned},
        )
        base: PointerProperty(
            name="Attached To",
            description="The body that it is held to. Leave this empty for the world",
            type=bpy.types.Object,
            **SETTING | {"update": _base_assigned},
        )
        # Deleting an object clears `base` without calling `update`. This name distinguishes that
        # case from a joint that is attached to the world.
        base_name: StringProperty(
            description="The name that Attached To last had", options={"HIDDEN"}, **OVERRIDABLE
        )
        end: PointerProperty(
            name="End on Body",
            description="An object that marks where the body is held. If empty, the body's origin",
            type=bpy.types.Object,
            **SETTING,
        )
        enabled: _switch(
            "Enabled",
            "While this is off, the joint does nothing. Switched on again, it pulls "
            "its bodies back to how they were joined",
            default=True,
        )
        collide: EnumProperty(
            name="Collide",
            description="Whether the two joined bodies hit each other",
            items=_COLLISIONS,
            **SETTING,
        )
        collide_when_off: _props.BoolProperty(
            name="Collide When Off",
            description="With Collide set to Never, still collide once it is disabled or broken",
            default=True,
            **SETTING,
        )
        use_break: _switch(
            "Breakable",
            "Let go for good when the force or the torque is too much. "
            "The limits start at ten times the body's weight",
            update=_joint_assigned,
        )
        break_force: _amount("Force", "The force at which the joint breaks, in N", 1000.0)
        break_torque: _amount("Torque", "The torque at which the joint breaks, in N·m", 1000.0)
        friction: _amount("Friction", "The torque that it takes to turn the joint, in N·m")
        linear_friction: _amount("Friction", "The force that it takes to slide the joint, in N")
        use_swing_limit: _switch("Limit Swing", "Keep the body's Z axis in a cone", default=True)
        swing_x: _amount(
            "About X",
            "How far it may swing about X, to either side",
            math.pi / 4,
            max=math.pi,
            subtype="ANGLE",
        )
        swing_y: _amount(
            "About Y",
            "How far it may swing about Y, to either side",
            math.pi / 4,
            max=math.pi,
            subtype="ANGLE",
        )
        use_spring: _switch("Spring Back", "Turn the body back to how it started")
        spring_frequency: _amount("Frequency", "Swings in a second", 2.0, min=0.01)
        spring_damping: _amount(
            "Damping", "A ratio: 0 swings on for ever, and 1 just does not overshoot", 0.3
        )
        use_length: _switch("Set Length", "Give a length instead of the distance at the start")
        length: _amount("Length", "The distance between the ends", 1.0, subtype="DISTANCE")
        stiffness: _amount("Stiffness", "In N for each metre of stretch", 1000.0, min=1e-6)
        damping: _amount("Damping", "The rate at which stretching slows, for each second", 1.0)
        linear_x: PointerProperty(type=VeloraLinearAxis, **OVERRIDABLE)
        linear_y: PointerProperty(type=VeloraLinearAxis, **OVERRIDABLE)
        linear_z: PointerProperty(type=VeloraLinearAxis, **OVERRIDABLE)
        angular_x: PointerProperty(type=VeloraAngularAxis, **OVERRIDABLE)
        angular_y: PointerProperty(type=VeloraAngularAxis, **OVERRIDABLE)
        angular_z: PointerProperty(type=VeloraAngularAxis, **OVERRIDABLE)
