-- The second load of type_2

commit;

set extra_float_digits to 2;

select mark from "redshift"."ods"."_elt_type_2_2b8aa289_lock";

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('type_2')
) and attnum > 0 and not attisdropped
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
    from "redshift"."ods"."type_2"
) as extent
left join (
    select
    load_number,
    status,
    as_of,
    load_mode,
    watermark,
    format_version,
    column_state, column_state_2, column_state_3, column_state_4, column_state_5, column_state_6, column_state_7, column_state_8
    from
    (
        select loads.*, row_number() over (order by load_number desc) as place
        from "redshift"."ods"."elt_loads" as loads
        where
        relation = 'ods.type_2'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

create temporary table _elt_described_id as
select * from (
    select * from raw.t
) as source_rows limit 0;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = cast('_elt_described_id' as regclass) and attnum > 0 and not attisdropped
order by attnum;

select
count(case when "id" is null then 1 end) as rows_1
from (
    select * from (
        select
        "id" as "id",
        collate("title", 'case_sensitive') as "title",
        "price" as "price",
        "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "redshift"."ods"."type_2"
        where
        "type_2_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
    and _elt_deleted = 0
) as kept;

create temporary table _elt_work_1 as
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
    kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when coalesce(collate(incoming."title", 'case_sensitive'), '') = coalesce(collate(kept."title", 'case_sensitive'), '')
    and coalesce(octet_length(collate(incoming."title", 'case_sensitive')), -1) = coalesce(octet_length(collate(kept."title", 'case_sensitive')), -1)
    and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
    and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "id" as "id",
        collate("title", 'case_sensitive') as "title",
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
            collate("title", 'case_sensitive') as "title",
            "price" as "price",
            "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
            from "redshift"."ods"."type_2"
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

create temporary table _elt_work_2 as
select
incoming."id", incoming."title", incoming."price", kept._elt_key as _elt_prior,
case
when kept._elt_key is null
then 1
when incoming.indicator <> 'C'
then 1
when not (coalesce(collate(incoming."title", 'case_sensitive'), '') = coalesce(collate(kept."title", 'case_sensitive'), '')
    and coalesce(octet_length(collate(incoming."title", 'case_sensitive')), -1) = coalesce(octet_length(collate(kept."title", 'case_sensitive')), -1))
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
        collate("title", 'case_sensitive') as "title",
        "price" as "price",
        "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "redshift"."ods"."type_2"
        where
        "type_2_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
) as kept
on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
where incoming.indicator in ('N', 'C', 'D');

select
count(case when _elt_opens = 1 then 1 end) as rows_opening,
count(case when _elt_opens = 1 and _elt_prior is not null then 1 end) as rows_closing,
count(case when _elt_prior is not null then 1 end) as rows_standing
from _elt_work_2;

create temporary table _elt_described_id as
select * from (
    select * from raw.t
) as source_rows limit 0;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = cast('_elt_described_id' as regclass) and attnum > 0 and not attisdropped
order by attnum;

commit;

begin;

lock "redshift"."ods"."_elt_type_2_2b8aa289_lock";

update "redshift"."ods"."_elt_type_2_2b8aa289_lock" set mark = '<id> 1 done' where mark = '<id> 2 done';

update "redshift"."ods"."type_2"
set valid_to = cast('2024-01-02 00:00:00' as timestamp without time zone), is_latest = cast(0 as boolean)
from _elt_work_2 as incoming
where "type_2"."type_2_sk" = incoming._elt_prior
and _elt_opens = 1;

update "redshift"."ods"."type_2"
set "price" = incoming."price"
from _elt_work_2 as incoming
where coalesce(incoming."id", 0) = coalesce("type_2"."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when "type_2"."id" is null then 1 else 0 end
and "type_2"."type_2_sk" <> -1
and not (coalesce(incoming."price", 0) = coalesce("type_2"."price", 0)
    and case when incoming."price" is null then 1 else 0 end = case when "type_2"."price" is null then 1 else 0 end);

insert into "redshift"."ods"."type_2" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "type_2_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as timestamp without time zone) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "id" is null then 1 else 0 end, coalesce("id", 0), _elt_version) as _elt_turn
        from _elt_work_2 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1;

insert into "redshift"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.type_2', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "type_2", "highest_key": 5, "undos": {}, "is_backdated": false, "has_unknown_member": false, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": ["type1_columns"], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

commit;

commit;

-- The second load of fed

commit;

set extra_float_digits to 2;

select mark from "redshift"."ods"."_elt_fed_02592d82_lock";

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('fed')
) and attnum > 0 and not attisdropped
order by attnum;

select *
from (
    select
    count(case when "fed_sk" is null or "fed_sk" <> -1 then 1 end) as versions,
    count(case when "fed_sk" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as timestamp without time zone) then 1 end) as sound,
    count(case when "fed_sk" = -1 then 1 end) as unknown_members,
    count(case when is_deleted is null then 1 end) as unmarked,
    max("fed_sk") as top_key
    from "redshift"."ods"."fed"
) as extent
left join (
    select
    load_number,
    status,
    as_of,
    load_mode,
    watermark,
    format_version,
    column_state, column_state_2, column_state_3, column_state_4, column_state_5, column_state_6, column_state_7, column_state_8
    from
    (
        select loads.*, row_number() over (order by load_number desc) as place
        from "redshift"."ods"."elt_loads" as loads
        where
        relation = 'ods.fed'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select relation, status, load_number, column_state, column_state_2, column_state_3, column_state_4, column_state_5, column_state_6, column_state_7, column_state_8
from "redshift"."ods"."elt_loads" as loads
where (status = 'undone' or status in ('erased', 'pruned', 'corrected')) and relation in ('ods.t_hist')
order by load_number;

create temporary table _elt_described_id as
select * from (
    select * from "redshift"."ods"."t_hist"
) as source_rows limit 0;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = cast('_elt_described_id' as regclass) and attnum > 0 and not attisdropped
order by attnum;

create temporary table _elt_work_1 as
select
case
when incoming._elt_deleted is null
then kept."id"
else incoming."id"
end as "id"
from (
    select
    "id" as "id",
    collate("title", 'case_sensitive') as "title",
    "price" as "price",
    "valid_from" as _elt_changed_at, "valid_to" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from "redshift"."ods"."t_hist"
    ) as source_rows
) as incoming
full join
(
    select
    "id" as "id",
    collate("title", 'case_sensitive') as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "redshift"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept
on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
and incoming._elt_ended_at = kept.valid_to
where
case
when
incoming._elt_deleted + kept._elt_deleted = 0
and kept.valid_from = incoming._elt_changed_at
and coalesce(collate(incoming."title", 'case_sensitive'), '') = coalesce(collate(kept."title", 'case_sensitive'), '')
and coalesce(octet_length(collate(incoming."title", 'case_sensitive')), -1) = coalesce(octet_length(collate(kept."title", 'case_sensitive')), -1)
and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
then 0
else 1
end
= 1;

create temporary table _elt_work_2 as
select * from (
    select
    "id" as "id",
    collate("title", 'case_sensitive') as "title",
    "price" as "price",
    "valid_from" as _elt_changed_at, "valid_to" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from "redshift"."ods"."t_hist"
    ) as source_rows
) as kept where
exists (
    select 1
    from _elt_work_1 as incoming
    where coalesce(incoming."id", 0) = coalesce(kept."id", 0)
    and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
);

select count(*) as total
from
(
    select 1 as one
    from _elt_work_2
    group by coalesce("id", 0), case when "id" is null then 1 else 0 end, coalesce(_elt_changed_at, '2000-01-01'), case when _elt_changed_at is null then 1 else 0 end
    having count(*) > 1
) as repeated;

create temporary table _elt_work_3 as
select
"id",
"title",
"price",
_elt_deleted,
_elt_changed_at,
_elt_ended_at,
lead(_elt_changed_at) over (partition by coalesce("id", 0), case when "id" is null then 1 else 0 end order by _elt_changed_at) as _elt_next_at
from _elt_work_2;

select count(case when _elt_changed_at is null or _elt_changed_at >= coalesce(_elt_ended_at, cast('2999-12-31' as timestamp without time zone)) or _elt_changed_at >= cast('2999-12-31' as timestamp without time zone) or coalesce(_elt_ended_at, cast('2999-12-31' as timestamp without time zone)) > _elt_next_at then 1 end) as unsound, max(_elt_changed_at) as latest_start from _elt_work_3;

create temporary table _elt_work_4 as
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
    collate("title", 'case_sensitive') as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "redshift"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept
on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
and kept.valid_from = incoming._elt_changed_at;

create temporary table _elt_work_5 as
with
ordered as (
    select
    feed.*,
    row_number() over (
        partition by coalesce("id", 0), case when "id" is null then 1 else 0 end
        order by _elt_changed_at
    ) as _elt_nth
    from _elt_work_4 as feed
),
transitions as (
    select later.*
    from ordered as later
    left join
    ordered as earlier
    on coalesce(earlier."id", 0) = coalesce(later."id", 0)
    and case when earlier."id" is null then 1 else 0 end = case when later."id" is null then 1 else 0 end
    and earlier._elt_nth + 1 = later._elt_nth
    where
    earlier._elt_nth is null
    or later._elt_key is not null
    or earlier._elt_deleted <> later._elt_deleted
    or (
        later._elt_deleted = 0
        and not (coalesce(collate(earlier."title", 'case_sensitive'), '') = coalesce(collate(later."title", 'case_sensitive'), '')
            and coalesce(octet_length(collate(earlier."title", 'case_sensitive')), -1) = coalesce(octet_length(collate(later."title", 'case_sensitive')), -1)
            and coalesce(earlier."price", 0) = coalesce(later."price", 0)
            and case when earlier."price" is null then 1 else 0 end = case when later."price" is null then 1 else 0 end)
    )
)
select
"id", "title", "price",
_elt_deleted,
_elt_changed_at as valid_from,
coalesce(
    lead(_elt_changed_at) over (
        partition by coalesce("id", 0), case when "id" is null then 1 else 0 end
        order by _elt_changed_at
    ),
    cast('2999-12-31' as timestamp without time zone)
) as valid_to
from transitions;

create temporary table _elt_work_6 as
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
        partition by coalesce("id", 0), case when "id" is null then 1 else 0 end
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
        collate("title", 'case_sensitive') as "title",
        "price" as "price",
        "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "redshift"."ods"."fed"
        where
        "fed_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as timestamp without time zone)
    and _elt_deleted = 0
) as kept where not
exists (
    select 1
    from _elt_work_1 as incoming
    where coalesce(incoming."id", 0) = coalesce(kept."id", 0)
    and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
);

create temporary table _elt_work_7 as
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
                collate("title", 'case_sensitive') as "title",
                "price" as "price",
                "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from "redshift"."ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
            and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
            and incoming._elt_deleted = kept._elt_deleted
            and coalesce(collate(incoming."title", 'case_sensitive'), '') = coalesce(collate(kept."title", 'case_sensitive'), '')
            and coalesce(octet_length(collate(incoming."title", 'case_sensitive')), -1) = coalesce(octet_length(collate(kept."title", 'case_sensitive')), -1)
            and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
            and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end and incoming.valid_from < kept.valid_to and kept.valid_from < incoming.valid_to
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
                collate("title", 'case_sensitive') as "title",
                "price" as "price",
                "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from "redshift"."ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
            and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
            and incoming._elt_deleted = kept._elt_deleted
            and coalesce(incoming.valid_from, '2000-01-01') = coalesce(kept.valid_from, '2000-01-01')
            and case when incoming.valid_from is null then 1 else 0 end = case when kept.valid_from is null then 1 else 0 end and (kept.valid_from= incoming._elt_start or (kept.valid_from= cast('1900-01-01' as timestamp without time zone) and not (incoming._elt_start > cast('2024-01-01 00:00:00' as timestamp without time zone))))
        ) as candidates
    ) as preferred
    where choice = 1
) as claimed
where claim = 1;

create temporary table _elt_work_8 as
select kept._elt_key, case when kept.valid_to <= incoming._elt_changed_at or (kept.valid_to = cast('2999-12-31' as timestamp without time zone) and kept.valid_from < incoming._elt_changed_at) then 1 else 0 end as is_early
from (
    select
    "id" as "id",
    collate("title", 'case_sensitive') as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "redshift"."ods"."fed"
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
            partition by coalesce("id", 0), case when "id" is null then 1 else 0 end
            order by _elt_changed_at
        ) as _elt_nth
        from _elt_work_3 as spans
    ) as ordered
    where _elt_nth = 1
) as incoming
on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
left join _elt_work_7 as pairs on pairs._elt_key = kept._elt_key
where pairs._elt_key is null;

select
count(case when 1 = 1 then 1 end) as rows_total,
count(case when is_early = 1 then 1 end) as rows_early
from _elt_work_8;

create temporary table _elt_work_9 as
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
    collate("title", 'case_sensitive') as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "redshift"."ods"."fed"
    where
    "fed_sk" <> -1
) as kept on kept._elt_key = pairs._elt_key
where kept._elt_key is null or not (coalesce(collate(incoming."title", 'case_sensitive'), '') = coalesce(collate(kept."title", 'case_sensitive'), '')
    and coalesce(octet_length(collate(incoming."title", 'case_sensitive')), -1) = coalesce(octet_length(collate(kept."title", 'case_sensitive')), -1)
    and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
    and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
    and coalesce(incoming.valid_from, '2000-01-01') = coalesce(kept.valid_from, '2000-01-01')
    and case when incoming.valid_from is null then 1 else 0 end = case when kept.valid_from is null then 1 else 0 end
    and coalesce(incoming.valid_to, '2000-01-01') = coalesce(kept.valid_to, '2000-01-01')
    and case when incoming.valid_to is null then 1 else 0 end = case when kept.valid_to is null then 1 else 0 end
    and coalesce(incoming._elt_version, 0) = coalesce(kept._elt_version, 0)
    and case when incoming._elt_version is null then 1 else 0 end = case when kept._elt_version is null then 1 else 0 end);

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

create temporary table _elt_described_id as
select * from (
    select * from "redshift"."ods"."t_hist"
) as source_rows limit 0;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = cast('_elt_described_id' as regclass) and attnum > 0 and not attisdropped
order by attnum;

commit;

begin;

lock "redshift"."ods"."_elt_fed_02592d82_lock";

update "redshift"."ods"."_elt_fed_02592d82_lock" set mark = '<id> 1 done' where mark = '<id> 2 done';

update "redshift"."ods"."fed"
set valid_from = incoming.valid_from, valid_to = incoming.valid_to, is_latest = cast(case when incoming.valid_to = cast('2999-12-31' as timestamp without time zone) then 1 else 0 end as boolean), version = incoming._elt_version, is_deleted = cast(incoming._elt_deleted as boolean), "title" = incoming."title", "price" = incoming."price"
from _elt_work_9 as incoming
where "fed"."fed_sk" = incoming._elt_prior
and _elt_opens = 0;

insert into "redshift"."ods"."fed" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "fed_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as timestamp without time zone) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "id" is null then 1 else 0 end, coalesce("id", 0), _elt_version) as _elt_turn
        from _elt_work_9 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1;

insert into "redshift"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.fed', 'loaded', '["id"]', 'incremental', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "fed", "highest_key": 5, "undos": {"ods.t_hist": 0}, "is_backdated": false, "has_unknown_member": false, "latest_start": "2024-01-02T00:00:00", "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

commit;

commit;

-- The second load of upsert

select schema_name from svv_all_schemas where lower(database_name) = lower('redshift');

select
table_catalog as database,
table_name as name,
table_schema as schema,
'table' as type
from information_schema.tables
where table_schema ilike 'raw'
and table_type = 'BASE TABLE'
union all
select
table_catalog as database,
table_name as name,
table_schema as schema,
case
when view_definition ilike '%create materialized view%'
then 'materialized_view'
else 'view'
end as type
from information_schema.views
where table_schema ilike 'raw'
union all
select distinct
'redshift' as database,
proname as name,
ns.nspname as schema,
'function' as type
from pg_proc
join pg_namespace as ns on pronamespace = ns.oid
where ns.nspname ilike 'raw';

BEGIN;

commit;

set extra_float_digits to 2;

select mark from "redshift"."ods"."_elt_copy_id_lock";

create temporary table _elt_described_id as
select * from (
    select * from "redshift"."raw"."copy"
) as source_rows limit 0;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = cast('_elt_described_id' as regclass) and attnum > 0 and not attisdropped
order by attnum;

select
count(case when
    lower(relation) = 'raw.copy'
    and load_number is not null and load_mode in ('full', 'incremental', 'events', 'append', 'capture')
    then 1 end) as rows_loads
from "redshift"."ods"."elt_loads" as loads;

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
    column_state, column_state_2, column_state_3, column_state_4, column_state_5, column_state_6, column_state_7, column_state_8
    from
    (
        select loads.*, row_number() over (order by load_number desc) as place
        from "redshift"."ods"."elt_loads" as loads
        where
        relation = 'ods.upsert'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

create temporary table _elt_described_id as
select * from (
    select * from raw.t
) as source_rows limit 0;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = cast('_elt_described_id' as regclass) and attnum > 0 and not attisdropped
order by attnum;

create temporary table _elt_work_1 as
select  "id" as _elt_1_id,  collate("title", 'case_sensitive') as _elt_2_title,  "price" as _elt_3_price,  0 as _elt_deleted
from (
    select * from raw.t
) as source_rows;

select count(*) as misfits, min(cast(cast(_elt_2_title as character varying(65535)) as character varying(65535))) as example
from _elt_work_1
where _elt_2_title is not null and (cast(substring(_elt_2_title, 1, 5) as character varying(5)) is null or case when coalesce(collate(cast(substring(cast(substring(_elt_2_title, 1, 5) as character varying(5)), 1, 9) as character varying(9)), 'case_sensitive'), '') = coalesce(collate(_elt_2_title, 'case_sensitive'), '')
    and coalesce(octet_length(collate(cast(substring(cast(substring(_elt_2_title, 1, 5) as character varying(5)), 1, 9) as character varying(9)), 'case_sensitive')), -1) = coalesce(octet_length(collate(_elt_2_title, 'case_sensitive')), -1) then 0 else 1 end = 1);

select count(*) as misfits, min(cast(cast(_elt_3_price as character varying(65535)) as character varying(65535))) as example
from _elt_work_1
where _elt_3_price is not null and (case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end is null or case when coalesce(case when case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end between -2147483648 and 2147483647 then cast(case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end as integer) end, 0) = coalesce(_elt_3_price, 0)
    and case when case when case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end between -2147483648 and 2147483647 then cast(case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as numeric(5,2)) end as integer) end is null then 1 else 0 end = case when _elt_3_price is null then 1 else 0 end then 0 else 1 end = 1);

create temporary table _elt_work_2 as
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
    group by coalesce(_elt_1_id, 0), case when _elt_1_id is null then 1 else 0 end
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
        when coalesce(collate(incoming._elt_2_title, 'case_sensitive'), '') = coalesce(collate(kept._elt_2_title, 'case_sensitive'), '')
        and coalesce(octet_length(collate(incoming._elt_2_title, 'case_sensitive')), -1) = coalesce(octet_length(collate(kept._elt_2_title, 'case_sensitive')), -1)
        and coalesce(incoming._elt_3_price, cast(0 as numeric(5,2))) = coalesce(kept._elt_3_price, cast(0 as numeric(5,2)))
        and case when incoming._elt_3_price is null then 1 else 0 end = case when kept._elt_3_price is null then 1 else 0 end
        then 'I'
        else 'C'
        end as indicator
        from (select * from _elt_work_2) as incoming left
        join
        (
            select
            "id" as _elt_1_id,
            collate("title", 'case_sensitive') as _elt_2_title,
            "price" as _elt_3_price,
            cast('2024-01-02 00:00:00' as timestamp without time zone) as valid_from
            from "redshift"."raw"."copy"
        ) as kept
        on coalesce(incoming._elt_1_id, 0) = coalesce(kept._elt_1_id, 0)
        and case when incoming._elt_1_id is null then 1 else 0 end = case when kept._elt_1_id is null then 1 else 0 end
    ) as classified
) as diff;

create temporary table _elt_described_id as
select * from (
    select * from raw.t
) as source_rows limit 0;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = cast('_elt_described_id' as regclass) and attnum > 0 and not attisdropped
order by attnum;

commit;

begin;

lock "redshift"."ods"."_elt_copy_id_lock";

update "redshift"."ods"."_elt_copy_id_lock" set mark = '<id> 1 done' where mark = '<id> 2 done';

update "redshift"."raw"."copy"
set "title" = _elt_input._elt_2_title, "price" = _elt_input._elt_3_price
from _elt_work_2 as _elt_input
where coalesce(_elt_input._elt_1_id, 0) = coalesce("copy"."id", 0)
and case when _elt_input._elt_1_id is null then 1 else 0 end = case when "copy"."id" is null then 1 else 0 end
and not (coalesce(collate(_elt_input._elt_2_title, 'case_sensitive'), '') = coalesce(collate("copy"."title", 'case_sensitive'), '')
    and coalesce(octet_length(collate(_elt_input._elt_2_title, 'case_sensitive')), -1) = coalesce(octet_length(collate("copy"."title", 'case_sensitive')), -1)
    and coalesce(_elt_input._elt_3_price, cast(0 as numeric(5,2))) = coalesce("copy"."price", cast(0 as numeric(5,2)))
    and case when _elt_input._elt_3_price is null then 1 else 0 end = case when "copy"."price" is null then 1 else 0 end);

insert into "redshift"."raw"."copy" ("id", "title", "price")
select _elt_1_id, _elt_2_title, _elt_3_price
from _elt_work_2 as _elt_input
where not exists (select 1 from "redshift"."raw"."copy" where coalesce(_elt_input._elt_1_id, 0) = coalesce("copy"."id", 0)
    and case when _elt_input._elt_1_id is null then 1 else 0 end = case when "copy"."id" is null then 1 else 0 end);

insert into "redshift"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.upsert', 'loaded', '["id"]', 'upsert', '{"first_load": 1, "versions_before": 1, "adopted_at": null, "key_since": "2024-01-02T00:00:00", "kind": "elt_map", "model": "upsert", "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 2}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 2}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 2}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 0, 0;

commit;

commit;
