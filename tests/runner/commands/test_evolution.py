"""How discover updates a project when a source or its settings change."""

import pytest

from elt_dbt import ConfigError
from support.marks import long_on, on_real_engines
from support.projects import counts, history_model


def create(sandbox, *tables):
    sandbox.warehouse.execute(
        "".join(
            f"create table raw.{t} (id int primary key, v int); insert into raw.{t} values (1, 1);"
            for t in tables
        )
    )


@on_real_engines
@long_on("postgres")
def test_tables_come_and_go(sandbox):
    create(sandbox, "stays", "leaves")
    sandbox.discover(include="*")
    sandbox.run(1)
    create(sandbox, "arrives")
    sandbox.warehouse.execute(
        "drop table raw.leaves; drop table raw.stays; "
        "create table raw.stays as select 1 as id, 1 as v, 2 as w"
    )
    stale = sandbox.project.discover(check=True)
    assert not stale.ok
    assert "models/elt/s/s_arrives_hist.sql" in stale.written
    assert not (sandbox.root / "models/elt/s/s_arrives_hist.sql").exists()

    tables = sandbox.discover()
    assert (tables["leaves"].status, tables["stays"].key_origin) == ("missing", "primary_key")
    results = sandbox.run(2)
    assert (counts(results["arrives"]), counts(results["stays"])) == ((1, 0, 0, 0), (0, 1, 0, 0))
    assert results["leaves"].status == "failed"
    assert "no longer has this table" in results["leaves"].message

    sandbox.configure(exclude="leaves")
    assert "out of date" in sandbox.project.run(select="s_stays_hist").warnings[0]
    assert "models/elt/s/s_leaves_hist.sql" in sandbox.project.discover().removed
    result = sandbox.project.run()
    assert (result.ok, result.warnings) == (True, [])
    assert (
        sandbox.warehouse.value(
            "select count(*) from ods.s_leaves_hist where valid_to = '2999-12-31'"
        )
        == 1
    )

    sandbox.warehouse.execute("drop schema raw cascade; create schema raw")
    assert sandbox.project.discover(check=True).ok


@on_real_engines
@long_on("postgres")
def test_follow_target_loads_only_the_tables_and_columns_that_the_target_has(sandbox):
    warehouse = sandbox.warehouse
    create(sandbox, '"Orders"', "unwanted", "placed")
    warehouse.execute("""
        create schema ods; create schema ods_vault;
        create table ods.s_orders_hist (id bigint);
        create table ods.s_stray_hist (id int);
        create table ods_vault.s_placed_hist (v int, valid_from timestamp, valid_to timestamp)
    """)
    sandbox.configure(follow="target", tables={"placed": {"config": {"schema": "vault"}}})
    result = sandbox.project.discover()
    assert {table.table: table.key for table in result.tables} == {"Orders": ["id"], "placed": []}
    assert "s_stray_hist matches no table" in result.warnings[0]
    assert {name: r.new for name, r in sandbox.run(1).items()} == {"orders": 1, "placed": 1}

    warehouse.execute(
        'update raw."Orders" set v = 5; alter table raw."Orders" add noise int default 1'
    )
    assert counts(sandbox.run(2)["orders"]) == (0, 0, 0, 1)
    warehouse.execute("""
        alter table ods.s_orders_hist add v int;
        create table ods."s_Unwanted_hist" ("ID" int, v int);
        drop table ods_vault.s_placed_hist
    """)
    sandbox.discover()
    results = sandbox.run(3)
    assert (results["orders"].changed, results["unwanted"].new, results["placed"].status) == (
        1,
        1,
        "skipped",
    )
    assert warehouse.columns("ods", "s_orders_hist") == ["id", "valid_from", "valid_to", "v"]
    assert warehouse.rows("select v from ods.s_orders_hist order by valid_from") == [(None,), (5,)]


@on_real_engines
def test_method_snapshot_loads_a_table_with_a_dbt_snapshot(sandbox):
    warehouse = sandbox.warehouse
    create(sandbox, "plain")
    warehouse.execute('''
        create table raw.odd ("Order ""No""" int primary key, "{{ v }}" int,
        valid_from int, synced int, ssn int);
        insert into raw.odd values (1, 1, 1, 1, 1), (2, 1, 1, 1, 1), (3, 1, 1, 1, 1);
        create table raw.keyless (v int)
    ''')
    tables = sandbox.discover(
        method="snapshot", tables={"odd": {"ignore": "synced", "exclude_columns": "ssn"}}
    )
    assert "needs a key" in tables["keyless"].message
    assert "{% snapshot s_plain_snap %}" in sandbox.read("snapshots/elt/s/s_plain_snap.sql")
    sandbox.run()
    warehouse.execute('''
        update raw.plain set v = 2; update raw.odd set synced = 2;
        update raw.odd set "{{ v }}" = 2 where "Order ""No""" = 1;
        delete from raw.odd where "Order ""No""" = 2
    ''')
    statuses = {name: result.status for name, result in sandbox.run().items()}
    assert statuses == {"plain_snap": "loaded", "odd_snap": "loaded", "keyless_snap": "refused"}
    is_open = "valid_to = '2999-12-31'"
    assert warehouse.rows(f"select v, {is_open} from ods.s_plain_snap order by valid_from") == [
        (1, False),
        (2, True),
    ]
    versions = warehouse.rows(
        f'select "Order ""No""", {is_open} from ods.s_odd_snap order by 1, valid_from'
    )
    assert versions == [(1, False), (1, True), (2, False), (3, True)]
    assert {"src_valid_from", "ssn"} & set(warehouse.columns("ods", "s_odd_snap")) == {
        "src_valid_from"
    }


@pytest.mark.duckdb
def test_a_name_stays_with_its_first_table(sandbox):
    create(sandbox, "a_b")
    sandbox.discover(include="*")
    sandbox.run(1)
    create(sandbox, '"a b"')
    assert not sandbox.project.discover().ok
    assert sorted(table.status for table in sandbox.project.run().tables) == ["loaded", "refused"]
    assert "belongs to s.a_b. Set name" in sandbox.discover(exclude="a_b")["a b"].message

    # A renamed table continues its history if elt.yml gives it that history's name.
    assert (
        sandbox.discover(exclude="a_b", tables={"a b": {"name": "s_a_b"}})["a b"].status == "found"
    )
    assert counts(sandbox.run()["a_b"]) == (0, 0, 0, 1)


@pytest.mark.duckdb
def test_users_files_are_never_touched(sandbox):
    create(sandbox, "edited", "own", "clash", "read", "crlf")
    sandbox.write("models/mine/s_own_hist.sql", history_model("select 7 as id"))
    sandbox.write("models/mine/s_clash_hist.sql", "select 1 as id")
    sandbox.write("models/elt/s/notes.sql", "select 1 as id")
    assert "already has the name" in sandbox.discover(include="*")["clash"].message
    for edited in ("s_edited_hist.sql", "s_edited_hist.yml", "_sources.yml"):
        sandbox.write(f"models/elt/s/{edited}", sandbox.read(f"models/elt/s/{edited}") + "\n")
    sandbox.write("models/reader.sql", "select * from {{ ref('s_read_hist') }}")
    sandbox.write(
        "models/elt/s/s_crlf_hist.sql",
        sandbox.read("models/elt/s/s_crlf_hist.sql").replace("\n", "\r\n"),
    )
    users = {
        p: p.read_bytes()
        for p in sandbox.root.glob("models/**/*.*")
        if not p.name.startswith(("s_crlf", "s_read"))
    }

    create(sandbox, "later")
    sandbox.configure(exclude=["clash", "crlf", "read"], ignore="v")
    result = sandbox.project.discover()
    assert result.removed == ["models/elt/s/s_crlf_hist.sql", "models/elt/s/s_crlf_hist.yml"]
    assert any("reader depends on it" in warning for warning in result.warnings)
    assert any("s_edited_hist.sql is yours" in warning for warning in result.warnings)
    assert {name: r.status for name, r in sandbox.run().items()} == dict.fromkeys(
        ["edited", "later", "own", "read"], "loaded"
    )
    assert sandbox.project.discover(check=True).ok

    sandbox.write("elt.yml", "sources:")
    sandbox.project.discover()
    assert {p: p.read_bytes() for p in users if p.name != "s_own_hist.yml"} == {
        p: text for p, text in users.items() if p.name != "s_own_hist.yml"
    }
    assert sandbox.project.run().ok


@pytest.mark.duckdb
def test_discover_mends_stubs_that_stop_dbt_from_parsing(sandbox):
    create(sandbox, "t")
    with pytest.raises(ConfigError, match=r"tags.*Check config in elt\.yml"):
        sandbox.discover(config={"tags": 5})
    with pytest.raises(ConfigError, match="run elt-dbt discover"):
        sandbox.run()
    sandbox.write("models/reader.sql", "select * from {{ ref('renamed_hist') }}")
    sandbox.configure(config={"+tags": ["nightly"]}, tables={"t": {"name": "renamed"}})
    assert "Its history so far stays in s_t_hist" in sandbox.project.discover().warnings[0]
    assert sandbox.run(select="tag:nightly").keys() == {"renamed"}
    assert not (sandbox.root / "models/elt/s/s_t_hist.sql").exists()

    (sandbox.root / "elt.lock").unlink()
    with pytest.raises(ConfigError, match=r"elt\.lock is missing"):
        sandbox.discover()
