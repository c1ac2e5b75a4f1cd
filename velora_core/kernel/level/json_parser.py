"""Parses JSON text (RFC 8259) in UTF-8. C has no parser of its own."""

import cython
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcmp, strchr, strlen
from cython.cimports.velora_core.kernel.base.algebra import CharsRef, Text
from cython.cimports.velora_core.kernel.records.document import add_number, add_value
from cython.cimports.velora_core.kernel.records.values import as_object
from cython.cimports.velora_core.kernel.state.records import (
    ERROR_LENGTH,
    FLAG_VALUE,
    NULL_VALUE,
    NUMBERS_VALUE,
    OBJECT_VALUE,
    TEXT_VALUE,
    DocumentRef,
    Parser,
    ParserRef,
    ValueRef,
)
from cython.cimports.velora_core.kernel.tolerances.inputs import MAX_NESTING


def parse_json(document: DocumentRef, text: Text, length: cython.int) -> ValueRef:
    """Returns the root, which is an object, or NULL after an error."""
    parser: Parser
    parser.document, parser.start, parser.at, parser.end = document, text, text, text + length
    at: ParserRef = cython.address(parser)
    _takes(at, b"\xef\xbb\xbf")  # a byte order mark
    _parse_value(at, -1, -1, 0)
    if _next_byte(at) >= 0:
        _refuse(at, "there is more after the end")
    return as_object(document.values.ref(0)) if not document.failed else cython.NULL


def _refuse(parser: ParserRef, problem: Text) -> cython.void:
    if parser.document.failed:
        return
    line: cython.int = 1
    column: cython.int = 1
    index: cython.int
    for index in range(parser.at - parser.start):
        is_break: cython.bint = parser.start[index] == ord("\n")
        line, column = line + is_break, 1 if is_break else column + 1
    pattern: Text = "it is not valid JSON: %s, at line %d, column %d"
    snprintf(parser.document.error, ERROR_LENGTH, pattern, problem, line, column)
    parser.document.failed = True


def _peek(parser: ParserRef) -> cython.int:
    return parser.at[0] & 0xFF if parser.at < parser.end and not parser.document.failed else -1


def _next_byte(parser: ParserRef) -> cython.int:
    """Skip white space, and peek."""
    while _peek(parser) in (ord(" "), ord("\t"), ord("\n"), ord("\r")):
        parser.at += 1
    return _peek(parser)


def _takes(parser: ParserRef, word: Text) -> cython.bint:
    length: cython.int = strlen(word)
    if parser.end - parser.at < length or memcmp(parser.at, word, length) != 0:
        return False
    parser.at += length
    return True


def _parse_value(
    parser: ParserRef, parent: cython.int, key: cython.int, depth: cython.int
) -> cython.void:
    document: DocumentRef = parser.document
    first: cython.int = _next_byte(parser)
    index: cython.int
    if first == ord("-") or ord("0") <= first <= ord("9"):
        add_number(document, parent, key, _parse_number(parser))
    elif first in (ord("{"), ord("[")):
        index = add_value(
            document, parent, key, OBJECT_VALUE if first == ord("{") else NUMBERS_VALUE
        )
        _parse_items(parser, index, first == ord("{"), depth + 1)
    elif first == ord('"'):
        index = add_value(document, parent, key, TEXT_VALUE)
        document.values[index].first = _parse_string(parser)
    elif _takes(parser, "true") or _takes(parser, "false"):
        index = add_value(document, parent, key, FLAG_VALUE)
        document.values[index].number = first == ord("t")
    elif _takes(parser, "null"):
        add_value(document, parent, key, NULL_VALUE)
    else:
        _refuse(parser, "a value is expected")


def _parse_items(
    parser: ParserRef, owner: cython.int, has_keys: cython.bint, depth: cython.int
) -> cython.void:
    closing: cython.int = ord("}") if has_keys else ord("]")
    parser.at += 1
    if depth > MAX_NESTING:
        _refuse(parser, "it is nested too deeply")
    is_first: cython.bint = True
    while _next_byte(parser) != closing:
        if not is_first and not _takes(parser, ","):
            _refuse(parser, "a comma or a closing bracket is expected")
        key: cython.int = -1
        if has_keys:
            if _next_byte(parser) != ord('"'):
                _refuse(parser, "a key in double quotes is expected")
            key = _parse_string(parser)
            if _next_byte(parser) < 0 or not _takes(parser, ":"):
                _refuse(parser, "a colon is expected")
        if parser.document.failed:
            return
        _parse_value(parser, owner, key, depth)
        is_first = False
    parser.at += 1


def _copy_digits(parser: ParserRef) -> cython.int:
    count: cython.int = 0
    while ord("0") <= _peek(parser) <= ord("9"):
        parser.document.text.append(parser.at[0])
        parser.at += 1
        count += 1
    if count == 0:
        _refuse(parser, "a digit is expected")
    return count


def _parse_number(parser: ParserRef) -> float:
    """`strtod` is given no decimal point, since the host's locale decides what that looks like."""
    scratch: CharsRef = cython.address(parser.document.text)
    start: cython.int = scratch.size()
    sign: float = -1 if _takes(parser, "-") else 1
    _copy_digits(parser)
    decimals: cython.int = _copy_digits(parser) if _takes(parser, ".") else 0
    end: cython.int = scratch.size()
    exponent: float = 0
    index: cython.int
    has_exponent: cython.bint = _takes(parser, "e") or _takes(parser, "E")
    if has_exponent:
        is_small: cython.bint = not _takes(parser, "+") and _takes(parser, "-")
        for index in range(_copy_digits(parser)):
            exponent = min(10 * exponent + (scratch[0][end + index] - ord("0")), 1e8)
        exponent = -exponent if is_small else exponent
    scratch.resize(end + 16)
    snprintf(scratch.ref(end), 16, "e%d", cython.cast(cython.int, max(exponent - decimals, -1e9)))
    number: float = sign * strtod(scratch.ref(start), cython.NULL)
    scratch.resize(start)
    return number if decimals or has_exponent else number + 0.0  # the integer -0 is 0


def _parse_string(parser: ParserRef) -> cython.int:
    """Returns where it starts in the document's text."""
    text: CharsRef = cython.address(parser.document.text)
    start: cython.int = text.size()
    _takes(parser, '"')
    while _peek(parser) != ord('"'):
        if _peek(parser) < ord(" "):
            _refuse(parser, "a string is not closed")
            return start
        if _takes(parser, "\\"):
            _parse_escape(parser, text)
        else:
            text.append(parser.at[0])
            parser.at += 1
    parser.at += 1
    text.append(0)
    return start


def _parse_escape(parser: ParserRef, text: CharsRef) -> cython.void:
    if not _takes(parser, "u"):
        letters: Text = '"\\/bfnrt'
        meanings: Text = '"\\/\b\f\n\r\t'
        found: Text = _find(letters, _peek(parser))
        if found:
            text.append(meanings[found - letters])
            parser.at += 1
        else:
            _refuse(parser, "this escape is unknown")
        return
    code: cython.int = _parse_hex(parser)
    if code >> 10 == 0xD800 >> 10 and _takes(parser, "\\u"):  # a surrogate pair
        code = 0x10000 + ((code & 0x3FF) << 10 | _parse_hex(parser) & 0x3FF)
    # A zero would end the string, so it takes two bytes, as in Modified UTF-8.
    more: cython.int = (code >= 0x80 or code == 0) + (code >= 0x800) + (code >= 0x10000)
    text.append((0xFF80 >> more & 0xF0 if more else 0) | code >> 6 * more)
    while more > 0:
        more -= 1
        text.append(0x80 | code >> 6 * more & 0x3F)


def _parse_hex(parser: ParserRef) -> cython.int:
    digits: Text = "0123456789abcdef"
    code: cython.int = 0
    _place: cython.int
    for _place in range(4):
        found: Text = _find(digits, _peek(parser) | 0x20 if _peek(parser) >= ord("0") else 0)
        if not found:
            _refuse(parser, "a hexadecimal digit is expected")
            return 0
        code = 16 * code + (found - digits)
        parser.at += 1
    return code


def _find(letters: Text, byte: cython.int) -> Text:
    """Where it is among the letters, or NULL."""
    if byte <= 0:
        return cython.NULL
    return cython.cast(Text, strchr(letters, byte))
