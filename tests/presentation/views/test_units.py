import numpy as np
import pandas as pd
import pytest

import tsdesk
from tsdesk.analysis.diagnostics.diagnosis import diagnose_model
from tsdesk.analysis.exploration.correlation import compute_scatter
from tsdesk.analysis.exploration.decomposition import decompose_column
from tsdesk.analysis.exploration.seasonal_profile import compute_seasonal_profile
from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.models import registry
from tsdesk.presentation.views import diagnostics, exploration


@pytest.fixture
def data(tmp_path):
    rng = np.random.default_rng(0)
    columns = {
        "Month": pd.date_range("2020", periods=36, freq="MS").strftime("%Y-%m"),
        "Margin": [f"{value}%" for value in rng.integers(20, 40, 36)],
        "Worked": [f"37:{value}:00" for value in rng.integers(10, 60, 36)],
    }
    pd.DataFrame(columns).to_csv(tmp_path / "margins.csv", index=False)
    return tsdesk.read(tmp_path / "margins.csv")


@pytest.mark.parametrize(("is_log", "expected"), [(False, "percent"), (True, "number")])
def test_exploration_axes_use_the_column_unit_unless_logged(data, is_log, expected):
    series, predictor = TransformedColumn("Margin", is_log), TransformedColumn("Worked")
    profile = compute_seasonal_profile(data, series, "year", True)
    charts = [
        exploration.build_time_chart(data, series),
        exploration.build_seasonal_chart(profile, data, series),
        exploration.build_subseries_chart(profile, data, series),
        *exploration.build_decomposition_charts(decompose_column(data, series), data, series),
        exploration.build_scatter_chart(
            compute_scatter(data, series, predictor, 0, None, None), data, series, predictor, 0
        ),
    ]
    assert {chart.y.unit for chart in charts} == {expected}
    assert charts[-1].x.unit == "hours"
    assert {"%" in chart.caption for chart in charts[:3]} == {not is_log}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [("Margin ~ Worked", "percent"), ("log(Margin) ~ Worked", "number"), ('ETS(Margin ~ error("M"))', "number")],
)
def test_residual_axes_use_the_response_unit_unless_transformed_or_relative(data, spec, expected):
    fit = registry.fit(data, spec)
    diagnosis = diagnose_model(fit)
    time, acf, histogram, quantiles = diagnostics.build_overview_charts(fit, diagnosis)
    by_fitted = diagnostics.build_residual_vs_fitted_chart(fit, diagnosis.innovations)
    by_column = diagnostics.build_residual_vs_column_chart(fit, diagnosis.innovations, "Worked")
    actual = diagnostics.build_actual_vs_fitted_chart(fit, diagnosis.innovations)
    assert {axis.unit for axis in (time.y, histogram.x, quantiles.y, by_fitted.y, by_column.y)} == {expected}
    assert {axis.unit for axis in (by_fitted.x, actual.x, actual.y)} == {"percent"}
    assert {axis.unit for axis in (acf.y, histogram.y, quantiles.x)} == {"number"}
    assert by_column.x.unit == "hours"
