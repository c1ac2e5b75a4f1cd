"""Objects with the same drivers are sampled once, and no others share their values."""

import numpy as np
import pytest

from velora_addon._reading.animation.keyed_settings import sample_settings

from ..support import kit


def driven(name, source, expression="x"):
    obj = kit.box(name)
    driver = obj.driver_add("velora.friction").driver
    variable = driver.variables.new()
    driver.expression, variable.name = expression, "x"
    variable.targets[0].id, variable.targets[0].data_path = source or obj, "location[0]"
    return obj


def test_each_object_gets_the_values_of_its_own_driver(scene):
    near, far = kit.empty("Near"), kit.empty("Far", (5, 0, 0))
    kit.key(near, "location", {1: (0, 0, 0), 3: (2, 0, 0)})
    objects = [driven("A", near), driven("B", near), driven("C", near, "2 * x"), driven("D", far)]
    objects += [driven("E", None), driven("F", None), driven("G", near)]
    objects[4].location.x, objects[5].location.x = 3, 4
    curve = objects[6].animation_data.drivers[0]
    curve.modifiers.new("LIMITS").use_max_y, curve.modifiers[-1].max_y = True, 0.5
    found = sample_settings(scene, objects, "velora.", [1, 2, 3])
    values = [found[obj.session_uid]["friction"] for obj in objects]
    wanted = [(0, 1, 2), (0, 1, 2), (0, 2, 4), (5, 5, 5), (3, 3, 3), (4, 4, 4), (0, 0.5, 0.5)]
    assert np.array(values) == pytest.approx(np.array(wanted))
    assert values[0] is values[1]
