"""Reads colliders, and builds each hull, mesh and heightfield of a record once."""

import cython
from cython.cimports.libc.string import memset, strlen
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Doubles,
    Ints,
    Text,
    Vec3,
    Vectors,
    VectorsRef,
    empty_aabb,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.shapes import (
    box_shape,
    build_heightfield_shape,
    build_hull_shape,
    build_mesh_shape,
    capsule_shape,
    cone_shape,
    cylinder_shape,
    plane_shape,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    CONE,
    CYLINDER,
    HULL,
    MESH,
    PLANE,
    SPHERE,
    TRIANGLE,
    HeightGridRef,
    MeshRef,
    OwnedShape,
    ShapeDataRef,
)
from cython.cimports.velora_core.kernel.records.document import (
    fail,
    fail_with_numbers,
    fail_with_text,
    first_item,
    has_failed,
    key_of,
    member,
    next_item,
)
from cython.cimports.velora_core.kernel.records.values import (
    as_choice,
    as_integer,
    as_number,
    as_object,
    as_text,
    as_vector,
    choice_at,
    flag_at,
    identity_pose,
    in_range,
    layers_at,
    number_at,
    optional_at,
    pose_in,
    read_rows,
    read_vectors,
    require,
    unless_null,
)
from cython.cimports.velora_core.kernel.state.records import (
    NUMBERS_VALUE,
    ColliderSettings,
    ColliderSettingsRef,
    GeometryIndexRef,
    GeometryStoreRef,
    ValueRef,
    document_of,
)
from cython.cimports.velora_core.kernel.tolerances.bodies import MAX_SPEED
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST, MAX_SIZE, MIN_SIZE


def index_geometries(
    index: GeometryIndexRef, store: GeometryStoreRef, record: ValueRef
) -> cython.void:
    index.store, index.table = store, as_object(member(record, "geometries"))
    item: ValueRef = first_item(index.table)
    while item:
        place: cython.int = item - document_of(item).values.ref(0)
        index.records.set(key_of(item), strlen(key_of(item)), place)
        item = next_item(item)


def read_new_collider(record: ValueRef, index: GeometryIndexRef) -> ColliderSettings:
    settings: ColliderSettings
    memset(cython.address(settings), 0, cython.sizeof(ColliderSettings))
    settings.geometry, settings.axis, settings.pose = -1, 1, identity_pose()
    settings.friction, settings.layers, settings.enabled = 0.5, 1, True
    shape: ValueRef = as_object(require(record, "shape"))
    if shape:
        _read_shape(shape, index, cython.address(settings))
    if settings.shape.kind in (SPHERE, CAPSULE, CYLINDER, CONE):
        settings.rolling_resistance = 0.02  # or a ball on a level floor would never stop
    read_collider(record, cython.address(settings))
    return settings


def read_collider(record: ValueRef, settings: ColliderSettingsRef) -> cython.void:
    settings.pose = pose_in(record, settings.pose)
    settings.friction = number_at(record, "friction", settings.friction, 0, LARGEST)
    settings.restitution = number_at(record, "restitution", settings.restitution, 0, 1)
    settings.rolling_resistance = number_at(
        record, "rolling_resistance", settings.rolling_resistance, 0, LARGEST
    )
    belt: ValueRef = member(record, "surface_velocity")
    settings.surface_velocity = as_vector(belt, settings.surface_velocity, MAX_SPEED)
    settings.layers = layers_at(record, "layers", settings.layers)
    settings.collides_with = layers_at(record, "collides_with", settings.collides_with)
    settings.trigger = flag_at(record, "trigger", settings.trigger)
    settings.enabled = flag_at(record, "enabled", settings.enabled)


def _size_at(shape: ValueRef, key: Text) -> float:
    return as_number(require(shape, key), 1, MIN_SIZE, MAX_SIZE)


def require_capsule(place: ValueRef, radius: float, height: float) -> cython.void:
    if height < 2 * radius * (1 - 1e-6):
        fail_with_numbers(
            place,
            ": a capsule's height must be at least twice its radius (%g), not %g",
            2 * radius,
            height,
            0,
        )


def _read_shape(
    shape: ValueRef, index: GeometryIndexRef, settings: ColliderSettingsRef
) -> cython.void:
    kinds: Text = "sphere capsule box cylinder cone convex heightfield plane mesh"
    kind: cython.int = as_choice(require(shape, "type"), PLANE, kinds)
    # The names are in the order of `Shape.kind`, with "heightfield" in the place of TRIANGLE.
    is_heightfield: cython.bint = kind == TRIANGLE
    if is_heightfield or kind in (CAPSULE, CYLINDER, CONE, PLANE):
        settings.axis = choice_at(shape, "axis", 1, "x y z")
    if kind == BOX:
        width: float = _size_at(shape, "width")
        height: float = _size_at(shape, "height")
        settings.shape = box_shape(vec3(width, height, _size_at(shape, "depth")))
    elif kind == PLANE:
        settings.shape = plane_shape()
    elif kind < HULL:
        radius: float = _size_at(shape, "radius")
        height = 2 * radius if kind == SPHERE else _size_at(shape, "height")
        if kind == CAPSULE:
            require_capsule(shape, radius, height)
            settings.capsule_height = height
        settings.shape = capsule_shape(radius, height)
        if kind > CAPSULE:
            settings.shape = (
                cone_shape(radius, height) if kind == CONE else cylinder_shape(radius, height)
            )
    else:
        settings.geometry = _shared_geometry(shape, index, kind)
        if settings.geometry >= 0:
            data: ShapeDataRef = index.store.owned[settings.geometry].get()
            settings.shape, settings.center = data.shape, data.center


def _shared_geometry(shape: ValueRef, index: GeometryIndexRef, kind: cython.int) -> cython.int:
    """Its index in the store, or -1 after an error."""
    if kind == MESH and member(shape, "mesh"):
        fail(member(shape, "mesh"), " names a mesh that is not in the file")
    key: Text = as_text(require(shape, "geometry"))
    place: cython.int = index.records.find(key, strlen(key)) if key else -1
    if key and place < 0:
        fail_with_text(shape, ': "geometries" has no "%.60s"', key)
    if has_failed(shape):
        return -1
    # All that decides what is built: the kind, the record, and then the sizes or the matrix.
    variant: Doubles
    variant.append(kind)
    variant.append(place)
    if kind == TRIANGLE:
        variant.append(number_at(shape, "cell_size", 1, MIN_SIZE, MAX_SIZE))
        variant.append(optional_at(shape, "cell_depth", variant[2], variant[2], MIN_SIZE, MAX_SIZE))
        variant.append(number_at(shape, "thickness", 1, 0, MAX_SIZE))
        variant.append(number_at(shape, "height_scale", 1, -LARGEST, LARGEST))
    elif unless_null(member(shape, "matrix")):
        read_rows(member(shape, "matrix"), 3, LARGEST, cython.address(variant))
        if variant.size() != 11:
            fail(member(shape, "matrix"), " must be three rows of three numbers")
    name: Text = cython.cast(Text, variant.ref(0))
    found: cython.int = index.built.find(name, 8 * variant.size())
    geometry: ValueRef = as_object(document_of(shape).values.ref(place))
    if found < 0 and not has_failed(shape):
        found = index.store.owned.size()
        index.store.users.append(0)
        index.built.set(name, 8 * variant.size(), found)
        data: ShapeDataRef = index.store.owned.add().make()
        sizes: cython.p_double = variant.ref(2) if variant.size() > 2 else cython.NULL
        if kind == HULL:
            _build_hull(geometry, sizes, data)
        elif kind == MESH:
            read_mesh(geometry, sizes, data, False)
        else:
            _build_heightfield(geometry, sizes, data)
    return -1 if has_failed(shape) else found


def _matrix_row(matrix: cython.p_double, row_index: cython.int) -> Vec3:
    return vec3(matrix[3 * row_index], matrix[3 * row_index + 1], matrix[3 * row_index + 2])


def _map_points(place: ValueRef, points: VectorsRef, matrix: cython.p_double) -> cython.void:
    index: cython.int
    for index in range(points.size()):
        point: Vec3 = points[0][index]
        point = splat3(0) + vec3(
            _matrix_row(matrix, 0).dot(point),
            _matrix_row(matrix, 1).dot(point),
            _matrix_row(matrix, 2).dot(point),
        )
        in_range(place, point.at(point.abs().longest_axis()), -LARGEST, LARGEST)
        points[0][index] = point


def _has_size(place: ValueRef, points: VectorsRef) -> cython.bint:
    bounds: AABB = empty_aabb()
    index: cython.int
    for index in range(points.size()):
        bounds = bounds.including(points[0][index])
    far: Vec3 = bounds.low.abs().max(bounds.high.abs())
    if bounds.size().at(bounds.size().longest_axis()) < max(
        MIN_SIZE, 1e-9 * far.at(far.longest_axis())
    ):
        fail(place, ": the points of a hull all lie in one spot, so it has no size")
    return not has_failed(place)


def _build_hull(geometry: ValueRef, matrix: cython.p_double, data: ShapeDataRef) -> cython.void:
    points: Vectors
    read_vectors(require(geometry, "points"), cython.address(points))
    if matrix and _has_size(geometry, cython.address(points)):
        original: OwnedShape
        build_hull_shape(original.make(), cython.address(points))  # only its corners are mapped
        _map_points(geometry, cython.address(points), matrix)
    if _has_size(geometry, cython.address(points)):
        build_hull_shape(data, cython.address(points))


def read_mesh(
    geometry: ValueRef, matrix: cython.p_double, data: ShapeDataRef, may_be_empty: cython.bint
) -> cython.void:
    mesh: MeshRef = cython.address(data.mesh)
    read_vectors(require(geometry, "positions"), cython.address(mesh.vertices))
    given: ValueRef = unless_null(member(geometry, "indices"))
    corners: Doubles
    index: cython.int
    if given:
        read_rows(given, 3, LARGEST, cython.address(corners))
    elif mesh.vertices.size() % 3 != 0:
        fail(geometry, ": positions without indices must be whole triangles")
    is_mirror: cython.bint = False
    if matrix:
        _map_points(geometry, cython.address(mesh.vertices), matrix)
        is_mirror = (
            _matrix_row(matrix, 0).cross(_matrix_row(matrix, 1)).dot(_matrix_row(matrix, 2)) < 0
        )
    if has_failed(geometry):
        return
    for index in range(corners.size() if given else mesh.vertices.size()):
        corner: cython.int = index + 2 - 2 * (index % 3) if is_mirror else index
        if given:
            corner = cython.cast(
                cython.int, as_integer(given, corners[corner], 0, mesh.vertices.size() - 1)
            )
        mesh.triangles.append(corner)
    rows: Ints
    if not has_failed(geometry):
        build_mesh_shape(data, cython.address(rows))
    if rows.size() == 0 and not may_be_empty:
        fail(geometry, ": the mesh has no triangle with any area")


def _build_heightfield(
    geometry: ValueRef, sizes: cython.p_double, data: ShapeDataRef
) -> cython.void:
    """`sizes` are the cells' width and depth, the thickness, and the scale of the heights."""
    heights: ValueRef = require(geometry, "heights")
    grid: HeightGridRef = cython.address(data.mesh.grid)
    first: ValueRef = first_item(heights)
    if heights and not (
        first and heights.count > 1 and first.kind == NUMBERS_VALUE and first.count > 1
    ):
        fail(heights, " must be at least 2 rows of at least 2 numbers")
    if has_failed(geometry):
        return
    grid.columns = first.count
    grid.rows = read_rows(heights, grid.columns, LARGEST, cython.address(grid.heights))
    index: cython.int
    for index in range(grid.heights.size()):
        grid.heights[index] = in_range(heights, grid.heights[index] * sizes[3], -LARGEST, LARGEST)
    if max((grid.columns - 1) * sizes[0], (grid.rows - 1) * sizes[1]) > LARGEST:
        fail(geometry, ": the heightfield is over 1e9 across")
    if not has_failed(geometry):
        build_heightfield_shape(data, sizes[0], sizes[1], sizes[2])
