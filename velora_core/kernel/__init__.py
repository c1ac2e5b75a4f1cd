"""The rigid-body engine, compiled by Cython. Private: nothing in here is promised to stay as it is.

`step.py` lists the stages of a step, and is the place to start. Each line below imports only from
the lines under it.

    bindings         Python objects to kernel state and back
    level            loading, ids and edits, for C and JavaScript
    advance          the fixed-step loop
    records          settings, from records in the form of world JSON
    behaviors        keyframes, input, carrying, trigger actions, fields, water, air and wheels
    properties       the properties of a world, a body and a collider
    step, editing    one step; changes between steps
    solver           jobs, substeps and their adaptive count
    bonds            glue: clusters, stress and breaking
    character        the character controller
    events           collision and trigger events
    contact_solver   contact constraints
    joints           joint constraints
    islands          islands, sleep, graph colouring
    queries          ray casts, shape casts, overlaps
    collision        broad phase, narrow phase, continuous collision detection (CCD)
    bodies           waking, integration, work order
    state            the structs of a world
    fracture         cutting a solid into Voronoi cells
    decomposition    convex decomposition
    geometry         shapes, GJK, EPA, quickhull, BVH
    base             algebra, SIMD, the thread pool
    tolerances, tuning
"""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

_FOLDER = Path(__file__).parent
_UNITS = [_FOLDER / f"{name}_unit" for name in ("scalar", "simd", "behavior", "decomposition")]
_UNITS += _FOLDER.glob("bindings/[!_]*.py")

# A module that was not compiled would be imported as plain Python, and fail obscurely.
for _source in _UNITS:
    if not any(_source.with_name(_source.stem + suffix).exists() for suffix in EXTENSION_SUFFIXES):
        raise ImportError(
            f"Velora's kernel is not compiled for this platform ({_source.stem} is missing). "
            "In a checkout, run `uv sync --reinstall-package velora-physics`."
        )
