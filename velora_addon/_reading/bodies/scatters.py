"""Reads an object whose instances are each a body of their own."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..._bpy_helpers.nodes import has_node
from ..._model import spatial
from ..._model.description import Body, Environment, Instance, Shape, at_step
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..._model.tasks import Task
from ..._settings.assemblies import proxy_of
from ..._settings.body import body_settings, body_type
from ..._settings.members import is_directed
from .. import checks
from ..animation.motion import Motion, rounded
from ..geometry.deforming import may_deform
from ..geometry.instances import (
    InstanceGeometry,
    has_plain_instances,
    snapshots_of,
    too_many_instances,
)
from ..geometry.keyed_scale import built_row, sized_rows, with_defined_rotations
from ..geometry.meshes import IN_PLACE, Mesh, MeshPiece, Model
from ..geometry.models import ModelReader, has_base_source
from ..instancing.attribute_values import AttributeChecker
from ..instancing.history import History, Member
from ..instancing.members import directed_settings
from .body import BodyReader
from .physics import read_physics, with_inertia

# A body with an object's settings, the model that it collides as, and its Shape setting.
_Template = tuple[Body, Model, str]
# A relative change of scale smaller than this is treated as rounding error.
_SCALE_TOLERANCE = 1e-4
# This bit keeps the keys of instances distinct from those of a duplicated ragdoll's parts.
_INSTANCE = 1 << 31


def instance_key(owner: int, index: int) -> int:
    return -(owner << 32 | _INSTANCE | index)


class ScatterReader:
    def __init__(
        self,
        scene: Any,
        environment: Environment,
        bodies: BodyReader,
        models: ModelReader,
        with_animation: bool,
    ) -> None:
        """Problems are appended to those of the `bodies` reader."""
        self._scene, self._clock = scene, environment.clock
        self._bodies, self._models = bodies, models
        self._meters_per_unit, self._with_animation = environment.meters_per_unit, with_animation

    def are_separate(self, obj: Any) -> bool:
        """Return whether the object has instances that are each simulated as a separate body."""
        instances = self._models.instances.get(obj.session_uid)
        if not instances or not (
            instances.geometries or instances.exceeds_limit or self._may_gain(obj)
        ):
            return False
        if body_type(obj) in ("NONE", "CHARACTER") or has_plain_instances(obj):
            return False
        settings = body_settings(obj)
        if settings.instances != "AUTO":
            return settings.instances != "JOINED"
        if settings.type != "DYNAMIC" or self._models.parts.get(obj) or proxy_of(obj):
            return False
        if has_base_source(obj):
            return False
        if not len(self._models.own_mesh(obj).triangles):
            return True
        cause = "It has a mesh of its own as well as instances, so they all move as one body."
        fix = "Set Instances to Separate Bodies, or to One Body if that is intended."
        self._bodies.report("NOTICE", obj, cause, fix, "SEPARATE_INSTANCES")
        return False

    def _may_gain(self, obj: Any) -> bool:
        """Whether an object that shows nothing at the first frame may have instances later."""
        if not may_deform(obj):
            return False
        is_chosen = body_settings(obj).instances in ("SEPARATE", "SOURCES")
        return is_chosen or not len(self._models.own_mesh(obj).triangles)

    def begin(self, obj: Any, sampled: Motion | None) -> Task[list[Body]]:
        """Read what needs the depsgraph now, and return a task that does the rest."""
        motion = self._bodies.usable(obj, body_type(obj), sampled)
        if obj.library:
            cause = "It is linked from another file, so its instances cannot be moved."
            raise UnusableError(cause, "Give it a library override.", "OVERRIDE")
        if self._models.instances[obj.session_uid].exceeds_limit:
            raise too_many_instances()
        self._check_instancer(obj)
        template_of = cache(partial(self._template, obj, motion))

        def release_of(geometry: InstanceGeometry) -> float:
            template = template_of(geometry)
            is_dynamic = template and template[0].type == "dynamic"
            return template[0].release_step / per_frame if template and is_dynamic else math.inf

        per_frame = self._clock.steps_per_frame
        history = History(obj.name_full, release_of, is_directed(obj))
        changes = self._with_animation and (may_deform(obj) or checks.changes_scale(motion))
        self._fill(history, obj, motion, changes)
        mesh = self._models.own_mesh(obj)
        return self._read(obj, motion, history, template_of, changes, mesh)

    def _read(
        self,
        obj: Any,
        motion: Motion,
        history: History,
        template_of: Callable[[InstanceGeometry], _Template | None],
        changes: bool,
        mesh: Mesh,
    ) -> Task[list[Body]]:
        """Return a body for each instance, and then one for the object's own mesh if it has one."""
        bodies, faults, needs_path = [], Counter[tuple[str, str]](), is_directed(obj)
        faults["Its transform is not a finite number.", "Check its nodes."] = (
            history.most_not_finite
        )
        for number, member in enumerate(history.members()):
            yield None
            is_late = self._bodies.is_level and member.frames[0] > 0
            if (
                (template := template_of(member.geometry))
                and member.stretches.any()
                and not is_late
            ):
                try:
                    index = number if changes else member.index
                    body = yield from self._body(obj, index, member, template)
                    bodies.append(
                        self._over_time(body, member)
                        if changes
                        else _carried(body, motion, needs_path)
                    )
                except UnusableError as error:
                    faults[error.cause, error.fix] += 1
        for (cause, fix), count in (+faults).items():
            self._bodies.report(
                "ERROR", obj, f"{count} of its instances are left out. {cause}", fix
            )
        if len(mesh.triangles):
            scale = rounded(at_step(motion.stretch, self._bodies.release_step(obj)))
            own = Model([MeshPiece(mesh, IN_PLACE)])
            shape = yield from self._bodies.shaped(obj, own, scale, "AUTO", False)
            physics = replace(read_physics(obj, self._meters_per_unit), glue=None)
            role = self._bodies.role(obj, "STATIC", motion)
            bodies.append(Body(obj.session_uid, obj.name_full, role, shape, physics, motion.path))
        return bodies

    def _fill(self, history: History, obj: Any, motion: Motion, changes: bool) -> None:
        """Give the history every frame, or only the first if the instances cannot change."""
        clock, checker = self._clock, AttributeChecker()

        def add(snapshot: Any, frame: int) -> None:
            values = checker.values(snapshot)
            if "release" in values:
                values["release"] -= clock.first_frame
            history.add(snapshot, motion.matrix_at(frame * clock.steps_per_frame), values)

        frames = range(clock.frame_count + 2 if changes else 1)
        if changes and may_deform(obj):
            with snapshots_of(self._scene, obj) as snapshot_at:
                for frame in frames:
                    add(snapshot := snapshot_at(clock.first_frame + frame), frame)
                if history.changes_geometry(snapshot):
                    cause = (
                        "Its instances change their meshes, but each collides as it first appears."
                    )
                    self._bodies.report("WARNING", obj, cause, "Animate their Scale instead.")
        else:
            for frame in frames[: len(motion.path) // clock.steps_per_frame + 2]:
                add(self._models.instances[obj.session_uid].snapshot(), frame)
        history.release_as_planned()
        for cause, fix in checker.faults():
            self._bodies.report("WARNING", obj, cause, fix)

    def _body(self, obj: Any, number: int, member: Member, template: _Template) -> Task[Body]:
        """Return the body of an instance, with the poses and the sizes that it has in `member`."""
        prototype, model, wanted = template
        clock, is_dynamic, sizes = self._clock, prototype.type == "dynamic", member.stretches
        stretch, scaling = sizes[0], None
        if (
            len(sizes) > 1
            and np.abs(sizes - stretch).max() > _SCALE_TOLERANCE * np.abs(stretch).max()
        ):
            # A level cannot resize a body, so it gets the size of the release.
            held = np.searchsorted(member.frames, member.release) + 1
            is_held_size = self._bodies.is_level and sizes[:held].any()
            stretch = sizes[built_row(sizes[:held] if is_held_size else sizes)]
            scaling = sizes @ np.linalg.pinv(stretch)
        physics, overrides = directed_settings(
            member, prototype.physics, is_dynamic, clock, self._meters_per_unit
        )
        shape = yield from self._bodies.shaped(obj, model, rounded(stretch), wanted, is_dynamic)
        return replace(
            prototype,
            key=instance_key(obj.session_uid, number),
            name=f"{obj.name_full}[{number}]",
            shape=shape,
            physics=physics,
            path=member.path,
            release_step=round(clock.step_at(clock.first_frame + member.release))
            if is_dynamic
            else 0,
            instance=Instance(obj.session_uid, obj.name_full, member.index, stretch),
            scaling=scaling,
            overrides=overrides,
        )

    def _over_time(self, body: Body, member: Member) -> Body:
        """Complete the body of an instance that its nodes may change."""
        assert body.instance
        steps, path = member.frames * self._clock.steps_per_frame, body.path
        first, last = 0, None
        if body.scaling is not None:
            path, (first, last) = (
                with_defined_rotations(path, member.stretches),
                sized_rows(member.stretches),
            )
        end = member.end and member.end * self._clock.steps_per_frame
        appear = int(steps[first])
        release = max(body.release_step, appear) if body.type == "dynamic" else 0
        return replace(
            body,
            type="kinematic" if body.type == "static" and len(path) > 1 else body.type,
            path=path,
            path_steps=steps,
            release_step=release,
            appear_step=appear,
            vanish_step=end if last is None else int(steps[last]),
            instance=replace(body.instance, first_frame=self._first_frame(release), id=member.id),
        )

    def _first_frame(self, release_step: int) -> float:
        return self._clock.frame_at(release_step) if release_step else -math.inf

    def _template(self, obj: Any, motion: Motion, geometry: InstanceGeometry) -> _Template | None:
        """Return the template body, model and Shape setting for instances with the same geometry.

        Returns None if they are not simulated.
        """
        source = obj
        if body_settings(obj).instances == "SOURCES" and geometry.sources:
            typed = [
                each for each in geometry.sources if body_type(each) not in ("NONE", "CHARACTER")
            ]
            if not typed:
                return None
            if len(typed) > 1:
                cause = "One of its instances shows several bodies, which move as one."
                self._bodies.report(
                    "WARNING", obj, cause, "Take them out of their inner collection."
                )
            source = typed[0]
        proxy = proxy_of(obj)
        model = self._models.of_body(obj) if proxy else geometry.model
        role = self._bodies.role(obj, body_type(source), motion)
        release = self._bodies.release_step(source) if role == "dynamic" else 0
        physics = read_physics(source, self._meters_per_unit)
        physics = with_inertia(physics, source, model) if role == "dynamic" else physics
        prototype = Body(0, "", role, Shape("BOX"), physics, motion.path[:1], release)
        return prototype, model, body_settings(source).shape

    def _check_instancer(self, obj: Any) -> None:
        if has_node(obj, "GeometryNodeIsViewport"):
            cause = "Its nodes can give a render other instances than those that are simulated."
            self._bodies.report("WARNING", obj, cause, "Bypass the Is Viewport node.")
        if self._with_animation and has_node(obj, "GeometryNodeSimulationOutput"):
            cause = "It has a simulation zone, which Blender shows only where played or baked."
            self._bodies.report("NOTICE", obj, cause, "Bake the zone to scrub and to render.")


def _carried(body: Body, motion: Motion, needs_path: bool) -> Body:
    """Give an instance that never changes the motion of its object.

    Thousands of full paths take much memory, so a path is cut at the release if no more is needed.
    """
    is_free = body.type == "dynamic" and not needs_path and "follow" not in body.overrides
    later: Array = motion.path[1 : body.release_step + 1 if is_free else None]
    if not len(later):
        return body
    offset = spatial.relative(motion.path[0], body.path[0])
    return replace(body, path=np.concatenate([body.path, spatial.compose(later, offset)]))
