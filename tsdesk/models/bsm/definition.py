"""The definition of the BSM family. Its estimator is imported on first use, because that loads numba."""

from tsdesk.data.dataset import Dataset
from tsdesk.formula.model_definitions import ModelDefinition
from tsdesk.formula.spec import Spec
from tsdesk.models.base import FittedModel


def _fit(data: Dataset, spec: Spec) -> FittedModel:
    from tsdesk.models.bsm.results import fit

    return fit(data, spec)


def _precompile() -> None:
    from tsdesk.models.bsm.results import precompile_kernel

    precompile_kernel()


BSM = ModelDefinition(
    name="BSM",
    title="Structural model",
    summary="A level, a slope, a cycle and a season, averaged over how fast each of them may change.",
    example="BSM(sqrt(y))",
    estimator=_fit,
    estimation_method="Kalman filters for 128 sets of variances, averaged with weights from their recent likelihood.",
    precompile=_precompile,
    complementary_family="ARIMA",
)
