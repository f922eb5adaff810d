"""Searches over variations of one spec: predictors, lags, Fourier orders and transforms."""
