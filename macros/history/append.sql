{# `load: append`: each dated file's rows are added, and no version is closed. #}
{% macro check_append_settings(request, settings) %}
    {% if not settings.staged %} {% do elt_dbt.refuse(request, "appends_undated") %} {% endif %}
    {% for name in ["deleted_when", "detect_deletes", "changed_at", "watermark"] %}
        {% if settings[name] is not none and name not in settings.optional %}
            {% do elt_dbt.refuse(request, "not_for_append", name) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{#
    Without a key, no row can match an earlier row, so each file is compared as if it were a first
    load.
#}
{% macro compare_appended(request, stored, plan, open_rows) %}
    {% if not request.checks_time %}
        {{ return(elt_dbt.compare_appended_again(request, stored, plan, open_rows)) }}
    {% endif %}
    {% set result = elt_dbt.compare_rows(request, plan, open_rows if plan.key else none) %}
    {% if result.counts.changed %}
        {% set changed = "(select * from " ~ result.diff ~ " where indicator= 'C')" %}
        {% set found = elt_dbt.first_keys(changed, plan.key, 5) %}
        {% set examples = found.examples | map(attribute="words") | list %}
        {% do elt_dbt.refuse(request, "appended_key", elt_dbt.some_of(examples, found.total)) %}
    {% endif %}
    {{ return(result) }}
{% endmacro %}

{# For verify and adopt, which ask whether the history has a file's rows. #}
{% macro compare_appended_again(request, stored, plan, open_rows) %}
    {% set last = stored.last or {"as_of": stored.last_change} %}
    {% if plan.key or not open_rows %} {{ return(elt_dbt.compare_rows(request, plan, open_rows)) }}
    {% elif request.as_of == last.as_of and last.load_mode == "append" and last.landing %}
        {#
            The file must equal what its own load added. An identical row from another file does not
            count.
        #}
        {% set added = open_rows ~ " and valid_from= " ~ elt_dbt.time_literal(request.as_of) %}
        {% set as_full = dict(request, settings=dict(request.settings, load="full")) %}
        {{ return(elt_dbt.compare_rows(as_full, plan, added)) }}
    {% endif %}
    {% set is_waiting = request.as_of > last.as_of %}
    {{ return(elt_dbt.compare_rows(request, plan, none if is_waiting else open_rows)) }}
{% endmacro %}
