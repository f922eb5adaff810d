"""A fitted count regression, and its forecast."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from tsdesk.errors import Error
from tsdesk.formatting import format_number, format_percent
from tsdesk.formula.model_definitions import replace_options
from tsdesk.formula.spec import Spec
from tsdesk.formula.transforms import Transform
from tsdesk.models.base import DescribeChange
from tsdesk.models.candidates import SearchCandidate, SearchSummary, SuggestedFix
from tsdesk.models.counts.distributions import CountForecast
from tsdesk.models.counts.likelihood import compute_gain
from tsdesk.models.counts.negative_binomial import sample_counts
from tsdesk.models.counts.options import FAMILY_LABELS, GlmOptions
from tsdesk.models.distributions import Forecast, FuturePredictors, SampleForecast
from tsdesk.models.equations import Equation, format_coefficient, format_sum
from tsdesk.models.linear_predictor import LinearPredictorFit
from tsdesk.stats.recurrence import solve_recurrence

# Beyond this, floating-point numbers skip whole numbers.
_MAX_MEAN = 1e15
# A log-normal factor of more variance has nearly all of its mass at 0, which would narrow the intervals.
_MAX_LOG_VARIANCE = 2.0


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GlmModel(LinearPredictorFit):
    """The model of `likelihood.py`. `residuals` are log(y / base), and `log_levels` is their one-step forecast.

    `level` is that of the first future period, and `level_jacobian` its derivative in `beta`. `recent_counts` ends the
    history, with missing values imputed. `candidates` are the kinds of level that were tried, with their AICc.
    Intervals allow for the uncertainty of `alpha` through `forecast_alpha` and `level_error`.
    """

    is_discrete = True

    level_kind: str
    alpha: float
    forecast_alpha: float
    level_error: float
    phi: float
    dispersion: float
    mean_base: float
    log_levels: np.ndarray
    level: float
    level_jacobian: np.ndarray
    recent_counts: np.ndarray
    candidates: tuple[tuple[str, float], ...]

    @property
    def link(self) -> Transform:
        return Transform("log", 0.0)

    @property
    def label(self) -> str:
        return self._format_label(self.level_kind)

    def _format_label(self, level_kind: str) -> str:
        family = FAMILY_LABELS[self.spec.get_options(GlmOptions).family]
        return family if level_kind == "fixed" else f"{family}, {level_kind} level"

    @property
    def standard_error_note(self) -> str:
        return "Standard errors come from the Fisher information."

    def get_resolved_spec(self) -> Spec:
        return replace_options(self.spec, level=self.level_kind)

    def get_search(self) -> SearchSummary | None:
        if len(self.candidates) < 2:
            return None
        candidates = tuple(
            SearchCandidate(
                self._format_label(kind), replace_options(self.spec, level=kind), aicc, "", kind == self.level_kind
            )
            for kind, aicc in self.candidates
        )
        return SearchSummary(candidates, ("An adaptive level follows the recent counts. A damped one also decays.",))

    def suggest_autocorrelation_fix(self) -> SuggestedFix | None:
        if len(self.candidates) > 1:
            return None
        return SuggestedFix("search_level", replace_options(self.spec, level=None), is_speculative=True)

    def format_equation(self) -> Equation:
        terms, has_level = self._get_equation_terms(), self.level_kind != "fixed"
        lines = [f"log(mean of {self.spec.response}) = {format_sum(terms, *['log(level)'] * has_level)}"]
        lines += [f"Last level {format_coefficient(self.level)}"] * has_level
        legend = "The counts are Poisson, so their variance equals their mean."
        if self.dispersion:
            legend = (
                f"The counts are negative binomial, with the variance mean + {format_number(self.dispersion, 3)} mean²."
            )
        legend += " The level starts at 1 and follows the recent counts." * has_level
        return Equation(tuple(lines), legend + self._describe_time_term())

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        if name == "dispersion":
            return f"The rate varies at random by about {format_percent(value**0.5, 0)}, beyond a Poisson count."
        if name == "phi":
            return f"The level keeps {format_percent(value, 0)} of its distance from 1 each {self.data.frequency.noun}."
        if name == "alpha":
            moves = f"moves by {format_percent(value)} of a typical forecast error"
            return f"The level {moves if value > 0.001 else 'stays as it was at the start'}."
        sentence = f"the mean of {self.spec.response} is {format_number(float(np.exp(value)))}"
        conditions = ["every term is zero"] * bool(self.design.columns) + ["the level is 1"] * (self.alpha > 0)
        return f"Where {' and '.join(conditions)}, {sentence}." if conditions else f"In every period, {sentence}."

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"level": self.level_kind}

    def get_spreadsheet_models(self, horizon: int) -> list[Any]:
        if self._response_lags and self.get_required_steps(horizon):
            raise Error(f"a count model with lags of {self.spec.response} is forecast by simulation")
        return [(self, 1.0)] if self.get_required_steps(horizon) else []

    def forecast_errors(self, horizon: int) -> np.ndarray:
        return np.log1p(self.phi ** np.arange(horizon) * (self.level - 1))

    def build_future_matrix(self, horizon: int, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the regression's columns over the horizon. Response lags hold the history, then the forecast."""
        x = super().build_future_matrix(horizon, values)
        if self._response_lags:
            counts, log_levels = list(self.recent_counts), self.forecast_errors(horizon)
            for step, row in enumerate(x):
                for column_index, lag in self._response_lags.items():
                    row[column_index] = np.log1p(counts[-lag])
                counts.append(np.exp(min(row @ self.beta + log_levels[step], np.log(2 * _MAX_MEAN))))
        return x

    @np.errstate(over="ignore")
    def predict_unconstrained(self, future_predictors: FuturePredictors) -> Forecast:
        index, values = future_predictors.index, future_predictors.values
        horizon = len(index)
        x, levels = self.build_future_matrix(horizon, values), np.exp(self.forecast_errors(horizon))
        self._validate_estimability(x, x, index)
        base = np.exp(x @ self.beta)
        if (overflow_mask := base * levels > _MAX_MEAN).any():
            raise Error(
                f"The forecast exceeds {_MAX_MEAN:g} from {self.data.frequency.format_label(index[overflow_mask][0])}. "
                "Shorten the horizon, or check the model and the future values."
            )
        predictor_paths = {name: paths for name, paths in future_predictors.paths.items() if name in values}
        level_weights = self.phi ** np.arange(horizon) / levels
        jacobian = x + np.outer(level_weights, self.level_jacobian)
        level_loadings = np.sqrt(np.log1p((level_weights * self.level_error) ** 2))
        loadings = np.column_stack((jacobian @ self.beta_covariance_factor, level_loadings))
        predictor_factors = np.ones((horizon, 1))
        if predictor_paths:
            simulated = self.design.build_future_matrix(
                self.data, self.row_count, horizon, {**values, **predictor_paths}
            )
            baseline = self.design.build_future_matrix(self.data, self.row_count, horizon, values)
            predictor_factors = np.exp((simulated - baseline) @ self.beta[self.offset :]).T
        log_variance = (loadings**2).sum(axis=1)
        loadings *= np.sqrt(_MAX_LOG_VARIANCE / np.maximum(log_variance, _MAX_LOG_VARIANCE))[:, None]
        fields: dict[str, Any] = {
            "index": index,
            "frequency": self.data.frequency,
            "uncertainty_sources": self._describe_uncertainty(values, predictor_paths),
            "is_discrete": True,
            "simulate": partial(self._simulate_counts, x, loadings, predictor_factors),
        }
        if self._response_lags:
            return SampleForecast(**fields)
        mean_factor = predictor_factors.mean(axis=1)
        base = base * mean_factor
        mean, gain = base * levels, self.phi * compute_gain(base, self.mean_base, self.forecast_alpha)
        level_variance = solve_recurrence(
            self.phi**2 + self.dispersion * (gain * base) ** 2, gain**2 * mean * (1 + self.dispersion * mean), 0.0
        )[:-1]
        # The squared coefficient of variation of a product of independent factors.
        log_dispersion = np.log1p(self.dispersion) + np.log1p(level_variance / levels**2) + (loadings**2).sum(axis=1)
        log_dispersion += np.log1p(predictor_factors.var(axis=1) / np.maximum(mean_factor**2, 1e-300))
        return CountForecast(**fields, expected_counts=mean, dispersion=np.expm1(log_dispersion))

    def _simulate_counts(
        self,
        x: np.ndarray,
        loadings: np.ndarray,
        predictor_factors: np.ndarray,
        path_count: int,
        generator: np.random.Generator,
    ) -> np.ndarray:
        """Return paths, each of which scales the base by one column of `predictor_factors`.

        The coefficients' `loadings` scale the mean by a log-normal factor whose expected value is 1.
        """
        count_generator, factor_generator = generator.spawn(2)
        log_factors = loadings @ factor_generator.standard_normal((loadings.shape[1], path_count))
        factors = np.exp(log_factors - (loadings**2).sum(axis=1, keepdims=True) / 2)
        path_indices = factor_generator.integers(predictor_factors.shape[1], size=path_count)
        max_lag = len(self.recent_counts)
        counts, level = np.empty((max_lag + len(x), path_count)), np.full(path_count, self.level)
        counts[:max_lag] = self.recent_counts[:, None]
        for step, row in enumerate(x):
            lag_effects = sum(
                self.beta[index] * (np.log1p(counts[max_lag + step - lag]) - row[index])
                for index, lag in self._response_lags.items()
            )
            base = np.exp(row @ self.beta + lag_effects) * predictor_factors[step, path_indices]
            mean = np.minimum(base * level * factors[step], _MAX_MEAN)
            counts[max_lag + step] = sample_counts(mean, self.dispersion, count_generator)
            errors = (counts[max_lag + step] - mean) / factors[step]
            level = 1 - self.phi + self.phi * (level + compute_gain(base, self.mean_base, self.forecast_alpha) * errors)
        return counts[max_lag:].T

    @cached_property
    def _response_lags(self) -> dict[int, int]:
        """The lag of each column of the regression that is a lag of the response."""
        columns = enumerate(self.design.columns, self.offset)
        return {index: column.response_lag for index, column in columns if column.response_lag}
