"""Plain data to colliders, bodies and characters."""

from collections.abc import Callable, Mapping
from reprlib import repr as brief
from typing import Any, TypeAlias

from .._base import checks as check
from .._errors import InvalidWorldError
from .._geometry.mass_properties import MassProperties
from .._world.body import RigidBody
from .._world.character import CharacterController
from .._world.collider import Collider
from .._world.collider_meshes import HeightfieldCollider, MeshCollider
from .._world.collider_shapes import CapsuleCollider, ConvexCollider
from . import fields, registry
from .records import Record, present, read_each, required, typed, within

MeshSource: TypeAlias = Callable[[str], Any] | Mapping[str, Any]
_COLLIDER = (*fields.COLLIDER, "extras")
_HEIGHTFIELD = (*fields.HEIGHTFIELD, "height_scale")
_BODY = (*fields.BODY, "extras")


class PartReader:
    def __init__(self, geometries: object, meshes: MeshSource | None) -> None:
        self._geometries = typed(geometries, "geometries", dict)
        self._meshes = meshes
        self._built: dict[tuple[str, ...], Collider] = {}

    def collider(self, record: Record) -> Collider:
        shape = typed(required(record, "shape"), "shape", dict)
        kinds = list(fields.SHAPES)
        options = present(record, _COLLIDER)
        if required(shape, "type") not in kinds and "settings" in shape:
            custom: Collider = registry.shapes.load(shape)
            return custom.copy(**options)
        kind = check.choice(shape["type"], "type", kinds)
        if kind in fields.PRIMITIVES:
            make, names = fields.PRIMITIVES[kind]
            sizes = {name: required(shape, name) for name in names if name != "axis"}
            return make(**sizes, **present(shape, {"axis"} & set(names)), **options)
        if kind == "mesh" and "mesh" in shape:
            source = "named", typed(shape["mesh"], "mesh", str)
            options["name"] = shape["mesh"]
        else:
            source = kind, typed(required(shape, "geometry"), "geometry", str)
        sizes = present(shape, _HEIGHTFIELD if kind == "heightfield" else ["matrix"])
        shared: Collider = self._shared(*source, sizes)
        return shared.copy(**options)

    def _shared(self, kind: str, key: str, sizes: Record) -> Any:
        if (variant := (kind, key, repr(sizes))) not in self._built:
            self._built[variant] = self._build(kind, key, sizes)
        return self._built[variant]

    def _build(self, kind: str, key: str, sizes: Record) -> Any:
        if sizes.get("matrix") is not None:
            return self._shared(kind, key, {}).transformed(sizes["matrix"])
        if kind == "named":
            return self._named_mesh(key)
        with within(f"geometries[{key!r}]"):
            geometry = typed(required(self._geometries, key), "a geometry", dict)
            if kind == "convex":
                return ConvexCollider(required(geometry, "points"))
            if kind == "heightfield":
                return HeightfieldCollider(required(geometry, "heights"), **sizes)
            return MeshCollider(required(geometry, "positions"), geometry.get("indices"))

    def _named_mesh(self, name: str) -> MeshCollider:
        meshes = self._meshes or {}
        if not (isinstance(meshes, Mapping) or callable(meshes)):
            raise InvalidWorldError(
                f"meshes must be a dictionary or a function, not {brief(meshes)}"
            )
        try:
            found = meshes[name] if isinstance(meshes, Mapping) else meshes(name)
        except KeyError:
            found = None
        if isinstance(found, MeshCollider):
            return found
        if not isinstance(found, tuple | list) or len(found) != 2:
            raise InvalidWorldError(
                f"the mesh {name!r} is not in the file; `meshes` must give its (positions, indices)"
            )
        return MeshCollider(*found)

    def body(self, record: Record) -> RigidBody:
        kind = check.choice(
            record.get("type", "dynamic"), "type", ["dynamic", "kinematic", "static"]
        )
        options = present(record, _BODY)
        mass = record.get("mass")
        if isinstance(mass, dict):
            parts = [required(mass, name) for name in fields.MASS_PROPERTIES]
            options["mass_properties"] = MassProperties(*parts)
        else:
            options["mass"] = mass
        body = RigidBody(
            collider=read_each(record, "colliders", self.collider),
            kinematic=kind == "kinematic",
            static=kind == "static",
            **options,
        )
        if check.flag(record.get("sleeping", False), "sleeping"):
            body.sleep()
        for behavior in read_each(record, "behaviors", registry.behaviors.load):
            body.add_behavior(behavior)
        return body


def read_character(record: Record, body: RigidBody, up: str | None) -> CharacterController:
    capsule = body.collider
    if not isinstance(capsule, CapsuleCollider) or capsule.axis != (up or capsule.axis):
        raise InvalidWorldError(f"the first collider of {body!r} must be a capsule along `up`")
    sizes: Record = {"radius": capsule.radius, "height": capsule.height}
    character = CharacterController(**sizes | present(record, fields.CHARACTER))
    if len(intent := typed(record.get("intent", [0, 0]), "intent", list)) != 2:
        raise InvalidWorldError(f"intent must be two numbers, not {brief(intent)}")
    character.set_intent(intent[0], intent[1], record.get("sprint", False))
    character._wants_to_crouch = check.flag(record.get("crouch", False), "crouch")
    character._take(body, capsule)
    return character
