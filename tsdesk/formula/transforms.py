"""Response transforms, their inverses and the bias adjustment of the back-transformed mean."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsdesk.data.dataset import Dataset
from tsdesk.data.unit_types import Unit
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.column_expressions import format_row_labels
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Binary, Call, Name, Node, Sum, Unary, evaluate_constant, find_names, is_identity
from tsdesk.formula.term_registry import get_term

Floats = NDArray[np.float64]

# Below 0 the forecast mean is infinite; above 1 the lower limits collapse on to zero.
SAFE_LAMBDA_RANGE = (0.0, 1.0)
# The bias adjustment of a log uses at most this variance, at which the 95% limits are 16 times above and below the
# median. Beyond it the lognormal mean is set by a tail that no data supports, and soon exceeds the upper limit.
MAX_LOG_VARIANCE = 2.0


@dataclass(frozen=True)
class Transform:
    """z = gain * f(scale * y + shift), where f is named by `kind`: identity, log, log1p, sqrt or box_cox.

    Any shifted log has the kind log1p, with the 1 counted in `shift`. `lam` is the equivalent Box-Cox lambda.
    `is_signed` extends Box-Cox to negative values (Bickel and Doksum, 1981) for data that has them.
    """

    kind: str = "identity"
    lam: float = 1.0
    estimated_parameter_count: int = 0
    scale: float = 1.0
    shift: float = 0.0
    gain: float = 1.0
    is_signed: bool = False
    # Half the smallest positive value of scale * y + shift: what a zero is taken to be rounded from.
    resolution: float = 0.5
    notes: tuple[str, ...] = ()

    @property
    def is_linear(self) -> bool:
        return self.kind == "identity"

    @property
    def quadrature_rule(self) -> tuple[Floats, Floats]:
        """The points and weights with which `compute_mean` integrates over a standard normal."""
        points, weights = np.polynomial.hermite_e.hermegauss(40)
        return points, weights / weights.sum()

    def transform_values(self, y: ArrayLike) -> Floats:
        return self.gain * self._apply_power(self.scale * np.asarray(y, dtype=float) + self.shift)

    def _apply_power(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            if self.is_linear:
                return x
            if self.kind == "sqrt":
                return np.sqrt(x)
            if self.lam == 0:
                return np.log(x)
            if self.is_signed:
                return (np.sign(x) * np.abs(x) ** self.lam - 1) / self.lam
            return np.expm1(self.lam * np.log(x)) / self.lam

    def invert_values(self, z: ArrayLike) -> Floats:
        """Return `z` in the response's units. The map is non-decreasing; a z outside the range gives its limit."""
        return (self._invert_power(np.asarray(z, dtype=float) / self.gain) - self.shift) / self.scale

    def _invert_power(self, w: Floats) -> Floats:
        with np.errstate(all="ignore"):
            if self.is_linear:
                return w
            if self.kind == "sqrt":
                return np.maximum(w, 0) ** 2
            if self.lam == 0:
                return np.exp(w)
            if self.is_signed:
                return np.sign(self.lam * w + 1) * np.abs(self.lam * w + 1) ** (1 / self.lam)
            return np.exp(np.log1p(np.maximum(self.lam * w, -1)) / self.lam)

    def compute_log_jacobian(self, y: ArrayLike) -> Floats:
        """Return log dz/dy at each y.

        At zero a power's derivative is 0 or infinite, and one such row would decide any ranking. The mean derivative
        over the values that round to zero is used instead.
        """
        x = self.scale * np.asarray(y, dtype=float) + self.shift
        factor = math.log(self.gain * self.scale * (0.5 if self.kind == "sqrt" else 1))
        if self.lam == 1:
            return factor + 0 * x
        with np.errstate(all="ignore"):
            at_zero = (self.lam - 1) * np.log(self.resolution) - np.log(self.lam)
            return factor + np.where(x == 0, at_zero, (self.lam - 1) * np.log(np.abs(x)))

    def compute_mean(self, mu: ArrayLike, var: ArrayLike) -> Floats:
        """Return the mean in the response's units, where z is normal with mean `mu` and variance `var`."""
        w, variance = np.asarray(mu, dtype=float) / self.gain, np.asarray(var, dtype=float) / self.gain**2
        with np.errstate(all="ignore"):
            if self.is_linear:
                mean = w + 0 * variance
            elif self.lam == 0:
                mean = np.exp(w + np.minimum(variance, MAX_LOG_VARIANCE) / 2)
            else:
                mean = self._compute_power_mean(*np.broadcast_arrays(w, variance))
        return (mean - self.shift) / self.scale

    def _compute_power_mean(self, w: Floats, variance: Floats) -> Floats:
        root, slope = (w, 1.0) if self.kind == "sqrt" else (self.lam * w + 1, self.lam)
        # Forecasting: Principles and Practice (3rd edition), equation 5.3: exact for a square root.
        taylor = self._invert_power(w) * (1 + variance * slope**2 * (1 - self.lam) / (2 * (self.lam * root) ** 2))
        if self.lam < 0:
            return np.where(root <= 0, np.inf, taylor)
        # The expansion fails where the distribution reaches down to zero, so integrate there.
        points, weights = self.quadrature_rule
        integral = self._invert_power(w[..., None] + np.sqrt(variance)[..., None] * points) @ weights
        return np.where(root > 2 * slope * np.sqrt(variance), taylor, integral)

    def fit(self, y: Floats, unit: Unit, node: Node) -> Transform:
        """Set the fields that depend on the history `y`, other than lambda. `node` locates errors."""
        x = self.scale * y + self.shift
        return replace(
            self,
            is_signed=self.kind == "box_cox" and self.lam > 0 and bool((x < 0).any()),
            resolution=float(np.min(np.abs(x), where=np.abs(x) > 0, initial=1e300)) / 2,
        )

    def describe_domain_error(self, node: Node, column: str, values: Floats, periods: str) -> str:
        """Return the message for `values` of `column` that the response expression `node` cannot transform."""
        prefix, name = f"{node} cannot be worked out, because {column} is", Name(column)
        if not values.any():
            return f"{prefix} zero in {periods}. Use log1p({name}) or sqrt({name}), which allow zeros."
        if values.min() < 0:
            problem = "negative" if values.max() < 0 else "zero or negative"
            return f"{prefix} {problem} in {periods}. Leave the transform out, or correct those values."
        return f"{prefix} out of its range in {periods}. Use log1p({name}) or sqrt({name}), or leave the transform out."


def parse_transform(response: Node) -> Transform:
    """Return the transform that `response` specifies. An omitted lambda is not yet estimated."""
    if len(find_names(response)) != 1:
        raise response.build_error(
            "The left of ~ is one column, such as Sales or log(Sales). Work out others in your file."
        )
    gain, offset, core = _extract_affine(response)
    if isinstance(core, Name):
        transform = Transform(scale=gain, shift=offset)
    elif isinstance(core, Call) and not offset:
        transform = _parse_nonlinear_transform(core, gain)
    else:
        raise _build_unsupported_transform_error(response)
    if not (0 < transform.scale < math.inf and 0 < transform.gain < math.inf and math.isfinite(transform.shift)):
        raise response.build_error("The column to forecast can only be scaled by a positive number.")
    return transform


def _build_unsupported_transform_error(node: Node) -> Exception:
    default = "The column to forecast can be scaled by a number, or put in log, log1p, sqrt, box_cox or scaled_logit."
    return node.build_error(get_term(node).response_hint or default)


def _parse_nonlinear_transform(call: Call, gain: float) -> Transform:
    if build_transform := get_term(call).build_transform:
        scale, shift, column = _extract_affine(call.children[0])
        if isinstance(column, Name):
            return build_transform(call, Transform(scale=scale, shift=shift, gain=gain))
    raise _build_unsupported_transform_error(call)


def _extract_affine(node: Node) -> tuple[float, float, Node]:
    """Return (a, b, core) such that `node` is a * core + b."""
    inner = [child for child in node.children if evaluate_constant(child) is None]
    numbers = [evaluate_constant(child) or 0.0 for child in node.children]
    slope, offset = 1.0, 0.0
    if len(inner) != 1:
        return slope, offset, node
    if isinstance(node, Sum):
        signs = [1.0 if sign == "+" else -1.0 for sign in node.signs]
        slope, offset = signs[node.operands.index(inner[0])], sum(map(math.prod, zip(signs, numbers, strict=True)))
    elif isinstance(node, Unary) and node.operator == "-":
        slope = -1.0
    elif isinstance(node, Binary) and node.operator == "*":
        slope = sum(numbers)
    elif isinstance(node, Binary) and node.operator == "/" and numbers[1]:
        slope = 1 / numbers[1]
    elif not is_identity(node):
        return slope, offset, node
    a, b, core = _extract_affine(inner[0])
    return slope * a, slope * b + offset, core


def fit_transform(spec: Spec, data: Dataset, row_count: int | None = None) -> Transform:
    """Fit the response's transform on the first `row_count` rows. Raise SpecError for values outside its domain."""
    spec = bind_columns(spec, data)
    response = spec.response_expression
    transform = parse_transform(response)
    if transform.is_linear:
        return transform
    y = data.frame[spec.response].to_numpy()[:row_count]
    x = transform.scale * y + transform.shift
    if transform.estimated_parameter_count:
        transform = _estimate_lambda(transform, x, data.frequency.seasonal_period, response)
    transform = transform.fit(y, data.get_unit(spec.response), response)
    invalid_mask = ~np.isnan(x) & ~np.isfinite(transform.transform_values(y))
    if invalid_mask.any():
        periods = format_row_labels(data, np.flatnonzero(invalid_mask))
        raise response.build_error(transform.describe_domain_error(response, spec.response, y[invalid_mask], periods))
    return transform


def _estimate_lambda(transform: Transform, x: Floats, seasonal_period: int, response: Node) -> Transform:
    if (x < 0).any():
        raise response.build_error(
            "Lambda cannot be estimated from negative values. Give one, or leave the transform out."
        )
    lam, unclipped = estimate_safe_lambda(x, seasonal_period)
    notes = (
        ()
        if lam == unclipped
        else (f"Guerrero's lambda is {unclipped:.2f}; {lam:g} is used, which keeps forecasts stable.",)
    )
    return replace(transform, lam=lam, notes=notes)


def estimate_safe_lambda(x: Floats, seasonal_period: int) -> tuple[float, float]:
    """Return Guerrero's lambda clipped to the safe range, and unclipped."""
    unclipped = estimate_guerrero_lambda(x, seasonal_period)
    # A lambda near zero would send a zero towards minus infinity.
    min_lambda = 0.25 if (x == 0).any() else SAFE_LAMBDA_RANGE[0]
    return min(max(unclipped, min_lambda), SAFE_LAMBDA_RANGE[1]), unclipped


def estimate_guerrero_lambda(y: ArrayLike, period: int, lower: float = -0.9, upper: float = 2.0) -> float:
    """Minimize the coefficient of variation of sd / mean^(1 - lambda) across seasonal cycles (Guerrero, 1993).

    Return 1 if lambda is unidentified: fewer than two cycles, or no variation.
    """
    values, period = np.asarray(y, dtype=float), max(period, 2)
    values = values[: np.max(np.flatnonzero(~np.isnan(values)), initial=-1) + 1]
    cycles = values[len(values) % period :].reshape(-1, period)
    cycles = cycles[(np.sum(~np.isnan(cycles), axis=1) > 1) & (np.nansum(cycles, axis=1) > 0)]
    if len(cycles) < 2:
        return 1.0
    means, std_devs = np.nanmean(cycles, axis=1), np.nanstd(cycles, axis=1, ddof=1)
    if std_devs.max() <= 1e-12 * means.max() or np.ptp(means) <= 1e-12 * means.max():
        return 1.0
    logs, std_devs = np.log(means / means.max()), std_devs / std_devs.max()
    for _ in range(6):
        grid = np.linspace(lower, upper, 21)
        ratios = std_devs * np.exp(np.outer(grid - 1, logs))
        best_index = int(np.argmin(ratios.std(axis=1) / ratios.mean(axis=1)))
        lower, upper = grid[max(best_index - 1, 0)], grid[min(best_index + 1, 20)]
    return round(float(grid[best_index]), 5)
