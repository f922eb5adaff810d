"""Families for counts and intermittent demand."""
