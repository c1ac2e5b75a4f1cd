"""A convex hull ready to collide: its vertices with their neighbours, and its flat faces."""

import cython
from cython.cimports.velora_core.kernel.algebra import (
    Box,
    Ints,
    IntsRef,
    RankedRef,
    Ranking,
    Vec3,
    Vectors,
    VectorsRef,
    empty_box,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.mesh import list_triangles_by_vertex
from cython.cimports.velora_core.kernel.geometry.quickhull import hull_triangles, span
from cython.cimports.velora_core.kernel.geometry.solid import measure_solid
from cython.cimports.velora_core.kernel.geometry.types import (
    HULL_SEEDS,
    FaceRef,
    HullRef,
    ShapeRef,
    Solid,
)


def build_hull(hull: HullRef, points: VectorsRef) -> cython.bint:
    """Wrap points that do not all coincide. Returns whether they enclose a volume.

    `points` is cut down until wrapping it drops no more, so that a hull saved as those points
    loads as the very same hull.
    """
    cloud: Vectors
    corners: Ints
    renumbered: Ints
    index: cython.int
    while True:
        count: cython.int = points.size()
        cloud = points[0]
        extent: Vec3 = _thicken(cython.address(cloud), cython.address(corners))
        hull_triangles(
            cython.address(cloud), cython.address(corners), cython.address(hull.triangles)
        )
        renumbered.fill(count, 0)
        for index in hull.triangles:
            renumbered[index % count] = 1
        kept: cython.int = 0
        for index in range(count):
            if renumbered[index]:
                points[0][kept] = points[0][index]
                kept += 1
        points.resize(kept)
        if kept == count:
            break

    renumbered.fill(cloud.size(), -1)
    for index in range(hull.triangles.size()):
        source: cython.int = hull.triangles[index]
        if renumbered[source] < 0:
            renumbered[source] = hull.vertices.size()
            hull.vertices.append(cloud[source])
        hull.triangles[index] = renumbered[source]
    _connect(hull)
    _merge_faces(hull, 1e-5 * extent.x)
    return cloud.size() == count


def describe_hull(hull: HullRef, shape: ShapeRef) -> Solid:
    """Move the hull's centre of mass to its origin, and give `shape` its sizes."""
    solid: Solid = measure_solid(cython.address(hull.vertices), cython.address(hull.triangles))
    box: Box = empty_box()
    index: cython.int
    for index in range(hull.vertices.size()):
        hull.vertices[index] -= solid.center
        box = box.including(hull.vertices[index])
        shape.radius = max(shape.radius, hull.vertices[index].length())
    shape.hull = hull
    shape.half = box.size() * 0.5
    shape.middle = box.center()
    shape.thickness = 2 * shape.radius
    for index in range(hull.faces.size()):
        face: FaceRef = hull.faces.ref(index)
        if face.count > 2:
            depth: float = hull.vertices[hull.corners[face.first]].dot(face.normal)
            shape.thickness = min(shape.thickness, max(2 * depth, 1e-5 * shape.radius))
    return solid


def _thicken(cloud: VectorsRef, corners: IntsRef) -> Vec3:
    """Give a sheet or a line a thickness of 1/2000 of its length, so that it has an inside."""
    extent: Vec3 = span(cloud, corners)
    least: float = 1e-5 * extent.x
    half: float = 2.5e-4 * extent.x
    origin: Vec3 = cloud[0][corners[0][0]]
    along: Vec3 = (cloud[0][corners[0][1]] - origin).unit_or(vec3(1, 0, 0))
    sideways: Vec3 = along.perpendicular()
    if extent.y < least:
        _double(cloud, sideways * half)
    else:
        sideways = (cloud[0][corners[0][2]] - origin).across(along).unit_or(sideways)
    if min(extent.y, extent.z) < least:
        _double(cloud, along.cross(sideways) * half)
        return span(cloud, corners)
    return extent


def _double(cloud: VectorsRef, offset: Vec3) -> cython.void:
    index: cython.int
    count: cython.int = cloud.size()
    for index in range(count):
        point: Vec3 = cloud[0][index]
        cloud[0][index] = point - offset
        cloud.append(point + offset)


def _connect(hull: HullRef) -> cython.void:
    list_triangles_by_vertex(
        cython.address(hull.triangles), hull.vertices.size(), cython.address(hull.triangles_at)
    )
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


def _area_vector(hull: HullRef, triangle: cython.int) -> Vec3:
    a: Vec3 = hull.vertices[hull.triangles[3 * triangle]]
    b: Vec3 = hull.vertices[hull.triangles[3 * triangle + 1]]
    return (b - a).cross(hull.vertices[hull.triangles[3 * triangle + 2]] - a)


def _merge_faces(hull: HullRef, flatness: float) -> cython.void:
    """Grow a face from each triangle in turn, the largest first as their planes are the truest."""
    by_area: Ranking
    members: Ints
    last_face: Ints
    index: cython.int
    for index in range(hull.triangles.size() // 3):
        ranked: RankedRef = by_area.add()
        ranked.key, ranked.index = -_area_vector(hull, index).squared(), index
    by_area.sort_by_key()
    hull.face_of.fill(by_area.size(), -1)
    last_face.fill(hull.vertices.size(), -1)
    for index in range(by_area.size()):
        if hull.face_of[by_area[index].index] < 0:
            face: FaceRef = hull.faces.add()
            face.normal = _area_vector(hull, by_area[index].index).unit_or(vec3(0, 1, 0))
            _flood(
                hull,
                by_area[index].index,
                flatness,
                cython.address(members),
                cython.address(last_face),
            )
            _outline(hull, face, cython.address(members), flatness)


def _flood(
    hull: HullRef, seed: cython.int, flatness: float, members: IntsRef, last_face: IntsRef
) -> cython.void:
    """Give the newest face the triangles in the plane of `seed`, and list their vertices."""
    face: cython.int = hull.faces.size() - 1
    normal: Vec3 = hull.faces[face].normal
    origin: Vec3 = hull.vertices[hull.triangles[3 * seed]]
    members.clear()
    _claim(hull, seed, members, last_face)
    done: cython.int = 0
    entry: cython.int
    corner: cython.int
    while done < members.size():
        vertex: cython.int = members[0][done]
        done += 1
        for entry in range(hull.triangles_at.start[vertex], hull.triangles_at.start[vertex + 1]):
            triangle: cython.int = hull.triangles_at.items[entry]
            if hull.face_of[triangle] >= 0:
                continue
            warp: float = 0
            for corner in range(3):
                offset: Vec3 = hull.vertices[hull.triangles[3 * triangle + corner]] - origin
                warp = max(warp, abs(offset.dot(normal)))
            if warp <= flatness and _area_vector(hull, triangle).dot(normal) >= 0:
                _claim(hull, triangle, members, last_face)


def _claim(
    hull: HullRef, triangle: cython.int, members: IntsRef, last_face: IntsRef
) -> cython.void:
    face: cython.int = hull.faces.size() - 1
    hull.face_of[triangle] = face
    corner: cython.int
    for corner in range(3):
        vertex: cython.int = hull.triangles[3 * triangle + corner]
        if last_face[0][vertex] != face:
            last_face[0][vertex] = face
            members.append(vertex)


def _outline(hull: HullRef, face: FaceRef, members: IntsRef, flatness: float) -> cython.void:
    """The face's corners: the plane hull of its vertices, by Andrew's monotone chain."""
    # A skew direction, so that the rows of a regular grid do not tie.
    side: Vec3 = face.normal.perpendicular()
    along: Vec3 = side + face.normal.cross(side) * 0.3183
    order: Ranking
    vertex: cython.int
    for vertex in members[0]:
        ranked: RankedRef = order.add()
        ranked.key, ranked.index = hull.vertices[vertex].dot(along), vertex
    order.sort_by_key()
    face.first = hull.corners.size()
    sweep: cython.int
    index: cython.int
    for sweep in range(2):
        base: cython.int = hull.corners.size()
        for index in range(order.size()):
            vertex = order[order.size() - 1 - index if sweep else index].index
            while hull.corners.size() >= base + 2:
                before: Vec3 = hull.vertices[hull.corners[hull.corners.size() - 2]]
                bend: Vec3 = hull.vertices[hull.corners[hull.corners.size() - 1]] - before
                chord: Vec3 = hull.vertices[vertex] - before
                if bend.cross(chord).dot(face.normal) > 0.01 * flatness * chord.length():
                    break
                hull.corners.pop()
            hull.corners.append(vertex)
        hull.corners.pop()
    face.count = hull.corners.size() - face.first
