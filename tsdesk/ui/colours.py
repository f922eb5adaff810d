"""The window's colours by role. Text colours have a contrast ratio of at least 4.5 on their backgrounds."""

from dataclasses import dataclass
from typing import Literal

from tsdesk.errors import Severity

type ColourRole = Severity | Literal["text", "accent"]


@dataclass(frozen=True)
class Colours:
    is_dark: bool
    window: str  # behind the panels
    surface: str  # panels, tables and charts
    raised: str  # buttons, headers and alternate rows
    hover: str
    border: str
    outline: str  # the border of a control
    text: str
    muted: str
    disabled: str
    accent: str  # links, focus and marks
    primary: str  # the background of the primary button, under white text
    primary_hover: str
    selection: str
    good: str
    warning: str
    error: str
    accent_background: str
    good_background: str
    warning_background: str
    error_background: str

    def get_colour(self, role: ColourRole) -> str:
        colour: str = getattr(self, role)
        return colour


LIGHT = Colours(
    is_dark=False,
    window="#eceff3",
    surface="#ffffff",
    raised="#f6f7f9",
    hover="#e4e9f0",
    border="#dde1e7",
    outline="#c2c8d2",
    text="#1d2430",
    muted="#5b6575",
    disabled="#a2aab6",
    accent="#1460bd",
    primary="#1b69c9",
    primary_hover="#1558ab",
    selection="#d9e8fb",
    good="#12704a",
    warning="#8f5600",
    error="#b72d26",
    accent_background="#eaf2fd",
    good_background="#e7f5ee",
    warning_background="#fdf3de",
    error_background="#fdecea",
)

DARK = Colours(
    is_dark=True,
    window="#14171c",
    surface="#1e2229",
    raised="#262b34",
    hover="#313843",
    border="#30363f",
    outline="#48515e",
    text="#e4e8ee",
    muted="#9fa9b8",
    disabled="#626b79",
    accent="#74b2ff",
    primary="#2a6fcb",
    primary_hover="#3079da",
    selection="#263f60",
    good="#5fcf9c",
    warning="#f0b955",
    error="#ff9189",
    accent_background="#1f2e43",
    good_background="#1c332b",
    warning_background="#38301e",
    error_background="#3d2527",
)
