import os
import subprocess
from pathlib import Path

C = Path(__file__).parents[2] / "runtimes" / "c"


def compile_program(source, folder):
    """With VELORA_SANITIZE=1 it is linked to the library that has the sanitizers."""
    is_sanitized = bool(os.environ.get("VELORA_SANITIZE"))
    library = C / "build" / ("libvelora-sanitized.a" if is_sanitized else "libvelora.a")
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{C / 'include'}"]
    flags += ["-fsanitize=address,undefined"] if is_sanitized else []
    program = folder / source.stem
    subprocess.run(
        ["cc", *flags, source, library, "-lstdc++", "-lm", "-pthread", "-o", program], check=True
    )
    return program
