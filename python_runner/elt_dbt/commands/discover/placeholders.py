"""Lets dbt parse a project whose models already refer to tables that discover has yet to add."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from elt_dbt.config.layout import Layout
from elt_dbt.warehouse.dbt_errors import ParseError

FOLDER = "_elt_placeholders"  # in a temporary view of the project


@dataclass
class Placeholders:
    layout: Layout
    # Each missing model or source.table, with the parse error that it caused.
    missing: dict[str, ParseError] = field(default_factory=dict)
    # Histories that a search of the models' text suggests will be missing too.
    _foreseen: set[str] = field(default_factory=set)

    def add(self, error: ParseError) -> bool:
        """Adds a placeholder for what dbt is missing. Returns whether to parse again."""
        name = error.missing_ref or ""
        if name in self.missing or not re.fullmatch(r"\w+_(hist|snap)|[\w-]+\.\w+", name):
            # The error may come from a foreseen name that does exist, so retry without those.
            has_foreseen, self._foreseen = bool(self._foreseen), set()
            return has_foreseen
        if not self.missing:  # dbt reports one name per parse, and a parse may take a minute
            self._foreseen = _absent_histories(self.layout.models.parent)
        self.missing[name] = error
        return True

    def files(self) -> dict[str, str]:
        names = sorted({*self.missing, *self._foreseen})
        model = "{{ config(materialized='ephemeral') }} select 1"
        files = {f"{name}.sql": model for name in names if "." not in name}
        pairs = [name.split(".") for name in names if "." in name]
        sources = [{"name": source, "tables": [{"name": table}]} for source, table in pairs]
        return files | {
            f"{number}.yml": yaml.safe_dump({"sources": [source]})
            for number, source in enumerate(sources)
        }


def _absent_histories(models: Path) -> set[str]:
    paths = list(models.rglob("*.sql"))
    code = "\n".join(path.read_text("utf-8", errors="replace") for path in paths)
    named = set(re.findall(r"""\bref\(\s*["'](\w+_hist)["']\s*\)""", code))
    return {name for name in named if not any(path.stem.startswith(name) for path in paths)}
