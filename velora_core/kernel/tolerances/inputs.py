"""The ranges that input must keep to. docs/limits.md lists them."""

import cython

# The largest magnitudes: of a coordinate or a speed, and of a force or an impulse. The solver
# squares them in single precision, which overflows at 3e38.
LARGEST: float = 1e9
LARGEST_LOAD: float = 1e18
LARGEST_GRAVITY: float = 1e6
# Of a time in seconds, a ray's length, or a behaviour's coefficient.
FAR: float = 1e15
# Of a number in a behaviour's saved state, or of an inertia.
LARGEST_STATE: float = 1e30
MIN_INERTIA: float = 1e-24
MIN_SIZE: float = 1e-6
MAX_SIZE: float = 1e7
MIN_MASS: float = 1e-12
MAX_MASS: float = 1e15
MIN_STEP: float = 1e-6
MAX_STEP: float = 10.0
# Of bodies, colliders, joints and behaviours in all.
MAX_MEMBERS: cython.int = 4_000_000
MAX_WHEELS: cython.int = 1024
# How deeply JSON may nest.
MAX_NESTING: cython.int = 64
# A vector or a quaternion whose length is this near 1 keeps its bits, so that loading changes
# nothing.
UNIT_TOLERANCE: float = 1e-14
# The newest version of world JSON.
FORMAT_VERSION: cython.int = 3
