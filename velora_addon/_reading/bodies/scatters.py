"""Reads an object whose instances are each a body of their own."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._bpy_helpers.nodes import has_node
from ..._model import spatial
from ..._model.description import Body, Environment, Instance, Shape, at_step
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..._settings.assemblies import proxy_of
from ..._settings.body import body_settings, body_type
from ..._settings.members import is_directed
from .. import checks
from ..animation.motion import Motion, rounded
from ..geometry.deforming import may_deform
from ..geometry.instances import InstanceGeometry, Instances, has_plain_instances
from ..geometry.keyed_scale import instances_until, with_defined_rotations
from ..geometry.meshes import IN_PLACE, MeshPiece, Model
from ..geometry.models import ModelReader, has_base_source
from .body import BodyReader
from .physics import read_physics, with_inertia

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
        if not instances or not instances.geometries:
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

    def read(self, obj: Any, sampled: Motion | None) -> list[Body]:
        """Return a body for each instance, and then one for the object's own mesh if it has one."""
        motion = self._bodies.usable(obj, body_type(obj), sampled)
        if obj.library:
            cause = "It is linked from another file, so its instances cannot be moved."
            raise UnusableError(cause, "Give it a library override.", "OVERRIDE")
        instances, matrices = self._until_release(obj, motion)
        last = len(matrices) - 1
        self._check_instancer(obj, motion, last)
        is_finite = np.isfinite(matrices).all(axis=(0, 2, 3))
        matrices[:, ~is_finite] = IN_PLACE
        rotations, sizes = spatial.split_linear(matrices[..., :3, :3])
        paths = np.concatenate([matrices[..., :3, 3], rotations], axis=-1)
        stretches, scales = sizes[-1], rounded(sizes[-1])
        offsets = spatial.relative(at_step(motion.path, last), paths[-1])
        # Scaling to nothing is a common way to hide an instance.
        is_visible = stretches.any(axis=(1, 2))
        scalings = sizes @ np.linalg.pinv(stretches) if last else None

        templates = {
            geometry: self._template(obj, geometry, motion)
            for geometry in set(instances.geometries)
        }
        bodies, faults = [], dict[tuple[str, str], int]()
        key, name = obj.session_uid, obj.name_full
        for index, geometry in enumerate(instances.geometries):
            if (template := templates[geometry]) is None or not is_visible[index]:
                continue
            prototype, model, wanted = template
            try:
                if not is_finite[index]:
                    raise UnusableError("Its transform is not a finite number.", "Check its nodes.")
                shape = self._bodies.shaped(
                    obj, model, scales[index], wanted, prototype.type == "dynamic"
                )
            except UnusableError as error:
                faults[error.cause, error.fix] = faults.get((error.cause, error.fix), 0) + 1
                continue
            path, scaling = paths[:, index], None
            if len(prototype.path) > last + 1:
                later = spatial.compose(prototype.path[last + 1 :], offsets[index])
                path = np.concatenate([path, later])
            instance = Instance(key, name, index, stretches[index])
            if scalings is not None:
                path[: last + 1] = with_defined_rotations(path[: last + 1], sizes[:, index])
                scaling = scalings[:, index]
                instance = replace(instance, first_frame=self._clock.frame_at(last))
            bodies.append(
                replace(
                    prototype,
                    key=instance_key(key, index),
                    name=f"{name}[{index}]",
                    shape=shape,
                    path=path,
                    instance=instance,
                    scaling=scaling,
                )
            )
        for (cause, fix), count in faults.items():
            self._bodies.report(
                "ERROR", obj, f"{count} of its instances are left out. {cause}", fix
            )
        if len((mesh := self._models.own_mesh(obj)).triangles):
            scale = rounded(at_step(motion.stretch, last))
            own = Model([MeshPiece(mesh, IN_PLACE)])
            shape = self._bodies.shaped(obj, own, scale, "AUTO", False)
            physics = replace(read_physics(obj, self._meters_per_unit), glue=None)
            role = self._bodies.role(obj, "STATIC", motion)
            bodies.append(Body(key, name, role, shape, physics, motion.path))
        return bodies

    def _until_release(self, obj: Any, motion: Motion) -> tuple[Instances, Array]:
        """Return the instances, and their world matrices at each step up to the release.

        There is a single row if the instances cannot change before then.
        """
        last = self._bodies.release_step(obj) if body_type(obj) == "DYNAMIC" else 0
        is_own_release = body_settings(obj).instances != "SOURCES"
        if self._with_animation and last and is_own_release and _may_change(obj, motion):
            return instances_until(self._scene, obj, motion, self._clock, last)
        instances = self._models.instances[obj.session_uid]
        with np.errstate(invalid="ignore"):
            return instances, (motion.matrix @ instances.matrices)[None]

    def _template(
        self, obj: Any, geometry: InstanceGeometry, motion: Motion
    ) -> tuple[Body, Model, str] | None:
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
        # Thousands of full paths take much memory, so cut a path at the release if no more is
        # needed.
        is_free = role == "dynamic" and not is_directed(obj)
        path = motion.path[: release + 1] if is_free else motion.path
        physics = read_physics(source, self._meters_per_unit)
        physics = with_inertia(physics, source, model) if role == "dynamic" else physics
        prototype = Body(0, "", role, Shape("BOX"), physics, path, release)
        return prototype, model, body_settings(source).shape

    def _check_instancer(self, obj: Any, motion: Motion, last: int) -> None:
        if has_node(obj, "GeometryNodeIsViewport"):
            cause = "Its nodes can give a render other instances than those that are simulated."
            self._bodies.report("WARNING", obj, cause, "Bypass the Is Viewport node.")
        later = replace(motion, stretch=motion.stretch[min(last, len(motion.stretch) - 1) :])
        if self._with_animation and _may_change(obj, later):
            when = "its release" if last else "the first frame"
            cause = f"Its instances can change with time, but those of {when} are simulated."
            self._bodies.report("NOTICE", obj, cause, "Keep their number and their order the same.")


def _may_change(obj: Any, motion: Motion) -> bool:
    return may_deform(obj) or checks.changes_scale(motion)
