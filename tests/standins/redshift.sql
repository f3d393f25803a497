alter database redshift set default_transaction_isolation = serializable;
alter database redshift set extra_float_digits = 0;
set search_path = vendor;

create function refuse(message text) returns void language plpgsql as $$ begin raise '%', message; end $$;
create function "collate"(anyelement, text) returns anyelement language sql immutable as 'select $1';
create function convert_timezone(text, text, timestamp) returns timestamp language sql stable
    as 'select ($3 at time zone $1) at time zone $2';
create function getdate() returns timestamp language sql as 'select localtimestamp(0)';
create function format_encoding(integer) returns text language sql as $$ select 'lzo' $$;
create function from_hex(text) returns bytea language sql immutable as $$ select decode($1, 'hex') $$;
create function to_hex(bytea) returns text language sql immutable as $$ select encode($1, 'hex') $$;
create domain super as jsonb;
create domain "binary varying(64000)" as bytea;
create function json_parse(text) returns super language sql immutable as 'select $1::jsonb';
create function json_serialize(jsonb) returns text language sql immutable as 'select $1::text';
create function type_name(oid, integer) returns text language sql stable
    as $$ select trim('"' from replace(format_type($1, $2), 'vendor.', '')) $$;
create function pg_get_late_binding_view_cols() returns setof record language plpgsql as 'begin end';

-- A distribution key is recorded as a check constraint named distkey, which is always true.
create function is_distkey(oid, smallint) returns boolean language sql stable
    as $$ select count(*) > 0 from pg_constraint where (conrelid, conname, conkey[1]) = ($1, 'distkey', $2) $$;

create function unenforce_keys() returns event_trigger language plpgsql security definer as $$ begin
    update pg_index set indisunique = false
    where indexrelid in (select objid from pg_event_trigger_ddl_commands() where object_type = 'index');
end $$;
create event trigger unenforce_keys on ddl_command_end when tag in ('CREATE TABLE') execute function unenforce_keys();

create function forbid_rewrite() returns event_trigger language plpgsql
    as $$ begin raise 'Only the size of a VARCHAR can be altered'; end $$;
create event trigger forbid_rewrite on table_rewrite execute function forbid_rewrite();

create view svv_all_schemas as
    select current_database() as database_name, nspname as schema_name from pg_namespace;
create view svv_all_tables as
    select current_database() as database_name, nspname as schema_name, relname as table_name,
        obj_description(pg_class.oid, 'pg_class') as remarks
    from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
    where relkind in ('r', 'v');
create view svv_all_columns as
    select current_database() as database_name, nspname as schema_name, relname as table_name,
        attname as column_name, attnum as ordinal_position, col_description(attrelid, attnum) as remarks,
        case when attnotnull then 'NO' else 'YES' end as is_nullable
    from pg_attribute
    inner join pg_class on pg_class.oid = attrelid
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where attnum > 0 and not attisdropped;
create view svv_external_columns as
    select ''::name as schemaname, ''::name as tablename, ''::name as columnname,
        '' as external_type, 0 as columnnum
    where false;
create view svv_relation_privileges as
    select nspname as namespace_name, relname as relation_name, privilege_type,
        coalesce(rolname, 'public') as identity_name, is_grantable as admin_option,
        case when rolname is null then 'public' else 'user' end as identity_type
    from pg_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    cross join aclexplode(relacl)
    left join pg_roles on pg_roles.oid = grantee
    where grantee <> relowner;

-- These roles imitate Redshift's role sys:secadmin and its permission ACCESS SYSTEM TABLE.
create role "sys:secadmin";
create role "access system table";
create view svv_user_grants as
    select pg_get_userbyid(member) as user_name, pg_get_userbyid(roleid) as role_name from pg_auth_members;
create view svv_column_privileges as
    select nspname as namespace_name, relname as relation_name
    from pg_attribute
    inner join pg_class on pg_class.oid = attrelid
    inner join pg_namespace on pg_namespace.oid = relnamespace
    cross join aclexplode(attacl)
    where pg_get_userbyid(grantee) = current_user or pg_has_role('access system table', 'member');
create view svv_rls_relation as
    select nspname as relschema, relname, 't'::text as is_rls_on
    from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
    where relrowsecurity and pg_has_role('sys:secadmin', 'member');
create table masks (policy text, relation oid, name text, grantee text, priority integer, expression text);
create view svv_attached_masking_policy as
    select policy as policy_name, nspname as schema_name, relname as table_name, grantee, priority
    from masks
    inner join pg_class on pg_class.oid = relation
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where pg_has_role('sys:secadmin', 'member');
grant select on all tables in schema vendor to public;

-- As on Redshift, svv_table_info needs a grant, and leaves out empty tables.
create function count_rows(relation regclass, out total bigint) language plpgsql stable security definer
    as $$ begin execute 'select count(*) from ' || relation into total; end $$;
create view svv_table_info as
    select current_database() as "database", nspname as "schema", relname as "table",
        count_rows(pg_class.oid) as estimated_visible_rows
    from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
    where case when relkind = 'r' and nspname !~ '^(pg_|inf|vendor)' then pg_relation_size(pg_class.oid) > 0 end;
