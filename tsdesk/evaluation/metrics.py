"""Forecast accuracy measures."""

from dataclasses import dataclass

import numpy as np

from tsdesk.evaluation.rolling_origin import FIRST_LIMIT_INDEX
from tsdesk.evaluation.splits import RollingOriginSplit

MEASURES = ("ME", "RMSE", "MAE", "MAPE", "MASE", "RMSSE")
_RELATIVE_TOLERANCE = 1e-9


def format_coverage_name(level: float) -> str:
    return f"cover{level:g}"


@dataclass(frozen=True, eq=False)
class BacktestActuals:
    """`values` is indexed by origin and step. The scales are each origin's in-sample seasonal naive MAE and MSE."""

    values: np.ndarray
    mae_scale: np.ndarray
    mse_scale: np.ndarray

    @classmethod
    def from_series(cls, y: np.ndarray, seasonal_period: int, split: RollingOriginSplit) -> BacktestActuals:
        """Scale by first differences if the first training set has no seasonal difference."""
        origins = np.array(split.origins)
        differences = _compute_absolute_differences(y, seasonal_period)
        if not np.isfinite(differences[: origins[0]]).any():
            differences = _compute_absolute_differences(y, 1)
        counts = np.maximum(np.cumsum(np.isfinite(differences))[origins - 1, None], 1)
        mae, mse = (np.nancumsum(differences**power)[origins - 1, None] / counts for power in (1, 2))
        return cls(y[origins[:, None] + np.arange(split.horizon)], mae, mse)

    def compute_measures(
        self, forecasts: np.ndarray, point_index: int, levels: tuple[float, ...], mask: np.ndarray, axis: int | None
    ) -> dict[str, np.ndarray]:
        """Return each measure over `mask`, reduced along `axis`. An undefined measure is NaN."""

        def compute_mean(values: np.ndarray) -> np.ndarray:
            return np.sum(values, axis, where=mask) / mask.sum(axis)

        with np.errstate(all="ignore"):
            errors = self.values - forecasts[:, point_index]
            measures = {
                "ME": compute_mean(errors),
                "RMSE": np.sqrt(compute_mean(errors**2)),
                "MAE": compute_mean(np.abs(errors)),
                "MAPE": compute_mean(100 * np.abs(errors / self.values)),
                "MASE": compute_mean(np.abs(errors) / self.mae_scale),
                "RMSSE": np.sqrt(compute_mean(errors**2 / self.mse_scale)),
            }
            # The zero-width interval of an exact forecast must cover the value despite rounding.
            tolerance = _RELATIVE_TOLERANCE * np.abs(self.values)
            for index, level in enumerate(levels):
                lower, upper = (
                    forecasts[:, FIRST_LIMIT_INDEX + 2 * index],
                    forecasts[:, FIRST_LIMIT_INDEX + 2 * index + 1],
                )
                is_covered = (lower - tolerance <= self.values) & (self.values <= upper + tolerance)
                measures[format_coverage_name(level)] = compute_mean(is_covered)
        return {name: np.where(np.isfinite(values), values, np.nan) for name, values in measures.items()}


def _compute_absolute_differences(y: np.ndarray, lag: int) -> np.ndarray:
    differences = np.full(len(y), np.nan)
    differences[lag:] = np.abs(y[lag:] - y[:-lag])
    return differences
