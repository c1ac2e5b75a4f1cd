"""The `velora_*` attributes, and the node groups that set them."""

import math

import bpy
import numpy as np
import pytest

from ..authoring.test_settle import select
from ..support import kit
from ..support.pouring import Cloner, causes, least_distance, places, shown


@pytest.fixture(autouse=True)
def short_scene(scene):
    scene.frame_end = 40


@pytest.fixture(params=["POINT", "INSTANCE"])
def domain(request):
    return request.param


def three(domain, name, value, kind="FLOAT", height=0.1, **settings):
    """Three cubes of 0.2 m, 5 m apart. `value` is a function of the tree."""
    tree = Cloner()
    points = tree.row(3, 5, height)
    if domain == "POINT":
        return tree.make(tree.cubes(tree.store(points, name, value(tree), kind)), **settings)
    return tree.make(tree.store(tree.cubes(points), name, value(tree), kind, domain), **settings)


def masses(scene):
    return scene.velora.scripting.world_at(scene, 1).masses()


def test_mass(scene, domain):
    obj = three(domain, "velora_mass", lambda t: t.by_index(0, 2), use_mass=True)
    kit.key(obj, "velora.mass", {1: 7, 9: 8})
    assert scene.velora.scripting.world_at(scene, 20).masses() == pytest.approx([8, 2, 4])
    assert not causes()


def test_density(scene, domain):
    three(domain, "velora_density", lambda t: t.by_index(500, 500), use_mass=True)
    assert masses(scene) == pytest.approx([4, 8, 12], rel=1e-5)


def test_friction(domain):
    kit.floor(friction=1)
    three(domain, "velora_friction", lambda t: t.by_index(0.16, 0.1), initial_velocity=(0, 2, 0))
    slides = 2**2 / (2 * np.sqrt([0.16, 0.26, 0.36]) * 9.81)
    assert places(40, "Cloner")[:, 1] == pytest.approx(slides, rel=0.01)


def test_bounce(domain):
    kit.floor()
    three(domain, "velora_bounce", lambda t: t.by_index(0, 0.4), height=1.1)
    tops = np.max([places(frame, "Cloner")[:, 2] for frame in range(12, 30)], axis=0)
    assert tops - 0.1 == pytest.approx([0, 0.16, 0.64], abs=0.015)


def test_velocity(scene, domain):
    scene.use_gravity = False
    value = lambda t: t.vector(0, t.index, 0)  # noqa: E731
    three(domain, "velora_velocity", value, "FLOAT_VECTOR", initial_velocity=(0, 9, 0))
    assert places(25, "Cloner")[:, 1] == pytest.approx([0, 1, 2], abs=1e-5)


def test_spin(scene, domain):
    scene.use_gravity = False
    three(domain, "velora_spin", lambda t: t.vector(0, 0, t.index), "FLOAT_VECTOR")
    turned = shown(25, "Cloner")
    assert np.arctan2(turned[:, 1, 0], turned[:, 0, 0]) == pytest.approx([0, 1, 2], abs=1e-3)


@pytest.mark.parametrize("kind", ["FLOAT", "INT"])
def test_release_frame(scene, domain, kind):
    scene.frame_start = 5
    three(
        domain,
        "velora_release_frame",
        lambda t: t.by_index(0, 13),
        kind,
        0,
        use_release=True,
        release_frame=9,
    )
    seconds = np.array([20, 12, 0]) / 24
    assert places(25, "Cloner")[:, 2] == pytest.approx(-9.81 / 2 * seconds**2, abs=0.002)


def test_nodes_may_decide_the_release_as_they_go():
    def value(tree):
        is_reached = tree.math("GREATER_THAN", tree.frame, tree.by_index(6.5, 6))
        return tree.math("MULTIPLY_ADD", is_reached, -1000, 1000)

    three("POINT", "velora_release_frame", value, height=0)
    seconds = np.array([18, 12, 6]) / 24
    assert places(25, "Cloner")[:, 2] == pytest.approx(-9.81 / 2 * seconds**2, abs=0.002)


def test_follow_is_a_spring(domain):
    obj = three(domain, "velora_follow", lambda t: t.by_index(0, 0.2), height=0)
    obj.velora.direction.follow_strength = 1
    heights = places(25, "Cloner")[:, 2]
    assert heights == pytest.approx([-9.81 / 2, -9.81 / 12**2, -9.81 / 24**2], rel=0.01)


def test_a_swarm_gathers_while_it_collides_and_drops_when_follow_ends(scene):
    scene.frame_end = 60
    kit.floor()
    tree = Cloner()
    place = tree.vector(
        tree.math("MULTIPLY", tree.by_index(-4.5, 1), tree.ramp((1, 15), (1, 0.15))), 0, 2
    )
    points = tree.add("GeometryNodePoints", {"Count": 10, "Position": place})
    tree.make(tree.balls(tree.store(points, "velora_follow", tree.ramp((35, 36), (0.3, 0))), 0.1))
    gathered = places(34, "Cloner")
    assert least_distance(gathered) > 0.195
    assert np.linalg.norm(gathered - (0, 0, 2), axis=1).max() < 0.91
    assert places(60, "Cloner")[:, 2].max() < 0.5


def test_friction_may_change_with_time():
    kit.floor(friction=1)
    three(
        "POINT",
        "velora_friction",
        lambda t: t.ramp((12, 13), (0, 0.25)),
        initial_velocity=(0, 2, 0),
    )
    assert places(40, "Cloner")[:, 1] == pytest.approx([1 + 4 / 9.81] * 3, rel=0.01)


@pytest.mark.parametrize(
    ("name", "value", "kind", "cause"),
    [
        ("velora_mass", (1, 2, 3), "FLOAT_VECTOR", "velora_mass has the type Vector"),
        ("velora_velocity", 3.0, "FLOAT", "velora_velocity has the type Float"),
        ("velora_bounce", (1, 1, 1, 1), "FLOAT_COLOR", "velora_bounce has the type Color"),
        (
            "velora_friction",
            -1.0,
            "FLOAT",
            "velora_friction is not a finite number, or is out of range",
        ),
        ("velora_weight", 1.0, "FLOAT", "velora_weight means nothing"),
    ],
)
def test_a_wrong_attribute_is_named_and_ignored(name, value, kind, cause):
    three("POINT", name, lambda _: value, kind, 0)
    assert places(25, "Cloner")[:, 2] == pytest.approx([-9.81 / 2] * 3, abs=0.002)
    assert cause in kit.problems_of("Cloner")[0].cause


def test_a_nan_falls_back_for_its_own_instance_alone(scene):
    tree = Cloner()
    obj = tree.make(tree.cubes(tree.geometry))
    obj.data.from_pydata([(0, 0, 0), (1, 0, 0), (2, 0, 0)], [], [])
    obj.data.attributes.new("velora_mass", "FLOAT", "POINT").data.foreach_set(
        "value", [1, math.nan, 3]
    )
    assert masses(scene) == pytest.approx([1, 8, 3], rel=1e-5)
    assert "velora_mass is not a finite number, or is out of range, on 1 of" in causes()


def test_too_many_instances_are_named_and_the_rest_simulates():
    tree = Cloner()
    tree.make(tree.cubes(tree.row(500_001, 1, 0))).hide_viewport = True
    assert kit.position(kit.box(location=(0, 9, 0)), 25)[2] == pytest.approx(-4.905, abs=0.002)
    assert "more than 500,000 instances" in causes()


def test_the_node_groups_set_every_attribute(scene, domain):
    scene.use_gravity = False
    tree = Cloner()
    obj = tree.make(tree.cubes(tree.row(2, 5, 0)))
    select([obj])
    bpy.context.view_layer.objects.active = obj
    values = {"Density": 250, "Friction": 0.1, "Bounce": 0.7, "Frame": 13, "Follow": 0, "Mass": 0}
    values |= {"Velocity": (0, 2, 0), "Spin": (0, 0, 3)}
    on_points = next(node for node in tree.group.nodes if node.type == "INSTANCE_ON_POINTS")
    output = next(node for node in tree.group.nodes if node.type == "GROUP_OUTPUT")
    socket = (on_points if domain == "POINT" else output).inputs[0]
    for name in ("MASS", "DENSITY", "SURFACE", "START", "RELEASE", "FOLLOW"):
        bpy.ops.velora.add_nodes(group=name)
        group = obj.modifiers[-1].node_group
        obj.modifiers.remove(obj.modifiers[-1])
        inputs = {
            item.name: values[item.name]
            for item in group.interface.items_tree
            if item.name in values
        }
        made = tree.add(
            "GeometryNodeGroup", {0: socket.links[0].from_socket, **inputs}, node_tree=group
        )
        tree.group.links.new(made, socket)
    body = scene.velora.scripting.world_at(scene, 25).bodies[0]
    assert (body.mass, body.collider.friction, body.collider.restitution) == pytest.approx(
        (2, 0.1, 0.7)
    )
    assert (body.position.y, body.angular_velocity.z) == pytest.approx((1, 3))
    assert not causes()
