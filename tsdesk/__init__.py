"""Forecasting with time series regression. These names are the public interface; importing them loads no Qt."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tsdesk.errors import Error

if TYPE_CHECKING:
    from tsdesk.api import auto, backtest, components, details, diagnose, explore, fit, forecast_all, rank, read, search

__all__ = [
    "Error",
    "auto",
    "backtest",
    "components",
    "details",
    "diagnose",
    "explore",
    "fit",
    "forecast_all",
    "rank",
    "read",
    "search",
]


def __getattr__(name: str) -> Any:
    """Load the interface on first use, so that the window and `tsdesk --help` do not wait for the engine."""
    if name not in __all__:
        raise AttributeError(f"module 'tsdesk' has no attribute {name!r}")
    return getattr(import_module("tsdesk.api"), name)


def __dir__() -> list[str]:
    return __all__
