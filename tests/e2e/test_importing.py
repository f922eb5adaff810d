import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from tsdesk.api import Model
from tsdesk.importers.preview import HEADER, TIME, UNUSED, VALUE

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def open_sample(window):
    """Return a function that opens a sample file and returns the import dialog."""

    def open_import_dialog(name):
        window.open_file(f"import/{name}" if isinstance(name, str) else name)
        return QApplication.activeModalWidget()

    return open_import_dialog


def accept_import(window, dialog):
    window.click_widget(dialog.accept_button)
    window.wait_until_idle()
    return window.controller.data


def write_sales_csv(path, values, start="2020-01", step="MS", name="Sales"):
    pd.DataFrame({"Date": pd.date_range(start, periods=len(values), freq=step), name: values}).to_csv(path, index=False)
    return path


def test_unambiguous_file_opens_without_a_dialog(window, data_file):
    window.answer_file_dialog(data_file("souvenirs.csv"))
    window.click_menu_item("File", "Open…")
    window.wait_until_idle()
    assert QApplication.activeModalWidget() is None
    assert "84 months, 1987-01 to 1993-12" in window.get_visible_text(window.get_panel("data"))


def test_dropped_file_opens(window, data_file):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(data_file("aus_beer.csv"))])
    event_args = (Qt.DropAction.CopyAction, mime_data, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(window.rect().center()), *event_args))
    QApplication.sendEvent(window, QDropEvent(QPointF(window.rect().center()), *event_args))
    window.wait_until_idle()
    assert (window.controller.data.span, window.controller.project.horizon) == ("1992 Q1 to 2010 Q2", 8)


def test_pasted_cells_open(window):
    QApplication.clipboard().setText("Month\tSales\nJan-24\t1,200.50\nFeb-24\t980\nMar-24\t1,100\n")
    window.press_key_sequence("Ctrl+V")
    window.wait_until_idle()
    assert list(window.controller.data.frame["Sales"]) == [1200.5, 980, 1100]
    assert window.controller.is_modified


def test_dialog_highlights_cell_roles_and_shows_the_import_log(window, open_sample):
    dialog = open_sample("company_title_rows_and_total_row.xlsx")
    cell_roles = dialog.sheet.model().excerpt.cell_roles
    assert [cell_roles[2, 2], cell_roles[4, 2], cell_roles[5, 1], cell_roles[5, 2], cell_roles[59, 2]] == [
        UNUSED,
        HEADER,
        TIME,
        VALUE,
        UNUSED,
    ]
    assert '"Total"' in window.get_visible_text(dialog)
    assert (len(dialog.result_view.table.table), dialog.result_view.chart.chart.title) == (54, "Revenue")
    window.click_widget("Cancel", dialog)
    assert window.controller.data is None


def test_ambiguous_date_order_is_resolved_with_one_click(window, open_sample):
    dialog = open_sample("ask_day_first_or_month_first.csv")
    assert not dialog.accept_button.isEnabled()
    window.click_widget("Day first: 1 January 2023 to 1 December 2023, monthly", dialog)
    window.wait_until_idle()
    assert "12 months" in dialog.result_view.summary.text()
    window.select_combo_item(dialog.options_form.selectors["date_order"], "Month first")
    assert accept_import(window, dialog).span == "2023-01-01 to 2023-01-12"
    assert window.controller.project.source.choices.date_order == "mdy"


def test_file_without_dates_prompts_for_start_and_frequency(window, open_sample):
    dialog = open_sample("ask_no_time_column.csv")
    window.qtbot.keyClicks(dialog.start_field, "2015 Q1")
    window.qtbot.keyClick(dialog.start_field, Qt.Key.Key_Return)
    window.wait_until_idle()
    window.click_widget("Quarterly", dialog)
    window.wait_until_idle()
    assert accept_import(window, dialog).span == "2015 Q1 to 2026 Q4"


def test_transactions_are_summed_by_item(window, open_sample):
    dialog = open_sample("company_transactions_to_add_up.csv")
    for answer in ("Months", "Add them up"):
        window.click_widget(answer, dialog)
        window.wait_until_idle()
    menu = dialog.options_form.column_selectors["keys"].menu()
    menu.popup(dialog.pos())
    window.click_menu_item("Item", menu=menu)
    window.wait_until_idle()
    assert len(accept_import(window, dialog).frame) == 24
    source = window.controller.project.source
    assert sum(source.build_series(key).frame["Amount"].sum() for key in source.keys) == pytest.approx(24582.67)


def test_weekly_to_monthly_aggregation_preserves_series_keys(window, open_sample):
    dialog = open_sample("company_long_format_store_and_product.csv")
    window.select_combo_item(dialog.options_form.selectors["frequency"], "Monthly")
    window.click_widget("Add them up", dialog)
    window.wait_until_idle()
    assert (len(accept_import(window, dialog).frame), len(window.controller.project.source.keys)) == (23, 6)
    assert "2024-12: the data covers only part" in " ".join(window.controller.data.notes)


def test_range_is_selected_on_the_sheet(window, open_sample):
    dialog = open_sample("company_title_rows_and_total_row.xlsx")
    sheet = dialog.sheet
    for (row, column), modifier in (
        ((4, 1), Qt.KeyboardModifier.NoModifier),
        ((9, 2), Qt.KeyboardModifier.ShiftModifier),
    ):
        window.qtbot.mouseClick(
            sheet.viewport(), LEFT, modifier, sheet.visualRect(sheet.model().index(row, column)).center()
        )
    window.click_widget("Use the selected cells", dialog)
    window.wait_until_idle()
    assert dialog.options_form.range_field.text() == "B5:C10"
    assert accept_import(window, dialog).frame.shape == (5, 1)


def test_invalid_option_shows_an_error_and_can_be_reset(window, open_sample):
    dialog = open_sample("abs_index_sheet_and_data1.xlsx")
    window.select_combo_item(dialog.options_form.selectors["sheet"], "Enquiries")
    assert "No column of dates" in dialog.notice.text()
    assert not dialog.accept_button.isEnabled()
    window.click_widget("Reset choices", dialog)
    window.wait_until_idle()
    assert len(accept_import(window, dialog).frame) == 76


def test_empty_file_shows_an_error_banner(window, open_sample):
    assert open_sample("refuse_empty_file.csv") is None
    assert "is empty" in window.context.banner.text()


def test_reload_keeps_the_models(window, tmp_path):
    window.open_file(write_sales_csv(tmp_path / "sales.csv", [1, 2, 3, 4]))
    window.add_models("NAIVE(Sales)")
    write_sales_csv(tmp_path / "sales.csv", [1, 2, 3, 5, 8])
    window.press_key_sequence("F5")
    window.wait_until_idle()
    assert "Actuals for May 2020. Revised: Sales in April 2020, from 4 to 5." in window.context.banner.text()
    assert Model(window.controller.get_fit(window.controller.current_model)).forecast(1)["mean"].iloc[0] == 8
    window.press_key_sequence("Ctrl+Z")
    assert len(window.controller.data.frame) == 4


def test_reload_of_a_moved_file_offers_to_find_it(window, tmp_path):
    window.open_file(path := write_sales_csv(tmp_path / "sales.csv", [1, 2, 3, 4]))
    moved_path = path.rename(tmp_path / "moved.csv")
    window.press_key_sequence("F5")
    window.answer_file_dialog(moved_path)
    window.click_widget("Find it…")
    window.wait_until_idle()
    assert window.controller.project.source.path == str(moved_path)


def test_join_from_a_daily_file_and_remove_it(window, tmp_path):
    window.open_file(write_sales_csv(tmp_path / "sales.csv", [1, 2, 3]))
    window.answer_file_dialog(write_sales_csv(tmp_path / "weather.csv", range(91), step="D", name="Temperature"))
    window.click_menu_item("Data", "Join predictors…")
    window.wait_until_idle()
    dialog = QApplication.activeModalWidget()
    window.select_combo_item(dialog.columns.itemWidget(dialog.columns.items[0], 1), "Maximum")
    assert list(accept_import(window, dialog).frame["Temperature"]) == [30, 59, 90]
    menu = window.get_panel("data").menu_button.menu()
    menu.popup(window.pos())
    window.click_menu_item("Remove Temperature (from weather.csv)", menu=menu)
    assert list(window.controller.data.frame) == ["Sales"]


def test_join_from_another_sheet(window, open_sample, tmp_path):
    months = pd.date_range("2020-01", periods=6, freq="MS")
    with pd.ExcelWriter(path := tmp_path / "book.xlsx", engine="openpyxl") as writer:
        for name, row_count in (("Sales", 6), ("Price", 5)):
            pd.DataFrame({"Month": months[:row_count], name: range(row_count)}).to_excel(
                writer, sheet_name=name, index=False
            )
    accept_import(window, open_sample(path))
    window.answer_file_dialog(path)
    window.click_menu_item("Data", "Join predictors…")
    window.wait_until_idle()
    accept_import(window, QApplication.activeModalWidget())
    assert accept_import(window, QApplication.activeModalWidget()).frame["Price"].sum() == 10


def test_undoing_reload_clears_its_banner(window, tmp_path):
    write_sales_csv(path := tmp_path / "sales.csv", range(10))
    window.open_file(path)
    write_sales_csv(path, range(11))
    window.click_menu_item("Data", "Reload")
    window.wait_until_idle()
    assert "Actuals for" in window.get_visible_text()
    window.click_menu_item("Edit", "Undo reload data")
    window.wait_until_idle()
    assert len(window.controller.data.frame) == 10 and "Actuals for" not in window.get_visible_text()
