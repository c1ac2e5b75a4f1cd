from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport PairRef
from velora_core.kernel.state cimport (
    ApproachRef,
    BodyRef,
    CandidateRef,
    ContactRef,
    LinkRef,
    ManifoldRef,
    OutlineRef,
    PatchRef,
    StoreRef,
    WorkspaceRef
)

cdef double size_of(StoreRef store, LinkRef link) noexcept nogil
cdef Vec3 velocity_at(BodyRef body, Vec3 point) noexcept nogil
cdef void place(StoreRef store, LinkRef link, ManifoldRef manifold, PatchRef patch) noexcept nogil
cdef Vec3 point_of(StoreRef store, LinkRef link, PatchRef patch, int index) noexcept nogil
cdef bint is_loaded(ContactRef contact) noexcept nogil
cdef bint is_touching(ManifoldRef manifold, PatchRef patch, double within) noexcept nogil
cdef void build_manifolds(
    ContactRef contact, PairRef pair, ApproachRef approach, WorkspaceRef work
) noexcept nogil
cdef void _keep(ManifoldRef manifold, CandidateRef candidate, Vec3 origin) noexcept nogil
cdef void _spread(
    ManifoldRef manifold, CandidateRef deepest, PairRef pair, WorkspaceRef work
) noexcept nogil
cdef bint _widen(OutlineRef outline, double highest, double least, WorkspaceRef work) noexcept nogil
cdef void _drop_raised_neighbour(OutlineRef outline, double level) noexcept nogil
cdef void _inherit(ManifoldRef manifold, double slop, WorkspaceRef work) noexcept nogil
cdef void _share_load(ManifoldRef manifold, double load, Vec3 center, double slop) noexcept nogil
