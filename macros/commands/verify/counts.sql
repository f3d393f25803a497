{# Each load opened and closed as many versions as the audit says, and none is dated otherwise. #}
{% macro verify_counts(report, stored, plan, loads) %}
    {% set first, table = loads[-1], stored.relations.target %}
    {% set categorized = elt_dbt.categorized_loads_sql(
        [elt_dbt.text_literal(elt_dbt.audit_name(table))]
    ) %}
    {% set times = "select as_of from ({}) as categorized where category = 'in_effect' and load_number >= {}" %}
    {% set times = times.format(categorized, first.load_number | int) %}
    {% do elt_dbt.verify_earlier_versions(report, table, first) %}
    {% set found = elt_dbt.counts_by_time(table, times) %}
    {% for each in loads | reverse if each.status != "adopted" %}
        {% set there = found.get(each.as_of, {"opened": 0, "closed": 0}) %}
        {% set opened, closed = (
            each.rows_new + each.rows_changed,
            each.rows_changed + each.rows_deleted,
        ) %}
        {% do elt_dbt.compare_count(
            report, "Versions that begin with", each, there.opened, opened
        ) %}
        {% do elt_dbt.compare_count(report, "Versions that end with", each, there.closed, closed) %}
    {% endfor %}
    {% set is_stray, strays = "{0} > {1} and {0} < {2} and {0} not in ({3})", [] %}
    {% for side in ["valid_from", "valid_to"] %}
        {% set condition = is_stray.format(
            side, elt_dbt.time_literal(first.as_of), elt_dbt.open_end(), times
        ) %}
        {% do strays.append(elt_dbt.versions_where_sql(stored, plan, condition)) %}
    {% endfor %}
    {% do elt_dbt.find_damage(
        report, "dates", strays | join(" union all "), plan.key or plan.columns[:3]
    ) %}
{% endmacro %}

{# Those that were adopted, or were there before the audit began. #}
{% macro verify_earlier_versions(report, table, first) %}
    {% set is_adopted, as_of = first.status == "adopted", elt_dbt.time_literal(first.as_of) %}
    {% set expected = first.rows_new if is_adopted else first.state.get("versions_before") %}
    {% if expected is none %} {{ return(none) }} {% endif %}
    {% set opened = "valid_from " ~ ("<= " if is_adopted else "< ") ~ as_of %}
    {% set found = elt_dbt.count_where(
        table, {"opened": opened, "closed": "valid_to <= " ~ as_of}
    ) %}
    {% do elt_dbt.compare_count(report, "Versions up to", first, found.opened, expected) %}
    {% if is_adopted %}
        {% set closed = first.state.closed_before %}
        {% do elt_dbt.compare_count(
            report, "Versions that had ended by", first, found.closed, closed
        ) %}
    {% endif %}
{% endmacro %}

{% macro counts_by_time(table, times) %}
    {% set count, found = elt_dbt.warehouse_facts().count, {} %}
    {% set select %}
        select moment, sum(opened) as opened, sum(closed) as closed
        from (
            select valid_from as moment, {{ count }}(*) as opened, 0 as closed from {{ table }} group by valid_from
            union all
            select valid_to, 0, {{ count }}(*) from {{ table }} group by valid_to
        ) as moments
        where moment in ({{ times }})
        group by moment
    {% endset %}
    {% for row in elt_dbt.fetch_rows(select) %}
        {% do found.update({row.moment: row}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{% macro verify_logged(report, table, loads) %}
    {% set select = "select _elt_load as brought_by, {}(*) as total from {} group by _elt_load" %}
    {% set found = {} %}
    {% for row in elt_dbt.fetch_rows(select.format(elt_dbt.warehouse_facts().count, table)) %}
        {% do found.update({row.brought_by: row.total}) %}
    {% endfor %}
    {# A log that is older than the audit has other loads under these numbers. #}
    {% for each in loads | reverse if "logged" in each.state and not each.state.versions_before %}
        {% set there = found.get(each.load_number, 0) %}
        {% do elt_dbt.compare_count(
            report, "Rows of the log from", each, there, each.state.logged
        ) %}
    {% endfor %}
{% endmacro %}

{% macro compare_count(report, what, audited, found, expected) %}
    {% if found == expected %} {{ return(none) }} {% endif %}
    {% set problem = {"check": "counts", "what": what, "as_of": audited.as_of} %}
    {% do report.problems.append(dict(problem, found=found | int, expected=expected | int)) %}
{% endmacro %}
