{#
    Converts the old table's start and end to valid_from and valid_to: in UTC, with an exclusive
    end, and with 2999-12-31 for open versions.
#}
{% macro adopted_dates_sql(layout, old) %}
    {% set utc = elt_dbt.standard_type("timestamp") %}
    {% set start = elt_dbt.read_as(layout.valid_from, utc) %}
    {% set end = elt_dbt.read_as(layout.valid_to, utc) %}
    {% set after = (
        "(" ~ elt_dbt.warehouse_facts().later.format(end, old.inclusive_end) ~ ")"
        if old.inclusive_end
        else end
    ) %}
    {#
        A placeholder such as 1900-01-01 means the same in any zone, and converting it could
        overflow.
    #}
    case
        when {{ start }} <= {{ elt_dbt.time_literal("1900-01-01") }}
        then {{ start }}
        else {{ elt_dbt.in_utc_sql(start, layout.valid_from, old.timezone) }}
    end as valid_from,
    case
        when
            {{ end }} is null or {{ end }} >= {{ elt_dbt.time_literal("2999-01-01") }}
            {% if old.open_end %} or {{ end }} = {{ elt_dbt.time_literal(old.open_end) }}
            {% elif old.open_end_sql %} or {{ layout.valid_to.quoted }} = ({{ old.open_end_sql }})
            {% endif %}
        then {{ elt_dbt.open_end() }}
        else {{ elt_dbt.in_utc_sql(after, layout.valid_to, old.timezone) }}
    end as valid_to
{% endmacro %}

{% macro in_utc_sql(time, column, zone) %}
    {% if zone in [none, "UTC"] or column.type.family == "instant" %} {{ return(time) }} {% endif %}
    {{ return(elt_dbt.warehouse_facts().from_zone.format(time, elt_dbt.text_literal(zone))) }}
{% endmacro %}

{# Most adapters date a snapshot by the connection's clock, and do not store its zone. #}
{% macro check_snapshot_clock(request, table, layout, old) %}
    {% if old.timezone or layout.tool != "dbt" or layout.valid_to.type.family == "instant" %}
        {{ return(none) }}
    {% endif %}
    {% set clock = elt_dbt.fetch_rows("select " ~ snapshot_get_time() ~ " as clock")[0].clock %}
    {% set hours = (
        (clock.replace(tzinfo=none) - elt_dbt.utc_now()).total_seconds() / 900
    ) | round / 4 %}
    {% if hours %}
        {% do elt_dbt.refuse(request, "adopted_clock", table.identifier, hours) %}
    {% endif %}
{% endmacro %}

{#
    Refuses versions that have an unreadable delete flag, run backwards, lie in the future or
    overlap.
#}
{% macro check_adopted_dates(request, plan, original) %}
    {% set name, now = original.table.identifier, elt_dbt.time_literal(elt_dbt.utc_now()) %}
    {% set is_backwards = "valid_from is null or valid_from > valid_to" %}
    {% set is_future = "valid_from > {0} or valid_to > {0} and valid_to <> {1}".format(
        now, elt_dbt.open_end()
    ) %}
    {% set conditions = {
        "unflagged": "_elt_deleted is null",
        "backwards": is_backwards,
        "future": is_future,
    } %}
    {% set found = elt_dbt.count_where(original.rows, conditions) %}
    {% if found.unflagged %}
        {% set unflagged = elt_dbt.counted(found.unflagged, "row") %}
        {% do elt_dbt.refuse(request, "adopted_flag", original.deleted.name, unflagged) %}
    {% endif %}
    {% set versions = "_elt_deleted = 0 and ({})" %}
    {% set rows = elt_dbt.adopted_rows_sql(plan, original, versions.format(is_backwards)) %}
    {% set examples = found.backwards and elt_dbt.adopted_examples(plan, rows) %}
    {% if examples %}
        {% do elt_dbt.refuse(request, "adopted_backwards", name, examples) %}
    {% endif %}
    {% set rows = elt_dbt.adopted_rows_sql(plan, original, versions.format(is_future)) %}
    {% set examples = found.future and elt_dbt.adopted_examples(plan, rows) %}
    {% if examples %} {% do elt_dbt.refuse(request, "adopted_future", name, examples) %} {% endif %}
    {% if not plan.key %} {{ return(none) }} {% endif %}
    {# A version must also have ended when its key's delete marker begins. #}
    {% set rows = elt_dbt.adopted_rows_sql(
        plan, original, "_elt_deleted = 1 or valid_from < valid_to"
    ) %}
    {% set overlaps = elt_dbt.overlaps_sql("(" ~ rows ~ ")", plan.key) ~ " and _elt_deleted = 0" %}
    {% set examples = elt_dbt.adopted_examples(plan, overlaps, with_next=true) %}
    {% if examples %}
        {% do elt_dbt.refuse(request, "adopted_overlaps", name, examples) %}
    {% endif %}
{% endmacro %}

{#
    If inclusive ends were read as exclusive, every change would look like a delete followed by a
    new row.
#}
{% macro check_adopted_gaps(request, plan, original) %}
    {% set rows = elt_dbt.adopted_rows_sql(plan, original, "_elt_deleted = 0") %}
    {% set identity = elt_dbt.grouping_of(plan.key) | join(", ") %}
    {% set ordered = elt_dbt.with_next_start_sql("(" ~ rows ~ ") as versions", identity) %}
    {% set pairs = "(" ~ ordered ~ ") as ordered" %}
    {% set day_later = elt_dbt.warehouse_facts().later.format("valid_to", "day") %}
    {% set conditions = {
        "followed": "_elt_next_from is not null",
        "meeting": "_elt_next_from= valid_to",
        "near": "_elt_next_from > valid_to and _elt_next_from <= " ~ day_later,
    } %}
    {% set found = elt_dbt.count_where(pairs, conditions) %}
    {% if found.near > found.meeting and found.near * 4 >= found.followed %}
        {% set examples = elt_dbt.adopted_examples(
            plan, "select * from " ~ pairs ~ " where " ~ conditions.near, with_next=true
        ) %}
        {% do elt_dbt.refuse(request, "adopted_gaps", original.table.identifier, examples) %}
    {% endif %}
{% endmacro %}

{#
    Describes the first few of these versions for a message. The result is empty if there are none.
#}
{% macro adopted_examples(plan, select, with_next=false) %}
    {% set named, times, examples = plan.key or plan.columns[:3], [], [] %}
    {% for name in ["valid_from", "valid_to"] + (["_elt_next_from"] if with_next else []) %}
        {% do times.append(dict(elt_dbt.own_column(name, "timestamp"), name="_elt_" ~ name)) %}
    {% endfor %}
    {% set found = elt_dbt.first_keys("(" ~ select ~ ")", named + times, 3) %}
    {% set template = "{} from {} to {}" ~ (", then from {}" if with_next) %}
    {% for example in found.examples %}
        {% set words = [example.words.rpartition(", _elt_valid_from")[0]] %}
        {% for time in times %}
            {% set text = example.key[time.name] or "NULL" %}
            {% do words.append(modules.re.sub("( 00:00:00)?([.]0+)?$", "", text)) %}
        {% endfor %}
        {% do examples.append(template.format(*words)) %}
    {% endfor %}
    {{ return(elt_dbt.some_of(examples, found.total)) }}
{% endmacro %}
