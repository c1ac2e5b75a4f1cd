"""Builds a tree of values, and keeps the first error in it together with its place."""

import cython
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.string import memcpy, strcmp, strlen
from cython.cimports.velora_core.kernel.base.algebra import Text
from cython.cimports.velora_core.kernel.state.records import (
    ERROR_LENGTH,
    LIST_VALUE,
    NUMBER_VALUE,
    NUMBERS_VALUE,
    OBJECT_VALUE,
    TEXT_VALUE,
    DocumentRef,
    Value,
    ValueRef,
    document_of,
)


def add_text(document: DocumentRef, text: Text, length: cython.int) -> cython.int:
    """Returns where it starts in `document.text`."""
    start: cython.int = document.text.size()
    document.text.resize(start + length + 1)
    memcpy(document.text.ref(start), text, length)
    return start


def add_value(
    document: DocumentRef, parent: cython.int, key: cython.int, kind: cython.int
) -> cython.int:
    """Add a value after its parent's others, and return its index. `key` is from `add_text`."""
    if parent >= 0 and document.values[parent].kind == NUMBERS_VALUE:
        _unpack(document, parent)
    index: cython.int = document.values.size()
    value: ValueRef = document.values.add()
    value.document, value.kind, value.parent, value.key = document, kind, parent, key
    value.next = value.last = -1
    value.first = document.numbers.size() if kind == NUMBERS_VALUE else -1
    if parent >= 0:
        owner: ValueRef = document.values.ref(parent)
        if owner.count == 0:
            owner.first = index
        else:
            document.values[owner.last].next = index
        owner.last = index
        owner.count += 1
    return index


def add_number(
    document: DocumentRef, parent: cython.int, key: cython.int, number: float
) -> cython.void:
    """A list starts as NUMBERS_VALUE, and stays packed while it gets only numbers."""
    if parent >= 0 and document.values[parent].kind == NUMBERS_VALUE:
        document.numbers.append(number)
        document.values[parent].count += 1
    else:
        index: cython.int = add_value(document, parent, key, NUMBER_VALUE)
        document.values[index].number = number


def _unpack(document: DocumentRef, index: cython.int) -> cython.void:
    packed: Value = document.values[index]
    document.values[index].kind, document.values[index].count = LIST_VALUE, 0
    item: cython.int
    for item in range(packed.count):
        add_number(document, index, -1, document.numbers[packed.first + item])


def copy_value(
    document: DocumentRef, parent: cython.int, key: cython.int, value: ValueRef
) -> cython.void:
    """Add a deep copy of another document's value."""
    if value.kind == NUMBER_VALUE:
        add_number(document, parent, key, value.number)
        return
    index: cython.int = add_value(document, parent, key, value.kind)
    document.values[index].number = value.number
    place: cython.int
    if value.kind == TEXT_VALUE:
        document.values[index].first = add_text(document, text_of(value), strlen(text_of(value)))
    elif value.kind == NUMBERS_VALUE:
        for place in range(value.count):
            add_number(document, index, -1, numbers_of(value)[place])
    item: ValueRef = first_item(value)
    while item:
        place = add_text(document, key_of(item), strlen(key_of(item))) if item.key >= 0 else -1
        copy_value(document, index, place, item)
        item = next_item(item)


def first_item(value: ValueRef) -> ValueRef:
    """Of an object, or of a list that is not packed. Otherwise NULL."""
    if value and value.kind >= LIST_VALUE and value.count > 0:
        return document_of(value).values.ref(value.first)
    return cython.NULL


def next_item(value: ValueRef) -> ValueRef:
    return document_of(value).values.ref(value.next) if value.next >= 0 else cython.NULL


def key_of(value: ValueRef) -> Text:
    return document_of(value).text.ref(value.key)


def text_of(value: ValueRef) -> Text:
    return document_of(value).text.ref(value.first)


def numbers_of(value: ValueRef) -> cython.p_double:
    return document_of(value).numbers.ref(value.first)


def member(record: ValueRef, key: Text) -> ValueRef:
    """An object's value for a key, or NULL. The last one counts if the key is repeated."""
    found: ValueRef = cython.NULL
    item: ValueRef = first_item(record) if record and record.kind == OBJECT_VALUE else cython.NULL
    while item:
        if key_of(item)[0] == key[0] and strcmp(key_of(item), key) == 0:
            found, item.was_read = item, True
        item = next_item(item)
    return found


def has_failed(value: ValueRef) -> cython.bint:
    return document_of(value).failed


def accepts(record: ValueRef) -> cython.bint:
    """Call once all of a record has been read. Returns whether its changes are to be made."""
    if document_of(record).is_strict:
        _refuse_unread(record)
    return not (has_failed(record) or document_of(record).is_trial)


def _refuse_unread(record: ValueRef) -> cython.void:
    item: ValueRef = first_item(record)
    while item:
        if item.key >= 0 and not item.was_read:
            fail(item, " is not a setting that can be changed")
        _refuse_unread(item)
        item = next_item(item)


def fail(value: ValueRef, problem: Text) -> cython.void:
    """`problem` goes on from the value's place, so it starts with a space or a colon."""
    fail_with_text(value, "%s", problem)


def fail_with_text(value: ValueRef, pattern: Text, text: Text) -> cython.void:
    if not has_failed(value):
        used: cython.int = _start_error(value)
        snprintf(document_of(value).error + used, ERROR_LENGTH - used, pattern, text)


def fail_with_numbers(value: ValueRef, pattern: Text, a: float, b: float, c: float) -> cython.void:
    if not has_failed(value):
        used: cython.int = _start_error(value)
        snprintf(document_of(value).error + used, ERROR_LENGTH - used, pattern, a, b, c)


def _start_error(value: ValueRef) -> cython.int:
    document: DocumentRef = document_of(value)
    document.failed, document.error[0] = True, 0
    if value.parent < 0 and value.key < 0:
        _append(document, "%s", "the record")
    _append_place(value)
    return strlen(document.error)


def _append(document: DocumentRef, pattern: Text, text: Text) -> cython.void:
    used: cython.int = strlen(document.error)
    snprintf(document.error + used, max(ERROR_LENGTH // 2 - used, 1), pattern, text)


def _append_place(value: ValueRef) -> cython.void:
    """As in: bodies[3] ('Crate'): colliders[0]: friction"""
    document: DocumentRef = document_of(value)
    if value.parent >= 0:
        _append_place(document.values.ref(value.parent))
    if value.key >= 0:
        _append(document, "%s", ": " if document.error[0] else "")
        _append(document, "%.60s", key_of(value))
    elif value.parent >= 0:
        index: cython.int = 0
        item: ValueRef = first_item(document.values.ref(value.parent))
        while item != value:
            item, index = next_item(item), index + 1
        used: cython.int = strlen(document.error)
        snprintf(document.error + used, max(ERROR_LENGTH // 2 - used, 1), "[%d]", index)
        label: ValueRef = member(value, "name")
        if not label or label.kind != TEXT_VALUE:
            label = member(value, "id")
        if label and label.kind == TEXT_VALUE:
            _append(document, " ('%.40s')", text_of(label))
