"""Apart from the kit, which also runs in a Blender that has no pytest."""

import pytest

from .kit import SHARED_SCENES

needs_shared = pytest.mark.skipif(not SHARED_SCENES.is_dir(), reason="../shared is absent")
