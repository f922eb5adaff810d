"""Edits of the project, and the commands that apply them through the controller."""
