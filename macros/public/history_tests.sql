{% test one_open_row_per_key(model, key=none) %}
    {% set identity = elt_dbt.tested_key(model, key) %}
    select *
    from
        (
            select versions.*, count(*) over (partition by {{ identity }}) as _elt_open_rows
            from {{ elt_dbt.current(model) }} as versions
        ) as counted
    where _elt_open_rows > 1
{% endtest %}

{% test no_overlapping_versions(model, key=none) %}
    select *
    from ({{ elt_dbt.with_next_start_sql(model, elt_dbt.tested_key(model, key)) }}) as ordered
    where
        valid_from is null
        or valid_to is null
        or valid_from >= valid_to
        or valid_to > _elt_next_from
{% endtest %}
