"""A model's coefficient inference together with its text: the result of `tsdesk.details`."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tsdesk.analysis.inference.coefficient_inference import CoefficientInference, infer_coefficients
from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.models.base import FittedModel
from tsdesk.models.coefficients import Coefficients
from tsdesk.presentation.text.effect_sizes import describe_effect, describe_effect_scale
from tsdesk.presentation.text.interpretation import CoefficientInterpreter


@dataclass(frozen=True, eq=False)
class InterpretedCoefficients:
    """Coefficients, each with a sentence that interprets it."""

    coefficients: Coefficients
    interpretations: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ModelDetails:
    """`error_note` names the method of the standard errors, and `caveat` the assumptions of the interpretations."""

    inference: CoefficientInference
    terms: InterpretedCoefficients
    totals: InterpretedCoefficients
    error_note: str
    caveat: str

    @property
    def collinearity_warning(self) -> str:
        if not (names := self.inference.collinear_names):
            return ""
        max_vif = format_number(max(self.inference.vif[name] for name in names), 3)
        return (
            f"{format_list(names, 3)} move closely together (VIF up to {max_vif}), so their separate effects "
            f"are uncertain."
        )

    @property
    def with_totals(self) -> InterpretedCoefficients:
        """The terms followed by the lag totals, with a diagonal covariance matrix."""
        terms, totals = self.terms.coefficients, self.totals.coefficients
        names = (*terms.names, *(f"Total: {name}" for name in totals.names))
        covariance = np.diag(np.append(terms.std_errors, totals.std_errors) ** 2)
        coefficients = Coefficients(
            names, np.append(terms.estimates, totals.estimates), covariance, terms.degrees_of_freedom
        )
        return InterpretedCoefficients(coefficients, self.terms.interpretations + self.totals.interpretations)

    @property
    def frame(self) -> pd.DataFrame:
        estimates = self.with_totals
        table = pd.DataFrame.from_dict(estimates.coefficients.to_dict(), orient="index").rename_axis("term")
        vif = [self.inference.vif.get(name, np.nan) for name in table.index]
        return table.assign(VIF=vif, reading=estimates.interpretations)


def build_model_details(fit: FittedModel, errors: str = "classical", lags: int | None = None) -> ModelDetails:
    return _describe_inference(fit, infer_coefficients(fit, errors, lags))


def build_basic_details(fit: FittedModel) -> ModelDetails:
    """Return the details that need no pass over the data: classical standard errors, without VIFs."""
    return _describe_inference(fit, infer_coefficients(fit, include_vif=False))


def _describe_inference(model: FittedModel, inference: CoefficientInference) -> ModelDetails:
    coefficients, total_coefficients = inference.coefficients, inference.total_coefficients
    estimates = dict(zip(coefficients.names, coefficients.estimates.tolist(), strict=True))
    sentences, total_sentences, caveat = {}, [], ""
    if model.regression:
        interpreter = CoefficientInterpreter(model.regression, estimates)
        sentences = interpreter.interpret_coefficients(inference.seasonal_effects, inference.spline_effects)
        total_estimates = total_coefficients.estimates.tolist()
        total_sentences = list(map(interpreter.interpret_total, inference.lag_totals, total_estimates, strict=True))
        if model.spec.columns:
            caveat = "Each reading holds the other terms fixed, and shows a link, not a cause."
    interpret = partial(model.interpret_parameter, describe_change=partial(describe_effect, model))
    return ModelDetails(
        inference,
        InterpretedCoefficients(
            coefficients, tuple(sentences.get(name) or interpret(name, x) for name, x in estimates.items())
        ),
        InterpretedCoefficients(total_coefficients, tuple(total_sentences)),
        _describe_standard_errors(model, inference),
        f"{caveat} {describe_effect_scale(model)}".strip(),
    )


def _describe_standard_errors(model: FittedModel, inference: CoefficientInference) -> str:
    if (lag_count := inference.newey_west_lag_count) is not None:
        return f"Newey-West standard errors allow for autocorrelation over {format_count(lag_count, 'lag')}."
    if inference.error_kind == "HC3":
        return "HC3 standard errors allow for an uneven spread."
    return model.standard_error_note
