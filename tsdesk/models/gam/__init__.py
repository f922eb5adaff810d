"""GAM: a penalized additive regression with autocorrelated errors."""
