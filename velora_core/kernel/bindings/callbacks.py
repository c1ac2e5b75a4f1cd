"""The callbacks through which the kernel runs custom shapes. Only here does a step take the GIL.

The kernel cannot unwind, so an exception is kept to be raised later, and the shape counts as
absent.
"""

from types import SimpleNamespace
from typing import Any

import cython
from cython.cimports.cpython.ref import Py_DECREF, Py_INCREF
from cython.cimports.velora_core.kernel.base.algebra import AABB, Vec3
from cython.cimports.velora_core.kernel.bindings.values import (
    from_aabb,
    from_pose,
    from_vector,
    to_vector,
)
from cython.cimports.velora_core.kernel.geometry.mesh import connect_mesh
from cython.cimports.velora_core.kernel.geometry.types import HitRef, MeshRef
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import CandidateRef, WorkspaceRef

_calls: Any = None


def register_calls(contacts: Any, triangles: Any, has_ray_test: Any, ray: Any) -> None:
    """Name the Python functions that run a custom shape's code. Call it before making one."""
    global _calls
    _calls = SimpleNamespace(
        contacts=contacts, triangles=triangles, has_ray_test=has_ray_test, ray=ray
    )


def install_callbacks(work: WorkspaceRef) -> cython.void:
    work.custom_contacts = custom_contacts
    work.custom_triangles = custom_triangles
    work.custom_ray = custom_ray


def handle_of(collider: ColliderRef) -> Any:
    return cython.cast(object, collider.handle) if collider.handle else None


def keep_failure(work: WorkspaceRef, error: Any) -> cython.void:
    if not work.failure:
        Py_INCREF(error)
        work.failure = cython.cast(cython.p_void, error)


def take_failure(work: WorkspaceRef) -> Any:
    if not work.failure:
        return None
    error = cython.cast(object, work.failure)
    work.failure = cython.NULL
    Py_DECREF(error)
    return error


def custom_contacts(
    a: ColliderRef, b: ColliderRef, margin: float, work: WorkspaceRef
) -> cython.bint:
    """Add candidates from the pair's own collision test. Returns whether it has one."""
    try:
        points = _calls.contacts(
            handle_of(a), from_pose(a.pose), handle_of(b), from_pose(b.pose), margin
        )
    except BaseException as error:
        keep_failure(work, error)
        return True
    for point, _, normal, depth in points or ():
        candidate: CandidateRef = work.candidates.add()
        candidate.point = b.pose.apply_inverse(to_vector(point))
        candidate.normal = -b.pose.rotation.apply_inverse(to_vector(normal))
        candidate.separation = -depth
    return points is not None


def custom_triangles(collider: ColliderRef, region: AABB, work: WorkspaceRef) -> cython.void:
    """Load the shape's triangles in `region` into `work.custom_mesh`, and list them all."""
    mesh: MeshRef = cython.address(work.custom_mesh)
    mesh.vertices.clear()
    mesh.triangles.clear()
    mesh.active_edges.clear()
    work.triangles.clear()
    try:
        vertices, triangles, one_sided = _calls.triangles(
            handle_of(collider), from_pose(collider.pose), from_aabb(region)
        )
    except BaseException as error:
        keep_failure(work, error)
        return
    mesh.one_sided = one_sided
    for vertex in vertices:
        mesh.vertices.append(collider.pose.apply_inverse(to_vector(vertex)))
    for corners, active_edges in triangles:
        work.triangles.append(work.triangles.size())
        mesh.active_edges.append(active_edges)
        for corner in corners:
            mesh.triangles.append(corner)
    connect_mesh(mesh)


def custom_ray(
    collider: ColliderRef, origin: Vec3, direction: Vec3, hit: HitRef, work: WorkspaceRef
) -> cython.int:
    """1 if the shape's own ray test hits, 0 if it misses, and -1 if the shape has none."""
    try:
        if not _calls.has_ray_test(handle_of(collider)):
            return -1
        found = _calls.ray(
            handle_of(collider),
            from_pose(collider.pose),
            from_vector(origin),
            from_vector(direction),
            hit.distance,
        )
    except BaseException as error:
        keep_failure(work, error)
        return 0
    if found is None:
        return 0
    hit.distance, hit.point, hit.normal = found[0], to_vector(found[1]), to_vector(found[2])
    return 1
