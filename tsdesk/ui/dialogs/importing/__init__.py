"""Dialogs that import, join, reload and resample data."""
