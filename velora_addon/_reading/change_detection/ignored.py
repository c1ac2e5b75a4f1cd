"""The properties of Blender's data that are known not to change a simulation.

Every other editable property counts as an edit, also one that a later Blender adds. A property
belongs here if it only affects the interface or the rendering, if Blender works it out from
others, or if `digests` covers it in another way.
"""

from fnmatch import fnmatchcase
from typing import Any

import bpy

# Glob patterns of the ignored property names, by struct name. They apply to subtypes too.
_IGNORED = {
    "": (
        "rna_type select select_* show_expanded* active active_* is_active open_* use_pin* lock "
        "lock_shape animation_data animation_visualization motion_path materials material_index "
        "*texspace* use_mirror_topology"
    ),
    "ID": (
        "name original use_fake_user use_extra_user is_runtime_data tag library* asset_data "
        "override_library preview use_mirror_* radial_symmetry color_tag description"
    ),
    "Object": (
        "material_slots dimensions matrix_world matrix_local matrix_basis lock_* color pass_index "
        "empty_* image_user use_empty_image_alpha hide_* visible_* is_holdout "
        "is_shadow_catcher display* lineart lightgroup light_linking shadow_terminator_* "
        "use_mesh_mirror_* use_grease_pencil_lights grease_pencil_modifiers shader_effects "
        "use_camera_lock_parent use_shape_key_edit_mode use_simulation_cache "
        "show_empty_* show_bounds show_name show_axis show_texture_space show_wire show_all_edges "
        "show_transparent show_in_front "
        "rigid_body rigid_body_constraint vertex_groups field constraints modifiers"
    ),
    "Mesh": (
        "vertices edges loops polygons *_normals loop_triangle* uv_layer* vertex_colors "
        "*attributes skin_vertices *remesh_* use_paint_* texture_mesh texco_mesh"
    ),
    "Curves": "curves points *_data normals *attributes selection_domain *_collision*",
    "PointCloud": "points *attributes",
    "Volume": "grids display render",
    "Curve": "render_resolution_* edit_format use_fast_edit",
    "Spline": "hide use_smooth",
    "SplinePoint": "hide",
    "BezierSplinePoint": "hide",
    "MetaBall": "render_resolution",
    "LatticePoint": "groups",
    "Key": "reference_key user",
    "ShapeKey": "name points",
    "Armature": "edit_bones collections* display_type show_* axes_position relation_line_position",
    "Bone": "children collections color show_wire hide hide_select display_type",
    "Pose": "use_mirror_* use_auto_ik",
    "PoseBone": (
        "bone parent child bbone_custom_handle_* matrix matrix_basis *custom_shape* color hide "
        "lock_location lock_rotation* lock_scale constraints"
    ),
    "Constraint": "name",
    "Modifier": "name show_render show_in_editmode show_on_cage",
    "NodesModifier": "bakes bake_* panels node_warnings show_group_selector show_manage_panel",
    "ParticleSystem": "name particles child_particles",
    # Blender changes `trail_count` when it loads a file.
    "ParticleSettings": "trail_count display_* show_*",
    "PointCache": "name index point_caches compression use_disk_cache use_library_path",
    "Action": "pose_markers frame_range fcurves groups id_root slots layers",
    "AnimData": "drivers action_tweak_storage *slot*",
    "NlaTrack": "name strips",
    "NlaStrip": "name *_raw *_ui influence strip_time strips fcurves *slot*",
    "FCurve": "group color color_mode hide is_valid",
    "FModifier": "name",
    "Keyframe": "type co_ui",
    "Driver": "is_valid",
    "NodeTree": (
        "bl_* grease_pencil annotation default_group_node_width is_tool is_modifier is_mode_* "
        "is_type_* use_wait_for_click node_tool_idname show_modifier_manage_panel"
    ),
    "NodeTreeInterface": "root_panel",
    "NodeTreeInterfaceItem": (
        "name description parent hide_* is_inspect_output menu_expanded optional_label bl_* "
        "default_closed interface_items"
    ),
    "Node": (
        "location location_absolute width height name label internal_links parent color "
        "use_custom_color show_options show_preview show_texture hide bl_* "
        "warning_propagation panel_states"
    ),
    "NodeSocket": (
        "name description hide hide_value enabled link_limit node type display_shape bl_* pin_gizmo"
    ),
    "NodeLink": "is_valid from_node to_node",
    "Collection": ("all_objects collection_* exporters importer hide_select *lineart*"),
    "Camera": "background_images dof passepartout_alpha display_size show_* composition_*",
    "Texture": "use_preview_alpha",
    "Image": (
        "filepath* packed_file* pixels render_slots tiles display_aspect resolution file_format "
        "use_view_as_render use_half_precision seam_margin stereo_3d_format views_format"
    ),
    "VectorFont": "filepath packed_file",
    "CacheFile": "object_paths *prefetch* use_render_procedural",
    "CurveProfile": "segments",
    "PropertyGroup": "name",
    "VeloraBody": "stored character",
    "VeloraFracture": "stored inner_material show_cracks",
    "VeloraJoint": "base_name",
    "VeloraRagdoll": "stored",
}

# Properties that are newer than Blender 4.2, and that older files get with a value other than zero.
ADDED_WITH_A_DEFAULT = {"parent_bone_head_tail_factor"}

# Read-only properties that are set by operators, and are not worked out from others.
_STORED = {
    "Bone": ("use_connect", "matrix_local", "tail_local"),
    "PointCache": ("is_baked",),
    "NodeLink": ("multi_input_sort_id",),
    "Modifier": ("is_bound", "is_bind"),
}

# Each set holds the aliases of one stored value. Keying one of them animates them all.
_ALIASES = {
    "Constraint": [{"mute", "enabled"}],
    "SimpleDeformModifier": [{"angle", "factor"}],
    "BevelModifier": [{"width", "width_pct"}],
    "CopyRotationConstraint": [{"mix_mode", "use_offset"}],
    "ClothSettings": [{"goal_spring", "pin_stiffness"}],
    "ParticleSettings": [{"hair_length", "normal_factor"}, {"time_tweak", "timestep"}],
    "FieldSettings": [
        {"strength", "linear_drag", "guide_minimum"},
        {"use_global_coords", "use_object_coords"},
        {"use_2d_force", "use_multiple_springs"},
        {"flow", "inflow"},
        {"quadratic_drag", "harmonic_damping"},
        {"size", "rest_length"},
    ],
}


def _lineage(rna: Any) -> list[str]:
    return [rna.identifier, *_lineage(rna.base)] if rna else [""]


def counts(rna: Any, prop: Any) -> bool:
    """Return whether a change to a property of a struct's type may change a simulation."""
    name, kinds = prop.identifier, _lineage(rna)
    if prop.is_runtime and not {"ID", "Bone", "PoseBone"}.isdisjoint(kinds):
        return bool(name == "velora")  # the rest are other add-ons' settings
    if prop.is_readonly and prop.type not in ("POINTER", "COLLECTION"):
        return any(name in _STORED.get(kind, ()) for kind in kinds)
    if "Node" in kinds and prop != bpy.types.Node.bl_rna.properties.get(name):
        kinds.remove("Node")  # a node's own setting may be called "color" or "width" too
    patterns = (pattern for kind in kinds for pattern in _IGNORED.get(kind, "").split())
    return not any(fnmatchcase(name, pattern) for pattern in patterns)


def names_of(rna: Any, name: str) -> set[str]:
    """Return all the names under which a struct shows the value of one of its properties."""
    groups = (group for kind in _lineage(rna) for group in _ALIASES.get(kind, ()))
    return next((group for group in groups if name in group), {name})
