{# Rows that share an identity: the key or, in a change feed, the key and the time. #}
{% macro count_repeats_sql(work, identity) %}
    select count(*) as total
    from
        (
            select 1 as one
            from {{ work }}
            group by {{ elt_dbt.identity_of(identity) | join(", ") }}
            having count(*) > 1
        ) as repeated
{% endmacro %}

{# For the select list of an aggregate over `work`. A single value needs no second scan. #}
{% macro any_repeats_sql(work, identity) %}
    {% set values = elt_dbt.identity_of(identity) %}
    {% if values | length > 1 %}
        {{ return("(" ~ elt_dbt.count_repeats_sql(work, identity) ~ ")") }}
    {% endif %}
    {% set surplus = (
        "{0}(*) - {0}(distinct {1}) - coalesce(max(case when {1} is null then 1 end), 0)"
    ) %}
    {{ return(surplus.format(elt_dbt.warehouse_facts().count, values[0])) }}
{% endmacro %}

{% macro has_repeats(work, identity) %}
    {{ return(elt_dbt.fetch_rows(elt_dbt.count_repeats_sql(work, identity))[0].total > 0) }}
{% endmacro %}

{# A work table with one row per identity. Refuses if nothing says which row that is. #}
{% macro settle_repeats(load, work, identity, own_columns) %}
    {% set ranked %}
        select candidates.*, rank() over ({{ elt_dbt.precedence_sql(load, identity) }}) as _elt_place
        from {{ work }} as candidates
    {% endset %}
    {% set contenders = elt_dbt.distinct_rows_sql(
        "select * from (" ~ ranked ~ ") as ranked where _elt_place = 1",
        load.columns + own_columns,
    ) %}
    {% set settled = elt_dbt.work_table(load, contenders) %}
    {% set clashes = elt_dbt.describe_repeats(settled, identity) %}
    {% if clashes %} {% do elt_dbt.refuse_clashes(load, clashes) %} {% endif %}

    {% set left_out = elt_dbt.fetch_rows(
        "select (select {0}(*) from {1}) - {0}(*) as total from {2}".format(
            elt_dbt.warehouse_facts().count, work, settled
        )
    )[0].total %}
    {% set reason = (
        "identical to another or outranked in " ~ load.dedupe_by.source.name
        if load.dedupe_by
        else "identical to another"
    ) %}
    {% do load.notes.append(
        "Left out "
        ~ elt_dbt.counted(left_out | int, "duplicate row")
        ~ ", "
        ~ reason
        ~ "."
    ) %}
    {{ return(settled) }}
{% endmacro %}

{% macro precedence_sql(load, identity) %}
    partition by {{ elt_dbt.identity_of(identity) | join(", ") }}
    order by
        {% if load.dedupe_by %} case when _elt_rank is null then 1 else 0 end, _elt_rank desc
        {% else %} {{ elt_dbt.identity_of(identity) | first }}  {# all tie, but some warehouses need an order #}
        {% endif %}
{% endmacro %}

{# SELECT DISTINCT would compare by collation, and fails on a type with no equality. #}
{% macro distinct_rows_sql(rows, columns) %}
    {% set identity = elt_dbt.identity_of(columns) %}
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

{# The first few identities that stand on several rows, in words; or none. #}
{% macro describe_repeats(rows, identity) %}
    {% set found, examples = elt_dbt.first_keys(rows, identity, 5, least=2), [] %}
    {% for example in found.examples %}
        {% do examples.append(example.words ~ " (" ~ example.copies ~ " rows)") %}
    {% endfor %}
    {{ return(elt_dbt.some_of(examples, found.total) or none) }}
{% endmacro %}

{% macro refuse_clashes(load, clashes) %}
    {% set shared = "key and time" if load.changed_at else "key" %}
    {% if load.dedupe_by %}
        {% do elt_dbt.refuse(load, "tied_rows", shared, load.dedupe_by.source.name, clashes) %}
    {% elif load.kind.explain_clashes %} {% do load.kind.explain_clashes(load, clashes) %}
    {% endif %}
    {% do elt_dbt.refuse(load, "clashing_rows", shared, clashes) %}
{% endmacro %}
