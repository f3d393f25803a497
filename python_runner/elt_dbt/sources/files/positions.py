"""The names of columns that are known only by their position."""

from elt_dbt.config import Extract
from elt_dbt.names import find_name, is_positional, positional


def given_names(settings: Extract) -> list[str]:
    """Return the column names for header_row: 0, in the order of the settings.

    A column with an expression is a field of the file only if the expression reads that column.
    """
    names = [
        name
        for name, column in settings.columns.items()
        if not column.expression or find_name(name, _names_in(column.expression))
    ]
    if all(map(is_positional, names)):
        return []
    # A name such as column_5 refers to that position, and does not name the next field.
    return [n for i, n in enumerate(names, 1) if not is_positional(n) or n.lower() == positional(i)]


def _names_in(expression: str) -> set[str]:
    from elt_dbt.sources.expressions import names_in  # DuckDB is slow to import

    return names_in(expression)
