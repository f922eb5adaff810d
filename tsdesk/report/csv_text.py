"""CSV serialization with formula escaping."""

import pandas as pd

from tsdesk.data.frequency import Frequency
from tsdesk.report.mpl.fonts import sanitize_text

_FORMULA_PREFIXES = ("=", "+", "-", "@")


def format_csv(frame: pd.DataFrame, frequency: Frequency | None = None) -> str:
    """Return `frame` as CSV, including a datetime or named index. Numbers have 15 significant digits.

    With `frequency`, dates are formatted as period labels. Text with a formula prefix is escaped with an apostrophe.
    """
    if isinstance(frame.index, pd.DatetimeIndex) or any(frame.index.names):
        names = [name or "Period" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    cells = pd.DataFrame({index: _format_column(column, frequency) for index, (_, column) in enumerate(frame.items())})
    header = [_escape_formula(str(name)) for name in frame.columns]
    return str(cells.to_csv(index=False, header=header, float_format="%.15g", lineterminator="\n"))


def _format_column(column: pd.Series, frequency: Frequency | None) -> pd.Series:
    if column.dtype.kind == "M" and frequency is not None:
        return pd.Series(frequency.format_labels(pd.DatetimeIndex(column)), column.index)
    if column.dtype.kind in "biufM":
        return column
    return column.astype(object).map(lambda value: _escape_formula(value) if isinstance(value, str) else value)


def _escape_formula(text: str) -> str:
    text = sanitize_text(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_PREFIXES) else text
