"""Lets one pytest process host Blender, without making the engine's tests depend on it."""

import gc
import importlib.util
import os
import shutil
import sys
import tempfile

import pytest

collect_ignore = [] if importlib.util.find_spec("bpy") else ["addon"]

_PROFILE = pytest.StashKey[str]()
_STATUS = pytest.StashKey[int]()


def pytest_configure(config):
    # Blender reads this as it is imported. Tests must not see, or change, the user's own profile.
    config.stash[_PROFILE] = tempfile.mkdtemp(prefix="velora-profile-")
    os.environ["BLENDER_USER_RESOURCES"] = config.stash[_PROFILE]


def pytest_collection_finish():
    # The tests and their modules last to the end, so no garbage collection need go through them.
    gc.freeze()


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[_STATUS] = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    shutil.rmtree(config.stash.get(_PROFILE, ""), ignore_errors=True)
    # Blender as a module can hang or crash while Python shuts down, which would hide the result.
    if "bpy" in sys.modules and _STATUS in config.stash:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.stash[_STATUS])
