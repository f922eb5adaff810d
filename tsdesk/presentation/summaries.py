"""The results of `tsdesk.diagnose` and `tsdesk.explore`, which combine analysis records with their text."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd

from tsdesk.analysis.diagnostics.diagnosis import diagnose_model
from tsdesk.analysis.exploration.correlation import compute_autocorrelation, compute_cross_correlation
from tsdesk.analysis.exploration.decomposition import decompose_column
from tsdesk.analysis.exploration.periodogram import compute_periodogram
from tsdesk.analysis.exploration.seasonal_profile import compute_seasonal_profile
from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.analysis.exploration.stationarity import assess_stationarity
from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.binding import validate_dataset
from tsdesk.formula.editor.default_spec import guess_response
from tsdesk.formula.name_matching import match_name
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.diagnostics import DiagnosisText, describe_diagnosis
from tsdesk.presentation.text.exploration import build_stationarity_frame
from tsdesk.selection.suggested_specs import filter_suggestions

_ANALYSES: dict[str, Callable[[Dataset, TransformedColumn], Any]] = {
    "autocorrelation": compute_autocorrelation,
    "seasons": compute_seasonal_profile,
    "decomposition": decompose_column,
    "periodogram": compute_periodogram,
}


def build_diagnosis_summary(model: FittedModel, lags: int | None = None, dof: int | None = None) -> DiagnosisText:
    """Test a model's residuals, and suggest specs that lower its AICc.

    Ljung-Box has `lags` - `dof` degrees of freedom. `dof` defaults to the number of ARMA coefficients.
    """
    return describe_diagnosis(model, filter_suggestions(model, diagnose_model(model, lags, dof)))


def build_exploration_tables(
    data: Dataset,
    column: str | None = None,
    predictor: str | None = None,
    differences: int = 0,
    seasonal: bool = False,
    log: bool = False,
) -> dict[str, pd.DataFrame]:
    """Return the stationarity of all numeric columns, and analyses of `column` after any log and differences.

    An analysis that does not apply, such as the decomposition of yearly data, is omitted.
    """
    validate_dataset(data)
    column, predictor = (name and (match_name(name, data.frame.columns) or name) for name in (column, predictor))
    series = TransformedColumn(column or guess_response(data), log, differences, seasonal)
    series.compute_values(data)  # An invalid column or transform raises here, where it is not suppressed.
    tables = {"stationarity": build_stationarity_frame(assess_stationarity(data))}
    for name, analyze in _ANALYSES.items():
        with suppress(Error):
            tables[name] = analyze(data, series).frame
    if predictor is not None:
        predictor_series = TransformedColumn(predictor, False, differences, seasonal)
        tables["cross_correlation"] = compute_cross_correlation(data, series, predictor_series).frame
    return tables
