"""The limits of a Synapse dedicated pool, and the SQL that is sent where its manual is silent."""

import re

import pytest

from support.projects import OPEN, counts, day, history_model
from support.statements import recorded
from support.warehouses import table_sql

pytestmark = pytest.mark.synapse


def load(sandbox, number, columns, rows):
    sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
    return sandbox.run(number)


def places(sent, pattern):
    return [place for place, sql in enumerate(sent) if re.search(pattern, sql)]


@pytest.mark.standin
def test_a_rebuild_copies_outside_a_transaction_unless_a_deny_must_come_first(sandbox):
    warehouse = sandbox.warehouse
    for name in ("open", "denied"):
        sandbox.write(
            f"models/{name}_hist.sql", history_model("select * from raw.t", unique_key="id")
        )
    load(sandbox, 1, "id int, n int", [[1, 4]])
    warehouse.send("deny select on ods.denied_hist to public")
    with recorded() as sent:
        load(sandbox, 2, "id int, n varchar(20)", [[1, "x"]])

    for name in ("open", "denied"):
        versions = warehouse.rows(f"select * from ods.{name}_hist order by valid_from")
        assert versions == [(1, "4", day(1), day(2)), (1, "x", day(2), OPEN)]
    design = r'with \(distribution = hash\("id"\), clustered columnstore index\)'
    assert places(sent, rf"create table \S+_open_hist_\w+_next_t\S+ {design} as select")
    assert not places(sent, r"insert into \S+_open_hist_\w+_next_")
    (denied,), (filled,) = (
        places(sent, rf"{verb} \S+_next_t") for verb in ("deny SELECT on", "insert into")
    )
    assert denied < filled
    states = (
        "select state from sys.database_permissions where major_id = object_id('ods.denied_hist')"
    )
    assert warehouse.send(states)[1] == [("D",)]


def test_a_first_load_is_minimally_logged_and_its_diff_may_be_truncated(sandbox):
    """With a secondary index in place, inserts would be fully logged, as the diff's DELETE is."""
    meta = {"elt_index_on": ["key"]}
    sandbox.write(
        "models/t_hist.sql", history_model("select * from raw.t", unique_key="id", meta=meta)
    )
    with recorded() as sent:
        load(sandbox, 1, "id int, n int", [[1, 1], [2, 2]])
    (filled,), (indexed,) = places(sent, r'insert into \S+"t_hist"'), places(sent, "create index")
    assert filled < indexed
    assert not places(sent, r'(update|delete from) \S+"t_hist"')

    sandbox.warehouse.send("truncate table ods.t_diff")
    with recorded() as sent:
        assert counts(load(sandbox, 2, "id int, n int", [[1, 1], [2, 3]])["t"]) == (0, 1, 0, 1)
        assert sandbox.verify(source=True)["t"].status == "ok"
    assert sandbox.warehouse.rows("select indicator, id from ods.t_diff") == [("C", 2)]
    # The audit keeps names in a max type, which the stand-in cannot see in a window.
    assert places(sent, r"partition by cast\(relation as")
    assert not places(sent, "partition by relation")


def test_long_values_that_begin_alike_stay_apart_in_windows(sandbox):
    warehouse = sandbox.warehouse
    select = "select cast(replicate('k', 300) + v as nvarchar(max)) as v from raw.t"
    sandbox.write("models/keyed_hist.sql", history_model(select, unique_key="v"))
    sandbox.write("models/keyless_hist.sql", history_model(select))
    first = load(sandbox, 1, "v varchar(1)", [["a"], ["a"], ["A"], ["b"]])
    assert (first["keyed"].new, first["keyless"].new) == (3, 4)
    second = load(sandbox, 2, "v varchar(1)", [["a"], ["A"], ["b"], ["b"]])
    assert (counts(second["keyed"]), counts(second["keyless"])) == ((0, 0, 0, 3), (1, 0, 1, 3))
    copies = warehouse.rows("select v, _elt_copy, valid_to from ods.keyless_hist")
    assert sorted((v[-1], copy, end == OPEN) for v, copy, end in copies) == [
        ("A", 1, True),
        ("a", 1, True),
        ("a", 2, False),
        ("b", 1, True),
        ("b", 2, True),
    ]


def test_columns_of_any_name_are_renamed_in_place(sandbox):
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    load(sandbox, 1, 'id int, "Plain" int, "a.b] c" int', [[1, 2, 3]])
    meta = {"elt_renamed": {"Plain": "x", "a.b] c": "y z"}}
    sandbox.write(
        "models/t_hist.sql", history_model("select * from raw.t", unique_key="id", meta=meta)
    )
    with recorded() as sent:
        result = load(sandbox, 2, 'id int, x int, "y z" int', [[1, 2, 3]])["t"]
    assert counts(result) == (0, 0, 0, 1), result.message
    assert sandbox.warehouse.rows('select x, "y z" from ods.t_hist') == [(2, 3)]
    assert places(sent, r"sp_rename N'\w+\.t_hist\.Plain', N'x'")


def test_a_snapshots_key_may_have_a_binary_column(sandbox):
    warehouse = sandbox.warehouse
    warehouse.send("create table raw.t (id int, code varbinary(9), v int)")
    warehouse.send("insert into raw.t select 1, 0x41, 1 union all select 1, 0x61, 1")
    source = {"schema": "raw", "method": "snapshot", "key": ["id", "code"]}
    sandbox.write("elt.yml", {"sources": {"s": source}})
    sandbox.project.discover()
    for value in (1, 2):
        warehouse.send(f"update raw.t set v = {value} where code = 0x61")
        assert [(r.status, r.message) for r in sandbox.run().values()] == [("loaded", None)]
    (rows,) = warehouse.read_schema("ods", "_snap").values()
    versions = sorted((row["code"], row["v"], row["dbt_valid_to"] == OPEN) for row in rows)
    assert versions == [(b"A", 1, True), (b"a", 1, False), (b"a", 2, True)]
