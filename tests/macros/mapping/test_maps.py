"""Mapped writes beyond the cases: the examples in the docs, flags, map_columns and threads."""

import pytest

from elt_dbt import ConfigError
from support.clouds import CLOUDS
from support.marks import long_on, on_real_engines
from support.projects import model, write_examples
from support.warehouses import table_sql

TABLES = {
    "business": ("business_id int, business_name varchar(9)", [[10, "Cafe"], [20, "Bakery"]]),
    "business_contact": ("business_name varchar(9), contact_id int", [["Cafe", 1], ["Bakery", 2]]),
    "contact": ("contact_id int, business_id int", [[1, None], [2, 20], [3, None]]),
    "mailing": ("contact_id int, business_id int, business_name varchar(9), sent date", []),
}
INPUTS = "{'l': source('crm', 'business_contact'), 'b': source('crm', 'business')}"


def mapping(select, target, action="upsert", **config):
    meta = {"elt_action": action, "elt_target": target}
    return model(select, materialized="elt_map", meta=meta, **config)


@pytest.fixture
def crm(sandbox):
    sandbox.warehouse.execute("".join(table_sql(f"raw.{n}", *t) for n, t in TABLES.items()))
    source = {"name": "crm", "schema": "raw", "tables": [{"name": name} for name in TABLES]}
    sandbox.write("models/crm.yml", {"sources": [source]})
    return sandbox


@long_on(*CLOUDS)
def test_the_examples_in_the_docs(crm):
    write_examples(crm, "guides/mapped-writes.md")
    before, said = crm.warehouse.read_schema("raw"), []
    for flags in (["--empty"], ["--sample", "3 days"], ["--vars", "elt_preview_maps: true"]):
        outcome = crm.project._dbt.invoke(["run", *flags], lambda e: said.append(e.info.msg))
        assert [r.message for r in outcome.results if r.node.resource_type == "model"] == [
            "skipped"
        ] * 2, flags
    assert crm.warehouse.read_schema("raw") == before
    said = " ".join(" ".join(said).lower().split())
    assert "it would insert 0 and update 1 rows. update " in said
    assert "so they are left as they are: sent." in said

    assert [result.status for result in crm.run(1).values()] == ["loaded"] * 2
    assert [result.status for result in crm.run(1).values()] == ["skipped"] * 2
    rows = crm.warehouse.rows
    assert sorted(rows("select * from raw.contact")) == [(1, 10), (2, 20), (3, None)]
    assert sorted(rows("select * from raw.mailing")) == [
        (1, 10, "CAFE", None),
        (2, 20, "BAKERY", None),
    ]
    assert crm.warehouse.tables("ods") == ["elt_loads"]


def test_map_columns_names_the_column_at_fault(crm):
    faults = {
        "ambiguous": ({}, "are ambiguous: business_name (l."),
        "invalid": ({"business_name": "b.nothing", "sent": "null"}, "column business_name is not"),
        "misspelt": ({"busines_name": "1"}, "the nearest is business_name"),
    }
    for name, (expressions, _) in faults.items():
        select = f"select {{{{ elt_dbt.map_columns({INPUTS}, {expressions}) }}}}"
        crm.write(f"models/{name}.sql", mapping(select, "raw.mailing", "insert"))
    for name, result in crm.run(1).items():
        assert (result.status, faults[name][1] in result.message.lower()) == ("failed", True), (
            result
        )


def test_two_models_that_add_one_key(crm, engine):
    """They take turns, or the one that is overtaken writes nothing. DuckDB cannot do either."""
    for name in "ab":
        text = mapping("select 9 as contact_id", "raw.contact", unique_key="contact_id")
        crm.write(f"models/{name}.sql", text)
    statuses = {result.status for result in crm.run(1).values()}
    if engine == "duckdb":
        assert statuses == {"refused"}
        crm.write("models/between.sql", "select 1 as one -- {{ ref('a') }}\n")
        crm.write("models/b.sql", crm.read("models/b.sql") + "-- {{ ref('between') }}")
        assert {result.status for result in crm.run(1).values()} == {"loaded"}
    assert crm.warehouse.value("select count(*) from raw.contact where contact_id = 9") == 1


@on_real_engines
def test_a_target_that_dbt_builds(sandbox):
    sandbox.write("seeds/s.csv", "id,v\n1,1\n")
    text = mapping("select 1 as id, 2 as v", "ref('s')", unique_key="id")
    sandbox.write("models/m.sql", text)
    sandbox.dbt("seed")
    hint = sandbox.run(1)["m"].message.partition("to the model: ")[2]
    sandbox.write("models/m.sql", text + hint)
    assert sandbox.run(1)["m"].changed == 1


@pytest.mark.postgres
def test_rows_that_agree_are_not_touched(crm):
    write_examples(crm, "guides/mapped-writes.md")
    versions = "select contact_id, xmin::text from raw.contact"
    before = set(crm.warehouse.rows(versions))
    crm.run(1)
    assert [id for id, _ in set(crm.warehouse.rows(versions)) - before] == [1]


@on_real_engines
def test_targets_that_are_easy_to_get_wrong(crm):
    for version in (1, 2):
        crm.write(f"models/t_v{version}.sql", model("select 1 as id, 0 as v", materialized="table"))
    crm.write("models/t.yml", {"models": [{"name": "t", "versions": [{"v": 1}, {"v": 2}]}]})
    snapshot = {"strategy": "check", "unique_key": "id", "check_cols": "all"}
    crm.write(
        "snapshots/s.yml",
        {"snapshots": [{"name": "s", "relation": "ref('t')", "config": snapshot}]},
    )
    parents = "-- {{ ref('t', v=1) }} {{ ref('s') }}"
    for v, target in {1: "{{ ref('t', v=1) }}", 2: "ref('t')", 3: "ods.s"}.items():
        crm.write(
            f"models/m{v}.sql",
            mapping(f"select 1 as id, {v} as v {parents}", target, "update", unique_key="id"),
        )
    hook, select = (
        "create table raw.late (contact_id int)",
        f"select {{{{ elt_dbt.map_columns({INPUTS}) }}}}",
    )
    crm.write("models/late.sql", mapping(select, "raw.late", "insert", pre_hook=hook))
    results = crm.run(1)
    assert [crm.warehouse.value(f"select v from ods.{t}") for t in ("t_v1", "t_v2", "s")] == [
        1,
        2,
        0,
    ]
    assert "only its own loads" in results["m3"].message
    assert "Create it before this model starts" in results["late"].message

    crm.write(
        "models/late.sql", "{{ config(meta={'elt_target': source('crm', 'contact')}) }} select 1"
    )
    with pytest.raises(ConfigError, match="write the call in quotes"):
        crm.run(2)
