"""Random walks: NAIVE, SNAIVE and RW, with or without a drift."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_count
from tsdesk.formula.definitions import Parameter, TermDefinition, index_definitions
from tsdesk.formula.model_definitions import ModelDefinition, replace_options
from tsdesk.formula.periods import compute_period_length
from tsdesk.formula.spec import ModelOptions, Period, Spec
from tsdesk.formula.syntax import build_literal_node
from tsdesk.models.arima.options import replace_orders
from tsdesk.models.base import DescribeChange
from tsdesk.models.candidates import MAX_SHORT_SEASONAL_PERIOD, SuggestedFix
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.equations import Equation, format_signed_terms
from tsdesk.models.error_process import ErrorProcess, apply_ar_filter
from tsdesk.models.regression import RegressionFit
from tsdesk.models.residual_covariance import ResidualCovariance, estimate_residual_covariance
from tsdesk.models.training_data import TrainingData, build_training_data

# Without a drift, the autocorrelation of seasonal changes is estimated from this many recent rows, to bound its cost.
_MAX_COVARIANCE_ROW_COUNT = 2000


@dataclass(frozen=True)
class RandomWalkOptions(ModelOptions):
    drift: bool = False
    lag: Period = None

    def format_settings(self) -> list[str]:
        return ([] if self.lag is None else [f"lag({build_literal_node(self.lag)})"]) + ["drift()"] * self.drift

    def format_arguments(self) -> list[str]:
        return []

    def describe(self, constant: bool | None) -> str:
        lag = "" if self.lag is None else f", looking back {str(build_literal_node(self.lag)).strip('"')}"
        return ("With drift" if self.drift else "No drift") + lag


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RandomWalkFit(RegressionFit):
    """Each value is the one `lag` periods before, plus the drift if there is one."""

    lag: int

    @property
    def has_drift(self) -> bool:
        return self.constant_degree is not None

    @property
    def state_period(self) -> int:
        return self.lag

    @property
    def label(self) -> str:
        return f"{self.spec.family} with drift" if self.has_drift else self.spec.family

    @property
    def difference_orders(self) -> tuple[int, int]:
        return (1, 0) if self.lag == 1 else (0, 1)

    @cached_property
    def residual_covariance(self) -> ResidualCovariance | None:
        """The autocorrelation of seasonal changes. A shift in the level is common to all periods of a season."""
        if self.lag == 1:
            return None
        innovations = self.innovations if self.has_drift else self.innovations[-_MAX_COVARIANCE_ROW_COUNT:]
        observed_count = int(np.isfinite(innovations).sum())
        basis = np.ones((observed_count, len(self.beta))) / np.sqrt(max(observed_count, 1))
        return estimate_residual_covariance(
            innovations, basis, np.sqrt(self.beta_covariance), self.sigma2, self.data.frequency
        )

    def _compute_autocorrelated_errors(
        self, covariance: ResidualCovariance, coefficient_jacobian: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sum the errors of the seasonal changes, which `covariance` describes, over the seasons."""
        change_jacobian = coefficient_jacobian.copy()
        change_jacobian[self.lag :] -= coefficient_jacobian[: -self.lag]
        psi, loadings = super()._compute_autocorrelated_errors(covariance, change_jacobian)
        ar = self.error_process.ar
        return apply_ar_filter(ar, psi, len(psi)), apply_ar_filter(ar, loadings, len(psi))

    def format_equation(self) -> Equation:
        response = self._format_response()
        drift = format_signed_terms([(value, "") for value in self.coefficients.estimates])
        return Equation((f"{response}[t] = {response}[t − {self.lag}]{drift} + ε",), self._describe_noise())

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        return f"On average, {describe_change(value)} than {format_count(self.lag, self.data.frequency.noun)} before."

    def get_regression_spec(self) -> Spec | None:
        if self.lag == 1:
            return replace_orders(self.spec, (0, 1, 0), constant=self.has_drift)
        if self.lag > MAX_SHORT_SEASONAL_PERIOD:
            return None
        return replace_orders(self.spec, (0, 0, 0), (0, 1, 0), self.has_drift, self.lag)

    def suggest_trend_fix(self) -> SuggestedFix:
        spec = replace(self.spec, family=RW.name) if self.spec.family == NAIVE.name else self.spec
        return SuggestedFix("drift", replace_options(spec, drift=True))


def fit(data: Dataset, spec: Spec) -> RandomWalkFit:
    training_data, has_drift = build_training_data(data, spec), spec.get_options(RandomWalkOptions).drift
    row_count, lag, k = len(training_data.z), _get_lag(data, spec), int(has_drift)
    training_data.validate_row_count(int(training_data.observed_mask.sum()), lag + 1 + k)
    # A change across missing values spans several steps. Its drift and variance are proportional to their count.
    previous_rows = _find_previous_observed_rows(training_data, lag)
    steps = np.where(previous_rows >= 0, (np.arange(row_count + lag) - previous_rows) / lag, np.nan)
    changes = np.where(
        previous_rows[:row_count] >= 0, training_data.z - training_data.z[previous_rows[:row_count]], np.nan
    )
    scored_mask = np.isfinite(changes)
    total_steps = steps[:row_count][scored_mask].sum()
    drift = changes[scored_mask].sum() / total_steps if has_drift else 0.0
    statistics = training_data.score_errors(changes - drift * steps[:row_count], k, steps[:row_count])

    variance, slope = statistics["sigma2"] / total_steps, drift / lag
    residuals = training_data.z - slope * np.arange(1, row_count + 1)
    last_rows, missing_steps = previous_rows[row_count:], np.maximum(steps[row_count:] - 1, 0)
    missing_indices = np.flatnonzero(missing_steps)
    covariance_factor = np.zeros((lag, len(missing_indices)))
    covariance_factor[missing_indices, np.arange(len(missing_indices))] = np.sqrt(
        statistics["sigma2"] * missing_steps[missing_indices]
    )
    ar = np.eye(1, lag, lag - 1)[0]
    return RandomWalkFit(
        **statistics,
        coefficients=Coefficients(("drift",) * k, np.full(k, drift), np.full((k, k), variance), scored_mask.sum() - k),
        residuals=residuals,
        design=training_data.design,
        constant_degree=1 if has_drift else None,
        beta=np.full(k, slope),
        beta_covariance=np.full((k, k), variance / lag**2),
        error_process=ErrorProcess(
            ar, np.empty(0), residuals[last_rows], np.tile(last_rows[:, None] + 1.0, k), covariance_factor
        ),
        lag=lag,
    )


def _get_lag(data: Dataset, spec: Spec) -> int:
    if (lag := spec.get_options(RandomWalkOptions).lag) is not None:
        return round(compute_period_length(lag, data.frequency))
    if spec.family != SNAIVE.name:
        return 1
    if data.frequency.seasonal_period == 1:
        raise Error(f"SNAIVE repeats the last season, and {data.frequency} data has none. Use NAIVE({spec.response}).")
    return data.frequency.seasonal_period


def _find_previous_observed_rows(training_data: TrainingData, lag: int) -> np.ndarray:
    """Return, for each row and `lag` future rows, the last observed row a multiple of `lag` earlier, or -1."""
    row_count = len(training_data.z)
    observed_rows = np.full((row_count // lag + 2) * lag, -1)
    observed_rows[lag : lag + row_count] = np.where(training_data.observed_mask, np.arange(row_count), -1)
    previous_rows = np.maximum.accumulate(observed_rows.reshape(-1, lag)).ravel()[: row_count + lag]
    # A closed season needs no forecast, so any observed row serves.
    future_rows = np.arange(row_count, row_count + lag)
    previous_rows[future_rows[training_data.find_unmodeled_seasons(lag)[future_rows % lag]]] = observed_rows.max()
    if len(unobserved_seasons := np.flatnonzero(previous_rows[row_count:] < 0)):
        period = training_data.data.frequency.format_label(
            training_data.data.get_periods(row_count, row_count + lag)[unobserved_seasons[0]]
        )
        raise Error(
            f"{training_data.spec.response} has no value in the season of {period} to repeat. Enter one, or "
            f"use NAIVE instead."
        )
    return previous_rows


# fmt: off
_define_random_walk = partial(
    ModelDefinition,
    estimator=fit,
    estimation_method="The forecast repeats earlier values, plus any drift.",
    options_type=RandomWalkOptions,
    settings=index_definitions(
        TermDefinition("drift", "setting", "Drift", ("Carries on the average change from one period "
"to the next."), "drift()",
              (Parameter("drift", "flag", "Drift", "Yes"),)),
        TermDefinition("lag", "setting", "Look back", "How far back the value to repeat lies.", 'lag("year")',
              (Parameter("lag", "period", "Look back", "Usual period", limits=(1, 1e6)),)),
    ),
    detects_exact_fit=True,
)
NAIVE = _define_random_walk(name="NAIVE", title="Naive", example="NAIVE(y)", is_benchmark=True,
                            summary="A benchmark: the last value.")
SNAIVE = _define_random_walk(name="SNAIVE", title="Seasonal naive", example="SNAIVE(y)", is_benchmark=True,
                             summary="A benchmark: the last value from the same season.")
RW = _define_random_walk(name="RW", title="Random walk", example="RW(y ~ drift())",
                         summary="A benchmark: the last value, plus the average change if it has drift().")
# fmt: on
