"""The scaled logit, which keeps the forecasts of a percentage or a capacity between two limits."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tsdesk.data.unit_types import Unit
from tsdesk.formatting import format_number
from tsdesk.formula.syntax import Node
from tsdesk.formula.transforms import Floats, Transform

PERCENTAGE_LIMITS: dict[Unit, float] = {"percent": 100.0, "fraction": 1.0}
# A value on a limit is moved inward by at most this fraction of the range.
_MAX_RESOLUTION = 0.005
# A value within this fraction of the range from a limit is on it.
LIMIT_TOLERANCE = 1e-12


@dataclass(frozen=True)
class LogitTransform(Transform):
    """z = gain * log(p / (1 - p)), where p = (x - lower) / (upper - lower) and x = scale * y + shift.

    `upper` is infinite until `fit` sets its default. A p of 0 or 1 is moved inward by `resolution`.
    """

    kind: str = "scaled_logit"
    lower: float = 0.0
    upper: float = math.inf

    def fit(self, y: Floats, unit: Unit, node: Node) -> LogitTransform:
        """Set the default `upper` and the `resolution` from the history `y`. `node` locates errors."""
        transform = self
        if math.isinf(self.upper):
            if (limit := get_default_limit(y, unit)) is None:
                raise node.build_error(
                    f"{node} needs its upper limit, because the column is not a percentage. Add one such as "
                    f"upper = {suggest_limit(self.scale * y + self.shift)}."
                )
            transform = replace(self, upper=self.scale * limit + self.shift)
        if transform.lower >= transform.upper:
            raise node.build_error(f"lower = {transform.lower:g} must be below upper = {transform.upper:g}.")
        p = transform._compute_proportions(self.scale * y + self.shift)
        distances = np.minimum(p, 1 - p)
        min_distance = np.min(distances, where=distances > LIMIT_TOLERANCE, initial=1.0)
        transform = replace(transform, resolution=min(float(min_distance) / 2, _MAX_RESOLUTION))
        if (np.abs(distances) <= LIMIT_TOLERANCE).any():
            offset = format_number(transform.resolution * (transform.upper - transform.lower), 3)
            note = f"The logit of a value on a limit is infinite, so such values are fitted as {offset} inside it."
            transform = replace(transform, notes=(note,))
        return transform

    @property
    def limits(self) -> tuple[float, float]:
        """The limits in the response's units."""
        return (self.lower - self.shift) / self.scale, (self.upper - self.shift) / self.scale

    @property
    def quadrature_rule(self) -> tuple[Floats, Floats]:
        """The trapezoidal rule, which unlike Gauss-Hermite stays accurate where the variance is large."""
        points = np.linspace(-7, 7, 113)
        weights = np.exp(-(points**2) / 2)
        return points, weights / weights.sum()

    def compute_log_jacobian(self, y: ArrayLike) -> Floats:
        p = self._compute_interior_proportions(self.scale * np.asarray(y, dtype=float) + self.shift)
        with np.errstate(all="ignore"):
            return np.asarray(np.log(self.gain * self.scale / (self.upper - self.lower) / (p * (1 - p))))

    def compute_mean(self, mu: ArrayLike, var: ArrayLike) -> Floats:
        points, weights = self.quadrature_rule
        z = np.asarray(mu, dtype=float)[..., None] + np.sqrt(np.asarray(var, dtype=float))[..., None] * points
        return np.asarray((self.invert_values(z) @ weights).clip(*self.limits))

    def _apply_power(self, x: Floats) -> Floats:
        p = self._compute_interior_proportions(x)
        with np.errstate(all="ignore"):
            return np.asarray(np.log(p) - np.log1p(-p))

    def _invert_power(self, w: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.minimum(self.lower + (self.upper - self.lower) / (1 + np.exp(-w)), self.upper)

    def _compute_proportions(self, x: Floats) -> Floats:
        return (x - self.lower) / (self.upper - self.lower)

    def _compute_interior_proportions(self, x: Floats) -> Floats:
        p = self._compute_proportions(x)
        on_limit_masks = [np.abs(p) <= LIMIT_TOLERANCE, np.abs(1 - p) <= LIMIT_TOLERANCE]
        return np.select(on_limit_masks, [self.resolution, 1 - self.resolution], p)

    def describe_domain_error(self, node: Node, column: str, values: Floats, periods: str) -> str:
        lower, upper = map(format_number, self.limits)
        return (
            f"{node} needs values from {lower} to {upper}, but {column} is outside those limits in {periods}. Change "
            "lower or upper, or correct those values."
        )


def get_default_limit(y: Floats, unit: Unit) -> float | None:
    """Return the value of 100% in a percentage column, 1 for other proportions, and otherwise None."""
    return PERCENTAGE_LIMITS.get(unit, None if (y > 1).any() else 1.0)


def suggest_limit(x: Floats) -> str:
    """Return the maximum of `x`, rounded up to one significant digit."""
    maximum = max(float(np.nanmax(x)), 1e-9)
    magnitude = 10.0 ** math.floor(math.log10(maximum))
    return f"{math.ceil(maximum / magnitude) * magnitude:.12g}"
