"""Every registered term, and the examples in CONTRIBUTING.md, through every consumer."""

import pickle
import re
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tsdesk
from tsdesk.data.import_options import ImportOptions
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.formula import model_definitions, terms
from tsdesk.formula.column_expressions import EvaluationContext
from tsdesk.formula.editor.completion import find_completions, get_help_text
from tsdesk.formula.editor.labels import describe_term
from tsdesk.formula.parser import parse
from tsdesk.formula.term_registry import load_terms
from tsdesk.formula.terms.moving_windows import WindowExpression
from tsdesk.importers.reader import load_panel
from tsdesk.models import registry
from tsdesk.project.document import ModelEntry, Project
from tsdesk.project.report_settings import ReportSettings
from tsdesk.report.export import export_report
from tsdesk.report.workbook.formulas import FormulaTranslator
from tsdesk.ui.panels.spec import choices

HORIZON, ROW_COUNT = 3, 312
CONTRIBUTING = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text(encoding="utf-8")
TERM_MODULE, FAMILY_MODULE = re.findall(r"```python\n(.*?)```", CONTRIBUTING, re.DOTALL)
# The examples of these terms are constant on `frame`, or collinear with another example.
EXAMPLE_OVERRIDES = {"sign": "sign(x - 18)", "is.na": "is.na(lag(x))", "trailing_mean": "trailing_mean(x, 6)"}
# These terms need weekly or finer data.
DAILY_TERMS = ("day_of_month", "month_end", "iso_week")
LAST_VALUES = Scenario("Last values", (("x", FillRule("last")), ("Day", FillRule("last"))))


@pytest.fixture(scope="module", autouse=True)
def install_example_term(tmp_path_factory):
    directory = tmp_path_factory.mktemp("terms")
    (directory / "trailing_mean.py").write_text(TERM_MODULE, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(terms, "__path__", [*terms.__path__, str(directory)])
        load_terms.cache_clear()
        yield
    sys.modules.pop(f"{terms.__name__}.trailing_mean", None)
    load_terms.cache_clear()
    parse.cache_clear()


@pytest.fixture(scope="module")
def frame():
    generator = np.random.default_rng(1)
    x, days = generator.integers(56, 88, ROW_COUNT) / 4, generator.choice(["Weekday", "Weekend"], ROW_COUNT)
    dates = pd.date_range("2000", periods=ROW_COUNT, freq="MS")
    return pd.DataFrame({"date": dates, "y": generator.normal(50 + x), "x": x, "Day": days})


@pytest.fixture(scope="module")
def data(frame):
    return tsdesk.read(frame)


@pytest.fixture(scope="module")
def daily_frame(frame):
    return frame.assign(date=pd.date_range("2023-06-01", periods=ROW_COUNT))


def get_example(name):
    return EXAMPLE_OVERRIDES.get(name, load_terms()[name].example).replace('"week"', '"year"')


@pytest.mark.parametrize("name", [*load_terms(), "trailing_mean"])
def test_term_works_in_every_consumer(name, data, daily_frame, qtbot):
    data = tsdesk.read(daily_frame) if name in DAILY_TERMS else data
    definition, text = load_terms()[name], f"y ~ {get_example(name)}"
    spec = parse(text)
    assert parse(str(spec)) == spec and describe_term(spec.terms[0], spec)
    assert f"{name}()" in [item.text for item in find_completions(f"y ~ {name}", 4 + len(name), data).completions]
    assert definition.summary in get_help_text(f"y ~ {name}(", 5)
    qtbot.addWidget(form := choices.create_term_form(spec.terms[0], spec, data))
    model, fit = tsdesk.fit(data, text), pickle.loads(pickle.dumps(registry.fit(data, text)))
    assert registry.fit(data, form.apply_to_spec(spec)).fitted == pytest.approx(fit.fitted, nan_ok=True)

    columns = fit.regression.design.columns
    interpretations = tsdesk.details(model).frame["reading"]
    assert all(interpretations[column.name] for column in columns)
    assert np.isfinite(tsdesk.diagnose(model).frame["p_value"].iloc[0])
    future = data.frame[["x", "Day"]].iloc[[-1] * HORIZON].reset_index(drop=True)
    forecast = model.forecast(HORIZON, future)["mean"].to_numpy()
    assert build_scenario_inputs(fit, HORIZON, LAST_VALUES).get_forecast().mean == pytest.approx(forecast)
    components = tsdesk.components(model, HORIZON, future)
    assert sum(part.values for part in components.parts)[-HORIZON:] == pytest.approx(forecast)
    assert tsdesk.backtest(data, {"model": model}, 2, origins=2, ex_ante=False).frame.loc["model", "RMSE"] > 0
    translator = FormulaTranslator(
        EvaluationContext(data, ROW_COUNT), range(HORIZON), lambda column, step: f"{column}@{step}"
    )
    for column in columns:
        if isinstance(column.column_expression, WindowExpression):
            continue  # It has intermediate columns, which tests/report/test_what_if.py recalculates.
        formula = translator.translate_expression(column.column_expression, 0)
        assert all(f"{source}@{-lag}" in formula for source, lag in column.column_expression.list_dependencies())


def test_builder_menus_list_every_term_and_build_valid_specs(data, daily_frame, qtbot):
    spec = parse("y ~ x")
    menus = choices.list_predictor_actions, choices.list_pattern_actions, choices.list_event_actions
    items = {}
    for dataset in (tsdesk.read(daily_frame), data):
        actions = [item for list_items in menus for item in list_items(spec, dataset) if item and item.tooltip]
        items |= {item.label: (item, dataset) for item in actions if item.term or item.create_form}
    expected = {term.summary for term in load_terms().values() if term.group != "statistic" and term.name != "I"}
    assert {item.tooltip for item, _ in items.values()} == expected
    for item, dataset in items.values():
        if item.create_form:
            qtbot.addWidget(form := item.create_form())
        assert registry.fit(dataset, f"y ~ {item.term or form.build_term()}").regression.design.columns


@pytest.mark.parametrize("is_daily", [False, True])
def test_reports_include_every_term(is_daily, frame, daily_frame, tmp_path):
    names = [name for name in load_terms() if (name in DAILY_TERMS) == is_daily or name == "trailing_mean"]
    frame, text = daily_frame if is_daily else frame, f"y ~ {' + '.join(map(get_example, names))}"
    models = (ModelEntry(1, "Model", text),)
    settings = ReportSettings(without_parts=("backtest", "diagnostics"))  # slow, and covered for each term above
    project = Project(
        load_panel(frame, ImportOptions()), models=models, horizon=HORIZON, scenarios=(LAST_VALUES,), report=settings
    )
    fits = {1: registry.fit(tsdesk.read(frame), text)}
    for suffix in ("xlsx", "html", "docx", "pdf"):
        assert export_report(project, fits, tmp_path / f"report.{suffix}") == {}
    assert "recent mean of x" in (tmp_path / "report.html").read_text(encoding="utf-8")
    sheet = openpyxl.load_workbook(tmp_path / "report.xlsx")["What-if working"]
    assert any("AVERAGE(" in str(cell) for row in sheet.values for cell in row)


def test_example_term_matches_pandas(data, columns):
    expected = data.frame["x"].rolling(4).mean().to_numpy()
    assert columns("y ~ trailing_mean(x, 4)", data).iloc[:, 0].to_numpy() == pytest.approx(expected, nan_ok=True)


def test_example_family_fits_a_log_trend(frame, data, tmp_path, monkeypatch, request):
    (tmp_path / "log_trend.py").write_text(FAMILY_MODULE, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    paths = [*model_definitions.DEFINITION_PATHS, "log_trend:LOG_TREND"]
    monkeypatch.setattr(model_definitions, "DEFINITION_PATHS", paths)
    model_definitions.load_definitions.cache_clear()
    request.addfinalizer(model_definitions.load_definitions.cache_clear)
    line = np.polynomial.Polynomial.fit(np.arange(ROW_COUNT), np.log(frame["y"]), 1)
    assert tsdesk.fit(data, "LOG_TREND(y)").forecast(1)["median"].item() == pytest.approx(np.exp(line(ROW_COUNT)))
