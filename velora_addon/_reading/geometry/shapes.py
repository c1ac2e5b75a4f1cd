"""Converts models to collision shapes, cached across duplicates and successive reads."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from ..._model import spatial
from ..._model.description import Shape
from ..._model.problems import Problem
from ..._model.spatial import Array
from ..._model.tasks import Task, in_background
from ..._shapes import compounds
from ..._shapes.choice import Choice, choose_shape
from ..._shapes.parts import Source
from ..._shapes.scaling import scaled, stretched_box
from ..animation.motion import rounded
from .meshes import Mesh, Model

# Unless Compound is asked for, a body of more pieces than this is taken as one mesh.
_MAX_PIECES = 128
# A shape is derived by scaling another only within this range of scales. Outside it, rounding and
# the engine's limits affect which shape is chosen.
_DERIVABLE_SCALES = 1e-6, 1e6
_UNIT = np.eye(3)
# The shape of a model with more triangles than this is chosen in the background.
_FEW_TRIANGLES = 100

# A shape stays cached while a description uses it. The previous description is still alive during
# the next read, so unchanged shapes are reused.
_shapes: WeakValueDictionary[object, Shape] = WeakValueDictionary()


class ShapeSource(NamedTuple):
    mesh: Mesh
    stretch: Array


_origins: WeakKeyDictionary[Shape, ShapeSource] = WeakKeyDictionary()


def source_of(shape: Shape) -> ShapeSource | None:
    """Return the mesh and the scale that a shape was chosen for."""
    return _origins.get(shape)


class ShapeReader:
    def __init__(self) -> None:
        self._choices: dict[object, Choice] = {}
        self._analysed: set[object] = set()

    def read_task(
        self, model: Model, stretch: Array, wanted: str, is_dynamic: bool
    ) -> Task[tuple[Shape, Problem | None]]:
        """As `read`. A mesh is analysed in the background, as a decomposition can take seconds."""
        if model.triangle_count > _FEW_TRIANGLES:
            # All uniform scales of a mesh are derived from one shape.
            aspect = b"" if _is_uniform(stretch) else stretch.tobytes()
            if (key := (model.digest, aspect, wanted, is_dynamic)) not in self._analysed:
                self._analysed.add(key)
                return (yield from in_background(self.read, model, stretch, wanted, is_dynamic))
        return self.read(model, stretch, wanted, is_dynamic)

    def read(
        self, model: Model, stretch: Array, wanted: str, is_dynamic: bool
    ) -> tuple[Shape, Problem | None]:
        """Return the collision shape of a model, and any problem with the Shape setting `wanted`.

        `stretch` is the object's scale and shear matrix, after `motion.rounded`.
        """
        pieces = model.pieces
        is_split = is_dynamic and wanted in ("AUTO", "DECOMPOSED") and len(pieces) <= _MAX_PIECES
        if wanted == "COMPOUND" or (is_split and len(pieces) > 1):
            choice = self._compound(model, stretch, wanted, is_dynamic)
        else:
            choice = self._single(model.joined, stretch, wanted, is_dynamic)
        return choice.shape, choice.problem

    def _known(self, key: object) -> Choice | None:
        shape = _shapes.get(key)
        return self._choices.get(key) if shape is None else Choice(shape)

    def _keep(self, key: object, choice: Choice) -> Choice:
        self._choices[key] = choice
        if choice.problem is None:
            _shapes[key] = choice.shape
        return choice

    def _compound(self, model: Model, stretch: Array, wanted: str, is_dynamic: bool) -> Choice:
        key = (model.digest, stretch.tobytes(), wanted, is_dynamic, "compound")
        if known := self._known(key):
            return known
        otherwise = "AUTO" if wanted == "COMPOUND" else wanted
        # Skip parts with zero scale, which are invisible too.
        pieces = [piece for piece in model.pieces if (stretch @ piece.matrix[:3, :3]).any()]
        matrices = np.array([piece.matrix[:3] for piece in pieces])
        if not pieces or not np.isfinite(matrices).all():
            # This raises the error that explains why the model is unusable.
            return self._single(model.joined, stretch, otherwise, is_dynamic)
        matrices = stretch @ matrices
        rotations, stretches = spatial.split_linear(matrices[:, :, :3])
        choices = [
            self._single(p.mesh, each, otherwise if p.shape == "AUTO" else p.shape, is_dynamic)
            for p, each in zip(pieces, rounded(stretches), strict=True)
        ]
        poses = np.concatenate([matrices[:, :, 3], rotations], axis=1)
        shape = compounds.assembled([choice.shape for choice in choices], poses)
        problem = next((choice.problem for choice in choices if choice.problem), None)
        # Drop the remedy: it would change the body's setting, but the faulty one is a part's.
        return self._keep(key, Choice(shape, problem and replace(problem, remedy="")))

    def _single(self, mesh: Mesh, stretch: Array, wanted: str, is_dynamic: bool) -> Choice:
        key = (mesh.digest, stretch.tobytes(), wanted, is_dynamic)
        if known := self._known(key):
            return known
        given = mesh, stretch, wanted, is_dynamic
        choice = self._derived(*given) or _chosen(*given)
        _origins[choice.shape] = ShapeSource(mesh, stretch)
        return self._keep(key, choice)

    def _derived(self, mesh: Mesh, stretch: Array, wanted: str, is_dynamic: bool) -> Choice | None:
        """Scale the shape of the unscaled mesh, so that the mesh is analysed once for all sizes.

        Returns None unless the scale is uniform or the mesh is an axis-aligned box.
        """
        (x, *xy), (yx, y, yz), (*zx, z) = stretch.tolist()
        if yx or yz or any(xy) or any(zx) or (x, y, z) == (1, 1, 1):
            return None
        if not (_DERIVABLE_SCALES[0] < min(x, y, z) and max(x, y, z) < _DERIVABLE_SCALES[1]):
            return None
        if max(x, y, z) <= min(x, y, z) * (1 + 3e-6):
            plain = self._single(mesh, _UNIT, wanted, is_dynamic)
            return Choice(scaled(plain.shape, max(x, y, z)), plain.problem)
        if wanted in ("AUTO", "BOX") and len(mesh.triangles) == 12:
            box = (
                self._single(mesh, _UNIT, "AUTO", False)
                if np.ptp(mesh.points, axis=0).all()
                else None
            )
            shape = box and stretched_box(box.shape, np.array([x, y, z]))
            return Choice(shape) if shape else None
        return None


def _is_uniform(stretch: Array) -> bool:
    (x, *xy), (yx, y, yz), (*zx, z) = stretch.tolist()
    return bool(0 < x == y == z and not (yx or yz or any(xy) or any(zx)))


def _chosen(mesh: Mesh, stretch: Array, wanted: str, is_dynamic: bool) -> Choice:
    # A negative determinant turns faces inside out, so reverse their winding.
    triangles = mesh.triangles[:, ::-1] if np.linalg.det(stretch) < 0 else mesh.triangles
    with np.errstate(invalid="ignore"):
        points = mesh.points @ stretch.T
    source = Source(mesh.points, mesh.triangles, mesh.digest, stretch)
    return choose_shape(points, np.ascontiguousarray(triangles), wanted, is_dynamic, source)
