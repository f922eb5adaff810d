"""Files, pasted text and DataFrames as grids of cells, with nothing yet interpreted."""
