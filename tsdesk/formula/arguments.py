"""Validation of a call against its definition, and normalization of its arguments."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tsdesk.formatting import format_list
from tsdesk.formula.definitions import Parameter, TermDefinition
from tsdesk.formula.name_matching import find_closest_name, format_alternatives, match_name
from tsdesk.formula.periods import normalize_period_name
from tsdesk.formula.syntax import (
    Argument,
    Binary,
    Call,
    Logical,
    Name,
    Node,
    Text,
    build_literal_node,
    evaluate_constant,
    format_number_literal,
)
from tsdesk.formula.term_context import MAX_COLUMNS

DATE_FUNCTIONS = ("yearquarter", "yearmonth", "yearweek", "as.Date", "as_date", "ymd", "ymd_hm", "ymd_hms", "date")
_CHOICE_ALIASES = {
    "treatment": "baseline",
    "dummy": "baseline",
    "zero_sum": "sum",
    "sum_to_zero": "sum",
    "effects": "sum",
    "none": "each",
    "full": "each",
    "levels": "each",
    "weekdays": "weekday",
}


def find_definition(name: str, definitions: Mapping[str, TermDefinition]) -> TermDefinition | None:
    if name in definitions:
        return definitions[name]
    spellings = {spelling: entry for entry in definitions.values() for spelling in (entry.name, *entry.aliases)}
    return spellings.get(match_name(name, spellings) or "")


def normalize_call(
    call: Call, definition: TermDefinition, text: str, normalize_expression: Callable[[Node], Node]
) -> Call:
    """Return `call` with validated, named arguments in parameter order. Column arguments go to
    `normalize_expression`.
    """
    assigned = _assign_arguments(call, definition)
    arguments: list[Argument] = []
    is_keyword = False
    for parameter in definition.parameters:
        if parameter.is_required and parameter.name not in assigned:
            raise call.build_error(f"{definition.name}() needs more, as in {definition.example}.")
        is_keyword = is_keyword or parameter.is_keyword_only or parameter.name not in assigned
        for node in assigned.get(parameter.name, ()):
            value = (
                normalize_expression(node) if parameter.kind == "series" else _normalize_argument(node, parameter, text)
            )
            arguments.append(Argument(parameter.name, value, is_keyword))
    return Call(definition.name, tuple(arguments), span=call.span)


def _assign_arguments(call: Call, definition: TermDefinition) -> dict[str, list[Node]]:
    """Return the arguments by parameter name. As in R, keywords are assigned first and positional arguments
    in order.
    """
    assigned: dict[str, list[Node]] = {}
    positional = []
    for node in call.children:
        name = _match_parameter_name(node, definition, is_first=node is call.children[0])
        if name is None:
            positional.append(node)
        elif name in assigned:
            raise node.build_error(f"{name} is given twice.")
        else:
            assigned[name] = [node.children[1]]
    unassigned = [item for item in definition.parameters if item.is_positional and item.name not in assigned]
    for node in positional:
        if not unassigned:
            advice = "Join terms with +" if definition.group == "model" else f"Write it like {definition.example}"
            raise node.build_error(
                f"{definition.name}() has no place for this. {advice}, and write decimals with a point."
            )
        assigned.setdefault(unassigned[0].name, []).append(node)
        unassigned = unassigned if unassigned[0].is_variadic else unassigned[1:]
    return assigned


def _match_parameter_name(node: Node, definition: TermDefinition, is_first: bool) -> str | None:
    if not (isinstance(node, Binary) and node.operator == "=" and isinstance(node.left, Name)) or node.is_bracketed:
        return None
    keyword = node.left.name
    # In TSLM(Close = Open), Close is the response and not a prefix of closed.
    parameters = (parameter for parameter in definition.parameters if parameter.is_positional or not is_first)
    names = {alias: parameter.name for parameter in parameters for alias in (parameter.name, *parameter.aliases)}
    names |= {name: name for name in definition.ignored_arguments}
    prefix_matches = {
        name for spelling, name in names.items() if len(keyword) > 2 and spelling.startswith(keyword.lower())
    }
    if (matched := match_name(keyword, names)) or len(prefix_matches) == 1:
        return names[matched] if matched else prefix_matches.pop()
    # Perhaps = was typed for == or for ~.
    could_be_formula = definition.group == "model" and is_first and not isinstance(node.right, Logical)
    if could_be_formula or definition.accepts_conditions:
        return None
    keyword_names = [parameter.name for parameter in definition.parameters if parameter.kind != "series"]
    problem = f"{definition.name}() has no setting called {keyword}."
    raise node.left.build_spelling_error(
        problem,
        find_closest_name(keyword, keyword_names),
        f"It takes {format_list(keyword_names)}." if keyword_names else "Leave it out.",
    )


def flatten_vector(node: Node) -> list[Node]:
    """Return the items of c(...), or else `[node]`."""
    if isinstance(node, Call) and node.function.lower() == "c":
        if not node.arguments:
            raise node.build_error("c() is empty. List the values inside it.")
        return [item for child in node.children for item in flatten_vector(child)]
    return [node]


def _normalize_argument(node: Node, parameter: Parameter, text: str) -> Node:
    if parameter.kind == "wholes":
        return replace(build_literal_node(parse_integers(node, parameter)), span=node.span)
    if parameter.kind == "numbers":
        numbers = {_parse_number(item, parameter.name, parameter.limits, False) for item in flatten_vector(node)}
        return replace(build_literal_node(sorted(numbers)), span=node.span)
    if parameter.kind in ("dates", "choices"):
        items = [_normalize_scalar(item, parameter, text) for item in flatten_vector(node)]
        return replace(
            build_literal_node(items if parameter.kind == "dates" else list(dict.fromkeys(items))), span=node.span
        )
    return _normalize_scalar(node, parameter, text)


def _normalize_scalar(node: Node, parameter: Parameter, text: str) -> Node:
    if parameter.kind == "number" or (parameter.kind == "period" and not isinstance(node, Name | Text)):
        limits = (max(parameter.limits[0], 1), 1e9) if parameter.kind == "period" else parameter.limits
        _parse_number(node, parameter.name, limits, is_integer=False)
        return node
    value: Any
    if parameter.kind == "whole":
        value = _parse_number(node, parameter.name, parameter.limits, is_integer=True)
    elif parameter.kind in ("date", "dates"):
        value = _parse_date_text(node, text)
    else:
        value = _parse_keyword(node, parameter)
    return replace(build_literal_node(value), span=node.span)


def _parse_number(node: Node, name: str, limits: tuple[float, float], is_integer: bool) -> float:
    value = evaluate_constant(node)
    if value is None or not limits[0] <= value <= limits[1] or (is_integer and value != int(value)):
        low, high = map(format_number_literal, limits)
        raise node.build_error(f"{name} must be a {'whole ' * is_integer}number from {low} to {high}.")
    return value


def parse_integers(node: Node, parameter: Parameter) -> tuple[int, ...]:
    """Parse an integer, a range such as 0:3, or c(...) of either."""
    values: set[int] = set()
    name = "A lag" if parameter.name == "n" else parameter.name
    for item in flatten_vector(node):
        bounds = item.children if isinstance(item, Binary) and item.operator == ":" else (item,)
        numbers = [int(_parse_number(bound, name, parameter.limits, is_integer=True)) for bound in bounds]
        values.update(range(min(numbers), max(numbers) + 1))
        if len(values) > MAX_COLUMNS:
            raise node.build_error(f"This lists more than {MAX_COLUMNS:,} values. Use a shorter range.")
    return tuple(sorted(values))


def _parse_date_text(node: Node, text: str) -> str:
    if isinstance(node, Call):
        if match_name(node.function, DATE_FUNCTIONS) is None or len(node.arguments) != 1:
            raise node.build_error('Write one date in quotation marks, such as "2020-04" or "2001 Q1".')
        return _parse_date_text(node.children[0], text)
    # An unquoted 2020-04 parses as a subtraction, so use the source text.
    return (node.value if isinstance(node, Text) else text[slice(*node.span)]).strip()


def _parse_keyword(node: Node, parameter: Parameter) -> str | bool:
    spelling = node.value if isinstance(node, Text) else node.name if isinstance(node, Name) else str(node)
    if parameter.kind == "text":
        return spelling
    if parameter.kind == "flag":
        if spelling.upper() not in ("TRUE", "T", "YES", "1", "FALSE", "F", "NO", "0"):
            raise node.build_error(f"{parameter.name} must be TRUE or FALSE.")
        return spelling.upper() in ("TRUE", "T", "YES", "1")
    if parameter.kind == "period":
        if (name := normalize_period_name(spelling)) is None:
            raise node.build_error('A period is a number of rows, or a name such as "day", "week" or "year".')
        return name
    codes = [code for code, _ in parameter.choices]
    matched = (
        match_name(spelling, codes)
        or _CHOICE_ALIASES.get(match_name(spelling, _CHOICE_ALIASES) or "")
        or normalize_period_name(spelling)
    )
    if matched is None or matched not in codes:
        raise node.build_error(f"{parameter.name} must be {format_alternatives(str(Text(code)) for code in codes)}.")
    return matched
