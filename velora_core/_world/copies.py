"""Makes a body or a joint like another, in a fraction of the time that its constructor takes."""

from typing import Any, TypeVar

from .._base import checks as check
from .._base.setting import inherited_checks
from .._base.vectors import QuatLike, VecLike
from .body import RigidBody
from .body_handle import BodyHandle, Motion
from .handle import handle_of
from .joint import Joint, JointHandle

_Joint = TypeVar("_Joint", bound=Joint)


def body_like(
    model: RigidBody,
    id: str | None,
    position: VecLike,
    rotation: QuatLike,
    velocity: VecLike,
    angular_velocity: VecLike,
) -> RigidBody:
    """Return a body with the settings, the mass and copies of the colliders of `model`.

    That must be as its constructor left it, with no extras. An id is the new body's name too.
    """
    body, original = RigidBody.__new__(RigidBody), handle_of(model)
    values = vars(body)
    values.update(vars(model).items())
    values["name"] = model.name if id is None else check.text(id, "id")
    values["_handle"] = handle = BodyHandle(body, id, original.given_mass, original.mesh_solid)
    handle.colliders = tuple([each.__copy__() for each in original.colliders])
    handle.mass = original.mass
    handle.state = Motion(
        check.vector(position, "position"),
        check.rotation(rotation, "rotation"),
        check.vector(velocity, "velocity"),
        check.vector(angular_velocity, "angular_velocity"),
    )
    for collider in handle.colliders:
        handle_of(collider).parent = handle
    return body


def joint_like(
    model: _Joint, a: RigidBody, b: RigidBody, changes: dict[str, Any], owner: Any
) -> _Joint:
    """Return a joint between two other bodies, with the settings of `model` and these changes."""
    kind: Any = type(model)
    joint: _Joint = kind.__new__(kind)
    values, checks = vars(joint), inherited_checks(kind)
    values.update(vars(model).items())
    for name, value in changes.items():
        values[name] = checks[name](value, name)
    values.update(_a=a, _b=b, _handle=JointHandle(None), owner=owner)
    return joint
