"""The panels for joints, glue and ragdolls."""

from typing import Any

import bpy

from .._baking.baker import known_breaks
from .._model.joints import ANGULAR_AXES, DISTANCE_KINDS, LINEAR_AXES
from .._playback.session import session_of
from .._settings.body import body_settings
from .._settings.members import fracture_of, is_ragdoll, joint_type, ragdoll_of
from .._settings.ragdoll import DEFAULT_PRESET
from .._simulation.monitors.breaks import first_whole_frame
from .body_panels import BodyPanel, BodySection
from .widgets import draw_bake, draw_problems_of, draw_strengths, settings_layout

_DRIVE_FIELDS = {
    "MOTOR": ("target_velocity",),
    "SERVO": ("target_position", "frequency"),
    "SPRING": ("target_position", "stiffness", "damping"),
}


def _draw_switched(layout: Any, group: Any, switch: str, *names: str) -> None:
    layout.prop(group, switch)
    if getattr(group, switch):
        column = layout.column(align=True)
        for name in names:
            column.prop(group, name)


def _draw_axis(layout: Any, axis: Any) -> None:
    _draw_switched(layout, axis, "use_limit", "lower", "upper")
    _draw_switched(layout, axis, "use_drive", "drive", *_DRIVE_FIELDS[axis.drive])
    if axis.use_drive:
        _draw_switched(layout, axis, "use_max_force", "max_force")


class VELORA_PT_joint(BodyPanel, bpy.types.Panel):
    bl_label = "Velora Joint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and (obj.type == "EMPTY" or joint_type(obj) != "NONE")

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self, has_keys=True), context.object
        joint = body_settings(obj).joint
        layout.prop(joint, "type")
        if joint.type == "NONE":
            if obj.rigid_body_constraint:
                layout.operator("velora.convert_rigid_bodies", icon="RIGID_BODY")
            return
        is_lost = joint.base is None and bool(joint.base_name)
        layout.prop(joint, "body")
        layout.prop(joint, "base", placeholder="Missing" if is_lost else "World")
        if is_lost:
            layout.operator("velora.attach_to_world", icon="WORLD")
        if joint.type in DISTANCE_KINDS:
            layout.prop(joint, "end", placeholder="Its origin")
        layout.prop(joint, "collide")
        if joint.collide == "NEVER":
            layout.prop(joint, "collide_when_off", text="When Off")
        layout.prop(joint, "enabled")
        _draw_switched(layout, joint, "use_break", "break_force", "break_torque")
        for each in known_breaks(context.scene):
            if each.joint == obj.name_full:
                load = f"{each.force:,.0f} N, {each.torque:,.0f} N·m"
                text = f"Broke at frame {first_whole_frame(each.frame)}: {load}"
                layout.label(text=text, icon="UNLINKED")
        draw_problems_of(layout, context, obj)


class VELORA_PT_joint_motion(BodyPanel, bpy.types.Panel):
    bl_label = "Motion"
    bl_parent_id = "VELORA_PT_joint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and joint_type(context.object) not in ("NONE", "FIXED")

    def draw(self, context: Any) -> None:
        layout = settings_layout(self, has_keys=True)
        joint: Any = body_settings(context.object).joint
        kind = joint.type
        if kind in DISTANCE_KINDS:
            _draw_switched(layout, joint, "use_length", "length")
            for name in ("stiffness", "damping") if kind == "SPRING" else ():
                layout.prop(joint, name)
            return
        if kind in ("HINGE", "SLIDER"):
            _draw_axis(layout, joint.angular_z if kind == "HINGE" else joint.linear_x)
        if kind == "CONE_TWIST":
            _draw_switched(layout, joint, "use_swing_limit", "swing_x", "swing_y")
            layout.prop(joint.angular_z, "use_limit", text="Limit Twist")
            column = layout.column(align=True)
            for name in ("lower", "upper") if joint.angular_z.use_limit else ():
                column.prop(joint.angular_z, name)
        if kind in ("BALL", "CONE_TWIST"):
            _draw_switched(layout, joint, "use_spring", "spring_frequency", "spring_damping")
        for name in (*LINEAR_AXES, *ANGULAR_AXES) if kind == "SIX_DOF" else ():
            axis, way = getattr(joint, name), "Along" if name in LINEAR_AXES else "About"
            layout.column(heading=f"{way} {name[-1].upper()}").prop(axis, "lock")
            if not axis.lock:
                _draw_axis(layout, axis)
                layout.separator()
        if kind == "SIX_DOF":
            layout.label(text="Friction")
            layout.prop(joint, "friction", text="Turning")
            layout.prop(joint, "linear_friction", text="Sliding")
        else:
            layout.prop(joint, "linear_friction" if kind == "SLIDER" else "friction")


class VELORA_PT_body_glue(BodySection, bpy.types.Panel):
    bl_label = "Glue"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(body_settings(context.object), "use_glue", text="")

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self, has_keys=True), body_settings(context.object)
        column = layout.column()
        column.active = settings.use_glue or bool(fracture_of(context.object))
        draw_strengths(column, settings)
        for name in ("glue_gap", "glue_group", "glue_to_static"):
            column.prop(settings, name)
        preview = session_of(context.scene).preview
        if preview and (bonds := preview.cache.bonds.get(context.object.session_uid)):
            column.label(text=f"Bonds at the start: {bonds}", icon="LINKED")
        layout.operator("velora.glue").strength = settings.glue_strength


class VELORA_PT_body_bonds(BodySection, bpy.types.Panel):
    bl_label = "Chunks, Grain and Rebar"
    bl_parent_id = "VELORA_PT_body_glue"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return super().poll(context) and body_settings(obj).use_glue and not fracture_of(obj)

    def draw(self, context: Any) -> None:
        layout, bonds = settings_layout(self), body_settings(context.object).bonds
        layout.prop(bonds, "factor")
        for name, is_used, detail in (
            ("chunk", bonds.chunk, "chunk_strength"),
            ("brick", bonds.brick, "brick_strength"),
            ("grain", any(bonds.grain), "grain_strength"),
            ("reinforcement", bonds.reinforcement, "rebar_group"),
        ):
            layout.prop(bonds, name)
            if is_used:
                layout.prop(bonds, detail)


class VELORA_PT_body_joints(BodySection, bpy.types.Panel):
    bl_label = "Joints"
    bl_options = {"DEFAULT_CLOSED"}
    types = ("DYNAMIC", "STATIC", "KINEMATIC")

    def draw(self, context: Any) -> None:
        draw_joint_tools(self.layout)


class VELORA_PT_ragdoll(BodyPanel, bpy.types.Panel):
    bl_label = "Velora Ragdoll"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and (obj.type == "ARMATURE" or ragdoll_of(obj) is not None)

    def draw(self, context: Any) -> None:
        layout = settings_layout(self)
        armature = ragdoll_of(context.object) or context.object
        if not is_ragdoll(armature):
            layout.operator("velora.make_ragdoll", icon="ARMATURE_DATA")
            return
        settings = body_settings(armature).ragdoll
        layout.prop(settings, "start_frame")
        row = layout.row(align=True)
        again = row.operator("velora.make_ragdoll", text="Fit Again", icon="ARMATURE_DATA")
        again.start_frame = settings.start_frame
        again.preset = settings.stored.preset or DEFAULT_PRESET
        row.operator("velora.remove_ragdoll", text="Remove", icon="X")
        draw_problems_of(layout, context, armature)
        if armature == context.object:
            draw_bake(layout, context)


def draw_joint_tools(layout: Any) -> None:
    layout.operator_menu_enum("velora.connect", "type", icon="RIGID_BODY_CONSTRAINT")
    layout.operator_menu_enum("velora.chain", "type", icon="LINKED")


CLASSES = (
    VELORA_PT_body_glue,
    VELORA_PT_body_bonds,
    VELORA_PT_body_joints,
    VELORA_PT_joint,
    VELORA_PT_joint_motion,
    VELORA_PT_ragdoll,
)
