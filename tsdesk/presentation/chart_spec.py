"""Charts as data, which the window draws with pyqtgraph, and reports with matplotlib or as Excel charts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tsdesk.data.frequency import Frequency
from tsdesk.data.unit_types import Unit

# An integer indexes the series palette, cyclically; a string names a semantic colour.
Colour = int | Literal["ink", "muted", "good", "bad"]

# Okabe and Ito's colour-blind-safe palette. Both tables are keyed by whether the background is dark.
_SERIES_COLOURS = {
    False: ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7A5195", "#8C6D31"),
    True: ("#56B4E9", "#F08A3C", "#2FC79B", "#E29BC4", "#F0E442", "#7C9CF5", "#B79CE0", "#CDB07A"),
}
_SEMANTIC_COLOURS = {
    False: {"ink": "#1F2933", "muted": "#8A94A0", "good": "#009E73", "bad": "#D55E00"},
    True: {"ink": "#E4E7EB", "muted": "#7B8794", "good": "#2FC79B", "bad": "#F08A3C"},
}


def get_hex_colour(colour: Colour, is_dark: bool = False) -> str:
    if isinstance(colour, str):
        return _SEMANTIC_COLOURS[is_dark][colour]
    return _SERIES_COLOURS[is_dark][colour % len(_SERIES_COLOURS[is_dark])]


@dataclass(frozen=True)
class Axis:
    """A number axis, unless it has a frequency (values are naive datetime64) or categories (values are 0, 1, ...)."""

    label: str = ""
    frequency: Frequency | None = None
    categories: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    logarithmic: bool = False
    unit: Unit = "number"


@dataclass(frozen=True, eq=False, kw_only=True)
class StyledLayer:
    """The fields common to all layers. `label` appears in the hover readout and, if `in_legend`, in the legend."""

    label: str = ""
    colour: Colour = 0
    in_legend: bool = True


@dataclass(frozen=True, eq=False)
class Line(StyledLayer):
    """NaN breaks the line."""

    x: np.ndarray
    y: np.ndarray
    dashed: bool = False
    bold: bool = False
    markers: bool = False


@dataclass(frozen=True, eq=False)
class Band(StyledLayer):
    """A shaded range. A band of one point is drawn as an error bar."""

    x: np.ndarray
    low: np.ndarray
    high: np.ndarray
    opacity: float = 0.2


@dataclass(frozen=True, eq=False)
class Points(StyledLayer):
    x: np.ndarray
    y: np.ndarray
    hollow: bool = False
    large: bool = False
    draggable: bool = False


@dataclass(frozen=True, eq=False)
class Bars(StyledLayer):
    """Bars from `base` to `y` on a number or category axis. The width is in x units."""

    x: np.ndarray
    y: np.ndarray
    width: float = 0.8
    base: np.ndarray | float = 0.0


@dataclass(frozen=True, eq=False)
class ReferenceLine(StyledLayer):
    """A line across the whole chart, at the y value `position`, or at that x value if it is `vertical`."""

    position: float | np.datetime64
    vertical: bool = False
    dashed: bool = True


Layer = Line | Band | Points | Bars | ReferenceLine


@dataclass(frozen=True, eq=False)
class Chart:
    """Layers are drawn in order, the last on top. `initial_x_limits` defaults to the full x range."""

    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    caption: str = ""
    square: bool = False
    initial_x_limits: tuple[float, float] | tuple[np.datetime64, np.datetime64] | None = None
