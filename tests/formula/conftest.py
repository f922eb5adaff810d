import random

import pandas as pd
import pytest

from tsdesk.formula.design import fit_design
from tsdesk.formula.parser import parse
from tsdesk.formula.term_registry import load_terms


@pytest.fixture(scope="session")
def columns():
    """The design matrix of a spec as a frame, by column name and period."""

    def build_frame(text, data, rows=None):
        rows = rows or len(data.frame)
        design = fit_design(parse(text), data, min(rows, len(data.frame)))
        names = [column.name for column in design.columns]
        return pd.DataFrame(design.build_matrix(data, rows), index=data.get_index(rows), columns=names)

    return build_frame


@pytest.fixture(scope="session")
def random_specs():
    """Seeded texts that are well bracketed and often valid, on the columns y, x, z, d (text) and b (logical)."""
    atoms = ["x", "x", "z", "d", "b", "y", "0", "1", "2", "-1", "0.5", '"a"', "TRUE", "1e140"]
    values = {
        "number": ["0", "0.5", "-1", "2"],
        "numbers": ["0.5", "c(2, -1, 5)"],
        "whole": ["0", "1", "2", "3"],
        "wholes": ["1", "0:2", "c(1, 3)", "40"],
        "period": ['"year"', '"week"', '"day"', '"month"', '"2 years"', "4", "2.5", "1"],
        "date": ['"2000-06"', "1999", '"2000-01-03 04:00"', '"soon"', '"9999"'],
        "dates": ['"2000-06"', '"2001 Q1"', 'c("2000-01-05", "2030")', "0001-01-01"],
        "flag": ["TRUE", "FALSE"],
        "text": ['"a"', '"AU"', '"VIC"', '"Dec"', "1"],
    }
    operators = ["+", "+", "-", "*", ":", "/", "^", "==", "!=", ">", "&", "|", "%in%", "%%", "="]

    def generate_argument(generator, parameter, depth):
        if parameter.kind == "series":
            return generate_expression(generator, depth)
        candidates = values.get(parameter.kind) or [f'"{code}"' for code, _ in parameter.choices]
        return f"{parameter.name} = {generator.choice(candidates)}"

    def generate_expression(generator, depth):
        draw = generator.random()
        if depth == 0 or draw < 0.25:
            return generator.choice(atoms)
        if draw < 0.7:
            entry = generator.choice(list(load_terms().values()))
            parameters = [p for p in entry.parameters if p.is_required or generator.random() < 0.4]
            return f"{entry.name}({', '.join(generate_argument(generator, p, depth - 1) for p in parameters)})"
        if draw < 0.75:
            return f"({generator.choice('-!')}{generate_expression(generator, depth - 1)})"
        left, right = (generate_expression(generator, depth - 1) for _ in range(2))
        text = f"{left} {generator.choice(operators)} {right}"
        return f"({text})" if generator.random() < 0.7 else text

    def generate_specs(count, seed=0):
        generator = random.Random(seed)
        for _ in range(count):
            left = generator.choice(
                ["y", "y", "y", "y", "log(y)", "box_cox(y)", "y / 10", generate_expression(generator, 2)]
            )
            right = " + ".join(generate_expression(generator, 3) for _ in range(generator.choice([1, 1, 2])))
            yield f"{generator.choice(['TSLM', 'ARIMA'])}({left} ~ {right})"

    return generate_specs
