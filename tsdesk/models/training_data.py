"""The transformed response, the design matrix, and the rows where both are observed."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_count
from tsdesk.formula.design import DesignSpec, fit_design
from tsdesk.formula.exclusions import mask_response, validate_closures
from tsdesk.formula.spec import Spec
from tsdesk.formula.transforms import Transform, fit_transform
from tsdesk.models.closed_periods import compute_unmodeled_mask
from tsdesk.models.distributions import Forecast

# Errors below this fraction of the response's magnitude are rounding error.
_RELATIVE_TOLERANCE = 1e-12


class FitStatistics(TypedDict):
    """The fields of a fit that follow from its one-step errors in the same way for every family."""

    spec: Spec
    data: Dataset
    transform: Transform
    fitted: np.ndarray
    innovations: np.ndarray
    log_density: np.ndarray
    log_lik: float
    parameter_count: int
    sigma2: float


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`y` is the response over the history, `z` its transform and `x` the design matrix, with NaN where missing."""

    spec: Spec
    data: Dataset
    transform: Transform
    design: DesignSpec
    y: np.ndarray
    z: np.ndarray
    x: np.ndarray

    @cached_property
    def observed_mask(self) -> np.ndarray:
        return np.isfinite(self.z) & np.isfinite(self.x).all(axis=1)

    def find_unmodeled_seasons(self, period: int) -> np.ndarray:
        """Return, for each row index modulo `period`, whether it is never observed and needs no forecast."""
        mask = compute_unmodeled_mask(self.spec, self.data, 0, (len(self.y) // period + 2) * period)
        observed_counts = np.bincount(np.flatnonzero(self.observed_mask) % period, minlength=period)
        return np.asarray(mask.reshape(-1, period)[-2:].all(axis=0) & (observed_counts == 0))

    def validate_row_count(self, row_count: int, min_row_count: int) -> None:
        if row_count < min_row_count:
            raise Error(
                f"This model needs at least {format_count(min_row_count, 'row')} in which {self.spec.response} and "
                f"every term are known, and there {'is' if row_count == 1 else 'are'} {row_count:,}. Use fewer terms "
                "or lags, or more data."
            )

    def is_rounding_error(self, magnitude: float) -> bool:
        return bool(magnitude <= _RELATIVE_TOLERANCE * np.nanmax(np.abs(self.z)))

    def score_errors(
        self, errors: np.ndarray, coefficient_count: int, variances: np.ndarray | float = 1.0
    ) -> FitStatistics:
        """Score one-step `errors` (NaN on unscored rows) whose `variances` are given as multiples of sigma2.

        Densities use the maximum-likelihood variance; sigma2 is the unbiased estimate.
        """
        innovations = errors / np.sqrt(variances)
        scored_mask = np.isfinite(innovations)
        scored_count = int(scored_mask.sum())
        sum_of_squares = float(innovations[scored_mask] @ innovations[scored_mask])
        if self.is_rounding_error(math.sqrt(sum_of_squares / max(scored_count, 1))):
            sum_of_squares, innovations, log_density = 0.0, innovations * 0.0, np.full(len(errors), np.nan)
        else:
            variance = sum_of_squares / scored_count
            log_density = -0.5 * (np.log(2 * np.pi * variance * variances) + innovations**2 / variance)
        return FitStatistics(
            spec=self.spec,
            data=self.data,
            transform=self.transform,
            fitted=np.where(scored_mask, self.transform.invert_values(self.z - errors), np.nan),
            innovations=innovations,
            log_density=log_density + self.transform.compute_log_jacobian(self.y),
            log_lik=float(log_density[scored_mask].sum()),
            parameter_count=coefficient_count + 1 + self.transform.estimated_parameter_count,
            sigma2=sum_of_squares / max(scored_count - coefficient_count, 1),
        )

    def score_distribution(self, one_step: Forecast, coefficient_count: int) -> FitStatistics:
        """Score a non-Gaussian family by `one_step`, its distribution of each row given the earlier rows.

        The innovations are quantile residuals, so their variance is 1 and is not a parameter.
        """
        y = np.where(self.observed_mask, self.y, np.nan)
        log_density = np.where(self.observed_mask, one_step.compute_log_probability(y), np.nan)
        return FitStatistics(
            spec=self.spec,
            data=self.data,
            transform=self.transform,
            fitted=np.where(self.observed_mask, one_step.mean, np.nan),
            innovations=one_step.compute_quantile_residuals(y),
            log_density=log_density,
            log_lik=float(log_density[self.observed_mask].sum()),
            parameter_count=coefficient_count,
            sigma2=1.0,
        )


def count_history_rows(data: Dataset, response: str) -> int:
    """Return the number of rows up to the last observed value of `response`."""
    observed_rows = np.flatnonzero(data.frame[response].notna().to_numpy())
    if not len(observed_rows):
        raise Error(f"{response} has no values. Choose another column, or a wider range of dates.")
    return int(observed_rows[-1]) + 1


def build_training_data(data: Dataset, spec: Spec) -> TrainingData:
    """The response is missing in the periods that `spec` excludes, which may be the last rows of the history."""
    validate_closures(spec, data)
    masked_data = mask_response(data, spec.response, spec.exclusions)
    transform = fit_transform(spec, masked_data)
    row_count = count_history_rows(data, spec.response)
    y = masked_data.frame[spec.response].to_numpy()[:row_count]
    if np.isnan(y).all():
        raise Error(f"exclude and closed cover every value of {spec.response}. Remove some of their periods.")
    design = fit_design(spec, masked_data, row_count)
    return TrainingData(
        spec, data, transform, design, y, transform.transform_values(y), design.build_matrix(masked_data, row_count)
    )
