"""A fitted structural model and its forecast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formula.spec import Spec
from tsdesk.formula.transforms import Transform
from tsdesk.models.base import DescribeChange, FittedModel
from tsdesk.models.bsm.kernel import DRIFT, FIRST_SEASON, LEVEL, SLOPE
from tsdesk.models.bsm.posterior import Posterior, compute_posterior
from tsdesk.models.bsm.prior import build_prior_sample
from tsdesk.models.candidates import MAX_SHORT_SEASONAL_PERIOD
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.distributions import Forecast, FuturePredictors, Seed, compute_critical_value
from tsdesk.models.equations import Equation, format_coefficient
from tsdesk.models.training_data import build_training_data

_MIN_ROW_COUNT = 4
# Older rows have almost no weight, and filtering them would cost time.
_MAX_ROW_COUNT = 2000
_MAX_TIME_SCALE = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class StructuralForecast(Forecast):
    """On the transformed scale, Student's t with the mean and variance of the posterior mixture."""

    posterior: Posterior
    transform: Transform

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self.posterior.compute_moments(len(self.index))

    @property
    def mean(self) -> np.ndarray:
        return self.transform.compute_mean(*self._moments)

    def compute_quantile(self, p: float) -> np.ndarray:
        location, variance = self._moments
        critical_value = compute_critical_value(p, self.posterior.degrees_of_freedom)
        return self.transform.invert_values(location + critical_value * np.sqrt(variance))

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        path_generator, _, scale_generator = np.random.default_rng(seed).spawn(3)
        location, degrees_of_freedom = self._moments[0], self.posterior.degrees_of_freedom
        errors = self.posterior.simulate_paths(len(self.index), path_count, path_generator) - location
        errors *= np.sqrt(degrees_of_freedom / scale_generator.chisquare(degrees_of_freedom, (path_count, 1)))
        return self.transform.invert_values(location + errors)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class StructuralModel(FittedModel):
    """The hyperparameters are integrated out, so the scale is the only parameter that the AICc counts."""

    posterior: Posterior

    @property
    def state_period(self) -> int:
        return int(self.posterior.states.shape[1]) - FIRST_SEASON

    @property
    def difference_orders(self) -> tuple[int, int]:
        return (0, 1) if self.state_period > 1 else (1, 0)

    def format_equation(self) -> Equation:
        state = self.posterior.weights @ self.posterior.states
        level, slope = format_coefficient(state[LEVEL]), format_coefficient(state[SLOPE] + state[DRIFT])
        line = f"{self._format_response()} = level + cycle{' + season' * (self.state_period > 1)} + ε"
        return Equation((line, f"Next level {level}, next slope {slope}"), self._describe_noise())

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        raise KeyError(f"BSM has no coefficient {name!r}.")

    def predict_unconstrained(self, future_predictors: FuturePredictors) -> StructuralForecast:
        return StructuralForecast(
            index=future_predictors.index,
            frequency=self.data.frequency,
            uncertainty_sources="The intervals cover random variation and the uncertainty of the states and variances.",
            posterior=self.posterior,
            transform=self.transform,
        )


def fit(data: Dataset, spec: Spec) -> StructuralModel:
    training_data, period = build_training_data(data, spec), data.frequency.seasonal_period
    z, observed_rows = training_data.z, np.flatnonzero(training_data.observed_mask)
    training_data.validate_row_count(len(observed_rows), _MIN_ROW_COUNT)
    first_row = observed_rows[-_MAX_ROW_COUNT:][0]
    has_season = period <= MAX_SHORT_SEASONAL_PERIOD
    prior = build_prior_sample(period if has_season else 1, min(period, _MAX_TIME_SCALE))
    errors, variances = np.full(len(z), np.nan), np.ones(len(z))
    posterior, errors[first_row:], variances[first_row:] = compute_posterior(z[first_row:], prior)
    statistics = training_data.score_errors(errors, 0, variances)
    notes = {
        f"BSM has no season, because {period} periods exceed its limit of {MAX_SHORT_SEASONAL_PERIOD}.": not has_season,
        f"BSM uses the last {_MAX_ROW_COUNT:,} values.": first_row > observed_rows[0],
    }
    return StructuralModel(
        **statistics,
        coefficients=Coefficients((), np.empty(0), np.empty((0, 0))),
        residuals=errors,
        notes=tuple(note for note, is_applicable in notes.items() if is_applicable),
        posterior=posterior,
    )


def precompile_kernel() -> None:
    compute_posterior(np.arange(float(_MIN_ROW_COUNT)), build_prior_sample(1, 1))
