"""Validation of spec text during editing, without fitting the model."""

import re
from typing import NamedTuple

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error, SpecError
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.design import fit_design
from tsdesk.formula.exclusions import mask_response, validate_closures
from tsdesk.formula.grammar import MAX_LENGTH, QUOTED_NAME, STRING
from tsdesk.formula.parser import parse
from tsdesk.formula.rewrite import get_max_fourier_orders, resolve_fourier_orders
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import WORD_CHARACTER, FixableSpecError, quote_name
from tsdesk.formula.transforms import fit_transform

# Above these sizes the values are left for the fit to check, so that typing never waits.
_MAX_VALIDATED_ROWS = 100_000
_MAX_VALIDATED_CELLS = 300_000


class SpecValidation(NamedTuple):
    """`spec` is set whenever the text parses, even if it has an `error` on this data."""

    spec: Spec | None
    error: SpecError | None


def validate_spec_text(text: str, data: Dataset) -> SpecValidation:
    validation = _validate_text(text, data)
    if (
        validation.error
        and (fixed_text := _quote_column_names(text, data)) != text
        and not _validate_text(fixed_text, data).error
    ):
        message = "A column's name that has signs or brackets in it goes between backticks (`)."
        return SpecValidation(None, FixableSpecError(message, *_compute_replacement(text, fixed_text)))
    return validation


def _validate_text(text: str, data: Dataset) -> SpecValidation:
    spec = None
    try:
        spec = parse(text)
        spec = bind_columns(spec, data)
        for model in (spec.members or (spec,)) if len(data.frame) <= _MAX_VALIDATED_ROWS else ():
            _validate_values(model, data)
    except SpecError as error:
        return SpecValidation(spec, error)
    except Error as error:
        return SpecValidation(spec, SpecError(str(error), 0, len(text)))
    return SpecValidation(spec, None)


def _validate_values(spec: Spec, data: Dataset) -> None:
    validate_closures(spec, data)
    last_index = data.frame[spec.response].last_valid_index()
    data = mask_response(data, spec.response, spec.exclusions)
    fit_transform(spec, data)
    row_count = len(data.frame) if last_index is None else data.get_row_index(last_index) + 1
    design = fit_design(
        resolve_fourier_orders(spec, [1] * len(get_max_fourier_orders(spec, data.frequency))), data, row_count
    )
    if row_count * len(design.columns) <= _MAX_VALIDATED_CELLS:
        design.build_matrix(data, row_count)


def _quote_column_names(text: str, data: Dataset) -> str:
    """Put backticks around each unquoted column name that needs them."""
    special_names = sorted(
        (name for name in data.frame.columns if quote_name(name) != name and name in text), key=len, reverse=True
    )
    if not special_names or len(text) > MAX_LENGTH:
        return text
    names = "|".join(map(re.escape, special_names))
    pattern = f"(?<!{WORD_CHARACTER})({names})(?!{WORD_CHARACTER})|{STRING}|{QUOTED_NAME}"
    return re.sub(pattern, lambda name_match: quote_name(name_match[1]) if name_match[1] else name_match[0], text)


def _compute_replacement(text: str, fixed_text: str) -> tuple[int, int, str]:
    """Return the span of `text` that differs from `fixed_text`, and its replacement."""
    start = next(
        (index for index, (old, new) in enumerate(zip(text, fixed_text, strict=False)) if old != new), len(text)
    )
    pairs = zip(text[start:][::-1], fixed_text[::-1], strict=False)
    suffix_length = next((index for index, (old, new) in enumerate(pairs) if old != new), len(text) - start)
    return start, len(text) - suffix_length, fixed_text[start : len(fixed_text) - suffix_length]
