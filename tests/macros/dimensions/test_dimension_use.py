"""What reads a dimension: lookup, the generic tests and the example in the docs."""

import pytest

from support.clouds import CLOUDS
from support.marks import long_on
from support.projects import model, write_examples
from support.warehouses import table_sql

OPTIONS = {
    "elt_surrogate_key": "sk",
    "elt_unknown_member": True,
    "elt_type1_columns": ["mail"],
    "elt_load": "full",
}
COLUMNS = "id int, code varchar(2), v varchar(9), mail varchar(9)"
# A fact's id, code and time, and the surrogate key that it must get: at that time, and now.
FACTS = [
    (1, "a", "2024-01-01 00:00:00", 1, 4),
    (1, "a", "2024-01-01 23:59:59.999999", 1, 4),
    (1, "a", "2024-01-02 00:00:00", 4, 4),
    (1, "a", "2023-12-31 23:59:59", -1, 4),
    (1, "a", None, -1, 4),
    (1, "A", "2024-01-02 00:00:00", -1, -1),
    (1, "a ", "2024-01-02 00:00:00", -1, -1),
    (1.4, "a", "2024-01-02 00:00:00", -1, -1),
    (2, "bb", "2024-01-01 12:00:00", 2, 5),
    (2, "bb", "2024-01-03 00:00:00", 5, 5),
    (2, "bbb", "2024-01-01 12:00:00", -1, -1),
    (None, None, "2024-01-02 00:00:00", 3, 3),
]
LOOKUPS = {
    "plain": "'raw.facts', ref('two'), time='made'",
    "zoned": "'raw.facts', ref('two'), ['id + 0', 'code'], 'instant'",
    "latest": "'raw.facts', ref('two')",
    "fixed": (
        "elt_dbt.lookup('raw.facts', ref('one'), name='other'),"
        " ref('two'), time='2024-01-01T12:00Z'"
    ),
}
# Each test's arguments, and a statement that breaks its rule.
DAMAGE = {
    "unique_surrogate_key": ({}, "update ods.two set sk = 3 where sk = 2"),
    "unique_natural_key": ({}, "update ods.two set version = 1 where sk = 5"),
    "continuous_versions": ({}, "update ods.two set valid_to = '2024-01-01 12:00' where sk = 1"),
    "only_highest_version_is_latest": (
        {},
        "update ods.two set is_latest = is_deleted where sk = 3",
    ),
    "type1_columns_agree": ({}, "update ods.two set mail = 'X' where sk = 1"),
    "has_unknown_member": ({}, "delete from ods.two where sk = -1"),
    "latest_rows_equal": ({"other": "ref('one')"}, "update ods.one set v = 'b ' where sk = 1"),
    "keeps_surrogate_keys": ({"of": "ref('saved')"}, "update ods.two set sk = 9 where sk = 4"),
}


@pytest.fixture(scope="module")
def built(new_sandbox, engine):
    sandbox = new_sandbox()
    warehouse = sandbox.warehouse
    for name, kind in {"one": "dimension_t1", "two": "dimension_t2"}.items():
        meta = {k: v for k, v in OPTIONS.items() if name == "two" or "type1" not in k}
        text = model(
            "select * from raw.t",
            materialized=kind,
            unique_key=["id", "code"],
            meta=meta,
            dist="round_robin" if engine == "synapse" else None,
        )
        sandbox.write(f"models/{name}.sql", text)
    nobody = [None, None, "a", "x"]
    for number, rows in enumerate(
        [[[1, "a", "a", "x"], [2, "bb", "a", "x"], nobody], [[1, "a", "b", "x"], nobody]], 1
    ):
        warehouse.execute(table_sql("raw.t", COLUMNS, rows))
        assert {result.status for result in sandbox.run(number).values()} == {"loaded"}
    return sandbox


def test_lookup(built):
    warehouse = built.warehouse
    columns = "n int, id decimal(9,1), code varchar(9), made timestamp, instant timestamptz"
    rows = [[n, *fact[:3], fact[2] and f"{fact[2]}+00:00"] for n, fact in enumerate(FACTS)]
    warehouse.execute(table_sql("raw.facts", columns, rows))
    built.set_zone("Asia/Kolkata")
    for name in LOOKUPS:
        select = f"select n, sk from {{{{ elt_dbt.lookup({LOOKUPS[name]}) }}}} as facts"
        built.write(f"models/{name}_facts.sql", model(select, materialized="table"))
    results = built.dbt("run", "--select", "*_facts")
    assert [r.message for r in results.values() if r.status == "error"] == []

    then, now = [fact[3] for fact in FACTS], [fact[4] for fact in FACTS]
    first_day = [{4: 1, 5: 2}.get(key, key) for key in now]
    expected = {"plain": then, "zoned": then, "latest": now, "fixed": first_day}
    for name in LOOKUPS:
        found = sorted(warehouse.rows(f"select n, sk from ods.{name}_facts"))
        assert found == list(enumerate(expected[name])), name


def test_flags_move_no_key(built):
    before = built.warehouse.read_schema("ods", ("one", "two"))
    built.write(
        "models/unborn.sql", model("select 1 as id", materialized="dimension_t2", unique_key="id")
    )
    results = built.dbt("run", "--select", "one two unborn", "--empty")
    assert [results[name].message for name in ("one", "two", "unborn")] == ["skipped"] * 3
    assert built.warehouse.rows("select * from ods.unborn") == []
    assert "2 identical" in built.dbt("run", "--select", "one two", "--full-refresh")["two"].message
    assert built.warehouse.read_schema("ods", ("one", "two")) == before


def test_each_generic_test_passes_and_can_fail(built):
    tests = [
        {f"elt_dbt.{name}": {"name": name, "arguments": arguments}}
        for name, (arguments, _) in DAMAGE.items()
    ]
    built.write("models/saved.sql", model("select * from {{ ref('two') }}", materialized="table"))
    built.write("models/two.yml", {"models": [{"name": "two", "data_tests": tests}]})
    sound = built.dbt("build", "--select", "saved test_type:generic")
    assert {name: sound[name].status for name in DAMAGE} == dict.fromkeys(DAMAGE, "pass")
    built.warehouse.execute(";".join(sql for _, sql in DAMAGE.values()))
    damaged = built.dbt("test")
    assert {name: damaged[name].status for name in DAMAGE} == dict.fromkeys(DAMAGE, "fail")


@long_on(*CLOUDS)
def test_the_example_in_the_docs(sandbox):
    warehouse = sandbox.warehouse
    orders = [[1, 7, "2023-06-01"], [2, 7, "2024-01-02"], [3, 8, "2024-01-02"]]
    customers = "customer_id int, city varchar(9), visits int"
    warehouse.execute(
        table_sql("raw.orders", "order_id int, customer_id int, ordered_at date", orders)
        + table_sql("raw.customers", customers, [[7, "Oslo", 1]])
    )
    sandbox.write("elt.yml", {"sources": {"shop": {"schema": "raw"}}})
    sandbox.project.discover()
    sandbox.run(1)
    warehouse.execute(table_sql("raw.customers", customers, [[7, "Molde", 2]]))
    write_examples(sandbox, "reference/dimensions.md")
    assert {result.status for result in sandbox.dbt("compile").values()} == {"success"}
    results = sandbox.dbt("build", "--vars", "elt_as_of: 2024-01-02")
    assert [r.message for r in results.values() if r.status not in ("success", "pass")] == []
    joined = (
        "select order_id, city from ods.sales as s"
        " inner join ods.customer_dim as c on c.customer_dim_sk = s.customer_dim_sk"
    )
    assert sorted(warehouse.rows(joined)) == [(1, "Oslo"), (2, "Molde"), (3, None)]

    warehouse.execute(
        "update ods.customer_dim set valid_from = '2024-01-01 12:00' where city = 'Oslo'"
    )
    failed = [name for name, result in sandbox.dbt("test").items() if result.status == "fail"]
    assert [name.split("_customer")[0] for name in sorted(failed)] == [
        "elt_dbt_covers_history",
        "elt_dbt_first_version_is_backdated",
    ]


@pytest.mark.duckdb
def test_a_lookup_that_is_called_wrongly(sandbox):
    sandbox.write("models/plain.sql", "select 1 as id")
    sandbox.write(
        "models/d.sql", model("select 1 as id", materialized="dimension_t1", unique_key="id")
    )
    calls = {"a": "ref('plain'), ref('plain')", "b": "ref('plain'), ref('d'), ['id', 'id']"}
    for name, call in calls.items():
        sandbox.write(f"models/{name}.sql", f"select * from {{{{ elt_dbt.lookup({call}) }}}} as f")
    assert sandbox.dbt("compile", "--select", "b")["b"].status == "success"  # before any build
    assert "does not exist" in sandbox.dbt("run", "--select", "b")["b"].message
    stale = "elt_dbt.lookup('(select 1 as id, 9 as d_sk)', ref('d'))"
    sandbox.write("models/c.sql", f"select d_sk from {{{{ {stale} }}}} as f")
    results = sandbox.dbt("run")
    assert sandbox.warehouse.value("select d_sk from ods.c") == 1
    assert "is not a dimension" in results["a"].message
    assert "column for each of: id." in results["b"].message
