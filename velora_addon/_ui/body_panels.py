"""The panels in the Physics tab."""

from typing import Any, ClassVar

import bpy

from .._authoring.selection import can_be_body
from .._authoring.splitting import has_array
from .._overlays.data_requests import overlay_data_of
from .._playback.session import session_of
from .._results import known_problems
from .._settings.assemblies import is_compound
from .._settings.body import (
    MAY_BE_PASSABLE,
    body_settings,
    body_type,
    is_solid,
    role_of,
)
from .._settings.body_items import SHAPE_LABELS
from .._settings.ground_in_use import is_ground_in_use
from .._settings.members import cable_of, fracture_of, is_field, is_ragdoll, joint_type, ragdoll_of
from .._settings.presets import MATERIALS, matching_preset
from .play_panels import draw_character, draw_play
from .shape_settings import draw_shape_settings
from .widgets import draw_bake, draw_frame_toggle, draw_problems_of, settings_layout, wide_column

# Showing a mass in a baked scene means reading the scene again. With more objects than this, that
# is not worth the wait.
_MAX_OBJECTS_TO_READ = 2000


class BodyPanel:
    bl_space_type: Any = "PROPERTIES"
    bl_region_type: Any = "WINDOW"
    bl_context = "physics"


class BodySection(BodyPanel):
    bl_parent_id = "VELORA_PT_body"
    types: ClassVar[tuple[str, ...]] = ("DYNAMIC",)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and body_type(context.object) in cls.types


class VELORA_PT_body(BodyPanel, bpy.types.Panel):
    bl_label = "Velora"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if obj is None or is_solid(obj) or body_type(obj) != "NONE":
            return obj is not None
        # An empty or an armature can be a character.
        is_taken = joint_type(obj) != "NONE" or is_ragdoll(obj)
        return obj.type in ("EMPTY", "ARMATURE") and not is_taken

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self), context.object
        settings = body_settings(obj)
        layout.prop(settings, "type")
        others = [each for each in context.selected_objects if each != obj]
        if any(can_be_body(each) and body_type(each) != settings.type for each in others):
            copy = layout.operator("velora.set_type", text="Same Type for All Selected")
            copy.type = settings.type
        if obj.rigid_body and settings.type == "NONE":
            layout.operator("velora.convert_rigid_bodies", icon="RIGID_BODY")
        if settings.type in ("NONE", "DYNAMIC") and (has_array(obj) or obj.type == "FONT"):
            layout.operator("velora.split_into_bodies", icon="MOD_EXPLODE")
        if role_of(obj) != "NONE":  # nothing collides with it, and its own panel follows
            return
        if settings.type in MAY_BE_PASSABLE and is_solid(obj):
            layout.prop(settings, "is_solid")
        if settings.type == "NONE":
            if is_solid(obj):
                draw_ground_status(layout, context)
            if obj.type == "CURVE":
                layout.operator_menu_enum("velora.make_cable", "kind", icon="CURVE_BEZCURVE")
            layout.operator("velora.settle", icon="TRIA_DOWN_BAR")
            if is_solid(obj):
                layout.operator_menu_enum("velora.fracture", "pattern", icon="MOD_EXPLODE")
            layout.prop_menu_enum(settings, "role", text="Use As", icon="MOD_OCEAN")
            return

        # Pieces and segments have shapes of their own.
        if cable_of(obj) or (fracture_of(obj) and not is_compound(obj)):
            draw_material(layout, settings)
        elif settings.type == "EMITTER":
            layout.prop(settings, "shape")
            draw_material(layout, settings)
        elif settings.type != "CHARACTER":
            layout.prop(settings, "shape")
            _draw_shape_and_mass(layout, context.scene, obj)
            draw_shape_settings(layout, context)
            if settings.type == "TRIGGER":
                layout.prop(obj, "display_type")
                layout.prop(obj, "hide_render", text="Hide in Renders", toggle=0)
            else:
                draw_material(layout, settings)
        if settings.type in VELORA_PT_body_surface.types:
            column = layout.column(align=True)
            column.use_property_decorate = True
            column.prop(settings, "friction")
            column.prop(settings, "restitution")
        if others:
            layout.operator("velora.copy_settings", icon="COPYDOWN")
        draw_problems_of(layout, context, obj, ("ERROR", "WARNING"))
        if settings.type != "CHARACTER":
            draw_bake(layout, context)


def draw_ground_status(layout: Any, context: Any) -> None:
    """Say whether bodies land on the active object, which has no Type."""
    if is_ground_in_use(context.scene, context.object):
        layout.label(text="Bodies land on it", icon="MESH_PLANE")
    elif session_of(context.scene).preview and role_of(context.object) == "NONE":
        layout.label(text="Bodies pass through it", icon="GHOST_ENABLED")


def draw_material(layout: Any, settings: Any) -> None:
    split = layout.split(factor=0.4)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text="Material")
    name = None if settings.use_mass else matching_preset(settings, MATERIALS)
    split.popover("VELORA_PT_material_presets", text=name or "Custom", icon="PRESET")


def _draw_shape_and_mass(layout: Any, scene: Any, obj: Any) -> None:
    """Draw the shape and mass in use.

    The row is drawn even when empty, so the layout does not jump.
    """
    is_cheap = session_of(scene).preview or len(scene.objects) <= _MAX_OBJECTS_TO_READ
    overlay_data = overlay_data_of(scene) if is_cheap else None
    facts = []
    if overlay_data and obj.session_uid in overlay_data.cache.shapes:
        facts.append(SHAPE_LABELS[overlay_data.cache.shapes[obj.session_uid]])
        if mass := overlay_data.cache.masses.get(obj.session_uid):
            facts.append(mass_label(mass))
    row = _beside_labels(layout)
    row.active = False
    row.label(text=", ".join(facts))


def _beside_labels(layout: Any) -> Any:
    """Return a row that is aligned with the column of property values."""
    split = layout.split(factor=0.4)
    split.separator()
    return split.row()


def mass_label(mass: float) -> str:
    amount, unit = (mass, "kg") if mass >= 1 else (mass * 1000, "g")
    return f"{amount:,.0f} {unit}" if amount >= 100 else f"{amount:.3g} {unit}"


class VELORA_PT_body_character(BodySection, bpy.types.Panel):
    bl_label = "Character"
    types = ("CHARACTER",)

    def draw(self, context: Any) -> None:
        layout = settings_layout(self)
        draw_play(layout)
        draw_character(layout, body_settings(context.object).character)


class VELORA_PT_body_trigger(BodySection, bpy.types.Panel):
    bl_label = "When Entered"
    types = ("TRIGGER",)

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self), body_settings(context.object).trigger
        layout.prop(settings, "target")
        if settings.target:
            layout.prop(settings, "playback")
        for name in ("is_collectible", "is_checkpoint", "respawns", "launch_speed", "weakening"):
            layout.prop(settings, name)
        layout.separator()
        layout.prop(settings, "requires")
        layout.prop(settings, "reacts_to_bodies")


class VELORA_PT_body_mass(BodySection, bpy.types.Panel):
    bl_label = "Mass and Drag"
    types = ("DYNAMIC", "EMITTER")

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self, has_keys=True), body_settings(context.object)
        layout.prop(settings, "use_mass")
        if settings.use_mass:
            layout.prop(settings, "mass")
        else:
            wide_column(layout).prop(settings, "density")
        if not fracture_of(context.object):
            layout.prop(settings, "center_of_mass", text="Center")
        if settings.type == "DYNAMIC" and not fracture_of(context.object):
            layout.prop(settings, "inertia")
        column = layout.column(align=True)
        column.prop(settings, "drag")
        column.prop(settings, "angular_drag")
        layout.prop(settings, "gravity_scale")


class VELORA_PT_body_locks(BodySection, bpy.types.Panel):
    bl_label = "Locked Axes"
    types = ("DYNAMIC", "EMITTER")
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self), body_settings(context.object)
        for name, label in (("lock_location", "Location"), ("lock_rotation", "Rotation")):
            layout.row(align=True).prop(settings, name, text=label, toggle=True)


class VELORA_PT_body_surface(BodySection, bpy.types.Panel):
    bl_label = "Rolling and Conveyor"
    bl_options = {"DEFAULT_CLOSED"}
    types = ("DYNAMIC", "STATIC", "KINEMATIC", "CHARACTER", "EMITTER")

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self, has_keys=True), body_settings(context.object)
        layout.prop(settings, "rolling_resistance")
        layout.prop(settings, "surface_velocity", text="Conveyor")


class VELORA_PT_body_start(BodySection, bpy.types.Panel):
    bl_label = "Start"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self), body_settings(context.object)
        row = draw_frame_toggle(layout, "Release At", settings, "use_release", "release_frame")
        row.enabled = ragdoll_of(context.object) is None  # a part uses its ragdoll's start frame
        layout.prop(settings, "start_asleep")
        column = layout.column()
        column.active = not settings.start_asleep
        draw_launch(column, settings)


def draw_launch(layout: Any, settings: Any) -> None:
    layout.prop(settings, "initial_velocity")
    spin = layout.column(align=True)
    for index, label in enumerate(("Spin/s X", "Y", "Z")):
        spin.prop(settings, "initial_spin", index=index, text=label)


class VELORA_PT_body_lifespan(BodySection, bpy.types.Panel):
    bl_label = "Appear and Vanish"
    bl_options = {"DEFAULT_CLOSED"}
    types = ("DYNAMIC", "STATIC", "KINEMATIC", "TRIGGER")

    @classmethod
    def poll(cls, context: Any) -> bool:
        if (obj := context.object) is None:
            return False
        # With no Type it matters to a body's child, and where it has been switched on already.
        settings = body_settings(obj)
        is_used = obj.parent or settings.use_appear or settings.use_vanish
        return super().poll(context) or (settings.type == "NONE" and bool(is_used))

    def draw(self, context: Any) -> None:
        layout, settings = settings_layout(self), body_settings(context.object)
        draw_frame_toggle(layout, "Appear At", settings, "use_appear", "appear_frame")
        draw_frame_toggle(layout, "Vanish At", settings, "use_vanish", "vanish_frame")


class VELORA_PT_body_direction(BodySection, bpy.types.Panel):
    bl_label = "Animation Control"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = settings_layout(self, has_keys=True)
        directions = body_settings(context.object).direction
        layout.prop(directions, "is_animated")
        layout.prop(directions, "is_frozen")
        layout.prop(directions, "follow_strength", text="Follow")
        layout.prop(directions, "field_weight", text="Fields")
        layout.prop(directions, "wake_trigger", text="Wait For")
        if directions.wake_trigger:
            layout.prop(directions, "wake_when", text="Until")
        else:
            _beside_labels(layout).operator("velora.add_trigger", icon="ADD")
        draw_frame_toggle(layout, "Return At", directions, "use_return", "return_frame")
        if directions.use_return:
            layout.prop(directions, "return_duration", text="Over")


class VELORA_PT_body_layers(BodySection, bpy.types.Panel):
    bl_label = "Collision Layers"
    bl_options = {"DEFAULT_CLOSED"}
    types = (*VELORA_PT_body_surface.types, "TRIGGER")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for name in ("layers", "collides_with"):
            layout.column().prop(body_settings(context.object), name)


class VELORA_PT_field(BodyPanel, bpy.types.Panel):
    bl_label = "Velora Field"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and is_field(context.object)

    def draw(self, context: Any) -> None:
        layout, obj = settings_layout(self, has_keys=True), context.object
        settings = body_settings(obj).field
        layout.prop(settings, "weight")
        layout.prop(settings, "match_rigid_bodies", text="As in Blender")
        draw_problems_of(layout, context, obj)


class VELORA_PT_body_notices(BodySection, bpy.types.Panel):
    # It comes last, because notices come and go as a shot plays, and would move the settings.
    bl_label = "Notices"

    @classmethod
    def poll(cls, context: Any) -> bool:
        notices = (each for each in known_problems(context.scene) if each.severity == "NOTICE")
        return bool(context.object) and any(context.object.name_full in n.objects for n in notices)

    def draw(self, context: Any) -> None:
        draw_problems_of(self.layout, context, context.object, ("NOTICE",))


CLASSES = (
    VELORA_PT_body,
    VELORA_PT_body_character,
    VELORA_PT_body_trigger,
    VELORA_PT_body_mass,
    VELORA_PT_body_start,
    VELORA_PT_body_direction,
    VELORA_PT_body_surface,
    VELORA_PT_body_lifespan,
    VELORA_PT_body_locks,
    VELORA_PT_body_layers,
    VELORA_PT_field,
)
