import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import tsdesk
from tsdesk.app import edits
from tsdesk.app.commands.settings import mark_all_known
from tsdesk.data.import_options import ImportOptions
from tsdesk.errors import Failure
from tsdesk.evaluation.backtest import Backtest
from tsdesk.evaluation.rolling_origin import BacktestForecasts
from tsdesk.evaluation.settings import BacktestSettings
from tsdesk.evaluation.splits import RollingOriginSplit, build_split
from tsdesk.forecasting.scenario import FillRule, Scenario, get_period_keys
from tsdesk.formula.parser import parse
from tsdesk.importers.reader import load_panel
from tsdesk.models import registry
from tsdesk.pipeline.project_results import ProjectResults
from tsdesk.project.document import Project
from tsdesk.report.export import export_report
from tsdesk.selection.model_choice import ChoiceReason, get_dynamics, select_by_backtest
from tsdesk.tasks import InlineExecutor

MODELS = (("Adverts", "Sales ~ Adverts"), ("Seasons", "Sales ~ season()"))


@pytest.fixture
def project(advertising_file):
    return edits.add_models(MODELS).apply_to(Project(load_panel(advertising_file(), ImportOptions())))


def get_choice(project):
    choice = ProjectResults(project, InlineExecutor()).choice
    return choice.name, choice.reason


def build_backtest(data, **errors_by_name):
    """Return a one-step backtest of a series of zeros, in which each model has the given error at each origin."""
    results = {}
    for name, errors in errors_by_name.items():
        forecasts = np.repeat(np.broadcast_to(np.asarray(errors, float), 4)[:, None, None], 2, axis=1)
        results[name] = BacktestForecasts(parse("ETS(y)"), forecasts, forecasts)
    return Backtest(data, "y", RollingOriginSplit(range(8, 12), 1), BacktestSettings(), results, ())


@pytest.fixture(scope="module")
def zeros(series):
    return series(y=np.zeros(12))


@pytest.mark.parametrize(
    ("errors", "unranked", "expected"),
    [
        ({"a": 10, "b": 12}, "", ("a", ChoiceReason.AICC_AND_LOWEST_ERROR)),
        ({"a": 10, "b": 9.1}, "", ("a", ChoiceReason.AICC_AND_TIED_ERROR)),
        ({"a": 10, "b": 8.9}, "", ("b", ChoiceReason.LOWEST_ERROR)),
        ({"a": 10, "b": 6.2, "c": 6}, "", ("b", ChoiceReason.TIED_ERROR)),
        ({"a": [20, 1, 1, 1], "b": 7}, "", ("a", ChoiceReason.AICC_AND_TIED_ERROR)),  # within one standard error
        ({"a": [1e6, 1, 1, 1], "b": 7}, "", ("b", ChoiceReason.LOWEST_ERROR)),
        ({"a": [1e200, 1, 1, 1], "b": 7}, "", ("b", ChoiceReason.LOWEST_ERROR)),
        ({"a": 10, "b": 9.9}, "b", ("b", ChoiceReason.LOWEST_ERROR)),
        ({"a": 10, "b": 10}, "b", ("a", ChoiceReason.AICC_AND_LOWEST_ERROR)),
        ({"a": np.nan, "b": 1, "c": 2}, "", ("a", ChoiceReason.BACKTEST_UNAVAILABLE)),
        ({"a": 10, "b": np.nan, "c": 2}, "", ("c", ChoiceReason.LOWEST_ERROR)),
    ],
)
def test_only_a_clear_difference_overrides_aicc(zeros, errors, unranked, expected):
    choice = select_by_backtest(build_backtest(zeros, **errors), [(name, (0, 0)) for name in errors], set(unranked))
    assert (choice.name, choice.reason) == expected


@pytest.mark.parametrize(
    ("spec", "error", "expected"),
    [
        ("NAIVE(Beer)", 9.6, "a"),
        ("NAIVE(Beer)", 9.4, "b"),
        ("ARIMA(Beer ~ pdq(1, 0, 0) + PDQ(0, 0, 0))", 9.4, "b"),
        ("Beer ~ trend()", 9.4, "a"),
    ],
)
def test_smaller_margin_decides_between_different_dynamics(zeros, dataset, spec, error, expected):
    dynamics = (get_dynamics(registry.fit(dataset("aus_beer"), text)) for text in (spec, "Beer ~ season()"))
    backtest = build_backtest(zeros, a=10, b=error)
    assert select_by_backtest(backtest, zip("ab", dynamics, strict=True), ()).name == expected


@given(st.lists(st.lists(st.integers(1, 50), min_size=4, max_size=4), min_size=2, max_size=5))
def test_selected_error_is_within_twice_the_lowest_and_at_most_the_first(zeros, errors):
    errors_by_name = {f"m{index}": row for index, row in enumerate(errors)}
    choice = select_by_backtest(
        build_backtest(zeros, **errors_by_name), [(name, (0, 0)) for name in errors_by_name], ()
    )
    rmse = {name: np.sqrt(np.mean(np.square(row))) for name, row in errors_by_name.items()}
    assert rmse[choice.name] <= 2 * min(rmse.values()) + 1e-9
    assert rmse[choice.name] <= rmse["m0"] + 1e-9


def test_backtest_overrides_aicc_but_not_the_ranking_or_a_star(project):
    results = ProjectResults(project, InlineExecutor())
    assert list(results.rankings[0].entries) == [1, 2]
    assert get_choice(project) == ("Seasons", ChoiceReason.LOWEST_ERROR)
    sales = results.data.frame["Sales"].to_numpy()
    errors = [
        sales[row] - sales[row % 12 : origin : 12].mean()
        for origin in range(63, 109, 5)
        for row in range(origin, origin + 12)
    ]
    assert results.choice.comparison.error == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert get_choice(replace(project, chosen=1)) == ("Adverts", ChoiceReason.USER)
    aicc_settings = BacktestSettings(selects_model=False)
    assert get_choice(replace(project, backtest=aicc_settings)) == ("Adverts", ChoiceReason.AICC_ONLY)
    invalid_settings = BacktestSettings(origins=4000)
    assert get_choice(replace(project, backtest=invalid_settings)) == ("Adverts", ChoiceReason.BACKTEST_UNAVAILABLE)


def test_predictor_with_given_future_values_is_tested_as_known(project, advertising_file):
    frequency = ProjectResults(project, InlineExecutor()).data.frequency

    def type_value(date):
        cells = {int(get_period_keys(pd.DatetimeIndex([date]))[0]): 60.0}
        return replace(project, scenarios=(Scenario("Plan").replace_cells("Adverts", frequency, cells),))

    def set_rule(rule):
        return replace(project, scenarios=(Scenario("Plan").replace_rule("Adverts", rule),))

    known_projects = [
        mark_all_known(["Adverts"]).apply_to(project),
        replace(project, source=load_panel(advertising_file(future_row_count=12), ImportOptions())),
        type_value("2020-03-01"),
        set_rule(FillRule("constant", 60.0)),
    ]
    assert {get_choice(known) for known in known_projects} == {("Adverts", ChoiceReason.AICC_AND_LOWEST_ERROR)}
    assert {get_choice(other)[0] for other in (type_value("2019-03-01"), set_rule(FillRule("mean")))} == {"Seasons"}


def test_choice_is_provisional_until_the_backtest_finishes(project, manual_executor):
    assert ProjectResults(project, manual_executor).choice is None
    manual_executor.finish_tasks(2)
    results = ProjectResults(project, manual_executor)
    assert (results.leading_model.name, results.is_selecting) == ("Adverts", True)
    manual_executor.finish_tasks(99, Failure("Cancelled.", is_interrupted=True))
    assert ProjectResults(project, manual_executor).choice.reason is ChoiceReason.BACKTEST_STOPPED
    manual_executor.cache.evict_interrupted()
    assert ProjectResults(project, manual_executor).is_selecting
    manual_executor.finish_tasks(99)
    assert ProjectResults(project, manual_executor).leading_model.name == "Seasons"


def test_report_states_the_reason_with_the_error_of_tsdesk_backtest(project, tmp_path):
    results = ProjectResults(project, InlineExecutor())
    errors = tsdesk.backtest(results.data, dict(MODELS), 12).frame["RMSE"]
    export_report(project, results.fits, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Model: Seasons" in text and "lowest error 12 months ahead" in text
    assert f"RMSE {errors['Seasons']:.1f} against {errors['Adverts']:.1f} for “Adverts”" in text


def test_long_data_has_few_origins_and_keeps_its_orders(series):
    data = series("h", y=np.random.default_rng(0).normal(size=24_000))
    origins = build_split(data, "y", BacktestSettings(), 24).origins
    assert list(origins) == [17_979, 19_978, 21_977, 23_976]
    assert "chosen on the whole history" in repr(tsdesk.backtest(data, "MEAN(y)", 24))
    assert "chosen on the whole history" not in repr(tsdesk.backtest(data, "MEAN(y)", 24, keep_choices=False))
