"""The definition of the ARIMA family. Its estimator is imported on first use, because that loads numba."""

from tsdesk.data.dataset import Dataset
from tsdesk.formula.definitions import Parameter, TermDefinition, index_definitions
from tsdesk.formula.model_definitions import SEASONAL_PERIOD, ModelDefinition
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Binary, Call, Number
from tsdesk.models.arima.options import FAMILY, ArimaOptions
from tsdesk.models.base import FittedModel


def _fit(data: Dataset, spec: Spec) -> FittedModel:
    from tsdesk.models.arima.estimation import fit

    return fit(data, spec)


def _precompile_kernel() -> None:
    from tsdesk.models.arima.estimation import precompile_kernel

    precompile_kernel()


def _validate_call(call: Call) -> None:
    """Reject orders as other programs take them: ARIMA(1, 1, 1) or ARIMA(y, order = c(1, 1, 1))."""
    for argument in call.children:
        keyword = str(argument.left) if isinstance(argument, Binary) and argument.operator == "=" else ""
        if isinstance(argument, Number) or keyword in ("order", "seasonal", "seasonal_order", *"pdqPDQ"):
            raise call.build_error(
                "Name the column, and put the orders after ~, as in ARIMA(y ~ pdq(1, 1, 1) + PDQ(0, 1, 1))."
            )


def _define_order(name: str, label: str, max_order: int) -> Parameter:
    return Parameter(name, "wholes", f"{label} ({name})", "Automatic", limits=(0, max_order))


# fmt: off
ARIMA = ModelDefinition(
    name=FAMILY,
    title="ARIMA",
    summary="Regression with seasonal ARIMA errors. Orders that are not given are searched for.",
    example="ARIMA(y ~ x + pdq(d = 0))",
    aliases=("auto.arima", "SARIMA", "ARIMAX", "SARIMAX"),
    estimator=_fit,
    estimation_method=(
        "Exact maximum likelihood. Orders that the spec leaves open are chosen by unit-root tests and AICc."
    ),
    precompile=_precompile_kernel,
    options_type=ArimaOptions,
    settings=index_definitions(
        TermDefinition("pdq", "setting", "ARIMA orders",
              "Autoregressive order p, differences d and moving-average order q: each a number, a range or left out.",
              "pdq(0:2, 1, 1)",
              (_define_order("p", "Autoregressive", 52), _define_order("d", "Differences", 2),
               _define_order("q", "Moving average", 52)), ignored_arguments=("p_init", "q_init")),
        TermDefinition("PDQ", "setting", "Seasonal orders", ("The seasonal orders P, D and Q. PDQ(0, 0, 0) "
"turns them off."),
              "PDQ(0, 1, 1, period = 12)",
              (_define_order("P", "Autoregressive", 5), _define_order("D", "Differences", 2),
               _define_order("Q", "Moving average", 5), SEASONAL_PERIOD), ignored_arguments=("P_init", "Q_init")),
    ),
    arguments=(Parameter("stepwise", "flag", "Quick search", "Yes", is_keyword_only=True),
               Parameter("ic", "choice", "Criterion", "AICc", is_keyword_only=True, choices=(("aicc", "AICc"),))),
    ignored_arguments=("approximation", "greedy", "trace"),
    validate_call=_validate_call,
    accepts_terms=True,
    nonseasonal_options=dict.fromkeys("PDQ", (0,)),
)
# fmt: on
