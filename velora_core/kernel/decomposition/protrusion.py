"""Measures how far a convex hull stands outside a solid, from the triangles that it buries."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Ints,
    Vec3,
    Vectors,
    VectorsRef,
    empty_aabb,
    splat3,
)
from cython.cimports.velora_core.kernel.decomposition.inside_test import (
    distance_outside,
    ray_distance,
)
from cython.cimports.velora_core.kernel.decomposition.pieces import build_hull_soup
from cython.cimports.velora_core.kernel.decomposition.types import (
    Plane,
    Planes,
    PlanesRef,
    SampleRef,
    Samples,
    SamplesRef,
    ShellRef,
    TriangleSoup,
    TriangleSoupRef,
)
from cython.cimports.velora_core.kernel.geometry.bvh import find_overlaps
from cython.cimports.velora_core.kernel.tolerances.decomposition import (
    BURIED_HEIGHT,
    JOIN_CHORDS,
    PROBED_TRIANGLES,
)


def hull_planes(shell: ShellRef, hull: TriangleSoupRef, planes: PlanesRef) -> cython.void:
    """The planes of a hull's triangles, but for slivers, whose normals are rounding errors."""
    index: cython.int
    for index in range(hull.triangles.size() // 3):
        a: Vec3 = hull.vertices[hull.triangles[3 * index]]
        u: Vec3 = hull.vertices[hull.triangles[3 * index + 1]] - a
        v: Vec3 = hull.vertices[hull.triangles[3 * index + 2]] - a
        doubled_area: float = u.cross(v).length()
        if doubled_area > 0.1 * shell.epsilon * max(u.length(), v.length()):
            plane: Plane
            plane.normal = u.cross(v) * (1 / doubled_area)
            plane.offset = plane.normal.dot(a)
            planes.append(plane)


def probe_surface(
    shell: ShellRef, soup: TriangleSoupRef, planes: PlanesRef, limit: float, buried: SamplesRef
) -> float:
    """The greatest distance found from the hull of `planes` to the shell, above `soup`'s triangles.

    Every triangle is probed unless a sample of them shows a gap above `limit`. `buried` gets a
    point on some of the triangles that the hull stands above.
    """
    total: cython.int = soup.sources.size()
    count: cython.int = min(total, PROBED_TRIANGLES)
    gap: float = 0
    step: cython.int
    for step in range(count):
        # A fixed stride could keep in step with the rows of a regular mesh, so it is jittered.
        place: float = (step + (step * 37 % 64) / 64.0) * total / count
        gap = _probe(shell, soup, cython.cast(cython.int, place), planes, gap, buried)
    # A smooth hollow that the sample found hides nothing much deeper between the samples.
    if count < total and gap <= limit and 4 * buried.size() < count:
        for step in range(total):
            if gap > limit and buried.size() >= PROBED_TRIANGLES:
                break
            gap = _probe(shell, soup, step, planes, gap, buried)
    return gap


def _probe(
    shell: ShellRef,
    soup: TriangleSoupRef,
    index: cython.int,
    planes: PlanesRef,
    gap: float,
    buried: SamplesRef,
) -> float:
    """The gap above one triangle, or `gap` if that is wider."""
    normal: Vec3 = shell.mesh.normals[soup.sources[index]]
    corners: cython.p_int = soup.triangles.ref(3 * index)
    centroid: Vec3 = (
        soup.vertices[corners[0]] + soup.vertices[corners[1]] + soup.vertices[corners[2]]
    ) * (1.0 / 3)
    if _height_of_hull(planes, centroid, normal, shell.epsilon) <= shell.epsilon:
        return gap
    highest: float = 0
    probe: cython.int
    # A point near the middle of each edge, where a notch is deepest, and the centroid.
    for probe in range(4):
        point: Vec3 = centroid
        if probe < 3:
            point += (centroid - soup.vertices[corners[probe]]) * 0.45
        height: float = _height_of_hull(planes, point, normal, 0)
        highest = max(highest, height)
        if height > gap:
            height = min(height, 0.5 * ray_distance(shell, point, normal, -1, cython.NULL))
            gap = max(gap, distance_outside(shell, point + normal * height))
    if highest > BURIED_HEIGHT * shell.tolerance and buried.size() < PROBED_TRIANGLES:
        sample: SampleRef = buried.add()
        sample.point, sample.normal, sample.is_sheet = centroid, normal, False
    return gap


def _height_of_hull(planes: PlanesRef, point: Vec3, normal: Vec3, floor: float) -> float:
    """How far a ray goes from `point` to the hull's surface. Any value up to `floor` ends it."""
    height: float = 1e300
    plane: Plane
    for plane in planes[0]:
        rate: float = plane.normal.dot(normal)
        depth: float = plane.offset - plane.normal.dot(point)
        if rate > 1e-3 and depth < height * rate:
            height = depth / rate
            if height <= floor:
                break
    return height if height < 1e300 else 0


def gather_buried(
    shell: ShellRef, hull: TriangleSoupRef, planes: PlanesRef, depth: float, soup: TriangleSoupRef
) -> cython.void:
    """Fill `soup` with the shell's triangles, clipped to what is at least `depth` inside a hull."""
    bounds: AABB = empty_aabb()
    point: Vec3
    for point in hull.vertices:
        bounds = bounds.including(point)
    near: Ints
    find_overlaps(cython.address(shell.mesh.bvh), bounds, cython.address(near))
    outline: Vectors
    scratch: Vectors
    # Neighbouring triangles are mostly outside the same plane, so that one is tried first.
    first: cython.int = 0
    index: cython.int
    corner: cython.int
    step: cython.int
    for index in near:
        outline.clear()
        for corner in range(3):
            outline.append(shell.mesh.vertices[shell.mesh.triangles[3 * index + corner]])
        for step in range(planes.size()):
            row: cython.int = first + step - (planes.size() if first + step >= planes.size() else 0)
            _clip_outline(cython.address(outline), planes[0][row], depth, cython.address(scratch))
            if outline.size() < 3:
                first = row
                break
        for corner in range(2, outline.size()):
            for step in range(3):
                soup.triangles.append(soup.vertices.size())
                soup.vertices.append(outline[corner - 2 + step if step else 0])
            soup.sources.append(index)


def _clip_outline(
    outline: VectorsRef, plane: Plane, depth: float, scratch: VectorsRef
) -> cython.void:
    """Keep what is at least `depth` behind the plane (Sutherland and Hodgman, 1974)."""
    level: float = plane.offset - depth
    highest: float = -1e300
    point: Vec3
    for point in outline[0]:
        highest = max(highest, plane.normal.dot(point))
    if highest <= level:
        return
    scratch.clear()
    previous: Vec3 = outline[0][outline.size() - 1]
    for point in outline[0]:
        before: float = plane.normal.dot(previous) - level
        here: float = plane.normal.dot(point) - level
        if before * here < 0:
            scratch.append(previous + (point - previous) * (before / (before - here)))
        if here <= 0:
            scratch.append(point)
        previous = point
    outline.swap(scratch)


def join_parts(
    shell: ShellRef, first: VectorsRef, second: VectorsRef, limit: float, hull: TriangleSoupRef
) -> float:
    """The gap of the joint hull of two parts. `hull` is complete only if that is within `limit`."""
    shell.base_planes.clear()
    gap: float = 0
    index: cython.int
    for index in range(JOIN_CHORDS):
        a: Vec3 = first[0][index * 7 % JOIN_CHORDS * first.size() // JOIN_CHORDS]
        b: Vec3 = second[0][index * second.size() // JOIN_CHORDS]
        gap = max(gap, distance_outside(shell, (a + b) * 0.5))
        if gap > limit:
            return gap
    points: Vectors = first[0]
    for index in range(second.size()):
        points.append(second[0][index])
    build_hull_soup(cython.address(points), shell.epsilon, hull)
    planes: Planes
    soup: TriangleSoup
    buried: Samples
    hull_planes(shell, hull, cython.address(planes))
    gather_buried(shell, hull, cython.address(planes), 2 * shell.epsilon, cython.address(soup))
    probed: float = probe_surface(
        shell, cython.address(soup), cython.address(planes), limit, cython.address(buried)
    )
    return max(gap, probed)


def least_width(shell: ShellRef, hull: TriangleSoupRef) -> Vec3:
    """The normal of the face across which a hull is thinnest, times that width."""
    planes: Planes
    hull_planes(shell, hull, cython.address(planes))
    least: float = 1e300
    width: Vec3 = splat3(0)
    plane: Plane
    point: Vec3
    for plane in planes:
        depth: float = 0
        for point in hull.vertices:
            depth = max(depth, plane.offset - plane.normal.dot(point))
        if depth < least:
            least, width = depth, plane.normal * depth
    return width
