"""A keyword that is spelt as in other engines is refused with the name of ours."""

import pytest

import velora_core as core
from velora_core import RigidBody, World


@pytest.mark.parametrize(
    ("kind", "theirs", "ours"),
    [
        (core.BoxCollider, "size", "'width', 'height' and 'depth'"),
        (core.BoxCollider, "sensor", "'trigger'"),
        (core.SphereCollider, "offset", "'position'"),
        (core.CapsuleCollider, "length", "'height', which is from tip to tip"),
        (core.PlaneCollider, "collisionGroups", "'layers'"),
        (core.ConeCollider, "rollingResistance", "'rolling_resistance'"),
        (core.MeshCollider, "geometry", "'positions'"),
        (core.HeightfieldCollider, "cellSize", "'cell_size'"),
        (core.BoxCollider().copy, "sensor", "'trigger'"),
        (RigidBody, "colliders", "'collider'"),
        (RigidBody, "type", "'static=True' or 'kinematic=True'"),
        (RigidBody, "linearDamping", "'drag'"),
        (RigidBody, "quaternion", "'rotation'"),
        (core.HingeJoint, "bodyA", "'a'"),
        (core.FixedJoint, "breakForce", "'break_force'"),
        (core.JointDrive, "targetVelocity", "'target_velocity'"),
        (core.CharacterController, "stepHeight", "'step_height'"),
        (World, "substeps", "'solver_substeps'"),
        (World, "gravty", "'gravity'"),
    ],
)
def test_a_constructor_names_our_keyword(kind, theirs, ours):
    with pytest.raises(TypeError, match=f"has no option '{theirs}'. Use {ours}"):
        kind(**{theirs: 1})


def test_a_query_names_our_filter():
    with pytest.raises(TypeError, match="Use 'triggers'"):
        World().raycast((0, 0, 0), (0, 1, 0), includeSensors=True)


def test_other_faults_keep_their_message():
    with pytest.raises(TypeError, match=r"has no option 'colour'$"):
        RigidBody(colour=1)
    with pytest.raises(TypeError, match="missing 1 required"):
        core.HingeJoint(friction=1)
