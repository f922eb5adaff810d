import datetime as dt

import openpyxl
import pytest

import tsdesk


@pytest.fixture
def write_lines(tmp_path):
    """A function that writes lines to a text file and returns its path."""

    def write_file(*lines, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(("\n".join(lines) + "\n").encode(encoding))
        return path

    return write_file


@pytest.fixture
def read_lines(write_lines):
    return lambda *lines, **options: tsdesk.read(write_lines(*lines), **options)


@pytest.fixture
def workbook(tmp_path):
    """A function that writes an xlsx file from sheet_name=rows keywords and returns its path."""

    def write_workbook(name="book.xlsx", **sheets):
        excel_workbook = openpyxl.Workbook()
        excel_workbook.remove(excel_workbook.active)
        for title, rows in sheets.items():
            sheet = excel_workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        excel_workbook.save(tmp_path / name)
        return tmp_path / name

    return write_workbook


@pytest.fixture
def months():
    """Thirty months from January 2020, each with a value."""
    return [(dt.date(2020 + index // 12, index % 12 + 1, 1), 100 + index * 7 % 31) for index in range(30)]
