"""`scene.velora`: the stored settings, and the results that scripts and panels read from it."""

from types import ModuleType

import bpy

from . import scripting
from ._authoring.impacts import are_impacts_stale
from ._baking.baker import known_breaks, stored_problems
from ._export.sidecar import save_problems
from ._migration.upgrade import upgrade_fingerprints
from ._model.joints import Break
from ._model.problems import Problem, merged
from ._playback.session import session_of
from ._reading.change_detection.fingerprint import Fingerprint
from ._settings.scene import SceneSettings, is_baked, scene_settings

_OLD_IMPACTS = Problem(
    "WARNING", (), "The scene has changed since its impacts were found.", "Use Find Impacts again."
)
_STALE = Problem("WARNING", (), "The scene has changed since it was baked.", "Bake again.")


def is_known_stale(scene: bpy.types.Scene) -> bool:
    """Whether the bake was out of date at the last refresh. Cheap enough for a draw call."""
    digest = session_of(scene).digest
    return _can_go_stale(scene) and digest not in ("", scene_settings(scene).stored.bake_digest)


def _can_go_stale(scene: bpy.types.Scene) -> bool:
    """Whether there is a bake that is not a recorded run.

    A recording is never stale: baking again would replace it, not update it.
    """
    return is_baked(scene) and not scene_settings(scene).stored.is_run


def known_problems(scene: bpy.types.Scene) -> list[Problem]:
    """Return the problems as of the last refresh. Cheap enough for a draw call."""
    session = session_of(scene)
    found = [*stored_problems(scene), *session.bake_edits] if is_baked(scene) else session.problems
    stale = [_STALE] * is_known_stale(scene) + [_OLD_IMPACTS] * are_impacts_stale(scene)
    return merged([*stale, *found, *save_problems(scene)])


class VeloraScene(SceneSettings, bpy.types.PropertyGroup):
    @property
    def _scene(self) -> bpy.types.Scene:
        return self.id_data.original  # type: ignore[union-attr,return-value]

    @property
    def is_baked(self) -> bool:
        return is_baked(self._scene)

    @property
    def is_bake_stale(self) -> bool:
        """Whether anything that affects the simulation has changed since the bake."""
        scene = self._scene
        upgrade_fingerprints()
        return _can_go_stale(scene) and Fingerprint().take(scene) != self.stored.bake_digest

    @property
    def problems(self) -> list[Problem]:
        """What the Problems panel lists. Each has `severity`, `objects`, `cause` and `fix`."""
        self._refresh()
        return known_problems(self._scene)

    @property
    def breaks(self) -> list[Break]:
        """The joints and bonds that have broken. Each has `joint`, `frame`, `force` and `torque`.

        A bond also has `position`, `area`, `energy`, `normal`, `velocity` and `objects`.
        """
        self._refresh()
        return known_breaks(self._scene)

    @property
    def scripting(self) -> ModuleType:
        """The module `scripting`, under a name that does not depend on how Velora was installed."""
        return scripting

    def _refresh(self) -> None:
        session = session_of(self._scene)
        was_shown = session.shown_frame is not None
        session.invalidate()
        session.refresh(self._scene, even_if_hidden=True)
        if was_shown and bpy.app.background:
            # Reading a changed scene removes the poses, and in background mode no timer puts them
            # back.
            session.show(self._scene)
