"""Finds where glued pieces touch, and over how much area."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from velora_core import PlaneCollider, RigidBody

from ..._model import spatial
from ..._model.description import Body
from ..._model.fracture import grain_factors
from ..._model.spatial import Array
from .facets import Facets, facets_of, overlapping_aabbs, plane_axes, square
from .reuse import BuildCache

# The cosine of 15 degrees. Faces this close to antiparallel can bond, which allows for rough cuts.
_FACING = 0.966
# The largest gap or overlap that glue bridges, as a fraction of the thinner piece's thickness.
_MAX_GAP = 0.25
# A contact area below this fraction of that thickness squared is an edge or a corner, and no bond.
_MIN_AREA = 1e-3
# With more faces than this, it is faster to cull the distant ones first.
_MANY_FACES = 64

_Polygon = list[tuple[float, float]]


class _Patch(NamedTuple):
    area: float
    center: Array
    normal: Array
    overlap: float  # negative for a gap


@dataclass(frozen=True, eq=False)
class Bond:
    first: int  # an index into the bodies, like `second`
    second: int
    area: float
    center: Array
    normal: Array  # from the first to the second
    strength: float


def find_bonds(pairs: list[tuple[Body, RigidBody]], cache: BuildCache) -> list[Bond]:
    """Return the glue bonds at the first frame, in an order that depends only on the bodies'."""
    bodies = [body for body, _ in pairs]
    gap = max((glue.gap for body in bodies if (glue := body.physics.glue)), default=0.0)
    if not (pieces := _glued_rows(pairs, gap)):
        return []
    matrices = spatial.matrix_of(np.array([body.path[0] for body in bodies]))
    rows = pieces + _grounds_near(bodies, pieces, gap)
    solids = [
        (row, cache.get(("placed", each, matrices[row].tobytes()), each.placed, matrices[row]))
        for row in rows
        for each in facets_of(*pairs[row])
    ]
    boxes = np.array([facets.bounds for _, facets in solids])
    lows, highs = boxes[:, 0] - gap / 2, boxes[:, 1] + gap / 2
    near = [(solids[i], solids[j]) for i, j in overlapping_aabbs(lows, highs)]
    middle, reach = (lows.min(axis=0) + highs.max(axis=0)) / 2, np.ptp([lows, highs], axis=(0, 1))
    for row in rows:
        plane = pairs[row][1].colliders[0]
        if isinstance(plane, PlaneCollider):
            frame = matrices[row] @ spatial.matrix_of(np.array([*plane.position, *plane.rotation]))
            normal = frame[:3, "xyz".index(plane.axis)]
            center = middle - normal * ((middle - frame[:3, 3]) @ normal)
            key = "square", center.tobytes(), normal.tobytes(), reach.sum()
            part = cache.get(key, square, center, normal, reach.sum())
            near += [(solid, (row, part)) for solid in solids]

    patches: dict[tuple[int, int], list[_Patch]] = {}
    for (row, facets), (other, others) in near:
        if row != other and (reaches := _gap_and_overlap_limits(bodies[row], bodies[other])):
            found = cache.get(
                ("patches", facets, others, reaches), _patches, facets, others, *reaches
            )
            patches.setdefault((row, other), []).extend(found)
    bonds = (_bond(bodies, *pair, patches[pair]) for pair in sorted(patches) if patches[pair])
    return [bond for bond in bonds if bond]


def _glued_rows(pairs: list[tuple[Body, RigidBody]], gap: float) -> list[int]:
    """Return the indices of the glued bodies, without the pieces that can touch no other object.

    The bonds within a fractured object come from its cut, so most of its pieces need no search.
    """
    rows = [row for row, (body, _) in enumerate(pairs) if body.physics.glue and not body.piece]
    exposed = [row for row, (body, _) in enumerate(pairs) if body.piece and body.piece.is_exposed]
    if not exposed:
        return rows
    others = rows + [row for row, (body, _) in enumerate(pairs) if body.physics.takes_glue]
    by_owner: dict[int, list[Array]] = {}
    boxes = {row: _bounds(*pairs[row]) for row in (*exposed, *others)}
    for row, box in boxes.items():
        by_owner.setdefault(pairs[row][0].owner, []).append(box)
    own = np.array([boxes[row] for row in exposed])
    owners = np.array([pairs[row][0].owner for row in exposed])
    is_near = np.zeros(len(exposed), dtype=bool)
    for owner, found in by_owner.items():
        low, high = np.min(found, axis=0)[0] - gap, np.max(found, axis=0)[1] + gap
        is_near |= (owners != owner) & ((own[:, 0] <= high) & (own[:, 1] >= low)).all(axis=1)
    return sorted(rows + np.array(exposed)[is_near].tolist())


def _bounds(body: Body, rigid: RigidBody) -> Array:
    """Return the low and the high corner of a box around a body, inverted if it has no shape."""
    if body.piece:
        return np.add.outer((-body.shape.reach, body.shape.reach), body.path[0, :3])
    corners = np.array([(each.bounds.min, each.bounds.max) for each in rigid.colliders]).reshape(
        -1, 2, 3
    )
    return np.array(
        [corners[:, 0].min(axis=0, initial=np.inf), corners[:, 1].max(axis=0, initial=-np.inf)]
    )


def _grounds_near(bodies: list[Body], pieces: list[int], gap: float) -> list[int]:
    """Return the indices of the static and animated bodies whose bounding spheres are near a piece.

    This cull avoids computing the faces of all the scenery.
    """
    places = np.array([bodies[row].path[0, :3] for row in pieces])
    reaches = np.array([bodies[row].shape.reach for row in pieces]) + gap

    def is_near(body: Body) -> bool:
        distances = np.linalg.norm(places - body.path[0, :3], axis=1)
        return body.shape.kind == "PLANE" or bool((distances < reaches + body.shape.reach).any())

    return [row for row, body in enumerate(bodies) if body.physics.takes_glue and is_near(body)]


def _gap_and_overlap_limits(piece: Body, other: Body) -> tuple[float, float] | None:
    """The widest gap and the deepest overlap that glue bridges between two bodies, if any."""
    glue, theirs = piece.physics.glue, other.physics.glue
    if glue is None or (piece.piece and piece.owner == other.owner):
        return None
    if theirs:
        most = _MAX_GAP * min(piece.shape.thickness, other.shape.thickness)
        return (min(max(glue.gap, theirs.gap), most), most) if glue.group == theirs.group else None
    # A piece that is animated before its release is not glued to static bodies, since the bond
    # would pull it back.
    if not glue.to_static or (piece.release_step and len(piece.path) > 1):
        return None
    # Allow an overlap of the piece's full thickness: foundations are often sunk into the ground.
    # A pane is often sunk into its frame by more than that.
    depth = max(piece.shape.thickness, glue.gap) if piece.piece else piece.shape.thickness
    return min(glue.gap, _MAX_GAP * piece.shape.thickness), depth


def _patches(first: Facets, second: Facets, gap: float, depth: float) -> list[_Patch]:
    if len(second.radii) > _MANY_FACES:
        middle = first.points.mean(axis=0)
        reach = np.linalg.norm(first.points - middle, axis=1).max() + gap
        distances = np.linalg.norm(second.centers - middle, axis=1)
        second = second.subset(np.flatnonzero(distances < reach + second.radii))
    found = []
    for i, j in zip(*np.nonzero(first.normals @ second.normals.T < -_FACING), strict=True):
        normal, origin = first.normals[i], first.centers[i]
        offset, facing = second.centers[j] - origin, second.normals[j]
        slant = float(normal @ facing)
        slack = first.radii[i] * max(1 - slant * slant, 0.0) ** 0.5
        if not -depth - slack <= -(offset @ facing) <= gap + slack:
            continue
        axes = plane_axes(normal)
        own = ((first.points[first.corners[i]] - origin) @ axes.T).tolist()
        theirs = ((second.points[second.corners[j]] - origin) @ axes.T).tolist()
        area, middle = _area_and_centroid(_clipped(theirs[::-1], own))
        if area > 0:
            shift = middle @ axes
            distance = float((offset - shift) @ facing) / slant
            if -depth <= distance <= gap:
                found.append(
                    _Patch(area, origin + shift + normal * distance / 2, normal, -distance)
                )
    return found


def _clipped(polygon: _Polygon, window: _Polygon) -> _Polygon:
    """Clip a polygon to a convex one (Sutherland-Hodgman). Both must wind anticlockwise."""
    for (ax, ay), (bx, by) in zip(window, window[1:] + window[:1], strict=True):
        sides = [(bx - ax) * (y - ay) - (by - ay) * (x - ax) for x, y in polygon]
        kept = []
        for index, (x, y) in enumerate(polygon):
            (px, py), before, now = polygon[index - 1], sides[index - 1], sides[index]
            if before * now < 0:
                share = before / (before - now)
                kept.append((px + share * (x - px), py + share * (y - py)))
            if now >= 0:
                kept.append((x, y))
        polygon = kept
        if len(polygon) < 3:
            return []
    return polygon


def _area_and_centroid(polygon: _Polygon) -> tuple[float, Array]:
    """Return a polygon's signed area and its centroid, by the shoelace formula."""
    twice = x = y = 0.0
    for (ax, ay), (bx, by) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        cross = ax * by - bx * ay
        twice, x, y = twice + cross, x + (ax + bx) * cross, y + (ay + by) * cross
    return twice / 2, np.array([x, y]) / (3 * twice or 1.0)


def _bond(bodies: list[Body], first: int, second: int, patches: list[_Patch]) -> Bond | None:
    pieces = [bodies[row] for row in (first, second) if bodies[row].physics.glue]
    thickness = min(piece.shape.thickness for piece in pieces)
    patches = _without_far_sides(patches, thickness)
    area, center, normal, _ = max(patches, key=lambda patch: patch.area)
    if len(patches) > 1:
        # Pieces that overlap at an edge touch in two directions, but get one bond. Merge only the
        # patches whose normals are within 60 degrees of the largest one's.
        alike = [patch for patch in patches if patch.normal @ normal > 0.5]
        areas, centers, normals, _ = map(np.array, zip(*alike, strict=True))
        area = float(areas.sum())
        center, normal = areas @ centers / area, spatial.normalized(areas @ normals)
    if area < _MIN_AREA * thickness**2:
        return None
    strength = min(glue.strength for piece in pieces if (glue := piece.physics.glue))
    if len(pieces) == 2:
        strength *= min(_factor(one, other, normal) for one, other in (pieces, pieces[::-1]))
    return Bond(first, second, area, center, normal, strength)


def _without_far_sides(patches: list[_Patch], thickness: float) -> list[_Patch]:
    """A piece on a sheet also overlaps the sheet's back with its top face, which is no contact."""
    near = [each.normal for each in patches if each.overlap <= thickness / 2]
    return [
        each
        for each in patches
        if each.overlap <= thickness / 2 or all(each.normal @ other > -_FACING for other in near)
    ]


def _factor(body: Body, other: Body, normal: Array) -> float:
    """Return by how much one body's chunk, brick and grain strengthen its bond to another."""
    glue, theirs = body.physics.glue, other.physics.glue
    assert glue
    factor = glue.chunk_strength if theirs and 0 < glue.chunk == theirs.chunk else 1.0
    factor *= glue.brick_strength if theirs and 0 < glue.brick == theirs.brick else 1.0
    if any(glue.grain):
        grain = spatial.rotate(body.path[0, 3:], spatial.normalized(np.array(glue.grain)))
        factor *= float(grain_factors(normal, grain, glue.grain_strength))
    return factor
