{#
    Duplicates are rows that share an identity: the key or, in a change feed, the key and the time.
    This counts them, as a number that is 0 only if there are none. `in_aggregate` asks for a value
    in the select list of an aggregate over `rows`, where one column needs no second scan.
#}
{% macro count_duplicates_sql(rows, identity, in_aggregate=false) %}
    {% set values = elt_dbt.grouping_of(identity) %}
    {% if in_aggregate and values | length == 1 %}
        {% set surplus = "{0}(*) - {0}(distinct {1}) - coalesce(max(case when {1} is null then 1 end), 0)" %}
        {{ return(surplus.format(elt_dbt.warehouse_facts().count, values[0])) }}
    {% endif %}
    {% set select %}
        select count(*) as total
        from
        (
            select 1 as one
            from {{ rows }}
            group by {{ values | join(", ") }}
            having count(*) > 1
        ) as repeated
    {% endset %}
    {{ return("(" ~ select ~ ")" if in_aggregate else select) }}
{% endmacro %}

{% macro has_duplicates(rows, identity) %}
    {{ return(elt_dbt.fetch_rows(elt_dbt.count_duplicates_sql(rows, identity))[0].total > 0) }}
{% endmacro %}

{#
    Returns a work table with one row per identity, and notes. Refuses if no setting decides between
    two rows.
#}
{% macro resolve_duplicates(request, plan, work, identity, own_columns=[]) %}
    {% set ranked %}
        select candidates.*, rank() over ({{ elt_dbt.precedence_sql(plan, identity) }}) as _elt_place
        from {{ work }} as candidates
    {% endset %}
    {% set contenders = "select * from (" ~ ranked ~ ") as ranked where _elt_place = 1" %}
    {% set resolved = elt_dbt.work_table(
        request, elt_dbt.distinct_rows_sql(contenders, plan.columns + own_columns)
    ) %}
    {% set examples = elt_dbt.describe_duplicates(resolved, identity) %}
    {% if examples %} {% do elt_dbt.refuse_duplicates(request, plan, examples) %} {% endif %}

    {% set select = "select (select {0}(*) from {1}) - {0}(*) as total from {2}" %}
    {% set found = elt_dbt.fetch_rows(
        select.format(elt_dbt.warehouse_facts().count, work, resolved)
    ) %}
    {% set left_out = elt_dbt.counted(found[0].total | int, "duplicate row") %}
    {% set outranked = " or outranked in " ~ plan.dedupe_by.source.name if plan.dedupe_by %}
    {{ return((resolved, ["Left out " ~ left_out ~ ", identical to another" ~ outranked ~ "."])) }}
{% endmacro %}

{% macro precedence_sql(plan, identity) %}
    partition by {{ elt_dbt.grouping_of(identity) | join(", ") }}
    order by
        {% if plan.dedupe_by %} case when _elt_rank is null then 1 else 0 end, _elt_rank desc
        {% else %} {{ elt_dbt.grouping_of(identity) | first }}  {# all tie, but some warehouses need an order #}
        {% endif %}
{% endmacro %}

{# SELECT DISTINCT would compare by collation, and fails on a type with no equality. #}
{% macro distinct_rows_sql(rows, columns) %}
    {% set identity = elt_dbt.grouping_of(columns) %}
    select *
    from
        (
            select
                copies.*,
                row_number() over (
                    partition by {{ identity | join(", ") }} order by {{ identity | first }}
                ) as _elt_instance
            from ({{ rows }}) as copies
        ) as numbered
    where _elt_instance = 1
{% endmacro %}

{# The first few identities that are on several rows, in words; or none. #}
{% macro describe_duplicates(rows, identity) %}
    {% set found, examples = elt_dbt.first_keys(rows, identity, 5, least=2), [] %}
    {% for example in found.examples %}
        {% do examples.append(example.words ~ " (" ~ example.copies ~ " rows)") %}
    {% endfor %}
    {{ return(elt_dbt.some_of(examples, found.total) or none) }}
{% endmacro %}

{% macro refuse_duplicates(request, plan, examples) %}
    {% set shared = "key and time" if plan.changed_at else "key" %}
    {% if plan.dedupe_by %}
        {% do elt_dbt.refuse(request, "tied_rows", shared, plan.dedupe_by.source.name, examples) %}
    {% elif request.materialization.explain_duplicates %}
        {% do request.materialization.explain_duplicates(request, plan, examples) %}
    {% endif %}
    {% set keeps_key = plan.changed_at or model.config.materialized == "dimension_t2" %}
    {% set caveat = " Once this table is loaded, another key needs another table name." %}
    {% do elt_dbt.refuse(request, "clashing_rows", shared, examples, caveat if keeps_key else "") %}
{% endmacro %}
