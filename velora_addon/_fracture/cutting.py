"""Cuts a solid by a pattern. The result depends only on the solid and the options."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from velora_core._mesh_tools.voronoi import cut_into_cells, subdivided

from .._model.fracture import MAX_PIECES, CutOptions, Pieces
from .._model.problems import UnusableError
from .._model.spatial import Array
from . import patterns
from .bricks import bricks
from .fragments import bonds_of, group_patches
from .glass import glass
from .hulls import Cut, hulls_of
from .layouts import Layout
from .roughness import bend_for
from .sampling import Random
from .solids import Solid
from .surfaces import PieceSurface, surface_of

_PATTERNS: dict[str, Callable[[Random, Solid, CutOptions], Layout]] = {
    "CONCRETE": patterns.concrete,
    "GLASS": glass,
    "WOOD": patterns.wood,
    "BRICKS": bricks,
    "POINTS": patterns.own_points,
}
# Loose parts of the mesh add pieces, which are refused at this many times the limit.
_ISLAND_ALLOWANCE = 1.5


def cut_solid(solid: Solid, options: CutOptions) -> tuple[Pieces, PieceSurface]:
    wanted = len(options.points) if options.pattern == "POINTS" else options.pieces
    if wanted > MAX_PIECES:
        cause = f"It would have {wanted:,} pieces, and the limit is {MAX_PIECES:,}."
        raise UnusableError(cause, "Ask for fewer, or divide it into several objects.")
    random = np.random.Generator(np.random.PCG64(options.seed))
    layout = _PATTERNS[options.pattern](random, solid, options)
    epsilon, to_object = solid.epsilon, np.linalg.inv(layout.to_pattern).T
    solid = replace(solid, points=solid.points @ layout.to_pattern.T)
    weights = np.zeros(len(layout.sites)) if layout.weights is None else layout.weights
    patches, neighbors = cut_into_cells(
        solid.points, solid.triangles, layout.sites, weights, epsilon=epsilon
    )
    points, sources = patches.points @ to_object, solid.sources
    cut = flat = Cut(patches, points, group_patches(patches, points, layout))
    if (count := len(flat.grouping.volumes)) > _ISLAND_ALLOWANCE * MAX_PIECES:
        cause = f"Its loose parts make {count:,} pieces, and the limit is {MAX_PIECES:,}."
        raise UnusableError(cause, "Remesh it, or divide it into several objects.")
    if options.roughness > 0 and layout.groups is None:
        bend = bend_for(random, solid, layout, options.roughness)
        fine = subdivided(solid.points, solid.triangles, bend.spacing)
        patches, _ = cut_into_cells(
            bend.apply(fine.points),
            fine.triangles,
            layout.sites,
            weights,
            epsilon=epsilon,
            rests=fine.points,
            spacing=1.25 * bend.spacing,
        )
        points = bend.undo(patches.points)
        outer = patches.triangles[patches.sources[patches.owners] >= 0]
        points[outer] = patches.rests[outer]
        points, sources = points @ to_object, sources[fine.sources[fine.owners]]
        cut = Cut(patches, points, group_patches(patches, points, layout))
    hulls = hulls_of(cut, flat, layout, neighbors, epsilon)
    return _pieces(cut, layout, hulls), surface_of(cut, sources, epsilon)


def _pieces(cut: Cut, layout: Layout, hulls: list[list[Array]]) -> Pieces:
    grouping = cut.grouping
    count = len(grouping.volumes)
    sizes = np.array([len(corners) for parts in hulls for corners in parts])
    owners = np.repeat(np.arange(count), [len(parts) for parts in hulls])
    corners = np.concatenate([corners for parts in hulls for corners in parts])
    return Pieces(
        grouping.centers,
        grouping.volumes,
        np.isin(np.arange(count), grouping.pieces[cut.patches.sources >= 0]),
        np.arange(count) if layout.bricks is None else layout.bricks[grouping.cells],
        corners - grouping.centers[np.repeat(owners, sizes)],
        sizes,
        owners,
        bonds_of(grouping),
        layout.grain,
    )
