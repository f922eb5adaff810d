"""Automatic model selection, spec searches and suggested specs."""
