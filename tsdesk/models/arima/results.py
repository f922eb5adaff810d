"""A fitted regression with seasonal ARIMA errors, and the search that led to it."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tsdesk.formula.rewrite import replace_options
from tsdesk.formula.spec import Spec
from tsdesk.models import candidates
from tsdesk.models.arima.options import ArimaOptions, replace_orders
from tsdesk.models.base import DescribeChange
from tsdesk.models.candidates import MAX_SHORT_SEASONAL_PERIOD, SearchSummary, SuggestedFix
from tsdesk.models.equations import NO_BREAK_SPACE, Equation, describe_lag_weight, format_signed_terms, format_sum
from tsdesk.models.regression import RegressionFit

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def _format_power(base: str, power: int) -> str:
    return "" if power == 0 else base if power == 1 else base + str(power).translate(_SUPERSCRIPTS)


def format_orders(order: tuple[int, int, int], seasonal_order: tuple[int, int, int], period: int) -> str:
    """Return a label such as ARIMA(0,1,1)(0,1,1)[12]."""
    seasonal = "({},{},{})[{}]".format(*seasonal_order, period) if any(seasonal_order) else ""
    return "ARIMA({},{},{})".format(*order) + seasonal


class ArimaCandidate(NamedTuple):
    """A model that the search tried. `rejection_reason` is empty if it was eligible."""

    order: tuple[int, int, int]
    seasonal_order: tuple[int, int, int]
    constant: bool
    aicc: float
    rejection_reason: str


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ArimaFit(RegressionFit):
    """`order` is (p, d, q) and `seasonal_order` (P, D, Q). `candidates` are best first, the chosen model leading.

    `reasons` are sentences on how D, d and the orders were chosen. The coefficients are the ARMA terms, then the
    constant, then the predictors. A drift is the rise in one period.
    """

    order: tuple[int, int, int]
    seasonal_order: tuple[int, int, int]
    period: int
    candidates: tuple[ArimaCandidate, ...]
    reasons: tuple[str, ...]

    @property
    def constant(self) -> bool:
        return self.constant_degree is not None

    @property
    def label(self) -> str:
        return self.format_candidate_label(self.candidates[0])

    @property
    def arma_parameter_count(self) -> int:
        return sum(self.order[::2]) + sum(self.seasonal_order[::2])

    @property
    def difference_orders(self) -> tuple[int, int]:
        return self.order[1], self.seasonal_order[1]

    @property
    def ar_roots(self) -> np.ndarray:
        """The roots of the whole AR polynomial, without the differences. They lie outside the unit circle."""
        return self._compute_roots("ar", self.order[0], self.seasonal_order[0], -1)

    @property
    def ma_roots(self) -> np.ndarray:
        return self._compute_roots("ma", self.order[2], self.seasonal_order[2], 1)

    @property
    def inverse_roots(self) -> dict[str, np.ndarray]:
        return {name: 1 / roots for name, roots in (("AR", self.ar_roots), ("MA", self.ma_roots)) if len(roots)}

    @property
    def difference_lags(self) -> tuple[int, ...]:
        return (1,) * self.order[1] + (self.period,) * self.seasonal_order[1]

    @property
    def seasonal_period(self) -> int:
        return self.period

    @property
    def state_period(self) -> int:
        return self.period if any(self.seasonal_order) else 1

    def format_candidate_label(self, candidate: ArimaCandidate) -> str:
        drift = candidate.constant and any(self.difference_orders)
        return format_orders(candidate.order, candidate.seasonal_order, self.period) + " with drift" * drift

    def build_candidate_spec(self, candidate: ArimaCandidate) -> Spec:
        return replace_orders(self.spec, candidate.order, candidate.seasonal_order, candidate.constant)

    def get_resolved_spec(self) -> Spec:
        return self.build_candidate_spec(self.candidates[0])

    def summary(self) -> dict[str, Any]:
        orders = {"order": self.order, "seasonal_order": (*self.seasonal_order, self.period), "constant": self.constant}
        return super().summary() | orders

    def get_search(self) -> SearchSummary | None:
        if not self.reasons and len(self.candidates) == 1:
            return None
        models = tuple(
            candidates.SearchCandidate(
                self.format_candidate_label(item),
                self.build_candidate_spec(item),
                item.aicc,
                item.rejection_reason,
                is_selected=index == 0,
            )
            for index, item in enumerate(self.candidates)
        )
        return SearchSummary(models, self.reasons)

    def suggest_autocorrelation_fix(self) -> SuggestedFix | None:
        options = self.spec.get_options(ArimaOptions)
        if options.p is not None or options.q is not None:
            names = "pqPQ" if self.data.frequency.seasonal_period <= MAX_SHORT_SEASONAL_PERIOD else "pq"
            spec = replace_options(self.spec, **dict.fromkeys(names))
            # With no ARMA term at all, the search always improves the fit.
            return SuggestedFix("search_orders", spec, is_speculative=self.arma_parameter_count > 0)
        if not options.stepwise:
            return None
        return SuggestedFix("full_search", replace_options(self.spec, stepwise=False), is_speculative=True)

    def interpret_parameter(self, name: str, value: float, describe_change: DescribeChange) -> str:
        if not (arma := re.fullmatch(r"(s?)(ar|ma)(\d+)", name)):
            return super().interpret_parameter(name, value, describe_change)
        lag = int(arma[3]) * (self.period if arma[1] else 1)
        error = "change in the error" if any(self.difference_orders) else "error"
        p, _, q = self.seasonal_order if arma[1] else self.order
        subject = f"the {error if arma[2] == 'ar' else 'random shock'}"
        return describe_lag_weight(subject, value, lag, self.data.frequency.noun, p + q == 1)

    def format_equation(self) -> Equation:
        left, right = self._format_polynomials()
        if not left and not right:
            return super().format_equation()
        response, terms = self._format_response(), self._get_equation_terms()
        process = f"{left} {'η' if terms else response} = {right} ε".replace("  ", " ").strip()
        legend = f"B steps back one {self.data.frequency.noun}. {self._describe_noise()}{self._describe_time_term()}"
        if not terms:
            return Equation((process,), legend)
        lines = (f"{response} = {format_sum(terms, 'η')}", process)
        return Equation(lines, f"η is what the terms leave unexplained. {legend}")

    def _format_polynomials(self) -> tuple[str, str]:
        """Format the autoregressive and differencing factors, and the moving-average factors, in the backshift B."""
        estimates = dict(zip(self.coefficients.names, self.coefficients.estimates.tolist(), strict=True))
        (p, d, q), (seasonal_p, seasonal_d, seasonal_q), period = self.order, self.seasonal_order, self.period

        def format_factor(prefix: str, order: int, step: int, sign: int) -> str:
            terms = [(sign * estimates[f"{prefix}{k}"], _format_power("B", k * step)) for k in range(1, order + 1)]
            return f"(1{format_signed_terms(terms)})" if terms else ""

        differences = "".join(
            _format_power(f"(1 − {_format_power('B', lag)})".replace(" ", NO_BREAK_SPACE), count)
            for lag, count in ((1, d), (period, seasonal_d))
        )
        left = format_factor("ar", p, 1, -1) + format_factor("sar", seasonal_p, period, -1) + differences
        return left, format_factor("ma", q, 1, 1) + format_factor("sma", seasonal_q, period, 1)

    def _compute_roots(self, prefix: str, order: int, seasonal_order: int, sign: int) -> np.ndarray:
        arma = slice(self.arma_parameter_count)
        terms = dict(zip(self.coefficients.names[arma], sign * self.coefficients.estimates[arma], strict=True))
        nonseasonal, seasonal = (
            np.roots([*(terms[f"{name}{lag}"] for lag in range(degree, 0, -1)), 1.0]).astype(complex)
            for name, degree in ((prefix, order), (f"s{prefix}", seasonal_order))
        )
        roots_of_unity = np.exp(2j * np.pi * np.arange(self.period) / self.period) if seasonal_order else np.empty(0)
        return np.concatenate((nonseasonal, np.outer(seasonal ** (1 / self.period), roots_of_unity).ravel()))
