{# Checks that refuse a load which would make the history wrong. #}
{% macro check_time(request, stored) %}
    {% set as_of, is_feed = request.as_of, request.settings.load == "events" %}
    {% if not request.checks_time %} {{ return(none) }}
    {% elif as_of > request.started %} {% do elt_dbt.refuse(request, "future_time") %}
    {% elif stored.last and as_of < stored.last.as_of and not stored.upstream_undo %}
        {% do elt_dbt.refuse(request, "earlier_time", stored.last.as_of) %}
    {# The audit can be lost or belong to another target, so the history is asked too. #}
    {% elif stored.last_change and not is_feed and as_of <= stored.last_change %}
        {% if stored.log_marks and stored.last_change > request.started %}
            {% do elt_dbt.refuse(request, "feed_ahead", stored.last_change) %}
        {% endif %}
        {% do elt_dbt.refuse(request, "history_ahead", stored.last_change) %}
    {% endif %}
{% endmacro %}

{#
    For plain dbt, in the on-run-start hook. The runner gives its own warning, since it knows which
    sources are live.
#}
{% macro warn_of_past_as_of() %}
    {% set as_of = elt_dbt.run_as_of() if execute and elt_dbt.load_is_selected() else none %}
    {% if as_of and (elt_dbt.utc_now() - as_of).days %}
        {% set warning = "Warning: elt_as_of is {} UTC, more than a day ago, and dates the rows that the sources hold now. A scheduler should not set it, and not catch up." %}
        {% do log(warning.format(as_of), info=true) %}
    {% endif %}
    {{ return("") }}
{% endmacro %}

{% macro check_open_rows(request, key, open_rows) %}
    {% if not open_rows %} {{ return(none) }} {% endif %}
    {% set rows = "(" ~ elt_dbt.window_input(request, open_rows) ~ ")" %}
    {% set examples = elt_dbt.describe_duplicates(rows, key) %}
    {% if examples %} {% do elt_dbt.refuse(request, "open_rows_clash", examples) %} {% endif %}
{% endmacro %}

{#
    Applies max_deleted. An incremental load that detects deletes passes `open_count`, because its
    counts leave out the rows that it did not read.
#}
{% macro check_deletes(request, plan, counts, open_count=none) %}
    {% set is_guarded = request.settings.load == "full" or open_count is not none %}
    {% set limit = request.settings.max_deleted %}
    {% if not counts.deleted or limit == 1 or not is_guarded or elt_dbt.is_on(
        "elt_allow_deletes"
    ) %}
        {{ return(none) }}
    {% endif %}
    {% set open_rows = open_count or counts.changed + counts.deleted + counts.identical %}
    {#
        When a key's hashing changes, or a keyless table gains or loses a column, every row is
        deleted and added again. Only the difference counts as lost then.
    #}
    {% set replaces = elt_dbt.hashing_of_landing().get("rekeys") or (
        not plan.key and plan.schema_changes
    ) %}
    {% set lost = counts.deleted - (counts.new if replaces else 0) %}
    {# Rows that an erasure removed from the landing were in the source, so they still count. #}
    {% set erased = var("_elt_erased", {}).get(model.name, 0) %}
    {% if counts.deleted == open_rows and not counts.new and not erased %}
        {% do elt_dbt.refuse(request, "empty_source", elt_dbt.counted(open_rows, "open row")) %}
    {% elif lost >= 100 and lost / (open_rows + erased) > limit %}
        {% do elt_dbt.refuse(request, "many_deletes", counts.deleted, open_rows, limit) %}
    {% endif %}
{% endmacro %}

{#
    With a lock table there is no transaction that keeps the source's columns from changing during
    the load.
#}
{% macro check_source_unchanged(request, plan) %}
    {% if elt_dbt.select_columns(request.select) != plan.source_columns %}
        {% do elt_dbt.refuse(request, "source_changed") %}
    {% elif request.landing and elt_dbt.staged_landing(request.stage) != request.landing %}
        {% do elt_dbt.refuse(request, "came_between") %}
    {% endif %}
{% endmacro %}

{% macro is_on(variable) %}
    {{ return(var(variable, false) | lower in ["true", "1", "yes"]) }}
{% endmacro %}
