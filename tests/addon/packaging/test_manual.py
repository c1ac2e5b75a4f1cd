"""The manual's first steps work as printed, and its links lead somewhere."""

import importlib
import re

import bpy
import pytest

from ..support import kit

PAGES = [
    kit.ROOT / "README.md",
    kit.ROOT / "CHANGELOG.md",
    *sorted((kit.ROOT / "docs").rglob("*.md")),
]


def test_the_first_bake_lands_the_default_cube():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    text = (kit.ROOT / "docs" / "artists" / "first-bake.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    exec(example, {})
    assert bpy.context.scene.velora.is_baked
    assert not bpy.context.scene.velora.problems
    assert kit.position(bpy.data.objects["Cube"], 250)[2] == pytest.approx(1, abs=1e-3)


def test_every_link_has_its_file_and_its_heading():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            lines = target.read_text(encoding="utf-8") if anchor else ""
            headings = re.findall(r"^#+ (.*)", lines.lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
            assert anchor in ["", *anchors], f"{page.name}: {name}#{anchor}"


def test_the_index_lists_every_page():
    docs = kit.ROOT / "docs"
    index = (docs / "index.md").read_text(encoding="utf-8")
    names = [page.relative_to(docs).as_posix() for page in docs.rglob("*.md")]
    assert [name for name in names if f"({name})" not in index] == ["index.md"]


@pytest.mark.skipif(bpy.app.version[:2] != (4, 5), reason="they are written with Blender 4.5")
def test_the_generated_pages_are_current(monkeypatch):
    monkeypatch.syspath_prepend(kit.ROOT / "tools")
    pages = importlib.import_module("manual.reference").generated_pages().items()
    stale = [path.name for path, text in pages if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `uv run python -m tools.manual.reference`."
