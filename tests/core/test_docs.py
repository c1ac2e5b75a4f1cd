"""The examples in the manual, and the example programs, run as they are printed."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    "library",
    "queries",
    "events",
    "extending",
    "character",
    "joints",
    "geometry",
    "world-json",
    "backends",
    "boats-and-cars",
    "directing-in-code",
]


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_a_program_gets_the_figure_that_it_predicts(path, capsys):
    runpy.run_path(str(path))
    simulated, predicted = re.findall(r"\d+(?:\.\d+)?", capsys.readouterr().out)
    assert simulated == predicted
