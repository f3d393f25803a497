-- The second load of type_2

select mark from snowflake.ods._elt_type_2_2b8aa289_lock;

describe table snowflake.ods.type_2;

select *
from (
    select
    count(case when "TYPE_2_SK" is null or "TYPE_2_SK" <> -1 then 1 end) as versions,
    count(case when "TYPE_2_SK" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 end) as sound,
    count(case when "TYPE_2_SK" = -1 then 1 end) as unknown_members,
    count(case when is_deleted is null then 1 end) as unmarked,
    max(valid_from) as last_change,
    max("TYPE_2_SK") as top_key
    from snowflake.ods.type_2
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
        from snowflake.ods.elt_loads as loads
        where
        relation = 'ods.type_2'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

create or replace temporary table snowflake.ods._elt_work_1 as
select
"ID",
case when indicator <> 'I' then "TITLE" end as "TITLE",
"PRICE",
indicator, valid_from
from (
    select
    case
    when incoming._elt_deleted is not null
    then incoming."ID"
    else kept."ID"
    end as "ID",
    case
    when incoming._elt_deleted = 0
    then incoming."TITLE"
    else kept."TITLE"
    end as "TITLE",
    case
    when incoming._elt_deleted = 0
    then incoming."PRICE"
    else kept."PRICE"
    end as "PRICE",
    kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when collate(incoming."TITLE", '') is not distinct from collate(kept."TITLE", '')
    and incoming."PRICE" is not distinct from kept."PRICE"
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "ID" as "ID",
        collate("TITLE", '') as "TITLE",
        "PRICE" as "PRICE",
        0 as _elt_deleted
        from (
            select * from raw.t
        ) as source_rows
    ) as incoming full
    join
    (
        select * from (
            select
            "ID" as "ID",
            collate("TITLE", '') as "TITLE",
            "PRICE" as "PRICE",
            "TYPE_2_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
            from snowflake.ods.type_2
            where
            "TYPE_2_SK" <> -1
        ) as members where valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6))
        and _elt_deleted = 0
    ) as kept
    on incoming."ID" is not distinct from kept."ID"
) as classified;

select
count(case when indicator = 'N' then 1 end) as rows_1,
count(case when indicator = 'C' then 1 end) as rows_2,
count(case when indicator = 'D' then 1 end) as rows_3,
count(case when indicator = 'I' then 1 end) as rows_4,
count(*) - count(distinct "ID") - coalesce(max(case when "ID" is null then 1 end), 0) as duplicates
from snowflake.ods._elt_work_1;

create or replace temporary table snowflake.ods._elt_work_2 as
select
incoming."ID", incoming."TITLE", incoming."PRICE", kept._elt_key as _elt_prior,
case
when kept._elt_key is null
then 1
when incoming.indicator <> 'C'
then 1
when not (collate(incoming."TITLE", '') is not distinct from collate(kept."TITLE", ''))
then 1
else 0
end as _elt_opens,
coalesce(kept._elt_version, 0) + 1 as _elt_version,
case incoming.indicator when 'D' then 1 else 0 end as _elt_deleted,
cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)) as valid_from,
cast('2999-12-31' as TIMESTAMP_NTZ(6)) as valid_to
from snowflake.ods._elt_work_1 as incoming
left join
(
    select * from (
        select
        "ID" as "ID",
        collate("TITLE", '') as "TITLE",
        "PRICE" as "PRICE",
        "TYPE_2_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from snowflake.ods.type_2
        where
        "TYPE_2_SK" <> -1
    ) as members where valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6))
) as kept
on incoming."ID" is not distinct from kept."ID"
where incoming.indicator in ('N', 'C', 'D');

select
count(case when _elt_opens = 1 then 1 end) as rows_opening,
count(case when _elt_opens = 1 and _elt_prior is not null then 1 end) as rows_closing,
count(case when _elt_prior is not null then 1 end) as rows_standing
from snowflake.ods._elt_work_2;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_type_2_2b8aa289_lock set mark = mark;
update snowflake.ods._elt_type_2_2b8aa289_lock set mark = '<id> 1 done' where mark = '<id> 2 done';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
update snowflake.ods.type_2
set valid_to = cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)), is_latest = cast(0 as boolean)
from snowflake.ods._elt_work_2 as incoming
where type_2."TYPE_2_SK" = incoming._elt_prior
and _elt_opens = 1;
written := sqlrowcount;
if (written <> 2) then
rollback;
return '1 ' || written;
end if;
update snowflake.ods.type_2
set "PRICE" = incoming."PRICE"
from snowflake.ods._elt_work_2 as incoming
where incoming."ID" is not distinct from type_2."ID"
and type_2."TYPE_2_SK" <> -1
and not (incoming."PRICE" is not distinct from type_2."PRICE");
insert into snowflake.ods.type_2 ("ID", "TITLE", "PRICE", valid_from, valid_to, is_latest, version, is_deleted, "TYPE_2_SK")
select "ID", "TITLE", "PRICE", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "ID" is null then 1 else 0 end, "ID", _elt_version) as _elt_turn
        from snowflake.ods._elt_work_2 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1;
insert into snowflake.ods.elt_loads (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)), 0, cast('<now>' as TIMESTAMP_NTZ(6)), 1, '<id>', 'ods.type_2', 'loaded', '["ID"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "type_2", "highest_key": 5, "undos": {}, "is_backdated": false, "has_unknown_member": false, "columns": {"ID": {"roles": ["key"], "source": "ID", "type": "NUMBER(38,0)", "place": 0, "since": 1}, "TITLE": {"roles": [], "source": "TITLE", "type": "VARCHAR(9)", "place": 1, "since": 1}, "PRICE": {"roles": ["type1_columns"], "source": "PRICE", "type": "NUMBER(38,0)", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

-- The second load of fed

select mark from snowflake.ods._elt_fed_02592d82_lock;

describe table snowflake.ods.fed;

select *
from (
    select
    count(case when "FED_SK" is null or "FED_SK" <> -1 then 1 end) as versions,
    count(case when "FED_SK" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 end) as sound,
    count(case when "FED_SK" = -1 then 1 end) as unknown_members,
    count(case when is_deleted is null then 1 end) as unmarked,
    max("FED_SK") as top_key
    from snowflake.ods.fed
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
        from snowflake.ods.elt_loads as loads
        where
        relation = 'ods.fed'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select relation, status, load_number, column_state
from snowflake.ods.elt_loads as loads
where (status = 'undone' or status in ('erased', 'pruned', 'corrected')) and relation in ('ods.t_hist')
order by load_number;

select * from (
    select * from snowflake.ods.t_hist
) as source_rows limit 0;

describe result '<id>';

create or replace temporary table snowflake.ods._elt_work_1 as
select
case
when incoming._elt_deleted is null
then kept."ID"
else incoming."ID"
end as "ID"
from (
    select
    "ID" as "ID",
    collate("TITLE", '') as "TITLE",
    "PRICE" as "PRICE",
    "VALID_FROM" as _elt_changed_at, "VALID_TO" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from snowflake.ods.t_hist
    ) as source_rows
) as incoming
full join
(
    select
    "ID" as "ID",
    collate("TITLE", '') as "TITLE",
    "PRICE" as "PRICE",
    "FED_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from snowflake.ods.fed
    where
    "FED_SK" <> -1
) as kept
on incoming."ID" is not distinct from kept."ID"
and incoming._elt_ended_at = kept.valid_to
where
case
when
incoming._elt_deleted + kept._elt_deleted = 0
and kept.valid_from = incoming._elt_changed_at
and collate(incoming."TITLE", '') is not distinct from collate(kept."TITLE", '')
and incoming."PRICE" is not distinct from kept."PRICE"
then 0
else 1
end
= 1;

create or replace temporary table snowflake.ods._elt_work_2 as
select kept.* from (
    select
    "ID" as "ID",
    collate("TITLE", '') as "TITLE",
    "PRICE" as "PRICE",
    "VALID_FROM" as _elt_changed_at, "VALID_TO" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from snowflake.ods.t_hist
    ) as source_rows
) as kept
left join (select distinct 1 as _elt_found, incoming."ID" as _elt_form_1 from snowflake.ods._elt_work_1 as incoming) as _elt_keys
on kept."ID" is not distinct from _elt_keys._elt_form_1
where (_elt_keys._elt_found is not null);

select count(*) as total
from
(
    select 1 as one
    from snowflake.ods._elt_work_2
    group by "ID", _elt_changed_at
    having count(*) > 1
) as repeated;

create or replace temporary table snowflake.ods._elt_work_3 as
select
"ID",
"TITLE",
"PRICE",
_elt_deleted,
_elt_changed_at,
_elt_ended_at,
lead(_elt_changed_at) over (partition by "ID" order by _elt_changed_at) as _elt_next_at
from snowflake.ods._elt_work_2;

select count(case when _elt_changed_at is null or _elt_changed_at >= coalesce(_elt_ended_at, cast('2999-12-31' as TIMESTAMP_NTZ(6))) or _elt_changed_at >= cast('2999-12-31' as TIMESTAMP_NTZ(6)) or coalesce(_elt_ended_at, cast('2999-12-31' as TIMESTAMP_NTZ(6))) > _elt_next_at then 1 end) as unsound, max(_elt_changed_at) as latest_start from snowflake.ods._elt_work_3;

create or replace temporary table snowflake.ods._elt_work_4 as
select incoming.*, kept._elt_key
from
(
    select "ID", "TITLE", "PRICE", _elt_deleted, _elt_changed_at
    from snowflake.ods._elt_work_3
    union all
    select "ID", "TITLE", "PRICE", 1 as _elt_deleted, _elt_ended_at
    from snowflake.ods._elt_work_3
    where _elt_ended_at < coalesce(_elt_next_at, cast('2999-12-31' as TIMESTAMP_NTZ(6)))
) as incoming
left join
(
    select
    "ID" as "ID",
    collate("TITLE", '') as "TITLE",
    "PRICE" as "PRICE",
    "FED_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from snowflake.ods.fed
    where
    "FED_SK" <> -1
) as kept
on incoming."ID" is not distinct from kept."ID"
and kept.valid_from = incoming._elt_changed_at;

create or replace temporary table snowflake.ods._elt_work_5 as
with
ordered as (
    select
    feed.*,
    row_number() over (
        partition by "ID"
        order by _elt_changed_at
    ) as _elt_nth
    from snowflake.ods._elt_work_4 as feed
),
transitions as (
    select later.*
    from ordered as later
    left join
    ordered as earlier
    on earlier."ID" is not distinct from later."ID"
    and earlier._elt_nth + 1 = later._elt_nth
    where
    earlier._elt_nth is null
    or later._elt_key is not null
    or earlier._elt_deleted <> later._elt_deleted
    or (
        later._elt_deleted = 0
        and not (collate(earlier."TITLE", '') is not distinct from collate(later."TITLE", '')
            and earlier."PRICE" is not distinct from later."PRICE")
    )
)
select
"ID", "TITLE", "PRICE",
_elt_deleted,
_elt_changed_at as valid_from,
coalesce(
    lead(_elt_changed_at) over (
        partition by "ID"
        order by _elt_changed_at
    ),
    cast('2999-12-31' as TIMESTAMP_NTZ(6))
) as valid_to
from transitions;

create or replace temporary table snowflake.ods._elt_work_6 as
select
"ID", "TITLE", "PRICE",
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
        partition by "ID"
        order by valid_from
    ) as _elt_version,
    row_number() over (order by valid_from) as _elt_row
    from snowflake.ods._elt_work_5 as versions
) as numbered;

select
count(case when 1 = 1 then 1 end) as rows_total
from (
    select * from (
        select
        "ID" as "ID",
        collate("TITLE", '') as "TITLE",
        "PRICE" as "PRICE",
        "FED_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from snowflake.ods.fed
        where
        "FED_SK" <> -1
    ) as members where valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6))
    and _elt_deleted = 0
) as kept
left join (select distinct 1 as _elt_found, incoming."ID" as _elt_form_1 from snowflake.ods._elt_work_1 as incoming) as _elt_keys
on kept."ID" is not distinct from _elt_keys._elt_form_1
where not (_elt_keys._elt_found is not null);

create or replace temporary table snowflake.ods._elt_work_7 as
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
            from snowflake.ods._elt_work_6 as incoming
            inner join
            (
                select
                "ID" as "ID",
                collate("TITLE", '') as "TITLE",
                "PRICE" as "PRICE",
                "FED_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from snowflake.ods.fed
                where
                "FED_SK" <> -1
            ) as kept
            on incoming."ID" is not distinct from kept."ID"
            and incoming._elt_deleted = kept._elt_deleted
            and collate(incoming."TITLE", '') is not distinct from collate(kept."TITLE", '')
            and incoming."PRICE" is not distinct from kept."PRICE" and incoming.valid_from < kept.valid_to and kept.valid_from < incoming.valid_to
            union all
            select
            incoming._elt_row,
            kept._elt_key,
            kept.valid_from,
            2 as way
            from snowflake.ods._elt_work_6 as incoming
            inner join
            (
                select
                "ID" as "ID",
                collate("TITLE", '') as "TITLE",
                "PRICE" as "PRICE",
                "FED_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from snowflake.ods.fed
                where
                "FED_SK" <> -1
            ) as kept
            on incoming."ID" is not distinct from kept."ID"
            and incoming._elt_deleted = kept._elt_deleted
            and incoming.valid_from is not distinct from kept.valid_from and (kept.valid_from= incoming._elt_start or (kept.valid_from= cast('1900-01-01' as TIMESTAMP_NTZ(6)) and not (incoming._elt_start > cast('2024-01-01 00:00:00' as TIMESTAMP_NTZ(6)))))
        ) as candidates
    ) as preferred
    where choice = 1
) as claimed
where claim = 1;

create or replace temporary table snowflake.ods._elt_work_8 as
select kept._elt_key, case when kept.valid_to <= incoming._elt_changed_at or (kept.valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) and kept.valid_from < incoming._elt_changed_at) then 1 else 0 end as is_early
from (
    select
    "ID" as "ID",
    collate("TITLE", '') as "TITLE",
    "PRICE" as "PRICE",
    "FED_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from snowflake.ods.fed
    where
    "FED_SK" <> -1
) as kept
inner join (
    select *
    from
    (
        select
        spans.*,
        row_number() over (
            partition by "ID"
            order by _elt_changed_at
        ) as _elt_nth
        from snowflake.ods._elt_work_3 as spans
    ) as ordered
    where _elt_nth = 1
) as incoming
on incoming."ID" is not distinct from kept."ID"
left join snowflake.ods._elt_work_7 as pairs on pairs._elt_key = kept._elt_key
where pairs._elt_key is null;

select
count(case when 1 = 1 then 1 end) as rows_total,
count(case when is_early = 1 then 1 end) as rows_early
from snowflake.ods._elt_work_8;

create or replace temporary table snowflake.ods._elt_work_9 as
select
incoming.*,
kept._elt_key as _elt_prior,
case when kept._elt_key is null then 1 else 0 end as _elt_opens,
case
when
kept.valid_from <> incoming.valid_from
or kept.valid_to not in (incoming.valid_to, cast('2999-12-31' as TIMESTAMP_NTZ(6)))
then 1
else 0
end as _elt_redated
from snowflake.ods._elt_work_6 as incoming
left join snowflake.ods._elt_work_7 as pairs on pairs._elt_row = incoming._elt_row
left join (
    select
    "ID" as "ID",
    collate("TITLE", '') as "TITLE",
    "PRICE" as "PRICE",
    "FED_SK" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as boolean) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from snowflake.ods.fed
    where
    "FED_SK" <> -1
) as kept on kept._elt_key = pairs._elt_key
where kept._elt_key is null or not (collate(incoming."TITLE", '') is not distinct from collate(kept."TITLE", '')
    and incoming."PRICE" is not distinct from kept."PRICE"
    and incoming.valid_from is not distinct from kept.valid_from
    and incoming.valid_to is not distinct from kept.valid_to
    and incoming._elt_version is not distinct from kept._elt_version);

select
count(case when _elt_opens = 1 and _elt_deleted = 0 and _elt_version = 1 then 1 end) as rows_new,
count(case when _elt_opens = 1 and _elt_deleted = 0 and _elt_version > 1 then 1 end) as rows_changed,
count(case when _elt_opens = 1 and _elt_deleted = 1 then 1 end) as rows_deleted,
count(case when _elt_opens = 0 then 1 end) as rows_rewritten,
count(case when _elt_redated = 1 then 1 end) as rows_redated
from snowflake.ods._elt_work_9;

select
count(case when _elt_deleted = 0 and valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 end) as rows_open
from snowflake.ods._elt_work_6 as wanted inner join snowflake.ods._elt_work_7 as pairs on pairs._elt_row = wanted._elt_row;

select * from (
    select * from snowflake.ods.t_hist
) as source_rows limit 0;

describe result '<id>';

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_fed_02592d82_lock set mark = mark;
update snowflake.ods._elt_fed_02592d82_lock set mark = '<id> 1 done' where mark = '<id> 2 done';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
update snowflake.ods.fed
set valid_from = incoming.valid_from, valid_to = incoming.valid_to, is_latest = cast(case when incoming.valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 else 0 end as boolean), version = incoming._elt_version, is_deleted = cast(incoming._elt_deleted as boolean), "TITLE" = incoming."TITLE", "PRICE" = incoming."PRICE"
from snowflake.ods._elt_work_9 as incoming
where fed."FED_SK" = incoming._elt_prior
and _elt_opens = 0;
written := sqlrowcount;
if (written <> 2) then
rollback;
return '1 ' || written;
end if;
insert into snowflake.ods.fed ("ID", "TITLE", "PRICE", valid_from, valid_to, is_latest, version, is_deleted, "FED_SK")
select "ID", "TITLE", "PRICE", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 else 0 end as boolean), _elt_version, cast(_elt_deleted as boolean), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "ID" is null then 1 else 0 end, "ID", _elt_version) as _elt_turn
        from snowflake.ods._elt_work_9 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1;
insert into snowflake.ods.elt_loads (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)), 0, cast('<now>' as TIMESTAMP_NTZ(6)), 1, '<id>', 'ods.fed', 'loaded', '["ID"]', 'incremental', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "fed", "highest_key": 5, "undos": {"ods.t_hist": 0}, "is_backdated": false, "has_unknown_member": false, "latest_start": "2024-01-02T00:00:00", "columns": {"ID": {"roles": ["key"], "source": "ID", "type": "NUMBER(38,0)", "place": 0, "since": 1}, "TITLE": {"roles": [], "source": "TITLE", "type": "VARCHAR(9)", "place": 1, "since": 1}, "PRICE": {"roles": [], "source": "PRICE", "type": "NUMBER(38,0)", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

-- The second load of upsert

show terse schemas in database "SNOWFLAKE"
limit 10000;

show objects in "SNOWFLAKE"."RAW"
limit 10000
;

select mark from snowflake.ods._elt_copy_id_lock;

select * from (
    select * from "SNOWFLAKE"."RAW"."COPY"
) as source_rows limit 0;

describe result '<id>';

select
count(case when
    lower(relation) = 'raw.copy'
    and load_number is not null and load_mode in ('full', 'incremental', 'events', 'append', 'capture')
    then 1 end) as rows_loads
from snowflake.ods.elt_loads as loads;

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
        from snowflake.ods.elt_loads as loads
        where
        relation = 'ods.upsert'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

create or replace temporary table snowflake.ods._elt_work_1 as
select  "ID" as _elt_1_id,  collate("TITLE", '') as _elt_2_title,  "PRICE" as _elt_3_price,  0 as _elt_deleted
from (
    select * from raw.t
) as source_rows;

select count(*) as misfits, min(cast(cast(_elt_2_title as VARCHAR) as VARCHAR)) as example
from snowflake.ods._elt_work_1
where _elt_2_title is not null and (cast(substring(_elt_2_title, 1, 5) as VARCHAR(5)) is null or case when collate(cast(substring(cast(substring(_elt_2_title, 1, 5) as VARCHAR(5)), 1, 9) as VARCHAR(9)), '') is not distinct from collate(_elt_2_title, '') then 0 else 1 end = 1);

select count(*) as misfits, min(cast(cast(_elt_3_price as VARCHAR) as VARCHAR)) as example
from snowflake.ods._elt_work_1
where _elt_3_price is not null and (case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as NUMBER(5,2)) end is null or case when case when abs(cast(case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as NUMBER(5,2)) end as double precision)) < cast('1e38' as double precision) then cast(case when abs(cast(_elt_3_price as double precision)) < cast('1e3' as double precision) then cast(_elt_3_price as NUMBER(5,2)) end as NUMBER(38,0)) end is not distinct from _elt_3_price then 0 else 1 end = 1);

create or replace temporary table snowflake.ods._elt_work_2 as
select
received._elt_1_id as _elt_1_id,
cast(received._elt_2_title as VARCHAR(5)) as _elt_2_title,
cast(received._elt_3_price as NUMBER(5,2)) as _elt_3_price,
_elt_deleted
from snowflake.ods._elt_work_1 as received;

select count(*) as total
from
(
    select 1 as one
    from snowflake.ods._elt_work_2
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
        when collate(incoming._elt_2_title, '') is not distinct from collate(kept._elt_2_title, '')
        and incoming._elt_3_price is not distinct from kept._elt_3_price
        then 'I'
        else 'C'
        end as indicator
        from (select * from snowflake.ods._elt_work_2) as incoming left
        join
        (
            select
            "ID" as _elt_1_id,
            collate("TITLE", '') as _elt_2_title,
            "PRICE" as _elt_3_price,
            cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)) as valid_from
            from "SNOWFLAKE"."RAW"."COPY"
        ) as kept
        on incoming._elt_1_id is not distinct from kept._elt_1_id
    ) as classified
) as diff;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_copy_id_lock set mark = mark;
update snowflake.ods._elt_copy_id_lock set mark = '<id> 1 done' where mark = '<id> 2 done';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
update "SNOWFLAKE"."RAW"."COPY"
set "TITLE" = _elt_input._elt_2_title, "PRICE" = _elt_input._elt_3_price
from snowflake.ods._elt_work_2 as _elt_input
where _elt_input._elt_1_id is not distinct from "COPY"."ID"
and not (collate(_elt_input._elt_2_title, '') is not distinct from collate("COPY"."TITLE", '')
    and _elt_input._elt_3_price is not distinct from "COPY"."PRICE");
insert into "SNOWFLAKE"."RAW"."COPY" ("ID", "TITLE", "PRICE")
select _elt_1_id, _elt_2_title, _elt_3_price
from snowflake.ods._elt_work_2 as _elt_input
left join (select distinct 1 as _elt_found, "COPY"."ID" as _elt_form_1 from "SNOWFLAKE"."RAW"."COPY") as _elt_keys
on _elt_input._elt_1_id is not distinct from _elt_keys._elt_form_1
where not (_elt_keys._elt_found is not null);
insert into snowflake.ods.elt_loads (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)), 0, cast('<now>' as TIMESTAMP_NTZ(6)), 1, '<id>', 'ods.upsert', 'loaded', '["ID"]', 'upsert', '{"first_load": 1, "versions_before": 1, "adopted_at": null, "key_since": "2024-01-02T00:00:00", "kind": "elt_map", "model": "upsert", "columns": {"ID": {"roles": ["key"], "source": "ID", "type": "NUMBER(38,0)", "place": 0, "since": 2}, "TITLE": {"roles": [], "source": "TITLE", "type": "VARCHAR(9)", "place": 1, "since": 2}, "PRICE": {"roles": [], "source": "PRICE", "type": "NUMBER(38,0)", "place": 2, "since": 2}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 0, 0;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;
