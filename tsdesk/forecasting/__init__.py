"""Future values of predictors, scenario forecasts, and their aggregates."""
