"""Presentation of results, independent of the front end."""
