"""Reads and edits the list of enabled plugins in a project.godot, and leaves the rest as it is."""

import re
from collections.abc import Iterator

_SECTION, _KEY = "editor_plugins", "enabled"
_STRING = r'"(?:[^"\\]|\\.)*"'
# A string or a comment may hold anything, and a value in brackets may run over many lines.
_TOKEN = re.compile(
    rf"{_STRING}|;[^\n]*|^[ \t]*\[(?P<section>[\w/. -]+)\]"
    r"|^[ \t\ufeff]*(?P<key>[\w/.]+)[ \t]*=[ \t]*"
    r'|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<stray>")',
    re.MULTILINE | re.DOTALL,
)
_LIST = re.compile(rf"PackedStringArray\((?P<items>(?:\s*{_STRING}\s*,?)*)\s*\)")


class SettingsError(Exception):
    """The text is not that of a Godot 4 project. The message completes "project.godot ..."."""


def is_enabled(text: str, plugin: str) -> bool:
    found = _enabled_list(text)
    return found is not None and f'"{plugin}"' in found["items"]


def with_enabled(text: str, plugin: str) -> str:
    """Return the text with the plugin, a path under res://, added to the enabled ones."""
    if is_enabled(text, plugin):
        return text
    if found := _enabled_list(text):
        items = found["items"].rstrip().removesuffix(",")
        added = f'{items}, "{plugin}"' if items else f'"{plugin}"'
        return text[: found.start("items")] + added + text[found.end("items") :]
    newline = "\r\n" if "\r\n" in text else "\n"
    setting = f'{newline * 2}{_KEY}=PackedStringArray("{plugin}")'
    for section, key, end in _entries(text):
        if (section, key) == (_SECTION, None):
            return text[:end] + setting + newline + text[end:]
    gap = newline if text.endswith("\n") else newline * 2
    return f"{text}{gap}[{_SECTION}]{setting}{newline}"


def _enabled_list(text: str) -> re.Match[str] | None:
    starts = {(section, key): end for section, key, end in _entries(text)}
    version = starts.get(("", "config_version"))
    if version is not None and re.match(r"[0-4]\b", text[version:]):
        raise SettingsError("is from Godot 3 or older")
    if (start := starts.get((_SECTION, _KEY))) is None:
        return None
    if (found := _LIST.match(text, start)) is None:
        raise SettingsError("has a list of plugins that is not a PackedStringArray")
    return found


def _entries(text: str) -> Iterator[tuple[str, str | None, int]]:
    """Yield each header as (section, None, its end), and each key with the start of its value."""
    section, depth = "", 0
    for token in _TOKEN.finditer(text):
        if token["stray"]:
            raise SettingsError("has a quote that is never closed")
        depth += bool(token["open"]) - bool(token["close"])
        if token["section"] and not depth:
            yield (section := token["section"].strip()), None, token.end()
        elif token["key"] and not depth:
            yield section, token["key"], token.end()
    if depth:
        raise SettingsError("has a bracket that is never closed")
