import pickle

import numpy as np
import pytest

import tsdesk
from tsdesk.api import Model
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.models.nonnegative import remove_floor


def format_spec(error, trend, season):
    return f'ETS(y ~ error("{error}") + trend("{trend}") + season("{season}"))'


@pytest.fixture(scope="module")
def passengers(series, dataset):
    return series(y=dataset("air_passengers").frame["Passengers"].to_numpy())


@pytest.mark.parametrize("form", [("A", "N", "N"), ("A", "Ad", "A"), ("M", "A", "N"), ("M", "Ad", "A")])
def test_likelihood_matches_statsmodels(series, passengers, form):
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    from tsdesk.models.ets.estimation import EtsEstimator
    from tsdesk.models.ets.form import EtsForm

    y = passengers.frame["y"].reset_index(drop=True) / passengers.frame["y"].mean()
    estimate = EtsEstimator(y.to_numpy(), 12, {}).estimate_form(EtsForm(*form))
    alpha, beta, gamma, phi, level, slope, *seasons = estimate.values
    has_trend, has_season = form[1] != "N", form[2] != "N"
    model = ETSModel(
        y,
        error={"A": "add", "M": "mul"}[form[0]],
        trend="add" if has_trend else None,
        damped_trend=form[1] == "Ad",
        seasonal="add" if has_season else None,
        seasonal_periods=12,
        initialization_method="known",
        initial_level=level,
        initial_trend=slope if has_trend else None,
        initial_seasonal=seasons if has_season else None,
    )
    weights = [alpha] + [alpha * beta] * has_trend + [(1 - alpha) * gamma] * has_season + [phi] * (form[1] == "Ad")
    expected = model.smooth(weights)

    fit = registry.fit(series(y=y.to_numpy()), format_spec(*form))
    assert fit.log_lik == pytest.approx(expected.llf, abs=0.01)
    assert fit.fitted == pytest.approx(expected.fittedvalues.to_numpy(), rel=1e-3)
    assert predict_horizon(fit, 30).mean == pytest.approx(expected.forecast(30).to_numpy(), rel=1e-3)
    assert fit.log_lik > model.fit(disp=False).llf - 0.01


def simulate_paths(fit, horizon, path_count, seed=0):
    """Simulate the textbook state equations from the last states."""
    rng = np.random.default_rng(seed)
    level, slope, *seasons = (np.full(path_count, value) for value in fit.state)
    paths = []
    for step in range(horizon):
        base, season_index = level + fit.phi * slope, step % len(seasons)
        is_multiplicative = fit.form.season == "M"
        mean = base * seasons[season_index] if is_multiplicative else base + seasons[season_index]
        error = rng.normal(0, np.sqrt(fit.sigma2), path_count) * (mean if fit.form.error == "M" else 1)
        shift = error / seasons[season_index] if is_multiplicative else error
        level, slope = base + fit.alpha * shift, fit.phi * slope + fit.beta * shift
        seasons[season_index] = seasons[season_index] + fit.gamma * (error / base if is_multiplicative else error)
        paths.append(mean + error)
    return np.array(paths).T


@pytest.mark.parametrize(("error", "season"), [("A", "A"), ("M", "A"), ("M", "M"), ("A", "M")])
def test_intervals_and_totals_match_a_simulation(passengers, error, season):
    text = f'ETS(y ~ error("{error}") + trend("Ad", alpha = 0.4, beta = 0.03) + season("{season}", gamma = 0.3))'
    fit = registry.fit(passengers, text)
    forecast, paths = predict_horizon(fit, 30), simulate_paths(fit, 30, 40_000)
    assert forecast.mean == pytest.approx(paths.mean(axis=0), rel=0.01)
    assert np.sqrt(remove_floor(forecast).variance) == pytest.approx(paths.std(axis=0), rel=0.04)
    assert remove_floor(forecast).compute_sum_std_dev(np.ones(30)) == pytest.approx(paths.sum(axis=1).std(), rel=0.04)
    assert forecast.simulate_paths(20_000).sum(axis=1).std() == pytest.approx(paths.sum(axis=1).std(), rel=0.04)


def test_unsmoothed_trend_intervals_match_least_squares(series):
    """With no smoothing at all the model is a straight line, so it must agree with least squares."""
    data = series("YS", y=5 + 0.3 * np.arange(40) + np.random.default_rng(1).normal(size=40))
    forecast = predict_horizon(registry.fit(data, 'ETS(y ~ error("A") + trend("A", alpha = 0, beta = 0))'), 20)
    expected = predict_horizon(registry.fit(data, "y ~ trend()"), 20)
    assert forecast.mean == pytest.approx(expected.mean, rel=1e-4)
    assert forecast.to_frame().to_numpy() == pytest.approx(expected.to_frame().to_numpy(), rel=1e-4)


def test_search_selects_multiplicative_season_and_resolved_spec_round_trips(passengers):
    fit = registry.fit(passengers, "ETS(y)")
    assert (fit.form.error, fit.form.season) == ("M", "M")
    assert [aicc for _, aicc in fit.candidates] == sorted(aicc for _, aicc in fit.candidates)
    assert fit.candidates[0][1] == pytest.approx(fit.summary()["AICc"])
    assert registry.fit(passengers, str(fit.get_resolved_spec())).log_lik == pytest.approx(fit.log_lik)
    assert Model(pickle.loads(pickle.dumps(fit))).forecast(5).equals(Model(fit).forecast(5))


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_fit_is_scale_equivariant(series, passengers, unit):
    unscaled, scaled = (
        registry.fit(passengers, "ETS(y)"),
        registry.fit(series(y=passengers.frame["y"].to_numpy() * unit), "ETS(y)"),
    )
    assert scaled.form == unscaled.form
    assert Model(scaled).forecast(12).to_numpy() == pytest.approx(
        Model(unscaled).forecast(12).to_numpy() * unit, rel=1e-4
    )


def test_aicc_is_comparable_with_other_families(series):
    """ETS(A,N,N) with alpha 0 is the mean."""
    data = series(y=np.random.default_rng(2).normal(10, 1, 60))
    fits = {"ets": tsdesk.fit(data, 'ETS(y ~ error("A") + trend("N", alpha = 0) + season("N"))')}
    table = tsdesk.rank(fits | {"mean": tsdesk.fit(data, "MEAN(y)")})
    assert table["AICc"]["ets"] == pytest.approx(table["AICc"]["mean"], abs=1e-3)


def test_missing_values_preserve_time_alignment(series, passengers):
    values = passengers.frame["y"].to_numpy().copy()
    values[[0, 1, 30, 31, 100]] = np.nan
    fit = registry.fit(series(y=values), "ETS(y)")
    assert fit.nobs == 139
    assert predict_horizon(fit, 12).mean == pytest.approx(
        predict_horizon(registry.fit(passengers, "ETS(y)"), 12).mean, rel=0.05
    )


@pytest.mark.parametrize(("values", "expected"), [([7.0] * 20, [7, 7]), ([0.0] * 20, [0, 0]), (range(1, 11), [11, 12])])
def test_exact_fit_is_extrapolated_with_a_note(series, values, expected):
    fit = tsdesk.fit(series(y=np.array(values, dtype=float)), "ETS(y)")
    assert fit.forecast(2).to_numpy() == pytest.approx(np.array([expected] * 6).T, abs=1e-6)
    assert any("exactly" in note for note in fit.notes)


def test_short_history_omits_seasonality_with_a_note(series):
    assert "No season could be estimated" in tsdesk.fit(series(y=[3.0, 5, 4, 6, 5, 8, 6, 7, 9, 8]), "ETS(y)").notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('ETS(y ~ error("M"))', "above zero"),
        ('ETS(y ~ season("A"))', "two full cycles of 12 months"),
        ('ETS(y ~ trend("A", alpha = 0.1, beta = 0.5))', "beta cannot be above alpha"),
    ],
)
def test_infeasible_spec_raises_user_error(series, text, message):
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.fit(series(y=np.arange(-3.0, 12) ** 3), text)
