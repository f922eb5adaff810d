"""Rolling-origin and hold-out evaluation of forecast accuracy."""
