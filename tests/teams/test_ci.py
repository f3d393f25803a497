"""CI has neither the sources nor their secrets, and must test a change all the same."""

import pytest

from elt_dbt import ConfigError
from support.projects import counts, model
from support.sources import in_sqlite, put
from teams.team import build, failures, modified, save_state

pytestmark = pytest.mark.needs("time")

APP = """
    create table orders (id integer primary key, v text, total decimal(8, 2), seen timestamp);
    insert into orders values (1, 'a', 1.5, '2024-01-01'), (2, 'a', 2.5, '2024-01-01');
    create table notes (id integer primary key, v text);
    insert into notes values (1, 'a');
"""
READER = (
    "select id + 1 as next_id, total * 2 as twice"
    " from {{ elt_dbt.current(ref('s_orders_hist')) }} as orders"
)


def configure(sandbox, **tables):
    source = {"url": "{{ env_var('APP_URL') }}", "tables": tables}
    sandbox.write("elt.yml", {"sources": {"s": source}})


@pytest.fixture
def app_url(sandbox, monkeypatch):
    monkeypatch.setenv("APP_URL", in_sqlite(sandbox, APP))
    configure(sandbox)


@pytest.mark.duckdb
def test_a_source_and_its_first_models_come_in_one_change(sandbox, app_url):
    sandbox.write("models/a.sql", READER)
    sandbox.write("models/b.sql", "select * from {{ source('s', 'notes') }}")
    sandbox.write("models/c.sql", "select * from {{ ref('s_' ~ 'notes_hist') }}")
    sandbox.write(
        "dbt_project.yml", sandbox.read("dbt_project.yml") + "model-paths: [models, more]"
    )
    sandbox.write("more/own_hist.sql", "select 1 as id")
    sandbox.write("models/d.sql", "select * from {{ ref('own_hist') }}")
    described = {"name": "s_notes_hist", "description": "Ours."}
    sandbox.write("models/ours.yml", {"models": [described]})
    before = sorted(sandbox.root.glob("models/**/*"))
    assert "models/elt/s/s_orders_hist.sql" in sandbox.project.discover(check=True).written
    assert sorted(sandbox.root.glob("models/**/*")) == before

    configure(sandbox, notes={"config": {"tags": ["small"]}})
    assert sandbox.project.discover().ok
    assert sandbox.project.run(select="+a +b +c").ok
    assert not (sandbox.root / "models/elt/s/s_notes_hist.yml").exists()

    sandbox.write("models/c.sql", "select * from {{ ref('s_nots_hist') }}")
    with pytest.raises(ConfigError, match=r"found no such table\. Did you mean s_notes_hist\?"):
        sandbox.project.discover()


@pytest.mark.duckdb
def test_the_stubs_are_checked_without_a_source_or_a_profile(sandbox, app_url, monkeypatch):
    def check():
        result = sandbox.project.discover(check=True, offline=True)
        return result.ok, result.written, result.removed

    assert check() == (False, ["elt.lock"], [])
    sandbox.write("dbt_project.yml", {"name": "sandbox", "profile": "sandbox"})
    (warning,) = sandbox.project.discover().warnings
    assert "set state_modified_compare_more_unrendered_values: true" in warning
    assert sandbox.project.discover().warnings == []

    monkeypatch.delenv("APP_URL")
    (sandbox.root / "profiles.yml").unlink()
    assert check() == (True, [], [])
    stub = sandbox.root / "models/elt/s/s_notes_hist.sql"
    stub.rename(stub.with_name("stray.sql"))
    assert check() == (False, ["models/elt/s/s_notes_hist.sql"], ["models/elt/s/stray.sql"])
    stub.with_name("stray.sql").rename(stub)
    configure(sandbox, orders={"ignore": ["seen"]})
    assert check() == (False, ["elt.lock"], [])
    assert sandbox.cli("discover", "--check", "--offline").exit_code == 1
    assert "Add --check" in sandbox.cli("discover", "--offline").stderr


@pytest.mark.duckdb
@pytest.mark.postgres
@pytest.mark.long(on=["postgres"])
def test_slim_ci_lists_and_tries_only_what_has_changed(sandbox, app_url, monkeypatch):
    sandbox.write("models/a.sql", READER)
    sandbox.discover()
    sandbox.run(1)
    state, ci = save_state(sandbox), sandbox.other_target("ci")
    slim = ["--select", "state:modified+", "--defer", "--state", state]
    assert modified(ci, state) == []

    def change(**tables):
        configure(sandbox, **tables)
        sandbox.discover()
        with monkeypatch.context() as environment:
            environment.delenv("APP_URL")
            return build(ci, *slim)

    # Production's stage shows that the key is not unique.
    results, _ = change(orders={"key": ["v"]}, notes={"ignore": ["vv"]})
    assert "Different rows share a key" in results["s_orders_hist"][1]
    assert "ignore names the column vv" in results["s_notes_hist"][1]

    # Production's stage lacks the renamed column, so CI checks against the discovered columns.
    renamed = {"columns": {"v": {"name": "words"}}, "deleted_when": "words = 'gone'"}
    results, output = change(orders={"ignore": ["seen"]}, notes=renamed)
    assert (failures(results), len(results)) == ({}, 3)
    assert "Its settings suit ods.s_orders_stage." in output
    assert "Its settings suit the discovered columns." in output
    assert sandbox.warehouse.tables("ci") == ["a", "elt_loads"]
    assert sandbox.warehouse.value("select count(*) from ci.a") == 2

    # The next job in that schema does not read the tables of an empty build.
    assert failures(build(ci, *slim, "--empty")[0]) == failures(build(ci, *slim)[0]) == {}
    assert sandbox.warehouse.value("select count(*) from ci.a") == 2

    # Only the runner reads this setting, but state:modified must still see the change.
    results, _ = change(notes={"columns": {"v": {"expression": "upper(v)"}}})
    assert "s_notes_hist" in results


@pytest.mark.duckdb
@pytest.mark.postgres
@pytest.mark.snowflake
@pytest.mark.redshift
@pytest.mark.long(on=["snowflake", "redshift"])
def test_an_empty_build_needs_no_source_and_does_not_affect_the_first_load(
    sandbox, engine, readable_lake, monkeypatch
):
    put(sandbox, {"in/events.jsonl": '{"id": 1, "amount": 2.5, "at": "2024-01-01T00:00:00"}'})
    feed = {"key": "id", "load": "events", "changed_at": "seen", "renamed": {"at": "seen"}}
    feed["columns"] = {"at": "timestamp"}
    sources = {
        "s": {"url": "{{ env_var('APP_URL') }}"},
        "f": {"path": "in", "tables": {"events": feed}},
    }
    sandbox.write("elt.yml", {"sources": sources, "lake": readable_lake})
    # dbt gives the cloud warehouses a subquery without an alias, which their stand-ins cannot nest.
    sandbox.write("models/a.sql", READER if engine in ("duckdb", "postgres") else "select 1 as id")
    sandbox.write("models/b.sql", "select * from {{ elt_dbt.changes(ref('f_events_hist')) }}")
    monkeypatch.setenv("APP_URL", in_sqlite(sandbox, APP))
    sandbox.discover()
    with monkeypatch.context() as environment:
        environment.delenv("APP_URL")
        results, _ = build(sandbox, "--empty")
    assert (failures(results), len(results)) == ({}, 5)
    assert sandbox.warehouse.value("select count(*) from ods.s_orders_hist") == 0

    loaded = sandbox.run(2)
    assert [(counts(loaded[name]), loaded[name].message) for name in ("orders", "f_events")] == [
        ((2, 0, 0, 0), None),
        ((1, 0, 0, 0), None),
    ]
    # Discovery cannot know the types of JSON, so these columns were text.
    assert sandbox.warehouse.rows("select id, amount from ods.f_events_hist") == [(1, 2.5)]
    assert not [name for name in sandbox.warehouse.tables("ods") if name.endswith("_blank")]


@pytest.mark.duckdb
def test_plain_dbt_says_that_only_the_runner_extracts(sandbox, app_url):
    sandbox.discover()
    summary = (
        "dbt does not extract, so s_notes_hist; s_orders_hist had nothing new to load. Run elt"
    )
    assert summary in build(sandbox, "--threads", "1")[1]
    sandbox.write("models/t.sql", model("select 1 as id", tags=["elt_dbt"]))
    sandbox.run(1)
    output = build(sandbox, "--threads", "1")[1]
    assert summary in output
    assert "UTC. dbt does not extract: for that, run elt-dbt run." in output
