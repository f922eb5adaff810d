"""The Diagnostics dock."""
