{% macro time_literal(time) %}
    {{ return("cast('" ~ time ~ "' as " ~ elt_dbt.warehouse_facts().timestamp ~ ")") }}
{% endmacro %}

{# The valid_to of every open version. #}
{% macro open_end() %} {{ return(elt_dbt.time_literal("2999-12-31")) }} {% endmacro %}

{# A condition in brackets: the column is after `time`. It is always true if `time` is none. #}
{% macro is_after_sql(column, time) %}
    {{ return("({} > {})".format(column, elt_dbt.time_literal(time)) if time else "(1 = 1)") }}
{% endmacro %}

{# An ISO date or time as UTC without a zone. A var that looks like a date arrives as one. #}
{% macro parse_time(value) %}
    {% set hint = "is not an ISO date or time. Write it like 2024-01-31 or 2024-01-31T18:00:00Z." %}
    {% set text = value | string | trim | upper | replace("Z", "+00:00") %}
    {% set parse = modules.datetime.datetime.fromisoformat %}
    {% set time = try_or_compiler_error("'{}' {}".format(value, hint), parse, text) %}
    {{ return((time.astimezone(modules.pytz.utc) if time.tzinfo else time).replace(tzinfo=none)) }}
{% endmacro %}

{% macro utc_now() %}
    {{ return(modules.datetime.datetime.now(modules.pytz.utc).replace(tzinfo=none)) }}
{% endmacro %}

{#
    SQL for a time that the user gave, in UTC whatever the connection's zone. Text that is not an
    ISO date or time is taken as SQL. Its type cannot be looked up, since it may refer to an outer
    query.
#}
{% macro moment_sql(time) %}
    {% set text = time | string | trim %}
    {# A warehouse would read a quoted time as one without a zone, and drop its offset. #}
    {% set quoted = "'[0-9]{4}(-[0-9]{2}){2}([ T][0-9]{2}:[0-9:.]+ ?(Z|[-+][0-9]{2}(:?[0-9]{2})?)?)?'$" %}
    {% if modules.re.match("[0-9]{4}-[0-9]|" ~ quoted, text) %}
        {{ return(elt_dbt.time_literal(elt_dbt.parse_time(text.strip("'")))) }}
    {% endif %}
    {{ return(elt_dbt.warehouse_facts().to_utc.format("(" ~ text ~ ")")) }}
{% endmacro %}
