{#
    Checks the loads before a rewrite in total: their counts plus the rewrites' must match the
    table.
#}
{% macro verify_rewritten(request, loads, rewrites, spells) %}
    {% set first, expected = loads[-1], {"opened": 0, "closed": 0} %}
    {% for each in loads if each.status != "adopted" %}
        {% set written = elt_dbt.footprint(each) %}
        {% for count in expected %}
            {% do expected.update({count: expected[count] + written[count]}) %}
        {% endfor %}
    {% endfor %}
    {% set earlier = elt_dbt.counts_before(first, spells) %}
    {% set conditions, horizon = {}, elt_dbt.time_literal(loads[0].as_of) %}
    {% for count, column in {"opened": "valid_from", "closed": "valid_to"}.items() if earlier[count] is not none %}
        {% do conditions.update(
            {
                count: "{} <= {} and {}".format(
                    column, horizon, elt_dbt.is_counted_sql(column, spells)
                )
            }
        ) %}
    {% endfor %}
    {% set words = {"opened": "Versions up to", "closed": "Versions that had ended by"} %}
    {% for count, found in (
        elt_dbt.count_where(request.target, conditions) if conditions else {}
    ).items() %}
        {% set total = expected[count] + earlier[count] + rewrites | sum(attribute=count) %}
        {% do elt_dbt.compare_count(request.report, words[count], loads[0], found, total) %}
    {% endfor %}
{% endmacro %}

{# How many versions had been `opened` and `closed` before the first load. Either is none if unknown. #}
{% macro counts_before(first, spells) %}
    {% if first.status == "adopted" %}
        {{ return({"opened": first.rows_new, "closed": first.state.closed_before}) }}
    {% endif %}
    {% set versions = first.state.get("versions_before") %}
    {% if spells and spells[0].loads[0].load_number < first.load_number and versions %}
        {{ return({"opened": none, "closed": none}) }}
    {% endif %}
    {{ return({"opened": versions, "closed": 0 if versions == 0 else none}) }}
{% endmacro %}
