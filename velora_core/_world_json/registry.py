"""Custom shapes and behaviours that may be saved. A file names them, and never holds code."""

from collections.abc import Callable
from reprlib import repr as brief
from typing import Any, NamedTuple, TypeVar

from .._base import checks as check
from .._base.extras import plain_record
from .._errors import InvalidValueError, InvalidWorldError, VeloraError
from .._world.collider import Collider
from .._world.custom_shapes import custom_name_of
from .records import Record, required, typed

_Kind = TypeVar("_Kind")
_Shape = TypeVar("_Shape", bound=Collider)
_BUILT_IN = ("keyframes", "activation", "follow", "buoyancy", "foil", "vehicle", "trigger_action")


class Serializer(NamedTuple):
    kind: type
    save: Callable[[Any], Record]
    load: Callable[[Record], Any]


class Registry:
    def __init__(self, noun: str) -> None:
        self._noun = noun
        self.serializers: dict[str, Serializer] = {}

    def add(self, name: str, kind: type, save: Any, load: Any) -> None:
        functions = check.function(save, "save"), check.function(load, "load")
        self.serializers[name] = Serializer(check.instance(kind, "kind", type), *functions)

    def has(self, item: object) -> bool:
        return any(type(item) is serializer.kind for serializer in self.serializers.values())

    def record_of(self, item: object) -> Record | None:
        """None unless its exact class is registered, since a subclass would load as its parent."""
        for name, serializer in reversed(self.serializers.items()):
            if type(item) is serializer.kind:
                return {
                    "type": name,
                    "settings": plain_record(serializer.save(item), f"The {name}"),
                }
        return None

    def load(self, record: Record) -> Any:
        name = typed(required(record, "type"), "type", str)
        if (serializer := self.serializers.get(name)) is None:
            raise InvalidWorldError(
                f"type {brief(name)} is not a built-in {self._noun}, and is not registered"
            )
        try:
            loaded = serializer.load(plain_record(record.get("settings", {}), "settings"))
        except VeloraError:
            raise
        except Exception as error:
            raise InvalidWorldError(f"settings do not suit a {name}: {error!r}") from error
        return check.instance(loaded, f"What loads a {name}", serializer.kind)


shapes, behaviors = Registry("shape"), Registry("behaviour")


def register_saved_shape(
    kind: type[_Shape], save: Callable[[_Shape], Record], load: Callable[[Record], _Shape]
) -> None:
    """Let a custom shape into world JSON. `save` gives plain data, and `load` makes one from that.

    The settings that all colliders have are saved apart from it.
    """
    shapes.add(custom_name_of(kind), kind, save, load)


def register_saved_behavior(
    name: str, kind: type[_Kind], save: Callable[[_Kind], Record], load: Callable[[Record], _Kind]
) -> None:
    """Let a behaviour into world JSON under a name. `save` and `load` are as for a shape."""
    if not check.instance(name, "name", str) or (
        name in _BUILT_IN and name in behaviors.serializers
    ):
        raise InvalidValueError(f"A behaviour needs a name of its own, not {name!r}")
    behaviors.add(name, kind, save, load)
