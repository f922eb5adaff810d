"""First-order linear recurrences, such as exponential smoothing with a gain that varies by row."""

import numpy as np


def solve_recurrence(weights: np.ndarray | float, inputs: np.ndarray, initial: np.ndarray | float) -> np.ndarray:
    """Return s, one row longer than `inputs`, where s[0] = initial and s[t + 1] = weights[t] s[t] + inputs[t].

    Each column of a 2-D `inputs` is a separate recurrence. Together they are one bidiagonal system.
    """
    from scipy.linalg.lapack import dtbtrs

    bands = np.ones((2, len(inputs) + 1), order="F")
    bands[1, :-1] = -weights
    right_side = np.empty((len(inputs) + 1, *inputs.shape[1:]), order="F")
    right_side[0], right_side[1:] = initial, inputs
    return np.asarray(dtbtrs(bands, right_side, uplo="L", diag="U", overwrite_b=True)[0])
