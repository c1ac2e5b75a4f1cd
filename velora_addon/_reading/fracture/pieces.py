"""Reads a fractured object as a body for each piece, and the bonds between them."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import bpy
import numpy as np

from ..._channels import rest, stored_pieces
from ..._model import spatial
from ..._model.description import Body, Environment, Instance, Piece, Shape, at_step
from ..._model.fracture import Fracture, Pieces
from ..._model.limits import require_memory
from ..._model.physics import Physics
from ..._model.problems import Problem, UnusableError, listed
from ..._model.spatial import Array
from ..._model.tasks import Progress, Task
from ..._settings.assemblies import is_compound
from ..._settings.body import body_type
from ..._settings.members import fracture_of, is_directed, is_vehicle
from ..._shapes.choice import flat_axes
from .. import checks
from ..animation.motion import Motion
from ..bodies.body import BodyReader
from ..bodies.physics import read_physics
from ..bodies.scatters import instance_key
from ..geometry.deforming import may_deform
from ..geometry.keyed_scale import sized_rows
from .bond_strengths import strength_factors
from .cuts import StoredCut, stored_cut
from .sources import Source, read_sources

# As for other shapes, the previous description keeps these alive until the next one is read.
_shapes: WeakValueDictionary[tuple[str, int], Shape] = WeakValueDictionary()
_POSE_BYTES = 56


class FractureReader:
    def __init__(self, scene: Any, environment: Environment) -> None:
        self._scene, self._environment = scene, environment
        self._cuts: dict[Any, tuple[Source, StoredCut]] = {}
        self.fractures: list[Fracture] = []
        self.problems: list[Problem] = []

    def cut(self, objects: list[Any]) -> Task[None]:
        """Cut those of the objects that are fractured and have changed."""
        if not (objects := list(filter(fracture_of, objects))):
            return
        with rest.at_rest(self._scene.objects):
            sources = read_sources(self._scene, {obj: fracture_of(obj) for obj in objects})
        for obj, source in sources.items():
            yield Progress(f'cutting "{obj.name}"')
            try:
                if isinstance(source, UnusableError):
                    raise source
                require_breakable(obj)
                self._cuts[obj] = source, (yield from stored_cut(obj, source))
            except UnusableError as error:
                cause = f"{error.cause} It is not fractured."
                self._report("WARNING", obj, cause, error.fix, error.remedy)
            stored_pieces.assign(obj, self._cuts[obj][1].holder if obj in self._cuts else None)
        stored_pieces.sync_materials(bpy.data.objects)

    def has_pieces(self, obj: Any) -> bool:
        return obj in self._cuts

    def read(self, obj: Any, sampled: Motion | None, reader: BodyReader) -> Task[list[Body]]:
        source, (holder, pieces) = self._cuts[obj]
        motion, clock = reader.usable(obj, "DYNAMIC", sampled), self._environment.clock
        physics = read_physics(obj, self._environment.meters_per_unit, is_glued=True)
        assert physics.glue
        release = reader.release_step(obj)
        whole = Body(0, obj.name_full, "dynamic", Shape("NONE"), physics, motion.path, release)
        self.problems += checks.check_body(self._scene, obj, whole, clock)
        self._check(obj, source, holder)
        scaling = None if reader.is_level else _scaling_after(motion, release)
        vanish = None if scaling is None else sized_rows(scaling)[1]
        path = motion.path if is_directed(obj) else motion.path[: release + 1]
        require_memory(len(path) * len(pieces.volumes) * _POSE_BYTES, "The animation of the pieces")
        paths = _piece_paths(path, pieces.centers, scaling)
        factors, own_factors = strength_factors(fracture_of(obj), source, pieces)
        velocities = piece_velocities(physics, pieces, at_step(path, release))
        # Until its release, an object that changes its shape is shown as it is.
        changes = release and (may_deform(obj) or checks.changes_scale(motion))
        first_frame = clock.frame_at(release) if changes else -math.inf
        total, key, name = float(pieces.volumes.sum()), obj.session_uid, obj.name_full
        shared = replace(physics, has_center_at_origin=False)
        field_weights = pieces.field_weights().tolist()
        bodies = []
        for index, shape in enumerate(_shapes_of(holder[stored_pieces.KEY], pieces)):
            yield None
            volume = float(pieces.volumes[index])
            share = None if physics.mass is None else volume / total
            own = replace(
                shared,
                mass=physics.density * volume
                if physics.mass is None
                else physics.mass * volume / total,
                velocity=tuple(velocities[index].tolist()),
                glue=replace(
                    physics.glue, strength=physics.glue.strength * own_factors[index].item()
                ),
            )
            placing = np.column_stack([source.stretch, -pieces.centers[index]])
            bodies.append(
                Body(
                    instance_key(key, index),
                    f"{name}[{index}]",
                    "dynamic",
                    shape,
                    own,
                    paths[index],
                    release,
                    instance=Instance(key, name, index, placing, first_frame),
                    scaling=scaling,
                    vanish_step=vanish,
                    piece=Piece(bool(pieces.is_exposed[index]), share, field_weights[index]),
                )
            )
        bonds = pieces.bonds
        bonds = replace(bonds, centers=bonds.centers - pieces.centers[bonds.pairs[:, 0]])
        keys = [body.key for body in bodies]
        bars = 1000 * fracture_of(obj).reinforcement * self._environment.meters_per_unit
        self.fractures.append(Fracture(keys, bonds, physics.glue.strength, factors, bars))
        return bodies

    def _check(self, obj: Any, source: Source, holder: Any) -> None:
        for cause, fix in source.warnings:
            self._report("WARNING", obj, cause, fix)
        if stored_pieces.notes_of(holder).get("has_filled_holes"):
            cause = "Its mesh has large holes, which were filled to make it solid."
            self._report("NOTICE", obj, cause, "If it is hollow, give its Fracture a Thickness.")
        inputs = fracture_of(obj).focus_object, fracture_of(obj).points_object
        children = (each for each in obj.children if body_type(each) != "DYNAMIC")
        if names := sorted(each.name_full for each in children if each not in inputs):
            cause = f"Its children do not move with its pieces: {listed(names)}."
            fix = "Join them to it, or make them Dynamic and give them Glue or a joint."
            self._report("WARNING", obj, cause, fix)

    def _report(self, severity: Any, obj: Any, cause: str, fix: str, remedy: str = "") -> None:
        self.problems.append(Problem(severity, (obj.name_full,), cause, fix, remedy))


def _piece_paths(path: Array, centers: Array, scaling: Array | None) -> Array:
    places = centers[:, None]
    if scaling is not None:
        places = np.einsum("sij,pj->psi", scaling[: len(path)], centers)
    turns = np.broadcast_to(spatial.IDENTITY, (*places.shape[:2], 4))
    return spatial.compose(path, np.concatenate([places, turns], axis=2))


def _scaling_after(motion: Motion, release: int) -> Array | None:
    """Return the size at each step relative to that of the cut, or None if it stays the same."""
    if not checks.changes_scale(replace(motion, stretch=motion.stretch[release:])):
        return None
    scaling: Array = motion.stretch @ np.linalg.inv(motion.stretch[release])
    scaling[: release + 1] = np.eye(3)
    return scaling


def as_unbroken(bodies: list[Body], pieces: Iterable[Body]) -> list[Body]:
    """Give each fractured object that was read whole the mass and the glue of its pieces."""
    by_owner: dict[int, list[Body]] = {}
    for piece in pieces:
        by_owner.setdefault(piece.owner, []).append(piece)
    return [
        _unbroken(body, by_owner[body.key]) if body.key in by_owner else body for body in bodies
    ]


def _unbroken(whole: Body, pieces: list[Body]) -> Body:
    shape, glue = whole.shape, pieces[0].physics.glue
    assert glue
    # A flat sheet has a thickness only in its pieces.
    if len(shape.points) and flat_axes(shape.points) is not None:
        corners = [
            each.shape.points - each.instance.stretch[:, 3] for each in pieces if each.instance
        ]
        shape = Shape("CONVEX", points=np.concatenate(corners))
    mass = sum(piece.physics.mass or 0.0 for piece in pieces)
    physics = replace(whole.physics, mass=mass, glue=replace(glue, is_implied=True))
    return replace(whole, shape=shape, physics=physics)


def require_breakable(obj: Any) -> None:
    """Raise `UnusableError` if the object must stay one body."""
    if is_vehicle(obj):
        raise UnusableError("A vehicle's chassis must stay one body.", "Turn Vehicle off.")
    if is_compound(obj):
        fix = "Join its parts into one mesh, and set its Shape to Auto."
        raise UnusableError("A compound cannot be cut.", fix)


def piece_velocities(physics: Physics, pieces: Pieces, pose: Array) -> Array:
    """Return each piece's starting velocity, such that the object spins about its centroid."""
    arms = pieces.centers - pieces.volumes @ pieces.centers / pieces.volumes.sum()
    return np.asarray(physics.velocity + np.cross(physics.spin, spatial.rotate(pose[3:], arms)))


def _shapes_of(key: str, pieces: Pieces) -> list[Shape]:
    shapes = []
    for index, parts in enumerate(pieces.hulls()):
        shape = Shape("CONVEX", points=parts[0])
        if len(parts) > 1:
            shape = Shape("DECOMPOSED", points=np.concatenate(parts), parts=tuple(parts))
        shapes.append(_shapes.setdefault((key, index), shape))
    return shapes
