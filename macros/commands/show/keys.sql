{#
    The keys to try, in order, for the versions from `start` on. The current key may not have been
    unique before it was chosen. The key that was in use at `end` comes first, and the empty key,
    which stands for the whole row, comes last.
#}
{% macro keys_to_try(stored, plan, start=none, end=none) %}
    {% set keys = [plan.key | map(attribute="name") | list] %}
    {% set since = stored.last.key_since if stored.last %}
    {% if not since or (start and start >= elt_dbt.parse_time(since)) %}
        {{ return(keys) }}
    {% endif %}
    {% set names, held = plan.columns | map(attribute="name") | list, [] %}
    {% for row in elt_dbt.loads_in_effect([stored.relations.target])[0].loads %}
        {% set key = [] %}
        {% for name, record in row.state.columns.items() if "key" in (record.roles or []) %}
            {% do key.append(name) %}
        {% endfor %}
        {% do keys.append(key) %}
        {% if not end or elt_dbt.parse_time(row.as_of) <= end %}
            {% do held.append(key) %}
        {% endif %}
    {% endfor %}
    {% set usable = [] %}
    {% for key in held[:1] + keys if key and key not in usable and not key | reject("in", names) | list %}
        {% do usable.append(key) %}
    {% endfor %}
    {{ return([[]] if not end and not plan.key else usable + [[]]) }}
{% endmacro %}

{% macro with_key(plan, names) %}
    {% set columns = [] %}
    {% for column in plan.columns %}
        {% set roles = column.roles | reject("eq", "key") | list %}
        {% do columns.append(dict(column, roles=roles + ["key"] * (column.name in names))) %}
    {% endfor %}
    {% set key = columns | selectattr("name", "in", names) | list %}
    {{ return(dict(plan, columns=columns, key=key, compared=elt_dbt.compared_columns(columns))) }}
{% endmacro %}

{# The plan with only these columns and its key. #}
{% macro with_columns(plan, names) %}
    {% set kept = names + plan.key | map(attribute="name") | list %}
    {% set columns = plan.columns | selectattr("name", "in", kept) | list %}
    {{ return(dict(plan, columns=columns, compared=elt_dbt.compared_columns(columns))) }}
{% endmacro %}
