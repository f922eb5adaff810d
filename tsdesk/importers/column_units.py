"""The unit of a column's cell format, and its values in that unit."""

import re

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.cells import NUMBER, CellFormat
from tsdesk.data.parsing.clock_columns import parse_duration_cells
from tsdesk.data.parsing.durations import is_duration_pattern
from tsdesk.data.parsing.keywords import split_words
from tsdesk.data.parsing.numbers import NumberColumn
from tsdesk.data.unit_types import Unit, shift_decimal_point
from tsdesk.data.units import is_fraction_scale
from tsdesk.formatting import format_count
from tsdesk.importers.import_log import ImportLog

_DURATION_DESCRIPTIONS: dict[Unit, str] = {
    "hours": "in hours: 1:30:00 is 1.5",
    "minutes": "in minutes: 1:30 is 1.5",
    "duration": "in the unit of its first field: 1:30 is 1.5",
}


def read_percentages(
    name: str,
    column: NumberColumn,
    values: NDArray[np.float64],
    import_log: ImportLog,
    *,
    keep_fractions: bool,
    has_mixed_units: bool,
) -> Unit:
    """Scale `values` in place so that 10% is 10, and return the column's unit.

    `keep_fractions` leaves a workbook's 10% at 0.1. With `has_mixed_units`, each series may have a different unit.
    """
    cells = column.cells
    formatted_mask = (cells.formats == CellFormat.PERCENT) & (cells.cell_types == NUMBER)
    percent_mask = formatted_mask.copy()
    for number_format, _, positions in column.format_groups:
        if number_format.suffix.startswith("%"):
            percent_mask[positions] = True
    if not percent_mask.any():
        return "number"
    bare_mask = ~percent_mask & (np.abs(values) > 0)
    percent_count, bare_count = np.count_nonzero(percent_mask), np.count_nonzero(bare_mask)
    is_percent_column = not bare_count if has_mixed_units else percent_count >= bare_count
    if keep_fractions and formatted_mask.any():
        return "fraction" if is_percent_column else "number"
    if formatted_mask.any():
        values[formatted_mask] = shift_decimal_point(values[formatted_mask], 2)
        import_log.add_note("A cell shown as 1.5% is read as 1.5.", is_routine=True)
    if bare_count and not has_mixed_units and is_fraction_scale(values[percent_mask], values[bare_mask]):
        # Rows that were added without the column's format, or the only rows that have one.
        minority_mask = bare_mask if is_percent_column else percent_mask
        values[minority_mask] = shift_decimal_point(values[minority_mask], 2 if is_percent_column else -2)
        index = int(np.argmax(minority_mask))
        import_log.add_note(
            f"In {name}, {format_count(int(minority_mask.sum()), 'cell')} "
            f"{'without' if is_percent_column else 'with'} a percent sign took the scale of the rest: "
            f"{cells.get_address(index)} is {values[index]:g}."
        )
    return "percent" if is_percent_column else "number"


def read_durations(name: str, column: NumberColumn, import_log: ImportLog) -> tuple[NDArray[np.float64], Unit] | None:
    """Return the values and unit of a column of durations, or None for any other column."""
    cells = column.cells
    groups = [*column.unparsable_groups, *(positions for _, _, positions in column.format_groups)]
    shapes = {cells.get_digit_pattern(positions[0]): len(positions) for positions in groups}
    # "12 h" alone is a number with a unit, which NumberColumn reads.
    duration_shapes = [shape for shape in shapes if is_duration_pattern(shape)]
    if not any(":" in shape or len(re.findall("[a-zA-Z]+", shape)) > 1 for shape in duration_shapes):
        return None
    other_count = (
        sum(shapes.values())
        + sum(map(len, column.word_groups))
        + np.count_nonzero(cells.values[cells.cell_types == NUMBER])
    )
    duration_count = sum(shapes[shape] for shape in duration_shapes)
    if duration_count < 0.6 * other_count:
        return None
    unit = _infer_duration_unit(name, column, duration_shapes)
    values = parse_duration_cells(cells, unit)
    values[cells.values == 0] = 0
    import_log.add_note(f"{name} is a duration {_DURATION_DESCRIPTIONS[unit]}.", is_routine=True)
    return values, unit


def _infer_duration_unit(name: str, column: NumberColumn, shapes: list[str]) -> Unit:
    formats = np.bincount(column.cells.formats, minlength=len(CellFormat))
    if formats[CellFormat.MINUTES] or formats[CellFormat.HOURS]:
        return "minutes" if formats[CellFormat.MINUTES] > formats[CellFormat.HOURS] else "hours"
    colon_counts = {shape.count(":") for shape in shapes}
    if 1 not in colon_counts:
        return "hours"
    heading_words = set(split_words(name))
    if heading_words & {"h", "hh", "hr", "hrs", "hours"}:
        return "hours"
    # 59:30 beside 1:02:10 is a stopwatch's notation, and so is 1:05.3.
    is_stopwatch = 2 in colon_counts or any(shape.count(":") == 1 and "." in shape for shape in shapes)
    return "minutes" if is_stopwatch or heading_words & {"ss", "min", "mins", "minutes"} else "duration"


def find_unparsed_cells(column: NumberColumn, durations: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the indices of the cells that have digits but are not durations."""
    groups = [
        np.flatnonzero(column.cells.cell_types == NUMBER),
        *column.unparsable_groups,
        *(item[2] for item in column.format_groups),
    ]
    positions = np.sort(np.concatenate(groups))
    return positions[np.isnan(durations[positions])]
