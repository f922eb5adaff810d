import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import tsdesk
from tsdesk import forecast_all
from tsdesk.data.frequency import MONTHLY
from tsdesk.data.import_options import ImportOptions
from tsdesk.importers.reader import load_panel
from tsdesk.pipeline.batch import request_batch
from tsdesk.project.batch_settings import BatchSettings
from tsdesk.project.document import Project
from tsdesk.report.batch_export import write_forecasts


@pytest.fixture(scope="module")
def stores():
    rng, frames = np.random.default_rng(0), []
    for name, rows, level in (("North", 48, 100), ("=1+1", 48, 50), ("Closed", 30, 80), ("Empty", 48, 0)):
        dates = pd.date_range("2015-01-01", periods=rows, freq="MS")
        frames.append(pd.DataFrame({"Month": dates, "Store": name, "Sales": level * rng.uniform(0.9, 1.1, rows)}))
    return load_panel(pd.concat(frames, ignore_index=True), ImportOptions())


def test_failed_series_does_not_affect_the_others(stores):
    batch = forecast_all(stores, "ETS(log(Sales))", 6)
    north = stores.build_series(("North",))
    assert batch.frame.loc["North"].equals(tsdesk.fit(north, "ETS(log(Sales))").forecast(6))
    assert len(batch.frame) == 18
    overview = batch.overview.reset_index().set_index("Store")
    expected = tsdesk.backtest(north, {"ets": "ETS(log(Sales))"}, 6, method="holdout").frame.loc["ets"]
    assert overview["MASE"]["North"] == pytest.approx(expected["MASE"])
    assert overview["model"]["Empty"] == "Failed"
    assert "zero" in overview["warnings"]["Empty"]
    assert "ends before the other series" in overview["warnings"]["Closed"]
    assert overview["warnings"]["North"] == ""


def test_process_and_inline_executors_give_equal_batches(stores, controller):
    controller.set_project(Project(stores, horizon=3, batch=BatchSettings(response="Sales")))
    assert request_batch(controller.results).is_pending
    controller.wait_until_idle()
    process_batch, inline_batch = request_batch(controller.results), forecast_all(stores, horizon=3, response="Sales")
    assert process_batch.frame.to_numpy() == pytest.approx(inline_batch.frame.to_numpy())
    assert (process_batch.frame.loc["Empty"] == 0).all(axis=None)
    north = process_batch.overview.reset_index().set_index("Store").loc["North"]
    assert north["warnings"] == ""
    refitted_model = tsdesk.fit(stores.build_series(("North",)), north["spec"])
    assert refitted_model.forecast(3).to_numpy() == pytest.approx(process_batch.frame.loc["North"].to_numpy())


def test_all_forecasts_export_as_one_table(stores, tmp_path):
    batch = forecast_all(stores, "NAIVE(Sales)", 2)
    write_forecasts(batch, MONTHLY, tmp_path / "all.csv", input_paths=())
    table = pd.read_csv(tmp_path / "all.csv")
    assert list(table.columns) == ["Store", "Month", "mean", "median", "lo80", "hi80", "lo95", "hi95"]
    assert set(table["Store"]) == {"North", "'=1+1", "Closed", "Empty"}
    write_forecasts(batch, MONTHLY, tmp_path / "all.xlsx", input_paths=())
    rows = list(load_workbook(tmp_path / "all.xlsx", data_only=True)["Forecasts"].values)[1:]
    assert {row[0] for row in rows} == {"North", "=1+1", "Closed", "Empty"}
    assert [row[2] for row in rows] == pytest.approx(list(table["mean"]))
    with pytest.raises(tsdesk.Error, match=r"ends in \.xlsx or \.csv"):
        write_forecasts(batch, MONTHLY, tmp_path / "all.pdf", input_paths=())


def test_settings_invalid_for_every_series_raise_one_error(stores, data_file):
    with pytest.raises(tsdesk.Error, match="single series"):
        forecast_all(data_file("insurance.csv"), "NAIVE(Quotes)")
    with pytest.raises(tsdesk.Error, match="no model called"):
        forecast_all(stores, "ARMIA(Sales)")
    with pytest.raises(tsdesk.Error, match=r"No series could be forecast.*no column called Profit"):
        len(forecast_all(stores, "NAIVE(Profit)").frame)
