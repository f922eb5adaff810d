"""The base class of every family's fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formatting import format_count, format_number
from tsdesk.formula.exclusions import get_exclusions, mask_response
from tsdesk.formula.rewrite import add_term, build_term_call, replace_family
from tsdesk.formula.spec import Spec
from tsdesk.formula.transforms import Transform
from tsdesk.models.candidates import SearchSummary, SuggestedFix
from tsdesk.models.closed_periods import apply_schedule
from tsdesk.models.coefficients import Coefficients
from tsdesk.models.distributions import Forecast, FuturePredictors, describe_capped_mean
from tsdesk.models.equations import Equation
from tsdesk.models.future_predictors import PredictorValues, align_future_values, validate_horizon
from tsdesk.models.nonnegative import apply_floor
from tsdesk.stats.information_criteria import compute_aicc_penalty, compute_bic_penalty

if TYPE_CHECKING:
    from tsdesk.models.linear_predictor import LinearPredictorFit
    from tsdesk.models.regression import RegressionFit

# Describes a change on the link scale in the response's units, as in "Sales is 3.2% lower".
DescribeChange = Callable[[float], str]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FittedModel(ABC):
    """The arrays have one value for each row of the history, and NaN where a row is not scored.

    `fitted` holds one-step forecasts in the response's units. `innovations`, `residuals` (the response less the
    regression), `sigma2` and `log_lik` are on the transformed scale. `log_density` is each row's, given the rows
    before it, in the response's units. `parameter_count` includes the variance and an estimated lambda. An exact
    fit has a `sigma2` of zero. If a search resolved part of `spec`, `requested_spec` is the original.

    A family implements the abstract methods. Every other default is right for a model that lacks that feature.
    """

    # Whether `log_density` is a log mass, which cannot be ranked against a density.
    is_discrete: ClassVar[bool] = False
    # Whether the estimates are ordinary least squares, as robust errors and some residual tests require.
    is_least_squares: ClassVar[bool] = False

    spec: Spec
    data: Dataset
    transform: Transform
    coefficients: Coefficients
    fitted: np.ndarray
    innovations: np.ndarray
    residuals: np.ndarray
    log_density: np.ndarray
    log_lik: float
    parameter_count: int
    sigma2: float
    notes: tuple[str, ...] = ()
    requested_spec: Spec | None = None

    def __repr__(self) -> str:
        return f"<tsdesk model {self.get_resolved_spec()}>"

    @property
    def row_count(self) -> int:
        """The length of the history, which ends at the last value of the response."""
        return len(self.fitted)

    @property
    def nobs(self) -> int:
        return int(np.isfinite(self.innovations).sum())

    @property
    def actual(self) -> np.ndarray:
        return self.data.frame[self.spec.response].to_numpy()[: self.row_count]

    @property
    def masked_data(self) -> Dataset:
        """`data` without the response's values in the periods that the spec excludes."""
        return mask_response(self.data, self.spec.response, get_exclusions(self.spec))

    @property
    def training_response(self) -> np.ndarray:
        """`actual`, with NaN in the periods that the spec excludes."""
        return self.masked_data.frame[self.spec.response].to_numpy()[: self.row_count]

    @property
    def is_nonnegative(self) -> bool:
        """Whether forecasts are clipped at zero."""
        return not (self.spec.allows_negative or (self.actual < 0).any())

    @property
    def label(self) -> str:
        """The kind of model with its fitted orders, such as ARIMA(0,1,2)."""
        return self.spec.family

    @property
    def arma_parameter_count(self) -> int:
        """The degrees of freedom to subtract in a portmanteau test of the innovations."""
        return 0

    @property
    def difference_orders(self) -> tuple[int, int]:
        """The orders (d, D) of ordinary and seasonal differencing."""
        return 0, 0

    @property
    def difference_lags(self) -> tuple[int, ...]:
        """The lag of each difference that is applied to the regression's columns."""
        return ()

    @property
    def link(self) -> Transform:
        """The scale on which effects are additive. A GLM has a link without transforming the response."""
        return self.transform

    @property
    def regression(self) -> LinearPredictorFit | None:
        """This fit, if it has a linear predictor."""
        return None

    @property
    def base_models(self) -> tuple[FittedModel, ...]:
        """The members of a combination, and otherwise this fit alone."""
        return (self,)

    @property
    def has_error_process(self) -> bool:
        """Whether `residuals` follow a time series model, and so differ from `innovations`."""
        return False

    @property
    def has_additive_innovations(self) -> bool:
        """Whether `innovations` are in the units of the transformed response, and not relative or quantile."""
        return not self.is_discrete

    @property
    def residual_name(self) -> str:
        """The name of `innovations` in charts and tables."""
        return "Quantile residuals" if self.is_discrete else "Residuals"

    @property
    def seasonal_period(self) -> int:
        """The period that the family's options state, or else the data's."""
        return self.data.frequency.seasonal_period

    @property
    def state_period(self) -> int:
        """The period of a seasonality that the model holds in its states and not in terms, or 1."""
        return 1

    @property
    def component_scale(self) -> Transform:
        """The scale on which the components are additive."""
        return self.link

    @property
    def inverse_roots(self) -> dict[str, np.ndarray]:
        """The inverse roots of each lag polynomial that the model has, by name."""
        return {}

    @property
    def goodness_of_fit(self) -> dict[str, float]:
        """The family's own statistics of fit, such as r_squared."""
        return {}

    @property
    def standard_error_note(self) -> str:
        return "Standard errors come from the curvature of the likelihood."

    @property
    def aicc_unavailable_reason(self) -> str:
        """Why the model has no AICc, or "" if it has one."""
        if self.sigma2 == 0:
            return "It fits the data exactly, so it has no AICc."
        if self.nobs - self.parameter_count - 1 <= 0:
            return (
                f"It has {format_count(self.parameter_count, 'parameter')} for {format_count(self.nobs, 'row')}, "
                f"so it has no AICc."
            )
        return ""

    @property
    def deviance(self) -> float:
        """The term to which the information criteria add their penalties."""
        return -2 * self.log_lik

    def get_resolved_spec(self) -> Spec:
        """Return the spec with every searched option resolved."""
        return self.spec

    def get_required_steps(self, horizon: int) -> dict[str, int]:
        """Return, for each predictor, the number of future values that a forecast of `horizon` steps reads."""
        return {}

    def summary(self) -> dict[str, Any]:
        """Return the standard statistics, computed on this model's rows. The keys are public."""
        k, n = self.parameter_count, self.nobs
        return {
            "model": self.label,
            "spec": str(self.get_resolved_spec()),
            "log_lik": self.log_lik,
            "AIC": self.deviance + 2 * k,
            "AICc": self.deviance + compute_aicc_penalty(k, n),
            "BIC": self.deviance + compute_bic_penalty(k, n),
            "sigma2": self.sigma2,
            "nobs": n,
            "coefficients": self.coefficients.to_dict(),
            "notes": [*self.notes, self.aicc_unavailable_reason] if self.aicc_unavailable_reason else list(self.notes),
        } | self.goodness_of_fit

    def align_predictors(self, horizon: int, future: pd.DataFrame | PredictorValues | None = None) -> FuturePredictors:
        """Match `future` to the next `horizon` periods. Its default is the data's future rows."""
        horizon = validate_horizon(horizon)
        index = self.data.get_periods(self.row_count, self.row_count + horizon)
        if future is None:
            future = self.data.frame.iloc[self.row_count :]
        return FuturePredictors(index, align_future_values(future, self.get_required_steps(horizon), index, self.data))

    def predict_distribution(self, future_predictors: FuturePredictors) -> Forecast:
        """Return the joint distribution of the response over `future_predictors.index`, with constraints applied."""
        forecast = self.predict_before_floor(future_predictors)
        return apply_floor(forecast, self.spec.response) if self.is_nonnegative else forecast

    def predict_before_floor(self, future_predictors: FuturePredictors) -> Forecast:
        """Return the distribution with every constraint but the floor at zero, which a combination applies once."""
        forecast = describe_capped_mean(self.predict_unconstrained(future_predictors))
        return apply_schedule(forecast, self.spec, self.data, self.row_count)

    @abstractmethod
    def predict_unconstrained(self, future_predictors: FuturePredictors) -> Forecast:
        """Return the family's own distribution, before the constraints that apply to every family."""

    @abstractmethod
    def format_equation(self) -> Equation: ...

    @abstractmethod
    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        """Return a sentence on a coefficient that belongs to the family and not to a term."""

    def get_search(self) -> SearchSummary | None:
        """Return the candidates that estimation compared, or None if there was no search."""
        return None

    def get_spreadsheet_models(self, horizon: int) -> list[tuple[RegressionFit, float]]:
        """Return the weighted regressions through which predictors affect the forecast, for the what-if sheet."""
        if any(self.get_required_steps(horizon).values()):
            raise Error(f"{self.label} cannot be written as spreadsheet formulas")
        return []

    def ignore_unseen_effects(self) -> FittedModel:
        """Return a copy that treats inestimable effects, such as a future step, as zero instead of raising."""
        return self

    def get_regression_spec(self) -> Spec | None:
        """Return an equivalent spec that accepts terms, or None."""
        return None

    def suggest_autocorrelation_fix(self) -> SuggestedFix | None:
        return SuggestedFix("arima", replace_family(self.spec, "ARIMA"), is_speculative=not self.has_error_process)

    def suggest_trend_fix(self) -> SuggestedFix | None:
        spec = self.get_regression_spec()
        return None if spec is None else SuggestedFix("trend", add_term(spec, build_term_call("trend")))

    def _format_response(self) -> str:
        if self.transform.estimated_parameter_count:
            return f"box_cox({self.spec.response}, {format_number(self.transform.lam, 3)})"
        text = str(self.spec.response_expression)
        return text.strip("`") if self.transform.is_linear else text

    def _describe_noise(self) -> str:
        return f"ε is random error, with a standard deviation of {format_number(self.sigma2**0.5, 3)}."

    def _describe_time(self) -> str:
        return f"t is 1 in {self.data.frequency.format_label(self.data.start)} and counts {self.data.frequency.noun}s."


def predict_horizon(fit: FittedModel, horizon: int, future: pd.DataFrame | PredictorValues | None = None) -> Forecast:
    """Return the distribution of the next `horizon` periods, treating the predictors in `future` as known."""
    return fit.predict_distribution(fit.align_predictors(horizon, future))
