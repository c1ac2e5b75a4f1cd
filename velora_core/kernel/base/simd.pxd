# Cython's view of include/simd.h and include/processor.h.

from velora_core.kernel.base.algebra cimport Vec3

cdef extern from "simd.h" namespace "velora" nogil:
    cdef cppclass Wide:
        float get(int)
        void set(int, float)
        Wide operator+(Wide)
        Wide operator-(Wide)
        Wide operator*(Wide)
        Wide operator/(Wide)
        Wide operator-()
        Wide min(Wide)
        Wide max(Wide)
        Wide sqrt()
        Wide abs()
        Wide flushed(Wide)
        Wide greater(Wide)
        Wide mask_or(Wide)
        Wide where(Wide)
        Wide unless(Wide)
        Wide select(Wide, Wide)
        bint any()
        int bits()
        Vec3 linear()
        Vec3 angular()

    cdef cppclass WideVec:
        Wide x, y, z
        WideVec operator+(WideVec)
        WideVec operator-(WideVec)
        WideVec operator-()
        WideVec operator*(Wide)
        WideVec mul_elements(WideVec)
        Wide dot(WideVec)
        WideVec cross(WideVec)
        Wide length_squared()
        WideVec reject(WideVec)

    cdef cppclass WideSym:
        Wide xx, yy, zz, xy, xz, yz
        WideSym operator+(WideSym)
        WideVec apply(WideVec)

    cdef cppclass WideQuat:
        WideVec v
        Wide w
        WideQuat operator*(WideQuat)
        WideQuat inverse()
        WideQuat scaled(Wide)
        Wide length_squared()
        WideVec apply(WideVec)
        WideVec apply_inverse(WideVec)
        WideVec displacement_of(WideVec)

    cdef cppclass Rows:
        WideVec linear
        Wide scalar
        WideVec angular

    cdef cppclass LanePointers:
        void* first()
        void set(int, void*)
        WideQuat read(void*)
        void write(void*, WideQuat)

    Wide wide(float)
    Wide row(Vec3, double, Vec3)
    WideVec wide_vec(Wide, Wide, Wide)
    WideVec wide_zeros()
    WideSym wide_sym(WideVec, WideVec)
    WideQuat wide_quat(WideVec, Wide)
    Wide reciprocal(Wide)
    WideSym scaled_inverse(WideVec, WideVec, WideVec, Wide)
    WideVec clamp_length(WideVec, Wide)
    WideVec select_vec(Wide, WideVec, WideVec)
    int packed_index(int, int)
    void set_mask(Wide*, int)
    void set_lane(WideVec*, int, Vec3)
    Vec3 get_lane(WideVec*, int)
    int row_offset(int)
    Rows gather(Wide*, int*)
    void scatter(Wide*, int*, Rows)
    void add_to_rows(Wide*, int*, Rows)
    void scatter_half(Wide*, int*, int, WideQuat)

cdef extern from "processor.h" namespace "velora" nogil:
    cdef cppclass StandardFloatMode:
        void start()

    bint has_avx2()

ctypedef Wide* WideRef
ctypedef WideQuat* WideQuatRef
ctypedef WideSym* WideSymRef
ctypedef Rows* RowsRef
ctypedef LanePointers* LanePointersRef
