"""Builds a convex hull for collision: its vertices, their neighbours, and its polygonal faces."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Ints,
    IntsRef,
    Vec3,
    Vectors,
    VectorsRef,
    empty_aabb,
    pack,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.geometry.hull_faces import merge_faces
from cython.cimports.velora_core.kernel.geometry.mass_properties import mass_properties
from cython.cimports.velora_core.kernel.geometry.quickhull import initial_simplex, quickhull
from cython.cimports.velora_core.kernel.geometry.support import support
from cython.cimports.velora_core.kernel.geometry.types import (
    HULL,
    HULL_SEEDS,
    FaceRef,
    HullRef,
    MassProperties,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import (
    FLAT_CLOUD,
    FLAT_HULL_HALF_THICKNESS,
    HULL_FLATNESS,
    THIN_HULL_FLATNESS,
)
from cython.cimports.velora_core.kernel.tuning import MAX_SCANNED_VERTICES


def build_hull(hull: HullRef, points: VectorsRef) -> cython.bint:
    """Build the hull of points that do not all coincide. Returns whether they enclose a volume.

    `points` is reduced until building from it drops no more, so that a hull saved as those points
    loads as the very same hull.
    """
    cloud: Vectors
    is_corner: Ints
    index: cython.int
    while True:
        count: cython.int = points.size()
        cloud = points[0]
        _build_once(hull, cython.address(cloud))
        is_corner.fill(count, False)
        for index in hull.corners:
            is_corner[hull.sources[index] % count] = True
        kept: cython.int = 0
        for index in range(count):
            points[0][kept] = points[0][index]
            kept += is_corner[index]
        points.resize(kept)
        if kept == count:
            return cloud.size() == count


def _build_once(hull: HullRef, cloud: VectorsRef) -> cython.void:
    tetrahedron: Ints
    extent: Vec3 = _thicken(cloud, cython.address(tetrahedron))
    quickhull(cloud, cython.address(tetrahedron), cython.address(hull.triangles))
    renumbered: Ints
    renumbered.fill(cloud.size(), -1)
    hull.vertices.clear()
    hull.sources.clear()
    index: cython.int
    for index in range(hull.triangles.size()):
        source: cython.int = hull.triangles[index]
        if renumbered[source] < 0:
            renumbered[source] = hull.vertices.size()
            hull.vertices.append(cloud[0][source])
            hull.sources.append(source)
        hull.triangles[index] = renumbered[source]
    _connect(hull)
    merge_faces(hull, min(HULL_FLATNESS * extent.x, THIN_HULL_FLATNESS * extent.z))


def init_hull_shape(hull: HullRef, shape: ShapeRef) -> MassProperties:
    """Move the hull's centre of mass to its origin, and fill in `shape` for it."""
    solid: MassProperties = mass_properties(
        cython.address(hull.vertices), cython.address(hull.triangles)
    )
    aabb: AABB = empty_aabb()
    index: cython.int
    for index in range(hull.vertices.size()):
        hull.vertices[index] -= solid.center
        aabb = aabb.including(hull.vertices[index])
        shape.radius = max(shape.radius, hull.vertices[index].length())
    if hull.vertices.size() <= MAX_SCANNED_VERTICES:
        hull.blocks.resize((hull.vertices.size() + 3) // 4)
        for index in range(hull.vertices.size()):
            hull.packed.append(pack(hull.vertices[index]))
    for index in range(4 * hull.blocks.size()):
        hull.blocks[index // 4].set(index % 4, hull.vertices[index % hull.vertices.size()])
    hull.faces_at.clear()
    for index in hull.triangles_at.items:
        hull.faces_at.append(hull.face_of[index])
    shape.kind, shape.hull = HULL, hull
    vertex: cython.int = 0
    shape.half = aabb.size() * 0.5
    shape.middle = aabb.center()
    shape.thickness = 2 * shape.radius
    for index in range(hull.faces.size()):
        face: FaceRef = hull.faces.ref(index)
        face.offset = support(shape, face.normal, cython.address(vertex)).dot(face.normal)
        if face.count > 2:
            depth: float = hull.vertices[hull.corners[face.first]].dot(face.normal)
            shape.thickness = min(shape.thickness, max(2 * depth, 1e-5 * shape.radius))
    return solid


def _thicken(cloud: VectorsRef, corners: IntsRef) -> Vec3:
    """Extrude a flat or collinear cloud so that it has an inside. Returns its extents."""
    extent: Vec3 = initial_simplex(cloud, corners)
    least: float = FLAT_CLOUD * extent.x
    half: float = FLAT_HULL_HALF_THICKNESS * extent.x
    origin: Vec3 = cloud[0][corners[0][0]]
    along: Vec3 = (cloud[0][corners[0][1]] - origin).normalized_or(vec3(1, 0, 0))
    sideways: Vec3 = along.perpendicular()
    if extent.y < least:
        _extrude(cloud, sideways * half)
    else:
        sideways = (cloud[0][corners[0][2]] - origin).reject(along).normalized_or(sideways)
    if min(extent.y, extent.z) < least:
        _extrude(cloud, along.cross(sideways) * half)
        return initial_simplex(cloud, corners)
    return extent


def _extrude(cloud: VectorsRef, offset: Vec3) -> cython.void:
    index: cython.int
    count: cython.int = cloud.size()
    for index in range(count):
        point: Vec3 = cloud[0][index]
        cloud[0][index] = point - offset
        cloud.append(point + offset)


def _connect(hull: HullRef) -> cython.void:
    """List each vertex's triangles and neighbours, and choose the seeds of support searches."""
    group_by_key(
        cython.address(hull.triangles), 3, hull.vertices.size(), cython.address(hull.triangles_at)
    )
    hull.neighbours.items.clear()
    hull.neighbours.start = hull.triangles_at.start
    vertex: cython.int
    entry: cython.int
    for vertex in range(hull.vertices.size()):
        for entry in range(hull.triangles_at.start[vertex], hull.triangles_at.start[vertex + 1]):
            first: cython.int = 3 * hull.triangles_at.items[entry]
            corner: cython.int = 0
            while hull.triangles[first + corner] != vertex:
                corner += 1
            hull.neighbours.items.append(hull.triangles[first + (corner + 1) % 3])

    seed: cython.int
    for seed in range(HULL_SEEDS):
        # The eight diagonals, then the six axes.
        direction: Vec3 = vec3(seed & 1, (seed >> 1) & 1, (seed >> 2) & 1) - splat3(0.5)
        if seed >= 8:
            direction = vec3(seed // 2 == 4, seed // 2 == 5, seed // 2 == 6) * direction.x
        hull.seeds[seed] = 0
        for vertex in range(hull.vertices.size()):
            if (hull.vertices[vertex] - hull.vertices[hull.seeds[seed]]).dot(direction) > 0:
                hull.seeds[seed] = vertex
