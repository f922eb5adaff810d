"""A fitted GAM and its forecast distribution."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from tsdesk.formula.model_definitions import replace_options
from tsdesk.formula.spec import Spec
from tsdesk.models.base import DescribeChange
from tsdesk.models.distributions import FuturePredictors, GaussianForecast
from tsdesk.models.equations import Equation
from tsdesk.models.gam.cell_formulas import add_cell_formulas
from tsdesk.models.gam.design import GamDesign, build_timeline
from tsdesk.models.gam.effects import compute_effect_curves
from tsdesk.models.gam.estimation import AdditiveEstimate
from tsdesk.models.gam.options import NO_SHAPES
from tsdesk.models.gam.problem import Standardization
from tsdesk.models.gam.replay import TAIL_DEGREES_OF_FREEDOM, IntervalScales, replay_origins
from tsdesk.models.linear_predictor import EffectCurve
from tsdesk.models.regression import RegressionFit
from tsdesk.models.training_data import build_training_data


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaledForecast(GaussianForecast):
    """The error that future shocks cause at each step is multiplied by its entry in `step_scales`."""

    step_scales: np.ndarray

    @cached_property
    def variance(self) -> np.ndarray:
        return np.asarray(self.step_scales**2 * np.cumsum(self.psi**2) + (self.loadings**2).sum(axis=1))

    def compute_shock_weights(self, weights: np.ndarray) -> np.ndarray:
        return super().compute_shock_weights(weights * self.step_scales)

    def propagate_shocks(self, shocks: np.ndarray) -> np.ndarray:
        return np.asarray(super().propagate_shocks(shocks) * self.step_scales)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GamFit(RegressionFit):
    """`coefficients` are the average effects of the spec's own columns. `beta` also covers the automatic terms."""

    design: GamDesign
    covariance_factor: np.ndarray
    estimate: AdditiveEstimate
    standardization: Standardization
    interval_scales: IntervalScales

    @cached_property
    def beta_covariance_factor(self) -> np.ndarray:
        return self.covariance_factor

    @property
    def estimated_indices(self) -> list[int]:
        return [index for index in self.effect_indices if index <= len(self.design.stated.columns)]

    @property
    def arma_parameter_count(self) -> int:
        return self.estimate.error_parameter_count

    @property
    def term_degrees_of_freedom(self) -> dict[str, float]:
        """The effective degrees of freedom of each term, without the intercept."""
        totals: dict[str, float] = {}
        column_edf = self.estimate.posterior.effective_degrees_of_freedom[1:].tolist()
        for column, edf in zip(self.design.columns, column_edf, strict=True):
            totals[column.term] = totals.get(column.term, 0.0) + edf
        return totals

    @cached_property
    def effect_curves(self) -> tuple[EffectCurve, ...]:
        inputs = self.design.build_inputs(self.data, self.design.stated.build_matrix(self.data, self.row_count))
        return tuple(compute_effect_curves(self.design, inputs))

    @property
    def goodness_of_fit(self) -> dict[str, float]:
        z = self.transform.transform_values(self.training_response)[np.isfinite(self.residuals)]
        edf = self.estimate.posterior.effective_degrees_of_freedom.sum()
        return {"r_squared": float(1 - np.nanvar(self.residuals) / z.var()), "edf": float(edf)}

    @property
    def standard_error_note(self) -> str:
        return (
            "Each estimate is a penalized average effect, with its curve, delays and interactions. Standard errors are "
            "Bayesian, and treat the penalties as known."
        )

    def get_resolved_spec(self) -> Spec:
        return replace_options(self.spec, shapes=self.design.shapes or (NO_SHAPES,))

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"term_edf": self.term_degrees_of_freedom}

    def format_equation(self) -> Equation:
        stated_terms = dict.fromkeys(column.term for column in self.design.stated.columns)
        expanded_terms = {self.design.stated.columns[index].term for index in self.design.input_indices}
        symbols = ["constant", *(f"f({term})" if term in expanded_terms else term for term in stated_terms)]
        symbols += ["trend" if shape == "trend" else f"f({shape})" for shape in self.design.shapes]
        legend = "Each f is a penalized function that is estimated from the data. "
        if not self.has_error_process:
            return Equation(
                (f"{self._format_response()} = {' + '.join(symbols)} + ε",), legend + self._describe_noise()
            )
        legend += f"η is an autocorrelated error, which is forecast from its last {len(self.error_process.ar)} values. "
        line = f"{self._format_response()} = {' + '.join(symbols)} + η"
        return Equation((line, "η = its forecast + ε"), legend + self._describe_noise())

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        return "The constant to which the terms are added."

    def get_spreadsheet_models(self, horizon: int) -> list[tuple[RegressionFit, float]]:
        if not self.get_required_steps(horizon):
            return []
        return [(replace(self, design=add_cell_formulas(self.design, self.data, self.row_count, horizon)), 1.0)]

    def compute_interval_scales(self, horizon: int) -> np.ndarray:
        timeline = build_timeline(self.data, self.row_count, self.row_count + horizon)
        return self.interval_scales.compute_factors(timeline.variance_groups)

    def suggest_autocorrelation_fix(self) -> None:
        return None

    def suggest_trend_fix(self) -> None:
        return None

    def predict_unconstrained(self, future_predictors: FuturePredictors) -> GaussianForecast:
        forecast = super().predict_unconstrained(future_predictors)
        step_scales = self.compute_interval_scales(len(future_predictors.index))
        loadings = forecast.loadings.copy()
        loadings[:, : len(self.beta)] *= step_scales[:, None]
        forecast = replace(forecast, loadings=loadings, degrees_of_freedom=min(TAIL_DEGREES_OF_FREEDOM, self.nobs - 1))
        attributes = {field.name: getattr(forecast, field.name) for field in fields(forecast)}
        return ScaledForecast(**attributes, step_scales=step_scales)

    def replay_origins(self, origins: Sequence[int], horizon: int) -> np.ndarray:
        """Return the medians, by origin and step, of forecasts from the first `origin` rows, given actual predictors.

        Only the coefficients are re-estimated, so the errors are smaller than a backtest's. The result is NaN for
        missing rows, after the history, and for origins within the error process's order of the first observation.
        """
        training_data, standardization = build_training_data(self.data, self.spec), self.standardization
        start = self.row_count - len(self.estimate.response)
        inputs = self.design.build_inputs(self.data, training_data.x)
        values = standardization.build_values(training_data, self.design, inputs)[start:]
        values[:, -1] = self.estimate.response
        offsets, forecasts = np.asarray(origins, dtype=int) - start, np.full((len(origins), horizon), np.nan)
        valid_mask = (offsets > self.estimate.errors.order) & (offsets < len(values))
        forecasts[valid_mask] = replay_origins(
            self.estimate, values, training_data.observed_mask[start:], offsets[valid_mask].tolist(), horizon
        )[0]
        return self.transform.invert_values(standardization.response_mean + standardization.response_scale * forecasts)
