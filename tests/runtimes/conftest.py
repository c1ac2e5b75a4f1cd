"""These tests need `tools/build_runtimes.py` to have run."""

import os

collect_ignore_glob = [] if os.environ.get("VELORA_WEB_TEST") else ["test_*.py"]
