"""Analysis of data and of fitted models. Results are records; `presentation.text` holds their sentences."""
