{#
    The input of a dimension that is fed from a history. Returns the SQL of the versions that need
    work, and a work table of their keys, or none if those are all the keys.
#}
{% macro input_versions(request, stored, plan, members) %}
    {% set rows = elt_dbt.source_rows_sql(request, plan) %}
    {% set cannot_join = plan.columns | selectattr("type.no_full_join") | list %}
    {% if not stored.versions or cannot_join or elt_dbt.role_moved(plan.columns, "type1_columns") %}
        {{ return((rows, none)) }}
    {% endif %}
    {% if stored.dimension.complete_from %}
        {# Without this, every key that was ever pruned would be derived again in each load. #}
        {% set is_unpruned = elt_dbt.is_after_sql("valid_to", stored.dimension.complete_from) %}
        {% set members = "select * from ({}) as members where {}".format(members, is_unpruned) %}
    {% endif %}
    {#
        The input is read twice, and may change in between. That is safe, because all versions of a
        key are compared within one of the two reads.
    #}
    {% set keys = elt_dbt.work_table(
        request, elt_dbt.changed_keys_sql(request, plan, rows, members)
    ) %}
    {{ return((elt_dbt.rows_by_key_sql("(" ~ rows ~ ") as kept", plan.key, keys), keys)) }}
{% endmacro %}

{% macro input_date(request, plan, name) %}
    {% set found = elt_dbt.find_name(name, plan.source_columns | map(attribute="name") | list) %}
    {% set source = plan.source_columns | selectattr("name", "eq", found) | first %}
    {% if not source or source.type.family not in ["date", "timestamp", "instant"] %}
        {% do elt_dbt.refuse(request, "undated_input", name) %}
    {% endif %}
    {{ return({"source": source}) }}
{% endmacro %}

{#
    The keys that have changed. A key is unchanged, as most are, if its input versions and its rows
    in the dimension match one to one.
#}
{% macro changed_keys_sql(request, plan, rows, members) %}
    {% set columns = plan.columns | selectattr("source") | reject("in", plan.key) | list %}
    {% set is_first = "kept._elt_version = 1" %}
    {% set start = elt_dbt.start_sql(request.settings, "incoming._elt_changed_at", is_first) %}
    select
        {% for column in plan.key -%}
            case
                when incoming._elt_deleted is null
                then kept.{{ column.quoted }}
                else incoming.{{ column.quoted }}
            end as {{ column.quoted }}{{ "," if not loop.last }}
        {% endfor -%}
    from ({{ rows }}) as incoming
    full join
        ({{ members }}) as kept
        on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
        and incoming._elt_ended_at = kept.valid_to
    where
        case
            when
                incoming._elt_deleted + kept._elt_deleted = 0
                and kept.valid_from = {{ start }}
                and {{ elt_dbt.rows_agree(columns, "incoming", "kept") }}
            then 0
            else 1
        end
        = 1
{% endmacro %}

{# How many of the unchanged keys have an open version. #}
{% macro count_unchanged(plan, members, changed_keys) %}
    {% if not changed_keys %} {{ return(0) }} {% endif %}
    {% set is_changed = elt_dbt.has_key_in(plan.key, changed_keys) %}
    {% set rows = "({}) as kept{} where not {}".format(
        elt_dbt.live_members_sql(members), is_changed.join, is_changed.found
    ) %}
    {{ return(elt_dbt.count_where(rows, {"total": "1 = 1"}).total) }}
{% endmacro %}

{#
    Duplicate keys in an input that looks like a history get their own refusal, which suggests
    elt_from_history.
#}
{% macro refuse_history_as_input(request, plan, examples) %}
    {% if "src_valid_to" in plan.columns | map(attribute="name") | map("lower") %}
        {% do elt_dbt.refuse(request, "clashing_versions", examples) %}
    {% endif %}
{% endmacro %}
