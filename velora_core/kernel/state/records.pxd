# A record is plain data in the form of world JSON. C and JavaScript give it as text, and Python as
# its own lists and dictionaries.

from libc.stdint cimport uint32_t
from velora_core.kernel.base.algebra cimport Array, Chars, Doubles, Names, Owned, Pose, Vec3
from velora_core.kernel.geometry.types cimport Shape, ShapeData

# `Value.kind`. A list that holds only numbers, or nothing, is packed as NUMBERS_VALUE.
cdef enum:
    NULL_VALUE, FLAG_VALUE, NUMBER_VALUE, TEXT_VALUE, NUMBERS_VALUE, LIST_VALUE, OBJECT_VALUE

cdef enum:
    ERROR_LENGTH = 512

cdef struct Value:
    void* document
    int kind
    bint was_read
    int parent, next  # indices among the values, or -1
    int key  # where its key starts in the text, or -1
    int first, last, count  # its items, among the values or the numbers; or its place in the text
    double number  # of a flag too

# Only the first error is kept. Reading goes on after it with default values.
cdef cppclass Document:
    Array[Value] values  # the first is the root
    Chars text
    Doubles numbers
    bint is_strict  # a key that is not read is an error
    bint is_trial  # it is only checked, and changes nothing
    bint failed
    char error[ERROR_LENGTH]

cdef struct Parser:
    Document* document
    const char* start
    const char* at
    const char* end

# The hulls and meshes that have been built from records.
cdef cppclass GeometryStore:
    Array[Owned[ShapeData]] owned
    Array[int] users  # how many colliders have each

# Those of one record's "geometries", by key, and by key and scale once they are built.
cdef cppclass GeometryIndex:
    GeometryStore* store
    Value* table
    Names records, built

cdef struct ColliderSettings:
    Shape shape
    Vec3 center  # as in `ShapeData`
    int geometry  # its index in the store, or -1 for a primitive
    double capsule_height  # as it was given, or 0 for another shape
    int axis  # of its own frame, along which the shape's y lies
    Pose pose
    double friction, restitution, rolling_resistance
    Vec3 surface_velocity
    uint32_t layers, collides_with
    bint trigger, enabled

ctypedef Value* ValueRef
ctypedef Document* DocumentRef
ctypedef Parser* ParserRef
ctypedef GeometryStore* GeometryStoreRef
ctypedef GeometryIndex* GeometryIndexRef
ctypedef ColliderSettings* ColliderSettingsRef

cdef inline DocumentRef document_of(ValueRef value) noexcept nogil:
    return <DocumentRef>value.document
