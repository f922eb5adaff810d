"""The banner and conflict prompts of a reload."""

import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from tsdesk.app.commands import importing
from tsdesk.data.import_options import ImportOptions
from tsdesk.importers.reader import load_panel
from tsdesk.project.document import Project


def build_table(values):
    return pd.DataFrame({"Month": pd.date_range("2024", periods=len(values), freq="MS"), "Sales": values})


def build_shops(**sales):
    return pd.concat([build_table(values).assign(Shop=shop) for shop, values in sales.items()])


@pytest.fixture
def reload_table(window, tmp_path):
    """Open `old_table`, apply `edits`, overwrite the file with `new_table` and click Reload. Returns any dialog."""

    def run_reload(old_table, new_table, *edits, **choices):
        old_table.to_csv(path := tmp_path / "sales.csv", index=False)
        window.controller.set_project(Project(load_panel(path, ImportOptions(**choices))))
        for edit in edits:
            window.controller.apply_edit(edit)
        window.wait_until_idle()
        new_table.to_csv(path, index=False)
        window.click_menu_item("Data", "Reload")
        window.wait_until_idle()
        return QApplication.activeModalWidget()

    return run_reload


def get_sales(window):
    window.wait_until_idle()
    return list(window.controller.data.frame["Sales"])


def test_range_grows_and_can_be_restored(window, reload_table):
    assert reload_table(build_table(range(24)), build_table(range(30)), cells="A1:B25") is None
    assert "Actuals for 6 months from January 2026 to June 2026." in window.context.banner.text()
    assert len(get_sales(window)) == 30
    window.click_widget("Keep the earlier range")
    assert len(get_sales(window)) == 24


def test_reload_prompts_for_end_date_and_each_correction(window, reload_table):
    edits = (
        importing.change_adjustments("", end="2024-04"),
        importing.correct_values({("Sales", "2024-01"): 10.0, ("Sales", "2024-02"): 20.0}),
    )
    dialog = reload_table(build_table([100, 200, 3, 4]), build_table([11, 21, 3, 4, 5]), *edits)
    assert "was 200, and you corrected it to 20. The file now has 21." in window.get_visible_text(dialog)
    window.select_combo_item(dialog.pickers[2], "Keep my correction")
    window.click_widget("Reload", dialog)
    assert get_sales(window) == [11, 20, 3, 4, 5]
    window.click_menu_item("Edit", "Undo reload data")
    assert get_sales(window) == [10, 20, 3, 4]


def test_missing_series_must_be_chosen(window, reload_table):
    dialog = reload_table(build_shops(A=[1, 2, 3], B=[4, 5, 6]), build_shops(B=[4, 5, 6], D=[7, 8, 9]))
    assert not dialog.accept_button.isEnabled()
    window.click_widget("Cancel", dialog)
    assert get_sales(window) == [1, 2, 3]
    window.click_menu_item("Data", "Reload")
    window.wait_until_idle()
    dialog = QApplication.activeModalWidget()
    window.select_combo_item(dialog.pickers[0], "D")
    window.click_widget("Reload", dialog)
    assert get_sales(window) == [7, 8, 9]


def test_monthly_sums_in_the_dialog_report_a_missing_month(window):
    days = pd.date_range("2024-05-01", "2024-07-31")
    window.load_test_project(pd.DataFrame({"Date": days, "Sales": 100.0}).drop(range(35, 56)))
    window.click_menu_item("Data", "Date range and frequency…")
    dialog = QApplication.activeModalWidget()
    window.select_combo_item(dialog.frequency, "Monthly")
    window.click_widget("Apply", dialog)
    assert get_sales(window) == pytest.approx([3100, float("nan"), 3100], nan_ok=True)
    assert "Left 2024-06 blank" in window.context.banner.text()
