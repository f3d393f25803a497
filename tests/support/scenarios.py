"""A load with changed rows and columns, repeated on many tables, for tests that interrupt it."""

import re
from collections import Counter
from dataclasses import dataclass

from support.projects import history_model
from support.warehouses import table_sql

BEFORE = (
    "id int, v int, was int, seen date",
    [[1, 1, 1, "2023-12-01"], [2, 2, 2, "2023-12-01"], [3, 3, 3, "2023-12-01"]],
)
# One row each is changed, deleted, added and duplicated. One column each is retyped, renamed and
# added.
AFTER = (
    "id int, v varchar(9), became int, seen date, extra int",
    [
        [1, "x", 1, "2023-12-02", 1],
        [3, "3", 3, "2023-12-01", None],
        *[[4, "y", 4, "2023-12-02", 4]] * 2,
    ],
)
AUDITED = ("load_number", "as_of", "status", "rows_new", "rows_changed", "rows_deleted")


@dataclass
class Scenario:
    name: str
    meta: dict
    loaded_before: bool = True

    def prepare(self, sandbox, names):
        if self.loaded_before:
            sandbox.warehouse.execute(table_sql("raw.t", *BEFORE))
            self.write_models(sandbox, names, renamed={})
            sandbox.run(1)
        sandbox.warehouse.execute(table_sql("raw.t", *AFTER))
        self.write_models(sandbox, names)

    def write_models(self, sandbox, names, renamed=None):
        meta = self.meta | {"elt_renamed": {"was": "became"} if renamed is None else renamed}
        for name in names:
            sandbox.write(
                f"models/{name}_hist.sql",
                history_model("select * from raw.t", unique_key="id", meta=meta),
            )


FIRST = Scenario("first", {}, loaded_before=False)
DRIFT = Scenario("drift", {})
FEED = Scenario("feed", {"elt_load": "events", "elt_changed_at": "seen"})


@dataclass
class State:
    """Everything stored about a table, except what differs between batches."""

    tables: list
    audit: list
    schema_changes: list

    def values(self):
        """The rows and the audit, in a form that the load's schema changes do not affect."""
        rows = [
            Counter(
                frozenset(
                    (name.replace("was", "became"), str(v)) for name, v in row if v is not None
                )
                for row in rows or []
            )
            for rows in self.tables
        ]
        return rows, self.audit

    def told_columns(self):
        return [re.findall(r"Column (\w+)", changes or "") for changes in self.schema_changes]


def states(warehouse, names):
    tables = warehouse.read_schema("ods")
    loads = sorted(tables.get("elt_loads", []), key=lambda row: row["recorded_at"])
    loads = [row for row in loads if row["status"] != "failed"]  # a failure changes no table

    def state(name):
        audit = [row for row in loads if row["relation"] == f"ods.{name}_hist"]
        stored = [tables.get(f"{name}_{role}") for role in ("hist", "diff", "log")]
        return State(
            [rows and sorted((list(row.items()) for row in rows), key=repr) for rows in stored],
            [[row[column] for column in AUDITED] for row in audit],
            [row["schema_changes"] for row in audit],
        )

    return {name: state(name) for name in names}
