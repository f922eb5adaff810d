"""The what-if sheet, with its cells changed and recalculated by LibreOffice, against tsdesk's own forecasts."""

import shutil
import subprocess
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tsdesk.api import Model
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.formula.term_registry import load_terms
from tsdesk.report.export import export_report

HORIZON = 6
HEADER = 4
FUNCTIONS = [
    f"{name}(x, w)" if name in ("pmax", "pmin") else f"{name}(x)"
    for name, term in load_terms().items()
    if term.group == "function"
    and name not in ("I", "ifelse", "box_cox", "scaled_logit", "scale", "is.na", "as.numeric")
]
SPECS = [
    "y ~ x + w + trend() + season()",
    "y ~ lag(x, 0:3) + lag(w, 13) + difference(w, lag = 2, differences = 2)",
    "y ~ kind * x + flag + lag(kind) + x:trend() + w:season()",
    'y ~ factor(kind, coding = "sum") + factor(count) + (kind == "b*") + (count %in% c(1, 3)):x',
    'y ~ ifelse(x > 5 & w <= 0 | !flag, x, -w) + ifelse(x >= w + 5, "high", kind) + (kind != lag(kind))',
    "y ~ I(-x^2) + I(x / (w + 9) - 2 * w) + I(x %% 2) + scale(w) + box_cox(x, 0.3) + log(x, 3) + I(x - mean(x)):w",
    "y ~ round(x, 1) + round(w) + (x < w + 5) + (x != count) + is.na(lag(w)) + poly(x, 3)",
    f"y ~ {' + '.join(f'I({call} * lag(w, {index}))' for index, call in enumerate(FUNCTIONS))}",
    "y ~ x + lag(y, 1:2) + lag(y, 12)",
    'y ~ moving_average(x, 12) + moving_max(lag(w, 2), 4) + lag(ewma(w, 0.1), 0:3) + ewma(kind == "a"):x',
    "y ~ moving_average(lag(sparse, 2), 9) + ewma(lag(sparse, 3)) + lag(moving_max(ewma(w)), 2) + x",
    "log(y) ~ spline(x) * flag + spline(ewma(w), knots = c(-0.2, 0.1)) + lag(spline(w, 30))",
    "log(y) ~ x",
    "log(y) ~ log(x) + kind + lag(log(y)) + trend()",
    "log10(y / 1000) ~ x + w",
    "log1p(y) ~ x + w",
    "log(rare + 0.001) ~ x",
    "scaled_logit(rare, 0, 12) ~ scaled_logit(x, 0.5, 12) + w",
    "scaled_logit(y / 10, 1, 90) ~ x + lag(scaled_logit(y / 10, 1, 90))",
    "sqrt(y) ~ x + w",
    "sqrt(rare) ~ x + w",
    "rare ~ I(x^2) + I(w^3) + log(x)",
    "(TSLM(rare ~ x + log(x) + I(1 / x^4)) + MEAN(rare)) / 2",
    "box_cox(y, 0.3) ~ x + w",
    "box_cox(rare, 0.4) ~ x + w",
    "box_cox(y, -0.3) ~ x + w",
    "box_cox(w, 0.7) ~ x",
    "I(y / 100) ~ x",
    '(TSLM(log(y) ~ x, closed = "2020-02 to 2020-03") + TSLM(y ~ w + season(), exclude = "May") + MEAN(y)) / 3',
    "ARIMA(y ~ x + kind + pdq(1, 1, 1) + PDQ(0, 0, 0))",
    "ARIMA(log(y) ~ 1 + lag(x, 0:1) + w + pdq(1, 0, 1) + PDQ(0, 1, 1))",
    "ARIMA(log(y) ~ x + lag(log(y)) + pdq(0, 0, 1) + PDQ(0, 0, 0))",
    "(TSLM(log(y) ~ x) + TSLM(y ~ kind + lag(w, 9)) + SNAIVE(y)) / 3",
]
COUNT_SPECS = ["GLM(rare ~ x + lag(w) + kind + trend())", 'GLM(rare ~ x, family = "poisson", level = "adaptive")']
CASES = [(spec, "mean") for spec in SPECS] + [(spec, "median") for spec in SPECS if not spec.startswith("y ~")][::3]
CASES += [(spec, "mean") for spec in COUNT_SPECS]
EDITED_VALUES = {
    "x": [7.25, 0.5, 3.0, 12.0, 4.5, 6.1],
    "w": [-2.5, 0.0, 1.5, 0.3, -0.7, 2.5],
    "kind": ["=c", "b*", "a", "a", "=c", "b*"],
    "flag": ["TRUE", "FALSE", "FALSE", "TRUE", "TRUE", "FALSE"],
    "count": [3.0, 1.0, 2.0, 2.0, 1.0, 3.0],
    "sparse": [4.0, -1.0, 2.5, 0.0, 3.0, 1.0],
}
LAST_VALUE_SCENARIO = Scenario("Held", tuple((name, FillRule("last")) for name in (*EDITED_VALUES, "twice")))
# A spec, and an input that makes the second forecast period invalid.
INVALID_INPUT_CASES = [("y ~ x", {"x": None}), ("y ~ kind", {"kind": "z"}), ("y ~ x + twice", {"x": 99.0})]


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(3)
    x, w = random.uniform(1, 10, 120), random.normal(size=120)
    columns = {"x": x, "w": w, "twice": 2 * x, "count": random.integers(1, 4, 120).astype(float)}
    columns |= {"kind": random.choice(["a", "b*", "=c"], 120), "flag": random.random(120) < 0.5}
    columns |= {"y": np.exp(4 + 0.1 * x + 0.2 * w + random.normal(0, 0.3, 120)), "rare": random.poisson(0.15 * x) * 1.0}
    columns["sparse"] = np.where(np.arange(120) % 4 == 2, np.nan, random.normal(size=120))
    return pd.DataFrame(columns, pd.date_range("2010-01-01", periods=120, freq="MS", name="Month"))


def get_future_cells(sheet):
    """Return the cells of the forecast rows by column heading."""
    return {column[HEADER - 1].value: column[-HORIZON:] for column in zip(*sheet.rows, strict=True)}


def read_forecast(path):
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        cells = get_future_cells(book["What-if"])
    return [cell.value for name, column in cells.items() if str(name).startswith("What-if") for cell in column]


def edit_input_cells(path, values):
    book = openpyxl.load_workbook(path)
    for name, cells in get_future_cells(book["What-if"]).items():
        for cell, value in zip(cells, values.get(name, ()), strict=False):
            cell.value = value
            cell.data_type = "s" if isinstance(value, str) else "n"
    book.save(path)


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory, build_project, frame):
    """By case, the fit and LibreOffice's forecast. One process converts all files, as start-up is slow."""
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    directory, results = tmp_path_factory.mktemp("what_if"), {}
    for index, (spec, variant) in enumerate([*CASES, *INVALID_INPUT_CASES]):
        point = variant if isinstance(variant, str) else "mean"
        project, fits = build_project(
            frame, spec, horizon=HORIZON, point=point, scenarios=(LAST_VALUE_SCENARIO,), only=()
        )
        path = directory / f"{index}.xlsx"
        assert export_report(project, fits, path) == {}, spec
        invalid_values = (
            {} if point is variant else {name: [frame[name].iloc[0], value] for name, value in variant.items()}
        )
        edit_input_cells(path, invalid_values or EDITED_VALUES)
        results[spec, str(variant)] = fits[1], path
    profile = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    paths = [path for _, path in results.values()]
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", directory / "out", *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    return {case: (fit, read_forecast(directory / "out" / path.name)) for case, (fit, path) in results.items()}


@pytest.mark.parametrize(("spec", "point"), CASES)
def test_edited_inputs_recalculate_to_the_api_forecast(recalculated, spec, point):
    fit, results = recalculated[spec, point]
    assert results == pytest.approx(Model(fit).forecast(HORIZON, pd.DataFrame(EDITED_VALUES))[point].tolist(), rel=1e-8)


@pytest.mark.parametrize(("spec", "variant"), INVALID_INPUT_CASES)
def test_invalid_input_gives_error_in_that_period_only(recalculated, spec, variant):
    _, results = recalculated[spec, str(variant)]
    assert results[1] == "#N/A"
    assert all(isinstance(value, float) for value in results[2:])


def test_formulas_have_cached_values(build_project, tmp_path):
    frame = pd.DataFrame({"x": [1.0, 4, 2, 3, 7, 5]}, pd.date_range("2020", periods=6, freq="MS"))
    project, fits = build_project(frame.assign(y=2 * frame["x"].shift()), "y ~ lag(x)", horizon=HORIZON, only=())
    export_report(project, fits, path := tmp_path / "a.xlsx")
    assert read_forecast(path)[0] == pytest.approx(10)
    cells = get_future_cells(openpyxl.load_workbook(path)["What-if"])
    assert all(cell.data_type == "f" for cell in cells["What-if forecast (mean)"])
    assert [cell.value is None for cell in cells["x"]] == [False] * 5 + [True]


def test_a_model_without_predictors_says_why_it_has_no_formulas(build_project, frame, tmp_path):
    export_report(*build_project(frame, "SNAIVE(y)", only=()), path := tmp_path / "a.xlsx")
    assert "nothing to change" in openpyxl.load_workbook(path)["What-if"]["A2"].value
