-- Names are stored with the case of their ASCII letters swapped, so unquoted ones fold as Snowflake's do.
create schema vendor;
set search_path = vendor;

create function swapped(text) returns text language sql immutable as $$
    select translate($1, 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ',
        'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz')
$$;
create collation "en-ci" (provider = icu, locale = 'und-u-ks-level2', deterministic = false);

create function regexp_like(text, text) returns boolean language sql immutable
    as $$ select $1 collate "C" ~ ('^(' || $2 || ')$') $$;
-- TYPEOF says INTEGER or DECIMAL for a whole number, depending on how it is stored.
create function typeof(jsonb) returns text language sql immutable as $$
    select case when $1::text ~ '^-?[0-9]+$' then 'INTEGER'
        else replace(upper(jsonb_typeof($1)), 'NUMBER', 'DECIMAL') end
$$;
create function parse_json(text) returns jsonb language sql immutable as 'select $1::jsonb';
create function to_binary(text) returns bytea language sql immutable as $$ select decode($1, 'hex') $$;
create function as_number(boolean) returns numeric language sql immutable as 'select $1::integer';
create cast (boolean as numeric) with function as_number;
create function epoch_microsecond(anyelement) returns numeric language sql immutable
    as 'select extract(epoch from $1) * 1000000';
create function epoch_microsecond(date) returns numeric language plpgsql
    as $$ begin raise 'The part epoch_microsecond is invalid for a DATE'; end $$;
create function to_timestamp_ntz(numeric, integer) returns timestamp language sql immutable
    as $$ select to_timestamp($1 / 10::numeric ^ $2) at time zone 'UTC' $$;
-- DATEADD turns a date into a timestamp without a zone.
create function dateadd(text, integer, anyelement) returns anyelement language sql stable
    as $$ select $3 + ($2 || ' ' || $1)::interval $$;
create function dateadd(text, integer, date) returns timestamp language sql stable
    as 'select dateadd($1, $2, $3::timestamp)';

-- IS NOT DISTINCT FROM, in a form that PostgreSQL can use in a full join.
create function same(anycompatible, anycompatible) returns boolean language sql immutable
    as 'select array[$1] = array[$2]';
create operator === (function = same, leftarg = anycompatible, rightarg = anycompatible);

-- A time with a zone of its own: dropping the zone keeps its clock, not the session's.
create type zoned as (clock timestamp, instant timestamptz);
create function convert_timezone(text, timestamptz) returns zoned language sql stable strict
    as 'select $2 at time zone $1, $2';
create function convert_timezone(text, text, timestamp) returns timestamp language sql stable
    as 'select ($3 at time zone $1) at time zone $2';
create function to_timestamp_ntz(zoned) returns timestamp language sql immutable as 'select $1.clock';
create function instant(zoned) returns timestamptz language sql immutable as 'select $1.instant';
create cast (zoned as timestamp) with function to_timestamp_ntz(zoned);
create cast (zoned as timestamptz) with function instant;
create function to_timestamp_tz(text, text) returns timestamptz language sql stable as 'select $1::timestamptz';

create function to_varchar(timestamp, text) returns text language sql stable
    as $$ select to_char($1, replace($2, 'FF9', 'US"000"')) $$;
create function to_varchar(date, text) returns text language sql stable as 'select to_varchar($1::timestamp, $2)';
create function to_varchar(time, text) returns text language sql stable as 'select to_varchar(current_date + $1, $2)';
create function to_varchar(zoned, text) returns text language sql stable as 'select to_varchar($1.clock, $2)';
create function to_varchar(timestamptz, text) returns text language sql stable
    as $$ select to_varchar($1 at time zone 'UTC', $2) $$;
-- Without a format, a float is rounded.
create function to_varchar(float8) returns text language sql immutable set extra_float_digits = -5 as 'select $1::text';
create function to_varchar(float8, text) returns text language sql immutable
    as $$ select trim(to_char($1, replace(translate(substr($2, 3), '0', '9'), 'EE', 'EEEE'))) $$;

-- Geospatial, VECTOR and structured values, none of which can be cast to text.
create type shape as (ewkt text);
create function to_geography(text) returns shape language sql immutable strict as $$ select 'SRID=4326;' || $1 $$;
create function to_geometry(text) returns shape language sql immutable strict as $$ select 'SRID=0;' || $1 $$;
create function st_asewkt(shape) returns text language sql immutable as 'select $1.ewkt';
create function st_asewkb(shape) returns bytea language sql stable as $$ select convert_to($1.ewkt, 'utf8') $$;
create type structured as (content jsonb);
create function to_structured(jsonb) returns structured language sql immutable strict as 'select $1';
create function content(structured) returns jsonb language sql immutable as 'select $1.content';
create cast (jsonb as structured) with function to_structured;
create cast (structured as jsonb) with function content;
create function no_text(shape) returns text language plpgsql as $$ begin raise 'invalid type for TO_VARCHAR'; end $$;
create function no_text(structured) returns text language plpgsql as $$ begin raise 'invalid type for TO_VARCHAR'; end $$;
create cast (shape as text) with function no_text(shape);
create cast (structured as text) with function no_text(structured);

create table transients (id oid);
create view tables as
    select swapped(nspname) as table_schema, swapped(relname) as table_name, pg_class.oid as id,
        case relkind when 'v' then 'VIEW' else 'BASE TABLE' end as table_type,
        obj_description(pg_class.oid, 'pg_class') as comment, null::bigint as row_count,
        case when pg_class.oid in (select id from transients) then 'YES' else 'NO' end as is_transient
    from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
    where relkind in ('r', 'v');
create view columns as
    select table_schema, table_name, swapped(attname) as column_name, attnum as ordinal_position,
        col_description(id, attnum) as comment, case when attnotnull then 'NO' else 'YES' end as is_nullable
    from tables inner join pg_attribute on attrelid = id and attnum > 0 and not attisdropped;

-- Keys and policies are only recorded.
create table keys (id oid, kind text, constraint_name text, column_name text, key_sequence bigint);
create table policies (id oid, clause text);
create function get_ddl(text, text) returns text language sql as $$
    select 'create or replace TABLE T ("MASKING POLICY" DATE)' || coalesce(string_agg(clause, ''), '')
    from policies where id = swapped($2)::regclass
$$;
