{#
    When a model's schema, database or alias changes, it starts a second table. The load warns of
    that.
#}
{# The other tables that this model has loaded. Older rows of the audit name no model. #}
{% macro former_places_sql(request) %}
    {% set name = elt_dbt.audit_name(request.audited) %}
    {% set by_model = '%"model": ' ~ tojson(model.name) ~ "%" %}
    select relation as former_place, max(recorded_at) as last_used
    from {{ request.audit }} as loads
    where
        load_number is not null
        and relation <> {{ elt_dbt.text_literal(name) }}
        and (
            relation like {{ elt_dbt.text_literal("%." ~ name.rpartition(".")[2]) }}
            or column_state like {{ elt_dbt.text_literal(by_model) }}
        )
    group by relation
{% endmacro %}

{# `rows` are those of former_places_sql. With `begins`, this load creates the second table. #}
{% macro former_place_notes(request, rows, begins) %}
    {% for row in rows | selectattr("former_place") | sort(attribute="last_used", reverse=true) %}
        {% set path = elt_dbt.read_path(row.former_place, target) %}
        {% set former = (
            path
            and not elt_dbt.is_built(row.former_place)
            and elt_dbt.find_table(path)[0]
        ) %}
        {% if former %}
            {% set note = "This {0} {1} anew in {2}, and its past is in {3}. To go on with that one, run: {4};" %}
            {% set verb, here = "begins" if begins else "would begin", elt_dbt.audit_name(
                request.audited
            ) %}
            {% set statements = elt_dbt.bring_over_sql(request, former, begins) | join("; ") %}
            {{
                return(
                    [
                        note.format(
                            request.materialization.noun, verb, here, row.former_place, statements
                        )
                    ]
                )
            }}
        {% endif %}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}

{# The same warning, for a table whose extract stopped before its load could give it. #}
{% macro report_former_place(report) %}
    {% set request = elt_dbt.with_settings(elt_dbt.new_request("ods_history", report)) %}
    {% set rows = elt_dbt.fetch_rows(elt_dbt.former_places_sql(request)) %}
    {% do report.update(notes=elt_dbt.former_place_notes(request, rows, begins=false)) %}
{% endmacro %}

{% macro is_built(audit_name) %}
    {% set identifier = audit_name.rpartition(".")[2] | lower %}
    {% for node in graph.nodes.values() if node.alias | lower == identifier %}
        {% if elt_dbt.audit_name(elt_dbt.relation_of(node)) == audit_name %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{#
    The statements that move the former table here. A second table is renamed rather than dropped,
    so that they cannot lose a version.
#}
{% macro bring_over_sql(request, former, begins) %}
    {% set table, statements = request.audited, [] %}
    {% set aside = table.incorporate(
        path={"identifier": table.identifier[:50] ~ elt_dbt.catalog_name("_second")}
    ) %}
    {% if not begins and not elt_dbt.find_name(
        table.schema, elt_dbt.schema_names(table.database)
    ) %}
        {% do statements.append(
            "create schema " ~ table.include(database=false, identifier=false)
        ) %}
    {% endif %}
    {% for old, new in ([(table, aside)] if begins else []) + [(former, table)] %}
        {% do statements.extend(elt_dbt.move_table_sql(old, new)) %}
        {% set suffix = elt_dbt.catalog_name("_log") %}
        {# A history that is about to become a feed has no log yet. #}
        {% set path = [old.database, old.schema, elt_dbt.companion(old, suffix).identifier] %}
        {% if request.settings.load == "events" and (old is not sameas former or elt_dbt.find_table(path)[0]) %}
            {% do statements.extend(
                elt_dbt.move_table_sql(
                    elt_dbt.companion(old, suffix), elt_dbt.companion(new, suffix)
                )
            ) %}
        {% endif %}
        {% do statements.append(
            "update {} set relation = {} where relation = {}".format(
                elt_dbt.audit_relation(),
                elt_dbt.text_literal(elt_dbt.audit_name(new)),
                elt_dbt.text_literal(elt_dbt.audit_name(old)),
            )
        ) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
