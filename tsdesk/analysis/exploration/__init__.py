"""Exploratory analysis of the data, without a model."""
