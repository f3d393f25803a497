-- The first load

select place, c.name, type_name(c.system_type_id) as system_type_name, c.max_length, c.precision, c.scale, c.collation_name
from (select 0 as place, object_id(N'"ods"."t_hist"') as id union all select 1 as place, object_id(N'"ods"."t_diff"') as id union all select 2 as place, object_id(N'"ods"."_elt_t_hist_ceb19449_retired"') as id union all select 3 as place, object_id(N'"ods"."_elt_t_diff_e3cf4979_retired"') as id) as wanted
inner join sys.columns as c on c.object_id = wanted.id
order by c.column_id;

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
        from "ods"."elt_loads" as loads
        where
        relation = N'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1
left join (
    select relation as former_place, max(recorded_at) as last_used
    from "ods"."elt_loads" as loads
    where
    load_number is not null
    and relation <> N'ods.t_hist'
    and (
        relation like N'%.t_hist'
        or column_state like N'%"model": "t_hist"%'
    )
    group by relation
) as former_places on 1 = 1;

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

if object_id('tempdb..#_elt_work_1') is not null drop table #_elt_work_1;

create table #_elt_work_1 with (distribution = round_robin, heap) as
select
"id", "title", "price",
cast(null as datetime2(6)) as valid_from,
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

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

if object_id(N'"ods"."_elt_t_hist_ceb19449_lock"') is null create table "ods"."_elt_t_hist_ceb19449_lock" with (distribution = round_robin, heap) as select cast('new' as varchar(64)) as mark;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 1 claimed' where mark = N'new';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 1 claimed');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

create table "ods"."t_hist" ("id" int, "title" varchar(9), "price" int, valid_from datetime2(6), valid_to datetime2(6)) with (distribution = hash("id"), clustered columnstore index);

create table "ods"."t_diff" ("id" int, "title" varchar(9), "price" int, indicator varchar(1), valid_from datetime2(6)) with (distribution = round_robin, heap);

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 2 done' where mark = N'<id> 1 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 insert into "ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-01 00:00:00' as datetime2(6)), cast('2999-12-31' as datetime2(6))
from #_elt_work_1
where indicator in ('N', 'C');
if @stopped = 0 delete from "ods"."t_diff";
if @stopped = 0 insert into "ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from #_elt_work_1
where indicator in ('N', 'C', 'D');
if @stopped = 0 insert into "ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 1, cast('2024-01-01 00:00:00' as datetime2(6)), 0, cast('<now>' as datetime2(6)), 1, N'<id>', N'ods.t_hist', N'loaded', N'["id"]', N'full', N'{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-01T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "int", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "varchar(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "int", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 2, 0, 0, 0;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

-- A load with a new, a changed and a deleted row

select mark from "ods"."_elt_t_hist_ceb19449_lock";

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 2 done' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 2 done');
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
from (select 0 as place, object_id(N'"ods"."t_hist"') as id union all select 1 as place, object_id(N'"ods"."t_diff"') as id union all select 2 as place, object_id(N'"ods"."_elt_t_hist_ceb19449_retired"') as id union all select 3 as place, object_id(N'"ods"."_elt_t_diff_e3cf4979_retired"') as id) as wanted
inner join sys.columns as c on c.object_id = wanted.id
order by c.column_id;

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

select *
from (
    select
    count_big (*) as versions,
    count_big (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as datetime2(6)) then 1 end
    ) as sound,
    count_big (case when valid_to = cast('2999-12-31' as datetime2(6)) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as datetime2(6)) then valid_from else valid_to end) as last_change
    from "ods"."t_hist"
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
        relation = N'ods.t_hist'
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
        select
        "id" as "id",
        "title" as "title",
        "price" as "price",
        valid_from
        from "ods"."t_hist"
        where valid_to = cast('2999-12-31' as datetime2(6))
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

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 1 claimed' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 1 claimed');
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
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 2 done' where mark = N'<id> 1 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 2 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 update "ods"."t_hist"
set valid_to = cast('2024-01-02 00:00:00' as datetime2(6))
from #_elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as datetime2(6))
and coalesce(incoming."id", 0) = coalesce("t_hist"."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when "t_hist"."id" is null then 1 else 0 end;
if @stopped = 0 set @written = (select count_big(*) from "ods"."t_hist" where valid_to = cast('2024-01-02 00:00:00' as datetime2(6)));
if @stopped = 0 and @written <> 2 set @stopped = 2;
if @stopped = 0 insert into "ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-02 00:00:00' as datetime2(6)), cast('2999-12-31' as datetime2(6))
from #_elt_work_1
where indicator in ('N', 'C');
if @stopped = 0 delete from "ods"."t_diff";
if @stopped = 0 insert into "ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from #_elt_work_1
where indicator in ('N', 'C', 'D');
if @stopped = 0 insert into "ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as datetime2(6)), 0, cast('<now>' as datetime2(6)), 1, N'<id>', N'ods.t_hist', N'loaded', N'["id"]', N'full', N'{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-02T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "int", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "varchar(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "int", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

-- A load that changes two types and adds a column

select mark from "ods"."_elt_t_hist_ceb19449_lock";

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 2 done' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 2 done');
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
from (select 0 as place, object_id(N'"ods"."t_hist"') as id union all select 1 as place, object_id(N'"ods"."t_diff"') as id union all select 2 as place, object_id(N'"ods"."_elt_t_hist_ceb19449_retired"') as id union all select 3 as place, object_id(N'"ods"."_elt_t_diff_e3cf4979_retired"') as id) as wanted
inner join sys.columns as c on c.object_id = wanted.id
order by c.column_id;

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

select *
from (
    select
    count_big (*) as versions,
    count_big (
        case when valid_from < valid_to and valid_to <= cast('2999-12-31' as datetime2(6)) then 1 end
    ) as sound,
    count_big (case when valid_to = cast('2999-12-31' as datetime2(6)) then 1 end) as open_versions,
    max(case when valid_to = cast('2999-12-31' as datetime2(6)) then valid_from else valid_to end) as last_change
    from "ods"."t_hist"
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
        relation = N'ods.t_hist'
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
    kept.valid_from,
    case
    when kept.valid_from is null
    then case incoming._elt_deleted when 0 then 'N' else 'X' end
    when incoming._elt_deleted is null or incoming._elt_deleted = 1
    then 'D'
    when coalesce(cast(incoming."title" as varbinary(20)), 0x00) = coalesce(cast(kept."title" as varbinary(20)), 0x00)
    and coalesce(datalength(incoming."title"), -1) = coalesce(datalength(kept."title"), -1)
    and coalesce(incoming."price", cast(0 as decimal(12,2))) = coalesce(kept."price", cast(0 as decimal(12,2)))
    and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
    and coalesce(incoming."sold", '2000-01-01') = coalesce(kept."sold", '2000-01-01')
    and case when incoming."sold" is null then 1 else 0 end = case when kept."sold" is null then 1 else 0 end
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "id" as "id",
        "title" as "title",
        cast(cast("price" as decimal(9,2)) as decimal(12,2)) as "price",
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
        cast("title" as varchar(20)) collate sql_latin1_general_cp1_ci_as as "title",
        cast("price" as decimal(12,2)) as "price",
        cast(null as date) as "sold",
        valid_from
        from "ods"."t_hist"
        where valid_to = cast('2999-12-31' as datetime2(6))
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

select c.name
from sys.pdw_column_distribution_properties as d
inner join sys.columns as c on c.object_id = d.object_id and c.column_id = d.column_id
where d.object_id = object_id(N'"ods"."t_hist"') and d.distribution_ordinal > 0;

select 'column permissions' as kind from sys.database_permissions where class = 1 and major_id = object_id(N'"ods"."t_hist"') and minor_id > 0
union all
select 'grants to principals that this user cannot see'
from sys.database_permissions as p
left join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
where p.class = 1 and p.major_id = object_id(N'"ods"."t_hist"') and grantee.name is null
union all
select 'data masking' from sys.columns where object_id = object_id(N'"ods"."t_hist"') and is_masked = 1
union all
select 'row-level security' from sys.security_predicates where target_object_id = object_id(N'"ods"."t_hist"');

select c.name
from sys.pdw_column_distribution_properties as d
inner join sys.columns as c on c.object_id = d.object_id and c.column_id = d.column_id
where d.object_id = object_id(N'"ods"."t_diff"') and d.distribution_ordinal > 0;

select 'column permissions' as kind from sys.database_permissions where class = 1 and major_id = object_id(N'"ods"."t_diff"') and minor_id > 0
union all
select 'grants to principals that this user cannot see'
from sys.database_permissions as p
left join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
where p.class = 1 and p.major_id = object_id(N'"ods"."t_diff"') and grantee.name is null
union all
select 'data masking' from sys.columns where object_id = object_id(N'"ods"."t_diff"') and is_masked = 1
union all
select 'row-level security' from sys.security_predicates where target_object_id = object_id(N'"ods"."t_diff"');

exec sp_describe_first_result_set N'
select * from raw.t';

select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 1 claimed' where mark = N'<id> 2 done';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 1 claimed');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

select p.state, p.permission_name, grantee.name
from sys.database_permissions as p
inner join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
where p.class = 1 and p.major_id = object_id(N'"ods"."t_diff"');

create table "ods"."_elt_t_hist_ceb19449_next_d_id" with (distribution = round_robin, heap) as select cast("id" as int) as "id", cast(cast("title" as varchar(20)) collate sql_latin1_general_cp1_ci_as as varchar(20)) as "title", cast(cast("price" as decimal(12,2)) as decimal(12,2)) as "price", cast("indicator" as varchar(1)) as "indicator", cast("valid_from" as datetime2(6)) as "valid_from" from "ods"."t_diff";

select p.state, p.permission_name, grantee.name
from sys.database_permissions as p
inner join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
where p.class = 1 and p.major_id = object_id(N'"ods"."t_diff"');

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 2 claimed' where mark = N'<id> 1 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 2 claimed');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

declare @failure nvarchar(4000);
rename object "ods"."t_diff" to "_elt_t_diff_e3cf4979_retired";
begin try
rename object "ods"."_elt_t_hist_ceb19449_next_d_id" to "t_diff";
end try
begin catch
set @failure = error_message();
rename object "ods"."_elt_t_diff_e3cf4979_retired" to "t_diff";
end catch;
select @failure as failure;

if object_id(N'"ods"."t_diff"') is not null and object_id(N'"ods"."_elt_t_diff_e3cf4979_retired"') is not null drop table "ods"."_elt_t_diff_e3cf4979_retired";

select p.state, p.permission_name, grantee.name
from sys.database_permissions as p
inner join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
where p.class = 1 and p.major_id = object_id(N'"ods"."t_hist"');

create table "ods"."_elt_t_hist_ceb19449_next_t_id" with (distribution = hash("id"), clustered columnstore index) as select cast("id" as int) as "id", cast(cast("title" as varchar(20)) collate sql_latin1_general_cp1_ci_as as varchar(20)) as "title", cast(cast("price" as decimal(12,2)) as decimal(12,2)) as "price", cast("valid_from" as datetime2(6)) as "valid_from", cast("valid_to" as datetime2(6)) as "valid_to", cast(cast(null as date) as date) as "sold" from "ods"."t_hist";

select p.state, p.permission_name, grantee.name
from sys.database_permissions as p
inner join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
where p.class = 1 and p.major_id = object_id(N'"ods"."t_hist"');

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 3 claimed' where mark = N'<id> 2 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 3 claimed');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;

declare @failure nvarchar(4000);
rename object "ods"."t_hist" to "_elt_t_hist_ceb19449_retired";
begin try
rename object "ods"."_elt_t_hist_ceb19449_next_t_id" to "t_hist";
end try
begin catch
set @failure = error_message();
rename object "ods"."_elt_t_hist_ceb19449_retired" to "t_hist";
end catch;
select @failure as failure;

if object_id(N'"ods"."t_hist"') is not null and object_id(N'"ods"."_elt_t_hist_ceb19449_retired"') is not null drop table "ods"."_elt_t_hist_ceb19449_retired";

alter table "ods"."t_diff" add "sold" date;

set xact_abort on;
declare @stopped int = 0, @written bigint = 0, @failure nvarchar(4000);
begin try
begin transaction;
if @stopped = 0 update "ods"."_elt_t_hist_ceb19449_lock" set mark = N'<id> 4 done' where mark = N'<id> 3 claimed';
if @stopped = 0 set @written = (select count_big(*) from "ods"."_elt_t_hist_ceb19449_lock" where mark = N'<id> 4 done');
if @stopped = 0 and @written <> 1 set @stopped = 1;
if @stopped = 0 update "ods"."t_hist"
set valid_to = cast('2024-01-03 00:00:00' as datetime2(6))
from #_elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as datetime2(6))
and coalesce(incoming."id", 0) = coalesce("t_hist"."id", 0)
and case when incoming."id" is null then 1 else 0 end = case when "t_hist"."id" is null then 1 else 0 end;
if @stopped = 0 set @written = (select count_big(*) from "ods"."t_hist" where valid_to = cast('2024-01-03 00:00:00' as datetime2(6)));
if @stopped = 0 and @written <> 1 set @stopped = 2;
if @stopped = 0 insert into "ods"."t_hist" ("id", "title", "price", "sold", valid_from, valid_to)
select "id", "title", "price", "sold", cast('2024-01-03 00:00:00' as datetime2(6)), cast('2999-12-31' as datetime2(6))
from #_elt_work_1
where indicator in ('N', 'C');
if @stopped = 0 delete from "ods"."t_diff";
if @stopped = 0 insert into "ods"."t_diff" ("id", "title", "price", "sold", indicator, valid_from)
select "id", "title", "price", "sold", indicator, valid_from
from #_elt_work_1
where indicator in ('N', 'C', 'D');
if @stopped = 0 insert into "ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, schema_changes, message, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 3, cast('2024-01-03 00:00:00' as datetime2(6)), 0, cast('<now>' as datetime2(6)), 1, N'<id>', N'ods.t_hist', N'loaded', N'["id"]', N'full', N'Column title changed from varchar(9) to varchar(20) in the history.
Column price changed from int to decimal(12,2) in the history.
Column sold was added as date.', N'Column title changed from varchar(9) to varchar(20) in the history. Column price changed from int to decimal(12,2) in the history. Column sold was added as date. The table is rebuilt for that, from its config and with the grants that this user can see.', N'{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-03T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "int", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "varchar(20)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "decimal(9,2)", "place": 2, "since": 1}, "sold": {"roles": [], "source": "sold", "type": "date", "place": 3, "since": 3}}, "deleted_when": null, "deleted_when_since": 1}', 0, 1, 0, 1;
if @stopped = 0 commit transaction;
if @stopped <> 0 rollback transaction;
end try
begin catch
if @@trancount > 0 rollback transaction;
set @failure = error_message();
end catch;
select @stopped as stopped, @written as written, @failure as failure;
