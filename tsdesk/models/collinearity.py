"""Detection of columns that are linear combinations of earlier columns, and so cannot be estimated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsdesk.formatting import format_list

_TOLERANCE = 1e-9
# A matrix can be nearly singular while every diagonal entry of R exceeds the tolerance, so R's inverse is bounded too.
_MAX_INVERSE_NORM = 1e11


@dataclass(frozen=True, eq=False)
class AliasedColumn:
    """A dropped column. The matrix times `null_vector` is zero on the fitted rows; `null_vector[column_index]` is 1."""

    column_index: int
    name: str
    null_vector: np.ndarray
    reason: str

    @property
    def note(self) -> str:
        return f"{self.name} was dropped because {self.reason}."


def compute_triangular_factor(x: np.ndarray) -> np.ndarray:
    """Return R of x = QR, which has the same linear dependencies and Gram matrix as `x`."""
    return np.asarray(np.linalg.qr(x, mode="r"))


def select_independent_columns(
    x: np.ndarray, names: Sequence[str], undifferenced: np.ndarray | None = None
) -> tuple[list[int], tuple[AliasedColumn, ...]]:
    """Return the indices of the independent columns of `x`, preferring earlier ones, and the aliased columns.

    If `x` is differenced, pass the original as `undifferenced`, so that rounding error counts as zero.
    """
    if x.shape[1] == 0:
        return [], ()
    column_norms = np.linalg.norm(x if undifferenced is None else undifferenced, axis=0)
    column_norms[column_norms == 0] = 1.0
    r = compute_triangular_factor(x / column_norms)
    has_full_rank = len(r) == len(names) and np.abs(np.diag(r)).min() > _TOLERANCE
    if has_full_rank and np.abs(np.linalg.inv(r)).max() < _MAX_INVERSE_NORM:
        return list(range(len(names))), ()
    independent_indices: list[int] = []
    aliased_columns = []
    # `basis` is orthonormal, and equals `r @ basis_weights`.
    basis, basis_weights = np.empty((len(r), 0)), np.empty((len(names), 0))
    for column_index, name in enumerate(names):
        residual, null_vector = r[:, column_index], np.eye(1, len(names), column_index)[0]
        for _ in range(2):  # Gram-Schmidt is accurate when done twice
            projections = basis.T @ residual
            residual, null_vector = residual - basis @ projections, null_vector - basis_weights @ projections
        if (norm := np.linalg.norm(residual)) > max(_TOLERANCE, np.abs(null_vector).max() / _MAX_INVERSE_NORM):
            independent_indices.append(column_index)
            basis, basis_weights = (
                np.column_stack((basis, residual / norm)),
                np.column_stack((basis_weights, null_vector / norm)),
            )
            continue
        if np.linalg.norm(r[:, column_index]) <= _TOLERANCE:
            null_vector[independent_indices] = 0.0
        null_vector[np.abs(null_vector) < _TOLERANCE] = 0.0
        collinear_names = [names[other] for other in independent_indices if abs(null_vector[other]) > 1e-7]
        reason = _describe_aliasing(collinear_names, is_differenced=undifferenced is not None)
        aliased_columns.append(
            AliasedColumn(column_index, name, null_vector * column_norms[column_index] / column_norms, reason)
        )
    return independent_indices, tuple(aliased_columns)


def _describe_aliasing(collinear_names: list[str], is_differenced: bool) -> str:
    if collinear_names:
        return f"{'after differencing ' if is_differenced else ''}it duplicates {format_list(collinear_names)}"
    return "differencing already removes it" if is_differenced else "it is zero in every fitted row"
