"""The negative binomial distribution with variance mean + dispersion * mean**2. A dispersion of 0 is the Poisson."""

import numpy as np

# Below this, dispersion * mean is negligible, and the negative binomial formulas lose precision.
_MIN_EXCESS_VARIANCE_RATIO = 1e-7
# From this rate, the asymptotic Poisson quantile is wrong for under 1% of draws, and then by 1.
_MIN_ASYMPTOTIC_RATE = 10.0


def compute_cdf(counts: np.ndarray, mean: np.ndarray, dispersion: np.ndarray | float) -> np.ndarray:
    from scipy.special import betainc, pdtr

    floors = np.floor(np.maximum(counts, 0))
    if np.any(dispersion):
        mean, dispersion = _limit_parameters(mean, dispersion)
        cdf = betainc(1 / dispersion, floors + 1, 1 / (1 + dispersion * mean))
    else:
        cdf = pdtr(floors, mean)
    return np.where(counts < 0, 0.0, cdf)


def compute_log_mass(counts: np.ndarray, mean: np.ndarray, dispersion: np.ndarray | float) -> np.ndarray:
    from scipy.special import betaln, gammaln, xlogy

    if not np.any(dispersion):
        return np.asarray(xlogy(counts, mean) - mean - gammaln(counts + 1))
    size, ratio = 1 / dispersion, dispersion * mean
    log_binomial = -betaln(size, counts + 1) - np.log(size + counts)
    return np.asarray(log_binomial + xlogy(counts, ratio) - (size + counts) * np.log1p(ratio))


def compute_quantile(p: np.ndarray | float, mean: np.ndarray, dispersion: np.ndarray | float) -> np.ndarray:
    """Return the smallest count whose CDF is at least `p`. Two of the arguments may be scalars.

    This brackets a Cornish-Fisher estimate and bisects, because importing scipy.stats takes longer than a fit.
    """
    from scipy.special import ndtri

    p, mean, dispersion = np.broadcast_arrays(np.clip(p, 1e-15, 1 - 1e-15), mean, dispersion)
    z, ratio = ndtri(p), dispersion * mean
    probe = np.round(np.maximum(mean + z * np.sqrt(mean * (1 + ratio)) + (z**2 - 1) * (1 + 2 * ratio) / 6, 0))
    lower, upper = np.full(len(p), -1.0), np.full(len(p), np.inf)
    pending, step = np.flatnonzero(np.isfinite(probe)), 1.0
    while len(pending):
        is_upper = compute_cdf(probe[pending], mean[pending], dispersion[pending]) >= p[pending]
        upper[pending[is_upper]], lower[pending[~is_upper]] = probe[pending[is_upper]], probe[pending[~is_upper]]
        pending = pending[upper[pending] - lower[pending] > np.maximum(1, 1e-12 * lower[pending])]
        midpoint = np.ceil((lower + upper) / 2)
        probe = np.where(np.isinf(upper), lower + step, np.maximum(midpoint, upper - step))
        pending, step = pending[np.isfinite(probe[pending])], step * 4
    return np.where(np.isnan(mean), np.nan, upper)


def sample_counts(mean: np.ndarray, dispersion: float, generator: np.random.Generator) -> np.ndarray:
    """Draw one count for each `mean` by inversion, so that two scenarios with one seed differ only by their means."""
    from scipy.special import ndtr

    rate = mean * generator.gamma(1 / dispersion, dispersion, len(mean)) if dispersion else mean
    z, std_dev = generator.standard_normal(len(mean)), np.sqrt(np.maximum(rate, _MIN_ASYMPTOTIC_RATE))
    # Giles (2016), "Approximation of the inverse Poisson cumulative distribution function".
    counts = np.floor(np.maximum(rate + std_dev * z + (2 + z * z) * (1 / 6 - z / (72 * std_dev)), 0))
    pending = np.flatnonzero(rate < _MIN_ASYMPTOTIC_RATE)
    mass, remainder, count = np.exp(-rate[pending]), ndtr(z[pending]) - 1e-12, 0
    while len(pending):
        counts[pending], count = count, count + 1
        above_mask = remainder > mass
        pending, remainder = pending[above_mask], (remainder - mass)[above_mask]
        mass = mass[above_mask] * rate[pending] / count
    return np.asarray(counts)


def _limit_parameters(mean: np.ndarray, dispersion: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    mean = np.maximum(mean, 1e-100)
    return mean, np.maximum(dispersion, _MIN_EXCESS_VARIANCE_RATIO / mean)
