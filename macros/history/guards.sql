{# Checks that a history, its audit and its model still belong together. #}
{#
    Two source tables can get the same generated name. So a stub records its source table, unless
    the user chose the name, and a history of another table is refused.
#}
{% macro check_source_table(request, stored) %}
    {% set ours, theirs = request.settings.source_table, stored.last and stored.last.get(
        "source_table"
    ) %}
    {% if ours and theirs and stored.versions and theirs not in [ours, elt_dbt.parent_name()] %}
        {% do elt_dbt.refuse(
            request, "other_source", theirs, ours, model.name.removesuffix("_hist")
        ) %}
    {% endif %}
{% endmacro %}

{# The one source table or model that this model reads, or none. #}
{% macro parent_name() %}
    {% set names = (
        model.sources
        | map("join", ".")
        | list + model.refs
        | map(attribute="name")
        | list
    ) %}
    {{ return(names[0] if names | length == 1 else none) }}
{% endmacro %}

{#
    A history that was restored from a backup without its audit lacks changes that only a full load
    would bring back. So does one whose latest rows were deleted by hand. Refuses the load, or
    returns notes.
#}
{% macro check_history_is_current(request, stored) %}
    {% set settings, lacking = request.settings, stored.last and elt_dbt.lacking_loads_sql(
        request, stored
    ) %}
    {% set lacking = lacking and elt_dbt.lacking_loads_sql(
        request, elt_dbt.after_rewrites(request, stored)
    ) %}
    {#
        An emptied history reads its whole source again. That is the best we can do, unless the lake
        has the deltas.
    #}
    {% set is_anew = (
        not stored.versions
        and settings.load == "incremental"
        and (settings.watermark or not settings.staged)
    ) %}
    {% if not lacking %} {{ return([]) }}
    {% elif settings.load == "full" or is_anew or elt_dbt.is_on("elt_allow_gaps") %}
        {% set note = "The history lacked the latest changes that elt_loads records. elt-dbt verify says which." %}
        {{ return([note]) }}
    {% endif %}
    {% set name = elt_dbt.text_literal(elt_dbt.audit_name(request.audited)) %}
    {% set statement = "delete from {} where relation = {} and {}".format(
        elt_dbt.audit_relation(), name, lacking
    ) %}
    {% do elt_dbt.refuse(request, "history_behind", model.name, statement) %}
{% endmacro %}

{# A condition that selects the audited loads whose changes the history lacks, or none. #}
{% macro lacking_loads_sql(request, stored) %}
    {% set was_feed, is_feed = (
        stored.last.load_mode == "events",
        request.settings.load == "events",
    ) %}
    {% set is_log_behind = was_feed and stored.last_logged < (
        stored.last.get("last_logged") or 0
    ) %}
    {% set audited = stored.last.get("changed_until") %}
    {% if is_log_behind and (is_feed or stored.log_marks) %}
        {{ return("load_number > " ~ stored.last_logged) }}
    {#
        A feed rebuilds an emptied history from its log, and any empty history may start as a feed.
    #}
    {% elif audited and not stored.last_change and not is_feed %} {{ return("load_number > 0") }}
    {% elif was_feed or not stored.last_change %} {{ return(none) }}
    {% endif %}
    {% set is_behind = audited and stored.last_change < elt_dbt.parse_time(audited) %}
    {% if not is_behind %} {{ return(none) }} {% endif %}
    {{ return("as_of > " ~ elt_dbt.time_literal(elt_dbt.time_reached(request, stored))) }}
{% endmacro %}

{#
    The as-of time of the load that made the last change. A captured load dates its changes before
    that time.
#}
{% macro time_reached(request, stored) %}
    {% set select %}
        select min(as_of) as as_of, min(case when load_mode = 'capture' then as_of end) as captured
        from {{ request.audit }} as loads
        where relation = {{ elt_dbt.text_literal(elt_dbt.audit_name(request.audited)) }}
            and status = 'loaded' and as_of >= {{ elt_dbt.time_literal(stored.last_change) }}
    {% endset %}
    {% set next = elt_dbt.fetch_rows(select)[0] %}
    {{
        return(
            next.captured if next.captured and next.captured == next.as_of else stored.last_change
        )
    }}
{% endmacro %}

{#
    The runner passes what elt.yml now excludes, in case the stub is out of date: some columns, or
    the whole table.
#}
{% macro check_forbidden(request, plan) %}
    {% set forbidden = var("_elt_forbidden", {}).get(model.name, []) %}
    {% if forbidden is string %}
        {% do elt_dbt.refuse(request, "outdated_stub", forbidden) %}
    {% endif %}
    {% set stored_names = (
        plan.columns | selectattr("source") | map(attribute="source.name") | list
    ) %}
    {% for name in elt_dbt.pair_names(forbidden, stored_names).values() %}
        {% do elt_dbt.refuse(request, "forbidden_column", name) %}
    {% endfor %}
{% endmacro %}
