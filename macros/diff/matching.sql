{#
    Tests whether a row has a match in another table. That is an EXISTS, or a left join on a
    warehouse that rejects a NULL-safe correlated subquery. So each test has two parts: `join`,
    which goes at the end of the FROM clause, and the condition `found`.
#}
{# `rows` has the key of the row `kept`. Two matches in one FROM clause need an `alias` each. #}
{% macro has_key_in(key, rows, kept="kept", alias="_elt_keys") %}
    {% if elt_dbt.warehouse_facts().joins_for_exists %}
        {% set ours, theirs = elt_dbt.identity_of(key, kept), elt_dbt.identity_of(
            key, "incoming"
        ) %}
        {{ return(elt_dbt.has_forms_in(ours, theirs, rows ~ " as incoming", alias)) }}
    {% endif %}
    {% set found %}
        exists (
            select 1
            from {{ rows }} as incoming
            where {{ elt_dbt.rows_agree(key, "incoming", kept, joining=true) }}
        )
    {% endset %}
    {{ return({"join": "", "found": found}) }}
{% endmacro %}

{# The expressions `ours` agree with `theirs` in one of `rows`. The join repeats no row. #}
{% macro has_forms_in(ours, theirs, rows, alias="_elt_keys") %}
    {% if not elt_dbt.warehouse_facts().joins_for_exists %}
        {{ return(elt_dbt.match_by_exists(rows, elt_dbt.forms_agree(ours, theirs, true))) }}
    {% endif %}
    {% set values, names = ["1 as _elt_found"], [] %}
    {% for form in theirs %}
        {% do values.append(form ~ " as _elt_form_" ~ loop.index) %}
        {% do names.append(alias ~ "._elt_form_" ~ loop.index) %}
    {% endfor %}
    {% set keys = "select distinct {} from {}".format(values | join(", "), rows) %}
    {{ return(elt_dbt.match_by_join(keys, alias, elt_dbt.forms_agree(ours, names, true))) }}
{% endmacro %}

{#
    Some row of `rows` meets `condition`. This join repeats a row with several matches, so use only
    `not found`.
#}
{% macro match_in(rows, alias, condition) %}
    {% if not elt_dbt.warehouse_facts().joins_for_exists %}
        {{ return(elt_dbt.match_by_exists(rows ~ " as " ~ alias, condition)) }}
    {% endif %}
    {% set marked = "select {1}.*, 1 as _elt_found from {0} as {1}".format(rows, alias) %}
    {{ return(elt_dbt.match_by_join(marked, alias, condition)) }}
{% endmacro %}

{% macro match_by_exists(rows, condition) %}
    {{
        return(
            {"join": "", "found": "exists (select 1 from {} where {})".format(rows, condition)}
        )
    }}
{% endmacro %}

{% macro match_by_join(select, alias, condition) %}
    {% set join = "\nleft join ({}) as {}\non {}\n".format(select, alias, condition) %}
    {{ return({"join": join, "found": "(" ~ alias ~ "._elt_found is not null)"}) }}
{% endmacro %}

{# The rows of `rows` whose key is (or is not) in `keys`. `kept` is the alias of `rows`. #}
{% macro rows_by_key_sql(rows, key, keys, kept="kept", is_in=true) %}
    {% set match = elt_dbt.has_key_in(key, keys, kept) %}
    {% set columns = kept ~ ".*" if match.join else "*" %}
    {% set condition = match.found if is_in else "not " ~ match.found %}
    {{ return("select {} from {}{} where {}".format(columns, rows, match.join, condition)) }}
{% endmacro %}

{% macro delete_by_key_sql(table, key, keys) %}
    {% set kept = elt_dbt.bare_name(table) %}
    {% if elt_dbt.warehouse_facts().joins_for_exists %}
        {% set same_key = elt_dbt.rows_agree(key, "incoming", kept, joining=true) %}
        {{ return("delete from {} using {} as incoming where {}".format(table, keys, same_key)) }}
    {% endif %}
    {{
        return(
            "delete from {} where {}".format(table, elt_dbt.has_key_in(key, keys, kept).found)
        )
    }}
{% endmacro %}
