"""Coding of a spec's terms as design columns, with R's rules for interactions and contrasts."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from tsdesk.formula.column_expressions import ColumnExpression, Computed, Constant, Dummy, multiply_operands
from tsdesk.formula.design_column import DesignColumn
from tsdesk.formula.interactions import build_interaction, expand_term
from tsdesk.formula.model_definitions import get_definition
from tsdesk.formula.response_lags import build_response_lag_factors, uses_response
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Name, Node, format_term, is_condition
from tsdesk.formula.term_context import LOGICAL_LEVELS, MAX_COLUMNS, Factor, TermContext, build_column_limit_error
from tsdesk.formula.term_registry import get_term
from tsdesk.formula.transforms import fit_transform

_GROUP_PRECEDENCE = ("own", "predictor", "event", "calendar", "season", "trend")


class ImpliedEffect(NamedTuple):
    """The level without a column, where effects sum to zero: its effect is minus the sum of `columns`' effects."""

    name: str
    level: str
    columns: tuple[str, ...]


class _CodedFactor(NamedTuple):
    """One factor of one design column."""

    label: str
    column_expression: ColumnExpression
    level: str | None = None
    baseline: str | None = None
    coding: str | None = None


class _FactorProduct(NamedTuple):
    """A main effect or an interaction of factors."""

    term: Node
    factors: tuple[Factor, ...]


class CodedTerms(NamedTuple):
    columns: tuple[DesignColumn, ...]
    implied: tuple[ImpliedEffect, ...]
    no_intercept: bool


def code_terms(spec: Spec, context: TermContext) -> CodedTerms:
    products = _build_products(spec, context)
    categorical_effects = [product for product in products if len(product.factors) == 1 and product.factors[0].levels]
    fully_coded = _find_fully_coded_factor(spec, categorical_effects)
    columns: dict[ColumnExpression, DesignColumn] = {}
    implied = []
    earlier_products: list[set[ColumnExpression]] = []
    for product in products:
        coded_factors = [
            _code_factor(
                factor,
                product is fully_coded or not _has_margin(factor, product, earlier_products),
                len(product.factors) > 1,
            )
            for factor in product.factors
        ]
        if len(columns) + math.prod(map(len, coded_factors)) > MAX_COLUMNS:
            raise build_column_limit_error(product.term)
        new_columns = [
            _build_column(product, combination[::-1]) for combination in itertools.product(*coded_factors[::-1])
        ]
        if any(term.is_categorical and not term.is_date_based for term in map(get_term, product.term.walk())):
            new_columns = [replace(column, has_factor_call=True) for column in new_columns]
        for column in new_columns:
            columns.setdefault(column.column_expression, column)
        if len(coded_factors) == 1 and new_columns[0].coding == "sum":
            level = _get_omitted_level(product.factors[0])
            implied.append(
                ImpliedEffect(
                    f"{_get_plain_label(product.factors[0])}[{level}]",
                    level,
                    tuple(dummy.name for dummy in new_columns),
                )
            )
        earlier_products.append({factor.column_expression for factor in product.factors})
    no_intercept = fully_coded is not None and fully_coded.factors[0].coding == "each"
    return CodedTerms(tuple(_deduplicate_names(list(columns.values()))), tuple(implied), no_intercept)


def _build_products(spec: Spec, context: TermContext) -> list[_FactorProduct]:
    """Return the main effects, then the two-way interactions and so on, in R's order."""
    products: dict[frozenset[ColumnExpression], _FactorProduct] = {}
    fitted_factors: dict[Node, list[Factor]] = {}
    get_transform = cache(lambda: fit_transform(spec, context.data, context.row_count))
    for variables in (variables for term in spec.terms for variables in expand_term(term)):
        term = build_interaction(variables)
        if uses_response(term, spec):
            factor_lists = [build_response_lag_factors(term, spec, get_transform())]
        else:
            factor_lists = [
                fitted_factors.get(node) or fitted_factors.setdefault(node, _fit_variable(node, context))
                for node in variables
            ]
        if len(products) + math.prod(map(len, factor_lists)) > MAX_COLUMNS:
            raise build_column_limit_error(term)
        for factors in itertools.product(*factor_lists):
            key = frozenset(factor.column_expression for factor in factors)
            # In Day + factor(Day, baseline = "Mon") the explicit coding takes precedence.
            if key not in products or any(factor.baseline or factor.coding != "baseline" for factor in factors):
                products[key] = _FactorProduct(term, factors)
    return sorted(products.values(), key=lambda product: len(product.factors))


def _fit_variable(node: Node, context: TermContext) -> list[Factor]:
    context.variables.add(node)
    factors = context.fit_factors(node)
    if isinstance(factors[0].column_expression, Constant):
        raise node.build_error(f"{node} is the same in every row, so it cannot be a term of its own.")
    if factors[0].levels == ():
        raise node.build_error(f"{node} has no values to learn from.")
    return factors


def _find_fully_coded_factor(spec: Spec, categorical_effects: list[_FactorProduct]) -> _FactorProduct | None:
    """Return the categorical effect that gets a dummy for every level, in place of the intercept.

    An ARIMA model's `0 +` selects none: it must give the same fit as a search that chose no constant.
    """
    candidates = [product for product in categorical_effects if product.factors[0].coding == "each"]
    if len(candidates) > 1:
        raise candidates[1].term.build_error(
            'Only one term can have coding = "each", since it takes the place of the constant.'
        )
    has_intercept = get_definition(spec.family).has_default_intercept
    if candidates and spec.constant and has_intercept:
        raise candidates[0].term.build_error(
            'coding = "each" takes the place of the constant. Remove the 1 + or this coding.'
        )
    if not candidates and has_intercept and spec.constant is False:
        candidates = [
            product
            for product in categorical_effects
            if product.factors[0].coding == "baseline" and not product.factors[0].baseline
        ]
    return candidates[0] if candidates else None


def _has_margin(factor: Factor, product: _FactorProduct, earlier_products: list[set[ColumnExpression]]) -> bool:
    """Return whether the interaction without `factor` is in the model. If so, R omits one of its levels."""
    if factor.levels is None or len(product.factors) == 1:
        return True
    margin = {other.column_expression for other in product.factors if other is not factor}
    return any(margin <= members for members in earlier_products)


def _get_omitted_level(factor: Factor) -> str:
    levels = factor.levels or ("",)
    return factor.baseline or levels[-1 if factor.coding == "sum" else 0]


def _get_plain_label(factor: Factor) -> str:
    """Return the label of `factor`, without backticks if it is a column name."""
    is_plain = isinstance(factor.expression, Name) and factor.label == str(factor.expression)
    return factor.expression.name if is_plain and isinstance(factor.expression, Name) else factor.label


def _code_factor(factor: Factor, is_fully_coded: bool, is_interaction: bool) -> list[_CodedFactor]:
    label = (
        f"({factor.label})"
        if is_interaction and is_condition(factor.expression) and not factor.lag
        else _get_plain_label(factor)
    )
    if factor.levels is None:
        return [_CodedFactor(label, factor.column_expression)]
    if is_fully_coded or len(factor.levels) == 1:
        return [
            _CodedFactor(f"{label}[{level}]", Dummy(factor.column_expression, index), level, None, "each")
            for index, level in enumerate(factor.levels)
        ]
    omitted_level, is_sum_coded = _get_omitted_level(factor), factor.coding == "sum"
    if factor.levels == LOGICAL_LEVELS and omitted_level == "FALSE" and not is_sum_coded:
        return [_CodedFactor(label, factor.column_expression, "TRUE", "FALSE", "baseline")]
    negative_level = factor.levels.index(omitted_level) if is_sum_coded else None
    baseline, coding = (None, "sum") if is_sum_coded else (omitted_level, "baseline")
    return [
        _CodedFactor(
            f"{label}[{level}]", Dummy(factor.column_expression, index, negative_level), level, baseline, coding
        )
        for index, level in enumerate(factor.levels)
        if level != omitted_level
    ]


def _build_column(factor_product: _FactorProduct, coded_factors: tuple[_CodedFactor, ...]) -> DesignColumn:
    first, coded_factor = factor_product.factors[0], coded_factors[0]
    group = min((member.group for member in factor_product.factors), key=_GROUP_PRECEDENCE.index)
    sources = tuple(
        dict.fromkeys(
            column for member in factor_product.factors for column, _ in member.column_expression.list_dependencies()
        )
    )
    common = (
        ":".join(coded_factor.label for coded_factor in coded_factors),
        format_term(factor_product.term),
        group,
        sources,
    )
    if len(coded_factors) == 1:
        own_lag = first.lag if group == "own" else 0
        return DesignColumn(
            *common,
            first.expression,
            coded_factor.column_expression,
            first.lag,
            *coded_factor[2:],
            response_lag=own_lag,
            subscript=first.subscript,
        )
    level = ":".join(coded_factor.level for coded_factor in coded_factors if coded_factor.level is not None) or None
    expression = Computed(
        multiply_operands,
        tuple(coded_factor.column_expression for coded_factor in coded_factors),
        f"({'*'.join(['{}'] * len(coded_factors))})",
    )
    factors = tuple(
        _build_column(_FactorProduct(factor.expression, (factor,)), (coded_factor,))
        for factor, coded_factor in zip(factor_product.factors, coded_factors, strict=True)
    )
    return DesignColumn(*common, factor_product.term, expression, level=level, factors=factors)


def _deduplicate_names(columns: list[DesignColumn]) -> Iterator[DesignColumn]:
    used_names: set[str] = set()
    for column in columns:
        names = itertools.chain([column.name], (f"{column.name} #{count}" for count in itertools.count(2)))
        name = next(name for name in names if name not in used_names)
        used_names.add(name)
        yield column if name == column.name else replace(column, name=name)
