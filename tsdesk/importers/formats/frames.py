"""A DataFrame as cells."""

import numpy as np
import pandas as pd

from tsdesk.data import limits
from tsdesk.data.parsing.cells import DATE, LABEL, Cells, SourceSheet
from tsdesk.data.parsing.keywords import detect_time_unit
from tsdesk.importers.formats.workbook import put_objects


def build_frame_sheet(frame: pd.DataFrame) -> SourceSheet:
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    has_date_column = any(dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype) for dtype in frame.dtypes)
    if index.name is None and index.dtype.kind == "i" and (has_date_column or not (len(index) and index.min() >= 1000)):
        levels = []
    default_names = ["Series" if level.dtype.kind == "O" and len(levels) > 1 else "Date" for level in levels]
    columns = [(level.name or name, level) for level, name in zip(levels, default_names, strict=True)] + list(
        frame.items()
    )
    limits.validate_sheet_size("The DataFrame", len(frame), len(columns))
    cells = Cells.create_empty(len(frame) + 1, len(columns))
    cells.set_texts(0, [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name, _ in columns])
    for column_index, (_, column) in enumerate(columns):
        _put_column(cells[1:, column_index], column)
    return SourceSheet("The DataFrame", cells, has_header_row=True)


def _put_column(cells: Cells, column: pd.Series | pd.Index) -> None:
    all_rows = slice(None)
    if isinstance(column.dtype, pd.PeriodDtype):
        cells.set_dates(all_rows, pd.PeriodIndex(column).to_timestamp().to_numpy())
    elif isinstance(column.dtype, pd.DatetimeTZDtype):
        cells.set_texts(all_rows, ["" if time is pd.NaT else time.isoformat() for time in pd.DatetimeIndex(column)])
    elif column.dtype.kind == "M":
        cells.set_dates(all_rows, column.to_numpy())
    elif column.dtype.kind in "iuf":
        cells.set_numbers(all_rows, column.to_numpy(float, na_value=np.nan))
    else:
        put_objects(cells, column.to_numpy(object))
        if isinstance(column.dtype, pd.CategoricalDtype) and detect_time_unit(str(column.name)) != "year":
            numeric_mask = ~np.isnan(cells.values) & (cells.cell_types != DATE)
            cells.texts[numeric_mask] = cells[numeric_mask].to_texts()
            cells.cell_types[numeric_mask], cells.values[numeric_mask] = LABEL, np.nan
