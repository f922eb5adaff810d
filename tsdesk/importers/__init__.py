"""Reads files, pasted cells and DataFrames into panel data."""
