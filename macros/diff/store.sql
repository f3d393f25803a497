{#
    Stores the diff in the way that is quickest on this warehouse. Returns the work table, its
    counts, and whether the join was split.
#}
{% macro store_diff(request, plan, source_rows, open_rows) %}
    {% set facts = elt_dbt.warehouse_facts() %}
    {% set may_split = facts.split_join and open_rows and request.settings.load == "full" %}
    {% set total = elt_dbt.count_for_split(plan, source_rows, open_rows) if may_split else none %}
    {% if total is not none %}
        {{ return(elt_dbt.store_split_diff(request, plan, source_rows, open_rows, total)) }}
    {% endif %}
    {#
        With its columns packed into one value, an identical row stores one NULL instead of one per
        column.
    #}
    {% set blanked = elt_dbt.blanked_columns(request, plan) if open_rows and facts.packing %}
    {% set packed = blanked | rejectattr("type.family", "in", ["nested", "other"]) | list %}
    {% set select = elt_dbt.diff_sql(request, plan, source_rows, open_rows, packed) %}
    {% set diff = elt_dbt.work_table(request, select) %}
    {% set diff = facts.packing.unpack.format(diff) if packed else diff %}
    {{ return((diff, elt_dbt.count_diff(diff, plan.key), false)) }}
{% endmacro %}

{# How many rows are open, or none if the join cannot be split. #}
{% macro count_for_split(plan, source_rows, open_rows) %}
    {% if not plan.key or not elt_dbt.is_plain_scan(source_rows) %} {{ return(none) }} {% endif %}
    {% set has_null = elt_dbt.identity_of(plan.key) | join(" is null or ") ~ " is null" %}
    {% set conditions = {"total": "1 = 1", "with_null": has_null} %}
    {% set found = elt_dbt.count_where("(" ~ open_rows ~ ") as kept", conditions) %}
    {{ return(none if found.with_null else found.total) }}
{% endmacro %}

{#
    The planner settings for a split join also apply to the model's SQL. In parallel, a model with
    an ambiguous order could return other rows each time, which the history would record as changes.
#}
{% macro is_plain_scan(select) %}
    {% set planner = elt_dbt.warehouse_facts().split_join %}
    {% for line in elt_dbt.fetch_rows(planner.explain.format(select)) %}
        {% if not modules.re.match(planner.plain_step, line.values() | first) %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{#
    For a warehouse that runs a full join on one core. A parallel left join compares the incoming
    rows, and deleted rows are looked for only if the counts show that there are some.
#}
{% macro store_split_diff(request, plan, source_rows, open_rows, open_count) %}
    {% set planner = elt_dbt.warehouse_facts().split_join %}
    {% do elt_dbt.run_sql(planner.begin) %}
    {% set diff = elt_dbt.work_table(
        request, elt_dbt.diff_sql(request, plan, source_rows, open_rows, is_split=true)
    ) %}
    {% set counts = elt_dbt.count_diff(diff, plan.key) %}
    {# Without duplicates, each of these rows has matched a different open row. #}
    {% if counts.duplicates or counts.changed + counts.deleted + counts.identical != open_count %}
        {% do elt_dbt.run_sql(elt_dbt.add_absent_sql(plan, diff, open_rows)) %}
        {% set gone = elt_dbt.count_diff(
            "(select * from " ~ diff ~ " where indicator= 'D') as gone", plan.key
        ) %}
        {% do counts.update(
            deleted=gone.deleted, duplicates=counts.duplicates or gone.duplicates
        ) %}
    {% endif %}
    {% do elt_dbt.run_sql(planner.end) %}
    {{ return((diff, counts, true)) }}
{% endmacro %}

{% macro add_absent_sql(plan, diff, open_rows) %}
    insert into {{ diff }} ({{ elt_dbt.column_list(plan.columns) }}, valid_from, indicator)
    select {{ elt_dbt.column_list(plan.columns) }}, valid_from, 'D'
    from ({{ open_rows }}) as kept
    where
        not exists (
            select 1 from {{ diff }} as incoming
            where {{ elt_dbt.meets_open_row(plan.key, "kept", is_split=true) }}
        )
{% endmacro %}

{#
    The diff without its identical rows, if they are so many that scanning them in every write would
    cost more.
#}
{% macro without_identical(request, result) %}
    {% set counts = result.counts %}
    {% set pays = counts.identical > 10 * (counts.new + counts.changed + counts.deleted) + 10000 %}
    {% if not pays or request.settings.keep_identical or not (
        result.is_split or elt_dbt.warehouse_facts().packing
    ) %}
        {{ return(result.diff) }}
    {% endif %}
    {% set changes = elt_dbt.work_table(
        request, "select * from " ~ result.diff ~ " where indicator <> 'I'"
    ) %}
    {% if result.is_split %}
        {# Without statistics, the planner would expect one row and choose a nested loop. #}
        {% do elt_dbt.run_sql(elt_dbt.warehouse_facts().split_join.analyze.format(changes)) %}
    {% endif %}
    {{ return(changes) }}
{% endmacro %}
