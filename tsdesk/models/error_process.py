"""The state of a regression's ARIMA errors at the end of the history, and its forecast."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_BLOCK_SIZE = 32


@dataclass(frozen=True, eq=False)
class ErrorProcess:
    """u[t] = ar[0] u[t-1] + ... + e[t] + ma[0] e[t-1] + ..., with the differences multiplied into `ar`.

    The states are in Harvey's form, predicted for the first future period, so `apply_ar_filter(ar, state)` is the
    forecast. `state` is the regression error's. `column_states` holds the state that the same filter reaches on each
    regression column, aliased ones included. `state_covariance_factor` times its transpose is the covariance of the
    state, in the response's transformed units, without the first future innovation.
    """

    ar: np.ndarray
    ma: np.ndarray
    state: np.ndarray
    column_states: np.ndarray
    state_covariance_factor: np.ndarray


def build_white_noise(column_count: int) -> ErrorProcess:
    return ErrorProcess(np.empty(0), np.empty(0), np.empty(0), np.empty((0, column_count)), np.empty((0, 0)))


def apply_ar_filter(ar: np.ndarray, inputs: np.ndarray, length: int) -> np.ndarray:
    """Return output[t] = inputs[t] + ar[0] output[t-1] + ... for `length` rows, padding `inputs` with zeros."""
    ar = np.trim_zeros(ar[: length - 1], "b")
    max_lag, block_size = len(ar), min(length, _BLOCK_SIZE)
    output = np.zeros((max_lag + length, *inputs.shape[1:]))
    output[max_lag : max_lag + len(inputs)] = inputs[:length]
    if not max_lag:
        return output
    # Solve by blocks. The columns of `weights` are the `max_lag` rows before the block, then the block's rows.
    padded = np.concatenate((np.zeros(block_size - 1), ar[::-1], np.zeros(block_size)))
    weights = sliding_window_view(padded, max_lag + block_size)[::-1]
    history_weights, block_weights = (
        weights[:, :max_lag].copy(),
        np.tril(np.linalg.inv(np.eye(block_size) - weights[:, max_lag:])),
    )
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(max_lag, max_lag + length, block_size):
            block = output[start : start + block_size]
            row_count = len(block)
            block[:] = block_weights[:row_count, :row_count] @ (
                block + history_weights[:row_count] @ output[start - max_lag : start]
            )
    return output[max_lag:]


@dataclass(frozen=True, eq=False)
class ErrorForecast:
    """The forecasts of the error and of each column, the weights of future innovations, and the state's loadings."""

    errors: np.ndarray
    columns: np.ndarray
    psi: np.ndarray
    loadings: np.ndarray


@lru_cache(maxsize=16)
def forecast_error_process(process: ErrorProcess, horizon: int) -> ErrorForecast:
    """Return the part of a forecast that is independent of the scenario."""
    states = np.column_stack((process.state, process.column_states, process.state_covariance_factor))
    forecasts = apply_ar_filter(process.ar, states, horizon)
    split_index = 1 + process.column_states.shape[1]
    psi = apply_ar_filter(process.ar, np.concatenate(([1.0], process.ma)), horizon)
    return ErrorForecast(forecasts[:, 0], forecasts[:, 1:split_index], psi, forecasts[:, split_index:])
