{# Runs the statements of `after:` in elt.yml, with a table of the steps in place of `placeholder`. #}
{% macro run_after(statements, placeholder, steps) %}
    {% set table = elt_dbt.steps_sql(steps) %}
    {% do elt_dbt.begin_load() %}
    {% for statement in statements %}
        {% do elt_dbt.run_sql(statement.replace(placeholder, table)) %}
    {% endfor %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}

{% macro steps_sql(steps) %}
    {% set facts, rows = elt_dbt.warehouse_facts(), [] %}
    {% set types = {
        "batch": facts.text,
        "as_of": facts.timestamp,
        "name": facts.text,
        "status": facts.text,
        "rows_new": "bigint",
        "rows_changed": "bigint",
        "rows_deleted": "bigint",
        "rows_identical": "bigint",
        "files": "bigint",
        "bytes": "bigint",
        "seconds": facts.float,
        "message": facts.text,
    } %}
    {% set text_literal = elt_dbt.dialect("text_literal") %}
    {% for step in steps or [{}] %}
        {% set values = [] %}
        {% for name, type in types.items() %}
            {% set value = step.get(name) %}
            {% do values.append(
                "cast({} as {}) as {}".format(
                    value if value is number else text_literal(value), type, name
                )
            ) %}
        {% endfor %}
        {% do rows.append("select " ~ values | join(", ")) %}
    {% endfor %}
    {% set rows = rows | join("\nunion all ") %}
    {{
        return(
            "("
            ~ (rows if steps else "select * from (" ~ rows ~ ") as no_steps where 1 = 0")
            ~ ")"
        )
    }}
{% endmacro %}
