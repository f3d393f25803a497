"""The guides to external sources work as printed.

The recipes of docs/guides/dms-and-debezium.md run on files in the form that those tools write.
"""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from remedies.contents import parquet
from support.newcomer import install_wheel, play
from support.projects import OPEN, PROGRAMS, REPOSITORY
from support.sources import put
from support.warehouses import find_initdb

pytestmark = [pytest.mark.duckdb, pytest.mark.needs("time")]

RECIPES = re.findall(
    r"```yaml\n(.*?)```", (REPOSITORY / "docs/guides/dms-and-debezium.md").read_text(), re.S
)
HEADER = ["Op", "committed_at", "id", "status", "change_seq"]
FULL = [
    ["2024-01-01 00:00:00.000000", 1, "new", None],
    ["2024-01-01 00:00:00.000000", 2, "new", None],
]
CHANGES = [
    ["U", "2024-01-02 00:00:00.000000", 1, "held", "20240102000000000000000000000000001"],
    ["U", "2024-01-02 00:00:00.000000", 1, "paid", "20240102000000000000000000000000002"],
    ["D", "2024-01-03 00:00:00.000000", 2, "new", "20240103000000000000000000000000001"],
]
LATER = [["I", "2024-01-04 00:00:00.000000", 3, "new", "20240104000000000000000000000000001"]]
HISTORY = [(1, "new", 1, 2), (1, "paid", 2, None), (2, "new", 1, 3), (3, "new", 4, None)]


def as_csv(rows):
    return "".join(",".join(str(cell or "") for cell in row) + "\n" for row in rows)


def dms(ending, write):
    return [
        {f"orders/LOAD00000001.{ending}": write([HEADER[1:], *FULL])},
        {f"orders/20240103-000100123.{ending}": write([HEADER, *CHANGES])},
        {f"orders/2024/01/04/20240104-000100123.{ending}": write([HEADER, *LATER])},
    ]


def without_header(rows):
    return as_csv(row[:-1] for row in rows[1:] if "held" not in row)


def envelopes(rows):
    lines = []
    for op, time, id, status, sequence in rows:
        row = {"id": id, "status": status}
        source = {
            "ts_ms": 1704067200000 + (int(time[8:10]) - 1) * 86400000,
            "lsn": int(sequence or 0) % 10,
        }
        sides = (
            {"before": {"id": id}, "after": None} if op == "D" else {"before": None, "after": row}
        )
        op = {"I": "c"}.get(op, op.lower())
        lines += [{**sides, "source": source, "op": op, "ts_ms": 1, "transaction": None}]
        lines += [None, {"source": source, "op": "t"}] * (op == "d")
    return "".join(json.dumps(line) + "\n" for line in lines)


TOPIC = "shop.public.orders/partition=0/shop.public.orders+0+000000000{}.json"
FEEDS = {
    "csv": (0, dms("csv", as_csv)),
    "parquet": (0, dms("parquet", parquet)),
    "bare": (1, dms("csv", without_header)),
    "debezium": (
        2,
        [
            {TOPIC.format(n): envelopes(rows)}
            for n, rows in enumerate([[["r", *row] for row in FULL], CHANGES, LATER])
        ],
    ),
}


def test_each_recipe_gives_the_same_history(sandbox):
    sources = {
        name: yaml.safe_load(RECIPES[number])["sources"].popitem()[1] | {"path": name}
        for name, (number, _) in FEEDS.items()
    }
    sandbox.write("elt.yml", {"sources": sources})
    for step in range(3):
        for name, (_, deliveries) in FEEDS.items():
            put(sandbox, {f"{name}/{path}": text for path, text in deliveries[step].items()})
        assert step or not sandbox.project.discover().warnings
        result = sandbox.project.run()
        assert ([table.status for table in result.tables], result.warnings) == (["loaded"] * 4, [])
    for name in FEEDS:
        select = (
            f"select id, status, valid_from, valid_to from ods.{name}_orders_hist order by 1, 3"
        )
        rows = sandbox.warehouse.rows(select)
        assert [(*row, a.day, None if b == OPEN else b.day) for *row, a, b in rows] == HISTORY, name
        sandbox.warehouse.execute(
            f"drop table ods.{name}_orders_hist; drop table ods.{name}_orders_log"
        )
        assert sandbox.project.backfill(name).ok
        assert sandbox.warehouse.rows(select) == rows, name


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("wheel"))


def test_the_guide_to_vendor_files_runs_as_printed(tmp_path, wheel):
    assert play("docs/guides/vendor-files.md", tmp_path, **wheel) == ["elt-dbt run"]


def test_the_guide_to_a_live_database_runs_as_printed(tmp_path, wheel, logical_port):
    folders = [PROGRAMS, Path(find_initdb()).parent, os.environ["PATH"]]  # the second has psql
    variables = {
        "PATH": os.pathsep.join(map(str, folders)),
        "PGHOST": "127.0.0.1",
        "PGPORT": str(logical_port),
        "PGUSER": "postgres",
        "PSQLRC": os.devnull,
    }
    failed = play("docs/guides/live-database.md", tmp_path, **variables, **wheel)
    assert failed == ["elt-dbt verify --source"]
