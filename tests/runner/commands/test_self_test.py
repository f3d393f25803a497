"""`elt-dbt doctor --self-test` passes a sound warehouse, fails a faulty one, and cleans up."""

import re
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from elt_dbt.commands.doctor import self_test
from elt_dbt.commands.doctor.report import Check
from elt_dbt.commands.doctor.story import read_story
from elt_dbt.lake.storage import open_store
from support.clouds import CLOUDS
from support.marks import long_on, on_clouds
from support.statements import intercepted

pytestmark = [pytest.mark.needs("time"), pytest.mark.standin]  # the stores are on loopback

STEPS = ["first load", *read_story(is_csv=False), "undo", "verify"]
SCHEMES = {"duckdb": "file", "postgres": "file", "snowflake": "s3", "redshift": "s3"}
# Makes the PostgreSQL server behind a stand-in silently cut a trailing space in one history.
CUTS_SPACES = """
    create schema faults;
    create function faults.cut() returns trigger language plpgsql as $$ begin
        return jsonb_populate_record(new, replace(to_jsonb(new)::text, 'space "', 'space"')::jsonb);
    end $$;
    create function faults.attach() returns event_trigger language plpgsql as $$
    declare made text;
    begin
        for made in select object_identity from pg_event_trigger_ddl_commands()
            where object_type = 'table' and object_identity ~* '[."]changes_test_hist"?$'
        loop
            execute 'create or replace trigger cut before insert on ' || made
                || ' for each row execute function faults.cut()';
        end loop;
    end $$;
    create event trigger attach on ddl_command_end when tag in ('CREATE TABLE', 'CREATE TABLE AS')
        execute function faults.attach();
"""


@pytest.fixture
def lake(sandbox, new_store_url):
    """The project's lake, with a file that the self-test must leave alone."""
    url = new_store_url(SCHEMES.get(sandbox.warehouse.name, "az"))
    sandbox.write("elt.yml", {"lake": {"url": url, "storage_integration": "lake"}})
    store = open_store(url, {}, Path(), "url")
    store.write("theirs/file", b"kept")
    return store


def steps(result):
    own = (check for check in result.checks if check.name.startswith("self-test"))
    return {check.name.removeprefix("self-test, "): check for check in own}


def failures(result):
    return {
        c.name.removeprefix("self-test, "): c.message for c in result.checks if c.status == "failed"
    }


def leftovers(sandbox, lake):
    catalog = {
        "redshift": "schema_name from svv_all_schemas",
        "synapse": "name from sys.schemas",
    }.get(sandbox.warehouse.name, "schema_name from information_schema.schemata")
    ask = getattr(sandbox.warehouse, "send", lambda sql: (None, sandbox.warehouse.rows(sql)))
    schemas = [name for (name,) in ask(f"select {catalog}")[1]]
    assert len(schemas) > 1
    files, folders = lake.entries()
    assert lake.read("theirs/file") == b"kept"
    return [name for name in [*schemas, *files, *folders] if "elt_doctor" in str(name).lower()]


@long_on("postgres", *CLOUDS)
def test_the_self_test_passes_and_leaves_the_users_tables_and_files_alone(
    sandbox, lake, monkeypatch
):
    if sandbox.warehouse.name == "duckdb":
        sandbox.connect(path="relative.duckdb")
        sandbox.warehouse.path = str(sandbox.root / "relative.duckdb")
        sandbox.warehouse.execute("create schema raw")
    sandbox.warehouse.execute("create schema ods; create table raw.t (id int)")
    sandbox.write("elt.yml", sandbox.read("elt.yml") + "sources: {s: {schema: raw}}")
    hook = {"on-run-start": "create table ods.hooked (id int)"}
    sandbox.write("dbt_project.yml", {"name": "sandbox", "profile": "sandbox", **hook})
    monkeypatch.setenv("DBT_TARGET_PATH", str(sandbox.root / "artifacts"))

    result = sandbox.project.doctor(self_test=True)

    assert failures(result) == {}
    assert {name: check.status for name, check in steps(result).items()} == dict.fromkeys(
        STEPS, "ok"
    )
    assert result.ok
    assert Check("source s", "ok", "1 table can be read.") in result.checks
    assert f"dbt-{sandbox.warehouse.name}" in result.versions
    assert (sandbox.warehouse.tables("ods"), leftovers(sandbox, lake)) == ([], [])
    assert not list(sandbox.root.glob("artifacts/compiled"))


@long_on("duckdb")
@pytest.mark.duckdb
def test_a_faulty_warehouse_fails_only_the_affected_checks(sandbox, lake):
    """The warehouse stores a wrong value, rejects a statement, and trims bulk-loaded text."""

    def misbehave(node, sql, connection):
        if re.search(r"bulk_load_test_\w+ add _elt_landing", sql.replace('"', ""), re.I):
            table = re.search(r"alter table (\S+) add", sql)[1]
            connection.handle.cursor().execute(f"update {table} set title = ltrim(title)")
        if "no_key_test" in sql and "union all" in sql and node.endswith("fill_test_source"):
            return sql.replace("'b'", "'c'")
        if node == "feed_test_hist":
            return "select no_such_column"
        return None

    with intercepted(misbehave):
        result = sandbox.project.doctor(self_test=True)

    found = failures(result)
    assert (result.exit_code, list(found)) == (1, ["no key", "feed", "bulk load"])
    assert found["no key"].startswith(
        "As of day 1, the history of (title, amount) lacks ('b', NULL),"
        " and wrongly has ('c', NULL)."
    )
    assert found["feed"].startswith("The load of day 1 ended as failed: ")
    assert re.search(r"""lacks \(\d+, ' ".*wrongly has \(\d+, '"\\xe9""", found["bulk load"])
    assert leftovers(sandbox, lake) == []


@pytest.mark.duckdb
def test_ctrl_c_leaves_nothing_behind(sandbox, lake, monkeypatch):
    def interrupt(dbt, layout, config, check):
        open_store(config.lake.url, {}, Path(), "url").write("a/landing", b"")
        assert len(leftovers(sandbox, lake)) == 2
        raise KeyboardInterrupt

    monkeypatch.setattr(self_test, "discover", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sandbox.project.doctor(self_test=True)
    assert leftovers(sandbox, lake) == []


@pytest.mark.duckdb
def test_what_cannot_be_removed_is_named(sandbox, lake):
    sandbox.warehouse.execute("create schema ods")

    def refuse(node, sql, connection):
        is_refused = "drop schema" in sql or node.endswith("fill_test_source")
        return "select no_such_column" if is_refused else None

    with intercepted(refuse):
        found = failures(sandbox.project.doctor(self_test=True))
    (schema,) = leftovers(sandbox, lake)
    assert list(found) == ["cleanup", "self-test"]
    assert found["cleanup"].startswith(f"Remove the schema {schema} yourself")


@long_on(*CLOUDS)
@on_clouds
def test_a_lake_in_csv_passes(sandbox, lake):
    settings = {"url": lake.url, "storage_integration": "lake", "format": "csv"}
    sandbox.write("elt.yml", {"lake": settings})
    result = sandbox.project.doctor(self_test=True)
    assert (failures(result), steps(result)["bulk load"].status) == ({}, "ok")


@long_on("snowflake", "synapse")
@on_clouds
def test_a_stand_in_that_cuts_trailing_spaces_fails(sandbox, postgres_port):
    """The project has no lake, so the bulk load is skipped. Every other step runs."""
    login = {"host": "127.0.0.1", "port": postgres_port, "user": "postgres"}
    with closing(psycopg2.connect(dbname=sandbox.warehouse.name, **login)) as engine:
        engine.autocommit = True
        engine.cursor().execute(CUTS_SPACES)
        try:
            done = sandbox.cli("doctor", "--self-test")
        finally:
            engine.cursor().execute("drop schema faults cascade")

    lines = [line for line in done.stdout.splitlines() if re.match("(failed|skipped) +self", line)]
    assert done.exit_code == 1
    assert re.fullmatch(r"skipped  self-test, bulk load: .* Set the lake's url to .*", lines[0])
    assert lines[1:] == [
        "failed   self-test, changes: As of day 2, the history of (id, title) lacks (5, 'space '),"
        " and wrongly has (5, 'space'). Unless that names a remedy, please send us this report."
    ]
