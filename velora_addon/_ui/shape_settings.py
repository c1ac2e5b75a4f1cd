"""The settings under Shape that say what a body is made of."""

from typing import Any

from .._channels import points
from .._playback.session import session_of
from .._settings.assemblies import compound_of
from .._settings.body import body_settings


def draw_shape_settings(layout: Any, context: Any) -> None:
    obj = context.object
    settings = body_settings(obj)
    if owner := compound_of(obj):
        layout.label(text=f'A part of "{owner.name}", whose settings it has', icon="OUTLINER")
        return
    layout.prop(settings, "parts" if settings.shape == "COMPOUND" else "proxy")
    if obj.type == "MESH" and (obj.modifiers or obj.data.shape_keys):
        layout.prop(settings, "mesh_source")
    if obj.modifiers or getattr(obj.data, "shape_keys", None) or not settings.use_deform:
        layout.prop(settings, "use_deform")
    if points.has_nodes(obj):
        layout.prop(settings, "instances")
        preview = session_of(context.scene).preview
        for group in preview.cache.instances.groups if preview else ():
            if group.key == obj.session_uid:
                layout.label(
                    text=f"{len(group.indices):,} dynamic instances", icon="POINTCLOUD_DATA"
                )
                layout.menu("VELORA_MT_nodes", text="Direct Instances", icon="GEOMETRY_NODES")
