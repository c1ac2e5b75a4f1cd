"""The instances that Geometry Nodes, hair particles, and vertex or face instancing give objects."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.meshes import ATTRIBUTE_VALUES, attribute_rows
from ..._bpy_helpers.nodes import NodeTreeBuilder, has_node
from ..._channels import points
from ..._model.limits import MAX_INSTANCES
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..animation.temporary_scene import temporary_scene
from .meshes import IN_PLACE, Mesh, MeshPiece, Model, matrix_of, pseudo_inverse, read_mesh

MAX_SCENERY_INSTANCES = 20_000
_ATTRIBUTE, _ID = "velora_transform", "velora_instance_id"
_NO_LEVEL = 2**31 - 1  # what Blender pads an instance's persistent id with


@dataclass(frozen=True, eq=False)
class InstanceGeometry:
    """The geometry that one or more instances share."""

    model: Model
    sources: tuple[Any, ...]  # the objects that its meshes come from, where Blender knows them


# By name: the type and the values of each `velora_*` attribute of an object's instances.
Attributes = dict[str, tuple[str, Array]]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An object's top-level instances at one frame. Their geometry is read only on demand."""

    matrices: Array  # in the object's frame
    ids: Array
    attributes: Attributes
    geometries: Callable[[Array], list[InstanceGeometry]]  # of the instances with some indices


@dataclass
class Instances:
    """The top-level instances of one object, in the order of their indices."""

    matrices: Array = field(default_factory=lambda: np.empty((0, 4, 4)))  # in the object's frame
    geometries: list[InstanceGeometry] = field(default_factory=list)
    exceeds_limit: bool = False
    attributes: Attributes = field(default_factory=dict)

    def snapshot(self) -> Snapshot:
        """Return them as a `Snapshot`, in which each instance has its index for an id."""
        return Snapshot(
            self.matrices,
            np.arange(len(self.matrices)),
            self.attributes,
            lambda rows: [self.geometries[row] for row in rows.tolist()],
        )

    def pieces(self) -> list[MeshPiece]:
        pairs = zip(self.geometries, self.matrices, strict=True)
        return [piece for geometry, matrix in pairs for piece in geometry.model.placed(matrix)]


def too_many_instances() -> UnusableError:
    cause = f"Its nodes make more than {MAX_INSTANCES:,} instances, which is the limit."
    return UnusableError(cause, "Make fewer, or split them between objects.")


def has_plain_instances(obj: Any) -> bool:
    """Return whether the object instances by vertices, faces or particles.

    No modifier can move such instances, and Blender shows them instead of any from Geometry Nodes.
    """
    shown = (each.settings.render_type for each in obj.particle_systems)
    return obj.instance_type in ("VERTS", "FACES") or not {"OBJECT", "COLLECTION"}.isdisjoint(shown)


def may_have_instances(obj: Any) -> bool:
    return obj.type != "EMPTY" and (has_plain_instances(obj) or points.has_nodes(obj))


def read_instances(
    scene: bpy.types.Scene, objects: Iterable[Any], frame: float, most: int = _NO_LEVEL - 1
) -> dict[int, Instances]:
    """Return the objects' instances at a frame, by session_uid.

    An object with more than `most` gets an empty result with `exceeds_limit` set.
    """
    objects = list(objects)
    if not objects:
        return {}
    plain = [obj for obj in objects if has_plain_instances(obj)]
    made = [_probe(most)]
    try:
        owners = {obj.session_uid: obj for obj in plain}
        for obj in set(objects).difference(plain):
            owners[_add_probed_copy(obj, made).session_uid] = obj
        children = [child for obj in plain if obj.instance_type != "NONE" for child in obj.children]
        with temporary_scene(scene, list({*plain, *children, *made[1:]})) as temporary:
            temporary.go_to(frame)
            collectors = {
                obj.session_uid: _Collector(matrix_of(obj.evaluated_get(temporary.depsgraph)), most)
                for obj in (*plain, *made[1:])
            }
            meshes: dict[int, Mesh | None] = {}
            for each in temporary.depsgraph.object_instances:
                key = each.parent.original.session_uid if each.is_instance else None
                if key in collectors and each.object.type == "MESH":
                    collectors[key].take(each, owners[key].session_uid == key, meshes)
        return {owners[key].session_uid: each.finish() for key, each in collectors.items()}
    finally:
        bpy.data.batch_remove(made)


@contextmanager
def snapshots_of(scene: bpy.types.Scene, obj: Any) -> Iterator[Callable[[float], Snapshot]]:
    """Give a function that evaluates the instances of an object's nodes at a frame.

    A snapshot is valid until the next one is taken.
    """
    made = [_probe(MAX_INSTANCES)]
    known: dict[object, InstanceGeometry] = {}
    try:
        copy = _add_probed_copy(obj, made)
        with temporary_scene(scene, [copy]) as temporary:

            def own_meshes() -> Iterator[Any]:
                for each in temporary.depsgraph.object_instances:
                    if (
                        each.is_instance
                        and each.parent.original == copy
                        and each.object.type == "MESH"
                    ):
                        yield each

            def geometries(rows: Array) -> list[InstanceGeometry]:
                collector = _Collector(
                    matrix_of(copy.evaluated_get(temporary.depsgraph)), MAX_INSTANCES
                )
                wanted, meshes = set(rows.tolist()), dict[int, Mesh | None]()
                for each in own_meshes() if wanted else ():
                    if _top_index(each) in wanted:
                        collector.take(each, False, meshes)
                found = collector.geometries(rows.tolist())
                return [known.setdefault((each.model.digest, each.sources), each) for each in found]

            def take(frame: float) -> Snapshot:
                temporary.go_to(frame)
                tables = (each.object.data for each in own_meshes())
                table = next((each for each in tables if _ATTRIBUTE in each.attributes), None)
                if table is None:
                    return Instances().snapshot()
                if len(table.vertices) > MAX_INSTANCES:
                    raise too_many_instances()
                ids = attribute_rows(table.attributes[_ID])[:, 0]
                return Snapshot(_matrices_in(table), ids, _attributes_in(table), geometries)

            has_zone = has_node(obj, "GeometryNodeSimulationOutput")
            with temporary.running_simulation_zones(scene) if has_zone else nullcontext():
                yield take
    finally:
        bpy.data.batch_remove(made)


def _add_probed_copy(obj: Any, made: list[Any]) -> Any:
    """A copy can be unhidden, and given the probe `made[0]`, whatever the original's state."""
    made.append(copy := obj.copy())
    copy.hide_viewport = False
    points.remove_from_copy(copy)
    for modifier in copy.modifiers:
        modifier.use_pin_to_last = False
    copy.modifiers.new("Probe", "NODES").node_group = made[0]
    return copy


def _matrices_in(table: Any) -> Array:
    values = attribute_rows(table.attributes[_ATTRIBUTE])
    return values.reshape(-1, 4, 4).swapaxes(1, 2).astype(np.float64)


def _attributes_in(table: Any) -> Attributes:
    return {
        each.name: (each.data_type, attribute_rows(each))
        for each in table.attributes
        if each.name.startswith("velora_") and each.name not in (_ATTRIBUTE, _ID)
        if each.data_type in ATTRIBUTE_VALUES
    }


def _top_index(instance: Any) -> int:
    levels = instance.persistent_id[:]
    return int(levels[(levels.index(_NO_LEVEL) if _NO_LEVEL in levels else len(levels)) - 1])


def _probe(most: int) -> Any:
    """Build a node group that exposes an object's top-level instances to the depsgraph iterator.

    Blender lists only the innermost instances, under ids that the user's nodes may have set. This
    group sets the id of each top-level instance to its index and resets its transform. It also adds
    one more instance: a mesh with one point per instance, which stores the original transform, id
    and attributes. That comes first, so that it can be read without going through the rest.
    """
    tree = NodeTreeBuilder(".Velora probe")
    add = tree.add
    found = add("GeometryNodeSeparateComponents", {0: tree.geometry}, "Instances")
    index = add("GeometryNodeInputIndex")

    count = add("GeometryNodeAttributeDomainSize", {0: found}, component="INSTANCES")
    found = tree.store(
        found, _ATTRIBUTE, add("GeometryNodeInstanceTransform"), "FLOAT4X4", "INSTANCE"
    )
    table = tree.store(found, _ID, add("GeometryNodeInputID"), "INT", "INSTANCE")
    table = add("GeometryNodeInstancesToPoints", {0: table})
    table = add(
        "GeometryNodeGeometryToInstance", {0: add("GeometryNodePointsToVertices", {0: table})}
    )
    inputs = {0: found, "Selection": tree.math("GREATER_THAN", count, most)}
    found = add("GeometryNodeDeleteGeometry", inputs, domain="INSTANCE")
    inputs = {0: found, "Transform": add("FunctionNodeCombineTransform")}
    found = add("GeometryNodeSetInstanceTransform", inputs)
    found = tree.store(found, "id", index, "INT", "INSTANCE")
    table = tree.store(table, "id", count, "INT", "INSTANCE")
    return tree.finish(add("GeometryNodeJoinGeometry", {0: [found, table]}))


class _Collector:
    def __init__(self, matrix: Array, most: int) -> None:
        self._matrix, self._to_own, self._most = matrix, pseudo_inverse(matrix), most
        self._matrices: Array | None = None
        self._attributes: Attributes = {}
        self._parts: dict[int, list[tuple[Mesh, tuple[float, ...], Any]]] = {}

    def take(self, each: Any, is_plain: bool, meshes: dict[int, Mesh | None]) -> None:
        """Copy the data of a depsgraph instance, which is valid only during its iteration."""
        system = each.particle_system
        if is_plain and (
            len(self._parts) > self._most or (system and system.settings.type != "HAIR")
        ):
            return
        data = each.object.data
        if (address := data.as_pointer()) not in meshes:
            attribute = data.attributes.get(_ATTRIBUTE)
            meshes[address] = None if attribute else read_mesh(data)
            if attribute:
                self._matrices, self._attributes = _matrices_in(data), _attributes_in(data)
        if (mesh := meshes[address]) is None:
            return
        source = each.object.original
        place = tuple(value for row in each.matrix_world for value in row[:])
        part = mesh, place, None if source == each.parent.original else source
        self._parts.setdefault(len(self._parts) if is_plain else _top_index(each), []).append(part)

    def finish(self) -> Instances:
        matrices = self._matrices
        if matrices is None:
            matrices = np.tile(IN_PLACE, (len(self._parts), 1, 1))
        if len(matrices) > self._most:
            return Instances(exceeds_limit=True)
        return Instances(
            matrices, self.geometries(range(len(matrices))), attributes=self._attributes
        )

    def geometries(self, indices: Iterable[int]) -> list[InstanceGeometry]:
        every = [tuple(self._parts.get(index, ())) for index in indices]
        geometries = {parts: self._geometry(parts) for parts in set(every)}
        return [geometries[parts] for parts in every]

    def _geometry(self, parts: tuple[tuple[Mesh, tuple[float, ...], Any], ...]) -> InstanceGeometry:
        pieces = []
        for mesh, values, _ in parts:
            matrix = np.reshape(values, (4, 4))
            is_in_place = np.array_equal(matrix, self._matrix)
            with np.errstate(invalid="ignore"):
                pieces.append(MeshPiece(mesh, IN_PLACE if is_in_place else self._to_own @ matrix))
        sources = tuple(dict.fromkeys(s for _, _, s in parts if s is not None))
        return InstanceGeometry(Model(pieces), sources)
