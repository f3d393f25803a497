"""Physical design: defaults, the adapters' own config names, and what a warehouse forbids."""

import re
from collections import defaultdict
from dataclasses import dataclass

import pytest

from support.marks import on_clouds
from support.projects import history_model
from support.statements import intercepted


@dataclass
class Design:
    engine: str
    config: dict
    sent: str = ""  # a part of the DDL
    refused: str = ""  # a part of the message
    extra: str = "1"  # the column `extra`


BOTH = {"meta": {"elt_index_on": ["key", "open_rows"]}}
LONG = "cast('x' as nvarchar(max))"
DESIGNS = [
    Design("postgres", BOTH, '("id")'),
    Design("postgres", BOTH, "(valid_to)"),
    Design(
        "postgres",
        {"indexes": [{"columns": ["id", "valid_from"], "unique": True}]},
        "create unique index",
    ),
    Design(
        "postgres", {"indexes": [{"columns": ["id"], "unique": True}]}, refused="second version"
    ),
    Design("postgres", {"meta": {"elt_index_on": "all"}}, refused="key, open_rows or both"),
    Design("snowflake", {}, "create table snowflake"),
    Design("snowflake", {"transient": True}, "create transient table"),
    Design(
        "snowflake",
        {"cluster_by": ["cast(valid_to as date)", "v"]},
        'cluster by (cast(valid_to as date), "V")',
    ),
    Design("snowflake", {"cluster_by": "nope"}, refused="cluster_by names nope"),
    Design(
        "snowflake",
        {"cluster_by": "extra"},
        refused="which is VARIANT",
        extra="cast(parse_json('1') as variant)",
    ),
    Design("snowflake", {"table_format": "iceberg"}, refused="Iceberg"),
    Design("redshift", {}, 'diststyle key distkey ("id") compound sortkey (valid_to)'),
    Design("redshift", {"unique_key": ["id", "v"], "sort": "auto"}, "diststyle auto sortkey auto"),
    Design(
        "redshift",
        {"dist": "ALL", "sort": ["V", "valid_from"], "sort_type": "interleaved", "backup": False},
        'backup no diststyle all interleaved sortkey ("v", valid_from)',
    ),
    Design("redshift", {"dist": "nope"}, refused="dist names nope"),
    Design("redshift", {"dist": ["id", "v"]}, refused="one column"),
    Design("redshift", {"sort": "extra"}, refused="which is super", extra="json_parse('1')"),
    Design("redshift", {"sort": ["id"] * 9, "sort_type": "interleaved"}, refused="at most 8"),
    Design("synapse", {}, 'with (distribution = hash("id"), clustered columnstore index)'),
    Design("synapse", {"unique_key": []}, "with (distribution = round_robin, heap)", extra=LONG),
    Design(
        "synapse",
        {"dist": "REPLICATE", "index": "CLUSTERED INDEX (ID, [valid_from] DESC)"},
        'with (distribution = replicate, clustered index ("id", valid_from DESC))',
    ),
    Design(
        "synapse",
        {"dist": "HASH([v])", "index": "clustered columnstore index order (valid_to)"},
        'hash("v"), clustered columnstore index order (valid_to))',
    ),
    Design("synapse", BOTH, '("id")'),
    Design("synapse", BOTH, "(valid_to)"),
    Design("synapse", {"indexes": [{"columns": ["v", "id"]}]}, '("v", "id")'),
    Design("synapse", {"dist": "HASH(valid_to)"}, refused="cannot be updated"),
    Design("synapse", {"dist": "id"}, refused="ROUND_ROBIN, REPLICATE or HASH"),
    Design(
        "synapse",
        {"index": "CLUSTERED COLUMNSTORE INDEX"},
        refused="A columnstore cannot use extra",
        extra=LONG,
    ),
    Design(
        "synapse", {"index": "CLUSTERED COLUMNSTORE INDEX ORDER (v)"}, refused="ORDER cannot use v"
    ),
    Design(
        "synapse", {"unique_key": "extra", **BOTH}, refused="An index cannot use extra", extra=LONG
    ),
    Design(
        "synapse", {"indexes": [{"columns": ["id"], "unique": True}]}, refused="no unique indexes"
    ),
]


@pytest.fixture(scope="module")
def built(new_sandbox, engine):
    sandbox, sent = new_sandbox(), defaultdict(list)
    for number, design in enumerate(DESIGNS):
        select = f"select 1 as id, cast('a' as varchar(9)) as v, {design.extra} as extra"
        if design.engine == engine:
            sandbox.write(
                f"models/d{number}_hist.sql",
                history_model(select, **{"unique_key": "id", **design.config}),
            )
    with intercepted(lambda name, sql, _: sent[name].append(sql)):
        first = sandbox.run(1)
    return sandbox.warehouse, sent, first, sandbox.run(2)


@on_clouds
@pytest.mark.postgres
@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.sent or design.refused)
def test_design(design, built):
    warehouse, sent, first, second = built
    name = f"d{DESIGNS.index(design)}"
    lasting = [
        sql
        for sql in sent[f"{name}_hist"]
        if re.search(rf"create [a-z ]*(table|index)[^(]*{name}_hist\b", sql)
    ]
    if design.refused:
        assert (first[name].status, design.refused in first[name].message) == ("refused", True), (
            first[name].message
        )
        assert not [table for table in warehouse.tables("ods") if table.startswith(f"{name}_")]
    else:
        assert (first[name].status, second[name].identical) == ("loaded", 1), first[name].message
        assert [sql for sql in lasting if design.sent in " ".join(sql.split())]
