"""R's algebra of terms: a * b is a + b + a:b, and (a + b):c is a:c + b:c."""

from functools import reduce

from tsdesk.formula.syntax import Binary, Node, Sum
from tsdesk.formula.term_context import MAX_COLUMNS, build_column_limit_error

Product = tuple[Node, ...]


def expand_term(term: Node) -> list[Product]:
    """Return the main effects and interactions that `term` expands to."""
    if isinstance(term, Sum):
        products = []
        for operand in term.operands:
            products += expand_term(operand)
            if len(products) > MAX_COLUMNS:
                raise build_column_limit_error(term)
    elif isinstance(term, Binary) and term.operator in ("*", ":"):
        left, right = expand_term(term.left), expand_term(term.right)
        if len(left) * len(right) > MAX_COLUMNS:
            raise build_column_limit_error(term)
        products = [
            tuple(dict.fromkeys(left_product + right_product)) for left_product in left for right_product in right
        ]
        products = left + right + products if term.operator == "*" else products
    else:
        return [(term,)]
    distinct: dict[frozenset[Node], Product] = {}
    for product in products:
        distinct.setdefault(frozenset(product), product)
    return list(distinct.values())


def build_interaction(product: Product) -> Node:
    return reduce(
        lambda left, right: Binary(":", left, right, span=(left.span[0], max(left.span[1], right.span[1]))), product
    )


def remove_products(terms: tuple[Node, ...], removed_term: Node) -> tuple[Node, ...]:
    """Return `terms` without the products of `removed_term`. Only terms that lose a product are expanded."""
    removed_products = {frozenset(product) for product in expand_term(removed_term)}
    remaining_terms: list[Node] = []
    for term in terms:
        products = expand_term(term)
        remaining_products = [product for product in products if frozenset(product) not in removed_products]
        remaining_terms += (
            [term] if len(remaining_products) == len(products) else map(build_interaction, remaining_products)
        )
    return tuple(dict.fromkeys(remaining_terms))
