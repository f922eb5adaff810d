"""The logistic trend b0 / (1 + b1 exp(-b2 t)), by nonlinear least squares."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_number, format_percent
from tsdesk.formula.model_definitions import ModelDefinition
from tsdesk.formula.spec import Spec
from tsdesk.models.autocorrelated_forecast import apply_autocorrelation
from tsdesk.models.base import DescribeChange, FittedModel
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.distributions import FuturePredictors, GaussianForecast
from tsdesk.models.equations import Equation, format_coefficient
from tsdesk.models.linear_predictor import compute_covariance_factor
from tsdesk.models.residual_covariance import ResidualCovariance, compute_basis, estimate_residual_covariance
from tsdesk.models.training_data import build_training_data

# An asymptote above this multiple of the largest value is not identified by the data.
_MAX_ASYMPTOTE_RATIO = 1000


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LogisticFit(FittedModel):
    """`curve_parameters` is (b0, log b1, b2), a parameterisation in which the curve is nearly linear."""

    curve_parameters: np.ndarray
    curve_covariance_factor: np.ndarray

    def format_equation(self) -> Equation:
        asymptote, b1, rate = map(format_coefficient, self.coefficients.estimates * [1, 1, -1])
        line = f"{self._format_response()} = {asymptote} / (1 + {b1} exp({rate} t)) + ε"
        return Equation((line,), f"{self._describe_noise()} {self._describe_time()}")

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        _, b1, rate = self.coefficients.estimates
        if name == "b0":
            level = format_number(float(self.transform.invert_values(value)))
            return f"{self.spec.response} {'levels off at' if rate > 0 else 'falls from a ceiling of'} {level}."
        if name == "b2":
            change = f"{'grows' if rate > 0 else 'falls'} by {format_percent(abs(math.expm1(rate)))}"
            return f"Far below its ceiling, the curve {change} per {self.data.frequency.noun}."
        midpoint_row = math.log(b1) / rate - 1 if b1 > 0 and rate else math.inf
        if abs(midpoint_row) > 3 * self.row_count:
            return "Sets when the curve is half way to its ceiling."
        midpoint = self.data.get_periods(round(midpoint_row), round(midpoint_row) + 1)[0]
        return f"The curve is half way to its ceiling in {self.data.frequency.format_label(midpoint)}."

    def predict_unconstrained(self, future_predictors: FuturePredictors) -> GaussianForecast:
        index = future_predictors.index
        location, jacobian = _evaluate_curve(self.curve_parameters, self.row_count + np.arange(1.0, len(index) + 1))
        forecast = GaussianForecast(
            index=index,
            frequency=self.data.frequency,
            uncertainty_sources="The intervals cover random variation and the uncertainty of the curve.",
            location=location,
            psi=np.sqrt(self.sigma2) * np.eye(1, len(index))[0],
            loadings=jacobian @ self.curve_covariance_factor,
            transform=self.transform,
            degrees_of_freedom=self.coefficients.degrees_of_freedom,
        )
        if (covariance := self.residual_covariance) is None:
            return forecast
        return apply_autocorrelation(
            forecast, covariance.process.get_psi(len(index)), covariance.compute_loadings(jacobian)
        )

    @cached_property
    def residual_covariance(self) -> ResidualCovariance | None:
        jacobian = _evaluate_curve(self.curve_parameters, np.arange(1.0, self.row_count + 1))[1]
        basis = compute_basis(self.residuals, jacobian, self.curve_covariance_factor, self.sigma2)
        return estimate_residual_covariance(
            self.residuals, basis, self.curve_covariance_factor, self.sigma2, self.data.frequency
        )


def fit(data: Dataset, spec: Spec) -> LogisticFit:
    from scipy.optimize import least_squares

    training_data = build_training_data(data, spec)
    time = np.arange(1.0, len(training_data.z) + 1)
    training_data.validate_row_count(int(training_data.observed_mask.sum()), 5)
    # Scale the response by its largest magnitude and time by the history's length, so that units do not matter.
    z = training_data.z[training_data.observed_mask]
    scale = z[np.abs(z).argmax()] or 1.0
    z, t = z / scale, time[training_data.observed_mask] / len(time)
    solutions = (
        least_squares(
            lambda point: _evaluate_curve(point, t)[0] - z,
            start,
            lambda point: _evaluate_curve(point, t)[1],
            xtol=1e-13,
            ftol=1e-13,
            gtol=1e-13,
        )
        for start in _compute_start_values(z, t)
    )
    best = min(solutions, key=lambda solution: solution.cost)
    if not best.success or abs(best.x[0]) > _MAX_ASYMPTOTE_RATIO or np.linalg.cond(best.jac) > 1e7:
        raise Error(
            f"{spec.response} shows no S-shaped levelling off, so a logistic trend cannot be fitted. "
            "Try trend(), with a log of the response if it grows by a steady percentage."
        )
    units = np.array([scale, 1.0, 1 / len(time)])
    curve_parameters = best.x * units
    statistics = training_data.score_errors(training_data.z - _evaluate_curve(curve_parameters, time)[0], 3)
    covariance = statistics["sigma2"] / scale**2 * np.linalg.inv(best.jac.T @ best.jac) * units * units[:, None]
    # b1 is the exponential of the second parameter: the delta method gives its error.
    b1 = np.exp(curve_parameters[1])
    derivatives = np.array([1.0, b1, 1.0])
    estimates = np.array([curve_parameters[0], b1, curve_parameters[2]])
    return LogisticFit(
        **statistics,
        coefficients=Coefficients(
            ("b0", "b1", "b2"), estimates, covariance * derivatives * derivatives[:, None], len(z) - 3
        ),
        residuals=statistics["innovations"],
        curve_parameters=curve_parameters,
        curve_covariance_factor=compute_covariance_factor(covariance),
    )


def _evaluate_curve(curve_parameters: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the curve and its Jacobian with respect to `curve_parameters`."""
    asymptote, log_b1, rate = curve_parameters
    fraction = 0.5 + 0.5 * np.tanh((rate * time - log_b1) / 2)
    logit_derivative = asymptote * fraction * (1 - fraction)
    return asymptote * fraction, np.column_stack((fraction, -logit_derivative, logit_derivative * time))


def _compute_start_values(z: np.ndarray, time: np.ndarray) -> list[np.ndarray]:
    """Return starting points from linear fits to the logit of `z`, for several trial asymptotes."""
    starts = []
    for asymptote in (1.02, 1.5, 4.0):
        slope, intercept = np.polyfit(time, np.log(asymptote / np.maximum(z, 1e-3) - 1), 1)
        starts.append(np.array([asymptote, intercept, -slope]))
    return starts


LOGISTIC = ModelDefinition(
    name="LOGISTIC",
    title="Logistic growth",
    summary="An S-shaped trend: b0 / (1 + b1 exp(-b2 t)).",
    example="LOGISTIC(y)",
    estimator=fit,
    estimation_method="Nonlinear least squares.",
)
