"""Converts regularized records to the `PanelData` that a project stores."""

from pathlib import Path

import numpy as np

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import PanelData, StoredColumn
from tsdesk.data.parsing.keywords import deduplicate_names
from tsdesk.importers.regularization import RegularizedRecords


def build_panel_data(
    name: str,
    path: Path | None,
    options: ImportOptions,
    regularized: RegularizedRecords,
    time_name: str,
    notes: list[str],
) -> PanelData:
    records, frequency = regularized.records, regularized.frequency
    columns = tuple(
        StoredColumn(column, values.astype("<f8", copy=False).tobytes(), unit=records.units.get(column, "number"))
        if isinstance(values, np.ndarray)
        else StoredColumn(column, values.codes.astype("<i4").tobytes(), tuple(values.categories))
        for column, values in records.columns.items()
    )
    default_time_name = {"month": frequency.noun.capitalize(), "period": "Period", "second": "Time"}.get(
        frequency.unit, "Date"
    )
    return PanelData(
        name,
        str(path) if path else None,
        options,
        frequency.key,
        deduplicate_names(
            [*records.columns, default_time_name if options.aggregate else time_name or default_time_name]
        )[-1],
        (records.times * 1_000_000).astype("<i8", copy=False).tobytes(),
        columns,
        tuple(regularized.key_names),
        tuple(regularized.keys),
        tuple(regularized.bounds),
        tuple(notes),
        records.time_zone,
        attributes=tuple((column, tuple(values)) for column, values in regularized.attributes.items()),
    )
