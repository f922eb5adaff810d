"""Statistics on arrays in which NaN marks a missing value.

statsmodels takes about a second to import and the window's process must not load it, so functions import it locally.
"""
