"""The table of a search's results."""

import pandas as pd

from tsdesk.presentation.table_spec import Table, TableColumn


def build_spec_search_table(results: pd.DataFrame) -> Table:
    """Return the table of a search's `frame`, whose first row is the best."""
    columns = [
        TableColumn("Candidate", list(results.index)),
        TableColumn("Fitted as", list(results["model"])),
        TableColumn(
            "AICc", results["AICc"].to_numpy(float), "number", 2, help="On the rows that all candidates score."
        ),
        TableColumn(
            "Δ", results["delta"].to_numpy(float), "number", 2, help="AICc above the best. Under 2 is a near tie."
        ),
        TableColumn("Weight", results["weight"].to_numpy(float), "percent", 0, help="The share of the evidence."),
    ]
    if results["note"].any():
        columns.append(TableColumn("Note", list(results["note"])))
    return Table("Search results", tuple(columns), bold_rows=frozenset([0] if len(results) else []))
