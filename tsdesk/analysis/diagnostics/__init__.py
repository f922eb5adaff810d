"""Residual diagnostics of a fitted model: test results, findings and suggested specs."""
