"""The data model: datasets, frequencies, calendars, units and text parsing."""
