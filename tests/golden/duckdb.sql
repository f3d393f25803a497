-- The first load

select database_name, schema_name, table_name, constraint_type, referenced_table
from duckdb_constraints()
where constraint_type in ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY');

select *
from (
    select 0 as versions, 0 as sound
) as extent
left join (
    select
    load_number,
    status,
    as_of,
    load_mode,
    watermark,
    format_version,
    column_state
    from
    (
        select loads.*, row_number() over (order by load_number desc) as place
        from "warehouse"."ods"."elt_loads" as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1
left join (
    select relation as former_place, max(recorded_at) as last_used
    from "warehouse"."ods"."elt_loads" as loads
    where
    load_number is not null
    and relation <> 'ods.t_hist'
    and (
        relation like '%.t_hist'
        or column_state like '%"model": "t_hist"%'
    )
    group by relation
) as former_places on 1 = 1;

BEGIN;

select
0 as place,
column_name as name,
column_type as declared,
replace(
    regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
    '"NULL"',
    'INTEGER'
) as storable,
column_type like 'ENUM(%' as stands_in
    from (describe select * from (
            select * from raw.t
        ) as source_rows);

create or replace temporary table _elt_work_1 as
select
"id", "title", "price",
cast(null as TIMESTAMP) as valid_from,
case _elt_deleted when 0 then 'N' else 'X' end as indicator
from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    0 as _elt_deleted
    from (
        select * from raw.t
    ) as source_rows
) as incoming;

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
count(*) - count(distinct "id") - coalesce(max(case when "id" is null then 1 end), 0) as duplicates
from _elt_work_1;

create table "warehouse"."ods"."t_hist" ("id" INTEGER, "title" VARCHAR, "price" INTEGER, valid_from TIMESTAMP, valid_to TIMESTAMP);

create table "warehouse"."ods"."t_diff" ("id" INTEGER, "title" VARCHAR, "price" INTEGER, indicator varchar(1), valid_from TIMESTAMP);

insert into "warehouse"."ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-01 00:00:00' as TIMESTAMP), cast('2999-12-31' as TIMESTAMP)
from _elt_work_1
where indicator in ('N', 'C')
;
delete from "warehouse"."ods"."t_diff"
;
insert into "warehouse"."ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from _elt_work_1
where indicator in ('N', 'C', 'D')
;
insert into "warehouse"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 1, cast('2024-01-01 00:00:00' as TIMESTAMP), 0, cast('<now>' as TIMESTAMP), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-01T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "INTEGER", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "VARCHAR", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "INTEGER", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 2, 0, 0, 0;

COMMIT;

-- A load with a new, a changed and a deleted row

select database_name, schema_name, table_name, constraint_type, referenced_table
from duckdb_constraints()
where constraint_type in ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY');

select
0 as place,
column_name as name,
column_type as declared,
replace(
    regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
    '"NULL"',
    'INTEGER'
) as storable,
column_type like 'ENUM(%' as stands_in
    from (describe select * from "warehouse"."ods"."t_hist")
    union all
    select
    1 as place,
    column_name as name,
    column_type as declared,
    replace(
        regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
        '"NULL"',
        'INTEGER'
    ) as storable,
    column_type like 'ENUM(%' as stands_in
        from (describe select * from "warehouse"."ods"."t_diff");

BEGIN;

select *
from (
    select
    count (*) as versions,
    count (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP) then 1 end
    ) as sound,
    count (case when valid_to = cast('2999-12-31' as TIMESTAMP) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as TIMESTAMP) then valid_from else valid_to end) as last_change
    from "warehouse"."ods"."t_hist"
) as extent
left join (
    select
    load_number,
    status,
    as_of,
    load_mode,
    watermark,
    format_version,
    column_state
    from
    (
        select loads.*, row_number() over (order by load_number desc) as place
        from "warehouse"."ods"."elt_loads" as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select
0 as place,
column_name as name,
column_type as declared,
replace(
    regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
    '"NULL"',
    'INTEGER'
) as storable,
column_type like 'ENUM(%' as stands_in
    from (describe select * from (
            select * from raw.t
        ) as source_rows);

create or replace temporary table _elt_work_1 as
select
"id",
case
when indicator <> 'I'
then
[struct_pack("title", "price")]
end as _elt_packed,
indicator, valid_from
from (
    select
    case
    when incoming._elt_deleted is not null
    then incoming."id"
    else kept."id"
    end as "id",
    case
    when incoming._elt_deleted = 0
    then incoming."title"
    else kept."title"
    end as "title",
    case
    when incoming._elt_deleted = 0
    then incoming."price"
    else kept."price"
    end as "price",
    kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when encode(incoming."title") is not distinct from encode(kept."title")
    and incoming."price" is not distinct from kept."price"
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        0 as _elt_deleted
        from (
            select * from raw.t
        ) as source_rows
    ) as incoming full
    join
    (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        valid_from
        from "warehouse"."ods"."t_hist"
        where valid_to = cast('2999-12-31' as TIMESTAMP)
    ) as kept
    on incoming."id" is not distinct from kept."id"
) as classified;

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
count(*) - count(distinct "id") - coalesce(max(case when "id" is null then 1 end), 0) as duplicates
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1);

update "warehouse"."ods"."t_hist"
set valid_to = cast('2024-01-02 00:00:00' as TIMESTAMP)
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1) as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as TIMESTAMP)
and incoming."id" is not distinct from "t_hist"."id";

insert into "warehouse"."ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-02 00:00:00' as TIMESTAMP), cast('2999-12-31' as TIMESTAMP)
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1)
where indicator in ('N', 'C')
;
delete from "warehouse"."ods"."t_diff"
;
insert into "warehouse"."ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1)
where indicator in ('N', 'C', 'D')
;
insert into "warehouse"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP), 0, cast('<now>' as TIMESTAMP), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-02T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "INTEGER", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "VARCHAR", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "INTEGER", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

COMMIT;

-- A load that changes two types and adds a column

select database_name, schema_name, table_name, constraint_type, referenced_table
from duckdb_constraints()
where constraint_type in ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY');

select
0 as place,
column_name as name,
column_type as declared,
replace(
    regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
    '"NULL"',
    'INTEGER'
) as storable,
column_type like 'ENUM(%' as stands_in
    from (describe select * from "warehouse"."ods"."t_hist")
    union all
    select
    1 as place,
    column_name as name,
    column_type as declared,
    replace(
        regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
        '"NULL"',
        'INTEGER'
    ) as storable,
    column_type like 'ENUM(%' as stands_in
        from (describe select * from "warehouse"."ods"."t_diff");

BEGIN;

select *
from (
    select
    count (*) as versions,
    count (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP) then 1 end
    ) as sound,
    count (case when valid_to = cast('2999-12-31' as TIMESTAMP) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as TIMESTAMP) then valid_from else valid_to end) as last_change
    from "warehouse"."ods"."t_hist"
) as extent
left join (
    select
    load_number,
    status,
    as_of,
    load_mode,
    watermark,
    format_version,
    column_state
    from
    (
        select loads.*, row_number() over (order by load_number desc) as place
        from "warehouse"."ods"."elt_loads" as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select
0 as place,
column_name as name,
column_type as declared,
replace(
    regexp_replace(column_type, 'ENUM[(](''[^'']*''|, )*[)]', 'VARCHAR', 'g'),
    '"NULL"',
    'INTEGER'
) as storable,
column_type like 'ENUM(%' as stands_in
    from (describe select * from (
            select * from raw.t
        ) as source_rows);

create or replace temporary table _elt_work_1 as
select
"id",
case
when indicator <> 'I'
then
[struct_pack("title", "price", "sold")]
end as _elt_packed,
indicator, valid_from
from (
    select
    case
    when incoming._elt_deleted is not null
    then incoming."id"
    else kept."id"
    end as "id",
    case
    when incoming._elt_deleted = 0
    then incoming."title"
    else kept."title"
    end as "title",
    case
    when incoming._elt_deleted = 0
    then incoming."price"
    else kept."price"
    end as "price",
    case
    when incoming._elt_deleted = 0
    then incoming."sold"
    else kept."sold"
    end as "sold",
    kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when encode(incoming."title") is not distinct from encode(kept."title")
    and incoming."price" is not distinct from kept."price"
    and incoming."sold" is not distinct from kept."sold"
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "id" as "id",
        "title" as "title",
        cast("price" as DECIMAL(12,2)) as "price",
        "sold" as "sold",
        0 as _elt_deleted
        from (
            select * from raw.t
        ) as source_rows
    ) as incoming full
    join
    (
        select
        "id" as "id",
        "title" as "title",
        cast("price" as DECIMAL(12,2)) as "price",
        cast(null as DATE) as "sold",
        valid_from
        from "warehouse"."ods"."t_hist"
        where valid_to = cast('2999-12-31' as TIMESTAMP)
    ) as kept
    on incoming."id" is not distinct from kept."id"
) as classified;

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
count(*) - count(distinct "id") - coalesce(max(case when "id" is null then 1 end), 0) as duplicates
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1);

select index_name from duckdb_indexes()
where
lower(database_name) = lower('warehouse')
and schema_name = 'ods'
and table_name = 't_diff';

alter table "warehouse"."ods"."t_diff" alter column "price" type DECIMAL(12,2) using cast("price" as DECIMAL(12,2));

select index_name from duckdb_indexes()
where
lower(database_name) = lower('warehouse')
and schema_name = 'ods'
and table_name = 't_hist';

alter table "warehouse"."ods"."t_hist" alter column "price" type DECIMAL(12,2) using cast("price" as DECIMAL(12,2));

alter table "warehouse"."ods"."t_hist" add "sold" DATE;

alter table "warehouse"."ods"."t_diff" add "sold" DATE;

update "warehouse"."ods"."t_hist"
set valid_to = cast('2024-01-03 00:00:00' as TIMESTAMP)
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1) as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as TIMESTAMP)
and incoming."id" is not distinct from "t_hist"."id";

insert into "warehouse"."ods"."t_hist" ("id", "title", "price", "sold", valid_from, valid_to)
select "id", "title", "price", "sold", cast('2024-01-03 00:00:00' as TIMESTAMP), cast('2999-12-31' as TIMESTAMP)
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1)
where indicator in ('N', 'C')
;
delete from "warehouse"."ods"."t_diff"
;
insert into "warehouse"."ods"."t_diff" ("id", "title", "price", "sold", indicator, valid_from)
select "id", "title", "price", "sold", indicator, valid_from
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1)
where indicator in ('N', 'C', 'D')
;
insert into "warehouse"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, schema_changes, message, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 3, cast('2024-01-03 00:00:00' as TIMESTAMP), 0, cast('<now>' as TIMESTAMP), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', 'Column price changed from INTEGER to DECIMAL(12,2) in the history.
Column sold was added as DATE.', 'Column price changed from INTEGER to DECIMAL(12,2) in the history. Column sold was added as DATE.', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-03T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "INTEGER", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "VARCHAR", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "DECIMAL(9,2)", "place": 2, "since": 1}, "sold": {"roles": [], "source": "sold", "type": "DATE", "place": 3, "since": 3}}, "deleted_when": null, "deleted_when_since": 1}', 0, 1, 0, 1;

COMMIT;
