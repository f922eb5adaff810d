"""Reusable widgets for panels and dialogs."""
