"""Gives each body of a level an unscaled node, with its models as children."""

import numpy as np

from velora_core import Quat

from .._export.record import Level, Record
from .._model.spatial import Array
from . import level_extension
from .nodes import GltfNodeTree, matrix_of
from .object_nodes import ObjectNodes


def make_body_nodes(tree: GltfNodeTree, found: ObjectNodes, level: Level) -> dict[str, int]:
    """Return each body's node by its id."""
    characters = {each["body"]: each for each in level.record["characters"]}
    bodies, described = level.record["bodies"], level.description.bodies
    instances = found.of_instances((b, level.ids[b.key]) for b in described if b.key in level.ids)
    own = {id: found.of_object(obj.session_uid) for id, obj in level.objects.items()}
    moving = {own.get(record["id"]) for record in bodies if _moves(record)}

    def depth(record: Record) -> int:
        index = own.get(record["id"])
        return 0 if index is None else sum(1 for _ in tree.ancestors(index))

    indices = {}
    # Parents go first: whether a body can stay below one depends on what that has become.
    for record in sorted(bodies, key=depth):
        id, pose = record["id"], _node_pose(record, characters.get(record["id"]))
        if (index := own.get(id)) is None:
            index = tree.add(record["name"] or id, None, pose)
            for model in instances.get(id, ()):
                tree.reparent(model, index)
        else:
            can_stay = not _moves(record) and all(
                tree.is_plain(each) and each not in moving for each in tree.ancestors(index)
            )
            tree.make_body_node(index, pose, is_root=not can_stay)
        tree.nodes[index].extras = record.get("extras", {}) | {"velora_id": id}
        level_extension.tag(tree, index, body=id)
        indices[id] = index
    return indices


def _moves(body: Record) -> bool:
    return body["type"] == "dynamic" or bool(body.get("behaviors"))


def _node_pose(body: Record, character: Record | None) -> Array:
    """A body's own pose. A character's node is at its feet, and faces along its -z."""
    if character is None:
        return matrix_of(body)
    feet = np.subtract(body["position"], (0, character["height"] / 2, 0))
    turn = Quat.from_axis_angle((0, 1, 0), character.get("yaw", 0))
    return matrix_of({"position": feet, "rotation": turn})
