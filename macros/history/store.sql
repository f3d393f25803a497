{# Stores the diff in the way that is quickest on this warehouse. Returns it with its counts. #}
{% macro store_diff(load, source_rows) %}
    {% set open_rows = elt_dbt.count_for_halves(load, source_rows) %}
    {% if open_rows and not open_rows.with_null %}
        {% do load.update(in_halves=true) %}
        {{ return(elt_dbt.store_diff_in_halves(load, source_rows, open_rows.total)) }}
    {% endif %}
    {% set packed = elt_dbt.packed_columns(load) %}
    {% set work = elt_dbt.work_table(load, elt_dbt.diff_sql(load, source_rows, packed=packed)) %}
    {% set work = elt_dbt.warehouse_facts().packing.unpack.format(work) if packed else work %}
    {{ return((work, elt_dbt.count_diff(work, load.key))) }}
{% endmacro %}

{# Stored as one value, so that an identical row has one NULL and not one for each column. #}
{% macro packed_columns(load) %}
    {% set packed = [] %}
    {% if load.versions and elt_dbt.warehouse_facts().packing %}
        {% for column in load.columns if column.type.family not in ["nested", "other"] and not elt_dbt.kept_if_identical(load, column) %}
            {% do packed.append(column) %}
        {% endfor %}
    {% endif %}
    {{ return(packed) }}
{% endmacro %}

{# How many rows are open, and how many have a NULL in their key. None where halves do not pay. #}
{% macro count_for_halves(load, source_rows) %}
    {% if not (
        elt_dbt.warehouse_facts().diff_in_halves
        and load.versions
        and load.key
        and load.settings.load == "full"
        and elt_dbt.is_plain_scan(source_rows)
    ) %}
        {{ return(none) }}
    {% endif %}
    {% set rows = "(" ~ load.kind.open_rows_sql(load) ~ ") as kept" %}
    {% set has_null = elt_dbt.identity_of(load.key) | join(" is null or ") ~ " is null" %}
    {{ return(elt_dbt.count_where(rows, {"total": "1 = 1", "with_null": has_null})) }}
{% endmacro %}

{#
    The planner's settings for halves reach the model's own SQL. Run in parallel, a model that leaves
    ties open would give other rows each time, and the history would record those as changes.
#}
{% macro is_plain_scan(select) %}
    {% set planner = elt_dbt.warehouse_facts().diff_in_halves %}
    {% for line in elt_dbt.fetch_rows(planner.explain.format(select)) %}
        {% if not modules.re.match(planner.plain_step, line.values() | first) %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{#
    Where one core does all of a full join, a left join judges the incoming rows. The open rows that
    it did not meet are looked for afterwards, among its keys, so the source is still read once.
#}
{% macro store_diff_in_halves(load, source_rows, open_count) %}
    {% set planner = elt_dbt.warehouse_facts().diff_in_halves %}
    {% do elt_dbt.run_sql(planner.begin) %}
    {% set work = elt_dbt.work_table(load, elt_dbt.diff_sql(load, source_rows)) %}
    {% set counts = elt_dbt.count_diff(work, load.key) %}
    {# With no key twice, each of these has met another open row. #}
    {% if counts.repeats or counts.changed + counts.deleted + counts.identical != open_count %}
        {% do elt_dbt.run_sql(elt_dbt.add_absent_sql(load, work)) %}
        {% set gone = elt_dbt.count_diff(
            "(select * from " ~ work ~ " where indicator= 'D') as gone", load.key
        ) %}
        {% do counts.update(deleted=gone.deleted, repeats=counts.repeats or gone.repeats) %}
    {% endif %}
    {% do elt_dbt.run_sql(planner.end) %}
    {{ return((work, counts)) }}
{% endmacro %}

{% macro add_absent_sql(load, work) %}
    insert into {{ work }} ({{ elt_dbt.column_list(load.columns) }}, valid_from, indicator)
    select {{ elt_dbt.column_list(load.columns) }}, valid_from, 'D'
    from ({{ load.kind.open_rows_sql(load) }}) as kept
    where
        not exists (
            select 1 from {{ work }} as incoming
            where {{ elt_dbt.meets_open_row(load, load.key, "incoming", "kept") }}
        )
{% endmacro %}

{# Where the diff is stored in halves or packed, each of the writes would wade through these. #}
{% macro without_identical(load, work, counts) %}
    {% set pays = counts.identical > 10 * (counts.new + counts.changed + counts.deleted) + 10000 %}
    {% set wades = load.in_halves or elt_dbt.warehouse_facts().packing %}
    {% if not (pays and wades) or load.is_dry or load.settings.keep_identical %}
        {{ return(work) }}
    {% endif %}
    {% set changes = elt_dbt.work_table(
        load, "select * from " ~ work ~ " where indicator <> 'I'"
    ) %}
    {% if load.in_halves %}
        {# Taken for a single row, they would be joined to the history in a loop. #}
        {% do elt_dbt.run_sql(elt_dbt.warehouse_facts().diff_in_halves.analyze.format(changes)) %}
    {% endif %}
    {{ return(changes) }}
{% endmacro %}
