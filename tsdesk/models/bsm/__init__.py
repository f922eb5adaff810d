"""The basic structural model, averaged over its hyperparameters."""
