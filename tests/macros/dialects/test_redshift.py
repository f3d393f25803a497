"""What is specific to Redshift: policies that the loader cannot see, COPY, and joins on the key."""

import re

import pytest
from obstore.store import from_url

from elt_dbt.errors import StoreError
from elt_dbt.lake.storage.store import Store
from support.projects import counts, day, history_model
from support.sources import discover, put
from support.statements import intercepted, recorded
from support.warehouses import Postgres, table_sql

pytestmark = [pytest.mark.redshift, pytest.mark.standin]

MASK = (
    "create masking policy hide with (a varchar(9)) using ('***'::varchar(9))",
    "attach masking policy hide on ods.t_hist (v) to public priority 10",
)


@pytest.fixture
def as_admin(sandbox, postgres_port):
    """Makes a plain user do the loads. Returns a function that runs SQL as the administrator.

    The SQL is PostgreSQL's, and {loader} in it stands for the plain user.
    """
    loader = f"{sandbox.warehouse.prefix}loader"

    def run(sql):
        with Postgres(postgres_port).cursor("redshift") as cursor:
            cursor.execute(sandbox.warehouse.localize(sql.format(loader=loader)))

    sandbox.warehouse.execute("create schema ods")
    run(
        "create user {loader};"
        " grant all on schema ods to {loader}; grant usage on schema raw to {loader};"
        " grant usage on schema vendor to {loader}; grant create on database redshift to {loader};"
        " alter default privileges in schema raw grant select on tables to {loader}"
    )
    sandbox.connect(user=loader)
    sandbox.write("models/t_hist.sql", history_model("select * from raw.t", unique_key="id"))
    return run


def load(sandbox, number, type, n):
    sandbox.warehouse.execute(table_sql("raw.t", f"id int, v varchar(9), n {type}", [[1, "a", n]]))
    return sandbox.run(number)["t"]


def kept_tables(sandbox):
    return [name for name in sandbox.warehouse.tables("ods") if "_old_" in name]


def advice(result):
    """The statements that check the old tables, and that drop them."""
    return re.findall("run: ([^;]+);", result.message)


def test_a_rebuild_that_copied_masked_values_can_be_taken_back(sandbox, as_admin):
    warehouse = sandbox.warehouse
    load(sandbox, 1, "int", 1)
    warehouse.execute_native(MASK)
    result = load(sandbox, 2, "decimal(12,1)", 1.5)
    assert warehouse.rows("select v from ods.t_hist order by valid_from") == [("***",), ("a",)]
    ((old,),) = warehouse.send(advice(result)[0])[1]

    # As docs/guides/warehouses/redshift.md says.
    warehouse.execute_native(
        [
            "drop table ods.t_hist",
            f"alter table ods.{old} rename to t_hist",
            "delete from ods.elt_loads where load_number >= 2",
            "create masking policy bare with (a varchar(9)) using (a)",
            f"attach masking policy bare on ods.t_hist (v) to {warehouse.prefix}loader priority 20",
        ]
    )
    result = sandbox.run(3)["t"]
    assert warehouse.rows("select v, n, valid_from from ods.t_hist order by valid_from") == [
        ("a", 1, day(1)),
        ("a", 1.5, day(3)),
    ]
    warehouse.execute_native([MASK[1], advice(result)[1]])
    assert kept_tables(sandbox) == []


def test_old_tables_are_named_until_they_are_dropped(sandbox, as_admin):
    warehouse = sandbox.warehouse
    load(sandbox, 1, "int", 1)
    warehouse.execute("create view ods.mine as select max(n) as n from ods.t_hist")
    as_admin("alter view ods.mine owner to {loader}")
    with intercepted(lambda _, sql, __: "select 1 / 0" if "rows_identical" in sql else sql):
        assert load(sandbox, 2, "bigint", 2).status == "failed"
    assert len(first := kept_tables(sandbox)) == 2  # of the history and of its diff
    assert sorted(re.findall(r"_elt_\w+", advice(sandbox.run(2)["t"])[1])) == first

    check, drop = advice(load(sandbox, 3, "decimal(21,1)", 2.5))
    assert len(kept_tables(sandbox)) == 4
    assert warehouse.send(check)[1] == []
    warehouse.send(drop)
    assert (kept_tables(sandbox), warehouse.rows("select n from ods.mine")) == ([], [(2.5,)])


def test_a_loader_that_sees_policies_refuses_or_keeps_nothing(sandbox, as_admin):
    def refused_for():
        result = load(sandbox, 2, "bigint", 2)
        assert result.status == "refused", result.message
        return re.search(r"would lose its (.*?)\.", result.message)[1]

    as_admin('grant "sys:secadmin", "access system table" to {loader}')
    load(sandbox, 1, "int", 1)
    sandbox.warehouse.execute_native(MASK)
    as_admin("alter table ods.t_hist enable row level security")
    as_admin("grant select (id) on ods.t_hist to postgres")
    assert refused_for() == "column privileges and masking policies and row-level security"
    as_admin("alter table ods.t_hist disable row level security")
    as_admin("revoke select (id) on ods.t_hist from postgres")
    assert refused_for() == "masking policies"
    sandbox.warehouse.send("detach masking policy hide on ods.t_hist (v) from public")
    result = sandbox.run(2)["t"]
    assert (result.changed, advice(result), kept_tables(sandbox)) == (1, [], [])


def sent_by(call, pattern):
    """The call's result, and the statements of it that match."""
    with recorded() as sent:
        result = call()
    return result, [sql for sql in sent if re.search(pattern, sql)]


def land_in_parts(sandbox, lake, odd_row):
    rows = "".join(f'{{"id": {n}, "v": "{n:0200}"}}\n' for n in range(2, 122))
    put(sandbox, {"in/t.jsonl": f'{{"id": 0, "v": null}}\n{odd_row}\n{rows}'})
    discover(sandbox, lake | {"format": "csv", "max_file_mb": 0.01}, path="in", key="id")


def test_parts_with_empty_strings_and_nulls_take_one_copy(sandbox, readable_lake):
    land_in_parts(sandbox, readable_lake, '{"id": 1, "v": ""}')
    store = from_url(readable_lake["url"])
    assert sandbox.plan()["t"].new == 122
    assert store.list().collect() == []
    store.put("_load/s_t_hist/of_a_killed_run", b"")
    results, copies = sent_by(lambda: sandbox.run(1), r"\bcopy ")
    assert (results["t"].new, len(copies)) == (122, 1), results["t"].message
    found = sandbox.warehouse.rows("select v from ods.s_t_hist where id < 2 order by id")
    assert found == [(None,), ("",)]
    keys = [file["path"] for file in store.list().collect()]
    assert sum(key.endswith(".csv") for key in keys) > 1
    assert [key for key in keys if key.startswith("_load")] == []


def test_a_lake_that_takes_no_manifest_is_read_part_by_part(sandbox, readable_lake, monkeypatch):
    def write(store, key, *arguments, real=Store.write, **options):
        if key.startswith("_load"):
            raise StoreError("Access is denied.")
        real(store, key, *arguments, **options)

    monkeypatch.setattr(Store, "write", write)
    land_in_parts(sandbox, readable_lake, '{"id": 1, "v": "a"}')
    results, copies = sent_by(lambda: sandbox.run(1), r"\bcopy ")
    assert (results["t"].new, len(copies) > 1) == (122, True), results["t"].message


def test_a_key_is_joined_as_it_is_until_an_open_one_is_null(sandbox):
    def load_keys(number, rows):
        """The counts, and for the diff and the update, the key's columns that are coalesced."""
        sandbox.warehouse.execute(table_sql("raw.t", "id int, code varchar(9), v int", rows))
        results, joins = sent_by(lambda: sandbox.run(number), r" full join |set valid_to")
        wrapped = r'coalesce\((?:collate\()?incoming."(id|code)"'
        return counts(results["t"]), [re.findall(wrapped, sql) for sql in joins]

    model = history_model("select * from raw.t", unique_key=["id", "code"])
    sandbox.write("models/t_hist.sql", model)
    load_keys(1, [[0, "a", 1], [0, "a ", 1], [0, "", 1]])
    rows = [[0, "a", 1], [0, "a ", 2], [0, "", 1], [None, "a", 1]]
    assert load_keys(2, rows) == ((1, 1, 0, 2), [[], []])
    rows = [[0, "a", 1], [0, "a ", 2], [0, None, 1], [0, None, 1], [None, "a", 2]]
    assert load_keys(3, rows) == ((1, 1, 1, 2), [["id"], ["id"]])
    assert load_keys(4, rows) == ((0, 0, 0, 4), [["id", "code"]])
