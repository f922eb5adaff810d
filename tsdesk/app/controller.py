"""The window's state: the project, the selection and the results."""

from collections.abc import Callable, Iterable
from pathlib import Path

from tsdesk.app import edits
from tsdesk.app.edits import Edit
from tsdesk.app.history import UndoHistory
from tsdesk.data.dataset import Dataset
from tsdesk.errors import Failure, call_capturing_errors
from tsdesk.forecasting.scenario import Scenario
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.jobs.executor import ProcessExecutor
from tsdesk.jobs.workers import PoolProgress, WorkerPool
from tsdesk.models.base import FittedModel
from tsdesk.pipeline.project_results import ProjectResults
from tsdesk.project.document import ModelEntry, Project
from tsdesk.project.output_file import is_same_file
from tsdesk.project.recovery import RecoveryFile, RecoveryStore
from tsdesk.project.store import FileMetadata, ProjectFile

# Unused results stay cached for undo, up to this count, and fewer if the data has many cells.
_MAX_UNUSED_RESULT_COUNT = 200
_MAX_UNUSED_CELL_COUNT = 10_000_000


class Controller:
    """Use it from one thread. Call `poll_results` when the pool asks, or `wait_until_idle` without an event loop."""

    def __init__(self, workers: WorkerPool, recovery: RecoveryStore | None = None) -> None:
        self.workers = workers
        self.executor = ProcessExecutor(workers)
        self.recovery = recovery
        self.history = UndoHistory(Project())
        self.results = ProjectResults(self.project, self.executor)
        self.file: ProjectFile | None = None
        self.selection: tuple[int, ...] = ()
        self._scenario_id = 0
        self._last_leading_id: int | None = None
        self._saved_project: Project | None = self.project
        self._listeners: list[Callable[[], None]] = []

    # Project

    @property
    def project(self) -> Project:
        return self.history.project

    @property
    def data(self) -> Dataset | None:
        return self.results.data if self.project.source else None

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    @property
    def input_paths(self) -> tuple[Path, ...]:
        """The files that no export may replace: the project's sources, and its own file."""
        return (*self.project.input_paths, *([self.path] if self.path else []))

    @property
    def is_modified(self) -> bool:
        return self.project is not self._saved_project

    def add_listener(self, listener: Callable[[], None]) -> None:
        """`listener` is called after every change: of the project, the selection, a result or the progress."""
        self._listeners.append(listener)

    def remove_listener(self, listener: Callable[[], None]) -> None:
        self._listeners = [other for other in self._listeners if other != listener]

    def notify_listeners(self) -> None:
        for listener in self._listeners:
            if listener in self._listeners:  # an earlier listener may have unsubscribed it
                listener()

    def apply_edit(self, edit: Edit) -> None:
        """Apply `edit` as an undo step. If it raises Error, nothing has changed."""
        before, after = self.project, edit.apply_to(self.project)
        if after != before:
            self._validate_data(after)
            # Scenario values can change the report's model, which must not replace the model that they are typed for.
            if after.scenarios != before.scenarios and not self.selection and after.chosen is None:
                self.selection = (model.id,) if (model := self.current_model) else ()
            self.history.record_edit(edit, after)
            self._on_project_changed()

    def undo_edit(self) -> None:
        self.history.undo_edit()
        self._on_project_changed()

    def redo_edit(self) -> None:
        self.history.redo_edit()
        self._on_project_changed()

    def add_models(self, models: Iterable[tuple[str, str]], label: str = "Add model") -> None:
        """Add (name, spec) pairs and select the last."""
        self.apply_edit(edits.add_models(models, label))
        self.select_models([model.id for model in self.project.models[-1:]])

    def set_project(self, project: Project, file: ProjectFile | None = None, is_saved: bool = True) -> None:
        """Replace the project and clear the undo history. With `is_saved`, it starts out unmodified."""
        self._validate_data(project)
        self.history, self.file, self.selection = UndoHistory(project), file, ()
        self._saved_project, self._scenario_id = project if is_saved else None, 0
        self._last_leading_id = None
        self._on_project_changed()

    def open_project(self, path: Path, on_finished: Callable[[Failure | None], None]) -> None:
        file = ProjectFile(path.absolute())
        self._load_project(file, lambda project: self.set_project(project, file), on_finished)

    def recover_project(self, recovery_file: RecoveryFile, on_finished: Callable[[Failure | None], None]) -> None:
        def restore_project(project: Project) -> None:
            self.set_project(project, recovery_file.origin, is_saved=False)
            if self.recovery:
                self.recovery.schedule_write(project, recovery_file.origin, replaces=recovery_file)

        self._load_project(ProjectFile(recovery_file.path), restore_project, on_finished)

    def save_project(self, path: Path, on_finished: Callable[[Failure | None], None], overwrite: bool = False) -> None:
        """Unless `overwrite`, fails with SaveConflictError if the project's own file has changed on disk.

        The caller confirms the replacement of any other file.
        """
        project, history, file = self.project, self.history, self.file
        if file is None or not (path == file.path or is_same_file(path, file.path)):
            file, overwrite = ProjectFile(path.absolute()), True

        def on_saved(result: Failure | None) -> None:
            if result is None and history is self.history:
                self._saved_project, self.file = project, file
                self._update_recovery_file()
            on_finished(result)

        self.executor.submit_task(
            f"Saving {path.name}", file.save, project, overwrite, on_finished=on_saved, is_disk_io=True
        )

    # Selection

    def select_models(self, model_ids: Iterable[int]) -> None:
        """Select models. The first is the current one."""
        if (
            selection := tuple(model_id for model_id in model_ids if self.project.get_model(model_id))
        ) != self.selection:
            self.selection = selection
            self.notify_listeners()

    @property
    def current_model(self) -> ModelEntry | None:
        """The model that the panels show: the first selected, or else the report's, or else the first listed.

        While a backtest is repeated, the previous report's model stays, so that the panels do not alternate.
        """
        selected = self.project.get_model(self.selection[0]) if self.selection else None
        model = selected or self.project.get_model(self.project.chosen)
        if model is None and self.results.is_selecting:
            model = self.project.get_model(self._last_leading_id)
        return model or self.results.leading_model or next(iter(self.project.models), None)

    def select_scenario(self, name: str) -> None:
        self._scenario_id = next((scenario.id for scenario in self.project.scenarios if scenario.name == name), 0)
        self.notify_listeners()

    @property
    def current_scenario(self) -> Scenario:
        scenarios = self.project.scenarios
        return next((scenario for scenario in scenarios if scenario.id == self._scenario_id), scenarios[0])

    # Results

    def get_fit(self, model: ModelEntry) -> FittedModel | Failure | None:
        """Return the model's fit to the current data, or None while it is pending."""
        return self.results.fits.get(model.id)

    def request_future(self, fit: FittedModel) -> ScenarioInputs:
        return self.results.request_future(fit, self.current_scenario)

    def request_current_future(self) -> ScenarioInputs | None:
        fit = self.get_fit(model) if (model := self.current_model) else None
        return self.request_future(fit) if isinstance(fit, FittedModel) else None

    def abandon_unrequested(self) -> None:
        """Cancel the pending requests that no listener repeats."""
        self.executor.abandon_pending()
        self._refresh_results()

    @property
    def progress(self) -> PoolProgress | None:
        return self.workers.progress

    def cancel_tasks(self) -> None:
        """Stop all tasks. Their results stay interrupted Failures until `retry_interrupted`."""
        self.workers.cancel_jobs()
        self._refresh_results()

    def retry_interrupted(self) -> None:
        self.executor.cache.evict_interrupted()
        self._refresh_results()

    def poll_results(self, timeout: float = 0) -> None:
        self.workers.poll_results(timeout)
        self._refresh_results()

    def wait_until_idle(self) -> None:
        while self.progress is not None:
            self.poll_results(timeout=1)

    def _validate_data(self, project: Project) -> None:
        """Raise Error if the adjustments of `project` do not apply to its source."""
        if project.source:
            _ = ProjectResults(project, self.executor).data

    def _load_project(
        self, file: ProjectFile, on_loaded: Callable[[Project], None], on_finished: Callable[[Failure | None], None]
    ) -> None:
        before = self.project

        def on_read(result: tuple[Project, FileMetadata] | Failure) -> None:
            if self.project is not before and self.is_modified:
                result = Failure(f"{file.path.name} was not opened, as you made a change meanwhile. Open it again.")
            on_finished(result if isinstance(result, Failure) else call_capturing_errors(on_loaded, result[0]))

        self.executor.submit_task("Opening the project", file.load, on_finished=on_read, is_disk_io=True)

    def _on_project_changed(self) -> None:
        """Update the selection, cache, recovery file and results."""
        self.selection = tuple(model_id for model_id in self.selection if self.project.get_model(model_id))
        self.results = ProjectResults(self.project, self.executor)
        cell_count = 1 if self.data is None else self.data.frame.size + 4 * len(self.data.frame)
        self.executor.cache.evict_unused(min(_MAX_UNUSED_RESULT_COUNT, _MAX_UNUSED_CELL_COUNT // cell_count))
        self._update_recovery_file()
        self.abandon_unrequested()

    def _refresh_results(self) -> None:
        self.results = ProjectResults(self.project, self.executor)
        _ = self.results.fits  # listed models are fitted whether or not a panel shows them
        if not self.results.is_selecting and (model := self.results.leading_model):
            self._last_leading_id = model.id
        self.notify_listeners()

    def _update_recovery_file(self) -> None:
        if self.recovery:
            self.recovery.schedule_write(self.project if self.is_modified else None, self.file)
