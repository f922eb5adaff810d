"""From a project to its results: fits, forecasts, backtests, searches and batches."""
