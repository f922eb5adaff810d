"""The docks and centre tabs of the main window."""
