import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit

LEFT = Qt.MouseButton.LeftButton
MODELS = (
    ("Mean", "MEAN(Consumption)"),
    ("Four", "TSLM(Consumption ~ Income + Production + Savings + Unemployment)"),
    ("Income", "TSLM(Consumption ~ Income)"),
)


@pytest.fixture
def view(window):
    window.load_test_project("us_change.csv", *MODELS)
    return window.show_panel("models").view


def get_column_texts(view, name):
    column_index = [column.name for column in view.table.columns].index(name)
    return [view.model().index(row, column_index).data() for row in range(len(view.table))]


def get_row_center(view, name):
    return view.visualRect(view.model().index(get_column_texts(view, "Model").index(name), 0)).center()


def click_row(window, view, name, modifier=Qt.KeyboardModifier.NoModifier):
    window.qtbot.mouseClick(view.viewport(), LEFT, modifier, get_row_center(view, name))
    window.wait_until_idle()


def get_selected_names(window):
    return [window.controller.project.get_model(id).name for id in window.controller.selection]


def test_ranking_shows_aicc_span_and_residual_checks(window, view):
    assert get_column_texts(view, "Model") == ["Four", "Income", "Mean"]
    assert [get_column_texts(view, name)[0] for name in ("AICc", "Δ", "Weight")] == ["105.76", "0.00", "100%"]
    assert all(get_column_texts(view, "Residuals"))
    assert "1970 Q1 to 2019 Q2 (198 rows)" in window.get_panel("models").span.text()


def test_failed_model_shows_its_error_without_affecting_other_rows(window, view):
    window.add_models(("Typo", "TSLM(Consumption ~ Incme)"), ("Broken", "TSLM(Consumption ~"))
    assert get_column_texts(view, "Model") == ["Four", "Income", "Mean", "Typo", "Broken"]
    assert "Incme" in get_column_texts(view, "AICc")[3]
    assert view.columnSpan(3, 1) == len(view.table.columns) - 1
    assert get_column_texts(view, "AICc")[0] == "105.76"


def test_narrow_dock_stacks_text_columns_without_scrolling(window, view):
    assert view.is_compact
    assert not view.horizontalScrollBar().maximum()
    window.click_widget("Close Scenarios")
    window.wait_until_idle()
    assert not any(map(view.isColumnHidden, range(len(view.table.columns))))


def test_each_response_is_ranked_separately(window, view):
    window.add_models(("Savings", "MEAN(Savings)"))
    assert get_column_texts(view, "Response") == ["Consumption"] * 3 + ["Savings"]
    assert get_column_texts(view, "Δ")[3] == "0.00"


def test_mouse_and_keyboard_selection_preserves_order(window, view):
    click_row(window, view, "Mean")
    click_row(window, view, "Four", Qt.KeyboardModifier.ControlModifier)
    assert get_selected_names(window) == ["Mean", "Four"]
    window.press_key_sequence("Down")
    assert get_selected_names(window) == ["Income"]


def test_sorting_preserves_the_selected_model(window, view):
    click_row(window, view, "Four")
    window.click_heading(view, "AICc")
    assert get_column_texts(view, "Model") == ["Mean", "Income", "Four"]
    assert [index.data() for index in view.selectionModel().selectedRows()] == ["Four"]
    window.add_models(("K = 10", "MEAN(Consumption)"), ("K = 9", "MEAN(Consumption)"))
    window.click_heading(view, "Model")
    assert get_column_texts(view, "Model") == ["Four", "Income", "K = 9", "K = 10", "Mean"]


def test_rename_targets_the_same_model_after_rows_reorder(window, view):
    click_row(window, view, "Income")
    window.press_key_sequence("F2")
    editor = view.findChild(QLineEdit)
    window.qtbot.keyClicks(editor, "<b>R&D</b>")
    window.add_models(("Savings too", "TSLM(Consumption ~ Income + Savings)"))
    window.qtbot.keyClick(editor, Qt.Key.Key_Return)
    window.wait_until_idle()
    assert get_column_texts(view, "Model") == ["Four", "Savings too", "<b>R&D</b>", "Mean"]


def test_duplicate_delete_and_undo(window, view):
    click_row(window, view, "Income")
    window.click_menu_item(
        "Duplicate", menu=window.request_context_menu(view.viewport(), get_row_center(view, "Income"))
    )
    window.wait_until_idle()
    assert get_selected_names(window) == ["Income (2)"]
    click_row(window, view, "Mean", Qt.KeyboardModifier.ControlModifier)
    window.qtbot.keyClick(view, Qt.Key.Key_Delete)
    window.wait_until_idle()
    assert get_column_texts(view, "Model") == ["Four", "Income"]
    window.click_menu_item("Edit", "Undo delete models")
    window.wait_until_idle()
    assert get_column_texts(view, "Model") == ["Four", "Income", "Income (2)", "Mean"]


def test_edit_menu_copies_selected_rows(window, view):
    click_row(window, view, "Four")
    window.click_menu_item("Edit", "Copy")
    assert QApplication.clipboard().text().startswith("Four\t105.7")


def test_report_model_row_is_bold(window, view):
    assert view.table.bold_rows == {0}
    click_row(window, view, "Mean")
    for expected_row in (2, 0):
        window.click_widget(window.get_panel("models").tools["choose_model"])
        window.wait_until_idle()
        assert view.table.bold_rows == {expected_row}


def test_optional_columns_include_backtest_metrics(window, view):
    for path in (("Adjusted R²",), ("Backtest accuracy", "MASE")):
        window.click_widget("Choose columns")
        window.click_menu_item(*path, menu=QApplication.activePopupWidget())
        window.wait_until_idle()
    assert get_column_texts(view, "Adjusted R²")[0] == "0.763"
    mase = next(column for column in view.table.columns if column.name.startswith("MASE"))
    assert all(0 < value < 3 for value in mase.values)


def test_table_scrolls_to_the_200th_model(window, view):
    window.add_models(*["MEAN(Consumption)"] * 197)
    assert len(view.table) == 200
    assert view.viewport().rect().contains(get_row_center(view, "Model 200"))
