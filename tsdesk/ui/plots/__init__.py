"""Draws chart specs on screen with pyqtgraph."""
