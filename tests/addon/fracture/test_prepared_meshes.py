"""The mesh that a second Blender makes. The window's tests start that Blender."""

import bpy
import numpy as np

from velora_addon._bpy_helpers import prepared_meshes
from velora_addon._bpy_helpers.meshes import read_mesh_data

from ..support import fracturing as fr


def test_an_appended_mesh_is_the_same_and_leaves_nothing_else():
    bpy.ops.mesh.primitive_uv_sphere_add()
    bpy.context.object.data.shade_smooth()
    data = fr.stored(fr.fracture(bpy.context.object))
    saved, count = prepared_meshes._as_blend(data), len(bpy.data.meshes)
    here, appended = (prepared_meshes.add_mesh("Pieces", each) for each in (data, saved))
    assert (len(bpy.data.meshes), len(bpy.data.libraries)) == (count + 2, 0)
    assert (appended.users, appended.library, appended.library_weak_reference) == (0, None, None)
    assert np.array_equal(read_mesh_data(appended).normals, read_mesh_data(here).normals)
    assert sorted(appended.attributes.keys()) == sorted(here.attributes.keys())
