"""The decisions before the search: the seasonal period, the differences, and the candidate orders."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsdesk.errors import Error
from tsdesk.formatting import format_count
from tsdesk.formula.periods import compute_period_length
from tsdesk.models.arima.differenced import count_observed_by_season, estimate_missing_cost
from tsdesk.models.arima.kernel import Order
from tsdesk.models.arima.options import ArimaOptions
from tsdesk.models.differencing_reasons import describe_differencing
from tsdesk.models.training_data import TrainingData
from tsdesk.stats.arrays import difference_series
from tsdesk.stats.differencing import DifferencingSelection, select_difference_order, select_seasonal_order

# Holds a week of hours. A likelihood's cost grows with the period, and with missing values with its square.
_MAX_SEASONAL_PERIOD = 200
_MAX_MISSING_COST = 5e8  # a search then takes about a minute
_MAX_TERM_COUNT = 6
_RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class OrderSpace:
    """`orders` are the (p, q, P, Q) that the search may try, simplest first."""

    period: int
    d: int
    seasonal_d: int
    orders: tuple[Order, ...]
    reasons: tuple[str, ...]
    notes: tuple[str, ...]


def build_order_space(training_data: TrainingData) -> OrderSpace:
    options = training_data.spec.get_options(ArimaOptions)
    period = (
        round(compute_period_length(options.period, training_data.data.frequency))
        if options.period
        else training_data.data.frequency.seasonal_period
    )
    seasonal_restriction, notes = _find_seasonal_restriction(training_data, period)
    seasonal_ranges = [
        sorted(order or default)[: 1 if seasonal_restriction else None]
        for order, default in ((options.P, (0, 1, 2)), (options.D, (0, 1)), (options.Q, (0, 1, 2)))
    ]
    x = np.where(training_data.observed_mask[:, None], training_data.x, np.nan)
    residuals = _compute_ols_residuals(training_data)
    subject = " in what the regression leaves" if x.shape[1] else ""

    allowed_orders, restriction = _get_allowed_differences(training_data, x, seasonal_ranges[1], period)
    seasonal_d, seasonal_reason = _explain_order(
        select_seasonal_order(residuals, period, allowed_orders),
        options.D,
        seasonal_restriction or restriction,
        subject,
    )
    notes += _validate_season_coverage(training_data, period, seasonal_d)
    x, residuals = (difference_series(values, seasonal_d, period) for values in (x, residuals))
    allowed_orders, restriction = _get_allowed_differences(training_data, x, sorted(options.d or (0, 1, 2)), 1)
    d, reason = _explain_order(select_difference_order(residuals, allowed_orders), options.d, restriction, subject)

    reasons = [f"D = {seasonal_d}: {seasonal_reason}."] * (period > 1) + [f"d = {d}: {reason}."]
    return OrderSpace(
        period, d, seasonal_d, _enumerate_orders(training_data, seasonal_ranges, period), tuple(reasons), notes
    )


def _explain_order(
    selection: DifferencingSelection, requested_orders: Sequence[int] | None, restriction: str, subject: str
) -> tuple[int, str]:
    if requested_orders is not None and len(requested_orders) == 1:
        return selection.order, "the model states it"
    reason = describe_differencing(selection)
    findings = [f"{subject.strip()}, {reason}" if subject else reason] if reason else []
    return selection.order, "; ".join([*findings, restriction] if restriction else findings)


def _find_seasonal_restriction(training_data: TrainingData, period: int) -> tuple[str, tuple[str, ...]]:
    """Return why seasonal orders are excluded, or "", and notes for the user. Raise Error if the spec requires them."""
    options, frequency = training_data.spec.get_options(ArimaOptions), training_data.data.frequency
    parts = (options.P, options.D, options.Q)
    is_required = any(order is not None and min(order) > 0 for order in parts)
    if all(order == (0,) for order in parts):
        return "the model has no seasonal part", ()
    if period == 1:
        if is_required:
            raise Error(
                f"Seasonal orders need a period above 1, and {frequency} data has none of its own. Use PDQ(0, 0, 0), "
                "or state one, as in PDQ(1, 0, 0, period = 4)."
            )
        return "there is no season", ()
    observed_mask = training_data.observed_mask[np.argmax(training_data.observed_mask) :]
    if limit_message := _describe_exceeded_limit(
        observed_mask, period, max(min(order or (0,)) for order in (options.P, options.Q))
    ):
        period_text = f'"{options.period}"' if isinstance(options.period, str) else f"{options.period or period:g}"
        fourier = f"fourier(period = {period_text}, K = 5) + PDQ(0, 0, 0)"
        if is_required or options.period:
            raise Error(f"{limit_message} Use Fourier terms for the season instead: {fourier}.")
        return "the season is too long", (f"{limit_message} Fourier terms can describe the season: {fourier}.",)
    if len(observed_mask) <= 2 * period and not is_required:
        explanation = (
            f"it takes more than two full seasons ({2 * period:,} rows), and the data has {len(observed_mask):,}"
        )
        return "there are too few seasons", (f"No season could be estimated: {explanation}.",)
    return "", ()


def _describe_exceeded_limit(observed_mask: np.ndarray, period: int, seasonal_order: int) -> str:
    if period > _MAX_SEASONAL_PERIOD:
        return (
            f"A season of {period:,} periods is too long for seasonal ARIMA, which takes up to {_MAX_SEASONAL_PERIOD}."
        )
    if estimate_missing_cost(observed_mask, period * max(seasonal_order, 1)) > _MAX_MISSING_COST:
        missing_text = format_count(int((~observed_mask).sum()), "blank row")
        return f"A season of {period:,} periods is too long for seasonal ARIMA on so much data with {missing_text}."
    return ""


def _validate_season_coverage(training_data: TrainingData, period: int, seasonal_d: int) -> tuple[str, ...]:
    if not seasonal_d or training_data.observed_mask.all():
        return ()
    counts = count_observed_by_season(training_data.observed_mask, period)
    if ((counts > 0) & (counts < seasonal_d)).any():
        raise Error(
            f"Two seasonal differences need two values of {training_data.spec.response} in each season, and some have "
            "only one. Use PDQ(D = 1), or more data."
        )
    counts = counts + training_data.find_unmodeled_seasons(period)
    if counts.all():
        return ()
    first_label = training_data.data.frequency.format_label(
        training_data.data.get_index(period)[int(np.argmin(counts))]
    )
    others_text = f" and {format_count(n, 'other')}" if (n := int((counts == 0).sum()) - 1) else ""
    return (
        f"The season of {first_label}{others_text} is always blank, so its forecasts are a guess from its neighbours.",
    )


def _compute_ols_residuals(training_data: TrainingData) -> np.ndarray:
    """Return the OLS residuals of the response, with NaN on missing rows."""
    if not training_data.x.shape[1]:
        return training_data.z
    x, z = training_data.x[training_data.observed_mask], training_data.z[training_data.observed_mask]
    x, z = x - x.mean(axis=0), z - z.mean()
    x /= np.maximum(np.abs(x).max(axis=0), np.finfo(float).tiny)
    observed_residuals = z - x @ np.linalg.lstsq(x, z, rcond=_RELATIVE_TOLERANCE)[0]
    residuals = np.full(len(training_data.z), np.nan)
    residuals[training_data.observed_mask] = (
        0.0 if training_data.is_rounding_error(observed_residuals.std()) else observed_residuals
    )
    return residuals


def _get_allowed_differences(
    training_data: TrainingData, x: np.ndarray, orders: list[int], lag: int
) -> tuple[list[int], str]:
    """Return the `orders` that make no predictor constant (at least the first), and why the next is excluded."""
    if len(orders) == 1 or not x.shape[1]:
        return orders, ""
    magnitudes = np.fmax.reduce(np.abs(x), initial=0)
    varying_mask = ~_find_constant_columns(difference_series(x, orders[0], lag), magnitudes)
    for index, order in enumerate(orders[1:], 1):
        if (constant_mask := varying_mask & _find_constant_columns(difference_series(x, order, lag), magnitudes)).any():
            term = training_data.design.columns[int(np.argmax(constant_mask))].term
            return orders[:index], f"{'another' if order > 1 else 'a'} difference would turn {term} into a constant"
    return orders, ""


def _find_constant_columns(x: np.ndarray, magnitudes: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(x, initial=-np.inf) - np.fmin.reduce(x, initial=np.inf) <= _RELATIVE_TOLERANCE * magnitudes


def _enumerate_orders(training_data: TrainingData, seasonal_ranges: list[list[int]], period: int) -> tuple[Order, ...]:
    """Return the orders within the requested ranges that fit the data's length and have at most six terms.

    The limits apply only to terms that the search adds to the requested minimum.
    """
    options, row_count = training_data.spec.get_options(ArimaOptions), len(training_data.z)
    ranges = [sorted(options.p or range(6)), sorted(options.q or range(6)), seasonal_ranges[0], seasonal_ranges[2]]
    max_orders = (row_count // 3, row_count // 3, row_count // (3 * period), row_count // (3 * period))
    ranges = [
        [n for n in values if n <= max(max_count, values[0])]
        for values, max_count in zip(ranges, max_orders, strict=True)
    ]
    min_term_count = sum(values[0] for values in ranges)
    if (
        max(ranges[0][0] + period * ranges[2][0], ranges[1][0] + period * ranges[3][0]) >= row_count > 0
        and min_term_count
    ):
        raise Error(
            f"These orders reach back further than the {format_count(row_count, 'row')} of "
            f"{training_data.spec.response}. Use lower orders, or more data."
        )
    max_count = max(_MAX_TERM_COUNT, min_term_count)
    orders = {(p, q, sp, sq) for p, q, sp, sq in itertools.product(*ranges) if p + q + sp + sq <= max_count}
    # An explicit range may exceed the limit, with the other orders at their minimum.
    p, q, sp, sq = (values[0] for values in ranges)
    orders |= {(n, q, sp, sq) for n in ranges[0] if options.p} | {(p, n, sp, sq) for n in ranges[1] if options.q}
    return tuple(sorted(sorted(orders), key=sum))
