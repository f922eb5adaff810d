"""Detection of the conditions in business data that a suggested model must not fit as ordinary values."""
