"""The SQL of one load on each warehouse, kept in tests/golden to be read against the manuals.

After a change, `ELT_REWRITE_GOLDEN=1 make test ARGS="-k golden"` writes the files again.
"""

import os
import re
from collections import defaultdict

import pytest

from support.projects import REPOSITORY, history_model, model
from support.statements import intercepted
from support.warehouses import table_sql

LOADS = {
    "The first load": ("id int, title varchar(9), price int", [[1, "a", 1], [2, "b", 2]]),
    "A load with a new, a changed and a deleted row": (
        "id int, title varchar(9), price int",
        [[1, "A", 1], [3, "c", 3]],
    ),
    "A load that changes two types and adds a column": (
        "id int, title varchar(20), price decimal(9,2), sold date",
        [[1, "A", 1.5, None], [3, "c", 3, None]],
    ),
}
# The models that read the first two of those tables, or their history.
MODELS = {
    "type_2": (
        "select * from raw.t",
        "dimension_t2",
        {"elt_load": "full", "elt_type1_columns": ["price"]},
    ),
    "fed": ("select * from {{ ref('t_hist') }}", "dimension_t2", {"elt_from_history": True}),
    "upsert": (
        "select * from raw.t",
        "elt_map",
        {"elt_action": "upsert", "elt_target": "raw.copy"},
    ),
}
# What differs between two runs.
VARYING = {
    r"/\* \{.*?\} \*/|elt_test_\w{8}_": "",
    r"\w{8}(-\w{4}){3}-\w{12}": "<id>",
    r"(_next_\w|_described)_?\w{8}": r"\1_id",
    r"(?<=_elt_copy)_\w{8}_\w{8}": "_id",
    r"\btest_\d+\b": "dw",
    r"[\d.]+, cast\('\d{4}-[^']*\.\d+'": "0, cast('<now>'",
    r"(?<=refobjid in \()\d+": "1",
}


def readable(sql):
    """One statement, indented by its parentheses."""
    for pattern, replacement in VARYING.items():
        sql = re.sub(pattern, replacement, sql, flags=re.I)
    lines, depth = [], 0
    for line in filter(None, map(str.strip, sql.splitlines())):
        lines.append("    " * (depth - line.startswith(")")) + line)
        depth += line.count("(") - line.count(")")
    return "\n".join(lines).rstrip(";") + ";\n"


@pytest.mark.standin
def test_golden(sandbox, engine):
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    for name, (select, kind, meta) in MODELS.items():
        sandbox.write(
            f"models/{name}.sql", model(select, materialized=kind, unique_key="id", meta=meta)
        )
    sandbox.warehouse.execute(
        "create table raw.copy (id int, title varchar(5), price decimal(5,2))"
    )
    sandbox.connect(threads=1)
    history, others = [], []
    for number, (title, table) in enumerate(LOADS.items(), 1):
        sandbox.warehouse.execute(table_sql("raw.t", *table))
        sent = defaultdict(list)
        with intercepted(lambda name, sql, _, sent=sent: sent[name].append(sql)):
            results = sandbox.run(number, select="t_hist" if number > 2 else ())
        assert {result.status for result in results.values()} == {"loaded"}
        history += [f"-- {title}\n", *map(readable, sent["t_hist"])]
        for name in MODELS if number == 2 else []:
            others += [f"-- The second load of {name}\n", *map(readable, sent[name])]

    for name, parts in {f"{engine}.sql": history, f"{engine}_models.sql": others}.items():
        golden, text = REPOSITORY / "tests/golden" / name, "\n".join(parts)
        if os.environ.get("ELT_REWRITE_GOLDEN"):
            golden.write_text(text)
        assert text == golden.read_text()
