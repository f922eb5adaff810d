"""The sentences that describe results."""
