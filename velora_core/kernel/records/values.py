"""Takes checked values out of a record.

A function whose name ends in `_at` returns `current` if the record lacks the key, or is NULL. So
the same code reads a whole record over the defaults, and an edit over the present settings.
"""

import cython
from cython.cimports.libc.math import INFINITY, floor, sqrt
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.libc.string import memcpy, strlen, strncmp
from cython.cimports.velora_core.kernel.base.algebra import (
    Chars,
    Doubles,
    DoublesRef,
    Pose,
    Quat,
    Text,
    Vec3,
    VectorsRef,
    quat,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.records.document import (
    fail,
    fail_with_numbers,
    fail_with_text,
    first_item,
    has_failed,
    member,
    next_item,
    numbers_of,
    text_of,
)
from cython.cimports.velora_core.kernel.state.records import (
    FLAG_VALUE,
    LIST_VALUE,
    NULL_VALUE,
    NUMBER_VALUE,
    NUMBERS_VALUE,
    OBJECT_VALUE,
    TEXT_VALUE,
    ValueRef,
)
from cython.cimports.velora_core.kernel.tolerances.inputs import (
    LARGEST,
    LARGEST_LOAD,
    UNIT_TOLERANCE,
)


def require(record: ValueRef, key: Text) -> ValueRef:
    found: ValueRef = member(record, key)
    if not found:
        fail_with_text(record, ': "%s" is missing', key)
    return found


def require_each(record: ValueRef, keys: Text) -> cython.void:
    """`keys` are separated by spaces."""
    name: Chars
    while keys[0]:
        length: cython.int = _word_length(keys)
        name.fill(length + 1, 0)
        memcpy(name.ref(0), keys, length)
        require(record, name.ref(0))
        keys += length + (keys[length] != 0)


def _word_length(words: Text) -> cython.int:
    length: cython.int = 0
    while words[length] > 32:
        length += 1
    return length


def unless_null(value: ValueRef) -> ValueRef:
    return value if value and value.kind != NULL_VALUE else cython.NULL


def as_object(value: ValueRef) -> ValueRef:
    if value and value.kind != OBJECT_VALUE:
        fail(value, " must be an object")
        return cython.NULL
    return value


def first_record(record: ValueRef, key: Text) -> ValueRef:
    """The first of a list of objects, which may be left out. `next_record` gives the others."""
    found: ValueRef = member(record, key)
    if found and found.kind != LIST_VALUE and (found.kind != NUMBERS_VALUE or found.count > 0):
        fail(found, " must be a list of objects")
        return cython.NULL
    return as_object(first_item(found))


def next_record(record: ValueRef) -> ValueRef:
    return as_object(next_item(record)) if not has_failed(record) else cython.NULL


def as_text(value: ValueRef) -> Text:
    if value and value.kind != TEXT_VALUE:
        fail(value, " must be a string")
        return cython.NULL
    return text_of(value) if value else cython.NULL


def in_range(place: ValueRef, number: float, low: float, high: float) -> float:
    if low <= number <= high:
        return number
    fail_with_numbers(place, " must be between %g and %g, not %g", low, high, number)
    return low


def as_number(value: ValueRef, current: float, low: float, high: float) -> float:
    if value and value.kind != NUMBER_VALUE:
        fail(value, " must be a number")
        return current
    return in_range(value, value.number, low, high) if value else current


def number_at(record: ValueRef, key: Text, current: float, low: float, high: float) -> float:
    return as_number(member(record, key), current, low, high)


def optional_at(
    record: ValueRef, key: Text, current: float, none: float, low: float, high: float
) -> float:
    """As `number_at`, but null gives `none`."""
    value: ValueRef = member(record, key)
    return none if value and value.kind == NULL_VALUE else as_number(value, current, low, high)


def limit_at(record: ValueRef, key: Text, current: float) -> float:
    """A force, a torque or a distance from 0 up, for which null is infinity."""
    value: ValueRef = member(record, key)
    if value and value.kind == NUMBER_VALUE and value.number == INFINITY:
        return INFINITY
    return optional_at(record, key, current, INFINITY, 0, LARGEST_LOAD)


def as_integer(place: ValueRef, number: float, low: float, high: float) -> float:
    if low <= number <= high and number == floor(number):
        return number
    fail_with_numbers(place, " must be a whole number from %.0f to %.0f, not %g", low, high, number)
    return low


def integer_at(
    record: ValueRef, key: Text, current: cython.int, low: cython.int, high: cython.int
) -> cython.int:
    value: ValueRef = member(record, key)
    if not value:
        return current
    return cython.cast(
        cython.int, as_integer(value, as_number(value, low, -INFINITY, INFINITY), low, high)
    )


def as_flag(value: ValueRef, current: cython.bint) -> cython.bint:
    if value and (value.kind not in (FLAG_VALUE, NUMBER_VALUE) or value.number not in (0, 1)):
        fail(value, " must be true or false")
        return current
    return value.number != 0 if value else current


def flag_at(record: ValueRef, key: Text, current: cython.bint) -> cython.bint:
    return as_flag(member(record, key), current)


def word_index(words: Text, word: Text) -> cython.int:
    """Its place among words that are separated by spaces, or -1."""
    index: cython.int = 0
    while words[0]:
        length: cython.int = _word_length(words)
        if strncmp(words, word, length) == 0 and word[length] == 0:
            return index
        words += length + (words[length] != 0)
        index += 1
    return -1


def as_choice(value: ValueRef, current: cython.int, words: Text) -> cython.int:
    if not value:
        return current
    index: cython.int = word_index(words, text_of(value)) if value.kind == TEXT_VALUE else -1
    if index < 0:
        fail_with_text(value, " must be one of: %s", words)
    return current if index < 0 else index


def choice_at(record: ValueRef, key: Text, current: cython.int, words: Text) -> cython.int:
    return as_choice(member(record, key), current, words)


def as_numbers(value: ValueRef, count: cython.int, largest: float) -> cython.p_double:
    """A list of exactly `count` numbers, or NULL."""
    if not value:
        return cython.NULL
    if value.kind != NUMBERS_VALUE or value.count != count:
        fail_with_numbers(value, " must be a list of %g numbers", count, 0, 0)
        return cython.NULL
    index: cython.int
    for index in range(count):
        in_range(value, numbers_of(value)[index], -largest, largest)
    return numbers_of(value) if not has_failed(value) else cython.NULL


def as_vector(value: ValueRef, current: Vec3, largest: float) -> Vec3:
    parts: cython.p_double = as_numbers(value, 3, largest)
    return vec3(parts[0], parts[1], parts[2]) if parts else current


def vector_at(record: ValueRef, key: Text, current: Vec3) -> Vec3:
    return as_vector(member(record, key), current, LARGEST)


def direction_at(record: ValueRef, key: Text, current: Vec3) -> Vec3:
    given: Vec3 = vector_at(record, key, current)
    if given.length() < 1e-100:
        fail(member(record, key), " is a zero vector, which has no direction")
        return current
    length: float = given.length()
    if abs(length - 1) < UNIT_TOLERANCE:
        return given
    return vec3(given.x / length, given.y / length, given.z / length)


def unit_rotation(parts: cython.p_double) -> Quat:
    """From x, y, z and w. A zero quaternion stays zero."""
    given: Vec3 = vec3(parts[0], parts[1], parts[2])
    length: float = sqrt(given.length_squared() + parts[3] * parts[3])
    if length < 1e-9:
        return quat(splat3(0), 0)
    if abs(length - 1) < UNIT_TOLERANCE:
        return quat(given, parts[3])
    return quat(vec3(given.x / length, given.y / length, given.z / length), parts[3] / length)


def checked_rotation(place: ValueRef, parts: cython.p_double) -> Quat:
    rotation: Quat = unit_rotation(parts)
    if rotation.w == 0 and rotation.v.length_squared() == 0:
        fail(place, " is a zero quaternion; no rotation is [0, 0, 0, 1]")
        rotation.w = 1
    return rotation


def rotation_at(record: ValueRef, key: Text, current: Quat) -> Quat:
    parts: cython.p_double = as_numbers(member(record, key), 4, LARGEST)
    return checked_rotation(member(record, key), parts) if parts else current


def identity_pose() -> Pose:
    pose: Pose
    pose.position, pose.rotation = splat3(0), quat(splat3(0), 1)
    return pose


def pose_in(record: ValueRef, current: Pose) -> Pose:
    current.position = vector_at(record, "position", current.position)
    current.rotation = rotation_at(record, "rotation", current.rotation)
    return current


def read_rows(value: ValueRef, width: cython.int, largest: float, out: DoublesRef) -> cython.int:
    """Append numbers that are in rows of `width`, or in one flat list. Returns how many rows."""
    index: cython.int
    if not value:
        return 0
    if value.kind == NUMBERS_VALUE and value.count % width == 0:
        for index in range(value.count):
            out.append(in_range(value, numbers_of(value)[index], -largest, largest))
    elif value.kind != LIST_VALUE:
        fail_with_numbers(value, " must be numbers in rows of %g", width, 0, 0)
    item: ValueRef = first_item(value)
    while item and not has_failed(value):
        parts: cython.p_double = as_numbers(item, width, largest)
        for index in range(width if parts else 0):
            out.append(parts[index])
        item = next_item(item)
    return 0 if has_failed(value) else out.size() // width


def read_vectors(value: ValueRef, points: VectorsRef) -> cython.void:
    numbers: Doubles
    index: cython.int
    for index in range(read_rows(value, 3, LARGEST, cython.address(numbers))):
        points.append(vec3(numbers[3 * index], numbers[3 * index + 1], numbers[3 * index + 2]))


def layers_at(record: ValueRef, key: Text, current: uint32_t) -> uint32_t:
    """A bit for each layer in a list, or for a single one."""
    value: ValueRef = member(record, key)
    if not value:
        return current
    mask: uint32_t = 0
    one: uint32_t = 1
    index: cython.int
    if value.kind == NUMBERS_VALUE:
        for index in range(value.count):
            mask |= one << cython.cast(
                cython.int, as_integer(value, numbers_of(value)[index], 0, 31)
            )
    elif value.kind != NULL_VALUE:
        mask = one << integer_at(record, key, 0, 0, 31)
    return mask


def free_axes_at(record: ValueRef, key: Text, current: Vec3) -> Vec3:
    """From locked axes, as "xz", three flags or one: 0 for each that is locked, and 1 otherwise."""
    value: ValueRef = member(record, key)
    if not value:
        return current
    locked: Vec3 = splat3(0)
    index: cython.int
    if value.kind == TEXT_VALUE:
        for index in range(cython.cast(cython.int, strlen(text_of(value)))):
            axis: cython.int = text_of(value)[index] - ord("x")
            if not 0 <= axis < 3:
                fail(value, ' must be some of "xyz"')
            locked = locked.max(unit_axis(axis))
    elif value.kind == NUMBERS_VALUE:
        locked = as_vector(value, locked, 1)
        for index in range(3):
            as_integer(value, locked.at(index), 0, 1)
    elif value.kind == LIST_VALUE and value.count == 3:
        item: ValueRef = first_item(value)
        for index in range(3):
            locked += unit_axis(index) * as_flag(item, False)
            item = next_item(item)
    else:
        locked = splat3(as_flag(value, False))
    return splat3(1) - locked
