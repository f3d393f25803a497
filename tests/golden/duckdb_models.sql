-- The second load of type_2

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
    from (describe select * from "warehouse"."ods"."type_2");

BEGIN;

select *
from (
    select
    count(case when "type_2_sk" is null or "type_2_sk" <> -1 then 1 end) as versions,
    count(case when "type_2_sk" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP) then 1 end) as sound,
    count(case when "type_2_sk" = -1 then 1 end) as unknown_members,
    count(case when is_deleted is null then 1 end) as unmarked,
    max(valid_from) as last_change,
    max("type_2_sk") as top_key
    from "warehouse"."ods"."type_2"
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
        relation = 'ods.type_2'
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
"price",
case
when indicator <> 'I'
then
[struct_pack("title")]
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
        select * from (
            select
            "id" as "id",
            "title" as "title",
            "price" as "price",
            "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
            from "warehouse"."ods"."type_2"
            where
            "type_2_sk" <> -1
        ) as members where valid_to = cast('2999-12-31' as TIMESTAMP)
        and _elt_deleted = 0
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

create or replace temporary table _elt_work_2 as
select
incoming."id", incoming."title", incoming."price", kept._elt_key as _elt_prior,
case
when kept._elt_key is null
then 1
when incoming.indicator <> 'C'
then 1
when not (encode(incoming."title") is not distinct from encode(kept."title"))
then 1
else 0
end as _elt_opens,
coalesce(kept._elt_version, 0) + 1 as _elt_version,
case incoming.indicator when 'D' then 1 else 0 end as _elt_deleted,
cast('2024-01-02 00:00:00' as TIMESTAMP) as valid_from,
cast('2999-12-31' as TIMESTAMP) as valid_to
from (select * exclude (_elt_packed), unnest(_elt_packed[1]) from _elt_work_1) as incoming
left join
(
    select * from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "warehouse"."ods"."type_2"
        where
        "type_2_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as TIMESTAMP)
) as kept
on incoming."id" is not distinct from kept."id"
where incoming.indicator in ('N', 'C', 'D');

select
count(case when _elt_opens = 1 then 1 end) as rows_opening,
count(case when _elt_opens = 1 and _elt_prior is not null then 1 end) as rows_closing,
count(case when _elt_prior is not null then 1 end) as rows_standing
from _elt_work_2;

update "warehouse"."ods"."type_2"
set valid_to = cast('2024-01-02 00:00:00' as TIMESTAMP), is_latest = cast(0 as boolean)
from _elt_work_2 as incoming
where "type_2"."type_2_sk" = incoming._elt_prior
and _elt_opens = 1;

update "warehouse"."ods"."type_2"
set "price" = incoming."price"
from _elt_work_2 as incoming
where incoming."id" is not distinct from "type_2"."id"
and "type_2"."type_2_sk" <> -1
and not (incoming."price" is not distinct from "type_2"."price")
;
insert into "warehouse"."ods"."type_2" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "type_2_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as TIMESTAMP) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "id" is null then 1 else 0 end, "id", _elt_version) as _elt_turn
        from _elt_work_2 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1
;
insert into "warehouse"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP), 0, cast('<now>' as TIMESTAMP), 1, '<id>', 'ods.type_2', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "type_2", "highest_key": 5, "undos": {}, "is_backdated": false, "has_unknown_member": false, "columns": {"id": {"roles": ["key"], "source": "id", "type": "INTEGER", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "VARCHAR", "place": 1, "since": 1}, "price": {"roles": ["type1_columns"], "source": "price", "type": "INTEGER", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

COMMIT;

-- The second load of fed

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
    from (describe select * from "warehouse"."ods"."fed");

BEGIN;

select *
from (
    select
    count(case when "fed_sk" is null or "fed_sk" <> -1 then 1 end) as versions,
    count(case when "fed_sk" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP) then 1 end) as sound,
    count(case when "fed_sk" = -1 then 1 end) as unknown_members,
    count(case when is_deleted is null then 1 end) as unmarked,
    max("fed_sk") as top_key
    from "warehouse"."ods"."fed"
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
        relation = 'ods.fed'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select relation, status, load_number, column_state
from "warehouse"."ods"."elt_loads" as loads
where (status = 'undone' or status in ('erased', 'pruned', 'corrected')) and relation in ('ods.t_hist')
order by load_number;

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
            select * from "warehouse"."ods"."t_hist"
        ) as source_rows);

create or replace temporary table _elt_work_1 as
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
        select * from "warehouse"."ods"."t_hist"
    ) as source_rows
) as incoming
full join
(
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "warehouse"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept
on incoming."id" is not distinct from kept."id"
and incoming._elt_ended_at = kept.valid_to
where
case
when
incoming._elt_deleted + kept._elt_deleted = 0
and kept.valid_from = incoming._elt_changed_at
and encode(incoming."title") is not distinct from encode(kept."title")
and incoming."price" is not distinct from kept."price"
then 0
else 1
end
= 1;

create or replace temporary table _elt_work_2 as
select * from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "valid_from" as _elt_changed_at, "valid_to" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from "warehouse"."ods"."t_hist"
    ) as source_rows
) as kept where
exists (
    select 1
    from _elt_work_1 as incoming
    where incoming."id" is not distinct from kept."id"
);

select count(*) as total
from
(
    select 1 as one
    from _elt_work_2
    group by "id", _elt_changed_at
    having count(*) > 1
) as repeated;

create or replace temporary table _elt_work_3 as
select
"id",
"title",
"price",
_elt_deleted,
_elt_changed_at,
_elt_ended_at,
lead(_elt_changed_at) over (partition by "id" order by _elt_changed_at) as _elt_next_at
from _elt_work_2;

select count(case when _elt_changed_at is null or _elt_changed_at >= coalesce(_elt_ended_at, cast('2999-12-31' as TIMESTAMP)) or _elt_changed_at >= cast('2999-12-31' as TIMESTAMP) or coalesce(_elt_ended_at, cast('2999-12-31' as TIMESTAMP)) > _elt_next_at then 1 end) as unsound, max(_elt_changed_at) as latest_start from _elt_work_3;

create or replace temporary table _elt_work_4 as
select incoming.*, kept._elt_key
from
(
    select "id", "title", "price", _elt_deleted, _elt_changed_at
    from _elt_work_3
    union all
    select "id", "title", "price", 1 as _elt_deleted, _elt_ended_at
    from _elt_work_3
    where _elt_ended_at < coalesce(_elt_next_at, cast('2999-12-31' as TIMESTAMP))
) as incoming
left join
(
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "warehouse"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept
on incoming."id" is not distinct from kept."id"
and kept.valid_from = incoming._elt_changed_at;

create or replace temporary table _elt_work_5 as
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
    on earlier."id" is not distinct from later."id"
    and earlier._elt_nth + 1 = later._elt_nth
    where
    earlier._elt_nth is null
    or later._elt_key is not null
    or earlier._elt_deleted <> later._elt_deleted
    or (
        later._elt_deleted = 0
        and not (encode(earlier."title") is not distinct from encode(later."title")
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
    cast('2999-12-31' as TIMESTAMP)
) as valid_to
from transitions;

create or replace temporary table _elt_work_6 as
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
        from "warehouse"."ods"."fed"
        where
        "fed_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as TIMESTAMP)
    and _elt_deleted = 0
) as kept where not
exists (
    select 1
    from _elt_work_1 as incoming
    where incoming."id" is not distinct from kept."id"
);

create or replace temporary table _elt_work_7 as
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
                from "warehouse"."ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on incoming."id" is not distinct from kept."id"
            and incoming._elt_deleted = kept._elt_deleted
            and encode(incoming."title") is not distinct from encode(kept."title")
            and incoming."price" is not distinct from kept."price" and incoming.valid_from < kept.valid_to and kept.valid_from < incoming.valid_to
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
                from "warehouse"."ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on incoming."id" is not distinct from kept."id"
            and incoming._elt_deleted = kept._elt_deleted
            and incoming.valid_from is not distinct from kept.valid_from and (kept.valid_from= incoming._elt_start or (kept.valid_from= cast('1900-01-01' as TIMESTAMP) and not (incoming._elt_start > cast('2024-01-01 00:00:00' as TIMESTAMP))))
        ) as candidates
    ) as preferred
    where choice = 1
) as claimed
where claim = 1;

create or replace temporary table _elt_work_8 as
select kept._elt_key, case when kept.valid_to <= incoming._elt_changed_at or (kept.valid_to = cast('2999-12-31' as TIMESTAMP) and kept.valid_from < incoming._elt_changed_at) then 1 else 0 end as is_early
from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "warehouse"."ods"."fed"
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
on incoming."id" is not distinct from kept."id"
left join _elt_work_7 as pairs on pairs._elt_key = kept._elt_key
where pairs._elt_key is null;

select
count(case when 1 = 1 then 1 end) as rows_total,
count(case when is_early = 1 then 1 end) as rows_early
from _elt_work_8;

create or replace temporary table _elt_work_9 as
select
incoming.*,
kept._elt_key as _elt_prior,
case when kept._elt_key is null then 1 else 0 end as _elt_opens,
case
when
kept.valid_from <> incoming.valid_from
or kept.valid_to not in (incoming.valid_to, cast('2999-12-31' as TIMESTAMP))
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
    from "warehouse"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept on kept._elt_key = pairs._elt_key
where kept._elt_key is null or not (encode(incoming."title") is not distinct from encode(kept."title")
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
count(case when _elt_deleted = 0 and valid_to = cast('2999-12-31' as TIMESTAMP) then 1 end) as rows_open
from _elt_work_6 as wanted inner join _elt_work_7 as pairs on pairs._elt_row = wanted._elt_row;

update "warehouse"."ods"."fed"
set valid_from = incoming.valid_from, valid_to = incoming.valid_to, is_latest = cast(case when incoming.valid_to = cast('2999-12-31' as TIMESTAMP) then 1 else 0 end as boolean), version = incoming._elt_version, is_deleted = cast(incoming._elt_deleted as boolean), "title" = incoming."title", "price" = incoming."price"
from _elt_work_9 as incoming
where "fed"."fed_sk" = incoming._elt_prior
and _elt_opens = 0;

insert into "warehouse"."ods"."fed" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "fed_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as TIMESTAMP) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "id" is null then 1 else 0 end, "id", _elt_version) as _elt_turn
        from _elt_work_9 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1
;
insert into "warehouse"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP), 0, cast('<now>' as TIMESTAMP), 1, '<id>', 'ods.fed', 'loaded', '["id"]', 'incremental', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "fed", "highest_key": 5, "undos": {"ods.t_hist": 0}, "is_backdated": false, "has_unknown_member": false, "latest_start": "2024-01-02T00:00:00", "columns": {"id": {"roles": ["key"], "source": "id", "type": "INTEGER", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "VARCHAR", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "INTEGER", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

COMMIT;

-- The second load of upsert

select schema_name
from system.information_schema.schemata
where lower(catalog_name) = 'warehouse';

select
'warehouse' as database,
table_name as name,
table_schema as schema,
CASE table_type
WHEN 'BASE TABLE' THEN 'table'
WHEN 'VIEW' THEN 'view'
WHEN 'LOCAL TEMPORARY' THEN 'table'
END as type
from system.information_schema.tables
where lower(table_schema) = 'raw'
and lower(table_catalog) = 'warehouse';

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
            select * from "warehouse"."raw"."copy"
        ) as source_rows);

BEGIN;

select
count(case when
    lower(relation) = 'raw.copy'
    and load_number is not null and load_mode in ('full', 'incremental', 'events', 'append', 'capture')
    then 1 end) as rows_loads
from "warehouse"."ods"."elt_loads" as loads;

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
        from "warehouse"."ods"."elt_loads" as loads
        where
        relation = 'ods.upsert'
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
select  "id" as _elt_1_id,  "title" as _elt_2_title,  "price" as _elt_3_price,  0 as _elt_deleted
from (
    select * from raw.t
) as source_rows;

select count(*) as misfits, min(cast(cast(_elt_3_price as VARCHAR) as VARCHAR)) as example
from _elt_work_1
where _elt_3_price is not null and (try(cast(_elt_3_price as DECIMAL(5,2))) is null or case when try(cast(try(cast(_elt_3_price as DECIMAL(5,2))) as INTEGER)) is not distinct from _elt_3_price then 0 else 1 end = 1);

create or replace temporary table _elt_work_2 as
select
received._elt_1_id as _elt_1_id,
received._elt_2_title as _elt_2_title,
cast(received._elt_3_price as DECIMAL(5,2)) as _elt_3_price,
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
        kept.valid_from,
        case
        when kept.valid_from is null
        then case incoming._elt_deleted when 0 then 'N' else 'X' end
        when incoming._elt_deleted is null or incoming._elt_deleted = 1
        then 'D'
        when encode(incoming._elt_2_title) is not distinct from encode(kept._elt_2_title)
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
            cast('2024-01-02 00:00:00' as TIMESTAMP) as valid_from
            from "warehouse"."raw"."copy"
        ) as kept
        on incoming._elt_1_id is not distinct from kept._elt_1_id
    ) as classified
) as diff;

update "warehouse"."raw"."copy"
set "title" = _elt_input._elt_2_title, "price" = _elt_input._elt_3_price
from _elt_work_2 as _elt_input
where _elt_input._elt_1_id is not distinct from "copy"."id"
and not (encode(_elt_input._elt_2_title) is not distinct from encode("copy"."title")
    and _elt_input._elt_3_price is not distinct from "copy"."price")
;
insert into "warehouse"."raw"."copy" ("id", "title", "price")
select _elt_1_id, _elt_2_title, _elt_3_price
from _elt_work_2 as _elt_input
where not exists (select 1 from "warehouse"."raw"."copy" where _elt_input._elt_1_id is not distinct from "copy"."id")
;
insert into "warehouse"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP), 0, cast('<now>' as TIMESTAMP), 1, '<id>', 'ods.upsert', 'loaded', '["id"]', 'upsert', '{"first_load": 1, "versions_before": 1, "adopted_at": null, "key_since": "2024-01-02T00:00:00", "kind": "elt_map", "model": "upsert", "columns": {"id": {"roles": ["key"], "source": "id", "type": "INTEGER", "place": 0, "since": 2}, "title": {"roles": [], "source": "title", "type": "VARCHAR", "place": 1, "since": 2}, "price": {"roles": [], "source": "price", "type": "INTEGER", "place": 2, "since": 2}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 0, 0;

COMMIT;
