"""Estimates with their standard errors, tests and intervals."""

from dataclasses import dataclass

import numpy as np

from tsdesk.models.distributions import compute_critical_value


@dataclass(frozen=True, eq=False)
class Coefficients:
    """Tests use Student's t, or the normal distribution if `degrees_of_freedom` is infinite."""

    names: tuple[str, ...]
    estimates: np.ndarray
    covariance: np.ndarray
    degrees_of_freedom: float = np.inf

    @property
    def std_errors(self) -> np.ndarray:
        variances = np.diag(self.covariance)
        return np.sqrt(np.where(variances >= 0, variances, np.nan))

    @property
    def statistics(self) -> np.ndarray:
        errors = self.std_errors
        return self.estimates / np.where(errors > 0, errors, np.nan)

    @property
    def p_values(self) -> np.ndarray:
        from scipy.special import ndtr, stdtr

        lower_statistics = -np.abs(self.statistics)
        return 2 * (
            stdtr(self.degrees_of_freedom, lower_statistics)
            if np.isfinite(self.degrees_of_freedom)
            else ndtr(lower_statistics)
        )

    def compute_interval(self, level: float = 95) -> tuple[np.ndarray, np.ndarray]:
        margin = compute_critical_value(0.5 + level / 200, self.degrees_of_freedom) * self.std_errors
        return self.estimates - margin, self.estimates + margin

    def apply_delta_method(self, names: list[str], estimates: np.ndarray, jacobian: np.ndarray) -> Coefficients:
        """Return functions of these coefficients, given their `estimates` and their `jacobian`."""
        # An ARMA term on its boundary has a NaN variance, which must not propagate to functions that do not use it.
        undefined_mask = np.abs(jacobian) @ ~np.isfinite(np.diag(self.covariance)) > 0
        covariance = jacobian @ np.nan_to_num(self.covariance, posinf=0, neginf=0) @ jacobian.T
        covariance[undefined_mask, undefined_mask] = np.nan
        return Coefficients(tuple(names), estimates, covariance, self.degrees_of_freedom)

    def to_dict(self) -> dict[str, dict[str, float]]:
        fields = ("estimate", "std_error", "statistic", "p_value", "lo95", "hi95")
        table = np.column_stack(
            (self.estimates, self.std_errors, self.statistics, self.p_values, *self.compute_interval())
        )
        return {name: dict(zip(fields, row, strict=True)) for name, row in zip(self.names, table.tolist(), strict=True)}
