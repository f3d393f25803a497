{% macro join_over_time(left, right, on, how="inner", left_columns=none, right_columns=none) %}
    {% if not elt_dbt.can_read_inputs("join_over_time") %}
        {{ return(elt_dbt.unbuilt_sql("join_over_time")) }}
    {% elif how not in ["inner", "left"] %}
        {% do exceptions.raise_compiler_error(
            "join_over_time has no join named " ~ how ~ ". Make how inner or left."
        ) %}
    {% endif %}
    {% set left = elt_dbt.describe_versions(left, "join_over_time") %}
    {% set right = elt_dbt.describe_versions(right, "join_over_time") %}
    {% set left_key, right_key = elt_dbt.join_keys(left, right, on) %}
    {% set ours = elt_dbt.joined_columns(left, "left", left_columns) %}
    {% set theirs = elt_dbt.joined_columns(right, "right", right_columns, omitted=right_key) %}
    {% do elt_dbt.check_joined_names(ours + theirs) %}

    {% set forms = elt_dbt.form_names(left_key) %}
    {% set versions = elt_dbt.side_sql(left, left_key, ours) %}
    {% set matches = elt_dbt.side_sql(right, right_key, theirs, required=right_key) %}
    {% set sliced = elt_dbt.sliced_sql(matches, forms, theirs, with_gaps=how == "left") %}
    {% set rows = elt_dbt.shared_times_sql(versions, sliced, forms, ours + theirs, how == "left") %}
    {{ return("(" ~ elt_dbt.merged_timeline_sql(rows, ours + theirs) ~ ")") }}
{% endmacro %}
