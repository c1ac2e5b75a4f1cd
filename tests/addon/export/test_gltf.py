"""The .glb with physics."""

import json
import struct

import bpy
import jsonschema
import numpy as np
import pytest
from mathutils import Matrix, Quaternion
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012

from ..support import jointed, kit, rigs, scattering
from ..support.levels import awkward_box, furnished, hidden_parents

SCHEMAS = kit.ROOT.parent / "shared" / "schemas"
OMI, KHR = "OMI_physics_body", "KHR_physics_rigid_bodies"


class Glb:
    def __init__(self, path):
        bpy.ops.velora.export_gltf(filepath=str(path))
        data = path.read_bytes()
        self.json = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
        self.nodes, self.root = self.json["nodes"], self.json["extensions"]

    def node(self, name):
        return next(node for node in self.nodes if node["name"] == name)

    def children(self, node):
        return [self.nodes[index] for index in node.get("children", ())]

    def world(self, node):
        x, y, z, w = node.get("rotation", (0, 0, 0, 1))
        own = Matrix.LocRotScale(
            node.get("translation"), Quaternion((w, x, y, z)), node.get("scale")
        )
        parents = [each for each in self.nodes if any(node is c for c in self.children(each))]
        return self.world(parents[0]) @ own if parents else own

    def shapes(self, name, extension, library):
        found = [
            child.get("extensions", {}).get(extension) for child in self.children(self.node(name))
        ]
        held = [each["collider"] for each in found if each and "collider" in each]
        held = [each.get("geometry", each) for each in held]
        return [
            self.root[library]["shapes"][each["shape"]] if "shape" in each else each
            for each in held
        ]


def test_a_body_is_unscaled_and_its_collider_lines_up_with_its_mesh(tmp_path):
    box = awkward_box()
    box.velora.shape, box.velora.initial_velocity = "BOX", (1, 2, 3)
    points = np.array(kit.world_points(box))[:, [0, 2, 1]] * (1, 1, -1)
    glb = Glb(tmp_path / "level.glb")
    body, model = glb.node("Awkward"), glb.node("Awkward Model")
    assert np.array(glb.world(body).to_scale()) == pytest.approx(1)
    size = glb.shapes("Awkward", OMI, "OMI_physics_shape")[0]["box"]["size"]
    bounds = glb.json["accessors"][
        glb.json["meshes"][model["mesh"]]["primitives"][0]["attributes"]["POSITION"]
    ]
    directions = np.random.default_rng(0).normal(size=(3, 50))
    for node, low, high in (
        (glb.node("Awkward Shape"), np.multiply(size, -0.5), np.multiply(size, 0.5)),
        (model, bounds["min"], bounds["max"]),
    ):
        corners = np.array(
            [[*np.where(np.array(bits), high, low), 1] for bits in np.ndindex(2, 2, 2)]
        )
        placed = (corners @ np.array(glb.world(node)).T)[:, :3]
        assert (placed @ directions).max(axis=0) == pytest.approx(
            (points @ directions).max(axis=0), abs=1e-3
        )

    omi, khr = (body["extensions"][name]["motion"] for name in (OMI, KHR))
    world = np.array(glb.world(body))
    assert omi["mass"] == khr["mass"] == pytest.approx(1000 * np.prod(size))
    assert (world @ (*khr["centerOfMass"], 1))[:3] == pytest.approx(points.mean(axis=0), abs=1e-4)
    moments = omi["mass"] / 12 * (np.square(size).sum() - np.square(size))
    # Godot ignores the orientation, so each moment is on its own axis. The shape implies them.
    assert omi["inertiaDiagonal"] == pytest.approx(moments)
    assert omi["inertiaOrientation"] == pytest.approx((0, 0, 0, 1))
    assert "inertiaDiagonal" not in khr
    assert omi["linearVelocity"] == pytest.approx(world[:3, :3] @ khr["linearVelocity"], abs=1e-5)
    assert omi["linearVelocity"] == pytest.approx((1, 3, -2))


def test_each_family_gets_the_shapes_that_its_loaders_read(tmp_path):
    furnished()
    glb = Glb(tmp_path / "level.glb")
    assert "extensionsRequired" not in glb.json
    assert {*glb.root} == {*glb.json["extensionsUsed"]} >= {OMI, KHR, "OMI_physics_joint"}
    omi, khr = (OMI, "OMI_physics_shape"), (KHR, "KHR_implicit_shapes")
    assert [shape["type"] for shape in glb.shapes("Capsule", *omi)] == [
        "cylinder",
        "sphere",
        "sphere",
    ]
    assert glb.shapes("Capsule", *khr)[0]["capsule"] == pytest.approx(
        {"height": 1, "radiusBottom": 0.5, "radiusTop": 0.5}, abs=1e-12
    )
    assert glb.shapes("Cylinder", *omi)[0]["cylinder"]["radius"] == 0.5
    assert glb.shapes("Cone", *khr)[0]["cylinder"]["radiusTop"] == 0
    hull = glb.shapes("Convex", *omi)[0]["convex"]["mesh"]
    assert glb.shapes("Convex", *khr) == [{"mesh": hull, "convexHull": True}]
    assert glb.shapes("Bin", *omi)[0]["type"] == "trimesh"
    for extension in (OMI, KHR):
        shapes = [glb.nodes.index(glb.node("Goal Shape"))]
        assert glb.node("Goal")["extensions"][extension] == {"trigger": {"nodes": shapes}}
    assert glb.node("Box")["extras"]["loot"]["gold"] == 3


def test_joints_have_their_frames_limits_and_drives(tmp_path):
    furnished()
    glb = Glb(tmp_path / "level.glb")
    link = glb.node("Hinge A")["extensions"][KHR]["joint"]
    far = glb.nodes[link["connectedNode"]]
    assert glb.node("Hinge A") in glb.children(glb.node("Sphere"))
    assert far in glb.children(glb.node("World"))
    assert glb.node("World")["extensions"][OMI] == {"motion": {"type": "static"}}
    assert np.array(glb.world(far)) == pytest.approx(
        np.array(glb.world(glb.node("Hinge A"))), abs=1e-5
    )
    x, y, z = bpy.data.objects["Hinge"].matrix_world.col[2][:3]
    assert glb.world(far).col[0][:3] == pytest.approx((x, z, -y), abs=1e-5)
    settings = glb.root[KHR]["physicsJoints"][link["joint"]]
    assert [limit.get("angularAxes") for limit in settings["limits"]] == [None, [1, 2], [0]]
    assert settings["limits"][2]["max"] == pytest.approx(np.pi / 4)
    assert settings["drives"][0]["velocityTarget"] == pytest.approx(-np.pi / 2)


def settings_of(glb, end):
    return glb.root[KHR]["physicsJoints"][glb.node(end)["extensions"][KHR]["joint"]["joint"]]


def test_a_joint_starts_at_its_dynamic_end_and_a_round_cone_is_symmetric(tmp_path):
    limits = {"use_limit": True, "lower": -0.25, "upper": 1.5}
    door, wall = kit.box("Door"), kit.box("Wall", (2, 0, 0), type="STATIC")
    jointed.joint("HINGE", door, wall, name="On wall", angular_z=limits)
    jointed.joint("HINGE", kit.box("Flap", (0, 2, 0)), door, name="On door", angular_z=limits)
    swing = {"use_swing_limit": True, "swing_x": 0.5, "swing_y": 0.5}
    jointed.joint("CONE_TWIST", kit.box("Limb", (0, 5, 0)), name="Cone", **swing)
    glb = Glb(tmp_path / "level.glb")
    assert glb.node("On wall B") in glb.children(glb.node("Door"))
    assert settings_of(glb, "On wall B")["limits"][-1] == {
        "angularAxes": [0],
        "min": -1.5,
        "max": 0.25,
    }
    assert settings_of(glb, "On door A")["limits"][-1] == {
        "angularAxes": [0],
        "min": -0.25,
        "max": 1.5,
    }
    assert settings_of(glb, "Cone A")["limits"][-1] == {
        "angularAxes": [1, 2],
        "min": -0.5,
        "max": 0.5,
    }


def test_two_frictions_multiply_to_their_geometric_mean(tmp_path):
    kit.box("Ice", friction=0.0625)
    kit.box("Rubber", (3, 0, 0), friction=1)
    for materials in (Glb(tmp_path / "level.glb").root[e]["physicsMaterials"] for e in (OMI, KHR)):
        assert [each["frictionCombine"] for each in materials] == ["multiply"] * 2
        assert np.prod([each["dynamicFriction"] for each in materials]) == 0.25


def test_an_inertia_that_the_shapes_do_not_imply_is_written_in_full(tmp_path):
    mesh = kit.box_mesh((0.2, 0.4, 3), center=(0, 0, 1))
    mesh.transform(Matrix.Rotation(0.5, 4, "X"))
    kit.add("Leaning", mesh, center_of_mass="ORIGIN")
    glb = Glb(tmp_path / "level.glb")
    motion = glb.node("Leaning")["extensions"][KHR]["motion"]
    x, y, z, w = motion["inertiaOrientation"]
    axes = np.array(Quaternion((w, x, y, z)).to_matrix())
    (body,) = glb.root["VELORA_world"]["world"]["bodies"]
    assert axes @ np.diag(motion["inertiaDiagonal"]) @ axes.T == pytest.approx(
        np.array(body["computed"]["inertia"]), abs=1e-3
    )
    assert 2 * np.arccos(abs(w)) == pytest.approx(0.5, abs=1e-4)


def test_no_body_has_a_mesh_on_its_own_node_and_each_instance_has_one_below_it(tmp_path):
    kit.floor()
    scattering.scatter(scattering.lattice((3, 1, 1), 1.0), scattering.prop(), "Rocks", scale=(1, 2))
    glb = Glb(tmp_path / "level.glb")
    for name in ("Floor", "Rocks[0]", "Rocks[1]", "Rocks[2]"):
        (model,) = [child for child in glb.children(glb.node(name)) if "mesh" in child]
        assert "mesh" not in glb.node(name)
        assert model.get("translation", (0, 0, 0)) == pytest.approx((0, 0, 0), abs=1e-5)


def test_only_the_lowest_flat_floor_becomes_a_slab(tmp_path):
    kit.floor().rotation_euler.z = 0.3
    upstairs = kit.floor()
    upstairs.name, upstairs.location.z = "Upstairs", 3
    glb = Glb(tmp_path / "level.glb")
    assert glb.shapes("Floor", OMI, "OMI_physics_shape")[0]["box"]["size"] == [40, 1, 40]
    assert glb.world(glb.node("Floor Shape")).translation[:] == pytest.approx((0, -0.5, 0))
    assert glb.shapes("Upstairs", OMI, "OMI_physics_shape")[0]["type"] == "trimesh"


def test_an_excluded_collection_is_left_out(scene, tmp_path):
    kit.floor()
    hidden = scattering.gathered(kit.box("Spare", type="NONE"), kit.box("Spare body", (3, 0, 1)))
    scene.collection.children.link(hidden)
    bpy.context.view_layer.update()
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    # An object with a type is simulated wherever it is, so its collider stays.
    names = [node["name"] for node in Glb(tmp_path / "level.glb").nodes]
    assert [name for name in names if "Spare" in name] == ["Spare body", "Spare body Shape"]


def test_it_carries_the_world_json_unchanged(tmp_path):
    furnished()
    glb = Glb(tmp_path / "level.glb")
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    world, carried = json.loads((tmp_path / "level.json").read_text()), glb.root["VELORA_world"]
    assert world.keys() - carried["world"].keys() == {"geometries", "seal"}
    for key in ("settings", "joints", "characters", "markers"):
        assert carried["world"][key] == world[key]
    assert carried["play"]["player"] == "Hero"


def test_platforms_keep_their_animation_and_a_bake_is_left_out(scene, tmp_path):
    furnished()
    scene.frame_end = 25
    bpy.ops.velora.bake()
    kit.go(12)
    addons = set(bpy.context.preferences.addons.keys())
    glb = Glb(tmp_path / "level.glb")
    (clip,) = glb.json["animations"]
    channels = clip["channels"]
    assert clip["name"] == "Level-loop"
    assert glb.json["accessors"][clip["samplers"][0]["input"]]["max"] == pytest.approx([25 / 24])
    assert {glb.nodes[each["target"]["node"]]["name"] for each in channels} <= {
        "Lift",
        "Lift Model",
    }
    assert glb.node("Cone")["translation"] == pytest.approx((9, 2, 6))
    assert (scene.frame_current, set(bpy.context.preferences.addons.keys())) == (12, addons)


@pytest.mark.parametrize("member", ["tool_settings", "layer_collection"])
def test_the_exporter_does_not_write_to_the_scene_of_a_closed_file(tmp_path, member):
    """The exporter assigns the window's scene, which tags whatever owns the window."""
    getattr(bpy.context, member)
    bpy.ops.wm.read_homefile(use_empty=True)
    kit.box()
    assert Glb(tmp_path / "level.glb").node("Box")
    is_owner_alive = bpy.context.window.id_data in (None, bpy.context.window_manager)
    assert is_owner_alive


@pytest.mark.skipif(not SCHEMAS.is_dir(), reason="../shared/schemas is absent")
def test_it_fits_omis_schemas(tmp_path):
    furnished()
    glb = Glb(tmp_path / "level.glb")
    schemas = {path.name: json.loads(path.read_text()) for path in SCHEMAS.glob("*/*.json")}
    registry = Registry().with_resources((n, Resource(s, DRAFT202012)) for n, s in schemas.items())
    owners = [("glTF", glb.root), *(("node", node.get("extensions", {})) for node in glb.nodes)]
    found = [
        (f"{kind}.{name}", part[name]) for kind, part in owners for name in part if "OMI" in name
    ]
    assert len({name for name, _ in found}) == 5
    for name, value in found:
        jsonschema.Draft202012Validator(schemas[f"{name}.schema.json"], registry=registry).validate(
            value
        )


@pytest.mark.parametrize(
    ("path", "cause"), [("level.blend", r"\.glb"), ("no/level.glb", "written")]
)
def test_a_bad_path_is_refused(tmp_path, path, cause):
    kit.box()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.velora.export_gltf(filepath=str(tmp_path / path))
    assert list(tmp_path.iterdir()) == []


def test_a_hidden_body_keeps_its_children_and_shows_no_mesh(tmp_path):
    hidden_parents()
    glb = Glb(tmp_path / "level.glb")
    for body, child in (("Hull", "Between"), ("Between", "Cargo"), ("Coin", "Gem")):
        assert glb.node(child) in glb.children(glb.node(body))
    shown = {node["name"] for node in glb.nodes if "mesh" in node}
    assert shown == {"Floor Model", "Cargo", "Gem", "Sign"}


def test_a_hidden_armature_keeps_its_skinned_mesh(tmp_path):
    kit.floor()
    _, rig = rigs.imported_hero()
    rig.hide_render = True
    (skin,) = Glb(tmp_path / "level.glb").json["skins"]
    assert len(skin["joints"]) == len(rig.data.bones)
