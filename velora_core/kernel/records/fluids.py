"""Reads water and wind, and the buoyancy and the foils that they act on."""

import cython
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Doubles,
    Mat3,
    Pose,
    Text,
    Vec3,
    Vectors,
    aabb_around,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.behaviors.foils import make_stalling_polar
from cython.cimports.velora_core.kernel.behaviors.hull_cells import (
    add_cells,
    add_shape_cells,
    displaces,
)
from cython.cimports.velora_core.kernel.geometry.series import PI, cosine_of, sine_of
from cython.cimports.velora_core.kernel.properties import shape_pose
from cython.cimports.velora_core.kernel.records.colliders import index_geometries, read_new_collider
from cython.cimports.velora_core.kernel.records.document import (
    accepts,
    fail,
    fail_with_text,
    first_item,
    has_failed,
    member,
    next_item,
)
from cython.cimports.velora_core.kernel.records.values import (
    as_choice,
    as_number,
    as_numbers,
    as_object,
    as_vector,
    choice_at,
    direction_at,
    flag_at,
    in_range,
    number_at,
    optional_at,
    read_rows,
    read_vectors,
    require,
    require_each,
    unless_null,
    vector_at,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    BuoyancySettings,
    FoilSettings,
    HullCells,
    HullCellsRef,
    Medium,
    MediumRef,
    Polar,
    PolarRef,
    WaveTermRef,
)
from cython.cimports.velora_core.kernel.state.records import (
    LIST_VALUE,
    NULL_VALUE,
    NUMBERS_VALUE,
    OBJECT_VALUE,
    ColliderSettings,
    GeometryIndex,
    GeometryStore,
    ValueRef,
)
from cython.cimports.velora_core.kernel.tolerances.behaviors import FINE_CELLS
from cython.cimports.velora_core.kernel.tolerances.inputs import FAR, LARGEST, MAX_SIZE, MIN_SIZE


def read_medium(record: ValueRef, medium: MediumRef) -> cython.void:
    """A record that has a type is a whole medium, and any other is an edit."""
    if member(record, "type"):
        medium.is_water = choice_at(record, "type", 0, "wind water")
        medium.density, medium.level, medium.gustiness = 1000 if medium.is_water else 1.293, 0, 0
        medium.velocity, medium.bounds = splat3(0), aabb_around(splat3(0), splat3(INFINITY))
        medium.waves.clear()
    medium.density = number_at(record, "density", medium.density, 1e-12, FAR)
    medium.velocity = vector_at(
        record, "current" if medium.is_water else "velocity", medium.velocity
    )
    if not medium.is_water:
        medium.gustiness = number_at(record, "gustiness", medium.gustiness, 0, 1)
        return
    height: ValueRef = member(record, "height")
    if height:
        medium.waves.clear()
    if height and height.kind == OBJECT_VALUE:
        _read_waves(height, medium)
    else:
        medium.level = as_number(height, medium.level, -LARGEST, LARGEST)
    bounds: ValueRef = member(record, "bounds")
    corners: Doubles
    if bounds and bounds.kind == NULL_VALUE:
        medium.bounds = aabb_around(splat3(0), splat3(INFINITY))
    elif read_rows(bounds, 3, INFINITY, cython.address(corners)) == 2:
        medium.bounds.low = vec3(corners[0], corners[1], corners[2])
        medium.bounds.high = vec3(corners[3], corners[4], corners[5])
    elif bounds:
        fail(bounds, " must be two corners")


def _read_waves(record: ValueRef, medium: MediumRef) -> cython.void:
    medium.level = number_at(record, "level", 0, -LARGEST, LARGEST)
    gravity: float = number_at(record, "gravity", 9.8, 0, FAR)
    waves: ValueRef = require(record, "waves")
    if waves and waves.kind != LIST_VALUE and (waves.kind != NUMBERS_VALUE or waves.count > 0):
        fail(waves, " must be a list of [amplitude, length, direction, phase]")
    wave: ValueRef = first_item(waves)
    while wave:
        parts: cython.p_double = as_numbers(wave, min(max(wave.count, 2), 4), FAR)
        if parts:
            term: WaveTermRef = medium.waves.add()
            wavenumber: float = 2 * PI / in_range(wave, parts[1], 1e-12, FAR)
            direction: float = parts[2] if wave.count > 2 else 0
            term.amplitude, term.phase = (
                in_range(wave, parts[0], 0, FAR),
                parts[3] if wave.count > 3 else 0,
            )
            term.along_a = wavenumber * cosine_of(direction)
            term.along_b = wavenumber * sine_of(direction)
            term.rate = sqrt(gravity * wavenumber)  # the dispersion relation of deep water
        wave = next_item(wave)


def _medium_at(record: ValueRef, key: Text, medium: MediumRef, is_new: cython.bint) -> cython.void:
    given: ValueRef = as_object(require(record, key) if is_new else member(record, key))
    if given and is_new:
        require(given, "type")
    read_medium(given, medium)


def edit_buoyancy(record: ValueRef, behavior: BehaviorRef, is_new: cython.bint) -> cython.void:
    it: BuoyancySettings = behavior.buoyancy
    if is_new:
        it.heave_damping, it.linear_drag, it.angular_drag, it.slam_coefficient = 3, 1, 1, 1
    it.volume = optional_at(record, "volume", it.volume, 0, 1e-12, FAR)
    it.heave_damping = number_at(record, "heave_damping", it.heave_damping, 0, FAR)
    it.linear_drag = number_at(record, "linear_drag", it.linear_drag, 0, FAR)
    it.angular_drag = number_at(record, "angular_drag", it.angular_drag, 0, FAR)
    it.slam_coefficient = number_at(record, "slam_coefficient", it.slam_coefficient, 0, FAR)
    medium: Medium = behavior.medium
    _medium_at(record, "water", cython.address(medium), is_new)
    if not medium.is_water:
        fail(record, ": water must have the type water")
    cells: HullCells
    cells.is_given, cells.shape_changes = True, 0
    if member(record, "voxels"):
        _read_voxels(as_object(member(record, "voxels")), cython.address(cells))
    elif member(record, "collider"):
        _read_hull(as_object(member(record, "collider")), cython.address(cells))
    if accepts(record):
        behavior.buoyancy, behavior.medium = it, medium
        if cells.blocks.size() > 0:
            behavior.cells = cells


def _read_voxels(record: ValueRef, cells: HullCellsRef) -> cython.void:
    if not record:
        return
    grid: Vectors
    read_vectors(require(record, "centers"), cython.address(grid))
    side: float = as_number(require(record, "cell_size"), 1, MIN_SIZE, MAX_SIZE)
    if grid.size() == 0:
        fail(record, " has no cells")
        return
    index: cython.int
    for index in range(grid.size()):
        grid[index] *= 1 / side
    axes: Mat3
    axes.x, axes.y, axes.z = vec3(side, 0, 0), vec3(0, side, 0), vec3(0, 0, side)
    add_cells(cells, cython.address(grid), axes, splat3(0), side * side * side)


def _read_hull(record: ValueRef, cells: HullCellsRef) -> cython.void:
    if not record:
        return
    store: GeometryStore
    index: GeometryIndex
    index_geometries(cython.address(index), cython.address(store), record)
    hull: ColliderSettings = read_new_collider(record, cython.address(index))
    if not has_failed(record) and (hull.trigger or not displaces(cython.address(hull.shape))):
        fail(record, ": the hull has no volume, so it cannot float")
    if not has_failed(record):
        pose: Pose = shape_pose(hull.pose, hull.axis)
        pose.position = pose.apply(hull.center)
        add_shape_cells(cells, cython.address(hull.shape), pose, FINE_CELLS)


def require_not_parallel(record: ValueRef, a: Vec3, b: Vec3, names: Text) -> cython.void:
    if a.cross(b).length() < 1e-3:
        fail_with_text(record, ": %s must not be parallel", names)


def edit_foil(record: ValueRef, behavior: BehaviorRef, is_new: cython.bint) -> cython.void:
    it: FoilSettings = behavior.foil
    if is_new:
        it.span, it.chord = unit_axis(1), unit_axis(2)
        require_each(record, "area center polar")
    it.area = number_at(record, "area", it.area, 0, FAR)
    it.angle = number_at(record, "angle", it.angle, -LARGEST, LARGEST)
    it.center = vector_at(record, "center", it.center)
    it.span, it.chord = (
        direction_at(record, "span", it.span),
        direction_at(record, "chord", it.chord),
    )
    if is_new:
        require_not_parallel(record, it.span, it.chord, "span and chord")
    if member(record, "pivot"):
        it.has_pivot = unless_null(member(record, "pivot")) != cython.NULL
        it.pivot = as_vector(unless_null(member(record, "pivot")), splat3(0), LARGEST)
    medium: Medium = behavior.medium
    _medium_at(record, "medium", cython.address(medium), is_new)
    polar: Polar
    if member(record, "polar"):
        read_polar(member(record, "polar"), cython.address(polar))
    if accepts(record):
        behavior.foil, behavior.medium = it, medium
        if polar.lift.size() > 0:
            behavior.polar = polar


def read_polar(value: ValueRef, polar: PolarRef) -> cython.void:
    if value.kind != OBJECT_VALUE:
        make_stalling_polar(polar, as_choice(value, 0, "symmetric sail"))
        return
    read_rows(require(value, "lift"), 1, 100, cython.address(polar.lift))
    read_rows(require(value, "drag"), 1, 100, cython.address(polar.drag))
    polar.mirrored = flag_at(value, "mirrored", True)
    if polar.lift.size() != polar.drag.size() or polar.lift.size() < 2:
        fail(value, ": lift and drag must be equally many numbers, two or more")
    index: cython.int
    for index in range(polar.drag.size()):
        in_range(member(value, "drag"), polar.drag[index], 0, 100)
