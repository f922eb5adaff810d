"""Input size limits. docs/importing.md states the same figures."""

from tsdesk.errors import Error

MAX_BYTES = 1_000_000_000  # of a text file, or of a workbook once unpacked
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
MAX_PERIODS = 10_000_000


def validate_byte_count(name: str, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise Error(
            f"{name} holds {byte_count / 1e6:,.0f} MB of data, and the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "Save only the rows and columns that you need."
        )


def validate_sheet_size(name: str, row_count: int, column_count: int) -> None:
    for count, limit, noun in (
        (row_count, MAX_ROWS, "rows"),
        (column_count, MAX_COLUMNS, "columns"),
        (row_count * column_count, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise Error(
                f"{name} spans {count:,} {noun}, and the limit is {limit:,}. "
                "Delete any stray cells far from the table, or save only the part that you need."
            )


def validate_period_count(period_count: int, span: str) -> None:
    if period_count > MAX_PERIODS:
        raise Error(
            f"From {span} would make {period_count:,} periods, and the limit is {MAX_PERIODS:,}. "
            "Look for a mistyped date, or choose a coarser frequency."
        )


def validate_end_year(year: float) -> None:
    if year >= 10_000:
        raise Error("The rows would run past the year 9999. Choose a finer frequency or an earlier first period.")
