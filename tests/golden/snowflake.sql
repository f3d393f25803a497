-- The first load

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
        from snowflake.ods.elt_loads as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1
left join (
    select relation as former_place, max(recorded_at) as last_used
    from snowflake.ods.elt_loads as loads
    where
    load_number is not null
    and relation <> 'ods.t_hist'
    and (
        relation like '%.t_hist'
        or column_state like '%"model": "t_hist"%'
    )
    group by relation
) as former_places on 1 = 1;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

create or replace temporary table snowflake.ods._elt_work_1 as
select
"ID", "TITLE", "PRICE",
cast(null as TIMESTAMP_NTZ(6)) as valid_from,
case _elt_deleted when 0 then 'N' else 'X' end as indicator
from (
    select
    "ID" as "ID",
    collate("TITLE", '') as "TITLE",
    "PRICE" as "PRICE",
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
count(*) - count(distinct "ID") - coalesce(max(case when "ID" is null then 1 end), 0) as duplicates
from snowflake.ods._elt_work_1;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

create table if not exists snowflake.ods._elt_t_hist_ceb19449_lock as select cast('new' as varchar(64)) as mark;

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = mark;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = '<id> 1 claimed' where mark = 'new';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

create table snowflake.ods.t_hist ("ID" NUMBER(38,0), "TITLE" VARCHAR(9), "PRICE" NUMBER(38,0), valid_from TIMESTAMP_NTZ(6), valid_to TIMESTAMP_NTZ(6));

create table snowflake.ods.t_diff ("ID" NUMBER(38,0), "TITLE" VARCHAR(9), "PRICE" NUMBER(38,0), indicator varchar(1), valid_from TIMESTAMP_NTZ(6));

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = mark;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = '<id> 2 done' where mark = '<id> 1 claimed';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
insert into snowflake.ods.t_hist ("ID", "TITLE", "PRICE", valid_from, valid_to)
select "ID", "TITLE", "PRICE", cast('2024-01-01 00:00:00' as TIMESTAMP_NTZ(6)), cast('2999-12-31' as TIMESTAMP_NTZ(6))
from snowflake.ods._elt_work_1
where indicator in ('N', 'C');
delete from snowflake.ods.t_diff;
insert into snowflake.ods.t_diff ("ID", "TITLE", "PRICE", indicator, valid_from)
select "ID", "TITLE", "PRICE", indicator, valid_from
from snowflake.ods._elt_work_1
where indicator in ('N', 'C', 'D');
insert into snowflake.ods.elt_loads (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 1, cast('2024-01-01 00:00:00' as TIMESTAMP_NTZ(6)), 0, cast('<now>' as TIMESTAMP_NTZ(6)), 1, '<id>', 'ods.t_hist', 'loaded', '["ID"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-01T00:00:00", "skip_when": null, "columns": {"ID": {"roles": ["key"], "source": "ID", "type": "NUMBER(38,0)", "place": 0, "since": 1}, "TITLE": {"roles": [], "source": "TITLE", "type": "VARCHAR(9)", "place": 1, "since": 1}, "PRICE": {"roles": [], "source": "PRICE", "type": "NUMBER(38,0)", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 2, 0, 0, 0;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

-- A load with a new, a changed and a deleted row

select mark from snowflake.ods._elt_t_hist_ceb19449_lock;

describe table snowflake.ods.t_hist;

describe table snowflake.ods.t_diff;

select *
from (
    select
    count (*) as versions,
    count (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 end
    ) as sound,
    count (case when valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then valid_from else valid_to end) as last_change
    from snowflake.ods.t_hist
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
        relation = 'ods.t_hist'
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
case when indicator <> 'I' then "PRICE" end as "PRICE",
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
        select
        "ID" as "ID",
        collate("TITLE", '') as "TITLE",
        "PRICE" as "PRICE",
        valid_from
        from snowflake.ods.t_hist
        where valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6))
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

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = mark;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = '<id> 1 done' where mark = '<id> 2 done';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
update snowflake.ods.t_hist
set valid_to = cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6))
from snowflake.ods._elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and t_hist.valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6))
and incoming."ID" is not distinct from t_hist."ID";
written := sqlrowcount;
if (written <> 2) then
rollback;
return '1 ' || written;
end if;
insert into snowflake.ods.t_hist ("ID", "TITLE", "PRICE", valid_from, valid_to)
select "ID", "TITLE", "PRICE", cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)), cast('2999-12-31' as TIMESTAMP_NTZ(6))
from snowflake.ods._elt_work_1
where indicator in ('N', 'C');
delete from snowflake.ods.t_diff;
insert into snowflake.ods.t_diff ("ID", "TITLE", "PRICE", indicator, valid_from)
select "ID", "TITLE", "PRICE", indicator, valid_from
from snowflake.ods._elt_work_1
where indicator in ('N', 'C', 'D');
insert into snowflake.ods.elt_loads (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as TIMESTAMP_NTZ(6)), 0, cast('<now>' as TIMESTAMP_NTZ(6)), 1, '<id>', 'ods.t_hist', 'loaded', '["ID"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-02T00:00:00", "skip_when": null, "columns": {"ID": {"roles": ["key"], "source": "ID", "type": "NUMBER(38,0)", "place": 0, "since": 1}, "TITLE": {"roles": [], "source": "TITLE", "type": "VARCHAR(9)", "place": 1, "since": 1}, "PRICE": {"roles": [], "source": "PRICE", "type": "NUMBER(38,0)", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

-- A load that changes two types and adds a column

select mark from snowflake.ods._elt_t_hist_ceb19449_lock;

describe table snowflake.ods.t_hist;

describe table snowflake.ods.t_diff;

select *
from (
    select
    count (*) as versions,
    count (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 end
    ) as sound,
    count (case when valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6)) then valid_from else valid_to end) as last_change
    from snowflake.ods.t_hist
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
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

select max(
    case when abs(cast("PRICE" as double precision)) < cast('1e36' as double precision)
    then case when cast(cast("PRICE" as NUMBER(38,2)) as NUMBER(38,0)) = "PRICE" then 0 else 1 end
    else 1 end
) as misfits
from snowflake.ods.t_hist
where "PRICE" is not null;

create or replace temporary table snowflake.ods._elt_work_1 as
select
"ID",
case when indicator <> 'I' then "TITLE" end as "TITLE",
case when indicator <> 'I' then "PRICE" end as "PRICE",
case when indicator <> 'I' then "SOLD" end as "SOLD",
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
    case
    when incoming._elt_deleted = 0
    then incoming."SOLD"
    else kept."SOLD"
    end as "SOLD",
    kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when collate(incoming."TITLE", '') is not distinct from collate(kept."TITLE", '')
    and incoming."PRICE" is not distinct from kept."PRICE"
    and incoming."SOLD" is not distinct from kept."SOLD"
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "ID" as "ID",
        collate("TITLE", '') as "TITLE",
        cast("PRICE" as NUMBER(38,2)) as "PRICE",
        "SOLD" as "SOLD",
        0 as _elt_deleted
        from (
            select * from raw.t
        ) as source_rows
    ) as incoming full
    join
    (
        select
        "ID" as "ID",
        collate(cast("TITLE" as VARCHAR(20)), '') as "TITLE",
        cast("PRICE" as NUMBER(38,2)) as "PRICE",
        cast(null as DATE) as "SOLD",
        valid_from
        from snowflake.ods.t_hist
        where valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6))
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

select get_ddl('table', 'snowflake.ods.t_hist') as ddl;

select get_ddl('table', 'snowflake.ods.t_diff') as ddl;

select * from (
    select * from raw.t
) as source_rows limit 0;

describe result '<id>';

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = mark;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = '<id> 1 claimed' where mark = '<id> 1 done';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

create table snowflake.ods._elt_t_hist_ceb19449_next_d_id like snowflake.ods.t_diff copy grants;

create or replace table snowflake.ods._elt_t_hist_ceb19449_next_d_id ("ID" NUMBER(38,0), "TITLE" VARCHAR(20), "PRICE" NUMBER(38,2), "INDICATOR" VARCHAR(1), "VALID_FROM" TIMESTAMP_NTZ(6))  copy grants;

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = mark;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = '<id> 2 claimed' where mark = '<id> 1 claimed';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
insert into snowflake.ods._elt_t_hist_ceb19449_next_d_id select "ID", collate(cast("TITLE" as VARCHAR(20)), ''), cast("PRICE" as NUMBER(38,2)), collate("INDICATOR", ''), "VALID_FROM" from snowflake.ods.t_diff;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

alter table snowflake.ods.t_diff swap with snowflake.ods._elt_t_hist_ceb19449_next_d_id;

drop table if exists snowflake.ods._elt_t_hist_ceb19449_next_d_id;

create table snowflake.ods._elt_t_hist_ceb19449_next_t_id like snowflake.ods.t_hist copy grants;

create or replace table snowflake.ods._elt_t_hist_ceb19449_next_t_id ("ID" NUMBER(38,0), "TITLE" VARCHAR(20), "PRICE" NUMBER(38,2), "VALID_FROM" TIMESTAMP_NTZ(6), "VALID_TO" TIMESTAMP_NTZ(6), "SOLD" DATE)  copy grants;

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = mark;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = '<id> 3 claimed' where mark = '<id> 2 claimed';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
insert into snowflake.ods._elt_t_hist_ceb19449_next_t_id select "ID", collate(cast("TITLE" as VARCHAR(20)), ''), cast("PRICE" as NUMBER(38,2)), "VALID_FROM", "VALID_TO", cast(null as DATE) from snowflake.ods.t_hist;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;

alter table snowflake.ods.t_hist swap with snowflake.ods._elt_t_hist_ceb19449_next_t_id;

drop table if exists snowflake.ods._elt_t_hist_ceb19449_next_t_id;

alter table snowflake.ods.t_diff add "SOLD" DATE;

execute immediate $$
declare
written integer;
begin
begin transaction;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = mark;
update snowflake.ods._elt_t_hist_ceb19449_lock set mark = '<id> 4 done' where mark = '<id> 3 claimed';
written := sqlrowcount;
if (written <> 1) then
rollback;
return '0 ' || written;
end if;
update snowflake.ods.t_hist
set valid_to = cast('2024-01-03 00:00:00' as TIMESTAMP_NTZ(6))
from snowflake.ods._elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and t_hist.valid_to = cast('2999-12-31' as TIMESTAMP_NTZ(6))
and incoming."ID" is not distinct from t_hist."ID";
written := sqlrowcount;
if (written <> 1) then
rollback;
return '1 ' || written;
end if;
insert into snowflake.ods.t_hist ("ID", "TITLE", "PRICE", "SOLD", valid_from, valid_to)
select "ID", "TITLE", "PRICE", "SOLD", cast('2024-01-03 00:00:00' as TIMESTAMP_NTZ(6)), cast('2999-12-31' as TIMESTAMP_NTZ(6))
from snowflake.ods._elt_work_1
where indicator in ('N', 'C');
delete from snowflake.ods.t_diff;
insert into snowflake.ods.t_diff ("ID", "TITLE", "PRICE", "SOLD", indicator, valid_from)
select "ID", "TITLE", "PRICE", "SOLD", indicator, valid_from
from snowflake.ods._elt_work_1
where indicator in ('N', 'C', 'D');
insert into snowflake.ods.elt_loads (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, schema_changes, message, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 3, cast('2024-01-03 00:00:00' as TIMESTAMP_NTZ(6)), 0, cast('<now>' as TIMESTAMP_NTZ(6)), 1, '<id>', 'ods.t_hist', 'loaded', '["ID"]', 'full', 'Column TITLE changed from VARCHAR(9) to VARCHAR(20) in the history.
Column PRICE changed from NUMBER(38,0) to NUMBER(38,2) in the history.
Column SOLD was added as DATE.', 'Column TITLE changed from VARCHAR(9) to VARCHAR(20) in the history. Column PRICE changed from NUMBER(38,0) to NUMBER(38,2) in the history. Column SOLD was added as DATE. The table is rebuilt for that, from its config and with the grants that this user can see.', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-03T00:00:00", "skip_when": null, "columns": {"ID": {"roles": ["key"], "source": "ID", "type": "NUMBER(38,0)", "place": 0, "since": 1}, "TITLE": {"roles": [], "source": "TITLE", "type": "VARCHAR(20)", "place": 1, "since": 1}, "PRICE": {"roles": [], "source": "PRICE", "type": "NUMBER(9,2)", "place": 2, "since": 1}, "SOLD": {"roles": [], "source": "SOLD", "type": "DATE", "place": 3, "since": 3}}, "deleted_when": null, "deleted_when_since": 1}', 0, 1, 0, 1;
commit;
return 'done';
exception
when other then
rollback;
raise;
end;
$$;
