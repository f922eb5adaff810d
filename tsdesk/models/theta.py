"""The Theta method: exponential smoothing of the seasonally adjusted series, plus half of its linear trend.

Sources: Assimakopoulos and Nikolopoulos (2000); Hyndman and Billah (2003).
"""

from dataclasses import dataclass, replace

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_count, format_percent
from tsdesk.formula.definitions import Parameter, TermDefinition, index_definitions
from tsdesk.formula.model_definitions import SEASONAL_PERIOD, ModelDefinition
from tsdesk.formula.periods import compute_period_length
from tsdesk.formula.spec import ModelOptions, Period, Spec
from tsdesk.formula.syntax import build_literal_node
from tsdesk.formula.transforms import Transform
from tsdesk.models.base import DescribeChange, FittedModel
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.distributions import FuturePredictors, GaussianForecast
from tsdesk.models.equations import Equation, format_coefficient
from tsdesk.models.ets.definition import ETS
from tsdesk.models.ets.options import EtsOptions
from tsdesk.models.ets.results import ScaledForecast
from tsdesk.models.training_data import TrainingData, build_training_data
from tsdesk.stats.arrays import get_observed_span
from tsdesk.stats.classical_decomposition import compute_seasonal_indices, has_seasonal_autocorrelation

_SIMPLE_SMOOTHING = EtsOptions(error=("A",), trend=("N",), season=("N",))
# Dividing by a smaller seasonal index would magnify that season's noise beyond the rest of the series.
_MIN_MULTIPLICATIVE_INDEX = 0.01


@dataclass(frozen=True)
class ThetaOptions(ModelOptions):
    """`season` is the kind of decomposition. None is multiplicative where the data allows it."""

    period: Period = None
    season: str | None = None

    def format_settings(self) -> list[str]:
        values = {"period": self.period, "method": self.season}
        arguments = [f"{name} = {build_literal_node(value)}" for name, value in values.items() if value is not None]
        return [f"season({', '.join(arguments)})"] if arguments else []

    def format_arguments(self) -> list[str]:
        return []


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ThetaModel(FittedModel):
    """Season s of the response is `seasonal_factors[s]` times the adjusted series plus `seasonal_offsets[s]`.

    `innovations` and `sigma2` are those of the adjusted series. The first forecast of it is `level` plus `drift_steps`
    times `drift`. `level_loadings` factors the variance of `level`.
    """

    alpha: float
    level: float
    level_loadings: np.ndarray
    drift: float
    drift_steps: float
    seasonal_factors: np.ndarray
    seasonal_offsets: np.ndarray

    @property
    def is_multiplicative(self) -> bool:
        return bool((self.seasonal_factors != 1).any())

    @property
    def state_period(self) -> int:
        return len(self.seasonal_factors)

    @property
    def seasonal_period(self) -> int:
        return _get_seasonal_period(self.data, self.spec)

    @property
    def difference_orders(self) -> tuple[int, int]:
        return 1, 0

    @property
    def component_scale(self) -> Transform:
        is_log = self.is_multiplicative and self.transform.is_linear and np.nanmin(self.training_response) > 0
        return Transform("log", 0.0) if is_log else self.transform

    @property
    def standard_error_note(self) -> str:
        return "The standard error of the drift allows for the level's random changes."

    def format_equation(self) -> Equation:
        mean = "level + drift"
        if self.state_period > 1:
            mean = f"({mean}) × season" if self.is_multiplicative else f"{mean} + season"
        line = f"{self._format_response()} = {mean} + ε{' × season' * self.is_multiplicative}"
        states = f"Last level {format_coefficient(self.level)}, drift {format_coefficient(self.drift)}"
        return Equation((line, states), self._describe_noise())

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        if name == "drift":
            return f"Each {self.data.frequency.noun} ahead, {describe_change(value)}: half of the history's trend."
        if value <= 0.001:
            return "The level stays as it was at the start."
        return f"The level moves by {format_percent(value)} of each forecast error."

    def predict_unconstrained(self, future_predictors: FuturePredictors) -> GaussianForecast:
        steps = np.arange(len(future_predictors.index))
        seasons = (self.row_count + steps) % self.state_period
        factors, drift_steps = self.seasonal_factors[seasons], self.drift_steps + steps
        drift_loadings = drift_steps * self.coefficients.std_errors[-1]
        loadings = np.column_stack((np.tile(self.level_loadings, (len(steps), 1)), drift_loadings))
        return ScaledForecast(
            index=future_predictors.index,
            frequency=self.data.frequency,
            uncertainty_sources="The intervals cover random variation and the uncertainty of the drift.",
            location=(self.level + self.drift * drift_steps) * factors + self.seasonal_offsets[seasons],
            psi=np.where(steps, self.alpha, 1.0) * np.sqrt(self.sigma2),
            loadings=loadings * factors[:, None],
            transform=self.transform,
            degrees_of_freedom=self.coefficients.degrees_of_freedom,
            shock_scale=np.ones(len(steps)),
            output_scale=factors,
        )


def fit(data: Dataset, spec: Spec) -> ThetaModel:
    from tsdesk.models.ets.selection import fit_training_data

    training_data = build_training_data(data, spec)
    rows = np.flatnonzero(training_data.observed_mask)
    training_data.validate_row_count(len(rows), 4)
    factors, offsets, notes = _estimate_season(training_data)
    row_factors, row_offsets = (np.resize(values, len(training_data.z)) for values in (factors, offsets))
    adjusted = (training_data.z - row_offsets) / row_factors
    smoothing_spec = replace(spec, family=ETS.name, options=_SIMPLE_SMOOTHING)
    smoothing = fit_training_data(replace(training_data, spec=smoothing_spec, z=adjusted))

    alpha, span_length, time = smoothing.alpha, rows[-1] - rows[0] + 1, rows - rows.mean()
    drift = time @ (adjusted[rows] - adjusted[rows].mean()) / (time @ time) / 2
    degrees_of_freedom = max(len(rows) - 1 - len(factors), 1)
    sigma2 = smoothing.sigma2 * (len(rows) - 2) / degrees_of_freedom
    # The variance of a least squares slope where the errors are a random walk plus noise.
    slope_variance = sigma2 * (1.2 * alpha**2 / span_length + (1 - alpha) / (time @ time))
    errors = smoothing.residuals * row_factors
    return ThetaModel(
        spec=spec,
        data=data,
        transform=training_data.transform,
        coefficients=Coefficients(
            ("alpha", "drift"),
            np.array([alpha, drift]),
            np.diag([smoothing.coefficients.covariance.item(), slope_variance / 4]),
            degrees_of_freedom,
        ),
        fitted=training_data.transform.invert_values(training_data.z - errors),
        innovations=smoothing.innovations,
        residuals=errors,
        log_density=smoothing.log_density - np.log(row_factors),
        log_lik=smoothing.log_lik - float(np.log(row_factors[rows]).sum()),
        parameter_count=smoothing.parameter_count + len(factors),
        sigma2=sigma2,
        notes=(*notes, *smoothing.notes),
        alpha=alpha,
        level=smoothing.state[0],
        level_loadings=smoothing.state_covariance_factor[0],
        drift=drift,
        drift_steps=(1 - (1 - alpha) ** span_length) / alpha + len(adjusted) - 1 - rows[-1],
        seasonal_factors=factors,
        seasonal_offsets=offsets,
    )


def _get_seasonal_period(data: Dataset, spec: Spec) -> int:
    period = spec.get_options(ThetaOptions).period
    return data.frequency.seasonal_period if period is None else round(compute_period_length(period, data.frequency))


def _estimate_season(training_data: TrainingData) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return the seasonal factors and offsets from row 0 on, and notes. Without a season there is one of each."""
    spec, frequency = training_data.spec, training_data.data.frequency
    span, period = get_observed_span(training_data.z), _get_seasonal_period(training_data.data, spec)
    z, method, notes = training_data.z[span], spec.get_options(ThetaOptions).season, []
    if period == 1:
        return np.ones(1), np.zeros(1), []
    if len(z) <= 2 * period:
        reason = f"it takes more than two cycles of {format_count(period, frequency.noun)}"
        return np.ones(1), np.zeros(1), [f"No season could be estimated: {reason}."]
    if not has_seasonal_autocorrelation(z, period):
        reason = f"the autocorrelation at {format_count(period, frequency.noun)} is not significant at 10%"
        return np.ones(1), np.zeros(1), [f"No season was estimated: {reason}."]
    if method != "additive":
        factors = compute_seasonal_indices(z, period, np.divide) if np.nanmin(z) >= 0 else np.zeros(1)
        if factors.min() >= _MIN_MULTIPLICATIVE_INDEX:
            return np.roll(factors, span.start), np.zeros(period), []
        reason = f"{spec.response_expression} is negative in some period or near 0 in a whole season"
        if method:
            raise Error(f'A multiplicative season cannot be estimated: {reason}. Use season(method = "additive").')
        notes = [f"The season is additive, because {reason}."]
    return np.ones(period), np.roll(compute_seasonal_indices(z, period, np.subtract), span.start), notes


_METHOD = Parameter(
    "method",
    "choice",
    "Season",
    "Multiplicative if possible",
    is_keyword_only=True,
    choices=(("multiplicative", "Multiplicative"), ("additive", "Additive")),
)
THETA = ModelDefinition(
    name="THETA",
    title="Theta method",
    summary="Exponential smoothing with half of the linear trend, after seasonal adjustment.",
    example="THETA(y)",
    estimator=fit,
    estimation_method="Classical decomposition, exponential smoothing by maximum likelihood and a least squares trend.",
    precompile=ETS.precompile,
    options_type=ThetaOptions,
    settings=index_definitions(
        TermDefinition(
            "season",
            "setting",
            "Season",
            "The seasonal adjustment, which is made if the series tests as seasonal.",
            'season(method = "additive")',
            (SEASONAL_PERIOD, _METHOD),
        )
    ),
    nonseasonal_options={"period": 1},
)
