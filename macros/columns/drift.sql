{# The plan with sentences that say how the source's columns differ from the last load's. #}
{% macro with_drift(request, stored, plan) %}
    {% set changes, notes = [], [] %}
    {% if (stored.tables.target or stored.tables.log) and not stored.is_blank %}
        {% do changes.extend(
            elt_dbt.column_changes(request.materialization, plan.columns, stored.last)
        ) %}
    {% endif %}
    {% if not stored.last %} {{ return(dict(plan, schema_changes=changes)) }} {% endif %}

    {% set places, moves = elt_dbt.source_places(plan), [] %}
    {% for column in plan.columns if column.source and column.last and column.last.source %}
        {% do moves.append((places[column.source.name], column.last.place)) %}
    {% endfor %}
    {% set earlier_order = moves | sort | map("last") | list %}
    {% if earlier_order != earlier_order | sort %}
        {% do changes.append("The source's columns are in another order.") %}
    {% endif %}
    {% if plan.key_changed %}
        {% set names = plan.key | map(attribute="name") | join(", ") %}
        {% do changes.append("The key is now " ~ (names or "the whole row") ~ ".") %}
    {% endif %}
    {% set has_text_key = plan.key | selectattr("type.family", "eq", "text") | list %}
    {% if plan.key_retyped and has_text_key and request.settings.load == "incremental" and not elt_dbt.detects_deletes(
        request
    ) %}
        {% do notes.append(
            "A key that the new type spells differently stays open until a full load."
        ) %}
    {% endif %}
    {{ return(dict(plan, schema_changes=changes, notes=notes)) }}
{% endmacro %}

{% macro column_changes(materialization, columns, has_last_load) %}
    {% set sentences, noun, overwrites = [], materialization.noun, materialization.overwrites %}
    {% for column in columns %}
        {% set source, old, last, type = column.source, column.stored, column.last, column.type %}
        {% set was_read, changes = last and last.source, [] %}
        {% if not old %} {% do changes.append("was added as " ~ type.name) %}
        {% elif old.name != column.name %} {% do changes.append("was renamed from " ~ old.name) %}
        {% elif source and last and last.is_caught_up %}
            {% do changes.append("was renamed from " ~ last.was) %}
        {% elif not source and (was_read or not last) %}
            {% set rows = "the rows that are loaded" if overwrites else "new versions" %}
            {% do changes.append("is not read from the source, so " ~ rows ~ " hold NULL") %}
        {% elif source and has_last_load and not was_read %}
            {% do changes.append(
                "is back in the source" if last else "was added as " ~ type.name
            ) %}
        {% elif source and was_read and source.name != last.source %}
            {% set change = "was spelled {}, and the {} keeps {}" %}
            {% do changes.append(change.format(last.source, noun, column.name)) %}
        {% endif %}
        {% if old and old.declared != type.name %}
            {% set zone = ", with old values taken as UTC" if type.family == "instant" != old.type.family %}
            {% do changes.append(
                "changed from {} to {} in the {}".format(old.declared, type.name, noun)
                ~ zone
            ) %}
        {% elif source and was_read and source.type.name != last.type %}
            {% set change = "is now {} in the source, and the {} keeps {}" %}
            {% do changes.append(change.format(source.declared, noun, type.name)) %}
        {% endif %}
        {% for change in changes %}
            {% do sentences.append("Column " ~ (source or column).name ~ " " ~ change ~ ".") %}
        {% endfor %}
    {% endfor %}
    {{ return(sentences) }}
{% endmacro %}

{% macro source_places(plan) %}
    {% set names = plan.source_columns | map(attribute="name") | list %}
    {{ return(dict(zip(names, range(names | length)))) }}
{% endmacro %}
