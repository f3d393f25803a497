"""A change of type that a cloud warehouse cannot make in place rebuilds the table."""

import pytest

from support.marks import on_clouds
from support.projects import history_model
from support.warehouses import table_sql

READERS = {
    "snowflake": "show grants on ods.t_hist",
    "redshift": (
        "select privilege_type from svv_relation_privileges"
        " where namespace_name || '.' || relation_name in ('ods.t_hist', 'raw.mine')"
    ),
    "synapse": (
        "select permission_name from sys.database_permissions"
        " where major_id = object_id('ods.t_hist')"
    ),
}
POLICIES = {
    "snowflake": (
        "alter table ods.guarded_hist add row access policy mine on (id)",
        "row access policy",
    ),
    "redshift": ("grant select (id) on ods.guarded_hist to public", "column privileges"),
    "synapse": ("grant select (id) on ods.guarded_hist to public", "column permissions"),
}


def load(sandbox, number, columns, rows):
    sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
    return sandbox.run(number)


@on_clouds
def test_views_and_grants_survive(sandbox, engine):
    warehouse = sandbox.warehouse
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    load(sandbox, 1, "id int, v varchar(3), n int", [[1, "a", 4]])
    assert (
        "rebuilt"
        not in load(sandbox, 2, "id int, v varchar(5), n int", [[1, "abcde", 4]])["t"].message
    )
    warehouse.execute("""
        create view raw.mine as select id, v, n from ods.t_hist;
        create view raw.on_top as select max(n) as n, max(v) as v from raw.mine
    """)
    for relation in ("ods.t_hist", "raw.mine"):
        warehouse.send(f"grant select on {relation} to public")
    grants = warehouse.send(READERS[engine])[1]

    result = load(
        sandbox, 3, "id decimal(9,1), v varchar(9), n decimal(9,2)", [[1, "abcdefghi", 5.25]]
    )["t"]
    assert (result.changed, "rebuilt" in result.message) == (1, True), result.message
    assert warehouse.rows("select * from raw.on_top") == [(5.25, "abcdefghi")]
    assert (
        [row[0] for row in warehouse.send(READERS[engine])[1]] == [row[0] for row in grants] != []
    )


@on_clouds
@pytest.mark.standin
def test_a_table_with_a_policy_is_not_rebuilt(sandbox, engine):
    statement, words = POLICIES[engine]
    sandbox.write("models/guarded_hist.sql", history_model("select * from raw.t", unique_key="id"))
    load(sandbox, 1, "id int, n int", [[1, 4]])
    sandbox.warehouse.send(statement)
    before = sandbox.warehouse.read_schema("ods", ("_hist", "_diff"))
    result = load(sandbox, 2, "id int, n varchar(9)", [[1, "x"]])["guarded"]
    assert (result.status, words in result.message) == ("refused", True), result.message
    assert sandbox.warehouse.read_schema("ods", ("_hist", "_diff")) == before


@pytest.mark.redshift
@pytest.mark.synapse
def test_a_distribution_key_grows_by_a_rebuild(sandbox):
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    load(sandbox, 1, "id varchar(3)", [["a"]])
    result = load(sandbox, 2, "id varchar(5)", [["a"], ["abcde"]])["t"]
    assert (result.new, result.identical, "rebuilt" in result.message) == (1, 1, True)
