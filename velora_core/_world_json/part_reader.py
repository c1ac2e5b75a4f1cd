"""Plain data to colliders, bodies and characters."""

import marshal
from collections.abc import Callable, Mapping
from itertools import repeat
from reprlib import repr as brief
from typing import Any, TypeAlias

from .._base import checks as check
from .._errors import InvalidWorldError
from .._geometry.mass_properties import MassProperties
from .._world.body import RigidBody
from .._world.body_handle import BODY_TYPES
from .._world.character import CharacterController
from .._world.collider import Collider
from .._world.collider_meshes import HeightfieldCollider, MeshCollider
from .._world.collider_shapes import CapsuleCollider, ConvexCollider
from .._world.handle import handle_of
from . import fields, registry
from .records import Record, present, read_each, required, typed, within

MeshSource: TypeAlias = Callable[[str], Any] | Mapping[str, Any]
_COLLIDER = (*fields.COLLIDER, "extras")
_COLLIDER_CONTENT = (*(name for name in _COLLIDER if name != "id"), "shape")
_HEIGHTFIELD = (*fields.HEIGHTFIELD, "height_scale")
_BODY = (*fields.BODY, "field_weight", "glue_scale", "extras")


def _content_key(value: Any) -> bytes | None:
    """Equal only for identical plain data: unlike `==`, it tells True from 1, and -0.0 from 0.0."""
    try:
        return marshal.dumps(value, 2)  # later versions also encode which objects are shared
    except ValueError:
        return None


class PartReader:
    """Large worlds repeat a few colliders and masses, so each is built once and then reused."""

    def __init__(self, geometries: object, meshes: MeshSource | None) -> None:
        self._geometries = typed(geometries, "geometries", dict)
        self._meshes = meshes
        self._built: dict[tuple[str, ...], Collider] = {}  # by geometry and scale
        self._colliders: dict[bytes | None, Collider] = {}  # by all of a record but its id
        self._masses: dict[bytes | None, MassProperties] = {}

    def collider(self, record: Record) -> Collider:
        key = _content_key([*map(record.get, _COLLIDER_CONTENT, repeat(...))])
        if (known := self._colliders.get(key)) is not None:
            return known.copy(id=record.get("id"))
        collider = self._new_collider(record)
        # Copies of a custom shape would share its lists and arrays, which their owner may change.
        if key is not None and "settings" not in record["shape"]:
            self._colliders[key] = collider.copy()
        return collider

    def _new_collider(self, record: Record) -> Collider:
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

    def _mass_properties(self, record: Record) -> MassProperties:
        parts = [required(record, name) for name in fields.MASS_PROPERTIES]
        if (key := _content_key(parts)) is None or key not in self._masses:
            self._masses[key] = MassProperties(*parts)
        return self._masses[key]

    def body(self, record: Record) -> RigidBody:
        kind = check.choice(record.get("type", "dynamic"), "type", BODY_TYPES)
        options = present(record, _BODY)
        mass = record.get("mass")
        if isinstance(mass, dict):
            options["mass_properties"] = self._mass_properties(mass)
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
        if "behaviors" in record:
            for behavior in read_each(record, "behaviors", registry.behaviors.load):
                body.add_behavior(behavior)
        return body


def read_character(record: Record, body: RigidBody, up: str | None) -> CharacterController:
    capsule = body.collider
    if not isinstance(capsule, CapsuleCollider) or capsule.axis != (up or capsule.axis):
        raise InvalidWorldError(f"the first collider of {body!r} must be a capsule along `up`")
    sizes: Record = {"radius": capsule.radius, "height": capsule.height}
    character = CharacterController(**sizes | present(record, (*fields.CHARACTER, "yaw")))
    if len(intent := typed(record.get("intent", [0, 0]), "intent", list)) != 2:
        raise InvalidWorldError(f"intent must be two numbers, not {brief(intent)}")
    character.set_intent(intent[0], intent[1], record.get("sprint", False))
    handle_of(character).set_state(
        wants_to_crouch=check.flag(record.get("crouch", False), "crouch")
    )
    for key, value in present(record, ["look", "checkpoint"]).items():
        handle_of(character).edit(key, value)
    handle_of(character).bind(body, capsule)
    return character
