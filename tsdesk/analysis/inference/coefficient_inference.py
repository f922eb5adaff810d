"""Coefficients with the requested standard errors, distributed lag totals and collinearity."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Literal, cast

import numpy as np

from tsdesk.analysis.inference.lag_effects import LagTotal, compute_lag_totals
from tsdesk.analysis.inference.penalized_effects import compute_penalized_effects
from tsdesk.analysis.inference.robust_covariance import apply_robust_covariance, compute_newey_west_lag_count
from tsdesk.analysis.inference.seasonal_effects import SeasonalEffect, compute_seasonal_effects
from tsdesk.analysis.inference.spline_effects import SplineEffect, compute_spline_effects
from tsdesk.analysis.inference.vif import HIGH_VIF, compute_model_vif
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.models.base import FittedModel
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.linear_predictor import LinearPredictorFit
from tsdesk.models.tslm import LeastSquaresFit

type StandardErrorKind = Literal["classical", "HC3", "Newey-West"]
STANDARD_ERROR_KINDS: tuple[StandardErrorKind, ...] = ("classical", "HC3", "Newey-West")


@dataclass(frozen=True, eq=False)
class CoefficientInference:
    """`coefficients` include the implied levels of sum coding. `total_coefficients` are those of `lag_totals`."""

    coefficients: Coefficients
    lag_totals: tuple[LagTotal, ...]
    total_coefficients: Coefficients
    error_kind: StandardErrorKind
    newey_west_lag_count: int | None
    arma_names: tuple[str, ...] = ()
    collinear_names: tuple[str, ...] = ()
    vif: Mapping[str, float] = field(default_factory=dict)
    seasonal_effects: tuple[SeasonalEffect, ...] = ()
    spline_effects: tuple[SplineEffect, ...] = ()


def infer_coefficients(
    model: FittedModel, errors: str = "classical", lags: int | None = None, include_vif: bool = True
) -> CoefficientInference:
    """Return the coefficients with standard errors of the kind `errors`. `lags` applies only to Newey-West."""
    kind = next((name for name in STANDARD_ERROR_KINDS if name.lower() == str(errors).lower().replace("_", "-")), None)
    if kind is None:
        message = (
            f'errors="{errors}" is not a kind of standard error. Use '
            f"{format_list(STANDARD_ERROR_KINDS, conjunction='or')}."
        )
        raise Error(message, code="unknown_standard_error_kind")
    lags = None if kind != "Newey-West" else compute_newey_west_lag_count(model.nobs) if lags is None else lags
    coefficients = model.coefficients if kind == "classical" else _compute_robust_coefficients(model, kind, lags)
    inference = CoefficientInference(coefficients, (), Coefficients((), np.empty(0), np.empty((0, 0))), kind, lags)
    if not (regression := model.regression):
        return inference
    lag_totals, total_coefficients = compute_lag_totals(regression, coefficients)
    vif = compute_model_vif(model) if include_vif else {}
    return replace(
        inference,
        coefficients=regression.add_implied_effects(coefficients),
        lag_totals=lag_totals,
        total_coefficients=total_coefficients,
        # ARMA coefficients precede those of the regression.
        arma_names=coefficients.names[: len(coefficients.names) - len(regression.estimated_indices)],
        collinear_names=_find_collinear_columns(regression, vif),
        vif=vif,
        seasonal_effects=tuple(compute_seasonal_effects(regression, coefficients)),
        spline_effects=(*compute_spline_effects(regression, coefficients), *compute_penalized_effects(regression)),
    )


def _compute_robust_coefficients(model: FittedModel, kind: StandardErrorKind, lags: int | None) -> Coefficients:
    if not model.is_least_squares:
        message = f"{kind} standard errors are for least squares (TSLM), and this model is {model.label}."
        raise Error(message, code="robust_errors_unavailable")
    if lags is not None and not (isinstance(lags, Integral) and 0 <= lags < model.nobs):
        message = f"lags={lags!r} is invalid: Newey-West errors take 0 to {model.nobs - 1:,} lags here."
        raise Error(message, code="invalid_lag_count")
    return apply_robust_covariance(cast(LeastSquaresFit, model), lags)


def _find_collinear_columns(regression: LinearPredictorFit, vif: Mapping[str, float]) -> tuple[str, ...]:
    """Return the names with a high VIF, unless all are powers and lags of one predictor, which always correlate."""
    columns = [column for column in regression.design.columns if vif.get(column.name, 0) > HIGH_VIF]
    origins = {column.sources or (column.group,) for column in columns if len(column.sources) < 2}
    is_collinear = len(origins) > 1 and any(column.sources for column in columns)
    return tuple(column.name for column in columns) if is_collinear else ()
