"""Reads the emitters of a scene, and the objects that they emit."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..._bpy_helpers.curves import changing_paths
from ..._channels import rest
from ..._model import spatial
from ..._model.description import Body, Description
from ..._model.emitters import Emitter, EmitterSource
from ..._model.limits import MAX_INSTANCES
from ..._model.physics import Physics
from ..._model.problems import Problem, Severity, UnusableError
from ..._model.spatial import Array
from ..._model.tasks import Task
from ..._settings.assemblies import proxy_of
from ..._settings.body import (
    body_settings,
    body_type,
    emitters_of,
    has_settings,
    is_instance,
    is_solid,
)
from ..._settings.members import direction_of, fracture_of
from ..animation.motion import (
    Motion,
    effective_ancestors,
    owner_transforms,
    require_finite,
    rounded,
    sample,
    sample_moving,
)
from ..animation.temporary_scene import temporary_scene
from ..behaviors.roles import padded_to_longest
from ..bodies.physics import read_physics
from ..directing.body_direction import at_first_frame
from ..geometry.deforming import may_deform
from ..geometry.instances import read_instances
from ..geometry.keyed_scale import built_row, with_defined_rotations
from ..geometry.meshes import pseudo_inverse
from ..geometry.models import ModelReader, instancers_in
from ..geometry.shapes import ShapeReader
from .emitter_sites import empty_sites, mesh_sites

# There are this many sites for each body, within the two limits.
_SITES_PER_BODY, _SITE_LIMITS = 8, (8192, 400_000)
_MAX_SOURCES = 1000
_NUMBERS = (
    "speed",
    "speed_variation",
    "spread",
    "random_spin",
    "random_rotation",
    "size_variation",
)
# The settings that an emitted body takes only from the emitter, and never from its source.
_NOT_INHERITED = ("velocity", "spin")
# The settings that do not apply to emitted bodies, with the values that turn them off.
_UNUSED: dict[str, Any] = {
    "start_asleep": False,
    "is_trigger": False,
    "glue": None,
    "takes_glue": False,
}


def sources_of(obj: Any) -> list[Any]:
    settings = body_settings(obj).emitter
    listed = settings.source_collection.all_objects if settings.source_collection else ()
    found = [settings.source_object, *(each for each in listed if body_type(each) != "EMITTER")]
    return list(dict.fromkeys(each for each in found if each and is_solid(each)))


def with_emitters(scene: Any, description: Description) -> Task[Description]:
    if not (objects := emitters_of(scene)):
        return description
    sources = {source for obj in objects for source in sources_of(obj)[: _MAX_SOURCES + 1]}
    sources.update([proxy for each in sources if (proxy := proxy_of(each))])
    clock, placed = description.environment.clock, list({*objects, *sources})
    with rest.at_rest({*scene.objects, *sources}):
        moving = sample_moving(scene, objects, clock)
        instances = read_instances(scene, instancers_in(sources), clock.first_frame)
        with temporary_scene(scene, placed) as temporary:
            motions = sample(temporary, placed, [clock.first_frame]) | moving
            with (models := ModelReader(None, {}, {})).using(temporary.depsgraph, instances):
                for source in sources:
                    models.load(source)
                for obj in objects:
                    models.own_mesh(obj)
    reader, emitters = _EmitterReader(scene, description, models, motions), []
    for obj in objects:
        yield None
        if emitter := (yield from reader.read(obj)):
            emitters.append(emitter)
    emitters.sort(key=lambda each: (each.path[0].tolist(), each.name))
    transforms = owner_transforms((each.key for each in emitters), motions)
    return replace(
        description,
        emitters=emitters,
        problems=[*description.problems, *reader.problems],
        owner_transforms={**description.owner_transforms, **transforms},
    )


class _EmitterReader:
    def __init__(
        self, scene: Any, description: Description, models: ModelReader, motions: dict[int, Any]
    ) -> None:
        self._scene, self._environment = scene, description.environment
        self._models, self._motions, self._shapes = models, motions, ShapeReader()
        self._movers = {body.key: body for body in description.bodies if body.is_mover}
        self.problems: list[Problem] = []

    def read(self, obj: Any) -> Task[Emitter | None]:
        try:
            return (yield from self._emitter(obj)) if body_settings(obj).emitter.count else None
        except UnusableError as error:
            self.problems.append(error.problem(obj.name_full))
            return None

    def _report(self, severity: Severity, obj: Any, cause: str, fix: str) -> None:
        self.problems.append(Problem(severity, (obj.name_full,), cause, fix))

    def _emitter(self, obj: Any) -> Task[Emitter]:
        _require_usable(obj)
        motion = require_finite(self._motions.get(obj.session_uid))
        sources = yield from self._sources(obj)
        settings, clock = body_settings(obj).emitter, self._environment.clock
        full = motion.stretch[built_row(motion.stretch)]
        path = with_defined_rotations(motion.path, motion.stretch)
        carriers = (self._movers.get(each.session_uid) for each in effective_ancestors(obj))
        if carrier := next(filter(None, carriers), None):
            path = spatial.relative(*padded_to_longest(carrier.path, path))
        start, end = (
            max(frame - clock.first_frame, 0) * clock.steps_per_frame
            for frame in (settings.start_frame, max(settings.start_frame, settings.end_frame))
        )
        self._check(obj, start)
        direction = direction_of(obj)
        return Emitter(
            obj.session_uid,
            obj.name_full,
            sources,
            path,
            carrier.key if carrier else None,
            *self._sites(obj, full),
            scaling=motion.stretch @ pseudo_inverse(full),
            count=settings.count,
            start=start,
            end=end,
            lifetime=settings.lifetime if settings.use_lifetime else None,
            seed=settings.seed,
            inherited_velocity=settings.inherit_velocity,
            field_weight=direction.field_weight
            if direction and not _has_keyed_weight(obj)
            else 1.0,
            **{name: getattr(settings, name) for name in _NUMBERS},
        )

    def _check(self, obj: Any, start: float) -> None:
        settings = body_settings(obj).emitter
        if start >= self._environment.clock.last_step:
            self._report("NOTICE", obj, "It starts after the scene's end.", "Lower its Start.")
        if settings.end_frame < settings.start_frame:
            cause = "Its End is before its Start, so it emits everything at once."
            self._report("NOTICE", obj, cause, "Raise its End for a stream.")
        if may_deform(obj):
            cause = "Its mesh can deform, but it emits from that of the first frame."
            self._report("NOTICE", obj, cause, "Animate its location, rotation or scale instead.")
        if any(path.startswith("velora.") for path in changing_paths(obj)):
            cause = "The keys on its Velora settings are not followed."
            self._report("WARNING", obj, cause, "Remove them, and use several emitters.")

    def _sites(self, obj: Any, stretch: Array) -> tuple[Array, Array]:
        settings = body_settings(obj).emitter
        random = np.random.Generator(np.random.PCG64(settings.seed))
        count = int(np.clip(_SITES_PER_BODY * settings.count, *_SITE_LIMITS))
        is_volume, is_mirrored = settings.emit_from == "VOLUME", stretch[0, 0] < 0
        if obj.type == "EMPTY":
            points, normals = empty_sites(random, obj, is_volume, count)
            return points @ stretch.T, -normals if is_mirrored else normals
        # A mirrored object's frame has all three axes reversed, so sample it the right way round.
        mesh, sign = self._models.own_mesh(obj), -1 if is_mirrored else 1
        points, normals = mesh_sites(
            random, mesh.points @ (sign * stretch.T), mesh.triangles, is_volume, count
        )
        return sign * points, sign * normals

    def _sources(self, obj: Any) -> Task[tuple[EmitterSource, ...]]:
        listed, own = sources_of(obj), self._physics(obj)
        if not listed:
            raise UnusableError(
                "It has nothing to emit.", "Choose an Object or a Collection with a mesh."
            )
        if len(listed) > _MAX_SOURCES:
            cause = f"It has {len(listed):,} objects to emit, and the limit is {_MAX_SOURCES:,}."
            raise UnusableError(cause, "Choose a smaller collection.")
        found = []
        for source in listed:
            try:
                found.append((yield from self._source(obj, source, own)))
            except UnusableError as error:
                self._report(
                    "ERROR", obj, f'It cannot emit "{source.name_full}". {error.cause}', error.fix
                )
        if not found:
            raise UnusableError("It has nothing that it can emit.", "See to its other problems.")
        return tuple(found)

    def _source(self, obj: Any, source: Any, own: Physics) -> Task[EmitterSource]:
        if body_type(source) == "EMITTER":
            raise UnusableError("That is an emitter.", "Choose another object.")
        is_scatter = body_type(source) == "DYNAMIC" and self._models.instances.get(
            source.session_uid
        )
        if fracture_of(source) or (is_scatter and is_scatter.geometries and source.users_scene):
            raise UnusableError(
                "Its own pieces or instances are simulated.", "Set its Type to None."
            )
        motion: Motion = require_finite(self._motions.get(source.session_uid))
        wanted = body_settings(obj).shape
        if wanted == "AUTO" and has_settings(source):
            wanted = body_settings(source).shape
        wanted = "AUTO" if wanted in ("COMPOUND", "MESH", "PLANE", "HEIGHTFIELD") else wanted
        shape, _ = yield from self._shapes.read_task(
            self._models.of_body(source), rounded(motion.stretch[0]), wanted, True
        )
        physics = self._merged(own, self._physics(source)) if has_settings(source) else own
        pose = np.concatenate([np.zeros(3), motion.path[0, 3:]])
        body = Body(obj.session_uid, obj.name_full, "dynamic", shape, physics, pose[None])
        return EmitterSource(source.session_uid, body, motion.stretch[0])

    def _physics(self, obj: Any) -> Physics:
        physics = read_physics(obj, self._environment.meters_per_unit, is_dynamic=True)
        first = self._environment.clock.first_frame
        return replace(at_first_frame(self._scene, obj, physics, first), **_UNUSED)

    def _merged(self, own: Physics, source: Physics) -> Physics:
        """The emitter's settings, with the source's for those that are at their defaults."""
        plain = Physics(density=Physics.density * self._environment.meters_per_unit**3)
        unset = [
            each.name
            for each in fields(Physics)
            if each.name not in _NOT_INHERITED
            and _is_same(getattr(own, each.name), getattr(plain, each.name))
        ]
        if "density" not in unset and "mass" in unset:
            unset.remove("mass")
        return replace(own, **{name: getattr(source, name) for name in unset})


def _is_same(stored: Any, default: Any) -> bool:
    """Blender stores a setting in float32."""
    return bool(
        stored == default or (isinstance(default, float) and stored == float(np.float32(default)))
    )


def _has_keyed_weight(obj: Any) -> bool:
    return "velora.direction.field_weight" in changing_paths(obj)


def _require_usable(obj: Any) -> None:
    settings = body_settings(obj).emitter
    if settings.count > MAX_INSTANCES:
        cause = f"Its Count is {settings.count:,}, and the limit is {MAX_INSTANCES:,}."
        raise UnusableError(cause, "Lower it.")
    if obj.library:
        cause = "It is linked from another file, so it cannot show what it emits."
        raise UnusableError(cause, "Give it a library override.", "OVERRIDE")
    if is_instance(obj) or not (obj.type == "EMPTY" or (is_solid(obj) and obj.type != "META")):
        raise UnusableError(
            "This kind of object cannot emit.", "Use a mesh, a curve, text or a plain empty."
        )
    for name in (*_NUMBERS, "inherit_velocity"):
        if not np.isfinite(getattr(settings, name)):
            label = settings.bl_rna.properties[name].name
            raise UnusableError(f"Its {label} is not a finite number.", "Type in a new value.")
