"""Validation and encoding of a predictor's future values, which may be numbers, text or logicals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tsdesk.errors import CellError
from tsdesk.formula.column_expressions import Floats
from tsdesk.formula.name_matching import match_level
from tsdesk.formula.term_context import format_level_advice

StepFormatter = Callable[[np.ndarray], str]


def encode_future_values(
    column: str,
    raw_values: ArrayLike | None,
    step_count: int,
    levels: tuple[str, ...] | None,
    format_steps: StepFormatter,
) -> Floats:
    """Return the first `step_count` values as numbers, or as indices in `levels`. `format_steps` labels steps in
    errors.
    """
    cells = np.atleast_1d(np.asarray([] if raw_values is None else raw_values))[..., :step_count]
    if levels is None and cells.dtype.kind in "fiub":
        values = cells.astype(float)
    else:
        codes, distinct = pd.factorize(cells.astype(object).ravel())
        encoded = [_encode_cell(cell, levels) for cell in distinct]
        if None in encoded:
            index = encoded.index(None)
            invalid_steps = find_flagged_steps((codes == index).reshape(cells.shape))
            raise CellError(
                _format_invalid_value(column, str(distinct[index]), levels, format_steps(invalid_steps)),
                (column,),
                int(invalid_steps[0]),
            )
        values = np.array([*encoded, np.nan], dtype=float)[codes].reshape(cells.shape)
    if values.shape[-1] < step_count or not np.isfinite(values).all():
        missing_steps = np.concatenate(
            [find_flagged_steps(~np.isfinite(values)), np.arange(values.shape[-1], step_count)]
        )
        message = f"The forecast needs a value of {column} for {format_steps(missing_steps)}. Give its future values."
        raise CellError(message, (column,), int(missing_steps[0]))
    return values


def find_flagged_steps(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(mask.any(axis=tuple(range(mask.ndim - 1))))


def _encode_cell(cell: Any, levels: tuple[str, ...] | None) -> float | None:
    text = str(cell).strip()
    if not text:
        return np.nan
    if levels is not None:
        level = match_level(str(cell), levels)
        if level is None and isinstance(cell, bool | np.bool_):
            level = match_level(str(int(cell)), levels)
        return None if level is None else levels.index(level)
    try:
        return float({"TRUE": "1", "FALSE": "0"}.get(text.upper(), text))
    except ValueError:
        return None


def _format_invalid_value(column: str, text: str, levels: tuple[str, ...] | None, periods: str) -> str:
    if levels is None:
        return f'{column} is "{text}" in {periods}, but it must be a number.'
    return (
        f'{column} is "{text}" in {periods}, a category that the model has never seen. '
        f"{format_level_advice(text, levels)}"
    )
