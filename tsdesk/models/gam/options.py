"""The arguments of a GAM spec."""

from dataclasses import dataclass

from tsdesk.formula.spec import ModelOptions

SHAPE_LABELS = {
    "trend": "Trend",
    "day": "Time of day",
    "week": "Day of the week",
    "month": "Time of month",
    "year": "Time of year",
    "holidays": "Easter, year end and trading days",
}
NO_SHAPES = "none"


@dataclass(frozen=True)
class GamOptions(ModelOptions):
    """`shapes` is None where the data decides. `smoothness` multiplies the penalties of the automatic terms."""

    shapes: tuple[str, ...] | None = None
    smoothness: float = 1.0
    curves: bool = True
    delays: bool = True
    interactions: bool = True
    autocorrelation: bool = True

    def describe(self, constant: bool | None) -> str:
        return "Automatic shapes" if self == GamOptions() else "Custom shapes"
