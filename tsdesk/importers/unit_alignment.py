"""Keeps each column's scale across a reload, because corrections, scenarios and specs hold values in that scale."""

import numpy as np
from msgspec.structs import replace

from tsdesk.data.panel_data import PanelData, StoredColumn
from tsdesk.data.unit_types import DURATION_UNITS, PERCENT_UNITS, shift_decimal_point
from tsdesk.data.units import convert_values, is_fraction_scale


def align_units(previous: PanelData, reloaded: PanelData) -> PanelData:
    """Return `reloaded` with each numeric column in the scale that it has in `previous`."""
    previous_columns = {column.name: column for column in previous.columns}
    columns = tuple(_align_column(previous_columns.get(column.name, column), column) for column in reloaded.columns)
    return replace(reloaded, columns=columns)


def _align_column(previous: StoredColumn, column: StoredColumn) -> StoredColumn:
    if previous.unit == column.unit or previous.levels is not None or column.levels is not None:
        return column
    history, values = np.frombuffer(previous.values, "<f8"), np.frombuffer(column.values, "<f8")
    units, unit = {previous.unit, column.unit}, previous.unit
    if units <= PERCENT_UNITS or units <= DURATION_UNITS:
        values = convert_values(values, column.unit, unit)
    elif unit == "number" and column.unit in PERCENT_UNITS:
        is_fraction = is_fraction_scale(convert_values(values, column.unit, "percent"), history)
        unit = column.unit if is_fraction is None else "fraction" if is_fraction else "percent"
        values = convert_values(values, column.unit, unit)
    elif unit in PERCENT_UNITS and column.unit == "number":  # the file lost its percent format
        is_fraction = is_fraction_scale(convert_values(history, unit, "percent"), values)
        if is_fraction is not None and is_fraction != (unit == "fraction"):
            values = shift_decimal_point(values, 2 if is_fraction else -2)
    else:
        return column
    return replace(column, values=values.astype("<f8").tobytes(), unit=unit)
