"""Reads a force field."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.velora_core.kernel.base.algebra import (
    Doubles,
    Vec3,
    Vectors,
    empty_aabb,
    unit_axis,
)
from cython.cimports.velora_core.kernel.geometry.bvh import build_bvh
from cython.cimports.velora_core.kernel.geometry.types import BVHItemRef
from cython.cimports.velora_core.kernel.records.colliders import read_mesh
from cython.cimports.velora_core.kernel.records.document import accepts, fail, has_failed, member
from cython.cimports.velora_core.kernel.records.motion import read_path_keys
from cython.cimports.velora_core.kernel.records.values import (
    as_integer,
    as_object,
    choice_at,
    first_record,
    flag_at,
    identity_pose,
    integer_at,
    limit_at,
    next_record,
    number_at,
    pose_in,
    read_rows,
    read_vectors,
    require,
    unless_null,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    FROM_SURFACE,
    AbsorberRef,
    BehaviorRef,
    FieldSettings,
    FieldSiteRef,
)
from cython.cimports.velora_core.kernel.state.records import ValueRef
from cython.cimports.velora_core.kernel.tolerances.inputs import FAR, LARGEST, LARGEST_LOAD


def edit_field(record: ValueRef, behavior: BehaviorRef, is_new: cython.bint) -> cython.void:
    it: FieldSettings = behavior.field
    if is_new:
        it.pose, it.enabled, it.affects_body = identity_pose(), True, True
        it.strength = it.scale = it.weight = 1
        it.max_distance = it.max_radius = INFINITY
        require(record, "type")
        _read_parts(record, behavior)
    it.kind = choice_at(
        record, "type", it.kind, "force wind vortex turbulence drag harmonic magnetic"
    )
    it.shape = choice_at(record, "shape", it.shape, "point line plane surface points")
    it.falloff = choice_at(record, "falloff", it.falloff, "sphere tube cone")
    it.side = choice_at(record, "side", it.side, "both positive negative")
    it.pose = pose_in(record, it.pose)
    it.seed = integer_at(record, "seed", it.seed, 0, 1_000_000_000)
    it.enabled = flag_at(record, "enabled", it.enabled)
    it.inverse_square = flag_at(record, "inverse_square", it.inverse_square)
    it.world_noise = flag_at(record, "world_noise", it.world_noise)
    it.always_wakes = flag_at(record, "always_wakes", it.always_wakes)
    it.affects_body = flag_at(record, "affects_body", it.affects_body)
    it.strength = number_at(record, "strength", it.strength, -LARGEST_LOAD, LARGEST_LOAD)
    it.scale = number_at(record, "scale", it.scale, -FAR, FAR)
    it.weight = number_at(record, "weight", it.weight, -FAR, FAR)
    it.flow = number_at(record, "flow", it.flow, -FAR, FAR)
    it.noise = number_at(record, "noise", it.noise, -FAR, FAR)
    it.size = number_at(record, "size", it.size, 0, FAR)
    it.linear_drag = number_at(record, "linear_drag", it.linear_drag, -FAR, FAR)
    it.quadratic_drag = number_at(record, "quadratic_drag", it.quadratic_drag, -FAR, FAR)
    it.falloff_power = number_at(record, "falloff_power", it.falloff_power, 0, FAR)
    it.radial_power = number_at(record, "radial_power", it.radial_power, 0, FAR)
    it.min_distance = number_at(record, "min_distance", it.min_distance, 0, FAR)
    it.min_radius = number_at(record, "min_radius", it.min_radius, 0, FAR)
    it.max_distance = limit_at(record, "max_distance", it.max_distance)
    it.max_radius = limit_at(record, "max_radius", it.max_radius)
    if it.shape >= FROM_SURFACE and behavior.sites.size() == 0:
        fail(record, ": the shapes 'surface' and 'points' need sites")
    if accepts(record):
        behavior.field = it


def _read_parts(record: ValueRef, behavior: BehaviorRef) -> cython.void:
    keyframes: ValueRef = as_object(unless_null(member(record, "keyframes")))
    if keyframes:
        read_path_keys(keyframes, cython.address(behavior.path))
    sites: ValueRef = as_object(unless_null(member(record, "sites")))
    if sites:
        _read_sites(sites, behavior)
    each: ValueRef = first_record(record, "absorbers")
    while each:
        absorber: AbsorberRef = behavior.absorbers.add()
        absorber.transmission = number_at(each, "transmission", 0, 0, 1)
        read_mesh(each, cython.NULL, absorber.mesh.make(), True)
        keyframes = as_object(unless_null(member(each, "keyframes")))
        if keyframes:
            read_path_keys(keyframes, cython.address(absorber.path))
        else:
            absorber.path.keys.add().pose = identity_pose()
        each = next_record(each)


def _read_sites(record: ValueRef, behavior: BehaviorRef) -> cython.void:
    points: Vectors
    axes: Vectors
    indices: Doubles
    read_vectors(require(record, "positions"), cython.address(points))
    read_vectors(unless_null(member(record, "axes")), cython.address(axes))
    given: ValueRef = unless_null(member(record, "indices"))
    count: cython.int = points.size()
    if given:
        count = read_rows(given, 3, LARGEST, cython.address(indices))
    if points.size() == 0 or axes.size() not in (0, count):
        fail(record, " must have positions, and one axis for each site or none")
    index: cython.int
    corner: cython.int
    for index in range(0 if has_failed(record) else count):
        site: FieldSiteRef = behavior.sites.add()
        item: BVHItemRef = behavior.site_tree.items.add()
        item.id, item.aabb = index, empty_aabb()
        for corner in range(3):
            point: float = index
            if given:
                point = as_integer(given, indices[3 * index + corner], 0, points.size() - 1)
            site.corners[corner] = points[
                0 if has_failed(record) else cython.cast(cython.int, point)
            ]
            item.aabb = item.aabb.including(site.corners[corner])
        edge: Vec3 = site.corners[1] - site.corners[0]
        other: Vec3 = site.corners[2] - site.corners[1]
        site.is_segment = edge.length_squared() > 0 and other.length_squared() == 0
        axis: Vec3 = edge if site.is_segment else edge.cross(other)
        site.axis = (axes[index] if axes.size() > 0 else axis).normalized_or(unit_axis(2))
    build_bvh(cython.address(behavior.site_tree))
