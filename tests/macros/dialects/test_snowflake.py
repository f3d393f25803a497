"""Types that Snowflake's CAST does not fully support, and the joins that replace EXISTS there."""

import json

import pytest

from support.projects import counts, day, history_model, model
from support.warehouses import table_sql

pytestmark = pytest.mark.snowflake

# Each column's type, its value for a number, and how that reads for 1.
UNCASTABLE = {
    "place": ("geography", "to_geography('POINT({} 2)')", "SRID=4326;POINT(1 2)"),
    "spot": ("geometry", "to_geometry('POINT({} 2)')", "SRID=0;POINT(1 2)"),
    "embedding": ("vector(int, 2)", "cast(parse_json('[{}, 2]') as vector(int, 2))", [1, 2]),
    "sizes": ("array(int)", "cast(parse_json('[{}]') as array(int))", [1]),
    "stock": (
        "map(varchar, int)",
        """cast(parse_json('{{"a": {}}}') as map(varchar, int))""",
        {"a": 1},
    ),
}
FIRST = {name: value for name, (*_, value) in UNCASTABLE.items()}


def fill(sandbox, names, rows, id_type="int"):
    """Each row is an id, and the number in its other values."""
    columns = [f"id {id_type}", *(f"{name} {UNCASTABLE[name][0]}" for name in names)]
    values = [[str(id), *(UNCASTABLE[name][1].format(n) for name in names)] for id, n in rows]
    sandbox.warehouse.execute_native(
        [
            f"create or replace table raw.t ({', '.join(columns)})",
            "insert into raw.t " + " union all ".join(f"select {', '.join(v)}" for v in values),
        ]
    )


def readable(row):
    """With JSON parsed, since its spacing is the warehouse's own."""
    texts = {name: row[name.upper()] for name in UNCASTABLE}
    return {name: json.loads(v) if v and v[0] in "[{" else v for name, v in texts.items()}


def test_uncastable_columns_come_change_and_go(sandbox):
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    fill(sandbox, [], [(1, 1)])
    sandbox.run(1)
    fill(sandbox, UNCASTABLE, [(1, 1)])
    added = sandbox.run(2)["t"]
    assert counts(added) == (0, 1, 0, 0), added.message
    assert [readable(row) for row in sandbox.project.show("t").rows] == [FIRST]

    fill(sandbox, UNCASTABLE, [(1, 3)])
    (change,) = sandbox.plan(3)["t"].samples
    assert (readable(change.before), len(change.columns)) == (FIRST, len(UNCASTABLE))

    fill(sandbox, [], [(1, 1), (2, 1)])
    dropped = sandbox.run(3)["t"]
    assert (dropped.status, dropped.new) == ("loaded", 1), dropped.message
    last = sandbox.project.show("t").rows[-1]
    assert (last["ID"], readable(last)) == (2, dict.fromkeys(UNCASTABLE))


def test_a_rebuild_adds_uncastable_columns(sandbox):
    """Its copy is made in a Scripting block, which must not name VECTOR."""
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    fill(sandbox, [], [(1, 1)], "number(5,0)")
    sandbox.run(1)
    fill(sandbox, UNCASTABLE, [(1, 1)], "number(9,2)")
    result = sandbox.run(2)["t"]
    assert counts(result) == (0, 1, 0, 0), result.message
    assert "rebuil" in result.message.lower()
    for number, row in enumerate([dict.fromkeys(UNCASTABLE), FIRST], 1):
        (shown,) = sandbox.project.show("t", as_of=day(number)).rows
        assert readable(shown) == row


def test_a_refusal_spells_an_uncastable_key(sandbox):
    key = list(UNCASTABLE)
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key=key))
    fill(sandbox, key, [(1, 1), (2, 1)])
    result = sandbox.run(1)["t"]
    assert result.status == "refused", result.message
    assert "PLACE = SRID=4326;POINT(1 2), SPOT = SRID=0;POINT(1 2), EMBEDDING = [" in result.message


def test_a_whole_number_in_a_variant_is_one_value_however_it_is_stored(sandbox):
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    create = (
        "create or replace table raw.t as select 1 as id, cast(parse_json('{}') as variant) as v"
    )
    found = []
    for number, text in enumerate(["7", "7.0", '"7"'], 1):
        sandbox.warehouse.send(create.format(text))
        found.append(counts(sandbox.run(number)["t"]))
    assert found == [(1, 0, 0, 0), (0, 0, 0, 1), (0, 1, 0, 0)]


def test_a_key_that_repeats_in_a_maps_target_repeats_no_row(sandbox):
    """NULL keys match too. The rows of key 2 conflict, but an update does not write them."""
    columns = "id int, v int"
    sandbox.warehouse.execute(
        table_sql("raw.t", columns, [[None, 5], [1, 6], [2, 7], [2, 8]])
        + table_sql("raw.kept", columns, [[None, 0], [None, 0], [1, 0], [1, 0]])
    )
    meta = {"elt_action": "update", "elt_target": "raw.kept"}
    select = model("select * from raw.t", materialized="elt_map", unique_key="id", meta=meta)
    sandbox.write("models/m.sql", select)
    result = sandbox.run(1)["m"]
    assert (result.changed, result.message) == (4, "Left out 2 rows with a key that KEPT lacks.")
    rows = sandbox.warehouse.rows("select id, v from raw.kept order by v")
    assert rows == [(None, 5), (None, 5), (1, 6), (1, 6)]


@pytest.mark.standin
@pytest.mark.parametrize(
    ("sql", "error"),
    [
        (
            "select 1 from raw.t as a"
            " where exists (select 1 from raw.t as b where a.n is not distinct from b.n)",
            "Unsupported subquery",
        ),
        ("execute immediate $$begin select cast(null as vector(int, 1)); end$$", "VECTOR"),
    ],
    ids=["exists", "vector"],
)
def test_the_standin_rejects_what_an_account_may(new_warehouse, sql, error):
    warehouse = new_warehouse()
    warehouse.execute("create schema raw; create table raw.t (n int)")
    with pytest.raises(Exception, match=error):
        warehouse.send(sql)
    warehouse.disconnect()
