"""The project: everything that the user has entered, as one immutable value."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import force_setattr, replace

from tsdesk.data.adjustments import Adjustments
from tsdesk.data.panel_data import PanelData
from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.forecasting.scenario import Scenario
from tsdesk.models.distributions import DEFAULT_LEVELS
from tsdesk.models.future_predictors import MAX_HORIZON
from tsdesk.project.analysis_settings import AnalysisSettings
from tsdesk.project.batch_settings import BatchSettings
from tsdesk.project.report_settings import ReportSettings
from tsdesk.selection.conditions.records import Dismissal


class ModelEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A row of the model table. The id stays through edits; the spec is the text as typed, valid or not."""

    id: int
    name: str
    spec: str


class Project(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`chosen` is the id of the model for the report; with none, AICc and the backtest select one.

    `recommended_spec` is the text of the last recommended model, which tells that from the user's own choice.

    Model and scenario ids are never reused, which is why the largest deleted ones are stored.
    `suggested_specs` are the spec texts that Suggest listed, and `dismissals` the conditions that it leaves untreated.
    `future_paths` are the --future files that the scenarios were read from.
    `alternate_source_paths` is set on load and never saved: other files that may be a source, such as the original
    of a copied directory.
    """

    source: PanelData | None = None
    adjustments: Adjustments = Adjustments()
    models: tuple[ModelEntry, ...] = ()
    chosen: int | None = None
    scenarios: Annotated[tuple[Scenario, ...], msgspec.Meta(min_length=1)] = (Scenario(name="Baseline"),)
    horizon: Annotated[int, msgspec.Meta(ge=1, le=MAX_HORIZON)] = 12
    levels: tuple[Annotated[float, msgspec.Meta(ge=1, lt=100)], ...] = DEFAULT_LEVELS
    point: Literal["mean", "median"] = "mean"
    backtest: BacktestSettings = BacktestSettings()
    batch: BatchSettings = BatchSettings()
    report: ReportSettings = ReportSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    future_paths: tuple[str, ...] = ()
    alternate_source_paths: tuple[str, ...] = ()
    max_deleted_model_id: int = 0
    max_deleted_scenario_id: int = 0
    suggested_specs: tuple[str, ...] = ()
    dismissals: tuple[Dismissal, ...] = ()
    recommended_spec: str = ""

    def __post_init__(self) -> None:
        """Assign an id to each scenario whose id is 0."""
        if not all(ids := [scenario.id for scenario in self.scenarios]):
            new_ids = count(max(self.max_deleted_scenario_id, *ids) + 1)
            scenarios = tuple(replace(scenario, id=scenario.id or next(new_ids)) for scenario in self.scenarios)
            force_setattr(self, "scenarios", scenarios)

    @property
    def next_model_id(self) -> int:
        return max([self.max_deleted_model_id, *(model.id for model in self.models)]) + 1

    @property
    def stored_paths(self) -> tuple[str, ...]:
        return (*_iterate_source_paths(self.source), *self.future_paths)

    @property
    def input_paths(self) -> tuple[Path, ...]:
        """The files that no output of this project may replace."""
        return tuple(map(Path, (*self.stored_paths, *self.alternate_source_paths)))

    @property
    def series_key(self) -> tuple[str, ...]:
        return self.source.get_selected_key(self.adjustments) if self.source else ()

    def get_dismissals(self, response: str) -> tuple[Dismissal, ...]:
        """Return the dismissals for `response` in the selected series."""
        return tuple(
            item for item in self.dismissals if (item.response, item.series_key) == (response, self.series_key)
        )

    def is_recommended(self, model: ModelEntry | None) -> bool:
        return model is not None and model.id == self.chosen and model.spec in self.suggested_specs

    def get_model(self, model_id: int | None) -> ModelEntry | None:
        return next((model for model in self.models if model.id == model_id), None)


def _iterate_source_paths(source: PanelData | None) -> Iterator[str]:
    """Yield the path of `source` and of each joined source. Pasted data has none."""
    if source is not None:
        if source.path:
            yield source.path
        for join in source.joins:
            yield from _iterate_source_paths(join.source)
