"""The forecast errors of a least-squares fit whose errors are a stationary process and not white noise.

With u the errors and Q an orthonormal basis of the regression's columns, the coefficients' error is w = Q'u in that
basis, and a forecast's error is the future u minus its row of Q times w. The future u is a filter of future shocks plus
a function of the process's state at the end of the history. That state and w are correlated latent factors.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tsdesk.data.frequency import Frequency
from tsdesk.models.distributions import convolve_rows
from tsdesk.models.linear_predictor import compute_covariance_factor
from tsdesk.models.residual_kernels import ResidualKernels
from tsdesk.stats.whittle import build_whittle_likelihood

_MIN_DEGREES_OF_FREEDOM = 8
# White noise exceeds this likelihood ratio in up to about 5% of samples.
_MIN_LIKELIHOOD_RATIO = 6.0
# The prior keeps weight on time scales that the history is too short to exclude. Calibrated by simulation.
_PRIOR_COUNT, _SLOWEST_KERNEL_PRIOR_COUNT = 0.25, 0.25
# This fraction of the variance is added as white noise, so that the spectrum is positive.
_NUGGET_FRACTION = 1e-4
# The recent level is an exponentially weighted mean of the residuals, over this fraction of the history.
_RECENT_LEVEL_FRACTION, _MIN_LEVEL_SCORE = 0.03, 0.5
_ITERATION_COUNT = 60
# The state is represented by the forecasts of the errors at these many steps, within two seasonal periods and beyond.
_MAX_SEASONAL_KNOT_COUNT, _DISTANT_KNOT_COUNT = 97, 16
# A direction of the state with less than this fraction of the errors' variance is dropped.
_RELATIVE_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class StationaryProcess:
    """`autocovariance` and the moving-average weights `psi` start at lag 0, and are zero beyond their length.

    The state is the standardised principal components of the process's forecasts at `knot_steps`.
    """

    autocovariance: np.ndarray
    knot_steps: np.ndarray
    _cached_loadings: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def psi(self) -> np.ndarray:
        """The minimum-phase factor of the spectrum, by Kolmogorov's method."""
        spectrum = np.fft.hfft(self.autocovariance)[: len(self.autocovariance)]
        cepstrum = np.fft.irfft(np.log(np.maximum(spectrum, 1e-9 * self.autocovariance[0])))
        middle = len(cepstrum) // 2
        cepstrum[[0, middle]] /= 2
        cepstrum[middle + 1 :] = 0.0
        return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[:middle]

    def get_psi(self, horizon: int) -> np.ndarray:
        return np.pad(self.psi[:horizon], (0, max(horizon - len(self.psi), 0)))

    def get_autocovariance(self, lags: np.ndarray) -> np.ndarray:
        return np.append(self.autocovariance, 0.0).take(np.abs(lags), mode="clip")

    def _build_knot_shock_weights(self, step_count: int) -> np.ndarray:
        """Return the weight of each of the first `step_count` future shocks in the value at each knot."""
        weights = np.zeros((len(self.knot_steps), step_count))
        for row, step in zip(weights, self.knot_steps, strict=True):
            row[: step + 1] = self.psi[step::-1][:step_count]
        return weights

    @cached_property
    def state_weights(self) -> np.ndarray:
        """The matrix that maps the forecasts at `knot_steps` to the state."""
        shock_weights = self._build_knot_shock_weights(self.knot_steps[-1] + 1)
        covariance = self.get_autocovariance(self.knot_steps - self.knot_steps[:, None])
        eigenvalues, eigenvectors = np.linalg.eigh(covariance - shock_weights @ shock_weights.T)
        retained_mask = eigenvalues > max(_RELATIVE_TOLERANCE * self.autocovariance[0], -2 * eigenvalues[0])
        return np.asarray((eigenvectors[:, retained_mask] / np.sqrt(eigenvalues[retained_mask])).T)

    def compute_state_loadings(self, horizon: int) -> np.ndarray:
        """Return the covariance of each future value with the state. The last horizon's result is cached."""
        if (loadings := self._cached_loadings.get(horizon)) is None:
            step_count = min(horizon, len(self.psi))
            covariance = self.state_weights @ self.get_autocovariance(np.arange(step_count) - self.knot_steps[:, None])
            covariance -= convolve_rows(self.psi, self.state_weights @ self._build_knot_shock_weights(step_count))
            loadings = np.pad(covariance.T, ((0, horizon - step_count), (0, 0)))
            self._cached_loadings.clear()
            self._cached_loadings[horizon] = loadings
        return loadings


@dataclass(frozen=True, eq=False)
class ResidualCovariance:
    """`coefficient_loadings` maps standardised factors to the coefficients' error. The first factors are the state.

    The residuals' recent level is the combination `level_direction` of the factors. It is observed, at `level_score`
    standard deviations, and the point forecast ignores it, so it counts at that size and not at its average size.
    """

    process: StationaryProcess
    coefficient_loadings: np.ndarray
    level_direction: np.ndarray
    level_score: float

    def compute_loadings(self, coefficient_jacobian: np.ndarray) -> np.ndarray:
        """Return the factors' loadings on the errors of forecasts whose gradients are `coefficient_jacobian`."""
        state_loadings = self.process.compute_state_loadings(len(coefficient_jacobian))
        loadings = -(coefficient_jacobian @ self.coefficient_loadings)
        loadings[:, : state_loadings.shape[1]] += state_loadings
        loadings += np.outer(loadings @ self.level_direction, (self.level_score - 1) * self.level_direction)
        return np.asarray(loadings)


def estimate_residual_covariance(
    residuals: np.ndarray, basis: np.ndarray, covariance_factor: np.ndarray, sigma2: float, frequency: Frequency
) -> ResidualCovariance | None:
    """Return the error model of a least-squares fit, or None if `residuals` show no positive autocorrelation.

    `covariance_factor` factors the classical covariance of the coefficients. `basis` is the design matrix times
    `covariance_factor` / sqrt(`sigma2`), which is orthonormal, on the rows where `residuals` is not NaN.
    """
    from scipy import fft

    observed_rows = np.flatnonzero(np.isfinite(residuals))
    if sigma2 == 0 or len(observed_rows) - basis.shape[1] < _MIN_DEGREES_OF_FREEDOM:
        return None
    std_dev = np.sqrt(sigma2)
    residuals, row_count = residuals[observed_rows[0] :] / std_dev, len(residuals) - int(observed_rows[0])
    observed_rows -= observed_rows[0]
    level_weights = np.exp((observed_rows - observed_rows[-1]) / (_RECENT_LEVEL_FRACTION * row_count))
    level_weights -= basis @ (level_weights @ basis)
    # Each row is a linear function of the errors: w, then the recent level. Single precision halves the time.
    functionals = np.zeros((basis.shape[1] + 1, row_count), np.float32)
    functionals[:-1, observed_rows], functionals[-1, observed_rows] = basis.T, level_weights
    fft_size = 2 * fft.next_fast_len(row_count, real=True)
    spectra = fft.rfft(functionals, fft_size).view(np.float32)
    leverage = np.einsum("ij,ij->j", spectra[:-1], spectra[:-1]).reshape(-1, 2).sum(axis=1) / len(observed_rows)

    kernels = ResidualKernels(row_count, frequency.seasonal_period, frequency.unit == "second")
    if (process := _estimate_process(residuals, leverage, kernels, sigma2)) is None:
        return None

    # The covariance of w with the state, in units of `std_dev`. Future shocks are independent of the history.
    knot_covariance = np.array([process.autocovariance[step + row_count : step : -1] for step in process.knot_steps])
    state_covariance = functionals @ (process.state_weights @ knot_covariance / std_dev).astype(np.float32).T
    # By Parseval's theorem, Q'ΓQ is a weighted Gram matrix of the basis's spectra.
    spectrum = np.fft.hfft(process.autocovariance[: fft_size // 2 + 1] / sigma2)[: fft_size // 2 + 1].clip(0)
    spectrum[1:-1] *= 2
    spectra *= np.sqrt(spectrum / fft_size).repeat(2).astype(np.float32)
    conditional_covariance = (spectra @ spectra.T - state_covariance @ state_covariance.T).astype(float)
    factor = np.hstack((state_covariance, compute_covariance_factor(conditional_covariance)))
    level_std_dev = max(float(np.linalg.norm(factor[-1])), 1e-12)
    level_score = abs(level_weights @ residuals[observed_rows]) / level_std_dev
    return ResidualCovariance(
        process, covariance_factor @ factor[:-1], factor[-1] / level_std_dev, max(level_score, _MIN_LEVEL_SCORE)
    )


def compute_basis(
    residuals: np.ndarray, jacobian: np.ndarray, covariance_factor: np.ndarray, sigma2: float
) -> np.ndarray:
    """Return the `basis` argument of `estimate_residual_covariance`, given the design matrix `jacobian`."""
    return np.asarray(jacobian[np.isfinite(residuals)] @ (covariance_factor / (np.sqrt(sigma2) or 1.0)))


def _estimate_process(
    standardized_residuals: np.ndarray, leverage: np.ndarray, kernels: ResidualKernels, sigma2: float
) -> StationaryProcess | None:
    """Return the errors' process, or None if a likelihood ratio test does not reject white noise."""
    from scipy.fft import next_fast_len

    row_count = kernels.row_count
    lag_count = next_fast_len(max(min(8 * row_count, 30_000), 3 * row_count), real=True)
    correlations = kernels.evaluate_kernels(lag_count + 1)
    likelihood = build_whittle_likelihood(correlations, standardized_residuals, leverage=leverage)
    if likelihood.compute_likelihood_ratio(likelihood.estimate_weights(_ITERATION_COUNT)) < _MIN_LIKELIHOOD_RATIO:
        return None
    prior_counts = np.full(len(correlations), _PRIOR_COUNT / len(correlations))
    prior_counts[len(kernels.time_scales)] += _SLOWEST_KERNEL_PRIOR_COUNT
    weights = likelihood.estimate_weights(_ITERATION_COUNT, prior_counts=prior_counts)
    weights[0] += _NUGGET_FRACTION * weights.sum()
    return StationaryProcess(sigma2 * weights @ correlations, _select_knot_steps(kernels))


def _select_knot_steps(kernels: ResidualKernels) -> np.ndarray:
    seasonal_span = min(max(2 * kernels.seasonal_period, 4), kernels.row_count - 1)
    steps = np.concatenate(
        (
            np.arange(4),
            np.linspace(0, seasonal_span, _MAX_SEASONAL_KNOT_COUNT),
            np.geomspace(seasonal_span, max(kernels.row_count // 2, seasonal_span), _DISTANT_KNOT_COUNT),
        )
    )
    return np.unique(steps.round().astype(int))
