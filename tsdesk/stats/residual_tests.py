"""Hypothesis tests of residuals. A NaN residual keeps its position in time.

Each row of a `basis` is one orthonormal regressor of the model.
"""

import math
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from numbers import Integral

import numpy as np

from tsdesk.errors import Error
from tsdesk.stats.autocorrelation import Correlogram
from tsdesk.stats.regression import fit_ols, select_auxiliary_rows

SIGNIFICANCE_LEVEL = 0.05
_MAX_BREUSCH_GODFREY_LAGS = 24


class ResidualTest(StrEnum):
    LJUNG_BOX = "Ljung-Box"
    BREUSCH_GODFREY = "Breusch-Godfrey"
    DURBIN_WATSON = "Durbin-Watson"
    BREUSCH_PAGAN = "Breusch-Pagan"
    JARQUE_BERA = "Jarque-Bera"


class Alternative(Enum):
    """The alternative hypothesis that a statistic points to, whether or not it is significant."""

    AUTOCORRELATION = auto()
    POSITIVE_AUTOCORRELATION = auto()
    NEGATIVE_AUTOCORRELATION = auto()
    VARIANCE_BY_PREDICTORS = auto()
    VARIANCE_BY_LEVEL = auto()
    VARIANCE_BY_TIME = auto()
    RIGHT_SKEW = auto()
    LEFT_SKEW = auto()
    HEAVY_TAILS = auto()
    LIGHT_TAILS = auto()


class SkipReason(Enum):
    TOO_FEW_LAGS = auto()
    TOO_FEW_ROWS = auto()
    TOO_FEW_PAIRS = auto()
    NO_VARIATION = auto()
    NOT_LEAST_SQUARES = auto()
    DYNAMIC_MODEL = auto()
    EXACT_FIT = auto()
    CONSTANT_RESIDUALS = auto()


@dataclass(frozen=True)
class TestResult:
    """A test that was not run has a `skip_reason` and NaN figures. Counts that do not apply are 0.

    `peak` is the lag and value of the largest autocorrelation. `sample_size` is set if only a sample was used.
    """

    test: ResidualTest
    statistic: float = math.nan
    p_value: float = math.nan
    alternative: Alternative = Alternative.AUTOCORRELATION
    lags: int = 0
    degrees_of_freedom: int = 0
    sample_size: int = 0
    peak: tuple[int, float] | None = None
    skip_reason: SkipReason | None = None

    @property
    def is_available(self) -> bool:
        return math.isfinite(self.p_value)

    @property
    def is_significant(self) -> bool:
        return self.p_value < SIGNIFICANCE_LEVEL


def compute_chi_squared_p_value(statistic: float, degrees_of_freedom: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(degrees_of_freedom, max(statistic, 0.0)))


def run_ljung_box_test(correlogram: Correlogram, lags: int | None = None, parameter_count: int = 0) -> TestResult:
    """Test the first `lags` autocorrelations, subtracting `parameter_count` degrees of freedom."""
    if not isinstance(parameter_count, Integral) or parameter_count < 0:
        raise Error(f"dof={parameter_count!r} must be an integer of 0 or more.", code="invalid_dof")
    lags = correlogram.get_default_test_lags(parameter_count) if lags is None else lags
    if not isinstance(lags, Integral) or not 1 <= lags <= len(correlogram.acf):
        raise Error(f"lags={lags!r} must be an integer from 1 to {len(correlogram.acf):,}.", code="invalid_lags")
    test, acf = ResidualTest.LJUNG_BOX, correlogram.acf[:lags]
    if (degrees_of_freedom := int(np.isfinite(acf).sum()) - parameter_count) < 1:
        return TestResult(test, skip_reason=SkipReason.TOO_FEW_LAGS)
    statistic, peak_index = float(correlogram.ljung_box_statistics[lags - 1]), int(np.nanargmax(np.abs(acf)))
    p_value = compute_chi_squared_p_value(statistic, degrees_of_freedom)
    peak = peak_index + 1, float(acf[peak_index])
    return TestResult(test, statistic, p_value, lags=lags, degrees_of_freedom=degrees_of_freedom, peak=peak)


def run_breusch_godfrey_test(residuals: np.ndarray, basis: np.ndarray, lags: int) -> TestResult:
    """Regress the residuals on `basis` and on their own lags, with zero for a missing lag.

    This equals statsmodels' `acorr_breusch_godfrey`, which takes lags across missing rows and is 3 to 5 times slower.
    """
    test, lags = ResidualTest.BREUSCH_GODFREY, min(lags, _MAX_BREUSCH_GODFREY_LAGS)
    rows = select_auxiliary_rows(np.isfinite(residuals), len(basis) + lags)
    if len(rows) < len(basis) + lags + 3:
        return TestResult(test, skip_reason=SkipReason.TOO_FEW_ROWS)
    padded = np.concatenate((np.zeros(lags), np.nan_to_num(residuals)))
    table, regressors = padded[lags + rows[:, None] - np.arange(lags + 1)], basis[:, rows].T
    table -= regressors @ np.linalg.lstsq(regressors.T @ regressors, regressors.T @ table)[0]
    statistic = len(rows) * float(fit_ols(table[:, 0], table[:, 1:]).rsquared)
    p_value = compute_chi_squared_p_value(statistic, lags)
    return TestResult(test, statistic, p_value, lags=lags, sample_size=_get_sample_size(rows, residuals))


def run_durbin_watson_test(residuals: np.ndarray, basis: np.ndarray) -> TestResult:
    """Test adjacent observed pairs. The p-value is two-sided, from a normal with the statistic's exact mean.

    The statistic equals statsmodels' `durbin_watson`, which has no p-value and rejects missing values.
    """
    test, differences = ResidualTest.DURBIN_WATSON, np.diff(residuals)
    pair_mask = np.isfinite(differences)
    observed_count, pair_count = int(np.isfinite(residuals).sum()), int(pair_mask.sum())
    if pair_count < 3:
        return TestResult(test, skip_reason=SkipReason.TOO_FEW_PAIRS)
    scale = (observed_count - 1) / pair_count
    statistic = float(np.nansum(differences**2) / np.nansum(residuals**2)) * scale
    trace = sum(float(np.sum(np.diff(regressor) ** 2, where=pair_mask)) for regressor in basis)
    expected = (2 * pair_count - trace) / (observed_count - len(basis)) * scale
    alternative = Alternative.POSITIVE_AUTOCORRELATION if statistic < expected else Alternative.NEGATIVE_AUTOCORRELATION
    return TestResult(test, statistic, math.erfc(abs(statistic - expected) * math.sqrt(pair_count / 8)), alternative)


def run_breusch_pagan_test(residuals: np.ndarray, regressors: np.ndarray, alternative: Alternative) -> TestResult:
    """Run Koenker's version, which regresses the squared residuals on the rows of `regressors`."""
    from statsmodels.stats.diagnostic import het_breuschpagan

    test, rows = ResidualTest.BREUSCH_PAGAN, select_auxiliary_rows(np.isfinite(residuals), len(regressors) + 1)
    x = regressors[:, rows].T
    x = x / np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    x -= x.mean(axis=0)
    # statsmodels counts every column as a degree of freedom, so reduce them to full rank without the constant.
    eigenvalues, eigenvectors = np.linalg.eigh(x.T @ x)
    x = x @ (eigenvectors[:, eigenvalues > 1e-14] / np.sqrt(eigenvalues[eigenvalues > 1e-14]))
    if not 0 < (rank := x.shape[1]) < len(rows) - 2 or np.ptp(np.abs(residuals[rows])) < 1e-9:
        return TestResult(test, skip_reason=SkipReason.NO_VARIATION)
    statistic, p_value, *_ = map(float, het_breuschpagan(residuals[rows], np.column_stack((np.ones(len(rows)), x))))
    sample_size = _get_sample_size(rows, residuals)
    return TestResult(test, statistic, p_value, alternative, degrees_of_freedom=rank, sample_size=sample_size)


def run_jarque_bera_test(residuals: np.ndarray) -> TestResult:
    from statsmodels.stats.stattools import jarque_bera

    observed = residuals[np.isfinite(residuals)]
    statistic, p_value, skewness, kurtosis = map(float, jarque_bera(observed - observed.mean()))
    # The statistic is proportional to the sum of these two terms.
    if skewness**2 > (kurtosis - 3) ** 2 / 4:
        alternative = Alternative.RIGHT_SKEW if skewness > 0 else Alternative.LEFT_SKEW
    else:
        alternative = Alternative.HEAVY_TAILS if kurtosis > 3 else Alternative.LIGHT_TAILS
    return TestResult(ResidualTest.JARQUE_BERA, statistic, p_value, alternative, degrees_of_freedom=2)


def _get_sample_size(rows: np.ndarray, residuals: np.ndarray) -> int:
    return len(rows) if len(rows) < np.isfinite(residuals).sum() else 0
