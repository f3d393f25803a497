{#
    The steps of map_columns. This one finds the target table, which must exist unless dbt is only
    compiling.
#}
{% macro mapped_table() %}
    {% set path = elt_dbt.resolve_target(model)[0] %}
    {% set table, hint = elt_dbt.find_table(path) if path else (none, "") %}
    {% if not table and not elt_dbt.is_only_compiling() %}
        {% do exceptions.raise_compiler_error(
            "map_columns reads the columns of elt_target, and {} does not exist. Create it before this model starts, or correct elt_target.{}".format(
                model.config.meta.get("elt_target"), hint
            )
        ) %}
    {% endif %}
    {{ return(table) }}
{% endmacro %}

{% macro input_columns(inputs) %}
    {% if inputs is not mapping or inputs.values() | select("string") | list %}
        {% do exceptions.raise_compiler_error(
            "map_columns takes its inputs as a mapping of each alias to its ref() or source()."
        ) %}
    {% endif %}
    {% set columns = {} %}
    {% for alias, relation in inputs.items() %}
        {% if relation.is_cte %}
            {% do exceptions.raise_compiler_error(
                "map_columns cannot read the columns of "
                ~ alias
                ~ ", which is ephemeral. Make it a view."
            ) %}
        {% endif %}
        {% do columns.update(
            {
                alias: elt_dbt.select_columns("select * from " ~ relation.render())
                | map(attribute="name")
                | list
            }
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# The SQL for each target column that has an expression, or an input column of the same name. #}
{% macro match_columns(table, inputs, expressions) %}
    {% set names = (
        elt_dbt.select_columns("select * from " ~ table) | map(attribute="name") | list
    ) %}
    {% set stated, values, unmapped, ambiguous = (
        elt_dbt.stated_columns(table, names, expressions),
        {},
        [],
        [],
    ) %}
    {% for name in names %}
        {% set offers = [] %}
        {% for alias, columns in inputs.items() if name not in stated and elt_dbt.find_name(name, columns) %}
            {% do offers.append(
                alias ~ "." ~ elt_dbt.quote_name(elt_dbt.find_name(name, columns))
            ) %}
        {% endfor %}
        {% if offers[1:] %} {% do ambiguous.append(name ~ " (" ~ offers | join(" or ") ~ ")") %}
        {% elif offers %} {% do values.update({name: offers[0]}) %}
        {% elif name not in stated %} {% do unmapped.append(name) %}
        {% elif stated[name] is not none %}
            {% do values.update({name: stated[name] ~ ("\n" if "--" in stated[name] | string)}) %}
        {% endif %}
    {% endfor %}
    {% if unmapped %}
        {% do log(
            "{}: No input has these columns of {}, so they are left as they are: {}.".format(
                model.name, table.identifier, unmapped | join(", ")
            ),
            info=true,
        ) %}
    {% endif %}
    {% if ambiguous or not values %}
        {% do exceptions.raise_compiler_error(
            "These columns of {} are ambiguous: {}. Give each an expression in map_columns.".format(
                table.identifier, ambiguous | join(", ")
            )
            if ambiguous
            else "No column of "
            ~ table.identifier
            ~ " is mapped. Check the inputs of map_columns, or give expressions."
        ) %}
    {% endif %}
    {{ return(values) }}
{% endmacro %}

{% macro stated_columns(table, names, expressions) %}
    {% set pairs, stated = elt_dbt.pair_names(expressions | list, names), {} %}
    {% for name, expression in expressions.items() %}
        {% if name not in pairs %}
            {% do exceptions.raise_compiler_error(
                "map_columns has an expression for {}, and {} has no such column. The nearest is {}.".format(
                    name, table.identifier, elt_dbt.nearest_name(name, names)
                )
            ) %}
        {% endif %}
        {% do stated.update({pairs[name]: expression}) %}
    {% endfor %}
    {{ return(stated) }}
{% endmacro %}

{# Tests the expressions one at a time, because a warehouse's error rarely names the column. #}
{% macro probe_expressions(inputs, expressions) %}
    {% set tables = [] %}
    {% for alias, relation in inputs.items() %}
        {% do tables.append(relation.render() ~ " as " ~ alias) %}
    {% endfor %}
    {% for name, expression in expressions.items() if expression is not none %}
        {% do try_or_compiler_error(
            "The expression for column {} is not valid: {}. It may use the inputs {}; dbt's log has the warehouse's reason.".format(
                name, expression, inputs | join(", ")
            ),
            elt_dbt.fetch_rows,
            "select {}\n as probed from {} where 1 = 0".format(
                expression, tables | join(" cross join ")
            ),
        ) %}
    {% endfor %}
{% endmacro %}
