"""Convex parts from Velora, V-HACD and CoACD, each at its defaults and on one thread.

Run it as `python -m benchmarks.decomposition [velora] [vhacd] [coacd]`. The last two need the
packages `vhacdx` and `coacd`.
"""

import importlib
import os
import sys
import time
from typing import Any

import numpy as np

import velora_core as velora

from . import props

RAYS = 4000
# Rays start this far off the mesh, which is about 1 m across.
STANDOFF = 0.1


def by_velora(mesh: props.Mesh) -> list[Any]:
    return [part.vertices for part in velora.decompose(*mesh).parts]


def by_vhacd(mesh: props.Mesh) -> list[Any]:
    faces = np.insert(mesh[1], 0, 3, axis=1).astype(np.uint32).ravel()
    hulls = importlib.import_module("vhacdx").compute_vhacd(mesh[0], faces, asyncACD=False)
    return [points for points, _ in hulls]


def by_coacd(mesh: props.Mesh) -> list[Any]:
    os.environ["OMP_NUM_THREADS"] = "1"
    coacd = importlib.import_module("coacd")
    coacd.set_log_level("error")
    return [points for points, _ in coacd.run_coacd(coacd.Mesh(*mesh))]


def welded(mesh: props.Mesh) -> props.Mesh:
    """The libraries remesh whatever is not manifold, which would count against them."""
    points, rows = np.unique(mesh[0].round(9) + 0.0, axis=0, return_inverse=True)
    triangles = rows.reshape(-1)[mesh[1]]
    return points, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def offsets(mesh: props.Mesh, colliders: list[Any], standoff: float = STANDOFF) -> Any:
    """How far the colliders stand outside the mesh, by rays that are aimed squarely at it."""
    a, b, c = np.moveaxis(mesh[0][mesh[1]], 1, 0)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    random = np.random.default_rng(0)
    rows = random.choice(len(areas), RAYS, p=areas / areas.sum())
    u, v, w = random.dirichlet((1, 1, 1), RAYS).T[..., None]
    normals = normals[rows] / areas[rows, None]
    starts = a[rows] * u + b[rows] * v + c[rows] * w + standoff * normals
    distances = []
    for shapes in ([velora.MeshCollider[None](*mesh)], colliders):
        world = velora.World()
        for shape in shapes:
            world.add(shape)
        # A ray does not hit a collider that it starts in.
        is_inside = [bool(world.overlap_sphere(at, 1e-3 * standoff)) for at in starts.tolist()]
        distances.append(np.where(is_inside, 0, world.raycast_many(starts, -normals).distances))
    is_clear = np.abs(distances[0] - standoff) < 1e-5 * standoff
    return np.maximum(standoff - distances[1][is_clear], -standoff)


if __name__ == "__main__":
    makers = {"velora": by_velora, "vhacd": by_vhacd, "coacd": by_coacd}
    for maker in sys.argv[1:] or ["velora"]:
        for name, prop in {"bin": props.thick_bin(), **props.dense_props()}.items():
            mesh = welded(prop)
            start = time.process_time()
            parts = makers[maker](mesh)
            seconds = time.process_time() - start
            off = np.abs(offsets(mesh, [velora.ConvexCollider(each) for each in parts])) * 1000
            print(
                f"{maker:6} {name:4} {seconds:6.2f} s {len(parts):4} parts, off by "
                f"{off.mean():4.1f} mm on average, {np.percentile(off, 99):4.1f} mm at 99%",
                flush=True,
            )
