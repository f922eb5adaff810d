"""The definition of the GAM family. Its estimator is imported on first use, because that loads scipy."""

from tsdesk.data.dataset import Dataset
from tsdesk.formula.definitions import Parameter
from tsdesk.formula.model_definitions import ModelDefinition
from tsdesk.formula.spec import Spec
from tsdesk.models.base import FittedModel
from tsdesk.models.gam.options import NO_SHAPES, SHAPE_LABELS, GamOptions


def _fit(data: Dataset, spec: Spec) -> FittedModel:
    from tsdesk.models.gam.fitting import fit

    return fit(data, spec)


def _define_flag(name: str, label: str) -> Parameter:
    return Parameter(name, "flag", label, "Yes", is_keyword_only=True)


GAM = ModelDefinition(
    name="GAM",
    title="Additive model",
    summary="A regression that finds its own curves, calendar patterns and interactions.",
    example="GAM(y ~ x)",
    estimator=_fit,
    estimation_method=(
        "Penalized generalized least squares. Each term's penalty is estimated from the marginal likelihood, and the "
        "intervals are scaled by the errors of forecasts from past origins."
    ),
    options_type=GamOptions,
    arguments=(
        Parameter(
            "shapes",
            "choices",
            "Calendar shapes",
            "Automatic",
            is_keyword_only=True,
            choices=(*SHAPE_LABELS.items(), (NO_SHAPES, "None")),
        ),
        Parameter("smoothness", "number", "Smoothness", "1", is_keyword_only=True, limits=(0.001, 1e6)),
        _define_flag("curves", "Curved effects"),
        _define_flag("delays", "Delayed effects"),
        _define_flag("interactions", "Interactions"),
        _define_flag("autocorrelation", "Autocorrelated errors"),
    ),
    accepts_terms=True,
    has_default_intercept=True,
    nonseasonal_options={"shapes": ("trend",)},
)
