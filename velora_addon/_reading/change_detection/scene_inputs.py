"""What shapes an object although none of its properties points to it."""

from collections.abc import Callable, Iterator
from typing import Any

from ..._bpy_helpers.modifiers import ACTIVE_CAMERA, FRAMING, blocks_read, cameras_of, objects_in
from ..._bpy_helpers.names import metaball_family
from ..._bpy_helpers.nodes import nodes_of

_CAMERA_INFO, _MATERIAL_SELECTION = "GeometryNodeCameraInfo", "GeometryNodeMaterialSelection"


def reads_its_scene(obj: Any) -> bool:
    return obj.type == "META" or bool(obj.modifiers and _node_kinds(obj))


def _node_kinds(obj: Any) -> set[str]:
    kinds = {node.bl_idname for modifier in obj.modifiers for node in nodes_of(modifier)}
    return kinds & {ACTIVE_CAMERA, _CAMERA_INFO, _MATERIAL_SELECTION}


def scene_inputs(obj: Any, scene: Any, refer: Callable[[Any], None]) -> Iterator[object]:
    """Yield plain values, and call `refer` with the data-blocks."""
    for other in metaball_family(obj, scene.objects):
        refer(other)
    kinds = _node_kinds(obj)
    blocks = [block for modifier in obj.modifiers for block in blocks_read(modifier)]
    for frame, camera in cameras_of(scene) if ACTIVE_CAMERA in kinds else ():
        refer(camera)
        blocks.append(camera)
        yield frame
    if _CAMERA_INFO in kinds:
        for camera in (each for each in objects_in(blocks) if each.type == "CAMERA"):
            refer(camera.data)
        yield [getattr(scene.render, name) for name in FRAMING]
    if _MATERIAL_SELECTION in kinds:
        named = [None, *(each for each in blocks if each.id_type == "MATERIAL")]
        for owner in (obj, *objects_in(blocks)):
            used = (slot.material for slot in owner.material_slots)
            yield [named.index(each) if each in named else -1 for each in used]
