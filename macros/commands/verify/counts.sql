{#
    Checks that each load opened and closed as many versions as the audit says, and that no version
    begins or ends at any other time.
#}
{% macro verify_counts(request, stored, plan, loads, spells) %}
    {% set report, first, table = request.report, loads[-1], stored.relations.target %}
    {% set rewrites = elt_dbt.rewrites_since(request, first.state.first_load or 0) %}
    {% set rewritten = (
        loads | selectattr("load_number", "le", rewrites[-1].after_load) | list
        if rewrites
        else []
    ) %}
    {% if rewritten %} {% do elt_dbt.verify_rewritten(request, rewritten, rewrites, spells) %}
    {% elif not spells or spells[0].loads[0].load_number > first.load_number %}
        {% do elt_dbt.verify_earlier_versions(report, table, first) %}
    {% endif %}
    {% set moments = elt_dbt.work_table(request, elt_dbt.moments_sql(table, first, spells)) %}
    {% set select = "select dated_by, sum(opened) as opened, sum(closed) as closed from {} group by dated_by" %}
    {% set found = {} %}
    {% for row in elt_dbt.fetch_rows(select.format(moments)) %}
        {% do found.update({row.dated_by: row}) %}
    {% endfor %}
    {% for each in loads | reverse if each.status != "adopted" and each not in rewritten %}
        {% set there, written = found.get(
            each.as_of, {"opened": 0, "closed": 0}
        ), elt_dbt.footprint(each) %}
        {% for count, what in {
            "opened": "Versions that begin with",
            "closed": "Versions that end with",
        }.items() %}
            {% do elt_dbt.compare_count(report, what, each, there[count], written[count]) %}
        {% endfor %}
    {% endfor %}
    {% set is_stray, strays = "{0} in (select moment from {1} where dated_by is null)", [] %}
    {% set bounds = [elt_dbt.open_end()] %}
    {% for time in rewrites | map(attribute="bounds", default=[]) | sum(start=[]) %}
        {% do bounds.append(elt_dbt.time_literal(elt_dbt.parse_time(time))) %}
    {% endfor %}
    {% set is_stray = is_stray ~ " and {0} not in (" ~ bounds | join(", ") ~ ")" %}
    {% for side in ["valid_from", "valid_to"] %}
        {% do strays.append(
            elt_dbt.versions_where_sql(stored, plan, is_stray.format(side, moments))
        ) %}
    {% endfor %}
    {% do elt_dbt.find_damage(
        report, "dates", strays | join(" union all "), plan.key or plan.columns[:3]
    ) %}
{% endmacro %}

{# A condition: the time in `column` lies before the load `first` and all that it wrote. #}
{% macro is_before_sql(column, first) %}
    {% set is_its_own = elt_dbt.footprint(first).dates.format(column) %}
    {{
        return(
            "({} <= {} and not {})".format(column, elt_dbt.time_literal(first.as_of), is_its_own)
        )
    }}
{% endmacro %}

{#
    Checks the number of versions that were adopted, or that existed before the first audited load.
#}
{% macro verify_earlier_versions(report, table, first) %}
    {% set is_adopted, as_of = first.status == "adopted", elt_dbt.time_literal(first.as_of) %}
    {% set expected = first.rows_new if is_adopted else first.state.get("versions_before") %}
    {% if expected is none %} {{ return(none) }} {% endif %}
    {% set opened = (
        "valid_from <= " ~ as_of
        if is_adopted
        else elt_dbt.is_before_sql("valid_from", first)
    ) %}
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

{#
    Each time since the `first` load, with the number of versions that opened and closed at it.
    `dated_by` is the as-of time of the load that explains it: the load of exactly that time, or the
    next load if that is a CDC load, or else NULL. Times within a change feed's `spells` are left
    out.
#}
{% macro moments_sql(table, first, spells) %}
    {% set count = elt_dbt.warehouse_facts().count %}
    {% set loads = elt_dbt.categorized_loads_sql(
        [elt_dbt.text_literal(elt_dbt.audit_name(table))]
    ) %}
    {% set next = "min(case when reach >= {} then moment end) over (order by moment desc rows between unbounded preceding and current row)" %}
    select
        moment,
        opened,
        closed,
        case when next_load in (moment, next_captured) then next_load end as dated_by
    from
        (
            select
                moment,
                opened,
                closed,
                {{ next.format(1) }} as next_load,
                {{ next.format(2) }} as next_captured
            from
                (
                    select moment, sum(opened) as opened, sum(closed) as closed, max(reach) as reach
                    from
                        (
                            select
                                valid_from as moment,
                                {{ count }} (*) as opened,
                                0 as closed,
                                0 as reach
                            from {{ table }}
                            group by valid_from
                            union all
                            select valid_to, 0, {{ count }} (*), 0
                            from {{ table }}
                            group by valid_to
                            union all
                            select as_of, 0, 0, case when load_mode = 'capture' then 2 else 1 end
                            from ({{ loads }}) as categorized
                            where
                                category = 'in_effect'
                                and load_number >= {{ first.load_number | int }}
                        ) as times
                    where
                        {{ elt_dbt.is_counted_sql("moment", spells) }}
                        and not {{ elt_dbt.is_before_sql("moment", first) }}
                    group by moment
                ) as counted
        ) as placed
{% endmacro %}

{% macro compare_count(report, what, audited, found, expected) %}
    {% if found == expected %} {{ return(none) }} {% endif %}
    {% set problem = {"check": "counts", "what": what, "as_of": audited.as_of} %}
    {% do report.problems.append(dict(problem, found=found | int, expected=expected | int)) %}
{% endmacro %}
