"""The registry of model families, and the record with which a family defines itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any

from tsdesk.data.dataset import Dataset
from tsdesk.formula.definitions import PERIOD, Parameter, TermDefinition
from tsdesk.formula.exclusions import EXCLUSION_PARAMETERS
from tsdesk.formula.spec import ModelOptions, Spec
from tsdesk.formula.syntax import Call
from tsdesk.formula.term_registry import load_terms

# One line for each family, in menu order. The families import this package, so they are resolved on first use.
DEFINITION_PATHS = [
    "tsdesk.models.tslm:TSLM",
    "tsdesk.models.arima.definition:ARIMA",
    "tsdesk.models.gam.definition:GAM",
    "tsdesk.models.ets.definition:ETS",
    "tsdesk.models.theta:THETA",
    "tsdesk.models.bsm.definition:BSM",
    "tsdesk.models.counts.glm:GLM",
    "tsdesk.models.counts.croston:CROSTON",
    "tsdesk.models.logistic:LOGISTIC",
    "tsdesk.models.tslm:MEAN",
    "tsdesk.models.benchmarks:NAIVE",
    "tsdesk.models.benchmarks:SNAIVE",
    "tsdesk.models.benchmarks:RW",
    "tsdesk.models.combination:AVERAGE",
]
# The family of a bare formula, and the family of a spec that has members.
ALLOW_NEGATIVE = Parameter(
    "allow_negative", "flag", "Allow negative forecasts", "No", is_keyword_only=True, is_positional=False
)
DEFAULT_FAMILY, COMBINATION_FAMILY = "TSLM", "AVERAGE"

SEASONAL_PERIOD = Parameter("period", "period", "Season repeats every", PERIOD.default_label, is_keyword_only=True)


@dataclass(frozen=True, kw_only=True)
class ModelDefinition:
    """A family's syntax, capabilities and estimator. Its module must not import statsmodels or numba at top level."""

    name: str
    title: str
    summary: str
    example: str
    aliases: tuple[str, ...] = ()
    # Returns a `models.base.FittedModel`. `estimation_method` describes it in reports.
    estimator: Callable[[Dataset, Spec], Any]
    estimation_method: str
    # Compiles the numba kernel that `estimator` needs, if any.
    precompile: Callable[[], None] | None = None

    # `settings` are calls on the right of ~, and `arguments` follow the formula. Both set fields of `options_type`.
    options_type: type[ModelOptions] = ModelOptions
    settings: Mapping[str, TermDefinition] = field(default_factory=dict)
    arguments: tuple[Parameter, ...] = ()
    ignored_arguments: tuple[str, ...] = ()
    # Raises a SpecError for a mistake that is specific to the family, before the general checks.
    validate_call: Callable[[Call], None] | None = None

    accepts_terms: bool = False
    # Whether the model has an intercept unless its spec has `0 +`. Otherwise the estimator decides.
    has_default_intercept: bool = False
    # The family that replaces this one when a term is added, unless `accepts_terms`.
    regression_family: str = "ARIMA"
    # The family that the builder adds when this one becomes an average.
    complementary_family: str = "ETS"
    # The options that turn off the family's own seasonality.
    nonseasonal_options: Mapping[str, Any] = field(default_factory=dict)
    # Whether backtests count it as a naive benchmark.
    is_benchmark: bool = False
    # Whether `auto` tries it first, to detect a series without noise.
    detects_exact_fit: bool = False

    @cached_property
    def entry(self) -> TermDefinition:
        parameters = (Parameter("formula", "series", "Formula"), *self.arguments, *EXCLUSION_PARAMETERS, ALLOW_NEGATIVE)
        entry = TermDefinition(self.name, "model", self.title, self.summary, self.example, parameters)
        return replace(entry, aliases=self.aliases, ignored_arguments=self.ignored_arguments)

    @property
    def is_configurable(self) -> bool:
        return bool(self.accepts_terms or self.settings or self.arguments)


@cache
def load_definitions() -> dict[str, ModelDefinition]:
    return {definition.name: definition for definition in map(resolve_name, DEFINITION_PATHS)}


def get_definition(family: str) -> ModelDefinition:
    return load_definitions()[family]


def get_model_entries() -> dict[str, TermDefinition]:
    """Return the families that a spec can call by name."""
    return {name: definition.entry for name, definition in load_definitions().items() if name != COMBINATION_FAMILY}


def get_family_functions(family: str) -> dict[str, TermDefinition]:
    """Return the terms and settings that `family` accepts on the right of ~."""
    definition = get_definition(family)
    return {**(load_terms() if definition.accepts_terms else {}), **definition.settings}


def replace_options(spec: Spec, /, **changes: Any) -> Spec:
    """Return `spec` with these fields of its options replaced. Names that the family lacks are ignored."""
    options = spec.get_options(get_definition(spec.family).options_type)
    options = replace(options, **{name: value for name, value in changes.items() if hasattr(options, name)})
    return replace(spec, options=None if options == type(options)() else options)
