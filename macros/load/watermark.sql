{# The source's rows at or past the watermark, unless all must be read. #}
{% macro past_watermark_sql(request, plan, rows) %}
    {% set lookback, settings = (
        elt_dbt.read_lookback(request, plan.watermark.source),
        request.settings,
    ) %}
    {# The runner has already applied the watermark when it extracted a stage's rows. #}
    {% if plan.last_watermark is none or settings.load == "full" or settings.staged %}
        {{ return(rows) }}
    {% endif %}
    {% set bound = elt_dbt.lower_bound_sql(plan.watermark.source, plan.last_watermark, lookback) %}
    {% set is_recent = "_elt_watermark >= " ~ bound ~ " or _elt_watermark is null" %}
    {% if settings.load == "incremental" and plan.dedupe_by and "watermark" not in plan.dedupe_by.roles %}
        {#
            An older row may outrank a recent one under dedupe_by, so all rows of a recent key are
            read.
        #}
        select *
        from
            (
                select
                    all_rows.*,
                    count(case when {{ is_recent }} then 1 end) over (
                        partition by {{ elt_dbt.grouping_of(plan.key) | join(", ") }}
                    ) as _elt_recent
                from ({{ elt_dbt.window_input(request, rows) }}) as all_rows
            ) as counted
        where _elt_recent > 0
    {% else %} select * from ({{ rows }}) as all_rows where {{ is_recent }}
    {% endif %}
{% endmacro %}

{% macro lower_bound_sql(source, previous, lookback) %}
    {% set type = source.type %}
    {% set value = "cast(" ~ elt_dbt.text_literal(previous) ~ " as " ~ type.name ~ ")" %}
    {% if not lookback %}
        {# The source's type may round differently from the type in which we store the value. #}
        {% set may_round = type.family == "timestamp" and source.declared != type.name %}
        {{ return("cast({} as {})".format(value, source.declared) if may_round else value) }}
    {% elif type.family not in ["date", "timestamp", "instant"] %}
        {{ return(value ~ " - " ~ lookback) }}
    {% endif %}
    {# In UTC, a day of lookback is 24 hours on every connection. #}
    {% set utc, template = elt_dbt.standard_type("timestamp"), elt_dbt.warehouse_facts().earlier %}
    {% set earlier = (
        "(" ~ template.format(elt_dbt.cast_exactly(value, type, utc), lookback) ~ ")"
    ) %}
    {{ return(elt_dbt.cast_exactly(earlier, utc, type) if type.family == "instant" else earlier) }}
{% endmacro %}

{# The last load's watermark, or none if the rows before it must be read again. #}
{% macro last_watermark(request, stored, plan) %}
    {% set must_read_all = (
        not request.uses_watermark or should_full_refresh() or stored.upstream_undo
    ) %}
    {% set is_edited = stored.dimension and stored.dimension.is_edited %}
    {% if must_read_all or is_edited or not stored.last or not stored.versions %}
        {{ return(none) }}
    {% endif %}
    {#
        The runner decides this for a stage. After a key's type has changed, its old spelling would
        count as deleted.
    #}
    {% if not request.settings.staged and (
        elt_dbt.is_on("elt_full") or plan.key_retyped and elt_dbt.detects_deletes(request)
    ) %}
        {{ return(none) }}
    {% endif %}
    {#
        Switching to or from a feed changes the role changed_at. For a stage, the runner handles
        that.
    #}
    {% set roles = ["watermark", "key", "ignore", "dedupe_by"] + (
        [] if request.settings.staged else ["changed_at"]
    ) %}
    {% for role in roles if elt_dbt.role_moved(plan.columns, role) %}
        {{ return(none) }}
    {% endfor %}
    {% set read_since = plan.columns | selectattr("source") | map(attribute="since") | list %}
    {% set is_retyped = plan.watermark.last.type != plan.watermark.source.type.name %}
    {% set is_new = stored.number in read_since + [plan.deleted_when_since] %}
    {#
        For a stage, the runner handles a new skip_when. A landing that was refused for a bad row
        must still load once that row is skipped.
    #}
    {% set skips_others = (
        not request.settings.staged
        and stored.last.get("skip_when") != request.settings.skip_when
    ) %}
    {{ return(none if is_retyped or is_new or skips_others else stored.last.watermark) }}
{% endmacro %}

{# The lookback in seconds for a time, as a literal for a number, or none. #}
{% macro read_lookback(request, source) %}
    {% set lookback = request.settings.lookback %}
    {% set is_time = source.type.family in ["date", "timestamp", "instant"] %}
    {% set is_number = source.type.family in ["integer", "decimal", "float"] %}
    {% if not (is_time or is_number or source.type.family == "text") %}
        {% do elt_dbt.refuse(request, "watermark_type", source.name, source.declared) %}
    {% endif %}
    {% if lookback is none or lookback | string == "0" %} {{ return(none) }} {% endif %}
    {% set match = modules.re.fullmatch(
        "([0-9]+(?:[.][0-9]+)?) *(?:(s|sec|second|min|minute|h|hour|d|day|w|week)s?)?",
        lookback | lower | trim,
    ) %}
    {% if match and match[2] and is_time %}
        {% set unit = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}[match[2][0]] %}
        {{ return((match[1] | float * unit) | round(method="ceil") | int) }}
    {% elif match and not match[2] and is_number %}
        {# A decimal, so that the difference may fall below what the column's type can hold. #}
        {{ return(match[1] ~ ("" if "." in match[1] else ".0")) }}
    {% endif %}
    {% do elt_dbt.refuse(request, "lookback_unit", lookback, source.name, source.declared) %}
{% endmacro %}

{# The highest value that was read into `work`, for the audit and so for the next load. #}
{% macro next_watermark(plan, work) %}
    {% if not plan.watermark %} {{ return(none) }} {% endif %}
    {% set type, text = plan.watermark.source.type, elt_dbt.standard_type("text") %}
    {% set now = elt_dbt.time_literal(elt_dbt.utc_now()) %}
    {% set select %}
        select {{ elt_dbt.cast_exactly("top_value", type, text) }} as highest
        from (select max(_elt_watermark) as top_value from {{ work }}
        {# One row dated in the future, or one NaN, would otherwise hide every later change. #}
        {% if type.family in ["date", "timestamp", "instant"] %}
            where _elt_watermark <= {{ elt_dbt.cast_exactly(now, elt_dbt.standard_type("timestamp"), type) if type.family == "instant" else now }}
        {% elif type.family in ["float", "decimal"] %}
            where {{ elt_dbt.is_smaller_sql("_elt_watermark", 308) }}
        {% endif %}
        ) as highest_read
    {% endset %}
    {% set highest = elt_dbt.fetch_rows(select)[0].highest %}
    {{ return(plan.last_watermark if highest is none else highest) }}
{% endmacro %}
