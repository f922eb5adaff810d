"""Builders of the report's sections."""
