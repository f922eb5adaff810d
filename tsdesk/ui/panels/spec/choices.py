"""The form for each term, and the items of the builder's + menus."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import QLocale

from tsdesk.data.dataset import Dataset
from tsdesk.formula.definitions import MenuContext
from tsdesk.formula.editor.predictor_options import PredictorOptions, parse_predictor_options
from tsdesk.formula.expressions import is_interaction
from tsdesk.formula.response_lags import get_response_lags
from tsdesk.formula.spec import Spec
from tsdesk.formula.syntax import Binary, Call, Name, Node, Number, Sum, is_identity
from tsdesk.formula.term_registry import get_term, load_terms
from tsdesk.ui.panels.spec.column_forms import (
    ArithmeticForm,
    ExpressionForm,
    InteractionForm,
    PredictorForm,
    ResponseLagsForm,
    list_predictor_columns,
)
from tsdesk.ui.panels.spec.forms import CallForm, SpecForm, get_default_date

_ICONS = {"trend": "trending-up", "season": "sine-wave", "event": "flag-outline", "calendar": "calendar-blank-outline"}
_GROUP_MENUS = {"predictor": "Predictor", "function": "Predictor", "trend": "Pattern", "season": "Pattern"}
_GROUP_MENUS |= {"event": "Event", "calendar": "Event"}
# More columns than this go in the predictor's form, whose list scrolls.
_MAX_MENU_COLUMNS = 18


class TermAction(NamedTuple):
    """A menu item that adds `term` directly or opens a form. With neither, it is disabled."""

    label: str
    icon: str
    tooltip: str = ""
    term: Node | None = None
    create_form: Callable[[], SpecForm] | None = None
    submenu: str = ""


def get_term_icon(term: Node, spec: Spec) -> str:
    if get_response_lags(term, spec):
        return "history"
    if is_interaction(term):
        return "set-center"
    return _ICONS.get(get_term(term).group, "table-column")


def create_term_form(term: Node, spec: Spec, data: Dataset) -> SpecForm:
    if lags := get_response_lags(term, spec):
        return ResponseLagsForm(lags, spec, data, term)
    if isinstance(term, Binary) and is_interaction(term):
        return InteractionForm(spec, data, term)
    if predictor := parse_predictor_options(term):
        return PredictorForm(predictor, spec, data, term)
    if isinstance(term, Call) and not is_identity(term):
        return CallForm(term, spec, data, term)
    if isinstance(term, Call) and (operation := _split_binary_operation(term.children[0])):
        return ArithmeticForm(spec, data, term, operation)
    return ExpressionForm(term, term)


def _split_binary_operation(node: Node) -> tuple[Node, str, Node] | None:
    sign = node.signs[-1] if isinstance(node, Sum) else node.operator if isinstance(node, Binary) else ""
    is_simple = len(node.children) == 2 and all(isinstance(child, Name | Number) for child in node.children)
    return (node.children[0], sign, node.children[1]) if is_simple and sign in ("+", "-", "*", "/") else None


def list_predictor_actions(spec: Spec, data: Dataset) -> list[TermAction | None]:
    """Return the menu items. None is a separator."""
    columns = list_predictor_columns(spec, data)
    unused_columns = [column for column in columns if Name(column) not in spec.terms]
    numeric_columns = [column for column in columns if data.frame[column].dtype == float]
    default_column = next(iter(unused_columns or columns), None)
    create_predictor_form = (
        None if default_column is None else partial(PredictorForm, PredictorOptions(default_column), spec, data, None)
    )
    return [
        *(TermAction(column, "table-column", term=Name(column)) for column in unused_columns[:_MAX_MENU_COLUMNS]),
        *(
            [TermAction("Another column…", "table-column", create_form=create_predictor_form)]
            * (len(unused_columns) > _MAX_MENU_COLUMNS)
        ),
        None,
        TermAction("With lags, a curve or a condition…", "tune-variant", create_form=create_predictor_form),
        TermAction(
            f"Past values of {spec.response}…", "history", create_form=partial(ResponseLagsForm, (1,), spec, data, None)
        ),
        TermAction("Interaction…", "set-center", create_form=partial(InteractionForm, spec, data, None)),
        TermAction(
            "Arithmetic…",
            "division",
            create_form=partial(ArithmeticForm, spec, data, None, None) if numeric_columns else None,
        ),
        *(_list_term_actions("Predictor", spec, data, numeric_columns[0]) if numeric_columns else ()),
    ]


def _list_term_actions(menu: str, spec: Spec, data: Dataset, column: str) -> list[TermAction | None]:
    """Return the items that the terms define for `menu`. Date-based groups are separated; others share a submenu."""
    date, country = get_default_date(data), QLocale.territoryToCode(QLocale.system().territory())
    terms = (term for term in load_terms().values() if menu == (term.menu or _GROUP_MENUS.get(term.group)))
    actions: list[TermAction | None] = []
    for group, definitions in groupby(terms, key=lambda term: term.group):
        actions += [None] if actions and group in _ICONS else []
        for term in definitions:
            context = MenuContext(data, Name(column), date, country, any(map(term.matches_call, spec.terms)))
            for item in term.build_menu_items(context):
                label, call = (
                    (item.label or term.title) + "…" * (not item.adds_directly),
                    term.build_call(**item.arguments),
                )
                submenu = "Function" * (group not in _ICONS) if item.submenu is None else item.submenu
                action = TermAction(label, _ICONS.get(group, "" if submenu else "sine-wave"), term.summary)
                action = action._replace(submenu=submenu)
                if not item.is_enabled:
                    actions.append(action._replace(tooltip=f"This does not suit {data.frequency} data."))
                elif item.adds_directly:
                    actions.append(action._replace(term=call))
                else:
                    actions.append(action._replace(create_form=partial(CallForm, call, spec, data, None)))
    return sorted(actions, key=lambda action: bool(action and action.submenu))


def list_pattern_actions(spec: Spec, data: Dataset) -> list[TermAction | None]:
    return _list_term_actions("Pattern", spec, data, spec.response)


def list_event_actions(spec: Spec, data: Dataset) -> list[TermAction | None]:
    return _list_term_actions("Event", spec, data, spec.response)
