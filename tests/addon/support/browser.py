"""Drives headless Chromium. It needs Node.js and the built runtimes, and `.ci/run` turns it on."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

needs_browser = pytest.mark.skipif(
    not os.environ.get("VELORA_WEB_TEST"), reason="VELORA_WEB_TEST is not set"
)


def visit(url, *actions, **options):
    """Run actions, each a name in browser.mjs and its arguments. Return the values of each "get".

    The page must report no error, and a file must request no other.
    """
    job = {"executablePath": shutil.which("chromium"), "url": url}
    done = subprocess.run(
        ["node", Path(__file__).with_suffix(".mjs")],
        input=json.dumps(job | {"options": options, "actions": actions}, default=str),
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["errors"] == [], seen["errors"]
    assert len(seen["requests"]) == 1 or not url.startswith("file:")
    return seen["results"]
