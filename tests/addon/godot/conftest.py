import pytest

from .project import ENGINES, Project


@pytest.fixture(scope="module")
def project(request, tmp_path_factory):
    """A project with the plugin, in which Godot has imported the module's `LEVELS`."""
    return Project(tmp_path_factory.mktemp("godot")).with_levels(request.module.LEVELS)


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param
