"""Emit Selected, and the menu of Velora's node groups."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, IntProperty

from .._authoring import node_groups
from .._authoring.emit import emit
from .._model.limits import MAX_INSTANCES
from .actions import Action, Result

_GROUPS = (
    *((name, label, text) for name, (label, text, _) in node_groups.SETTERS.items()),
    ("RESULTS", node_groups.RESULTS_LABEL, node_groups.RESULTS_DESCRIPTION),
)
_GROUP_NODES = {"GeometryNodeTree": "GeometryNodeGroup", "ShaderNodeTree": "ShaderNodeGroup"}


class VELORA_OT_emit(Action, bpy.types.Operator):
    """Hide the selected objects, and add an emitter in their place that pours copies of them"""

    bl_idname = "velora.emit"
    bl_label = "Emit Selected"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        count: int
        frames: int
    else:
        count: IntProperty(
            name="Count",
            description="The number of bodies to emit",
            default=100,
            min=1,
            max=MAX_INSTANCES,
        )
        frames: IntProperty(
            name="Frames", description="How long the pour lasts", default=50, min=0, max=1_000_000
        )

    def run(self, context: Any) -> Result:
        return self.done(f'Added "{emit(context, self.count, self.frames).name}"')


def _edited_tree(context: Any) -> Any:
    tree = getattr(context.space_data, "edit_tree", None)
    return tree if tree and tree.bl_idname in _GROUP_NODES else None


class VELORA_OT_add_nodes(Action, bpy.types.Operator):
    """Add one of Velora's node groups"""

    bl_idname = "velora.add_nodes"
    bl_label = "Add Velora Nodes"
    bl_options = {"REGISTER", "UNDO"}

    if TYPE_CHECKING:
        group: str
    else:
        group: EnumProperty(name="Group", description="What the nodes do", items=_GROUPS)

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return next(text for name, _, text in _GROUPS if name == properties.group)

    def run(self, context: Any) -> Result:
        """In a node editor it adds a node, and elsewhere it changes the active object."""
        if (tree := _edited_tree(context)) is None:
            return self.done(
                f'Added "{node_groups.add_to_object(context.object, self.group).name}"'
            )
        group = node_groups.node_group(self.group, tree.bl_idname)
        for each in tree.nodes:
            each.select = False
        node = tree.nodes.active = tree.nodes.new(_GROUP_NODES[tree.bl_idname])
        node.node_tree, node.location = group, context.space_data.cursor_location
        node.width = 180
        return {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> Result:
        if is_in_editor := _edited_tree(context) and context.region.type == "WINDOW":
            context.space_data.cursor_location_from_region(
                event.mouse_region_x, event.mouse_region_y
            )
        result = self.execute(context)
        if is_in_editor and "FINISHED" in result:
            operators: Any = bpy.ops.node
            operators.translate_attach_remove_on_cancel("INVOKE_DEFAULT")
        return result


class VELORA_MT_nodes(bpy.types.Menu):
    bl_label = "Velora"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context, tree = "INVOKE_REGION_WIN", _edited_tree(context)
        is_shader = tree and tree.bl_idname == "ShaderNodeTree"
        for name, label, _ in _GROUPS[-1:] if is_shader else _GROUPS if tree else _GROUPS[:-1]:
            layout.operator("velora.add_nodes", text=label).group = name


def draw_node_menu(menu: Any, context: Any) -> None:
    if _edited_tree(context):
        menu.layout.menu("VELORA_MT_nodes")


CLASSES = (VELORA_OT_emit, VELORA_OT_add_nodes, VELORA_MT_nodes)
