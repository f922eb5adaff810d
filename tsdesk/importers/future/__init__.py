"""Reads future predictor values and aligns them with the forecast periods."""
