"""The Model details dock."""
