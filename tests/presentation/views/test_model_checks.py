"""Every family, on edge-case data, through every chart and table of details, diagnostics, components and
exploration.
"""

import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from tsdesk.analysis.components import decompose_model as split
from tsdesk.analysis.diagnostics.diagnosis import diagnose_model
from tsdesk.analysis.exploration.series import TransformedColumn
from tsdesk.analysis.inference.coefficient_inference import STANDARD_ERROR_KINDS
from tsdesk.errors import Error, Failure, call_capturing_errors
from tsdesk.models import registry
from tsdesk.presentation.chart_spec import Bars, Line, Points
from tsdesk.presentation.table_spec import Table
from tsdesk.presentation.text.diagnostics import describe_caveats, describe_diagnosis
from tsdesk.presentation.text.model_details import build_model_details as described
from tsdesk.presentation.views import components, details, diagnostics
from tsdesk.ui.panels.explore.views import VIEWS, ExplorationOptions

TIME = np.arange(60.0)
NOISE = np.random.default_rng(0).normal(size=60)
RESPONSES = {
    "five rows": np.array([3.0, 1, 4, 1, 5]),
    "nine rows": 10 + NOISE[:9],
    "constant": np.full(60, 7.0),
    "zeros": np.zeros(60),
    "line": 0.1 * TIME + 1,
    "repeating": 1 + TIME % 12,
    "alternating": 1 + TIME % 2,
    "one blip": 1.0 + (TIME == 30),
    "clean step": 1.0 + (TIME >= 30),
    "every other row": np.where(TIME % 2, 10 + NOISE, np.nan),
    "long gap": np.where(abs(TIME - 30) < 20, np.nan, 10 + NOISE),
    "late start, early end": np.where(abs(TIME - 30) < 16, 10 + NOISE, np.nan),
    "huge": 1e30 * (10 + NOISE),
    "tiny": 1e-30 * (10 + NOISE),
    "far from zero": 1e9 + NOISE,
    "s-shaped": 50 / (1 + np.exp(4 - TIME / 7)) + 3 + NOISE,
}
SPECS = (
    "MEAN(y)",
    "y ~ trend() + x + kind + flat",
    "log(y) ~ 0 + lag(x, 0:1) + lag(log(y))",
    'sqrt(y) ~ season(coding = "each")',
    "NAIVE(y)",
    "SNAIVE(y ~ drift())",
    "ARIMA(y)",
    "ARIMA(y ~ x + trend(degree = 2) + pdq(1,1,1))",
    "LOGISTIC(y)",
    "ETS(y)",
    "(NAIVE(y) + SNAIVE(y)) / 2",
)


@pytest.fixture(params=RESPONSES)
def data(request, series):
    y = RESPONSES[request.param]
    x = np.where(TIME == 8, np.nan, np.sin(TIME) + 2)[: len(y)]
    return series(y=y, x=x, flat=np.ones(len(y)), kind=np.where(TIME % 5 < 2, "a", "b")[: len(y)])


def assert_valid_spec(view_spec):
    if isinstance(view_spec, Table):
        text = " ".join([view_spec.caption, *(cell for row in view_spec.format_rows() for cell in row)])
    else:
        text = f"{view_spec.title} {view_spec.caption}"
        for layer in view_spec.layers:
            if isinstance(layer, Line | Points | Bars):
                assert len(layer.x) == len(layer.y) and not np.isinf(layer.y).any()
    assert not {"nan", "inf", "None"} & set(text.replace(".", " ").replace("%", " ").split()), text


def generate_view_specs(fit):
    for errors in STANDARD_ERROR_KINDS[: 3 if fit.spec.family == "TSLM" else 1]:
        yield details.build_coefficients_table(described(fit, errors), include_totals=True)
    yield details.build_statistics_table(fit)
    if search := fit.get_search():
        yield details.build_candidates_table(search)
    diagnosis = diagnose_model(fit)
    sentences = [finding.text for finding in describe_diagnosis(fit, diagnosis).findings]
    yield diagnostics.build_tests_table(diagnosis.tests)
    yield Table("", (), " ".join([*fit.format_equation().lines, *sentences, *describe_caveats(fit, diagnosis)]))
    yield from diagnostics.build_overview_charts(fit, diagnosis)
    if fit.inverse_roots:
        yield diagnostics.build_inverse_roots_chart(fit)
    for residuals in filter(None, (diagnosis.innovations, diagnosis.regression)):
        yield diagnostics.build_acf_chart(residuals, partial=True)
        yield diagnostics.build_residual_vs_fitted_chart(fit, residuals)
        yield diagnostics.build_actual_vs_fitted_chart(fit, residuals)
        yield from (diagnostics.build_residual_vs_column_chart(fit, residuals, name) for name in ("x", "flat", "kind"))
    parts = split(fit, 0 if fit.get_required_steps(1) or fit.notes else 3)
    yield from components.build_component_charts(parts, fit.data.frequency)
    for draw in (components.build_effects_chart, components.build_adjusted_chart, components.build_components_table):
        yield draw(parts, fit.data.frequency)


def test_every_fitted_model_has_valid_charts_and_tables(data):
    fits = [call_capturing_errors(registry.fit, data, spec) for spec in SPECS]
    fitted = [fit for fit in fits if not isinstance(fit, Failure)]
    assert len(fitted) >= 3
    for fit in fitted:
        for view_spec in generate_view_specs(fit):
            assert_valid_spec(view_spec)


def test_exploration_views_render_or_raise_a_user_error(data):
    rendered_count = 0
    for view in VIEWS.values():
        for series in (TransformedColumn("y"), TransformedColumn("y", False, 2), TransformedColumn("y", True, 1, True)):
            options = ExplorationOptions(data, series, "x", "year", ("kind", None), 1)
            with suppress(Error):
                function, *arguments = view.build_task(options) if view.build_task else (id,)
                result = view.render(function(data, *arguments), options)
                for view_spec in [result] if isinstance(result, Table) else result:
                    assert_valid_spec(view_spec)
                    rendered_count += 1
    assert rendered_count >= 6


def test_panels_do_not_import_statistics_libraries():
    panels = ("details.panel", "diagnostics.panel", "explore.panel", "components")
    script = "".join(f"import tsdesk.ui.panels.{panel}\n" for panel in panels)
    script += "import sys; print({'statsmodels', 'numba', 'scipy.stats', 'scipy.signal'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
