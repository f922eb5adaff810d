"""The Scenarios dock: future values of the predictors, in a grid or on a chart."""
