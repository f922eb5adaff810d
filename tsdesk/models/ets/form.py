"""Which error, trend and season an ETS model has."""

from typing import NamedTuple


class EtsForm(NamedTuple):
    """Each part is "A" (additive), "M" (multiplicative) or "N" (none); a damped trend is "Ad"."""

    error: str
    trend: str
    season: str

    def __str__(self) -> str:
        return f"ETS({self.error},{self.trend},{self.season})"
