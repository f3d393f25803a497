"""A team's week in one project on PostgreSQL, with the targets test (production), ci and dev."""

import shutil

import pytest

from support.projects import counts, statuses
from support.sources import in_sqlite
from teams.team import build, copy, failures, modified, save_state

pytestmark = [pytest.mark.needs("time"), pytest.mark.postgres]

SNAPSHOTS = {
    "orders": {"strategy": "check", "check_cols": "all", "hard_deletes": "invalidate"},
    "customers": {"strategy": "timestamp", "updated_at": "updated_at"},
}
THEIRS = {
    "open_orders": "select id, status from {{ ref('orders_snap') }} where dbt_valid_to is null",
    "names": (
        "select dbt_scd_id, id, name, dbt_updated_at, dbt_valid_from, dbt_valid_to"
        " from {{ ref('customers_snap') }}"
    ),
}
TICKETS = """
    {% set orders, tickets = ref('s_orders_hist'), ref('desk_tickets_hist') %}
    {% set on = {'id': 'order_id'} %}
    {% set timeline = elt_dbt.join_over_time(orders, tickets, on, right_columns='note') %}
    select id, count(*) as tickets from {{ elt_dbt.current(timeline) }} as noted group by id
"""


def write_snapshots(sandbox, enabled):
    for table, settings in SNAPSHOTS.items():
        config = {"unique_key": "id", "schema": "snapshots", "enabled": enabled, **settings}
        arguments = ", ".join(f"{name}={value!r}" for name, value in config.items())
        select = f"{{{{ config({arguments}) }}}} select * from raw.{table}"
        text = f"{{% snapshot {table}_snap %}}{select}{{% endsnapshot %}}"
        sandbox.write(f"snapshots/{table}_snap.sql", text)


def reports(sandbox, schema="ods"):
    return {name: sorted(sandbox.warehouse.rows(f"table {schema}.{name}")) for name in THEIRS}


def test_a_teams_week(sandbox, monkeypatch):
    sandbox.set_zone("UTC")
    warehouse, ci, dev = sandbox.warehouse, *map(sandbox.other_target, ["ci", "dev"])

    def pass_ci(state):
        with monkeypatch.context() as environment:
            environment.delenv("DESK_URL", raising=False)
            warehouse.execute("drop schema if exists ci cascade")
            assert ci.project.discover(check=True, offline=True).ok
            flags = ["--select", "state:modified+", "--defer", "--state", state]
            results = [build(ci, *flags, *more)[0] for more in ([], ["--empty"])]
        assert list(map(failures, results)) == [{}, {}]
        return sorted(results[0])

    # Before: two snapshots with a past, and models that read them.
    warehouse.execute("""
        create table raw.orders (id int primary key, status text);
        insert into raw.orders values (1, 'open'), (2, 'open'), (3, 'open');
        create table raw.customers (id int primary key, name text, updated_at timestamp);
        insert into raw.customers values (1, 'Ann', '2024-01-01'), (2, 'Bo', '2024-01-01')
    """)
    write_snapshots(sandbox, enabled=True)
    for name, select in THEIRS.items():
        sandbox.write(f"models/{name}.sql", select)
    build(sandbox)
    warehouse.execute("""
        update raw.orders set status = 'paid' where id = 1;
        delete from raw.orders where id = 2;
        update raw.customers set name = 'Anne', updated_at = '2024-02-01' where id = 1
    """)
    build(sandbox)
    before, state = reports(sandbox), save_state(sandbox)

    # Monday: the histories replace the snapshots, and no model changes.
    tables = {table: {"replaces": f"{table}_snap"} for table in SNAPSHOTS}
    sources = {"s": {"schema": "raw", "tables": tables}}
    sandbox.write("elt.yml", {"sources": sources})
    write_snapshots(sandbox, enabled=False)
    for table in SNAPSHOTS:
        select = f"select * from {{{{ elt_dbt.as_snapshot(ref('s_{table}_hist')) }}}} as versions"
        sandbox.write(f"models/{table}_snap.sql", "{{ config(materialized='ephemeral') }}" + select)
    assert dev.project.discover().ok
    assert pass_ci(state) == ["names", "open_orders", "s_customers_hist", "s_orders_hist"]
    assert {*failures(build(sandbox)[0])} == {*THEIRS, "s_customers_hist", "s_orders_hist"}
    assert [counts(table) for table in sandbox.run().values()] == [(0, 0, 0, 2)] * 2
    assert failures(build(sandbox)[0]) == {}
    assert reports(sandbox) == before
    state = save_state(sandbox)

    # Tuesday: a source and its first model in one change.
    tickets = "create table tickets (id integer primary key, order_id integer, note text);"
    tickets += "insert into tickets values (1, 1, 'late'), (2, 1, 'lost')"
    monkeypatch.setenv("DESK_URL", in_sqlite(sandbox, tickets))
    sources["desk"] = {"url": "{{ env_var('DESK_URL') }}"}
    lake = {"url": "lake/{{ var('target') }}"}
    sandbox.write("elt.yml", {"sources": sources, "lake": lake})
    sandbox.write("models/tickets_by_order.sql", TICKETS)
    assert not ci.project.discover(check=True, offline=True).ok
    assert dev.project.discover().ok
    assert pass_ci(state) == ["desk_tickets_hist", "tickets_by_order"]

    # Wednesday: production loads it. CI has nothing to do for the same checkout.
    assert sandbox.project.run(select="+tickets_by_order").ok
    assert warehouse.rows("table ods.tickets_by_order") == [(1, 2)]
    state = save_state(sandbox)
    assert modified(ci, state) == []

    # Thursday: a developer copies production, without its secret and its lake.
    production = warehouse.read_schema("ods")
    with monkeypatch.context() as environment:
        environment.delenv("DESK_URL")
        assert {*statuses(copy(dev, state=state)).values()} == {"copied"}
        assert failures(build(dev)[0]) == {}
    assert reports(sandbox, "dev") == before
    assert warehouse.rows("table dev.tickets_by_order") == [(1, 2)]
    assert warehouse.read_schema("ods") == production

    # Friday: production goes on.
    shutil.rmtree(state)
    warehouse.execute("update raw.orders set status = 'paid' where id = 3")
    in_sqlite(sandbox, "delete from tickets where id = 2")
    loaded = sandbox.run()
    assert [counts(loaded[name]) for name in ("orders", "desk_tickets")] == [
        (0, 1, 0, 1),
        (0, 0, 1, 1),
    ]
    assert reports(sandbox)["open_orders"] == [(1, "paid"), (3, "paid")]
    assert reports(sandbox, "dev") == before
    assert {*statuses(sandbox.verify()).values(), *statuses(dev.verify()).values()} == {"ok"}
