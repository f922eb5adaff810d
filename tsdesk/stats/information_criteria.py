"""Penalty terms of the information criteria. They are NaN where `row_count` is too small."""

import math


def compute_aicc_penalty(parameter_count: int, row_count: int) -> float:
    denominator = row_count - parameter_count - 1
    if denominator <= 0:
        return math.nan
    return 2 * parameter_count + 2 * parameter_count * (parameter_count + 1) / denominator


def compute_bic_penalty(parameter_count: int, row_count: int) -> float:
    return parameter_count * math.log(row_count) if row_count > 0 else math.nan
