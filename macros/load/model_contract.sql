{#
    Checks a model's `contract`. A breach is only a warning in the load's message, because the
    changes that a refused load would have recorded could be lost for good.
#}
{% macro with_contract_warnings(request, stored, plan, result) %}
    {% set has_table = request.materialization.owns_tables and (plan or stored.tables.target) %}
    {% if not (has_table and model.config.contract and model.config.contract.enforced) %}
        {{ return(result) }}
    {% endif %}
    {# The graph has the types as the user wrote them. In `model`, the adapter has added sizes. #}
    {% set node, notes = graph.nodes[model.unique_id], [] %}
    {% set columns = elt_dbt.select_columns("select * from " ~ request.target) %}
    {% set breaches = elt_dbt.contract_breaches(node.columns, columns) %}
    {% if breaches %}
        {% do notes.append(
            "Warning: the model's contract does not hold: {}. Update the contract, or the model and its source.".format(
                breaches | join("; ")
            )
        ) %}
    {% endif %}
    {% set constraints = node.columns.values() | sum(
        attribute="constraints", start=node.constraints
    ) %}
    {% if constraints | selectattr("warn_unsupported") | list %}
        {% do notes.append(
            "Warning: the contract's constraints are not applied to a {}. Use data tests, and remove them or set warn_unsupported: false.".format(
                request.materialization.noun
            )
        ) %}
    {% endif %}
    {{ return(dict(result, notes=result.notes + notes)) }}
{% endmacro %}

{#
    How a table's `columns` differ from the `promised` ones, in words. Our `_elt_` columns are
    ignored.
#}
{% macro contract_breaches(promised, columns) %}
    {% set types = dict(
        zip(columns | map(attribute="name"), columns | map(attribute="type.name"))
    ) %}
    {% set pairs, breaches = elt_dbt.pair_names(promised | list, types | list), [] %}
    {% set missing = promised | reject("in", pairs) | join(", ") %}
    {% if missing %} {% do breaches.append("the table lacks " ~ missing) %} {% endif %}
    {% set extra = [] %}
    {% for name in types if name not in pairs.values() and not name.lower().startswith("_elt_") %}
        {% do extra.append(name) %}
    {% endfor %}
    {% if extra %} {% do breaches.append("the contract lacks " ~ extra | join(", ")) %} {% endif %}
    {% for name, column in promised.items() if name in pairs %}
        {% set type = types[pairs[name]] %}
        {% if not column.data_type %} {% do breaches.append(name ~ " has no data_type") %}
        {% elif not elt_dbt.names_same_type(column.data_type, type) %}
            {% do breaches.append("{} is {}, not {}".format(name, type, column.data_type)) %}
        {% endif %}
    {% endfor %}
    {{ return(breaches) }}
{% endmacro %}

{#
    Compares two type names as text, since a cast to a misspelt type would fail the load. Sizes are
    compared only if both names have them.
#}
{% macro names_same_type(one, other) %}
    {% set synonyms, read = elt_dbt.type_synonyms(), [] %}
    {% for name in [one, other] %}
        {% set base, sizes = elt_dbt.split_type(name | lower) %}
        {% set element = base.partition("[")[0].split() | join(" ") %}
        {% set usual, usual_sizes = elt_dbt.split_type(synonyms.get(element, element)) %}
        {% set sizes = sizes + [0] if usual == "decimal" and sizes | length == 1 else sizes %}
        {% do read.append({"base": (usual, base.count("[")), "sizes": sizes or usual_sizes}) %}
    {% endfor %}
    {% set stated = read | map(attribute="sizes") | select | list %}
    {{
        return(
            read[0].base == read[1].base
            and stated | first | default([]) == stated | last | default([])
        )
    }}
{% endmacro %}
