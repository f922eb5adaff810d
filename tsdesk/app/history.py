"""Undo and redo stacks of immutable projects, which share their unchanged fields."""

from collections import deque
from collections.abc import Hashable

from tsdesk.app.edits import Edit
from tsdesk.project.document import Project

MAX_UNDO_STEP_COUNT = 500


class UndoHistory:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._undo_stack: deque[tuple[str, Project]] = deque(maxlen=MAX_UNDO_STEP_COUNT)
        self._redo_stack: deque[tuple[str, Project]] = deque()
        self._group: Hashable = None

    @property
    def undo_label(self) -> str | None:
        return self._undo_stack[-1][0] if self._undo_stack else None

    @property
    def redo_label(self) -> str | None:
        return self._redo_stack[-1][0] if self._redo_stack else None

    def record_edit(self, edit: Edit, project: Project) -> None:
        if edit.group is None or edit.group != self._group:
            self._undo_stack.append((edit.label, self.project))
        elif project == self._undo_stack[-1][1]:
            # A group with no net change, such as a cancelled form, leaves no undo step.
            self.project, self._group = self._undo_stack.pop()[1], None
            return
        self._redo_stack.clear()
        self.project, self._group = project, edit.group

    def undo_edit(self) -> None:
        self._move_step(self._undo_stack, self._redo_stack)

    def redo_edit(self) -> None:
        self._move_step(self._redo_stack, self._undo_stack)

    def _move_step(self, source: deque[tuple[str, Project]], target: deque[tuple[str, Project]]) -> None:
        if source:
            label, project = source.pop()
            target.append((label, self.project))
            self.project, self._group = project, None
