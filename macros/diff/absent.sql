{#
    `detect_deletes`: an incremental load that also reads every key of its source. Each open key
    that the source lacks is added to the incoming rows as a delete, so the usual diff applies.
#}
{# For a stage, its landing decides, so that a rebuild does not depend on today's setting. #}
{% macro detects_deletes(request) %}
    {% set settings = request.settings %}
    {% set has_keys = not settings.staged or elt_dbt.has_bare_keys(request) %}
    {{ return(settings.load == "incremental" and settings.detect_deletes and has_keys) }}
{% endmacro %}

{# Whether the stage has a row with only the key for each row that is behind the watermark. #}
{% macro has_bare_keys(request) %}
    {{ return(request.landing and request.landing.settings.get("detect_deletes")) }}
{% endmacro %}

{# If all rows must be read anyway, the load becomes a full one. #}
{% macro with_detected_deletes(request, plan) %}
    {% if not elt_dbt.detects_deletes(request) %} {{ return(request) }}
    {% elif not request.landing and plan.last_watermark is none %}
        {{ return(dict(request, settings=dict(request.settings, load="full"))) }}
    {# A filter would drop the bare keys, whose other columns are NULL. #}
    {% elif request.landing and not elt_dbt.selects_whole_stage(request) %}
        {% do elt_dbt.refuse(request, "keys_by_query") %}
    {% endif %}
    {{ return(request) }}
{% endmacro %}

{# One statement reads both the rows and the keys, so they are from the same moment. #}
{% macro with_absent_sql(request, plan, source_rows, open_rows) %}
    {% set keys, kept = elt_dbt.source_keys_sql(request, plan), "(" ~ open_rows ~ ") as kept" %}
    select *
    from ({{ source_rows }}) as recent
    union all
    select
        {% for column in plan.columns -%}
            {{ column.quoted if "key" in column.roles else elt_dbt.read_as(none, column.type) }},
        {% endfor -%}
        {% for column in [plan.dedupe_by, plan.watermark] if column -%} null, {% endfor -%}
        1
    from ({{ elt_dbt.rows_by_key_sql(kept, plan.key, "(" ~ keys ~ ")", is_in=false) }}) as gone
{% endmacro %}

{#
    The source's keys. A skipped row counts as absent, as in a full load. A bare key has no values
    to test, so it is kept.
#}
{% macro source_keys_sql(request, plan, condition=none) %}
    select
        {% for column in plan.key -%}
            {{ elt_dbt.read_as(column.source, column.type) }} as {{ column.quoted }}
            {{- "," if not loop.last }}
        {% endfor %}
    from ({{ "\n" ~ elt_dbt.nestable(request.select) ~ "\n" }}) as source_rows
    {% if condition %} where {{ condition }}
    {% elif request.settings.skip_when %}
        where
            {{ elt_dbt.condition_sql(request, plan, "skip_when") }} = 0
            {% if request.landing %} or _elt_key_only = 1
            {% endif %}
    {% endif %}
{% endmacro %}

{# Applies max_deleted, and returns notes. #}
{% macro check_detected_deletes(request, plan, diff, counts, open_rows) %}
    {% set select = "select (select {0}(*) from ({1}) as kept) as open_count, {0}(*) as key_count from ({2}) as source_keys" %}
    {% set count, keys = elt_dbt.warehouse_facts().count, elt_dbt.source_keys_sql(request, plan) %}
    {% set found = elt_dbt.fetch_rows(select.format(count, open_rows, keys))[0] %}
    {% do elt_dbt.check_deletes(request, plan, counts, found.open_count | int) %}
    {# Rows that met either condition are rightly absent, and their keys alone cannot show that. #}
    {% if request.settings.deleted_when or request.settings.skip_when %} {{ return([]) }}
    {% elif found.key_count <= found.open_count + counts.new - counts.deleted %} {{ return([]) }}
    {% endif %}
    {{ return(elt_dbt.missed_key_notes(request, plan, diff, open_rows)) }}
{% endmacro %}

{# Warns of rows that arrived with an old watermark. Such a row is never read, but its key is. #}
{% macro missed_key_notes(request, plan, diff, open_rows) %}
    {% if request.landing %} {% set is_behind = "_elt_key_only = 1" %}
    {% else %}
        {% set source = plan.watermark.source %}
        {% set lookback = elt_dbt.read_lookback(request, source) %}
        {% set bound = elt_dbt.lower_bound_sql(source, plan.last_watermark, lookback) %}
        {% set is_behind = source.quoted ~ " < " ~ bound %}
    {% endif %}
    {% set missed = elt_dbt.source_keys_sql(request, plan, is_behind) %}
    {% set missed = elt_dbt.rows_by_key_sql(
        "(" ~ missed ~ ") as kept", plan.key, "(" ~ open_rows ~ ")", is_in=false
    ) %}
    {% set missed = elt_dbt.rows_by_key_sql(
        "(" ~ missed ~ ") as kept", plan.key, diff, is_in=false
    ) %}
    {% set found = elt_dbt.first_keys(elt_dbt.work_table(request, missed), plan.key, 3) %}
    {% if not found.total %} {{ return([]) }} {% endif %}
    {% set note = "The {} lacks {} that the source has behind the watermark: {}. Run with --full (in dbt, the var elt_full: true) to catch up, and raise lookback if rows come late." %}
    {% set examples = elt_dbt.some_of(
        found.examples | map(attribute="words") | list, found.total
    ) %}
    {% set keys = elt_dbt.counted(found.total, "key") %}
    {{ return([note.format(request.materialization.noun, keys, examples)]) }}
{% endmacro %}
