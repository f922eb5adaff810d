"""Renders chart specs with matplotlib."""
