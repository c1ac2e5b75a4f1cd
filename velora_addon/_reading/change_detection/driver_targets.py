"""The properties that drivers read, through their variables or their expressions."""

from collections.abc import Iterator
from typing import Any

from ..._bpy_helpers.curves import value_at
from ..animation.expressions import direct_reads
from .properties import plain, resolve


def driver_targets(curves: Any, scene: Any) -> Iterator[tuple[Any, str, Any]]:
    """Yield the struct, the name and the value of each property that the drivers read."""
    for start, path in (pair for curve in curves for pair in _paths(curve, scene)):
        # An index into an array counts as the whole array.
        path = path[: path.rindex("[")] if path.endswith("]") and not path.endswith('"]') else path
        if start and (found := resolve(start, path)):
            owner, name = found
            prop = owner.bl_rna.properties.get(name)
            if prop is None or not prop.is_readonly:
                value = value_at(start, path)
                # A data path does not give the values in a group of custom properties.
                is_group = name.startswith("[") and plain(value) is None
                yield owner, name, owner.get(name[1:]) if is_group else value


def _paths(curve: Any, scene: Any) -> Iterator[tuple[Any, str]]:
    for variable in curve.driver.variables:
        target = variable.targets[0]
        if variable.type == "SINGLE_PROP":
            yield target.id, target.data_path
        elif variable.type == "CONTEXT_PROP":
            is_scene = target.context_property == "ACTIVE_SCENE"
            yield from ((s, target.data_path) for s in ([scene] if is_scene else scene.view_layers))
    yield from ((each.block, each.path) for each in direct_reads(curve, scene))
