"""Where on a sheet the table is, and which of its cells are times, names and values."""
