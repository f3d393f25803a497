"""What users build on a history table survives a change of its columns."""

import pytest

from support.marks import on_real_engines
from support.projects import history_model
from support.warehouses import table_sql


def load(sandbox, number, columns, rows, **config):
    sandbox.warehouse.execute(table_sql("raw.t", columns, rows))
    sandbox.write(
        "models/t_hist.sql", history_model("select * from raw.t", unique_key="id", **config)
    )
    return sandbox.run(number)["t"]


@on_real_engines
def test_views_survive(sandbox):
    warehouse = sandbox.warehouse
    load(sandbox, 1, "id int, v int, old int", [[1, 4, 0]])
    warehouse.execute("""
        create view raw."it's mine" as select id, v from ods.t_hist;
        create view raw.on_top as select max(v) as v from raw."it's mine";
        create view raw.latest as select v from ods.t_diff;
        create index by_id on ods.t_hist (id)
    """)
    drift = (2, "id bigint, v decimal(9,2), new int, w int", [[1, 5.25, 0, 0]])
    result = load(sandbox, *drift, meta={"elt_renamed": {"old": "new"}})
    if warehouse.name == "duckdb":
        assert "Drop by_id, load again" in result.message
        warehouse.execute("drop index ods.by_id")
        result = sandbox.run(2)["t"]
    else:
        assert (
            warehouse.value("select indexname from pg_indexes where tablename = 't_hist'")
            == "by_id"
        )
    assert result.status == "loaded", result.message
    assert (
        warehouse.rows("select * from raw.on_top")
        == warehouse.rows("select * from raw.latest")
        == [(5.25,)]
    )


@pytest.mark.postgres
def test_a_rebuilt_view_keeps_all_that_is_attached(sandbox):
    warehouse = sandbox.warehouse
    load(sandbox, 1, "id int, v int", [[1, 4]])
    warehouse.execute("""
        create role owner; create role reader; create role stranger;
        grant usage on schema ods, raw to owner; grant select on ods.t_hist to owner;
        create view raw.v with (security_barrier) as
            select id, v, '100% {{x}}; $$' as note from ods.t_hist;
        alter view raw.v owner to owner;
        alter view raw.v alter id set default 7;
        grant select on raw.v to reader with grant option;
        grant update (id) on raw.v to public;
        comment on view raw.v is 'It''s mine'; comment on column raw.v.id is 'The id';
        create function raw.ignore() returns trigger language plpgsql as 'begin return null; end';
        create trigger ignored instead of insert on raw.v for each row execute function
        raw.ignore();
        create rule kept as on delete to raw.v do instead nothing;
        create materialized view raw.m as select id, v from raw.v;
        create unique index m_id on raw.m (id, v);
        alter default privileges grant select on tables to stranger
    """)
    attached = """
        select relname, relkind, relowner, reloptions, obj_description(oid),
        col_description(oid, 1),
            array(select unnest(coalesce(relacl, acldefault('r', relowner)))::text order by 1),
            array(select attacl::text
            from pg_attribute where attrelid = c.oid and attacl is not null),
            array(select pg_get_expr(adbin, adrelid) from pg_attrdef where adrelid = c.oid),
            array(select tgname from pg_trigger where tgrelid = c.oid),
            array(select rulename from pg_rewrite where ev_class = c.oid order by 1)
        from pg_class as c where relname in ('v', 'm', 'm_id') order by 1
    """
    before = warehouse.rows(attached)
    result = load(sandbox, 2, "id int, v bigint", [[1, 5_000_000_000]])
    assert result.status == "loaded", result.message
    assert warehouse.rows(attached) == before
    assert warehouse.rows("select max(v), max(note) from raw.v") == [
        (5_000_000_000, "100% {{x}}; $$")
    ]

    warehouse.execute("create view raw.total as select sum(v) from ods.t_hist")
    result = load(sandbox, 3, "id int, v text", [[1, "n/a"]])
    assert result.status == "failed"
    assert "the view raw.total cannot be rebuilt" in result.message
    assert warehouse.value("select * from raw.total") == 5_000_000_004
