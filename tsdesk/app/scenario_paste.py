"""Clipboard text as cells of the scenario grid."""

import csv
import io
from collections.abc import Sequence

from tsdesk.app.scenario_sheet import CellBlock, enter_text
from tsdesk.data.import_options import DecimalMark
from tsdesk.data.parsing import cells as sheet
from tsdesk.data.parsing.fiscal_labels import parse_label
from tsdesk.data.parsing.keywords import is_time_header, quote_text
from tsdesk.data.parsing.kinds import CLOCK, NUMERIC, PART, PERIOD, classify_cells
from tsdesk.data.unit_types import DURATION_UNITS, PERCENT_UNITS
from tsdesk.errors import Error
from tsdesk.forecasting.manual_values import ValuesByColumn
from tsdesk.forecasting.scenario import PredictorValue
from tsdesk.forecasting.scenario_forecast import ScenarioInputs
from tsdesk.formatting import format_count, format_list
from tsdesk.formula.name_matching import match_name
from tsdesk.importers.future.cells import parse_column_texts
from tsdesk.importers.future.table import has_valid_times
from tsdesk.models.future_predictors import MAX_HORIZON

MAX_PASTED_CHARACTER_COUNT = 20_000_000
_SAMPLE_SIZE = 50
_SIZE_MESSAGE = f"That is too much to paste. Copy at most {MAX_HORIZON:,} rows, with only the predictors' columns."


def split_clipboard_text(text: str) -> list[list[str]]:
    """The cells that a spreadsheet copied, as rows of equal length."""
    if len(text) > MAX_PASTED_CHARACTER_COUNT:
        raise Error(_SIZE_MESSAGE)
    try:
        rows = list(csv.reader(io.StringIO(text.replace("\0", ""), newline=""), dialect="excel-tab"))
    except csv.Error:
        rows = []
    while len(rows) > 1 and not any(rows[-1]):
        rows.pop()
    if not rows:
        raise Error("The clipboard holds no cells. Copy some from a spreadsheet first.")
    column_count = max(1, *map(len, rows))
    if len(rows) > MAX_HORIZON + 1 or column_count * len(rows) > MAX_PASTED_CHARACTER_COUNT // 10:
        raise Error(_SIZE_MESSAGE)
    return [row + [""] * (column_count - len(row)) for row in rows]


def build_dated_table(future: ScenarioInputs, rows: list[list[str]], block: CellBlock) -> str | None:
    """The rows as tab-separated text with a header, for `read_future`; or None if they have no dates."""
    if len(rows[0]) < 2:
        return None
    if header_indices := _find_header_indices(future, rows[0]):
        other_indices = [index for index in range(len(rows[0])) if index not in header_indices.values()]
        has_dates = any(
            _has_dates(future, [row[index] for row in rows[1:]], is_time_header(rows[0][index]))
            for index in other_indices[:_SAMPLE_SIZE]
        )
        return _join_rows(future, rows) if has_dates else None
    if _has_dates(future, rows[0][1:], False) and any(
        match_name(row[0], future.required_step_counts) for row in rows[1:]
    ):
        return _join_rows(future, rows)  # the dates run across
    target_names = _get_names_from(future, block)
    target_history = future.columns_by_name[target_names[0]].history
    first_column = [row[0] for row in rows]
    is_time_column = len(rows[0]) > len(target_names)  # otherwise 2025 or March may be the first predictor's value
    if first_column[-1] in target_history.levels or not _has_dates(future, first_column, is_time_column):
        return None
    if not _has_dates(future, first_column[:1], True) and first_column[0].strip():
        return _join_rows(future, rows)  # a header that names no predictor
    second_kind = _get_kinds([rows[-1][1]])[0]
    is_split_time = len(rows[0]) > 2 and (
        (second_kind == CLOCK and ":" not in first_column[-1] and future.fit.data.frequency.unit == "second")
        or (second_kind == PART and _get_kinds(first_column)[-1] == NUMERIC)
    )
    if is_split_time and (target_history.unit not in DURATION_UNITS or len(rows[0]) > len(target_names) + 1):
        rows = [[f"{row[0]} {row[1]}", *row[2:]] for row in rows]
    _validate_column_count(len(rows[0]) - 1, target_names)
    time_name = "Period" if "Date" in future.fit.data.frame else "Date"
    return _join_rows(future, [[time_name, *target_names[: len(rows[0]) - 1]], *rows])


def paste_rows(
    future: ScenarioInputs, rows: list[list[str]], block: CellBlock, decimal_mark: DecimalMark
) -> ValuesByColumn:
    """Rows pasted at the top left of `block`, and repeated if they fit it a whole number of times.

    Columns under a header are matched by name. A single cell is read as if typed, so it may be a formula or +5%.
    """
    first_step = max(block.steps.start, 0)
    if column_indices := _find_header_indices(future, rows[0]):
        rows = rows[1:]
    elif len(rows) == len(rows[0]) == 1:
        block = CellBlock(block.columns, range(first_step, max(block.steps.stop, first_step + 1)))
        return enter_text(future, block, rows[0][0], decimal_mark)
    else:
        available_names, column_count = _get_names_from(future, block), len(rows[0])
        _validate_column_count(column_count, available_names)
        target_names = block.columns if len(block.columns) % column_count == 0 else available_names[:column_count]
        column_indices = {name: index % column_count for index, name in enumerate(target_names)}
        selected_row_count = block.steps.stop - first_step
        if selected_row_count > len(rows) and selected_row_count % len(rows) == 0:
            rows = rows * (selected_row_count // len(rows))
    return {
        name: dict(
            enumerate(_parse_cells(future, name, first_step, [row[index] for row in rows], decimal_mark), first_step)
        )
        for name, index in column_indices.items()
        if rows
    }


def _parse_cells(
    future: ScenarioInputs, column_name: str, first_step: int, texts: Sequence[str], decimal_mark: DecimalMark
) -> list[PredictorValue]:
    history = future.columns_by_name[column_name].history
    if not history.is_numeric:
        categories = {text: history.coerce_value(text.removeprefix("'")) for text in set(texts)}
        return [categories[text] for text in texts]
    _validate_no_relative_change(future, column_name, texts)
    values, invalid_indices = parse_column_texts(texts, history.data, column_name, decimal_mark)
    if invalid_indices:
        index = invalid_indices[0]
        period = history.data.frequency.format_label(history.get_future_index(first_step + index + 1)[-1])
        raise Error(f'{column_name} in {period} needs a number, not "{texts[index][:40]}". Nothing was changed.')
    return [None if value != value else value for value in values.tolist()]


def _validate_no_relative_change(future: ScenarioInputs, column_name: str, texts: Sequence[str]) -> None:
    history = future.columns_by_name[column_name].history
    if not history.is_numeric or history.unit in PERCENT_UNITS:
        return
    for text in texts:
        if text.lstrip().startswith("+") and "%" in text:
            raise Error(
                f"{quote_text(text)} could be a value of {column_name} or a change to one. Paste the values "
                "themselves, or select the cells, type the change and press Ctrl+Enter.",
                code="ambiguous_pasted_change",
            )


def _find_header_indices(future: ScenarioInputs, row: Sequence[str]) -> dict[str, int]:
    """The column index of each predictor that `row` names."""
    indices = {match_name(text, future.required_step_counts): index for index, text in enumerate(row) if text.strip()}
    return {
        name: index
        for name, index in indices.items()
        if name and row[index] not in future.columns_by_name[name].history.levels
    }


def _get_names_from(future: ScenarioInputs, block: CellBlock) -> list[str]:
    """The grid's columns from the left edge of `block`."""
    names = list(future.required_step_counts)
    return names[names.index(block.columns[0]) :]


def _get_kinds(texts: Sequence[str]) -> list[int]:
    return list(classify_cells(sheet.Cells.from_texts(texts), "en").tolist())


def _has_dates(future: ScenarioInputs, texts: Sequence[str], is_time_column: bool) -> bool:
    """Whether most of `texts` are dates. Numbers such as 2025 and labels such as March count only in a time column."""
    sample = [text for text in texts if text.strip()][-_SAMPLE_SIZE:]
    if not sample:
        return False
    kinds = _get_kinds(sample)
    if 2 * (kinds.count(PERIOD) + is_time_column * kinds.count(PART)) >= len(sample):
        return True
    if future.fit.data.frequency.calendar and kinds[-1] != NUMERIC and parse_label(sample[-1]):
        return True
    return is_time_column and has_valid_times(sheet.Cells.from_texts(sample))


def _validate_column_count(column_count: int, available_names: list[str]) -> None:
    if column_count > len(available_names):
        raise Error(
            f"The clipboard has {format_count(column_count, 'column')} of values, and there is room only for "
            f"{format_list(available_names)}. Paste further left, or copy the headings too."
        )


def _join_rows(future: ScenarioInputs, rows: list[list[str]]) -> str:
    for name, index in _find_header_indices(future, rows[0]).items():
        _validate_no_relative_change(future, name, [row[index] for row in rows])
    text = io.StringIO()
    csv.writer(text, dialect="excel-tab").writerows(rows)
    return text.getvalue()
