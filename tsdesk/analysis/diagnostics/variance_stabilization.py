"""Selection of a variance-stabilising transform of the response."""

import numpy as np

from tsdesk.analysis.diagnostics.prewhitening import PrewhiteningFilter
from tsdesk.analysis.diagnostics.residuals import has_response_lags
from tsdesk.formula.logit_transform import LogitTransform
from tsdesk.formula.rewrite import replace_transform
from tsdesk.formula.transforms import Transform, parse_transform
from tsdesk.models.base import FittedModel

_MIN_DEVIANCE_GAIN = 4.0


def rank_transforms(fit: FittedModel, prewhitening: PrewhiteningFilter) -> list[str | None]:
    """Return the names of the transforms that would raise the likelihood, best first. None is the identity."""
    if isinstance(fit.transform, LogitTransform):  # Any other transform would drop the upper limit.
        return []
    if (minimum := np.nanmin(fit.training_response)) < 0 or any(member.is_discrete for member in fit.base_models):
        return []
    # Under a square root, the density of an exact zero is infinite.
    names: list[str | None] = [None, "sqrt", "log"] if minimum > 0 else [None, "log1p"]
    transforms = {name: parse_transform(replace_transform(fit.spec, name).response_expression) for name in names}
    deviances = {name: _compute_deviance(fit, prewhitening, transform) for name, transform in transforms.items()}
    max_deviance = _compute_deviance(fit, prewhitening, fit.transform) - _MIN_DEVIANCE_GAIN
    return sorted((name for name in names if deviances[name] < max_deviance), key=deviances.__getitem__)


def _compute_deviance(fit: FittedModel, prewhitening: PrewhiteningFilter, transform: Transform) -> float:
    """Return -2 log likelihood up to a constant, re-estimating only the regression coefficients."""
    response, mask = transform.transform_values(fit.training_response), prewhitening.likelihood_mask
    if fit.regression is not None and not has_response_lags(fit):
        errors = prewhitening.compute_residuals(prewhitening.filter_column(response))[mask]
    else:
        errors = (response - transform.transform_values(np.maximum(fit.fitted, np.nanmin(fit.training_response))))[mask]
    log_jacobian = transform.compute_log_jacobian(fit.training_response[mask]).sum()
    return float(len(errors) * np.log(max(errors @ errors, 1e-300)) - 2 * log_jacobian)
