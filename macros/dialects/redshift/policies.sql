{#
    Redshift shows masking and row-level policies only to a security administrator, yet applies them
    to the table's owner. A rebuild by any other user may therefore copy masked or incomplete data
    without knowing it, so such a rebuild keeps the old table.
#}
{% macro redshift__attached_policies(relation) %}
    {% set schema = "lower(" ~ elt_dbt.text_literal(relation.schema) ~ ")" %}
    {% set name = "lower(" ~ elt_dbt.text_literal(relation.identifier) ~ ")" %}
    {% set select %}
        select 'column privileges' as kind
        from svv_column_privileges
        where lower(namespace_name) = {{ schema }} and lower(relation_name) = {{ name }}
        union all
        select 'masking policies'
        from svv_attached_masking_policy
        where lower(schema_name) = {{ schema }} and lower(table_name) = {{ name }}
    {% endset %}
    {% set kinds = elt_dbt.fetch_rows(select) | map(attribute="kind") | list %}
    {% set select %}
        select is_rls_on from svv_rls_relation where lower(relschema) = {{ schema }} and lower(relname) = {{ name }}
    {% endset %}
    {#
        The manual says that is_rls_on is a boolean, but clusters return text. No cast accepts both.
    #}
    {% for row in elt_dbt.fetch_rows(select) if row.is_rls_on | string | trim | lower not in ["f", "false"] %}
        {% do kinds.append("row-level security") %}
    {% endfor %}
    {{ return(kinds) }}
{% endmacro %}

{# Two statements, since only the leader node has pg_user. #}
{% macro redshift_sees_policies() %}
    {% for select in [
        "select 1 from pg_user where usename = current_user and usesuper",
        "select 1 from svv_user_grants where user_name = current_user and role_name = 'sys:secadmin'",
    ] %}
        {% if elt_dbt.fetch_rows(select) %} {{ return(true) }} {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# The tables that earlier rebuilds of this one have kept, oldest first, and the name for the next. #}
{% macro redshift_kept_tables(relation) %}
    {% set prefix, numbers, tables = elt_dbt.service_table(relation, "old_").identifier, [], [] %}
    {% set select %}
        select relname
        from pg_class
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where lower(nspname) = lower({{ elt_dbt.text_literal(relation.schema) }})
            and strpos(relname, {{ elt_dbt.text_literal(prefix) }}) = 1
    {% endset %}
    {% for row in elt_dbt.fetch_rows(select) if row.relname.removeprefix(prefix).isdigit() %}
        {% do numbers.append(row.relname.removeprefix(prefix) | int) %}
    {% endfor %}
    {% for number in numbers | sort + [(numbers + [0]) | max + 1] %}
        {% do tables.append(elt_dbt.service_table(relation, "old_" ~ number)) %}
    {% endfor %}
    {{ return((tables[:-1], tables[-1])) }}
{% endmacro %}

{#
    Also lists the tables that earlier rebuilds have kept, since an interrupted rebuild reports
    nothing.
#}
{% macro redshift__rebuild_notes(relations, rebuilt) %}
    {% set kept, keeps = [], rebuilt and not elt_dbt.redshift_sees_policies() %}
    {% for role, relation in relations.items() %}
        {% set earlier, next = elt_dbt.redshift_kept_tables(relation) %}
        {% do kept.extend(earlier + ([next] if keeps and role in rebuilt else [])) %}
    {% endfor %}
    {% if not kept %} {{ return([]) }} {% endif %}
    {% set names = "'" ~ kept | map(attribute="identifier") | join("', '") ~ "'" %}
    {% set note = (
        "A rebuild keeps the old tables, since its user cannot see whether a policy hid values from the copy."
        ~ " As a superuser or sys:secadmin, run: select table_name from svv_attached_masking_policy"
        ~ " where table_name in ({0}) union select relname from svv_rls_relation where relname in ({0});"
        ~ " If that finds nothing, run: drop table {1}; Otherwise the new tables lack those policies,"
        ~ " and may have lost values: see Policies in docs/guides/warehouses/redshift.md."
    ) %}
    {{ return([note.format(names, kept | join(", "))]) }}
{% endmacro %}
