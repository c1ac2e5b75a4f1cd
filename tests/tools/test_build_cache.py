"""The cache of translated and compiled modules."""

import os
from dataclasses import replace

import pytest

import kernel_build
from kernel_build import CACHED_VERSIONS, Binary, cached
from kernel_units import SCALAR_UNIT, kernel_units


def test_a_file_is_written_once_for_each_key(tmp_path):
    written = []

    def get(key):
        def write(path):
            written.append(key)
            path.write_text(key)

        return cached(tmp_path, ".bin", key, write).read_text()

    assert [get(key) for key in "abab"] == list("abab")
    assert written == ["a", "b"]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    def fail(path):
        path.write_text("half")
        raise OSError("full")

    with pytest.raises(OSError, match="full"):
        cached(tmp_path, ".bin", "key", fail)
    assert list(tmp_path.iterdir()) == []


def test_the_version_that_was_used_longest_ago_is_dropped(tmp_path):
    def get(key):
        return cached(tmp_path, ".bin", key, lambda path: path.touch())

    paths = [get(key) for key in range(CACHED_VERSIONS)]
    for age, path in enumerate(paths):
        os.utime(path, (age, age))
    get(0)
    newest = get("another")
    assert set(tmp_path.iterdir()) == {paths[0], *paths[2:], newest}


@pytest.mark.parametrize("debug", [False, True])
def test_a_comment_recompiles_only_a_binary_with_line_numbers(write_kernel, monkeypatch, debug):
    source = "def f() -> float:\n    return 1\n"
    root = write_kernel({"a.py": source})
    monkeypatch.setattr(kernel_build, "CACHE", root / "cache")
    before = Binary(SCALAR_UNIT, kernel_units(root)[SCALAR_UNIT])
    write_kernel({"a.py": f"# A comment\n{source}"})
    after = replace(before, unit=kernel_units(root)[SCALAR_UNIT])
    paths = [
        each.compiled("kernel", "g++", lambda path: path.touch(), debug) for each in (before, after)
    ]
    assert (paths[0] != paths[1]) == debug
