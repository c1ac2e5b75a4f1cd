"""Writes the manual's generated pages: `uv run python -m tools.manual.reference`."""

from pathlib import Path

import velora_addon

from .api_pages import api_pages
from .settings_page import settings_page

DOCS = Path(__file__).resolve().parents[2] / "docs"
_NOTE = "<!-- Do not edit. `uv run python -m tools.manual.reference` writes this page. -->\n"


def generated_pages() -> dict[Path, str]:
    """Return each page's text. The add-on must be registered."""
    pages = {"reference/settings.md": settings_page(), **api_pages()}
    return {DOCS / name: f"{_NOTE}\n{text.rstrip()}\n" for name, text in pages.items()}


if __name__ == "__main__":
    velora_addon.register()
    for path, text in generated_pages().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
