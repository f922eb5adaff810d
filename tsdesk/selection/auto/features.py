"""Features of a response that determine its candidate models: length, sign, seasonality and log scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsdesk.data.dataset import Dataset
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.design import fit_design
from tsdesk.formula.exclusions import compute_exclusion_mask, is_recurring
from tsdesk.formula.parser import parse
from tsdesk.formula.periods import get_default_seasonality
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Name, quote_name
from tsdesk.models.training_data import count_history_rows
from tsdesk.selection.auto.percentages import is_near_upper_limit
from tsdesk.selection.auto.screening import compute_deviance, compute_residuals, fit_error_filter
from tsdesk.selection.conditions.detection import SeriesConditions, detect_conditions
from tsdesk.selection.conditions.records import Dismissal
from tsdesk.stats.arrays import interpolate_missing

MIN_OBSERVATIONS = 12

# Seasonal ARIMA and dummies are used up to this period, and Fourier terms above it.
_MAX_SHORT_PERIOD = 24
# The log must lower the deviance by this margin, as an untransformed model is simpler and safer at long horizons.
_LOG_MARGIN = 6.0
# The benchmarks and the count families keep the response's own scale.
_UNTRANSFORMED_FAMILIES = ("NAIVE", "SNAIVE", "MEAN", "GLM", "CROSTON")
_MAX_HISTORY_ROWS = 60_000
_MIN_CYCLE_COUNTS = {"day": 2.0, "week": 2.0, "year": 1.5}
_MAX_FOURIER_ORDERS = {"day": 10, "week": 6, "year": 16}
_MAX_SUBDAILY_FOURIER_ORDERS = _MAX_FOURIER_ORDERS | {"year": 3}


class CandidateSpec(NamedTuple):
    name: str
    spec: Spec


@dataclass(frozen=True, eq=False)
class SeriesFeatures:
    """`data` is the recent history. The response is missing where `conditions` exclude it, but not at either end."""

    data: Dataset
    response: str
    conditions: SeriesConditions

    @property
    def row_count(self) -> int:
        return len(self.data.frame)

    @cached_property
    def observations(self) -> np.ndarray:
        return self.data.frame[self.response].dropna().to_numpy()

    @cached_property
    def covered_row_count(self) -> int:
        """The number of rows that are observed or always closed. Both count toward a full seasonal cycle."""
        closed_mask = compute_exclusion_mask(
            filter(is_recurring, self.conditions.exclusions), self.data, 0, self.row_count
        )
        return len(self.observations) + int(closed_mask.sum())

    @cached_property
    def y(self) -> np.ndarray:
        """The response, with missing values interpolated."""
        return interpolate_missing(self.data.frame[self.response].to_numpy())

    @property
    def quoted_name(self) -> str:
        return quote_name(self.response)

    @property
    def seasonal_period(self) -> int:
        """The frequency's seasonal period if two full cycles are observed, and otherwise 1."""
        period = self.data.frequency.seasonal_period
        return period if self.covered_row_count >= 2 * period else 1

    @property
    def short_period(self) -> int:
        return self.seasonal_period if self.seasonal_period <= _MAX_SHORT_PERIOD else 1

    @cached_property
    def fourier_orders(self) -> dict[str, int]:
        """K for each detected seasonality, by name, shortest first."""
        frequency, count = self.data.frequency, self.covered_row_count
        max_orders = _MAX_SUBDAILY_FOURIER_ORDERS if frequency.unit == "second" else _MAX_FOURIER_ORDERS
        y = np.log(self.y) if self.observations.min() > 0 else self.y
        orders: dict[str, int] = {}
        for name, min_cycle_count in _MIN_CYCLE_COUNTS.items():
            period = frequency.seasonal_periods.get(name, 0)
            if period >= 2 and count >= max(min_cycle_count * period, MIN_OBSERVATIONS):
                max_order = min(max_orders[name], int(period / 2), count // 4)
                if order := self._select_fourier_order(y, orders, name, max_order):
                    orders[name] = order
        return orders

    @cached_property
    def long_fourier_orders(self) -> dict[str, int]:
        """The `fourier_orders` of the seasonalities that seasonal ARIMA and dummies do not cover."""
        periods = self.data.frequency.seasonal_periods
        return {name: order for name, order in self.fourier_orders.items() if periods[name] != self.short_period}

    @cached_property
    def base_matrix(self) -> np.ndarray:
        """The design matrix of an intercept, a trend and the Fourier terms."""
        return self._build_matrix(self.fourier_orders)

    @cached_property
    def prefers_log(self) -> bool:
        if self.observations.min() <= 0 or len(self.observations) < MIN_OBSERVATIONS:
            return False
        deviances = []
        for y in (self.y, np.log(self.y)):
            prewhiten = fit_error_filter(y, self.base_matrix, self.short_period)
            errors = compute_residuals(prewhiten(y), prewhiten(self.base_matrix))
            deviances.append(compute_deviance(errors, y.std()))
        return bool(deviances[1] + self.compute_log_penalty(len(errors)) < deviances[0])

    @cached_property
    def prefers_logit(self) -> bool:
        return is_near_upper_limit(self.observations, self.data.get_unit(self.response), self.seasonal_period)

    def compute_log_penalty(self, row_count: int) -> float:
        """Return the log transform's Jacobian term for a deviance over the last `row_count` rows, plus the margin."""
        return float(2 * np.log(self.y[-row_count:]).sum() + _LOG_MARGIN)

    def build_spec(self, family: str, response: str, *terms: str, arguments: str = "") -> Spec:
        """Build every candidate and member. `arguments` follow the formula, as in 'family = "poisson"'."""
        if self.prefers_logit and family not in _UNTRANSFORMED_FAMILIES:
            response = f"scaled_logit({self.quoted_name})"
        formula = f"{response} ~ {' + '.join(terms)}" if terms else response
        spec = parse(f"{family}({formula}, {arguments})" if arguments else f"{family}({formula})")
        return self.conditions.add_exclusions(spec)

    def format_response(self, use_log: bool) -> str:
        return f"log({self.quoted_name})" if use_log else self.quoted_name

    def format_seasonal_terms(self) -> list[str]:
        """Return dummies for a short seasonal period, and Fourier terms for the others."""
        long_orders = self.long_fourier_orders
        return ["season()"] * (len(long_orders) < len(self.fourier_orders)) + self.format_fourier_terms(long_orders)

    def format_fourier_terms(self, orders: dict[str, int]) -> list[str]:
        default_name = get_default_seasonality(self.data.frequency) if len(self.fourier_orders) == 1 else None
        periods = {name: "" if name == default_name else f'period = "{name}", ' for name in orders}
        return [f"fourier({periods[name]}K = {order})" for name, order in orders.items()]

    def _build_matrix(self, orders: dict[str, int]) -> np.ndarray:
        terms = ["trend()", *(f'fourier(period = "{name}", K = {order})' for name, order in orders.items())]
        design = fit_design(parse(f"{self.quoted_name} ~ {' + '.join(terms)}"), self.data, self.row_count)
        return np.column_stack((np.ones(self.row_count), design.build_matrix(self.data, self.row_count)))

    def _select_fourier_order(self, y: np.ndarray, shorter_orders: dict[str, int], name: str, max_order: int) -> int:
        """Return the K from 0 to `max_order` that minimizes a criterion whose penalty is between AIC's and BIC's."""
        x = self._build_matrix(shorter_orders | {name: max_order})
        r = np.asarray(np.linalg.qr(fit_error_filter(y, x, 1)(np.column_stack((x, y))), mode="r"))
        if len(r) <= x.shape[1]:
            return 0
        rss = np.maximum(np.cumsum(r[::-1, -1] ** 2)[::-1], 1e-18 * (y @ y) + 1e-300)
        widths = np.minimum(self._build_matrix(shorter_orders).shape[1] + 2 * np.arange(max_order + 1), x.shape[1])
        return int(np.argmin(len(y) * np.log(rss[widths]) + 3 * widths * len(y) / (len(y) - widths - 1)))


def extract_features(data: Dataset, response: str, dismissals: tuple[Dismissal, ...] = ()) -> SeriesFeatures:
    """Raise Error unless `response` names a numeric column."""
    response = bind_columns(Spec("NAIVE", Name(str(response))), data).response
    conditions = detect_conditions(data, response, dismissals)
    data = conditions.mask_data(data)
    row_count = count_history_rows(data, response)
    recent = data.frame.iloc[max(row_count - _MAX_HISTORY_ROWS, 0) : row_count]
    return SeriesFeatures(
        data.replace_frame(recent.iloc[int(recent[response].notna().to_numpy().argmax()) :]), response, conditions
    )
