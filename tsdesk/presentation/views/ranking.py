"""The model comparison table, in rank order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from tsdesk.errors import Failure
from tsdesk.evaluation.backtest import Backtest
from tsdesk.formula.syntax import format_term
from tsdesk.models.base import FittedModel
from tsdesk.models.ranking import Ranking, RankingEntry
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.text.model_choice import format_horizon
from tsdesk.presentation.views.backtest import build_measure_column


class ListedModel(Protocol):
    """The fields of a project's model entry that the table needs."""

    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def spec(self) -> str: ...


@dataclass(frozen=True)
class RankingRow:
    """`result` is None while the model is being fitted. `verdict` summarizes its residual diagnostics."""

    entry: ListedModel
    result: FittedModel | Failure | None
    ranking_entry: RankingEntry
    verdict: str = ""

    @property
    def fit(self) -> FittedModel | None:
        return self.result if isinstance(self.result, FittedModel) else None

    @property
    def terms_text(self) -> str:
        """The fitted model's terms, or the members of an average."""
        if self.fit is None:
            return ""
        return " + ".join(map(format_term, self.fit.spec.terms)) or ", ".join(map(str, self.fit.spec.members))

    @property
    def note(self) -> str:
        """The reason why the model is unranked."""
        return self.result.message if isinstance(self.result, Failure) else self.ranking_entry.note


def build_ranking_rows(
    entries: Iterable[ListedModel],
    results: Mapping[int, FittedModel | Failure],
    rankings: Sequence[Ranking[int]],
    verdicts: Mapping[int, str],
) -> list[RankingRow]:
    """Sort by response and rank. Unranked models follow, in the order of `entries`."""
    ranking_entries = {
        model_id: ranking_entry for ranking in rankings for model_id, ranking_entry in ranking.entries.items()
    }
    indices_by_id = {model_id: index for index, model_id in enumerate(ranking_entries)}
    rows = [
        RankingRow(
            entry, results.get(entry.id), ranking_entries.get(entry.id, RankingEntry()), verdicts.get(entry.id, "")
        )
        for entry in entries
    ]
    return sorted(rows, key=lambda row: indices_by_id.get(row.entry.id, len(indices_by_id)))


def _make_fit_getter(get_value: Callable[[FittedModel], Any], default: Any = np.nan) -> Callable[[RankingRow], Any]:
    return lambda row: default if row.fit is None else get_value(row.fit)


def _get_fit_statistic(name: str, fit: FittedModel) -> float:
    return fit.goodness_of_fit.get(name, np.nan)


def _compute_training_rmse(fit: FittedModel) -> float:
    errors = fit.actual - fit.fitted
    errors = errors[np.isfinite(errors)]
    return float(np.sqrt(np.mean(errors**2))) if errors.size else np.nan


_COLUMN_GETTERS: tuple[tuple[TableColumn, Callable[[RankingRow], Any]], ...] = (
    (TableColumn("Model", ()), lambda row: row.entry.name),
    (
        TableColumn("AICc", (), "number", 2, help="Lower is better. All models are scored on the same rows and scale."),
        lambda row: row.ranking_entry.aicc,
    ),
    (
        TableColumn("Δ", (), "number", 2, help="AICc above the best. Under 2 is as good; over 10 is clearly worse."),
        lambda row: row.ranking_entry.delta,
    ),
    (
        TableColumn("Weight", (), "percent", 0, help="Akaike weight: this model's share of the evidence."),
        lambda row: row.ranking_entry.weight,
    ),
    (
        TableColumn("Response", (), help="Only models of one response are compared."),
        _make_fit_getter(lambda fit: fit.spec.response, ""),
    ),
    (TableColumn("Terms", (), help="The predictors, patterns and events in the model."), lambda row: row.terms_text),
    (TableColumn("Residuals", (), help="What the tests of the residuals found."), lambda row: row.verdict),
    (
        TableColumn("Fitted as", (), help="The kind of model, with the orders that were chosen."),
        _make_fit_getter(lambda fit: fit.label, ""),
    ),
    (
        TableColumn("BIC", (), "number", 2, help="Like AICc, with a heavier penalty on parameters. Lower is better."),
        lambda row: row.ranking_entry.bic,
    ),
    (
        TableColumn(
            "Fit RMSE", (), "varied", help="The typical one-step error on the rows that the model was fitted to."
        ),
        _make_fit_getter(_compute_training_rmse),
    ),
    (
        TableColumn("Adjusted R²", (), "number", 3, help="The share of variance that a least-squares model explains."),
        _make_fit_getter(partial(_get_fit_statistic, "adj_r_squared")),
    ),
    (
        TableColumn(
            "CV", (), "varied", help="A least-squares model's mean squared leave-one-out error, on its own scale."
        ),
        _make_fit_getter(partial(_get_fit_statistic, "CV")),
    ),
    (
        TableColumn("Parameters", (), "number", 0, help="With the variance."),
        _make_fit_getter(lambda fit: fit.parameter_count),
    ),
    (
        TableColumn("Rows", (), "number", 0, help="The rows that the model itself scores."),
        _make_fit_getter(lambda fit: fit.nobs),
    ),
    (TableColumn("Spec", ()), lambda row: " ".join(row.entry.spec.split())),
    (TableColumn("Note", ()), lambda row: row.note),
)

REQUIRED_COLUMNS = ("Model", "AICc", "Δ", "Weight")
DEFAULT_COLUMNS = ("Residuals", "Fitted as", "BIC")
OPTIONAL_COLUMNS = {
    column.name: column.help
    for column, _ in _COLUMN_GETTERS
    if column.name not in (*REQUIRED_COLUMNS, "Response", "Terms", "Note")
}


def build_ranking_table(
    rows: Sequence[RankingRow],
    rankings: Sequence[Ranking[int]],
    optional_columns: Iterable[str] = DEFAULT_COLUMNS,
    leading_id: int | None = None,
) -> Table:
    """`optional_columns` are from OPTIONAL_COLUMNS, "Terms" or "Note". The row of model `leading_id` is bold."""
    names = {*REQUIRED_COLUMNS, *optional_columns, *(["Response"] if len(rankings) > 1 else [])}
    columns = tuple(
        replace(column, values=[get_value(row) for row in rows])
        for column, get_value in _COLUMN_GETTERS
        if column.name in names
    )
    bold_rows = frozenset(index for index, row in enumerate(rows) if row.entry.id == leading_id)
    return Table(
        "Models",
        columns,
        " ".join(filter(None, [describe_scored_range(rankings), get_ranking_caveat(rankings)])),
        bold_rows,
    )


def add_error_column(table: Table, rows: Sequence[RankingRow], backtest: Backtest) -> Table:
    """Insert the RMSE in `backtest` of each of `rows`, after the required columns."""
    names = (row.entry.name for row in rows)
    errors = [backtest.get_accuracy(name)["RMSE"] if name in backtest.forecasts_by_model else np.nan for name in names]
    column, index = build_measure_column("RMSE", "RMSE", errors), len(REQUIRED_COLUMNS)
    horizon_text = format_horizon(backtest.split.horizon, backtest.data.frequency)
    caption = f"{table.caption} RMSE is the backtest's error up to {horizon_text}."
    return replace(table, columns=(*table.columns[:index], column, *table.columns[index:]), caption=caption.strip())


def describe_scored_range(rankings: Sequence[Ranking[int]]) -> str:
    """Return a sentence on the date range over which the models were compared."""
    if len(rankings) == 1:
        return f"Scored on {rankings[0].span}." if rankings[0].span else ""
    return " ".join(f"{ranking.response}: scored on {ranking.span}." for ranking in rankings if ranking.span)


def get_ranking_caveat(rankings: Sequence[Ranking[int]]) -> str:
    return next((ranking.caveat for ranking in rankings if ranking.caveat), "")
