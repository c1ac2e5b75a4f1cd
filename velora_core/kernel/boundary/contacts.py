"""The contact points that pushed during the last step, or overlap after it."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.boundary.simulation import Simulation
from cython.cimports.velora_core.kernel.boundary.values import from_vector
from cython.cimports.velora_core.kernel.collision.manifolds import place
from cython.cimports.velora_core.kernel.state import LinkRef, ManifoldRef, Patch, StoreRef


def pushing_points(simulation: Simulation) -> list[Any]:
    """For each: both colliders' slots, the point, the normal from b to a, depth and impulse."""
    store: StoreRef = simulation.store()
    found = []
    patch: Patch
    index: cython.int
    entry: cython.int
    point: cython.int
    for index in range(store.links.size()):
        link: LinkRef = store.links.ref(index)
        if store.colliders[link.a].changed or store.colliders[link.b].changed:
            continue
        for entry in range(store.contacts[link.contact].manifolds.size()):
            manifold: ManifoldRef = store.contacts[link.contact].manifolds.ref(entry)
            place(store, link, manifold, cython.address(patch))
            for point in range(manifold.count):
                if manifold.points[point].impulse > 0 or patch.separations[point] < 0:
                    at = from_vector(store.bodies[link.body_a].center + patch.arms[point])
                    normal = from_vector(-patch.normal)
                    depth, impulse = -patch.separations[point], manifold.points[point].impulse
                    found.append((link.a, link.b, at, normal, depth, impulse))
    return found
