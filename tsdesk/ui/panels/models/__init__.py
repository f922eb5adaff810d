"""The model table."""
