{# The model that builds a relation. #}
{% macro node_of(relation) %}
    {% set place = (relation.database, relation.schema, relation.identifier) %}
    {#
        The caller's own inputs come first, since under --defer two models may point to the same
        relation.
    #}
    {% for id in model.depends_on.nodes + graph.nodes | list if id in graph.nodes %}
        {% set node = graph.nodes[id] %}
        {% if node.resource_type == "model" and place in elt_dbt.places_of(node) %}
            {{ return(node) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# Where a node's ref() may point: into this target and, under --defer, into the other. #}
{% macro places_of(node) %}
    {% set places = [] %}
    {% for table in [node, node.get("defer_relation")] if table %}
        {% do places.append((table.database, table.schema, table.alias)) %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}

{# The facts' SQL for each column of the natural key. #}
{% macro fact_keys(built, key) %}
    {% set values = [key] if key is string else key or built.key | map(attribute="quoted") | list %}
    {% if values is mapping or values | length != built.key | length %}
        {% do exceptions.raise_compiler_error(
            "The key of lookup must be a list with the facts' column for each of: "
            ~ built.key
            | map(attribute="name")
            | join(", ") ~ "."
        ) %}
    {% endif %}
    {{ return(values) }}
{% endmacro %}

{# The dimension's columns get _elt_ names, so that the facts' columns need no qualifier. #}
{% macro join_members_sql(built, values, time) %}
    left join
        (
            select
                {% for column in built.key -%}
                    {{ elt_dbt.read_as(column, elt_dbt.joining_type(column.type)) }}
                    as _elt_part_{{ loop.index }},
                {% endfor -%}
                {% if built.is_versioned -%}
                    valid_from as _elt_from, valid_to as _elt_to,
                {% endif -%}
                {{ built.surrogate.quoted }} as _elt_key
            from {{ built.members }} as members
        ) as _elt_members
        on {% for column, value in zip(built.key, values) %}
            {% set type = elt_dbt.joining_type(column.type) %}
            {{ "and" if not loop.first }}
            {{
                elt_dbt.values_agree(
                    type,
                    elt_dbt.cast_exactly("(" ~ value ~ ")", type, type),
                    "_elt_part_" ~ loop.index,
                    joining=true,
                )
            }}
            {% if type.family in ["integer", "decimal"] and not type.scale %}
                {#
                    This type is too wide to gain decimal places, so the cast has rounded any
                    fraction.
                #}
                {% set number = "cast(({}) as {})".format(value, elt_dbt.warehouse_facts().float) %}
                and coalesce({{ number }} - floor({{ number }}), 0) = 0
            {% endif %}
        {% endfor %}
        {% if built.is_versioned and time is none %} and _elt_to = {{ elt_dbt.open_end() }}
        {% elif built.is_versioned %}
            {% set moment = elt_dbt.moment_sql(time) %}
            and _elt_from <= {{ moment }}
            and {{ moment }} < _elt_to
        {% endif %}
{% endmacro %}

{# A fact's key may be of a wider type than the dimension's, and must not be cut or rounded to match. #}
{% macro joining_type(type) %}
    {% if type.family == "text" %} {{ return(elt_dbt.standard_type("text")) }}
    {% elif type.family in ["integer", "decimal"] and type.digits <= 28 and type.scale <= 10 %}
        {{ return(elt_dbt.type_facts(elt_dbt.warehouse_facts().decimal | format(38, 10))) }}
    {% endif %}
    {{ return(type) }}
{% endmacro %}
