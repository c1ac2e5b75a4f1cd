"""Base classes for operators: reports, error handling, and modal work that Esc cancels."""

from collections.abc import Iterable
from typing import Any, Literal

import bpy

from .._bpy_helpers.panels import redraw_panels
from .._model.limits import refusing_without_memory
from .._model.problems import Problem, RefusedError, count
from .._model.tasks import Task, complete
from .._playback.jobs import Job, SliceTimer, finish_commits

Result = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]

# Events that pass through during a modal job: the user may navigate, but not edit the scene.
# MOUSEMOVE must not pass. It would highlight the job's own button, which is disabled meanwhile, and
# Blender keeps a highlighted button disabled until the mouse leaves it.
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "TIMER")


class Action:
    """An operator mix-in that reports a RefusedError as an error. Subclasses implement `run`."""

    report: Any

    def run(self, context: Any) -> Result:
        raise NotImplementedError

    def execute(self, context: Any) -> Result:
        finish_commits()
        try:
            with refusing_without_memory():
                return self.run(context)
        except RefusedError as error:
            return self.refuse(error)

    def refuse(self, error: RefusedError) -> Result:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def done(self, summary: str, problems: Iterable[Problem] = ()) -> Result:
        serious = []
        for problem in problems:
            if problem.severity != "NOTICE":
                serious.append(problem)
            self.report({"INFO" if problem.severity == "NOTICE" else "WARNING"}, str(problem))
        # The status bar shows only the last report, and the Problems panel has none of a tool's.
        if serious:
            first = f"{serious[0].subject}: {serious[0].cause}"
            self.report({"WARNING"}, f"{summary}, with {count(len(serious), 'problem')}. {first}")
        else:
            self.report({"INFO"}, summary)
        return {"FINISHED"}


class Dialog:
    """An operator mix-in that shows a properties dialog before it runs."""

    def invoke(self, context: Any, event: Any) -> Result:
        return context.window_manager.invoke_props_dialog(self)  # type: ignore[no-any-return]


class ModalJob(Action):
    """A modal operator that shows progress, and that Esc cancels.

    Subclasses implement `start` and `finish`.
    """

    doing = ""
    # Not a ClassVar: typing would cache it, keep bpy alive, and hang a script as it exits.
    running: Any = None
    _timer: Any = None

    def start(self, context: Any) -> Any:
        """Begin the work, and return an object that has `advance(seconds)` and `status`."""
        raise NotImplementedError

    def finish(self, work: Any, context: Any) -> Result:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        return cls.running is None

    def run(self, context: Any) -> Result:
        return self.finish(self.start(context), context)

    def invoke(self, context: Any, event: Any) -> Result:
        return self.execute(context) if bpy.app.background else self._begin(context)

    def _begin(self, context: Any) -> Result:
        try:
            with refusing_without_memory():
                self._work: Any = self.start(context)
        except RefusedError as error:
            return self.refuse(error)
        type(self).running, self._slices = self._work, SliceTimer()
        self._timer = context.window_manager.event_timer_add(0.001, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Result:
        result: Result = {"CANCELLED"}
        try:
            with refusing_without_memory():
                result = self._respond(context, event)
        except RefusedError as error:
            self.refuse(error)
        finally:
            if result & {"FINISHED", "CANCELLED"}:
                self.cancel(context)
        return result

    def cancel(self, context: Any) -> None:
        if self._timer:  # a dialog can be cancelled before the work begins
            type(self).running = None
            context.window_manager.event_timer_remove(self._timer)
            _show_status(context, None)

    def _respond(self, context: Any, event: Any) -> Result:
        if event.type == "ESC":
            return self.stop()
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        if self._slices.run(self._work.advance):
            return self.finish(self._work, context)
        _show_status(context, self.status())
        return {"RUNNING_MODAL"}

    def status(self) -> str:
        return f"Velora is {self.doing}: {self._work.status}. Esc cancels"

    def stop(self) -> Result:
        self.report({"INFO"}, "Cancelled; nothing was changed")
        return {"CANCELLED"}


class TaskJob(ModalJob):
    """A `ModalJob` whose work is a `Task`. Subclasses implement `task` and `conclude`."""

    # The report when Esc stops a task after it has committed a part of its work.
    partly_done = ""

    def task(self, context: Any) -> Task[Any]:
        raise NotImplementedError

    def conclude(self, result: Any) -> Result:
        raise NotImplementedError

    def run(self, context: Any) -> Result:
        return self.conclude(complete(self.task(context)))

    def start(self, context: Any) -> Job:
        work = Job(context.scene, self.task(context))
        # The task's first part reads the context, and makes the checks that may refuse it.
        work.advance(0.0)
        return work

    def finish(self, work: Job, context: Any) -> Result:
        if not work.is_cancelled:
            return self.conclude(work.result)
        return self.done(self.partly_done) if work.has_committed else super().stop()

    def modal(self, context: Any, event: Any) -> Result:
        result = super().modal(context, event)
        # Finishing gives the changes an undo step.
        return {"FINISHED"} if "CANCELLED" in result and self._work.has_committed else result

    def status(self) -> str:
        if self._work.is_committing:
            return f"Velora is {self.doing}: {self._work.status}"
        return super().status()

    def stop(self) -> Result:
        self._work.stop()
        return {"RUNNING_MODAL"}  # the next timer event ends it

    def cancel(self, context: Any) -> None:
        if self._timer:
            super().cancel(context)
            self._work.close()


class DialogJob(ModalJob):
    """A `ModalJob` that shows a properties dialog first."""

    _has_asked = False

    def invoke(self, context: Any, event: Any) -> Result:
        if bpy.app.background:
            return self.execute(context)
        self._has_asked = True
        return context.window_manager.invoke_props_dialog(self)  # type: ignore[no-any-return]

    def run(self, context: Any) -> Result:
        # This is reached from the dialog's OK, which starts the modal work, and from scripts and
        # redo, which need the result at once.
        has_asked, self._has_asked = self._has_asked, False
        return self._begin(context) if has_asked else super().run(context)


def _show_status(context: Any, text: str | None) -> None:
    if context.workspace:
        context.workspace.status_text_set(text)
    if context.screen:
        redraw_panels(context.screen)
