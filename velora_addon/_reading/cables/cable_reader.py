"""Reads a cable as a capsule for each of its segments."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..._model import spatial
from ..._model.cables import (
    MAX_SEGMENTS,
    SHORTEST,
    Cable,
    Holder,
    Segment,
    divided,
    length_of,
    segment_count,
    segment_poses,
)
from ..._model.description import Body, Environment, Instance, Shape
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..._settings.body import body_type
from ..._settings.members import cable_of
from .. import checks
from ..animation.motion import Motion, effective_ancestors
from ..bodies.body import BodyReader
from ..bodies.physics import read_physics
from ..bodies.scatters import instance_key
from ..geometry.meshes import read_mesh
from .center_lines import center_lines

# The bending length at a Stiffness of 1, in thicknesses.
_BENDING_LENGTH = 100
# The share of the cylinder around a chain that its links fill.
_CHAIN_FILL = 0.25
_QUARTER_TURN = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


def untyped_holders(objects: list[Any]) -> set[Any]:
    """Return the objects with no Type that hold the ends of cables."""
    cables = filter(None, map(cable_of, objects))
    found = (_holder_object(each, end) for each in cables for end in ("start", "end"))
    return {obj for obj in found if obj and body_type(obj) == "NONE"}


def _holder_object(settings: Any, end: str) -> Any:
    """Return the object that holds an end. An untyped child of a dynamic body means that body."""
    obj = getattr(settings, f"{end}_object") if getattr(settings, end) == "OBJECT" else None
    if obj is None or body_type(obj) != "NONE":
        return obj
    return next((each for each in effective_ancestors(obj) if body_type(each) == "DYNAMIC"), obj)


def _holder(settings: Any, end: str) -> Holder:
    if obj := _holder_object(settings, end):
        return int(obj.session_uid)
    if (mode := getattr(settings, end)) == "OBJECT":
        raise UnusableError(f"No object is chosen for its {end.title()}.", "Choose one.")
    return mode  # type: ignore[no-any-return]


class CableReader:
    def __init__(self, scene: Any, environment: Environment, objects: list[Any]) -> None:
        self._scene, self._environment = scene, environment
        frame = environment.clock.first_frame
        self._lines = {obj: center_lines(scene, obj, frame) for obj in filter(cable_of, objects)}
        self.cables: list[Cable] = []

    def read(self, obj: Any, sampled: Motion | None, reader: BodyReader) -> list[Body]:
        settings, motion = cable_of(obj), reader.usable(obj, "DYNAMIC", sampled)
        physics = replace(read_physics(obj, self._environment.meters_per_unit), glue=None)
        release, key, name = reader.release_step(obj), obj.session_uid, obj.name_full
        scale = float(np.linalg.norm(motion.stretch[0]) / math.sqrt(3))
        thickness = 2 * obj.data.bevel_depth * scale
        lines = [each @ motion.stretch[0].T for each in self._lines[obj]]
        numbers = (thickness, settings.stiffness, settings.damping, *map(length_of, lines))
        if not all(map(math.isfinite, numbers)):
            raise UnusableError("A point or a setting is not a finite number.", "Type in another.")
        if not thickness > 0:
            raise UnusableError("The cable has no Thickness.", "Give it one.")
        if not (lines := [each for each in lines if length_of(each) > 2 * SHORTEST * thickness]):
            raise UnusableError("The cable is hardly longer than it is thick.", "Make it thinner.")
        link = _link(settings.link_object, thickness)
        counts = [_count(each, settings.segments, thickness, link) for each in lines]
        if sum(counts) > MAX_SEGMENTS:
            cause = f"It needs {sum(counts):,} segments, and the limit is {MAX_SEGMENTS:,}."
            raise UnusableError(cause, "Lower its Segments, make it thicker, or split it up.")
        ends = _holder(settings, "start"), _holder(settings, "end")
        whole = Body(0, name, "dynamic", Shape("NONE"), physics, motion.path, release)
        reader.problems += checks.check_body(self._scene, obj, whole, self._environment.clock)

        # The mass per length.
        density = physics.density * math.pi * thickness**2 / 4 * (_CHAIN_FILL if link else 1)
        density = density if physics.mass is None else physics.mass / sum(map(length_of, lines))
        bodies: list[Body] = []
        for spline, (line, count) in enumerate(zip(lines, counts, strict=True)):
            nodes, is_closed = divided(line, count), bool((line[0] == line[-1]).all())
            lengths = np.linalg.norm(np.diff(nodes, axis=0), axis=1)
            if not lengths.min() > 0:
                raise UnusableError("The cable doubles back on itself exactly.", "Move a point.")
            radius = min(thickness, length_of(line) / count / SHORTEST) / 2
            paths = spatial.compose(motion.path[: release + 1], segment_poses(nodes)[:, None])
            for row, length in enumerate(lengths.tolist()):
                index = len(bodies)
                stretch = np.diag([thickness / 2, thickness / 2, length / 2, 0])[:3]
                if link:
                    stretch = _QUARTER_TURN @ link[0] if row % 2 else link[0]
                is_end = (not is_closed and row == each for each in (0, count - 1))
                bodies.append(
                    Body(
                        instance_key(key, index),
                        f"{name}[{index}]",
                        "dynamic",
                        Shape("CAPSULE", np.array([0, 0, length]) + 2 * radius),
                        replace(physics, mass=density * length),
                        paths[row],
                        release,
                        instance=Instance(key, name, index, stretch),
                        segment=Segment(spline, next(is_end), next(is_end), is_closed),
                    )
                )
            self.cables.append(
                Cable(
                    name,
                    [each.key for each in bodies[-count:]],
                    lengths,
                    radius,
                    is_closed,
                    ends,
                    settings.stiffness * _BENDING_LENGTH * thickness,
                    settings.damping,
                    settings.keeps_shape,
                )
            )
        return bodies


def _count(line: Array, wanted: int, thickness: float, link: tuple[Array, float] | None) -> int:
    is_closed = (line[0] == line[-1]).all()
    if link and not wanted:
        count = round(length_of(line) / link[1])
        return max(count + count % 2 if is_closed else count, 2 + 2 * is_closed)
    return max(wanted or segment_count(line, thickness), 2 + 2 * is_closed)


def _link(obj: Any, width: float) -> tuple[Array, float] | None:
    """Return the 3 x 4 matrix that lays a link along z at that width, and the chain's pitch."""
    if obj is None:
        return None
    scale = np.array(obj.scale)
    points = read_mesh(obj.data).points * scale if obj.type == "MESH" else np.empty((0, 3))
    sizes = np.ptp(points, axis=0) if len(points) else np.zeros(3)
    thin, wide, long = order = np.argsort(sizes, kind="stable")
    if not (np.isfinite(sizes).all() and sizes[wide] > 0):
        raise UnusableError(f'Its Link, "{obj.name_full}", has no size.', "Choose a mesh.")
    axes = np.eye(3)[order] * (width / sizes[wide])
    axes[0] *= np.sign(np.linalg.det(axes))
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    # Two rings overlap by their wires. A bead has no hole, and only touches the next.
    pitch = sizes[long] - 2 * sizes[thin] if sizes[wide] > 2 * sizes[thin] else sizes[long]
    return np.column_stack([axes * scale, -axes @ middle]), pitch * width / sizes[wide]
