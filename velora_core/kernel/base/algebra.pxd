# Cython's view of include/algebra.h, array.h, float3.h and point_blocks.h.

cdef extern from "algebra.h" namespace "velora" nogil:
    cdef cppclass Vec3:
        double x, y, z
        Vec3 operator+(Vec3)
        Vec3 operator-(Vec3)
        Vec3 operator-()
        Vec3 operator*(double)
        Vec3 mul_elements(Vec3)
        double dot(Vec3)
        Vec3 cross(Vec3)
        double length_squared()
        double length()
        double at(int)
        Vec3 normalized_or(Vec3)
        Vec3 reject(Vec3)
        Vec3 perpendicular()
        Vec3 abs()
        Vec3 flushed(double)
        Vec3 min(Vec3)
        Vec3 max(Vec3)
        int longest_axis()

    cdef cppclass Vec6:
        Vec3 linear, angular
        Vec6 operator+(Vec6)
        Vec6 operator-(Vec6)
        Vec6 operator*(double)
        double dot(Vec6)

    cdef cppclass Packed3:
        float x, y, z
        Vec3 unpack()

    cdef cppclass Sym3:
        double xx, yy, zz, xy, xz, yz
        Vec3 apply(Vec3)

    cdef cppclass Mat3:
        Vec3 x, y, z
        Vec3 apply(Vec3)
        Vec3 apply_inverse(Vec3)
        Vec3 column(int)
        Mat3 abs()
        Sym3 transform(Sym3)

    cdef cppclass Quat:
        Vec3 v
        double w
        Quat operator*(Quat)
        Quat inverse()
        Quat normalized()
        Vec3 apply(Vec3)
        Vec3 apply_inverse(Vec3)
        Mat3 matrix()

    cdef cppclass Pose:
        Vec3 position
        Quat rotation
        Vec3 apply(Vec3)
        Vec3 apply_inverse(Vec3)
        Pose operator*(Pose)
        Pose relative_to(Pose)

    cdef cppclass AABB:
        Vec3 low, high
        bint overlaps(AABB)
        bint contains(AABB)
        double distance_squared(Vec3)
        AABB merged(AABB)
        AABB including(Vec3)
        AABB expanded(double)
        AABB swept(Vec3)
        Vec3 center()
        Vec3 size()

    Vec3 vec3(double, double, double)
    Vec3 splat3(double)
    Vec3 unit_axis(int)
    Vec6 vec6(Vec3, Vec3)
    Packed3 pack(Vec3)
    Sym3 sym3(double, double, double, double, double, double)
    Quat quat(Vec3, double)
    AABB aabb_around(Vec3, Vec3)
    AABB empty_aabb()
    unsigned long long hash_multiplier(int)

cdef extern from "array.h" namespace "velora" nogil:
    cdef cppclass Array[T]:
        int size()
        T& operator[](int)
        T* ref(int)
        T* begin()
        T* end()
        T* add()
        void append(T)
        T pop()
        void reset(int)
        void resize(int)
        void reserve_scratch(int)
        void fill(int, T)
        void release()
        void clear()
        void take_from(Array[T]*)
        void swap(Array[T]*)
        void sort_by_key()
        void stable_sort_by_key()
        T* place_of(unsigned long long)
        T* find(unsigned long long)
        void add_by_key(unsigned long long)
        void remove(T*)

    cdef cppclass Owned[T]:
        T* get()
        T* make()

    cdef cppclass Names:
        int find(const char*, int)
        void set(const char*, int, int)
        void erase(const char*, int)

cdef extern from "float3.h" namespace "velora" nogil:
    cdef cppclass Float3:
        Float3 operator+(Float3)
        Float3 operator-(Float3)
        Float3 operator*(float)
        Float3 mul_elements(Float3)
        Float3 yzx()
        Float3 zxy()
        Float3 cross(Float3)
        double sum()
        Vec3 unpack()

    cdef cppclass Float6:
        Float3 linear, angular
        Float6 operator+(Float6)
        Float6 operator-(Float6)
        Float6 operator*(float)
        Float3 products(Float6)

    cdef cppclass FloatSym3:
        Float3 diagonal, others
        Float3 apply(Float3)
        Sym3 unpack()

    Float3 float3(Vec3)
    Float6 float6(Float3, Float3)
    Float6 zero_float6()
    FloatSym3 float_sym3(Sym3)

cdef extern from "point_blocks.h" namespace "velora" nogil:
    cdef cppclass PointBlock:
        void set(int, Vec3)
        Vec3 get(int)

    int farthest_point(PointBlock*, int, Vec3)

cdef extern from *:
    ctypedef long long Int128 "__int128"
    int lowest_bit "__builtin_ctzll"(unsigned long long) nogil
    int leading_zeros "__builtin_clz"(unsigned int) nogil

cdef struct SortEntry:
    double key
    int index

ctypedef Array[int] Ints
ctypedef Array[double] Doubles
ctypedef Array[char] Chars
ctypedef Array[Vec3] Vectors
ctypedef Array[Pose] Poses
ctypedef Array[SortEntry] SortEntries

# Lists of indices, stored end to end: list i is items[start[i]:start[i + 1]].
cdef cppclass IndexLists:
    Ints start, items

ctypedef IndexLists* IndexListsRef
ctypedef Ints* IntsRef
ctypedef Vectors* VectorsRef
ctypedef SortEntry* SortEntryRef
ctypedef Vec3* Vec3Ref
ctypedef Vec6* Vec6Ref
ctypedef Pose* PoseRef
ctypedef Doubles* DoublesRef
ctypedef Chars* CharsRef
ctypedef Names* NamesRef
ctypedef const char* Text  # UTF-8, ending in a zero byte
