"""Tables and notes as plain text."""

import sys
from collections.abc import Iterable

import pandas as pd

from tsdesk.presentation.table_spec import Table, TableColumn


def print_message(*lines: str) -> None:
    """Print the non-empty `lines` to standard error."""
    for line in filter(None, lines):
        print(line, file=sys.stderr)


def format_table(table: Table, title: str = "") -> str:
    """Return a blank line, the title, the aligned columns and the caption."""
    rows = [[column.name for column in table.columns], *table.format_rows()]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]

    def format_row(cells: Iterable[str]) -> str:
        cell_layouts = zip(cells, widths, table.columns, strict=True)
        return "  ".join(
            cell.rjust(width) if column.is_numeric else cell.ljust(width) for cell, width, column in cell_layouts
        )

    return "\n".join(["", title or table.title, *(format_row(row).rstrip() for row in rows), table.caption]).rstrip()


def format_frame(frame: pd.DataFrame, title: str) -> str:
    columns = (
        TableColumn(str(name), values.to_numpy(), "varied" if values.dtype.kind in "iuf" else "text")
        for name, values in frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True).items()
    )
    return format_table(Table(title, tuple(columns)))
