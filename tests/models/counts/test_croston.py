"""CROSTON against the output of fable 0.5.0 and of statsforecast."""

import numpy as np
import pytest

import tsdesk
from tsdesk.formula.parser import parse
from tsdesk.models import registry
from tsdesk.models.base import predict_horizon
from tsdesk.ui.panels.spec.forms import SettingsForm


def parse_counts(text):
    return np.array(text.split(), dtype=float)


PARTS = parse_counts(
    "0 3 10 9 0 0 0 0 0 0 10 1 0 0 0 0 0 0 10 0 0 0 1 0 1 10 0 11 2 9 0 0 11 0 0 0 1 8 0 0 0 0 0 0 0 4 0 0"
)
# Monthly scripts for immune sera (ATC J06) under Australia's Pharmaceutical Benefits Scheme, from Medicare Australia.
SCRIPTS = parse_counts(
    "1 1 1 0 0 1 3 1 1 1 1 1 2 1 1 0 0 2 0 0 1 2 0 1 0 0 1 1 1 1 0 0 2 1 0 0 0 1 0 3 3 2 4 1 1 3 3 1 0 4 1 3 0 1 2 5 "
    "14 2 0 0 3 6 2 2 2 5 1 6 3 3 2 0 1 1 0 0 0 1 4 12 4 0 7 0 2 1 4 1 3 1 0 6 9 3 1 3 1 7 1 3 3 3 5 6 10 5 1 3 1 1 "
    "1 2 1 3 7 11 10 5 5 2 2 1 0 3 6 5 8 9 1 1 0 0 0 1 2 2 0 0 0 0 1 0 0 0 2 1 1 0 1 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 1 3"
    + " 0"
    * 38
)


def format_spec(method, size, alpha, interval, beta):
    settings = f"demand(initial = {size}, param = {alpha}) + interval(initial = {interval}, param = {beta})"
    return f'CROSTON(y ~ {settings}, type = "{method}")'


@pytest.mark.parametrize(
    ("y", "spec", "expected"),
    [
        # fable
        (PARTS, format_spec("croston", 4, 0.2, 3, 0.1), 1.92657378),
        (PARTS, format_spec("sba", 4, 0.2, 3, 0.1), 1.83024509),
        (PARTS, format_spec("sbj", 4, 0.2, 3, 0.1), 1.82517516),
        # statsforecast, which starts from the first demand
        (PARTS, format_spec("croston", 3, 0.1, 2, 0.1), 1.93842595),
        (PARTS, format_spec("sba", 3, 0.1, 2, 0.1), 1.84150465),
        (PARTS[1:], format_spec("tsb", 3, 0.2, 1, 0.1), 1.49858911),
    ],
)
def test_fixed_parameters_match_the_peers(read_series, y, spec, expected):
    assert tsdesk.fit(read_series(y), spec).forecast(3)["mean"].tolist() == pytest.approx([expected] * 3)


@pytest.mark.parametrize(
    ("method", "expected", "mse"),
    [("croston", 0.973506, 4.6818956), ("sba", 0.669676, 4.56230396), ("sbj", 0.649382, 4.5482346)],
)
def test_estimated_parameters_match_fable(read_series, method, expected, mse):
    fit = registry.fit(read_series(SCRIPTS), f'CROSTON(y, type = "{method}")')
    assert predict_horizon(fit, 1).mean == pytest.approx([expected], rel=2e-3)
    assert np.nanmean(fit.residuals**2) == pytest.approx(mse, rel=1e-5)


def test_absolute_error_criterion_lowers_the_absolute_error(read_series):
    mse, mae = (registry.fit(read_series(PARTS), f'CROSTON(y, opt_crit = "{name}")') for name in ("mse", "mae"))
    assert np.nanmean(np.abs(mae.residuals)) < np.nanmean(np.abs(mse.residuals))


@pytest.mark.parametrize("scale", [1, 0.37], ids=["whole", "fractional"])
def test_paths_follow_the_distribution(read_series, scale):
    fit = registry.fit(read_series(PARTS * scale), format_spec("sba", 4 * scale, 0.2, 3, 0.1))
    forecast = predict_horizon(fit, 2)
    paths, upper = forecast.simulate_paths(100_000), forecast.compute_quantile(0.9)
    assert paths.mean(axis=0) == pytest.approx([1.83024509 * scale] * 2, rel=0.02)
    assert (paths <= upper).mean(axis=0) == pytest.approx(forecast.compute_cdf(upper), abs=0.005)
    assert np.quantile(paths, 0.9, axis=0) == pytest.approx(upper, rel=0.03)
    assert forecast.median.tolist() == [0, 0]
    assert (paths == paths.round()).all() == (fit.aicc_unavailable_reason == "") == (scale == 1)


def test_missing_rows_are_skipped(read_series):
    spec = format_spec("sba", 4, 0.2, 3, 0.1)
    assert tsdesk.fit(read_series(np.insert(PARTS, 7, np.nan)), spec).forecast(1)["mean"].item() == pytest.approx(
        1.830245
    )


@pytest.mark.parametrize("method", ["croston", "tsb"])
@pytest.mark.parametrize("y", [[0, 0, 0, 5], [5, 0, 0, 0], [1, 1, 1, 1], [0, 0.5, 0, 0.5, 0]], ids=str)
def test_degenerate_history_has_a_finite_forecast(read_series, y, method):
    forecast = tsdesk.fit(read_series(y), f'CROSTON(y, type = "{method}")').forecast(2)
    assert np.isfinite(forecast.to_numpy()).all() and forecast.min(axis=None) >= 0


@pytest.mark.parametrize(("y", "code"), [([0, 2, -1, 0], "negative_count"), ([0, 0, 0, 0], "no_demand")])
def test_invalid_demand_is_rejected(read_series, y, code):
    with pytest.raises(tsdesk.Error) as error:
        tsdesk.fit(read_series(y), "CROSTON(y)")
    assert error.value.code == code


@pytest.mark.parametrize("text", [format_spec("tsb", 4, 0.2, 3, 0.1), 'CROSTON(y, opt_crit = "mae")'])
def test_spec_round_trips_through_the_builder(qtbot, read_series, text):
    qtbot.addWidget(form := SettingsForm(parse(text), read_series(PARTS)))
    assert str(form.apply_to_spec(parse(text))) == text
