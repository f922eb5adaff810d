"""The options of the GLM family."""

from dataclasses import dataclass

from tsdesk.formula.spec import ModelOptions

FAMILY_LABELS = {"negative_binomial": "Negative binomial", "poisson": "Poisson"}
LEVEL_LABELS = {"fixed": "Fixed", "adaptive": "Adaptive", "damped": "Damped"}


@dataclass(frozen=True)
class GlmOptions(ModelOptions):
    """A `level` of None is adaptive or damped, whichever has the lower AICc."""

    family: str = "negative_binomial"
    level: str | None = None

    def describe(self, constant: bool | None) -> str:
        return f"{FAMILY_LABELS[self.family]}, {self.level or 'automatic'} level" + ", no constant" * (
            constant is False
        )
