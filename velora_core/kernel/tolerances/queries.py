"""Thresholds of ray casts, shape casts and overlap tests."""

import cython

# In query sizes (see `query_size`). Shapes this near each other touch.
TOUCH_PRECISION: float = 1e-7
# Iteration limit of a shape cast. One that reaches it reports a hit where it has got to.
CAST_ITERATIONS: cython.int = 100
# A cast's last gap is divided by the cosine of its approach to refine the distance, unless the
# cosine is under this and would magnify rounding.
GRAZING_COSINE: float = 0.01
