"""The standardized regression problem of a GAM, and its prior."""

from dataclasses import dataclass

import numpy as np

from tsdesk.models.gam.bases import BasisInputs
from tsdesk.models.gam.design import GamDesign
from tsdesk.models.gam.posterior import RidgePrior
from tsdesk.models.training_data import TrainingData

# Prior standard deviations, in those of the response: of the intercept, of one standard deviation of a stated numeric
# column, and of the step of a stated column with two values.
INTERCEPT_SCALE, NUMERIC_SCALE, INDICATOR_SCALE = 30.0, 0.6, 0.4


@dataclass(frozen=True, eq=False)
class Standardization:
    """The locations and scales of the spec's own columns and of the response. An aliased column's scale is infinite."""

    column_means: np.ndarray
    column_scales: np.ndarray
    response_mean: float
    response_scale: float
    indicator_mask: np.ndarray

    def build_values(self, training_data: TrainingData, design: GamDesign, inputs: BasisInputs) -> np.ndarray:
        """Return the intercept, the design's columns and the response, with zeros in missing rows."""
        values = np.empty((len(training_data.z), len(design.columns) + 2))
        values[:, 0], values[:, -1] = 1.0, (training_data.z - self.response_mean) / self.response_scale
        design.fill_matrix(values[:, 1:-1], (training_data.x - self.column_means) / self.column_scales, inputs)
        values[~training_data.observed_mask] = 0.0
        return values

    def restore_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """Convert the rows of `coefficients` to the data's units, without adding `response_mean` to the intercept."""
        restored, stated_rows = coefficients * self.response_scale, slice(1, len(self.column_means) + 1)
        restored[stated_rows] = (restored[stated_rows].T / self.column_scales).T
        restored[0] -= self.column_means @ restored[stated_rows]
        return restored

    def restore_columns(self, values: np.ndarray) -> np.ndarray:
        """Return a linear function of the rows of `build_values`, without the response, in the data's units."""
        restored, stated_columns = values[:, :-1].copy(), slice(1, len(self.column_means) + 1)
        restored[:, stated_columns] *= np.nan_to_num(self.column_scales, posinf=0)
        restored[:, stated_columns] += np.outer(values[:, 0], self.column_means)
        return restored


def fit_standardization(training_data: TrainingData, aliased_indices: list[int]) -> Standardization:
    """`aliased_indices` count the intercept as column 0."""
    x, z = training_data.x[training_data.observed_mask], training_data.z[training_data.observed_mask]
    low, high = x.min(axis=0), x.max(axis=0)
    indicator_mask = ((x == low) | (x == high)).all(axis=0)
    scales = np.where(indicator_mask, high - low, x.std(axis=0))
    scales[[index - 1 for index in aliased_indices]] = np.inf
    return Standardization(x.mean(axis=0), np.where(scales > 0, scales, np.inf), z.mean(), z.std(), indicator_mask)


def build_prior(design: GamDesign, standardization: Standardization, smoothness: float) -> RidgePrior:
    stated_terms = [column.term for column in design.stated.columns]
    term_indices = {name: index for index, name in enumerate(dict.fromkeys(stated_terms), 1)}
    stated_scales = np.where(standardization.indicator_mask, INDICATOR_SCALE, NUMERIC_SCALE)
    widths, stated_count = np.array(design.term_widths, dtype=int), len(stated_terms) + 1
    automatic_indices = np.repeat(np.arange(len(widths)) + len(term_indices) + 1, widths)
    return RidgePrior(
        np.r_[0, [term_indices[name] for name in stated_terms], automatic_indices].astype(int),
        np.r_[INTERCEPT_SCALE, stated_scales, np.repeat([term.prior_scale for term in design.terms], widths)] ** 2,
        np.r_[np.zeros(stated_count), np.repeat([term.is_sparse for term in design.terms], widths)].astype(bool),
        np.r_[np.ones(stated_count), np.full(widths.sum(), smoothness)],
    )
