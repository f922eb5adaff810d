import csv
import io

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from tsdesk.data.frequency import QUARTERLY
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.ui.tables import TableView

NAMES = ["=1+1", "<b>1-2</b>", 'a\t"b"\nc']


def build_table(values=(1234.56789, np.nan, -0.5)):
    periods = TableColumn("Period", pd.date_range("2019", periods=3, freq="QS"), "period", frequency=QUARTERLY)
    return Table("Figures", (periods, TableColumn("Name", NAMES), TableColumn("Value", values, "number", 1)))


@pytest.fixture(autouse=True)
def empty_clipboard(qapp):
    """On the offscreen platform, Qt crashes at interpreter exit if the clipboard still holds MIME data."""
    yield
    qapp.clipboard().clear()


@pytest.fixture
def view(qtbot):
    table_view = TableView()
    qtbot.addWidget(table_view)
    table_view.show_table(build_table())
    table_view.resize(500, 200)
    table_view.show()
    return table_view


def click_cell(qtbot, view, row, column):
    position = view.visualRect(view.model().index(row, column)).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=position)


def read_clipboard_rows():
    return list(csv.reader(io.StringIO(QApplication.clipboard().text()), dialect="excel-tab"))


def test_copy_all_includes_headings_full_precision_and_escaped_formulas(qtbot, view):
    qtbot.keySequence(view, QKeySequence.StandardKey.SelectAll)
    qtbot.keySequence(view, QKeySequence.StandardKey.Copy)
    assert read_clipboard_rows() == [
        ["Period", "Name", "Value"],
        ["2019 Q1", "'=1+1", "1234.56789"],
        ["2019 Q2", "<b>1-2</b>", ""],
        ["2019 Q3", 'a\t"b"\nc', "-0.5"],
    ]
    rows = [
        row.find_all("td") for row in BeautifulSoup(QApplication.clipboard().mimeData().html(), "html.parser")("tr")
    ]
    assert [row[1].text for row in rows[1:]] == NAMES
    assert "mso-number-format" in rows[1][1]["style"]
    assert not rows[1][2].attrs


def test_copy_of_single_cell_omits_heading(qtbot, view):
    click_cell(qtbot, view, 2, 2)
    qtbot.keySequence(view, QKeySequence.StandardKey.Copy)
    assert read_clipboard_rows() == [["-0.5"]]


def test_update_with_same_shape_keeps_selection(qtbot, view):
    click_cell(qtbot, view, 0, 2)
    view.show_table(build_table((7.0, 8.0, 9.0)))
    assert [index.data() for index in view.selectedIndexes()] == ["7.0"]


def test_cells_are_formatted_lazily(view):
    class CountingList(list):
        read_count = 0

        def __getitem__(self, index):
            self.read_count += 1
            return super().__getitem__(index)

    values = CountingList(["text"] * 1_000_000)
    view.show_table(Table("Long", (TableColumn("Name", values),)))
    view.grab()
    assert 0 < values.read_count < 1000


def test_text_column_shrinks_before_horizontal_scrolling(view):
    view.show_table(Table("Wide", (TableColumn("Name", ["long " * 80]), TableColumn("Value", [123456789.0], "number"))))
    view.resize(260, 200)
    assert view.horizontalHeader().length() <= view.viewport().width()
    assert view.columnWidth(1) > view.fontMetrics().horizontalAdvance("123,456,789")
