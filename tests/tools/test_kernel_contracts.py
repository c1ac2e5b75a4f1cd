"""The layer contract sees both forms of cimport."""

import pytest

grimp = pytest.importorskip("grimp")

from kernel_contracts import CimportLayers  # noqa: E402

KERNEL = "velora_core.kernel"


@pytest.mark.parametrize(
    ("name", "line", "is_kept"),
    [
        ("high/a.py", f"from cython.cimports.{KERNEL}.low.b import thing", True),
        ("low/b.py", f"from cython.cimports.{KERNEL}.high.a import thing", False),
        ("high/types.pxd", f"from {KERNEL}.low.types cimport Thing", True),
        ("low/types.pxd", f"from {KERNEL}.high.types cimport Thing", False),
    ],
)
def test_a_cimport_may_only_point_downwards(write_kernel, monkeypatch, name, line, is_kept):
    monkeypatch.chdir(write_kernel({name: line}))
    layers = [f"{KERNEL}.high", f"{KERNEL}.low"]
    graph = grimp.ImportGraph()
    for layer in layers:
        graph.add_module(layer)
    contract = CimportLayers("Layers", {"root_packages": ["velora_core"]}, {"layers": layers})
    assert contract.check(graph, verbose=False).kept == is_kept
