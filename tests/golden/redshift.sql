-- The first load

commit;

set extra_float_digits to 2;

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_hist')
) and attnum > 0 and not attisdropped
union all
select
1 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_diff')
) and attnum > 0 and not attisdropped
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
    column_state, column_state_2, column_state_3, column_state_4, column_state_5, column_state_6, column_state_7, column_state_8
    from
    (
        select loads.*, row_number() over (order by load_number desc) as place
        from "redshift"."ods"."elt_loads" as loads
        where
        relation = 'ods.t_hist'
        and load_number is not null
    ) as accepted
    where place = 1
) as last_load on 1 = 1
left join (
    select relation as former_place, max(recorded_at) as last_used
    from "redshift"."ods"."elt_loads" as loads
    where
    load_number is not null
    and relation <> 'ods.t_hist'
    and (
        relation like '%.t_hist'
        or column_state like '%"model": "t_hist"%'
    )
    group by relation
) as former_places on 1 = 1;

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
select
"id", "title", "price",
cast(null as timestamp without time zone) as valid_from,
case _elt_deleted when 0 then 'N' else 'X' end as indicator
from (
    select
    "id" as "id",
    collate("title", 'case_sensitive') as "title",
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
(
    select count(*) as total
    from
    (
        select 1 as one
        from _elt_work_1
        group by coalesce("id", 0), case when "id" is null then 1 else 0 end
        having count(*) > 1
    ) as repeated
) as duplicates
from _elt_work_1;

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
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('_elt_t_hist_ceb19449_lock')
) and attnum > 0 and not attisdropped
order by attnum;

create table "redshift"."ods"."_elt_t_hist_ceb19449_lock" as select cast('new' as varchar(64)) as mark;

commit;

begin;

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 1 claimed' where mark = 'new';

commit;

create table "redshift"."ods"."t_hist" ("id" integer, "title" character varying(9), "price" integer, valid_from timestamp without time zone, valid_to timestamp without time zone) diststyle key distkey ("id") compound sortkey (valid_to);

create table "redshift"."ods"."t_diff" ("id" integer, "title" character varying(9), "price" integer, indicator varchar(1), valid_from timestamp without time zone);

commit;

begin;

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 2 done' where mark = '<id> 1 claimed';

insert into "redshift"."ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-01 00:00:00' as timestamp without time zone), cast('2999-12-31' as timestamp without time zone)
from _elt_work_1
where indicator in ('N', 'C');

delete from "redshift"."ods"."t_diff";

insert into "redshift"."ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from _elt_work_1
where indicator in ('N', 'C', 'D');

insert into "redshift"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 1, cast('2024-01-01 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-01T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 2, 0, 0, 0;

commit;

commit;

-- A load with a new, a changed and a deleted row

commit;

set extra_float_digits to 2;

select mark from "redshift"."ods"."_elt_t_hist_ceb19449_lock";

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_hist')
) and attnum > 0 and not attisdropped
union all
select
1 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_diff')
) and attnum > 0 and not attisdropped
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
    from "redshift"."ods"."t_hist"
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
        relation = 'ods.t_hist'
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
    select
    "id" as "id",
    collate("title", 'case_sensitive') as "title",
    "price" as "price",
    valid_from
    from "redshift"."ods"."t_hist"
    where valid_to = cast('2999-12-31' as timestamp without time zone)
) as kept;

create temporary table _elt_work_1 as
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
        select
        "id" as "id",
        collate("title", 'case_sensitive') as "title",
        "price" as "price",
        valid_from
        from "redshift"."ods"."t_hist"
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

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 1 done' where mark = '<id> 2 done';

update "redshift"."ods"."t_hist"
set valid_to = cast('2024-01-02 00:00:00' as timestamp without time zone)
from _elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as timestamp without time zone)
and incoming."id" = "t_hist"."id";

insert into "redshift"."ods"."t_hist" ("id", "title", "price", valid_from, valid_to)
select "id", "title", "price", cast('2024-01-02 00:00:00' as timestamp without time zone), cast('2999-12-31' as timestamp without time zone)
from _elt_work_1
where indicator in ('N', 'C');

delete from "redshift"."ods"."t_diff";

insert into "redshift"."ods"."t_diff" ("id", "title", "price", indicator, valid_from)
select "id", "title", "price", indicator, valid_from
from _elt_work_1
where indicator in ('N', 'C', 'D');

insert into "redshift"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 2, cast('2024-01-02 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-02T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(9)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "integer", "place": 2, "since": 1}}, "deleted_when": null, "deleted_when_since": 1}', 1, 1, 1, 0;

commit;

commit;

-- A load that changes two types and adds a column

commit;

set extra_float_digits to 2;

select mark from "redshift"."ods"."_elt_t_hist_ceb19449_lock";

select
0 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_hist')
) and attnum > 0 and not attisdropped
union all
select
1 as place, attnum, attname as name, format_type(atttypid, atttypmod) as declared
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_diff')
) and attnum > 0 and not attisdropped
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
    from "redshift"."ods"."t_hist"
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
        relation = 'ods.t_hist'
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
    select
    "id" as "id",
    collate(cast("title" as character varying(20)), 'case_sensitive') as "title",
    cast("price" as numeric(12,2)) as "price",
    cast(null as date) as "sold",
    valid_from
    from "redshift"."ods"."t_hist"
    where valid_to = cast('2999-12-31' as timestamp without time zone)
) as kept;

create temporary table _elt_work_1 as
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
    when coalesce(collate(incoming."title", 'case_sensitive'), '') = coalesce(collate(kept."title", 'case_sensitive'), '')
    and coalesce(octet_length(collate(incoming."title", 'case_sensitive')), -1) = coalesce(octet_length(collate(kept."title", 'case_sensitive')), -1)
    and coalesce(incoming."price", cast(0 as numeric(12,2))) = coalesce(kept."price", cast(0 as numeric(12,2)))
    and case when incoming."price" is null then 1 else 0 end = case when kept."price" is null then 1 else 0 end
    and coalesce(incoming."sold", '2000-01-01') = coalesce(kept."sold", '2000-01-01')
    and case when incoming."sold" is null then 1 else 0 end = case when kept."sold" is null then 1 else 0 end
    then 'I'
    else 'C'
    end as indicator
    from (
        select
        "id" as "id",
        collate("title", 'case_sensitive') as "title",
        cast("price" as numeric(12,2)) as "price",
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
        collate(cast("title" as character varying(20)), 'case_sensitive') as "title",
        cast("price" as numeric(12,2)) as "price",
        cast(null as date) as "sold",
        valid_from
        from "redshift"."ods"."t_hist"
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

select
format_encoding(cast(attencodingtype as integer)) as kind,
attisdistkey or attsortkeyord <> 0 or atthasdef
or attrelid in (select conrelid from pg_constraint where contype in ('p', 'u', 'f')) as is_bound
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_hist')
) and attname = 'title';

select distinct
cast(v.oid as bigint) as id, nspname, relname, pg_get_viewdef(v.oid) as definition,
nullif(pg_get_userbyid(relowner), current_user) as owner_name
from pg_depend
inner join pg_rewrite on pg_rewrite.oid = objid
inner join pg_class as v on v.oid = ev_class and v.oid <> refobjid
inner join pg_namespace on pg_namespace.oid = relnamespace
where refobjid in ((
        select pg_class.oid
        from pg_class
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where
        lower(nspname) = lower('ods')
        and lower(relname) = lower('t_hist')
    ));

select 'column privileges' as kind
from svv_column_privileges
where lower(namespace_name) = lower('ods') and lower(relation_name) = lower('t_hist')
union all
select 'masking policies'
from svv_attached_masking_policy
where lower(schema_name) = lower('ods') and lower(table_name) = lower('t_hist');

select is_rls_on from svv_rls_relation where lower(relschema) = lower('ods') and lower(relname) = lower('t_hist');

select
format_encoding(cast(attencodingtype as integer)) as kind,
attisdistkey or attsortkeyord <> 0 or atthasdef
or attrelid in (select conrelid from pg_constraint where contype in ('p', 'u', 'f')) as is_bound
from pg_attribute
where attrelid = (
    select pg_class.oid
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where
    lower(nspname) = lower('ods')
    and lower(relname) = lower('t_diff')
) and attname = 'title';

select distinct
cast(v.oid as bigint) as id, nspname, relname, pg_get_viewdef(v.oid) as definition,
nullif(pg_get_userbyid(relowner), current_user) as owner_name
from pg_depend
inner join pg_rewrite on pg_rewrite.oid = objid
inner join pg_class as v on v.oid = ev_class and v.oid <> refobjid
inner join pg_namespace on pg_namespace.oid = relnamespace
where refobjid in ((
        select pg_class.oid
        from pg_class
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where
        lower(nspname) = lower('ods')
        and lower(relname) = lower('t_diff')
    ));

select 'column privileges' as kind
from svv_column_privileges
where lower(namespace_name) = lower('ods') and lower(relation_name) = lower('t_diff')
union all
select 'masking policies'
from svv_attached_masking_policy
where lower(schema_name) = lower('ods') and lower(table_name) = lower('t_diff');

select is_rls_on from svv_rls_relation where lower(relschema) = lower('ods') and lower(relname) = lower('t_diff');

select 1 from pg_user where usename = current_user and usesuper;

select relname
from pg_class
inner join pg_namespace on pg_namespace.oid = relnamespace
where lower(nspname) = lower('ods')
and strpos(relname, '_elt_t_hist_ceb19449_old_') = 1;

select relname
from pg_class
inner join pg_namespace on pg_namespace.oid = relnamespace
where lower(nspname) = lower('ods')
and strpos(relname, '_elt_t_diff_e3cf4979_old_') = 1;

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

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 1 claimed' where mark = '<id> 1 done';

commit;

create table "redshift"."ods"."_elt_t_hist_ceb19449_next_d_id" ("id" integer, "title" character varying(20), "price" numeric(12,2), "indicator" character varying(1), "valid_from" timestamp without time zone);

commit;

begin;

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 2 claimed' where mark = '<id> 1 claimed';

insert into "redshift"."ods"."_elt_t_hist_ceb19449_next_d_id" select "id", collate(cast("title" as character varying(20)), 'case_sensitive'), cast("price" as numeric(12,2)), collate("indicator", 'case_sensitive'), "valid_from" from "redshift"."ods"."t_diff";

commit;

select 1 from pg_user where usename = current_user and usesuper;

select distinct
cast(v.oid as bigint) as id, nspname, relname, pg_get_viewdef(v.oid) as definition,
nullif(pg_get_userbyid(relowner), current_user) as owner_name
from pg_depend
inner join pg_rewrite on pg_rewrite.oid = objid
inner join pg_class as v on v.oid = ev_class and v.oid <> refobjid
inner join pg_namespace on pg_namespace.oid = relnamespace
where refobjid in ((
        select pg_class.oid
        from pg_class
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where
        lower(nspname) = lower('ods')
        and lower(relname) = lower('t_diff')
    ));

select privilege_type, identity_name, identity_type, admin_option
from svv_relation_privileges
where lower(namespace_name) = lower('ods')
and lower(relation_name) = lower('t_diff');

commit;

begin;

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 3 claimed' where mark = '<id> 2 claimed';

drop table "redshift"."ods"."t_diff";

alter table "redshift"."ods"."_elt_t_hist_ceb19449_next_d_id" rename to "t_diff";

commit;

create table "redshift"."ods"."_elt_t_hist_ceb19449_next_t_id" ("id" integer, "title" character varying(20), "price" numeric(12,2), "valid_from" timestamp without time zone, "valid_to" timestamp without time zone, "sold" date) diststyle key distkey ("id") compound sortkey (valid_to);

commit;

begin;

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 4 claimed' where mark = '<id> 3 claimed';

insert into "redshift"."ods"."_elt_t_hist_ceb19449_next_t_id" select "id", collate(cast("title" as character varying(20)), 'case_sensitive'), cast("price" as numeric(12,2)), "valid_from", "valid_to", cast(null as date) from "redshift"."ods"."t_hist";

commit;

select 1 from pg_user where usename = current_user and usesuper;

select distinct
cast(v.oid as bigint) as id, nspname, relname, pg_get_viewdef(v.oid) as definition,
nullif(pg_get_userbyid(relowner), current_user) as owner_name
from pg_depend
inner join pg_rewrite on pg_rewrite.oid = objid
inner join pg_class as v on v.oid = ev_class and v.oid <> refobjid
inner join pg_namespace on pg_namespace.oid = relnamespace
where refobjid in ((
        select pg_class.oid
        from pg_class
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where
        lower(nspname) = lower('ods')
        and lower(relname) = lower('t_hist')
    ));

select privilege_type, identity_name, identity_type, admin_option
from svv_relation_privileges
where lower(namespace_name) = lower('ods')
and lower(relation_name) = lower('t_hist');

commit;

begin;

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 5 claimed' where mark = '<id> 4 claimed';

drop table "redshift"."ods"."t_hist";

alter table "redshift"."ods"."_elt_t_hist_ceb19449_next_t_id" rename to "t_hist";

commit;

alter table "redshift"."ods"."t_diff" add "sold" date;

commit;

begin;

lock "redshift"."ods"."_elt_t_hist_ceb19449_lock";

update "redshift"."ods"."_elt_t_hist_ceb19449_lock" set mark = '<id> 6 done' where mark = '<id> 5 claimed';

update "redshift"."ods"."t_hist"
set valid_to = cast('2024-01-03 00:00:00' as timestamp without time zone)
from _elt_work_1 as incoming
where incoming.indicator in ('C', 'D')
and "t_hist".valid_to = cast('2999-12-31' as timestamp without time zone)
and incoming."id" = "t_hist"."id";

insert into "redshift"."ods"."t_hist" ("id", "title", "price", "sold", valid_from, valid_to)
select "id", "title", "price", "sold", cast('2024-01-03 00:00:00' as timestamp without time zone), cast('2999-12-31' as timestamp without time zone)
from _elt_work_1
where indicator in ('N', 'C');

delete from "redshift"."ods"."t_diff";

insert into "redshift"."ods"."t_diff" ("id", "title", "price", "sold", indicator, valid_from)
select "id", "title", "price", "sold", indicator, valid_from
from _elt_work_1
where indicator in ('N', 'C', 'D');

insert into "redshift"."ods"."elt_loads" (load_number, as_of, seconds, recorded_at, format_version, batch, relation, status, key_columns, load_mode, schema_changes, message, column_state, rows_new, rows_changed, rows_deleted, rows_identical)
select 3, cast('2024-01-03 00:00:00' as timestamp without time zone), 0, cast('<now>' as timestamp without time zone), 1, '<id>', 'ods.t_hist', 'loaded', '["id"]', 'full', 'Column title changed from character varying(9) to character varying(20) in the history.
Column price changed from integer to numeric(12,2) in the history.
Column sold was added as date.', 'Column title changed from character varying(9) to character varying(20) in the history. Column price changed from integer to numeric(12,2) in the history. Column sold was added as date. The table is rebuilt for that, from its config and with the grants that this user can see.', '{"first_load": 1, "versions_before": 0, "adopted_at": null, "key_since": null, "kind": "ods_history", "model": "t_hist", "source_table": null, "changed_until": "2024-01-03T00:00:00", "skip_when": null, "columns": {"id": {"roles": ["key"], "source": "id", "type": "integer", "place": 0, "since": 1}, "title": {"roles": [], "source": "title", "type": "character varying(20)", "place": 1, "since": 1}, "price": {"roles": [], "source": "price", "type": "numeric(9,2)", "place": 2, "since": 1}, "sold": {"roles": [], "source": "sold", "type": "date", "place": 3, "since": 3}}, "deleted_when": null, "deleted_when_since": 1}', 0, 1, 0, 1;

commit;

commit;
