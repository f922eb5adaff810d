"""The spec language: grammar, terms, response transforms and the design matrix."""
