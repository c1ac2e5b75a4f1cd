"""Builds Geometry Nodes trees in code, and searches the user's trees."""

from typing import Any

import bpy


class NodeTreeBuilder:
    """Builds a node group with a geometry input and output, laying nodes out in order."""

    def __init__(self, name: str) -> None:
        groups: Any = bpy.data.node_groups
        self.group = groups.new(name, "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            self.group.interface.new_socket(
                "Geometry", in_out=side, socket_type="NodeSocketGeometry"
            )
        self.geometry = self.add("NodeGroupInput")

    def add_float_input(
        self, name: str, default: float, description: str, least: float = 0.0
    ) -> Any:
        """Add a float input to the group, and return its socket."""
        socket = self.group.interface.new_socket(
            name, description=description, in_out="INPUT", socket_type="NodeSocketFloat"
        )
        socket.min_value, socket.default_value = least, default
        return self.geometry.node.outputs[name]

    def node(self, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Any:
        """Add a node and return it.

        `inputs` is indexed by socket name or index. Its values are sockets to link, lists of those,
        or constants.
        """
        node = self.group.nodes.new(kind)
        for name, value in settings.items():
            _assign(node, name, value)
        for key, given in (inputs or {}).items():
            socket = _socket(node.inputs, key)
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, bpy.types.NodeSocket):
                    self.group.links.new(value, socket)
                else:
                    _assign(socket, "default_value", value)
        return node

    def add(
        self, kind: str, inputs: dict[Any, Any] | None = None, output: Any = 0, **settings: Any
    ) -> Any:
        """Add a node as `node` does, and return one of its output sockets."""
        return _socket(self.node(kind, inputs, **settings).outputs, output)

    def math(self, operation: str, *values: Any) -> Any:
        return self.add("ShaderNodeMath", dict(enumerate(values)), operation=operation)

    def attribute(self, name: str, kind: str = "FLOAT") -> Any:
        return self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def sample(self, geometry: Any, value: Any, index: Any, kind: str = "FLOAT") -> Any:
        """Return a field's value at one point of a geometry."""
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.add("GeometryNodeSampleIndex", inputs, data_type=kind)

    def store(
        self, geometry: Any, name: str, value: Any, kind: str = "FLOAT", domain: str = "POINT"
    ) -> Any:
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.add("GeometryNodeStoreNamedAttribute", inputs, data_type=kind, domain=domain)

    def finish(self, geometry: Any) -> Any:
        self.node("NodeGroupOutput", {0: geometry})
        places = (divmod(index, 4) for index in range(len(self.group.nodes)))
        locations = [each for column, row in places for each in (220 * column, -240 * row)]
        self.group.nodes.foreach_set("location", locations)
        return self.group


def nested_trees(root: Any) -> list[Any]:
    """Return a node tree and the groups within it, each once. None has no trees."""
    trees = [root] if root else []
    for tree in trees:
        inner = dict.fromkeys(getattr(node, "node_tree", None) for node in tree.nodes)
        trees.extend(each for each in inner if each and each not in trees)
    return trees


def trees_of(modifier: Any) -> list[Any]:
    return nested_trees(modifier.node_group if modifier.type == "NODES" else None)


def nodes_of(modifier: Any) -> list[Any]:
    return [node for tree in trees_of(modifier) for node in tree.nodes]


def input_blocks(modifier: Any) -> list[Any]:
    """Return the data-blocks that are set as inputs of a Geometry Nodes modifier."""
    if modifier.type != "NODES" or not modifier.node_group:
        return []
    # Up to Blender 5.1 these are custom properties of the modifier.
    if (interface := getattr(modifier, "properties", None)) is None:
        return [value for value in modifier.values() if isinstance(value, bpy.types.ID)]
    names = interface.inputs.bl_rna.properties.keys()
    sockets = (getattr(interface.inputs, name, None) for name in names)
    values = (getattr(socket, "value", None) for socket in sockets)
    return [value for value in values if isinstance(value, bpy.types.ID)]


def has_node(obj: Any, kind: str) -> bool:
    shown = (each for each in obj.modifiers if each.show_viewport)
    return any(node.bl_idname == kind for each in shown for node in nodes_of(each))


def _assign(owner: Any, name: str, value: Any) -> None:
    """Blender updates the whole tree after every assignment, so skip those that change nothing."""
    if getattr(owner, name) != value:
        setattr(owner, name, value)


def _socket(sockets: Any, key: Any) -> Any:
    # Some nodes have a socket of the same name for each data type, of which one is in use.
    used = [socket for socket in sockets if socket.enabled]
    return used[key] if isinstance(key, int) else next(s for s in used if s.name == key)
