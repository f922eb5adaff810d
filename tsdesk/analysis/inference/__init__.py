"""Inference on the coefficients of a fitted model."""
