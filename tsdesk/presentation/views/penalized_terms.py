"""The table of a penalized model's terms."""

from tsdesk.models.base import FittedModel
from tsdesk.presentation.table_spec import Table, TableColumn

# A term with fewer effective degrees of freedom has in effect been removed by its penalty.
_MIN_VISIBLE_EDF = 0.05


def build_terms_table(model: FittedModel) -> Table | None:
    """Return each term's effective degrees of freedom, or None if `model` has no penalized terms."""
    if not (term_edf := model.regression.term_degrees_of_freedom if model.regression else {}):
        return None
    visible_edf = {name: edf for name, edf in term_edf.items() if edf >= _MIN_VISIBLE_EDF}
    columns = (
        TableColumn("Term", list(visible_edf)),
        TableColumn("EDF", list(visible_edf.values()), "number", 1, help="Effective degrees of freedom"),
    )
    caption = (
        "EDF is the number of free parameters that a term has after its penalty. "
        f"Terms below {_MIN_VISIBLE_EDF} are not listed."
    )
    return Table("Terms", columns, caption)
