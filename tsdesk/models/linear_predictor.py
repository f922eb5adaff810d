"""A fit that has a design matrix and coefficients, whatever its link and its error model."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdesk.errors import CellError
from tsdesk.formatting import format_list, format_number
from tsdesk.formula.design import DesignSpec
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import is_condition
from tsdesk.models.base import DescribeChange, FittedModel
from tsdesk.models.closed_periods import compute_unmodeled_mask
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.collinearity import AliasedColumn
from tsdesk.models.equations import EquationTerm

# An equation writes a term with more columns than this, such as a season, as one.
_MAX_COLUMNS_PER_TERM = 4


def prepend_constant(x: np.ndarray, degree: int | None, start_row: int = 0) -> np.ndarray:
    """Prepend the column time**`degree` to `x`: 0 for an intercept, 1 for a drift. Time is 1 on row 0."""
    if degree is None:
        return x
    return np.column_stack((np.arange(start_row + 1.0, start_row + len(x) + 1) ** degree, x))


def compute_covariance_factor(covariance: np.ndarray) -> np.ndarray:
    """Return F with F @ F.T == `covariance`, via the correlation matrix so that unlike units lose no precision."""
    std_devs = np.sqrt(np.maximum(np.diag(covariance), 0))
    scales = np.where(std_devs > 0, std_devs, 1.0)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance / scales / scales[:, None])
    return std_devs[:, None] * (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))) @ eigenvectors.T


class EffectCurve(NamedTuple):
    """`weights @ beta` is the effect of `column` at each `x`, minus its effect at `median`."""

    column: DesignColumn
    x: np.ndarray
    median: float
    weights: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LinearPredictorFit(FittedModel):
    """The regression's columns are the constant, if `constant_degree` is not None, and then the design's.

    `beta` and `beta_covariance` cover all of them, with zeros if aliased. Their sum is on the `link` scale.
    """

    design: DesignSpec
    constant_degree: int | None
    beta: np.ndarray
    beta_covariance: np.ndarray
    aliased_columns: tuple[AliasedColumn, ...] = ()

    @property
    def regression(self) -> LinearPredictorFit:
        return self

    @property
    def error_polynomials(self) -> tuple[np.ndarray, np.ndarray]:
        """The AR and MA coefficients of the errors."""
        return np.empty(0), np.empty(0)

    @property
    def offset(self) -> int:
        """The position in `beta` of the design's first column."""
        return int(self.constant_degree is not None)

    @property
    def estimated_indices(self) -> list[int]:
        """The positions in `beta` that `coefficients` reports."""
        return self.effect_indices

    @property
    def effect_indices(self) -> list[int]:
        """The positions in `beta` of the columns that are not aliased."""
        return sorted(
            set(range(len(self.beta))) - {aliased_column.column_index for aliased_column in self.aliased_columns}
        )

    @property
    def term_degrees_of_freedom(self) -> dict[str, float]:
        """The effective degrees of freedom of each term, if the model is penalized."""
        return {}

    @property
    def effect_curves(self) -> tuple[EffectCurve, ...]:
        """The curves that the model has found for itself, and that no term of its spec states."""
        return ()

    def compute_interval_scales(self, horizon: int) -> np.ndarray:
        """Return the factor by which each step's standard deviation is calibrated."""
        return np.ones(horizon)

    def get_required_steps(self, horizon: int) -> dict[str, int]:
        return self.design.get_required_steps(horizon)

    def summary(self) -> dict[str, Any]:
        summary = super().summary()
        if self.design.implied:
            summary["coefficients"] = self.add_implied_effects(self.coefficients).to_dict()
        return summary

    def add_implied_effects(self, coefficients: Coefficients) -> Coefficients:
        """Add the omitted level of each sum-coded term to `coefficients`."""
        names, weights = list(coefficients.names), list(np.eye(len(coefficients.names)))
        for effect in self.design.implied:
            if all(name in coefficients.names for name in effect.columns):
                index = names.index(effect.columns[-1]) + 1
                names.insert(index, effect.name)
                weights.insert(index, -np.isin(coefficients.names, effect.columns).astype(float))
        jacobian = np.reshape(weights, (len(names), len(coefficients.names)))
        return coefficients.apply_delta_method(names, jacobian @ coefficients.estimates, jacobian)

    def build_matrix(self) -> np.ndarray:
        """Return the regression's columns over the history."""
        return prepend_constant(self.design.build_matrix(self.masked_data, self.row_count), self.constant_degree)

    def build_future_matrix(self, horizon: int, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the regression's columns over the horizon, averaged over rows where `values` has simulated paths."""
        x = self.design.build_future_matrix(self.data, self.row_count, horizon, values)
        return prepend_constant(x.mean(axis=0) if x.ndim > 2 else x, self.constant_degree, self.row_count)

    def forecast_errors(self, horizon: int) -> np.ndarray:
        """Return the expected values of `residuals` over the horizon."""
        return np.zeros(horizon)

    def ignore_unseen_effects(self) -> FittedModel:
        if not self.aliased_columns:
            return self
        groups = [""] * self.offset + [column.group for column in self.design.columns]
        return replace(
            self, aliased_columns=tuple(term for term in self.aliased_columns if groups[term.column_index] == "season")
        )

    def get_regression_spec(self) -> Spec | None:
        return self.spec

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        constant, response = float(self.beta[0]), self.spec.response
        if self.constant_degree == 1:
            return f"On average, {describe_change(constant)} each {self.data.frequency.noun}."
        if self.constant_degree:
            return f"Bends the trend {'downwards' if constant < 0 else 'upwards'} as time goes on."
        level = format_number(float(self.link.invert_values(constant)))
        if not self.design.columns:
            return f"{response} is {level} {'on average' if self.transform.is_linear else 'in a typical period'}."
        return f"Where every term is zero, {response} is {level}." if level else "The level with every term zero."

    def _get_equation_terms(self) -> list[EquationTerm]:
        columns = {
            index: self.design.columns[index - self.offset] for index in self.estimated_indices if index >= self.offset
        }
        terms: list[EquationTerm] = []
        if self.constant_degree is not None and 0 in self.estimated_indices:
            terms.append((float(self.beta[0]), ("", "t", f"t^{self.constant_degree}")[min(self.constant_degree, 2)]))
        column_counts = Counter(column.term for column in columns.values())
        for index, column in columns.items():
            if column_counts[column.term] > _MAX_COLUMNS_PER_TERM:
                column_counts[column.term] = 0
                terms.append((None, column.term))
            elif column_counts[column.term]:
                is_time = column.group == "trend" and " " not in column.name and "origin" not in column.term
                name = f"({column.name})" if is_condition(column.expression) and not column.lag else column.name
                terms.append((float(self.beta[index]), name.replace("trend()", "t") if is_time else name))
        return terms

    def _describe_time_term(self) -> str:
        """Return the legend's sentence on t, with a leading space, or "" if the equation has no t."""
        has_time = any(name == "t" or name.startswith("t^") for _, name in self._get_equation_terms())
        return f" {self._describe_time()}" * has_time

    @cached_property
    def beta_covariance_factor(self) -> np.ndarray:
        return compute_covariance_factor(self.beta_covariance)

    def get_collinear_columns(self, aliased_column: AliasedColumn) -> list[DesignColumn]:
        """Return the predictor columns in the linear dependency of `aliased_column`, including itself."""
        pairs = zip(self.design.columns, aliased_column.null_vector[self.offset :], strict=True)
        return [column for column, weight in pairs if weight and column.sources and not column.response_lag]

    def _validate_estimability(self, x: np.ndarray, coefficient_jacobian: np.ndarray, index: pd.DatetimeIndex) -> None:
        """Raise CellError if the future rows `x` break a linear dependency that holds in the history."""
        for aliased_column in self.aliased_columns:
            unmodeled_mask = compute_unmodeled_mask(self.spec, self.data, self.row_count, self.row_count + len(x))
            magnitudes = np.abs(x) @ np.abs(aliased_column.null_vector)
            inestimable_steps = np.flatnonzero(
                np.where(unmodeled_mask, 0, np.abs(coefficient_jacobian @ aliased_column.null_vector))
                > 1e-6 * max(magnitudes.max(), self._column_magnitudes[aliased_column.column_index])
            )
            if not len(inestimable_steps):
                continue
            # A calendar term has no source column, so report the predictors that it is collinear with.
            collinear_columns = self.get_collinear_columns(aliased_column)
            reported_columns = [
                column for column in collinear_columns if column.name == aliased_column.name
            ] or collinear_columns
            sources = tuple(dict.fromkeys(source for column in reported_columns for source in column.sources))
            step = max(int(inestimable_steps[0]) - min((column.lag for column in reported_columns), default=0), 0)
            period = self.data.frequency.format_label(index[step])
            cell = f"{format_list(sources)} in {period}" if sources else f"The forecast for {period}"
            remedy = "Keep to the history's pattern" if sources else "Shorten the horizon"
            raise CellError(
                f"{cell} depends on an effect that the history cannot show: {aliased_column.name} was dropped because "
                f"{aliased_column.reason}. {remedy}, or remove the term.",
                sources,
                step,
            )

    @cached_property
    def _column_magnitudes(self) -> np.ndarray:
        return np.nan_to_num(np.abs(self.build_matrix())).max(axis=0)

    def _describe_uncertainty(self, values: Mapping[str, np.ndarray], predictor_paths: Mapping[str, np.ndarray]) -> str:
        parts = ["random variation"]
        if len(self.beta):
            parts.append("the uncertainty of the coefficients")
        if predictor_paths:
            parts.append(f"the uncertainty of projecting {format_list(predictor_paths)}")
        known_names = [name for name in values if name not in predictor_paths]
        assumption = f" They take the future values of {format_list(known_names)} as given." if known_names else ""
        return f"The intervals cover {format_list(parts)}.{assumption}"
