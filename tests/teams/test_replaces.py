"""The setting `replaces`, with which a table's first load adopts a dbt snapshot."""

import pytest

from support.projects import counts, statuses
from support.sources import in_sqlite
from support.warehouses import table_sql
from teams.team import build, failures, save_state

pytestmark = pytest.mark.needs("time")

OLD = "id int, v varchar(10), dbt_valid_from timestamp, dbt_valid_to timestamp"
PAST = [[1, "a", "2024-01-01", "2024-01-02"], [1, "b", "2024-01-02", None]]
ADOPTED = [("1", "a", 1, 2), ("1", "b", 2, 3), ("1", "c", 3, None)]


def snapshot(sandbox, name, enabled=True):
    config = f"strategy='check', unique_key='id', check_cols='all', schema='s', {enabled=}"
    select = "select 1 as id"
    text = f"{{% snapshot {name} %}}{{{{ config({config}) }}}}{select}{{% endsnapshot %}}"
    sandbox.write(f"snapshots/{name}.sql", text)


@pytest.mark.duckdb
def test_the_first_load_adopts_the_snapshot_or_is_refused_until_it_is_adopted(sandbox):
    replaced = {
        "enabled": "enabled_snap",
        "disabled": "disabled_snap",
        "named": "ods_s.named_snap",
        "deleted": "deleted_snap",
        "faulty": "ods_s.faulty_snap",
        "mistyped": "ods_s.mistiped_snap",
    }
    sandbox.warehouse.execute("create schema ods_s")
    for name in replaced:
        sandbox.warehouse.execute(table_sql(f"raw.{name}", "id int, v varchar(10)", [[1, "c"]]))
        rows = PAST * (2 if name == "faulty" else 1)
        sandbox.warehouse.execute(table_sql(f"ods_s.{name}_snap", OLD, rows))
    snapshot(sandbox, "enabled_snap")
    snapshot(sandbox, "disabled_snap", enabled=False)
    sandbox.discover(key="id", tables={name: {"replaces": old} for name, old in replaced.items()})

    errors = failures(build(sandbox, "--resource-type", "model")[0])
    assert len(errors) == 6
    assert "Run elt-dbt adopt s_enabled_hist --from enabled_snap." in errors["s_enabled_hist"]
    assert "if the snapshot is only disabled, run elt-dbt run" in errors["s_disabled_hist"]
    assert sandbox.plan(3)["disabled"].message == "Not planned: a run first adopts disabled_snap."

    results = sandbox.run(3)
    stopped = [name for name in replaced if results[name].status != "loaded"]
    assert stopped == ["deleted", "faulty", "mistyped"]
    assert "The nearest is mistyped_snap." in results["mistyped"].message
    assert results["named"].message == "Adopted 2 versions from ods_s.named_snap."
    assert "Write it as schema.table" in results["deleted"].message
    assert "versions end after the next one" in results["faulty"].message
    assert [sandbox.versions(name) for name in ("enabled", "disabled", "named")] == [ADOPTED] * 3

    # An undo takes back the load and leaves the adoption.
    assert set(statuses(sandbox.undo())) == {"enabled", "disabled", "named"}
    assert sandbox.versions("named") == [("1", "a", 1, 2), ("1", "b", 2, None)]
    sandbox.warehouse.execute("create view raw.mended as select distinct * from ods_s.faulty_snap")
    assert sandbox.cli("adopt", "faulty", "--from", "raw.mended").exit_code == 0
    replaced |= {name: f"ods_s.{name}_snap" for name in ("deleted", "mistyped")}
    tables = {name: {"replaces": old} for name, old in replaced.items()}
    sandbox.discover(key="id", exclude=["mended"], tables=tables)
    sandbox.run(3)
    assert [sandbox.versions(name) for name in replaced] == [ADOPTED] * 6

    # The target dev has no such snapshot, and ci defers to production, which has it.
    state, dev, ci = save_state(sandbox), *map(sandbox.other_target, ["dev", "ci"])
    result = dev.run(4, select="s_disabled_hist")["disabled"]
    assert result.message.startswith("This target has no rows in dev_s.disabled_snap, so")
    assert failures(build(ci, "--resource-type", "model", "--defer", "--state", state)[0]) == {}

    # The message's remedy, for a snapshot that is in another table after all.
    assert "run elt-dbt undo --select s_disabled_hist, write replaces as" in result.message
    dev.undo("s_disabled_hist")
    tables["disabled"] = {"replaces": "ods_s.disabled_snap"}
    sandbox.discover(key="id", exclude=["mended"], tables=tables)
    dev.run(3, select="s_disabled_hist")
    assert dev.versions("disabled", "dev") == ADOPTED


@pytest.mark.long(on=["postgres", "snowflake", "redshift", "synapse"])
def test_an_external_table_adopts_into_the_empty_tables_of_ci(sandbox, readable_lake):
    url = in_sqlite(sandbox, "create table a (id integer primary key, v text)")
    in_sqlite(sandbox, "insert into a values (1, 'c')")
    sandbox.warehouse.execute(table_sql("raw.old", OLD, PAST))
    source = {"url": url, "tables": {"a": {"replaces": "raw.old"}}}
    sandbox.write("elt.yml", {"sources": {"s": source}, "lake": readable_lake})
    sandbox.discover()
    assert failures(build(sandbox, "--empty")[0]) == {}
    assert counts(sandbox.run(3)["a"]) == (0, 1, 0, 0)
    assert sandbox.versions("a") == ADOPTED
    assert statuses(sandbox.verify()) == {"a": "ok"}


@pytest.mark.duckdb
def test_the_snapshot_is_still_adopted_after_a_deferred_build_and_with_load_only(sandbox):
    url = in_sqlite(sandbox, table_sql("a", "id integer primary key, v text", [[1, "c"]]))
    sandbox.warehouse.execute(table_sql("raw.old", OLD, PAST))
    state, source = save_state(sandbox), {"url": url, "tables": {"a": {"replaces": "raw.old"}}}
    sandbox.write("elt.yml", {"sources": {"s": source}})
    sandbox.discover()
    build(sandbox, "--select", "state:modified+", "--state", state, "--defer")
    assert sandbox.warehouse.tables("ods") == ["elt_loads"]  # and no empty history

    for number in (3, 4):
        sandbox.run(number, land_only=True)
    (sandbox.root / "db.sqlite").unlink()
    assert sandbox.run(load_only=True)["a"].status == "loaded"
    assert sandbox.versions("a") == ADOPTED
