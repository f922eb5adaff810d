import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def values_view(window):
    """The table of souvenir sales, with the value for March 1987 selected."""
    window.load_test_project("souvenirs.csv")
    window.click_widget("Values", panel := window.show_panel("data"))
    window.wait_until_idle()
    view = panel.values
    window.qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(2, 1)).center())
    return view


def edit_current_cell(window, text):
    window.press_key_sequence("F2")
    window.qtbot.keyClicks(QApplication.focusWidget(), text)
    window.press_key_sequence("Return")
    window.wait_until_idle()


def test_column_list_shows_type_and_missing_values(window):
    frame = pd.DataFrame({"<b>y</b>": [1, np.nan, 3, np.nan], "x": 1, "Kind": list("abab")})
    window.load_test_project(frame.set_axis(pd.date_range("2020", periods=4, freq="MS")))
    model = window.show_panel("data").columns.model()
    details = [model.index(row).data(Qt.ItemDataRole.AccessibleDescriptionRole) for row in range(3)]
    assert details == ["Number · 1 gap", "Number", "Category (2)"]
    assert "&lt;b&gt;y" in model.index(0).data(Qt.ItemDataRole.ToolTipRole)


def test_column_can_be_marked_categorical_and_known_in_advance(window):
    window.load_test_project(pd.DataFrame({"Shop": [1, 2, 1]}, pd.date_range("2020", periods=3, freq="MS")))
    view = window.show_panel("data").columns
    for entry in ("Treat as a category", "Known in advance"):
        window.click_menu_item(entry, menu=window.request_context_menu(view.viewport()))
        window.wait_until_idle()
    assert view.model().get_preview(0).detail == "Category (2) · known in advance"
    assert window.controller.data.known_predictors == {"Shop"}


def test_value_can_be_corrected_excluded_and_restored(window, values_view):
    edit_current_cell(window, "2,500.5")
    assert window.controller.data.frame["Sales"].iloc[2] == 2500.5
    window.press_key_sequence("Del")
    window.wait_until_idle()
    assert np.isnan(window.controller.data.frame["Sales"].iloc[2])
    assert values_view.currentIndex().data() == "excluded"
    window.click_menu_item("Restore the file's value", menu=window.request_context_menu(values_view.viewport()))
    assert window.controller.data.frame["Sales"].iloc[2] == 2840.71


def test_text_in_a_numeric_cell_is_rejected(window, values_view):
    edit_current_cell(window, "lots")
    assert '"lots" is not a number' in window.context.banner.text()
    assert not window.controller.project.adjustments.corrections


def test_switch_series_by_button_and_by_typing(window):
    window.load_test_project("import/company_long_format_store_and_product.csv")
    switcher = window.show_panel("data").series
    window.click_widget("Next series", switcher)
    assert window.controller.data.frame["Units"].iloc[0] == 197
    switcher.box.setFocus()
    window.press_key_sequence("Ctrl+A")
    window.qtbot.keyClicks(switcher.box.lineEdit(), "102 ")
    popup = switcher.box.completer().popup()
    window.qtbot.mouseClick(popup.viewport(), LEFT, pos=popup.visualRect(popup.model().index(1, 0)).center())
    window.wait_until_idle()
    assert (switcher.box.currentText(), window.controller.data.frame["Units"].iloc[0]) == ("102 · Tea", 135)


def test_date_range_and_downsampling_are_applied(window):
    window.load_test_project("souvenirs.csv")
    window.click_widget("Date range and frequency", window.show_panel("data"))
    dialog = QApplication.activeModalWidget()
    window.qtbot.keyClicks(dialog.end, "whenever")
    window.click_widget("Apply", dialog)
    assert "is not a date" in dialog.notice.text()
    dialog.end.selectAll()
    window.qtbot.keyClicks(dialog.end, "1990")
    window.qtbot.keyClicks(dialog.frequency, "Q")
    window.qtbot.keyClick(dialog.end, Qt.Key.Key_Return)
    window.wait_until_idle()
    assert "16 quarters, 1987 Q1 to 1990 Q4" in window.get_visible_text(window.get_panel("data"))
    assert window.controller.data.frame["Sales"].iloc[0] == pytest.approx(1664.81 + 2397.53 + 2840.71)


def test_ctrl_end_selects_the_last_of_a_million_rows(window):
    window.load_test_project(
        pd.DataFrame({"Load": np.arange(1e6)}, pd.date_range("2020", periods=1_000_000, freq="min"))
    )
    window.click_widget("Values", panel := window.show_panel("data"))
    window.wait_until_idle()
    window.qtbot.mouseClick(panel.values.viewport(), LEFT)
    window.qtbot.keyClick(panel.values, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    assert panel.values.currentIndex().data() == "999,999"
