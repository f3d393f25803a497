-- The second load of type_2

commit; begin isolation level read committed;

begin isolation level read committed;
set local jit = off;
set local enable_mergejoin= off;
set local extra_float_digits = 3;
create or replace function pg_temp.elt_text(anyelement) returns text language sql stable set timezone = 'UTC' set intervalstyle = 'postgres' set bytea_output = 'hex' as 'select cast($1 as text)';
select pg_advisory_xact_lock(hashtextextended('elt_dbt ods.type_2', 0));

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
    attrelid = to_regclass('"dw"."ods"."type_2"')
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
    count(case when "type_2_sk" is null or "type_2_sk" <> -1 then 1 end) as versions,
    count(case when "type_2_sk" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as timestamp without time zone) then 1 end) as sound,
    count(case when "type_2_sk" = -1 then 1 end) as unknown_members,
    count(case when is_deleted is null then 1 end) as unmarked,
    max(valid_from) as last_change,
    max("type_2_sk") as top_key
    from "dw"."ods"."type_2"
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
        relation = 'ods.type_2'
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
    select * from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "dw"."ods"."type_2"
        where
        "type_2_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
    and _elt_deleted = 0
) as kept;

set local enable_nestloop = off; set local parallel_tuple_cost = 0;

create temporary table _elt_work_1 on commit drop as
select
"id",
case when indicator <> 'I' then "title" end as "title",
"price",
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
        select * from (
            select
            "id" as "id",
            "title" as "title",
            "price" as "price",
            "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
            from "dw"."ods"."type_2"
            where
            "type_2_sk" <> -1
        ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
        and _elt_deleted = 0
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
    select * from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "dw"."ods"."type_2"
        where
        "type_2_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
    and _elt_deleted = 0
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

create temporary table _elt_work_2 on commit drop as
select
incoming."id", incoming."title", incoming."price", kept._elt_key as _elt_prior,
case
when kept._elt_key is null
then 1
when incoming.indicator <> 'C'
then 1
when not ((cast(incoming."title" as text) collate "C") is not distinct from (cast(kept."title" as text) collate "C"))
then 1
else 0
end as _elt_opens,
coalesce(kept._elt_version, 0) + 1 as _elt_version,
case incoming.indicator when 'D' then 1 else 0 end as _elt_deleted,
cast('2024-01-02 00:00:00' as timestamp without time zone) as valid_from,
cast('2999-12-31' as timestamp without time zone) as valid_to
from _elt_work_1 as incoming
left join
(
    select * from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "dw"."ods"."type_2"
        where
        "type_2_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
) as kept
on array[incoming."id"] = array[kept."id"]
where incoming.indicator in ('N', 'C', 'D');

select
count(case when _elt_opens = 1 then 1 end) as rows_opening,
count(case when _elt_opens = 1 and _elt_prior is not null then 1 end) as rows_closing,
count(case when _elt_prior is not null then 1 end) as rows_standing
from _elt_work_2;

update "dw"."ods"."type_2"
set valid_to = cast('2024-01-02 00:00:00' as timestamp without time zone), is_latest = cast(0 as boolean)
from _elt_work_2 as incoming
where "type_2"."type_2_sk" = incoming._elt_prior
and _elt_opens = 1;

update "dw"."ods"."type_2"
set "price" = incoming."price"
from _elt_work_2 as incoming
where array[incoming."id"] = array["type_2"."id"]
and "type_2"."type_2_sk" <> -1
and not (incoming."price" is not distinct from "type_2"."price")
;
insert into "dw"."ods"."type_2" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "type_2_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as timestamp without time zone) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by "id", _elt_version) as _elt_turn
        from _elt_work_2 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1
;
insert into "dw"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.type_2', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "type_2", "highest_key": 5, "undos": {}, "is_backdated": false, "has_unknown_member": false, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": ["type1_columns"], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

commit;

COMMIT;

-- The second load of fed

commit; begin isolation level read committed;

begin isolation level read committed;
set local jit = off;
set local enable_mergejoin= off;
set local extra_float_digits = 3;
create or replace function pg_temp.elt_text(anyelement) returns text language sql stable set timezone = 'UTC' set intervalstyle = 'postgres' set bytea_output = 'hex' as 'select cast($1 as text)';
select pg_advisory_xact_lock(hashtextextended('elt_dbt ods.fed', 0));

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
    attrelid = to_regclass('"dw"."ods"."fed"')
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
    count(case when "fed_sk" is null or "fed_sk" <> -1 then 1 end) as versions,
    count(case when "fed_sk" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as timestamp without time zone) then 1 end) as sound,
    count(case when "fed_sk" = -1 then 1 end) as unknown_members,
    count(case when is_deleted is null then 1 end) as unmarked,
    max("fed_sk") as top_key
    from "dw"."ods"."fed"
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
        relation = 'ods.fed'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select relation, status, load_number, column_state
from "dw"."ods"."elt_loads" as loads
where (status = 'undone' or status in ('erased', 'pruned', 'corrected')) and relation in ('ods.t_hist')
order by load_number;

create view pg_temp._elt_described as select * from (
    select * from "dw"."ods"."t_hist"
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
case
when incoming._elt_deleted is null
then kept."id"
else incoming."id"
end as "id"
from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "valid_from" as _elt_changed_at, "valid_to" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from "dw"."ods"."t_hist"
    ) as source_rows
) as incoming
full join
(
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "dw"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept
on array[incoming."id"] = array[kept."id"]
and incoming._elt_ended_at = kept.valid_to
where
case
when
incoming._elt_deleted + kept._elt_deleted = 0
and kept.valid_from = incoming._elt_changed_at
and (cast(incoming."title" as text) collate "C") is not distinct from (cast(kept."title" as text) collate "C")
and incoming."price" is not distinct from kept."price"
then 0
else 1
end
= 1;

create temporary table _elt_work_2 on commit drop as
select * from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "valid_from" as _elt_changed_at, "valid_to" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from "dw"."ods"."t_hist"
    ) as source_rows
) as kept where
exists (
    select 1
    from _elt_work_1 as incoming
    where array[incoming."id"] = array[kept."id"]
);

select count(*) as total
from
(
    select 1 as one
    from _elt_work_2
    group by "id", _elt_changed_at
    having count(*) > 1
) as repeated;

create temporary table _elt_work_3 on commit drop as
select
"id",
"title",
"price",
_elt_deleted,
_elt_changed_at,
_elt_ended_at,
lead(_elt_changed_at) over (partition by "id" order by _elt_changed_at) as _elt_next_at
from _elt_work_2;

select count(case when _elt_changed_at is null or _elt_changed_at >= coalesce(_elt_ended_at, cast('2999-12-31' as timestamp without time zone)) or _elt_changed_at >= cast('2999-12-31' as timestamp without time zone) or coalesce(_elt_ended_at, cast('2999-12-31' as timestamp without time zone)) > _elt_next_at then 1 end) as unsound, max(_elt_changed_at) as latest_start from _elt_work_3;

create temporary table _elt_work_4 on commit drop as
select incoming.*, kept._elt_key
from
(
    select "id", "title", "price", _elt_deleted, _elt_changed_at
    from _elt_work_3
    union all
    select "id", "title", "price", 1 as _elt_deleted, _elt_ended_at
    from _elt_work_3
    where _elt_ended_at < coalesce(_elt_next_at, cast('2999-12-31' as timestamp without time zone))
) as incoming
left join
(
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "dw"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept
on array[incoming."id"] = array[kept."id"]
and kept.valid_from = incoming._elt_changed_at;

create temporary table _elt_work_5 on commit drop as
with
ordered as (
    select
    feed.*,
    row_number() over (
        partition by "id"
        order by _elt_changed_at
    ) as _elt_nth
    from _elt_work_4 as feed
),
transitions as (
    select later.*
    from ordered as later
    left join
    ordered as earlier
    on array[earlier."id"] = array[later."id"]
    and earlier._elt_nth + 1 = later._elt_nth
    where
    earlier._elt_nth is null
    or later._elt_key is not null
    or earlier._elt_deleted <> later._elt_deleted
    or (
        later._elt_deleted = 0
        and not ((cast(earlier."title" as text) collate "C") is not distinct from (cast(later."title" as text) collate "C")
            and earlier."price" is not distinct from later."price")
    )
)
select
"id", "title", "price",
_elt_deleted,
_elt_changed_at as valid_from,
coalesce(
    lead(_elt_changed_at) over (
        partition by "id"
        order by _elt_changed_at
    ),
    cast('2999-12-31' as timestamp without time zone)
) as valid_to
from transitions;

create temporary table _elt_work_6 on commit drop as
select
"id", "title", "price",
_elt_deleted,
_elt_version,
_elt_row,
_elt_start,
_elt_start as valid_from,
valid_to
from
(
    select
    versions.*,
    valid_from as _elt_start,
    row_number() over (
        partition by "id"
        order by valid_from
    ) as _elt_version,
    row_number() over (order by valid_from) as _elt_row
    from _elt_work_5 as versions
) as numbered;

select
count(case when 1 = 1 then 1 end) as rows_total
from (
    select * from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "dw"."ods"."fed"
        where
        "fed_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
    and _elt_deleted = 0
) as kept where not
exists (
    select 1
    from _elt_work_1 as incoming
    where array[incoming."id"] = array[kept."id"]
);

create temporary table _elt_work_7 on commit drop as
select _elt_row, _elt_key
from
(
    select
    preferred.*,
    row_number() over (partition by _elt_row order by way, valid_from) as claim
    from
    (
        select
        candidates.*,
        row_number() over (partition by _elt_key order by way, _elt_row) as choice
        from
        (
            select
            incoming._elt_row,
            kept._elt_key,
            kept.valid_from,
            1 as way
            from _elt_work_6 as incoming
            inner join
            (
                select
                "id" as "id",
                "title" as "title",
                "price" as "price",
                "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from "dw"."ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on array[incoming."id"] = array[kept."id"]
            and incoming._elt_deleted = kept._elt_deleted
            and array[(cast(incoming."title" as text) collate "C")] = array[(cast(kept."title" as text) collate "C")]
            and array[incoming."price"] = array[kept."price"] and incoming.valid_from < kept.valid_to and kept.valid_from < incoming.valid_to
            union all
            select
            incoming._elt_row,
            kept._elt_key,
            kept.valid_from,
            2 as way
            from _elt_work_6 as incoming
            inner join
            (
                select
                "id" as "id",
                "title" as "title",
                "price" as "price",
                "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from "dw"."ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on array[incoming."id"] = array[kept."id"]
            and incoming._elt_deleted = kept._elt_deleted
            and array[incoming.valid_from] = array[kept.valid_from] and (kept.valid_from= incoming._elt_start or (kept.valid_from= cast('1900-01-01' as timestamp without time zone) and not (incoming._elt_start > cast('2024-01-01 00:00:00' as timestamp without time zone))))
        ) as candidates
    ) as preferred
    where choice = 1
) as claimed
where claim = 1;

create temporary table _elt_work_8 on commit drop as
select kept._elt_key, case when kept.valid_to <= incoming._elt_changed_at or (kept.valid_to = cast('2999-12-31' as timestamp without time zone) and kept.valid_from < incoming._elt_changed_at) then 1 else 0 end as is_early
from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "dw"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept
inner join (
    select *
    from
    (
        select
        spans.*,
        row_number() over (
            partition by "id"
            order by _elt_changed_at
        ) as _elt_nth
        from _elt_work_3 as spans
    ) as ordered
    where _elt_nth = 1
) as incoming
on array[incoming."id"] = array[kept."id"]
left join _elt_work_7 as pairs on pairs._elt_key = kept._elt_key
where pairs._elt_key is null;

select
count(case when 1 = 1 then 1 end) as rows_total,
count(case when is_early = 1 then 1 end) as rows_early
from _elt_work_8;

create temporary table _elt_work_9 on commit drop as
select
incoming.*,
kept._elt_key as _elt_prior,
case when kept._elt_key is null then 1 else 0 end as _elt_opens,
case
when
kept.valid_from <> incoming.valid_from
or kept.valid_to not in (incoming.valid_to, cast('2999-12-31' as timestamp without time zone))
then 1
else 0
end as _elt_redated
from _elt_work_6 as incoming
left join _elt_work_7 as pairs on pairs._elt_row = incoming._elt_row
left join (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "dw"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept on kept._elt_key = pairs._elt_key
where kept._elt_key is null or not ((cast(incoming."title" as text) collate "C") is not distinct from (cast(kept."title" as text) collate "C")
    and incoming."price" is not distinct from kept."price"
    and incoming.valid_from is not distinct from kept.valid_from
    and incoming.valid_to is not distinct from kept.valid_to
    and incoming._elt_version is not distinct from kept._elt_version);

select
count(case when _elt_opens = 1 and _elt_deleted = 0 and _elt_version = 1 then 1 end) as rows_new,
count(case when _elt_opens = 1 and _elt_deleted = 0 and _elt_version > 1 then 1 end) as rows_changed,
count(case when _elt_opens = 1 and _elt_deleted = 1 then 1 end) as rows_deleted,
count(case when _elt_opens = 0 then 1 end) as rows_rewritten,
count(case when _elt_redated = 1 then 1 end) as rows_redated
from _elt_work_9;

select
count(case when _elt_deleted = 0 and valid_to = cast('2999-12-31' as timestamp without time zone) then 1 end) as rows_open
from _elt_work_6 as wanted inner join _elt_work_7 as pairs on pairs._elt_row = wanted._elt_row;

update "dw"."ods"."fed"
set valid_from = incoming.valid_from, valid_to = incoming.valid_to, is_latest = cast(case when incoming.valid_to = cast('2999-12-31' as timestamp without time zone) then 1 else 0 end as boolean), version = incoming._elt_version, is_deleted = cast(incoming._elt_deleted as boolean), "title" = incoming."title", "price" = incoming."price"
from _elt_work_9 as incoming
where "fed"."fed_sk" = incoming._elt_prior
and _elt_opens = 0;

insert into "dw"."ods"."fed" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "fed_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as timestamp without time zone) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by "id", _elt_version) as _elt_turn
        from _elt_work_9 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1
;
insert into "dw"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.fed', 'loaded', '["id"]', 'incremental', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "fed", "highest_key": 5, "undos": {"ods.t_hist": 0}, "is_backdated": false, "has_unknown_member": false, "latest_start": "2024-01-02T00:00:00", "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

commit;

COMMIT;

-- The second load of upsert

commit; begin isolation level read committed;

select distinct nspname from pg_namespace;

select
'dw' as database,
tablename as name,
schemaname as schema,
'table' as type
from pg_tables
where schemaname ilike 'raw'
union all
select
'dw' as database,
viewname as name,
schemaname as schema,
'view' as type
from pg_views
where schemaname ilike 'raw'
union all
select
'dw' as database,
matviewname as name,
schemaname as schema,
'materialized_view' as type
from pg_matviews
where schemaname ilike 'raw'
union all
select distinct
'dw' as database,
proname as name,
ns.nspname as schema,
'function' as type
from pg_proc
join pg_namespace as ns on pronamespace = ns.oid
where ns.nspname ilike 'raw';

begin isolation level read committed;
set local jit = off;
set local enable_mergejoin= off;
set local extra_float_digits = 3;
create or replace function pg_temp.elt_text(anyelement) returns text language sql stable set timezone = 'UTC' set intervalstyle = 'postgres' set bytea_output = 'hex' as 'select cast($1 as text)';
select pg_advisory_xact_lock(hashtextextended('elt_dbt raw.copy', 0));

create view pg_temp._elt_described as select * from (
    select * from "dw"."raw"."copy"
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

select
count(case when
    lower(relation) = 'raw.copy'
    and load_number is not null and load_mode in ('full', 'incremental', 'events', 'append', 'capture')
    then 1 end) as rows_loads
from "dw"."ods"."elt_loads" as loads;

select *
from (select 1 as versions) as extent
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
        relation = 'ods.upsert'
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

create temporary table _elt_work_1 on commit drop as
select  "id" as _elt_1_id,  "title" as _elt_2_title,  "price" as _elt_3_price,  0 as _elt_deleted
from (
    select * from raw.t
) as source_rows;

select count(*) as misfits, min(cast(cast(_elt_2_title as text) as text)) as example
from _elt_work_1
where _elt_2_title is not null and (cast(substring(_elt_2_title, 1, 5) as character varying(5)) is null or case when (cast(cast(substring(cast(substring(_elt_2_title, 1, 5) as character varying(5)), 1, 9) as character varying(9)) as text) collate "C") is not distinct from (cast(_elt_2_title as text) collate "C") then 0 else 1 end = 1);

select count(*) as misfits, min(cast(cast(_elt_3_price as text) as text)) as example
from _elt_work_1
where _elt_3_price is not null and (case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end is null or case when case when case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end between -2147483648 and 2147483647 then cast(case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end as integer) end is not distinct from _elt_3_price then 0 else 1 end = 1);

create temporary table _elt_work_2 on commit drop as
select
received._elt_1_id as _elt_1_id,
cast(received._elt_2_title as character varying(5)) as _elt_2_title,
cast(received._elt_3_price as numeric(5,2)) as _elt_3_price,
_elt_deleted
from _elt_work_1 as received;

select count(*) as total
from
(
    select 1 as one
    from _elt_work_2
    group by _elt_1_id
    having count(*) > 1
) as repeated;

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
0 as duplicates
from (
    select
    _elt_1_id,
    case when indicator <> 'I' then _elt_2_title end as _elt_2_title,
    case when indicator <> 'I' then _elt_3_price end as _elt_3_price,
    indicator, valid_from
    from (
        select
        case
        when incoming._elt_deleted is not null
        then incoming._elt_1_id
        else kept._elt_1_id
        end as _elt_1_id,
        case
        when incoming._elt_deleted = 0
        then incoming._elt_2_title
        else kept._elt_2_title
        end as _elt_2_title,
        case
        when incoming._elt_deleted = 0
        then incoming._elt_3_price
        else kept._elt_3_price
        end as _elt_3_price,
        clock_timestamp() as _elt_once, kept.valid_from,
        case
        when kept.valid_from is null
        then case incoming._elt_deleted when 0 then 'N' else 'X' end
        when incoming._elt_deleted is null or incoming._elt_deleted = 1
        then 'D'
        when (cast(incoming._elt_2_title as text) collate "C") is not distinct from (cast(kept._elt_2_title as text) collate "C")
        and incoming._elt_3_price is not distinct from kept._elt_3_price
        then 'I'
        else 'C'
        end as indicator
        from (select * from _elt_work_2) as incoming left
        join
        (
            select
            "id" as _elt_1_id,
            "title" as _elt_2_title,
            "price" as _elt_3_price,
            cast('2024-01-02 00:00:00' as timestamp without time zone) as valid_from
            from "dw"."raw"."copy"
        ) as kept
        on array[incoming._elt_1_id] = array[kept._elt_1_id]
    ) as classified
) as diff;

update "dw"."raw"."copy"
set "title" = _elt_input._elt_2_title, "price" = _elt_input._elt_3_price
from _elt_work_2 as _elt_input
where array[_elt_input._elt_1_id] = array["copy"."id"]
and not ((cast(_elt_input._elt_2_title as text) collate "C") is not distinct from (cast("copy"."title" as text) collate "C")
    and _elt_input._elt_3_price is not distinct from "copy"."price")
;
insert into "dw"."raw"."copy" ("id", "title", "price")
select _elt_1_id, _elt_2_title, _elt_3_price
from _elt_work_2 as _elt_input
where not exists (select 1 from "dw"."raw"."copy" where array[_elt_input._elt_1_id] = array["copy"."id"])
;
insert into "dw"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.upsert', 'loaded', '["id"]', 'upsert', '{"first_load": 1, "versions_before": 1, "adopted_at": null, "key_since": "2024-01-02T00:00:00", "kind": "elt_map", "model": "upsert", "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 2}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 2}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 2}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 0, 0;

commit;

COMMIT;
