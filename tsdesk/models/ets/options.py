"""The components and weights that an ETS spec states."""

from dataclasses import dataclass

from tsdesk.formula.spec import ModelOptions, Period
from tsdesk.formula.syntax import build_literal_node

_TREND_TITLES: dict[object, str] = {("N",): "no trend", ("A",): "trend", ("Ad",): "damped trend"}


@dataclass(frozen=True)
class EtsOptions(ModelOptions):
    """The codes that each component may take, and any fixed parameters; None leaves it to the search."""

    error: tuple[str, ...] | None = None
    trend: tuple[str, ...] | None = None
    season: tuple[str, ...] | None = None
    period: Period = None
    alpha: float | None = None
    beta: float | None = None
    phi: float | None = None
    gamma: float | None = None

    def format_settings(self) -> list[str]:
        texts = []
        for part, names in {"error": (), "trend": ("alpha", "beta", "phi"), "season": ("period", "gamma")}.items():
            arguments = [] if (codes := getattr(self, part)) is None else [str(build_literal_node(codes))]
            arguments += [
                f"{name} = {build_literal_node(value)}" for name in names if (value := getattr(self, name)) is not None
            ]
            if arguments:
                texts.append(f"{part}({', '.join(arguments)})")
        return texts

    def format_arguments(self) -> list[str]:
        return []

    def describe(self, constant: bool | None) -> str:
        codes = [self.error, self.trend, self.season]
        return f"Form ({','.join('/'.join(code or ['auto']) for code in codes)})" if any(codes) else "Automatic form"

    def get_title(self) -> str:
        return f"Smoothing, {_TREND_TITLES[self.trend]}" if self.trend in _TREND_TITLES else ""
