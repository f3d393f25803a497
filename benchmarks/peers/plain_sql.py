"""The baseline: a load in plain SQL, without checks, diff table, audit or NULL-safe keys."""

import json
import sys

profile, tables, columns = json.loads(sys.argv[1]), int(sys.argv[2]), sys.argv[4:]
differs = " or ".join(f"source.{name} is distinct from kept.{name}" for name in columns[1:])
values = ", ".join(f"source.{name}" for name in columns[1:])
FIRST = """
    create schema if not exists ods;
    create table ods.{table} as
    select *, now()::timestamp as valid_from, null::timestamp as valid_to from raw.{table}
"""
LATER = f"""
    create temporary table changes as
    select coalesce(source.id, kept.id) as id, {values}, source.id is null as is_deleted
    from raw.{{table}} as source
    full join (select * from ods.{{table}} where valid_to is null) as kept on source.id = kept.id
    where source.id is null or kept.id is null or {differs};

    update ods.{{table}} as kept set valid_to = now()
    from changes where kept.id = changes.id and kept.valid_to is null;

    insert into ods.{{table}}
    select {", ".join(columns)}, now(), null from changes where not is_deleted;
    drop table changes
"""

if profile.pop("type") == "duckdb":
    import duckdb

    cursor = connection = duckdb.connect(profile["path"])
else:
    import psycopg2

    connection = psycopg2.connect(**profile)
    connection.autocommit, cursor = True, connection.cursor()
for number in range(tables):
    statements = (FIRST if sys.argv[3] == "first" else LATER).format(table=f"t{number}")
    cursor.execute(f"begin; {statements}; commit")
connection.close()
