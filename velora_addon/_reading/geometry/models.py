"""What objects are made of: their own meshes, their instances, their parts and their proxies."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from itertools import chain, takewhile
from typing import Any

import numpy as np

from ..._channels import deltas, rest
from ..._model.limits import MAX_INSTANCES
from ..._model.problems import NoGeometryError, UnusableError
from ..._settings.assemblies import proxy_of
from ..._settings.body import (
    HAVE_GEOMETRY,
    body_settings,
    body_type,
    has_settings,
    is_instance,
    is_solid,
)
from ..animation.motion import ancestors, follows_parent_alone
from .instances import MAX_SCENERY_INSTANCES, Instances, may_have_instances, read_instances
from .meshes import (
    IN_PLACE,
    Mesh,
    MeshPiece,
    Model,
    matrix_of,
    mesh_of_object,
    pseudo_inverse,
    read_mesh,
)

_MAX_SCENERY_TRIANGLES = 1_000_000


class ModelReader:
    """Reads the geometry of objects, and caches it so that duplicates share one model."""

    def __init__(
        self, depsgraph: Any, instances: dict[int, Instances], parts: dict[Any, list[Any]]
    ) -> None:
        self._depsgraph, self.instances, self.parts = depsgraph, instances, parts
        self._meshes: dict[int, Mesh] = {}
        self._models: dict[int, Model] = {}
        self._bases: dict[int, Model] = {}
        self._orders: dict[Any, list[Any]] = {}
        self._of_bodies: dict[int, Model] = {}

    def add_mesh(self, obj: Any, mesh: Mesh) -> None:
        """Take an object's mesh after its modifiers, so that reading it needs no depsgraph."""
        self._meshes[obj.session_uid] = mesh

    def load(self, obj: Any) -> None:
        """Cache what `of_body` returns, so that it can be called without a depsgraph."""
        with suppress(UnusableError):  # raising it again needs no depsgraph
            self.of_body(obj)

    @contextmanager
    def using(self, depsgraph: Any, instances: dict[int, Instances]) -> Iterator[None]:
        """Read from a depsgraph in the block. Objects that pass `is_plain` need none."""
        self._depsgraph, self.instances = depsgraph, self.instances | instances
        try:
            yield
        finally:
            self._depsgraph = None

    def later(self, depsgraph: Any) -> "ModelReader":
        """Return a reader for another frame, with the same instances and order of parts."""
        reader = ModelReader(depsgraph, self.instances, self.parts)
        reader._orders = self._orders
        return reader

    def sources(self, obj: Any) -> list[Any]:
        """Return the objects that `of_body` reads, not counting those inside collections."""
        if parts := self.parts.get(obj):
            return [obj] * (body_settings(obj).parts == "ALL") + parts
        return [proxy_of(obj) or obj]

    def of_body(self, obj: Any) -> Model:
        """Return the geometry that a body collides with: its parts, its proxy or its own."""
        if (key := obj.session_uid) not in self._of_bodies:
            self._of_bodies[key] = self._read_body(obj)
        return self._of_bodies[key]

    def _read_body(self, obj: Any) -> Model:
        if self.parts.get(obj):
            return self._compound(obj)
        if proxy := proxy_of(obj):
            if not is_solid(proxy):
                raise UnusableError("Its proxy has no mesh.", "Choose another.", "CLEAR_PROXY")
            model = self.of_object(proxy)
            if _is_ancestor(obj, proxy):
                return Model(model.placed(self._within(obj, proxy)))
            return model
        if not is_solid(obj):
            fix = "Give it a Proxy, or children and the Compound shape. Or set its Type to None."
            raise NoGeometryError("It has no mesh to collide with.", fix)
        return self._from_source(obj)

    def _from_source(self, obj: Any) -> Model:
        """Return the model that a body's or a part's Source setting asks for."""
        if not has_base_source(obj):
            return self.of_object(obj)
        if (key := obj.data.session_uid) not in self._bases:
            self._bases[key] = Model([MeshPiece(read_mesh(obj.data), IN_PLACE)])
        return self._bases[key]

    def of_object(self, obj: Any) -> Model:
        """Return an object's visible geometry, including its instances."""
        key = _source(obj).session_uid
        if key not in self._models:
            if is_instance(obj):
                pieces = list(self._in_collection(obj.instance_collection))
            else:
                pieces = [MeshPiece(self.own_mesh(obj), IN_PLACE)]
                pieces += self.instances[key].pieces() if key in self.instances else ()
            self._models[key] = Model(pieces)
        return self._models[key]

    def drop_heavy_instances(self, obj: Any) -> bool:
        """Drop scenery instances so heavy that every save would stall. Return whether any were."""
        keys = [each.session_uid for each in instancers_in([obj])]
        for key in keys:
            geometries = Counter(self.instances[key].geometries).items()
            count = sum(
                n * len(p.mesh.triangles) for each, n in geometries for p in each.model.pieces
            )
            if count > _MAX_SCENERY_TRIANGLES:
                self.instances[key] = Instances(exceeds_limit=True)
        return any(self.instances[key].exceeds_limit for key in keys)

    def own_mesh(self, obj: Any) -> Mesh:
        key = _source(obj).session_uid
        if key not in self._meshes:
            has_mesh = obj.type in HAVE_GEOMETRY
            self._meshes[key] = (
                mesh_of_object(self._evaluated(obj)) if has_mesh else read_mesh(None)
            )
        return self._meshes[key]

    def _compound(self, obj: Any) -> Model:
        has_own = is_solid(obj) and body_settings(obj).parts == "ALL"
        pieces = list(self._from_source(obj).pieces) if has_own else []
        if obj not in self._orders:
            # Sort by transform, so that renaming a part does not change the result.
            self._orders[obj] = sorted(self.parts[obj], key=lambda p: self._within(obj, p).tolist())
        for part in self._orders[obj]:
            pieces += _shaped(self._from_source(part).placed(self._within(obj, part)), part)
        return Model(pieces)

    def _in_collection(self, collection: Any) -> Iterator[MeshPiece]:
        for obj in solid_parts(collection):
            matrix = matrix_of(obj.evaluated_get(self._depsgraph))
            matrix[:3, 3] -= collection.instance_offset[:]
            yield from _shaped(self.of_object(obj).placed(matrix), obj)

    def _within(self, obj: Any, part: Any) -> Any:
        """Return the matrix of a descendant in a body's frame.

        Local matrices give duplicates exactly the same result, wherever they are. They also work
        for a body whose own matrix is singular.
        """
        links = list(takewhile(lambda link: link != obj, (part, *ancestors(part))))
        with np.errstate(invalid="ignore"), rest.at_rest(filter(deltas.is_baked, links)):
            if not all(map(follows_parent_alone, links)):
                outer, inner = (matrix_of(self._evaluated(each)) for each in (obj, part))
                if np.linalg.det(outer):
                    return pseudo_inverse(outer) @ inner
            steps = [
                it.matrix_parent_inverse @ it.matrix_basis for it in map(self._evaluated, links)
            ]
            return reduce(np.matmul, np.array(steps[::-1], dtype=np.float64))

    def _evaluated(self, obj: Any) -> Any:
        """There is no depsgraph for objects that pass `is_plain`."""
        return obj.evaluated_get(self._depsgraph) if self._depsgraph else obj


def has_base_source(obj: Any) -> bool:
    """Return whether a body collides with its base mesh, before shape keys and modifiers."""
    is_body = obj.type == "MESH" and body_type(obj) != "NONE"
    return is_body and body_settings(obj).mesh_source == "BASE"


def _is_ancestor(obj: Any, proxy: Any) -> bool:
    """Return whether a proxy is a descendant of the body.

    Such a proxy keeps its transform relative to the body. Of any other, only the mesh is used.
    """
    return obj in ancestors(proxy)


def _shaped(pieces: list[MeshPiece], obj: Any) -> list[MeshPiece]:
    shape = body_settings(obj).shape if has_settings(obj) else "AUTO"
    is_plain = shape in ("AUTO", "COMPOUND")
    return pieces if is_plain else [piece._replace(shape=shape) for piece in pieces]


def _source(obj: Any) -> Any:
    """Return the data-block that determines an object's geometry, for use as a cache key."""
    if obj.type == "MESH" and obj.instance_type == "NONE" and not obj.modifiers:
        return obj.data
    return obj.instance_collection if is_instance(obj) else obj


def instances_of(
    scene: Any, objects: list[Any], scenery: list[Any], frame: float
) -> dict[int, Instances]:
    """Read the instances of bodies and of scenery.

    Scenery is included automatically and may be a field of grass, so its instance count is limited.
    """
    wanted = instancers_in(objects)
    found = read_instances(scene, instancers_in(scenery) - wanted, frame, MAX_SCENERY_INSTANCES)
    dynamic = {obj for obj in wanted if body_type(obj) == "DYNAMIC"}
    found |= read_instances(scene, dynamic, frame, MAX_INSTANCES)
    return found | read_instances(scene, wanted - dynamic, frame)


def instancers_in(objects: Iterable[Any]) -> set[Any]:
    """Return the objects that may have instances, including those in instanced collections."""
    objects = list(objects)
    return set(filter(may_have_instances, (*objects, *instanced_objects(objects))))


def instanced_objects(objects: Iterable[Any]) -> list[Any]:
    """Return the solid objects in the collections that these objects instance, recursively."""
    found: list[Any] = []
    seen = set()
    for obj in chain(objects, found):
        if is_instance(obj) and obj.instance_collection not in seen:
            seen.add(obj.instance_collection)
            found += solid_parts(obj.instance_collection)
    return found


def solid_parts(collection: Any) -> list[Any]:
    """Return a collection's objects that render a mesh, directly or by instancing."""
    found: dict[int, Any] = {}
    collections = [collection]
    for each in collections:
        found |= {obj.session_uid: obj for obj in each.objects}
        collections.extend(child for child in each.children if not child.hide_render)
    return [obj for obj in found.values() if renders_a_mesh(obj) and body_type(obj) != "TRIGGER"]


def renders_a_mesh(obj: Any) -> bool:
    # A child that is instanced on its parent's vertices or faces is not rendered itself.
    if obj.hide_render or (obj.parent and obj.parent.instance_type in ("VERTS", "FACES")):
        return False
    return bool(solid_parts(obj.instance_collection)) if is_instance(obj) else is_solid(obj)
