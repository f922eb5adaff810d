"""The exploratory views: each one's controls, worker task and renderer."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tsdesk.analysis.exploration.correlation import compute_autocorrelation, compute_cross_correlation, compute_scatter
from tsdesk.analysis.exploration.decomposition import decompose_column
from tsdesk.analysis.exploration.periodogram import compute_periodogram
from tsdesk.analysis.exploration.seasonal_profile import compute_seasonal_profile
from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.analysis.exploration.stationarity import assess_stationarity
from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.presentation.chart_spec import Chart
from tsdesk.presentation.table_spec import Table
from tsdesk.presentation.views import exploration as charts
from tsdesk.presentation.views.correlations import build_correlogram_chart


@dataclass(frozen=True)
class ExplorationOptions:
    """The values of the controls. `colour_by` is (categorical column, seasonality), with at most one set."""

    data: Dataset
    series: TransformedColumn
    predictor_name: str | None
    seasonality: str | None
    colour_by: tuple[str | None, str | None]
    lag: int
    max_lag: int | None = None

    @property
    def predictor(self) -> TransformedColumn:
        """The second column, differenced like the response. It is never logged, since it may contain zeros."""
        if self.predictor_name is None:
            raise Error("This needs a second column of numbers, and the data has only one.")
        return replace(self.series, column=self.predictor_name, log=False)


@dataclass(frozen=True)
class ExplorationView:
    """`build_task` returns a worker function and its arguments after the dataset. `render` receives its result."""

    controls: str
    build_task: Callable[[ExplorationOptions], tuple[Hashable, ...]] | None
    render: Callable[[Any, ExplorationOptions], Sequence[Chart] | Table]


VIEWS = {
    "Time plot": ExplorationView(
        "column difference log", None, lambda _, options: [charts.build_time_chart(options.data, options.series)]
    ),
    "Seasonal plot": ExplorationView(
        "column difference log seasonality",
        lambda options: (compute_seasonal_profile, options.series, options.seasonality),
        lambda result, options: [charts.build_seasonal_chart(result, options.data, options.series)],
    ),
    "Subseries plot": ExplorationView(
        "column difference log seasonality",
        lambda options: (compute_seasonal_profile, options.series, options.seasonality, True),
        lambda result, options: [charts.build_subseries_chart(result, options.data, options.series)],
    ),
    "Decomposition": ExplorationView(
        "column log",
        lambda options: (decompose_column, options.series),
        lambda result, options: charts.build_decomposition_charts(result, options.data, options.series),
    ),
    "Scatter plot": ExplorationView(
        "column predictor difference log colour lag",
        lambda options: (compute_scatter, options.series, options.predictor, options.lag, *options.colour_by),
        lambda result, options: [
            charts.build_scatter_chart(result, options.data, options.series, options.predictor, options.lag)
        ],
    ),
    "Cross-correlation": ExplorationView(
        "column predictor difference log max_lag",
        lambda options: (compute_cross_correlation, options.series, options.predictor, options.max_lag),
        lambda result, options: [
            charts.build_cross_correlation_chart(result, options.series, options.predictor, options.data.frequency.noun)
        ],
    ),
    "ACF and PACF": ExplorationView(
        "column difference log max_lag",
        lambda options: (compute_autocorrelation, options.series, options.max_lag),
        lambda result, options: [
            build_correlogram_chart(result, str(options.series), partial) for partial in (False, True)
        ],
    ),
    "Periodogram": ExplorationView(
        "column difference log",
        lambda options: (compute_periodogram, options.series),
        lambda result, options: [charts.build_periodogram_chart(result, options.series, options.data.frequency)],
    ),
    "Stationarity": ExplorationView(
        "", lambda _: (assess_stationarity,), lambda result, _: charts.build_stationarity_table(result)
    ),
}
