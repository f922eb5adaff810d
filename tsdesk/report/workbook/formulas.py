"""Cell formulas for terms and inverse transforms. Every formula can be nested in another without brackets."""

import math
from collections.abc import Callable, Sequence

from tsdesk.errors import Error
from tsdesk.formula.column_expressions import (
    ColumnExpression,
    ColumnReference,
    EvaluationContext,
    Lagged,
)
from tsdesk.formula.logit_transform import LogitTransform
from tsdesk.formula.transforms import MAX_LOG_VARIANCE, Transform

# Excel's limit.
_MAX_FORMULA_LENGTH = 8192


def format_cell_literal(value: float) -> str:
    if not math.isfinite(value):
        return "NA()"
    text = _format_digits(value)
    return f"({text})" if value < 0 else text


def _format_digits(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0").upper()


def _format_array(values: Sequence[float]) -> str:
    return f"{{{','.join(map(_format_digits, values))}}}"


def has_inputs(expression: ColumnExpression) -> bool:
    return any(True for _ in expression.list_dependencies())


class FormulaTranslator:
    """`get_address(column, step)` returns the cell of a predictor's value or category code. Step 0 is the origin."""

    def __init__(self, context: EvaluationContext, steps: range, get_address: Callable[[str, int], str]) -> None:
        self._context, self._steps, self._get_address = context, steps, get_address
        # For each expression that has a column of its own, the function from a step to its cell.
        self.intermediate_addresses: dict[ColumnExpression, Callable[[int], str]] = {}

    def translate_expression(self, expression: ColumnExpression, step: int) -> str:
        text = (
            self._build_formula(expression, step)
            if has_inputs(expression)
            else format_cell_literal(self._evaluate_date_term(expression, step))
        )
        if len(text) > _MAX_FORMULA_LENGTH:
            raise Error("one of its terms is too long for a cell")
        return text

    def _evaluate_date_term(self, expression: ColumnExpression, step: int) -> float:
        """Evaluate an expression that depends only on the date."""
        origin, steps = self._context.origin, self._steps if step in self._steps else range(step, step + 1)
        return float(
            self._context.evaluate_cached(expression, origin + steps.start, origin + steps.stop)[step - steps.start]
        )

    def _build_formula(self, expression: ColumnExpression, step: int) -> str:
        if isinstance(expression, ColumnReference):
            return self._get_address(expression.name, step)
        if self.intermediate_addresses and (get_address := self.intermediate_addresses.get(expression)):
            return get_address(step)
        if isinstance(expression, Lagged):
            return self.translate_expression(expression.inner, step - expression.lag)
        if (formula := expression.get_cell_formula()) is None:
            raise Error("one of its terms has no cell formula")
        operands = [self.translate_expression(operand, step) for operand in formula.operands]
        constants = (
            _format_array(value) if isinstance(value, tuple) else format_cell_literal(value)
            for value in formula.constants
        )
        array = _format_array([value for value in formula.constants if not isinstance(value, tuple)])
        return formula.template.format(*operands, *constants, operands=",".join(operands), array=array)


def build_median_formula(transform: Transform, z: str) -> str:
    return _invert_affine(transform, _invert_power(transform, _format_quotient(z, transform.gain)))


def build_mean_formula(transform: Transform, z: str, variance: str, points: str, weights: str) -> str:
    """Mirror `Transform.compute_mean`. `points` and `weights` are the ranges of its quadrature rule."""
    w, variance, lam = _format_quotient(z, transform.gain), _format_quotient(variance, transform.gain**2), transform.lam
    if lam == 0:
        return _invert_affine(transform, f"EXP({w}+MIN({variance},{format_cell_literal(MAX_LOG_VARIANCE)})/2)")
    integral = f"SUMPRODUCT({weights}*{_invert_power(transform, f'({w}+SQRT({variance})*{points})')})"
    if isinstance(transform, LogitTransform):
        return _invert_affine(transform, integral)
    root, slope = (w, 1.0) if transform.kind == "sqrt" else (f"({format_cell_literal(lam)}*{w}+1)", lam)
    curvature = format_cell_literal(slope**2 * (1 - lam) / (2 * lam**2))
    taylor = f"{_invert_power(transform, w)}*(1+{variance}*{curvature}/{root}^2)"
    if lam < 0:
        return _invert_affine(transform, f"IF({root}>0,{taylor},NA())")
    return _invert_affine(
        transform, f"IF({root}>{format_cell_literal(2 * slope)}*SQRT({variance}),{taylor},{integral})"
    )


def _invert_power(transform: Transform, w: str) -> str:
    if transform.is_linear:
        return w
    if isinstance(transform, LogitTransform):  # TANH cannot overflow, unlike EXP.
        lower, width = map(format_cell_literal, (transform.lower, transform.upper - transform.lower))
        return f"({lower}+{width}*(1+TANH({w}/2))/2)"
    if transform.lam == 0:
        return f"EXP({w})"
    root = w if transform.kind == "sqrt" else f"({format_cell_literal(transform.lam)}*{w}+1)"
    power = format_cell_literal(1 / transform.lam)
    # The second is MAX(root, 0), in a form that also works on a range.
    return f"(SIGN({root})*ABS({root})^{power})" if transform.is_signed else f"((({root}+ABS({root}))/2)^{power})"


def _invert_affine(transform: Transform, x: str) -> str:
    return _format_quotient(f"({x}-{format_cell_literal(transform.shift)})" if transform.shift else x, transform.scale)


def _format_quotient(x: str, divisor: float) -> str:
    return x if divisor == 1 else f"({x}/{format_cell_literal(divisor)})"
