"""Direction, overlays and impacts treat instances as they do objects."""

import bpy
import numpy as np
import pytest

from ..authoring.test_settle import select
from ..overlays import test_overlays
from ..support import kit
from ..support.scattering import drawn, lattice, prop, scatter
from .test_fields import field

PLACES = lattice((3, 2, 1), 1, (0, 0, 2))


def test_instances_feel_fields_and_wait_for_triggers(scene):
    scene.use_gravity, scene.frame_end = False, 25
    rocks = scatter(PLACES, prop(), use_mass=True)
    field("WIND", strength=2)
    assert drawn(frame=25)[:, 2, 3] == pytest.approx([3] * 6, abs=0.003)
    rocks.velora.direction.wake_trigger = kit.box("Zone", (0, 0.5, 2), (0.5, 3, 1), "TRIGGER")
    assert drawn(frame=25)[:, 2, 3] == pytest.approx([3, 3, 2, 2, 2, 2], abs=0.02)


def test_instances_have_overlays(scene):
    scene.frame_end = 13
    scatter(PLACES, prop(), scale=(0.5, 2)).select_set(True)
    found = test_overlays.drawn(13, "shapes", "centers", "paths")
    centers = np.sort(drawn()[:, :3, 3], axis=0)
    for name, count in (("shapes", 24), ("centers", 6)):
        middles = found[name].segments.reshape(6, count, 3).mean(axis=1)
        assert np.sort(middles, axis=0) == pytest.approx(centers, abs=1e-4)
    assert len(found["paths"].segments) == 6 * 12


def test_instances_make_impacts_and_stay_baked_beside_plain_keys(scene):
    scene.frame_end = 25
    kit.floor()
    scatter(PLACES, prop())
    cube = kit.box(location=(9, 0, 2))
    assert len(scene.velora.scripting.impacts_of(scene, 1)) == 7
    bpy.ops.velora.bake_to_keyframes()
    assert scene.velora.is_baked
    assert not scene.velora.is_bake_stale
    assert drawn(frame=25)[:, 2, 3] == pytest.approx([0.1] * 6, abs=0.002)
    assert cube.location.z == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize("type", ["NONE", "DYNAMIC"])
@pytest.mark.parametrize("use_scenery", [False, True])
def test_a_prop_settles_on_instances_but_not_on_what_is_hidden(scene, type, use_scenery):
    scene.velora.use_scenery = use_scenery
    scatter(PLACES, prop(), type=type)
    kit.box("Hidden", (1, 0.5, 3), (5, 5, 0.2), "NONE").hide_set(True)
    plank = kit.box("Plank", (1, 0.5, 4), (3, 2, 0.2), "NONE")
    select([plank])
    bpy.ops.velora.settle()
    assert plank.location.z == pytest.approx(2.2, abs=0.002)
