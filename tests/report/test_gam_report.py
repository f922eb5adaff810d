"""A GAM in the report, and its what-if sheet recalculated by LibreOffice."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from tsdesk.api import Model
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.report.export import export_report

from .test_what_if import HORIZON, edit_input_cells, read_forecast

EDITED_VALUES = {"x": [7.25, -9.0, 3.0, 40.0, 4.5, 6.1], "closed": [0.0, 1.0, 0.0, 0.0, 0.0, 1.0]}
SCENARIO = Scenario("Held", tuple((name, FillRule("last")) for name in EDITED_VALUES))
SPEC = "GAM(sqrt(y) ~ x + closed)"


def build_frame(frequency, row_count):
    random, times = (
        np.random.default_rng(2),
        pd.date_range("2020-01-06", periods=row_count, freq=frequency, name="Time"),
    )
    x, closed = random.uniform(0, 10, row_count), times.day_of_year % 23 == 0
    y = (
        100
        + (x - 4) ** 2
        - 30 * (closed | (times.day_of_week > 4)) * (1 + times.hour / 24)
        + random.normal(size=row_count)
    )
    return pd.DataFrame({"x": x, "closed": closed * 1.0, "y": y}, times)


def test_what_if_sheet_recalculates_to_the_api_forecast(build_project, tmp_path):
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    expected = {}
    for frequency, row_count in (("6h", 400), ("D", 450), ("MS", 80)):
        frame = build_frame(frequency, row_count)
        project, fits = build_project(frame, SPEC, horizon=HORIZON, scenarios=(SCENARIO,), only=())
        path = tmp_path / f"{frequency}.xlsx"
        assert export_report(project, fits, path) == {}
        edit_input_cells(path, EDITED_VALUES)
        expected[path] = Model(fits[1]).forecast(HORIZON, pd.DataFrame(EDITED_VALUES))["mean"].tolist()
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out", *expected]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    for path, forecast in expected.items():
        assert read_forecast(tmp_path / "out" / path.name) == pytest.approx(forecast, rel=1e-7), path.name


def test_report_has_the_terms_and_the_curve(build_project, tmp_path):
    project, fits = build_project(build_frame("D", 200), SPEC, horizon=HORIZON, scenarios=(SCENARIO,))
    path = tmp_path / "report.html"
    assert export_report(project, fits, path) == {}
    text = path.read_text(encoding="utf-8")
    assert all(part in text for part in ("x, curve", "Effective degrees of freedom", "As x rises from"))
