"""Our materializations, read from the package's own list."""

import re

from elt_dbt.warehouse.package.copy import BUNDLE

_LIST = (BUNDLE / "macros/public/materializations.sql").read_text(encoding="utf-8")
MATERIALIZATIONS: dict[str, str] = dict(re.findall(r'"(\w+)": "(\w+)"', _LIST))  # with its family


def of_families(*families: str) -> list[str]:
    return [name for name, family in MATERIALIZATIONS.items() if family in families]
