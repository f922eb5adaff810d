"""The documented Python interface. It validates arguments, snapshots the data, and wraps fitted models.

Each function imports its own subsystem, so that a script pays only for what it calls.
"""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.formula.spec import Spec
from tsdesk.importers import reader
from tsdesk.models import ranking, registry
from tsdesk.models.base import FittedModel
from tsdesk.models.distributions import DEFAULT_LEVELS, FuturePredictors, validate_level
from tsdesk.models.future_predictors import MAX_HORIZON, PredictorValues, validate_horizon
from tsdesk.tasks import InlineExecutor

if TYPE_CHECKING:
    from tsdesk.analysis.components import Components
    from tsdesk.pipeline.series_forecast import BatchResult
    from tsdesk.presentation.text.backtest import BacktestSummary
    from tsdesk.presentation.text.diagnostics import DiagnosisText
    from tsdesk.presentation.text.model_details import ModelDetails

type Levels = Iterable[float] | float
type FutureTable = pd.DataFrame | PredictorValues | None


class Model:
    """A fitted model, from `fit` or `auto`."""

    def __init__(self, fitted_model: FittedModel, projects_predictors: bool = False) -> None:
        self._fit = fitted_model
        self._projects_predictors = projects_predictors

    def __repr__(self) -> str:
        return repr(self._fit)

    @property
    def spec(self) -> Spec:
        return self._fit.spec

    @property
    def notes(self) -> tuple[str, ...]:
        return self._fit.notes

    def summary(self) -> dict[str, Any]:
        """The textbook statistics, on the model's own rows and scale."""
        return self._fit.summary()

    def forecast(self, horizon: int, future: FutureTable = None, levels: Levels = DEFAULT_LEVELS) -> pd.DataFrame:
        """The mean, median and intervals. `future` has one row a step; the default is the data's future rows."""
        levels = _validate_levels(levels)
        return self._fit.predict_distribution(self._get_predictors(horizon, future)).to_frame(levels)

    def _get_predictors(self, horizon: int, future: FutureTable) -> FuturePredictors:
        if future is None and self._projects_predictors:
            from tsdesk.forecasting.scenario_forecast import build_scenario_inputs

            return build_scenario_inputs(self._fit, horizon, missing_policy="project").get_predictors()
        return self._fit.align_predictors(horizon, future)


def read(origin: reader.DataOrigin, **choices: Any) -> Dataset:
    """One series from a path or a DataFrame. The keywords are the import options."""
    return reader.read(origin, **choices)


def fit(data: Dataset, spec: str | Spec) -> Model:
    """Fit the model that `spec` describes, such as "ARIMA(log(Sales) ~ Price + fourier(K = 2))"."""
    return Model(registry.fit(_snapshot_data(data), _validate_spec(spec)))


def auto(data: Dataset, response: str, horizon: int, *, ignore: str | Iterable[str] = ()) -> Model:
    """The recommended model for forecasting `response` `horizon` periods ahead. Its first note says why.

    If it has predictors and is given no future values for them, it projects them.
    `ignore` names the kinds of condition to leave untreated, such as "outlier".
    """
    from tsdesk.presentation.text.recommendation import describe_recommendation
    from tsdesk.selection.auto.recommend import recommend_model
    from tsdesk.selection.conditions.records import ConditionKind, Dismissal

    kinds = list(ignore) if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
    if not all(isinstance(kind, str) and kind in ConditionKind for kind in kinds):
        raise _build_argument_error("ignore", ignore, f"any of {format_list(ConditionKind, len(ConditionKind))}")
    dismissals = tuple(Dismissal(ConditionKind(kind)) for kind in kinds)
    result = recommend_model(_snapshot_data(data), response, horizon, dismissals, list_alternatives=False)
    notes = describe_recommendation(result), *result.fit.notes
    return Model(replace(result.fit, notes=notes), projects_predictors=True)


def rank(models: Mapping[str, Model]) -> pd.DataFrame:
    """The models by name, best first."""
    _validate_type("models", models, Mapping, 'fitted models by name, as in rank({"a": tsdesk.fit(data, spec)})')
    return ranking.build_ranking_frame(
        {name: _unwrap_model(model, f"models[{name!r}]") for name, model in models.items()}
    )


def search(data: Dataset, spec: str | Spec, kind: str = "predictors") -> pd.DataFrame:
    """Variations of `spec` in its "predictors", "lags", "fourier" orders or "transform", ranked by AICc."""
    from tsdesk.selection.spec_search import search as searches
    from tsdesk.selection.spec_search.spaces import SPACE_BUILDERS

    return searches.run_spec_search(
        _snapshot_data(data), _validate_spec(spec), _validate_choice("kind", kind, SPACE_BUILDERS)
    )


def backtest(
    data: Dataset,
    models: str | Spec | Model | Iterable[str | Spec | Model] | Mapping[str, str | Spec | Model],
    horizon: int = 12,
    *,
    levels: Levels = DEFAULT_LEVELS,
    point: str = "mean",
    method: str = "rolling",
    origins: int | None = None,
    step: int | None = None,
    ex_ante: bool = True,
    keep_choices: bool | None = None,
    **unknown_options: Any,
) -> BacktestSummary:
    """Test specs or fitted models of one response on forecasts that are `horizon` periods long."""
    from tsdesk.evaluation import backtest as comparison
    from tsdesk.evaluation.settings import MAX_ORIGINS, BacktestSettings
    from tsdesk.presentation.text.backtest import BacktestSummary

    def unwrap_item(model: Any) -> str | Spec | FittedModel:
        _validate_type("models", model, str | Spec | Model, "specs or fitted models")
        return model._fit if isinstance(model, Model) else model

    if unknown_options:
        expected = "only levels, point, method, origins, step, ex_ante or keep_choices"
        raise _build_argument_error(*unknown_options.popitem(), expected)
    settings = BacktestSettings(
        method=_validate_choice("method", method, ("rolling", "holdout")),
        origins=None if origins is None else _validate_integer("origins", origins, 1, MAX_ORIGINS),
        step=None if step is None else _validate_integer("step", step, 1, MAX_HORIZON),
        ex_ante=_validate_flag("ex_ante", ex_ante),
        keep_choices=None if keep_choices is None else _validate_flag("keep_choices", keep_choices),
    )
    items: Any
    if isinstance(models, Mapping):
        items = {name: unwrap_item(model) for name, model in models.items()}
    else:
        items = [
            *map(unwrap_item, models if isinstance(models, Iterable) and not isinstance(models, str) else [models])
        ]
    statistic = _validate_choice("point", point, ("mean", "median"))
    result = comparison.run_backtest(
        _snapshot_data(data), items, horizon, settings, _validate_levels(levels), statistic
    )
    return BacktestSummary(result)


def forecast_all(
    origin: reader.DataOrigin,
    spec: str = "",
    horizon: int = 12,
    *,
    response: str = "",
    levels: Levels = DEFAULT_LEVELS,
    tested: bool = True,
    **choices: Any,
) -> BatchResult:
    """Forecast every series of a long file with `spec`, or each with its own suggestion for `response`."""
    from tsdesk.data.panel_data import PanelData
    from tsdesk.pipeline.batch import request_batch
    from tsdesk.pipeline.project_results import ProjectResults
    from tsdesk.project.batch_settings import BatchSettings
    from tsdesk.project.document import Project

    _validate_type("response", response, str, "a column's name")
    settings, has_holdout = BatchSettings(str(_validate_spec(spec)), response), _validate_flag("tested", tested)
    horizon, levels = validate_horizon(horizon), _validate_levels(levels)
    source = origin if isinstance(origin, PanelData) else reader.load_panel_from_mapping(origin, choices)
    project = Project(source, horizon=horizon, levels=levels, batch=settings)
    return request_batch(ProjectResults(project, InlineExecutor()), has_holdout)


def details(model: Model, errors: str = "classical", lags: int | None = None) -> ModelDetails:
    """The coefficients with "classical", "HC3" or "Newey-West" standard errors, the last over `lags` lags."""
    from tsdesk.presentation.text import model_details

    return model_details.build_model_details(_unwrap_model(model), errors, lags)


def diagnose(model: Model, lags: int | None = None, dof: int | None = None) -> DiagnosisText:
    """Test the residuals, and suggest specs that lower the AICc. Ljung-Box uses `lags` lags less `dof`."""
    from tsdesk.presentation import summaries

    return summaries.build_diagnosis_summary(
        _unwrap_model(model),
        None if lags is None else _validate_integer("lags", lags, 1),
        None if dof is None else _validate_integer("dof", dof, 0),
    )


def explore(
    data: Dataset,
    column: str | None = None,
    predictor: str | None = None,
    differences: int = 0,
    seasonal: bool = False,
    log: bool = False,
) -> dict[str, pd.DataFrame]:
    """The stationarity of all columns, and the patterns of `column`: as it is, or after a log and differences."""
    from tsdesk.presentation import summaries

    for name, value in (("column", column), ("predictor", predictor)):
        _validate_type(name, value, str | None, "a column's name")
    options = _validate_integer("differences", differences, 0), _validate_flag("seasonal", seasonal)
    return summaries.build_exploration_tables(
        _snapshot_data(data), column, predictor, *options, _validate_flag("log", log)
    )


def components(model: Model, horizon: int = 0, future: FutureTable = None) -> Components:
    """Split the history and `horizon` forecast periods into additive parts. `future` is as for a forecast."""
    from tsdesk.analysis.components import decompose_model as compute_components

    fitted_model, horizon = _unwrap_model(model), _validate_integer("horizon", horizon, 0, MAX_HORIZON)
    return compute_components(fitted_model, horizon, model._get_predictors(horizon, future) if horizon else None)


def _snapshot_data(data: Dataset) -> Dataset:
    """A copy that later edits of `data.frame` cannot reach, and that has none of the values cached on `data`."""
    _validate_type("data", data, Dataset, "the result of tsdesk.read, which takes a path or a DataFrame")
    # pandas copies on write, so the shallow copy shares memory only until either frame is edited.
    frame = data.frame.copy(deep=False)
    for name, dtype in frame.dtypes.items():
        if dtype != np.dtype(float) and not isinstance(dtype, pd.CategoricalDtype):
            frame[name] = frame[name].astype(float if dtype.kind in "biuf" else "category")
    snapshot = data.replace_frame(frame)
    if frame.empty or snapshot.get_row_index(frame.index[-1]) != len(frame) - 1:
        raise Error("Rows were removed from data.frame or reordered. Call tsdesk.read(data.frame) to read it again.")
    return snapshot


def _unwrap_model(model: Model, name: str = "model") -> FittedModel:
    _validate_type(name, model, Model, "a model from tsdesk.fit or tsdesk.auto")
    return model._fit


def _build_argument_error(name: str, value: object, expected: str) -> Error:
    return Error(f"{name}={reprlib.repr(value)} is not valid. Pass {expected}.", code="invalid_argument")


def _validate_type(name: str, value: object, expected_type: Any, expected: str) -> None:
    if not isinstance(value, expected_type):
        raise _build_argument_error(name, value, expected)


def _validate_spec(spec: str | Spec) -> str | Spec:
    _validate_type("spec", spec, str | Spec, 'text such as "TSLM(Sales ~ trend() + season())"')
    return spec


def _validate_flag(name: str, value: bool) -> bool:
    _validate_type(name, value, Integral | np.bool_, "True or False")
    return bool(value)


def _validate_integer(name: str, value: Any, minimum: int, maximum: float = np.inf) -> int:
    if not (isinstance(value, Real) and minimum <= float(value) <= maximum and float(value).is_integer()):
        limits = f"of at least {minimum}" if maximum == np.inf else f"from {minimum} to {maximum:,}"
        raise _build_argument_error(name, value, f"an integer {limits}")
    return int(float(value))


def _validate_choice(name: str, value: object, choices: Iterable[str]) -> Any:
    """The member of `choices` that `value` spells, in any case."""
    if not (isinstance(value, str) and value.lower() in choices):
        raise _build_argument_error(name, value, format_list(map(repr, choices), conjunction="or"))
    return value.lower()


def _validate_levels(levels: Levels) -> tuple[float, ...]:
    values = tuple(levels) if isinstance(levels, Iterable) else (levels,)
    if not all(isinstance(level, Real) for level in values):
        raise _build_argument_error("levels", levels, "percentages, such as (80, 95)")
    return tuple(map(validate_level, values))
