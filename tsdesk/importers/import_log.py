"""The notes and inferred options of one import. They remain available to the preview after an error."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsdesk.data.parsing.cells import SourceSheet


class TableIndices(NamedTuple):
    """The sheet's rows and columns that were read. With `is_across`, rows and columns are transposed."""

    is_across: bool
    rows: NDArray[np.int64]
    columns: list[int]
    time_columns: list[int]
    header_rows: list[int]


@dataclass
class ImportLog:
    notes: list[str] = field(default_factory=list)
    is_routine: bool = True  # False if a note needs the user's review
    inferred_options: dict[str, Any] = field(default_factory=dict)  # by import option name
    sheet_names: list[str] = field(default_factory=list)
    sheet: SourceSheet | None = None
    table_indices: TableIndices | None = None
    column_names: list[str] = field(default_factory=list)
    time_names: list[str] = field(default_factory=list)  # the candidates for the `time` option

    def add_note(self, text: str, *, is_routine: bool = False) -> None:
        if text not in self.notes:
            self.notes.append(text)
        self.is_routine &= is_routine
