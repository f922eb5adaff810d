import numpy as np
import pytest
from scipy import stats

from tsdesk.presentation.table_spec import Table
from tsdesk.project.analysis_settings import AnalysisSettings, TargetScope, TotalsTarget
from tsdesk.report.compose import SectionCache, compose_report
from tsdesk.report.study import ReportContext


@pytest.fixture
def build_tables(build_project):
    def build(section, spec="Quotes ~ TVadverts", **settings):
        project, fits = build_project("insurance.csv", spec, only=(section,), analysis=AnalysisSettings(**settings))
        blocks = compose_report(ReportContext(project, fits), SectionCache()).sections[0].blocks
        return [block for block in blocks if isinstance(block, Table)]

    return build


@pytest.fixture
def regression(dataset):
    frame = dataset("insurance").frame
    x, y = np.column_stack((np.ones(len(frame)), frame["TVadverts"])), frame["Quotes"].to_numpy()
    return x, y - x @ np.linalg.lstsq(x, y)[0]


def has_value(table, expected):
    return any(np.isclose(column.values, expected, atol=0).any() for column in table.columns if column.is_numeric)


@pytest.mark.parametrize(("saved_lags", "lags"), [(5, 5), (0, 1)])
def test_ljung_box_uses_saved_lags(build_tables, regression, saved_lags, lags):
    residuals = regression[1]
    n = len(residuals)
    acf = np.correlate(residuals, residuals, "full")[n : n + lags] / (residuals @ residuals)
    statistic = n * (n + 2) * (acf**2 / (n - np.arange(1, lags + 1))).sum()
    (table,) = build_tables("diagnostics", ljung_box_lags=saved_lags, ljung_box_fitted_parameter_count=lags - 1)
    assert has_value(table, stats.chi2.sf(statistic, 1))


def test_coefficients_use_saved_standard_error_kind(build_tables, regression):
    x, residuals = regression
    inverse = np.linalg.pinv(x)
    expected = np.linalg.norm(inverse[1] * residuals / (1 - np.diag(x @ inverse)))
    assert has_value(build_tables("model", standard_error_kind="HC3")[0], expected)
    assert build_tables("model", "ETS(Quotes)", standard_error_kind="HC3")


def test_totals_use_saved_target(build_tables):
    target = TotalsTarget(TargetScope((), "Quotes", "horizon"), -1e6)
    table = build_tables("forecast", "MEAN(Quotes)", totals_targets=(target,))[-1]
    assert (table.columns[-1].name, list(table.columns[-1].values)) == ("Chance", [1.0])
    assert "-1,000,000" in table.caption.replace("−", "-")
