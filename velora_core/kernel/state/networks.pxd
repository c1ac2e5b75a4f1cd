# The elastic network of one cluster: see bonds/equilibrium.py. All of it is scratch.
#
# It is in single precision, which halves its size and lets a vector fill one SIMD register. To keep
# enough digits, a node's motion and load are about its own *centre*, which is `inverse.point`.

from velora_core.kernel.base.algebra cimport (
    Array, Doubles, Float3, Float6, FloatSym3, IndexLists, Ints, Vec6
)
from velora_core.kernel.base.threads cimport ThreadPool

# As `PointSpring`.
cdef struct Spring:
    Float3 point
    FloatSym3 angular
    float stiffness

# A node of the multigrid hierarchy: a piece, or on a coarser grid a rigid group of pieces.
cdef struct Node:
    Float6 load, motion
    Spring inverse  # of the diagonal block
    int first_link, end_link
    int parent  # on the next grid, or -1
    int strongest  # the link

# What a node needs only while the grids are set up.
cdef struct NodeSprings:
    Spring mass, ground, diagonal

cdef struct Link:
    Spring spring
    int a, b  # nodes; a < b

# The nodes are numbered part by part, and those of the *border* come last. No link joins two parts,
# so workers can sweep them at the same time.
cdef cppclass Grid:
    Array[Node] nodes
    Array[NodeSprings] springs  # by node
    Array[Link] links  # sorted by a
    int part_count
    Ints starts  # the first node of each part, that of the border, and the number of nodes
    Ints border_links  # those from a part to the border
    Ints node_of  # by piece, or by group in the order of their making
    Array[Float6] pulls  # by node: see `_restrict_task`

# The vectors of the conjugate gradient method, for one node of the finest grid.
cdef struct Iterate:
    Float6 motion, residual, direction, product
    Spring own  # to the ground, with the shift times its mass

cdef cppclass Network:
    Array[Grid] grids  # the finest first; they keep their storage when the network is outdated
    int grid_count  # those in use, or 0 if it is outdated
    Array[Link] unsorted
    Array[NodeSprings] unsorted_springs
    Ints keys, places
    IndexLists groups
    Array[Iterate] iterates
    Array[Vec6] motions  # the solution, by piece, about the cluster's centre
    double unit  # the iterates' unit of load, which keeps them within the range of a float
    double shift  # the factor of the mass matrix that is added to the stiffness matrix
    double rho  # residual . preconditioned residual, in the last iteration
    double energy  # load . motion
    # For parallel loops: the pool or NULL, their arguments, and a result for each of their items.
    ThreadPool* pool
    Grid* grid
    double factor
    Doubles results

ctypedef Spring* SpringRef
ctypedef Node* NodeRef
ctypedef NodeSprings* NodeSpringsRef
ctypedef Link* LinkRef
ctypedef Grid* GridRef
ctypedef Iterate* IterateRef
ctypedef Network* NetworkRef
ctypedef void (*NetworkTask)(Network*, int, int, int) noexcept nogil

cdef extern from "thread_pool.h" nogil:
    void parallel_for_network "velora::parallel_for"(
        ThreadPool*, NetworkTask, Network*, int, int, int
    )
