"""The examples in docstrings and pages, and the example programs, run as they are printed."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

import velora_core
from velora_core import backends, conformance, extend

ROOT = Path(__file__).parents[2]
MODULES = [velora_core, backends, conformance, extend]
PUBLIC = [*MODULES, *(getattr(module, name) for module in MODULES for name in module.__all__)]
WITH_EXAMPLES = {
    each.__name__: each.__doc__
    for each in PUBLIC
    if "from velora_core import" in (each.__doc__ or "")
}


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_docstrings_examples_print_what_they_show(name):
    examples = doctest.DocTestParser().get_doctest(WITH_EXAMPLES[name], {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", ["library", "world-json"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "games" / f"{page}.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_a_program_gets_the_figure_that_it_predicts(path, capsys):
    runpy.run_path(str(path))
    simulated, predicted = re.findall(r"\d+(?:\.\d+)?", capsys.readouterr().out)
    assert simulated == predicted
