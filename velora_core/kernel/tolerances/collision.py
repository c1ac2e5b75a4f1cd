"""Thresholds of the broad phase, the narrow phase and continuous collision detection (CCD)."""

import cython

# A step refuses to hold more broad-phase pairs than this, which bounds its memory.
MAX_PAIRS: cython.int = 3000000
# Added to MAX_PAIRS for each collider, so that a large sparse world is not refused.
MAX_PAIRS_PER_COLLIDER: cython.int = 32
# In pair sizes. Points nearer than this become contacts even at rest, so that a small push finds
# them already there.
SPECULATIVE_MARGIN: float = 0.02
# In substeps: how far past the step's end motion is predicted, as the solver's last pass looks a
# little beyond it.
PREDICTION_SUBSTEPS: float = 0.2
# In pair sizes. A manifold is reused until its pair has moved this far ("contact recycling", from
# Box3D).
RECYCLE_DISTANCE: float = 0.004
# The same for a broken piece, whose shape is rough anyway.
DEBRIS_RECYCLE_DISTANCE: float = 0.04
# In pair sizes. Two broken pieces that are farther apart get only their nearest point.
DEBRIS_TOUCH: float = 0.01
# Two broken pieces that move together get a contact within only this share of their travel. If one
# is stopped they overlap for a step, which does not show in rubble.
DEBRIS_LOOKAHEAD: float = 0.15
# In pair sizes. Parts of broken pieces that overlap by more may have crossed each other.
CROSSED_DEPTH: float = 0.05
# RECYCLE_DISTANCE for curved shapes, on which a reused point lags the true one and acts as rolling
# resistance.
ROUND_RECYCLE_DISTANCE: float = 0.0001
# In pair sizes. Up to this depth a pair that had a contact follows its last normal, and does not
# search for another way out.
TRACKED_DEPTH: float = 0.15
# In pair sizes. A pair that moves farther in a step gets the normal at its time of impact. The
# present normal would deflect a bullet that only flies past.
SWEPT_CONTACT_TRAVEL: float = 0.1
# Iteration limit of the search for a fast pair's time of impact.
ADVANCEMENT_ITERATIONS: cython.int = 16
# The slope by which a shape may tilt in a step is this times its approach over its radius. The
# excess over 1 allows for speed gained in the step.
TILT_PER_APPROACH: float = 1.5
# The cap on the slope by which a shape may tilt in a step. Vertices that would touch only after
# more wait for the next step.
MAX_TILT: float = 0.3
# If neither shape has a face within 84 degrees of the normal, clipping is ill-conditioned, and
# GJK's one point is used.
MIN_FACE_COSINE: float = 0.1
# Two segments within 8 degrees of parallel touch at two points, so that logs lie still.
PARALLEL_COSINE_SQUARED: float = 0.98
# A slope. A round cap that may tilt by more in a step gets four extra points, or a falling coin
# would sink between the first four.
MIN_CAP_TILT: float = 0.02
# Mesh contacts within about 2 degrees of each other share a manifold, unless they are a sphere's.
CLUSTER_COSINE: float = 0.9994
# A new manifold inherits the forces of an old one whose normal is within 26 degrees.
WARM_START_COSINE: float = 0.9
# In slops. A new point this near an old one is the same point, and inherits its force.
POINT_MATCH_SLOPS: cython.int = 4
# Two floor tiles within about 0.8 degrees of each other are coplanar.
COPLANAR_COSINE: float = 0.9999
# In metres: the most that a tile may stand above its neighbours and not stop what slides over them.
# It absorbs the errors of modelling, and the sag of a contact. A small body is allowed less.
FLUSH_HEIGHT: float = 0.001
# A dynamic body of several colliders is treated as a floor by bodies with a radius this many times
# smaller. A heap of like bodies is thus spared the second pass over ghost contacts.
FLOOR_SIZE_RATIO: float = 2.0
# How many of a hull's faces are tried as the plane along which it slides on a dynamic body. A
# bevelled plank has its top and its bottom among them.
LARGEST_FACES: cython.int = 4
# A normal more than 45 degrees from a face's belongs to a side or an open edge, not to the face.
SIDE_COSINE: float = 0.7
# In pair sizes. A shape whose centre is this near a triangle's plane is in front of it, so a body
# that is added at the height of a floor comes up.
FRONT_BIAS: float = 1e-4
# At an inactive edge a triangle pushes along its own normal, unless the true normal opposes that by
# more than this. The shape is then on its other side.
BACK_FACE_COSINE: float = 0.3
# With fewer triangles, testing each is cheaper than building a mesh patch.
PATCH_MIN_TRIANGLES: cython.int = 4
# A hull with more vertices is tested against each near triangle, as too many of them are low.
PATCH_MAX_VERTICES: cython.int = 256
# Triangles are culled in single precision. This fraction of their distance allows for its rounding.
CULLING_PRECISION: float = 2e-6
# In pair sizes: the most that a shape may move along a patch in a step. The patch test does not
# search for a time of impact.
PATCH_MAX_TRAVEL: float = 0.15
# A slope. A feature that would touch a patch after this much more tilt than predicted is a contact.
PATCH_TILT_MARGIN: float = 0.03
# A cylinder's cap may come to lie flat on a patch if it is within this many times that tilt of it.
MAX_FLAT_CAP_TILT: float = 4.0
# In pair sizes. For events, a pair that carries no force touches once it is this near, and until it
# is SLOP apart.
TOUCH_DISTANCE: float = 0.0002
# In collider thicknesses. A body that moves farther in a step is swept. Under a half, so that no
# centre crosses a thin wall unswept.
CCD_TRAVEL: float = 0.3
# In collider thicknesses: the depth at which CCD stops a body. Any less would stop bodies whose
# contacts the solver is already handling.
CCD_PENETRATION: float = 0.15
# In collider radii. For CCD_PENETRATION a thin plate counts as this thick, if the obstacle is at
# least as thick, since it cannot cross such an obstacle.
CCD_SHEET_DEPTH: float = 0.05
# In collider thicknesses: how near to an obstacle CCD lets a collider's centre come. It is a little
# less than MAX_PENETRATION leaves, so that a load that is held there is not stopped in every step.
CCD_CLEARANCE: float = 0.2
# How many obstacles that move differently may stop a body in one step.
CCD_STOPS: cython.int = 4
# How many surfaces a stopped body may slide along in one step. A corner has three.
CCD_SLIDES: cython.int = 4
# A dynamic body holds in those whose radius is this many times smaller. Like bodies, such as the
# links of a chain, are left to the solver.
CONTAINER_SIZE_RATIO: float = 1.2
# CCD reports a hit once less than this fraction of the allowed penetration is left.
CCD_HIT_FRACTION: float = 0.25
# Iteration limit of CCD. A body that reaches it is stopped where the search had got to.
CCD_ITERATIONS: cython.int = 200
# A body with nothing near is not swept if it left its predicted AABB by less than this fraction of
# CCD_PENETRATION.
CCD_SKIP_FRACTION: float = 0.4
# A slope: the most by which one collider's support plane may be tilted against another's.
MAX_PLANE_TILT: float = 0.01
# A body surrounds a shaft if this many of its parts touch it, and the mean of their normals is
# shorter than MAX_BORE_BIAS.
MIN_BORE_PARTS: cython.int = 8
MAX_BORE_BIAS: float = 0.5
# A body is a pebble to one that is this many times as thick as its radius.
PEBBLE_SIZE_RATIO: float = 4.0
# In pair sizes: the most depth that pushes on a pebble. It is well under MAX_PENETRATION.
MAX_PEBBLE_DEPTH: float = 0.12
