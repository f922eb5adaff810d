"""A fitted regression with ARIMA errors. Least squares and the benchmarks are special cases of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdesk.errors import Error
from tsdesk.models.autocorrelated_forecast import apply_autocorrelation
from tsdesk.models.distributions import FuturePredictors, GaussianForecast
from tsdesk.models.equations import Equation, format_sum
from tsdesk.models.error_process import ErrorProcess, apply_ar_filter, forecast_error_process
from tsdesk.models.linear_predictor import LinearPredictorFit
from tsdesk.models.residual_covariance import ResidualCovariance
from tsdesk.models.response_lags import ResponseLags, build_response_lags


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RegressionFit(LinearPredictorFit):
    """A linear predictor of the transformed response, plus Gaussian `errors`. Intervals use `coefficients.dof`."""

    error_process: ErrorProcess

    @property
    def has_error_process(self) -> bool:
        return bool(len(self.error_process.ar) or len(self.error_process.ma))

    @property
    def error_polynomials(self) -> tuple[np.ndarray, np.ndarray]:
        return self.error_process.ar, self.error_process.ma

    @property
    def residual_covariance(self) -> ResidualCovariance | None:
        """The autocorrelation that estimation ignored and that intervals allow for, or None."""
        return None

    def forecast_errors(self, horizon: int) -> np.ndarray:
        return forecast_error_process(self.error_process, horizon).errors

    def get_spreadsheet_models(self, horizon: int) -> list[tuple[RegressionFit, float]]:
        return [(self, 1.0)] if self.get_required_steps(horizon) else []

    def format_equation(self) -> Equation:
        line = f"{self._format_response()} = {format_sum(self._get_equation_terms(), 'ε')}"
        return Equation((line,), self._describe_noise() + self._describe_time_term())

    @np.errstate(over="ignore", invalid="ignore")
    def build_future_matrix(self, horizon: int, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the regression's columns over the horizon. Response lags hold the history, then the forecast."""
        x = super().build_future_matrix(horizon, values)
        if self._response_lags is None:
            return x
        return self._response_lags.fill_lag_columns(x, x @ self.beta + self.forecast_errors(horizon))

    @np.errstate(over="ignore", invalid="ignore")
    def predict_unconstrained(self, future_predictors: FuturePredictors) -> GaussianForecast:
        index, values = future_predictors.index, future_predictors.values
        horizon = len(index)
        error_forecast = forecast_error_process(self.error_process, horizon)
        x = self.build_future_matrix(horizon, values)
        # The error forecast is computed from estimated residuals, so it offsets part of the estimation error in beta.
        coefficient_jacobian = x - error_forecast.columns
        self._validate_estimability(x, coefficient_jacobian, index)
        predictor_paths = {name: paths for name, paths in future_predictors.paths.items() if name in values}
        curvature_offset, predictor_loadings = self._simulate_predictor_effects(horizon, values, predictor_paths)
        psi, loadings = self._propagate_errors(
            error_forecast.psi * np.sqrt(self.sigma2),
            np.hstack(
                (coefficient_jacobian @ self.beta_covariance_factor, error_forecast.loadings, predictor_loadings)
            ),
        )
        location = x @ self.beta + error_forecast.errors + curvature_offset
        if len(
            overflow_steps := np.flatnonzero(~np.isfinite(location + (loadings**2).sum(axis=1) + np.cumsum(psi**2)))
        ):
            raise Error(
                "The forecast grows too large to work out from "
                f"{self.data.frequency.format_label(index[overflow_steps[0]])}. Shorten the horizon, or check the "
                "model and the future values."
            )
        forecast = GaussianForecast(
            index=index,
            frequency=self.data.frequency,
            uncertainty_sources=self._describe_uncertainty(values, predictor_paths),
            location=location,
            psi=psi,
            loadings=loadings,
            transform=self.transform,
            degrees_of_freedom=self.coefficients.degrees_of_freedom,
        )
        if (covariance := self.residual_covariance) is None:
            return forecast
        psi, loadings = self._compute_autocorrelated_errors(covariance, coefficient_jacobian)
        psi, loadings = self._propagate_errors(psi, np.hstack((loadings, error_forecast.loadings, predictor_loadings)))
        max_lag = max((column.lag for column in self.design.columns), default=0)
        return apply_autocorrelation(forecast, psi, loadings, initial_step_count=1 + max_lag)

    def _compute_autocorrelated_errors(
        self, covariance: ResidualCovariance, coefficient_jacobian: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `psi` and loadings that are due to the errors and the coefficients under `covariance`."""
        return covariance.process.get_psi(len(coefficient_jacobian)), covariance.compute_loadings(coefficient_jacobian)

    def _propagate_errors(self, psi: np.ndarray, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `psi` and `loadings` after the recursion through the response lags, if there are any."""
        if (response_lags := self._response_lags) is None:
            return psi, loadings
        horizon = len(psi)
        loadings = np.hstack((response_lags.compute_missing_loadings(horizon), loadings))
        weights = response_lags.weights
        return apply_ar_filter(weights, psi, horizon), apply_ar_filter(weights, loadings, horizon)

    @cached_property
    def _response_lags(self) -> ResponseLags | None:
        lags = {
            self.offset + index: column.response_lag
            for index, column in enumerate(self.design.columns)
            if column.response_lag
        }
        return build_response_lags(self, lags) if lags else None

    def _simulate_predictor_effects(
        self, horizon: int, values: Mapping[str, np.ndarray], predictor_paths: Mapping[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean over `predictor_paths` minus the forecast at `values`, and one loading for each path."""
        if not predictor_paths:
            return np.zeros(horizon), np.empty((horizon, 0))
        simulated, baseline = (
            self.design.build_future_matrix(self.data, self.row_count, horizon, predictors) @ self.beta[self.offset :]
            for predictors in ({**values, **predictor_paths}, values)
        )
        mean = simulated.mean(axis=0)
        offset = mean - baseline
        if self._response_lags is not None:
            offset = apply_ar_filter(self._response_lags.weights, offset, horizon)
        return offset, (simulated - mean).T / np.sqrt(len(simulated) - 1)
