"""What a pattern gives the cutter: the sites of Voronoi cells, and which cells form one piece."""

from dataclasses import dataclass, field

import numpy as np

from .._model.spatial import Array


@dataclass(frozen=True, eq=False)
class Layout:
    sites: Array  # in the pattern's space, like `weights`
    weights: Array | None = None  # a cell with a negative weight is smaller
    # By cell: cells with the same number stay one piece. Together they must be convex.
    groups: Array | None = None
    bricks: Array | None = None  # by cell: the number of its brick
    # The linear map from the object's frame to the pattern's space, in which cells are round.
    to_pattern: Array = field(default_factory=lambda: np.eye(3))
    grain: Array = field(default_factory=lambda: np.zeros(3))
    # A cell that holds less than this fraction of a neighbour's volume joins that neighbour.
    min_share: float = 1e-3
