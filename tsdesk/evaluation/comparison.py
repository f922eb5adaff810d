"""Whether a backtest shows one model to be clearly more accurate than another."""

from dataclasses import dataclass

import numpy as np

from tsdesk.evaluation.backtest import Backtest

# A difference is clear if it exceeds this fraction of the higher RMSE, and one standard error over the origins.
_RELATIVE_MARGIN = 0.1
_RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class ErrorComparison:
    """The RMSE of a model and of a baseline, over `horizon` periods from each origin."""

    error: float
    baseline_error: float
    horizon: int
    is_clear: bool
    tolerance: float = 0.0

    @property
    def is_better(self) -> bool:
        return self.is_clear and self.error < self.baseline_error

    @property
    def is_worse(self) -> bool:
        return self.is_clear and self.error > self.baseline_error

    def is_worse_by(self, margin: float) -> bool:
        """Return whether the baseline's RMSE is lower by the fraction `margin`, whatever the standard error."""
        return self.baseline_error + self.tolerance < (1 - margin) * self.error


def compare_errors(backtest: Backtest, name: str, baseline_name: str) -> ErrorComparison | None:
    """Return None unless both models are scored."""
    names = name, baseline_name
    if not all(model_name in backtest.forecasts_by_model and backtest.is_scored(model_name) for model_name in names):
        return None
    # An RMSE that overflows is NaN.
    error, baseline_error = (
        float(np.nan_to_num(backtest.get_accuracy(model_name)["RMSE"], nan=np.inf)) for model_name in names
    )
    differences = np.subtract(*(backtest.get_origin_errors(model_name) for model_name in names))
    differences = differences[np.isfinite(differences)] * (1 if error > baseline_error else -1)
    tolerance = _RELATIVE_TOLERANCE * np.nanmax(np.abs(backtest.actuals.values))
    is_large = min(error, baseline_error) + tolerance < (1 - _RELATIVE_MARGIN) * max(error, baseline_error)
    is_consistent = len(differences) < 2 or (differences.mean() > differences.std(ddof=1) / np.sqrt(len(differences)))
    # One explosive forecast inflates the standard error as much as the mean, so twice the error needs no more support.
    is_doubled = 2 * min(error, baseline_error) < max(error, baseline_error)
    return ErrorComparison(
        error,
        baseline_error,
        backtest.split.horizon,
        bool(is_large and (is_consistent or is_doubled)),
        float(tolerance),
    )
