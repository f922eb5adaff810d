"""Exponential smoothing as a state space model of error, trend and season."""
