"""Charts and tables described as data, for the window and for reports."""
