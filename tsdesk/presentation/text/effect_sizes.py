"""Effects on the link scale, converted to the response's units or to percentages."""

import numpy as np

from tsdesk.formatting import format_number
from tsdesk.formula.logit_transform import LogitTransform
from tsdesk.models.base import FittedModel

# A column's typical level and range are computed from this many of its latest rows.
RECENT_ROW_COUNT = 5000


def _compute_typical_level(fit: FittedModel) -> float:
    return float(np.median(fit.training_response[np.isfinite(fit.training_response)][-RECENT_ROW_COUNT:]))


def convert_effects(model: FittedModel, effects: np.ndarray) -> np.ndarray:
    """Convert link-scale effects to percentages under a log link, and otherwise to the response's units."""
    link = model.link
    if link.is_linear:
        return effects / link.gain / link.scale
    if link.lam == 0:
        return 100 * np.expm1(np.minimum(effects / link.gain, 700))
    level = link.transform_values(_compute_typical_level(model))
    return link.invert_values(level + effects) - link.invert_values(level)


def _format_magnitude(model: FittedModel, effect: float) -> tuple[str, str]:
    """Return "about " if the conversion depends on the response's level, and the unsigned converted effect."""
    link, magnitude = model.link, format_number(abs(float(convert_effects(model, np.asarray(effect)))), 3)
    if link.lam == 0:
        return "about " * bool(link.shift), f"{magnitude}%"
    return "about " * (not link.is_linear), magnitude


def format_effect(fit: FittedModel, effect: float) -> str:
    """Return text such as "+12.5" or "−3.2%"."""
    qualifier, magnitude = _format_magnitude(fit, effect)
    return f"{qualifier}{'−' if effect < 0 else '+'}{magnitude}"


def describe_effect(fit: FittedModel, effect: float) -> str:
    """Return text such as "Sales is 3.2% lower"."""
    return f"{fit.spec.response} is {''.join(_format_magnitude(fit, effect))} {'lower' if effect < 0 else 'higher'}"


def describe_effect_scale(fit: FittedModel) -> str:
    """Return the level at which effects are converted, or an empty string if they do not depend on it."""
    if fit.link.is_linear or fit.link.lam == 0:
        return ""
    level = format_number(_compute_typical_level(fit), 3)
    text = f"Amounts hold where {fit.spec.response} is near {level}, its median."
    if isinstance(fit.link, LogitTransform):
        lower, upper = map(format_number, fit.link.limits)
        text += f" Coefficients are changes in log odds, so amounts shrink near the limits of {lower} and {upper}."
    return text
