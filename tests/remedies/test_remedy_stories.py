"""Remedies that need more than cases/ can express, such as a race or a second package.

A case in cases/ names each of these tests under `followed_in`.
"""

import re
import shutil
from datetime import UTC, datetime

import pytest

from remedies.messages import is_message_of
from support.projects import Sandbox, by_name, day, history_model, model
from support.sources import discover, postgres_url, put
from support.statements import intercepted
from support.warehouses import table_sql

pytestmark = pytest.mark.needs("time")

HISTORY = history_model("select * from raw.t", unique_key="id")


def assert_refused(result, code, remedy):
    assert result.status == "refused", result.message
    assert is_message_of(code, result.message)
    assert remedy in result.message


def load(sandbox, number, value, type="varchar(9)"):
    sandbox.write("models/t_hist.sql", HISTORY)
    sandbox.warehouse.execute(table_sql("raw.t", f"id int, v {type}", [[1, value]]))
    return sandbox.run(number)["t"]


def versions(sandbox, table="t_hist"):
    return sandbox.warehouse.rows(f"select v, valid_from from ods.{table} order by valid_from")


@pytest.mark.postgres
def test_a_load_that_was_overtaken_is_run_again(new_sandbox):
    slow = new_sandbox()
    fast, exits = new_sandbox(slow.warehouse), []
    for sandbox, value in [(slow, "a"), (fast, "b")]:
        put(sandbox, {"in/t.csv": f"id,v\n1,{value}\n"})
        discover(sandbox, path="in", key="id")

    def overtake(node, sql, _):
        if node == "s_t_hist" and "advisory" in sql and has_stage() and not exits:
            process = fast.start("elt-dbt", "run", "--as-of", "2024-01-02")
            process.communicate()
            exits.append(process.returncode)

    def has_stage():
        return "s_t_stage" in slow.warehouse.tables("ods")

    with intercepted(overtake):
        assert_refused(slow.run(1)["t"], "came_between", "Run again")
    assert exits == [0]
    assert slow.run(3)["t"].status == "loaded"
    assert versions(slow, "s_t_hist") == [("b", day(2)), ("a", day(3))]


@pytest.mark.postgres
def test_another_writer_is_stopped(sandbox):
    load(sandbox, 1, "a")

    def write_too(_, sql, __):
        if re.search(r"update \S*t_hist", sql):
            sandbox.warehouse.execute("set lock_timeout = '10s'; delete from ods.t_hist")

    with intercepted(write_too):
        assert_refused(load(sandbox, 2, "b"), "other_writer", "Stop it, check the table's open")
    sandbox.warehouse.execute("insert into ods.t_hist values (1, 'a', '2024-01-01', '2999-12-31')")
    assert sandbox.run(2)["t"].changed == 1
    assert versions(sandbox) == [("a", day(1)), ("b", day(2))]


@pytest.mark.duckdb
def test_an_undo_that_was_overtaken_is_run_again(sandbox):
    load(sandbox, 1, "a")
    overtaken = sandbox.project.undo(confirm=lambda _: bool(load(sandbox, 2, "b")))
    assert_refused(by_name(overtaken)["t"], "load_on_top", "Run undo again")
    undone = sandbox.undo()["t"]
    assert (undone.status, undone.as_of) == ("undone", day(2).replace(tzinfo=UTC))
    assert load(sandbox, 3, "c").changed == 1
    assert versions(sandbox) == [("a", day(1)), ("c", day(3))]


@pytest.mark.duckdb
def test_a_load_that_an_erasure_has_altered_is_corrected(sandbox):
    sandbox.write("models/t_hist.sql", HISTORY)
    sandbox.warehouse.execute(table_sql("raw.t", "id int, v text", [[1, "wrong"], [2, "b"]]))
    sandbox.run(1)
    assert sandbox.cli("erase", "t", "--key", "2", "--yes").exit_code == 0
    assert_refused(sandbox.undo()["t"], "rewritten", "use elt-dbt correct")
    sandbox.cli("correct", "t", "--key", "1", "--from", "2024-01-01", "--set", "v=a", "--yes")
    assert load(sandbox, 2, "b").changed == 1
    assert versions(sandbox) == [("a", day(1)), ("b", day(2))]


@pytest.mark.duckdb
def test_an_older_package_is_upgraded(sandbox, package_for, tmp_path_factory):
    newer = shutil.copytree(package_for("duckdb"), tmp_path_factory.mktemp("newer") / "package")
    path = newer / "macros/audit/table.sql"
    path.write_text(re.sub(r"return\([12]\)", "return(3)", path.read_text()))
    load(Sandbox(tmp_path_factory.mktemp("project"), sandbox.warehouse, False, newer), 1, "a")
    assert_refused(load(sandbox, 2, "b"), "newer_format", "Upgrade the package")
    (sandbox.root / "dbt_packages/elt_dbt").unlink()
    (sandbox.root / "dbt_packages/elt_dbt").symlink_to(newer)
    assert sandbox.run(2)["t"].changed == 1
    assert versions(sandbox) == [("a", day(1)), ("b", day(2))]


@pytest.mark.duckdb
def test_a_snapshot_is_adopted_in_its_zone(sandbox):
    columns = "id int, v text, dbt_scd_id text, dbt_valid_from timestamp, dbt_valid_to timestamp"
    sandbox.warehouse.execute(table_sql("raw.old", columns, [[1, "a", "x", day(1), None]]))
    sandbox.warehouse.execute(table_sql("raw.t", "id int, v text", [[1, "b"]]))
    sandbox.write("models/t_hist.sql", HISTORY)
    sandbox.set_zone("Asia/Tokyo")
    adopt = sandbox.project.adopt
    assert_refused(adopt("t", from_table="raw.old"), "adopted_clock", "Give --timezone")
    assert adopt("t", from_table="raw.old", timezone="Asia/Tokyo").ok
    assert sandbox.run(2)["t"].changed == 1
    assert versions(sandbox) == [("a", datetime(2023, 12, 31, 15)), ("b", day(2))]


@pytest.mark.redshift
@pytest.mark.standin
def test_a_column_grant_is_revoked_so_that_the_table_can_be_rebuilt(sandbox):
    grant = "grant select (id) on ods.t_hist to public"
    load(sandbox, 1, 4, "int")
    sandbox.warehouse.send(grant)
    assert_refused(
        load(sandbox, 2, "x"), "has_policies", "Remove that protection, load again, then put it"
    )
    sandbox.warehouse.send("revoke select (id) on ods.t_hist from public")
    assert sandbox.run(2)["t"].changed == 1
    sandbox.warehouse.send(grant)
    assert load(sandbox, 3, "y").changed == 1
    assert versions(sandbox) == [("4", day(1)), ("x", day(2)), ("y", day(3))]


@pytest.mark.postgres
def test_a_column_of_a_query_is_given_an_alias(sandbox):
    def run(query):
        url = postgres_url(sandbox.warehouse)
        discover(sandbox, url=url, key="id", tables={"t": {"query": query}})
        return sandbox.run(1)["t"]

    assert_refused(run("select 1 as id, 'a' as id"), "bad_extract", "Give one of them an alias")
    assert run("select 1 as id, 'a' as v").status == "loaded"
    assert versions(sandbox, "s_t_hist") == [("a", day(1))]


@pytest.mark.duckdb
def test_a_landing_that_was_misread_is_landed_again(sandbox):
    def lose_the_row(_, sql, __):
        match = re.search(r"(?s)as total.* from (\S*s_t_stage\S*)", sql)
        return match and f"delete from {match[1]}; {sql}"

    put(sandbox, {"in/t.csv": "id,v\n1,a\n"})
    discover(sandbox, {"format": "csv"}, path="in", key="id")
    with intercepted(lose_the_row):
        assert_refused(sandbox.run(1)["t"], "bad_extract", "Land again, with format: parquet")
    discover(sandbox, {"format": "parquet"}, path="in", key="id")
    assert sandbox.run(2)["t"].status == "loaded"
    assert versions(sandbox, "s_t_hist") == [("a", day(2))]


@pytest.mark.redshift
@pytest.mark.standin
def test_a_landing_in_a_format_that_cannot_be_read_is_landed_again(sandbox, readable_lake):
    put(sandbox, {"in/t.csv": "id,v\n1,a\n"})
    unreadable = readable_lake | {"format": "csv", "row_terminator": "\r\n"}
    discover(sandbox, unreadable, path="in", key="id")
    sandbox.run(1, land_only=True)
    discover(sandbox, readable_lake, path="in", key="id")
    refused = sandbox.run(2, load_only=True)["t"]
    assert_refused(refused, "bad_extract", "or format: parquet. Then land again.")
    assert sandbox.run(3)["t"].status == "loaded"
    assert versions(sandbox, "s_t_hist") == [("a", day(3))]


@pytest.mark.duckdb
def test_a_model_is_built_before_its_snapshot_is_discovered(sandbox):
    sandbox.write("models/t.sql", model("select 1 as id, 'a' as v", materialized="table"))
    found = sandbox.discover(schema="ods", key="id", method="snapshot")["t"]
    assert (found.status, "Build t first" in found.message) == ("refused", True), found.message
    sandbox.dbt("build")
    assert sandbox.discover()["t"].status == "found"
    assert sandbox.run()["t_snap"].status == "loaded"
    assert sandbox.warehouse.rows("select id, v from ods.s_t_snap") == [(1, "a")]
