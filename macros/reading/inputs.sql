{# Helpers for the public macros that generate SQL from the columns of their inputs. #}
{#
    Whether the inputs' columns can be read. They cannot while dbt parses, or compiles before the
    inputs are built.
#}
{% macro can_read_inputs(caller_name) %}
    {% if execute and "nodes" not in graph %}
        {% do exceptions.raise_compiler_error(
            "A unit test hides the inputs' columns and settings from {0}. Give elt_dbt.{0} a subquery under the test's overrides.".format(
                caller_name
            )
        ) %}
    {% endif %}
    {{ return(elt_dbt.can_describe_inputs()) }}
{% endmacro %}

{# A placeholder that is deliberately invalid SQL, so that running it cannot give a wrong result. #}
{% macro unbuilt_sql(caller_name) %}
    {{ return("(/* " ~ caller_name ~ " follows once its inputs are built */)") }}
{% endmacro %}

{#
    Describes a relation or subquery that has versions: its `rows`, which need an alias, its `label`
    for messages, all `columns` by name, the `data` columns among them, and the SQL for each
    version's `start` and `end` in UTC.
#}
{% macro describe_versions(input, caller_name) %}
    {% set text = input | trim if input is string else input.render() if input.render else "" %}
    {% set label = "The subquery given to " ~ caller_name if text.startswith("(") else text %}
    {% if "__dbt__cte__" in text or not (text.startswith("(") or "." in text) %}
        {% do exceptions.raise_compiler_error(
            "{} cannot read the columns of {}. Give it the ref() of a table or view, or a subquery in brackets that reads no CTE and no ephemeral model.".format(
                caller_name, text | truncate(80) or input
            )
        ) %}
    {% endif %}
    {% set columns, times = elt_dbt.comparable_columns(text ~ " as versions"), {} %}
    {% for name in ["valid_from", "valid_to"] %}
        {% set column = columns.get(elt_dbt.find_name(name, columns | list)) %}
        {% if not column or column.type.family not in ["date", "timestamp", "instant"] %}
            {% do exceptions.raise_compiler_error(
                "{} has no timestamp {}, which {} needs. Give it a history, or select that column too.".format(
                    label, name, caller_name
                )
            ) %}
        {% endif %}
        {% do times.update({name: elt_dbt.read_as(column, elt_dbt.standard_type("timestamp"))}) %}
    {% endfor %}
    {% set described = {
        "rows": text if text.startswith("(") else elt_dbt.as_subquery(input),
        "label": label,
        "columns": columns,
        "data": elt_dbt.data_columns(columns.values() | list, times | list),
        "start": times.valid_from,
        "end": times.valid_to,
    } %}
    {{ return(described) }}
{% endmacro %}

{#
    Replaces dbt's own SQL for a relation, which under --empty may have an alias, or a LIMIT that
    the warehouse does not support.
#}
{% macro as_subquery(relation) %}
    {% set rows = relation.render() ~ " where 1 = 0" if relation.limit == 0 else relation %}
    {{ return("(select * from " ~ rows ~ ")") }}
{% endmacro %}

{# A relation as it is, or a subquery with the alias that some warehouses ask for. #}
{% macro with_alias(input) %}
    {{
        return(
            input ~ " as _elt_versions"
            if input is string and input.rstrip().endswith(")")
            else input
        )
    }}
{% endmacro %}

{# The first of these names that another one repeats in any letter case, or none. #}
{% macro repeated_name(names) %}
    {% set folded = names | map("lower") | list %}
    {% for name in names if folded.count(name | lower) > 1 %} {{ return(name) }} {% endfor %}
    {{ return(none) }}
{% endmacro %}
