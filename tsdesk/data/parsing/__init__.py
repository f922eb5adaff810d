"""Parsers of cell text: numbers, dates, durations and keywords. None depends on a `Frequency`."""
