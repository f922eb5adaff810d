"""Text for the results of residual tests."""

from tsdesk import formatting
from tsdesk.stats.residual_tests import Alternative, ResidualTest, SkipReason, TestResult

ALTERNATIVE_NAMES = {
    Alternative.POSITIVE_AUTOCORRELATION: "Positive",
    Alternative.NEGATIVE_AUTOCORRELATION: "Negative",
    Alternative.VARIANCE_BY_PREDICTORS: "the predictors",
    Alternative.VARIANCE_BY_LEVEL: "the level",
    Alternative.VARIANCE_BY_TIME: "time",
    Alternative.RIGHT_SKEW: "skewed to the right",
    Alternative.LEFT_SKEW: "skewed to the left",
    Alternative.HEAVY_TAILS: "heavy tails",
    Alternative.LIGHT_TAILS: "light tails",
}
_SKIP_REASONS = {
    SkipReason.TOO_FEW_LAGS: "Needs more lags than the degrees of freedom subtracted.",
    SkipReason.TOO_FEW_ROWS: "Too few rows.",
    SkipReason.TOO_FEW_PAIRS: "Too few consecutive rows.",
    SkipReason.NO_VARIATION: "Too little variation to test.",
    SkipReason.NOT_LEAST_SQUARES: "For least squares only: see Ljung-Box.",
    SkipReason.DYNAMIC_MODEL: "Not valid with ARMA terms or response lags: see Ljung-Box.",
    SkipReason.EXACT_FIT: "Exact fit.",
    SkipReason.CONSTANT_RESIDUALS: "Constant residuals.",
}
# The templates for a result that is not significant, and for one that is.
_VERDICTS = {
    ResidualTest.LJUNG_BOX: ("No autocorrelation found.", "Autocorrelated, most at lag {peak[0]} ({peak[1]:z.2f})."),
    ResidualTest.BREUSCH_GODFREY: ("No autocorrelation found.", "Autocorrelated: use Newey-West errors."),
    ResidualTest.DURBIN_WATSON: ("No autocorrelation found at lag 1.", "{alternative} autocorrelation at lag 1."),
    ResidualTest.BREUSCH_PAGAN: (
        "No change in variance found with {alternative}.",
        "The variance changes with {alternative}.",
    ),
    ResidualTest.JARQUE_BERA: ("Consistent with a normal distribution.", "Not normal: {alternative}."),
}


def describe_verdict(result: TestResult) -> str:
    if result.skip_reason is not None:
        return _SKIP_REASONS[result.skip_reason]
    template = _VERDICTS[result.test][result.is_significant]
    return template.format(peak=result.peak, alternative=ALTERNATIVE_NAMES.get(result.alternative))


def format_setting(result: TestResult) -> str:
    """Return text such as "24 lags, 22 df"."""
    counts = (
        (result.lags, formatting.format_count(result.lags, "lag")),
        (result.degrees_of_freedom, f"{result.degrees_of_freedom:,} df"),
        (result.sample_size, f"{result.sample_size:,} sampled rows"),
    )
    return ", ".join(text for count, text in counts if count)


def format_p_value(p_value: float) -> str:
    """Return "p = 0.029" or "p < 0.001"."""
    return f"p {'' if p_value < 0.001 else '= '}{formatting.format_p_value(p_value)}"


def format_evidence(result: TestResult) -> str:
    return f"{result.test} {format_p_value(result.p_value)}"
