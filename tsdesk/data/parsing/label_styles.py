"""Detection of the style in which a time column, or a year column with a part column, writes its periods."""

import re

import numpy as np

from tsdesk.data.parsing.cells import Cells
from tsdesk.data.parsing.date_fields import DateFields
from tsdesk.data.parsing.fiscal_labels import LabelStyle, is_explicit_format, parse_label
from tsdesk.data.parsing.notation import Resolution

_DEFAULT_PARTS: dict[int, str] = {
    Resolution.HALF: "H1",
    Resolution.QUARTER: "Q1",
    Resolution.MONTH: "M01",
    Resolution.WEEK: "W01",
}


def detect_label_style(date_fields: DateFields, fields: dict[str, Cells], part_role: str | None) -> LabelStyle | None:
    """Return None for dates and for labels that `parse_label` rejects. `part_role` is the key of the part column."""
    if "day" in fields or "ordinal" in fields or date_fields.absolute_mask.all():
        return None
    counts = np.bincount(date_fields.resolution[date_fields.year > 0], minlength=Resolution.DAY + 1)
    resolution = int(np.flatnonzero(counts >= counts.max() / 10)[-1])  # the finest kind, which is read by default
    if not Resolution.YEAR <= resolution <= Resolution.WEEK:
        return None
    rows = np.flatnonzero((date_fields.resolution == resolution) & (date_fields.year > 0))
    row_index = int(
        rows[np.argmin(date_fields.part[rows])]
    )  # the smallest number shows whether numbers are zero-padded
    is_number = not np.isnan(fields["main"].values[row_index])
    texts = [
        str(date_fields.year[row_index])
        if is_number and (part_role or resolution == Resolution.YEAR)
        else fields["main"].get_text(row_index)
    ]
    if part_role and resolution != Resolution.YEAR:
        default_part = "P01" if part_role == "period" else _DEFAULT_PARTS[resolution]
        texts = [f"{texts[0]} {part}" for part in (fields[part_role].get_text(row_index), default_part)]
    # "Q1 FY19 (est)" and "FY19 Actual" are reduced to their label.
    texts += [re.sub(r"\s*([(\[*†].*|\b(?!fy)[a-z]+\.?)$", "", text, flags=re.IGNORECASE) for text in texts]
    label = next(filter(None, map(parse_label, texts)), None)
    if label is None or (label.marker == "Y") != (resolution == Resolution.YEAR):
        if resolution == Resolution.YEAR or not re.search(r"(?<![a-z])fy", texts[0], re.IGNORECASE):
            return None
        label = parse_label(f"FY{date_fields.year[row_index]} {_DEFAULT_PARTS[resolution]}")
        if label is None:
            return None
    part_days = 0
    if resolution == Resolution.MONTH and label.marker == "P" and date_fields.part[rows].max() == 13:
        part_days = 28
    elif resolution == Resolution.WEEK and (part_role == "fiscal_week" or is_explicit_format(label.year_format)):
        part_days = 7 * int(date_fields.part[row_index] > 0)
    return LabelStyle(label.marker, label.year_format, label.period_format, part_days)
