"""The default response and spec for newly opened data."""

from tsdesk.data.dataset import Dataset
from tsdesk.errors import Error
from tsdesk.formula.rewrite import build_term_call
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Name

# With more levels than this, Fourier terms are the default.
_MAX_SEASONAL_DUMMIES = 24


def guess_response(data: Dataset) -> str:
    """Return the first numeric column or, if the data ends with future rows, the first that is missing in them."""
    numeric_columns = [name for name, dtype in data.frame.dtypes.items() if dtype.kind == "f"]
    if not numeric_columns:
        raise Error("The data has no column of numbers to forecast. Change how it was imported, or open another file.")
    candidates = [name for name in numeric_columns if name not in data.known_predictors] or numeric_columns
    is_missing_at_end = data.frame.iloc[-1:].isna().iloc[0]
    ended_columns = (name for name in candidates if is_missing_at_end[name] and data.frame[name].notna().any())
    return str(next(ended_columns, candidates[0]))


def build_default_spec(data: Dataset, response: str | None = None) -> Spec:
    """Return a trend, with a seasonal term if the data has two periods. Keep `response` if it is a numeric column."""
    if response is None or response not in data.frame or data.frame[response].dtype != float:
        response = guess_response(data)
    terms, season = [build_term_call("trend")], data.frequency.seasonal_period
    if season > 1 and len(data.frame) >= 2 * season:
        terms.append(build_term_call("season") if season <= _MAX_SEASONAL_DUMMIES else build_term_call("fourier"))
    return Spec("TSLM", Name(response), tuple(terms))
