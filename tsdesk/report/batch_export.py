"""The forecasts of many series as one table, in a CSV file or a workbook."""

import io
from collections.abc import Iterable
from pathlib import Path

from tsdesk.data.frequency import Frequency
from tsdesk.errors import Error
from tsdesk.pipeline.series_forecast import BatchResult
from tsdesk.presentation.views.batch import build_batch_forecasts_table, build_batch_overview_table
from tsdesk.project.output_file import write_output_file
from tsdesk.report.csv_text import format_csv

MAX_EXCEL_DATA_ROWS = 1_048_575


def validate_batch_format(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise Error(f"The forecasts cannot be written as {path.name}. Use a name that ends in .xlsx or .csv.")


def write_forecasts(batch: BatchResult, frequency: Frequency, path: Path, input_paths: Iterable[Path]) -> None:
    validate_batch_format(path)
    if path.suffix.lower() == ".csv":
        # Excel reads UTF-8 only after a byte order mark.
        content = format_csv(batch.frame, frequency).encode("utf-8-sig")
    else:
        content = _render_workbook(batch, frequency)
    write_output_file(path, content, input_paths=input_paths)


def _render_workbook(batch: BatchResult, frequency: Frequency) -> bytes:
    from xlsxwriter import Workbook

    from tsdesk.report.workbook.cells import WorkbookWriter
    from tsdesk.report.workbook.layout import write_table_sheet

    if len(batch.frame) > MAX_EXCEL_DATA_ROWS:
        raise Error(f"The forecasts have {len(batch.frame):,} rows, more than a sheet holds. Export them as CSV.")
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        book = WorkbookWriter(workbook, "A4")
        write_table_sheet(book.add_sheet("Forecasts"), build_batch_forecasts_table(batch, frequency))
        write_table_sheet(book.add_sheet("Series"), build_batch_overview_table(batch))
    return file.getvalue()
