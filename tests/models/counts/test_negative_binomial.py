import numpy as np
import pytest
from scipy import stats

from tsdesk.models.counts.negative_binomial import compute_cdf, compute_log_mass, compute_quantile, sample_counts

MEANS = np.array([1e-4, 0.3, 2.5, 40, 3e4, 1e7])


def build_reference(mean, dispersion):
    return stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean)) if dispersion else stats.poisson(mean)


@pytest.mark.parametrize("dispersion", [0, 1e-3, 0.7, 30])
@pytest.mark.parametrize("p", [0.001, 0.1, 0.5, 0.975])
def test_distribution_matches_scipy(p, dispersion):
    reference = build_reference(MEANS, dispersion)
    counts = compute_quantile(p, MEANS, dispersion)
    assert counts.tolist() == reference.ppf(p).tolist()
    assert compute_cdf(counts, MEANS, dispersion) == pytest.approx(reference.cdf(counts))
    assert compute_log_mass(counts, MEANS, dispersion) == pytest.approx(reference.logpmf(counts), abs=1e-5)


@pytest.mark.parametrize(("mean", "dispersion"), [(0.2, 0), (9.9, 0), (10.1, 0), (500, 0), (4, 1.5)])
def test_samples_follow_the_distribution(mean, dispersion):
    counts = sample_counts(np.full(100_000, float(mean)), dispersion, np.random.default_rng(0))
    values, frequencies = np.unique(counts, return_counts=True)
    assert frequencies.cumsum() / len(counts) == pytest.approx(build_reference(mean, dispersion).cdf(values), abs=0.006)


def test_samples_with_one_seed_are_monotone_in_the_mean():
    lower, upper = (sample_counts(np.full(5000, mean), 0.4, np.random.default_rng(0)) for mean in (8.0, 9.0))
    assert (upper >= lower).all()
