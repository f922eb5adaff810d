"""Charts of correlation by lag, with 95% significance bounds."""

import numpy as np

from tsdesk.formatting import format_fixed, format_list
from tsdesk.presentation.chart_spec import Axis, Bars, Chart, ReferenceLine
from tsdesk.stats.autocorrelation import Correlogram


def build_lag_chart(
    title: str, lags: np.ndarray, values: np.ndarray, bound: float, x_label: str, y_label: str, caption: str
) -> Chart:
    """Highlight the bars whose magnitude exceeds `bound`."""
    significant_mask, insignificant_mask = np.abs(values) > bound, np.abs(values) <= bound
    layers = (
        ReferenceLine(0.0, colour="muted", dashed=False),
        ReferenceLine(bound, colour=0, label="95% bound", in_legend=False),
        ReferenceLine(-bound, colour=0),
        Bars(lags[insignificant_mask], values[insignificant_mask], 0.5, colour="muted", label=y_label, in_legend=False),
        Bars(lags[significant_mask], values[significant_mask], 0.5, colour=0, label=y_label, in_legend=False),
    )
    low, high = (1.2 * np.max(sign * values[significant_mask], initial=bound) for sign in (-1, 1))
    return Chart(title, Axis(x_label), Axis(y_label, limits=(-low, high)), layers, caption)


def build_correlogram_chart(correlogram: Correlogram, subject: str, partial: bool = False) -> Chart:
    values = correlogram.pacf if partial else correlogram.acf[: len(correlogram.pacf)]
    lags, name = np.arange(1, len(values) + 1), "PACF" if partial else "ACF"
    significant_lags = lags[np.abs(values) > correlogram.bound]
    bounds_text = f"±{format_fixed(correlogram.bound, 2 if correlogram.bound >= 0.05 else 3)}"
    caption = f"Every lag is within {bounds_text}, as in noise."
    if len(significant_lags):
        lags_text = (
            f"Lag {significant_lags[0]} is"
            if len(significant_lags) == 1
            else f"Lags {format_list(map(str, significant_lags))} are"
        )
        caption = f"{lags_text} past {bounds_text}. Noise passes it at one lag in twenty."
    return build_lag_chart(f"{name} of {subject}", lags, values, correlogram.bound, "Lag", name, caption)
