"""Bodies and instances whose scale is animated."""

import numpy as np

from ..._model.spatial import Array

# A size below this fraction of a body's largest counts as none.
_NOTHING = 1e-4
# A body is built at its last size, unless that has less than this fraction of its largest volume.
_LEAST_VOLUME = 1e-2


def with_defined_rotations(path: Array, stretches: Array) -> Array:
    """Give each step with zero scale the rotation of the next step that has a scale.

    The rotation of a zero matrix is undefined.
    """
    is_sized = stretches.any(axis=(1, 2))
    if is_sized.all() or not is_sized.any():
        return path
    sized = np.flatnonzero(is_sized)
    rows = sized[np.minimum(np.searchsorted(sized, np.arange(len(path))), len(sized) - 1)]
    return np.hstack([path[:, :3], path[rows, 3:]])


def built_row(stretches: Array, is_glued: bool = False) -> int:
    """Return the row of the size to build a body at. `stretches` are upper triangular.

    Glue bonds at the first frame, so a glued body is built at that size if it has one.
    """
    volumes = np.abs(np.diagonal(stretches, axis1=1, axis2=2).prod(axis=1))
    if is_glued and volumes[0] > _NOTHING**3 * volumes.max():
        return 0
    if not volumes.any():
        return int(np.abs(stretches).sum(axis=(1, 2)).argmax())
    return (
        len(volumes) - 1 if volumes[-1] >= _LEAST_VOLUME * volumes.max() else int(volumes.argmax())
    )


def sized_rows(stretches: Array) -> tuple[int, int | None]:
    """Return the row from which a body grows out of nothing, and the one at which it is gone.

    Scaling to nothing is a common way to hide something.
    """
    sizes = np.abs(stretches).max(axis=(1, 2))
    rows = np.flatnonzero(sizes >= _NOTHING * sizes.max())
    return max(int(rows[0]) - 1, 0), int(rows[-1]) + 1 if rows[-1] + 1 < len(sizes) else None
