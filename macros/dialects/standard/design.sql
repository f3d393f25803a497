{#
    `spec`: the table for which a dialect chooses a physical design.
    - relation: the table.
    - noun: what messages call it.
    - overwrites: whether its rows are changed in place, so that it has no valid_to.
    - columns: its data columns.
    - own_columns: the columns that we add.
    - key: the key's columns.
    - updated: the names of the columns that a load may change in an existing row.
    - index_on: that setting.
    - renamed: that setting, since a config may name a column by an earlier name.
    - reserved: the names that a data column cannot have.
    - problems: what the warehouse forbids in the model's config. The dialect adds to this list.
#}
{% macro new_spec() %}
    {% set fields = {
        "relation": none,
        "noun": none,
        "overwrites": false,
        "columns": [],
        "own_columns": [],
        "key": [],
        "updated": [],
        "index_on": [],
        "renamed": {},
        "reserved": [],
        "problems": [],
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{% macro default__table_design(spec) %} {{ return({}) }} {% endmacro %}

{# The columns that a setting of the config names. #}
{% macro design_columns(spec, setting, names) %}
    {% set columns = [] %}
    {% for written in ([names] if names is string else names) %}
        {% set name = modules.re.sub('^["[](.*)["\\]]$', "\\1", written | trim) %}
        {% set column = elt_dbt.design_column(spec, name) %}
        {% if column %} {% do columns.append(column) %}
        {% else %}
            {% set problem = "{} names {}, which is not a column of the {}" %}
            {% do spec.problems.append(problem.format(setting, name, spec.noun)) %}
        {% endif %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro design_column(spec, name) %}
    {% for column in spec.own_columns if column.name | lower == name | lower %}
        {{ return(column) }}
    {% endfor %}
    {{ return(elt_dbt.named_column(spec.columns, name, spec.renamed, spec.reserved)) }}
{% endmacro %}

{% macro forbid_columns(spec, setting, columns) %}
    {% for column in columns %}
        {% set problem = "{} cannot use {}, which is {}" %}
        {% do spec.problems.append(problem.format(setting, column.name, column.type.name)) %}
    {% endfor %}
{% endmacro %}

{# The key, if it is one column with values enough to spread a table evenly; else none. #}
{% macro spreading_key(spec) %}
    {% set families = ["integer", "decimal", "text", "uuid"] %}
    {% set spreads = spec.key | length == 1 and spec.key[0].type.family in families %}
    {{ return(spec.key[0] if spreads else none) }}
{% endmacro %}

{# The columns of each index that `index_on` asks for, by the index's name. #}
{% macro wanted_indexes(spec) %}
    {% set indexes = {} %}
    {% for subject in spec.index_on if (spec.key if subject == "key" else not spec.overwrites) %}
        {% set columns = (
            spec.key if subject == "key" else [elt_dbt.design_column(spec, "valid_to")]
        ) %}
        {% do indexes.update({elt_dbt.index_name(spec, columns): columns}) %}
    {% endfor %}
    {{ return(indexes) }}
{% endmacro %}

{% macro index_name(spec, columns) %}
    {% set purpose = "on_" ~ local_md5(elt_dbt.column_list(columns))[:8] %}
    {{ return(elt_dbt.service_table(spec.relation, purpose).identifier) }}
{% endmacro %}
