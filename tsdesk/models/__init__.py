"""Model families, forecast distributions and ranking."""
