"""Makes drivers that read the user's scene work in a temporary scene.

There a Context Property variable would read the temporary scene, and the user's scene would stay at
its current frame. So such variables are temporarily redirected to the right values. An expression
that reads `bpy.data` would get the values of that frame too, so it is given variables first.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..._bpy_helpers.curves import (
    assign,
    changing_paths,
    drivers_of,
    every_driver,
    live_curves,
    slot_of,
)
from .expressions import DirectRead, direct_reads

_FRAME = "velora_frame"
_MAX_EXPRESSION = 255  # in bytes


@contextmanager
def drivers_redirected(source: Any, temporary: Any) -> Iterator[None]:
    curves = list(every_driver())
    with ExitStack() as stack:
        for curve in curves:
            _read_through_variables(curve, source, stack)
        drivers = [curve.driver for curve in curves if curve.id_data != source]
        with _variables_redirected(drivers, source, temporary):
            yield


def _read_through_variables(curve: Any, scene: Any, stack: ExitStack) -> None:
    """Replace what an expression reads from `bpy` by variables, until the stack is closed."""
    reads = [each for each in direct_reads(curve, scene) if _needs_variable(each, curve)]
    if not reads:
        return
    driver, names = curve.driver, [f"velora_{index}" for index in range(len(reads))]
    text = bytearray(driver.expression.encode())
    for read, name in reversed(list(zip(reads, names, strict=True))):
        text[read.span] = name.encode()
    # It still names `bpy.data`, so that Blender still refuses to run it with scripts off.
    text = bytearray(b"bpy.data and (%s\n)" % text)
    if len(text) > _MAX_EXPRESSION:
        return
    stack.callback(setattr, driver, "expression", driver.expression)
    driver.expression = text.decode()
    for read, name in zip(reads, names, strict=True):
        stack.callback(driver.variables.remove, variable := driver.variables.new())
        variable.name = name
        _set_state(variable, "SINGLE_PROP", read.block.id_type, read.block, read.path)


def _needs_variable(read: DirectRead, curve: Any) -> bool:
    """Only what changes with the frame does. A variable could make a dependency cycle."""
    is_other = read.is_original and read.block != curve.id_data
    is_frame = read.block.id_type == "SCENE" and read.path in ("frame_float", "frame_subframe")
    return is_other and (read.is_derived or is_frame or read.path in changing_paths(read.block))


@contextmanager
def _variables_redirected(drivers: list[Any], source: Any, temporary: Any) -> Iterator[None]:
    variables = [each for driver in drivers for each in driver.variables if _reads(each, source)]
    saved = [_state(variable) for variable in variables]
    try:
        keyed = _copy_animation(source, temporary) if variables else set()
        for variable in variables:
            _redirect(variable, source, temporary, keyed)
        yield
    finally:
        for variable, state in zip(variables, saved, strict=True):
            _set_state(variable, *state)


def _reads(variable: Any, scene: Any) -> bool:
    if variable.type == "CONTEXT_PROP":
        return True
    return bool(variable.type == "SINGLE_PROP" and variable.targets[0].id == scene)


def _state(variable: Any) -> tuple[str, str, Any, str]:
    target = variable.targets[0]
    return variable.type, target.id_type, target.id, target.data_path


def _set_state(variable: Any, kind: str, id_type: str, block: Any, path: str) -> None:
    target = variable.targets[0]
    variable.type = "SINGLE_PROP"  # `id_type` can be set only for this variable type
    target.id_type = id_type
    target.id, target.data_path, variable.type = block, path, kind


def _copy_animation(source: Any, temporary: Any) -> set[str]:
    """Give the temporary scene a frame property and the source's animated custom properties.

    Returns the data paths of those custom properties.
    """
    # The property holds the fractional timeline frame, so that driven values change smoothly
    # between frames.
    stretch = source.render.frame_map_new / source.render.frame_map_old
    temporary[_FRAME] = 0.0
    temporary.driver_add(f'["{_FRAME}"]').driver.expression = f"frame * {stretch!r}"
    keyed = {each.data_path for each in live_curves(source) if each.data_path.startswith('["')}
    for name, value in source.items():
        if f'["{bpy.utils.escape_identifier(name)}"]' in keyed:
            temporary[name] = value
    if keyed:
        assign(
            temporary.animation_data, source.animation_data.action, slot_of(source.animation_data)
        )
        for curve in drivers_of(source):
            if curve.data_path in keyed:
                temporary.animation_data.drivers.from_existing(src_driver=curve)
    return keyed


def _redirect(variable: Any, source: Any, temporary: Any, keyed: set[str]) -> None:
    target = variable.targets[0]
    block, path = source, target.data_path
    if variable.type == "CONTEXT_PROP" and target.context_property == "ACTIVE_VIEW_LAYER":
        context: Any = bpy.context
        layer = context.view_layer if context.scene == source else source.view_layers[0]
        path = layer.path_from_id() + ("" if path.startswith("[") else ".") + path
    elif path in ("frame_current", "frame_float"):
        block, path = temporary, f'["{_FRAME}"]'
    elif path in ("frame_current_final", "frame_subframe") or path.startswith(tuple(keyed)):
        block = temporary
    _set_state(variable, "SINGLE_PROP", "SCENE", block, path)
