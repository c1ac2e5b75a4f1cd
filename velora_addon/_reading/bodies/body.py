"""Reads an object as a single body."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from velora_core import analyze_topology

from ..._bpy_helpers.nodes import has_node
from ..._model.character import Placement
from ..._model.description import Body, BodyType, Environment, Shape, Surface
from ..._model.physics import Physics
from ..._model.problems import NoGeometryError, Problem, Severity, UnusableError
from ..._model.spatial import Array
from ..._model.tasks import Task, complete
from ..._settings.body import body_settings, body_type, is_instance, is_solid
from ..._settings.character import read_tuning
from ..._settings.lifespan import release_frames
from ..._settings.members import joints_of, ragdoll_of
from .. import checks
from ..animation.motion import (
    Motion,
    effective_ancestors,
    is_carried,
    may_move,
    require_finite,
    rounded,
)
from ..geometry.deforming import DeformSamplingError, changes_shape, sample_points
from ..geometry.keyed_scale import built_row, sized_rows, with_defined_rotations
from ..geometry.meshes import Model
from ..geometry.models import ModelReader, has_base_source
from ..geometry.shapes import ShapeReader
from .characters import capsule_shape
from .parent_space import parent_space_of
from .physics import read_physics, with_inertia

_DEFORMABLE_SHAPES = ("AUTO", "MESH", "DECOMPOSED", "COMPOUND")
_NO_SHAPE = Shape("NONE")


class BodyReader:
    def __init__(
        self,
        scene: bpy.types.Scene,
        environment: Environment,
        models: ModelReader,
        placements: dict[bpy.types.Object, Placement],
        with_animation: bool,
        player: bpy.types.Object | None,
        is_level: bool,
    ) -> None:
        self.is_level = is_level  # shapes keep the form and the size of the first frame
        self._scene, self._environment, self._models = scene, environment, models
        self._placements, self._with_animation, self._player = placements, with_animation, player
        self._shapes = ShapeReader()
        self.problems: list[Problem] = []

    def is_solid_scenery(self, obj: Any) -> bool:
        if self._models.drop_heavy_instances(obj):
            cause = "It has too many instances for scenery, so they are not solid."
            self.report("NOTICE", obj, cause, "To make them solid, set its Type to Static.")
        elif obj.type == "MESH":
            return True
        # A curve with no faces is a path, and of a group of metaballs only one has the mesh.
        return any(len(piece.mesh.triangles) for piece in self._models.of_object(obj).pieces)

    def read(self, obj: bpy.types.Object, motion: Motion | None, is_posed: bool) -> Body:
        return complete(self.begin(obj, motion, is_posed))[0]

    def begin(self, obj: Any, motion: Motion | None, is_posed: bool) -> Task[list[Body]]:
        """Read what needs the depsgraph now, and return a task that does the rest."""
        kind = body_type(obj)
        motion = self.usable(obj, kind, motion)
        if kind != "CHARACTER":
            self._models.load(obj)
        surface = self._surface(obj, motion) if self._is_followed(kind) else None
        return _as_list(self._body(obj, kind, motion, surface, is_posed))

    def _is_followed(self, kind: str) -> bool:
        """Whether the collider of a body of this Type follows changes of its form and its size."""
        return not self.is_level and kind not in ("NONE", "CHARACTER")

    def _body(
        self, obj: Any, kind: str, motion: Motion, surface: Surface | None, is_posed: bool
    ) -> Task[Body]:
        is_dynamic, is_followed = kind == "DYNAMIC", self._is_followed(kind)
        stretch, scaling, (appear, vanish) = motion.scale, None, (0, None)
        if surface:  # use the largest scale, since the first may be zero
            stretch = rounded(max(motion.stretch, key=np.linalg.norm))
        elif is_followed and checks.changes_scale(motion) and not _is_terrain(obj):
            full = motion.stretch[
                built_row(motion.stretch, is_dynamic and body_settings(obj).use_glue)
            ]
            stretch, scaling = rounded(full), motion.stretch @ np.linalg.pinv(full)
            if kind in ("DYNAMIC", "TRIGGER"):
                appear, vanish = sized_rows(motion.stretch)
            motion = replace(motion, path=with_defined_rotations(motion.path, motion.stretch))
        shape = yield from self._shape(obj, kind, stretch, motion, surface)
        release, clock = (
            max(self.release_step(obj), appear) if is_dynamic else 0,
            self._environment.clock,
        )
        parent_space = (
            parent_space_of(obj, motion, clock, release) if is_dynamic or is_posed else None
        )
        if kind == "NONE":
            role: BodyType = "kinematic" if len(motion.path) > 1 else "static"
            return Body(
                obj.session_uid, obj.name_full, role, shape, Physics(), motion.path, 0, parent_space
            )

        role = self.role(obj, kind, motion)
        physics = read_physics(obj, self._environment.meters_per_unit)
        if is_dynamic and shape is not _NO_SHAPE:
            physics = with_inertia(physics, obj, self._models.of_body(obj))
        body = Body(
            obj.session_uid, obj.name_full, role, shape, physics, motion.path, release, parent_space
        )
        if stretch[0, 0] < 0:
            x, y, z = physics.surface_velocity
            physics = replace(physics, surface_velocity=(0.0 - x, 0.0 - y, 0.0 - z))
            body = replace(body, physics=physics, is_mirrored=True)
        if surface or scaling is not None:
            body = replace(body, surface=surface, scaling=scaling)
            body = replace(body, appear_step=appear, vanish_step=vanish)
        if not self.is_level:
            self.problems += checks.check_body(self._scene, obj, body, clock)
        if obj == self._player:
            self.problems += checks.check_posed(obj, body)
        return body

    def read_shapeless(self, obj: Any, motion: Motion | None, is_posed: bool) -> Body:
        """Read an object that nothing collides with, but that joints and children may follow."""
        motion = require_finite(motion)
        space = parent_space_of(obj, motion, self._environment.clock) if is_posed else None
        role = self.role(obj, body_type(obj), motion)
        return Body(
            obj.session_uid, obj.name_full, role, _NO_SHAPE, Physics(), motion.path, 0, space
        )

    def usable(self, obj: bpy.types.Object, kind: str, motion: Motion | None) -> Motion:
        is_dynamic = kind == "DYNAMIC"
        if not is_dynamic and self._player and self._player in effective_ancestors(obj):
            raise UnusableError(
                "It is a part of the player, and cannot collide while being carried.",
                "Set its Type to None.",
                "NO_TYPE",
            )
        if not is_dynamic and obj != self._player and is_carried(obj):
            raise UnusableError(
                "It is not dynamic, but its parent is, and it cannot collide while being carried.",
                "Give the parent the Compound shape, make it Dynamic, or set its Type to None.",
                "MAKE_PART" if kind in ("STATIC", "KINEMATIC") else "",
            )
        return require_finite(motion)

    def role(self, obj: Any, kind: str, motion: Motion) -> BodyType:
        if kind == "DYNAMIC":
            return "dynamic"
        # An animated Static body becomes kinematic, so that its collider stays with the object.
        moves = len(motion.path) > 1 if self._with_animation else may_move(obj)
        return "kinematic" if moves or kind in ("KINEMATIC", "CHARACTER") else "static"

    def _shape(
        self, obj: Any, kind: str, stretch: Array, motion: Motion, surface: Surface | None
    ) -> Task[Shape]:
        if kind == "CHARACTER":
            tuning = read_tuning(body_settings(obj).character)
            meters = self._environment.meters_per_unit
            return capsule_shape(self._placements[obj], tuning, meters, motion.path[0])
        wanted = "AUTO" if kind == "NONE" else body_settings(obj).shape
        if wanted == "COMPOUND" and not self._models.parts.get(obj) and not is_instance(obj):
            cause = (
                "It has the Compound shape but no children for parts, and collides as with Auto."
            )
            self.report("WARNING", obj, cause, "Parent its parts to it.", "AUTO_SHAPE")
            wanted = "AUTO"
        try:
            model = self._models.of_body(obj)
            if kind == "TRIGGER" and wanted in ("AUTO", "MESH", "DECOMPOSED"):
                # A trigger is a volume, which a triangle mesh is not.
                wanted = "AUTO" if _is_closed(model) else "CONVEX"
                return (yield from self.shaped(obj, model, stretch, wanted, is_dynamic=True))
            wanted = "MESH" if surface else wanted
            return (yield from self.shaped(obj, model, stretch, wanted, kind == "DYNAMIC"))
        except NoGeometryError:
            # A joint's anchor needs no collider, and neither does a body that is on no layer.
            if kind != "NONE" and (obj in self._jointed or not any(body_settings(obj).layers)):
                return _NO_SHAPE
            raise

    @cached_property
    def _jointed(self) -> set[Any]:
        joints = (body_settings(obj).joint for obj in joints_of(self._scene))
        return {end for joint in joints for end in (joint.body, joint.base)}

    def shaped(
        self, obj: Any, model: Model, stretch: Any, wanted: str, is_dynamic: bool
    ) -> Task[Shape]:
        if is_dynamic and wanted == "MESH" and obj.rigid_body:
            wanted = "DECOMPOSED"  # in Blender's rigid bodies, an active Mesh shape is concave
        shape, problem = yield from self._shapes.read_task(model, stretch, wanted, is_dynamic)
        if problem:
            self.problems.append(replace(problem, objects=(obj.name_full,)))
        return shape

    def release_step(self, obj: bpy.types.Object) -> int:
        frames = release_frames(body_settings(obj), with_appearance=not self.is_level)
        return round(self._environment.clock.step_at(max(frames))) if frames else 0

    def report(self, severity: Severity, obj: Any, cause: str, fix: str, remedy: str = "") -> None:
        self.problems.append(Problem(severity, (obj.name_full,), cause, fix, remedy))

    def _surface(self, obj: Any, motion: Motion) -> Surface | None:
        """Return the body's deforming triangle mesh, or None if its collider is rigid."""
        settings = body_settings(obj)
        sources = self._models.sources(obj)
        is_rigid = not settings.use_deform or (sources == [obj] and has_base_source(obj))
        deforms, grows = not is_rigid and changes_shape(obj, sources), checks.changes_scale(motion)
        if not (deforms or grows):
            return None
        change = "Its mesh can deform, or its parts move"
        kept = "it collides with the shape of the first frame."
        is_convex = settings.type in ("DYNAMIC", "TRIGGER") or ragdoll_of(obj)
        if deforms and is_convex:
            fix = "Only Static and Animated bodies can deform. Turn Deforming off to accept that."
            self.report("WARNING", obj, f"{change}, but {kept}", fix)
        elif deforms and settings.shape not in _DEFORMABLE_SHAPES:
            cause = f"{change}, but with this Shape {kept}"
            self.report("WARNING", obj, cause, "Set Shape to Auto.", "AUTO_SHAPE")
        elif _is_terrain(obj):
            cause = f"Its scale is animated, but with this Shape {kept}"
            self.report("WARNING", obj, cause, "Set Shape to Auto.", "AUTO_SHAPE")
        has_mesh = is_solid(obj) or sources != [obj]
        if is_convex or settings.shape not in _DEFORMABLE_SHAPES or not has_mesh:
            return None
        mesh = self._models.of_body(obj).joined
        clock, samples = self._environment.clock, mesh.points[None]
        try:
            if deforms:
                samples = sample_points(self._scene, obj, self._models, clock)
        except DeformSamplingError as error:
            self.report("WARNING", obj, f"{error.args[0]}, so {kept}", error.args[1])
        if any(has_node(each, "GeometryNodeSimulationOutput") for each in sources):
            cause = "It has a simulation zone, which is followed only as far as that is baked."
            self.report("NOTICE", obj, cause, "Bake the zone, and refresh the preview.")
        if not len(mesh.triangles) or not (grows or len(samples) > 1):
            return None
        stretches = motion.stretch if grows else motion.stretch[:1]
        return Surface(samples, mesh.triangles, stretches, clock.steps_per_frame)


def _as_list(task: Task[Body]) -> Task[list[Body]]:
    return [(yield from task)]


def _is_terrain(obj: Any) -> bool:
    return body_type(obj) != "DYNAMIC" and body_settings(obj).shape in ("PLANE", "HEIGHTFIELD")


def _is_closed(model: Model) -> bool:
    mesh = model.joined
    is_usable = len(mesh.triangles) and np.isfinite(mesh.points).all()
    return bool(is_usable and not analyze_topology(mesh.points, mesh.triangles).boundary_edge_count)
