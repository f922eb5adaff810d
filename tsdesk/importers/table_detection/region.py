"""A sheet's cells in one orientation, and a table found in them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tsdesk.data.parsing.cells import Cells, format_column_letters
from tsdesk.data.parsing.kinds import PART, CellKinds, classify_cells
from tsdesk.data.parsing.notation import Resolution
from tsdesk.data.row_times import DateDialect, RowTimes
from tsdesk.importers.table_detection.headers import TableHeader
from tsdesk.importers.table_detection.rows import TableBody

MAX_HEADER_ROW_COUNT = 60  # rows at the top of a sheet that are searched for a line of periods

type CellTexts = Mapping[tuple[int, int], str]  # by row index and column index


@dataclass(frozen=True)
class SheetRegion:
    """Cells arranged so that time runs down them."""

    cells: Cells
    kinds: CellKinds
    is_across: bool
    dialect: DateDialect

    def transpose_region(self) -> SheetRegion:
        return SheetRegion(self.cells.map_arrays(np.transpose), self.kinds.T, not self.is_across, self.dialect)

    def slice_from_column(self, column: int) -> SheetRegion:
        return replace(self, cells=self.cells[:, column:], kinds=self.kinds[:, column:])

    def replace_texts(self, texts: CellTexts) -> SheetRegion:
        """A copy with `texts` in those cells. The sheet is unchanged, and cells keep their addresses."""
        if not texts:
            return self
        cells = self.cells.map_arrays(np.copy)
        cells.set_texts(tuple(np.array(list(texts)).T), list(texts.values()))
        return replace(self, cells=cells, kinds=classify_cells(cells, self.dialect.language))


@dataclass(frozen=True)
class TableLayout:
    region: SheetRegion
    body: TableBody
    header: TableHeader
    roles: dict[str, int]  # the time columns; empty when there are no dates
    fields: dict[str, Cells]  # their cells in the body's rows
    times: RowTimes | None
    measures: tuple[str, ...] = ()  # for headings such as "Sales 2019": the measure of each row of the body

    @property
    def score(self) -> float:
        """The period count, discounted for irregular spacing and for a body without numbers."""
        if self.times is None:
            return 0
        spacing = self.times.spacing
        period_count = spacing.time_count * (
            12 if self.times.modal_resolution == Resolution.YEAR and self.has_parts_across else 1
        )
        return period_count * (1 if spacing.is_regular else 0.25) * (1 if self.body.numeric_columns else 0.1)

    @property
    def has_parts_across(self) -> bool:
        return any(np.count_nonzero(self.region.kinds[row] == PART) > 1 for row in self.header.rows)


def format_line_label(region: SheetRegion, column: int) -> str:
    """Return a label such as "Column C" for an unnamed column of `region`."""
    row, sheet_column = region.cells.get_sheet_position((0, column))
    return f"Row {row + 1}" if region.is_across else f"Column {format_column_letters(sheet_column)}"
