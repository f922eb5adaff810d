"""The definition of the ETS family. Its estimator is imported on first use, because that loads numba."""

from tsdesk.data.dataset import Dataset
from tsdesk.formula.definitions import Parameter, TermDefinition, index_definitions
from tsdesk.formula.model_definitions import SEASONAL_PERIOD, ModelDefinition
from tsdesk.formula.spec import Spec
from tsdesk.models.base import FittedModel
from tsdesk.models.ets.options import EtsOptions

_NONE, _ADDITIVE, _MULTIPLICATIVE = ("N", "None"), ("A", "Additive"), ("M", "Multiplicative")


def _fit(data: Dataset, spec: Spec) -> FittedModel:
    from tsdesk.models.ets.selection import fit

    return fit(data, spec)


def _precompile_kernel() -> None:
    from tsdesk.models.ets.selection import precompile_kernel

    precompile_kernel()


def _define_method(label: str, *codes: tuple[str, str]) -> Parameter:
    return Parameter("method", "choices", label, "Automatic", choices=codes)


def _define_weight(name: str, label: str) -> Parameter:
    return Parameter(name, "number", f"{label} ({name})", "Estimated", is_keyword_only=True, limits=(0, 1))


# fmt: off
ETS = ModelDefinition(
    name="ETS",
    title="Exponential smoothing",
    summary="Exponential smoothing. Parts that are not given are chosen by AICc.",
    example='ETS(y ~ error("A") + trend("Ad") + season("M"))',
    estimator=_fit,
    estimation_method="Maximum likelihood. Components that the spec leaves open are chosen by AICc.",
    precompile=_precompile_kernel,
    options_type=EtsOptions,
    settings=index_definitions(
        TermDefinition("error", "setting", "Error", 'Additive ("A") or multiplicative ("M") errors.', 'error("A")',
              (_define_method("Errors", _ADDITIVE, _MULTIPLICATIVE),)),
        TermDefinition("trend", "setting", "Trend", 'No trend ("N"), an additive one ("A") or a damped one ("Ad").',
              'trend("Ad", phi = 0.9)',
              (_define_method("Trend", _NONE, _ADDITIVE, ("Ad", "Damped")), _define_weight("alpha", "Level weight"),
               _define_weight("beta", "Trend weight"), _define_weight("phi", "Damping"))),
        TermDefinition("season", "setting", "Season", ('No season ("N"), an additive one ("A") or a '
'multiplicative one ("M").'),
              'season("M")',
              (_define_method("Season", _NONE, _ADDITIVE, _MULTIPLICATIVE), SEASONAL_PERIOD,
               _define_weight("gamma", "Season weight"))),
    ),
    complementary_family="ARIMA",
)
# fmt: on
