"""A MkDocs hook that gives a page to each file outside `docs` that the manual links to.

So one relative link works both in the repository and on the site.
"""

import os
import re
from pathlib import Path
from typing import Any

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
_LINK = re.compile(r"(?<=\]\()(?![a-z]+:|#)[^)#\s]+")


def on_files(files: Any, config: Any) -> Any:
    pending, seen = sorted(DOCS.rglob("*.md")), set()
    for path in pending:
        for link in _LINK.findall(path.read_text("utf-8")) if path.suffix == ".md" else ():
            target = (path.parent / link).resolve()
            if not target.is_relative_to(DOCS) and target not in seen:
                if not target.is_file():
                    raise PluginError(f"{path.name} links to {link}, which is no file.")
                seen.add(target)
                pending.append(target)
                uri = _place_of(target).relative_to(DOCS).as_posix()
                files.append(File.generated(config, uri, content=_page_of(target)))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    is_written = page.file.generated_by is None
    return _relinked(markdown, DOCS / page.file.src_uri) if is_written else markdown


def _place_of(path: Path) -> Path:
    """Return where a file of the repository is in the site's source."""
    return path if path.is_relative_to(DOCS) else DOCS / "files" / f"{path.relative_to(ROOT)}.md"


def _page_of(path: Path) -> str:
    text = path.read_text("utf-8")
    if path.suffix == ".md":
        return _relinked(text, path)
    return f"# `{path.relative_to(ROOT).as_posix()}`\n\n````text\n{text}````\n"


def _relinked(text: str, source: Path) -> str:
    def moved(link: re.Match[str]) -> str:
        target = _place_of((source.parent / link[0]).resolve())
        return Path(os.path.relpath(target, _place_of(source).parent)).as_posix()

    return _LINK.sub(moved, text)
