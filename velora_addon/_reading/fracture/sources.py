"""What an object is cut from: its evaluated mesh and its settings, at the frame of its release."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..._bpy_helpers.meshes import ATTRIBUTE_VALUES, MeshData, attribute_rows, read_mesh_data
from ..._channels import points
from ..._model import spatial
from ..._model.fracture import CutOptions
from ..._model.problems import UnusableError
from ..._model.spatial import Array, Triple
from ..._settings.body import body_settings, has_settings
from ..._settings.fracture import VeloraFracture
from ..._settings.lifespan import release_frames
from ..._settings.members import group_of, ragdoll_of
from ..animation.motion import rounded
from ..animation.temporary_scene import temporary_scene
from ..environment import read_environment
from ..geometry.instances import has_plain_instances
from ..geometry.meshes import matrix_of, mesh_of_object

CUTTABLE = ("MESH", "FONT", "CURVE")
ROUGH_PATTERNS = ("CONCRETE", "WOOD", "POINTS")


@dataclass(frozen=True, eq=False)
class Source:
    mesh: MeshData  # in the object's own space
    materials: list[str]  # the name of each, or "" where the object's slot gives it
    texture_space: Array  # the middle and the half size of its Generated coordinates
    matrix: Array  # its world matrix
    stretch: Array  # the scale and shear in that
    options: CutOptions
    painted: Array | None  # the strength at each corner of each triangle
    warnings: list[tuple[str, str]]  # a cause and a fix for each setting that is not used

    @cached_property
    def settings_key(self) -> str:
        """A hash of the settings, without those that come from transforms."""
        options = replace(self.options, points=(), focus=None)
        return _digest(repr((options, self.materials)).encode())

    @cached_property
    def mesh_key(self) -> str:
        mesh = self.mesh
        arrays = [mesh.points, mesh.triangles, mesh.normals]
        arrays += [mesh.attributes[name].values for name in sorted(mesh.attributes)]
        names = sorted(mesh.attributes), mesh.uv_map, mesh.color
        return _digest(repr(names).encode(), *(a.tobytes() for a in arrays if a is not None))

    @cached_property
    def placings(self) -> Array:
        """The stretch, the focus and the points, whose rounding changes when the object moves."""
        focus = [] if self.options.focus is None else [self.options.focus]
        return np.array([*self.stretch, *focus, *self.options.points])

    @cached_property
    def key(self) -> str:
        """A hash of everything that the stored pieces depend on."""
        return _digest((self.settings_key + self.mesh_key).encode(), self.placings.tobytes())


def _digest(*parts: bytes) -> str:
    return hashlib.blake2b(b"".join(parts), digest_size=16).hexdigest()


def settings_with(obj: Any, **changes: Any) -> Any:
    """Return a copy of an object's Fracture settings, without creating or changing them."""
    group, properties = group_of(obj, "fracture"), VeloraFracture.bl_rna.properties
    values = {
        each.identifier: getattr(group, each.identifier)
        if group
        else getattr(each, "default", None)
        for each in properties
        if each.identifier not in ("rna_type", "stored")
    }
    return SimpleNamespace(**values | changes)


def read_sources(scene: Any, settings: dict[Any, Any]) -> dict[Any, Source | UnusableError]:
    """Read objects with the given Fracture settings. Velora's poses must be at rest."""
    clock = read_environment(scene).clock
    by_frame: dict[float, list[Any]] = {}
    for obj in settings:
        frames = release_frames(body_settings(obj)) if has_settings(obj) else []
        step = clock.step_at(max(frames)) if frames else 0
        by_frame.setdefault(clock.frame_at(step), []).append(obj)
    found: dict[Any, Source | UnusableError] = {}
    for frame, objects in by_frame.items():
        others = (o for obj in objects for o in _inputs(settings[obj]) if o)
        with temporary_scene(scene, list(dict.fromkeys([*objects, *others]))) as temporary:
            temporary.go_to(frame)
            for obj in objects:
                try:
                    found[obj] = _source(obj, settings[obj], temporary.depsgraph)
                except UnusableError as error:
                    found[obj] = error
    return found


def _inputs(settings: Any) -> tuple[Any, Any]:
    """Return the object that the pieces gather near, and the one that has the points."""
    return (
        settings.focus_object if settings.focus == "OBJECT" else None,
        settings.points_object if settings.pattern == "POINTS" else None,
    )


def _require_cuttable(obj: Any, depsgraph: Any) -> None:
    if obj.type not in CUTTABLE:
        raise UnusableError("Only a mesh, a curve or a text can be cut.", "Convert it to a mesh.")
    if obj.library:
        cause = "It is linked from another file, so its pieces cannot be shown."
        raise UnusableError(cause, "Give it a library override.", "OVERRIDE")
    if ragdoll_of(obj):
        raise UnusableError("A part of a ragdoll cannot be cut.", "Use a copy of it.")
    if points.has_nodes(obj) or has_plain_instances(obj):
        made = (e for e in depsgraph.object_instances if e.is_instance and e.parent.original == obj)
        # Blender lists the mesh of a text or a curve as one instance.
        if sum(1 for _ in made) > (obj.type != "MESH"):
            fix = "Add a Realize Instances node, or use Make Instances Real."
            raise UnusableError("It has instances, which cannot be cut.", fix)


def _source(obj: Any, settings: Any, depsgraph: Any) -> Source:
    _require_cuttable(obj, depsgraph)
    evaluated = obj.evaluated_get(depsgraph)
    matrix = matrix_of(evaluated)
    if not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix[:3, :3], 1e-9) < 3:
        raise UnusableError("Its scale is zero, or not a finite number.", "Reset its transform.")
    rotation, stretch = spatial.split_linear(matrix[:3, :3])
    stretch = rounded(stretch)
    warnings: list[tuple[str, str]] = []
    try:
        mesh = evaluated.to_mesh()
        data = read_mesh_data(mesh)
        painted = _painted(obj, mesh, data, settings, warnings)
        shown = [each and each.original for each in mesh.materials] if mesh else []
    finally:
        evaluated.to_mesh_clear()
    slots = [*zip(obj.data.materials, (each.material for each in obj.material_slots), strict=False)]
    materials = [
        each.name if each and (row >= len(slots) or each not in slots[row]) else ""
        for row, each in enumerate(shown)
    ]
    to_frame = np.linalg.inv(spatial.matrix_of(np.concatenate([matrix[:3, 3], rotation])))
    options = _options(settings, depsgraph, to_frame, stretch, warnings)
    space = _texture_space(obj)
    return Source(data, materials or [""], space, matrix, stretch, options, painted, warnings)


def _texture_space(obj: Any) -> Array:
    """Blender updates a mesh's automatic texture space only some time after an edit."""
    data = obj.data
    if obj.type != "MESH" or not data.use_auto_texspace or data.is_editmode or not data.vertices:
        return np.array([data.texspace_location, data.texspace_size])
    places = attribute_rows(data.attributes["position"])
    with np.errstate(invalid="ignore"):
        low, half = places.min(axis=0), np.ptp(places, axis=0) / 2
    return np.array([low + half, np.where(half > 0, half, 1)])


def _options(
    settings: Any, depsgraph: Any, to_frame: Array, stretch: Array, warnings: list[tuple[str, str]]
) -> CutOptions:
    """Return the options that the pattern uses, so that the others cannot cause a new cut."""
    pattern, (target, scatter) = settings.pattern, _inputs(settings)
    values: dict[str, Any] = {"thickness": settings.thickness, "pieces": settings.pieces}
    if pattern in ROUGH_PATTERNS:
        values["roughness"] = settings.roughness
    if pattern == "CONCRETE":
        values["chips"] = settings.chips
    elif pattern == "WOOD":
        values["grain"] = "XYZ".index(settings.grain) if settings.grain != "AUTO" else None
        values["splinter_length"] = settings.splinter_length
    elif pattern == "BRICKS":
        values |= {
            "up": int(np.abs(to_frame[:3, 2]).argmax()),
            "split_bricks": settings.split_bricks,
        }
        if settings.use_brick_size:
            values |= {"brick_size": (settings.brick_length, settings.brick_height), "pieces": 0}
    elif pattern == "POINTS":
        places = _points_of(scatter.evaluated_get(depsgraph)) if scatter else np.empty((0, 3))
        values |= {"points": _in_frame(places, to_frame), "pieces": 0}
    if pattern not in ("BRICKS", "POINTS") and settings.focus != "NONE":
        focus = None
        if target:
            (focus,) = _in_frame(matrix_of(target.evaluated_get(depsgraph))[None, :3, 3], to_frame)
        elif settings.focus == "HIT" and settings.has_hit:
            (focus,) = _in_frame(stretch @ np.array(settings.hit), np.eye(4))
        if focus is None or not np.isfinite(focus).all():
            fix = "Press Find First Hit." if settings.focus == "HIT" else "Choose the object."
            warnings.append(("It has no place for its pieces to be smaller near.", fix))
        else:
            values |= {"focus": focus, "focus_radius": settings.focus_radius}
            values["focus_share"] = settings.focus_share
    if not all(np.isfinite(each) for each in values.values() if isinstance(each, float)):
        raise UnusableError("A Fracture setting is not a finite number.", "Type in a new value.")
    return CutOptions(pattern, seed=settings.seed, **values)


def _in_frame(places: Array, to_frame: Array) -> tuple[Triple, ...]:
    with np.errstate(invalid="ignore"):
        found = places.reshape(-1, 3) @ to_frame[:3, :3].T + to_frame[:3, 3]
    return tuple(map(tuple, found.tolist()))


def _points_of(evaluated: Any) -> Array:
    """Return an object's vertices, or the points of its point cloud, in the world."""
    cloud = evaluated.data if evaluated.type == "POINTCLOUD" else None
    if cloud is None and evaluated.type == "MESH" and hasattr(evaluated, "evaluated_geometry"):
        geometry = evaluated.evaluated_geometry()  # from Blender 4.5 on
        cloud = geometry.pointcloud
    places = np.empty((0, 3))
    if cloud is not None and len(cloud.points):
        places = attribute_rows(cloud.attributes["position"])
    elif evaluated.type in CUTTABLE:
        places = mesh_of_object(evaluated).points
    matrix = matrix_of(evaluated)
    with np.errstate(invalid="ignore"):
        return np.asarray(places @ matrix[:3, :3].T + matrix[:3, 3])


def _painted(
    obj: Any, mesh: Any, data: MeshData, settings: Any, warnings: list[tuple[str, str]]
) -> Array | None:
    if not (name := settings.strength_attribute) or not len(data.triangles):
        return None
    if (attribute := data.attributes.get(name)) and ATTRIBUTE_VALUES[attribute.kind][1] <= 4:
        domain, values = attribute.domain, attribute.values[:, :3].mean(axis=1)
    elif group := obj.vertex_groups.get(name):
        weights = (sum(g.weight for g in v.groups if g.group == group.index) for v in mesh.vertices)
        domain, values = "POINT", np.fromiter(weights, np.float64)
    else:
        cause = f'It has no vertex group or attribute "{name}", so its strength is not painted.'
        warnings.append((cause, "Choose another, or clear Painted."))
        return None
    values = (
        values[data.triangles] if domain == "POINT" else values.reshape(len(data.triangles), -1)
    )
    values = np.broadcast_to(np.nan_to_num(values, posinf=1e6), data.triangles.shape)
    return np.asarray(np.clip(1 - values if settings.invert_strength else values, 0, 1e6))
