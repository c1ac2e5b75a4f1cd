"""The errors that Velora raises. A call that raises one has changed nothing."""


class VeloraError(Exception):
    """The base class of every error that Velora raises.

    Bad input raises a `VeloraError` that names the cause, and changes nothing. `InvalidMassError`,
    `InvalidMeshError` and `InvalidWorldError` are kinds of `InvalidValueError`, which is also a
    `ValueError`. An unknown keyword is a `TypeError`, and the arithmetic of `Vec3` and `Quat`
    raises Python's own errors. The ranges that are accepted are in docs/limits.md.
    """


class InvalidValueError(VeloraError, ValueError):
    """An argument is of the wrong kind, not finite, or out of range."""


class InvalidMassError(InvalidValueError):
    """A mass, density or inertia is impossible."""


class InvalidMeshError(InvalidValueError):
    """Points or triangles cannot be used for the shape asked for."""


class InvalidWorldError(InvalidValueError):
    """A world's settings, contents or file are not valid."""


class UnsupportedError(InvalidWorldError):
    """The world's backend cannot simulate or report what was asked for."""


class BackendError(VeloraError):
    """A backend raised an exception, or gave an answer that cannot be used."""


class RemovedError(VeloraError):
    """A body was used after it was removed from its world."""


class UnsavedWarning(UserWarning):
    """A world was saved without some of its behaviours or plugins."""


class UnknownKeyWarning(UserWarning):
    """A world was loaded without a key that looks like a misspelling of a known one."""
