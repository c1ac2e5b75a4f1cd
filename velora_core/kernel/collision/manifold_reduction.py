"""Manifold reduction: clusters a pair's candidates by normal, and keeps four points of each.

The new manifolds inherit the forces of the old ones, for the warm start.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, pack, splat3, vec3
from cython.cimports.velora_core.kernel.geometry.types import MESH, SPHERE, ShapePairRef
from cython.cimports.velora_core.kernel.state.contacts import (
    MANIFOLD_POINTS,
    MAX_MANIFOLDS,
    CandidateRef,
    ContactPointRef,
    ContactRef,
    ManifoldPolygon,
    ManifoldPolygonRef,
    ManifoldRef,
    PredictionRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances.collision import (
    CLUSTER_COSINE,
    POINT_MATCH_SLOPS,
    WARM_START_COSINE,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SAME_NORMAL_COSINE, SLOP


def build_manifolds(
    contact: ContactRef, shapes: ShapePairRef, prediction: PredictionRef, work: WorkspaceRef
) -> cython.void:
    """Replace the contact's manifolds with the workspace's candidates, deepest cluster first."""
    margin: float = prediction.margin
    work.previous = contact.manifolds
    contact.manifolds.clear()
    contact.turned = 0
    along: Vec3 = shapes.axes.apply(vec3(0.83, 0.47, 0.3))
    alike: float = SAME_NORMAL_COSINE if shapes.a.kind == SPHERE else CLUSTER_COSINE
    index: cython.int
    cluster: cython.int
    candidate: CandidateRef
    for cluster in range(1, MAX_MANIFOLDS + 1):
        deepest: CandidateRef = cython.NULL
        least: float = 1e300
        for index in range(work.candidates.size()):
            candidate = work.candidates.ref(index)
            # A slight bias along a fixed direction breaks ties between equal depths the same way in
            # every step.
            depth: float = candidate.separation + 1e-4 * (candidate.point - shapes.origin).dot(
                along
            )
            depth += 2 * margin * candidate.is_extra
            if cluster > MAX_MANIFOLDS // 2 and candidate.is_support:
                depth -= shapes.size + margin  # many ghost contacts must not displace the floor
            if candidate.cluster == 0 and candidate.separation <= margin and depth < least:
                deepest, least = candidate, depth
        if not deepest:
            break
        # Keep points up to three times the approach away: when one end of a plank lands, the other
        # swings down at up to three times its speed.
        reach: float = margin + 2 * max(0.0, prediction.motion.dot(deepest.normal))
        leader: CandidateRef = deepest  # whose normal the manifold takes: a face's, if possible
        work.cluster.clear()
        for index in range(work.candidates.size()):
            candidate = work.candidates.ref(index)
            if (
                candidate.cluster == 0
                and candidate.is_extra == deepest.is_extra
                and candidate.separation <= reach
                and candidate.normal.dot(deepest.normal) > alike
            ):
                candidate.cluster = cluster
                work.cluster.append(index)
                if candidate.is_support and (
                    not leader.is_support or candidate.separation < leader.separation
                ):
                    leader = candidate
        deepest.cluster = cluster
        manifold: ManifoldRef = contact.manifolds.add()
        manifold.normal = pack(deepest.normal if deepest.is_support else leader.normal)
        manifold.slide = pack(deepest.slide)
        _keep(manifold, deepest, shapes.origin)
        if shapes.a.kind != SPHERE and work.cluster.size() > 1:
            _add_widest_points(manifold, deepest, shapes, work)
    for index in range(contact.manifolds.size()):
        _inherit_forces(contact, index, SLOP * shapes.size, work)


def _keep(manifold: ManifoldRef, candidate: CandidateRef, origin: Vec3) -> cython.void:
    point: ContactPointRef = cython.address(manifold.points[manifold.count])
    point.offset = pack(candidate.point - origin)
    point.separation = candidate.separation
    manifold.count += 1


def _add_widest_points(
    manifold: ManifoldRef, deepest: CandidateRef, shapes: ShapePairRef, work: WorkspaceRef
) -> cython.void:
    """Add up to three more points, each the one that most enlarges the polygon."""
    slop: float = SLOP * shapes.size
    polygon: ManifoldPolygon
    polygon.corners[0] = deepest
    polygon.count = 1
    chosen: ManifoldPolygonRef = cython.address(polygon)
    while chosen.count < MANIFOLD_POINTS and _widen(chosen, 1e300, 0.5 * slop, work):
        pass
    # Both ends of an edge that the body rests on must be kept, even if a higher point spans more.
    max_separation: float = deepest.separation + 0.25 * slop
    if chosen.count == MANIFOLD_POINTS and _widen(chosen, max_separation, 2 * slop, work):
        _drop_raised_neighbour(chosen, max_separation)
    # A mesh gives only the part of a face that is near it. A true corner of that part matters more
    # than a higher point where the part was cut off.
    if (
        chosen.count == MANIFOLD_POINTS
        and shapes.b.kind >= MESH
        and _widen(chosen, 1e300, 2 * slop, work)
    ):
        _drop_raised_neighbour(chosen, chosen.corners[chosen.newest].separation + 2 * slop)
    index: cython.int
    for index in range(1, chosen.count):
        _keep(manifold, chosen.corners[index], shapes.origin)


def _widen(
    polygon: ManifoldPolygonRef, highest: float, least: float, work: WorkspaceRef
) -> cython.bint:
    """Insert the candidate farthest outside the polygon. Returns False if none is `least` outside.

    Only candidates with a separation up to `highest` count.
    """
    if polygon.count == work.cluster.size():
        return False
    first: CandidateRef = polygon.corners[0]
    best: CandidateRef = cython.NULL
    most: float = -1e300
    edge: cython.int
    index: cython.int
    for edge in range(polygon.count):
        start: Vec3 = polygon.corners[edge].point
        along: Vec3 = polygon.corners[(edge + 1) % polygon.count].point - start
        outward: Vec3 = along.cross(first.normal).normalized_or(splat3(0))
        for index in work.cluster:
            candidate: CandidateRef = work.candidates.ref(index)
            if candidate.separation <= highest:
                offset: Vec3 = candidate.point - start
                gain: float = offset.dot(outward)
                if polygon.count == 1:
                    gain = offset.reject(first.normal).length()
                # Of two points one above the other, as on both sides of a slab, take the deeper.
                score: float = gain - 0.01 * candidate.separation
                if gain > least and score > most:
                    best, most, polygon.newest = candidate, score, edge + 1
    if not best:
        return False
    for index in range(polygon.count, polygon.newest, -1):
        polygon.corners[index] = polygon.corners[index - 1]
    polygon.corners[polygon.newest] = best
    polygon.count += 1
    return True


def _drop_raised_neighbour(polygon: ManifoldPolygonRef, max_separation: float) -> cython.void:
    """Of five corners, drop a neighbour of the newest that is above `max_separation`, or else the
    newest.
    """
    dropped: cython.int = polygon.newest
    if (
        polygon.newest < MANIFOLD_POINTS
        and polygon.corners[dropped + 1].separation > max_separation
    ):
        dropped += 1
    elif polygon.newest > 1 and polygon.corners[dropped - 1].separation > max_separation:
        dropped -= 1
    polygon.count -= 1
    polygon.corners[dropped] = polygon.corners[polygon.count]


def _is_nearer_to_later(contact: ContactRef, first: cython.int, normal: Vec3) -> cython.bint:
    """Whether a manifold after the one at `first` has a normal nearer to `normal`."""
    alike: float = contact.manifolds[first].normal.unpack().dot(normal)
    index: cython.int
    for index in range(first + 1, contact.manifolds.size()):
        if contact.manifolds[index].normal.unpack().dot(normal) > alike:
            return True
    return False


def _inherit_forces(
    contact: ContactRef, heir: cython.int, slop: float, work: WorkspaceRef
) -> cython.void:
    """Copy the forces of the old manifold with the nearest normal, matching points by position."""
    manifold: ManifoldRef = contact.manifolds.ref(heir)
    old: ManifoldRef = cython.NULL
    closest: float = WARM_START_COSINE
    index: cython.int
    for index in range(work.previous.size()):
        normal: Vec3 = work.previous[index].normal.unpack()
        alike: float = normal.dot(manifold.normal.unpack())
        if (
            alike > closest
            and work.previous[index].count > 0
            and not _is_nearer_to_later(contact, heir, normal)
        ):
            old, closest = work.previous.ref(index), alike
    if not old:
        return
    contact.turned |= (closest < CLUSTER_COSINE) << heir
    manifold.friction, manifold.rolling, manifold.twist = old.friction, old.rolling, old.twist
    load: float = 0
    moment: Vec3 = splat3(0)
    all_matched: cython.bint = True
    target: cython.int
    for index in range(old.count):
        force: float = old.forces[index]
        if force > 0:
            offset: Vec3 = old.points[index].offset.unpack()
            load += force
            moment += offset * force
            for target in range(manifold.count):
                if (
                    manifold.points[target].offset.unpack() - offset
                ).length() < POINT_MATCH_SLOPS * slop:
                    manifold.forces[target] += force
                    break
            else:
                all_matched = False
    old.count = 0
    if not all_matched:
        _distribute_load(manifold, load, moment * (1 / load), slop)


def _distribute_load(manifold: ManifoldRef, load: float, center: Vec3, slop: float) -> cython.void:
    """Spread a total force over the touching points, with its centre of pressure at `center`.

    The weights are the least-squares ones, 1 / count + offset . slope, clamped to be positive.
    """
    touching: float = max(0.0, manifold.points[0].separation) + slop
    normal: Vec3 = manifold.normal.unpack()
    mean: Vec3 = splat3(0)
    count: cython.int = 0
    index: cython.int
    for index in range(manifold.count):
        if manifold.points[index].separation <= touching:
            mean += manifold.points[index].offset.unpack()
            count += 1
    mean *= 1.0 / count
    u: Vec3 = normal.perpendicular()
    v: Vec3 = normal.cross(u)
    uu: float = slop * slop
    vv: float = uu
    uv: float = 0
    offset: Vec3
    for index in range(manifold.count):
        if manifold.points[index].separation <= touching:
            offset = manifold.points[index].offset.unpack() - mean
            uu += offset.dot(u) * offset.dot(u)
            uv += offset.dot(u) * offset.dot(v)
            vv += offset.dot(v) * offset.dot(v)
    offset = center - mean
    slope: Vec3 = u * (vv * offset.dot(u) - uv * offset.dot(v))
    slope += v * (uu * offset.dot(v) - uv * offset.dot(u))
    slope *= 1 / max(uu * vv - uv * uv, slop * slop * (uu + vv) * 0.5)
    total: float = 0
    for index in range(manifold.count):
        fraction: float = 0
        if manifold.points[index].separation <= touching:
            offset = manifold.points[index].offset.unpack() - mean
            fraction = max(0.0, 1.0 / count + offset.dot(slope))
        manifold.forces[index] = fraction
        total += fraction
    for index in range(manifold.count):
        manifold.forces[index] *= load / total
