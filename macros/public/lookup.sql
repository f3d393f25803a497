{# A join and not a scalar subquery, which the cloud warehouses cannot correlate on a range. #}
{% macro lookup(facts, dimension, key=none, time=none, name=none) -%}
    {%- set rows = facts if facts is string else elt_dbt.as_subquery(facts) -%}
    {%- if not elt_dbt.can_read_inputs("lookup") -%}
        {{ return("/* joined to the dimension once that is built */ " ~ rows) }}
    {%- endif -%}
    {%- set relation = dimension -%}
    {%- set found = elt_dbt.describe_dimension(relation.render(), elt_dbt.node_of(relation)) -%}
    {#-
        The key comes first, so that it keeps its name where a warehouse renames duplicate columns.
    -#}
    (
        select
            coalesce(_elt_members._elt_key, {{ elt_dbt.unknown_key() }})
            as {{ elt_dbt.quote_name(elt_dbt.catalog_name(name) if name else found.surrogate.name) }},
            facts.*
        from
            {{ rows }} as facts
            {{ elt_dbt.join_members_sql(found, elt_dbt.fact_keys(found, key), time) }}
    )
{%- endmacro %}
