"""Graphs and groups, as arrays of indices."""

import numpy as np

from .spatial import Array


def components(count: int, edges: Array) -> Array:
    """Return, for each vertex, the lowest vertex index in its connected component."""
    lowest = np.arange(count)
    while (across := np.sort(lowest[edges])).size and np.ptp(across, axis=1).any():
        np.minimum.at(lowest, across[:, 1], across[:, 0])
        while (lowest[lowest] != lowest).any():
            lowest = lowest[lowest]
    return lowest


def numbered(labels: Array) -> Array:
    """Replace labels, or rows of them, by numbers from 0 up, in sorted order."""
    if labels.ndim == 1:
        return np.asarray(np.unique(labels, return_inverse=True)[1])
    order = np.lexsort(labels.T[::-1])
    numbers = np.zeros(len(labels), dtype=np.intp)
    numbers[order[1:]] = np.cumsum((labels[order[1:]] != labels[order[:-1]]).any(axis=1))
    return numbers


def sums(groups: Array, values: Array, count: int = 0) -> Array:
    """Add up the values, or the rows, of each group."""
    if values.ndim == 1:
        return np.bincount(groups, values, count)
    return np.stack([np.bincount(groups, column, count) for column in values.T], axis=1)


def largest_of_groups(groups: Array, values: Array) -> Array:
    """Return the index of the largest value of each group that occurs, in the groups' order."""
    order = np.lexsort((-values, groups))
    return np.asarray(order[np.unique(groups[order], return_index=True)[1]])


def members(groups: Array, count: int) -> list[Array]:
    """Return the indices in each group."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.searchsorted(groups[order], np.arange(1, count)))


def largest_spanning_forest(count: int, edges: Array, weights: Array) -> Array:
    """Return a mask of the edges of the maximum spanning forest, by Boruvka's algorithm."""
    chosen = np.zeros(len(edges), dtype=bool)
    while True:
        ends = components(count, edges[chosen])[edges]
        if not len(crossing := np.flatnonzero(ends[:, 0] != ends[:, 1])):
            return chosen
        rows = crossing.repeat(2)  # once for each end
        chosen[rows[largest_of_groups(ends[crossing].ravel(), weights[rows])]] = True
