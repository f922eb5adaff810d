"""Options for importing a file. An option that is None is inferred from the file."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import msgspec

from tsdesk.errors import Error

AggregationMethod = Literal["sum", "mean", "first", "last", "max"]
Orientation = Literal["down", "across", "grid"]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]
FiscalPeriods = Literal["4-4-5", "4-5-4", "5-4-4", "13"]
FiscalYearName = Literal["end", "start"]

_ALLOWED_VALUES = {
    "aggregate": get_args(AggregationMethod),
    "absent_rows": ("gap", "zero"),
    "orientation": get_args(Orientation),
    "date_order": get_args(DateOrder),
    "decimal": get_args(DecimalMark),
    "percentages": ("percent", "fraction"),
    "fiscal_periods": get_args(FiscalPeriods),
    "fiscal_year_name": get_args(FiscalYearName),
}


class ImportOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sheet: str | None = None
    cells: str | None = None  # the table with its header, such as "B5:E60", or "B5:E" to the last row
    header_rows: int | None = None
    orientation: Orientation | None = None
    time: tuple[str, ...] | None = None  # the column or columns that hold the time
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    separator: str | None = None
    frequency: str | None = None
    start: str | None = None  # the first period, for a file with no dates
    fiscal_year_end: str | None = None  # a month, a rule such as "last Saturday of January", or "none"
    fiscal_periods: FiscalPeriods | None = None  # the weeks in each period of a 52/53-week year
    fiscal_year_name: FiscalYearName | None = None  # whether FY19 ends (default) or starts in 2019
    keys: tuple[str, ...] | None = None  # the columns that identify a series
    spread: bool | None = None  # whether each keyed series becomes a column of one table
    aggregate: AggregationMethod | None = None  # how rows in the same period are combined
    absent_rows: Literal["gap", "zero"] | None = None  # whether a period with no row is missing or zero
    key: tuple[tuple[str, str], ...] = ()  # read only the rows with these values in these columns
    unreadable: Literal["gap", "text"] | None = None  # the handling of an unparsable cell in a numeric column
    stand_ins: Literal["gap", "keep"] | None = None  # whether a sentinel value such as -999 is missing
    subtotals: Literal["drop", "keep"] | None = None  # whether rows that add up a group of series are read
    far_dates: Literal["drop", "keep"] | None = None  # the handling of outlying dates
    percentages: Literal["percent", "fraction"] | None = None  # whether a workbook's 10% is 10 (default) or 0.1

    def replace_options(self, **changes: Any) -> ImportOptions:
        return msgspec.structs.replace(self, **changes)


def parse_import_options(options: Mapping[str, Any]) -> ImportOptions:
    """Validate keyword `options`. `time` and `keys` accept a single name, and `key` accepts a dict."""
    values = {name: value for name, value in options.items() if value is not None}
    for name, value in values.items():
        if name not in ImportOptions.__struct_fields__:
            raise Error(f'"{name}" is not an import option. They are {", ".join(ImportOptions.__struct_fields__)}.')
        if name in ("time", "keys") and isinstance(value, str):
            values[name] = (value,)
        elif name == "key" and isinstance(value, Mapping):
            values[name] = tuple((str(column), str(text)) for column, text in value.items())
        elif name in ("start", "frequency", "sheet", "fiscal_year_end", "fiscal_periods"):
            values[name] = str(value)
    try:
        return msgspec.convert(values, ImportOptions)
    except msgspec.ValidationError as error:
        name = str(error).rpartition("$.")[2].rstrip("`").partition("[")[0]
        allowed_values = _ALLOWED_VALUES.get(name)
        advice = (
            f"Use one of {', '.join(map(repr, allowed_values))}."
            if allowed_values
            else "See the manual's page on importing."
        )
        raise Error(f"{values.get(name)!r} is not a value for the option {name}. {advice}") from None
