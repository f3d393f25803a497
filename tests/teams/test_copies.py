"""A developer's copy of production's tables."""

import json

import pytest
import yaml

from elt_dbt import ConfigError
from elt_dbt.project import InternalProject
from support.projects import counts, day, model, statuses
from support.sources import in_sqlite
from support.warehouses import table_sql
from teams.team import build, copy, failures, save_state

pytestmark = pytest.mark.needs("time")

SECOND = "ods_vault"  # a schema that the tests may also use on an account
FEED = {"key": "id", "load": "events", "changed_at": "seen"}
DIMENSION = model(
    "select * from {{ ref('s_a_hist') }}",
    materialized="dimension_t2",
    unique_key="id",
    meta={"elt_from_history": True},
)
FIXED_SCHEMA = """
{% macro generate_schema_name(custom, node) %}{{ custom or target.schema }}{% endmacro %}
"""


def fill(sandbox, *rows):
    sandbox.warehouse.execute(table_sql("raw.a", "id int, v varchar(10)", rows))


def load_production(sandbox, **tables):
    fill(sandbox, [1, "a"], [2, "a"])
    sandbox.write("models/dim.sql", DIMENSION)
    sandbox.discover(tables={"a": {"key": "id"}, **tables})
    sandbox.run(1)
    fill(sandbox, [1, "b"], [2, "a"])
    sandbox.run(2)


def contents(sandbox, schema):
    tables = sandbox.warehouse.read_schema(schema)
    return {name: sorted(map(str, rows)) for name, rows in tables.items()}


def own_tables(sandbox, schema):
    found = contents(sandbox, schema).items()
    return {name: rows for name, rows in found if not name.startswith(("_elt_", "elt_loads"))}


@pytest.mark.long(on=["snowflake", "synapse"])
def test_a_copy_keeps_loading_and_never_writes_to_production(sandbox):
    rows = [[1, "a", "2024-01-01"], [1, "b", "2024-01-02"]]
    columns = "id int, v varchar(10), seen timestamp"
    sandbox.warehouse.execute(table_sql("raw.feed", columns, rows))
    load_production(sandbox, feed=FEED)
    dev, production = sandbox.other_target(SECOND), contents(sandbox, "ods")
    copied = copy(dev)
    assert {name: (table.status, table.rows) for name, table in copied.items()} == {
        "a": ("copied", 3),
        "feed": ("copied", 2),
        "dim": ("copied", 3),
    }
    assert own_tables(sandbox, SECOND) == own_tables(sandbox, "ods")

    fill(sandbox, [1, "c"], [2, "a"])
    assert counts(dev.run(3)["a"]) == (0, 1, 0, 1)
    assert set(statuses(dev.verify()).values()) == {"ok"}
    refused = copy(dev, "s_a_hist")["a"]
    assert (refused.status, "run again with --replace" in refused.message) == ("refused", True)
    assert dev.project.prune("s_a_hist", before=day(2), confirm=True).ok
    assert copy(dev, "s_a_hist", replace=True)["a"].message.count("kept") == 1
    pruned = f"select relation from {SECOND}.elt_loads where status = 'pruned'"
    assert "_replaced_" in sandbox.warehouse.value(pruned)
    assert dev.versions("a", SECOND) == sandbox.versions("a")
    assert contents(sandbox, "ods") == production


@pytest.mark.duckdb
@pytest.mark.long
def test_a_copy_in_the_wrong_direction_loses_nothing(sandbox):
    load_production(sandbox)
    dev, versions = sandbox.other_target("dev"), sandbox.versions("a")
    with pytest.raises(ConfigError, match=r"no table dev\.elt_loads"):
        copy(sandbox, from_target="dev")
    with pytest.raises(ConfigError, match="the same schema as the target test"):
        copy(sandbox)
    dev.run(3)
    assert statuses(copy(sandbox, from_target="dev")) == {"a": "refused", "dim": "refused"}
    assert sandbox.versions("a") == versions

    copy(sandbox, from_target="dev", replace=True)
    kept = [name for name in sandbox.warehouse.tables("ods") if "_replaced_" in name]
    assert [sandbox.warehouse.value(f"select count(*) from ods.{name}") for name in kept] == [3, 3]
    erased = sandbox.cli("erase", "a", "--key", "1", "--yes")
    assert erased.exit_code == 0, erased.output
    left = sandbox.warehouse.read_schema("ods")
    assert [row["id"] for name in kept if name in left for row in left[name]] == [2]


@pytest.mark.duckdb
def test_an_external_table_is_copied_from_another_file_and_by_a_manifest(sandbox):
    url = in_sqlite(sandbox, "create table a (id integer primary key, v text)")
    in_sqlite(sandbox, "insert into a values (1, 'a')")
    lake = {"url": "lake/{{ var('target') }}"}
    sandbox.write("elt.yml", {"sources": {"s": {"url": url}}, "lake": lake})
    sandbox.discover()
    sandbox.run(1)
    state, dev = save_state(sandbox), sandbox.other_target("dev")
    flags = ["--target", "dev", "--state", state]
    document = json.loads(sandbox.cli("copy", *flags, "--json").stdout)
    assert document["tables"] == [
        {"name": "s_a_hist", "status": "copied", "rows": 1, "message": "Copied from ods.s_a_hist."}
    ]
    assert "nothing was copied" in sandbox.cli("copy", *flags, "-s", "state:modified").stdout
    assert own_tables(sandbox, "dev") == own_tables(sandbox, "ods")
    assert (statuses(dev.verify()), statuses(dev.status())) == ({"a": "ok"}, {"a": "loaded"})
    assert copy(dev)["a"].status == "copied"  # an unchanged copy needs no --replace
    in_sqlite(sandbox, "update a set v = 'b'")
    assert counts(dev.run(2)["a"]) == (0, 1, 0, 0)

    # The same file name and the same schema, in another folder.
    profiles = yaml.safe_load(sandbox.read("profiles.yml"))
    outputs = profiles["sandbox"]["outputs"]
    outputs["laptop"] = outputs["test"] | {"path": str(sandbox.root / "warehouse.duckdb")}
    sandbox.write("profiles.yml", profiles)
    sandbox.warehouse.release()
    laptop = InternalProject(sandbox.root, target="laptop")
    assert [table.rows for table in laptop.copy(from_target="test").tables] == [1]
    assert [table.new for table in laptop.status().tables] == [1]


@pytest.mark.duckdb
def test_an_undo_in_a_copy_leaves_the_originals_batch_in_a_shared_lake(sandbox):
    url = in_sqlite(sandbox, table_sql("a", "id integer primary key, v text", [[1, "a"]]))
    sandbox.write("elt.yml", {"sources": {"s": {"url": url}}})
    sandbox.discover()
    sandbox.run(1, land_only=True)  # this landing belongs to no particular target
    sandbox.run(load_only=True)
    dev = sandbox.other_target("dev")
    copy(dev)
    assert statuses(dev.undo()) == {"a": "undone"}
    dev.run(2)
    assert list(sandbox.root.glob("lake/**/*.undone")) == []


@pytest.mark.duckdb
def test_a_copied_dimension_follows_an_undo_in_the_copy(sandbox):
    load_production(sandbox)
    fill(sandbox, [1, "b"], [2, "a"], [3, "a"])
    sandbox.run(3)
    dev = sandbox.other_target("dev")
    copy(dev)
    for target in (dev, sandbox):
        target.undo("s_a_hist")
        assert target.run(3, select="dim")["dim"].status == "loaded"
    assert own_tables(sandbox, "dev")["dim"] == own_tables(sandbox, "ods")["dim"]


@pytest.mark.postgres
def test_a_clone_is_read_and_never_written_to(sandbox):
    sandbox.write("models/news.sql", "select * from {{ elt_dbt.changes(ref('s_a_hist')) }}")
    sandbox.write("models/plain.sql", model("select 1 as id", materialized="table"))
    settings = {"elt_action": "insert", "elt_target": "ref('plain')"}
    select = "select id + 1 as id from {{ ref('plain') }}"
    sandbox.write("models/fill.sql", model(select, materialized="elt_map", meta=settings))
    load_production(sandbox)
    state, dev = save_state(sandbox), sandbox.other_target("dev")
    production = contents(sandbox, "ods")
    dev.dbt("clone", "--state", state, "--exclude", "news", "fill")

    errors = failures(build(dev, "--select", "s_a_hist", "fill")[0])
    assert "run elt-dbt copy --select s_a_hist --from-target" in errors["s_a_hist"]
    assert "dbt build --select plain --full-refresh" in errors["fill"]
    for command in ("prune a --before 2024-01-02", "erase a --key 1", "erase dim --key 1"):
        refused = sandbox.cli(*command.split(), "--target", "dev", "--yes")
        assert (refused.exit_code, "run elt-dbt copy" in refused.output) == (1, True), command
    sandbox.warehouse.execute("create table dev.s_a_diff as table ods.s_a_diff limit 0")  # stale
    errors = failures(build(dev, "--select", "news", "dim")[0])
    assert "Give dbt --defer" in errors["news"]
    assert "run elt-dbt copy --select dim" in errors["dim"]
    assert failures(build(dev, "--select", "news", "--defer", "--state", state)[0]) == {}
    assert sandbox.warehouse.rows("select id, indicator from dev.news") == [(1, "C")]

    assert statuses(copy(dev)) == {"a": "copied", "dim": "copied"}
    assert failures(build(dev, "--full-refresh")[0]) == {}
    assert contents(sandbox, "ods") == production


@pytest.mark.postgres
@pytest.mark.long
def test_a_copy_is_refused_while_the_original_changes(sandbox):
    load_production(sandbox)
    dev = sandbox.other_target("dev")
    copy(dev)
    sandbox.warehouse.execute("""
        create function dev.load_production() returns trigger language plpgsql as $$ begin
            insert into ods.elt_loads (relation, status) values ('ods.s_a_hist', 'loaded');
            return null;
        end $$;
        create trigger meanwhile after insert on dev.s_a_diff execute function dev.load_production()
    """)
    before = contents(sandbox, "dev")
    assert "Copy it again" in copy(dev, "s_a_hist")["a"].message
    assert contents(sandbox, "dev") == before
    sandbox.warehouse.execute("""
        drop trigger meanwhile on dev.s_a_diff;
        insert into ods.elt_loads (relation, status) values ('ods.s_a_hist', 'erasing')
    """)
    assert "Complete it there" in copy(dev, "s_a_hist")["a"].message
    sandbox.warehouse.execute("delete from ods.elt_loads where status = 'erasing'")
    assert copy(dev, "s_a_hist")["a"].status == "copied"


@pytest.mark.postgres
@pytest.mark.long
def test_what_copy_cannot_do_is_named(sandbox):
    fill(sandbox, [1, "a"])
    sandbox.write("macros/schema.sql", FIXED_SCHEMA)
    sandbox.discover(key="id", config={"schema": "shared"})
    sandbox.run(1)
    dev = sandbox.other_target("dev")
    assert "Both targets have shared.s_a_hist" in copy(dev)["a"].message
    (sandbox.root / "macros/schema.sql").unlink()
    sandbox.run(2)
    assert copy(dev)["a"].status == "copied"

    profiles = yaml.safe_load(sandbox.read("profiles.yml"))
    outputs = profiles["sandbox"]["outputs"]
    outputs["far"] = outputs["test"] | {"dbname": "other"}
    outputs["secret"] = outputs["test"] | {"user": "{{ env_var('PROD_USER') }}"}
    sandbox.write("profiles.yml", profiles)
    for arguments, words in [
        ({"from_target": "far"}, "cannot read the database other of the target far"),
        ({"from_target": "secret"}, "PROD_USER is not set.*--state needs no profile"),
        ({"from_target": None}, "Give --from-target"),
        ({"state": sandbox.root}, "manifest.json is missing"),
    ]:
        with pytest.raises(ConfigError, match=words):
            copy(dev, **arguments)
