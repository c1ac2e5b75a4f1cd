"""Presets, settings on a whole selection, and tooltips."""

import json
import re

import bpy
import pytest

from velora_addon import _registration
from velora_addon._settings import presets
from velora_addon._ui.body_panels import mass_label

from ..authoring.test_settle import select
from ..support import kit


@pytest.mark.parametrize("name", presets.presets_in("materials"))
def test_a_material_gives_the_selection_its_mass(scene, name):
    record = json.loads(presets.presets_in("materials")[name].read_text())
    assert record["density_source"]
    cubes = [kit.box("A", size=0.5, use_mass=True), kit.box("B", (2, 0, 0), 0.5)]
    select(cubes)
    bpy.ops.velora.apply_preset(kind="MATERIAL", name=name)
    assert presets.matching_preset(cubes[0].velora, presets.MATERIALS) == name
    masses = [body.mass for body in scene.velora.scripting.world_at(scene, 1).bodies]
    assert masses == pytest.approx([record["material"]["density"] / 8] * 2)


def test_qualities_take_more_steps_in_their_order(scene):
    kit.box()
    steps = []
    for name in ("Draft", "Final", "Default"):
        bpy.ops.velora.apply_preset(kind="QUALITY", name=name)
        steps.append(scene.velora.scripting.world_at(scene, 25).step_count)
    assert steps == [48, 360, 120]
    assert not scene.velora.use_subframe_keys


def test_a_users_preset_is_saved_checked_and_removed(monkeypatch, tmp_path):
    monkeypatch.setattr(presets, "_user_folder", lambda kind: tmp_path / kind)
    cube = bpy.context.view_layer.objects.active = kit.box(friction=0.25)
    bpy.ops.velora.save_preset(kind="MATERIAL", name="Soap")
    cube.velora.friction = 1
    bpy.ops.velora.apply_preset(kind="MATERIAL", name="Soap")
    assert cube.velora.friction == 0.25
    (tmp_path / "materials" / "Soap.json").write_text('{"version": 1, "material": {"mass": 1}}')
    with pytest.raises(RuntimeError, match='"mass" is not a material setting'):
        bpy.ops.velora.apply_preset(kind="MATERIAL", name="Soap")
    bpy.ops.velora.remove_preset(kind="MATERIAL", name="Soap")
    assert "Soap" not in presets.presets_in("materials")
    with pytest.raises(RuntimeError, match="cannot be removed"):
        bpy.ops.velora.remove_preset(kind="MATERIAL", name="Steel")


def test_a_mass_is_shown_in_a_handy_unit():
    assert [*map(mass_label, (8000, 2.345, 0.5, 0.0012))] == [
        "8,000 kg",
        "2.35 kg",
        "500 g",
        "1.2 g",
    ]


def test_settings_are_copied_to_the_selection_and_removed_from_it(scene):
    source = kit.box("Source", initial_velocity=(1, 0, 0), gravity_scale=0)
    source.velora.direction.wake_trigger = kit.box("Zone", size=20, type="TRIGGER")
    others = [kit.box("Plain", (0, 2, 0), type="NONE"), kit.box("Set", (0, 4, 0), drag=3)]
    select([source, *others, kit.empty()])
    bpy.context.view_layer.objects.active = source
    bpy.ops.velora.copy_settings()
    for obj in others:
        assert kit.position(obj, 25)[::2] == pytest.approx((1, 0), abs=0.01)
        assert obj.velora.direction.wake_trigger.name == "Zone"
    kit.key(source, "velora.friction", {1: 0, 9: 1})
    bpy.ops.velora.remove_settings()
    for obj in (source, *others):
        assert kit.position(obj, 25)[0] == 0
        assert (obj.velora.type, obj.velora.gravity_scale, obj.velora.friction) == ("NONE", 1, 0.5)
        assert obj.velora.direction.wake_trigger is None


def test_a_role_and_its_settings_are_copied():
    sail, other = kit.box(type="NONE", role="SAIL"), kit.box(type="NONE")
    sail.velora.foil.area_scale = 2
    select([sail, other])
    bpy.context.view_layer.objects.active = sail
    bpy.ops.velora.copy_settings()
    assert (other.velora.role, other.velora.foil.area_scale) == ("SAIL", 2)


def test_settings_are_not_removed_from_under_a_bake(scene):
    scene.frame_end = 5
    select([kit.box()])
    bpy.ops.velora.bake()
    with pytest.raises(RuntimeError, match="Clear Bake first"):
        bpy.ops.velora.remove_settings()


def fields():
    """Every property that a user can meet. Records are the add-on's own."""
    for cls in _registration._CLASSES:
        if issubclass(cls, bpy.types.Operator):
            struct = getattr(bpy.ops.velora, cls.bl_idname.removeprefix("velora.")).get_rna_type()
            assert len(struct.description.split()) >= 4, cls
        elif issubclass(cls, bpy.types.Panel | bpy.types.Menu) or cls.__name__.endswith("Record"):
            continue
        else:
            struct = cls.bl_rna
        for field in struct.properties:
            if field.is_runtime and not field.is_readonly and field.identifier != "version":
                yield f"{cls.__name__}.{field.identifier}", field


def test_every_property_has_a_tooltip():
    found = dict(fields())
    assert len(found) > 130
    assert not [name for name, field in found.items() if len(field.description.split()) < 4]
    choices = ((n, f) for n, f in found.items() if f.type == "ENUM" and ".key_" not in n)
    assert not [name for name, field in choices if not all(i.description for i in field.enum_items)]


# Where Blender has no unit for a number, its label or its tooltip says what it counts.
UNIT_WORDS = re.compile(
    r"\b(kg|kilo\w+|kPa|newtons?|N|Hz|degrees?|radians?|metres?|seconds?|frames?|multiplies|"
    r"hertz|ratio|coefficient|number|passes)\b|\((m|s|m/s²?|°)\)",
    re.IGNORECASE,
)


def test_every_number_has_a_unit():
    assert not [
        name
        for name, field in fields()
        if field.type in ("FLOAT", "INT")
        and field.unit == "NONE"
        and field.subtype not in ("FACTOR", "PERCENTAGE")
        and not UNIT_WORDS.search(f"{field.name} {field.description}")
    ]
