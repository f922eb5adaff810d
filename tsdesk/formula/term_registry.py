"""The registry of terms: the `DEFINITIONS` of every module in `tsdesk.formula.terms`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from tsdesk.formula.definitions import TermDefinition, index_definitions
from tsdesk.formula.syntax import Call, Node

_GROUP_ORDER = ("predictor", "function", "statistic", "trend", "season", "event", "calendar")
# The default metadata, for columns, literals and operators.
_NON_CALL = TermDefinition("", "predictor", "", "", "")


@cache
def load_terms() -> dict[str, TermDefinition]:
    """Return the definitions by name, ordered by group and then by module."""
    terms = import_module("tsdesk.formula.terms")
    # PyInstaller extends iter_modules to the modules of a bundle, in no particular order.
    module_names = sorted(module.name for module in iter_modules(terms.__path__, f"{terms.__name__}."))
    definitions = [definition for name in module_names for definition in import_module(name).DEFINITIONS]
    return index_definitions(*sorted(definitions, key=lambda definition: _GROUP_ORDER.index(definition.group)))


def get_term(node: Node) -> TermDefinition:
    """Return the definition of the term that `node` calls, or default metadata for any other node."""
    return load_terms().get(node.function, _NON_CALL) if isinstance(node, Call) else _NON_CALL
