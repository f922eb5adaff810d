"""Estimation of an autocovariance as a nonnegative mixture of kernels, by the debiased Whittle likelihood."""

from dataclasses import dataclass

import numpy as np

_MAX_PREWHITENING_COEFFICIENT = 0.95


@dataclass(frozen=True, eq=False)
class WhittleLikelihood:
    """`spectra` has each kernel's expected `periodogram` in a row. `information` weights the frequencies."""

    spectra: np.ndarray
    periodogram: np.ndarray
    information: np.ndarray

    def estimate_weights(
        self, iteration_count: int, initial_weights: np.ndarray | None = None, prior_counts: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Maximise the log likelihood plus the sum of `prior_counts` times the log weights, by multiplicative updates.

        By default every kernel starts with an equal share of the periodogram.
        """
        weights = initial_weights
        if weights is None:
            weights = self.periodogram.sum() / (self.spectra @ self.information) / len(self.spectra)
        for _ in range(iteration_count):
            precision = 1 / (weights @ self.spectra)
            numerators = weights * (self.spectra @ (self.periodogram * precision**2)) + prior_counts
            weights = numerators / (self.spectra @ (self.information * precision))
        return np.asarray(weights)

    def compute_likelihood_ratio(self, weights: np.ndarray) -> float:
        """Return twice the gain in log likelihood of `weights` over the first kernel alone, each at its best scale."""

        def compute_deviance(spectrum: np.ndarray) -> float:
            scale = (self.periodogram / spectrum).sum() / self.information.sum()
            return 2 * float(self.information @ np.log(scale * spectrum))

        return compute_deviance(self.spectra[0]) - compute_deviance(weights @ self.spectra)


def build_whittle_likelihood(
    kernels: np.ndarray, residuals: np.ndarray, draws: np.ndarray | None = None, leverage: np.ndarray | None = None
) -> WhittleLikelihood:
    """Return the likelihood of `residuals`, which have NaN in missing rows, after AR(1) prewhitening.

    `kernels` has one autocorrelation function in each row, at lags 0 to len(`residuals`). The first is white noise.

    A regression removes power from its residuals. To restore it, pass either `draws`, rows whose outer products
    sum to the covariance of the fitted values, or `leverage`, the fraction removed at each of the equally spaced
    frequencies from zero to the Nyquist frequency.
    """
    observed_mask, values = np.isfinite(residuals), np.nan_to_num(residuals)
    pair_mask = observed_mask[1:] & observed_mask[:-1]
    coefficient = np.clip(values[1:] @ values[:-1] / (values @ values + 1e-300), 0, _MAX_PREWHITENING_COEFFICIENT)
    if 2 * pair_mask.sum() < observed_mask.sum():
        coefficient, pair_mask = 0.0, observed_mask[1:]
    size, pair_count = len(pair_mask), pair_mask.sum()
    lags = np.arange(size)
    pair_counts = size - lags
    if pair_count < size:
        pair_counts = np.rint(np.fft.irfft(np.abs(np.fft.rfft(pair_mask, 2 * size)) ** 2)[:size])
    neighbours = kernels[:, 1 : size + 1] + kernels[:, np.abs(lags - 1)]
    filtered_kernels = (1 + coefficient**2) * kernels[:, :size] - coefficient * neighbours
    spectra = 2 * np.fft.rfft(filtered_kernels * (pair_counts / pair_count)).real - filtered_kernels[:, :1]
    rows = values[None] if draws is None else np.vstack((values, draws))
    filtered_rows = (rows[:, 1:] - coefficient * rows[:, :-1]) * pair_mask
    periodogram = (np.abs(np.fft.rfft(filtered_rows)) ** 2).sum(axis=0) / pair_count
    information = np.full(len(periodogram), 1.0)
    if leverage is not None:
        information -= np.interp(np.fft.rfftfreq(size), np.linspace(0, 0.5, len(leverage)), leverage).clip(0, 0.99)
    # Frequency zero has half the information of the others, and none if a mean was estimated.
    periodogram[0], information[0] = periodogram[0] / 2, information[0] / 2
    start = int(leverage is None or leverage[0] > 0.5)
    return WhittleLikelihood(
        np.maximum(spectra[:, start:], 1e-12),
        periodogram[start:] + 1e-14 * periodogram.mean() + 1e-100,
        information[start:],
    )
