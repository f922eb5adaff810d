import pandas as pd
from PySide6.QtWidgets import QApplication

from tsdesk.project import store


def open_import_dialog(window, path, lines):
    path.write_text("\n".join(lines))
    window.open_file(path)
    return QApplication.activeModalWidget()


def accept_import(window, dialog):
    window.wait_until_idle()
    window.click_widget(dialog.accept_button)
    window.wait_until_idle()


def get_total_labels(window, span):
    panel = window.show_panel("table")
    window.click_widget("Totals", panel)
    window.wait_until_idle()
    window.select_combo_item(panel.period_picker, span)
    return list(panel.table.table.columns[0].values)


def test_year_end_is_answered_with_one_click(window, tmp_path):
    rows = [f"Q{n} FY{year},{100 + 10 * n + year + year * n % 5}" for year in range(17, 24) for n in range(1, 5)]
    dialog = open_import_dialog(window, tmp_path / "accounts.csv", ["Quarter,Revenue", *rows])
    assert not dialog.accept_button.isEnabled()
    window.click_widget("June", dialog)
    window.wait_until_idle()
    assert "Q1 FY17 runs from 1 July 2016 to 30 September 2016" in window.get_visible_text(dialog)
    accept_import(window, dialog)
    assert "28 quarters, Q1 FY17 to Q4 FY23" in window.get_visible_text(window.show_panel("data"))
    window.enter_spec('Revenue ~ trend() + season() + step("Q3 FY21")')
    assert get_total_labels(window, "fiscal year") == ["FY24", "FY25"]
    store.save_project(window.controller.project, tmp_path / "plan.tsdesk")
    source = store.load_project(tmp_path / "plan.tsdesk").source
    assert (source.choices.fiscal_year_end, source.build_dataset().span) == ("June", "Q1 FY17 to Q4 FY23")


def test_typed_year_end_rule(window, tmp_path):
    rows = [f"FY{year} P{n:02},{100 + n + year * n % 7}" for year in range(20, 24) for n in range(1, 14)]
    dialog = open_import_dialog(window, tmp_path / "periods.csv", ["Period,Sales", *rows])
    window.submit_value(dialog.options_form.year_end.lineEdit(), "last Caturday of August")
    assert "is not a fiscal year end" in window.get_visible_text(dialog)
    window.submit_value(dialog.options_form.year_end.lineEdit(), "last Saturday of August")
    assert dialog.isVisible()
    accept_import(window, dialog)
    data = window.controller.data
    assert (data.span, data.start) == ("FY20 P01 to FY23 P13", pd.Timestamp("2019-09-01"))
    assert window.controller.project.horizon == 13


def test_monthly_data_gets_fiscal_totals_from_the_import_options(window, tmp_path):
    rows = [f"{month:%Y-%m},{100 + month.month}" for month in pd.date_range("2020-01", "2023-12", freq="MS")]
    open_import_dialog(window, tmp_path / "sales.csv", ["Month,Sales", *rows])
    window.enter_spec("MEAN(Sales)")
    window.click_menu_item("Data", "Import choices…")
    window.wait_until_idle()
    dialog = QApplication.activeModalWidget()
    window.select_combo_item(dialog.options_form.year_end, "March")
    accept_import(window, dialog)
    assert window.controller.data.span == "2020-01 to 2023-12"
    assert get_total_labels(window, "fiscal quarter") == ["FY2024 Q4", "FY2025 Q1", "FY2025 Q2", "FY2025 Q3"]
