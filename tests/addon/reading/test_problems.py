"""Bad input is named, explained and survived."""

import math

import bpy
import pytest

from ..support import kit


def set_vertex(obj, value):
    obj.data.vertices[0].co.x = value


def setting(**values):
    return lambda obj: [setattr(obj.velora, name, value) for name, value in values.items()]


def remove_faces(obj):
    obj.velora.type = "STATIC"
    obj.data.clear_geometry()
    obj.data.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [])


def carry(obj):
    obj.velora.type, obj.parent = "STATIC", bpy.data.objects["Good"]


def add_rigid_body(obj):
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add()


def instance_a_body(obj):
    inner, outer = bpy.data.collections.new("Inner"), bpy.data.collections.new("Outer")
    inner.objects.link(bpy.data.objects["Good"])
    bpy.data.objects.remove(obj)
    for name, shown, home in (
        ("Nested", inner, outer),
        ("Bad", outer, bpy.context.scene.collection),
    ):
        instancer = bpy.data.objects.new(name, None)
        instancer.instance_type, instancer.instance_collection = "COLLECTION", shown
        home.objects.link(instancer)


def follow_a_body(obj):
    obj.velora.type = "KINEMATIC"
    obj.constraints.new("COPY_ROTATION").target = bpy.data.objects["Good"]


UNUSABLE = {
    "no vertices": lambda obj: obj.data.clear_geometry(),
    "no faces": remove_faces,
    "no size": lambda obj: setattr(obj, "scale", (0, 0, 0)),
    "vertex of its mesh is not a finite": lambda obj: set_vertex(obj, math.nan),
    "transform is not a finite": lambda obj: setattr(obj, "location", (math.nan, 0, 0)),
    "Mass is not above zero": setting(use_mass=True, mass=-1),
    "Density is not above zero": setting(density=0),
    "Friction is not a finite": setting(friction=math.nan),
    "Velocity is not a finite": setting(initial_velocity=(0, math.nan, 0)),
    "being carried": carry,
}
REPLACED = {
    "cannot have the Heightfield shape": setting(shape="HEIGHTFIELD"),
    "Compound shape but no children": setting(shape="COMPOUND"),
    "cannot have the Mesh shape": setting(shape="MESH"),
    "cannot have the Plane shape": setting(shape="PLANE"),
    "follows a dynamic body": follow_a_body,
    "can deform": lambda obj: obj.modifiers.new("Wave", "WAVE"),
    "instance with no Type": instance_a_body,
    "own rigid body simulation": add_rigid_body,
}


@pytest.mark.parametrize(
    ("cause", "severity"), [*((c, "ERROR") for c in UNUSABLE), *((c, "WARNING") for c in REPLACED)]
)
def test_a_problem_names_its_object_and_the_rest_goes_on(scene, capfd, cause, severity):
    scene.frame_end = 25
    good = kit.box("Good", (9, 0, 0))
    (UNUSABLE | REPLACED)[cause](kit.box("Bad"))
    assert kit.position(good, 25)[2] == pytest.approx(-4.905, abs=0.012)
    (found,) = [problem for problem in kit.problems_of("Bad") if cause in problem.cause]
    assert (found.severity, found.objects) == (severity, ("Bad",))

    assert bpy.ops.velora.bake() == {"FINISHED"}
    assert found in scene.velora.problems
    assert kit.position(good, 25)[2] == pytest.approx(-4.905, abs=0.012)


def test_a_rigid_body_of_blender_with_no_type_is_named_until_it_is_converted(scene):
    kit.box("Good", (9, 0, 0))
    add_rigid_body(kit.box("Own", type="NONE"))
    kit.go(2)
    (found,) = kit.problems_of("Own")
    assert (found.severity, found.remedy) == ("WARNING", "CONVERT")
    assert "pass through it" in found.cause
    bpy.ops.velora.convert_rigid_bodies()
    kit.go(3)
    assert not any(each.severity == "WARNING" for each in kit.problems_of("Own"))


def test_an_object_with_no_geometry_cannot_be_a_body():
    kit.add("Marker", None)
    with pytest.raises(RuntimeError, match='"Marker": It has no mesh'):
        bpy.ops.velora.bake()


def test_a_scene_without_dynamic_bodies_has_nothing_to_bake():
    kit.floor()
    with pytest.raises(RuntimeError, match="no dynamic body"):
        bpy.ops.velora.bake()


def test_gravity_that_is_no_number_stops_everything(scene):
    cube = kit.box()
    kit.go(10)
    scene.gravity.x = math.nan
    assert kit.position(cube, 11)[2] == 0
    assert "gravity is not a finite" in scene.velora.problems[0].cause
    with pytest.raises(RuntimeError, match="gravity is not a finite"):
        bpy.ops.velora.bake()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda obj: set_vertex(obj, 3e38),
        lambda obj: setattr(obj, "scale", (1e-30,) * 3),
        lambda obj: setattr(obj, "scale", (1, 0, 0)),
        lambda obj: setattr(obj, "location", (3e38, 0, 0)),
        setting(initial_velocity=(3e38, 0, 0)),
        setting(initial_spin=(3e38, 0, 0)),
        setting(use_mass=True, mass=1e-44),
        setting(density=math.inf),
    ],
)
def test_absurd_values_give_finite_poses_or_a_named_error(scene, spoil):
    kit.floor()
    kit.box("Good", (0, 0, 0.5))
    bad = kit.box("Bad", (0, 0, 2))
    spoil(bad)
    kit.go(24)
    assert all(map(math.isfinite, kit.matrix(bad).ravel()))
    assert all("Bad" in p.objects for p in scene.velora.problems if p.severity == "ERROR")


def test_bodies_that_fall_out_of_the_scene_get_one_notice(scene, tmp_path):
    kit.floor()
    kit.box("Safe", (0, 0, 2))
    kit.box("Lost", (30, 0, 2))
    kit.box("Gone", (33, 0, 2))
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    (notice,) = kit.reopen(tmp_path / "shot.blend").velora.problems
    assert (notice.severity, notice.objects) == ("NOTICE", ("Gone", "Lost"))
    bpy.ops.velora.select_problem(index=0)
    assert {obj.name for obj in bpy.context.selected_objects} == {"Gone", "Lost"}


@pytest.mark.parametrize(("release", "count"), [(249, 0), (250, 1), (400, 1)])
def test_a_release_that_never_comes_gets_a_notice(release, count):
    kit.box(use_release=True, release_frame=release)
    assert ["never let go" in each.cause for each in kit.problems_of("Box")] == [True] * count


@pytest.mark.parametrize("kind", ["SINGLE_PROP", "CONTEXT_PROP"])
@pytest.mark.parametrize(
    ("path", "expression"),
    [
        ('["speed"]', "frame * var - 2"),
        ('["travel"]', "var - 2"),
        ("frame_current", "var / 10 - 2"),
        ("frame_current_final", "var / 10 - 2"),
        ("frame_end", "frame * var / 400 - 2"),
    ],
)
def test_drivers_that_read_the_scene_are_followed_and_left_as_they_were(
    scene, kind, path, expression
):
    kit.floor()
    crate, paddle = kit.box("Crate", (0, 0, 0.5)), kit.box("Paddle", (0, 0, 0.5), type="KINEMATIC")
    scene.frame_end, scene["speed"] = 40, 0.1
    for frame, scene["travel"] in ((0, 0.0), (50, 5.0)):
        scene.keyframe_insert('["travel"]', frame=frame)
    for key in kit.curves(scene)[0].keyframe_points:
        key.interpolation = "LINEAR"
    driver = paddle.driver_add("location", 0).driver
    variable = driver.variables.new()
    target = variable.targets[0]
    if kind == "SINGLE_PROP":
        target.id_type, target.id = "SCENE", scene
    variable.type, target.data_path, driver.expression = kind, path, expression
    before = variable.type, target.id_type, target.id, target.data_path
    assert kit.position(crate, 40)[0] == pytest.approx(3, abs=0.01)
    assert kit.position(paddle)[0] == pytest.approx(2, abs=1e-5)
    assert scene.velora.problems == []
    assert (variable.type, target.id_type, target.id, target.data_path) == before


def test_bodies_of_a_background_scene_are_reported(scene):
    floor, shared = kit.floor(), kit.box(location=(0, 0, 2))
    scene.background_set = bpy.data.scenes.new("Set")
    for obj in (floor, shared):
        scene.background_set.collection.objects.link(obj)
    scene.collection.objects.unlink(floor)
    (warning,) = scene.velora.problems
    assert (warning.objects, "Background Scene" in warning.cause) == (("Floor",), True)
