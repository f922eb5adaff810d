"""A column that is determined by the series key, such as Category, is shown in the Data panel."""

import pandas as pd
from PySide6.QtCore import Qt


def test_data_panel_shows_the_attributes_of_the_current_series(window):
    rows = [
        (month, category, product, month.month)
        for category, product in [("<b>Cold</b>", "Cola"), ("Hot", "Tea"), ("Hot", "Cocoa")]
        for month in pd.date_range("2020", periods=12, freq="MS")
    ]
    window.load_test_project(pd.DataFrame(rows, columns=["Month", "Category", "Product", "Units"]))
    panel = window.show_panel("data")
    assert (panel.attributes.isVisible(), panel.attributes.text()) == (True, "Category: Hot")
    window.qtbot.mouseClick(panel.series.next, Qt.MouseButton.LeftButton)
    window.wait_until_idle()
    assert panel.attributes.text() == "Category: <b>Cold</b>"
