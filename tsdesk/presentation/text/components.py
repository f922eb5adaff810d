"""Sentences about a model's components."""

from tsdesk.analysis.components import ComponentKind, Components

COMPONENT_DESCRIPTIONS: dict[ComponentKind, str] = {
    "season": "What the time of the cycle adds.",
    "calendar": "What holidays and the make-up of each period add.",
    "event": "What the spikes, steps and ramps add.",
    "predictor": "What it adds, measured from its average effect in the history.",
    "interaction": "What they add together, beyond their separate parts.",
    "own": "What is carried over from earlier periods, measured from its average.",
    "error": "What the other parts leave.",
    "floor": "What raises a negative forecast to zero, as the history is never negative.",
}
_STL_NOTE = " The model's season has no terms of its own, so it is separated out by STL."


def describe_component_scale(components: Components) -> str:
    """Return the sentences on how the components combine."""
    sentence = "The parts add to the trend."
    if components.transform.lam == 0:
        sentence = "Each part raises or lowers the trend by a percentage."
    elif not components.transform.is_linear:
        sentence = "The parts add to the trend on the transformed scale."
    has_forecast = len(components.total) > components.history_row_count
    return sentence + " Forecasts are dashed." * has_forecast + _STL_NOTE * components.uses_stl


def describe_seasonal_adjustment(components: Components) -> str:
    return "Seasonal and calendar effects are taken out." + _STL_NOTE * components.uses_stl
