"""Chart layers that mark the history which a model's exclusions leave out."""

from functools import lru_cache

import numpy as np

from tsdesk.formula.exclusions import compute_exclusion_mask, is_recurring
from tsdesk.formula.spec import Exclusion
from tsdesk.models.base import FittedModel
from tsdesk.presentation.chart_spec import Colour, Layer, Line, Points
from tsdesk.selection.conditions.descriptions import get_condition_title
from tsdesk.selection.conditions.detection import classify_exclusions
from tsdesk.selection.conditions.records import ANOMALY_KINDS

# With more rows than this, consecutive ones are drawn as a line.
_MAX_MARKER_COUNT = 60


@lru_cache(maxsize=8)
def build_condition_layers(fit: FittedModel) -> tuple[Layer, ...]:
    """Return one layer for each kind of condition. A closed period that has no value is drawn at zero."""
    groups: dict[tuple[str, Colour], list[Exclusion]] = {}
    for condition in classify_exclusions(fit.spec, fit.data):
        if exclusion := condition.exclusion:
            is_anomaly = condition.kind in ANOMALY_KINDS or not (
                condition.kind or exclusion.is_closed or is_recurring(exclusion)
            )
            groups.setdefault((get_condition_title(condition), "bad" if is_anomaly else 4), []).append(exclusion)
    return tuple(layer for key, exclusions in groups.items() if (layer := _build_layer(fit, exclusions, *key)))


def _build_layer(fit: FittedModel, exclusions: list[Exclusion], label: str, colour: Colour) -> Layer | None:
    x = fit.data.get_local_times(fit.row_count).to_numpy()
    y = np.nan_to_num(fit.actual) if exclusions[0].is_closed else fit.actual
    mask = compute_exclusion_mask(exclusions, fit.data, 0, fit.row_count) & np.isfinite(y)
    if not mask.any():
        return None
    has_isolated_row = (mask & ~np.append(mask[1:], False) & ~np.append(False, mask[:-1]))[1:-1].any()
    if mask.sum() <= _MAX_MARKER_COUNT or has_isolated_row:
        return Points(x[mask], y[mask], hollow=True, large=colour == "bad", label=label, colour=colour)
    return Line(x, np.where(mask, y, np.nan), bold=True, label=label, colour=colour)
