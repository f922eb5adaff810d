"""Fitting a spec with the family that it names."""

from dataclasses import replace

from tsdesk.data.dataset import Dataset
from tsdesk.formula.binding import bind_columns
from tsdesk.formula.model_definitions import get_definition, load_definitions
from tsdesk.formula.parser import parse
from tsdesk.formula.rewrite import get_max_fourier_orders
from tsdesk.formula.spec import Spec
from tsdesk.models.base import FittedModel
from tsdesk.models.fourier_selection import select_fourier_orders


def fit(data: Dataset, spec: str | Spec) -> FittedModel:
    """Fit the model that `spec` describes, such as "ARIMA(log(Sales) ~ Price + fourier(K = 2))"."""
    spec = bind_columns(parse(spec) if isinstance(spec, str) else spec, data)
    estimator = get_definition(spec.family).estimator
    max_orders = get_max_fourier_orders(spec, data.frequency)
    model: FittedModel = (
        select_fourier_orders(estimator, data, spec, max_orders) if max_orders else estimator(data, spec)
    )
    return replace(model, notes=(*model.transform.notes, *model.notes)) if model.transform.notes else model


def requires_jit(spec: Spec) -> bool:
    return get_definition(spec.family).precompile is not None or any(map(requires_jit, spec.members))


def precompile_kernels() -> None:
    for definition in load_definitions().values():
        if definition.precompile:
            definition.precompile()
