"""The equally weighted combination of several models' forecasts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.model_definitions import COMBINATION_FAMILY, ModelDefinition
from tsdesk.formula.spec import Spec
from tsdesk.formula.transforms import Transform
from tsdesk.models import registry
from tsdesk.models.base import DescribeChange, FittedModel
from tsdesk.models.candidates import SearchCandidate, SearchSummary
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.distributions import Forecast, FuturePredictors, Seed, compute_critical_value
from tsdesk.models.equations import Equation
from tsdesk.models.regression import RegressionFit

# Members that are fitted to the same rows share most of their estimation error, so their disagreement understates it,
# the more so on a short history. Model error is Student's t, and its squared scale is the variance of the members'
# medians times _REFERENCE_ROW_COUNT / row_count. These constants were calibrated on the series in docs/accuracy.md.
_MODEL_ERROR_DEGREES_OF_FREEDOM = 3
_REFERENCE_ROW_COUNT, _MIN_ROW_COUNT, _MAX_ROW_COUNT = 90, 16, 240


@dataclass(frozen=True, eq=False, kw_only=True)
class CombinationForecast(Forecast):
    """The members' quantiles are averaged, because their errors are strongly correlated.

    Model uncertainty is an additional independent error, proportional to the spread of the members' medians.
    `row_count` is the number of observed values in the history. `limits` span those of the members' transforms.
    """

    members: tuple[Forecast, ...]
    row_count: int
    limits: tuple[float, float] = (-np.inf, np.inf)

    @cached_property
    def mean(self) -> np.ndarray:
        return np.mean([member.mean for member in self.members], axis=0)

    @property
    def median(self) -> np.ndarray:
        return self._medians.mean(axis=0)

    def compute_quantile(self, p: float) -> np.ndarray:
        quantiles = np.array([member.compute_quantile(p) for member in self.members])
        z = compute_critical_value(p, _MODEL_ERROR_DEGREES_OF_FREEDOM)
        distance = np.hypot(
            quantiles.mean(axis=0) - self.median, z * np.linalg.norm(self._model_error_loadings, axis=0)
        )
        return self._clip_values(self.median + np.sign(z) * distance, quantiles.min(axis=0))

    def simulate_paths(self, path_count: int, seed: Seed = 0) -> np.ndarray:
        total, member_minimum = np.zeros((path_count, len(self.index))), np.full((path_count, len(self.index)), np.inf)
        for member in self.members:
            paths = member.simulate_paths(path_count, seed)
            total, member_minimum = total + paths, np.minimum(member_minimum, paths)
        # Members draw from streams that are spawned from the seed, so this one is independent of theirs.
        generator, degrees_of_freedom = np.random.default_rng(seed), _MODEL_ERROR_DEGREES_OF_FREEDOM
        model_shocks = generator.standard_normal((path_count, len(self.members)))
        model_shocks *= np.sqrt(degrees_of_freedom / generator.chisquare(degrees_of_freedom, (path_count, 1)))
        return self._clip_values(total / len(self.members) + model_shocks @ self._model_error_loadings, member_minimum)

    @cached_property
    def _medians(self) -> np.ndarray:
        return np.array([member.median for member in self.members])

    @cached_property
    def _model_error_loadings(self) -> np.ndarray:
        inflation = _REFERENCE_ROW_COUNT / min(max(self.row_count, _MIN_ROW_COUNT), _MAX_ROW_COUNT)
        return (self._medians - self.median) * np.sqrt(inflation / max(len(self.members) - 1, 1))

    def _clip_values(self, values: np.ndarray, member_minimum: np.ndarray) -> np.ndarray:
        """Keep model error within `limits`, and above zero wherever no member is negative."""
        lower, upper = self.limits
        values = values.clip(np.minimum(lower, member_minimum), upper)
        return np.where(member_minimum >= 0, np.maximum(values, 0), values)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CombinationModel(FittedModel):
    """The residuals are in the response's units, on the rows that every member scores."""

    members: tuple[FittedModel, ...]

    def __post_init__(self) -> None:
        # Replacing `data`, as after unpickling from a worker, must also replace the members' data.
        members = (member if member.data is self.data else replace(member, data=self.data) for member in self.members)
        object.__setattr__(self, "members", tuple(members))

    @property
    def label(self) -> str:
        return f"Average of {len(self.members)}"

    @property
    def aicc_unavailable_reason(self) -> str:
        return "No AICc, as an average has no likelihood. Compare it in a backtest."

    def get_resolved_spec(self) -> Spec:
        return replace(self.spec, members=tuple(member.get_resolved_spec() for member in self.members))

    def get_required_steps(self, horizon: int) -> dict[str, int]:
        required_steps: dict[str, int] = {}
        for member in self.members:
            required_steps |= {
                name: max(steps, required_steps.get(name, 0))
                for name, steps in member.get_required_steps(horizon).items()
            }
        return required_steps

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"members": [member.summary() for member in self.members]}

    @property
    def base_models(self) -> tuple[FittedModel, ...]:
        return self.members

    def format_equation(self) -> Equation:
        lines = (f"{self.spec.response} = the average of", *map(str, self.spec.members))
        return Equation(lines, "Each model's own details show its equation.")

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        raise KeyError(f"An average has no coefficient {name!r}.")

    def get_search(self) -> SearchSummary:
        members = tuple(SearchCandidate(member.label, member.get_resolved_spec()) for member in self.members)
        return SearchSummary(members, ("The average is of these models. Add one to the table to see its own details.",))

    def get_spreadsheet_models(self, horizon: int) -> list[tuple[RegressionFit, float]]:
        models = (model for member in self.members for model in member.get_spreadsheet_models(horizon))
        return [(model, weight / len(self.members)) for model, weight in models]

    def ignore_unseen_effects(self) -> FittedModel:
        return replace(self, members=tuple(member.ignore_unseen_effects() for member in self.members))

    def suggest_autocorrelation_fix(self) -> None:
        return None

    def predict_unconstrained(self, future_predictors: FuturePredictors) -> CombinationForecast:
        index, values = future_predictors.index, future_predictors.values
        members = tuple(
            member.predict_before_floor(
                replace(
                    future_predictors, values={name: values[name] for name in member.get_required_steps(len(index))}
                )
            )
            for member in self.members
        )
        limits = [member.transform.invert_values([-np.inf, np.inf]) for member in self.members]
        longest_description = max((member.uncertainty_sources for member in members), key=len)
        uncertainty_sources = f"{longest_description} They also allow for the disagreement between the models."
        return CombinationForecast(
            index=index,
            frequency=self.data.frequency,
            uncertainty_sources=uncertainty_sources,
            members=members,
            row_count=int(np.isfinite(self.training_response).sum()),
            limits=(float(np.min(limits)), float(np.max(limits))),
        )


def fit(data: Dataset, spec: Spec) -> CombinationModel:
    fits: dict[Spec, FittedModel] = {}
    for member in dict.fromkeys(spec.members):
        try:
            fits[member] = registry.fit(data, member)
        except Error as error:
            error.args = (f"In {member}: {error}", *error.args[1:])
            raise
    return combine_models([fits[member] for member in spec.members], spec)


def combine_models(members: Sequence[FittedModel], spec: Spec) -> CombinationModel:
    fitted = np.mean([member.fitted for member in members], axis=0)
    errors = members[0].actual - fitted
    scored_errors = errors[np.isfinite(errors)]
    is_exact_fit = all(member.sigma2 == 0 for member in members)
    return CombinationModel(
        spec=spec,
        data=members[0].data,
        transform=Transform(),
        coefficients=Coefficients((), np.empty(0), np.empty((0, 0))),
        fitted=fitted,
        innovations=errors,
        residuals=errors,
        log_density=np.full(len(errors), np.nan),
        log_lik=np.nan,
        parameter_count=0,
        sigma2=0.0 if is_exact_fit else float(scored_errors @ scored_errors) / max(len(scored_errors), 1),
        notes=_merge_notes(members),
        members=tuple(members),
    )


def _merge_notes(members: Sequence[FittedModel]) -> tuple[str, ...]:
    """Return the notes on aliased columns and the notes that several members share."""
    aliasing_notes = {
        term.note for member in members if member.regression for term in member.regression.aliased_columns
    }
    counts = Counter(note for member in members for note in member.notes)
    return tuple(note for note, count in counts.items() if count > 1 or note in aliasing_notes)


AVERAGE = ModelDefinition(
    name=COMBINATION_FAMILY,
    title="Average of models",
    summary="The plain average of several models' forecasts.",
    example="(ETS(y) + ARIMA(y)) / 2",
    estimator=fit,
    estimation_method="Each model is estimated by itself, and their forecasts are averaged with equal weights.",
)
