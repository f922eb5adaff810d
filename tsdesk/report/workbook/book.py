"""The workbook's sheets: one for each section and each long table, the what-if sheet, and the data."""

import io

import pandas as pd
from xlsxwriter import Workbook

from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.report.document import Paragraph, Report, ReportSection
from tsdesk.report.mpl.fonts import to_single_line
from tsdesk.report.study import ReportContext
from tsdesk.report.workbook.cells import WorkbookWriter
from tsdesk.report.workbook.layout import SectionSheet, requires_separate_sheet, write_table_sheet
from tsdesk.report.workbook.native_charts import ExcelChartWriter
from tsdesk.report.workbook.what_if import write_what_if

MAX_DATA_CELLS = 500_000
MAX_PROPERTY_LENGTH = 255


def render_xlsx(report: Report, context: ReportContext) -> bytes:
    file = io.BytesIO()
    with Workbook(
        file, {"in_memory": True, "default_format_properties": {"font_name": "Arial", "font_size": 10}}
    ) as workbook:
        properties = {"title": report.title, "author": report.author}
        workbook.set_properties({name: to_single_line(text)[:MAX_PROPERTY_LENGTH] for name, text in properties.items()})
        book = WorkbookWriter(workbook, report.paper)
        summary_sheet = book.add_sheet("Summary")
        what_if = book.add_sheet("What-if") if context.futures else None
        charts = ExcelChartWriter(book)
        cover = SectionSheet(summary_sheet, charts)
        cover.add_title(report)
        for index, section in enumerate(section for section in report.sections if section.is_front_matter):
            cover.add_blocks([Paragraph(section.heading, "heading")] * bool(index) + list(section.blocks))
        for section in report.sections:
            if not section.is_front_matter:
                _write_section(book, section, charts)
        if "method" not in context.project.report.without_parts:
            write_table_sheet(book.add_sheet("Data"), _build_data_table(context))
        if what_if is not None:
            write_what_if(what_if, context.futures[0], context.project.point)
        charts.write_data()
    return file.getvalue()


def _write_section(book: WorkbookWriter, section: ReportSection, charts: ExcelChartWriter) -> None:
    separate_tables = [block for block in section.blocks if isinstance(block, Table) and requires_separate_sheet(block)]
    inline_blocks = [block for block in section.blocks if not any(block is table for table in separate_tables)]
    sheets = [book.add_sheet(table.title) for table in separate_tables]
    if inline_blocks:
        page = SectionSheet(book.add_sheet(section.heading), charts)
        page.add_heading(section.heading)
        page.add_blocks(inline_blocks)
        page.add_links(sheets)
    for sheet, table in zip(sheets, separate_tables, strict=True):
        write_table_sheet(sheet, table)


def _build_data_table(context: ReportContext) -> Table:
    """Return the history of the model's columns and its fitted values."""
    fit = context.fit
    frame = fit.data.frame.iloc[: fit.row_count]
    names = [context.response, *fit.spec.columns]
    first_row = max(fit.row_count - MAX_DATA_CELLS // (len(names) + 2), 0)
    columns = [TableColumn("Period", frame.index[first_row:], "period", frequency=context.frequency)]
    for name in names:
        values = frame[name].iloc[first_row:]
        is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
        columns.append(
            TableColumn(name, values.astype(object).fillna("").to_numpy())
            if is_categorical
            else TableColumn(name, values.to_numpy(), "number", unit=fit.data.get_unit(name))
        )
    columns.append(
        TableColumn(
            f"Fitted {context.response}",
            fit.fitted[first_row:],
            "number",
            columns[1].decimal_places,
            unit=columns[1].unit,
        )
    )
    truncation_note = (
        f" These are the last {fit.row_count - first_row:,} of {fit.row_count:,} rows." if first_row else ""
    )
    return Table(
        "Data", tuple(columns), f"Each fitted value is the model's forecast from one period before.{truncation_note}"
    )
