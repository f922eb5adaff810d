"""The CROSTON family: intermittent demand, as a probability of a demand times its size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formatting import format_number, format_percent
from tsdesk.formula.definitions import Parameter, TermDefinition, index_definitions
from tsdesk.formula.model_definitions import ModelDefinition
from tsdesk.formula.spec import ModelOptions, Spec
from tsdesk.models.base import DescribeChange, FittedModel
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.counts.demand_smoothing import DemandParameters, DemandSmoother
from tsdesk.models.counts.distributions import DemandForecast
from tsdesk.models.counts.validation import get_fractional_mask, validate_demand
from tsdesk.models.distributions import FuturePredictors
from tsdesk.models.equations import Equation, format_coefficient
from tsdesk.models.training_data import build_training_data

_METHOD_LABELS = {"croston": "Croston", "sba": "SBA", "sbj": "SBJ", "tsb": "TSB"}
_SETTING_FIELDS = {"demand": ("size", "alpha"), "interval": ("interval", "beta")}
_MIN_SIZE_DISPERSION = 1e-9


@dataclass(frozen=True)
class CrostonOptions(ModelOptions):
    """The last four fields are those of DemandParameters. None leaves one to be estimated."""

    type: str = "croston"
    opt_crit: str = "mse"
    size: float | None = None
    alpha: float | None = None
    interval: float | None = None
    beta: float | None = None

    def format_settings(self) -> list[str]:
        texts = []
        for setting, names in _SETTING_FIELDS.items():
            values = zip(("initial", "param"), (getattr(self, name) for name in names), strict=True)
            if arguments := [f"{keyword} = {value:.15g}" for keyword, value in values if value is not None]:
                texts.append(f"{setting}({', '.join(arguments)})")
        return texts

    def format_arguments(self) -> list[str]:
        return ModelOptions.format_arguments(CrostonOptions(self.type, self.opt_crit))

    def describe(self, constant: bool | None) -> str:
        return f"{_METHOD_LABELS[self.type]} method"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CrostonModel(FittedModel):
    """`probability`, `size` and `size_dispersion` describe the next period's demand."""

    is_discrete = True

    method: str
    probability: float
    size: float
    size_dispersion: float
    effective_row_count: float
    has_whole_sizes: bool

    @property
    def label(self) -> str:
        return _METHOD_LABELS[self.method]

    @property
    def standard_error_note(self) -> str:
        return "The parameters minimise the one-step error and not a likelihood, so they have no standard errors."

    @property
    def aicc_unavailable_reason(self) -> str:
        if self.has_whole_sizes:
            return super().aicc_unavailable_reason
        return "No AICc, as demands that are not whole numbers mix a probability of 0 with a density."

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"demand_probability": self.probability, "demand_size": self.size}

    def format_equation(self) -> Equation:
        states = f"Last probability {format_coefficient(self.probability)}, last size {format_coefficient(self.size)}"
        sizes = "1 plus a negative binomial count" if self.has_whole_sizes else "gamma distributed"
        line = f"{self.spec.response} = probability of a demand × size of a demand, on average"
        return Equation((line, states), f"A period without a demand is 0, and a demand is {sizes}.")

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        if name == "size":
            return f"The size of a demand starts at {format_number(value)}."
        if name == "interval":
            return f"At the start, there is a demand every {format_number(value)} {self.data.frequency.noun}s."
        occurrence = "probability of a demand" if self.method == "tsb" else "interval between demands"
        state = "size of a demand" if name == "alpha" else occurrence
        if value < 0.001:
            return f"The {state} stays as it was at the start."
        event = f"each {self.data.frequency.noun}" if name == "beta" and self.method == "tsb" else "at each demand"
        return f"The {state} moves by {format_percent(value)} of its error {event}."

    def suggest_autocorrelation_fix(self) -> None:
        return None

    def predict_unconstrained(self, future_predictors: FuturePredictors) -> DemandForecast:
        horizon = len(future_predictors.index)
        return DemandForecast(
            index=future_predictors.index,
            frequency=self.data.frequency,
            uncertainty_sources="The intervals cover whether a period has a demand, and its size. They assume that "
            "the rate of demand stays as it is.",
            is_discrete=self.has_whole_sizes,
            probability=np.full(horizon, self.probability),
            size=np.full(horizon, self.size),
            dispersion=self.size_dispersion,
            effective_row_count=self.effective_row_count,
        )


def fit(data: Dataset, spec: Spec) -> CrostonModel:
    training_data, options = build_training_data(data, spec), spec.get_options(CrostonOptions)
    validate_demand(training_data)
    rows = np.flatnonzero(training_data.observed_mask)
    training_data.validate_row_count(len(rows), 3)
    smoother = DemandSmoother(training_data.y[rows], options.type)
    fixed_values = {name: value for name in DemandParameters._fields if (value := getattr(options, name)) is not None}
    parameters = smoother.estimate_parameters(fixed_values, options.opt_crit)
    probabilities, sizes = smoother.compute_states(parameters)
    has_whole_sizes = not get_fractional_mask(smoother.y).any() and parameters.size >= 1

    # The first demand initialises the states, so the rows after it are scored.
    scored_rows = rows[smoother.demand_rows[0] + 1 :]
    y, one_step_probabilities, one_step_sizes = np.full((3, len(training_data.y)), np.nan)
    y[scored_rows] = training_data.y[scored_rows]
    one_step_probabilities[scored_rows], one_step_sizes[scored_rows] = probabilities[:-1], sizes[:-1]
    dispersion = _estimate_size_dispersion(y[y > 0], one_step_sizes[y > 0], has_whole_sizes)
    one_step = DemandForecast(
        index=data.get_index(len(y)),
        frequency=data.frequency,
        uncertainty_sources="",
        is_discrete=has_whole_sizes,
        probability=one_step_probabilities,
        size=one_step_sizes,
        dispersion=dispersion,
    )
    estimates = {name: value for name, value in parameters._asdict().items() if name not in fixed_values}
    statistics = replace(training_data, y=y, z=y).score_distribution(one_step, len(estimates) + 1)
    update_row_count = 1 if options.type == "tsb" else 1 / probabilities[-1]
    return CrostonModel(
        **statistics,
        coefficients=Coefficients(
            tuple(estimates), np.array(list(estimates.values())), np.full((len(estimates),) * 2, np.nan)
        ),
        residuals=y - statistics["fitted"],
        method=options.type,
        probability=float(probabilities[-1]),
        size=float(sizes[-1]),
        size_dispersion=dispersion,
        effective_row_count=min(len(rows), update_row_count * (2 / max(parameters.beta, 1e-9) - 1)),
        has_whole_sizes=has_whole_sizes,
    )


def _estimate_size_dispersion(demands: np.ndarray, sizes: np.ndarray, has_whole_sizes: bool) -> float:
    """Return the moment estimate from the one-step errors of `demands`, or 1 (geometric sizes) if there are none."""
    if not len(demands):
        return 1.0
    squared_error = ((demands - sizes) ** 2).sum()
    if not has_whole_sizes:
        return max(float(squared_error / (sizes @ sizes)), _MIN_SIZE_DISPERSION)
    excess = np.maximum(sizes, demands.mean()) - 1
    return max(float((squared_error - excess.sum()) / (excess @ excess)), 0.0) if excess.any() else 0.0


def _define_setting(name: str, title: str, subject: str, min_initial: float) -> TermDefinition:
    initial, weight = _SETTING_FIELDS[name]
    parameters = (
        Parameter(
            initial, "number", f"Initial {subject}", "Estimated", True, (min_initial, 1e15), aliases=("initial",)
        ),
        Parameter(weight, "number", f"{title} weight ({weight})", "Estimated", True, (0, 1), aliases=("param",)),
    )
    summary = f"Fixes the initial {subject} or its smoothing weight."
    return TermDefinition(name, "setting", title, summary, f"{name}(initial = 2, param = 0.1)", parameters)


CROSTON = ModelDefinition(
    name="CROSTON",
    title="Intermittent demand",
    summary="Croston's method, SBA, SBJ or TSB, for demand that is 0 in many periods.",
    example='CROSTON(y, type = "sba")',
    estimator=fit,
    estimation_method="The initial values and smoothing weights minimise the error of the one-step demand rate.",
    options_type=CrostonOptions,
    settings=index_definitions(
        _define_setting("demand", "Demand", "size", 1e-15), _define_setting("interval", "Interval", "interval", 1)
    ),
    arguments=(
        Parameter("type", "choice", "Method", "Croston", True, choices=tuple(_METHOD_LABELS.items())),
        Parameter(
            "opt_crit",
            "choice",
            "Minimise",
            "Squared error",
            True,
            choices=(("mse", "Squared error"), ("mae", "Absolute error")),
        ),
    ),
    regression_family="GLM",
)
