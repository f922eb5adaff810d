import pandas as pd


def get_column_values(panel, name):
    return list(next(column for column in panel.view.table.columns if column.name == name).values)


def test_batch_applies_one_spec_to_152_series(window, qtbot, tmp_path):
    window.load_test_project("aus_retail.csv", "SNAIVE(log(Turnover) ~ drift())")
    panel = window.show_panel("series")
    window.click_widget("Apply current model", parent=panel)
    panel.refresh_now()
    window.controller.cancel_tasks()
    window.wait_until_idle()
    assert not panel.export_button.isEnabled()
    window.click_widget("Carry on", parent=panel)
    window.wait_until_idle()
    assert panel.status.text().startswith("152 of 152 series forecast")
    assert sum("ends before" in warning for warning in get_column_values(panel, "Warnings")) == 4

    window.click_heading(panel.view, "MASE")
    assert get_column_values(panel, "MASE") == sorted(get_column_values(panel, "MASE"), reverse=True)
    qtbot.keyClicks(panel.filter, "victoria liquor")
    window.wait_until_idle()
    assert len(panel.view.table) == 1
    window.click_row(panel.view, 0)
    assert window.controller.project.adjustments.key == ("Victoria", "Liquor retailing")
    assert len(window.controller.project.models) == 1

    window.answer_file_dialog(tmp_path / "all.csv")
    window.click_widget("Export forecasts…", parent=panel)
    window.wait_until_idle()
    table = pd.read_csv(tmp_path / "all.csv")
    assert len(table) == 152 * window.controller.project.horizon
    assert "152 series" in window.context.banner.text()


def test_selecting_a_series_opens_its_auto_selected_model(window):
    months = pd.date_range("2020-01-01", periods=30, freq="MS")
    sales = {"<b>Flat</b>": [5.0] * 30, "Busy": [100.0 + 7 * index % 11 + index for index in range(30)], "New": [1.0]}
    rows = [
        (month, name, value)
        for name, series_values in sales.items()
        for month, value in zip(months, series_values, strict=False)
    ]
    window.load_test_project(pd.DataFrame(rows, columns=["Month", "Store", "Sales"]))
    window.click_menu_item("Model", "Suggest a model for each series")
    window.wait_until_idle()
    panel = window.get_panel("series")
    models = dict(zip(get_column_values(panel, "Store"), get_column_values(panel, "Model"), strict=True))
    assert models["<b>Flat</b>"] == "NAIVE"
    assert models["New"] == "Failed"
    window.click_row(panel.view, list(models).index("Busy"))
    assert window.controller.get_fit(window.controller.current_model).label == models["Busy"]
    window.click_row(panel.view, list(models).index("<b>Flat</b>"))
    assert [model.spec for model in window.controller.project.models] == ["NAIVE(Sales)"]
