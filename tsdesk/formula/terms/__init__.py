"""The terms. Each module lists its TermDefinition records in `DEFINITIONS`, and `term_registry` discovers it."""
