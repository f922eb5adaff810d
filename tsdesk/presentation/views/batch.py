"""The overview and forecast tables of a batch."""

import numpy as np

from tsdesk.data.frequency import Frequency
from tsdesk.pipeline.series_forecast import BatchResult
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.presentation.views.backtest import build_measure_column

_MEASURES = ("MASE", "MAPE")


def build_batch_overview_table(batch: BatchResult) -> Table:
    """Return one row per series, in the batch's order."""
    results = batch.results
    columns = (
        *(TableColumn(name, [result.key[index] for result in results]) for index, name in enumerate(batch.key_names)),
        TableColumn("Model", [result.label for result in results]),
        *(
            build_measure_column(name, name, [result.accuracy.get(name, np.nan) for result in results])
            for name in _MEASURES
        ),
        TableColumn(
            "Total",
            [result.total for result in results],
            "varied",
            help="The mean forecasts, added up over the horizon.",
        ),
        TableColumn("Warnings", batch.warnings),
    )
    return Table("All series", columns)


def build_batch_forecasts_table(batch: BatchResult, frequency: Frequency) -> Table:
    """Return one row per series and period."""
    frame = batch.frame
    key_columns = (
        TableColumn(name, frame.index.get_level_values(index).to_numpy()) for index, name in enumerate(batch.key_names)
    )
    period_column = TableColumn("Period", frame.index.get_level_values(-1), "period", frequency=frequency)
    value_columns = (TableColumn(str(name), values.to_numpy(), "varied") for name, values in frame.items())
    return Table("Forecasts", (*key_columns, period_column, *value_columns))
