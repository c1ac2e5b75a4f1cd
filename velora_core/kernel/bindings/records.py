"""Gives Python's plain data to the kernel's readers, and raises what they find wrong with it."""

from typing import Any

import cython
import numpy as np
from cython.cimports.velora_core.kernel.records.document import add_number, add_text, add_value
from cython.cimports.velora_core.kernel.state.records import (
    FLAG_VALUE,
    NULL_VALUE,
    NUMBERS_VALUE,
    OBJECT_VALUE,
    TEXT_VALUE,
    DocumentRef,
    ValueRef,
)

from velora_core._errors import InvalidValueError


class Record:
    """Arrays are flattened. Any other object that is not plain data stands for its attributes."""

    if not cython.compiled:
        document: Any

    def __init__(self, value: Any) -> None:
        add_object(cython.address(self.document), -1, -1, value)

    def root(self) -> ValueRef:
        return self.document.values.ref(0)

    def require_valid(self) -> cython.int:
        if self.document.failed:
            error: bytes = self.document.error
            raise InvalidValueError(error.decode(errors="replace").removeprefix("the record: "))
        return 0


def add_string(document: DocumentRef, text: str) -> cython.int:
    encoded: bytes = text.encode(errors="replace")
    return add_text(document, encoded, len(encoded))


def add_array(
    document: DocumentRef,
    parent: cython.int,
    numbers: cython.const[cython.double][::1],  # type: ignore[valid-type]
) -> cython.int:
    index: cython.int
    for index in range(numbers.shape[0]):
        document.numbers.append(numbers[index])
    document.values[parent].count = numbers.shape[0]
    return 0


def add_object(
    document: DocumentRef, parent: cython.int, key: cython.int, value: Any
) -> cython.int:
    index: cython.int
    if value is None:
        add_value(document, parent, key, NULL_VALUE)
    elif value is True or value is False:
        index = add_value(document, parent, key, FLAG_VALUE)
        document.values[index].number = value
    elif isinstance(value, (float, int)):
        add_number(document, parent, key, value)
    elif isinstance(value, str):
        index = add_value(document, parent, key, TEXT_VALUE)
        document.values[index].first = add_string(document, str(value))
    elif isinstance(value, (list, tuple)):
        index = add_value(document, parent, key, NUMBERS_VALUE)
        for item in value:
            add_object(document, index, -1, item)
    elif isinstance(value, np.ndarray):
        index = add_value(document, parent, key, NUMBERS_VALUE)
        add_array(document, index, np.ascontiguousarray(value, np.float64).ravel())
    else:
        index = add_value(document, parent, key, OBJECT_VALUE)
        for name, item in (value if isinstance(value, dict) else vars(value)).items():
            add_object(document, index, add_string(document, name), item)
    return 0
