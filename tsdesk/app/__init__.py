"""The controller: edits, undo and the results derived from a project."""
