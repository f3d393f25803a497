{% macro synapse__attached_policies(relation) %}
    {% set id = elt_dbt.synapse_object_id(relation) %}
    {% set select %}
        select 'column permissions' as kind from sys.database_permissions where class = 1 and major_id = {{ id }} and minor_id > 0
        union all
        select 'grants to principals that this user cannot see'
        from sys.database_permissions as p
        left join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
        where p.class = 1 and p.major_id = {{ id }} and grantee.name is null
        union all
        select 'data masking' from sys.columns where object_id = {{ id }} and is_masked = 1
        union all
        select 'row-level security' from sys.security_predicates where target_object_id = {{ id }}
    {% endset %}
    {{ return(elt_dbt.fetch_rows(select) | map(attribute="kind") | list) }}
{% endmacro %}

{% macro synapse__create_successor(relation, successor, definitions, design) %}
    {% do elt_dbt.create_table(successor, definitions, design) %}
    {% do elt_dbt.synapse_copy_grants(relation, successor) %}
{% endmacro %}

{# CTAS needs no transaction: no load reads a successor, and the token is checked after it is filled. #}
{% macro synapse__copy_to_successor(relation, successor, columns, design) %}
    {% if elt_dbt.synapse_permissions(relation) | selectattr("state", "eq", "D") | list %}
        {# A DENY must be there before the rows, or a grant on the schema would show them. #}
        {{ return(elt_dbt.default__copy_to_successor(relation, successor, columns, design)) }}
    {% endif %}
    {% set values = [] %}
    {% for column in columns %}
        {# Without a cast, a column would keep its NOT NULL. #}
        {% do values.append(
            "cast({} as {}) as {}".format(column.value, column.type.name, column.quoted)
        ) %}
    {% endfor %}
    {% set create = "create table {} {} as select {} from {}" %}
    {% do elt_dbt.run_sql(
        create.format(successor, design.options, values | join(", "), relation)
    ) %}
    {% do elt_dbt.synapse_copy_grants(relation, successor) %}
    {{ return([]) }}
{% endmacro %}

{% macro synapse_permissions(relation) %}
    {% set select %}
        select p.state, p.permission_name, grantee.name
        from sys.database_permissions as p
        inner join sys.database_principals as grantee on grantee.principal_id = p.grantee_principal_id
        where p.class = 1 and p.major_id = {{ elt_dbt.synapse_object_id(relation) }}
    {% endset %}
    {{ return(elt_dbt.fetch_rows(select)) }}
{% endmacro %}

{% macro synapse_copy_grants(relation, successor) %}
    {% set templates = {
        "G": "grant {} on {} to {}",
        "W": "grant {} on {} to {} with grant option",
        "D": "deny {} on {} to {}",
    } %}
    {% for row in elt_dbt.synapse_permissions(relation) %}
        {% do elt_dbt.run_sql(
            templates[row.state].format(
                row.permission_name, successor, elt_dbt.quote_name(row.name)
            )
        ) %}
    {% endfor %}
{% endmacro %}

{# The name that the old table has during a swap. It always exists under this name or its own. #}
{% macro synapse_retired(relation) %}
    {{ return(elt_dbt.service_table(relation, "retired")) }}
{% endmacro %}

{% macro synapse_rename_sql(old, new) %}
    {{ return("rename object " ~ old ~ " to " ~ elt_dbt.bare_name(new)) }}
{% endmacro %}

{#
    A swap is two renames, which cannot share a transaction. If the second fails, the first is
    reversed.
#}
{% macro synapse__swap_tables(relation, successor) %}
    {% set retired = elt_dbt.synapse_retired(relation) %}
    {% set batch %}
        declare @failure nvarchar(4000);
        {{ elt_dbt.synapse_rename_sql(relation, retired) }};
        begin try
            {{ elt_dbt.synapse_rename_sql(successor, relation) }};
        end try
        begin catch
            set @failure = error_message();
            {{ elt_dbt.synapse_rename_sql(retired, relation) }};
        end catch;
        select @failure as failure;
    {% endset %}
    {% set failure = elt_dbt.fetch_rows(batch)[0].failure %}
    {% if failure %} {% do exceptions.raise_database_error(failure) %} {% endif %}
    {% do elt_dbt.synapse_finish_swap(relation, is_done=true) %}
    {{ return([]) }}
{% endmacro %}

{% macro synapse_finish_swap(relation, is_done) %}
    {% set retired = elt_dbt.synapse_retired(relation) %}
    {% if is_done %}
        {# Checks again in the same batch, in case another load is between its two renames. #}
        {% set drop = "if {} is not null and {} is not null drop table {}" %}
        {% do elt_dbt.run_sql(
            drop.format(
                elt_dbt.synapse_object_id(relation),
                elt_dbt.synapse_object_id(retired),
                retired,
            )
        ) %}
    {% else %} {% do elt_dbt.run_sql(elt_dbt.synapse_rename_sql(retired, relation)) %}
    {% endif %}
{% endmacro %}
