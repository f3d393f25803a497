-- The first load

commit; begin isolation level read committed;

begin isolation level read committed;
set local jit = off;
set local enable_mergejoin= off;
set local extra_float_digits = 3;
create or replace function pg_temp.elt_text(anyelement) returns text language sql stable set timezone = 'UTC' set intervalstyle = 'postgres' set bytea_output = 'hex' as 'select cast($1 as text)';
select pg_advisory_xact_lock(hashtextextended('elt_dbt ods.t_hist', 0));

with recursive
resolved as (
    select
    0 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('"dw"."ods"."t_hist"')
    and attnum > 0
    and not attisdropped
    union all
    select
    1 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('"dw"."ods"."t_diff"')
    and attnum > 0
    and not attisdropped
    union all
    select place, attnum, attname, declared, typbasetype, typtypmod
    from resolved
    inner join pg_type on pg_type.oid = resolved.type_id and typtype = 'd'
),
classified as (
    select
    resolved.*,
    own.typcategory,
    case
    when core.typnamespace = 'pg_catalog'::regnamespace
    then core.typname like 'reg%'
    else core.typtype <> 'b'
    end as stands_in
    from resolved
    inner join pg_type as own on own.oid = resolved.type_id and own.typtype <> 'd'
    inner join
    pg_type as core
    on core.oid = case when own.typcategory = 'A' then own.typelem else own.oid end
)
select
place,
attname as name,
declared,
stands_in,
case
when not stands_in
then format_type(type_id, modifier)
when typcategory = 'A'
then 'text[]'
else 'text'
end as storable
from classified
order by attnum;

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
        from "dw"."ods"."elt_loads" as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1
left join (
    select relation as former_place, max(recorded_at) as last_used
    from "dw"."ods"."elt_loads" as loads
    where
    load_number is not null
    and relation <> 'ods.t_hist'
    and (
        relation like '%.t_hist'
        or column_state like '%"model": "t_hist"%'
    )
    group by relation
) as former_places on 1 = 1;

create view pg_temp._elt_described as select * from (
    select * from raw.t
) as source_rows;
with recursive
resolved as (
    select
    0 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('pg_temp._elt_described')
    and attnum > 0
    and not attisdropped
    union all
    select place, attnum, attname, declared, typbasetype, typtypmod
    from resolved
    inner join pg_type on pg_type.oid = resolved.type_id and typtype = 'd'
),
classified as (
    select
    resolved.*,
    own.typcategory,
    case
    when core.typnamespace = 'pg_catalog'::regnamespace
    then core.typname like 'reg%'
    else core.typtype <> 'b'
    end as stands_in
    from resolved
    inner join pg_type as own on own.oid = resolved.type_id and own.typtype <> 'd'
    inner join
    pg_type as core
    on core.oid = case when own.typcategory = 'A' then own.typelem else own.oid end
)
select
place,
attname as name,
declared,
stands_in,
case
when not stands_in
then format_type(type_id, modifier)
when typcategory = 'A'
then 'text[]'
else 'text'
end as storable
from classified
order by attnum;

drop view pg_temp._elt_described;

create temporary table _elt_work_1 on commit drop as
select
"id", "title", "price",
cast(null as timestamp without time zone) as valid_from,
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

create table "dw"."ods"."t_hist" ("id" integer, "title" character varying(9), "price" integer, valid_from timestamp without time zone, valid_to timestamp without time zone);

create table "dw"."ods"."t_diff" ("id" integer, "title" character varying(9), "price" integer, indicator varchar(1), valid_from timestamp without time zone);

insert into "dw"."ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-01 00:00:00' as timestamp without time zone), cast('2999-12-31' as timestamp without time zone)
from _elt_work_1
where indicator in ('N', 'C')
;
do '
begin
if current_setting(''wal_level'') <> ''logical'' and (
    select pg_relation_size(oid) > 8000000 and not (relhastriggers or relhasrules)
    from pg_class where oid = to_regclass(''"dw"."ods"."t_diff"'')
) then
begin
lock table "dw"."ods"."t_diff" nowait;
truncate "dw"."ods"."t_diff";
return;
exception when lock_not_available or insufficient_privilege or feature_not_supported then
null;
end;
end if;
delete from "dw"."ods"."t_diff";
end
'
;
insert into "dw"."ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from _elt_work_1
where indicator in ('N', 'C', 'D')
;
insert into "dw"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 1, cast('2024-01-01 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-01T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 2, 0, 0, 0;

commit;

COMMIT;

-- A load with a new, a changed and a deleted row

commit; begin isolation level read committed;

begin isolation level read committed;
set local jit = off;
set local enable_mergejoin= off;
set local extra_float_digits = 3;
create or replace function pg_temp.elt_text(anyelement) returns text language sql stable set timezone = 'UTC' set intervalstyle = 'postgres' set bytea_output = 'hex' as 'select cast($1 as text)';
select pg_advisory_xact_lock(hashtextextended('elt_dbt ods.t_hist', 0));

with recursive
resolved as (
    select
    0 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('"dw"."ods"."t_hist"')
    and attnum > 0
    and not attisdropped
    union all
    select
    1 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('"dw"."ods"."t_diff"')
    and attnum > 0
    and not attisdropped
    union all
    select place, attnum, attname, declared, typbasetype, typtypmod
    from resolved
    inner join pg_type on pg_type.oid = resolved.type_id and typtype = 'd'
),
classified as (
    select
    resolved.*,
    own.typcategory,
    case
    when core.typnamespace = 'pg_catalog'::regnamespace
    then core.typname like 'reg%'
    else core.typtype <> 'b'
    end as stands_in
    from resolved
    inner join pg_type as own on own.oid = resolved.type_id and own.typtype <> 'd'
    inner join
    pg_type as core
    on core.oid = case when own.typcategory = 'A' then own.typelem else own.oid end
)
select
place,
attname as name,
declared,
stands_in,
case
when not stands_in
then format_type(type_id, modifier)
when typcategory = 'A'
then 'text[]'
else 'text'
end as storable
from classified
order by attnum;

select *
from (
    select
    count (*) as versions,
    count (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as timestamp without time zone) then 1 end
    ) as sound,
    count (case when valid_to = cast('2999-12-31' as timestamp without time zone) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as timestamp without time zone) then valid_from else valid_to end) as last_change
    from "dw"."ods"."t_hist"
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
        from "dw"."ods"."elt_loads" as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

create view pg_temp._elt_described as select * from (
    select * from raw.t
) as source_rows;
with recursive
resolved as (
    select
    0 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('pg_temp._elt_described')
    and attnum > 0
    and not attisdropped
    union all
    select place, attnum, attname, declared, typbasetype, typtypmod
    from resolved
    inner join pg_type on pg_type.oid = resolved.type_id and typtype = 'd'
),
classified as (
    select
    resolved.*,
    own.typcategory,
    case
    when core.typnamespace = 'pg_catalog'::regnamespace
    then core.typname like 'reg%'
    else core.typtype <> 'b'
    end as stands_in
    from resolved
    inner join pg_type as own on own.oid = resolved.type_id and own.typtype <> 'd'
    inner join
    pg_type as core
    on core.oid = case when own.typcategory = 'A' then own.typelem else own.oid end
)
select
place,
attname as name,
declared,
stands_in,
case
when not stands_in
then format_type(type_id, modifier)
when typcategory = 'A'
then 'text[]'
else 'text'
end as storable
from classified
order by attnum;

drop view pg_temp._elt_described;

explain (costs off)
select
"id" as "id",
"title" as "title",
"price" as "price",
0 as _elt_deleted
from (
    select * from raw.t
) as source_rows;

select
count(case when 1 = 1 then 1 end) as rows_total,
count(case when "id" is null then 1 end) as rows_with_null
from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    valid_from
    from "dw"."ods"."t_hist"
    where valid_to = cast('2999-12-31' as timestamp without time zone)
) as kept;

set local enable_nestloop = off; set local parallel_tuple_cost = 0;

create temporary table _elt_work_1 on commit drop as
select
"id",
case when indicator <> 'I' then "title" end as "title",
case when indicator <> 'I' then "price" end as "price",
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
    clock_timestamp() as _elt_once, kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when (cast(incoming."title" as text) collate "C") is not distinct from (cast(kept."title" as text) collate "C")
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
    ) as incoming left
    join
    (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        valid_from
        from "dw"."ods"."t_hist"
        where valid_to = cast('2999-12-31' as timestamp without time zone)
    ) as kept
    on incoming."id" = kept."id"
) as classified;

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
count(*) - count(distinct "id") - coalesce(max(case when "id" is null then 1 end), 0) as duplicates
from _elt_work_1;

insert into _elt_work_1 ("id", "title", "price", valid_from, indicator)
select "id", "title", "price", valid_from, 'D'
from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    valid_from
    from "dw"."ods"."t_hist"
    where valid_to = cast('2999-12-31' as timestamp without time zone)
) as kept
where
not exists (
    select 1 from _elt_work_1 as incoming
    where incoming."id" = kept."id"
);

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
count(*) - count(distinct "id") - coalesce(max(case when "id" is null then 1 end), 0) as duplicates
from (select * from _elt_work_1 where indicator= 'D') as gone;

set local enable_nestloop to default; set local parallel_tuple_cost to default;

update "dw"."ods"."t_hist"
set valid_to = cast('2024-01-02 00:00:00' as timestamp without time zone)
from _elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as timestamp without time zone)
and incoming."id" = "t_hist"."id";

insert into "dw"."ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-02 00:00:00' as timestamp without time zone), cast('2999-12-31' as timestamp without time zone)
from _elt_work_1
where indicator in ('N', 'C')
;
do '
begin
if current_setting(''wal_level'') <> ''logical'' and (
    select pg_relation_size(oid) > 8000000 and not (relhastriggers or relhasrules)
    from pg_class where oid = to_regclass(''"dw"."ods"."t_diff"'')
) then
begin
lock table "dw"."ods"."t_diff" nowait;
truncate "dw"."ods"."t_diff";
return;
exception when lock_not_available or insufficient_privilege or feature_not_supported then
null;
end;
end if;
delete from "dw"."ods"."t_diff";
end
'
;
insert into "dw"."ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from _elt_work_1
where indicator in ('N', 'C', 'D')
;
insert into "dw"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-02T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

commit;

COMMIT;

-- A load that changes two types and adds a column

commit; begin isolation level read committed;

begin isolation level read committed;
set local jit = off;
set local enable_mergejoin= off;
set local extra_float_digits = 3;
create or replace function pg_temp.elt_text(anyelement) returns text language sql stable set timezone = 'UTC' set intervalstyle = 'postgres' set bytea_output = 'hex' as 'select cast($1 as text)';
select pg_advisory_xact_lock(hashtextextended('elt_dbt ods.t_hist', 0));

with recursive
resolved as (
    select
    0 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('"dw"."ods"."t_hist"')
    and attnum > 0
    and not attisdropped
    union all
    select
    1 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('"dw"."ods"."t_diff"')
    and attnum > 0
    and not attisdropped
    union all
    select place, attnum, attname, declared, typbasetype, typtypmod
    from resolved
    inner join pg_type on pg_type.oid = resolved.type_id and typtype = 'd'
),
classified as (
    select
    resolved.*,
    own.typcategory,
    case
    when core.typnamespace = 'pg_catalog'::regnamespace
    then core.typname like 'reg%'
    else core.typtype <> 'b'
    end as stands_in
    from resolved
    inner join pg_type as own on own.oid = resolved.type_id and own.typtype <> 'd'
    inner join
    pg_type as core
    on core.oid = case when own.typcategory = 'A' then own.typelem else own.oid end
)
select
place,
attname as name,
declared,
stands_in,
case
when not stands_in
then format_type(type_id, modifier)
when typcategory = 'A'
then 'text[]'
else 'text'
end as storable
from classified
order by attnum;

select *
from (
    select
    count (*) as versions,
    count (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as timestamp without time zone) then 1 end
    ) as sound,
    count (case when valid_to = cast('2999-12-31' as timestamp without time zone) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as timestamp without time zone) then valid_from else valid_to end) as last_change
    from "dw"."ods"."t_hist"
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
        from "dw"."ods"."elt_loads" as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

create view pg_temp._elt_described as select * from (
    select * from raw.t
) as source_rows;
with recursive
resolved as (
    select
    0 as place,
    attnum,
    attname,
    format_type(atttypid, atttypmod) as declared,
    atttypid as type_id,
    atttypmod as modifier
    from pg_attribute
    where
    attrelid = to_regclass('pg_temp._elt_described')
    and attnum > 0
    and not attisdropped
    union all
    select place, attnum, attname, declared, typbasetype, typtypmod
    from resolved
    inner join pg_type on pg_type.oid = resolved.type_id and typtype = 'd'
),
classified as (
    select
    resolved.*,
    own.typcategory,
    case
    when core.typnamespace = 'pg_catalog'::regnamespace
    then core.typname like 'reg%'
    else core.typtype <> 'b'
    end as stands_in
    from resolved
    inner join pg_type as own on own.oid = resolved.type_id and own.typtype <> 'd'
    inner join
    pg_type as core
    on core.oid = case when own.typcategory = 'A' then own.typelem else own.oid end
)
select
place,
attname as name,
declared,
stands_in,
case
when not stands_in
then format_type(type_id, modifier)
when typcategory = 'A'
then 'text[]'
else 'text'
end as storable
from classified
order by attnum;

drop view pg_temp._elt_described;

explain (costs off)
select
"id" as "id",
"title" as "title",
cast("price" as numeric(12,2)) as "price",
"sold" as "sold",
0 as _elt_deleted
from (
    select * from raw.t
) as source_rows;

select
count(case when 1 = 1 then 1 end) as rows_total,
count(case when "id" is null then 1 end) as rows_with_null
from (
    select
    "id" as "id",
    cast("title" as character varying(20)) as "title",
    cast("price" as numeric(12,2)) as "price",
    cast(null as date) as "sold",
    valid_from
    from "dw"."ods"."t_hist"
    where valid_to = cast('2999-12-31' as timestamp without time zone)
) as kept;

set local enable_nestloop = off; set local parallel_tuple_cost = 0;

create temporary table _elt_work_1 on commit drop as
select
"id",
case when indicator <> 'I' then "title" end as "title",
case when indicator <> 'I' then "price" end as "price",
case when indicator <> 'I' then "sold" end as "sold",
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
    clock_timestamp() as _elt_once, kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when (cast(incoming."title" as text) collate "C") is not distinct from (cast(kept."title" as text) collate "C")
    and incoming."price" is not distinct from kept."price"
    and incoming."sold" is not distinct from kept."sold"
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "id" as "id",
        "title" as "title",
        cast("price" as numeric(12,2)) as "price",
        "sold" as "sold",
        0 as _elt_deleted
        from (
            select * from raw.t
        ) as source_rows
    ) as incoming left
    join
    (
        select
        "id" as "id",
        cast("title" as character varying(20)) as "title",
        cast("price" as numeric(12,2)) as "price",
        cast(null as date) as "sold",
        valid_from
        from "dw"."ods"."t_hist"
        where valid_to = cast('2999-12-31' as timestamp without time zone)
    ) as kept
    on incoming."id" = kept."id"
) as classified;

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
count(*) - count(distinct "id") - coalesce(max(case when "id" is null then 1 end), 0) as duplicates
from _elt_work_1;

set local enable_nestloop to default; set local parallel_tuple_cost to default;

with recursive
reads as (
    select refobjid as parent, refobjsubid as attnum, ev_class as child
    from pg_depend
    inner join pg_rewrite on pg_rewrite.oid = objid and rulename = '_RETURN'
    where
    classid = 'pg_rewrite'::regclass
    and refclassid = 'pg_class'::regclass
    and ev_class <> refobjid
),
dependents as (
    select child, 1 as depth
    from reads
    inner join pg_attribute on attrelid = parent and pg_attribute.attnum = reads.attnum
    where
    parent = to_regclass('"dw"."ods"."t_diff"')
    and attname = 'title'
    union
    select reads.child, depth + 1
    from dependents
    inner join reads on reads.parent = dependents.child
),
views as (
    select
    pg_class.*,
    pg_class.oid::regclass::text as name,
    case relkind when 'm' then 'materialized view' else 'view' end as kind,
    deepest.depth
    from (select child, max(depth) as depth from dependents group by child) as deepest
    inner join pg_class on pg_class.oid = deepest.child
)
select
name,
kind,
(
    select string_agg(line, '; ' order by step)
    from (
        select
        1 as step,
        concat_ws(
            ' ',
            'create',
            v.kind,
            v.name,
            'with (' || array_to_string(v.reloptions, ', ') || ')',
            'as',
            rtrim(pg_get_viewdef(v.oid), ';'),
            case when not v.relispopulated then 'with no data' end
        ) as line
        union all
        select 2, format('alter %s %s owner to %s', v.kind, v.name, v.relowner::regrole)
        union all
        select 3, format('revoke all on %s from %s', v.name, case grantee when 0 then 'public' else grantee::regrole::text end)
        from pg_default_acl, aclexplode(defaclacl)
        where defaclobjtype = 'r'
        union all
        select
        4,
        format(
            'grant %s %s on %s to %s %s',
            privilege_type,
            scope,
            v.name,
            case grantee when 0 then 'public' else grantee::regrole::text end,
            case when is_grantable then 'with grant option' end
        )
        from
        (
            select '' as scope, coalesce(v.relacl, acldefault('r', v.relowner)) as acl
            union all
            select format('(%I)', attname), attacl
            from pg_attribute
            where attrelid = v.oid
        ) as lists,
        aclexplode(acl)
        union all
        select
        5,
        format(
            'comment on %s is %L',
            coalesce('column ' || v.name || '.' || quote_ident(attname), v.kind || ' ' || v.name),
            description
        )
        from pg_description
        left join pg_attribute on attrelid = objoid and attnum = objsubid
        where objoid = v.oid and classoid = 'pg_class'::regclass
        union all
        select
        6,
        format(
            'alter view %s alter %I set default %s', v.name, attname, pg_get_expr(adbin, adrelid)
        )
        from pg_attrdef
        inner join pg_attribute on attrelid = adrelid and attnum = adnum
        where adrelid = v.oid
        union all
        select 7, pg_get_indexdef(indexrelid)
        from pg_index
        where indrelid = v.oid
        union all
        select 7, pg_get_triggerdef(oid)
        from pg_trigger
        where tgrelid = v.oid
        union all
        select 7, pg_get_ruledef(oid)
        from pg_rewrite
        where ev_class = v.oid and rulename <> '_RETURN'
    ) as lines
) as script
from views as v
order by depth, name;

alter table "dw"."ods"."t_diff" alter column "title" type character varying(20) using cast("title" as character varying(20));

with recursive
reads as (
    select refobjid as parent, refobjsubid as attnum, ev_class as child
    from pg_depend
    inner join pg_rewrite on pg_rewrite.oid = objid and rulename = '_RETURN'
    where
    classid = 'pg_rewrite'::regclass
    and refclassid = 'pg_class'::regclass
    and ev_class <> refobjid
),
dependents as (
    select child, 1 as depth
    from reads
    inner join pg_attribute on attrelid = parent and pg_attribute.attnum = reads.attnum
    where
    parent = to_regclass('"dw"."ods"."t_diff"')
    and attname = 'price'
    union
    select reads.child, depth + 1
    from dependents
    inner join reads on reads.parent = dependents.child
),
views as (
    select
    pg_class.*,
    pg_class.oid::regclass::text as name,
    case relkind when 'm' then 'materialized view' else 'view' end as kind,
    deepest.depth
    from (select child, max(depth) as depth from dependents group by child) as deepest
    inner join pg_class on pg_class.oid = deepest.child
)
select
name,
kind,
(
    select string_agg(line, '; ' order by step)
    from (
        select
        1 as step,
        concat_ws(
            ' ',
            'create',
            v.kind,
            v.name,
            'with (' || array_to_string(v.reloptions, ', ') || ')',
            'as',
            rtrim(pg_get_viewdef(v.oid), ';'),
            case when not v.relispopulated then 'with no data' end
        ) as line
        union all
        select 2, format('alter %s %s owner to %s', v.kind, v.name, v.relowner::regrole)
        union all
        select 3, format('revoke all on %s from %s', v.name, case grantee when 0 then 'public' else grantee::regrole::text end)
        from pg_default_acl, aclexplode(defaclacl)
        where defaclobjtype = 'r'
        union all
        select
        4,
        format(
            'grant %s %s on %s to %s %s',
            privilege_type,
            scope,
            v.name,
            case grantee when 0 then 'public' else grantee::regrole::text end,
            case when is_grantable then 'with grant option' end
        )
        from
        (
            select '' as scope, coalesce(v.relacl, acldefault('r', v.relowner)) as acl
            union all
            select format('(%I)', attname), attacl
            from pg_attribute
            where attrelid = v.oid
        ) as lists,
        aclexplode(acl)
        union all
        select
        5,
        format(
            'comment on %s is %L',
            coalesce('column ' || v.name || '.' || quote_ident(attname), v.kind || ' ' || v.name),
            description
        )
        from pg_description
        left join pg_attribute on attrelid = objoid and attnum = objsubid
        where objoid = v.oid and classoid = 'pg_class'::regclass
        union all
        select
        6,
        format(
            'alter view %s alter %I set default %s', v.name, attname, pg_get_expr(adbin, adrelid)
        )
        from pg_attrdef
        inner join pg_attribute on attrelid = adrelid and attnum = adnum
        where adrelid = v.oid
        union all
        select 7, pg_get_indexdef(indexrelid)
        from pg_index
        where indrelid = v.oid
        union all
        select 7, pg_get_triggerdef(oid)
        from pg_trigger
        where tgrelid = v.oid
        union all
        select 7, pg_get_ruledef(oid)
        from pg_rewrite
        where ev_class = v.oid and rulename <> '_RETURN'
    ) as lines
) as script
from views as v
order by depth, name;

alter table "dw"."ods"."t_diff" alter column "price" type numeric(12,2) using cast("price" as numeric(12,2));

with recursive
reads as (
    select refobjid as parent, refobjsubid as attnum, ev_class as child
    from pg_depend
    inner join pg_rewrite on pg_rewrite.oid = objid and rulename = '_RETURN'
    where
    classid = 'pg_rewrite'::regclass
    and refclassid = 'pg_class'::regclass
    and ev_class <> refobjid
),
dependents as (
    select child, 1 as depth
    from reads
    inner join pg_attribute on attrelid = parent and pg_attribute.attnum = reads.attnum
    where
    parent = to_regclass('"dw"."ods"."t_hist"')
    and attname = 'title'
    union
    select reads.child, depth + 1
    from dependents
    inner join reads on reads.parent = dependents.child
),
views as (
    select
    pg_class.*,
    pg_class.oid::regclass::text as name,
    case relkind when 'm' then 'materialized view' else 'view' end as kind,
    deepest.depth
    from (select child, max(depth) as depth from dependents group by child) as deepest
    inner join pg_class on pg_class.oid = deepest.child
)
select
name,
kind,
(
    select string_agg(line, '; ' order by step)
    from (
        select
        1 as step,
        concat_ws(
            ' ',
            'create',
            v.kind,
            v.name,
            'with (' || array_to_string(v.reloptions, ', ') || ')',
            'as',
            rtrim(pg_get_viewdef(v.oid), ';'),
            case when not v.relispopulated then 'with no data' end
        ) as line
        union all
        select 2, format('alter %s %s owner to %s', v.kind, v.name, v.relowner::regrole)
        union all
        select 3, format('revoke all on %s from %s', v.name, case grantee when 0 then 'public' else grantee::regrole::text end)
        from pg_default_acl, aclexplode(defaclacl)
        where defaclobjtype = 'r'
        union all
        select
        4,
        format(
            'grant %s %s on %s to %s %s',
            privilege_type,
            scope,
            v.name,
            case grantee when 0 then 'public' else grantee::regrole::text end,
            case when is_grantable then 'with grant option' end
        )
        from
        (
            select '' as scope, coalesce(v.relacl, acldefault('r', v.relowner)) as acl
            union all
            select format('(%I)', attname), attacl
            from pg_attribute
            where attrelid = v.oid
        ) as lists,
        aclexplode(acl)
        union all
        select
        5,
        format(
            'comment on %s is %L',
            coalesce('column ' || v.name || '.' || quote_ident(attname), v.kind || ' ' || v.name),
            description
        )
        from pg_description
        left join pg_attribute on attrelid = objoid and attnum = objsubid
        where objoid = v.oid and classoid = 'pg_class'::regclass
        union all
        select
        6,
        format(
            'alter view %s alter %I set default %s', v.name, attname, pg_get_expr(adbin, adrelid)
        )
        from pg_attrdef
        inner join pg_attribute on attrelid = adrelid and attnum = adnum
        where adrelid = v.oid
        union all
        select 7, pg_get_indexdef(indexrelid)
        from pg_index
        where indrelid = v.oid
        union all
        select 7, pg_get_triggerdef(oid)
        from pg_trigger
        where tgrelid = v.oid
        union all
        select 7, pg_get_ruledef(oid)
        from pg_rewrite
        where ev_class = v.oid and rulename <> '_RETURN'
    ) as lines
) as script
from views as v
order by depth, name;

alter table "dw"."ods"."t_hist" alter column "title" type character varying(20) using cast("title" as character varying(20));

with recursive
reads as (
    select refobjid as parent, refobjsubid as attnum, ev_class as child
    from pg_depend
    inner join pg_rewrite on pg_rewrite.oid = objid and rulename = '_RETURN'
    where
    classid = 'pg_rewrite'::regclass
    and refclassid = 'pg_class'::regclass
    and ev_class <> refobjid
),
dependents as (
    select child, 1 as depth
    from reads
    inner join pg_attribute on attrelid = parent and pg_attribute.attnum = reads.attnum
    where
    parent = to_regclass('"dw"."ods"."t_hist"')
    and attname = 'price'
    union
    select reads.child, depth + 1
    from dependents
    inner join reads on reads.parent = dependents.child
),
views as (
    select
    pg_class.*,
    pg_class.oid::regclass::text as name,
    case relkind when 'm' then 'materialized view' else 'view' end as kind,
    deepest.depth
    from (select child, max(depth) as depth from dependents group by child) as deepest
    inner join pg_class on pg_class.oid = deepest.child
)
select
name,
kind,
(
    select string_agg(line, '; ' order by step)
    from (
        select
        1 as step,
        concat_ws(
            ' ',
            'create',
            v.kind,
            v.name,
            'with (' || array_to_string(v.reloptions, ', ') || ')',
            'as',
            rtrim(pg_get_viewdef(v.oid), ';'),
            case when not v.relispopulated then 'with no data' end
        ) as line
        union all
        select 2, format('alter %s %s owner to %s', v.kind, v.name, v.relowner::regrole)
        union all
        select 3, format('revoke all on %s from %s', v.name, case grantee when 0 then 'public' else grantee::regrole::text end)
        from pg_default_acl, aclexplode(defaclacl)
        where defaclobjtype = 'r'
        union all
        select
        4,
        format(
            'grant %s %s on %s to %s %s',
            privilege_type,
            scope,
            v.name,
            case grantee when 0 then 'public' else grantee::regrole::text end,
            case when is_grantable then 'with grant option' end
        )
        from
        (
            select '' as scope, coalesce(v.relacl, acldefault('r', v.relowner)) as acl
            union all
            select format('(%I)', attname), attacl
            from pg_attribute
            where attrelid = v.oid
        ) as lists,
        aclexplode(acl)
        union all
        select
        5,
        format(
            'comment on %s is %L',
            coalesce('column ' || v.name || '.' || quote_ident(attname), v.kind || ' ' || v.name),
            description
        )
        from pg_description
        left join pg_attribute on attrelid = objoid and attnum = objsubid
        where objoid = v.oid and classoid = 'pg_class'::regclass
        union all
        select
        6,
        format(
            'alter view %s alter %I set default %s', v.name, attname, pg_get_expr(adbin, adrelid)
        )
        from pg_attrdef
        inner join pg_attribute on attrelid = adrelid and attnum = adnum
        where adrelid = v.oid
        union all
        select 7, pg_get_indexdef(indexrelid)
        from pg_index
        where indrelid = v.oid
        union all
        select 7, pg_get_triggerdef(oid)
        from pg_trigger
        where tgrelid = v.oid
        union all
        select 7, pg_get_ruledef(oid)
        from pg_rewrite
        where ev_class = v.oid and rulename <> '_RETURN'
    ) as lines
) as script
from views as v
order by depth, name;

alter table "dw"."ods"."t_hist" alter column "price" type numeric(12,2) using cast("price" as numeric(12,2));

alter table "dw"."ods"."t_hist" add "sold" date;

alter table "dw"."ods"."t_diff" add "sold" date;

update "dw"."ods"."t_hist"
set valid_to = cast('2024-01-03 00:00:00' as timestamp without time zone)
from _elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as timestamp without time zone)
and incoming."id" = "t_hist"."id";

insert into "dw"."ods"."t_hist" ("id", "title", "price", "sold", valid_from, valid_to)
select "id", "title", "price", "sold", cast('2024-01-03 00:00:00' as timestamp without time zone), cast('2999-12-31' as timestamp without time zone)
from _elt_work_1
where indicator in ('N', 'C')
;
do '
begin
if current_setting(''wal_level'') <> ''logical'' and (
    select pg_relation_size(oid) > 8000000 and not (relhastriggers or relhasrules)
    from pg_class where oid = to_regclass(''"dw"."ods"."t_diff"'')
) then
begin
lock table "dw"."ods"."t_diff" nowait;
truncate "dw"."ods"."t_diff";
return;
exception when lock_not_available or insufficient_privilege or feature_not_supported then
null;
end;
end if;
delete from "dw"."ods"."t_diff";
end
'
;
insert into "dw"."ods"."t_diff" ("id", "title", "price", "sold", indicator, valid_from)
select "id", "title", "price", "sold", indicator, valid_from
from _elt_work_1
where indicator in ('N', 'C', 'D')
;
insert into "dw"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, schema_changes, message, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 3, cast('2024-01-03 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', 'Column title changed from character varying(9) to character varying(20) in the history.
Column price changed from integer to numeric(12,2) in the history.
Column sold was added as date.', 'Column title changed from character varying(9) to character varying(20) in the history. Column price changed from integer to numeric(12,2) in the history. Column sold was added as date.', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-03T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(20)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "numeric(9,2)", "place": 2, "since": 1}, "sold": {"roles": [], "source": "sold", "type": "date", "place": 3, "since": 3}}, "deleted_when": null, "deleted_when_since": 1}', 0, 1, 0, 1;

commit;

COMMIT;
