"""Random colliders, and their geometry worked out in NumPy apart from the engine."""

import functools
import inspect
import itertools
import os

import numpy as np

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    HeightfieldCollider,
    MeshCollider,
    PlaneCollider,
    SphereCollider,
)

from .scenes import grid

CONVEX = ("sphere", "box", "capsule", "cylinder", "cone", "convex")
KINDS = (*CONVEX, "plane", "mesh", "heightfield")
# Columns: where the x, y and z of an upright shape go.
UPRIGHT = {
    "x": np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
    "y": np.eye(3),
    "z": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
}


def seeded(examples):
    """Runs a test with `seed` from 0 up, that many times. VELORA_EXAMPLES multiplies the count."""

    def decorate(test):
        @functools.wraps(test)
        def run(**arguments):
            for seed in range(examples * int(os.environ.get("VELORA_EXAMPLES", "1"))):
                try:
                    test(**arguments, seed=seed)
                except Exception as error:
                    error.add_note(f"With seed={seed}")
                    raise

        others = [p for p in inspect.signature(test).parameters.values() if p.name != "seed"]
        run.__signature__ = inspect.Signature(others)  # or pytest would look for a `seed` fixture
        return run

    return decorate


def generator(seed, *names):
    """A random generator. `names` give each case of a parametrised test its own numbers."""
    return np.random.default_rng([seed, *"".join(map(str, names)).encode()])


def unit(vectors):
    return np.asarray(vectors) / np.linalg.norm(vectors, axis=-1, keepdims=True)


def apart(a, b):
    return float(np.linalg.norm(np.subtract(a, b)))


def matrix(rotation):
    x, y, z, w = unit(tuple(rotation))
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew


def any_collider(kind, rng, size=1.0, square=False, **options):
    """A random collider about `size` across. `square` gives round numbers, so that faces align."""
    if square:
        turns = [(0, 0, 0, 1), (0, 0, 0, 1), (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 0)]
        pose = {"position": rng.integers(-2, 3, 3) * size / 4, "rotation": turns[rng.integers(5)]}
        a, b, c = rng.integers(1, 4, 3) * size / 4
        cloud = rng.permutation(list(itertools.product((-a, a), (0, b), (-c, c))))[:6]
        bumps = rng.integers(0, 2, (3, 4)) * size / 4
    else:
        pose = {"position": rng.uniform(-0.6, 0.6, 3) * size, "rotation": rng.normal(size=4)}
        a, b, c = np.exp(rng.uniform(-2.5, -0.2, 3)) * size
        cloud = (rng.uniform(-0.6, 0.6, (9, 3)) + rng.uniform(-0.4, 0.4, 3)) * size
        bumps = rng.uniform(-0.2, 0.2, (3, 4)) * size
    options = pose | options
    upright = options | {"axis": "xyz"[rng.integers(3)]}
    return {
        "sphere": lambda: SphereCollider(a, **options),
        "box": lambda: BoxCollider(2 * a, 2 * b, 2 * c, **options),
        "capsule": lambda: CapsuleCollider(a, 2 * (a + b), **upright),
        "cylinder": lambda: CylinderCollider(a, 2 * b, **upright),
        "cone": lambda: ConeCollider(a, 2 * b, **upright),
        "convex": lambda: ConvexCollider(cloud, **options),
        "plane": lambda: PlaneCollider(**upright),
        "mesh": lambda: MeshCollider(*grid(2, 2 * size, lambda x, z: bumps[:, :3]), **options),
        "heightfield": lambda: HeightfieldCollider(
            bumps, size / 2, cell_depth=0.75 * size, thickness=size / 2, **upright
        ),
    }[kind]()


def frame(collider):
    """The origin and axes in which it stands along y."""
    position, rotation = collider.pose
    return np.array(position), matrix(rotation) @ UPRIGHT[getattr(collider, "axis", "y")]


def corners(collider):
    """The vertices of a box or a hull, in the world."""
    origin, axes = frame(collider)
    if collider.shape == "box":
        return origin + list(itertools.product((-0.5, 0.5), repeat=3)) @ (axes * collider.size).T
    return origin + collider.vertices @ axes.T


def triangles(collider):
    """An (n, 3, 3) array of the corners of a mesh or heightfield, in the world."""
    origin, axes = frame(collider)
    if collider.shape == "mesh":
        return origin + collider.positions[collider.indices] @ axes.T
    heights = collider.heights
    rows, columns = heights.shape
    z, x = np.indices(heights.shape)
    x, z = (x - (columns - 1) / 2) * collider.cell_size, (z - (rows - 1) / 2) * collider.cell_depth
    points = np.stack([x, heights, z], -1)
    a, b, c, d = points[:-1, :-1], points[1:, :-1], points[:-1, 1:], points[1:, 1:]
    return origin + np.stack([a, b, c, c, b, d], 2).reshape(-1, 3, 3) @ axes.T


def reach(shape, directions):
    """The support function of a collider, or of an array of points, for unit directions."""
    if isinstance(shape, np.ndarray):
        return (directions @ shape.T).max(-1)
    if shape.shape in ("box", "convex"):
        return reach(corners(shape), directions)
    origin, axes = frame(shape)
    x, y, z = (directions @ axes).T
    radius, half = shape.radius, getattr(shape, "height", 2 * shape.radius) / 2
    rim = radius * np.hypot(x, z)
    if shape.shape == "cone":
        return directions @ origin + np.maximum(y * half, rim - y * half)
    if shape.shape == "cylinder":
        return directions @ origin + rim + abs(y) * half
    return directions @ origin + radius + abs(y) * (half - radius)


def _normals(points):
    """The normals, both ways, of the planes through every three points. They include a hull's."""
    a, b, c = points[np.array(list(itertools.combinations(range(len(points)), 3))).T]
    return _both_ways(np.cross(b - a, c - a))


def _both_ways(vectors):
    lengths = np.linalg.norm(vectors, axis=1)
    kept = unit(vectors[lengths > 1e-9 * lengths.max()])
    return np.concatenate([kept, -kept])


def level(collider, points):
    """A convex function that is negative inside a solid, and near its surface is a distance."""
    if collider.shape in ("box", "convex"):
        hull = corners(collider)
        normals = _normals(hull)
        return (points @ normals.T - reach(hull, normals)).max(-1)
    origin, axes = frame(collider)
    x, y, z = ((points - origin) @ axes).T
    if collider.shape == "plane":
        return y
    radius, half = collider.radius, getattr(collider, "height", 2 * collider.radius) / 2
    out = np.hypot(x, z)
    if collider.shape == "cylinder":
        return np.maximum(out - radius, abs(y) - half)
    if collider.shape == "cone":
        side = (2 * half * out + radius * (y - half)) / np.hypot(2 * half, radius)
        return np.maximum(side, -half - y)
    return np.hypot(out, np.maximum(0, abs(y) - (half - radius))) - radius


def to_segments(point, starts, ends):
    """The distance from a point to each segment."""
    along = ends - starts
    share = ((point - starts) * along).sum(-1) / np.maximum((along * along).sum(-1), 1e-300)
    return np.linalg.norm(starts + along * share.clip(0, 1)[..., None] - point, axis=-1)


def to_triangles(point, faces):
    """The distance from a point to each triangle."""
    ends = np.roll(faces, -1, 1)
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    over = ((np.cross(ends - faces, point - faces) * normals[:, None]).sum(-1) > 0).all(1)
    areas = np.maximum(np.linalg.norm(normals, axis=1), 1e-300)
    heights = abs(((point - faces[:, 0]) * normals).sum(-1)) / areas
    return np.minimum(np.where(over, heights, np.inf), to_segments(point, faces, ends).min(1))


def off_surface(collider, point):
    if collider.shape in ("mesh", "heightfield"):
        return to_triangles(np.array(point), triangles(collider)).min()
    return abs(level(collider, np.array(point)))


def least_along(function, length):
    """The minimum of a convex function from 0 to `length`."""
    low, high = 0.0, length
    for _ in range(9):
        places = np.linspace(low, high, 65)
        values = function(places)
        best = values.argmin()
        low, high = places[max(0, best - 1)], places[min(64, best + 1)]
    return values[best]


def ray_distances(faces, origin, direction, one_sided=False):
    """A ray's distance to each triangle, by Cramer's rule; infinite for a miss."""
    first, second, start = (
        faces[:, 1] - faces[:, 0],
        faces[:, 2] - faces[:, 0],
        origin - faces[:, 0],
    )
    normals = np.cross(first, second)
    facing = -normals @ direction
    with np.errstate(all="ignore"):
        u = -np.cross(start, second) @ direction / facing
        v = -np.cross(first, start) @ direction / facing
        distances = (normals * start).sum(1) / facing
        hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (distances >= 0)
    return np.where(hit & ((facing > 0) | (not one_sided)), distances, np.inf)


def overlap_along(a, b, normals):
    """How far a must move along each normal to be clear of b."""
    return reach(b, normals) + reach(a, -normals)


def polytope_depth(a, b):
    """The exact penetration depth of two hulls, by testing every separating axis."""
    edges = [np.array([p - q for p, q in itertools.combinations(ends, 2)]) for ends in (a, b)]
    crossed = _both_ways(np.cross(edges[0][:, None], edges[1]).reshape(-1, 3))
    return overlap_along(a, b, np.concatenate([_normals(a), _normals(b), crossed])).min()


def searched_depth(a, b, rng):
    """The least overlap that a random search finds. The true depth is no more than this."""
    best = unit(rng.normal(size=(1500, 3)))
    for spread in 0.1 * 0.3 ** np.arange(7):
        best = best[overlap_along(a, b, best).argsort()[:10]]
        best = unit(np.concatenate([best, *(best + rng.normal(0, spread, (30, *best.shape)))]))
    return overlap_along(a, b, best).min()


def is_buried(point, field):
    """Whether a point is in the solid part of a heightfield."""
    origin, axes = frame(field)
    return (point - origin) @ axes[:, 1] >= field.heights.min() - field.thickness and bool(
        np.isfinite(ray_distances(triangles(field), point, axes[:, 1])).any()
    )
