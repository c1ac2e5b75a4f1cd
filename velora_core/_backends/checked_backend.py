"""Calls a backend, turns its exceptions into `BackendError`, and checks what it returns."""

from collections.abc import Callable, Iterable
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import checks as check
from .._errors import BackendError, UnsupportedError
from .._world.backend_protocol import Backend, Keys, Rows
from .features import BUILT_IN_ONLY, FEATURES

KeyLookup = Callable[[int], object]


class CheckedBackend:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.name = backend, backend.name
        self.features = frozenset(backend.features)

    def require(self, needs: Iterable[str], user: object) -> None:
        """Raises for the first of `needs` that the backend lacks. The message names `user`."""
        for need in needs:
            if need not in self.features:
                what = FEATURES.get(need) or BUILT_IN_ONLY.get(need, f"{need} joints")
                who = user if isinstance(user, str) else repr(user)
                raise UnsupportedError(f"{who}: the backend {self.name!r} does not support {what}")

    def call(self, method: str, *arguments: object) -> Any:
        try:
            return getattr(self.backend, method)(*arguments)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in a compiled engine is not an Exception
            raise self._error(method, f"raised {error!r}") from error

    def read_motion(self, keys: Keys, lookup: KeyLookup) -> tuple[Rows, NDArray[np.bool_]]:
        method = "read_motion"
        answer = self.call(method, keys.copy())
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise self._error(method, f"must return (motion, asleep), not {brief(answer)}")
        motion = self._array(method, answer[0], (len(keys), 13))
        asleep = self._array(method, answer[1], (len(keys),))
        self._require_within(method, motion, check.LARGEST, keys, lookup)
        if not np.isin(asleep, (0, 1)).all():
            raise self._error(method, "must say True or False of whether each body sleeps")
        lengths = np.linalg.norm(motion[:, 3:7], axis=1)
        for row in np.flatnonzero(np.abs(lengths - 1) > 1e-3):
            who = lookup(keys[row])
            raise self._error(method, f"gave {who!r} a rotation of length {lengths[row]:g}")
        motion[:, 3:7] /= lengths[:, None]
        return motion, asleep.astype(np.bool_)

    def read_joint_loads(self, keys: Keys, lookup: KeyLookup) -> Rows:
        method = "read_joint_loads"
        loads = self._array(method, self.call(method, keys.copy()), (len(keys), 6))
        self._require_within(method, loads, check.LARGEST_LOAD, keys, lookup)
        return loads

    def _array(self, method: str, given: object, shape: tuple[int, ...]) -> Rows:
        try:
            array = np.asarray(given)
        except (TypeError, ValueError):
            array = np.array(None)
        if array.dtype.kind not in "fiub":
            raise self._error(method, f"must return arrays of numbers, not {brief(given)}")
        if array.shape != shape:
            raise self._error(method, f"returned an array of shape {array.shape}, not {shape}")
        return array.astype(np.float64)

    def _require_within(
        self, method: str, rows: Rows, limit: float, keys: Keys, lookup: KeyLookup
    ) -> None:
        for row, column in np.argwhere(~(np.abs(rows) <= limit)):
            found = f"{rows[row, column]:g} in column {column} for {lookup(keys[row])!r}"
            raise self._error(method, f"returned {found}; it must be finite and within {limit:g}")

    def _error(self, method: str, what: str) -> BackendError:
        return BackendError(f"The {method} of the backend {self.name!r} {what}")
