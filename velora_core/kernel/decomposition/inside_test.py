"""Point and ray queries on a shell: whether a point is in its solid, and how far away it is."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import AABB, Vec3, aabb_around, splat3, vec3
from cython.cimports.velora_core.kernel.decomposition.types import Plane, ShellRef
from cython.cimports.velora_core.kernel.geometry.bvh import next_bvh_item, start_bvh_cast
from cython.cimports.velora_core.kernel.geometry.types import (
    BVHCast,
    BVHNodeRef,
    MeshRef,
    NodeStack,
)
from cython.cimports.velora_core.kernel.tolerances.decomposition import (
    COPLANAR_SAMPLE_COSINE,
    DISTANCE_PRUNING,
)


def is_in_solid(shell: ShellRef, point: Vec3) -> cython.bint:
    """Test by the winding number along a ray, which unlike parity is right where a mesh overlaps
    itself.
    """
    if shell.solid_count == 0:
        return False
    mesh: MeshRef = cython.address(shell.mesh)
    # The ray is skewed to miss the edges of regular meshes, but near an axis so that it meets few
    # AABBs.
    ray: Vec3 = vec3(0.0137035, 0.0271828, 1)
    if point.z < mesh.bvh.nodes[0].aabb.center().z:
        ray = -ray
    cast: BVHCast
    start_bvh_cast(
        cython.address(cast), cython.address(mesh.bvh), aabb_around(point, splat3(0)), ray
    )
    winding: cython.int = 0
    while True:
        index: cython.int = next_bvh_item(cython.address(cast), 1e300)
        if index < 0:
            return winding != 0
        if index < shell.solid_count:
            winding += _crossing(mesh, index, point, ray)


def _crossing(mesh: MeshRef, index: cython.int, point: Vec3, ray: Vec3) -> cython.int:
    """1 if the ray leaves by the triangle, -1 if it enters by it, and 0 if it misses."""
    a: Vec3 = mesh.vertices[mesh.triangles[3 * index]] - point
    b: Vec3 = mesh.vertices[mesh.triangles[3 * index + 1]] - point
    c: Vec3 = mesh.vertices[mesh.triangles[3 * index + 2]] - point
    u: float = a.cross(b).dot(ray)
    v: float = b.cross(c).dot(ray)
    w: float = c.cross(a).dot(ray)
    ahead: float = a.cross(b).dot(c)
    if min(u, v, w, ahead) > 0:
        return 1
    return -1 if max(u, v, w, ahead) < 0 else 0


def ray_distance(
    shell: ShellRef, point: Vec3, ray: Vec3, crossing: cython.int, hit: cython.p_int
) -> float:
    """How far a unit ray goes until it leaves the solid (`crossing` 1) or enters it (-1).

    Returns 1e300 if it never does. Otherwise the triangle is stored in `hit`, unless that is NULL.
    """
    mesh: MeshRef = cython.address(shell.mesh)
    # The slight skew keeps a ray along a normal from meeting an edge of a regular mesh exactly.
    ray += vec3(1.37035e-6, 2.71828e-6, 0.57721e-6)
    cast: BVHCast
    start_bvh_cast(
        cython.address(cast), cython.address(mesh.bvh), aabb_around(point, splat3(0)), ray
    )
    nearest: float = 1e300
    while True:
        index: cython.int = next_bvh_item(cython.address(cast), nearest)
        if index < 0:
            return nearest
        found: cython.int = _crossing(mesh, index, point, ray)
        if found == crossing or (found != 0 and index >= shell.solid_count):
            normal: Vec3 = mesh.normals[index]
            distance: float = normal.dot(mesh.vertices[mesh.triangles[3 * index]] - point)
            distance /= normal.dot(ray)
            if shell.epsilon < distance < nearest:
                nearest = distance
                if hit:
                    hit[0] = index


def distance_outside(shell: ShellRef, point: Vec3) -> float:
    """The distance from a point to the shell, or 0 if it is inside. It may be a tenth too long."""
    if is_in_solid(shell, point):
        return 0
    mesh: MeshRef = cython.address(shell.mesh)
    nodes: BVHNodeRef = mesh.bvh.nodes.ref(0)
    least: float = 1e300
    stack: NodeStack
    stack.nodes[0] = 0
    height: cython.int = 1
    item: cython.int
    while height > 0:
        height -= 1
        node: BVHNodeRef = nodes + stack.nodes[height]
        is_far: cython.bint = node.aabb.distance_squared(point) > DISTANCE_PRUNING * least
        if is_far or _is_behind_base_plane(shell, node.aabb):
            continue
        if node.count == 0:
            left: float = nodes[node.first].aabb.distance_squared(point)
            nearer: cython.int = nodes[node.first + 1].aabb.distance_squared(point) < left
            stack.nodes[height] = node.first + 1 - nearer
            stack.nodes[height + 1] = node.first + nearer
            height += 2
        for item in range(node.first, node.first + node.count):
            index: cython.int = mesh.bvh.items[item].id
            is_near: cython.bint = mesh.bvh.items[item].aabb.distance_squared(point) < least
            if is_near and _clears_base_planes(shell, index):
                least = min(least, _squared_distance_to_triangle(mesh, index, point))
        if least <= shell.epsilon * shell.epsilon:
            return 0
    return sqrt(least) if least < 1e300 else 0


def _is_behind_base_plane(shell: ShellRef, aabb: AABB) -> cython.bint:
    plane: Plane
    for plane in shell.base_planes:
        top: float = plane.normal.dot(aabb.center()) + 0.5 * plane.normal.abs().dot(aabb.size())
        if top < plane.offset - shell.epsilon:
            return True
    return False


def _clears_base_planes(shell: ShellRef, index: cython.int) -> cython.bint:
    """Whether the triangle reaches in front of every base plane, and so counts for concavity."""
    plane: Plane
    corner: cython.int
    for plane in shell.base_planes:
        top: float = -1e300
        for corner in range(3):
            vertex: Vec3 = shell.mesh.vertices[shell.mesh.triangles[3 * index + corner]]
            top = max(top, plane.normal.dot(vertex))
        # A face in the plane that points the other way is the underside of the piece, and counts.
        is_underside: cython.bint = (
            index < shell.solid_count
            and shell.mesh.normals[index].dot(plane.normal) < -COPLANAR_SAMPLE_COSINE
        )
        if top <= plane.offset + (-shell.epsilon if is_underside else shell.epsilon):
            return False
    return True


def _squared_distance_to_triangle(mesh: MeshRef, index: cython.int, point: Vec3) -> float:
    """The triangle may have no area."""
    normal: Vec3 = mesh.normals[index]
    least: float = 1e300
    start: Vec3 = mesh.vertices[mesh.triangles[3 * index + 2]] - point
    corner: cython.int
    for corner in range(3):
        end: Vec3 = mesh.vertices[mesh.triangles[3 * index + corner]] - point
        if start.cross(end).dot(normal) <= 0:
            edge: Vec3 = end - start
            fraction: float = min(
                max(-start.dot(edge) / max(edge.length_squared(), 1e-300), 0.0), 1.0
            )
            least = min(least, (start + edge * fraction).length_squared())
        start = end
    return least if least < 1e300 else start.dot(normal) * start.dot(normal)
