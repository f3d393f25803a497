-- The second load of type_2

select mark from "ods"."_elt_type_2_2b8aa289_lock";

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_type_2_2b8aa289_lock" set mark = N'<id> 2 done' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_type_2_2b8aa289_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

select place, c.name, type_name(c.system_type_id) as system_type_name, c.max_length, c.precision, c.scale, c.collation_name
from (select 0 as place, object_id(N'"ods"."type_2"') as id union all select 1 as place, object_id(N'"ods"."_elt_type_2_2b8aa289_retired"') as id) as wanted
inner join sys.columns as c on c.object_id = wanted.id
order by c.column_id;

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

select *
from (
    select
    count_big(case when "type_2_sk" is null or "type_2_sk" <> -1 then 1 end) as versions,
    count_big(case when "type_2_sk" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as datetime2(6)) then 1 end) as sound,
    count_big(case when "type_2_sk" = -1 then 1 end) as unknown_members,
    count_big(case when is_deleted is null then 1 end) as unmarked,
    max(valid_from) as last_change,
    max("type_2_sk") as top_key
    from "ods"."type_2"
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
        from "ods"."elt_loads" as loads
        where
        relation = N'ods.type_2'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

if object_id('tempdb..#_elt_work_1') is not null drop table #_elt_work_1;

create table #_elt_work_1 with (distribution = round_robin, heap) as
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
    when coalesce(cast(incoming."title" as varbinary(9)), 0x00) = coalesce(cast(kept."title" as varbinary(9)), 0x00)
    and coalesce(datalength(incoming."title"), -1) = coalesce(datalength(kept."title"), -1)
    and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
    and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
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
            "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
            from "ods"."type_2"
            where
            "type_2_sk" <> -1
        ) as members where valid_to = cast('2999-12-31' as datetime2(6))
        and _elt_deleted = 0
    ) as kept
    on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
    and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
) as classified;

select
count_big(case when indicator = 'N' then 1 end) as rows_1,
count_big(case when indicator = 'C' then 1 end) as rows_2,
count_big(case when indicator = 'D' then 1 end) as rows_3,
count_big(case when indicator = 'I' then 1 end) as rows_4,
(
    select count(*) as total
    from
    (
        select 1 as one
        from #_elt_work_1
        group by coalesce("id", 0), case when "id" is null then 1 else 0 end
        having count(*) > 1
    ) as repeated
) as duplicates
from #_elt_work_1;

if object_id('tempdb..#_elt_work_2') is not null drop table #_elt_work_2;

create table #_elt_work_2 with (distribution = round_robin, heap) as
select
incoming."id", incoming."title", incoming."price", kept._elt_key as _elt_prior,
case
when kept._elt_key is null
then 1
when incoming.indicator <> 'C'
then 1
when not (coalesce(cast(incoming."title" as varbinary(9)), 0x00) = coalesce(cast(kept."title" as varbinary(9)), 0x00)
    and coalesce(datalength(incoming."title"), -1) = coalesce(datalength(kept."title"), -1))
then 1
else 0
end as _elt_opens,
coalesce(kept._elt_version, 0) + 1 as _elt_version,
case incoming.indicator when 'D' then 1 else 0 end as _elt_deleted,
cast('2024-01-02 00:00:00' as datetime2(6)) as valid_from,
cast('2999-12-31' as datetime2(6)) as valid_to
from #_elt_work_1 as incoming
left join
(
    select * from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        "type_2_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "ods"."type_2"
        where
        "type_2_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as datetime2(6))
) as kept
on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
where incoming.indicator in ('N', 'C', 'D');

select
count_big(case when _elt_opens = 1 then 1 end) as rows_opening,
count_big(case when _elt_opens = 1 and _elt_prior is not null then 1 end) as rows_closing,
count_big(case when _elt_prior is not null then 1 end) as rows_standing
from #_elt_work_2;

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_type_2_2b8aa289_lock" set mark = N'<id> 1 claimed' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_type_2_2b8aa289_lock" where mark = N'<id> 1 claimed');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_type_2_2b8aa289_lock" set mark = N'<id> 2 done' where mark = N'<id> 1 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_type_2_2b8aa289_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 update "ods"."type_2"
set valid_to = cast('2024-01-02 00:00:00' as datetime2(6)), is_latest = cast(0 as bit)
from #_elt_work_2 as incoming
where "type_2"."type_2_sk" = incoming._elt_prior
and _elt_opens = 1;
if @stopped = 0 set @written = (select count_big(*) from "ods"."type_2" where "type_2_sk" in (select _elt_prior from #_elt_work_2 where _elt_opens = 1));
if @stopped = 0 and @written <> 2 set @stopped = 2;
if @stopped = 0 update "ods"."type_2"
set "price" = incoming."price"
from #_elt_work_2 as incoming
where coalesce(incoming."id", 0) = coalesce("type_2"."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when "type_2"."id" is null then 1 else 0 end
and "type_2"."type_2_sk" <> -1
and not (coalesce(incoming."price", 0) = coalesce("type_2"."price", 0)
    and case when incoming."price" is null then 1 else 0 end = case when "type_2"."price" is null then 1 else 0 end);
if @stopped = 0 insert into "ods"."type_2" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "type_2_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as datetime2(6)) then 1 else 0 end as bit), _elt_version, cast(_elt_deleted as bit), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "id" is null then 1 else 0 end, coalesce("id", 0), _elt_version) as _elt_turn
        from #_elt_work_2 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1;
if @stopped = 0 insert into "ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as datetime2(6)), 0, cast('<now>' as datetime2(6)), 1, N'<id>', N'ods.type_2', N'loaded', N'["id"]', N'full', N'{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "type_2", "highest_key": 5, "undos": {}, "is_backdated": false, "has_unknown_member": false, "columns": {"id": {"roles": ["key"], "source": "id", "type": "int", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "varchar(9)", "place": 1, "since": 1}, "price": {"roles": ["type1_columns"], "source": "price", "type": "int", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

-- The second load of fed

select mark from "ods"."_elt_fed_02592d82_lock";

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_fed_02592d82_lock" set mark = N'<id> 2 done' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_fed_02592d82_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

select place, c.name, type_name(c.system_type_id) as system_type_name, c.max_length, c.precision, c.scale, c.collation_name
from (select 0 as place, object_id(N'"ods"."fed"') as id union all select 1 as place, object_id(N'"ods"."_elt_fed_02592d82_retired"') as id) as wanted
inner join sys.columns as c on c.object_id = wanted.id
order by c.column_id;

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

select *
from (
    select
    count_big(case when "fed_sk" is null or "fed_sk" <> -1 then 1 end) as versions,
    count_big(case when "fed_sk" <> -1 and version > 0 and valid_from < valid_to and valid_to <= cast('2999-12-31' as datetime2(6)) then 1 end) as sound,
    count_big(case when "fed_sk" = -1 then 1 end) as unknown_members,
    count_big(case when is_deleted is null then 1 end) as unmarked,
    max("fed_sk") as top_key
    from "ods"."fed"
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
        from "ods"."elt_loads" as loads
        where
        relation = N'ods.fed'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

select relation, status, load_number, column_state
from "ods"."elt_loads" as loads
where (status = 'undone' or status in ('erased', 'pruned', 'corrected')) and relation in (N'ods.t_hist')
order by load_number;

exec sp_describe_first_result_set N'
select * from "ods"."t_hist"';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

if object_id('tempdb..#_elt_work_1') is not null drop table #_elt_work_1;

create table #_elt_work_1 with (distribution = round_robin, heap) as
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
        select * from "ods"."t_hist"
    ) as source_rows
) as incoming
full join
(
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "ods"."fed"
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
and coalesce(cast(incoming."title" as varbinary(9)), 0x00) = coalesce(cast(kept."title" as varbinary(9)), 0x00)
and coalesce(datalength(incoming."title"), -1) = coalesce(datalength(kept."title"), -1)
and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
then 0
else 1
end
= 1;

if object_id('tempdb..#_elt_work_2') is not null drop table #_elt_work_2;

create table #_elt_work_2 with (distribution = round_robin, heap) as
select * from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "valid_from" as _elt_changed_at, "valid_to" as _elt_ended_at, 0 as _elt_deleted
    from (
        select * from "ods"."t_hist"
    ) as source_rows
) as kept where
exists (
    select 1
    from #_elt_work_1 as incoming
    where coalesce(incoming."id", 0) = coalesce(kept."id", 0)
    and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
);

select count(*) as total
from
(
    select 1 as one
    from #_elt_work_2
    group by coalesce("id", 0), case when "id" is null then 1 else 0 end, coalesce(_elt_changed_at, '2000-01-01'), case when _elt_changed_at is null then 1 else 0 end
    having count(*) > 1
) as repeated;

if object_id('tempdb..#_elt_work_3') is not null drop table #_elt_work_3;

create table #_elt_work_3 with (distribution = round_robin, heap) as
select
"id",
"title",
"price",
_elt_deleted,
_elt_changed_at,
_elt_ended_at,
lead(_elt_changed_at) over (partition by coalesce("id", 0), case when "id" is null then 1 else 0 end order by _elt_changed_at) as _elt_next_at
from #_elt_work_2;

select count_big(case when _elt_changed_at is null or _elt_changed_at >= coalesce(_elt_ended_at, cast('2999-12-31' as datetime2(6))) or _elt_changed_at >= cast('2999-12-31' as datetime2(6)) or coalesce(_elt_ended_at, cast('2999-12-31' as datetime2(6))) > _elt_next_at then 1 end) as unsound, max(_elt_changed_at) as latest_start from #_elt_work_3;

if object_id('tempdb..#_elt_work_4') is not null drop table #_elt_work_4;

create table #_elt_work_4 with (distribution = round_robin, heap) as
select incoming.*, kept._elt_key
from
(
    select "id", "title", "price", _elt_deleted, _elt_changed_at
    from #_elt_work_3
    union all
    select "id", "title", "price", 1 as _elt_deleted, _elt_ended_at
    from #_elt_work_3
    where _elt_ended_at < coalesce(_elt_next_at, cast('2999-12-31' as datetime2(6)))
) as incoming
left join
(
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "ods"."fed"
    where
    "fed_sk" <> -1
) as kept
on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
and kept.valid_from = incoming._elt_changed_at;

if object_id('tempdb..#_elt_work_5') is not null drop table #_elt_work_5;

create table #_elt_work_5 with (distribution = round_robin, heap) as
with
ordered as (
    select
    feed.*,
    row_number() over (
        partition by coalesce("id", 0), case when "id" is null then 1 else 0 end
        order by _elt_changed_at
    ) as _elt_nth
    from #_elt_work_4 as feed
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
        and not (coalesce(cast(earlier."title" as varbinary(9)), 0x00) = coalesce(cast(later."title" as varbinary(9)), 0x00)
            and coalesce(datalength(earlier."title"), -1) = coalesce(datalength(later."title"), -1)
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
    cast('2999-12-31' as datetime2(6))
) as valid_to
from transitions;

if object_id('tempdb..#_elt_work_6') is not null drop table #_elt_work_6;

create table #_elt_work_6 with (distribution = round_robin, heap) as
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
    from #_elt_work_5 as versions
) as numbered;

select
count_big(case when 1 = 1 then 1 end) as rows_total
from (
    select * from (
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
        from "ods"."fed"
        where
        "fed_sk" <> -1
    ) as members where valid_to = cast('2999-12-31' as datetime2(6))
    and _elt_deleted = 0
) as kept where not
exists (
    select 1
    from #_elt_work_1 as incoming
    where coalesce(incoming."id", 0) = coalesce(kept."id", 0)
    and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
);

if object_id('tempdb..#_elt_work_7') is not null drop table #_elt_work_7;

create table #_elt_work_7 with (distribution = round_robin, heap) as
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
            from #_elt_work_6 as incoming
            inner join
            (
                select
                "id" as "id",
                "title" as "title",
                "price" as "price",
                "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from "ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
            and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
            and incoming._elt_deleted = kept._elt_deleted
            and coalesce(cast(incoming."title" as varbinary(9)), 0x00) = coalesce(cast(kept."title" as varbinary(9)), 0x00)
            and coalesce(datalength(incoming."title"), -1) = coalesce(datalength(kept."title"), -1)
            and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
            and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end and incoming.valid_from < kept.valid_to and kept.valid_from < incoming.valid_to
            union all
            select
            incoming._elt_row,
            kept._elt_key,
            kept.valid_from,
            2 as way
            from #_elt_work_6 as incoming
            inner join
            (
                select
                "id" as "id",
                "title" as "title",
                "price" as "price",
                "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
                from "ods"."fed"
                where
                "fed_sk" <> -1
            ) as kept
            on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
            and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
            and incoming._elt_deleted = kept._elt_deleted
            and coalesce(incoming.valid_from, '2000-01-01') = coalesce(kept.valid_from, '2000-01-01')
            and case when incoming.valid_from is null then 1 else 0 end = case when kept.valid_from is null then 1 else 0 end and (kept.valid_from= incoming._elt_start or (kept.valid_from= cast('1900-01-01' as datetime2(6)) and not (incoming._elt_start > cast('2024-01-01 00:00:00' as datetime2(6)))))
        ) as candidates
    ) as preferred
    where choice = 1
) as claimed
where claim = 1;

if object_id('tempdb..#_elt_work_8') is not null drop table #_elt_work_8;

create table #_elt_work_8 with (distribution = round_robin, heap) as
select kept._elt_key, case when kept.valid_to <= incoming._elt_changed_at or (kept.valid_to = cast('2999-12-31' as datetime2(6)) and kept.valid_from < incoming._elt_changed_at) then 1 else 0 end as is_early
from (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "ods"."fed"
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
        from #_elt_work_3 as spans
    ) as ordered
    where _elt_nth = 1
) as incoming
on coalesce(incoming."id", 0) = coalesce(kept."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when kept."id" is null then 1 else 0 end
left join #_elt_work_7 as pairs on pairs._elt_key = kept._elt_key
where pairs._elt_key is null;

select
count_big(case when 1 = 1 then 1 end) as rows_total,
count_big(case when is_early = 1 then 1 end) as rows_early
from #_elt_work_8;

if object_id('tempdb..#_elt_work_9') is not null drop table #_elt_work_9;

create table #_elt_work_9 with (distribution = round_robin, heap) as
select
incoming.*,
kept._elt_key as _elt_prior,
case when kept._elt_key is null then 1 else 0 end as _elt_opens,
case
when
kept.valid_from <> incoming.valid_from
or kept.valid_to not in (incoming.valid_to, cast('2999-12-31' as datetime2(6)))
then 1
else 0
end as _elt_redated
from #_elt_work_6 as incoming
left join #_elt_work_7 as pairs on pairs._elt_row = incoming._elt_row
left join (
    select
    "id" as "id",
    "title" as "title",
    "price" as "price",
    "fed_sk" as _elt_key, version as _elt_version, case when is_deleted = cast(1 as bit) then 1 else 0 end as _elt_deleted, valid_from, valid_to
    from "ods"."fed"
    where
    "fed_sk" <> -1
) as kept on kept._elt_key = pairs._elt_key
where kept._elt_key is null or not (coalesce(cast(incoming."title" as varbinary(9)), 0x00) = coalesce(cast(kept."title" as varbinary(9)), 0x00)
    and coalesce(datalength(incoming."title"), -1) = coalesce(datalength(kept."title"), -1)
    and coalesce(incoming."price", 0) = coalesce(kept."price", 0)
    and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
    and coalesce(incoming.valid_from, '2000-01-01') = coalesce(kept.valid_from, '2000-01-01')
    and case when incoming.valid_from is null then 1 else 0 end = case when kept.valid_from is null then 1 else 0 end
    and coalesce(incoming.valid_to, '2000-01-01') = coalesce(kept.valid_to, '2000-01-01')
    and case when incoming.valid_to is null then 1 else 0 end = case when kept.valid_to is null then 1 else 0 end
    and coalesce(incoming._elt_version, 0) = coalesce(kept._elt_version, 0)
    and case when incoming._elt_version is null then 1 else 0 end = case when kept._elt_version is null then 1 else 0 end);

select
count_big(case when _elt_opens = 1 and _elt_deleted = 0 and _elt_version = 1 then 1 end) as rows_new,
count_big(case when _elt_opens = 1 and _elt_deleted = 0 and _elt_version > 1 then 1 end) as rows_changed,
count_big(case when _elt_opens = 1 and _elt_deleted = 1 then 1 end) as rows_deleted,
count_big(case when _elt_opens = 0 then 1 end) as rows_rewritten,
count_big(case when _elt_redated = 1 then 1 end) as rows_redated
from #_elt_work_9;

select
count_big(case when _elt_deleted = 0 and valid_to = cast('2999-12-31' as datetime2(6)) then 1 end) as rows_open
from #_elt_work_6 as wanted inner join #_elt_work_7 as pairs on pairs._elt_row = wanted._elt_row;

exec sp_describe_first_result_set N'
select * from "ods"."t_hist"';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_fed_02592d82_lock" set mark = N'<id> 1 claimed' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_fed_02592d82_lock" where mark = N'<id> 1 claimed');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_fed_02592d82_lock" set mark = N'<id> 2 done' where mark = N'<id> 1 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_fed_02592d82_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 update "ods"."fed"
set valid_from = incoming.valid_from, valid_to = incoming.valid_to, is_latest = cast(case when incoming.valid_to = cast('2999-12-31' as datetime2(6)) then 1 else 0 end as bit), version = incoming._elt_version, is_deleted = cast(incoming._elt_deleted as bit), "title" = incoming."title", "price" = incoming."price"
from #_elt_work_9 as incoming
where "fed"."fed_sk" = incoming._elt_prior
and _elt_opens = 0;
if @stopped = 0 set @written = (select count_big(*) from "ods"."fed" where "fed_sk" in (select _elt_prior from #_elt_work_9 where _elt_opens = 0));
if @stopped = 0 and @written <> 2 set @stopped = 2;
if @stopped = 0 insert into "ods"."fed" ("id", "title", "price", valid_from, valid_to, is_latest, version, is_deleted, "fed_sk")
select "id", "title", "price", valid_from, valid_to, cast(case when valid_to = cast('2999-12-31' as datetime2(6)) then 1 else 0 end as bit), _elt_version, cast(_elt_deleted as bit), _elt_key
from (select numbered.*, 2 + _elt_turn as _elt_key
    from
    (
        select opening.*, row_number() over (order by case when "id" is null then 1 else 0 end, coalesce("id", 0), _elt_version) as _elt_turn
        from #_elt_work_9 as opening
        where _elt_opens = 1
    ) as numbered
) as keyed
where 1 = 1;
if @stopped = 0 insert into "ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as datetime2(6)), 0, cast('<now>' as datetime2(6)), 1, N'<id>', N'ods.fed', N'loaded', N'["id"]', N'incremental', N'{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "dimension_t2", "model": "fed", "highest_key": 5, "undos": {"ods.t_hist": 0}, "is_backdated": false, "has_unknown_member": false, "latest_start": "2024-01-02T00:00:00", "columns": {"id": {"roles": ["key"], "source": "id", "type": "int", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "varchar(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "int", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

-- The second load of upsert

select  name as [schema]
from sys.schemas;

select
table_catalog as [database],
table_name as [name],
table_schema as [schema],
case when table_type = 'BASE TABLE' then 'table'
when table_type = 'VIEW' then 'view'
else table_type
end as table_type
from INFORMATION_SCHEMA.TABLES
where table_schema like 'raw'
and table_catalog like 'synapse';

select mark from "ods"."_elt_copy_id_lock";

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_copy_id_lock" set mark = N'<id> 2 done' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_copy_id_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

exec sp_describe_first_result_set N'select * from "raw"."copy"';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

select
count_big(case when
    lower(relation) = N'raw.copy'
    and load_number is not null and load_mode in ('full', 'incremental', 'events', 'append', 'capture')
    then 1 end) as rows_loads
from "ods"."elt_loads" as loads;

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
        from "ods"."elt_loads" as loads
        where
        relation = N'ods.upsert'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1;

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

if object_id('tempdb..#_elt_work_1') is not null drop table #_elt_work_1;

create table #_elt_work_1 with (distribution = round_robin, heap) as
select  "id" as _elt_1_id,  "title" as _elt_2_title,  "price" as _elt_3_price,  0 as _elt_deleted
from (
    select * from raw.t
) as source_rows;

select count_big(*) as misfits, min(cast(cast(_elt_2_title as nvarchar(max)) collate sql_latin1_general_cp1_ci_as as nvarchar(max))) as example
from #_elt_work_1
where _elt_2_title is not null and (cast(substring(_elt_2_title, 1, 5) as varchar(5)) collate sql_latin1_general_cp1_ci_as is null or case when coalesce(cast(cast(substring(cast(substring(_elt_2_title, 1, 5) as varchar(5)) collate sql_latin1_general_cp1_ci_as, 1, 9) as varchar(9)) collate sql_latin1_general_cp1_ci_as as varbinary(9)), 0x00) = coalesce(cast(_elt_2_title as varbinary(9)), 0x00)
    and coalesce(datalength(cast(substring(cast(substring(_elt_2_title, 1, 5) as varchar(5)) collate sql_latin1_general_cp1_ci_as, 1, 9) as varchar(9)) collate sql_latin1_general_cp1_ci_as), -1) = coalesce(datalength(_elt_2_title), -1) then 0 else 1 end = 1);

select count_big(*) as misfits, min(cast(cast(_elt_3_price as nvarchar(max)) as nvarchar(max))) as example
from #_elt_work_1
where _elt_3_price is not null and (case when abs(cast(_elt_3_price as float)) < cast('1e3' as float) then cast(_elt_3_price as decimal(5,2)) end is null or case when coalesce(case when case when abs(cast(_elt_3_price as float)) < cast('1e3' as float) then cast(_elt_3_price as decimal(5,2)) end between -2147483648 and 2147483647 then cast(cast(case when abs(cast(_elt_3_price as float)) < cast('1e3' as float) then cast(_elt_3_price as decimal(5,2)) end as decimal(5,2)) as int) end, 0) = coalesce(_elt_3_price, 0)
    and case when case when case when abs(cast(_elt_3_price as float)) < cast('1e3' as float) then cast(_elt_3_price as decimal(5,2)) end between -2147483648 and 2147483647 then cast(cast(case when abs(cast(_elt_3_price as float)) < cast('1e3' as float) then cast(_elt_3_price as decimal(5,2)) end as decimal(5,2)) as int) end is null then 1 else 0 end = case when _elt_3_price is null then 1 else 0 end then 0 else 1 end = 1);

if object_id('tempdb..#_elt_work_2') is not null drop table #_elt_work_2;

create table #_elt_work_2 with (distribution = round_robin, heap) as
select
received._elt_1_id as _elt_1_id,
cast(received._elt_2_title as varchar(5)) collate sql_latin1_general_cp1_ci_as as _elt_2_title,
cast(received._elt_3_price as decimal(5,2)) as _elt_3_price,
_elt_deleted
from #_elt_work_1 as received;

select count(*) as total
from
(
    select 1 as one
    from #_elt_work_2
    group by coalesce(_elt_1_id, 0), case when _elt_1_id is null then 1 else 0 end
    having count(*) > 1
) as repeated;

select
count_big(case when indicator = 'N' then 1 end) as rows_1,
count_big(case when indicator = 'C' then 1 end) as rows_2,
count_big(case when indicator = 'D' then 1 end) as rows_3,
count_big(case when indicator = 'I' then 1 end) as rows_4,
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
        when coalesce(cast(incoming._elt_2_title as varbinary(5)), 0x00) = coalesce(cast(kept._elt_2_title as varbinary(5)), 0x00)
        and coalesce(datalength(incoming._elt_2_title), -1) = coalesce(datalength(kept._elt_2_title), -1)
        and coalesce(incoming._elt_3_price, cast(0 as decimal(5,2))) = coalesce(kept._elt_3_price, cast(0 as decimal(5,2)))
        and case when incoming._elt_3_price is null then 1 else 0 end = case when kept._elt_3_price is null then 1 else 0 end
        then 'I'
        else 'C'
        end as indicator
        from (select * from #_elt_work_2) as incoming left
        join
        (
            select
            "id" as _elt_1_id,
            "title" as _elt_2_title,
            "price" as _elt_3_price,
            cast('2024-01-02 00:00:00' as datetime2(6)) as valid_from
            from "raw"."copy"
        ) as kept
        on coalesce(incoming._elt_1_id, 0) = coalesce(kept._elt_1_id, 0)
        and case when incoming._elt_1_id is null then 1 else 0 end = case when kept._elt_1_id is null then 1 else 0 end
    ) as classified
) as diff;

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_copy_id_lock" set mark = N'<id> 1 claimed' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_copy_id_lock" where mark = N'<id> 1 claimed');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_copy_id_lock" set mark = N'<id> 2 done' where mark = N'<id> 1 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_copy_id_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 update "raw"."copy"
set "title" = _elt_input._elt_2_title, "price" = _elt_input._elt_3_price
from #_elt_work_2 as _elt_input
where coalesce(_elt_input._elt_1_id, 0) = coalesce("copy"."id", 0)
and case when _elt_input._elt_1_id is null then 1 else 0 end = case when "copy"."id" is null then 1 else 0 end
and not (coalesce(cast(_elt_input._elt_2_title as varbinary(5)), 0x00) = coalesce(cast("copy"."title" as varbinary(5)), 0x00)
    and coalesce(datalength(_elt_input._elt_2_title), -1) = coalesce(datalength("copy"."title"), -1)
    and coalesce(_elt_input._elt_3_price, cast(0 as decimal(5,2))) = coalesce("copy"."price", cast(0 as decimal(5,2)))
    and case when _elt_input._elt_3_price is null then 1 else 0 end = case when "copy"."price" is null then 1 else 0 end);
if @stopped = 0 insert into "raw"."copy" ("id", "title", "price")
select _elt_1_id, _elt_2_title, _elt_3_price
from #_elt_work_2 as _elt_input
where not exists (select 1 from "raw"."copy" where coalesce(_elt_input._elt_1_id, 0) = coalesce("copy"."id", 0)
    and case when _elt_input._elt_1_id is null then 1 else 0 end = case when "copy"."id" is null then 1 else 0 end);
if @stopped = 0 insert into "ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as datetime2(6)), 0, cast('<now>' as datetime2(6)), 1, N'<id>', N'ods.upsert', N'loaded', N'["id"]', N'upsert', N'{"first_load": 1, "versions_before": 1, "adopted_at": null, "key_since": "2024-01-02T00:00:00", "kind": "elt_map", "model": "upsert", "columns": {"id": {"roles": ["key"], "source": "id", "type": "int", "place": 0, "since": 2}, "title": {"roles": [], "source": "title", "type": "varchar(9)", "place": 1, "since": 2}, "price": {"roles": [], "source": "price", "type": "int", "place": 2, "since": 2}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 0, 0;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;
