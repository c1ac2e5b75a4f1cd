"""An import-linter contract that sees the kernel's cimports.

The kernel's modules import each other as `cython.cimports.X` or, in `.pxd` files, with `cimport`.
import-linter takes the first for an import of Cython, and never reads the second.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grimp import ImportGraph
from importlinter import ContractCheck
from importlinter.contracts.layers import LayersContract

_CIMPORT = re.compile(
    r"from cython\.cimports\.(velora_core\S*) import|from (velora_core\S*) cimport"
)


class CimportLayers(LayersContract):
    """The `layers` contract, on a graph to which the cimports have been added."""

    def check(self, graph: ImportGraph, verbose: bool, **options: Any) -> ContractCheck:
        for importer, imported, number, line in cimports(Path.cwd()):
            graph.add_import(
                importer=importer, imported=imported, line_number=number, line_contents=line
            )
        return super().check(graph, verbose, **options)


def cimports(root: Path) -> Iterator[tuple[str, str, int, str]]:
    """The importing module, the imported one, and the number and text of the line."""
    kernel = root / "velora_core" / "kernel"
    for path in sorted([*kernel.rglob("*.py"), *kernel.rglob("*.pxd")]):
        importer = ".".join(path.relative_to(root).with_suffix("").parts)
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if found := _CIMPORT.match(line):
                yield importer, found[1] or found[2], number, line
