"""What the readers of water, wind, foils and wheels share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._model import spatial
from ..._model.description import Body, Environment
from ..._model.problems import Problem, Severity, UnusableError
from ..._model.spatial import Array
from ..._settings.behaviors import GROUPS
from ..._settings.body import body_type, is_solid
from ..._settings.members import group_of
from ..animation.keyed_settings import sample_settings
from ..animation.motion import Motion, ancestors, require_finite
from ..geometry.meshes import Mesh
from ..geometry.models import ModelReader

_LARGEST = 1e6


@dataclass
class RoleReader:
    scene: Any
    environment: Environment
    models: ModelReader
    motions: dict[int, Motion | None]
    bodies: dict[int, Body]
    with_animation: bool
    is_level: bool  # water is flat and still, and fills its bounds
    problems: list[Problem] = field(default_factory=list)

    def report(self, severity: Severity, obj: Any, cause: str, fix: str) -> None:
        self.problems.append(Problem(severity, (obj.name_full,), cause, fix))

    def motion(self, obj: Any) -> Motion:
        return require_finite(self.motions.get(obj.session_uid))

    def mesh(self, obj: Any) -> Mesh:
        mesh = self.models.of_object(obj).joined if is_solid(obj) else None
        if mesh is None or not len(mesh.triangles) or not np.isfinite(mesh.points).all():
            raise UnusableError("Its Role needs a mesh with faces.", "Give it one, or no Role.")
        return mesh

    def carrier(self, obj: Any) -> Body:
        above = carrier_of(obj)
        if above is None or above.session_uid not in self.bodies:
            cause = "Its Role needs a dynamic body above it, and it has none."
            raise UnusableError(cause, "Parent it to one, or set its Role to None.")
        return self.bodies[above.session_uid]

    def within(self, body: Body, obj: Any) -> Array:
        """Return the object's pose in the body's frame at each step."""
        return spatial.relative(*padded_to_longest(body.path, self.motion(obj).path))

    def settings(self, obj: Any, group: str) -> dict[str, Any]:
        """Return a settings group's values by name. Animatable ones are arrays, indexed by step."""
        used, clock, prefix = group_of(obj, group), self.environment.clock, f"velora.{group}."
        frames = clock.step_frames(self.with_animation) if obj.animation_data else []
        keyed = sample_settings(self.scene, [obj], prefix, frames)
        found = {}
        kind: Any = GROUPS[group]
        for name in kind.__annotations__:
            prop = kind.bl_rna.properties[name]
            is_vector = getattr(prop, "is_array", False)
            value = (
                getattr(used, name) if used else prop.default_array if is_vector else prop.default
            )
            if prop.is_animatable:
                value = keyed.get(obj.session_uid, {}).get(name, np.array([value]))
            if prop.type == "FLOAT" and not (np.abs(np.array(value)) <= _LARGEST).all():
                cause = f"Its {prop.name} is beyond a million, or not a number."
                raise UnusableError(cause, "Type in a new value.")
            found[name] = np.array(value) if is_vector else value
        return found


def carrier_of(obj: Any) -> Any:
    """Return the object's nearest dynamic ancestor, or None."""
    return next((each for each in ancestors(obj) if body_type(each) == "DYNAMIC"), None)


def padded_to_longest(*samples: Array) -> list[Array]:
    """Pad arrays to the length of the longest by repeating their last rows."""
    steps = np.arange(max(map(len, samples)))
    return [rows[np.minimum(steps, len(rows) - 1)] for rows in samples]


def trimmed(rows: Array) -> Array:
    """Return only the first row if all rows are equal, and otherwise all of them."""
    return rows[:1] if (rows == rows[0]).all() else rows
