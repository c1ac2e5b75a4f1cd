"""Runs the engine's tests on a kernel built with sanitizers: `uv run tools/sanitize.py address`.

`address` is AddressSanitizer with UBSan, and `thread` is ThreadSanitizer. It needs Linux and GCC.
Other arguments go to pytest.
"""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from sysconfig import get_path

from kernel_build import FLAGS, INCLUDE, ROOT, Binary, binaries

CHECKS = {"address": "address,undefined,float-cast-overflow", "thread": "thread"}
RUNTIMES = {"address": "libasan.so", "thread": "libtsan.so"}
TESTS = {
    "address": ["tests/core", "-n", "auto"],
    "thread": [
        "tests/core/kernel/test_determinism.py",
        "tests/core/kernel/test_threads.py",
        "-k",
        "not fork",
    ],
}
COPIED = ("velora_core", "velora_addon", "tests", "benchmarks", "docs", "examples")


def build(binary: Binary, kind: str, tree: Path) -> None:
    flags = [*FLAGS, "-O1", f"-fsanitize={CHECKS[kind]}", "-D_GLIBCXX_ASSERTIONS"]
    if binary.unit.is_simd:
        # Checking every temporary of the SIMD code would make the step twenty times as slow.
        flags = [*binary.flags, "-O2", f"-fsanitize={kind}", "--param=asan-stack=0"]
    flags += ["-g1", "-fno-sanitize-recover=all", "-shared", "-fPIC"]

    def compile_to(output: Path) -> None:
        paths = [f"-I{INCLUDE}", f"-I{get_path('include')}", str(binary.translated())]
        subprocess.run(["g++", *flags, *paths, "-o", str(output)], check=True)

    target = tree.joinpath(*binary.name.split(".")).with_suffix(".abi3.so")
    shutil.copy(binary.compiled(f"sanitized-{kind}", flags, compile_to, debug=True), target)


def library(name: str) -> str:
    return subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=CHECKS)
    options, tests = parser.parse_known_args()
    tree = ROOT / "build" / f"sanitized-{options.kind}-tree"  # the cache may be shared
    shutil.rmtree(tree, ignore_errors=True)
    skipped = shutil.ignore_patterns("*.so", "__pycache__", "node_modules")
    for folder in COPIED:
        shutil.copytree(ROOT / folder, tree / folder, ignore=skipped)
    shutil.copy(ROOT / "pyproject.toml", tree)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(partial(build, kind=options.kind, tree=tree), binaries("baseline")))
    environment = os.environ | {
        # Python is not C++, so the runtime would not find where exceptions are thrown.
        "LD_PRELOAD": f"{library(RUNTIMES[options.kind])} {library('libstdc++.so')}",
        "ASAN_OPTIONS": "detect_leaks=0",  # Python leaves much unfreed at its exit
        "TSAN_OPTIONS": "halt_on_error=1",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "OPENBLAS_NUM_THREADS": "1",
        "VELORA_SIMD": "baseline",
        "PYTHONPATH": str(tree),
    }
    command = [sys.executable, "-m", "pytest", "-q", "--capture=sys"]
    return subprocess.call([*command, *(tests or TESTS[options.kind])], cwd=tree, env=environment)


if __name__ == "__main__":
    sys.exit(main())
