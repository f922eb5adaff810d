"""A fitted ETS model, and its forecast from the last states."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tsdesk.formatting import format_percent
from tsdesk.formula.periods import compute_period_length
from tsdesk.formula.rewrite import replace_options
from tsdesk.formula.spec import Spec
from tsdesk.formula.transforms import Transform
from tsdesk.models.base import DescribeChange, FittedModel
from tsdesk.models.candidates import SearchCandidate, SearchSummary
from tsdesk.models.distributions import FuturePredictors, GaussianForecast, convolve_rows
from tsdesk.models.equations import Equation, format_coefficient
from tsdesk.models.ets.form import EtsForm
from tsdesk.models.ets.options import EtsOptions


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaledForecast(GaussianForecast):
    """Each shock is multiplied by `shock_scale` before the `psi` filter, and the output by `output_scale`."""

    shock_scale: np.ndarray
    output_scale: np.ndarray

    @cached_property
    def variance(self) -> np.ndarray:
        shocks = np.convolve(self.psi**2, self.shock_scale**2)[: len(self.psi)]
        return self.output_scale**2 * shocks + (self.loadings**2).sum(axis=1)

    def compute_shock_weights(self, weights: np.ndarray) -> np.ndarray:
        return super().compute_shock_weights(weights * self.output_scale) * self.shock_scale[::-1]

    def propagate_shocks(self, shocks: np.ndarray) -> np.ndarray:
        return self.output_scale * convolve_rows(self.psi, self.shock_scale * shocks)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class EtsFit(FittedModel):
    """`state` holds the last level, the last slope and the seasonal states from the first future period on.

    `state_covariance_factor` factors their covariance, which is due to the estimated initial states and missing rows.
    With multiplicative errors, the innovations and sigma2 are relative to the one-step forecast.
    `candidates` are the forms that were tried, with their AICc.
    """

    form: EtsForm
    alpha: float
    beta: float
    gamma: float
    phi: float
    state: np.ndarray
    state_covariance_factor: np.ndarray
    candidates: tuple[tuple[EtsForm, float], ...]

    @property
    def label(self) -> str:
        return str(self.form)

    @property
    def period(self) -> int:
        return len(self.state) - 2

    @property
    def difference_orders(self) -> tuple[int, int]:
        """Those of the ARIMA model that an additive form is equivalent to."""
        seasonal = self.form.season != "N"
        return (self.form.trend == "A") + (not seasonal), int(seasonal)

    @property
    def has_additive_innovations(self) -> bool:
        return self.form.error != "M"

    @property
    def residual_name(self) -> str:
        return "Relative residuals" if self.form.error == "M" else super().residual_name

    @property
    def seasonal_period(self) -> int:
        period = self.spec.get_options(EtsOptions).period
        return round(compute_period_length(period, self.data.frequency)) if period else super().seasonal_period

    @property
    def state_period(self) -> int:
        return self.period

    @property
    def component_scale(self) -> Transform:
        return Transform("log", 0.0) if self.form.season == "M" and self.transform.is_linear else self.transform

    def get_resolved_spec(self) -> Spec:
        return self._get_spec(self.form)

    def _get_spec(self, form: EtsForm) -> Spec:
        return replace_options(self.spec, **{part: (code,) for part, code in form._asdict().items()})

    def get_search(self) -> SearchSummary | None:
        if len(self.candidates) < 2:
            return None
        forms = tuple(
            SearchCandidate(str(form), self._get_spec(form), aicc, is_selected=form == self.form)
            for form, aicc in self.candidates
        )
        legend = "The letters give the error, trend and season: additive, multiplicative or none, with d for damped."
        return SearchSummary(forms, (legend,))

    def format_equation(self) -> Equation:
        error, trend, season = self.form
        slope = {"N": "", "A": " + slope", "Ad": f" + {format_coefficient(self.phi)} slope"}[trend]
        mean = {"N": f"level{slope}", "A": f"level{slope} + season", "M": f"(level{slope}) × season"}[season]
        mean = mean.replace("(level)", "level")
        if error == "M" and season != "M" and "+" in mean:
            mean = f"({mean})"
        states = f"Last level {format_coefficient(self.state[0])}"
        states += f", last slope {format_coefficient(self.state[1])}" if slope else ""
        line = f"{self._format_response()} = {mean} {'× (1 + ε)' if error == 'M' else '+ ε'}"
        return Equation((line, states), self._describe_noise())

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        if name == "phi":
            return (
                f"The slope keeps {format_percent(value, 0)} of its size from one {self.data.frequency.noun} "
                f"to the next."
            )
        state = {"alpha": "level", "beta": "slope", "gamma": "season"}[name]
        moves = (
            f"moves by {format_percent(value)} of each forecast error"
            if value > 0.001
            else "stays as it was at the start"
        )
        return f"The {state} {moves}."

    def summary(self) -> dict[str, Any]:
        return super().summary() | self.form._asdict()

    def predict_unconstrained(self, future_predictors: FuturePredictors) -> GaussianForecast:
        index = future_predictors.index
        steps = np.arange(len(index))
        damped_steps, season_indices = np.cumsum(self.phi ** (steps + 1)), 2 + steps % self.period
        base, season = self.state[0] + damped_steps * self.state[1], self.state[season_indices]
        base_loadings, season_loadings = (
            self.state_covariance_factor[0] + damped_steps[:, None] * self.state_covariance_factor[1],
            self.state_covariance_factor[season_indices],
        )
        psi = np.append(
            1.0, (self.alpha + self.beta * damped_steps + self.gamma * ((steps + 1) % self.period == 0))[:-1]
        )
        if self.form.season == "M":
            location, loadings = base * season, base_loadings * season[:, None] + base[:, None] * season_loadings
            output_scale, error_scale = season, base
        else:
            location, loadings = base + season, base_loadings + season_loadings
            output_scale, error_scale = np.ones(len(steps)), location
        if self.form.error == "M":
            # A shock is relative to a forecast that earlier shocks have moved, which adds to its variance.
            added_variance = self.sigma2 * (np.convolve(psi**2, error_scale**2)[: len(psi)] - error_scale**2)
            shock_scale = np.sqrt(error_scale**2 + added_variance)
        else:
            shock_scale = 1 / output_scale
        fields: dict[str, Any] = {
            "index": index,
            "frequency": self.data.frequency,
            "uncertainty_sources": "The intervals cover random variation and the uncertainty of the starting values.",
            "location": location,
            "psi": psi * np.sqrt(self.sigma2),
            "loadings": loadings,
            "transform": self.transform,
            "degrees_of_freedom": self.coefficients.degrees_of_freedom,
        }
        return (
            ScaledForecast(**fields, shock_scale=shock_scale, output_scale=output_scale)
            if "M" in self.form
            else GaussianForecast(**fields)
        )
